"""Reading Pajek networks, and projects that hold one."""

import re
from array import array
from itertools import takewhile
from typing import Any

import numpy as np

from sbmkit import _core
from sbmkit._builders import columns_of
from sbmkit._network import Network
from sbmkit._text import quoted
from sbmkit._values import objects
from sbmkit.files.names import find_declaration, typed, unescaped
from sbmkit.files.records import name_by, number
from sbmkit.files.text_table import TextTable
from sbmkit.files.ties import from_ties, open_lines, weight_of

# networkx puts a backslash before a quote in a label. To others a backslash is a plain character.
_FIELD = re.compile(r'"(?:[^"\\]++|\\.)*+"(?!\S)|"[^"]*"|\[[^\]]*\]|\S+')
_PAIR_SECTIONS = ("edges", "arcs", "links")
_EDGE_SECTIONS = (*_PAIR_SECTIONS, "edgeslist", "arcslist", "matrix")
_COLUMN_SECTIONS = ("partition", "vector")
_OTHER_SECTIONS = ("permutation", "cluster", "hierarchy", "description")
_TITLES = {"ic": "color", "bc": "framecolor", "c": "color", "l": "label", "w": "edgewidth"}
_NO_VALUE = (9_999_998, 999_999_998)


def read_pajek(text: bytes) -> Network:
    _core.graphs.require_memory(40.0 * len(text), "this file")
    project = _Project()
    with open_lines(text) as lines:
        for line in map(bytes.decode, lines):
            fields = _FIELD.findall(line) if '"' in line or "[" in line else line.split()
            if "%" in line:
                fields = list(takewhile(lambda field: field[0] != "%", fields))
            if fields and fields[0][0] == "*":
                project.open_section(*fields)
                if project.section in _PAIR_SECTIONS:
                    start, end = lines.tell(), lines.getvalue().find(b"*", lines.tell())
                    rows = lines.read(max(end - start, -1))
                    lines.seek(start + len(rows) * project.read_plain_edges(rows))
            elif fields and fields[0][0] != "#":
                project.read_row(fields)
        project.open_section("*network")  # This closes the last section.
    network = project.network()
    if (declared := find_declaration(text)) and network.sides is None:
        network.sides = declared.sides
    return network


def _attributes(fields: list[str], numbers: tuple[str, ...] = ()) -> dict[str, Any]:
    """Numbers come first, then perhaps a shape, pairs of a key and a value, and [times]."""
    record: dict[str, Any] = {"times": fields.pop()} if fields[-1][0] == "[" else {}
    if fields[:1] == ["ic"]:  # SocNetV puts the colour first.
        fields = fields[2:] + fields[:2]
    for title in numbers:
        if fields and (_core.files.is_number(fields[0]) or fields[0].lower() == "nan"):
            record[title] = number(fields.pop(0))
    fields = ["shape"] * (len(fields) % 2) + fields
    for key, value in zip(fields[::2], fields[1::2], strict=True):
        if _core.files.is_number(key):
            raise ValueError(f"there is a number, {key}, where an attribute's key should be")
        is_number = _core.files.is_number(value)
        record[_TITLES.get(key, key)] = number(value) if is_number else value.strip('"')
    return record


class _Project:
    def __init__(self) -> None:
        self.section, self.n_rows, self.is_directed, self.relation = "network", 0, False, "0"
        self.first_mode = 0  # The number of nodes on the first side of a two-mode network.
        self.ties = array("d")
        self.sections: set[str] = set()
        self.ignored: set[str] = set()
        self.relations: dict[str, int] = {}
        self.relation_names: dict[str, str] = {}
        self.vertices: list[dict[str, Any]] = []
        self.edges: dict[int, dict[str, Any]] = {}
        self.columns: list[tuple[str, list[Any]]] = []

    def open_section(self, heading: str, *rest: str) -> None:
        section, title = heading[1:].lower(), " ".join(rest)
        if section == "vertices" and self.section in _COLUMN_SECTIONS + _OTHER_SECTIONS:
            return  # It gives their length.
        if self.section == "matrix" and self.n_rows != (self.first_mode or len(self.vertices)):
            raise ValueError("the matrix does not have a row for each node")
        if section == "vertices":
            if section in self.sections:
                raise ValueError("this project holds several networks; save the one to read alone")
            size, self.first_mode = (int(n) if n.isdecimal() else -1 for n in [*rest, "0", ""][:2])
            if not 0 <= self.first_mode <= size:
                raise ValueError("*Vertices needs their number, and perhaps the first mode's")
            _core.graphs.require_memory(400.0 * min(size, 10**18), "this graph")
            self.vertices = [{}] * size
        elif section in _EDGE_SECTIONS:
            key, name = re.findall(r'^(?:: ?(\d+) ?"?([^"]*))?', title)[0]
            self.relation = key or "0"
            if key:
                self._relation(key)
            self.relation_names |= {key: name} if name else {}
            self.is_directed = section.startswith(("arcs", "matrix"))
        elif section in _COLUMN_SECTIONS:
            self.columns.append((title.strip('"') or section, []))
        elif section not in ("network", *_OTHER_SECTIONS):
            raise ValueError(f"the Pajek section {quoted(heading)} cannot be read")
        self.section, self.n_rows = section, 0
        self.sections.add(section)

    def read_plain_edges(self, text: bytes) -> bool:
        """Reads rows of two nodes and perhaps a weight at once. False if there is anything else."""
        if text.translate(None, b"0123456789.eE+- \t\n"):
            return False
        table = TextTable(text, " \t", "")
        try:
            cells = table.read(0, 2 + any(len(row) > 2 for row in table.sample), (), ".")
        except ValueError:
            return False
        ends, weights = cells.codes[:, :2], cells.numbers(cells.codes[:, 2:])[0]
        is_inside = len(ends) and ends.min() >= 1 and ends.max() <= len(self.vertices)
        if not is_inside or np.isnan(weights).any():
            return False
        ties = array("d", (0, 0, 1, self.is_directed, self._relation(self.relation))) * len(ends)
        columns = np.asarray(ties).reshape(-1, 5)
        columns[:, :2], columns[:, 2 : 2 + weights.shape[1]] = ends - 1, weights
        if self.ties:
            self.ties += ties
        else:  # The usual single section needs no copy.
            self.ties = ties
        return True

    def read_row(self, fields: list[str]) -> None:
        self.n_rows += 1
        if self.section == "vertices":
            record = _attributes(fields[2:], ("x", "y", "z")) if len(fields) > 2 else {}
            label = fields[1].removeprefix('"').removesuffix('"') if len(fields) > 1 else ""
            record["name"] = unescaped(label.replace('\\"', '"').replace("\\\\", "\\"))
            self.vertices[self._node(fields[0])] = record
        elif self.section in _COLUMN_SECTIONS:
            self.columns[-1][1].extend(None if v in _NO_VALUE else v for v in map(number, fields))
        elif self.section not in _EDGE_SECTIONS:
            self.ignored.add(f"*{self.section}".replace("*network", "the text before *vertices"))
        else:
            relation = self._relation(fields.pop(0)[:-1] if fields[0][-1] == ":" else self.relation)
            for source, target, weight in self._row_edges(fields):
                self.ties.extend((source, target, weight, self.is_directed, relation))

    def _row_edges(self, fields: list[str]) -> list[tuple[int, int, float]]:
        if self.section == "matrix":
            if len(fields) != len(self.vertices) - self.first_mode:
                raise ValueError("this row of the matrix does not have a cell for each node")
            cells = enumerate(fields, self.first_mode)
            return [(self.n_rows - 1, j, w) for j, x in cells if x != "0" and (w := weight_of(x))]
        if self.section.endswith("list"):
            return [(self._node(fields[0]), self._node(target), 1) for target in fields[1:]]
        if len(fields) < 2:
            raise ValueError("an edge needs two nodes")
        ends = self._node(fields[0]), self._node(fields[1])
        weight = weight_of(fields.pop(2)) if (len(fields) + (fields[-1][0] == "[")) % 2 else 1
        if fields[2:]:
            self.edges[len(self.ties) // 5] = _attributes(fields[2:])
        return [(*ends, weight)]

    def _relation(self, key: str) -> int:
        return self.relations.setdefault(key, len(self.relations))

    def _node(self, text: str) -> int:
        if not text.isdecimal() or not 1 <= (node := int(text)) <= len(self.vertices):
            raise ValueError(f"this is not valid Pajek: there is no node {quoted(text)}")
        return node - 1

    def network(self) -> Network:
        if "vertices" not in self.sections:
            raise ValueError("this Pajek file holds no network")
        size, listed = len(self.vertices), self.sections.intersection(_EDGE_SECTIONS)
        relations = typed([self.relation_names.get(key, key) for key in self.relations])
        network = from_ties(list(range(1, size + 1)), self.ties, relations)
        network.attributes = columns_of(self.vertices, "node")
        if any(labels := network.attributes.pop("name", ())):
            network.attributes["name"] = [label or str(n) for n, label in enumerate(labels, 1)]
            name_by(network, "name")
        records = [self.edges.get(row, {}) for row in range(len(network.ends) * bool(self.edges))]
        network.edge_attributes |= {k: objects(v) for k, v in columns_of(records, "edge").items()}
        if listed == {"matrix"}:
            network.directed, network.is_matrix = None, not self.first_mode
        elif not self.ties:
            network.directed = listed == {"arcs"}
        for title, values in self.columns:
            # Old versions give the sizes of two modes only in the title of a partition.
            modes = re.search(r"(?i)(?:affiliation|2-mode) partition.*\[(\d{1,9}),", title)
            if len(values) != size:
                network.remarks.append(f"ignored {quoted(title)}, which is for other nodes")
            elif modes and np.not_equal(*(network.ends < int(modes[1])).T).all():
                self.first_mode = int(modes[1])
            else:
                while title in network.attributes:
                    title += "_"
                network.attributes[title] = values
        if self.first_mode:
            network.sides = np.arange(size) >= self.first_mode
            network.attributes["type"] = network.sides.tolist()
        network.remarks += [f"ignored {part}" for part in sorted(self.ignored)]
        return network
