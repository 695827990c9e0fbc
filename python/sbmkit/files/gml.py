"""Reading GML: nested lists of keys and values."""

from typing import Any

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._text import quoted
from sbmkit.files.names import unescaped
from sbmkit.files.records import Attributes, Fields, are_counting, name_by, number, number_ends


def read_gml(data: bytes) -> Network:
    _core.graphs.require_memory(15.0 * len(data), "this file")

    def convert(text: str, offset: int) -> Any:
        try:
            return unescaped(text[1:-1]) if text[0] == '"' else number(text)
        except ValueError as error:
            line = data.count(b"\n", 0, offset) + 1
            raise ValueError(f"line {line}: in this GML, {error}") from None

    tables, ignored = _core.formats.read_gml(data, convert)
    graph, nodes, edges = (Fields(*table) for table in tables)
    (directed,) = graph.pop("directed")
    ids, ends = number_ends(nodes.pop("id"), edges.pop("source"), edges.pop("target"))
    if strangers := ids[nodes.n_rows :]:
        raise ValueError(f"this is not valid GML: no node has the id {quoted(strangers[0])}")
    attributes = Attributes(nodes, edges, ignored | graph.cells.keys() - {"multigraph"})
    network = attributes.network(ids, ends, None if directed is None else bool(directed))
    if name_by(network, "label", "name") and not are_counting(ids):
        network.attributes["id"] = ids
    return network
