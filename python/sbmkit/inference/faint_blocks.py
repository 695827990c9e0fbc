"""Blocks too faint for any one partition to show, found by summing over all partitions.

The embedding says how many there might be. Belief propagation learns them and estimates their
evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmkit.inference.fit_result import STRUCTURED_LOG_ODDS
from sbmkit.inference.learning import is_better, learn, learn_from_embedding, log_odds
from sbmkit.inference.problem import Estimate, Problem
from sbmkit.inference.propagation import FixedPoint
from sbmkit.inference.recounting import (
    divide_further,
    divided,
    is_affordable,
    may_hide_blocks,
    without_slivers,
)
from sbmkit.inference.result import Beliefs
from sbmkit.inference.triangles import has_excess_triangles, without_triangles


@dataclass(frozen=True)
class FaintBlocks:
    estimate: Estimate
    log_odds: float
    """The evidence against one block, less an allowance for the learnt parameters."""


def find_beyond(
    problem: Problem, known: Estimate | None, counts: Sequence[int] | None
) -> FaintBlocks | None:
    """Blocks with better evidence than the `known` ones, or than none, if there are any."""
    if known is None:
        return _find_first(problem, counts)
    labels, n_known = known.beliefs.likeliest, known.beliefs.n_blocks
    if counts and counts[-1] <= n_known:
        return None
    unexplained = _unexplained_directions(problem, known)
    if unexplained <= 0 and not may_hide_blocks(problem, known.beliefs):
        return None
    if has_excess_triangles(problem, labels):
        return _find_instead(problem, known, counts)
    if unexplained <= 0 and len(np.unique(divided(problem, labels))) <= n_known:
        return None
    start = learn(problem, labels, n_known)
    best = divide_further(problem, start, counts)
    # Upwards, since hubs also stand out in the embedding, and one block more is quick to rule out.
    for count in _counts_between(n_known, n_known + unexplained, counts) if unexplained > 0 else ():
        if count <= len(best.proportions):
            continue
        point = learn_from_embedding(problem, count)
        if not is_better(problem, point, best):
            break
        best = divide_further(problem, point, counts)
    return None if best is start else _with_spread(problem, best)


def _find_instead(
    problem: Problem, known: Estimate, counts: Sequence[int] | None
) -> FaintBlocks | None:
    """A mode that explains next to nothing may hold just the clearest of many faint blocks."""
    labels, n_known = known.beliefs.likeliest, known.beliefs.n_blocks
    if problem.log_joint(labels) - problem.null_log_joint > 0.05 * problem.graph.n_edges:
        return None
    found = _find_first(problem, counts)
    if found is None or found.estimate.beliefs.n_blocks <= n_known:
        return None
    return found if found.log_odds > log_odds(problem, learn(problem, labels, n_known)) else None


def _find_first(problem: Problem, counts: Sequence[int] | None) -> FaintBlocks | None:
    graph = problem.graph
    if problem.embedding.informative == 0:
        return None
    if not has_excess_triangles(problem, np.zeros(graph.n_nodes, dtype=np.int64)):
        return _find(problem, counts)
    # Many small blocks would explain the triangles better than none, and yet mean nothing.
    thinned = replace(problem, graph=without_triangles(graph))
    found = _find(thinned, counts)
    if found is None:
        return None
    scale = graph.n_edges / thinned.graph.n_edges
    estimate = found.estimate
    means, variances = np.minimum(estimate.means * scale, 1), estimate.variances * scale**2
    return replace(found, estimate=Estimate(estimate.beliefs, means, variances))


def _find(problem: Problem, counts: Sequence[int] | None) -> FaintBlocks | None:
    candidates = _counts_between(1, 1 + problem.embedding.informative, counts)
    if problem.embedding.informative == 0 or not candidates:
        return None
    point = _best_downwards(problem, candidates, counts)
    return _with_spread(problem, point) if log_odds(problem, point) > STRUCTURED_LOG_ODDS else None


def find_with_propagation(problem: Problem, counts: Sequence[int] | None) -> FaintBlocks:
    """The best that belief propagation can do, however little that is."""
    guess = min(1 + problem.embedding.informative, problem.graph.n_nodes)
    point = _best_downwards(problem, _counts_between(0, guess, counts), counts)
    return _with_spread(problem, point)


def _counts_between(above: int, guess: int, counts: Sequence[int] | None) -> list[int]:
    """The allowed numbers of blocks up to the guess or, failing that, the next one after it."""
    allowed = [count for count in counts or range(1, guess + 1) if count > above]
    return [count for count in allowed if count <= guess] or allowed[:1]


def _best_downwards(
    problem: Problem, candidates: list[int], counts: Sequence[int] | None
) -> FixedPoint:
    """From the largest number of blocks, until one fewer loses evidence that is worth having."""
    best = learn_from_embedding(problem, candidates[-1])
    if (finer := divide_further(problem, best, counts)) is not best:
        return finer
    for count in reversed(candidates[:-1]):
        point = learn_from_embedding(problem, count)
        if log_odds(problem, point) > log_odds(problem, best):
            best = point
        elif log_odds(problem, best) > 0:
            break
    return without_slivers(problem, best, counts)


def _with_spread(problem: Problem, point: FixedPoint) -> FaintBlocks:
    """Adds the variances of the probabilities, from a short Gibbs chain."""
    beliefs = Beliefs(len(point.proportions), point.marginals)
    variances = problem.sample_around(beliefs.likeliest, beliefs.n_blocks, 100).variances
    mean_weights = ((problem.weights[:, None] * point.marginals).sum(axis=0) + 0.5) / (
        point.marginals.sum(axis=0) + 0.5
    )
    means = np.minimum(point.probabilities * np.outer(mean_weights, mean_weights), 1)
    return FaintBlocks(Estimate(beliefs, means, variances), log_odds(problem, point))


def _unexplained_directions(problem: Problem, known: Estimate) -> int:
    """How many more directions stand out in the embedding than the known blocks account for."""
    embedding = problem.embedding
    n_blocks = known.beliefs.n_blocks
    width = len(embedding.growth)
    # A full embedding mostly shows hubs, which are not worth a long look.
    too_slow = embedding.informative == width and not is_affordable(problem, width + 1)
    if embedding.informative == 0 or n_blocks > width or too_slow:
        return 0
    graph, labels = problem.graph, known.beliefs.likeliest
    rates = problem.rates_given(labels, n_blocks) if problem.degree_corrected else known.means
    roots = np.sqrt(np.bincount(labels, problem.weights**2, n_blocks))
    signal = np.abs(np.linalg.eigvalsh((rates - graph.density) * np.outer(roots, roots)))
    # The embedding takes its noise from the degrees alone; dense blocks make more than that.
    noise = np.linalg.eigvalsh(rates * (1 - known.means) * np.outer(roots, roots))[-1]
    degrees = graph.degrees.astype(float)
    assumed = ((degrees**2).sum() / degrees.sum() - 1) * (1 - graph.density)
    growth = np.array(embedding.growth[: embedding.informative])
    standing_out = (growth**2 * assumed > 1.1 * noise).sum()
    return int(standing_out - (signal**2 > 0.8 * noise).sum())
