"""The graph, layers or snapshots of a saved fit.

The edges go to the variables `source`, `target` and `weight`, where other programs find them. Those
of layers and snapshots follow one another there, with the numbers that nodes have in the whole.
"""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._text import quoted
from sbmkit._values import Subset, objects
from sbmkit.graph import Graph
from sbmkit.saving.arrays import PLAIN_KINDS, ArrayReader, Json
from sbmkit.saving.columns import ColumnWriter, Unknown, read_column
from sbmkit.stack_models import PlantedSnapshots
from sbmkit.stacks import Layers, Snapshots, Stack

_STACKS: dict[str, type[Stack]] = {
    "layers": Layers,
    "planted snapshots": PlantedSnapshots,
    "snapshots": Snapshots,
}


def write_network(network: Graph | Stack, columns: ColumnWriter) -> Json:
    if isinstance(network, Graph):
        nodes = _write_nodes(network, columns, {}, None)
        edges = _write_edges(network, network.edges, network.weights is not None, columns)
        return {"kind": "graph"} | nodes | edges
    kind = next(name for name in _STACKS if isinstance(network, _STACKS[name]))
    saved = {"kind": kind} | _write_nodes(network, columns, {}, None)
    saved |= {"keys": columns.exact(list(network), f"the {network.noun}"), "graphs": []}
    any_weights = any(graph.weights is not None for graph in network.values())
    for key, graph in network.items():
        places = network._places[key]
        shared = {title: Subset(values, places) for title, values in network.attributes.items()}
        saved["graphs"].append(
            {"nodes": columns.arrays.add(places)}
            | _write_nodes(graph, columns, shared, Subset(network.names, places))
            | _write_edges(graph, places[graph.edges], any_weights, columns)
        )
    return saved


def read_network(saved: Json, arrays: ArrayReader) -> Graph | Stack:
    names = read_column(saved["names"], arrays)
    if saved["kind"] == "graph":
        graph = _read_graph(saved, arrays, _read_ends(saved, arrays), names)
        graph._attributes = _read_attributes(saved, arrays, len(names), {})
        return graph
    if saved["kind"] not in _STACKS:
        raise Unknown(f"a network of the kind {quoted(saved['kind'])}")
    attributes = _read_attributes(saved, arrays, len(names), {})
    graphs, all_places, own_numbers = {}, {}, np.full(len(names), -1, dtype=np.int32)
    for key, part in zip(read_column(saved["keys"], arrays), saved["graphs"], strict=True):
        places = all_places[key] = arrays.get(part["nodes"]).astype(np.int32, casting="equiv")
        own_numbers[places] = numbers = np.arange(len(places))
        if places.min(initial=0) < 0 or not np.array_equal(own_numbers[places], numbers):
            raise ValueError("a graph's nodes are not distinct nodes of the whole")
        own_names = read_column(part["names"], arrays) if part["names"] else Subset(names, places)
        if len(own_names) != len(places):
            raise ValueError("a graph does not have a name for each node")
        graphs[key] = _read_graph(part, arrays, own_numbers[_read_ends(part, arrays)], own_names)
        shared = {title: Subset(values, places) for title, values in attributes.items()}
        graphs[key]._attributes = _read_attributes(part, arrays, len(places), shared)
        own_numbers[places] = -1
    stack = _STACKS[saved["kind"]]._wrap(graphs, names, all_places)
    stack._attributes, stack._notes = attributes, tuple(saved["notes"])
    return stack


def _write_nodes(
    network: Graph | Stack,
    columns: ColumnWriter,
    shared: Mapping[str, Sequence[Any]],
    shared_names: Sequence[Any] | None,
) -> Json:
    """None stands for names or an attribute that a graph shares with its stack."""
    names = network.names
    return {
        "names": None if _is_same(names, shared_names) else columns.exact(names, "the node name"),
        "attributes": {
            title: None
            if _is_same(values, shared.get(title))
            else columns.nearest(values, f"attribute {quoted(title)}")
            for title, values in network._attributes.items()
        },
        "notes": network.notes,
    }


def _is_same(values: Sequence[Any], others: Sequence[Any] | None) -> bool:
    return others is not None and all(map(operator.is_, values, others, strict=True))


def _read_attributes(
    saved: Json, arrays: ArrayReader, n_nodes: int, shared: Mapping[str, Sequence[Any]]
) -> dict[str, Any]:
    attributes = {
        title: tuple(read_column(column, arrays)) if column else shared[title]
        for title, column in saved["attributes"].items()
    }
    if any(len(values) != n_nodes for values in attributes.values()):
        raise ValueError("an attribute does not have a value for each node")
    return attributes


def _write_edges(
    graph: Graph, ends: NDArray[np.int32], any_weights: bool, columns: ColumnWriter
) -> Json:
    add = columns.arrays.add
    if graph.weights is None and any_weights:
        add(np.ones(graph.n_edges), "weight")  # So that those of other layers line up.
    return {
        "source": add(ends[:, 0], "source"),
        "target": add(ends[:, 1], "target"),
        "weight": None if graph.weights is None else add(graph.weights, "weight"),
        "directed": graph.directed,
        "sides": None if graph.sides is None else add(graph.sides),
        "unobserved": add(graph._unobserved.pairs),
        "nonrespondents": add(graph.nonrespondents),
        "edge_attributes": {
            title: {"array": add(values)}
            if values.dtype.kind in PLAIN_KINDS
            else {"column": columns.nearest(values.tolist(), f"edge attribute {quoted(title)}")}
            for title, values in graph.edge_attributes.items()
        },
    }


def _read_ends(saved: Json, arrays: ArrayReader) -> NDArray[Any]:
    return np.column_stack([arrays.get(saved["source"]), arrays.get(saved["target"])])


def _read_graph(
    saved: Json, arrays: ArrayReader, ends: NDArray[Any], names: Sequence[Any]
) -> Graph:
    """Through the public constructor, which checks all that the core relies on."""
    graph = Graph(
        ends,
        directed=saved["directed"],
        weights=saved["weight"] and arrays.get(saved["weight"]),
        sides=saved["sides"] and arrays.get(saved["sides"]),
        names=names,
        unobserved=arrays.get(saved["unobserved"]),
        nonrespondents=arrays.get(saved["nonrespondents"]),
    )
    columns = {
        title: arrays.get(each["array"])
        if "array" in each
        else objects(read_column(each["column"], arrays))
        for title, each in saved["edge_attributes"].items()
    }
    if any(len(values) != graph.n_edges for values in (ends, *columns.values())):
        raise ValueError("the edges are not distinct, or do not match their attributes")
    graph._notes = tuple(saved["notes"])
    graph._edge_table = (graph.edges, columns) if columns else None
    return graph
