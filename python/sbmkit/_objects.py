"""The networks that other libraries' objects hold."""

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._builders import columns_of, from_cells, from_columns, from_sparse
from sbmkit._network import Network
from sbmkit._options import TABLE_OPTIONS, Options, Unsettled
from sbmkit._text import counted
from sbmkit._values import as_numbers, can_name_nodes, objects
from sbmkit.files.frames import arrow_frame, polars_frame
from sbmkit.files.matrix import SURELY_A_MATRIX
from sbmkit.files.reading import read_frame
from sbmkit.graph import Graph, node_pairs
from sbmkit.partition import number_labels

_SEVERAL = "; for several graphs, use sbmkit.layers or sbmkit.snapshots"


def from_object(given: Any, options: Options) -> Network:
    options.refuse("an object", ["encoding"])
    if convert := _converter(given, _TABLES):
        return convert(given, options)
    if not (convert := _converter(given, _GRAPHS)):
        raise TypeError(
            f"cannot take a {type(given).__name__} as a graph; give a path, a graph of networkx, "
            "igraph or graph-tool, a matrix, a table or a list of pairs"
            + _SEVERAL
            * isinstance(given, Mapping)
        )
    options.refuse("a graph", [*TABLE_OPTIONS, "format"])
    return convert(given, options)


def holds_layers(given: Any) -> bool:
    """Whether it is a dict of graphs by name, and so no dict of columns or of neighbours."""
    if not (isinstance(given, Mapping) and len(given) and all(isinstance(k, str) for k in given)):
        return False
    return all(
        isinstance(value, os.PathLike)
        or _converter(value, _GRAPHS | _FRAMES)
        or len(getattr(value, "shape", ())) == 2
        for value in given.values()
    )


def as_frame(table: Any) -> Any:
    """A pandas table from one of pandas, Polars or Arrow."""
    if not (convert := _converter(table, _FRAMES)):
        raise TypeError(f"expected a path or a DataFrame, not a {type(table).__name__}")
    return convert(table)


def _converter(
    given: Any, converters: Mapping[str, Callable[..., Any]]
) -> Callable[..., Any] | None:
    # Whoever holds one of these objects has imported its library; we need not.
    for name, convert in converters.items():
        library, _, kind = name.rpartition(".")
        if isinstance(given, getattr(sys.modules.get(library), kind, ())):
            return convert
    return None


def _from_graph(graph: Graph, options: Options) -> Network:
    """What it lacks is not sought again among its attributes."""
    if options.bipartite is None and graph.sides is None:
        options.bipartite = False
    return replace(graph._network(), has_its_weights=True)


def _from_networkx(network: Any, _: Options) -> Network:
    names = list(network)
    index = {name: node for node, name in enumerate(names)}
    rows = dict(network.adjacency())
    sources = np.repeat(_indices(index, rows), np.fromiter(map(len, rows.values()), dtype=int))
    ends = np.column_stack([sources, _indices(index, chain.from_iterable(rows.values()))])
    records = list(chain.from_iterable(row.values() for row in rows.values()))
    if not network.is_directed():
        once = ends[:, 0] <= ends[:, 1]
        ends, records = ends.compress(once, axis=0), list(compress(records, once.tolist()))
    if network.is_multigraph():
        ends = ends.repeat(list(map(len, records)), axis=0)
        records = [record for parallel in records for record in parallel.values()]
    nodes = [record for _, record in network.nodes(data=True)]
    columns = columns_of(nodes, "node"), columns_of(records, "edge")
    return from_columns(names, ends, *columns, network.is_directed())


def _indices(index: Mapping[Hashable, int], names: Iterable[Hashable]) -> NDArray[np.int32]:
    return np.fromiter(map(index.__getitem__, names), dtype=np.int32)


def _from_igraph(network: Any, _: Options) -> Network:
    attributes = {title: network.vs[title] for title in network.vs.attributes()}
    ends = chain.from_iterable(network.get_edgelist())
    return Network(
        _take_names(attributes) or range(network.vcount()),
        np.fromiter(ends, dtype=np.int32, count=2 * network.ecount()).reshape(-1, 2),
        attributes,
        {title: objects(network.es[title]) for title in network.es.attributes()},
        directed=network.is_directed(),
    )


def _from_graph_tool(network: Any, _: Options) -> Network:
    """A filtered view keeps the indices of the whole graph, so they may have gaps."""
    nodes, edges = network.get_vertices(), network.get_edges([network.edge_index])

    def values(column: Any, places: NDArray[Any], owners: Callable[[], Any]) -> NDArray[Any]:
        if (array := column.get_array()) is not None:
            return np.asarray(array)[places]
        held = map(column.__getitem__, owners())
        return objects([tuple(v) if "vector" in column.value_type() else v for v in held])

    attributes = {k: values(v, nodes, network.vertices).tolist() for k, v in network.vp.items()}
    return Network(
        _take_names(attributes) or nodes.tolist(),
        nodes.searchsorted(edges[:, :2]),
        attributes,
        {title: values(column, edges[:, 2], network.edges) for title, column in network.ep.items()},
        directed=network.is_directed(),
    )


def _take_names(attributes: dict[str, Any]) -> Sequence[Hashable] | None:
    titles = [title for title in ("name", "_nx_name") if can_name_nodes(attributes.get(title))]
    return attributes.pop(titles[0]) if titles else None


def _from_anndata(cells: Any, _: Options) -> Network:
    if "connectivities" not in cells.obsp:
        raise ValueError('it has no obsp["connectivities"]; run scanpy.pp.neighbors first')
    network = from_object(cells.obsp["connectivities"], Options(format="matrix"))
    network.attributes = {str(title): column.tolist() for title, column in cells.obs.items()}
    if not cells.obs_names.is_unique:
        raise ValueError("its obs_names repeat; call obs_names_make_unique first")
    network.names = cells.obs_names.tolist()
    return network


def _from_sparse(matrix: Any, options: Options) -> Network:
    options.refuse("a sparse matrix")
    return from_sparse(matrix, options.bipartite)


def _from_dense(matrix: NDArray[Any], options: Options) -> Network:
    options.refuse("a matrix")
    _core.graphs.require_memory(float(matrix.size), "this matrix")
    if matrix.dtype.kind not in "biuf":
        if (numbers := as_numbers(objects(matrix.ravel().tolist()))) is None:
            raise ValueError("a matrix must hold real numbers")
        matrix = numbers.reshape(matrix.shape)
    ends = np.column_stack(np.divmod(np.flatnonzero(matrix != 0), matrix.shape[1]))
    rows, columns = map(range, matrix.shape)
    second_side = columns if options.bipartite or rows != columns else None
    return from_cells(rows, second_side, ends, matrix[*ends.T])


def _from_array(array: NDArray[Any], options: Options) -> Network:
    if np.any(mask := getattr(array, "mask", False)):
        # As objects, long ids beside a masked weight stay exact.
        is_real = array.dtype.kind in "bf" or array.shape[-1] >= SURELY_A_MATRIX
        array = np.where(mask, np.nan, np.asarray(array, dtype=None if is_real else object))
    array = np.asarray(array)
    if array.ndim != 2 or (array.shape[1] < 2 and array.shape[1] != len(array)):
        raise ValueError(
            f"an array must be a matrix or have a row for each edge, not the shape {array.shape}"
        )
    width = array.shape[1]
    is_square = width == len(array) and not _is_two_edges(array)
    is_wide = width >= SURELY_A_MATRIX or (width > 3 and options.bipartite)
    is_list = options.format == "edgelist" or bool(options.columns or options.split_column)
    is_flat = len(array) == 2 and width > 3 and not (is_list or options.format or options.bipartite)
    if is_flat and array.dtype.kind not in "bf" and not np.isin(array, (0, 1)).all():
        cause = f"its shape is {array.shape}; if each column is an edge, pass its transpose"
        raise Unsettled(cause, ("for a matrix", {"format": "matrix"}))
    if options.format == "matrix" or ((is_square or is_wide) and not is_list):
        return _from_dense(array, options)
    _core.graphs.require_memory(16.0 * array.size, "this graph")
    if width > 2 or options.columns is not None:
        import pandas

        return read_frame(pandas.DataFrame(array).infer_objects(), options)
    options.refuse("pairs")
    if array.dtype.kind in "iuf":
        ends, n_nodes = node_pairs(array)
        network = Network(range(n_nodes), ends.reshape(-1, 2))
    else:
        network = _from_names(objects(array.T.ravel().tolist()))
    if options.bipartite:
        network.split_columns(("source", "target"))
    elif isinstance(network.names, range):
        _check_indices(network)
    return network


def _is_two_edges(square: NDArray[Any]) -> bool:
    if square.shape != (2, 2):
        return False
    return square.dtype.kind not in "biuf" or bool(square.max() > 1 and square.diagonal().any())


def _check_indices(network: Network) -> None:
    """Ids that are taken for indices bring isolated nodes, which a fit would call a block."""
    n_nodes, ends = len(network.names), network.ends.ravel()
    n_used = (
        np.count_nonzero(np.bincount(ends)) if n_nodes <= 2 * len(ends) else len(np.unique(ends))
    )
    if n_used == n_nodes:
        return
    unused = f"{counted(n_nodes - int(n_used), 'number')} below {n_nodes - 1:,} in no pair"
    if 2 * n_used < n_nodes or ends.min() > max(1, n_nodes / 10):
        raise ValueError(
            f"there are {unused}; if the numbers are names, pass pandas.DataFrame(pairs), and if "
            "they are indices, with those as isolated nodes, pass sbmkit.Graph(pairs)"
        )
    network.remarks.append(f"took {unused} as isolated nodes")


def _from_list(given: Sequence[Any] | Set[Any], options: Options) -> Network:
    rows = list(given)
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        raise TypeError(f"a list must hold pairs of nodes, or the rows of a matrix{_SEVERAL}")
    if len(widths := set(map(len, rows)) or {2}) > 1:
        raise ValueError("each edge in a list must be a pair of nodes")
    cells = list(chain.from_iterable(rows))
    are_integers = all(issubclass(kind, int | np.integer) for kind in set(map(type, cells)))
    array = np.array(cells, dtype=None if cells else int) if are_integers else objects(cells)
    if any(isinstance(row[-1], Mapping) for row in rows[:1] if len(row)):
        raise TypeError("edges with attributes must come in a networkx graph or a DataFrame")
    if widths == {2} or (widths == {3} and isinstance(cells[0], str)):
        options.format = options.format or "edgelist"
    return _from_array(array.reshape(len(rows), *widths), options)


def _from_names(values: NDArray[np.object_]) -> Network:
    """`values` holds all the sources and then all the targets."""
    try:
        indices = number_labels(values)
    except TypeError, ValueError:
        raise ValueError("each edge must be two node names, such as numbers or texts") from None
    names = np.empty(indices.max(initial=-1) + 1, dtype=object)
    names[indices] = values
    if len(set(map(str, names))) < len(names):  # As in a file, 2 and "2" are one node.
        return _from_names(objects(list(map(str, values))))
    return Network(names.tolist(), indices.reshape(2, -1).T)


def _from_table(table: Any, options: Options) -> Network:
    return read_frame(as_frame(table), options)


_FRAMES: dict[str, Callable[[Any], Any]] = {
    "pandas.DataFrame": lambda frame: frame,
    "polars.DataFrame": polars_frame,
    **dict.fromkeys(["pyarrow.Table", "pyarrow.RecordBatch"], arrow_frame),
}
_TABLES: dict[str, Callable[[Any, Options], Network]] = {
    **dict.fromkeys(_FRAMES, _from_table),
    **dict.fromkeys(["scipy.sparse.sparray", "scipy.sparse.spmatrix"], _from_sparse),
    **dict.fromkeys(["builtins.list", "builtins.tuple", "builtins.set"], _from_list),
    "numpy.ndarray": _from_array,
}
_GRAPHS: dict[str, Callable[[Any, Options], Network]] = {
    "sbmkit.graph.Graph": _from_graph,
    "networkx.Graph": _from_networkx,
    "igraph.Graph": _from_igraph,
    "graph_tool.Graph": _from_graph_tool,
    "anndata.AnnData": _from_anndata,
}
