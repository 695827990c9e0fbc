"""Belief propagation from further starts, which may end at other fixed points."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats
from sbmkit.inference.fitting.beliefs import WeakBlocks
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem
from sbmkit.inference.fitting.runs import LAG_NATS, Agreement

# Restarts are for small graphs, where they are cheap and rival fixed points are commonest.
_MOST_EDGES = 5000
_RESTARTS = 3

type Restart = Callable[[Problem, WeakBlocks, int], WeakBlocks | None]
"""From a problem with a fresh seed, the best fixed point so far, and the restart's number."""


def with_restarts(problem: Problem, best: WeakBlocks, restart: Restart) -> WeakBlocks:
    """The best fixed point, once a second start confirms it; if none does, the mean of its rivals.

    One fixed point of many knows nothing of the others, so its beliefs alone are too certain.
    """
    found = [best]
    for run in range(_RESTARTS * (problem.graph.n_edges <= _MOST_EDGES)):
        other = restart(replace(problem, seed=problem.stream("restart", run)), best, run)
        if other is None or other.log_odds <= STRONG_EVIDENCE:
            continue
        agree = not Agreement.with_best(best.labels, other.labels).is_low
        best = max(best, other, key=lambda blocks: blocks.log_odds)
        if agree:
            return best
        found.append(other)
    found = [blocks for blocks in found if blocks.log_odds > best.log_odds - LAG_NATS]
    if len(found) == 1:
        return best
    marginals = np.mean([_renamed(blocks, best) for blocks in found], axis=0)
    mean = replace(best, marginals=marginals).with_blocks(np.unique(marginals.argmax(axis=1)))
    totals = mean.marginals.sum(axis=1, keepdims=True)
    return replace(mean, marginals=mean.marginals / totals, has_rivals=True)


def _renamed(blocks: WeakBlocks, best: WeakBlocks) -> Floats:
    """The marginals over the blocks of `best`. A block that matches none is spread evenly."""
    names = _core.fit.match(blocks.labels, best.labels)
    matched = np.flatnonzero(names >= 0)
    marginals = np.zeros_like(best.marginals)
    marginals[:, names[matched]] = blocks.marginals[:, matched]
    # With two sides, a node has no share in the blocks of the other side.
    allowed = best.marginals > 0
    left = np.maximum(1 - marginals.sum(axis=1, keepdims=True), 0)
    return marginals + allowed * left / allowed.sum(axis=1, keepdims=True)
