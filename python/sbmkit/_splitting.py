"""The one place where a network is cut into its layers or snapshots."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._columns import names_layers
from sbmkit._network import Network, Split, refuse_edges
from sbmkit._options import LAYERS_OR_TIME, Options, Unsettled
from sbmkit._text import listing
from sbmkit._times import sort_times
from sbmkit._values import Subset, distinct_values, gaps, plain_numbers
from sbmkit.files.names import merge_spellings, unguarded

type Part = tuple[Any, NDArray[np.int32], Network]
"""The key of a layer or snapshot, its nodes among those of the whole, and its own network."""

# Repeated rows in a window are a stream of contacts, whose number says mostly how long one lasted.
_COUNT_REPEATS_IN_TIME = False
_JOINED = "joined the edges of all layers"


def choose_split(network: Network, options: Options) -> None:
    """Leaves `network.split` as the options and the source have it, or None for one graph."""
    title, values = options.split_column, network.split_by
    if not network.has_its_weights:
        titled = map(network.edge_column, filter(names_layers, network.edge_attributes))
        values = next(titled, values)
    has_kinds = not network.is_table and values is not None and len(set(map(str, values))) > 1
    if network.split:
        _check_own_split(network.split, options, has_kinds=has_kinds)
    elif options.weight_columns:
        weights = {title: network.edge_numbers(title) for title in options.weight_columns}
        network.spread({title: np.where(np.isnan(w), 0, w) for title, w in weights.items()})
        options.weight = None
    elif title is not None:
        chosen = values if network.is_table else network.edge_column(title)
        network.split = _split_by(network, chosen, options)
    elif has_kinds or (network.is_table and values is not None):
        if options.weight is False:
            _join(network)
        else:
            network.split = _split_by(network, values, options)
    network.split_by, split = None, network.split
    if options.window is not None and not (split and split.is_time):
        raise ValueError("a window needs time, which names the column or attribute of times")
    if split and split.is_time and has_kinds:
        network.remarks.append(_JOINED)
    if split and title is None and options.window is None:
        _pick_or_join(network, split, options)


def _check_own_split(split: Split, options: Options, *, has_kinds: bool) -> None:
    """The layers that a format declares answer to the title layer, and its times to time."""
    if options.weight_columns or options.layer not in (None, "layer"):
        own = "snapshots" if split.is_time else listing(split.keys, "layer")
        raise ValueError(f"it has the {own} already, which cannot be split further")
    if options.time is not None and not split.is_time:
        raise ValueError(f"it has the {listing(split.keys, 'layer')}, and {LAYERS_OR_TIME}")
    if split.is_time and has_kinds and options.time is None and options.window is None:
        raise Unsettled(
            f"its edges have both kinds and times, and {LAYERS_OR_TIME}",
            ("for snapshots of all kinds together", {"time": "time"}),
            ("to join them all", {"weight": False}),
        )


def _split_by(network: Network, values: Any, options: Options) -> Split:
    if not len(values):
        raise ValueError("there are no edges in it")
    complaint = "has no layer" if options.time is None else "has no time"
    if options.split_column is None:
        complaint += "; give it one, or join all layers with --no-weight (weight=False)"
    refuse_edges(network.names, network.ends, gaps(values), complaint)
    if options.time is not None:
        return Split(*sort_times(values, options.window, network.remarks), is_time=True)
    keys, rows = distinct_values(values)
    if all(isinstance(key, str) for key in keys):
        keys = merge_spellings(unguarded(keys), "layer", network.remarks)
    elif values.dtype.kind == "f":
        keys = plain_numbers(np.array(keys))
    order = list(dict.fromkeys(keys))
    if not getattr(values, "ordered", False):
        order.sort(key=lambda key: (0, key) if isinstance(key, Real) else (1, str(key)))
    place = {key: number for number, key in enumerate(order)}
    rows = np.array([place[key] for key in keys], dtype=np.int32)[rows]
    return Split(order, rows, has_all_nodes=not network.is_table)


def _pick_or_join(network: Network, split: Split, options: Options) -> None:
    """Of layers that the source declares, `weight` may name one, or be False to join them all."""
    names, wanted = list(map(str, split.keys)), str(options.weight_column)
    if options.weight_column is not None and not split.is_time and wanted in names:
        if wanted not in network.edge_attributes:
            network._take(split.rows == names.index(wanted))
            network.split, options.weight = None, None
            if network.weights is not None and (network.weights == 1).all():
                network.weights, network.has_its_weights = None, True
    elif len(names) == 1:
        network.split = None
    elif options.weight is False:
        _join(network)


def _join(network: Network) -> None:
    network.remarks.append(_JOINED)
    network.split, network.weights = None, None if network.weights is None else abs(network.weights)


def cut(network: Network, split: Split, options: Options) -> list[Part]:
    """Each part has the nodes that its rows mention, its members, and all nonrespondents."""
    network.settle_sides(options.bipartite)
    parts = list(_parts(network, split))
    networks = [part for *_, part in parts]
    if not split.is_time:
        for layer in networks:
            layer.is_matrix = layer.is_matrix or layer.lists_all_pairs()
        return parts
    # Snapshots are of one relation, so what is guessed from the rows must hold for them all.
    are_matrices = all(map(Network.lists_all_pairs, networks))
    are_mirrored = all(map(_lists_edges_twice, networks))
    for snapshot in networks:
        snapshot.is_matrix, snapshot.may_be_mirrored = are_matrices, are_mirrored
        snapshot.counts_repeats = _COUNT_REPEATS_IN_TIME
    return parts


def _lists_edges_twice(network: Network) -> bool:
    rows = slice(None) if network.weights is None else abs(network.weights) > 0
    weights = None if network.weights is None else network.weights[rows]
    return _core.graphs.MergedEdges(len(network.names), network.ends[rows], weights, False).mirrored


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
        if len(rows) and np.all(part.directed):  # It stays so if none of its rows is an edge.
            part.directed = True
        if part.weights is not None and not part.weights.all():
            # A loop of weight 0 says only that its node is there.
            part._take((part.weights != 0) | np.not_equal(*part.ends.T))
        yield key, nodes, part
