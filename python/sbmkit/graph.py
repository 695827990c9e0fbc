"""The simple undirected graph that every method works on."""

from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit import _core
from sbmkit._arguments import Integers, whole_number, whole_numbers


class Graph:
    """A simple undirected graph on the nodes 0..n-1. Repeats are merged and loops dropped."""

    def __init__(
        self,
        edges: ArrayLike,
        n_nodes: int | None = None,
        *,
        names: Sequence[Hashable] | None = None,
    ) -> None:
        ends = whole_numbers(edges, "edges")
        if ends.size and (ends.ndim != 2 or ends.shape[1] != 2):
            raise ValueError(f"edges must have shape (m, 2), not {ends.shape}")
        most = _core.graphs.max_nodes
        whole_number(ends.min(initial=0), "a node in edges")
        needed = whole_number(ends.max(initial=-1), "a node in edges", least=-1, most=most - 1) + 1
        if n_nodes is None:
            n_nodes = needed if names is None else len(names)
        self._core = _core.graphs.Graph(whole_number(n_nodes, "n_nodes", most=most), ends)
        self._names = names

    @classmethod
    def _wrap(cls, core: _core.graphs.Graph, names: Sequence[Hashable] | None = None) -> Self:
        graph = cls.__new__(cls)
        graph._core = core
        graph._names = names
        return graph

    @property
    def n_nodes(self) -> int:
        return self._core.n_nodes

    @property
    def n_edges(self) -> int:
        return self._core.n_edges

    @property
    def edges(self) -> NDArray[np.int32]:
        """Read-only (m, 2) node indices, the lower first, in lexicographic order."""
        return self._core.edges()

    @property
    def degrees(self) -> Integers:
        return np.diff(self._core.adjacency()[0])

    @property
    def names(self) -> Sequence[Hashable]:
        """Each node's name; its index if it was given none."""
        return range(self.n_nodes) if self._names is None else self._names
