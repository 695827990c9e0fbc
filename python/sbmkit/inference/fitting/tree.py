"""The tree over a fit's blocks: the levels that the evidence supports, and any cut between."""

from dataclasses import dataclass

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.problem import Problem


@dataclass(frozen=True, eq=False)
class Tree:
    """Blocks are numbered along the tree, so that a cut of it is a few borders in their row."""

    ranks: Integers
    """Of the border after each block but the last: how many others are drawn before it."""
    counts: tuple[int, ...] = ()
    """The number of groups at each level above the blocks, finest first."""

    def groups(self, count: int) -> Integers:
        """The group of each block, when there are so many."""
        return np.concatenate([[0], np.cumsum(self.ranks < count - 1)])

    def cut(self, count: int) -> Tree:
        """The tree over so many groups."""
        above = tuple(each for each in self.counts if each < count)
        return Tree(self.ranks[self.ranks < count - 1], above)

    def among(self, blocks: Integers) -> Tree:
        """The tree over these blocks alone, in increasing order, without levels."""
        ranks = np.minimum.reduceat(np.append(self.ranks, 0), blocks)[:-1]
        return Tree(np.argsort(np.argsort(ranks)))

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
