"""Study design: the least contrast, size or mean degree that reaches a goal.

The goal is a Kesten-Stigum ratio of 1, or the `snr` or `eta` given. Every answer reaches its goal.
Exact η is a sawtooth on small graphs, so a slightly larger contrast or size can fall just
short again.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sbmkit import _core
from sbmkit._arguments import Floats, one_number, one_of
from sbmkit._progress import Progress
from sbmkit.model import (
    ROUNDING,
    SBM,
    contrast_range,
    inner_share,
    pair_counts,
    require_sbm,
    scaled_sizes,
    sum_over_pairs,
)
from sbmkit.stack_models import Model, StackModel, graph_models, map_models
from sbmkit.theory import distribution, thresholds
from sbmkit.theory._checks import target_eta, target_snr
from sbmkit.theory._ensemble import Ensemble, as_pairs, evaluate
from sbmkit.theory._search import first_real, first_whole
from sbmkit.theory._terms import Terms
from sbmkit.theory.pairs import BlockPairs, merged

HOLDS = ("probabilities", "density", "degree")
_STEPS = (1e-6, 1e-4, 0.01, 0.1, 1)


def smallest_contrast(
    sizes: ArrayLike,
    *,
    density: float,
    snr: float | None = None,
    eta: float | None = None,
    inner: ArrayLike | None = None,
    sign: int = 1,
    method: str = "exact",
) -> float | None:
    """The contrast nearest 0 at which `SBM.modular` reaches the goal; None if none does.

    `sign=-1` looks among negative contrasts, where inner pairs are the sparser.
    """
    if sign not in (1, -1):
        raise ValueError(f"sign must be 1 or -1, not {sign!r}")
    limits = contrast_range(one_number(density, "density"), inner_share(sizes, inner=inner))
    edge = float(limits[1] if sign == 1 else limits[0])
    strongest = SBM.modular(sizes, density=density, contrast=edge, inner=inner)
    factor = smallest_stretch(strongest, snr=snr, eta=eta, method=method)
    return None if factor is None else min(factor, 1) * edge


def smallest_stretch(
    model: Model, *, snr: float | None = None, eta: float | None = None, method: str = "exact"
) -> float | None:
    """The least factor at which `stretched(model, factor)` reaches the goal.

    This is the smallest contrast for any P. None if a probability would have to leave [0, 1].
    """
    margin_of = _margin(snr, eta, method)
    if thresholds.is_flat(model):
        return None
    most = most_stretch(model)
    if isinstance(model, StackModel):
        step = first_real(lambda step: margin_of(stretched(model, step * most)), _STEPS, 1e-6)
        return None if step is None else step * most
    gaps = most * _gaps(model)

    def probabilities(step: Any, gaps: Floats) -> Floats:
        return np.clip(model.density + np.multiply.outer(step, gaps), 0, 1)

    def margin(step: float) -> float:
        progress(step)
        return margin_of(SBM(model.sizes, probabilities(step, gaps)))

    if eta is None:
        with Progress("Searching contrasts") as progress:
            step = first_real(margin, _STEPS, precision=1e-10)
    else:
        # The cost of a step then depends on the distinct probabilities, not on the blocks.
        counts, distinct = merged(np.triu(pair_counts(model.sizes)), gaps)
        step = first_step_to_eta(
            lambda step: BlockPairs(counts, probabilities(step, distinct)), eta, method
        )
    return None if step is None else step * most


def smallest_size(
    model: Model,
    *,
    snr: float | None = None,
    eta: float | None = None,
    hold: str = "probabilities",
    method: str = "exact",
) -> int | None:
    """The fewest nodes at which `resized(model, n, hold=hold)` reaches the goal.

    The mean degree grows with the nodes; see `smallest_degree` if it cannot. The search starts at
    two nodes a block. None if 2·10^9 nodes are too few.
    """
    parts = graph_models(model)
    margin_of = _margin(snr, eta, method)
    if one_of(hold, "hold", HOLDS) == "degree":
        raise ValueError(
            "at a fixed mean degree, more nodes do not raise the ratio: use smallest_degree"
        )
    least, most = int(np.minimum(model.sizes, 2).sum()), _core.graphs.max_nodes

    def margin(n_nodes: int) -> float:
        progress(math.log(n_nodes, most))
        return margin_of(resized(model, n_nodes, hold=hold))

    if not any(np.ptp(part.probabilities) for part in parts):
        return None
    quick = model.n_blocks <= 20 and (
        eta is None or (isinstance(model, SBM) and _is_two_valued(model))
    )
    start, patience = (least, 48) if quick else (model.n_nodes, 0)
    with Progress("Searching sizes") as progress:
        return first_whole(margin, least, most, start=start, patience=patience)


def smallest_degree(model: Model, *, snr: float = 1) -> float | None:
    """The mean degree at which a large graph reaches this `snr`; None if none does.

    Blocks keep their proportions, and block pairs their shares of the edges. The ratio is then in
    proportion to the mean degree, whatever the number of nodes. For layers, that is the degree in
    all together, and for snapshots that at one step.
    """
    goal = target_snr(snr)
    if thresholds.is_flat(model):
        return None

    def spread(part: SBM) -> SBM:
        """A large block spreads its edges over n²/2 pairs, where this one has n(n − 1)/2."""
        own = np.diag(part.probabilities.diagonal() / np.maximum(part.sizes, 1))
        return SBM(part.sizes, part.probabilities - own, directed=part.directed)

    ratio = thresholds.snr(map_models(spread, model), corrected=False)
    return goal * model.mean_degree / ratio if ratio > 1e-20 * model.mean_degree else None


def fewest_graphs(
    model: StackModel, *, snr: float | None = None, eta: float | None = None
) -> int | None:
    """The fewest steps, or layers taken in turn, that reach the goal; None if no number does."""
    margin_of = _margin(snr, eta, "exact")

    def margin(count: int) -> float:
        return margin_of(model._repeated(count))

    return first_whole(margin, 1, model._most_graphs, start=model.n_graphs, patience=0)


def stretched[Kind: Model](model: Kind, factor: float) -> Kind:
    """The model with P = ρ + factor·(P − ρ): the same density, and every contrast scaled."""
    factor = one_number(factor, "factor", most=most_stretch(model) * (1 + ROUNDING))
    return map_models(lambda part: recentred(part, part.density, factor), model)


def resized[Kind: Model](model: Kind, n_nodes: int, *, hold: str = "probabilities") -> Kind:
    """The model on `n_nodes` nodes, with blocks as near to the same proportions as can be.

    Holding the "probabilities" lets the density drift by terms in 1/n. Holding the "density"
    shifts all probabilities alike to make up for that, which keeps every contrast, unless that
    would take a probability past 0 or 1: the contrasts then shrink by the little that they must.
    Holding the "degree" keeps the mean degree, and each block pair's share of the edges.
    """
    return map_models(lambda part: _resized(part, n_nodes, hold), model)


def _resized(model: SBM, n_nodes: int, hold: str) -> SBM:
    require_sbm(model)
    sizes = scaled_sizes(model.sizes, n_nodes)
    if one_of(hold, "hold", HOLDS) == "degree":
        edges = pair_counts(model.sizes) * model.probabilities * (n_nodes / model.n_nodes)
        room = pair_counts(sizes)
        if (edges > room * (1 + ROUNDING)).any():
            raise ValueError(
                f"{n_nodes:,} nodes are too few for a mean degree of {model.mean_degree:g}"
            )
        return SBM(sizes, np.minimum(edges / np.maximum(room, 1), 1))
    result = SBM(sizes, model.probabilities)
    if hold == "probabilities":
        return result
    return recentred(result, model.density, min(1, largest_stretch(result, model.density)))


def recentred(model: SBM, density: float, factor: float) -> SBM:
    """The model with P = density + factor·(P − ρ), which must be valid up to rounding."""
    return SBM(model.sizes, np.clip(density + factor * _gaps(model), 0, 1))


def first_step_to_eta(model_at: Callable[[Any], Ensemble], eta: float, method: str) -> float | None:
    """The least step in (0, 1] at which a family of models that is flat at 0 reaches η.

    `model_at` takes a step or an array of them.
    """
    margin_of = _margin(None, eta, method)

    def margin(step: float) -> float:
        progress(step / end)
        return margin_of(model_at(step))

    def assurance(step: float) -> float:
        bound = evaluate(model_at(step), Terms.log_affinity)
        return math.sqrt(-bound) - math.sqrt(-math.log1p(-eta))

    end = first_real(assurance, [1e-12, 1e-9, 1e-6, 1e-3, 1], precision=0.05) or 1.0
    trials, precision = np.linspace(0, end, 9), 1e-8
    if method == "exact" and _is_two_valued(model_at(end)):
        # Every tooth of exact η is tried, from where the normal law can no longer rule it out.
        trials = np.linspace(0, end, 257)
        models = as_pairs(model_at(trials))
        most = distribution.eta(models, "normal") + evaluate(models, Terms.normal_error)
        trials = trials[max(np.argmax(most[1:] >= eta) - 1, 0) :]
    elif method == "exact":
        trials, precision = trials[::4], 1e-4
    with Progress("Searching contrasts") as progress:
        return first_real(margin, [*trials[1:].tolist(), 1.0], precision)


def _margin(snr: float | None, eta: float | None, method: str) -> Callable[[Any], float]:
    """By how much a model passes the goal, on a scale that is about straight in the contrast."""
    one_of(method, "method", distribution.ETA_METHODS)
    if snr is not None and eta is not None:
        raise ValueError("give snr or eta as the goal, not both")
    goal = (
        target_snr(1 if snr is None else snr) if eta is None else one_number(target_eta(eta), "eta")
    )

    def scale(value: float) -> float:
        return math.sqrt(value if eta is None else -math.log(max(1 - value, 1e-17)))

    def margin(model: Any) -> float:
        value = thresholds.snr(model) if eta is None else distribution.eta(model, method)
        return scale(value) - scale(goal) - 1e-300 * (value < goal)

    return margin


def _is_two_valued(model: Ensemble) -> bool:
    pairs = as_pairs(model)
    return len(merged(pairs.counts, pairs.probabilities)[0]) <= 2


def _gaps(model: SBM) -> Floats:
    """P − ρ, which is exactly 0 for a flat model."""
    pairs = pair_counts(model.sizes)
    offsets = model.probabilities - model.probabilities.flat[pairs.argmax()]
    return offsets - sum_over_pairs(model.sizes, offsets) / max(model.n_pairs, 1)


def most_stretch(model: Model) -> float:
    return min(largest_stretch(part, part.density) for part in graph_models(model))


def largest_stretch(model: SBM, density: float) -> float:
    present = _gaps(model)[pair_counts(model.sizes) > 0]
    room = np.where(present > 0, 1 - density, density)
    with np.errstate(over="ignore"):
        return float((room[present != 0] / np.abs(present[present != 0])).min(initial=1e300))
