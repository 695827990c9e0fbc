"""The Kesten-Stigum ratio of layers and of snapshots: how fast a faint belief grows."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from sbmkit._arguments import Floats
from sbmkit.model import SBM, block_pairs, pair_counts
from sbmkit.theory._search import bisect_arrays

_MOST_BLOCKS_SOLVED_WHOLE = 12


def has_one_probability(model: SBM) -> bool:
    present = model.probabilities[pair_counts(model.sizes) > 0]
    return not (present.size and np.ptp(present))


def layered_snr(models: Iterable[SBM], *, corrected: bool, centred: bool) -> float:
    """The leading eigenvalue of Q → Σ A Q Aᵀ, where Q is the covariance of faint beliefs.

    Each layer has one matrix A, whose leading eigenvalue squared is that layer's own ratio. An
    arc carries beliefs both ways, so a directed layer has A and Aᵀ.
    """
    matrices = []
    for model, copies in Counter(models).items():
        if not has_one_probability(model):
            matrix = np.sqrt(copies) * _transmission(model, corrected, centred)
            matrices += [matrix, matrix.T] if model.directed else [matrix]
    if not matrices or not (scale := max(np.abs(matrix).max() for matrix in matrices)):
        return 0.0
    return float(scale**2 * _leading_eigenvalue([matrix / scale for matrix in matrices]))


def memory_gain(steps: int, persistence: float) -> float:
    """The leading eigenvalue of the matrix r^|s − t|, with r = persistence².

    Its eigenvector is a cosine in time, whose angle 2x from step to step is the least that solves
    tan(x)·tan(steps·x) = (1 − r)/(1 + r) (Kac, Murdock and Szegő, 1953).
    """
    if persistence == 1 or steps == 1:
        return float(steps)
    kept, lost = persistence**2, (1 - persistence) * (1 + persistence)
    angle = bisect_arrays(
        lambda x: (1 + kept) * np.tan(x) * np.tan(steps * x) >= lost,
        np.array(np.pi / (2 * steps + 1)),
    )
    return float(lost * (1 + kept) / (lost**2 + 4 * kept * np.sin(angle) ** 2))


def _transmission(model: SBM, corrected: bool, centred: bool) -> Floats:
    """The symmetrised P·diag(sizes) less its leading part, over the noise."""
    pairs = pair_counts(model.sizes, model.directed) * block_pairs(model.n_blocks, model.directed)
    roots = np.sqrt(model.sizes)
    matrix = model.probabilities * np.outer(roots, roots)
    left = right = roots / np.sqrt(model.n_nodes)
    if not centred:
        left, right = _leading_vectors(matrix, left)
    degree = left @ matrix @ right
    sparsity = np.vdot(pairs, 1 - model.probabilities) / pairs.sum() if corrected else 1
    return (matrix - degree * np.outer(left, right)) / np.sqrt(degree * sparsity)


def _leading_vectors(matrix: Floats, uniform: Floats) -> tuple[Floats, Floats]:
    """The leading singular vectors. Where several tie, those nearest to `uniform`."""
    lefts, values, rights = np.linalg.svd(matrix)
    tied = values >= values[0] * (1 - 1e-9)
    weights = uniform @ lefts[:, tied] + rights[tied] @ uniform
    weights /= np.linalg.norm(weights)
    return lefts[:, tied] @ weights, weights @ rights[tied]


def _leading_eigenvalue(matrices: list[Floats]) -> float:
    side = len(matrices[0])
    if side <= _MOST_BLOCKS_SOLVED_WHOLE:
        return float(np.linalg.eigvalsh(sum(np.kron(each, each) for each in matrices))[-1])
    from scipy.sparse.linalg import LinearOperator, eigsh

    def step(vector: Floats) -> Floats:
        covariance = vector.reshape(side, side)
        return np.ravel(sum(each @ covariance @ each.T for each in matrices))

    # The leading eigenvector is a covariance, so it is never orthogonal to the identity.
    operator = LinearOperator((side**2, side**2), step, dtype=float)
    found = eigsh(operator, 1, which="LA", v0=np.eye(side).ravel(), tol=1e-10, rng=0)
    return float(found[0][0])
