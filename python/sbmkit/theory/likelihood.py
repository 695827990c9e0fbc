"""The normalised log-likelihood ratio L of a block model against a random graph."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from sbmkit._arguments import Integers, one_of
from sbmkit._text import listing
from sbmkit.convert import GraphLike, layers
from sbmkit.graph import Graph
from sbmkit.model import SBM, block_edges, block_pairs, graph_of_kind, pair_counts, require_sbm
from sbmkit.partition import LabelsLike, block_indices
from sbmkit.stack_models import LayeredSBM
from sbmkit.stacks import Layers
from sbmkit.theory._checks import Values
from sbmkit.theory._ensemble import Ensemble, evaluate, shared_pairs
from sbmkit.theory._terms import Terms
from sbmkit.theory.pairs import BlockPairs


def llr(graph: GraphLike, model: SBM | LayeredSBM, labels: LabelsLike) -> float:
    """L of one graph (Eq. 11): the log of its likelihood under the model and `labels`, over that
    under a random graph of the model's density, divided by the number of node pairs.

    It is −inf if the model forbids the graph. L > 0 is necessary for detection, never sufficient:
    with labels fitted to the same graph it is positive even when the graph is random.

    For a LayeredSBM, `graph` holds the layers, and L is the sum of theirs. If only some are
    directed, the others count half, so that it stays in proportion to the log of the ratio.
    """
    if isinstance(model, LayeredSBM):
        return _layered_llr(graph, model, labels)
    require_sbm(model, may_be_directed=True)
    graph = graph_of_kind(graph, model.directed)
    if graph.n_nodes != model.n_nodes:
        raise ValueError(f"the graph has {graph.n_nodes:,} nodes and the model {model.n_nodes:,}")
    return llr_under(model, block_indices(graph, labels, model.n_blocks))(graph)


def _layered_llr(graphs: Any, model: LayeredSBM, labels: LabelsLike) -> float:
    if not isinstance(graphs, Mapping | list | tuple):
        raise TypeError(
            f"a LayeredSBM needs a graph for each layer, as from sbmkit.layers, not a "
            f"{type(graphs).__name__}"
        )
    stack = graphs if isinstance(graphs, Layers) else layers(graphs)
    if set(stack) != set(model.layers):
        raise ValueError(
            f"the graphs are {listing(list(stack), 'layer')}, but the model has "
            f"{listing(list(model.layers), 'layer')}"
        )
    # Labels in a list follow the nodes of the stack, which a layer may hold in another order.
    nodes = Graph([], names=stack.names)
    blocks = block_indices(nodes, labels, model.n_blocks)
    parts = (
        layer.n_pairs * llr(stack[name], layer, blocks[stack._places[name]])
        for name, layer in model.layers.items()
    )
    return math.fsum(parts) / shared_pairs(model)


def llr_under(model: SBM, blocks: Integers) -> Callable[[Graph], float]:
    """`llr` as a function of the graph alone, with all else worked out once."""
    pairs, listed = BlockPairs.of(model), block_pairs(model.n_blocks, model.directed)
    room = pair_counts(np.bincount(blocks, minlength=model.n_blocks), model.directed)[listed]
    used = (room > 0) | (pairs.counts > 0)
    if not used.any():
        return lambda _: 0.0
    room, planted = room[used], pairs.counts[used]
    tally = Terms.of(planted, pairs.probabilities[used]).tally()

    def of_graph(graph: Graph) -> float:
        edges = block_edges(graph, blocks, model.n_blocks)[listed][used]
        counted = np.where(tally.counts_edges, edges, room - edges)
        if counted[tally.chance == 0].any():
            return -math.inf
        parts = room * tally.base + counted * tally.weight - (room - planted) * tally.shift
        return math.fsum(parts) / model.n_pairs

    return of_graph


def mean_llr(model: Ensemble, *, method: str = "exact") -> Values:
    """⟨L⟩ = h(ρ) − Σ α h(p) (Eq. 13), between 0 and log 2; for layers, the sum of theirs.

    The method "second_order" gives the ellipsoid's Σ α (p − ρ)² / (2ρ(1 − ρ)) (Eq. 21).
    """
    formulas = {"exact": Terms.mean, "second_order": Terms.second_order_mean}
    return evaluate(model, formulas[one_of(method, "method", formulas)], sized=False)


def llr_std(model: Ensemble) -> Values:
    """S, the standard deviation of L over the model's graphs (Eq. 23)."""
    return evaluate(model, Terms.std)
