"""Blocks too faint for any one partition to show, found by summing over all partitions.

The embedding says how many there might be. Belief propagation learns them and estimates their
evidence.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit.inference.fit_result import STRUCTURED_LOG_ODDS
from sbmkit.inference.problem import Estimate, Problem
from sbmkit.inference.propagation import FixedPoint, propagate
from sbmkit.inference.result import Beliefs
from sbmkit.inference.triangles import has_excess_triangles, without_triangles


@dataclass(frozen=True)
class FaintBlocks:
    estimate: Estimate
    log_odds: float
    """The evidence against one block, less an allowance for the learnt parameters."""


def allowance(n_blocks: int) -> float:
    """The nats that learning this many blocks may gain from noise: two for each parameter."""
    return 0 if n_blocks == 1 else n_blocks * (n_blocks + 3)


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
    if unexplained <= 0 or has_excess_triangles(problem, labels):
        return None
    to_beat = max(0, _log_odds(problem, _learn(problem, labels, n_known)))
    # Upwards, since hubs also stand out in the embedding, and one block more is quick to rule out.
    best = None
    for count in _counts_between(n_known, n_known + unexplained, counts):
        point = _learn_from_embedding(problem, count)
        if _log_odds(problem, point) <= to_beat + STRUCTURED_LOG_ODDS:
            break
        best, to_beat = point, _log_odds(problem, point)
    return None if best is None else _with_spread(problem, best)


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
    point = _best_downwards(problem, candidates)
    return _with_spread(problem, point) if _log_odds(problem, point) > STRUCTURED_LOG_ODDS else None


def find_with_propagation(problem: Problem, counts: Sequence[int] | None) -> FaintBlocks:
    """The best that belief propagation can do, however little that is."""
    guess = min(1 + problem.embedding.informative, problem.graph.n_nodes)
    return _with_spread(problem, _best_downwards(problem, _counts_between(0, guess, counts)))


def _counts_between(above: int, guess: int, counts: Sequence[int] | None) -> list[int]:
    """The allowed numbers of blocks up to the guess or, failing that, the next one after it."""
    allowed = [count for count in counts or range(1, guess + 1) if count > above]
    return [count for count in allowed if count <= guess] or allowed[:1]


def _best_downwards(problem: Problem, candidates: list[int]) -> FixedPoint:
    """From the largest number of blocks, until one fewer loses evidence that is worth having."""
    best = _learn_from_embedding(problem, candidates[-1])
    for count in reversed(candidates[:-1]):
        point = _learn_from_embedding(problem, count)
        if _log_odds(problem, point) > _log_odds(problem, best):
            best = point
        elif _log_odds(problem, best) > 0:
            break
    return best


def _learn_from_embedding(problem: Problem, n_blocks: int) -> FixedPoint:
    dimensions = max(1, min(n_blocks - 1, problem.embedding.informative))
    points = problem.embedding.coordinates[:, :dimensions]
    start = _core.fit.k_means(points, n_blocks, 4, problem.stream(3), problem.threads)
    return _learn(problem, start, n_blocks)


def _learn(problem: Problem, labels: Integers, n_blocks: int) -> FixedPoint:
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


def _log_odds(problem: Problem, point: FixedPoint) -> float:
    if point.change > 0.01:  # Away from a fixed point the free energy means nothing.
        return -math.inf
    return point.log_evidence - problem.null_log_likelihood - allowance(len(point.proportions))


def _with_spread(problem: Problem, point: FixedPoint) -> FaintBlocks:
    """Adds the variances of the probabilities, from a short Gibbs chain."""
    beliefs = Beliefs(len(point.proportions), point.marginals)
    variances = problem.sample_around(beliefs.likeliest, beliefs.n_blocks, 100).variances
    mean_weights = ((problem.weights[:, None] * point.marginals).sum(axis=0) + 0.5) / (
        point.marginals.sum(axis=0) + 0.5
    )
    means = np.minimum(point.probabilities * np.outer(mean_weights, mean_weights), 1)
    return FaintBlocks(Estimate(beliefs, means, variances), _log_odds(problem, point))


def _unexplained_directions(problem: Problem, known: Estimate) -> int:
    """How many more directions stand out in the embedding than the known blocks account for."""
    embedding = problem.embedding
    n_blocks = known.beliefs.n_blocks
    if embedding.informative in (0, len(embedding.growth)) or n_blocks > len(embedding.growth):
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
