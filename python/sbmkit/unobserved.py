"""The pairs of a graph that are neither edges nor known absences."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit import _core
from sbmkit._arguments import Integers


class Unobserved:
    """An immutable set of pairs, ordered if `directed`, in which a nonrespondent is one entry.

    A nonrespondent stands for all arcs out of it, or if undirected for its pairs with the other
    nonrespondents. Only pairs that could be joined count: no loops, and none within a side.
    """

    nonrespondents: NDArray[np.int32]
    """Sorted node indices."""
    pairs: NDArray[np.int32]
    """(k, 2), sorted and distinct as a graph's edges are. No nonrespondent implies any of them."""

    def __init__(
        self,
        n_nodes: int,
        directed: bool = False,
        sides: NDArray[Any] | None = None,
        pairs: ArrayLike = (),
        nonrespondents: ArrayLike = (),
    ) -> None:
        self.n_nodes, self.directed, self.sides = n_nodes, directed, sides
        self.pairs = np.empty((0, 2), dtype=np.int32)
        self.nonrespondents = np.empty(0, dtype=np.int32)
        if np.size(nonrespondents):
            nodes = np.unique(nonrespondents).astype(np.int32)
            self.nonrespondents = nodes[self._partners(nodes) > 0]
        if np.size(pairs):
            ends = np.asarray(pairs)
            keys = np.unique(self._keys(ends[self._joinable(ends) & ~self._implied(ends)]))
            self.pairs = np.column_stack(np.divmod(keys, n_nodes)).astype(np.int32)
            self.nonrespondents = self._whole_rows() if directed else self._whole_square()
            self.pairs = self.pairs[~self._implied(self.pairs)]
        self.pairs.setflags(write=False)
        self.nonrespondents.setflags(write=False)

    @cached_property
    def count(self) -> int:
        """Of all unobserved pairs, those of the nonrespondents included."""
        implied = int(self._partners(self.nonrespondents).sum())
        return len(self.pairs) + (implied if self.directed else implied // 2)

    def __bool__(self) -> bool:
        return bool(len(self.pairs) or len(self.nonrespondents))

    def contains(self, ends: ArrayLike) -> NDArray[np.bool_]:
        """Whether each of (m, 2) pairs of node indices is unobserved."""
        ends = np.asarray(ends, dtype=np.int64).reshape(-1, 2)
        found = self._implied(ends)
        if len(self.pairs):
            keys, listed = self._keys(ends), self._listed_keys
            found |= listed.take(listed.searchsorted(keys), mode="clip") == keys
        return found

    def all_pairs(self) -> NDArray[np.int32]:
        """Sorted as `pairs` are, with those of the nonrespondents spelt out."""
        _core.graphs.require_memory(64.0 * self.count, "the list of unobserved pairs")
        keys = [self._listed_keys]
        if len(self.nonrespondents):
            targets = np.arange(self.n_nodes) if self.directed else self.nonrespondents
            for sources, partners in self._across(self.nonrespondents, targets):
                compare = np.not_equal if self.directed else np.less
                grid = np.add.outer(sources.astype(np.int64) * self.n_nodes, partners)
                keys.append(grid[compare.outer(sources, partners)])
        ends = np.divmod(np.sort(np.concatenate(keys)), max(self.n_nodes, 1))
        return np.column_stack(ends).astype(np.int32)

    def per_node(self) -> Integers:
        """The number of unobserved pairs at each node; if directed, of arcs out of it."""
        ends = self.pairs[:, 0] if self.directed else self.pairs.ravel()
        counts = np.bincount(ends, minlength=self.n_nodes)
        counts[self.nonrespondents] += self._partners(self.nonrespondents)
        return counts

    def at_each_node(self) -> Integers:
        """The number of unobserved pairs at each node, in and out together."""
        counts = self.per_node()
        if self.directed:
            nodes, silent = np.arange(self.n_nodes), self.nonrespondents
            counts += np.bincount(self.pairs[:, 1], minlength=self.n_nodes)
            for sources, targets in self._across(silent, nodes):
                counts[targets] += len(sources) - np.isin(targets, sources)
        return counts

    def between(self, labels: Integers, first: Integers, second: Integers) -> Integers:
        """The number of ordered pairs from group `first` to group `second`, which broadcast.

        Without directions, a pair counts once in each order.
        """
        silent = self.nonrespondents
        targets = np.arange(self.n_nodes) if self.directed else silent
        counts = pairs_between(silent, targets, self.sides, labels, first, second)
        if len(self.pairs):
            width = int(max(labels.max(), first.max(initial=0), second.max(initial=0))) + 1
            ends = labels[self.pairs]
            ends = ends if self.directed else np.vstack([ends, ends[:, ::-1]])
            cells, listed = np.unique(pair_keys(ends, width, True), return_counts=True)
            wanted = first.astype(np.int64) * width + second
            at = np.minimum(cells.searchsorted(wanted), len(cells) - 1)
            counts += listed[at] * (cells[at] == wanted)
        return counts

    def joined(self) -> Unobserved:
        """Of the undirected graph of joined pairs: those that were observed in neither way."""
        if not self.directed:
            return self
        neither = self.pairs[self.contains(self.pairs[:, ::-1])]
        return Unobserved(self.n_nodes, False, self.sides, neither, self.nonrespondents)

    @cached_property
    def n_one_way(self) -> int:
        """The number of pairs that were observed in one direction and not in the other."""
        return self.count - 2 * self.joined().count if self and self.directed else 0

    def both_ways(self) -> Unobserved:
        """Of the directed graph that has each edge as an arc each way."""
        if self.directed:
            return self
        pairs = self.all_pairs()
        return Unobserved(self.n_nodes, True, self.sides, np.vstack([pairs, pairs[:, ::-1]]))

    def among(self, nodes: NDArray[np.integer]) -> Unobserved:
        """Of the graph on these distinct nodes, numbered in their order."""
        place = places(nodes, self.n_nodes)
        pairs, silent = place[self.pairs], place[self.nonrespondents]
        sides = None if self.sides is None else self.sides[nodes]
        return Unobserved(
            len(nodes), self.directed, sides, pairs[(pairs >= 0).all(axis=1)], silent[silent >= 0]
        )

    def __eq__(self, other: object) -> bool:
        """As sets of pairs: two undirected nonrespondents equal the one pair between them."""
        if not isinstance(other, Unobserved):
            return NotImplemented
        if not (self and other):
            return not (self or other)
        return (
            self.directed == other.directed
            and np.array_equal(self.per_node(), other.per_node())
            and bool(self.contains(other.pairs).all() and other.contains(self.pairs).all())
        )

    def __hash__(self) -> int:
        return hash(self.count)

    @cached_property
    def _listed_keys(self) -> Integers:
        return self._keys(self.pairs)

    def _keys(self, ends: NDArray[np.integer]) -> Integers:
        return pair_keys(ends, self.n_nodes, self.directed)

    def _joinable(self, ends: NDArray[np.integer]) -> NDArray[np.bool_]:
        differ: NDArray[np.bool_] = np.not_equal(
            *(ends if self.sides is None else self.sides[ends]).T
        )
        return differ

    def _implied(self, ends: NDArray[np.integer]) -> NDArray[np.bool_]:
        if not len(self.nonrespondents):
            return np.zeros(len(ends), dtype=bool)
        silent = np.isin(ends, self.nonrespondents)
        return self._joinable(ends) & silent[:, 0] & (self.directed or silent[:, 1])

    def _across(
        self, sources: NDArray[np.integer], targets: NDArray[np.integer]
    ) -> list[tuple[NDArray[np.integer], NDArray[np.integer]]]:
        """Split so that each part's sources could be joined to its targets."""
        if (sides := self.sides) is None:
            return [(sources, targets)]
        return [(sources[sides[sources] == s], targets[sides[targets] != s]) for s in (0, 1)]

    def _partners(self, nodes: NDArray[np.integer]) -> Integers:
        """How many pairs each of these would leave unobserved, were they the nonrespondents."""
        if self.sides is None:
            return np.full(len(nodes), (self.n_nodes if self.directed else len(nodes)) - 1)
        sizes = np.bincount(self.sides if self.directed else self.sides[nodes], minlength=2)
        return sizes[1 - self.sides[nodes]]

    def _whole_rows(self) -> NDArray[np.int32]:
        sources, listed = np.unique(self.pairs[:, 0], return_counts=True)
        return np.union1d(self.nonrespondents, sources[listed == self._partners(sources)])

    def _whole_square(self) -> NDArray[np.int32]:
        """The nodes with the most unobserved pairs, if no pair among them was observed.

        A lone pair does not make two nonrespondents, nor do whole rows of a bipartite matrix.
        """
        counts = self.per_node()
        nodes = np.flatnonzero(counts)
        if self.sides is None:
            nodes = nodes[np.argsort(-counts[nodes], kind="stable")]
            nodes = np.sort(nodes[counts[nodes] >= np.arange(len(nodes))])
        elif (np.bincount(self.sides[nodes], minlength=2) == np.bincount(self.sides)).any():
            return self.nonrespondents
        partners = self._partners(nodes)
        inside = np.isin(self.pairs, nodes).all(axis=1).sum()
        whole = (
            len(nodes) > 0
            and partners.min() > 1
            and np.isin(self.nonrespondents, nodes).all()
            and partners.sum() == 2 * inside + self._partners(self.nonrespondents).sum()
        )
        return nodes.astype(np.int32) if whole else self.nonrespondents


def pairs_between(
    sources: NDArray[np.integer],
    targets: NDArray[np.integer],
    sides: NDArray[Any] | None,
    labels: Integers,
    first: Integers,
    second: Integers,
) -> Integers:
    """The ordered pairs that could be joined, from the `sources` in group `first` to the `targets`
    in group `second`. Every source is among the targets."""
    width = int(max(first.max(initial=0), second.max(initial=0))) + 1

    def sizes(nodes: NDArray[np.integer]) -> Integers:
        return np.bincount(labels[nodes], minlength=width)

    counts: Integers
    if sides is None:
        counts = sizes(sources)[first] * (sizes(targets)[second] - (first == second))
        return counts
    forth, back = (
        sizes(sources[sides[sources] == side])[first]
        * sizes(targets[sides[targets] != side])[second]
        for side in (0, 1)
    )
    return forth + back


def pair_keys(ends: NDArray[np.integer], n_nodes: int, ordered: bool) -> Integers:
    """A number for each pair, which sorts them as a graph's edges are."""
    first, second = ends.astype(np.int64).T
    if not ordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    keys: Integers = first * n_nodes + second
    return keys


def places(nodes: NDArray[np.integer], n_nodes: int) -> Integers:
    """Where each node stands in `nodes`, or -1."""
    place = np.full(n_nodes, -1)
    place[nodes] = np.arange(len(nodes))
    return place
