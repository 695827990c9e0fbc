"""A result as a reader meets it: its levels, who stands for each group, and how they are joined."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.inference.tables import block_sides

# A node may stand for its group if it is this certain, as a share of the group's most certain.
_SURE_ENOUGH = 0.9


class Blocks(Protocol):
    """What an outline reads of a result."""

    @property
    def graph(self) -> Graph: ...
    @property
    def n_blocks(self) -> int: ...
    @property
    def labels(self) -> Integers: ...
    @property
    def certainty(self) -> Floats: ...
    @property
    def _noun(self) -> str: ...
    @property
    def _groups_without_edges(self) -> list[int]: ...
    @property
    def _leading(self) -> Blocks: ...
    def _certainty_within(self, groups: Integers) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Links:
    """The edges between groups, for each pair that has any. Without directions, source ≤ target."""

    sources: Integers
    targets: Integers
    counts: Integers

    @classmethod
    def between(cls, graph: Graph, labels: Integers) -> Links:
        first, second = labels.astype(np.int32)[graph.edges].T
        if not graph.directed:
            first, second = np.minimum(first, second), np.maximum(first, second)
        width = int(labels.max()) + 1
        cells, counts = np.unique(first * np.int64(width) + second, return_counts=True)
        return cls(cells // width, cells % width, counts)

    def __getitem__(self, chosen: np.ndarray) -> Links:
        return Links(self.sources[chosen], self.targets[chosen], self.counts[chosen])


@dataclass(frozen=True, eq=False)
class Level:
    """The blocks, at height 0, or the groups of them at some height above."""

    result: Blocks
    height: int
    of_blocks: Integers
    """The group of each block, which never decreases."""

    @property
    def noun(self) -> str:
        return "group" if self.height else self.result._noun

    @property
    def count(self) -> int:
        return int(self.of_blocks[-1]) + 1

    @cached_property
    def labels(self) -> Integers:
        return self.of_blocks[self.result.labels]

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.labels, minlength=self.count)

    @cached_property
    def first_blocks(self) -> Integers:
        """Group g holds the blocks from item g up to item g + 1."""
        return np.searchsorted(self.of_blocks, np.arange(self.count + 1))

    @cached_property
    def certainty(self) -> Floats:
        """Each node's probability of being in its group."""
        result = self.result
        return result._certainty_within(self.of_blocks) if self.height else result.certainty

    @cached_property
    def sides(self) -> Integers | None:
        return block_sides(self.result.graph, self.labels, self.count)

    @cached_property
    def shares(self) -> Floats:
        """Of the nodes on each group's own side, so that a large side does not dwarf the other."""
        sides = np.zeros(self.count, dtype=np.int64) if self.sides is None else self.sides
        return self.sizes / np.maximum(np.bincount(sides, self.sizes), 1)[sides]

    @cached_property
    def links(self) -> Links:
        return Links.between(self.result.graph, self.labels)

    def block_range(self, group: int) -> str:
        first, last = self.first_blocks[group], self.first_blocks[group + 1] - 1
        return f"{first}-{last}" if first < last else str(first)

    def leaders(self, most: int) -> list[list[int]]:
        """For each group, the best-connected of the nodes that surely belong to it."""
        surest = np.zeros(self.count)
        np.maximum.at(surest, self.labels, self.certainty)
        doubtful = self.certainty < _SURE_ENOUGH * surest[self.labels]
        order = np.lexsort((-self.result.graph.degrees, doubtful, self.labels))
        return [nodes[:most].tolist() for nodes in np.split(order, np.cumsum(self.sizes)[:-1])]

    def partners(self, most: int) -> list[list[tuple[str, int, float]]]:
        """Where most edges of each group go: a preposition, a group, and the share of its edges.

        An edge inside a group counts for both of its ends.
        """
        links, directed = self.links, self.result.graph.directed
        inside = links.sources == links.targets
        owners = np.concatenate([links.sources, links.targets[~inside]])
        others = np.concatenate([links.targets, links.sources[~inside]])
        ends = np.concatenate([links.counts * (1 + inside), links.counts[~inside]])
        shares = ends / np.bincount(owners, ends)[owners]
        order = np.lexsort((-ends, owners))
        ranks = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
        found: list[list[tuple[str, int, float]]] = [[] for _ in range(self.count)]
        for entry in order[ranks < most].tolist():
            word = ("to" if entry < len(inside) else "from") if directed else "with"
            word = "inside" if owners[entry] == others[entry] else word
            found[owners[entry]].append((word, int(others[entry]), float(shares[entry])))
        return found


def levels_of(result: Blocks) -> list[Level]:
    """Finest first. A result without a hierarchy has its blocks alone."""
    levels = [Level(result, 0, np.arange(result.n_blocks))]
    for height, labels in enumerate(getattr(result, "hierarchy", [])[1:], start=1):
        groups = np.zeros(result.n_blocks, dtype=np.int64)
        groups[result.labels] = labels
        # An empty block goes with the one before it.
        levels.append(Level(result, height, np.maximum.accumulate(groups)))
    return levels


def doubtful_nodes(result: Blocks, most: int, *, below: float) -> list[int]:
    """Least certain first. Nothing is known of a node without an edge, so those are left out."""
    nodes = np.flatnonzero((result.certainty < below) & (result.graph.degrees > 0))
    return nodes[np.argsort(result.certainty[nodes], kind="stable")[:most]].tolist()
