"""What gets a block in a stack: each node of the layers, or each node at each of its times."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.inference.fitting import kinds
from sbmkit.stacks import Snapshots, Stack

type Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Sites:
    """In time, sites are ordered by node and then by snapshot."""

    stack: Stack

    @property
    def in_time(self) -> bool:
        return isinstance(self.stack, Snapshots)

    @cached_property
    def nodes(self) -> Indices:
        """Of each site."""
        every = np.arange(self.stack.n_nodes, dtype=np.int32)
        if not self.in_time:
            return every
        return every.repeat(np.bincount(np.concatenate(self._places), minlength=len(every)))

    @cached_property
    def of_slices(self) -> list[Indices]:
        """For each slice, the site of each of its nodes."""
        if not self.in_time:
            return self._places
        following, found = self._firsts.copy(), []
        for places in self._places:
            found.append(following[places])
            following[places] += 1
        return found

    @cached_property
    def snapshots(self) -> Indices:
        """Of each site in time."""
        found = np.empty_like(self.nodes)
        for snapshot, sites in enumerate(self.of_slices):
            found[sites] = snapshot
        return found

    @property
    def follows(self) -> NDArray[np.bool_]:
        """Whether each site is the node of the one before it."""
        return np.append(False, self.nodes[1:] == self.nodes[:-1])

    def nearest(self, nodes: NDArray[np.integer], slices: NDArray[np.integer]) -> Integers:
        """The sites of nodes in slices. An absent node has its last before, or its first."""
        if not self.in_time:
            return nodes.astype(np.int64)
        last = self._keys.searchsorted(nodes * np.int64(len(self.stack)) + slices, "right") - 1
        return np.maximum(last, self._firsts[nodes])

    @cached_property
    def _keys(self) -> Integers:
        """A number for each site in time, which rises from site to site."""
        return self.nodes * np.int64(len(self.stack)) + self.snapshots

    @cached_property
    def _firsts(self) -> Indices:
        """The first site of each node."""
        return self.nodes.searchsorted(np.arange(self.stack.n_nodes)).astype(np.int32)

    @cached_property
    def flattened(self) -> Graph:
        """The pairs of nodes that any slice joins."""
        pairs = [x[graph._core.edges()] for x, graph in self._with(self._places)]
        graph = self._graph(np.concatenate(pairs), None, False, self._sides)
        graph._names, graph._attributes = self.stack.names, dict(self.stack._attributes)
        graph._notes = self.stack.notes
        return graph

    @cached_property
    def graph(self) -> Graph:
        """On the sites: the flattened layers, or all snapshots side by side."""
        if not self.in_time:
            return self.flattened
        graph = self.side_by_side(self.of_slices, len(self.nodes), self._sides[self.nodes])
        graph._names, graph._notes = _NodesAtTimes(self), self.stack.notes
        for title, values in self.stack.attributes.items():
            column = np.fromiter(values, object, len(values))[self.nodes]
            for sites, snapshot in self._with(self.of_slices):
                if (own := snapshot.attributes.get(title)) is not None:
                    column[sites] = np.fromiter(own, object, len(own))
            graph._attributes[title] = tuple(column)
        return graph

    def side_by_side(self, numbers: Sequence[Indices], count: int, sides: Integers) -> Graph:
        """One graph with each slice's nodes under these numbers.

        If any slice is directed, an undirected edge is two arcs; if any has weights, it weighs 1.
        """
        directed = any(graph.directed for graph in self.stack.values())
        weighted = any(graph.weights is not None for graph in self.stack.values())
        edges, weights = [], []
        for own, graph in self._with(numbers):
            for way in (1, -1)[: 1 + (directed and not graph.directed)]:
                edges.append(own[graph.edges[:, ::way]])
                if weighted:
                    weights.append(
                        np.ones(graph.n_edges) if graph.weights is None else graph.weights
                    )
        values = np.concatenate(weights) if weighted else None
        return self._graph(np.concatenate(edges), values, directed, sides, count)

    def on_all_nodes(self, key: Hashable) -> Graph:
        """A layer, with the nodes that it lacks, and without its unobserved pairs."""
        graph = self.stack[key]
        edges = self.stack._places[key][graph.edges]
        return self._graph(edges, graph.weights, graph.directed, self._sides)

    def _graph(
        self,
        edges: NDArray[np.integer],
        weights: Floats | None,
        directed: bool,
        sides: Integers,
        count: int | None = None,
    ) -> Graph:
        count = self.stack.n_nodes if count is None else count
        merged = _core.graphs.MergedEdges(count, edges, weights, directed)
        arcs = merged.arcs() if directed else None
        weights = None if weights is None else merged.weights()
        return Graph._wrap(merged.graph, None, arcs, weights, sides if sides.any() else None)

    @cached_property
    def _sides(self) -> Integers:
        """Of the nodes. All 0 unless every slice has sides, and they agree."""
        sides = np.zeros(self.stack.n_nodes, dtype=np.int64)
        for places, graph in self._with(self._places):
            sides[places] = kinds.sides_of(graph)
        agree = (
            graph.sides is not None and np.array_equal(graph.sides, sides[places])
            for places, graph in self._with(self._places)
        )
        return sides * all(agree)

    @property
    def _places(self) -> list[Indices]:
        return list(self.stack._places.values())

    def _with(self, numbers: Sequence[Indices]) -> zip[tuple[Indices, Graph]]:
        return zip(numbers, self.stack.values(), strict=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Sites, (self.stack,)


class _NodeAtTime(tuple[Hashable, Any]):
    __slots__ = ()

    def __str__(self) -> str:
        return f"{self[0]} at {self[1]}"


class _NodesAtTimes(Sequence[tuple[Hashable, Any]]):
    """The names of the sites, which as tuples would take more memory than the edges."""

    def __init__(self, sites: Sites) -> None:
        self._nodes, self._snapshots = sites.nodes, sites.snapshots
        self._names, self._times = sites.stack.names, list(sites.stack)

    def __len__(self) -> int:
        return len(self._nodes)

    @overload
    def __getitem__(self, site: int) -> tuple[Hashable, Any]: ...
    @overload
    def __getitem__(self, site: slice) -> list[tuple[Hashable, Any]]: ...
    def __getitem__(self, site: int | slice) -> Any:
        if isinstance(site, slice):
            return [self[each] for each in range(len(self))[site]]
        return _NodeAtTime((self._names[self._nodes[site]], self._times[self._snapshots[site]]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(other)

    def __hash__(self) -> int:
        return len(self)
