"""Turning whatever holds a network into a Graph, or into layers or snapshots."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import copy
from datetime import timedelta
from typing import Any

from sbmkit._network import Network
from sbmkit._nonrespondents import find_nonrespondents, nonrespondent_names
from sbmkit._notes import note, records, totals
from sbmkit._objects import from_object, holds_layers
from sbmkit._options import Columns, Options
from sbmkit._settling import as_one_relation, settled_graph, settled_stack
from sbmkit._splitting import choose_split
from sbmkit._text import listing, quoted
from sbmkit.files.output import PathLike
from sbmkit.files.reading import read_file
from sbmkit.files.source import describe, errors_naming
from sbmkit.graph import Graph
from sbmkit.node_data import join_node_table
from sbmkit.partition import look_up
from sbmkit.stacks import Layers, Snapshots, Stack

type GraphLike = Any


def read_graph(
    path: PathLike,
    *,
    directed: bool | None = None,
    bipartite: bool | None = None,
    weight: str | int | Columns | None = None,
    layer: str | int | None = None,
    time: str | int | None = None,
    window: float | str | timedelta | None = None,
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
) -> Graph | Layers | Snapshots:
    """Read a network, with the names, attributes, directions, weights and sides that it declares.

    The file is an edge list, a matrix or a table of nominations, as text, Excel or Parquet; or it
    is GML, GraphML, GEXF, Pajek, DL, SIF, multinet's .mpx, Matrix Market or SciPy's .npz. It may be
    compressed, and "-" is standard input. Several relations give `Layers`, and times `Snapshots`.
    A DataWarning says what was merged, dropped or ignored. The options from `format` on are needed
    only when an error asks for one.

    Args:
        directed: whether edges go from source to target, whatever the file says.
        bipartite: whether sources and targets, or rows and columns, are two kinds of node.
        weight: the column, edge attribute or relation that holds the weights; or False for none,
            not even the counts of repeated rows, which also joins the layers or times that a file
            declares. A list of columns or attributes gives a layer for each.
        layer: the column or edge attribute that names each edge's layer.
        time: the column or edge attribute that holds each edge's time, as a number or a date.
        window: the length of a snapshot: a number, a timedelta, or a text such as "5min", "1h",
            "1d", "1w" or "1mo". Without it, each time is a snapshot.
        nodes: a file or DataFrame with a row for each node, whose columns become attributes.
        nonrespondents: the names of nodes whose own ties are unobserved, or a file of them. If
            undirected, those ties are the pairs between two of them. NA is unobserved too.
        format: "edgelist", "matrix", "nominations", "gml", "graphml", "gexf", "pajek", "dl", "sif",
            "mpx" or "mtx".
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
) -> Graph | Layers | Snapshots:
    """A network as a Graph, with the names, attributes, directions, weights and sides it declares.

    Takes a Graph, a path, a graph of networkx, igraph or graph-tool, an AnnData object, a SciPy or
    NumPy matrix, a table of pandas, Polars or Arrow, or a list or (m, 2) array of pairs.
    The options, such as `directed`, `weight`, `layer` and `time`, are those of `read_graph`.
    Several relations, or a dict of graphs by name, give `Layers`, and times give `Snapshots`.
    A DataWarning says what was merged, dropped or ignored.
    """
    chosen = Options(**options)
    silent = [] if nonrespondents is None else nonrespondent_names(nonrespondents, chosen.encoding)
    is_as_given = nodes is None and not silent and chosen == Options()
    if is_as_given and isinstance(network, Graph | Layers | Snapshots):
        return network
    result: Graph | Layers | Snapshots
    if isinstance(network, Layers | Snapshots) or holds_layers(network):
        kind = Snapshots if isinstance(network, Snapshots) else Layers
        result = _gather(kind, network, chosen, silent)
    else:
        origin = _origin(network)
        with errors_naming(origin):
            found = _read(network, chosen)
            if silent:
                found.nonrespondents += find_nonrespondents(found, silent)
            result = (
                settled_stack(found, found.split, chosen)
                if found.split
                else settled_graph(found, chosen)
            )
        note(origin, found.remarks)
    if nodes is not None:
        result._add_attributes(join_node_table(result.names, nodes, chosen))
    return result


def one_graph(network: GraphLike, **options: Any) -> Graph:
    """`as_graph`, for what has no use for layers or time."""
    found = as_graph(network, **options)
    if not isinstance(found, Graph):
        raise ValueError(
            f"this takes one graph, and {_origin(network)} has {listing(list(found), found.noun)}; "
            f"pick one, as in sbmkit.as_graph(...)[{next(iter(found))!r}], or join them with "
            ".flatten(). sbmkit.fit takes them all"
        )
    return found


def simple_graph(network: GraphLike) -> Graph:
    """What the methods work on: the graph without its other kinds of data, with a note."""
    return one_graph(network)._simplified()


def layers(graphs: Mapping[Any, GraphLike] | Sequence[GraphLike]) -> Layers:
    """Several relations on the same nodes, which are joined by name. A list is numbered from 0."""
    return _gather(Layers, graphs, Options(), [])


def snapshots(graphs: Mapping[Any, GraphLike] | Sequence[GraphLike]) -> Snapshots:
    """One relation at several times, with nodes joined by name. A list has the times 0, 1, ...

    Times that are numbers or dates are sorted, and others stay in the given order. A graph without
    edges is left out, and among arcs an undirected edge goes both ways.
    """
    return _gather(Snapshots, graphs, Options(), [])


def _origin(source: GraphLike) -> str:
    is_path = isinstance(source, str | os.PathLike)
    return describe(source) if is_path else f"the {type(source).__name__}"


def _read(source: GraphLike, options: Options) -> Network:
    is_path = isinstance(source, str | os.PathLike)
    found = read_file(source, options) if is_path else from_object(source, options)
    choose_split(found, options)
    return found


def _gather[Kind: Layers | Snapshots](
    kind: type[Kind], sources: Any, options: Options, silent: Sequence[Hashable]
) -> Kind:
    if not isinstance(sources, Mapping | list | tuple | Iterator):
        raise TypeError(
            f"{kind.noun}s must be a list or dict of graphs, not a {type(sources).__name__}; to "
            "split one by a column, use sbmkit.as_graph with layer= or time="
        )
    options.refuse(f"graphs that are {kind.noun}s already", ["layer", "time", "window"])
    graphs, remarks, notes = {}, [], list(getattr(sources, "notes", ()))
    for key, source in sources.items() if isinstance(sources, Mapping) else enumerate(sources):
        if isinstance(source, Graph) and not silent and options == Options():
            graphs[key] = source
            continue
        origin, own = f"{kind.noun} {quoted(key)}", copy(options)
        try:
            with errors_naming(origin):
                if isinstance(source, Stack) or (found := _read(source, own)).split:
                    raise ValueError("it holds several graphs itself")
                if silent:
                    found.nonrespondents += find_nonrespondents(found, silent, may_lack=True)
                n_earlier = len(found.notes)
                graphs[key] = settled_graph(found, own)
        except TypeError as error:
            raise TypeError(f"{origin}: {error}") from None
        remarks += found.remarks
        notes += found.notes[n_earlier:]
    stack = kind(as_one_relation(graphs, remarks) if kind is Snapshots else graphs)
    if silent and None in (held := look_up(dict.fromkeys(stack.names, True), silent)):
        raise ValueError(f"no {kind.noun} has the nonrespondent {quoted(silent[held.index(None)])}")
    note(f"the {kind.noun}s", remarks := totals(remarks))
    stack._notes = (*dict.fromkeys(notes), *records(remarks))
    return stack
