"""Taking columns, and then a network, from the tree of a GML or XML file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._builders import refuse_empty_table
from sbmkit._columns import weight_columns
from sbmkit._network import Network
from sbmkit._text import counted, listing, quoted
from sbmkit._values import objects
from sbmkit.files.names import typed, unescaped
from sbmkit.files.records import number, tidy
from sbmkit.files.table import NO_NUMBER

type Convert = Callable[[str], Any]

_STRUCTURE = ("<graph>", "<node>", "<nodes>", "<edge>", "<edges>", "<hyperedge>", "<locator>")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False} | dict.fromkeys(("", *NO_NUMBER))


class Document:
    def __init__(self, text: bytes, parse: Callable[[bytes], _core.formats.Tree]) -> None:
        self.text, self.tree = text, parse(text)
        self.ignored: set[str] = set()

    def top(self) -> Items:
        return Items(self, *np.zeros((2, 1), dtype=np.int64))


@dataclass
class Items:
    """Some of a document's elements, lists or values, in the file's order."""

    document: Document
    places: NDArray[np.int64]
    rows: NDArray[np.int64]
    """Which of the items that they were taken from holds each."""
    cells: dict[str, list[tuple[NDArray[np.int64], Any]]] = field(default_factory=dict)
    """The attributes of nodes or edges: for each title, some rows and their values."""

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: Any) -> Items:
        return Items(self.document, self.places[chosen], self.rows[chosen])

    @cached_property
    def rest(self) -> dict[str, Items]:
        """What these hold and is not yet taken, by key."""
        found = self.document.tree.children(self.places)
        return {key: Items(self.document, *found[key]) for key in found}

    def take(self, key: str) -> Items:
        return self.rest.pop(key) if key in self.rest else self[:0]

    def one(self, key: str) -> Items:
        """Takes an item from each of these. One that is lacking has the value None."""
        found, places = self.take(key), np.zeros_like(self.places)
        found[1:][np.diff(found.rows) == 0].refuse(f"a second {key.strip('<>')} is given")
        places[found.rows] = found.places
        return Items(self.document, places, self.rows)

    def leave(self, noted: bool = True) -> None:
        """Notes the elements or lists that were not taken, and refuses any part of a graph."""
        for key, items in self.rest.items():
            if key in _STRUCTURE:
                items.refuse(f"{key} cannot be read here; save a flat graph, with no nested groups")
            if noted and key[0] == "<":
                self.document.ignored.add(key[1:-1])

    def refuse(self, reason: str) -> None:
        """Raises an error with the line of the first of these, if there are any."""
        if len(self):
            line = self.document.text.count(b"\n", 0, self.document.tree.offset(self.places[0]))
            raise ValueError(f"line {line + 1}: {reason}")

    def coded(self, convert: Convert = str) -> tuple[list[Any], NDArray[np.int64]]:
        """As `Tree.values`, with each text converted."""
        values, codes = self.document.tree.values(self.places, convert in (real, gml_value))
        try:
            for code, text in enumerate(() if convert is str else values):
                if type(text) is str:
                    values[code] = convert(text)
        except ValueError as error:
            self[codes == code].refuse(str(error))
        return values, codes

    def values(self, convert: Convert = str) -> NDArray[np.object_]:
        values, codes = self.coded(convert)
        return objects(values)[codes]

    def flags(self, default: bool | None, convert: Convert) -> NDArray[np.bool_] | bool | None:
        """One for each, or just the default if none is given."""
        found, codes = self.coded(convert)
        each = [bool(default) if flag is None else flag for flag in found]
        return default if set(found) == {None} else np.array(each)[codes]

    def fill(self, title: str, found: Items, convert: Convert) -> None:
        if not np.diff(found.rows).all():
            self.document.ignored.add(f"all but the last {title}")
        values = found.values(convert)
        if any(value is not None for value in values):
            self.cells.setdefault(title, []).append((found.rows, values))

    def columns(self, n_rows: int, owner: str) -> dict[str, NDArray[np.object_]]:
        n_values = sum(len(rows) for parts in self.cells.values() for rows, _ in parts)
        refuse_empty_table(n_rows, len(self.cells), n_values, owner)
        columns = {title: np.full(n_rows, None) for title in self.cells}
        for title, parts in self.cells.items():
            for rows, values in parts:
                columns[title][rows] = values
        return columns


def only_graph(root: Items) -> Items:
    if not (graph := root.take("<graph>")):
        raise ValueError("it holds no graph")
    graph[1:].refuse("a second graph starts here; save the one to read alone")
    root.leave(noted=False)
    return graph


def weight_title(edges: Items, weight: object) -> str | None:
    """The edge attribute that the option `weight` stands for."""
    titles = list(edges.cells)
    likely = [titles[column] for column in weight_columns(titles)]
    return str(weight) if weight in titles else next(iter(likely), None)


def to_network(
    graph: Items, nodes: Items, edges: Items, directed: Any, weight: object, read_id: Convert = str
) -> Network:
    for holders in graph, nodes, edges:
        holders.leave()
    sides = np.column_stack([edges.one("source").places, edges.one("target").places])
    places, index = np.append(nodes.one("id").places, sides), dict[str, int]()
    mentions = Items(graph.document, places, places)
    found, codes = mentions.coded(lambda id: index.setdefault(read_id(id), len(index)))
    numbers, ends = np.split(np.array([-1, *found[1:]], dtype=np.int32)[codes], [len(nodes)])
    nodes[numbers < 0].refuse("a node has no id")
    for node in np.flatnonzero(numbers != np.arange(len(nodes))):
        nodes[node:].refuse(f"two nodes are {quoted(list(index)[numbers[node]])}")
    edges[np.flatnonzero(ends < 0) // 2].refuse("an edge lacks its source or its target")
    network = Network(names := typed(list(index)), ends.reshape(-1, 2), directed=directed)
    network.attributes = {k: tidy(v) for k, v in nodes.columns(len(names), "node").items()}
    network.edge_attributes = edges.columns(len(edges), "edge")
    if (title := weight_title(edges, weight)) is not None:
        # An edge whose weight is left out, as igraph does with NaN, was still observed.
        weights = network.edge_attributes[title]
        flags = (weights != weights) | (weights == "NA") | (weights == "NaN")
        network.not_available = None if flags.all() else flags
    if n_unlisted := len(names) - len(nodes):
        network.remarks.append(f"added {counted(n_unlisted, 'node')} that only edges name")
    if ignored := sorted(graph.document.ignored | graph.cells.keys()):
        network.remarks.append(f"ignored {listing(ignored, 'field')}")
    return network


def real(text: str) -> int | float | None:
    if not (text := text.strip()):
        return None
    return np.nan if text.lower() in NO_NUMBER else number(text)


def gml_value(written: str) -> Any:
    return unescaped(written[1:-1]) if written[0] == '"' else real(written)


def boolean(text: str) -> bool | None:
    if (word := text.strip().lower()) not in _BOOLEANS:
        raise ValueError(f"{quoted(text)} is neither true nor false")
    return _BOOLEANS[word]
