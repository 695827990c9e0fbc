"""Several graphs on shared nodes: layers, or snapshots in time."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import chain
from numbers import Real
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit._network import Network, Split
from sbmkit._notes import note
from sbmkit._text import counted, listing, quoted
from sbmkit._times import in_time_order
from sbmkit._values import Subset, objects
from sbmkit.graph import Graph, compact_names
from sbmkit.unobserved import pair_keys

if TYPE_CHECKING:
    import pandas

    from sbmkit.files.output import PathLike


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
        for key, graph in graphs.items():
            if not isinstance(graph, Graph):
                raise TypeError(
                    f"{self.noun} {quoted(key)} is a {type(graph).__name__}, and no Graph; "
                    f"sbmkit.{self.noun}s takes any graphs"
                )
        self._adopt(*_joined_by_name({key: graphs[key] for key in self._in_order(list(graphs))}))
        self._attributes = self._shared_attributes()

    @staticmethod
    def _in_order(keys: list[Any]) -> list[Any]:
        return keys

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

    def _key(self, key: Any) -> Any:
        """Its own key for one that may be spelled in another way, as "7" or "2024-01-31"."""
        with suppress(TypeError, ValueError, KeyError):
            return key if key in self._graphs else self._keys_by_form[self._form(key)]
        has = listing(list(self), self.noun)
        raise KeyError(f"there is no {self.noun} {quoted(key)}, only {has}")

    def _form(self, key: Any) -> Hashable:
        return str(int(key) if isinstance(key, float) and key.is_integer() else key)

    @cached_property
    def _keys_by_form(self) -> dict[Hashable, Any]:
        return {self._form(key): key for key in self}

    def __getitem__(self, key: Any) -> Graph:
        return self._graphs[self._key(key)]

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

    def flatten(self, *, weight: bool = True) -> Graph:
        """One graph of all edges. A pair's weight is their number, or the sum of their weights.

        With `weight=False` it has none. Among arcs, an undirected edge goes both ways. A pair is
        unobserved if it is so in every graph.
        """
        directed = any(graph.directed for graph in self.values())
        edges, weights, unseen = [], [], []
        all_have_gaps = all(graph._unobserved for graph in self.values())
        for key, graph in self.items():
            for ways in [slice(None), slice(None, None, -1)][: 1 + (directed > graph.directed)]:
                edges.append(self._places[key][graph.edges[:, ways]])
                weights += [_weights(graph)] * weight
                if all_have_gaps:
                    unseen.append(self._places[key][graph.unobserved[:, ways]])
        pairs = np.vstack(unseen or [np.empty((0, 2), dtype=np.int32)])
        _, firsts, counts = np.unique(
            pair_keys(pairs, self.n_nodes, directed), return_index=True, return_counts=True
        )
        graph = Graph(
            np.vstack(edges),
            self.n_nodes,
            directed=directed,
            weights=np.concatenate(weights) if weight else None,
            sides=self._sides(),
            names=self.names,
            unobserved=pairs[firsts[counts == len(self)]],
        )
        graph._attributes, graph._notes = dict(self._attributes), self.notes
        return graph

    def _sides(self) -> NDArray[np.int8] | None:
        """Each node's side, if all graphs have two and agree on them."""
        sides = np.full(self.n_nodes, -1, dtype=np.int8)
        for key, graph in self.items():
            if graph.sides is None or (sides[self._places[key]] == 1 - graph.sides).any():
                return None
            sides[self._places[key]] = graph.sides
        return sides

    def _rows(self, holder: str) -> tuple[Network, Split]:
        """All as one list. An unobserved pair weighs NaN, and a lone node is a loop of weight 0."""
        ends, weights = [], []
        for key, graph in self.items():
            pairs = np.vstack([graph.edges, graph.unobserved])
            alone = np.flatnonzero(np.bincount(pairs.ravel(), minlength=graph.n_nodes) == 0)
            ends.append(self._places[key][np.vstack([pairs, np.column_stack([alone, alone])])])
            weights += [_weights(graph), np.full(graph.n_unobserved, np.nan), np.zeros(len(alone))]
        rows = np.arange(len(self), dtype=np.int32).repeat(list(map(len, ends)))
        split = Split(list(self), rows, isinstance(self, Snapshots))
        network = Network(self.names, np.vstack(ends), sides=self._sides(), split=split)
        network.directed = np.array([graph.directed for graph in self.values()])[rows]
        if len(rows) > self.n_edges or any(graph.weights is not None for graph in self.values()):
            network.weights = np.concatenate(weights)
        if network.sides is None and any(graph.sides is not None for graph in self.values()):
            note(holder, [f"the sides are lost, as the {self.noun}s do not share them"])
        return network, split

    def save(self, path: PathLike) -> None:
        """Write the rows of `to_pandas`, atomically, as a file that reads back without options.

        It is .csv, .tsv or parted by blanks, also with .gz, .bz2 or .xz, and has no attributes.
        """
        from sbmkit.files.writing import save_stack

        save_stack(*self._rows("the file"), path)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each edge: source, target, and layer or time, by which `as_graph` splits it.

        The columns weight, type and source_side are there if needed. An unobserved pair has a row
        whose weight is NaN, and an isolated node a loop of weight 0.
        """
        import pandas

        network, split = self._rows("a DataFrame")
        sources, targets = pandas.Index(self.names, tupleize_cols=False).to_numpy()[network.ends].T
        keys = pandas.Index(split.keys, tupleize_cols=False)
        is_label = keys.dtype.kind == "O" and not isinstance(split.keys[0], date)
        columns = {"source": sources, "target": targets}
        columns["time" if split.is_time else "layer"] = (
            pandas.Categorical.from_codes(split.rows, keys, ordered=True)
            if is_label
            else keys.take(split.rows)
        )
        if network.weights is not None:
            columns["weight"] = network.weights
        if np.any(network.directed):
            columns["type"] = objects(["undirected", "directed"])[
                np.asarray(network.directed, np.int8)
            ]
        if network.sides is not None:
            columns["source_side"] = network.sides[network.ends[:, 0]]
        return pandas.DataFrame(columns)

    def __eq__(self, other: object) -> bool:
        """Equal graphs for the same keys, whatever the order of the nodes or of layers."""
        if not isinstance(other, Stack):
            return NotImplemented
        ours, theirs = self._keys_by_form, other._keys_by_form
        if other.noun != self.noun or ours.keys() != theirs.keys():
            return False
        if isinstance(self, Snapshots) and list(ours) != list(theirs):
            return False
        return all(_equal_by_name(self[ours[form]], other[theirs[form]]) for form in ours)

    def __hash__(self) -> int:
        return hash((self.noun, len(self), self.n_nodes, self.n_edges))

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

    @staticmethod
    def _in_order(keys: list[Any]) -> list[Any]:
        return in_time_order(keys)

    def _form(self, key: Any) -> Hashable:
        first = next(iter(self))
        if not isinstance(first, date | np.datetime64) or isinstance(key, Real):
            return super()._form(key)
        import pandas

        stamp, zone = pandas.Timestamp(key), getattr(first, "tzinfo", None)
        stamp = stamp.tz_localize(zone, True, "shift_forward") if stamp.tz is None else stamp
        return stamp if stamp.tz is None else stamp.tz_convert("UTC")


def _joined_by_name(
    graphs: dict[Any, Graph],
) -> tuple[dict[Any, Graph], Sequence[Hashable], dict[Any, NDArray[np.int32]]]:
    """The graphs, all names and each graph's places among them. Sorted names stay so."""
    first = next(iter(graphs.values())).names
    if all(graph.names == first for graph in graphs.values()):
        return graphs, first, dict.fromkeys(graphs, np.arange(len(first), dtype=np.int32))
    names: list[Any] = list(dict.fromkeys(chain.from_iterable(g.names for g in graphs.values())))
    kinds = set(map(type, names))
    if kinds == {int, str} and len(set(map(str, names))) < len(names):
        # As in one file, 7 and "7" are one node.
        graphs = {key: graph._copy() for key, graph in graphs.items()}
        for graph in graphs.values():
            graph._names = tuple(map(str, graph.names))
            if len(set(graph.names)) < graph.n_nodes:
                raise ValueError("one graph has a name both as a number and as a text")
        return _joined_by_name(graphs)
    if kinds in ({int}, {str}) and all(_are_sorted(g.names) for g in graphs.values()):
        names.sort()
    place = {name: node for node, name in enumerate(names)}.__getitem__
    return graphs, names, {k: np.fromiter(map(place, g.names), np.int32) for k, g in graphs.items()}


def _are_sorted(names: Sequence[Any]) -> bool:
    return list(names) == sorted(names)


def _weights(graph: Graph) -> Floats:
    return np.ones(graph.n_edges) if graph.weights is None else graph.weights


def _equal_by_name(ours: Graph, theirs: Graph) -> bool:
    if ours.names != theirs.names and set(ours.names) == set(theirs.names):
        place = {name: node for node, name in enumerate(theirs.names)}
        order = np.array([place[name] for name in ours.names])
        theirs = theirs._with_edges(theirs.edges, theirs.weights, order)
    return ours == theirs
