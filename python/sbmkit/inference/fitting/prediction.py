"""Edges that a fit predicts, averaged over partitions from its posterior."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.inference.fitting.problem import Problem
from sbmkit.partition import node_indices

type Samples = Sequence[NDArray[np.int32]]


def pair_indices(graph: Graph, pairs: Any) -> Integers:
    """(pairs, 2) node indices, from pairs of names or a table's first two columns."""
    if hasattr(pairs, "iloc"):
        pairs = zip(*(pairs.iloc[:, column].tolist() for column in range(2)), strict=True)
    try:
        rows = pairs.tolist() if isinstance(pairs, np.ndarray) else list(pairs)
        if any(isinstance(row, str | bytes) for row in rows):
            raise ValueError
        names = [name for first, second in rows for name in (first, second)]
    except TypeError, ValueError:
        raise ValueError("pairs must be a list of pairs of node names, such as [(1, 2)]") from None
    return node_indices(graph, names, "pairs").reshape(-1, 2)


def edge_probabilities(
    problem: Problem, samples: Samples, ends: NDArray[np.integer], *, given_reverse: bool = True
) -> Floats:
    """With `given_reverse`, that of an unobserved arc allows for what was seen of its reverse."""
    total = sum(problem.core.predict(labels, ends, given_reverse) for labels in samples)
    is_loop = ends[:, 0] == ends[:, 1]
    mean = total / len(samples)
    return np.where(is_loop, 0, mean)
