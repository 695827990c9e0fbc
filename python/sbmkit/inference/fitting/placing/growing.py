"""A fit's problem, with the new nodes and their edges added."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit._network import Network
from sbmkit._notes import note, totals
from sbmkit._options import Options
from sbmkit._settling import settled_graph
from sbmkit._splitting import cut
from sbmkit._text import listing, quoted
from sbmkit._values import Subset
from sbmkit.attributes import Attribute
from sbmkit.graph import Graph
from sbmkit.inference.fitting import kinds
from sbmkit.inference.fitting.placing.new_edges import NewEdges, steps_from
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.fitting.stack.arguments import at_first_sites
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.stacks import Stack
from sbmkit.unobserved import Unobserved, places

_ORIGIN = "the new edges"


@dataclass(frozen=True, eq=False)
class Grown:
    problem: Problem
    old_sites: Integers | slice
    """Where the fit's nodes are in it, or in time its sites."""

    def spread(self, values: NDArray[Any], others: Any) -> NDArray[Any]:
        """One array, with `values` at the fit's nodes and `others` at the new ones."""
        whole = np.empty(self.problem.graph.n_nodes, dtype=values.dtype)
        whole[:], whole[self.old_sites] = others, values
        return whole


def grown(problem: Problem, new: NewEdges, attributes: tuple[Attribute, ...]) -> Grown:
    """`attributes` are those of all nodes, old and new. No constraint or block is kept."""
    sides = _sides(problem, new)
    kept: dict[str, Any] = {"given_blocks": None, "attributes": attributes}
    weights, is_full = problem.weights, problem.correlations is not None
    problem = problem.unconstrained()
    if not isinstance(problem, StackProblem):
        # Counts are found again with their unit, and other weights keep the scale that they had.
        if weights and weights.name != "counts":
            kept["weight_model"] = weights.name
        added = _settled(new.network, problem.graph)
        graph = _joined(problem.graph, _with_gaps(added, new.n_old) if is_full else added, sides)
        note(_ORIGIN, new.network.remarks)
        return Grown(replace(problem, graph=graph, **kept), slice(new.n_old))
    larger = problem.on(_grown_stack(problem.stack, new, sides))
    kept["attributes"] = at_first_sites(larger.sites, attributes)
    old_sites = np.arange(problem.graph.n_nodes)
    for before, after in zip(problem.sites.of_slices, larger.sites.of_slices, strict=True):
        old_sites[before] = after[: len(before)]
    return Grown(replace(larger, **kept), old_sites)


def _sides(problem: Problem, new: NewEdges) -> Integers | None:
    """Of all nodes, if the fit has two. Edges tell them, or else the source must."""
    graph = problem.sites.flattened if isinstance(problem, StackProblem) else problem.graph
    if not kinds.has_sides(graph):
        return None
    declared = np.full(len(new.network.names), -1)
    new.given.settle_sides(None)
    if new.given.sides is not None:
        declared[new.places] = new.given.sides
    sides = _across(kinds.sides_of(graph), new.network.ends, len(declared))
    sides = np.where(sides < 0, declared, sides)
    if len(unsure := np.flatnonzero(sides < 0)):
        raise ValueError(
            f"no edge tells the side of {listing(Subset(new.network.names, unsure), 'node')}; "
            "pass a Graph with sides as the edges"
        )
    return sides


def _across(known: Integers, ends: NDArray[np.integer], n_nodes: int) -> Integers:
    """From the sides of the first nodes, those of all that a path leads to; -1 for the rest."""
    sides = np.pad(known, (0, n_nodes - len(known)), constant_values=-1)
    for side in 0, 1:
        steps = steps_from(sides == side, ends)
        sides = np.where((sides < 0) & (steps > 0), (side + steps) % 2, sides)
    return sides


def _settled(network: Network, like: Graph) -> Graph:
    had_weights = network.weights is not None and not np.isnan(network.weights).all()
    added = settled_graph(network, Options(directed=like.directed, bipartite=False))
    if had_weights:
        added._set_weighted(True)
    if added.n_edges and added.weights is None and kinds.has_weights(like):
        raise ValueError(
            "the fit has weights, so the new edges need them too, as a third column or as 'weight'"
        )
    return added


def _with_gaps(added: Graph, n_old: int) -> Graph:
    """A correlation of a new variable that is not given is unknown, and not 0."""
    n_nodes = added.n_nodes
    _core.graphs.require_memory(80.0 * n_nodes**2, "the correlation matrix")
    is_gap = np.triu(np.ones((n_nodes, n_nodes), dtype=bool), 1)
    is_gap[:, :n_old] = is_gap[*added.edges.T] = False
    added._leave_unobserved(Unobserved(n_nodes, pairs=np.argwhere(is_gap)))
    return added


def _joined(old: Graph, added: Graph, sides: Integers | None) -> Graph:
    """`added` has the old nodes first, and no edge between two of them."""

    def merged(own: NDArray[Any], more: Any) -> NDArray[Any]:
        # In sorted order, a new edge comes after the old ones of its first node.
        ends = np.cumsum(np.bincount(old.edges[:, 0], minlength=added.n_nodes))
        whole = np.insert(own, ends[added.edges[:, 0]], more, axis=0)
        whole.setflags(write=False)
        return whole

    arcs, weights = merged(old.edges, added.edges) if old.directed else None, None
    if old.weights is not None and kinds.has_weights(old):
        weights = merged(old.weights, [] if added.weights is None else added.weights)
    core = old._core.extended(added._core)
    return Graph._wrap(core, added._names, arcs, weights, sides, _unobserved(old, added, sides))


def _unobserved(old: Graph, added: Graph, sides: Integers | None) -> Unobserved:
    """A fitted node stays a nonrespondent, or stays none."""
    pairs, silent = added._unobserved.pairs, added.nonrespondents
    silent = np.append(old.nonrespondents, silent[silent >= old.n_nodes])
    # Without directions, one set of nonrespondents would also hide the pairs between its old and
    # new members, so the new ones' pairs are listed instead.
    if not old.directed and not np.array_equal(silent, added.nonrespondents):
        pairs, silent = added.unobserved, old.nonrespondents
        pairs = pairs[pairs.max(axis=1) >= old.n_nodes]
    pairs = np.concatenate([old._unobserved.pairs, pairs])
    return Unobserved(added.n_nodes, old.directed, sides, pairs, silent)


def _grown_stack(stack: Stack, new: NewEdges, sides: Integers | None) -> Stack:
    """A node joins the slices in which it has a row. One that has none joins the last."""
    whole, added = new.network, {}
    assert whole.split is not None
    for key, nodes, part in cut(whole, replace(whole.split, members=()), Options(bipartite=False)):
        if len(part.ends):
            own = _own_key(stack, key)
            added[own] = nodes, _settled(part, stack[own])
            whole.remarks += part.remarks
    note(_ORIGIN, totals(whole.remarks))
    graphs: dict[Any, Graph] = {}
    n_nodes, members = len(whole.names), {}
    waiting: NDArray[Any] = np.arange(new.n_old, n_nodes)
    for key, graph in stack.items():
        nodes, more = added.get(key, (waiting[:0], graph._with_only(slice(0))))
        waiting = np.setdiff1d(waiting, nodes)
        joining = np.append(nodes, waiting) if len(graphs) + 1 == len(stack) else nodes
        own = np.append(stack._places[key], np.setdiff1d(joining, stack._places[key]))
        local = places(own, n_nodes)[nodes]
        names, ends = Subset(whole.names, own), local[more.edges]
        unobserved = local[more.unobserved] if key in added else None
        more = Graph(
            ends, directed=graph.directed, weights=more.weights, names=names, unobserved=unobserved
        )
        own_sides = None if sides is None else sides[own]
        if sides is None and kinds.has_sides(graph):
            own_sides = np.maximum(_across(kinds.sides_of(graph), ends, len(own)), 0)
        graphs[key], members[key] = _joined(graph, more, own_sides), own.astype(np.int32)
    return stack._wrap(graphs, whole.names, members)


def _own_key(stack: Stack, key: Any) -> Any:
    try:
        return stack._key(key)
    except KeyError:
        raise ValueError(
            f"the fit has no {stack.noun} {quoted(key)}, only the "
            f"{listing(list(stack), stack.noun)}; to add one, fit again with init="
        ) from None
