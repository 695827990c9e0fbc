"""Many weak communities, which come out merged if each pair of blocks must pay for its own rate.

The score's priors let blocks be alike. Here belief propagation does so too: all share a contrast.
"""

import math
from collections.abc import Sequence

import numpy as np

from sbmkit._arguments import Integers
from sbmkit._core.fit import Ties
from sbmkit.graph import Graph
from sbmkit.inference.fitting.beliefs import WeakBlocks, propagate
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.fitting.stack.problem import StackProblem

# Edges times blocks squared. Several numbers of blocks are tried, each for up to half a second.
_MOST_SWEEP_COST = 4e7
_FEWEST_NODES_A_BLOCK = 7
# Blocks with fewer nats of doubt about their labels would have shown in the search.
_LEAST_ENTROPY = 30
# So many larger counts in a row may fail, since messages often do not settle between good ones.
_PATIENCE = 2


def may_be_many(problem: Problem, labels: Integers, log_odds: float) -> bool:
    """Whether these are communities, whose odds would not pay the rates of twice as many."""
    graph, count = problem.graph, int(labels.max()) + 1
    if isinstance(problem, StackProblem):  # Its prior on the rates has one contrast already.
        return False
    if problem.fewest_blocks > 1 or not 1 < count <= _most_blocks(problem):
        return False
    if log_odds > min(graph.n_nodes, (count + 1) ** 2 * math.log(graph.n_nodes / count)):
        return False
    return are_assortative(graph, labels)


def are_assortative(graph: Graph, labels: Integers) -> bool:
    """Whether more edges stay inside these blocks than chance would have it."""
    shares = np.bincount(labels, graph.degrees) / (2 * graph.n_edges)
    inside = np.mean(np.equal(*labels[graph.edges].T))
    return bool(inside > shares @ shares)


def find(
    problem: Problem, labels: Integers, counts: Sequence[int], to_beat: float
) -> WeakBlocks | None:
    """Blocks of equal sizes, or another number of any sizes, if they beat these with any sizes.

    That rival is a sum over partitions too, where `to_beat` may be the odds of a single one.
    """
    rival = propagate(problem, labels, to_beat, Ties.contrast)
    best = _of_equal_sizes(problem, rival, {k for k in counts if 1 < k <= _most_blocks(problem)})
    if best.n_blocks != rival.n_blocks:
        best = max(best, propagate(problem, best.labels, to_beat, Ties.contrast), key=_evidence)
    beats = _evidence(best) > max(to_beat, _evidence(rival))
    return best if beats and best.entropy > _LEAST_ENTROPY else None


def _of_equal_sizes(problem: Problem, start: WeakBlocks, counts: set[int]) -> WeakBlocks:
    """Upwards by a quarter at a time, and then in smaller steps around the best number."""
    random = np.random.default_rng(problem.stream("communities"))
    untried = counts - {start.n_blocks}
    best = last = propagate(problem, start.labels, -np.inf, Ties.contrast_and_sizes)

    def attempt(source: WeakBlocks, count: int) -> WeakBlocks:
        untried.remove(count)
        labels = _with_count(source, count, random)
        return propagate(problem, labels, _evidence(best), Ties.contrast_and_sizes)

    misses = 0
    while misses < _PATIENCE and (count := last.n_blocks + 1 + last.n_blocks // 4) in untried:
        last = attempt(last, count)
        best, misses = (last, 0) if _evidence(last) > _evidence(best) else (best, misses + 1)
    step = 1 + best.n_blocks // 8
    while step:
        near = [count for count in (best.n_blocks + step, best.n_blocks - step) if count in untried]
        if near:
            best = max(best, attempt(best, near[0]), key=_evidence)
        else:
            step //= 2
    return best


def _with_count(blocks: WeakBlocks, count: int, random: np.random.Generator) -> Integers:
    """The smallest blocks are dissolved, or new ones get the least certain nodes."""
    marginals = blocks.marginals
    if count < blocks.n_blocks:
        return marginals[:, np.argsort(-marginals.sum(axis=0), kind="stable")[:count]].argmax(
            axis=1
        )
    labels, added = blocks.labels.copy(), count - blocks.n_blocks
    doubtful = np.argsort(marginals.max(axis=1), kind="stable")[: len(labels) * added // count]
    labels[doubtful] = blocks.n_blocks + random.permutation(len(doubtful)) % added
    return labels


def _evidence(blocks: WeakBlocks) -> float:
    """None where blocks have died out, as all do at the fixed point that says nothing."""
    sizes = np.bincount(blocks.labels, minlength=blocks.n_blocks)
    return blocks.log_odds if sizes.min() >= _FEWEST_NODES_A_BLOCK else -np.inf


def _most_blocks(problem: Problem) -> int:
    affordable = math.sqrt(_MOST_SWEEP_COST / (problem.graph.n_edges + 1))
    return int(min(affordable, problem.graph.n_nodes / (2 * _FEWEST_NODES_A_BLOCK)))
