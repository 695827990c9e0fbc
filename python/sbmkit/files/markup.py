"""Writing the formats that hold attributes: GraphML, GEXF and GML.

They are written as a stream, since the libraries first build the whole graph again in memory.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._network import Network
from sbmkit._text import quoted
from sbmkit._values import missing
from sbmkit.files.names import escaped, name_texts
from sbmkit.files.rows import Part, Pieces, Rows, edge_ends

type Attributes = Mapping[str, Sequence[Any] | NDArray[Any]]

_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# networkx reads these as the format's own fields, and would lose an attribute of the same title.
_GEXF_FIELDS = {
    "node": ("id", "label", "pid", "viz", "start", "end", "spells", "slices", "parents"),
    "edge": ("id", "key", "start", "end", "spells", "slices"),
}
_GML_FIELDS = {"node": ("id", "label"), "edge": ("id", "source", "target", "key", "directed")}


@dataclass(frozen=True)
class _Column:
    kind: str
    """As GraphML and GEXF call it."""
    values: NDArray[Any] | list[str]
    """Those that are present."""
    present: NDArray[np.bool_]

    def between(self, before: str, after: str) -> list[Part]:
        """Each value between these texts, and nothing in the rows that have none."""
        if self.present.all():
            return [before, self.values, after]
        text = Rows(len(self.values), [before, self.values, after + "\0"]).spelled(slice(None))
        cells = np.full(len(self.present), "", dtype=object)
        cells[self.present] = text.decode().split("\0")[:-1]
        return [cells.tolist()]


def graphml(network: Network) -> Pieces:
    yield _XML_DECLARATION + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    data: dict[str, list[Part]] = {"node": [], "edge": []}
    for owner, columns in _attributes(network):
        titles = _xml(_distinct_titles(list(columns), owner, ["id"]))
        for index, (title, values) in enumerate(zip(titles, columns.values(), strict=True)):
            column, key = _column(values, _xml), f"{owner}{index}"
            yield f'<key id="{key}" for="{owner}" attr.name="{title}" attr.type="{column.kind}"/>\n'
            data[owner] += column.between(f'<data key="{key}">', "</data>")
    yield f'<graph edgedefault="{_direction(network)}">\n'
    names = _names(network, _xml)
    yield Rows(len(network.names), ['<node id="', names, '"', *_rest_of("node", data["node"])])
    source, target = edge_ends(network, names)
    edge = ['<edge source="', source, '" target="', target, '"', *_rest_of("edge", data["edge"])]
    yield Rows(len(network.ends), edge)
    yield "</graph>\n</graphml>\n"


def gexf(network: Network) -> Pieces:
    yield _XML_DECLARATION + '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield f'<graph defaultedgetype="{_direction(network)}">\n'
    data: dict[str, list[Part]] = {"node": [], "edge": []}
    built_in: list[Part] = []
    for owner, columns in _attributes(network):
        yield f'<attributes class="{owner}">\n'
        titles = _xml(_distinct_titles(list(columns), owner, _GEXF_FIELDS[owner]))
        for key, (title, values) in enumerate(zip(titles, columns.values(), strict=True)):
            column = _column(values, _xml)
            if owner == "edge" and title == "weight" and column.kind in ("long", "double"):
                built_in = column.between(' weight="', '"')
                continue
            yield f'<attribute id="{key}" title="{title}" type="{column.kind}"/>\n'
            data[owner] += column.between(f'<attvalue for="{key}" value="', '"/>')
        yield "</attributes>\n"
        if data[owner]:
            data[owner] = ["<attvalues>", *data[owner], "</attvalues>"]
    names = _names(network, _xml)
    yield "<nodes>\n"
    node: list[Part] = ['<node id="', names, '" label="', names, '"']
    yield Rows(len(network.names), [*node, *_rest_of("node", data["node"])])
    yield "</nodes>\n<edges>\n"
    source, target = edge_ends(network, names)
    edge = ['<edge id="', range(len(network.ends)), '" source="', source, '" target="', target, '"']
    yield Rows(len(network.ends), [*edge, *built_in, *_rest_of("edge", data["edge"])])
    yield "</edges>\n</graph>\n</gexf>\n"


def gml(network: Network) -> Pieces:
    data: dict[str, list[Part]] = {"node": [], "edge": []}
    for owner, columns in _attributes(network):
        words = [re.sub(r"\W", "_", title, flags=re.ASCII) for title in columns]
        own = _GML_FIELDS[owner]  # Gephi knows them in any letter case.
        refused = [word for word in words if word.lower() in own or not word[:1].isalpha()]
        titles = _distinct_titles(words, owner, refused)
        for title, values in zip(titles, columns.values(), strict=True):
            column = _column(values, _gml, booleans=("0", "1"))
            mark = '"' if column.kind == "string" else ""
            data[owner] += column.between(f"    {title} {mark}", f"{mark}\n")
    yield f"graph [\n  directed {int(bool(network.directed))}\n"
    ids = range(len(network.names))
    node: list[Part] = ["  node [\n    id ", ids, '\n    label "', _names(network, _gml), '"\n']
    yield Rows(len(network.names), [*node, *data["node"], "  ]\n"])
    source, target = edge_ends(network, ids)
    edge = ["  edge [\n    source ", source, "\n    target ", target, "\n"]
    yield Rows(len(network.ends), [*edge, *data["edge"], "  ]\n"])
    yield "]\n"


def _attributes(network: Network) -> list[tuple[str, Attributes]]:
    return [("node", network.node_columns()), ("edge", network.edge_columns())]


def _direction(network: Network) -> str:
    return "directed" if network.directed else "undirected"


def _rest_of(tag: str, content: list[Part]) -> list[Part]:
    return [">", *content, f"</{tag}>\n"] if content else ["/>\n"]


def _xml(texts: list[str]) -> list[str]:
    if _NOT_XML.search("".join(texts)):
        text = next(filter(_NOT_XML.search, texts))
        raise ValueError(f"XML cannot hold the control character in {quoted(text)}")
    return escaped(texts, '[&<>"\t\n\r]')


def _gml(texts: list[str]) -> list[str]:
    """igraph decodes only XML's named entities and Gephi none, so all else stays as it is."""
    texts = [re.sub(r"&(?=#?\w+;)", "&amp;", text) if "&" in text else text for text in texts]
    return [text.replace('"', "&quot;").replace("\0", "&#0;") for text in texts]


def _names(network: Network, escape: Callable[[list[str]], list[str]]) -> range | list[str]:
    return network.names if isinstance(network.names, range) else escape(name_texts(network.names))


def _distinct_titles(titles: list[str], owner: str, refused: Collection[str]) -> list[str]:
    """A title that is refused or taken gets the owner's name before it."""
    chosen: list[str] = []
    for given in titles:
        title = given
        while title in refused or title in chosen or (title != given and title in titles):
            title = f"{owner}_{title}"
        chosen.append(title)
    return chosen


def _column(
    given: Sequence[Any] | NDArray[Any],
    escape: Callable[[list[str]], list[str]],
    booleans: tuple[str, str] = ("false", "true"),
) -> _Column:
    """Values of one kind. Any mixture other than that of integers and reals becomes text."""
    values = given.tolist() if isinstance(given, np.ndarray) else given
    present = ~missing(values)
    if not present.all():
        values = list(compress(values, present))
    kinds = set(map(type, values))

    def are_all(*wanted: type) -> bool:
        return bool(kinds) and all(issubclass(kind, wanted) for kind in kinds)

    if are_all(bool, np.bool_):
        return _Column("boolean", [booleans[bool(value)] for value in values], present)
    if are_all(int, np.integer):
        if -(2**63) <= min(values) <= max(values) < 2**63:
            return _Column("long", np.array(values, dtype=np.int64), present)
    elif are_all(int, np.integer, float, np.floating):
        return _Column("double", np.array(values, dtype=np.float64), present)
    return _Column("string", escape(list(map(str, values))), present)
