"""Saving a graph or its labels, in the format that the file's suffix names."""

import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from sbmkit.files import markup
from sbmkit.files.names import as_fields, declaration, escaped, name_texts
from sbmkit.files.output import PathLike
from sbmkit.files.rows import Part, Pieces, Rows, edge_ends, write_pieces
from sbmkit.graph import Graph
from sbmkit.partition import is_missing

_WITH_ATTRIBUTES = {".graphml": markup.graphml, ".gexf": markup.gexf, ".gml": markup.gml}
ATTRIBUTE_SUFFIXES = tuple(_WITH_ATTRIBUTES)


def format_suffix(path: PathLike) -> str:
    """The suffix that names the format, such as ".csv" for Edges.CSV.gz."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


def save_graph(graph: Graph, path: PathLike, attributes: markup.Attributes | None = None) -> None:
    """`attributes` replaces the graph's own node attributes, in the formats that hold them."""
    suffix = format_suffix(path)
    if suffix in _WITH_ATTRIBUTES:
        attributes = graph.attributes if attributes is None else attributes
        pieces = _WITH_ATTRIBUTES[suffix](graph, attributes)
    elif suffix in (".net", ".paj"):
        pieces = _pajek(graph)
    elif suffix == ".mtx":
        pieces = _matrix_market(graph)
    else:
        pieces = _edge_list(graph, {".csv": ",", ".tsv": "\t"}.get(suffix, " "))
    write_pieces(path, pieces)


def save_labels(path: PathLike, names: Sequence[Hashable], columns: Mapping[str, Any]) -> None:
    """Write a row for each node, atomically: its name under "node", then the given columns.

    The file is CSV, or tab-separated if it ends in .tsv or .txt, and gzipped if it ends in .gz.
    """
    separator = "\t" if format_suffix(path) in (".tsv", ".txt") else ","
    parts: list[Part] = [_name_fields(names, separator)]
    for values in map(np.asarray, columns.values()):
        if values.shape != (len(names),):
            raise ValueError(f"each column must have a value for each of the {len(names):,} nodes")
        if values.dtype.kind in "if":
            parts += [separator, values]
        else:
            texts = ["" if is_missing(value) else str(value) for value in values.tolist()]
            parts += [separator, as_fields(texts, separator)]
    header = separator.join(as_fields(["node", *columns], separator)) + "\n"
    write_pieces(path, [header, Rows(len(names), [*parts, "\n"], digits=6)])


def _name_fields(names: Sequence[Hashable], separator: str) -> range | list[str]:
    if isinstance(names, range) and names.step == 1:
        return names
    return as_fields(name_texts(names), separator)


def _edge_list(graph: Graph, separator: str) -> Pieces:
    if not _edges_imply_nodes(graph, separator):
        yield "#" + declaration(graph.names)
    if separator != " ":
        yield f"source{separator}target\n"
    source, target = edge_ends(graph, _name_fields(graph.names, separator))
    yield Rows(graph.n_edges, [source, separator, target, "\n"])


def _edges_imply_nodes(graph: Graph, separator: str) -> bool:
    """Whether the edges alone read back as this graph, so that no comment need trouble others."""
    names: Sequence[Any] = graph.names
    if not 0 < graph.n_nodes <= 2 * graph.n_edges:
        return False
    linked = np.zeros(graph.n_nodes, dtype=bool)
    linked[graph.edges] = True
    if not linked.all():
        return False
    if isinstance(names, range):
        return True
    # Texts are safe only under a header, and only if reading finds nothing to tidy in them.
    words = (
        separator != " "
        and "source" not in names
        and all(isinstance(name, str) and name.isascii() and name[:1].isalpha() for name in names)
    )
    return (words or all(type(name) is int for name in names)) and list(names) == sorted(names)


def _matrix_market(graph: Graph) -> Pieces:
    yield "%%MatrixMarket matrix coordinate pattern symmetric\n%" + declaration(graph.names)
    yield f"{graph.n_nodes} {graph.n_nodes} {graph.n_edges}\n"
    column, row = edge_ends(graph, range(1, graph.n_nodes + 1))
    yield Rows(graph.n_edges, [row, " ", column, "\n"])


def _pajek(graph: Graph) -> Pieces:
    names, numbers = graph.names, range(1, graph.n_nodes + 1)
    labels = names if isinstance(names, range) else escaped(name_texts(names), r'[&"\\\n\r]')
    yield f"*Vertices {graph.n_nodes}\n"
    yield Rows(graph.n_nodes, [numbers, ' "', labels, '"\n'])
    yield "*Edges\n"
    source, target = edge_ends(graph, numbers)
    yield Rows(graph.n_edges, [source, " ", target, "\n"])
