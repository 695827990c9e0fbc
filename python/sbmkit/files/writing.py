"""Saving a graph, in the format that the file's suffix names."""

import gzip
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._progress import Progress
from sbmkit._text import quoted
from sbmkit.files.names import as_field, declaration, name_texts
from sbmkit.files.output import PathLike, atomic_path
from sbmkit.graph import Graph
from sbmkit.partition import is_missing

Attributes = Mapping[str, Sequence[Any]]

ATTRIBUTE_SUFFIXES = (".graphml", ".gexf", ".gml")
ROWS_AT_ONCE = 1 << 16
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_ESCAPES = {ord(mark): f"&#{ord(mark)};" for mark in '&<>"\t\n\r'}
_XML_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def format_suffix(path: PathLike) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def write_pieces(path: PathLike, pieces: Iterable[str | bytes]) -> None:
    """Writes atomically, and compresses if the name ends in .gz."""
    with atomic_path(path) as temporary, temporary.open("wb") as plain:
        compressed = Path(path).suffix.lower() == ".gz"
        # With no name or time in the gzip header, one seed gives the same bytes.
        with gzip.GzipFile("", "wb", 4, plain, mtime=0) if compressed else plain as file:
            for piece in pieces:
                file.write(piece.encode() if isinstance(piece, str) else piece)


def save_graph(graph: Graph, path: PathLike, attributes: Attributes | None = None) -> None:
    """`attributes` replaces the graph's own node attributes, in the formats that hold them."""
    attributes = graph.attributes if attributes is None else attributes
    with Progress("Writing") as progress:
        edges = _in_pieces(graph.edges, progress)
        match format_suffix(path):
            case ".graphml":
                pieces = _graphml(graph, attributes, edges)
            case ".gexf" | ".gml" as suffix:
                pieces = _through_networkx(graph, attributes, suffix)
            case ".net" | ".paj":
                pieces = _pajek(graph, edges)
            case ".mtx":
                pieces = _matrix_market(graph, edges)
            case suffix:
                pieces = _edge_list(graph, edges, {".csv": ",", ".tsv": "\t"}.get(suffix, " "))
        write_pieces(path, pieces)


def _in_pieces(edges: NDArray[np.int32], progress: Progress) -> Iterator[NDArray[np.int64]]:
    for start in range(0, len(edges), ROWS_AT_ONCE):
        progress(start / len(edges))
        yield edges[start : start + ROWS_AT_ONCE].astype(np.int64)


def _edge_list(
    graph: Graph, edges: Iterable[NDArray[np.int64]], separator: str
) -> Iterator[str | bytes]:
    names = graph.names
    if not _edges_imply_nodes(graph, separator):
        yield "#" + declaration(names)
    if separator != " ":
        yield f"source{separator}target\n"
    if isinstance(names, range):
        for piece in edges:
            yield _core.files.format_pairs(piece + names.start, separator)
        return
    fields = [as_field(text, separator) for text in name_texts(names)]
    yield from _spell_edges(edges, [field + separator for field in fields], fields, repeat("\n"))


def _spell_edges(
    edges: Iterable[NDArray[np.int64]],
    sources: list[str],
    targets: list[str],
    endings: Iterator[str],
) -> Iterator[str]:
    """Each edge as the text of its source, that of its target, and the next ending."""
    texts = np.array(sources, dtype=object), np.array(targets, dtype=object)
    for piece in edges:
        parts = [""] * (3 * len(piece))
        parts[0::3] = texts[0][piece[:, 0]].tolist()
        parts[1::3] = texts[1][piece[:, 1]].tolist()
        parts[2::3] = islice(endings, len(piece))
        yield "".join(parts)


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


def _matrix_market(graph: Graph, edges: Iterable[NDArray[np.int64]]) -> Iterator[str | bytes]:
    yield "%%MatrixMarket matrix coordinate pattern symmetric\n%" + declaration(graph.names)
    yield f"{graph.n_nodes} {graph.n_nodes} {graph.n_edges}\n"
    for piece in edges:
        yield _core.files.format_pairs(piece[:, ::-1] + 1, " ")


def _pajek(graph: Graph, edges: Iterable[NDArray[np.int64]]) -> Iterator[str | bytes]:
    yield f"*Vertices {graph.n_nodes}\n"
    escapes = {ord(mark): f"&#{ord(mark)};" for mark in '&"\\\n\r'}
    for number, text in enumerate(name_texts(graph.names), 1):
        yield f'{number} "{text.translate(escapes)}"\n'
    yield "*Edges\n"
    for piece in edges:
        yield _core.files.format_pairs(piece + 1, " ")


def _uniform(values: Iterable[Any]) -> tuple[type, list[Any]]:
    """A column as values of one simple type, with None for those that are missing."""
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    plain = [None if is_missing(value) else value for value in plain]
    kinds = set(map(type, plain)) - {type(None)}
    kind: type = next((kind for kind in (bool, int) if kinds == {kind}), str)
    if kind is str and kinds and kinds <= {int, float}:
        kind = float
    return kind, [None if value is None else kind(value) for value in plain]


def _xml(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if _NOT_XML.search(text):
        raise ValueError(f"XML cannot hold the control character in {quoted(text)}")
    return text.translate(_XML_ESCAPES)


def _graphml(
    graph: Graph, attributes: Attributes, edges: Iterable[NDArray[np.int64]]
) -> Iterator[str | bytes]:
    """Written as a stream, since the libraries first build the whole document in memory."""
    ids = list(map(_xml, name_texts(graph.names)))
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    data: dict[str, list[list[str]]] = {"node": [], "edge": []}
    for owner, columns in (("node", attributes), ("edge", graph._edge_lists())):
        for title, column in columns.items():
            kind, values = _uniform(column)
            key = f"{owner}{len(data[owner])}"
            title = f"{owner}_id" if title == "id" else _xml(title)
            yield (
                f'<key id="{key}" for="{owner}" attr.name="{title}" '
                f'attr.type="{_XML_TYPES[kind]}"/>\n'
            )
            data[owner].append(
                ["" if v is None else f'<data key="{key}">{_xml(v)}</data>' for v in values]
            )
    yield '<graph edgedefault="undirected">\n'
    for name, *cells in zip(ids, *data["node"], strict=True):
        yield f'<node id="{name}">{"".join(cells)}</node>\n'
    sources = [f'<edge source="{name}" ' for name in ids]
    targets = [f'target="{name}"{">" if data["edge"] else "/>"}' for name in ids]
    endings = ("".join(cells) + "</edge>\n" for cells in zip(*data["edge"], strict=True))
    yield from _spell_edges(edges, sources, targets, endings if data["edge"] else repeat("\n"))
    yield "</graph>\n</graphml>\n"


def _through_networkx(graph: Graph, attributes: Attributes, suffix: str) -> Iterator[str | bytes]:

    import networkx

    def titled(title: str, owner: str, reserved: tuple[str, ...]) -> str:
        if suffix == ".gml":
            title = re.sub(r"\W", "_", title, flags=re.ASCII)
        usable = title not in reserved and (suffix != ".gml" or title[:1].isalpha())
        return title if usable else f"{owner}_{title}"

    names = name_texts(graph.names)
    if suffix == ".gexf":
        _xml(" ".join(names))
    plain = Graph._wrap(graph._core, names)
    for title, values in attributes.items():
        reserved = ("id", "label", "pid", "viz", "start", "end", "spells", "slices", "parents")
        plain._attributes[titled(title, "node", reserved)] = tuple(_uniform(values)[1])
    columns = {
        titled(title, "edge", ("id", "source", "target", "type", "key", "start", "end")): np.array(
            _uniform(values)[1], dtype=object
        )
        for title, values in graph._edge_lists().items()
    }
    plain._edge_table = (graph.edges, columns)
    document = io.BytesIO()
    (networkx.write_gml if suffix == ".gml" else networkx.write_gexf)(plain.to_networkx(), document)
    yield document.getvalue()
