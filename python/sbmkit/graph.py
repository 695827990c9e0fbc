"""The simple undirected graph that every method works on."""

import operator
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit import _core
from sbmkit._arguments import Integers, whole_number, whole_numbers
from sbmkit._text import counted, listing, preformatted, printable, quoted

if TYPE_CHECKING:
    import igraph
    import networkx
    import pandas
    import scipy.sparse

    from sbmkit.files.output import PathLike


class Graph:
    """An immutable, simple, undirected graph on the nodes 0..n-1.

    `edges` holds (m, 2) node indices; repeats are merged and loops dropped. `names` gives each
    node a distinct name, and `attributes` maps a title to one value for each node.
    Two graphs are equal if they have the same names, in the same order, and the same edges.
    """

    _names: Sequence[Hashable]
    _attributes: dict[str, tuple[Any, ...]]
    # The edges as they were given, and columns of values that go with them.
    _edge_table: tuple[NDArray[np.integer], Mapping[str, NDArray[Any]]] | None

    def __init__(
        self,
        edges: ArrayLike,
        n_nodes: int | None = None,
        *,
        names: Sequence[Hashable] | None = None,
        attributes: Mapping[str, Sequence[Any]] | None = None,
    ) -> None:
        ends, needed = node_pairs(edges)
        if n_nodes is None:
            n_nodes = needed if names is None else len(names)
        n_nodes = whole_number(n_nodes, "n_nodes", most=_core.graphs.max_nodes)
        if names is not None:
            names = _distinct_names(names, n_nodes)
        columns = {
            str(title): _one_for_each_node(values, f"attribute {quoted(title)}", n_nodes)
            for title, values in dict(attributes or {}).items()
        }
        self._adopt(_core.graphs.Graph(n_nodes, ends), names)
        self._attributes = columns

    @classmethod
    def _wrap(cls, core: "_core.graphs.Graph", names: Sequence[Hashable] | None = None) -> Self:
        graph = cls.__new__(cls)
        graph._adopt(core, names)
        return graph

    def _adopt(self, core: "_core.graphs.Graph", names: Sequence[Hashable] | None) -> None:
        self._core = core
        self._names = range(core.n_nodes) if names is None else _compact(names)
        self._attributes = {}
        self._edge_table = None

    @property
    def n_nodes(self) -> int:
        return self._core.n_nodes

    @property
    def n_edges(self) -> int:
        return self._core.n_edges

    @property
    def edges(self) -> NDArray[np.int32]:
        """Read-only (m, 2) node indices, the lower first, in lexicographic order."""
        return self._core.edges()

    @property
    def degrees(self) -> Integers:
        return np.diff(self._core.adjacency()[0])

    @property
    def density(self) -> float:
        """The fraction of all pairs that are joined."""
        return 2 * self.n_edges / max(self.n_nodes * (self.n_nodes - 1), 1)

    @property
    def names(self) -> Sequence[Hashable]:
        """Each node's name; its index if it was given none."""
        return self._names

    @property
    def attributes(self) -> Mapping[str, Sequence[Any]]:
        """Node attributes by title, in node order; None where a node has no value."""
        return MappingProxyType(self._attributes)

    @cached_property
    def edge_attributes(self) -> Mapping[str, NDArray[Any]]:
        """Edge attributes by title, in the order of `edges`. No method uses them.

        A merged edge has the values of its first mention.
        """
        if self._edge_table is None:
            return {}
        ends, columns = self._edge_table
        low, high = np.sort(ends, axis=1).astype(np.int64).T
        first = np.unique(low * self.n_nodes + high, return_index=True)[1]
        first = first[low[first] != high[first]]
        return {title: values[first] for title, values in columns.items()}

    def save(self, path: "PathLike") -> None:
        """Write the graph, atomically, in the format that the suffix names.

        .graphml, .gexf, .gml, .net (Pajek), .mtx, .csv and .tsv are known, each also with .gz;
        any other suffix gives an edge list. All keep names, node order and isolated nodes.
        """
        from sbmkit.files.writing import save_graph

        save_graph(self, path)

    def to_networkx(self) -> "networkx.Graph":
        """A networkx graph whose nodes are the names, with all attributes."""
        import networkx

        network = networkx.Graph()
        _core.graphs.require_memory(400.0 * (self.n_nodes + self.n_edges), "a networkx graph")
        network.add_nodes_from(
            zip(self.names, _records(self.attributes, self.n_nodes), strict=True)
        )
        sources, targets = self._name_array()[self.edges].T
        records = _records(self._edge_lists(), self.n_edges)
        network.add_edges_from(zip(sources, targets, records, strict=True))
        return network

    def to_igraph(self) -> "igraph.Graph":
        """An igraph graph with all attributes, and with the names, if any, as "name"."""
        import igraph

        _core.graphs.require_memory(24.0 * self.n_nodes + 64.0 * self.n_edges, "an igraph graph")
        network = igraph.Graph(n=self.n_nodes)
        network.add_edges(zip(*self.edges.T.tolist(), strict=True))
        for title, values in self.attributes.items():
            network.vs[title] = list(values)
        if self.names != range(self.n_nodes):
            if "name" in self.attributes:
                network.vs["node_name"] = network.vs["name"]
            network.vs["name"] = list(self.names)
        for title, values in self._edge_lists().items():
            network.es[title] = values
        return network

    def to_scipy(self) -> "scipy.sparse.csr_array":
        """The symmetric adjacency matrix of zeros and ones, in node order."""
        import scipy.sparse

        offsets, neighbours = self._core.adjacency()
        offsets = offsets.astype(np.int32 if len(neighbours) < 2**31 else np.int64)
        return scipy.sparse.csr_array(
            (np.ones(len(neighbours)), neighbours.copy(), offsets), shape=(self.n_nodes,) * 2
        )

    def to_numpy(self) -> NDArray[np.float64]:
        """The adjacency matrix as a dense array."""
        _core.graphs.require_memory(8.0 * self.n_nodes**2, "a dense adjacency matrix")
        matrix = np.zeros((self.n_nodes, self.n_nodes))
        low, high = self.edges.T
        matrix[low, high] = matrix[high, low] = 1
        return matrix

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each edge: source, target and the edge attributes. Isolated nodes have none."""
        import pandas

        names = self.names
        ends: NDArray[Any]
        if isinstance(names, range):
            ends = self.edges.astype(np.int64) + names.start
        else:
            ends = self._name_array()[self.edges]
        columns = {"source": ends[:, 0], "target": ends[:, 1]}
        for title, values in self.edge_attributes.items():
            columns[f"edge_{title}" if title in columns else title] = values
        return pandas.DataFrame(columns).infer_objects()

    def _name_array(self) -> NDArray[np.object_]:
        _core.graphs.require_memory(40.0 * self.n_nodes, "the list of nodes")
        return np.fromiter(self.names, dtype=object, count=self.n_nodes)

    def _edge_lists(self) -> dict[str, list[Any]]:
        return {title: values.tolist() for title, values in self.edge_attributes.items()}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            return NotImplemented
        return self.names == other.names and np.array_equal(self.edges, other.edges)

    def __hash__(self) -> int:
        return hash((self.n_nodes, self.n_edges, self.edges[:64].tobytes()))

    def __getstate__(self) -> tuple[Any, ...]:
        return self.edges, self.names, self._attributes, self.edge_attributes

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        edges, names, attributes, edge_attributes = state
        self._adopt(_core.graphs.Graph(len(names), edges), names)
        self._attributes = attributes
        self._edge_table = (self.edges, edge_attributes) if edge_attributes else None

    def __repr__(self) -> str:
        return f"<Graph: {counted(self.n_nodes, 'node')}, {counted(self.n_edges, 'edge')}>"

    def _repr_html_(self) -> str:
        lines = [f"{repr(self)[1:-1]}, density {self.density:.3g}"]
        if self.n_nodes:
            lines.append(listing(self.names, "node"))
        if self.attributes:
            lines.append(f"node attributes: {printable(', '.join(self.attributes))}")
        return preformatted("\n".join(lines))


def node_pairs(edges: Any) -> tuple[NDArray[np.integer], int]:
    """Checked pairs of node indices, and the number of nodes that they need."""
    if isinstance(edges, str | bytes | range | Iterator) or not isinstance(edges, Collection):
        raise TypeError(
            f"edges must be an array or list of pairs of node indices, not a {type(edges).__name__}"
            "; sbmkit.as_graph takes files and other libraries' graphs"
        )
    if hasattr(edges, "__array__"):
        edges = np.asarray(edges)
        _core.graphs.require_memory(16.0 * edges.size, "this graph")
        if edges.dtype.kind == "c":
            raise TypeError("edges must be whole numbers, not complex ones")
    else:
        edges = list(edges)
        if edges and not (isinstance(edges[0], Collection) and len(edges[0]) == 2):
            raise ValueError(f"edges must have shape (m, 2), and {quoted(edges[0])} is not a pair")
    is_integer = isinstance(edges, np.ndarray) and edges.dtype.kind in "iu"
    ends = edges if is_integer else whole_numbers(edges, "edges")
    if ends.size and (ends.ndim != 2 or ends.shape[1] != 2):
        raise ValueError(f"edges must have shape (m, 2), not {ends.shape}")
    if not ends.size:
        return ends, 0
    whole_number(ends.min(), "a node in edges")
    return ends, whole_number(ends.max(), "a node in edges", most=_core.graphs.max_nodes - 1) + 1


def _one_for_each_node(values: Any, what: str, n_nodes: int) -> tuple[Any, ...]:
    if isinstance(values, Mapping | set) or not isinstance(values, Collection):
        raise TypeError(f"{what} must be a list in node order, not a {type(values).__name__}")
    if len(values) != n_nodes:
        raise ValueError(f"{what} has {counted(len(values), 'value')} for {n_nodes:,} nodes")
    _core.graphs.require_memory(40.0 * n_nodes, what)
    return tuple(values.tolist() if hasattr(values, "tolist") else values)


def _distinct_names(names: Sequence[Hashable], n_nodes: int) -> Sequence[Hashable]:
    if isinstance(names, range) and len(names) == n_nodes:
        return names
    names = _one_for_each_node(names, "names", n_nodes)
    if len(set(names)) < n_nodes:
        raise ValueError(f"two nodes are named {quoted(Counter(names).most_common(1)[0][0])}")
    return names


def _compact(names: Sequence[Hashable]) -> Sequence[Hashable]:
    """A range for consecutive integers and otherwise a tuple, so that equal names compare equal."""
    if not names:
        return range(0)
    if type(first := names[0]) is int and abs(first) < 2**62:
        run = range(first, first + len(names))
        if names == run or all(map(operator.eq, names, run)):
            return run
    return tuple(names)


def _records(columns: Mapping[str, Sequence[Any]], length: int) -> Iterable[dict[str, Any]]:
    if not columns:
        return [{}] * length
    return (
        {title: value for title, value in zip(columns, row, strict=True) if value is not None}
        for row in zip(*columns.values(), strict=True)
    )
