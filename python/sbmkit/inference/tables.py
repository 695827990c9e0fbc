"""Tables with a row for each block."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._text import listing, quoted
from sbmkit._values import missing
from sbmkit.graph import Graph
from sbmkit.inference.ties import edge_scale, ordered_pairs
from sbmkit.partition import label_array, look_up, named_labels

if TYPE_CHECKING:
    import pandas


def block_columns(
    graph: Graph, labels: Integers, certainty: Floats, n_blocks: int
) -> dict[str, NDArray[Any]]:
    """Counts and densities. What a block has too few nodes or observed pairs for is NaN.

    Mean degrees and strengths are scaled up for the pairs that were not observed.
    """
    sizes, blocks = np.bincount(labels, minlength=n_blocks), np.arange(n_blocks)
    first, second = labels.astype(np.int32)[graph.edges].T
    within = first == second

    def at_ends(values: NDArray[Any] | None) -> Floats:
        sums = np.bincount(first, values, n_blocks) + np.bincount(second, values, n_blocks)
        return sums.astype(np.float64)

    inner = np.bincount(first[within], minlength=n_blocks)
    outer = at_ends(None).astype(np.int64) - 2 * inner
    ways, sides = 1 + graph.directed, block_sides(graph, labels, n_blocks)
    others = (
        graph.n_nodes - 1 if sides is None else np.bincount(sides[labels], minlength=2)[1 - sides]
    )
    # A pair inside a block is at two of its nodes, as an edge is.
    pairs = ways * sizes * others
    unseen = np.bincount(labels, graph._unobserved.at_each_node(), n_blocks)
    inner_pairs = ways * ordered_pairs(graph, labels, blocks, blocks)[1]
    scale = edge_scale(graph, labels)
    with np.errstate(invalid="ignore", divide="ignore"):
        columns: dict[str, NDArray[Any]] = {} if sides is None else {"side": sides}
        columns |= {
            "nodes": sizes,
            "certainty": np.bincount(labels, certainty, n_blocks) / sizes,
            "mean_degree": at_ends(scale) / sizes,
            "edges_inside": inner,
            "edges_out": outer,
            "density_inside": 2 * inner / inner_pairs,
            "density_out": outer / (pairs - unseen - inner_pairs),
        }
        if graph.directed:
            columns["mean_out_degree"] = np.bincount(first, scale, n_blocks) / sizes
            columns["mean_in_degree"] = np.bincount(second, scale, n_blocks) / sizes
        if graph.weights is not None:
            columns["mean_weight_inside"] = at_ends(graph.weights * within) / (2 * inner)
            columns["mean_weight_out"] = at_ends(graph.weights * ~within) / outer
            columns["mean_strength"] = at_ends(graph.weights * scale) / sizes
        if graph._unobserved:
            columns["share_unobserved"] = unseen / pairs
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
