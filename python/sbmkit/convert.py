"""Turning whatever holds a network into a Graph."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from sbmkit._nonrespondents import find_nonrespondents, nonrespondent_names
from sbmkit._notes import note, records
from sbmkit._objects import from_object
from sbmkit._options import Columns, Options
from sbmkit.files.output import PathLike
from sbmkit.files.reading import read_file
from sbmkit.files.source import describe, errors_naming
from sbmkit.graph import Graph
from sbmkit.node_data import join_node_table
from sbmkit.stacks import Layers, Snapshots

type GraphLike = Any


def read_graph(
    path: PathLike,
    *,
    directed: bool | None = None,
    bipartite: bool | None = None,
    weight: str | int | None = None,
    nodes: Any = None,
    nonrespondents: Any = None,
    format: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    columns: str | Columns | None = None,
    comments: str = "#%",
    text_names: bool = False,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Graph:
    """Read a network, with the names, attributes, directions, weights and sides that it declares.

    The file is an edge list, a matrix or a table of nominations, as text, Excel or Parquet; or it
    is GML, GraphML, GEXF, Pajek, DL, SIF, Matrix Market or SciPy's .npz. It may be compressed, and
    "-" is standard input. A DataWarning says what was merged, dropped or ignored. The options from
    `format` on are needed only when an error asks for one.

    Args:
        directed: whether edges go from source to target, whatever the file says.
        bipartite: whether sources and targets, or rows and columns, are two kinds of node.
        weight: the column, edge attribute or relation that holds the weights; or False for none,
            not even the counts of repeated rows.
        nodes: a file or DataFrame with a row for each node, whose columns become attributes.
        nonrespondents: the names of nodes whose own ties are unobserved, or a file of them. If
            undirected, those ties are the pairs between two of them. NA is unobserved too.
        format: "edgelist", "matrix", "nominations", "gml", "graphml", "gexf", "pajek", "dl", "sif"
            or "mtx".
        header: whether the first row of a table names its columns.
        delimiter: one character, "tab", or "space" for any run of blanks.
        columns: source, target and perhaps weight, by title or by number counting from 1.
        comments: the marks that start a comment line.
        text_names: keep the names in an edge list as text even if they are numbers.
        decimal: "." or ",", for numbers such as 1,234.
        sheet: the title of a workbook's sheet.
        encoding: of a file that is not UTF-8.
    """
    options = locals()
    describe(path)
    return as_graph(options.pop("path"), **options)


def as_graph(
    network: GraphLike, *, nodes: Any = None, nonrespondents: Any = None, **options: Any
) -> Graph:
    """A network as a Graph, with the names, attributes, directions, weights and sides it declares.

    Takes a Graph, a path, a graph of networkx, igraph or graph-tool, an AnnData object, a SciPy or
    NumPy matrix, a table of pandas, Polars or Arrow, or a list or (m, 2) array of pairs.
    The options, such as `directed`, `weight` and `nonrespondents`, are those of `read_graph`.
    A DataWarning says what was merged, dropped or ignored.
    """
    chosen = Options(**options)
    silent = [] if nonrespondents is None else nonrespondent_names(nonrespondents, chosen.encoding)
    if isinstance(network, Graph) and nodes is None and not silent and chosen == Options():
        return network
    is_path = isinstance(network, str | os.PathLike)
    origin = describe(network) if is_path else f"the {type(network).__name__}"
    with errors_naming(origin):
        found = read_file(network, chosen) if is_path else from_object(network, chosen)
        if silent:
            found.nonrespondents = find_nonrespondents(found, silent) + found.nonrespondents
        merged = found.settle(chosen)
        arcs = merged.arcs() if found.directed else None
        graph = Graph._wrap(
            merged.graph, found.names, arcs, found.weights, found.sides, found.unobserved
        )
    if found.unobserved and not found.nonrespondents and graph.density == 1:
        found.remarks.append("every pair that is not NA is an edge; if NA means none, put 0 there")
    note(origin, found.remarks)
    graph._notes = (*found.notes, *records(found.remarks))
    if nodes is not None:
        found.attributes |= join_node_table(graph.names, nodes, chosen)
    graph._attributes = {title: tuple(values) for title, values in found.attributes.items()}
    if found.edge_attributes:
        graph._edge_table = (found.ends, found.edge_attributes)
    return graph


def layers(graphs: Mapping[Any, GraphLike] | Sequence[GraphLike]) -> Layers:
    """Several relations on the same nodes, which are joined by name. A list is numbered from 0."""
    return Layers(_by_key(graphs))


def snapshots(graphs: Mapping[Any, GraphLike] | Sequence[GraphLike]) -> Snapshots:
    """One relation at several times, with nodes joined by name. A list has the times 0, 1, ..."""
    return Snapshots(_by_key(graphs))


def _by_key(graphs: Mapping[Any, GraphLike] | Sequence[GraphLike]) -> dict[Any, Graph]:
    items = graphs.items() if isinstance(graphs, Mapping) else enumerate(graphs)
    return {key: as_graph(graph) for key, graph in items}


def simple_graph(network: GraphLike) -> Graph:
    """What the methods work on: the graph without its other kinds of data, with a note."""
    return as_graph(network)._simplified()
