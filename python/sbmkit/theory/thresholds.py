"""Where the blocks of a large graph become detectable."""

import numpy as np
from numpy.typing import ArrayLike

from sbmkit._arguments import Floats, within
from sbmkit.model import ROUNDING, SBM, sum_over_pairs
from sbmkit.stack_models import DynamicSBM, Model, StackModel, graph_models
from sbmkit.theory._checks import Values, node_counts, plain
from sbmkit.theory._stacks import has_one_probability, layered_snr, memory_gain

_MOST_BLOCKS_SOLVED_WHOLE = 600


def is_flat(model: Model) -> bool:
    """Whether all pairs of nodes have one probability, in each layer."""
    return all(map(has_one_probability, _checked_models(model)))


def _checked_models(model: Model) -> tuple[SBM, ...]:
    return graph_models(model, may_be_directed=isinstance(model, StackModel))


def snr(model: Model, *, corrected: bool = True, centred: bool = False) -> float:
    """The Kesten-Stigum ratio μ2² / (μ1·(1 − ρ)), which is 1 at the threshold.

    μ1 and μ2 are the eigenvalues of P·diag(sizes) largest in size. Without `corrected` the factor
    1 − ρ is left out, as in the sparse limit. The ratio marks a threshold only if the blocks have
    `equal_degrees`. It is 0 for a model with no structure, such as one block.

    The `centred` ratio is the same if they do, and larger otherwise, since it counts differences
    in degree as signal. Unlike the plain ratio, it never falls as the contrasts grow.

    The ratios of layers add up where they separate the same blocks, and not where they separate
    different ones. That of a DynamicSBM is one step's, times the leading eigenvalue of the matrix
    persistence^(2|s − t|). Both may be directed.
    """
    if isinstance(model, StackModel):
        ratio = layered_snr(model.models, corrected=corrected, centred=centred)
        if isinstance(model, DynamicSBM):
            ratio *= memory_gain(model.steps, model.persistence)
        return ratio
    if is_flat(model):
        return 0.0
    roots = np.sqrt(model.sizes)
    matrix = model.probabilities * roots
    matrix *= roots[:, None]
    if centred:
        first = float(roots @ matrix @ roots) / model.n_nodes
        matrix -= np.outer(roots, roots * first / model.n_nodes)
        second = _two_largest(matrix)[1]
    else:
        second, first = _two_largest(matrix)
    sparsity = sum_over_pairs(model.sizes, 1 - model.probabilities) / model.n_pairs
    return float(second * (second / first) / (sparsity if corrected else 1))


def _two_largest(matrix: Floats) -> Floats:
    """The sizes of the two leading eigenvalues of a symmetric matrix, the smaller first."""
    sizes = _by_lanczos(matrix) if len(matrix) > _MOST_BLOCKS_SOLVED_WHOLE else None
    return np.sort(np.abs(sizes or np.linalg.eigvalsh(matrix)))[-2:]


def _by_lanczos(matrix: Floats) -> list[float] | None:
    """One at a time, since one run can miss the twin of a repeated eigenvalue. None if stuck."""
    from scipy.linalg.blas import dsymv, dsyr
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    scale, values = np.abs(matrix).max(), []
    rest = matrix.T / scale
    operator = LinearOperator(rest.shape, lambda vector: dsymv(1, rest, vector), dtype=float)
    for start in np.random.default_rng(0).random((2, len(rest))):
        try:
            (value,), vectors = eigsh(operator, 1, v0=start, tol=1e-8, maxiter=len(rest) // 20)
        except ArpackError:
            return None
        rest = dsyr(-value, vectors[:, 0], a=rest, overwrite_a=True)
        values.append(scale * value)
    return values


def equal_degrees(model: Model) -> bool:
    """Whether all blocks have one mean degree, up to what moving a single node would change.

    If they do not, degrees alone reveal something of the blocks at any contrast. That goes for
    each layer on its own, and for each direction of a directed one.
    """
    for part in _checked_models(model):
        occupied = np.flatnonzero(part.sizes)
        one_node = np.ptp(part.probabilities[np.ix_(occupied, occupied)])
        for chances in [part.probabilities, part.probabilities.T][: 1 + part.directed]:
            degrees = (chances @ part.sizes - chances.diagonal())[occupied]
            if np.ptp(degrees) > one_node + ROUNDING * degrees.max():
                return False
    return True


def kesten_stigum_contrast(
    *, density: ArrayLike, n_nodes: ArrayLike, n_blocks: ArrayLike = 2, corrected: bool = True
) -> Values:
    """|Δ| = q·√(ρ(1 − ρ)/n) for q equal blocks; without `corrected`, the sparse q·√(ρ/n)."""
    density = within(density, "density")
    variance = density * (1 - density) if corrected else density
    return plain(within(n_blocks, "n_blocks", 2, np.inf) * np.sqrt(variance / node_counts(n_nodes)))


def random_matrix_contrast(*, density: ArrayLike, n_nodes: ArrayLike) -> Values:
    """|Δ| = 2·√(ρ(1 − ρ)/(n + 1)), at which an eigenvalue leaves the bulk for two equal blocks.

    This solves Eq. B2 with ρ the mean of p_in and p_out.
    """
    return kesten_stigum_contrast(density=density, n_nodes=node_counts(n_nodes) + 1)


def threshold_llr(*, n_nodes: ArrayLike, n_blocks: ArrayLike = 2) -> Values:
    """λ = (q − 1)/(2n): about the ⟨L⟩ of q equal blocks at the Kesten-Stigum threshold."""
    return plain((within(n_blocks, "n_blocks", 2, np.inf) - 1) / (2 * node_counts(n_nodes)))
