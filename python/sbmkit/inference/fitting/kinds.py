"""Directions, weights and sides, in the form that the fitting core takes."""

import math

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit._network import refuse_edges
from sbmkit.graph import Graph

WEIGHT_MODELS = ("ranks", "lognormal", "normal")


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
    return Graph._wrap(graph._core, None, None, None, graph.sides)


def for_core(graph: Graph, weight_model: str) -> _core.network.Network:
    columns = []
    if graph.directed and graph.n_edges:
        columns.append(_core.network.directions(graph._core, graph.edges, np.empty(0, dtype=bool)))
    if graph.weights is not None and has_weights(graph):
        if weight_model == "ranks":
            scores, log_probability = _normal_scores(graph.weights)
        elif weight_model == "normal":
            scores, log_probability = _standardised(graph.weights / np.abs(graph.weights).max())
        else:
            cause = "has a negative weight, which no log-normal has"
            refuse_edges(graph.names, graph.edges, graph.weights < 0, cause)
            scores, log_probability = _standardised(np.log(graph.weights))
        table = np.column_stack([np.ones(len(scores)), scores])
        arguments = graph._core, graph.edges, graph.directed, table, log_probability
        columns.append(_core.network.weights(*arguments))
    sides = sides_of(graph) if has_sides(graph) else np.empty(0, dtype=np.int64)
    return _core.network.Network(graph._core, columns, sides)


def _standardised(values: Floats) -> tuple[Floats, float]:
    scores = (values - values.mean()) / (values.std() or 1)
    density = -float(np.sum(scores**2 + math.log(2 * math.pi))) / 2
    return np.column_stack([scores, scores**2]), density


def _normal_scores(weights: Floats) -> tuple[Floats, float]:
    """The mean and mean square of a standard normal over each weight's range of quantiles.

    Shuffled weights then follow the model exactly, whatever their distribution and their ties.
    """
    from scipy.special import ndtri

    values, which, times = np.unique(weights, return_inverse=True, return_counts=True)
    shares = times / len(weights)
    cuts = ndtri(np.cumsum(times)[:-1] / len(weights))
    heights = np.exp(-(cuts**2) / 2) / math.sqrt(2 * math.pi)
    means = -np.diff(np.pad(heights, 1)) / shares
    squares = 1 - np.diff(np.pad(cuts * heights, 1)) / shares
    log_probability = float(times @ np.log(shares))
    if values[0] > 0 and (values == np.round(values)).all():
        log_probability -= _histogram_length(values, times)
    return np.column_stack([means, squares])[which], log_probability


def _histogram_length(values: Floats, times: NDArray[np.integer]) -> float:
    """Nats for the steps between the distinct counts, and for how often each occurs.

    A whole number k has the probability 1 / (k (k + 1)).
    """
    numbers = np.concatenate([np.diff(values, prepend=0), times])
    return float(np.sum(np.log(numbers) + np.log1p(numbers)))


def dealt_weights(graph: Graph, edges: NDArray[np.integer], labels: Integers, seed: int) -> Floats:
    """Weights for new edges: those of the graph's edges between the same blocks, shuffled."""
    assert graph.weights is not None
    random, width = np.random.default_rng(seed), int(labels.max()) + 1

    def by_cell(ends: NDArray[np.integer]) -> tuple[Integers, Integers]:
        blocks = labels[ends] if graph.directed else np.sort(labels[ends], axis=1)
        cells = blocks @ np.array([width, 1])
        order = np.lexsort((random.random(len(cells)), cells))
        return order, cells[order]

    (old, old_cells), (new, cells) = by_cell(graph.edges), by_cell(edges)
    first, last = old_cells.searchsorted(cells), old_cells.searchsorted(cells, "right")
    turn = np.arange(len(cells)) - cells.searchsorted(cells)
    anywhere = random.integers(max(len(old), 1), size=len(cells))
    weights = np.ones(len(cells))
    if len(old):
        dealt = np.where(first < last, first + turn % np.maximum(last - first, 1), anywhere)
        weights[new] = graph.weights[old[dealt]]
    return weights
