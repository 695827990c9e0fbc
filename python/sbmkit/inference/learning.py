"""A model learnt by belief propagation, and its evidence against one block."""

import math

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.inference.fit_result import STRUCTURED_LOG_ODDS
from sbmkit.inference.problem import Problem
from sbmkit.inference.propagation import FixedPoint, propagate


def allowance(n_blocks: int) -> float:
    """The nats that learning this many blocks may gain from noise: two for each parameter."""
    return 0 if n_blocks == 1 else n_blocks * (n_blocks + 3)


def learn_from_embedding(problem: Problem, n_blocks: int) -> FixedPoint:
    return learn(problem, problem.clusters(n_blocks), n_blocks)


def learn(problem: Problem, labels: Integers, n_blocks: int) -> FixedPoint:
    sizes = np.bincount(labels, minlength=n_blocks) + 0.5
    return propagate(
        problem.graph,
        sizes / sizes.sum(),
        problem.rates_given(labels, n_blocks),
        labels,
        sweeps=150,
        tolerance=1e-4,
        seed=problem.stream(4),
        learn=True,
        degree_corrected=problem.degree_corrected,
    )


def log_odds(problem: Problem, point: FixedPoint) -> float:
    if point.change > 0.01:  # Away from a fixed point the free energy means nothing.
        return -math.inf
    return point.log_evidence - problem.null_log_likelihood - allowance(len(point.proportions))


def is_better(problem: Problem, finer: FixedPoint, coarser: FixedPoint) -> bool:
    """Whether the finer blocks clearly beat both the coarser ones and a single block."""
    return log_odds(problem, finer) > max(0, log_odds(problem, coarser)) + STRUCTURED_LOG_ODDS
