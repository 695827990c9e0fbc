"""Reading multinet's .mpx files: sections of comma-separated rows on actors, layers and edges."""

import csv
import re
from typing import Any

import numpy as np

from sbmkit._builders import columns_of, from_columns
from sbmkit._network import Network, Split
from sbmkit._text import quoted
from sbmkit.files.names import typed
from sbmkit.files.records import number
from sbmkit.files.table import NO_NUMBER
from sbmkit.files.ties import open_lines

_SECTIONS = "version|type|layers|actors|vertices|nodes|edges|(?:actor|node|vertex|edge) attributes"
_HEADING = re.compile(rf"(?i)#\s*({_SECTIONS})(?:\s+([\w.]+))?[\s,]*")
_NUMBERS = ("numeric", "double", "integer")


def read_mpx(text: bytes) -> Network:
    reader = _Reader()
    with open_lines(text) as lines:
        for line in filter(None, (line.decode().strip() for line in lines)):
            if heading := _HEADING.fullmatch(line):
                reader.section = heading[1].lower()
                line = heading[2] or "--"
            if not line.startswith("--") and any(fields := _fields(line)):
                reader.read_row(fields)
    return reader.network()


def _fields(line: str) -> list[str]:
    try:
        fields = next(csv.reader([line], skipinitialspace=True)) if '"' in line else line.split(",")
    except csv.Error as error:
        raise ValueError(str(error)) from None
    return [field.strip() for field in fields]


class _Reader:
    def __init__(self) -> None:
        self.section, self.is_multilayer, self.has_vertex_values = "edges", False, False
        self.actors: dict[str, int] = {}
        self.layers: dict[str, int] = {}
        self.is_directed: dict[str, bool] = {}
        # The title of each attribute, and whether it is a number. Those of edges are by layer,
        # with "" for the ones that all layers have.
        self.of_actors: list[tuple[str, bool]] = []
        self.of_edges: dict[str, list[tuple[str, bool]]] = {"": []}
        self.actor_values: dict[int, dict[str, Any]] = {}
        self.vertices: dict[int, list[int]] = {}
        self.edges: list[tuple[int, int, int]] = []
        self.edge_values: list[dict[str, Any]] = []

    def read_row(self, fields: list[str]) -> None:
        match self.section, fields:
            case "version" | "node attributes" | "vertex attributes", _:
                pass
            case "type", [kind] if kind.lower() in ("multiplex", "multilayer"):
                self.is_multilayer = kind.lower() == "multilayer"
            case "layers", [layer, *rest]:
                if len(rest) > 1 and rest[0] != layer and rest[1].lower().endswith("directed"):
                    return  # It is about the edges between two layers.
                self._layer(layer)
                self.is_directed[layer] = "directed" in map(str.lower, rest)
            case "actor attributes", [title, kind]:
                self.of_actors.append((title, kind.lower() in _NUMBERS))
            case "edge attributes", [*layers, title, kind]:
                owner = self.of_edges.setdefault(layers[0] if layers else "", [])
                owner.append((title, kind.lower() in _NUMBERS))
            case "actors", [actor, *values]:
                self.actor_values[self._actor(actor)] = _record(self.of_actors, values)
            case "vertices" | "nodes", [actor, layer, *values]:
                self.vertices.setdefault(self._layer(layer), []).append(self._actor(actor))
                self.has_vertex_values |= any(values)
            case "edges", [source, layer, target, other, *values] if self.is_multilayer:
                if layer != other:
                    raise ValueError("this edge joins two layers, which no model here does")
                self._add_edge(source, target, layer, values)
            case "edges", [source, target, layer, *values] if not self.is_multilayer:
                self._add_edge(source, target, layer, values)
            case _:
                raise ValueError(f"{quoted(','.join(fields))} is no row of #{self.section.upper()}")

    def _actor(self, name: str) -> int:
        if not name:
            raise ValueError("an actor has no name")
        return self.actors.setdefault(name, len(self.actors))

    def _layer(self, name: str) -> int:
        if not name:
            raise ValueError("a layer has no name")
        return self.layers.setdefault(name, len(self.layers))

    def _add_edge(self, source: str, target: str, layer: str, values: list[str]) -> None:
        self.edges.append((self._actor(source), self._actor(target), self._layer(layer)))
        self.edge_values.append(_record(self.of_edges.get(layer, []) + self.of_edges[""], values))

    def network(self) -> Network:
        if not self.edges:
            raise ValueError("there are no edges in it")
        edges = np.array(self.edges, dtype=np.int32)
        actors = [self.actor_values.get(actor, {}) for actor in range(len(self.actors))]
        columns = columns_of(actors, "node"), columns_of(self.edge_values, "edge")
        arcs = np.array([self.is_directed.get(layer, False) for layer in self.layers])
        directed = arcs[edges[:, 2]] if self.is_directed else None
        network = from_columns(typed(list(self.actors)), edges[:, :2], *columns, directed)
        members = [np.array(self.vertices.get(n, []), dtype=np.int32) for n in self.layers.values()]
        network.split = Split(list(self.layers), edges[:, 2], members=members)
        network.remarks += ["ignored the attributes of nodes in layers"] * self.has_vertex_values
        return network


def _record(attributes: list[tuple[str, bool]], values: list[str]) -> dict[str, Any]:
    if any(values[len(attributes) :]):
        raise ValueError(f"no attribute is declared for {quoted(values[len(attributes)])}")
    return {
        title: number(value) if is_number else value
        for (title, is_number), value in zip(attributes, values, strict=False)
        if value and value != "NA" and not (is_number and value.lower() in NO_NUMBER)
    }
