"""Reading GML: nested lists of keys and values."""

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._text import quoted
from sbmkit.files.names import unescaped
from sbmkit.files.records import are_counting, name_by
from sbmkit.files.tree import Document, boolean, gml_value, only_graph, to_network


def read_gml(text: bytes, weight: object = None) -> Network:
    document = Document(text, _core.formats.parse_gml)
    graph = only_graph(document.top())
    nodes, edges = graph.take("<node>"), graph.take("<edge>")
    directed = edges.one("directed").flags(graph.one("directed").values(boolean)[0], boolean)
    for holders, own in (nodes, ["id"]), (edges, ["source", "target"]):
        for key in [key for key in holders.rest if key[0] != "<" and key not in own]:
            holders.fill(key, holders.take(key), gml_value)
    document.ignored |= {key.strip("<>") for key in graph.rest} - {"multigraph", "Creator"}
    # Gephi writes an id without quotes, even if it is text.
    network = to_network(graph, nodes, edges, directed, weight, lambda id: unescaped(id.strip('"')))
    if strangers := (ids := network.names)[len(nodes) :]:
        raise ValueError(f"this is not valid GML: no node has the id {quoted(strangers[0])}")
    if name_by(network, "label", "name") and not are_counting(ids):
        network.attributes["id"] = ids
    return network
