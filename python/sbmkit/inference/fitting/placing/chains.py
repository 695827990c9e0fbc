"""Chains that redraw only the nodes without a block, and those near them that are in doubt."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Integers
from sbmkit._progress import Progress
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.result import Beliefs


def beliefs_of_rest(
    problem: Problem,
    starts: Sequence[NDArray[np.integer]],
    namings: Sequence[Sequence[Integers]],
    in_doubt: NDArray[np.bool_],
) -> Beliefs:
    """The beliefs of the nodes that the starts label -1.

    `namings` has, for each start, one or more maps from its blocks to those of the result.
    """
    count = 1 + max(int(names.max()) for own in namings for names in own)
    nodes = np.flatnonzero(starts[0] < 0)
    seeds = [problem.stream("place", run) for run in range(len(starts))]
    with Progress("Placing") as progress:
        return Beliefs(
            count, *problem.core.place(starts, namings, seeds, nodes, in_doubt, count, progress)
        )


def completed(problem: Problem, labels: NDArray[np.integer]) -> Integers:
    """With each -1 replaced by the likeliest block. A side without any label gets a new one."""
    whole, sides = labels.astype(np.int64), problem.one_block
    for side in range(problem.fewest_blocks):
        if (whole[sides == side] < 0).all():
            whole[sides == side] = whole.max() + 1
    if (lacking := whole < 0).any():
        namings, frozen = [[np.arange(whole.max() + 1)]], np.zeros(len(whole), dtype=bool)
        whole[lacking] = beliefs_of_rest(problem, [whole], namings, frozen).likeliest
    return whole
