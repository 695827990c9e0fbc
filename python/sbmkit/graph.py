"""The graph that every method takes."""

import operator
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers, real_numbers, whole_number, whole_numbers
from sbmkit._network import (
    SIGNED,
    Network,
    checked_sides,
    dropped,
    merges,
    note_lost_pairs,
    refuse_edges,
    zero_weights,
)
from sbmkit._notes import note, records
from sbmkit._text import counted, listing, preformatted, printable, quoted
from sbmkit._values import Subset
from sbmkit.unobserved import Unobserved, places

if TYPE_CHECKING:
    import igraph
    import networkx
    import pandas
    import scipy.sparse

    from sbmkit.files.output import PathLike


class Graph:
    """An immutable graph on the nodes 0..n-1, without repeated edges or loops.

    `edges` holds (m, 2) node indices, from source to target if `directed`. Loops are dropped and
    repeats merged. `weights` has a number for each row; those of repeats add up, and 0 is no edge.
    `sides` is 0 or 1 for each node of a bipartite graph. `names` gives each node a distinct name,
    and `attributes` maps a title to one value for each node.
    `unobserved` holds (k, 2) pairs that are neither edges nor absences, ordered if `directed`.
    `nonrespondents` are nodes whose own ties are unobserved: all arcs out of them, or if
    undirected the pairs between two of them.
    Two graphs are equal if all but their attributes and notes are; no weight equals a weight of 1.
    """

    _names: Sequence[Hashable]
    _attributes: dict[str, Sequence[Any]]
    _notes: tuple[str, ...] = ()
    _arcs: NDArray[np.int32] | None = None
    _weights: Floats | None = None
    _sides: NDArray[np.int8] | None = None
    _unobserved: Unobserved
    # The edges as they were given, and columns of values that go with them.
    _edge_table: tuple[NDArray[np.integer], Mapping[str, NDArray[Any]]] | None = None

    def __init__(
        self,
        edges: ArrayLike,
        n_nodes: int | None = None,
        *,
        directed: bool = False,
        weights: ArrayLike | None = None,
        sides: ArrayLike | None = None,
        names: Sequence[Hashable] | None = None,
        attributes: Mapping[str, Sequence[Any]] | None = None,
        unobserved: ArrayLike | None = None,
        nonrespondents: ArrayLike | None = None,
    ) -> None:
        ends, needed = node_pairs(edges)
        unseen, silent, needed_unseen = _checked_unobserved(unobserved, nonrespondents)
        needed = max(needed, needed_unseen)
        if directed not in (True, False):
            raise TypeError(f"directed must be True or False, not {directed!r}")
        if weights is not None:
            weights = real_numbers(weights, "weights")
            if weights.shape != (len(ends),):
                raise ValueError(f"weights must have shape ({len(ends)},), not {weights.shape}")
        if sides is not None:
            sides = np.atleast_1d(real_numbers(sides, "sides"))
        if n_nodes is None:
            n_nodes = next((len(given) for given in (names, sides) if given is not None), needed)
        n_nodes = whole_number(n_nodes, "n_nodes", most=_core.graphs.max_nodes)
        if needed_unseen > n_nodes:
            raise ValueError(
                f"node {needed_unseen - 1} is among the unobserved pairs or the nonrespondents, "
                f"but the graph has {counted(n_nodes, 'node')}"
            )
        if names is not None:
            names = _distinct_names(names, n_nodes)
        columns: dict[str, Sequence[Any]] = {
            str(title): _one_for_each_node(values, f"attribute {quoted(title)}", n_nodes)
            for title, values in dict(attributes or {}).items()
        }
        merged = _core.graphs.MergedEdges(n_nodes, ends, weights, bool(directed))
        self._adopt(
            merged.graph,
            names,
            merged.arcs() if directed else None,
            None if weights is None else merged.weights(),
            sides,
        )
        self._leave_unobserved(Unobserved(n_nodes, self.directed, self.sides, unseen, silent))
        self._attributes = columns
        changes = merges(merged.repeats, merged.loops, summed=weights is not None)
        self._notes = records(zero_weights(weights) + changes)

    @classmethod
    def _wrap(cls, core: _core.graphs.Graph, *parts: Any) -> Self:
        """`parts` are those of `_adopt`."""
        graph = cls.__new__(cls)
        graph._adopt(core, *parts)
        return graph

    def _adopt(
        self,
        core: _core.graphs.Graph,
        names: Sequence[Hashable] | None = None,
        arcs: NDArray[np.int32] | None = None,
        weights: Floats | None = None,
        sides: NDArray[Any] | None = None,
        unobserved: Unobserved | None = None,
    ) -> None:
        # The core is the undirected graph of the pairs that are joined, whatever the rest.
        self._core, self._arcs, self._weights = core, arcs, weights
        names = range(core.n_nodes) if names is None else names
        self._names = names if isinstance(names, Subset) else compact_names(names)
        self._attributes = {}
        if weights is not None:
            weights.setflags(write=False)
            wrong = ~np.isfinite(weights)
            refuse_edges(self._names, self.edges, wrong, "has a weight that is not a finite number")
        if sides is not None:
            self._sides = checked_sides(sides, self.n_nodes)
            self._sides.setflags(write=False)
            wrong = np.equal(*self._sides[self.edges].T)
            refuse_edges(self._names, self.edges, wrong, "joins two nodes of one side")
        self._leave_unobserved(unobserved or Unobserved(self.n_nodes, self.directed, self.sides))

    def _leave_unobserved(self, unobserved: Unobserved) -> None:
        self._unobserved = unobserved
        if not unobserved:
            return
        edges = self.edges
        if (wrong := unobserved.contains(edges)).any():
            silent = np.isin(edges[wrong.argmax()], unobserved.nonrespondents)
            complaint = "is also given as unobserved"
            if self.directed and silent[0]:
                complaint = "comes from a nonrespondent, whose own ties are unobserved"
            elif silent.all():
                complaint = "joins two nonrespondents, whose ties with each other are unobserved"
            refuse_edges(self.names, edges, wrong, complaint)

    def _copy(self) -> Self:
        """It shares the edges."""
        graph = type(self).__new__(type(self))
        vars(graph).update(vars(self))
        return graph

    def _add_attributes(self, columns: Mapping[str, Sequence[Any]]) -> None:
        self._attributes = {**self._attributes, **columns}

    def _set_weighted(self, is_weighted: bool) -> None:
        """Gives it weights of 1 if it has none, or takes such weights away."""
        if not is_weighted:
            self._weights = None
        elif self._weights is None:
            self._weights = np.ones(self.n_edges)
            self._weights.setflags(write=False)

    def _with_only(self, kept: NDArray[np.bool_] | slice) -> Graph:
        """With these of its edges, and their weights."""
        weights = None if self.weights is None else self.weights[kept]
        return self._with_edges(self.edges[kept], weights)

    def _with_edges(
        self,
        edges: NDArray[np.integer],
        weights: Floats | None = None,
        nodes: NDArray[np.integer] | None = None,
    ) -> Graph:
        """A graph of other edges, with these names, direction, sides and unobserved pairs.

        With `nodes`, only they and the edges among them are kept, numbered in their order.
        """
        names, sides, unobserved = self.names, self.sides, self._unobserved
        if nodes is not None:
            edges = places(nodes, self.n_nodes)[edges]
            inside = (edges >= 0).all(axis=1)
            edges, weights = edges[inside], None if weights is None else weights[inside]
            names = [names[node] for node in nodes.tolist()]
            sides, unobserved = None if sides is None else sides[nodes], unobserved.among(nodes)
        merged = _core.graphs.MergedEdges(len(names), edges, weights, self.directed)
        arcs = merged.arcs() if self.directed else None
        weights = None if weights is None else merged.weights()
        return Graph._wrap(merged.graph, names, arcs, weights, sides, unobserved)

    @property
    def n_nodes(self) -> int:
        return self._core.n_nodes

    @property
    def n_edges(self) -> int:
        """In a directed graph, a pair that is joined both ways counts twice."""
        return self._core.n_edges if self._arcs is None else len(self._arcs)

    @property
    def edges(self) -> NDArray[np.int32]:
        """Read-only (m, 2) node indices in lexicographic order: the source first, or the lower."""
        return self._core.edges() if self._arcs is None else self._arcs

    @property
    def directed(self) -> bool:
        return self._arcs is not None

    @property
    def weights(self) -> Floats | None:
        """Read-only, in the order of `edges`; None if there are none."""
        return self._weights

    @property
    def sides(self) -> NDArray[np.int8] | None:
        """Read-only, 0 or 1 for each node; None unless the graph is bipartite."""
        return self._sides

    @property
    def unobserved(self) -> NDArray[np.int32]:
        """Read-only (k, 2) pairs that are neither edges nor absences, ordered as `edges` are.

        Those of the nonrespondents are among them, so the array is built anew at each call.
        """
        pairs = self._unobserved.all_pairs()
        pairs.setflags(write=False)
        return pairs

    @property
    def n_unobserved(self) -> int:
        return self._unobserved.count

    @property
    def nonrespondents(self) -> NDArray[np.int32]:
        """Read-only, sorted indices of the nodes whose own ties are unobserved."""
        return self._unobserved.nonrespondents

    @property
    def degrees(self) -> Integers:
        """The number of edges at each node, in and out together."""
        if self.directed:
            return np.bincount(self.edges.ravel(), minlength=self.n_nodes)
        return np.diff(self._core.adjacency()[0])

    @property
    def strengths(self) -> Floats:
        """The sum of the weights at each node, in and out together; without weights, its degree."""
        return self._sum_at_nodes(self.weights)

    @property
    def _prominence(self) -> Floats:
        """What nodes are sorted by: their strength, with negative weights counted by their size."""
        return self._sum_at_nodes(None if self.weights is None else np.abs(self.weights))

    def _sum_at_nodes(self, values: Floats | None) -> Floats:
        if values is None:
            return self.degrees.astype(np.float64)
        return np.bincount(self.edges.ravel(), values.repeat(2), self.n_nodes).astype(np.float64)

    @property
    def density(self) -> float:
        """The fraction of the observed pairs that are edges."""
        ordered_pairs = self.n_nodes * (self.n_nodes - 1)
        if self.sides is not None:
            second = int(self.sides.sum())
            ordered_pairs = 2 * second * (self.n_nodes - second)
        pairs = ordered_pairs if self.directed else ordered_pairs // 2
        return self.n_edges / max(pairs - self.n_unobserved, 1)

    @property
    def names(self) -> Sequence[Hashable]:
        """Each node's name; its index if it was given none."""
        if isinstance(self._names, Subset):
            self._names = compact_names(self._names)
        return self._names

    @property
    def attributes(self) -> Mapping[str, Sequence[Any]]:
        """Node attributes by title, in node order; None where a node has no value."""
        self._attributes = {title: tuple(values) for title, values in self._attributes.items()}
        return MappingProxyType(self._attributes)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was merged or dropped to make this graph, such as "3 self-loops were dropped"."""
        return self._notes

    @cached_property
    def edge_attributes(self) -> Mapping[str, NDArray[Any]]:
        """Edge attributes by title, in the order of `edges`. No method uses them.

        A merged edge has the values of its first mention.
        """
        if self._edge_table is None:
            return {}
        ends, columns = self._edge_table
        place = np.array([self.n_nodes, 1], dtype=np.int64)
        keys = (ends if self.directed else np.sort(ends, axis=1)) @ place
        keys, first = np.unique(keys, return_index=True)
        first = first[keys.searchsorted(self.edges @ place)]
        return {title: values[first] for title, values in columns.items()}

    def _simplified(self) -> Graph:
        """Without directions, weights, sides and unobserved pairs, with a note of any loss."""
        if not self._kinds() and not self._unobserved:
            return self
        lost = {"directions": "are ignored"} if self.directed else {}
        if self.weights is not None and (self.weights != 1).any():
            refuse_edges(self.names, self.edges, self.weights < 0, SIGNED)
            lost["weights"] = "are not used"
        if self.sides is not None:
            lost["sides"] = "are not used"
        if self._unobserved:
            lost["unobserved pairs"] = "count as absent"
        note("the graph", list(map(" ".join, lost.items())))
        graph = Graph._wrap(self._core, self.names)
        graph._attributes, graph._edge_table = self._attributes, self._edge_table
        graph._notes = (*self.notes, *map(dropped, lost))
        return graph

    def _kinds(self) -> list[str]:
        kinds = {"directed": self._arcs, "weighted": self._weights, "bipartite": self._sides}
        return [kind for kind, values in kinds.items() if values is not None]

    def _network(self) -> Network:
        return Network(
            self.names,
            self.edges,
            dict(self.attributes),
            dict(self.edge_attributes),
            self.weights,
            self.directed,
            self.sides,
            notes=list(self.notes),
            unobserved=self._unobserved,
        )

    def save(self, path: PathLike) -> None:
        """Write the graph, atomically, in the format that the suffix names.

        .graphml, .gexf, .gml, .net (Pajek), .mtx, .csv and .tsv are known, each also with .gz,
        .bz2 or .xz. The suffix of another format is refused, and any other gives an edge list.
        All keep names, node order, isolated nodes, directions, weights and sides. Edge lists and
        .mtx keep unobserved pairs too; the others lose them, with a DataWarning.
        """
        from sbmkit.files.writing import save_graph

        save_graph(self._network(), path)

    def to_networkx(self) -> networkx.Graph:
        """A networkx graph whose nodes are the names, with all attributes.

        Weights are the attribute "weight", and sides "bipartite".
        """
        import networkx

        note_lost_pairs("a networkx graph", self._unobserved)
        network = networkx.DiGraph() if self.directed else networkx.Graph()
        _core.graphs.require_memory(400.0 * (self.n_nodes + self.n_edges), "a networkx graph")
        network.add_nodes_from(
            zip(self.names, _records(self._network().node_columns(), self.n_nodes), strict=True)
        )
        sources, targets = self._name_array()[self.edges].T
        records = _records(self._edge_lists(), self.n_edges)
        network.add_edges_from(zip(sources, targets, records, strict=True))
        return network

    def to_igraph(self) -> igraph.Graph:
        """An igraph graph with all attributes, any names as "name" and sides as "type"."""
        try:
            import igraph
        except ImportError as error:
            raise ImportError(
                "to_igraph needs igraph: pip install igraph", name="igraph"
            ) from error

        note_lost_pairs("an igraph graph", self._unobserved)
        _core.graphs.require_memory(24.0 * self.n_nodes + 64.0 * self.n_edges, "an igraph graph")
        network = igraph.Graph(n=self.n_nodes, directed=self.directed)
        network.add_edges(zip(*self.edges.T.tolist(), strict=True))
        for title, values in self._network().node_columns("type").items():
            network.vs[title] = list(values)
        if self.names != range(self.n_nodes):
            if "name" in self.attributes:
                network.vs["node_name"] = network.vs["name"]
            network.vs["name"] = list(self.names)
        for title, values in self._edge_lists().items():
            network.es[title] = values
        return network

    def to_scipy(self) -> scipy.sparse.csr_array:
        """The adjacency matrix of weights or else ones, in node order, from row to column."""
        import scipy.sparse

        note_lost_pairs("a sparse matrix", self._unobserved)
        if self.directed or self.weights is not None:
            values = np.ones(self.n_edges) if self.weights is None else self.weights
            matrix = scipy.sparse.csr_array((values, self.edges.T), shape=(self.n_nodes,) * 2)
            return matrix if self.directed else matrix + matrix.T
        offsets, neighbours = self._core.adjacency()
        offsets = offsets.astype(np.int32 if len(neighbours) < 2**31 else np.int64)
        return scipy.sparse.csr_array(
            (np.ones(len(neighbours)), neighbours.copy(), offsets), shape=(self.n_nodes,) * 2
        )

    def to_numpy(self) -> NDArray[np.float64]:
        """The adjacency matrix as a dense array, with NaN for an unobserved pair."""
        _core.graphs.require_memory(16.0 * self.n_nodes**2, "a dense adjacency matrix")
        matrix = np.zeros((self.n_nodes, self.n_nodes))
        matrix[*self.edges.T] = 1 if self.weights is None else self.weights
        matrix[*self.unobserved.T] = np.nan
        return matrix if self.directed else np.add(matrix, matrix.T, out=matrix)

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each edge: source, target and the edge attributes. Isolated nodes have none.

        The columns weight, type ("directed") and source_side are there if the graph needs them.
        Each unobserved pair follows in a row whose weight is NaN.
        """
        import pandas

        columns = self._pair_columns(self.edges)
        for title, values in self._network().edge_columns().items():
            columns[f"edge_{title}" if title in columns else title] = values
        table = pandas.DataFrame(columns)
        if self._unobserved:
            if self.weights is None:
                table = table.rename(columns={"weight": "input_weight"}).assign(weight=1.0)
            unseen = pandas.DataFrame(self._pair_columns(self.unobserved))
            table = pandas.concat([table, unseen], ignore_index=True)
        return table.infer_objects()

    def _pair_columns(self, pairs: NDArray[np.int32]) -> dict[str, Any]:
        names = self.names
        ends: NDArray[Any]
        if isinstance(names, range):
            ends = pairs.astype(np.int64) + names.start
        else:
            ends = self._name_array()[pairs]
        columns: dict[str, Any] = {"source": ends[:, 0], "target": ends[:, 1]}
        if self.directed:
            columns["type"] = np.full(len(pairs), "directed", dtype=object)
        if self.sides is not None:
            columns["source_side"] = self.sides[pairs[:, 0]]
        return columns

    def _name_array(self) -> NDArray[np.object_]:
        _core.graphs.require_memory(40.0 * self.n_nodes, "the list of nodes")
        return np.fromiter(self.names, dtype=object, count=self.n_nodes)

    def _edge_lists(self) -> dict[str, list[Any]]:
        return {title: values.tolist() for title, values in self._network().edge_columns().items()}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            return NotImplemented
        ours, theirs = (1 if graph.weights is None else graph.weights for graph in (self, other))
        return (
            (self.names, self.directed) == (other.names, other.directed)
            and np.array_equal(self.edges, other.edges)
            and bool(np.all(ours == theirs))
            and np.array_equal(np.asarray(self.sides), np.asarray(other.sides))
            and self._unobserved == other._unobserved
        )

    def __hash__(self) -> int:
        return hash((self.n_nodes, self.n_edges, self.edges[:64].tobytes()))

    def __getstate__(self) -> tuple[Any, ...]:
        kind: dict[str, Any] = {"directed": self.directed}
        kind |= {"weights": self.weights, "sides": self.sides}
        if self._unobserved:
            kind |= {"unobserved": self._unobserved.pairs, "nonrespondents": self.nonrespondents}
        parts = self.edges, self._names, self._attributes, self.edge_attributes
        return *parts, *kind.items(), ("notes", self.notes)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        edges, names, attributes, edge_attributes, *items = state
        kind = dict(items)
        notes = kind.pop("notes", ())
        Graph.__init__(self, edges, names=names, **kind)
        self._attributes, self._notes = attributes, notes
        self._edge_table = (self.edges, edge_attributes) if edge_attributes else None

    def __repr__(self) -> str:
        sizes = counted(self.n_nodes, "node"), counted(self.n_edges, "edge")
        unobserved = [counted(self.n_unobserved, "unobserved pair")] * bool(self._unobserved)
        return f"<Graph: {', '.join([*sizes, *self._kinds(), *unobserved])}>"

    def _repr_html_(self) -> str:
        lines = [f"{repr(self)[1:-1]}, density {self.density:.3g}"]
        if self.n_nodes:
            lines.append(listing(self.names, "node"))
        if self.attributes:
            lines.append(f"node attributes: {printable(', '.join(self.attributes))}")
        return preformatted("\n".join(lines))


def node_pairs(edges: Any, what: str = "edges") -> tuple[NDArray[np.integer], int]:
    """Checked pairs of node indices, and the number of nodes that they need."""
    if isinstance(edges, str | bytes | range | Iterator) or not isinstance(edges, Collection):
        raise TypeError(
            f"{what} must be an array or list of pairs of node indices, not a "
            f"{type(edges).__name__}; sbmkit.as_graph takes files and other libraries' graphs"
        )
    if hasattr(edges, "__array__"):
        edges = np.asarray(edges)
        _core.graphs.require_memory(16.0 * edges.size, "this graph")
        if edges.dtype.kind == "c":
            raise TypeError(f"{what} must be whole numbers, not complex ones")
    else:
        edges = list(edges)
        if edges and not (isinstance(edges[0], Collection) and len(edges[0]) == 2):
            raise ValueError(f"{what} must have shape (m, 2), and {quoted(edges[0])} is not a pair")
    is_integer = isinstance(edges, np.ndarray) and edges.dtype.kind in "iu"
    ends = edges if is_integer else whole_numbers(edges, what)
    if ends.size and (ends.ndim != 2 or ends.shape[1] != 2):
        raise ValueError(f"{what} must have shape (m, 2), not {ends.shape}")
    if not ends.size:
        return ends, 0
    whole_number(ends.min(), f"a node in {what}")
    return ends, whole_number(ends.max(), f"a node in {what}", most=_core.graphs.max_nodes - 1) + 1


def _checked_unobserved(
    pairs: ArrayLike | None, nonrespondents: ArrayLike | None
) -> tuple[ArrayLike, ArrayLike, int]:
    """Both as node indices, and the number of nodes that they need."""
    pairs, needed = ((), 0) if pairs is None else node_pairs(pairs, "unobserved")
    if nonrespondents is None:
        return pairs, (), needed
    given: Any = list(nonrespondents) if isinstance(nonrespondents, Set) else nonrespondents
    if np.asarray(given).dtype.kind in "bUS":
        raise TypeError("nonrespondents must be node indices; sbmkit.as_graph takes their names")
    nodes = whole_numbers(given, "nonrespondents")
    if nodes.ndim != 1:
        raise ValueError(f"nonrespondents must be a list of nodes, not of shape {nodes.shape}")
    whole_number(nodes.min(initial=0), "a node in nonrespondents")
    return pairs, nodes, max(needed, int(nodes.max(initial=-1)) + 1)


def _one_for_each_node(values: Any, what: str, n_nodes: int) -> tuple[Any, ...]:
    if isinstance(values, Mapping | set) or not isinstance(values, Collection):
        raise TypeError(f"{what} must be a list in node order, not a {type(values).__name__}")
    if len(values) != n_nodes:
        raise ValueError(f"{what} has {counted(len(values), 'value')} for {n_nodes:,} nodes")
    _core.graphs.require_memory(40.0 * n_nodes, what)
    return tuple(values.tolist() if hasattr(values, "tolist") else values)


def _distinct_names(names: Sequence[Hashable], n_nodes: int) -> Sequence[Hashable]:
    if isinstance(names, range | Subset) and len(names) == n_nodes:
        return names
    names = _one_for_each_node(names, "names", n_nodes)
    if len(set(names)) < n_nodes:
        raise ValueError(f"two nodes are named {quoted(Counter(names).most_common(1)[0][0])}")
    return names


def compact_names(names: Sequence[Hashable]) -> Sequence[Hashable]:
    """A range for consecutive integers and otherwise a tuple, so that equal names compare equal."""
    if not names:
        return range(0)
    if type(first := names[0]) is int and abs(first) < 2**62:
        run = range(first, first + len(names))
        if names == run or all(map(operator.eq, names, run, strict=False)):
            return run
    return tuple(names)


def _records(columns: Mapping[str, Sequence[Any]], length: int) -> Iterable[dict[str, Any]]:
    if not columns:
        return [{}] * length
    return (
        {title: value for title, value in zip(columns, row, strict=True) if value is not None}
        for row in zip(*columns.values(), strict=True)
    )
