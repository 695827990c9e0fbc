"""Blocks too faint for any one partition to show, found by summing over all partitions.

The embedding says how many there might be. Belief propagation learns them and estimates their
evidence. An exact Gibbs chain then has to stay with them, which it does not when they are an
artefact of short loops.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit.graph import Graph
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
    confirmed: bool
    """Whether the exact chain agrees with the marginals."""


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
    to_beat = _log_odds(problem, _learn(problem, labels, n_known))
    return _find(problem, n_known, unexplained, counts, max(to_beat, 0))


def _find_first(problem: Problem, counts: Sequence[int] | None) -> FaintBlocks | None:
    graph = problem.graph
    if problem.embedding.informative == 0:
        return None
    if not has_excess_triangles(problem, np.zeros(graph.n_nodes, dtype=np.int64)):
        return _find(problem, 1, problem.embedding.informative, counts, 0)
    # Many small blocks would explain the triangles better than none, and yet mean nothing.
    thinned = replace(problem, graph=without_triangles(graph))
    found = _find(thinned, 1, thinned.embedding.informative, counts, 0)
    if found is None:
        return None
    scale = graph.n_edges / thinned.graph.n_edges
    estimate = found.estimate
    means, variances = np.minimum(estimate.means * scale, 1), estimate.variances * scale**2
    return replace(found, estimate=Estimate(estimate.beliefs, means, variances))


def _find(
    problem: Problem, n_known: int, more: int, counts: Sequence[int] | None, to_beat: float
) -> FaintBlocks | None:
    point = _best_count(problem, n_known + more, counts, above=n_known) if more else None
    if point is None or _log_odds(problem, point) <= to_beat + STRUCTURED_LOG_ODDS:
        return None
    found = _check(problem, point)
    return found if found.confirmed else None


def find_with_propagation(problem: Problem, counts: Sequence[int] | None) -> FaintBlocks:
    """The best that belief propagation can do, however little that is."""
    point = _best_count(problem, 1 + problem.embedding.informative, counts, above=0)
    assert point is not None
    return _check(problem, point)


def _best_count(
    problem: Problem, guess: int, counts: Sequence[int] | None, *, above: int
) -> FixedPoint | None:
    """Starts from the allowed count nearest the guess, and goes down while little is lost."""
    allowed = [k for k in counts or range(1, problem.graph.n_nodes + 1)[:guess] if k > above]
    if not allowed:
        return None
    best = None
    for count in reversed([k for k in allowed if k <= guess] or allowed[:1]):
        dimensions = max(1, min(count - 1, problem.embedding.informative))
        points = problem.embedding.coordinates[:, :dimensions]
        start = _core.fit.k_means(points, count, 4, problem.stream(3), problem.threads)
        point = _learn(problem, start, count)
        if best is None or _log_odds(problem, point) > _log_odds(problem, best):
            best = point
        elif _log_odds(problem, best) > 0:
            break
    return best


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
    null = _null_evidence(problem.graph, problem.degree_corrected)
    return point.log_evidence - null - allowance(len(point.proportions))


def _null_evidence(graph: Graph, degree_corrected: bool) -> float:
    edges, pairs = graph.n_edges, graph.n_nodes * (graph.n_nodes - 1) // 2
    if edges == 0:
        return 0.0
    if not degree_corrected:
        return sum(count * math.log(count / pairs) for count in (edges, pairs - edges) if count)
    degrees = graph.degrees[graph.degrees > 0].astype(float)
    weighted_pairs = (4.0 * edges**2 - (degrees**2).sum()) / 2
    return float((degrees * np.log(degrees)).sum()) + edges * (math.log(edges / weighted_pairs) - 1)


def _check(problem: Problem, point: FixedPoint) -> FaintBlocks:
    n_blocks = len(point.proportions)
    # A draw, unlike the likeliest labels, is where the chain would be if the beliefs were right.
    uniform = np.random.default_rng(problem.stream(5)).random((len(point.marginals), 1))
    draw = (point.marginals.cumsum(axis=1)[:, :-1] < uniform).sum(axis=1)
    chain = problem.sample_around(draw, n_blocks, 48)
    leaning = point.marginals - point.marginals.mean(axis=0)
    sampled = chain.beliefs.probabilities
    if chain.beliefs.blocks is None:
        kept = (leaning * sampled).sum()
    else:
        kept = (np.take_along_axis(leaning, chain.beliefs.blocks, axis=1) * sampled).sum()
    means = chain.means if problem.degree_corrected else point.probabilities
    estimate = Estimate(Beliefs(n_blocks, point.marginals), means, chain.variances)
    return FaintBlocks(estimate, _log_odds(problem, point), kept >= 0.7 * (leaning**2).sum())


def _unexplained_directions(problem: Problem, known: Estimate) -> int:
    """How many more directions stand out in the embedding than the known blocks account for."""
    embedding = problem.embedding
    n_blocks = known.beliefs.n_blocks
    if embedding.informative in (0, len(embedding.growth)) or n_blocks > len(embedding.growth):
        return 0
    roots = np.sqrt(np.bincount(known.beliefs.likeliest, minlength=n_blocks))
    graph, density = problem.graph, problem.graph.density
    signal = np.abs(np.linalg.eigvalsh((known.means - density) * np.outer(roots, roots)))
    # The embedding takes its noise from the degrees alone; dense blocks make more than that.
    noise = np.linalg.eigvalsh(known.means * (1 - known.means) * np.outer(roots, roots))[-1]
    degrees = graph.degrees.astype(float)
    assumed = ((degrees**2).sum() / degrees.sum() - 1) * (1 - density)
    growth = np.array(embedding.growth[: embedding.informative])
    standing_out = (growth**2 * assumed > 1.1 * noise).sum()
    return int(standing_out - (signal**2 > 0.8 * noise).sum())
