"""Mending a count of many faint blocks: dividing the merged ones, and dropping slivers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.graph import Graph
from sbmkit.inference.learning import allowance, is_better, learn, learn_from_embedding, log_odds
from sbmkit.inference.problem import Problem
from sbmkit.inference.propagation import FixedPoint
from sbmkit.inference.result import Beliefs

_FEW_BLOCKS = 4
_CLEAR_CERTAINTY = 0.97
# Edges times blocks squared: about a quarter of a second for each sweep of belief propagation.
_MOST_SWEEP_COST = 1e9


def may_hide_blocks(problem: Problem, beliefs: Beliefs) -> bool:
    """An embedding counts a few blocks well, and a search divides those that are clear."""
    return (
        beliefs.n_blocks > _FEW_BLOCKS
        and is_affordable(problem, beliefs.n_blocks + 1)
        and beliefs.certainty.mean() < _CLEAR_CERTAINTY
    )


def divide_further(problem: Problem, point: FixedPoint, counts: Sequence[int] | None) -> FixedPoint:
    """Divides blocks and learns again, for as long as the evidence rises."""
    while len(point.proportions) > _FEW_BLOCKS:
        labels = divided(problem, point.marginals.argmax(axis=1))
        count = int(labels.max()) + 1
        allowed = counts is None or count in counts
        if count <= len(point.proportions) or not allowed or not is_affordable(problem, count):
            break
        finer = learn(problem, labels, count)
        if not is_better(problem, finer, point):
            break
        point = without_slivers(problem, finer, counts)
    return point


def without_slivers(
    problem: Problem, point: FixedPoint, counts: Sequence[int] | None
) -> FixedPoint:
    """Drops the blocks that have dwindled, as those that fit noise do, unless they earn a place."""
    sizes = np.bincount(point.marginals.argmax(axis=1), minlength=len(point.proportions))
    kept = np.flatnonzero(sizes > np.median(sizes) / 4)
    if len(kept) == len(point.proportions) or (counts and len(kept) not in counts):
        return point
    fewer = learn(problem, point.marginals[:, kept].argmax(axis=1), len(kept))
    return point if is_better(problem, point, fewer) else fewer


def divided(problem: Problem, labels: Integers) -> Integers:
    """The labels, with each block cut into the blocks that its own edges show."""
    edges, occupied = problem.graph.edges, np.unique(labels)
    inner = edges[labels[edges[:, 0]] == labels[edges[:, 1]]]
    price = allowance(len(occupied) + 2) - allowance(len(occupied) + 1)
    parts, n_parts = np.empty_like(labels), 0
    for block in occupied:
        members = np.flatnonzero(labels == block)
        own = np.searchsorted(members, inner[labels[inner[:, 0]] == block])
        inside = replace(problem, graph=Graph(own, len(members)))
        parts[members], best = n_parts, 0.0
        for count in range(2, 2 + inside.embedding.informative):
            point = learn_from_embedding(inside, count)
            if (profit := log_odds(inside, point) - (count - 1) * price) <= best:
                break
            parts[members], best = n_parts + point.marginals.argmax(axis=1), profit
        n_parts = parts[members].max() + 1
    return parts


def is_affordable(problem: Problem, n_blocks: int) -> bool:
    return problem.graph.n_edges * n_blocks**2 <= _MOST_SWEEP_COST
