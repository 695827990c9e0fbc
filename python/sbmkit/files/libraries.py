"""Reading the formats that igraph, networkx and SciPy parse, around the places where they slip."""

import io
import re
import tempfile
import warnings
from collections.abc import Hashable, Sequence
from html import unescape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._text import listing, printable
from sbmkit.convert import can_name_nodes, from_cells, from_networkx, from_sparse, igraph_ends
from sbmkit.files.names import declared_names, typed

_EDGE_DIRECTION = re.compile(rb"""(<edge\b(?:\s+[\w:]+="[^"]*")*?)\s+type="(?:un)?directed\"""")


def read_gml(text: bytes) -> Network:
    def plain(entity: re.Match[bytes]) -> bytes:
        return unescape(entity[0].decode()).replace("&", "&amp;").replace('"', "&quot;").encode()

    # igraph knows only a few entities, and networkx writes each accent as a numbered one.
    network = _read_with_igraph("GML", re.sub(rb"&(#?\w{1,30};)?", plain, text))
    _name_by(network, "label", "name", "id")
    if _counts(network.attributes.get("id", ())):
        network.attributes.pop("id", None)
    return network


def read_graphml(text: bytes) -> Network:
    if len(re.findall(rb"<graph[\s>]", text)) > 1:  # igraph would silently drop all but the first.
        raise ValueError("this GraphML file holds several graphs or nested groups; save one, flat")
    network = _read_with_igraph("GraphML", text)
    if rounded := [title for title, values in network.attributes.items() if _are_huge(values)]:
        # igraph holds a long, such as the id of an account, as a double.
        exact = _read_with_igraph("GraphML", text.replace(b'type="long"', b'type="string"'))
        for title in rounded:
            values = exact.attributes[title]
            network.attributes[title] = [int(v) if isinstance(v, str) else v for v in values]
    ids = [_with_ampersands(name) for name in network.attributes.pop("id", network.names)]
    network.attributes = {_with_ampersands(k): v for k, v in network.attributes.items()}
    network.edge_attributes = {_with_ampersands(k): v for k, v in network.edge_attributes.items()}
    network.edge_attributes.pop("id", None)
    if can_name_nodes(ids):
        network.names = typed(ids)
    # igraph and graph-tool number the nodes n0, n1, ...
    if all(name == f"n{node}" for node, name in enumerate(ids)):
        _name_by(network, "name", "label")
    elif list(map(str, network.attributes.get("label", ()))) == ids:
        network.attributes.pop("label", None)
    return network


def _are_huge(values: Sequence[Any]) -> bool:
    return float in map(type, values) and max(map(abs, filter(None, values)), default=0) >= 2**53


def _with_ampersands(text: object) -> str:
    """libxml2 hands over an ampersand in an XML attribute as an entity."""
    return str(text).replace("&#38;", "&")


def read_pajek(text: bytes) -> Network:
    # igraph stops at the first empty line, and at the name of a relation.
    text = re.sub(rb"\n\s*\n", b"\n", b"\n" + _with_newlines(text))
    text = re.sub(rb"(\n\*(?i:(?:arcs|edges)(?:list)?))[ \t]+[:\d].*", rb"\1", text)
    if len(re.findall(rb"\n\*(?i:network)", text)) > 1:
        raise ValueError("this Pajek project holds several networks; save the one to read alone")
    text, *rest = re.split(rb"\n\*(?i:(partition|vector|permutation|cluster|hierarchy))\b", text)
    if size := re.search(rb"\n\*(?i:vertices)\s+(\d{1,30})", text):
        _core.graphs.require_memory(200.0 * int(size[1]), "this graph")
    network = _read_with_igraph("Pajek", text.strip() + b"\n")
    if rest:
        sections = [section.decode() for section in rest[::2]]
        network.remarks.append(f"ignored {listing(sections, 'section')}")
    network.names = range(1, len(network.names) + 1)
    if labels := network.attributes.get("name", network.attributes.get("id")):
        network.attributes.pop("id", None)
        texts = [str(label or number) for number, label in enumerate(labels, 1)]
        network.attributes["name"] = [_unescaped(text) if "&#" in text else text for text in texts]
        _name_by(network, "name")
    return network


def _unescaped(text: str) -> str:
    return re.sub(r"&#\d+;", lambda entity: unescape(entity[0]), text)


def read_gexf(text: bytes) -> Network:
    from xml.etree.ElementTree import ParseError

    import networkx

    # networkx does not check the document, so a fault in it surfaces as almost any error.
    faults = ParseError, LookupError, TypeError, AttributeError, RuntimeError, ValueError
    directed = b'type="directed"' in text
    if directed and b'type="undirected"' in text:  # networkx refuses a mixture.
        text = _EDGE_DIRECTION.sub(rb"\1", text)
    try:
        graph = networkx.read_gexf(io.BytesIO(text))
    except (networkx.NetworkXError, *faults) as error:
        raise ValueError(f"this is not valid GEXF: {printable(error)}") from None
    for owner, records in (("node", graph.nodes), ("edge", graph.edges)):
        for title, default in graph.graph.get(f"{owner}_default", {}).items():
            for record in records.values():
                record.setdefault(title, default)
    network = from_networkx(graph)
    network.directed |= directed
    network.attributes.pop("viz", None)
    if not any(network.attributes.get("label", ())):  # networkx gives every node one, if only None.
        network.attributes.pop("label", None)
    network.edge_attributes.pop("id", None)
    ids = list(map(str, network.names))
    network.names = typed(ids)
    if _counts(network.names) or network.attributes.get("label") == ids:
        _name_by(network, "label")
    return network


def read_matrix_market(text: bytes) -> Network:
    import scipy.io
    import scipy.sparse

    # Network Repository writes the banner with one percent sign.
    text = re.sub(rb"(?i)\A\s*%+matrixmarket", b"%%MatrixMarket", _with_newlines(text), count=1)
    try:
        _, _, n_entries, storage, _, symmetry = scipy.io.mminfo(io.BytesIO(text))
        if n_entries > len(text):
            raise ValueError("it has fewer entries than its size line says")
        # One triangle lists the edges, so SciPy need not mirror it.
        if triangle := (storage, symmetry) == ("coordinate", "symmetric"):
            text = re.sub(rb"(?i)symmetric", b"general", text, count=1)
        matrix = scipy.io.mmread(io.BytesIO(text), spmatrix=False)
    except (ValueError, OverflowError, RuntimeError) as error:
        raise ValueError(f"this is not valid Matrix Market: {printable(error)}") from None
    if triangle:
        network = from_cells(matrix.shape, matrix.row, matrix.col, matrix.data)
        network.is_matrix = False
    else:
        network = from_sparse(scipy.sparse.coo_array(matrix))
    size = len(network.names)
    declared = declared_names(text)
    network.names = declared if declared and len(declared) == size else range(1, size + 1)
    return network


def _with_newlines(text: bytes) -> bytes:
    """Every line, the last one too, ends in a line feed alone."""
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text if text.endswith(b"\n") else text + b"\n"


def _read_with_igraph(kind: str, text: bytes) -> Network:
    import igraph

    if not re.match(rb"(?i)<\?xml[^>]*encoding=.(?!utf-8)", text):
        text.decode()  # igraph takes bytes that are not UTF-8 for a lack of memory.
    with tempfile.NamedTemporaryFile() as file, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        file.write(text)
        file.flush()
        try:
            graph = getattr(igraph.Graph, f"Read_{kind}")(file.name)
        except (igraph.InternalError, NotImplementedError) as error:
            reason = re.sub(r"^Error at \S+ | -- [\w ]+$", "", str(error).strip())
            raise ValueError(f"this is not valid {kind}: {printable(reason)}") from None
    network = Network(
        range(graph.vcount()),
        igraph_ends(graph),
        {title: _tidy(graph.vs[title]).tolist() for title in graph.vs.attributes()},
        {title: _tidy(graph.es[title]) for title in graph.es.attributes()},
        directed=graph.is_directed(),
    )
    remarks = {str(warning.message).split(". Location")[0] for warning in caught}
    network.remarks += sorted(
        printable(remark) for remark in remarks if not remark.startswith("Composite")
    )
    return network


def _tidy(values: list[Any]) -> NDArray[Any]:
    """igraph reads integers as floats, and a missing value as NaN or an empty text."""
    if not values or not isinstance(values[0], float):
        column = np.array(values, dtype=object)
        return np.where(column == "", np.array(None), column)
    column = np.array(values, dtype=np.float64)
    absent = np.isnan(column)
    column[absent] = 0
    if (abs(column) < 2**53).all() and (column == np.floor(column)).all():
        column = column.astype(np.int64)
    return np.where(absent, np.array(None), column) if absent.any() else column


def _counts(ids: Sequence[Hashable]) -> bool:
    """Whether the ids only number the nodes in order."""
    return any(list(ids) == list(range(first, first + len(ids))) for first in (0, 1))


def _name_by(network: Network, *titles: str) -> None:
    """Names the nodes by the first of these attributes that can do so."""
    for title in titles:
        if can_name_nodes(network.attributes.get(title)):
            network.names = typed(list(map(str, network.attributes.pop(title))))
            return
