"""Study design: the least contrast or size that reaches the threshold, or a chosen η.

Every answer reaches its goal. Exact η is a sawtooth on small graphs, so a slightly larger
contrast or size can fall just short again.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sbmkit import _core
from sbmkit._arguments import Floats, Integers, one_of, whole_number
from sbmkit._progress import Progress
from sbmkit.model import ROUNDING, SBM, contrast_range, inner_share, one_number, pair_counts
from sbmkit.theory import distribution
from sbmkit.theory._checks import require_sbm, target_eta
from sbmkit.theory._ensemble import Ensemble, as_pairs, evaluate
from sbmkit.theory._search import first_real, first_whole
from sbmkit.theory._terms import Terms
from sbmkit.theory.pairs import BlockPairs
from sbmkit.theory.thresholds import is_flat, snr

_HOLDS = ("probabilities", "density")
# With more edges than this, the teeth of exact η are too fine to be worth a search of their own.
_SMOOTH_EDGES = 1e6


def smallest_contrast(
    sizes: ArrayLike,
    *,
    density: float,
    eta: float | None = None,
    inner: ArrayLike | None = None,
    sign: int = 1,
    method: str = "exact",
) -> float | None:
    """The contrast nearest 0 at which `SBM.modular` has `snr` 1, or the given η; None if none has.

    `sign=-1` looks among negative contrasts, where inner pairs are the sparser.
    """
    if sign not in (1, -1):
        raise ValueError(f"sign must be 1 or -1, not {sign!r}")
    limits = contrast_range(one_number(density, "density"), inner_share(sizes, inner=inner))
    edge = float(limits[1] if sign == 1 else limits[0])
    strongest = SBM.modular(sizes, density=density, contrast=edge, inner=inner)
    factor = smallest_stretch(strongest, eta=eta, method=method)
    return None if factor is None else min(factor, 1) * edge


def smallest_stretch(
    model: SBM, *, eta: float | None = None, method: str = "exact"
) -> float | None:
    """The least factor at which `stretched(model, factor)` has `snr` 1, or the given η.

    This is the smallest contrast for any P. None if a probability would have to leave [0, 1].
    """
    meets_goal = _goal(eta, method)
    if is_flat(model):
        return None
    most = _largest_stretch(model, model.density)

    def reached(step: float) -> bool:
        progress(step)
        return meets_goal(recentred(model, model.density, step * most))

    if eta is None:
        with Progress("Searching contrasts") as progress:
            step = first_real(reached, np.geomspace(1e-6, 1, 7).tolist(), precision=1e-10)
    else:
        # The cost of a step then depends on the distinct probabilities, not on the blocks.
        pairs = np.triu(pair_counts(model.sizes))
        gaps, kinds = np.unique(most * _gaps(model)[pairs > 0], return_inverse=True)
        counts = np.bincount(kinds, pairs[pairs > 0])
        step = first_step_to_eta(
            lambda step: BlockPairs(counts, np.clip(model.density + step * gaps, 0, 1)), eta, method
        )
    return None if step is None else step * most


def smallest_size(
    model: SBM, *, eta: float | None = None, hold: str = "probabilities", method: str = "exact"
) -> int | None:
    """The fewest nodes at which `resized(model, n, hold=hold)` has `snr` 1, or the given η.

    The search starts at two nodes a block. None if 2·10^9 nodes are too few.
    """
    require_sbm(model)
    meets_goal = _goal(eta, method)
    least, most = int(np.minimum(model.sizes, 2).sum()), _core.graphs.max_nodes

    def reached(n_nodes: int) -> bool:
        progress(math.log(n_nodes, most))
        return meets_goal(resized(model, n_nodes, hold=hold))

    if not np.ptp(model.probabilities):
        return None
    quick = model.n_blocks <= 20 and (eta is None or _is_two_valued(model))
    with Progress("Searching sizes") as progress:
        return first_whole(reached, least, most, patience=48 if quick else 2)


def stretched(model: SBM, factor: float) -> SBM:
    """The model with P = ρ + factor·(P − ρ): the same density, and every contrast scaled."""
    require_sbm(model)
    most = _largest_stretch(model, model.density)
    factor = one_number(factor, "factor", most=most * (1 + ROUNDING))
    return recentred(model, model.density, factor)


def resized(model: SBM, n_nodes: int, *, hold: str = "probabilities") -> SBM:
    """The model on `n_nodes` nodes, with blocks as near to the same proportions as can be.

    Holding the "probabilities" lets the density drift by terms in 1/n. Holding the "density"
    shifts all probabilities alike to make up for that, which keeps every contrast, unless that
    would take a probability past 0 or 1: the contrasts then shrink by the little that they must.
    """
    require_sbm(model)
    n_nodes = whole_number(n_nodes, "n_nodes", least=1, most=_core.graphs.max_nodes)
    result = SBM(_share_out(model.sizes, n_nodes), model.probabilities)
    if one_of(hold, "hold", _HOLDS) == "probabilities":
        return result
    return recentred(result, model.density, min(1, _largest_stretch(result, model.density)))


def recentred(model: SBM, density: float, factor: float) -> SBM:
    """The model with P = density + factor·(P − ρ), which must be valid up to rounding."""
    return SBM(model.sizes, np.clip(density + factor * _gaps(model), 0, 1))


def first_step_to_eta(
    model_at: Callable[[float], Ensemble], eta: float, method: str
) -> float | None:
    """The least step in (0, 1] at which a family of models that is flat at 0 reaches η."""

    def reached(step: float) -> bool:
        progress(step / end)
        return distribution.eta(model_at(step), method) >= eta

    def assured(step: float) -> bool:
        return evaluate(model_at(step), Terms.log_affinity) <= math.log1p(-eta)

    end = first_real(assured, np.geomspace(1e-12, 1, 13), precision=0.05) or 1.0
    pairs = as_pairs(model_at(end))
    variance = (pairs.counts * pairs.probabilities * (1 - pairs.probabilities)).sum()
    if method == "exact" and not _is_two_valued(pairs):
        n_trials, precision = 8, 1e-4
    else:
        n_trials, precision = 256 if method == "exact" and variance < _SMOOTH_EDGES else 8, 1e-8
    with Progress("Searching contrasts") as progress:
        trials = np.linspace(0, end, n_trials + 1)[1:].tolist()
        return first_real(reached, [*trials, 1.0], precision)


def _goal(eta: float | None, method: str) -> Callable[[SBM], bool]:
    one_of(method, "method", distribution.ETA_METHODS)
    if eta is None:
        return lambda model: snr(model) >= 1
    target = one_number(target_eta(eta), "eta")
    return lambda model: distribution.eta(model, method) >= target


def _is_two_valued(model: Ensemble) -> bool:
    pairs = as_pairs(model)
    return len(np.unique(pairs.probabilities[pairs.counts > 0])) <= 2


def _gaps(model: SBM) -> Floats:
    """P − ρ, which is exactly 0 for a flat model."""
    pairs = np.triu(pair_counts(model.sizes))
    offsets = model.probabilities - model.probabilities.flat[pairs.argmax()]
    return offsets - (pairs * offsets).sum() / max(model.n_pairs, 1)


def _largest_stretch(model: SBM, density: float) -> float:
    present = _gaps(model)[pair_counts(model.sizes) > 0]
    room = np.where(present > 0, 1 - density, density)
    with np.errstate(over="ignore"):
        return float((room[present != 0] / np.abs(present[present != 0])).min(initial=1e300))


def _share_out(proportions: Integers, total: int) -> Integers:
    sizes, remainders = np.divmod(proportions * total, proportions.sum())
    sizes[np.argsort(-remainders, kind="stable")[: total - sizes.sum()]] += 1
    return sizes
