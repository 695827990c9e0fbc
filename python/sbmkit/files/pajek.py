"""Reading Pajek networks, and projects that hold one."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._text import listing, quoted
from sbmkit.files.names import find_declaration, unescaped
from sbmkit.files.records import Attributes, name_by, number
from sbmkit.files.table import is_number
from sbmkit.files.text_table import TextTable

_FIELD = re.compile(r'"[^"]*"|\[[^\]]*\]|\S+')
_HEADING = re.compile(rb"\*[^\r\n]*+\r?\n?")
_EDGE_SECTIONS = ("edges", "arcs", "edgeslist", "arcslist", "matrix")
_COLUMN_SECTIONS = ("partition", "vector")
_OTHER_SECTIONS = ("permutation", "cluster", "hierarchy", "description")
_TITLES = {"ic": "color", "bc": "framecolor", "c": "color", "l": "label", "w": "edgewidth"}
_NO_VALUE = (9_999_998, 999_999_998)


def read_pajek(data: bytes) -> Network:
    _core.graphs.require_memory(40.0 * len(data), "this file")
    project = _Project()
    line = 1
    for part in _parts(data):
        if not project.read_plain_edges(part):
            project.read_lines(part, line)
        line += part.count(b"\n") + part.count(b"\r") - part.count(b"\r\n")
    network = project.network()
    if (declared := find_declaration(data)) and network.sides is None:
        network.sides = declared.sides
    return network


def _parts(data: bytes) -> Iterator[bytes]:
    """The text, cut before and after each line that may open a section."""
    start = 0
    for heading in _HEADING.finditer(data):
        before = data[start : heading.start()].rstrip(b" \t")
        cut = start + len(before) if before.endswith((b"\n", b"\r")) else start
        yield data[start:cut]
        yield data[cut : heading.end()]
        start = heading.end()
    yield data[start:]


@dataclass
class _Project:
    found: Attributes = field(default_factory=Attributes)
    ends: array[int] = field(default_factory=lambda: array("i"))
    vertices: dict[int, dict[str, Any]] = field(default_factory=dict)
    size: int | None = None
    first_mode: int = 0
    """The number of nodes on the first side of a two-mode network."""
    section: str = "network"
    sections: set[str] = field(default_factory=set)
    directed: bytearray = field(default_factory=bytearray)
    relations: set[str] = field(default_factory=set)
    columns: list[tuple[str, list[Any]]] = field(default_factory=list)
    matrix_row: int = 0

    def read_plain_edges(self, text: bytes) -> bool:
        """Reads rows of two nodes and perhaps a weight at once. False if there is anything else."""
        if self.section not in ("edges", "arcs") or text.translate(None, b"0123456789.eE+- \t\r\n"):
            return False
        try:
            cells = TextTable(text, " \t", "").read(0, 3, (), ".")
        except ValueError:
            return False
        ends, weights = cells.codes[:, :2] - 1, cells.numbers(cells.codes[:, 2])[0]
        weights = weights[: len(weights) * (cells.codes[:, 2] != -1).any()]
        if (
            not len(ends)
            or ends.min() < 0
            or ends.max() >= (self.size or 0)
            or np.isnan(weights).any()
        ):
            return False
        self.ends.frombytes(ends.tobytes())
        self.directed += bytes([self.section == "arcs"]) * len(ends)
        if (weights == weights.round()).all() and (abs(weights) < 2**53).all():
            weights = weights.astype(np.int64)
        self.found.edges.extend(len(ends), {"weight": weights.tolist()} if len(weights) else {})
        return True

    def read_lines(self, part: bytes, first_line: int) -> None:
        for line, text in enumerate(map(bytes.decode, part.splitlines()), first_line):
            fields = _FIELD.findall(text) if '"' in text or "[" in text else text.split()
            if "%" in text:
                fields = list(takewhile(lambda field: field[0] != "%", fields))
            if not fields or fields[0][0] == "#":
                continue
            try:
                (self.open_section if fields[0][0] == "*" else self.read_row)(fields)
            except ValueError as error:
                raise ValueError(f"line {line}: {error}") from None

    def open_section(self, fields: list[str]) -> None:
        section, *rest = [fields[0][1:].lower(), *fields[1:]]
        if section == "vertices" and self.section in _COLUMN_SECTIONS + _OTHER_SECTIONS:
            return  # It gives their length.
        self._close_matrix()
        if section == "vertices":
            if self.size is not None:
                raise ValueError("this project holds several networks; save the one to read alone")
            if not rest or not all(map(str.isdecimal, rest[:2])):
                raise ValueError("this is not valid Pajek: *Vertices lacks their number")
            self.size, self.first_mode = int(rest[0]), int(rest[1]) if rest[1:] else 0
            _core.graphs.require_memory(400.0 * min(self.size, 10**18), "this graph")
            self.found.nodes.n_rows = self.size
        elif section in _EDGE_SECTIONS:
            if relation := re.match(r": ?(\d+)", " ".join(rest)):
                self.relations.add(relation[1])
        elif section in _COLUMN_SECTIONS:
            self.columns.append((" ".join(rest).strip('"') or section, []))
        elif section in _OTHER_SECTIONS:
            self.found.ignored.add(fields[0])
        elif section != "network":
            raise ValueError(f"the Pajek section {quoted(fields[0])} cannot be read")
        self.section = section
        self.sections.add(section)

    def read_row(self, fields: list[str]) -> None:
        if self.section in _EDGE_SECTIONS and fields[0].endswith(":"):
            self.relations.add(fields.pop(0)[:-1])
        if self.section in ("edges", "arcs"):
            if len(fields) < 2:
                raise ValueError("an edge needs two nodes")
            self._add_edge(fields[0], fields[1], self._attributes(fields[2:], ("weight",)))
        elif self.section in ("edgeslist", "arcslist"):
            for target in fields[1:]:
                self._add_edge(fields[0], target, {})
        elif self.section == "matrix":
            self.matrix_row += 1
            if len(fields) != (self.size or 0) - self.first_mode:
                raise ValueError("this row of the matrix does not have a cell for each node")
            for column, cell in enumerate(fields, self.first_mode + 1):
                if cell != "0" and (weight := number(cell)):
                    self._add_edge(str(self.matrix_row), str(column), {"weight": weight})
        elif self.section == "vertices":
            record = self._attributes(fields[2:], ("x", "y", "z"), has_shape=True)
            if fields[1:] and (name := unescaped(fields[1].strip('"'))):
                record["name"] = name
            self.vertices[self._node(fields[0])] = record
        elif self.section in _COLUMN_SECTIONS:
            self.columns[-1][1].extend(None if v in _NO_VALUE else v for v in map(number, fields))
        elif self.section == "network":
            raise ValueError("this is not valid Pajek: a row comes before *Vertices")

    def _attributes(
        self, fields: list[str], numbers: tuple[str, ...], has_shape: bool = False
    ) -> dict[str, Any]:
        """Numbers come first, then perhaps a shape, and then pairs of a key and a value."""
        record: dict[str, Any] = {}
        if not fields:
            return record
        if fields[-1][0] == "[":
            record["times"] = fields.pop()
        for title in numbers:
            if fields and (is_number(fields[0]) or fields[0].lower() == "nan"):
                record[title] = number(fields.pop(0))
        if len(fields) % 2:
            if not has_shape:
                raise ValueError(f"{quoted(fields[0])} is neither a weight nor a key with a value")
            record["shape"] = fields.pop(0)
        for key, value in zip(fields[::2], fields[1::2], strict=True):
            is_value = is_number(value)
            record[_TITLES.get(key, key)] = number(value) if is_value else value.strip('"')
        return record

    def _node(self, text: str) -> int:
        if not text.isdecimal() or not 1 <= (node := int(text)) <= (self.size or 0):
            raise ValueError(f"this is not valid Pajek: there is no node {quoted(text)}")
        return node - 1

    def _add_edge(self, source: str, target: str, record: dict[str, Any]) -> None:
        self.ends.extend((self._node(source), self._node(target)))
        self.found.edges.append(record)
        self.directed.append(self.section[0] != "e")

    def _close_matrix(self) -> None:
        if self.section == "matrix" and self.matrix_row != (self.first_mode or self.size):
            raise ValueError("the matrix does not have a row for each node")
        self.matrix_row = 0

    def network(self) -> Network:
        self._close_matrix()
        if self.size is None:
            raise ValueError("this Pajek file holds no network")
        listed = self.sections.intersection(_EDGE_SECTIONS)
        for node in sorted(self.vertices):
            self.found.nodes.set(node, self.vertices[node])
        ends = np.array(self.ends, dtype=np.int32).reshape(-1, 2)
        directed = np.array(self.directed, dtype=bool) if self.directed else listed == {"arcs"}
        network = self.found.network(list(range(1, self.size + 1)), ends, directed)
        if listed == {"matrix"}:
            network.directed, network.is_matrix = None, not self.first_mode
            if all(weight == 1 for weight in network.edge_attributes.get("weight", ())):
                network.edge_attributes.pop("weight", None)
        if self.first_mode:
            network.sides = np.arange(self.size) >= self.first_mode
            network.attributes["type"] = network.sides.tolist()
        if labels := network.attributes.get("name"):
            network.attributes["name"] = [label or str(n) for n, label in enumerate(labels, 1)]
            name_by(network, "name")
        for title, values in self.columns:
            if len(values) != self.size:
                network.remarks.append(f"ignored {quoted(title)}, which is for other nodes")
                continue
            while title in network.attributes:
                title += "_"
            network.attributes[title] = values
        if len(self.relations) > 1:
            network.notes.append(f"{len(self.relations):,} relations were merged")
            network.remarks.append(f"merged {listing(sorted(self.relations), 'relation')}")
        return network
