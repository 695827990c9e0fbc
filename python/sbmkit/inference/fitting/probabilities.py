"""The posterior of the edge probability of each pair of blocks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.inference.fitting.problem import Problem
from sbmkit.model import block_edges, block_sizes, pair_counts


def moments(
    problem: Problem, samples: Sequence[NDArray[np.integer]], n_blocks: int
) -> tuple[Floats, Floats]:
    """Means and variances over the samples."""
    block_sizes(np.ones(n_blocks))  # Refuses more blocks than a model can have.
    first, squares, weights = np.zeros((3, n_blocks, n_blocks))
    possible = np.ones((n_blocks, n_blocks), dtype=bool)
    if problem.graph.sides is not None:
        sides = np.sum([np.bincount(each, problem.one_block, n_blocks) for each in samples], 0) > 0
        possible = sides[:, None] != sides
    for labels in samples:
        edges = block_edges(problem.graph, labels.astype(np.int64), n_blocks)
        pairs = possible * _observed_pairs(problem.graph, labels.astype(np.int64), n_blocks)
        present, either = _prior(problem, edges, pairs)
        means = possible * (edges + present) / (pairs + either)
        weight = (pairs > 0) + 1e-12  # A sample that lacks a block says nothing of it.
        weights += weight
        # Welford's update, since a mean square less a squared mean would cancel near 1.
        shift = means - first
        first += weight / weights * shift
        squares += weight * (means * (1 - means) / (pairs + either + 1) + shift * (means - first))
    return first, squares / weights


def _observed_pairs(graph: Graph, labels: Integers, n_blocks: int) -> Integers:
    """Of each two blocks, as `pair_counts` has them."""
    pairs = pair_counts(np.bincount(labels, minlength=n_blocks), graph.directed)
    if graph._unobserved:
        blocks = np.arange(n_blocks)
        hidden = graph._unobserved.between(labels, blocks[:, None], blocks)
        pairs -= hidden if graph.directed else hidden - np.diag(hidden.diagonal() // 2)
    return pairs


def _prior(
    problem: Problem, edges: NDArray[np.integer], pairs: NDArray[np.integer]
) -> tuple[Floats | float, Floats | float]:
    """The Beta prior, as edges and pairs. A learnt one is centred on the cells of the same kind."""
    score = problem.score
    if score.kind == "bayesian":
        return score.beta1, score.beta1 + score.beta2
    inside = np.eye(len(edges), dtype=bool)
    inner, outer = (
        (edges[kind].sum() + 0.5) / (pairs[kind].sum() + 1) for kind in (inside, ~inside)
    )
    means = np.where(inside, inner, outer)
    # Half an edge or half a gap, but no more than the cell's own pairs.
    either = np.minimum(0.5 / np.minimum(means, 1 - means), 0.1 * pairs + 1)
    return means * either, either


def intervals(means: Floats, variances: Floats, level: float) -> tuple[Floats, Floats]:
    """A cell without variance has its mean alone, and no interval leaves out its mean."""
    from scipy.special import betaincinv

    tail = (1 - level) / 2
    low, high = means.copy(), means.copy()
    # Row by row, so that Ctrl-C is heard. Most cells of a long row are empty, and many are alike.
    for row, (mean, variance) in enumerate(zip(means, variances, strict=True)):
        spread = (variance > 0) & (mean > 0) & (mean < 1)
        cells, which = np.unique(mean[spread] + 1j * variance[spread], return_inverse=True)
        weight = np.maximum(cells.real * (1 - cells.real) / cells.imag - 1, 1e-3)
        shapes = cells.real * weight, (1 - cells.real) * weight
        low[row, spread] = np.minimum(betaincinv(*shapes, tail), cells.real)[which]
        high[row, spread] = np.maximum(betaincinv(*shapes, 1 - tail), cells.real)[which]
    return low, high
