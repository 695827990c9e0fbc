"""Reading GraphML and GEXF, in any version and namespace."""

import re
from typing import Any

import numpy as np

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._options import WINDOWS_TEXT, Options, Unsettled
from sbmkit._text import quoted
from sbmkit._values import is_missing, objects
from sbmkit.files import tree
from sbmkit.files.records import are_counting, name_by
from sbmkit.files.spells import History, Spell, differ, spells_of
from sbmkit.files.tree import Convert, Items, boolean, real

_ENCODING = re.compile(rb"<\?xml[^>]*\sencoding\s*=\s*[\"']([\w.-]+)")
_NUMBERS = "byte short int integer long biginteger float double bigdecimal"
_TYPES: dict[str, Convert] = dict.fromkeys(_NUMBERS.split(), real) | {"boolean": boolean}
_IS_DIRECTED = {"directed": True, "undirected": False, "mutual": False, "mixed": False}


def read_graphml(text: bytes, weight: object = None) -> Network:
    root = _root(text)
    keys, graph = root.take("<key>"), tree.only_graph(root)
    keys, nodes, edges = keys or graph.take("<key>"), graph.take("<node>"), graph.take("<edge>")
    directed = edges.one("directed").flags(_default(graph.one("edgedefault")), boolean)
    owners = keys.one("for").values()
    graph.rest = {key: items for key, items in graph.rest.items() if key[0] == "<"}
    for owner, holders in ("node", nodes), ("edge", edges), ("graph", graph):
        data, own = holders.take("<data>"), keys[[each in (owner, "all", None) for each in owners]]
        _fill(holders, own, own.one("attr.name"), own.one("attr.type"), data.one("key"), data)
        data.leave()  # It may hold a drawing, as yEd saves it.
    network = tree.to_network(graph, nodes, edges, directed, weight)
    # igraph and graph-tool number the nodes n0, n1, ...; Cytoscape's ids are serial numbers.
    ids, is_cytoscapes = network.names, "name" in keys.one("id").values()
    if all(id == f"n{node}" for node, id in enumerate(ids)):
        name_by(network, "name", "label")
    elif is_cytoscapes and type(ids[0]) is int and name_by(network, "name"):
        network.attributes.setdefault("id", ids)
    elif _labels_are_ids(network):
        del network.attributes["label"]
    return network


def read_gexf(text: bytes, options: Options) -> Network:
    graph = tree.only_graph(_root(text))
    groups = graph.take("<attributes>")
    keys, nodes, edges = groups.take("<attribute>"), _listed(graph, "node"), _listed(graph, "edge")
    of_edges = groups.one("class").values(str.lower)[keys.rows] == "edge"
    types, has_kinds = edges.one("type"), "kind" in edges.rest
    default = _default(graph.one("defaultedgetype"))
    directed = types.flags(default, lambda word: _IS_DIRECTED.get(word.lower()))
    if set(types.coded(str.lower)[0]) - {None, *_IS_DIRECTED}:  # networkx puts any "type" there.
        edges.fill("type", Items(edges.document, types.places, np.arange(len(edges))), str)
    node_spells, edge_spells = _spells(nodes), _spells(edges)
    for holders, own in (nodes, keys[~of_edges]), (edges, keys[of_edges]):
        values = _listed(holders, "attvalue")
        ids, given = values.one("for" if "for" in values.rest else "id"), values.one("value")
        chosen = _fill(holders, own, own.one("title"), own.one("type"), ids, given)
    title = str(tree.weight_title(edges, options.weight))
    timed = chosen.get(title, slice(0))
    history = History(node_spells, edge_spells, spells_of(values[timed]), given[timed])
    if options.time is None and options.window is None:
        joins = options.weight is False or options.layer is not None
        changes = history.changes(len(nodes), len(edges))
        in_time, remarks = (
            changes and not joins,
            ["joined the edges of all times"] * (changes and joins),
        )
    else:  # An edge attribute may hold the times instead.
        names_spells = options.time in (None, "time") and "time" not in edges.cells
        in_time, remarks = names_spells and bool(history.spells), []
    if differ(history.of_weights, 0) and not in_time:
        del edges.cells[title]
        remarks += ["ignored the weights, which change"] * (options.weight is not False)
    network = tree.to_network(graph, nodes, edges, directed, options.weight)
    network.remarks += remarks
    if in_time and len(edges):
        history.spread(network, title, options.window)
    if has_kinds and "kind" in edges.cells:
        network.split_by = objects([kind or "default" for kind in network.edge_attributes["kind"]])
    if are_counting(network.names) or _labels_are_ids(network):
        name_by(network, "label")
    return network


def _root(text: bytes) -> Items:
    encoding = named[1].decode() if (named := _ENCODING.match(text)) else "UTF-8"
    try:
        text = text if text.isascii() else text.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        line = text.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Unsettled(f"line {line}: this is not {encoding} text", WINDOWS_TEXT) from None
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
    top = tree.Document(text, _core.formats.parse_xml).top()
    return next(iter(top.rest.values()), top)


def _listed(holders: Items, tag: str) -> Items:
    """The elements that GEXF wraps in their plural, as it does a <node> in <nodes>."""
    if not (wrappers := holders.take(f"<{tag}s>")):
        return holders.take(f"<{tag}>")
    listed = wrappers.take(f"<{tag}>")
    wrappers.leave()
    return Items(listed.document, listed.places, wrappers.rows[listed.rows])


def _fill(
    holders: Items, keys: Items, titles: Items, kinds: Items, ids: Items, values: Items
) -> dict[str, Any]:
    """Fills in the keys' defaults, then what the holders' tags say, and then the values, whose ids
    name their keys. Returns which of the values each title got."""
    declared: dict[Any, tuple[str, Convert]] = {"weight": ("weight", real)}  # As Gephi leaves it.
    defaults, rows, chosen = keys.one("<default>"), np.arange(len(holders)), {}
    _core.graphs.require_memory(20.0 * len(rows) * np.count_nonzero(defaults.places), "defaults")
    columns = keys.one("id").values(), titles.values(), kinds.values(str.lower)
    for row, (id, title, kind) in enumerate(zip(*columns, strict=True)):
        # A type that has no counterpart here, such as a vector, stays text.
        title = id if id == "weight" == str(title).lower() else title or str(id)
        if id != "weight" and declared.get(id, [title])[0] != title:
            keys[row:].refuse(f"two attributes have the id {quoted(id)}")
        declared[id] = title, _TYPES.get(kind, str)
        if not is_missing(default := defaults[row : row + 1].values(declared[id][1])[0]):
            holders.cells[title] = [(rows, default)]
    for key in [key for key in holders.rest if not re.match("<|xmlns|(id|source|target)$", key)]:
        holders.fill(key, holders.take(key), real if key == "weight" else str)
    distinct, codes = ids.coded()
    small = codes.astype(np.min_scalar_type(len(distinct)))  # These sort in linear time.
    parts = np.split(np.argsort(small, kind="stable"), np.bincount(codes).cumsum())
    for id, part in zip(distinct, parts, strict=False):
        title, convert = declared.get(id, (str(id), str))
        holders.fill(title, values[part], convert)
        chosen[title] = part
    return chosen


def _spells(holders: Items) -> list[Spell]:
    """Of nodes or edges. Those that are listed go before the times in an element's own tag."""
    lists = _listed(holders, "spell"), _listed(holders, "slice")
    listed = [spell for items in lists for spell in spells_of(items, items.rows)]
    owners = {spell.owner for spell in listed}
    return listed + [spell for spell in spells_of(holders) if spell.owner not in owners]


def _default(mark: Items) -> bool:
    if (word := mark.values()[0] or "undirected").lower() not in _IS_DIRECTED:
        mark.refuse(f"{quoted(word)} is neither directed nor undirected")
    return _IS_DIRECTED[word.lower()]


def _labels_are_ids(network: Network) -> bool:
    return list(map(str, network.attributes.get("label", [None]))) == list(map(str, network.names))
