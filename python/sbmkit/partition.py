"""Labels as users give them, in node order or by node name, turned into block indices."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import compress
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit._arguments import Integers
from sbmkit._text import listing, same_spelling
from sbmkit._values import missing, objects
from sbmkit.graph import Graph

type LabelsLike = ArrayLike | Mapping[Any, Hashable] | Sequence[Hashable | Set[Any]]


def block_indices(graph: Graph, labels: LabelsLike, n_blocks: int | None = None) -> Integers:
    """Each node's block, from labels in node order, a mapping by node name, or sets of names.

    With `n_blocks`, the labels must be the indices of a model's blocks. Without it they may be
    anything, and are numbered from 0 in sorted order.
    """
    values = labels_in_order(graph, labels)
    if n_blocks is None:
        return number_labels(values)
    if values.dtype.kind == "U" or not np.isin(values, np.arange(n_blocks)).all():
        raise ValueError(f"labels must be block indices from 0 to {n_blocks - 1}")
    return values.astype(np.int64)


def labels_in_order(graph: Graph, labels: LabelsLike) -> NDArray[Any]:
    if (by_name := named_labels(labels)) is not None:
        found = look_up(by_name, graph.names)
        if not (absent := unlabelled(graph.names, found)):
            labels = found
        elif not _has_default_index(labels):
            raise ValueError(f"there is no label for {listing(absent, 'node')}")
    values = label_array(labels)
    if values.shape != (graph.n_nodes,):
        raise ValueError(f"labels must have shape ({graph.n_nodes},), not {values.shape}")
    return values


def some_labels_in_order(graph: Graph, labels: LabelsLike) -> NDArray[Any]:
    """The same, with None or NaN for a node that has none."""
    if (by_name := named_labels(labels)) is None:
        return labels_in_order(graph, labels)
    may_be_in_order = _has_default_index(labels) and len(label_array(labels)) == graph.n_nodes
    if may_be_in_order and (find_nodes(range(graph.n_nodes), graph.names) < 0).any():
        return label_array(labels)
    return objects(look_up(by_name, graph.names))


def node_indices(graph: Graph, names: Sequence[Any], argument: str) -> Integers:
    """The index of each named node. Files do not tell 7 from "7", so either finds the other."""
    try:
        found = find_nodes(graph.names, names)
    except TypeError:
        raise TypeError(f"{argument} must hold node names, such as numbers or texts") from None
    if absent := list(compress(names, (found < 0).tolist())):
        raise ValueError(f"{argument} names {listing(absent, 'node')}, which the graph lacks")
    return found


def find_nodes(own: Sequence[Hashable], names: Sequence[Any] | NDArray[np.int64]) -> Integers:
    """The place of each name among `own`, or -1."""
    is_run = isinstance(own, range) and own.step == 1
    if is_run and (isinstance(names, np.ndarray) or set(map(type, names)) <= {int}):
        with suppress(OverflowError):
            places = np.asarray(names, dtype=np.int64) - cast(range, own).start
            return np.where((places >= 0) & (places < len(own)), places, -1)
    names = names.tolist() if isinstance(names, np.ndarray) else names
    found = look_up(dict(zip(own, range(len(own)), strict=True)), names) if len(names) else []
    return np.array([-1 if place is None else place for place in found], dtype=np.int64)


def is_series(labels: Any) -> bool:
    return hasattr(labels, "iloc") and labels.ndim == 1


def _has_default_index(labels: Any) -> bool:
    return is_series(labels) and list(labels.index) == list(range(len(labels)))


def named_labels(labels: Any) -> Mapping[Any, Hashable] | None:
    """Labels by node name from a mapping, a pandas Series or sets of names; otherwise None."""
    if isinstance(labels, np.ndarray):
        return None
    if isinstance(labels, Mapping):
        return labels
    if is_series(labels):
        pairs = list(labels.dropna().items())
    elif isinstance(labels, Sequence) and labels and isinstance(labels[0], Set):
        pairs = [(name, block) for block, members in enumerate(labels) for name in members]
    else:
        return None
    by_name: dict[Hashable, Hashable] = {}
    for name, label in pairs:
        if by_name.setdefault(name, label) != label:
            raise ValueError(f"{listing([name], 'node')} is in two groups")
    return by_name


def look_up(labels: Mapping[Any, Hashable], names: Collection[Hashable]) -> list[Any]:
    """The label of each name, or None. Files do not tell 7 from "7", so either finds the other."""
    found = list(map(labels.get, names))
    if type(None) in map(type, found) and {*map(type, labels), *map(type, names)} != {int}:
        exact = set(names)
        by_text = {_plain(name): label for name, label in labels.items() if name not in exact}
        found = [
            by_text.get(_plain(name)) if label is None else label
            for name, label in zip(names, found, strict=True)
        ]
    return found


def _plain(name: Hashable) -> str:
    return same_spelling(name).strip()


def unlabelled(names: Iterable[Hashable], labels: Collection[Any]) -> list[Hashable]:
    return list(compress(names, missing(labels).tolist()))


def label_array(labels: Any) -> NDArray[Any]:
    """A flat array, without NumPy's habit of turning [1, "1"] into two equal strings."""
    if isinstance(labels, list | tuple):
        if set(map(type, labels)) <= {int, bool}:
            with suppress(OverflowError):
                return np.fromiter(labels, dtype=np.int64, count=len(labels))
        return np.fromiter(labels, dtype=object, count=len(labels))
    values = np.asarray(labels)
    if values.ndim != 1:
        raise ValueError(
            "labels must be one value for each node, or a mapping from node name to label, "
            f"not a {type(labels).__name__} of shape {values.shape}"
        )
    return values


def number_labels(values: NDArray[Any]) -> Integers:
    """Labels numbered from 0, in sorted order if they have one."""
    if values.dtype.kind in "iub":
        return np.unique(values, return_inverse=True)[1]
    items = values.tolist()
    try:
        distinct = list(dict.fromkeys(items))
    except TypeError as error:
        raise TypeError(f"each label must be a number or a text ({error})") from None
    if missing(distinct).any():
        absent = unlabelled(range(len(items)), items)
        raise ValueError(f"there is no label at {listing(absent, 'position')}")
    try:
        distinct = sorted(distinct)
    except TypeError:
        distinct = sorted(distinct, key=str)
    number = {label: index for index, label in enumerate(distinct)}
    return np.fromiter(map(number.__getitem__, items), dtype=np.int64, count=len(items))
