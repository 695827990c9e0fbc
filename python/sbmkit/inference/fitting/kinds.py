"""Which of directions, weights and sides a graph has."""

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.graph import Graph


def has_sides(graph: Graph) -> bool:
    return graph.sides is not None and 0 < int(graph.sides.sum()) < graph.n_nodes


def has_weights(graph: Graph) -> bool:
    """Weights that are all the same say nothing."""
    return graph.weights is not None and bool((graph.weights != graph.weights[:1]).any())


def sides_of(graph: Graph) -> Integers:
    """All 0, unless there are two sides."""
    if graph.sides is None or not has_sides(graph):
        return np.zeros(graph.n_nodes, dtype=np.int64)
    return graph.sides.astype(np.int64)


def joined_pairs(graph: Graph) -> Graph:
    """Without directions and weights, but with any sides."""
    if not graph.directed and graph.weights is None:
        return graph
    return Graph._wrap(graph._core, None, None, None, graph.sides, graph._unobserved.joined())
