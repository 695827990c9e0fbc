"""Building a Network from the cells of a matrix, or from columns of attributes."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import whole_number
from sbmkit._network import Network
from sbmkit._text import counted
from sbmkit._values import objects


def from_cells(
    rows: Sequence[Hashable],
    columns: Sequence[Hashable] | None,
    ends: NDArray[np.integer],
    values: NDArray[Any],
) -> Network:
    """Of a matrix, with the row and the column of each value in `ends`.

    NaN is unobserved. `columns` names the second side, or is None if the columns are the same nodes
    as the rows.
    """
    if values.dtype.kind == "c":
        raise ValueError("a matrix must hold real numbers")
    network = Network(rows, ends, is_matrix=True)
    if columns is not None:
        _core.graphs.require_memory(200.0 * (len(rows) + len(columns)), "the list of nodes")
        network.ends = np.add(ends, [0, len(rows)])
        network.name_sides(rows, columns, titles=("row", "column"))
        network.directed, network.is_matrix = False, False
    if not (values == 1).all():
        network.weights = values.astype(np.float64)
        off_diagonal = np.not_equal(*network.ends.T)
        network._take((values != 0) & (off_diagonal | ~np.isnan(values)))
        network.not_available = np.isnan(network.weights)
        if ((values == 1) | (values == 0) | np.isnan(values))[off_diagonal].all():
            network.weights = None
    return network


def from_sparse(matrix: Any, bipartite: bool | None, first: int = 0) -> Network:
    """Rows and columns are numbered from `first`, and are two sides if their numbers differ."""
    if len(matrix.shape) != 2:
        raise ValueError(f"a matrix must have rows and columns, not the shape {matrix.shape}")
    whole_number(max(matrix.shape), "the number of nodes", most=_core.graphs.max_nodes)
    if matrix.format != "csr" or not matrix.has_canonical_format:
        matrix = (
            matrix.tocoo(copy=True) if matrix.nnz < matrix.shape[0] else matrix.tocsr(copy=True)
        )
        matrix.sum_duplicates()
    cells = matrix.tocoo(copy=False)
    rows, columns = (range(first, first + size) for size in matrix.shape)
    second_side = columns if bipartite or rows != columns else None
    return from_cells(rows, second_side, np.column_stack([cells.row, cells.col]), cells.data)


def from_columns(
    names: Sequence[Hashable],
    ends: NDArray[np.integer],
    nodes: dict[str, Sequence[Any]],
    edges: dict[str, Sequence[Any]],
    directed: bool | Sequence[bool] | NDArray[np.bool_] | None,
) -> Network:
    """`nodes` and `edges` hold the values of each attribute."""
    network = Network(names, ends, nodes, {title: objects(edges[title]) for title in edges})
    network.directed = (
        np.array(directed, dtype=bool) if isinstance(directed, Sequence) else directed
    )
    return network


def columns_of(records: Collection[Mapping[Any, Any]], owner: str) -> dict[str, Sequence[Any]]:
    titles = dict.fromkeys(chain.from_iterable(filter(None, records)))
    refuse_empty_table(len(records), len(titles), sum(map(len, records)), owner)
    return {str(title): [record.get(title) for record in records] for title in titles}


def refuse_empty_table(n_rows: int, n_titles: int, n_values: int, owner: str) -> None:
    if n_rows * n_titles > 10**7 + 100 * n_values:
        raise ValueError(
            f"the {counted(n_rows, owner)} have {n_titles:,} different attributes, and "
            "a table of them would be over 99% empty"
        )
