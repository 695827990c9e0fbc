"""Telling the formats of graphs apart, by their opening or else by their suffix."""

import re

import numpy as np

from sbmkit._builders import from_columns
from sbmkit._network import Network
from sbmkit._options import Options
from sbmkit.files.dl import read_dl
from sbmkit.files.gml import read_gml
from sbmkit.files.matrix_market import read_matrix_market
from sbmkit.files.mpx import read_mpx
from sbmkit.files.names import typed
from sbmkit.files.output import PathLike
from sbmkit.files.pajek import read_pajek
from sbmkit.files.ties import open_lines
from sbmkit.files.writing import format_suffix
from sbmkit.files.xml_formats import read_gexf, read_graphml

_OPENINGS = {
    "mtx": r"(?i:%+matrixmarket)",
    "graphml": r"(?s:<.*?(?<=<)(?:\w+:)?graphml\b)",
    "gexf": r"(?s:<.*?(?<=<)(?:\w+:)?gexf\b)",
    "pajek": r"(?:\s|[%#][^\r\n]*+)*+\*(?i:vertices|network|partition|vector)\b|"
    r"[^*]*+(?<=[\r\n])\*(?i:vertices\s+\d|network\s)",
    "gml": r"(?:\s|(?:#|Creator\s|Version\s)[^\r\n]*+)*+graph\s*\[",
    "xml": r"<\?xml|<!DOCTYPE|<html",
    "json": r'\{\s*"|\[\s*[\[{]',
    "dot": r"(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{",
    "dl": r"(?i:dl[\s,;]+(?:n[rcm]?[\s=]+\d|format\s*=|labels\s+embedded))",
    "mpx": r"(?:\s|--.*+)*+#(?i:type\s+multi|(?:layers|actors|version|\w+ attributes) *[\r\n])",
    # Rows such as "# a" name a node, and those below give a neighbour and perhaps a weight.
    # Pairs of integers under nothing but words are an edge list with comments.
    "lgl": r"(?=# \S++ *[\r\n])(?!(?:# \D\S*+\s++)++(?:\d++[ \t]++\d++\s*+)*+\d*\s*\Z)"
    r"(?:(?:# \S*+|[^\s#,;|]++(?:[ \t]++[-+.\d][-+.\deE]*+)?) *+(?:[\r\n]++#?\Z|[\r\n]++|\Z))++\Z",
}
_OPENING = re.compile(
    rb"\s*+(?:%b)" % "|".join(f"(?P<{name}>{text})" for name, text in _OPENINGS.items()).encode()
)
_READERS = {"gml": read_gml, "graphml": read_graphml}
_REFUSALS = {
    "xml": "this is XML or HTML, but neither GraphML nor GEXF",
    "json": "JSON is not supported; pass networkx.node_link_graph(json.load(file)), with "
    "edges='links' if the file calls them so",
    "dot": "Graphviz is not supported; install pydot and pass networkx.nx_pydot.read_dot(path)",
    "lgl": "LGL is not supported; pass igraph.Graph.Read_Lgl(path, directed=False); if its rows "
    "that start with # are only comments, use --format edgelist (format='edgelist')",
}


def read_format(format: str, text: bytes, options: Options) -> Network:
    if format in ("dl", "mtx"):
        return (read_dl if format == "dl" else read_matrix_market)(text, options.bipartite)
    if format == "gexf":
        return read_gexf(text, options)
    if format in ("pajek", "mpx"):
        return (read_pajek if format == "pajek" else read_mpx)(text)
    return (_read_sif if format == "sif" else _READERS[format])(text, options.weight)


def _read_sif(text: bytes, wanted_kind: object) -> Network:
    """Cytoscape's rows of a node, a kind of interaction, and any number of other nodes."""
    nodes: dict[str, int] = {}
    pairs, kinds = [], []
    separator = "\t" if b"\t" in text else None
    with open_lines(text) as lines:
        for line in map(bytes.decode, lines):
            fields = list(filter(None, map(str.strip, line.split(separator))))
            if len(fields) == 2:
                raise ValueError("an interaction lacks its target")
            ends = [nodes.setdefault(name, len(nodes)) for name in fields[:1] + fields[2:]]
            pairs += [(ends[0], target) for target in ends[1:]]
            kinds += fields[1:2] * (len(ends) - 1)
    edges = np.array(pairs, dtype=np.int32).reshape(-1, 2)
    network = from_columns(typed(list(nodes)), edges, {}, {"interaction": kinds}, None)
    joined = list(map(frozenset, pairs))
    if wanted_kind in kinds or len(set(zip(joined, kinds, strict=True))) > len(set(joined)):
        network.split_by = network.edge_attributes["interaction"]
    return network


def detect_format(text: bytes, path: PathLike, options: Options) -> str | None:
    """None for a table, which may be an edge list or a matrix."""
    opening = _OPENING.match(text, 0, 1 << 16)
    format = opening.lastgroup if opening else format_suffix(path)[1:]
    if format in _REFUSALS and (opening or format == "lgl"):
        raise ValueError(_REFUSALS[format])
    known = (*_READERS, "gexf", "pajek", "dl", "sif", "mpx")
    by_suffix = format in known and options.columns is None and text != b""
    return format if opening or by_suffix else None
