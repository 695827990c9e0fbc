"""The statistics by which a network is compared with those drawn from its fit."""

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats
from sbmkit.graph import Graph
from sbmkit.inference.ties import is_dense
from sbmkit.unobserved import pair_keys

IN_UNITS_OF_WEIGHT = ("largest strength", "spread of strengths", "spread of weights")


def statistics(graph: Graph, labels: NDArray[np.integer], original: Graph) -> dict[str, float]:
    """Those that suit `original`, of it or of a graph drawn for its observed pairs."""
    found: dict[str, float] = {}
    ranks = None if graph.weights is None else _ranks(graph.weights)
    # Where every pair has a weight, nothing is left to say of which are joined.
    if original.weights is None or original.density < 1:
        found |= _of_joined_pairs(graph, labels, ranks)
        if graph.directed:
            found |= _of_directions(graph, original)
    if graph.weights is not None and ranks is not None:
        strengths = graph.strengths
        found["largest strength"] = strengths.max()
        found["spread of strengths"] = strengths.std()
        found["spread of weights"] = graph.weights.std() if graph.n_edges else 0.0
        if graph.directed:
            returned, reverse = _reverse_arcs(graph)
            found["reciprocity of weights"] = _correlation(ranks[returned], ranks[reverse])
        if is_dense(original) and graph.sides is None:
            found["weighted triangles"] = _weighted_triangles(graph, ranks)
    return found


def _of_joined_pairs(
    graph: Graph, labels: NDArray[np.integer], ranks: Floats | None
) -> dict[str, float]:
    pairs, triangles = graph._core.edges(), _core.fit.triangles(graph._core)
    degrees = np.diff(graph._core.adjacency()[0])
    ends = degrees[pairs].astype(float)
    # The share of an edge's possible common neighbours that it has.
    overlap = triangles / np.maximum(ends.sum(axis=1) - 2 - triangles, 1)
    across = np.not_equal(*labels[pairs].T)
    ratio = assortativity = 0.0
    if across.any() and overlap[~across].any():
        ratio = overlap[across].mean() / overlap[~across].mean()
    if len(pairs) and ends.var() > 0:
        assortativity = (ends - ends.mean()).prod(axis=1).mean() / ends.var()
    found = {
        "largest degree": int(degrees.max()),
        "spread of degrees": degrees.std(),
        "triangles": int(triangles.sum()) // 3,
        "degree assortativity": assortativity,
        "overlap across blocks": ratio,
    }
    if ranks is not None:
        keys, own = (pair_keys(x, graph.n_nodes, False) for x in (pairs, graph.edges))
        pair = keys.searchsorted(own)
        found["weight against degree"] = _correlation(ranks, np.log(ends.prod(axis=1))[pair])
        found["weight against overlap"] = _correlation(ranks, overlap[pair])
    return found


def _of_directions(graph: Graph, original: Graph) -> dict[str, float]:
    """Among the arcs whose way back was observed."""
    answerable = ~original._unobserved.contains(graph.edges[:, ::-1])
    sent, received = (np.bincount(x, minlength=graph.n_nodes) for x in graph.edges[answerable].T)
    linked = sent + received > 0
    shares = sent[linked] / (sent + received)[linked]
    return {
        "reciprocity": len(_reverse_arcs(graph)[0]) / max(int(answerable.sum()), 1),
        "spread of out-shares": shares.std() if len(shares) else 0.0,
    }


def _reverse_arcs(graph: Graph) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The places of the arcs that are returned, and of those that return them."""
    keys, back = (pair_keys(x, graph.n_nodes, True) for x in (graph.edges, graph.edges[:, ::-1]))
    return np.intersect1d(keys, back, assume_unique=True, return_indices=True)[1:]


def _weighted_triangles(graph: Graph, ranks: Floats) -> float:
    """The mean product of three standardised ranks around a triangle, where no edge counts 0."""
    n = graph.n_nodes
    if n < 3 or not ranks.any():
        return 0.0
    matrix = np.zeros((n, n), dtype=np.float32)
    matrix[*graph.edges.T] = ranks / ranks.std()
    matrix = (matrix + matrix.T) / (1 + graph.directed)
    return float(np.sum(matrix @ matrix * matrix, dtype=np.float64)) / (n * (n - 1) * (n - 2))


def _ranks(values: Floats) -> Floats:
    """Centred on 0. Equal values share their mean rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[which] - len(values) / 2


def _correlation(first: Floats, second: Floats) -> float:
    if not len(first) or not (np.ptp(first) and np.ptp(second)):
        return 0.0
    return float(np.corrcoef(first, second)[0, 1])
