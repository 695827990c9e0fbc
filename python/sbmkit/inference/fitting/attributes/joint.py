"""The blocks of edges and attributes together, from those that the edges show alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.inference.fitting import modes, weak_blocks
from sbmkit.inference.fitting.answer import Answer
from sbmkit.inference.fitting.attributes import profiles, worth
from sbmkit.inference.fitting.attributes.overlap import design_effect
from sbmkit.inference.fitting.attributes.sources import Source, candidates
from sbmkit.inference.fitting.beliefs import WeakBlocks
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem, Span
from sbmkit.inference.fitting.runs import Runner

# Belief propagation may find weak blocks within clear ones. It is skipped past this many edges
# times blocks squared, where it would take most of the time.
_MOST_COST_OF_PROBE = 200_000
# Worths are fitted again while one is too high by this factor.
_SETTLED = 1.25
_MOST_ROUNDS = 3


def budget(problem: Problem, sources: Sequence[Source]) -> float:
    """The share of the usual runs to make: nodes and edge ends, over those and the values."""
    own = problem.graph.n_nodes + 2 * problem.graph.n_edges
    return own / (own + sum(source.size(problem.attributes) for source in sources))


def with_attributes(alone: Answer, runner: Runner) -> Answer:
    """The verdict stays. Where no attribute is worth anything, so does all the rest."""
    problem = alone.problem
    trusted: list[Source] = []
    others = candidates(problem.attributes, problem.one_block)
    if alone.evidence.structured:
        trusted, others = worth.sorted_out(problem, others, alone.mode.labels)
        others = _that_help(alone, trusted, others, replace(runner, runs=1))
    answer = _searched(alone, trusted + others, runner)
    # The edges' blocks cannot judge the others, whose worths are fitted in turn with the blocks.
    for _ in range(_MOST_ROUNDS):
        # Weak blocks have many wrong labels, which would inflate the design effect.
        if answer.weak or answer.mode.n_blocks == problem.fewest_blocks:
            break
        effects = [design_effect(answer.problem, each, answer.mode.labels) for each in others]
        pairs = list(zip(others, effects, strict=True))
        if all(source.worth * effect < _SETTLED for source, effect in pairs):
            break
        others = [replace(source, worth=float(f"{1 / effect:.2g}")) for source, effect in pairs]
        answer = _searched(alone, trusted + others, runner)
    return answer


def _that_help(
    alone: Answer, trusted: list[Source], others: list[Source], runner: Runner
) -> list[Source]:
    """Those of the others that lead to more blocks, which describe the edges better.

    An attribute may part blocks that the edges alone cannot tell apart. But it may also have
    clusters of its own, which would replace the network's.
    """
    if not others:
        return []
    tried = _searched(alone, trusted + others, runner)
    if tried is alone:
        return []
    gains = _profiles(tried).gains[len(trusted) :]
    active = [source for source, own in zip(others, gains, strict=True) if own.sum() > 0]
    if not active:
        return []
    without = _searched(alone, trusted, runner)
    if tried.mode.n_blocks <= without.mode.n_blocks:
        return []
    gain = _odds_of_edges(tried, alone) - _odds_of_edges(without, alone)
    return active if gain > STRONG_EVIDENCE else []


def _searched(alone: Answer, sources: Sequence[Source], runner: Runner) -> Answer:
    """Each run goes on from where one on the edges ended."""
    if not sources:
        return alone
    problem, is_structured = alone.problem.with_sources(sources), alone.evidence.structured
    span = alone.span if is_structured and not alone.weak else modes.any_count(problem)
    starts = [_spread_out(problem, mode.labels) for mode in alone.found if is_structured]
    runner = replace(runner, budget=budget(problem, sources), starts=starts)
    found = runner.first_searches(problem, span)
    if (weak := _weak_blocks(problem, alone, modes.best_of(found), runner)) is None:
        found = runner.search(problem, span, first=found)
        found = [_with_all_placed(problem, mode, span, runner) for mode in found]
    answer = Answer(problem, found, span, alone.evidence).with_beliefs(weak)
    if is_structured:
        # An idle attribute costs nothing, so lower odds mean that the search lost blocks.
        return alone if alone.weak and answer.log_odds < alone.log_odds else answer
    if answer.log_odds > STRONG_EVIDENCE:
        return answer
    # These blocks are no verdict, so they need only be likelier than none.
    if weak := weak_blocks.faint(problem, 2 * problem.fewest_blocks, 0):
        return answer.with_beliefs(weak)
    return Answer.without_blocks(problem, answer.mode, alone.evidence)


def _weak_blocks(problem: Problem, alone: Answer, best: Mode, runner: Runner) -> WeakBlocks | None:
    """Belief propagation's blocks, if it is worth running and finds any.

    A search loses weak blocks, so `best` is the start only if it beats the edges' own answer.
    """
    count = alone.mode.n_blocks
    is_costly = problem.graph.n_edges * count**2 > _MOST_COST_OF_PROBE
    if alone.mode.clear and best.n_blocks == count and is_costly:
        return None
    if not alone.rests_on_mode and problem.gain(best.labels) <= alone.log_odds:
        best = modes.scored(problem, alone.mode.labels)
    return weak_blocks.find(problem, best, runner)


def _with_all_placed(problem: Problem, mode: Mode, span: Span, runner: Runner) -> Mode:
    """A search from scratch may gather the nodes without edges before their attributes count."""
    start = _spread_out(problem, mode.labels)
    if np.array_equal(start, mode.labels):
        return mode
    return modes.best_of([mode, *modes.search(problem, span, effort=runner.effort, start=start)])


def _spread_out(problem: Problem, labels: Integers) -> Integers:
    """The labels, with blocks dissolved whose members mostly have attributes and no edges.

    Such a block would attract all those nodes, whatever their attributes. Its members get random
    blocks, and the search's first sweep places them.
    """
    is_waiting = np.zeros(len(labels), dtype=bool)
    is_waiting[problem.linked] = ~problem.has_edges[problem.linked]
    leaves = (2 * np.bincount(labels, is_waiting) > np.bincount(labels))[labels]
    labels, random = labels.copy(), np.random.default_rng(problem.stream("edgeless"))
    for side in range(problem.fewest_blocks):
        on_side = problem.one_block == side
        if len(homes := labels[on_side & ~leaves]):
            labels[on_side & leaves] = random.choice(homes, np.count_nonzero(on_side & leaves))
    return labels


def _profiles(answer: Answer) -> profiles.Profiles:
    return profiles.of(answer.problem, answer.mode.labels, answer.weak)


def _odds_of_edges(answer: Answer, alone: Answer) -> float:
    """The log odds of these blocks by the edges, with the attributes as predictors only.

    The attributes' own likelihood is left out. They only shorten the code of the labels, given the
    blocks of `alone`.
    """
    if not answer.problem.sources:
        return answer.log_odds
    found = _profiles(answer)
    return (
        answer.log_odds
        - sum(gains.sum() for gains in found.gains)
        + found.guidance(alone.mode.labels)
    )
