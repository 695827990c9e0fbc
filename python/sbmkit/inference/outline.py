"""A result as a reader meets it: its levels, who stands for each group, and how they are joined."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._text import shortened
from sbmkit.attributes import Attribute
from sbmkit.graph import Graph
from sbmkit.inference.tables import block_sides
from sbmkit.inference.ties import Links, is_by_pair, weight_text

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
    def _used_attributes(self) -> tuple[Attribute, ...]: ...
    @property
    def _idle_attributes(self) -> set[str]: ...
    @property
    def _leading(self) -> Blocks: ...
    def _certainty_within(self, groups: Integers) -> Floats: ...


class Run(Blocks, Protocol):
    @property
    def method(self) -> str: ...
    @property
    def seed(self) -> int: ...
    @property
    def _leading(self) -> Run: ...


def placed(result: Blocks) -> NDArray[np.bool_]:
    """Whether anything bears out each node's block: an edge, or an attribute that the fit used."""
    found, idle = result.graph.degrees > 0, result._idle_attributes
    for attribute in result._used_attributes:
        found |= attribute.known & (attribute.name not in idle)
    return found


@dataclass(frozen=True, eq=False)
class Level:
    """The blocks, at height 0, or the groups of them at some height above."""

    result: Blocks
    height: int
    of_blocks: Integers
    """The group of each block. It never decreases, unless the blocks' numbers were given."""

    @property
    def noun(self) -> str:
        return "group" if self.height else self.result._noun

    @property
    def count(self) -> int:
        return int(self.of_blocks.max()) + 1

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
        blocks = np.flatnonzero(self.of_blocks == group)
        runs = np.split(blocks, np.flatnonzero(np.diff(blocks) > 1) + 1)
        texts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
        return shortened(", ".join(texts))

    def leaders(self, most: int) -> list[list[int]]:
        """For each group, the best-connected or most telling of the nodes that surely belong."""
        surest = np.zeros(self.count)
        np.maximum.at(surest, self.labels, self.certainty)
        doubtful = self.certainty < _SURE_ENOUGH * surest[self.labels]
        graph = self.result.graph
        marks = [] if graph.weights is None else [-self._telling_weight()]
        order = np.lexsort((-graph._prominence, *marks, doubtful, self.labels))
        return [nodes[:most].tolist() for nodes in np.split(order, np.cumsum(self.sizes)[:-1])]

    def _telling_weight(self) -> Floats:
        """Each node's term of the mutual information between the groups at the ends of the weight.

        So weight counts as far as it goes where its group's goes, and not where everyone's does.
        """
        graph = self.result.graph
        assert graph.weights is not None
        ends = np.vstack([graph.edges, graph.edges[:, ::-1]])
        sizes = np.tile(np.abs(graph.weights), 2)
        own, other = self.labels[ends].T
        cells = np.unique(own * self.count + other, return_inverse=True)[1]
        totals = np.bincount(own, sizes)
        # The weight of a bipartite network can only go to the other side.
        reach = sizes.sum() / (1 if graph.sides is None else 2)
        lift = np.bincount(cells, sizes)[cells] / totals[own] * (reach / totals[other])
        terms = np.bincount(ends[:, 0], sizes * np.log(lift).round(9), graph.n_nodes)
        return np.where(graph.degrees > 0, terms, -np.inf)

    def partners(self, most: int) -> list[list[tuple[str, int, str]]]:
        """Each group's heaviest ties: a preposition, a group, and a share or a mean weight.

        In a share, an edge inside a group counts for both of its ends.
        """
        links, graph = self.links, self.result.graph
        directed, by_pair = graph.directed, is_by_pair(graph)
        inside = links.sources == links.targets
        owners = np.concatenate([links.sources, links.targets[~inside]])
        others = np.concatenate([links.targets, links.sources[~inside]])
        ends = np.concatenate(
            [links.amounts * (1 + inside * (not by_pair)), links.amounts[~inside]]
        )
        totals = np.bincount(owners, ends)
        order = np.lexsort((-np.abs(ends), owners))
        ordered = owners[order]
        firsts = np.searchsorted(ordered, ordered)
        ranks = np.arange(len(order)) - firsts
        found: list[list[tuple[str, int, str]]] = [[] for _ in range(self.count)]
        for entry in order[ranks < most].tolist():
            word = ("to" if entry < len(inside) else "from") if directed else "with"
            word = "inside" if owners[entry] == others[entry] else word
            amount = ends[entry]
            text = weight_text(amount) if by_pair else f"{amount / totals[owners[entry]]:.0%}"
            found[owners[entry]].append((word, int(others[entry]), text))
        return found


def levels_of(result: Blocks) -> list[Level]:
    """Finest first. A result without a hierarchy has its blocks alone."""
    levels = [Level(result, 0, np.arange(result.n_blocks))]
    for height, labels in enumerate(getattr(result, "hierarchy", [])[1:], start=1):
        groups = np.full(result.n_blocks, labels.max())  # An empty block goes with the last.
        groups[result.labels] = labels
        levels.append(Level(result, height, groups))
    return levels


def matrix_order(graph: Graph, *groups: Integers) -> Integers:
    """The nodes by the last of these groups first. Within them all, the strongest come first, and
    the nonrespondents last, so that their unobserved cells lie together."""
    silent = np.zeros(graph.n_nodes, dtype=bool)
    silent[graph.nonrespondents] = True
    return np.lexsort((-graph._prominence, silent, *groups))


def doubtful_nodes(result: Blocks, most: int, *, below: float) -> list[int]:
    """Least certain first. Nodes that nothing places are left out."""
    nodes = np.flatnonzero((result.certainty < below) & placed(result))
    return nodes[np.argsort(result.certainty[nodes], kind="stable")[:most]].tolist()
