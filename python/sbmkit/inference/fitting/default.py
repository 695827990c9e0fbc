"""The default fit of a `Problem`, whose model is fixed: search, posterior and verdict."""

from collections.abc import Sequence
from dataclasses import replace

from sbmkit.inference.fitting import modes, refitting, verdict, weak_blocks
from sbmkit.inference.fitting.answer import Answer
from sbmkit.inference.fitting.attributes import joint
from sbmkit.inference.fitting.attributes.sources import candidates
from sbmkit.inference.fitting.problem import NO_LABELS, Problem
from sbmkit.inference.fitting.runs import Runner


def find_blocks(problem: Problem, runner: Runner) -> Answer:
    """With any number of blocks. The verdict is about the edges, so they are fitted alone first."""
    if not problem.attributes:
        return _by_edges(problem, runner)
    # No more runs are made on the edges than can go on with the attributes, if those count.
    budget = joint.budget(problem, candidates(problem.attributes, problem.one_block))
    alone = _by_edges(problem, replace(runner, budget=budget))
    answer = joint.with_attributes(alone, runner)
    return _by_edges(problem, runner) if answer is alone and alone.is_disputed else answer


def _by_edges(problem: Problem, runner: Runner) -> Answer:
    """No more than one block a side, unless the verdict is for them."""
    span = modes.any_count(problem)
    problem, found = refitting.with_strengths(problem, runner.first_searches(problem, span), runner)
    # Where no one partition stands for the posterior, belief propagation sums over all of them.
    weak = weak_blocks.find(problem, modes.best_of(found), runner)
    if weak is None:
        found = runner.search(problem, span, first=found)
    best = modes.best_of(found)
    evidence = verdict.test(problem, best, weak)
    if not evidence.structured:
        return Answer.without_blocks(problem.judge, best, evidence)
    if evidence.basis == "rewiring" or (problem.correlations and best.n_blocks == 1):
        # The verdict has ruled out one block, which the score alone cannot.
        span = span[0] + 1, span[1]
        found = runner.search(problem, span)
        evidence = verdict.naming(evidence, problem, modes.best_of(found))
    return Answer(problem, found, span, evidence).with_beliefs(weak)


def find_constrained_blocks(
    problem: Problem, runner: Runner, counts: Sequence[int] | None
) -> Answer:
    """With one of these numbers of blocks, the problem's constraints, and from the runner's start.

    The verdict is about the graph, so a free fit comes first.
    """
    free = find_blocks(problem.unconstrained(), replace(runner, start=NO_LABELS))
    problem = free.problem.changed(held=problem.held, on_sides=problem.on_sides)
    guided = problem.is_constrained or len(runner.start) > 0
    if counts is None:
        least, most = modes.any_count(problem)
        least = max(least, problem.fewest_blocks + (free.span[1] > problem.fewest_blocks))
        span = min(least, most, modes.most_blocks(problem)), most
        found = runner.search(problem, span)
    else:
        near = modes.scored(problem, runner.start) if len(runner.start) else free.mode
        best = modes.scan(problem, counts, near, effort=runner.effort)
        beaten = free.rests_on_mode and best.log_joint > free.mode.log_joint
        if free.mode.n_blocks in counts and not (guided or beaten):
            return free.within(counts, best.scores)
        span = modes.span_around(best.n_blocks, counts)
        found = runner.search(problem, span, first=[best])
    best = modes.best_of(found)
    weak = None if problem.is_constrained else weak_blocks.find(problem, best, runner, counts)
    # A search from given labels may drift off weak blocks, which the free fit has found.
    if free.weak and not (weak or problem.is_constrained):
        is_allowed = counts is None or free.weak.n_blocks in counts
        weak = free.weak if is_allowed and free.log_odds > problem.gain(best.labels) else None
    if problem.sources:
        if not (weak or guided) and (gain := problem.gain(best.labels)) < 0:
            weak = weak_blocks.faint(problem, best.n_blocks, gain)
        return Answer(problem, found, span, free.evidence).with_beliefs(weak)
    evidence = verdict.without_rewiring(problem, best, weak)
    evidence = evidence if evidence.structured else free.evidence
    return Answer(problem, found, span, evidence).with_beliefs(weak)
