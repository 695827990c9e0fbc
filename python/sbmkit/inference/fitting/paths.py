"""What the short paths between two nodes say of them, whether or not they are joined."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.inference.fitting import kinds

type Ends = NDArray[np.integer]


def keys_of(ends: Ends) -> Integers:
    """Numbers that sort as the pairs do."""
    return ends[:, 0].astype(np.int64) << 32 | ends[:, 1]


def ends_of(keys: Integers) -> Integers:
    return np.column_stack(np.divmod(keys, 1 << 32))


def distinct(ends: Ends) -> Integers:
    """Each pair once, in order."""
    return ends_of(np.unique_counts(keys_of(ends)).values)  # It sorts; `unique` hashes, slowly.


@dataclass(frozen=True, eq=False)
class Paths:
    """Weights on edges are not used. A path weighs one over the degree of each node inside it."""

    graph: Graph

    def oriented(self, ends: Ends) -> Ends:
        """Pairs as `graph.edges` would have them."""
        return ends if self.graph.directed else np.sort(ends, axis=1)

    def is_edge(self, ends: Ends) -> NDArray[np.bool_]:
        wanted = keys_of(self.oriented(ends))
        return np.equal(self._keys[self._keys.searchsorted(wanted)], wanted)

    def is_absent(self, ends: Ends) -> NDArray[np.bool_]:
        """Whether each pair could be an edge and is not known to be one."""
        sides = kinds.sides_of(self.graph)
        first, second = (sides[ends] if kinds.has_sides(self.graph) else ends).T
        return np.not_equal(first, second) & ~self.is_edge(ends)

    def describe(self, ends: Ends) -> tuple[Floats, Floats]:
        """Columns of counts, and columns of weights of paths, the first two of 2 and of 3 edges."""
        graph, n = self.graph, self.graph.n_nodes
        shared, of_two = _of_two(graph, ends)
        weights = [of_two, _core.paths.of_three(graph._core, ends)]
        own = self.is_edge(ends)[:, None]
        if not graph.directed:
            degrees = np.sort(graph.degrees[ends], axis=1) - own
            return np.column_stack([shared, degrees]), np.column_stack(weights)
        across = ends + np.array([0, n])
        weights.append(_core.paths.of_three(self._two_layers._core, across))
        for layers in np.array([[0, 0], [0, 2], [2, 0], [2, 2]]):
            weights.append(_of_two(self._three_layers, ends + n * layers)[1])
        counts = shared, self._two_layers.degrees[across] - own, self.is_edge(ends[:, ::-1])
        return np.column_stack(counts), np.column_stack(weights)

    def describe_for_nonrespondents(
        self, ends: Ends, counts: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """Those columns of `describe` that mean the same where a nonrespondent's ties are unseen.

        Degrees and directed paths do not. A further count marks the pairs that have fewer paths
        in sight: those with a nonrespondent, or if directed those whose reverse is unobserved.
        """
        graph = self.graph
        if graph.directed:
            rest = [counts[:, -1], graph._unobserved.contains(ends[:, ::-1])]
        else:
            rest = [np.isin(ends, graph.nonrespondents).any(axis=1)]
        return np.column_stack([counts[:, 0], *rest]), weights[:, :2]

    def closest(self, count: int) -> Ends:
        """The pairs that lead by each kind of path, and every way back along an arc."""
        graph = self.graph
        found = np.vstack([_core.paths.closest(graph._core, length, count) for length in (2, 3)])
        if not graph.directed:
            return found
        across = _core.paths.closest(self._two_layers._core, 3, count) % graph.n_nodes
        return np.vstack([found, found[:, ::-1], across, graph.edges[:, ::-1]])

    def draw(self, count: int, random: np.random.Generator) -> Ends:
        """Pairs seen to be absent, from so many uniform ones and walks of each length to 3."""
        offsets, neighbours = self.graph._core.adjacency()
        drawn: list[Ends] = [random.integers(self.graph.n_nodes, size=(count, 2))]
        for length in 1, 2, 3:
            walk = [neighbours[random.integers(len(neighbours), size=count)]]
            for _ in range(length):
                walk.append(neighbours[random.integers(offsets[walk[-1]], offsets[walk[-1] + 1])])
            nodes = np.column_stack(walk)
            is_path = (nodes[:, 2:] != nodes[:, :-2]).all(axis=1)
            drawn.append(nodes[is_path][:, [0, -1]])
        ends = np.vstack(drawn)
        return self.oriented(ends[self.is_absent(ends) & ~self.graph._unobserved.contains(ends)])

    def stands_for(self, count: int, ends: Ends, weights: Floats) -> Floats:
        """One over the chance that `draw` gives each of these absent pairs at all, and so how many
        like it each stands for. `weights` are theirs from `describe`."""
        graph = self.graph
        of_paths = self.is_edge(ends[:, ::-1]) + weights[:, 0] + weights[:, 1]
        one_way = 1 / graph.n_nodes**2 + of_paths / (2 * graph._core.n_edges)
        expected = count * one_way * (1 if graph.directed else 2)
        return -1 / np.expm1(-expected)

    @cached_property
    def _keys(self) -> Integers:
        return np.append(keys_of(self.graph.edges), np.iinfo(np.int64).max)

    @cached_property
    def _two_layers(self) -> Graph:
        """Each arc joins its source, in a first copy of the nodes, to its target in a second."""
        n = self.graph.n_nodes
        return Graph(self.graph.edges + np.array([0, n]), 2 * n)

    @cached_property
    def _three_layers(self) -> Graph:
        """With a third copy, a path through the second has one of four pairs of directions."""
        n, edges = self.graph.n_nodes, self._two_layers.edges
        return Graph(np.vstack([edges, edges + n]), 3 * n)


def _of_two(graph: Graph, ends: Ends) -> Floats:
    return _core.paths.of_two(graph._core, ends).reshape(-1, 2).T
