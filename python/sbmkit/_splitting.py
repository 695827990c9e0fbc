"""The one place where a network is cut into its layers or snapshots."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._columns import names_layers
from sbmkit._network import Network, Split, refuse_edges
from sbmkit._options import LAYERS_OR_TIME, Options
from sbmkit._times import sort_times
from sbmkit._values import Subset, as_numbers, distinct_values, gaps, plain_numbers

type Part = tuple[Any, NDArray[np.int32], Network]
"""The key of a layer or snapshot, its nodes among those of the whole, and its own network."""

# Repeated rows in a window are a stream of contacts, whose number says mostly how long one lasted.
_COUNT_REPEATS_IN_TIME = False


def choose_split(network: Network, options: Options) -> None:
    """Leaves `network.split` as the options and the source have it, or None for one graph."""
    if options.weight_columns and network.split is None:
        weights = {title: network.edge_numbers(title) for title in options.weight_columns}
        network.spread({title: np.where(gaps(w), 0, w) for title, w in weights.items()})
        options.weight = None
    elif options.weight_columns:
        raise ValueError("it has layers or snapshots already, so weight must be one attribute")
    title = options.split_column
    declared = network.split and ("time" if network.split.is_time else "layer")
    if title is not None and (title != declared or title in network.edge_attributes):
        if declared and network.split and network.split.is_time != (options.time is not None):
            raise ValueError(f"it has {declared}s of its own, and {LAYERS_OR_TIME}")
        network.split_by = network.split_by if network.is_table else network.edge_column(title)
        network.edge_attributes.pop(str(title), None)
    elif not declared and not network.has_its_weights:
        for title in filter(names_layers, network.edge_attributes):
            network.split_by = network.edge_attributes[title]
    if network.split_by is not None:
        network.split = _split_by(network, options)
    if options.window is not None and not (network.split and network.split.is_time):
        raise ValueError("a window needs time, which names the column or attribute of times")
    if network.split and options.split_column is None:
        _choose_among_declared(network, network.split, options)


def _split_by(network: Network, options: Options) -> Split:
    values, network.split_by, is_time = network.split_by, None, options.time is not None
    if not len(values):
        raise ValueError("there are no edges in it")
    if options.weight is False and options.split_column is None:
        return Split([0, 1], np.zeros(len(values), dtype=np.int8))  # They are to be joined.
    complaint = "has no time" if is_time else "has no layer"
    refuse_edges(network.names, network.ends, gaps(values), complaint)
    if is_time:
        return Split(*sort_times(values, options.window, network.remarks), is_time=True)
    keys, rows = distinct_values(values)
    if (numbers := as_numbers(np.array(keys))) is not None and values.dtype.kind == "f":
        keys = plain_numbers(numbers)
    order = list(range(len(keys)))
    if not getattr(values, "ordered", False):
        order.sort(key=lambda place: (isinstance(keys[place], str), _sortable(keys[place])))
    keys, rows = [keys[place] for place in order], np.argsort(order)[rows]
    return Split(keys, rows, has_all_nodes=not network.is_table)


def _sortable(key: Any) -> tuple[float, str]:
    return (key, "") if isinstance(key, int | float) else (0, str(key))


def _choose_among_declared(network: Network, split: Split, options: Options) -> None:
    """`weight` may name one relation, or be False to join them all."""
    if options.weight in split.keys and isinstance(options.weight, str):
        if options.weight not in network.edge_attributes:
            network._take(split.rows == split.keys.index(options.weight))
            network.split, options.weight = None, None
            if network.weights is not None and (network.weights == 1).all():
                network.weights, network.has_its_weights = None, True
    elif options.weight is False and options.window is None:
        network.split = None
        if len(split.keys) > 1:
            network.remarks.append(
                f"joined the edges of all {'times' if split.is_time else 'layers'}"
            )
            network.weights = None if network.weights is None else abs(network.weights)
    elif len(split.keys) < 2 and options.window is None:
        network.split = None


def cut(network: Network, split: Split, options: Options) -> list[Part]:
    """Each part has the nodes that its rows mention, its members, and all nonrespondents."""
    network.settle_sides(options.bipartite)
    parts = list(_parts(network, split))
    if split.is_time:
        _read_alike([part for *_, part in parts])
    return parts


def _parts(network: Network, split: Split) -> Iterator[Part]:
    _core.graphs.require_memory(40.0 * len(network.ends) + 4e3 * len(split.keys), "this graph")
    small = split.rows.astype(np.min_scalar_type(len(split.keys)))  # These sort in linear time.
    order = np.argsort(small, kind="stable")
    bounds = np.bincount(small, minlength=len(split.keys)).cumsum()
    everyone = np.arange(len(network.names), dtype=np.int32)
    place = everyone.copy()
    silent = np.array(network.nonrespondents, dtype=np.int32)
    for number, (key, rows) in enumerate(
        zip(split.keys, np.split(order, bounds[:-1]), strict=True)
    ):
        part = replace(network, attributes={}, remarks=[], notes=[], split=None)
        part._take(rows)
        nodes = everyone
        if not split.has_all_nodes:
            mentions = [part.ends.ravel(), silent, *split.members[number : number + 1]]
            nodes = np.sort(np.concatenate(mentions, dtype=np.int32))
            nodes = nodes[np.diff(nodes, prepend=-1) > 0]
            place[nodes] = np.arange(len(nodes))
        part.names, part.ends = Subset(network.names, nodes), place.take(part.ends)
        part.nonrespondents = place[silent].tolist()
        part.sides = None if network.sides is None else network.sides[nodes]
        part.unobserved = network.unobserved.among(nodes) if network.unobserved else None
        if part.weights is not None and not part.weights.all():
            # A loop of weight 0 says only that its node is there.
            part._take((part.weights != 0) | np.not_equal(*part.ends.T))
        yield key, nodes, part


def _read_alike(snapshots: list[Network]) -> None:
    """They are of one relation, so what is guessed from the rows must hold for them all."""
    lists_cells = all(part.lists_all_pairs() for part in snapshots)
    is_mirrored = all(
        _core.graphs.MergedEdges(len(part.names), part.ends, None, False).mirrored
        for part in snapshots
    )
    has_arcs = any(np.any(part.directed) for part in snapshots)
    for part in snapshots:
        part.among_arcs = has_arcs
        part.counts_repeats, part.may_be_mirrored = _COUNT_REPEATS_IN_TIME, is_mirrored
        part.is_matrix, part.may_list_cells = lists_cells, False
