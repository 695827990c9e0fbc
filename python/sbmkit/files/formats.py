"""Telling the formats of graphs apart, by their opening or else by their suffix."""

import re

from sbmkit._network import Network, from_columns
from sbmkit._options import Options
from sbmkit.files.gml import read_gml
from sbmkit.files.matrix_market import read_matrix_market
from sbmkit.files.names import typed
from sbmkit.files.output import PathLike
from sbmkit.files.pajek import read_pajek
from sbmkit.files.records import number_ends
from sbmkit.files.writing import format_suffix
from sbmkit.files.xml_formats import read_gexf, read_graphml

_OPENINGS = {
    "mtx": r"(?i:%+matrixmarket)",
    "graphml": r"(?s:<.*?(?<=<)(?:\w+:)?graphml\b)",
    "gexf": r"(?s:<.*?(?<=<)(?:\w+:)?gexf\b)",
    "pajek": r"(?:\s|[%#][^\r\n]*+)*+\*(?i:vertices|network|partition|vector)\b",
    "gml": r"(?:\s|(?:#|Creator\s|Version\s)[^\r\n]*+)*+graph\s*\[",
    "xml": r"<\?xml|<!DOCTYPE|<html",
    "json": r'\{\s*"|\[\s*[\[{]',
    "dot": r"(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{",
    "dl": r"(?i:dl[\s,]+n[rc]?\s*=)",
}
_OPENING = re.compile(
    rb"\s*+(?:%b)" % "|".join(f"(?P<{name}>{text})" for name, text in _OPENINGS.items()).encode()
)
_REFUSALS = {
    "xml": "this is XML or HTML, but neither GraphML nor GEXF",
    "json": "JSON is not supported; load it with networkx and pass the graph",
    "dot": "Graphviz files are not supported; load it with networkx and pass the graph",
    "dl": "UCINET's DL format is not supported; load it with igraph and pass the graph",
}


def read_format(format: str, text: bytes, options: Options) -> Network:
    if format == "mtx":
        return read_matrix_market(text, options.bipartite)
    return _READERS[format](text)


def _read_sif(text: bytes) -> Network:
    """Cytoscape's rows of a node, a kind of interaction, and any number of other nodes."""
    names: dict[str, None] = {}
    sources, targets, kinds = [], [], []
    separator = "\t" if b"\t" in text else None
    for line, row in enumerate(map(bytes.decode, text.splitlines()), 1):
        fields = list(filter(None, map(str.strip, row.split(separator))))
        if len(fields) == 2:
            raise ValueError(f"line {line}: an interaction lacks its target")
        names |= dict.fromkeys(fields[:1] + fields[2:])
        for target in fields[2:]:
            sources.append(fields[0])
            targets.append(target)
            kinds.append(fields[1])
    _, ends = number_ends(list(names), sources, targets)
    return from_columns(typed(list(names)), ends, {}, {"interaction": kinds} if kinds else {}, None)


_READERS = {
    "gml": read_gml,
    "graphml": read_graphml,
    "gexf": read_gexf,
    "pajek": read_pajek,
    "sif": _read_sif,
}


def detect_format(text: bytes, path: PathLike, options: Options) -> str | None:
    """None for a table, which may be an edge list or a matrix."""
    if opening := _OPENING.match(text, 0, 1 << 16):
        if reason := _REFUSALS.get(str(opening.lastgroup)):
            raise ValueError(reason)
        return opening.lastgroup
    suffix = format_suffix(path)[1:]
    return suffix if suffix in _READERS and options.columns is None else None
