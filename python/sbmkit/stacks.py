"""Several graphs on shared nodes: layers, or snapshots in time."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sbmkit._text import counted, listing, quoted
from sbmkit._values import Subset
from sbmkit.graph import Graph, compact_names


class Stack(Mapping[Any, Graph]):
    """An immutable mapping of graphs, whose nodes are joined by name. A graph may lack a node."""

    noun: ClassVar[str]

    names: Sequence[Hashable]
    """Of all nodes."""
    _graphs: dict[Any, Graph]
    _places: dict[Any, NDArray[np.int32]]
    """For each graph, the place among `names` of each of its nodes."""
    _attributes: dict[str, tuple[Any, ...]]
    _notes: tuple[str, ...] = ()

    def __init__(self, graphs: Mapping[Any, Graph]) -> None:
        if not graphs:
            raise ValueError(f"there must be at least one {self.noun}")
        first = next(iter(graphs.values())).names
        if all(graph.names == first for graph in graphs.values()):
            names, places = first, dict.fromkeys(graphs, np.arange(len(first), dtype=np.int32))
        else:
            index: dict[Hashable, int] = {}
            places = {
                key: np.array([index.setdefault(x, len(index)) for x in graph.names], np.int32)
                for key, graph in graphs.items()
            }
            names = list(index)
        self._adopt(graphs, names, places)
        self._attributes = self._shared_attributes()

    @classmethod
    def _wrap(cls, *parts: Any) -> Self:
        """`parts` are those of `_adopt`."""
        stack = cls.__new__(cls)
        stack._adopt(*parts)
        return stack

    def _adopt(
        self,
        graphs: Mapping[Any, Graph],
        names: Sequence[Hashable],
        places: Mapping[Any, NDArray[np.int32]],
    ) -> None:
        self._graphs, self._places = dict(graphs), dict(places)
        self.names, self._attributes = compact_names(names), {}

    def _with_graphs(self, graphs: Mapping[Any, Graph]) -> Self:
        """Other graphs, for some or all of these keys, each on the nodes of the one it replaces."""
        other = self._wrap(graphs, self.names, {key: self._places[key] for key in graphs})
        other._attributes = self._attributes
        return other

    def _add_attributes(self, columns: Mapping[str, Sequence[Any]]) -> None:
        """In the order of `names`. Each graph gets those of its own nodes."""
        self._attributes = self._attributes | {title: tuple(columns[title]) for title in columns}
        for key, places in self._places.items() if columns else ():
            self._graphs[key] = graph = self._graphs[key]._copy()
            graph._add_attributes({title: Subset(columns[title], places) for title in columns})

    def _shared_attributes(self) -> dict[str, tuple[Any, ...]]:
        """Each node has the value from the first graph that gives it one."""
        columns: dict[str, NDArray[np.object_]] = {}
        for key, graph in self.items():
            for title, values in graph.attributes.items():
                column = columns.setdefault(title, np.full(self.n_nodes, None))
                places = self._places[key]
                if (unset := np.array([x is None for x in column[places]], dtype=bool)).any():
                    column[places[unset]] = np.fromiter(values, object, len(values))[unset]
        return {title: tuple(column) for title, column in columns.items()}

    def __getitem__(self, key: Any) -> Graph:
        try:
            return self._graphs[key]
        except KeyError:
            has = listing(list(self), self.noun)
            raise KeyError(f"there is no {self.noun} {quoted(key)}, only {has}") from None

    def __iter__(self) -> Iterator[Any]:
        return iter(self._graphs)

    def __len__(self) -> int:
        return len(self._graphs)

    @property
    def n_nodes(self) -> int:
        return len(self.names)

    @property
    def n_edges(self) -> int:
        """Of all graphs together."""
        return sum(graph.n_edges for graph in self.values())

    @property
    def attributes(self) -> Mapping[str, Sequence[Any]]:
        """Node attributes by title, in the order of `names`; None where a node has no value."""
        return MappingProxyType(self._attributes)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was merged or dropped to make these graphs."""
        return self._notes

    def __repr__(self) -> str:
        sizes = (self.n_nodes, "node"), (len(self), self.noun), (self.n_edges, "edge")
        return f"<{type(self).__name__}: {', '.join(counted(*size) for size in sizes)}>"


class Layers(Stack):
    """Several relations among the same nodes, by name. A fit gives them one partition."""

    noun = "layer"


class Snapshots(Stack):
    """One relation at several times, in order. In a fit, a node may change its block."""

    noun = "snapshot"

    @property
    def times(self) -> list[Any]:
        return list(self)
