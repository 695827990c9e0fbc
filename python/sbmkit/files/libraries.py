"""Reading the formats that igraph, networkx and SciPy parse, around the places where they slip."""

import io
import re
import tempfile
import warnings
from collections.abc import Hashable, Sequence
from html import unescape
from typing import Any

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._text import listing, printable
from sbmkit.convert import can_name_nodes, from_igraph, from_networkx, from_sparse
from sbmkit.files.names import declared_names, typed
from sbmkit.partition import is_missing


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
    network = _read_with_igraph("GraphML", text)
    # libxml2 hands over an ampersand in an XML attribute as an entity.
    ids = [str(name).replace("&#38;", "&") for name in network.attributes.pop("id", network.names)]
    network.edge_attributes.pop("id", None)
    if can_name_nodes(ids):
        network.names = typed(ids)
    if ids == [f"n{node}" for node in range(len(ids))]:  # As igraph and graph-tool number them.
        _name_by(network, "name", "label")
    elif list(map(str, network.attributes.get("label", ()))) == ids:
        network.attributes.pop("label", None)
    return network


def read_pajek(text: bytes) -> Network:
    # igraph stops at the first empty line, and at the name of a relation.
    text = b"".join(line + b"\n" for line in text.splitlines() if line.strip())
    text = re.sub(rb"(?im)^(\*(?:arcs|edges)(?:list)?)[ \t]+[:\d].*", rb"\1", text)
    if len(re.findall(rb"(?im)^\*network", text)) > 1:
        raise ValueError("this Pajek project holds several networks; save the one to read alone")
    extras = rb"(?im)^\*(partition|vector|permutation|cluster|hierarchy)\b"
    text, *rest = re.split(extras, text)
    if size := re.search(rb"(?im)^\*vertices\s+(\d{1,30})", text):
        _core.graphs.require_memory(200.0 * int(size[1]), "this graph")
    network = _read_with_igraph("Pajek", text)
    if rest:
        sections = [section.decode() for section in rest[::2]]
        network.remarks.append(f"ignored {listing(sections, 'section')}")
    network.names = range(1, len(network.names) + 1)
    if labels := network.attributes.get("name", network.attributes.get("id")):
        network.attributes.pop("id", None)
        network.attributes["name"] = [
            re.sub(r"&#\d+;", lambda entity: unescape(entity[0]), str(label or number))
            for number, label in enumerate(labels, 1)
        ]
        _name_by(network, "name")
    return network


def read_gexf(text: bytes) -> Network:
    from xml.etree.ElementTree import ParseError

    import networkx

    # networkx does not check the document, so a fault in it surfaces as almost any error.
    faults = ParseError, LookupError, TypeError, AttributeError, RuntimeError, ValueError
    try:
        network = from_networkx(networkx.read_gexf(io.BytesIO(text)))
    except (networkx.NetworkXError, *faults) as error:
        raise ValueError(f"this is not valid GEXF: {printable(error)}") from None
    network.attributes.pop("viz", None)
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
    text = re.sub(rb"(?i)\A\s*%+matrixmarket", b"%%MatrixMarket", text, count=1)
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
    try:
        if scipy.io.mminfo(io.BytesIO(text))[2] > len(text):
            raise ValueError("it has fewer entries than its size line says")
        matrix = scipy.io.mmread(io.BytesIO(text), spmatrix=False)
    except (ValueError, OverflowError, RuntimeError) as error:
        raise ValueError(f"this is not valid Matrix Market: {printable(error)}") from None
    network = from_sparse(scipy.sparse.coo_array(matrix))
    size = len(network.names)
    declared = declared_names(text)
    network.names = declared if declared and len(declared) == size else range(1, size + 1)
    return network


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
    attributes = {title: _tidy(graph.vs[title]) for title in graph.vs.attributes()}
    for title in attributes:
        del graph.vs[title]
    for title in graph.es.attributes():
        graph.es[title] = _tidy(graph.es[title])
    network = from_igraph(graph)
    network.attributes = dict(attributes)
    remarks = {str(warning.message).split(". Location")[0] for warning in caught}
    network.remarks += sorted(
        printable(remark) for remark in remarks if not remark.startswith("Composite")
    )
    return network


def _tidy(values: list[Any]) -> list[Any]:
    """igraph reads integers as floats, and a missing value as NaN or an empty text."""
    values = [None if value == "" or is_missing(value) else value for value in values]
    if all(isinstance(value, float) and value.is_integer() for value in set(values) - {None}):
        return [None if value is None else int(value) for value in values]
    return values


def _counts(ids: Sequence[Hashable]) -> bool:
    """Whether the ids only number the nodes in order."""
    return any(list(ids) == list(range(first, first + len(ids))) for first in (0, 1))


def _name_by(network: Network, *titles: str) -> None:
    """Names the nodes by the first of these attributes that can do so."""
    for title in titles:
        if can_name_nodes(network.attributes.get(title)):
            network.names = typed(list(map(str, network.attributes.pop(title))))
            return
