"""Turning the labels that a user gives for a graph's nodes into block indices."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sbmkit._arguments import Integers
from sbmkit.graph import Graph

LabelsLike: TypeAlias = ArrayLike | Mapping[Any, Hashable]


def block_indices(graph: Graph, labels: LabelsLike, n_blocks: int | None = None) -> Integers:
    """Each node's block, from labels in node order or a mapping by node name.

    With `n_blocks`, the labels must be the indices of a model's blocks. Without it they may be
    anything, and are numbered from 0 in sorted order.
    """
    if isinstance(labels, Mapping):
        labels = np.asarray([labels[name] for name in graph.names])
    values = np.asarray(labels)
    if values.shape != (graph.n_nodes,):
        raise ValueError(f"labels must have shape ({graph.n_nodes},), not {values.shape}")
    if n_blocks is None:
        return np.unique(values, return_inverse=True)[1]
    if not np.isin(values, np.arange(n_blocks)).all():
        raise ValueError(f"labels must be block indices from 0 to {n_blocks - 1}")
    return values.astype(np.int64)
