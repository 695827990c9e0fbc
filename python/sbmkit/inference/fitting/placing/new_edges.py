"""What `place` takes as edges: which names in them are new nodes, and which are mistakes."""

from array import array
from collections.abc import Hashable, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Integers
from sbmkit._network import Network, Split
from sbmkit._objects import holds_layers
from sbmkit._options import Options
from sbmkit._text import listing
from sbmkit._values import Subset
from sbmkit.convert import _origin, _read, as_graph
from sbmkit.files.source import errors_naming
from sbmkit.graph import Graph
from sbmkit.partition import find_nodes
from sbmkit.stacks import Snapshots, Stack
from sbmkit.unobserved import Unobserved


@dataclass(frozen=True, eq=False)
class NewEdges:
    network: Network
    """On the fit's nodes and then the new ones, without the edges between two of the fit's."""
    new_names: list[Hashable]
    given: Network
    """As it was read."""
    places: Integers
    """Of each of its nodes in `network`."""

    @property
    def n_old(self) -> int:
        return len(self.network.names) - len(self.new_names)

    @classmethod
    def of(cls, edges: Any, old: Graph | Stack, others: Sequence[Hashable]) -> NewEdges:
        """Those of `others` that the fit lacks are new nodes too, with or without edges."""
        given = _as_network(edges, old)
        places = find_nodes(old.names, given.names)
        fresh = np.flatnonzero(places < 0)
        new_names = _some(given.names, fresh)
        if given.is_table and not _are_whole(new_names):  # Numbers stay sorted.
            mentions = np.unique(np.append(given.ends, fresh), return_index=True)
            fresh = fresh[np.argsort(mentions[1][mentions[0].searchsorted(fresh)])]
            new_names = _some(given.names, fresh)
        places[fresh] = old.n_nodes + np.arange(len(fresh))
        is_fresh = (find_nodes(old.names, others) < 0) & (find_nodes(new_names, others) < 0)
        new_names += _some(others, np.flatnonzero(is_fresh))
        n_nodes, ends = old.n_nodes + len(new_names), places.astype(np.int32).take(given.ends)
        names = Subset([*old.names, *new_names], np.arange(n_nodes))
        network = replace(given, names=names, ends=ends, attributes={}, sides=None, unobserved=None)
        if unseen := given.unobserved:
            pairs, silent = places[unseen.pairs], places[unseen.nonrespondents]
            pairs = pairs[pairs.max(axis=1) >= old.n_nodes]
            network.unobserved = Unobserved(n_nodes, unseen.directed, None, pairs, silent)
        if not (is_new := np.maximum(*ends.T) >= old.n_nodes).all():
            network._take(is_new)
        return cls(network, new_names, given, places)

    def refuse_unknown(self, has_values: NDArray[np.bool_]) -> None:
        """`has_values` marks the new nodes that have attributes, and so need no edge to the fit."""
        ends, n_old = self.network.ends, self.n_old
        is_known = np.append(np.ones(n_old, dtype=bool), has_values)
        is_among_new = np.minimum(*ends.T) >= n_old
        is_known[np.maximum(*ends.T)[~is_among_new]] = True
        ends = ends.compress(is_among_new, axis=0)
        is_cut_off = np.zeros_like(is_known)
        is_cut_off[ends] = True
        is_cut_off &= steps_from(is_known, ends) < 0
        if is_cut_off.any():
            raise ValueError(
                f"the fit does not know {self._listing(is_cut_off)}, and no path of these edges "
                "leads from there to a node that it knows"
            )
        if not self.given.is_table:
            return
        sources, targets = ends.T
        is_known[sources] = True
        is_known[n_old:] |= self._go_on_counting()
        if not is_known[targets].all():
            is_unknown = np.isin(np.arange(len(is_known)), targets) & ~is_known
            raise ValueError(
                f"an edge leads to the unknown {self._listing(is_unknown)}. A new node must be the "
                "source of an edge, or have one to a fitted node; to take every name as a node, "
                "pass sbmkit.as_graph(edges)"
            )

    def _go_on_counting(self) -> NDArray[np.bool_]:
        """Which new names are whole numbers near the count of nodes, and so no typing errors."""
        if not _are_whole(self.new_names):
            return np.zeros(len(self.new_names), dtype=bool)
        last = self.n_old + 2 * len(self.new_names)
        numbers = np.array(self.new_names)
        return np.asarray((numbers >= 0) & (numbers <= last), dtype=bool)

    def _listing(self, marks: NDArray[np.bool_]) -> str:
        return listing(Subset(self.network.names, np.flatnonzero(marks)), "node")


def _are_whole(names: Sequence[Hashable]) -> bool:
    return set(map(type, names)) == {int}


def _some(names: Any, places: Integers) -> list[Hashable]:
    return names[places].tolist() if isinstance(names, np.ndarray) else list(Subset(names, places))


def steps_from(is_origin: NDArray[np.bool_], ends: NDArray[np.integer]) -> Integers:
    """The number of edges from the nearest origin to each node, or -1 if no path leads there."""
    steps = is_origin.astype(np.int64) - 1
    first, second = ends.T
    while True:
        has_first, has_second = steps[first] >= 0, steps[second] >= 0
        reached = np.concatenate([second[has_first > has_second], first[has_second > has_first]])
        if not len(reached):
            return steps
        steps[reached] = steps.max() + 1
        first, second = (each[~(has_first | has_second)] for each in (first, second))


def _as_network(edges: Any, old: Graph | Stack) -> Network:
    """With a `split` if and only if the fit is of a stack."""
    if edges is None:
        found = Network([], np.empty((0, 2), dtype=np.int32))
    elif isinstance(edges, Stack) or holds_layers(edges):
        graphs: Any = as_graph(edges)
        found, found.split = graphs._rows("the new edges")
        found.attributes = dict(graphs.attributes)
    else:
        with errors_naming(_origin(edges)):
            found = _of_numbers(edges) or _by_slice(edges, old) or _of_any(edges)
        # New nodes on the left and fitted ones on the right are no sign of two sides.
        found.remarks = [remark for remark in found.remarks if "--bipartite" not in remark]
    if isinstance(old, Graph) and found.split:
        raise ValueError("the fit is of one graph, and the new edges have layers or times")
    if isinstance(old, Stack) and not found.split:
        if len(old) > 1 and len(found.ends):
            raise ValueError(
                f"the fit has {listing(list(old), old.noun)}, so the new edges need a column "
                f"{_title(old)!r}; for another title, pass them through sbmkit.as_graph"
            )
        found.split = Split(list(old)[:1], np.zeros(len(found.ends), dtype=np.int32))
    return found


def _of_any(edges: Any) -> Network:
    """Rows of two or three values are edges, even where they could be a matrix."""
    is_array = isinstance(edges, list | tuple | set | np.ndarray)
    first = next(iter(edges), ()) if is_array and np.iterable(edges) else ()
    is_list = isinstance(first, Sized) and len(first) in (2, 3)
    found = _read(edges, Options(format="edgelist" if is_list else None, has_new_nodes=True))
    found.is_table |= is_list
    return found


def _by_slice(edges: Any, old: Graph | Stack) -> Network | None:
    """None unless the fit is of a stack, and the edges have a column with its title."""
    if isinstance(old, Stack):
        options: dict[str, Any] = {_title(old): _title(old)}
        with suppress(ValueError):
            return _read(edges, Options(**options, has_new_nodes=True))
    return None


def _title(stack: Stack) -> str:
    return "time" if isinstance(stack, Snapshots) else "layer"


def _of_numbers(edges: Any) -> Network | None:
    """Pairs of whole numbers, which are names here. `as_graph` would take them for indices."""
    pairs = None
    if isinstance(edges, list | tuple | set):
        with suppress(TypeError, OverflowError):
            if set(map(len, edges)) <= {2}:
                pairs = np.asarray(array("q", list(chain.from_iterable(edges)))).reshape(-1, 2)
    elif type(edges) is np.ndarray and edges.shape[1:] == (2,):
        is_whole = edges.dtype.kind == "f" and (abs(edges) < 2**53).all() and not (edges % 1).any()
        pairs = edges.astype(np.int64) if is_whole else edges
    elif list(getattr(edges, "columns", ())) == ["source", "target"] and hasattr(edges, "iloc"):
        pairs = edges.to_numpy() if len(edges) else np.empty((0, 2), dtype=np.int64)
    if pairs is None or not np.can_cast(pairs.dtype, np.int64):
        return None
    ends: NDArray[np.integer]
    if pairs.size and pairs.min() >= 0 and pairs.max() < 8 * pairs.size:  # Quicker than sorting.
        is_used = np.zeros(int(pairs.max()) + 1, dtype=bool)
        is_used[pairs] = True
        names, ends = np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1).take(pairs)
    else:
        names, ends = np.unique(pairs, return_inverse=True)
    return Network(cast(Any, names), ends.reshape(-1, 2), is_table=True)
