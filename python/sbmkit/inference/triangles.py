"""Triangles that blocks do not explain, which belief propagation would take for more blocks."""

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.graph import Graph
from sbmkit.inference.problem import Problem

_PATHS_SAMPLED = 50_000
_ENTRIES_AT_ONCE = 10_000_000


def has_excess_triangles(problem: Problem, labels: Integers) -> bool:
    """Whether paths of two edges close clearly more often than these blocks predict."""
    graph = problem.graph
    offsets, neighbours = graph._core.adjacency()
    random = np.random.default_rng(problem.stream(6))
    paths = min(_PATHS_SAMPLED, graph.n_edges)
    middles = np.searchsorted(offsets, random.integers(len(neighbours), size=paths), "right") - 1
    ends = neighbours[offsets[middles] + random.integers(graph.degrees[middles], size=(2, paths))]
    low, high = np.sort(ends[:, ends[0] != ends[1]], axis=0).astype(np.int64)
    keys = graph.edges[:, 0].astype(np.int64) << 32 | graph.edges[:, 1]
    wanted = low << 32 | high
    closed = (keys[np.searchsorted(keys, wanted) % len(keys)] == wanted).sum()
    rates = problem.rates_given(labels, int(labels.max()) + 1)[labels[low], labels[high]]
    expected = (rates * problem.weights[low] * problem.weights[high]).sum()
    return bool(closed > 1.5 * expected + 6 * np.sqrt(expected + 1))


def without_triangles(graph: Graph) -> Graph:
    """The edges whose ends have no neighbour in common."""
    adjacency = graph.to_scipy()
    step = max(1, _ENTRIES_AT_ONCE // (1 + int(graph.degrees.max())))
    kept = [
        edges[adjacency[edges[:, 0]].multiply(adjacency[edges[:, 1]]).sum(axis=1) == 0]
        for edges in np.split(graph.edges, range(step, graph.n_edges, step))
    ]
    return Graph(np.concatenate(kept), graph.n_nodes)
