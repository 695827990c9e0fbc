"""The blocks of edges and attributes together, from those that the edges show alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.inference.fitting import modes, weak_blocks
from sbmkit.inference.fitting.answer import Answer
from sbmkit.inference.fitting.attributes import profiles, worth
from sbmkit.inference.fitting.attributes.sources import Source, candidates
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem
from sbmkit.inference.fitting.runs import Runner


def with_attributes(alone: Answer, runner: Runner) -> Answer:
    """The verdict stays. Where no attribute is worth anything, so does all the rest."""
    problem = alone.problem
    sources = candidates(problem.attributes, problem.one_block)
    if alone.evidence.structured:
        sources, others = worth.sorted_out(problem, sources, alone.mode.labels)
        sources += _that_help(alone, sources, others, replace(runner, runs=1))
    return _searched(alone, sources, runner)


def _that_help(
    alone: Answer, trusted: list[Source], others: list[Source], runner: Runner
) -> list[Source]:
    """Those of the others that lead to blocks which describe the edges better.

    An attribute may part blocks that the edges alone cannot tell apart. But it may also have
    clusters of its own, which would replace the network's.
    """
    if not others:
        return []
    tried = _searched(alone, trusted + others, runner)
    gains = _profiles(tried).gains[len(trusted) :]
    active = [source for source, own in zip(others, gains, strict=True) if own.sum() > 0]
    if not active:
        return []
    without = _searched(alone, trusted, runner)
    return active if _odds_of_edges(tried) > _odds_of_edges(without) + STRONG_EVIDENCE else []


def _searched(alone: Answer, sources: Sequence[Source], runner: Runner) -> Answer:
    """Each run goes on from where one on the edges ended."""
    if not sources:
        return alone
    problem, span = alone.problem.with_sources(sources), alone.span
    if alone.evidence.structured:
        runner = replace(runner, starts=[_spread_out(problem, x.labels) for x in alone.found])
    else:
        span = modes.any_count(problem)
    found = runner.first_searches(problem, span)
    stays_clear = alone.mode.clear and modes.best_of(found).n_blocks == alone.mode.n_blocks
    weak = None if stays_clear else weak_blocks.find(problem, modes.best_of(found), runner)
    if weak is None:
        found = runner.search(problem, span, first=found)
    answer = Answer(problem, found, span, alone.evidence).with_beliefs(weak)
    if alone.evidence.structured or answer.log_odds > STRONG_EVIDENCE:
        return answer
    # These blocks are no verdict, so they need only be likelier than none.
    if weak := weak_blocks.faint(problem, 2 * problem.fewest_blocks, 0):
        return answer.with_beliefs(weak)
    return Answer.without_blocks(problem, answer.mode, alone.evidence)


def _spread_out(problem: Problem, labels: Integers) -> Integers:
    """Nodes with attributes and no edges leave the block that they may have had to themselves."""
    labels, random = labels.copy(), np.random.default_rng(problem.stream("edgeless"))
    has_edges, sides = problem.has_edges, problem.one_block
    waiting = problem.linked[~has_edges[problem.linked]]
    for side in range(problem.fewest_blocks):
        own = waiting[sides[waiting] == side]
        labels[own] = random.choice(labels[has_edges & (sides == side)], len(own))
    return labels


def _profiles(answer: Answer) -> profiles.Profiles:
    return profiles.of(answer.problem, answer.mode.labels, answer.weak)


def _odds_of_edges(answer: Answer) -> float:
    """The log odds of these blocks for the edges, where attributes only predict the labels."""
    if not answer.problem.sources:
        return answer.log_odds
    found = _profiles(answer)
    return answer.log_odds - sum(gains.sum() for gains in found.gains) + found.guidance()
