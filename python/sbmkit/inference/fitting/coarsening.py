"""Certainties for groups of blocks, which other runs may have grouped otherwise."""

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.inference.fitting.modes import in_order
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.result import Beliefs

_FEWEST_CUTS = 6


def named(own: Integers, pivot: Integers, count: int) -> Integers:
    """Groups get the names of the pivot's that they match, or numbers from `count` on."""
    names = _core.fit.match(own, pivot)
    names[names < 0] = count + np.arange((names < 0).sum())
    return names[own]


def cuts_of_runs(posterior: Posterior, pivot: Integers, count: int) -> list[Integers]:
    """The runs' blocks in turn, each merged as far along a tree that the data allow."""
    problem, starts = posterior.problem, posterior.starts
    turns = -(-_FEWEST_CUTS // len(starts))

    def cuts_of(run: int) -> list[Integers]:
        labels = in_order(starts[run].astype(np.int64))
        seeds = [problem.stream("cuts", run * turns + turn) for turn in range(turns)]
        return [
            named(np.array(groups)[labels], pivot, count)
            for groups in problem.core.cuts(labels, count, seeds)
        ]

    return [cut for turn in zip(*map(cuts_of, range(len(starts))), strict=True) for cut in turn]


def grouped(beliefs: Beliefs, groups: Integers, cuts: list[Integers]) -> Beliefs:
    """For each node, the less sure of two views: its chains' blocks, and its runs' groups.

    The first takes the groups as given, and the second misses the doubt within a run. Both hold
    the doubt between runs about the node, so their product would count that twice.
    """
    count, labels = int(groups.max()) + 1, groups[beliefs.likeliest]
    votes, blocks = np.column_stack(cuts), groups[beliefs._named_blocks]
    unnamed = np.zeros(len(labels)) if beliefs.leftover is None else beliefs.leftover
    by_runs = (votes == labels[:, None]).mean(axis=1)
    by_chains = beliefs.probabilities.sum(axis=1, where=blocks == labels[:, None])
    of_chains = by_chains + unnamed * by_runs <= by_runs
    shares = np.where(of_chains, unnamed, 1)[:, None] / len(cuts)
    return Beliefs(
        count,
        np.hstack(
            [beliefs.probabilities * of_chains[:, None], shares * (votes < count)], dtype="f"
        ),
        np.hstack([blocks, np.minimum(votes, count - 1)], dtype=np.int32),
        (shares * (votes >= count)).sum(axis=1),
        labels,
        None if beliefs.sides is None else _least(beliefs.sides, groups),
    )


def _least(sides: Integers, groups: Integers) -> Integers:
    """Of each group, which is that of its occupied blocks."""
    least = np.full(groups.max() + 1, sides.max())
    np.minimum.at(least, groups, sides)
    return least


def mean_by_group(probabilities: Floats, sizes: Integers, groups: Integers) -> Floats:
    shares = (groups == np.arange(groups.max() + 1)[:, None]) * (sizes + 1e-9)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares @ probabilities @ shares.T
