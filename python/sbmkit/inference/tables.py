"""Tables with a row for each block."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._text import listing, quoted
from sbmkit._values import missing
from sbmkit.graph import Graph
from sbmkit.partition import label_array, look_up, named_labels

if TYPE_CHECKING:
    import pandas


def block_columns(
    graph: Graph, labels: Integers, certainty: Floats, n_blocks: int
) -> dict[str, NDArray[Any]]:
    """Counts and observed densities. What a block has too few nodes for is NaN."""
    sizes = np.bincount(labels, minlength=n_blocks)
    first, second = labels.astype(np.int32)[graph.edges].T
    inner = np.bincount(first[first == second], minlength=n_blocks)
    ends = np.bincount(labels, graph.degrees, n_blocks)
    ways, sides = 1 + graph.directed, block_sides(graph, labels, n_blocks)
    inner_pairs, others = sizes * (sizes - 1) / 2, graph.n_nodes - sizes
    if sides is not None:
        inner_pairs, others = 0 * inner_pairs, np.bincount(sides[labels], minlength=2)[1 - sides]
    with np.errstate(invalid="ignore"):
        columns: dict[str, NDArray[Any]] = {} if sides is None else {"side": sides}
        columns |= {
            "nodes": sizes,
            "certainty": np.bincount(labels, certainty, n_blocks) / sizes,
            "mean_degree": ends / sizes,
            "edges_inside": inner,
            "edges_out": ends.astype(np.int64) - 2 * inner,
            "density_inside": inner / (ways * inner_pairs),
            "density_out": (ends - 2 * inner) / (ways * sizes * others),
        }
        if graph.directed:
            columns["mean_out_degree"] = np.bincount(first, minlength=n_blocks) / sizes
            columns["mean_in_degree"] = np.bincount(second, minlength=n_blocks) / sizes
        if graph.weights is not None:
            inside = np.bincount(first, graph.weights * (first == second), n_blocks)
            across = graph.weights * (first != second)
            outside = sum(np.bincount(blocks, across, n_blocks) for blocks in (first, second))
            columns["mean_weight_inside"] = inside / inner
            columns["mean_weight_out"] = outside / (ends - 2 * inner)
    return columns


def block_sides(graph: Graph, labels: Integers, n_blocks: int) -> Integers | None:
    if graph.sides is None:
        return None
    return (np.bincount(labels, graph.sides, n_blocks) > 0).astype(np.int64)


def group_values(graph: Graph, groups: Any) -> tuple[str, NDArray[Any]]:
    """A title, and each node's value of an attribute or of labels. Some may be missing."""
    title = "group"
    if isinstance(groups, str):
        if groups not in graph.attributes:
            has = listing(list(graph.attributes), "attribute") if graph.attributes else "none"
            raise ValueError(f"the graph has no node attribute {quoted(groups)}; it has {has}")
        title, groups = groups, graph.attributes[groups]
    elif (by_name := named_labels(groups)) is not None:
        groups = look_up(by_name, graph.names)
    values = label_array(groups)
    if values.shape != (graph.n_nodes,):
        raise ValueError(f"groups must have shape ({graph.n_nodes},), not {values.shape}")
    if missing(values.tolist()).all():
        raise ValueError("no node of the graph has a group")
    return title, values


def crosstab(graph: Graph, labels: Integers, n_blocks: int, groups: Any) -> pandas.DataFrame:
    import pandas

    title, values = group_values(graph, groups)
    known = ~missing(values.tolist())
    table = pandas.crosstab(labels[known], values[known], rownames=["block"], colnames=[title])
    return table.reindex(pandas.RangeIndex(n_blocks, name="block"), fill_value=0)
