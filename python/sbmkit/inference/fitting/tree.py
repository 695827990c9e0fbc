"""The tree over a fit's blocks: the levels that the evidence supports, and any cut between."""

from dataclasses import dataclass

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.problem import Problem


@dataclass(frozen=True, eq=False)
class Tree:
    """The blocks stand in a row along the tree, so that a cut of it is a few borders."""

    ranks: Integers
    """Of the border after each block but the last: how many others are drawn before it."""
    counts: tuple[int, ...] = ()
    """The number of groups at each level above the blocks, finest first."""
    row: Integers | None = None
    """The block at each place; None if they are numbered along it, as groups always are."""

    def groups(self, count: int) -> Integers:
        """The group of each block, when there are so many."""
        along = np.concatenate([[0], np.cumsum(self.ranks < count - 1)])
        return along if self.row is None else along[np.argsort(self.row)]

    def cut(self, count: int) -> Tree:
        """The tree over so many groups."""
        above = tuple(each for each in self.counts if each < count)
        return Tree(self.ranks[self.ranks < count - 1], above)

    def among(self, blocks: Integers) -> Tree:
        """The tree over these blocks alone, in increasing order, without levels."""
        places = blocks if self.row is None else np.argsort(self.row)[blocks]
        ranks = np.minimum.reduceat(np.append(self.ranks, 0), np.sort(places))[:-1]
        row = None if self.row is None else np.argsort(places)
        return Tree(np.argsort(np.argsort(ranks)), row=row)

    def beside(self, count: int) -> Tree:
        """With so many more blocks, which no cut puts into a group, and without levels."""
        row = None if self.row is None else np.append(self.row, len(self.row) + np.arange(count))
        return Tree(np.concatenate([self.ranks + count, np.arange(count)]), row=row)

    def widened(self, n_blocks: int) -> Tree:
        """With empty blocks at the end, which are the first to be joined."""
        return Tree(
            np.concatenate([self.ranks, np.arange(len(self.ranks), n_blocks - 1)]), self.counts
        )


def along_tree(problem: Problem, labels: Integers) -> tuple[Integers, Tree, float]:
    """The labels renumbered along their tree, that tree, and their log p(A, e | K)."""
    labels = modes.in_order(labels)
    row, ranks, counts, log_joint = problem.core.tree(labels)
    return np.argsort(row)[labels], Tree(ranks, tuple(counts)), log_joint
