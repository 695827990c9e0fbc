"""Reading a network from a file of any supported format."""

import re
from collections.abc import Sequence

from sbmkit._arguments import one_of
from sbmkit.files import libraries
from sbmkit.files.edge_list import read_edge_list
from sbmkit.files.layout import Columns
from sbmkit.files.matrix import read_matrix
from sbmkit.files.output import PathLike
from sbmkit.files.source import describe, errors_naming, read_text
from sbmkit.files.table import open_table
from sbmkit.files.writing import format_suffix
from sbmkit.graph import Graph

_LIBRARY_READERS = {
    "gml": libraries.read_gml,
    "graphml": libraries.read_graphml,
    "gexf": libraries.read_gexf,
    "pajek": libraries.read_pajek,
    "mtx": libraries.read_matrix_market,
}
FORMATS = ("edgelist", "matrix", *_LIBRARY_READERS)

_OPENINGS = {
    "mtx": r"(?i:%+matrixmarket)",
    "graphml": r"(?s:<.*?(?<=<)graphml\b)",
    "gexf": r"(?s:<.*?(?<=<)gexf\b)",
    "pajek": r"(?:\s|%[^\r\n]*+)*+\*(?i:vertices|network)\b",
    "gml": r"(?:\s|(?:#|Creator\s|Version\s)[^\r\n]*+)*+graph\s*\[",
    "xml": r"<\?xml|<!DOCTYPE|<html",
    "json": r'\{\s*"|\[\s*[\[{]',
    "dot": r"(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{",
    "bipartite": r"% bip\b",
}
_OPENING = re.compile(
    rb"\s*+(?:%b)" % "|".join(f"(?P<{name}>{text})" for name, text in _OPENINGS.items()).encode()
)
_REFUSALS = {
    "xml": "this is XML or HTML, but neither GraphML nor GEXF",
    "json": "JSON is not supported; load it with networkx and pass the graph",
    "dot": "Graphviz files are not supported",
    "bipartite": "a bipartite KONECT file gives nodes of both kinds the same numbers",
}


def read_graph(
    path: PathLike,
    *,
    format: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    columns: str | Columns | None = None,
    comments: str = "#%",
    text_names: bool = False,
    encoding: str | None = None,
) -> Graph:
    """Read a network as a simple undirected graph, with its node names and attributes.

    The file is an edge list, an adjacency matrix, GML, GraphML, GEXF, Pajek or Matrix Market,
    perhaps gzipped; "-" is standard input. A DataWarning says what was merged, dropped or
    ignored. The options are needed only when an error asks for one.

    Args:
        format: "edgelist", "matrix", "gml", "graphml", "gexf", "pajek" or "mtx".
        header: whether the first row of an edge list names its columns.
        delimiter: one character, "tab", or "space" for any run of blanks.
        columns: source, target and perhaps weight, by title or by number counting from 1.
        comments: the marks that start a comment line.
        text_names: keep the names in an edge list as text even if they are numbers.
        encoding: of a file that is not UTF-8.
    """
    if format is not None:
        one_of(format, "format", FORMATS)
    if header not in (None, True, False):
        raise TypeError(f"header must be True, False or None, not {header!r}")
    with errors_naming(path):
        text = read_text(path, encoding)
        format = format or _detect_format(text, path)
        if format in _LIBRARY_READERS:
            return _LIBRARY_READERS[format](text).simplify(describe(path))
        table = open_table(text, delimiter, comments)
        network = None
        if format == "matrix" or (format is None and columns is None):
            network = read_matrix(table, required=format == "matrix")
        network = network or read_edge_list(table, header, _parse_columns(columns), text_names)
        return network.simplify(describe(path))


def _detect_format(text: bytes, path: PathLike) -> str | None:
    """None for a table, which may be an edge list or a matrix."""
    if opening := _OPENING.match(text, 0, 1 << 16):
        if reason := _REFUSALS.get(str(opening.lastgroup)):
            raise ValueError(f"{reason}; to read it as it stands, use --format edgelist (format=)")
        return opening.lastgroup
    suffix = format_suffix(path)
    return suffix[1:] if suffix in (".gml", ".graphml", ".gexf") else None


def _parse_columns(columns: str | Columns | None) -> Sequence[str | int] | None:
    if not isinstance(columns, str):
        return columns
    return [int(word) if word.strip().isdecimal() else word.strip() for word in columns.split(",")]
