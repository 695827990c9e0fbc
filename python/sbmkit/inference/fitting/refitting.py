"""Strengths and blocks, fitted in turn.

Fitted without blocks, a node's strength takes in how many of its edges stay inside its block. Where
weights differ much between blocks, that error would earn blocks of its own.
"""

from dataclasses import replace

from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem
from sbmkit.inference.fitting.runs import Runner

_MOST_ROUNDS = 5
# Another round follows if the last has left under this share of the blocks.
_SETTLED = 0.9


def with_strengths(
    problem: Problem, found: list[Mode], runner: Runner
) -> tuple[Problem, list[Mode]]:
    """The problem given the best blocks, if the code is for them, and its modes near these."""
    best, span = modes.best_of(found), modes.any_count(problem)
    if problem.given(best.labels) is problem or problem.gain(best.labels) <= STRONG_EVIDENCE:
        return problem, found
    if best.clear and _stand_without_weights(problem, best):
        return problem, found

    def descended(mode: Mode) -> Mode:
        effort = runner.effort
        (near,) = modes.search(problem, span, effort=effort, start=mode.labels, glance=mode.clear)
        return replace(near, clear=True, active_share=mode.active_share) if mode.clear else near

    for _ in range(_MOST_ROUNDS):
        problem, before = problem.given(best.labels), best.n_blocks
        found = [descended(mode) for mode in found]
        if (best := modes.best_of(found)).n_blocks >= _SETTLED * before:
            break
    return problem, found


def _stand_without_weights(problem: Problem, mode: Mode) -> bool:
    """Whether the joined pairs alone hold all these blocks apart, so that none is such an error."""
    pairs = problem.without_weights()
    (near,) = modes.search(pairs, modes.any_count(pairs), effort=0, start=mode.labels, glance=True)
    return near.n_blocks >= mode.n_blocks
