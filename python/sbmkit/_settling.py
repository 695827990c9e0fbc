"""Making a Graph, or layers or snapshots, of a network. What changes is added to its remarks."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sbmkit._network import Network, Split
from sbmkit._notes import change, records, totals
from sbmkit._objects import from_object
from sbmkit._options import Options
from sbmkit._splitting import cut
from sbmkit._values import Subset
from sbmkit.files.columns import ENOUGH_TO_JUDGE
from sbmkit.graph import Graph
from sbmkit.stacks import Layers, Snapshots


def settled_graph(found: Network, options: Options) -> Graph:
    merged = found.settle(options)
    arcs = merged.arcs() if found.directed else None
    graph = Graph._wrap(
        merged.graph, found.names, arcs, found.weights, found.sides, found.unobserved
    )
    if found.unobserved and not found.nonrespondents and graph.density == 1:
        found.remarks.append("every pair that is not NA is an edge; if NA means none, put 0 there")
    graph._notes = (*found.notes, *records(found.remarks))
    graph._add_attributes(found.attributes)
    if found.edge_attributes:
        graph._edge_table = (found.ends, found.edge_attributes)
    return graph


def settled_stack(whole: Network, split: Split, options: Options) -> Layers | Snapshots:
    kind = Snapshots if split.is_time else Layers
    graphs, places, unsure = {}, {}, []
    for key, nodes, part in cut(whole, split, options):
        graph = settled_graph(part, options)
        whole.remarks += part.remarks
        whole.notes += part.notes
        graphs[key], places[key] = graph, nodes
        # A few ties that all are mutual do not show that a matrix is undirected.
        if part.is_matrix and graph.n_edges < ENOUGH_TO_JUDGE:
            unsure.append(key)
    if split.is_time:
        graphs = as_one_relation(graphs, whole.remarks)
        places = {key: places[key] for key in graphs}
    else:
        _follow_arcs(graphs, unsure, whole.remarks)
    # A column of weights says nothing of a relation in which they are all 1.
    for relation in [list(graphs.values())] if split.is_time else zip(graphs.values()):
        is_weighted = any(g.weights is not None and (g.weights != 1).any() for g in relation)
        for graph in relation:
            graph._set_weighted(is_weighted)
    is_used = np.zeros(len(whole.names), dtype=bool)
    for nodes in places.values():
        is_used[nodes] = True
    names, attributes = whole.names, whole.attributes
    if not is_used.all():
        used, place = np.flatnonzero(is_used), np.cumsum(is_used, dtype=np.int32) - 1
        lost = change("left out", len(names) - len(used), "node", which=f" in no {kind.noun}")
        whole.remarks.append(lost)
        names, places = Subset(names, used), {key: place[nodes] for key, nodes in places.items()}
        attributes = {title: Subset(values, used) for title, values in attributes.items()}
    stack = kind._wrap(graphs, names, places)
    stack._add_attributes(attributes)
    whole.remarks = totals(whole.remarks)
    stack._notes = (*dict.fromkeys(whole.notes), *records(whole.remarks))
    return stack


def as_one_relation(graphs: dict[Any, Graph], remarks: list[str]) -> dict[Any, Graph]:
    """The snapshots that have edges, of which all are directed or none."""
    kept = {time: graph for time, graph in graphs.items() if graph.n_edges}
    if graphs and not kept:
        raise ValueError("no snapshot has an edge")
    if n_empty := len(graphs) - len(kept):
        remarks.append(change("left out", n_empty, "snapshot", which=" without edges"))
    _follow_arcs(kept, kept, remarks)
    return kept


def _follow_arcs(graphs: dict[Any, Graph], keys: Iterable[Any], remarks: list[str]) -> None:
    """If any graph is directed, those of these keys get each edge as an arc each way."""
    if any(graph.directed for graph in graphs.values()):
        for key in [key for key in keys if not graphs[key].directed]:
            found = from_object(graphs[key], options := Options(directed=True))
            graphs[key] = settled_graph(found, options)
            remarks += found.remarks
