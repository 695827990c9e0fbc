"""What the formats that list nodes and edges with their attributes have in common."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._network import Network, from_columns, refuse_empty_table
from sbmkit._text import counted, listing, quoted
from sbmkit._values import can_name_nodes, objects
from sbmkit.files.names import typed


@dataclass
class Fields:
    """The attributes of the nodes, or of the edges."""

    n_rows: int = 0
    cells: dict[str, tuple[Any, list[Any]]] = field(default_factory=dict)
    """For each title, the rows that have it and their values."""

    def set(self, row: int, record: Mapping[str, Any]) -> None:
        for title, value in record.items():
            rows, values = self.cells.get(title) or self.cells.setdefault(title, ([], []))
            rows.append(row)
            values.append(value)

    def append(self, record: Mapping[str, Any]) -> None:
        self.set(self.n_rows, record)
        self.n_rows += 1

    def fill(self, title: str, rows: Iterable[int], values: Iterable[Any]) -> None:
        held_rows, held_values = self.cells.setdefault(title, ([], []))
        held_rows.extend(rows)
        held_values.extend(values)

    def extend(self, n_rows: int, columns: Mapping[str, list[Any]]) -> None:
        """Adds rows that all have these titles."""
        for title, values in columns.items():
            self.fill(title, range(self.n_rows, self.n_rows + n_rows), values)
        self.n_rows += n_rows

    def pop(self, title: str) -> list[Any]:
        """A value for each row, which is None if it has none."""
        rows, values = self.cells.pop(title, ([], []))
        if len(rows) == self.n_rows and np.array_equal(rows, np.arange(self.n_rows)):
            return values
        column = np.full(self.n_rows, None)
        column[rows] = objects(values)
        return column.tolist()

    def pop_all(self, owner: str) -> dict[str, Sequence[Any]]:
        n_values = sum(len(rows) for rows, _ in self.cells.values())
        refuse_empty_table(self.n_rows, len(self.cells), n_values, owner)
        return {title: self.pop(title) for title in list(self.cells)}


@dataclass
class Attributes:
    nodes: Fields = field(default_factory=Fields)
    edges: Fields = field(default_factory=Fields)
    ignored: set[str] = field(default_factory=set)

    def network(
        self,
        names: Sequence[Hashable],
        ends: NDArray[np.integer],
        directed: bool | Sequence[bool] | NDArray[np.bool_] | None,
    ) -> Network:
        """Nodes that are named past the last of `nodes` were named only by edges."""
        n_unlisted = len(names) - self.nodes.n_rows
        self.nodes.n_rows = len(names)
        nodes = {title: tidy(values) for title, values in self.nodes.pop_all("node").items()}
        network = from_columns(names, ends, nodes, self.edges.pop_all("edge"), directed)
        if n_unlisted:
            network.remarks.append(f"added {counted(n_unlisted, 'node')} that only edges name")
        if self.ignored:
            network.remarks.append(f"ignored {listing(sorted(self.ignored), 'field')}")
        return network


def number_ends(
    ids: Sequence[Hashable], sources: Sequence[Hashable], targets: Sequence[Hashable]
) -> tuple[list[Hashable], NDArray[np.int32]]:
    """The ids and then any that only edges name, and the edges as indices into them."""
    index = dict(zip(ids, range(len(ids)), strict=True))
    if None in index:
        raise ValueError("a node has no id")
    if len(index) < len(ids):
        twice = next(id for node, id in enumerate(ids) if index[id] != node)
        raise ValueError(f"two nodes are {quoted(twice)}")

    def look_up() -> NDArray[np.int32]:
        sides = (map(index.__getitem__, side) for side in (sources, targets))
        return np.column_stack([np.fromiter(side, np.int32, len(sources)) for side in sides])

    try:
        return list(index), look_up()
    except KeyError:
        for place, id in enumerate(chain.from_iterable(zip(sources, targets, strict=True))):
            if id is None:
                lack = f"edge number {place // 2 + 1} lacks its source or its target"
                raise ValueError(lack) from None
            index.setdefault(id, len(index))
        return list(index), look_up()


def tidy(values: Iterable[Any]) -> Sequence[Any]:
    """igraph writes integers as reals, and a missing value as NaN or an empty text."""
    values = [None if value == "" or value != value else value for value in values]
    present = (value for value in values if value is not None)
    if all(type(value) is float and value.is_integer() and abs(value) < 2**53 for value in present):
        return [None if value is None else int(value) for value in values]
    return values


def number(text: str) -> int | float:
    """An integer stays exact, however long."""
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{quoted(text)} is not a number") from None


def are_counting(ids: Sequence[Hashable]) -> bool:
    """Whether the ids only number the nodes in order."""
    return any(list(ids) == list(range(first, first + len(ids))) for first in (0, 1))


def name_by(network: Network, *titles: str) -> bool:
    """Names the nodes by the first of these attributes that can do so, if one can."""
    for title in titles:
        if can_name_nodes(network.attributes.get(title)):
            texts = list(map(str, network.attributes[title]))
            if len(set(texts)) == len(texts):
                network.names = typed(texts)
                del network.attributes[title]
                return True
    return False
