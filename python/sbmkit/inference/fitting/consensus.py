"""The few groups that independent runs find alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit._progress import Progress
from sbmkit.inference.fitting import grouping
from sbmkit.inference.fitting.modes import in_order
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.fitting.problem import Problem, Score
from sbmkit.inference.fitting.runs import Runner
from sbmkit.inference.fitting.tree import Tree, along_tree
from sbmkit.inference.result import Beliefs

_RESOLUTIONS = (0.7, 1.0, 2.8)
# Agreements are above chance. Runs that do no better than the first have found no groups.
_LEAST_AGREEMENT = 0.5
_NEARLY_EXACT = 0.94
_SAME_COUNT = 0.99
# Runs often do about as well at several resolutions, and the seed must not choose between those.
_FACTOR_FOR_A_FINER = 1.5
# With more groups than this for each block, a resolution only gives the blocks again.
_MOST_GROUPS_A_BLOCK = 0.85
# Among many blocks, a few trials average over as many decisions.
_TRIALS, _FEW_TRIALS, _MOST_BLOCKS_OF_MANY_TRIALS = 24, 3, 300
_QUORUM = 0.75
_MOST_PIVOTS = 12
_MOST_NODES_COMPARED = 5000
# Grouping takes time in the cube of the number of blocks. More are first merged along their tree.
_MOST_BLOCKS = 1200
# Nodes find their place in a sweep or two. A long chain would leave for the model's own optimum.
_SWEEPS = 4


@dataclass(frozen=True, eq=False)
class Groups:
    resolution: float | None
    """None if they are the blocks, and infinite if they are those blocks that most runs have."""
    beliefs: Beliefs
    tree: Tree
    runs: list[Integers]
    """Each run's own groups."""


def find(problem: Problem, runs: Sequence[Integers], least_certainty: float) -> Groups | None:
    """None if the groups are the blocks. Every node must have an edge.

    `least_certainty` is the lowest mean of any block. If the chains bear out every block, then a
    run that lacks one has only missed it.
    """
    counts = [int(labels.max()) + 1 for labels in runs]
    as_many = len(runs) > 1 and min(counts) >= _SAME_COUNT * max(counts)
    if as_many and _agreement(runs, problem.one_block) > _NEARLY_EXACT:
        return None
    groups = _grouped(problem, runs)
    return _usual_blocks(problem, runs) if groups is None and least_certainty < _QUORUM else groups


def of_correlations(problem: Problem, runs: Sequence[Integers]) -> Groups | None:
    """None if the blocks are true factors. Nearly all pairs are somewhat correlated, so only each
    variable's strongest correlations show which blocks are close."""
    if problem.correlations is None or not problem.correlations.has_loose_blocks:
        return None
    neighbours = problem.correlations.nearest_neighbours()
    plain = Problem(neighbours, Score("learnt"), problem.seed, problem.threads)
    return _grouped(plain, [in_order(labels) for labels in runs])


def _grouped(problem: Problem, runs: Sequence[Integers]) -> Groups | None:
    if 2 * sum(grouping.has_kinship(problem.graph, labels) for labels in runs) < len(runs):
        return None
    runs = [_few_enough(problem, labels) for labels in runs]
    if (resolution := _choose(_agreements(problem, runs))) is None:
        return None
    strengths = grouping.strengths(problem.graph)
    grouped = []
    for run, labels in enumerate(runs):
        flows = grouping.flows(problem.graph, labels, strengths)
        likeness = grouping.Likeness.of(problem.graph, flows, _sides(problem, labels))
        groups = likeness.groups(resolution, problem.stream("groups", run))
        grouped.append(likeness.without_doubtful_borders(groups, resolution)[labels])
    return _settled(problem, resolution, grouped, _vote(grouped))


def _usual_blocks(problem: Problem, runs: Sequence[Integers]) -> Groups | None:
    """None if most runs have every block of the first."""
    voted = _vote(runs)
    return _settled(problem, math.inf, list(runs), voted) if voted.max() < runs[0].max() else None


def _settled(
    problem: Problem, resolution: float, grouped: list[Integers], voted: Integers
) -> Groups | None:
    """The groups of the vote, once chains from each run's groups have placed the nodes."""
    flat = problem.changed(nested=False)
    pivot, tree, _ = along_tree(flat, voted)
    if (count := int(pivot.max()) + 1) == problem.fewest_blocks:
        return None
    starts = [labels.astype(np.int32) for labels in grouped]
    chains = Posterior(flat, starts, pivot, (count, count), independent=False)
    return Groups(resolution, chains.pool(Runner(sweeps=_SWEEPS)).beliefs, tree, grouped)


def _choose(agreements: dict[float, float]) -> float | None:
    """The coarsest that finds groups, unless another repeats nearly exactly and clearly better."""
    found = {key: value for key, value in agreements.items() if value > _LEAST_AGREEMENT}
    if not found:
        return None
    usual, best = min(found), max(found, key=found.__getitem__)
    bar = max(_NEARLY_EXACT, 1 - (1 - found[usual]) / _FACTOR_FOR_A_FINER)
    return best if found[best] > bar else usual


def _agreements(problem: Problem, runs: Sequence[Integers]) -> dict[float, float]:
    """How well one run's groups match the next run's, at each resolution.

    The edges between blocks are drawn anew around their counts for each trial, since all runs would
    agree on a grouping that follows only the noise in those.
    """
    graph, random = problem.graph, np.random.default_rng(problem.stream("consensus"))
    strengths = grouping.strengths(graph)
    compared = random.permutation(graph.n_nodes)[:_MOST_NODES_COMPARED]
    tables = [(grouping.flows(graph, x, strengths), _sides(problem, x), x[compared]) for x in runs]
    wanted = _TRIALS if len(tables[0][0]) <= _MOST_BLOCKS_OF_MANY_TRIALS else _FEW_TRIALS
    tables = list(islice(cycle(tables), wanted))
    trials: dict[float, list[Integers]] = {resolution: [] for resolution in _RESOLUTIONS}
    with Progress("Grouping") as progress:
        for trial, (flows, sides, labels) in enumerate(tables):
            progress(trial / len(tables))
            # A Gamma draw is the posterior of a Poisson count's mean.
            likeness = grouping.Likeness.of(graph, random.gamma(flows), sides)
            for resolution in _RESOLUTIONS:
                groups = likeness.groups(resolution, problem.stream("trials", trial))
                trials[resolution].append(groups[labels])
    n_blocks = sum(len(np.unique(labels)) for *_, labels in tables)
    return {
        resolution: _agreement(found, problem.one_block[compared])
        for resolution, found in trials.items()
        if sum(len(np.unique(labels)) for labels in found) <= _MOST_GROUPS_A_BLOCK * n_blocks
    }


def _agreement(runs: Sequence[Integers], sides: Integers) -> float:
    return float(np.mean([_kappa(labels, runs[at - 1], sides) for at, labels in enumerate(runs)]))


def _kappa(first: Integers, second: Integers, sides: Integers) -> float:
    """Cohen's kappa of the matched groups: 1 if they are the same, and 0 for one giant group."""
    first = _core.fit.match(first, second)[first]
    width, chance = int(second.max()) + 2, 0.0
    for side in np.unique(sides):
        own = sides == side
        sizes = [np.bincount(labels[own] + 1, minlength=width) for labels in (first, second)]
        chance += sizes[0] @ sizes[1] / own.sum() / len(sides)
    return float((np.mean(first == second) - chance) / (1 - chance)) if chance < 1 - 1e-9 else 0


def _vote(runs: Sequence[Integers]) -> Integers:
    """From the run that is most like the others, each node goes where most runs put it.

    Votes for a group that many runs lack do not count, unless a node has no others.
    """

    def votes(pivot: Integers) -> Integers:
        return np.array([_core.fit.match(labels, pivot)[labels] for labels in runs])

    pivot = max(runs[:_MOST_PIVOTS], key=lambda labels: int(np.sum(votes(labels) == labels)))
    for _ in range(2):
        cast = np.vstack([pivot, votes(pivot)])
        finders = np.bincount(np.concatenate([np.unique(row + 1) for row in cast[1:]]))
        counts = np.append(finders[1:] >= _QUORUM * len(runs), np.zeros(len(pivot), dtype=bool))
        support = [(cast[1:] == row).sum(axis=0) * counts[row] for row in cast]
        pivot = in_order(cast[np.argmax(support, axis=0), np.arange(len(pivot))])
    return pivot


def _few_enough(problem: Problem, labels: Integers) -> Integers:
    if len(np.unique(labels)) <= _MOST_BLOCKS:
        return in_order(labels)
    labels, tree, _ = along_tree(problem, labels)
    return tree.groups(_MOST_BLOCKS)[labels]


def _sides(problem: Problem, labels: Integers) -> Integers:
    return (np.bincount(labels, problem.one_block) > 0).astype(np.int64)
