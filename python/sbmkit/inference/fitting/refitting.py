"""Strengths and blocks, fitted in turn.

Fitted without blocks, a node's strength takes in how many of its edges stay inside its block. Where
weights differ much between blocks, that error would earn blocks of its own. So too a stack's
dispersion takes in that the pairs inside blocks recur more often than others.
"""

from dataclasses import replace

from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem
from sbmkit.inference.fitting.runs import Runner

_MOST_ROUNDS = 5
# Another round follows if the last has changed the number of blocks by more than this factor.
_SETTLED = 0.9


def with_strengths(
    problem: Problem, found: list[Mode], runner: Runner
) -> tuple[Problem, list[Mode]]:
    """The problem given the best blocks, if the code is for them, and its modes near these."""
    best, span = modes.best_of(found), modes.any_count(problem)
    if problem.given(best.labels) is problem or problem.gain(best.labels) <= STRONG_EVIDENCE:
        return problem, found
    if best.clear and problem.weights and _stand_without_weights(problem, best):
        return problem, found

    def descended(mode: Mode) -> Mode:
        # Strengths only take blocks away. A lower dispersion may bring more, which takes a search.
        effort, glance = runner.effort, mode.clear and problem.weights is not None
        (near,) = modes.search(problem, span, effort=effort, start=mode.labels, glance=glance)
        is_clear = mode.clear and near.n_blocks <= mode.n_blocks
        return replace(near, clear=True, active_share=mode.active_share) if is_clear else near

    for _ in range(_MOST_ROUNDS):
        problem, before = problem.given(best.labels), best.n_blocks
        found = [descended(mode) for mode in found]
        change = (best := modes.best_of(found)).n_blocks / before
        if change >= _SETTLED and (problem.weights or change <= 1 / _SETTLED):
            break
    return problem, found


def _stand_without_weights(problem: Problem, mode: Mode) -> bool:
    """Whether the joined pairs alone hold all these blocks apart, so that none is such an error."""
    pairs = problem.without_weights()
    (near,) = modes.search(pairs, modes.any_count(pairs), effort=0, start=mode.labels, glance=True)
    return near.n_blocks >= mode.n_blocks
