"""The distribution of L over a model's graphs, and η, the share of them on which it is positive."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sbmkit import _core
from sbmkit._arguments import Floats, Seed, one_of, resolve_seed, whole_number, within
from sbmkit._progress import Progress
from sbmkit.stack_models import LayeredSBM
from sbmkit.theory._binomial import normal_cdf
from sbmkit.theory._checks import Values, plain
from sbmkit.theory._ensemble import Ensemble, as_pairs, evaluate
from sbmkit.theory._inversion import inverted_cdf
from sbmkit.theory._law import Law
from sbmkit.theory._summation import summed_cdf
from sbmkit.theory._terms import Terms

ETA_METHODS = ("exact", "normal", "first_order")
_PAPERS_TOLERANCE = 4 * math.sqrt(2)
_LOG_ROUNDING = -38  # 1 − exp(this) rounds to 1.


def eta(model: Ensemble, method: str = "exact") -> Values:
    """η = Pr(L > 0) + Pr(L = 0)/2: the share of graphs that favour the model over a random graph.

    A high η is necessary for detection, never sufficient. "exact" errs by under 1e-6 when P has
    two values and by under 1e-3 otherwise. "normal" is Φ(⟨L⟩/S) (Eq. 25), and "first_order" its
    tangent at 0 (Eq. 26), capped at 1; both fail when few edges are expected.
    """
    if one_of(method, "method", ETA_METHODS) == "exact":
        return _exact_eta(model)
    scores = evaluate(model, Terms.standard_score)
    if method == "normal":
        return plain(normal_cdf(scores))
    return plain(np.minimum(0.5 + scores / math.sqrt(2 * math.pi), 1))


def one_detectable(model: Ensemble, *, tolerance: ArrayLike = _PAPERS_TOLERANCE) -> Values:
    """Whether ⟨L⟩ ≥ √2·tolerance·S (Eq. 28), so that L > 0 on all graphs for practical purposes."""
    least = math.sqrt(2) * within(tolerance, "tolerance", 0, np.inf)
    scores = evaluate(model, Terms.standard_score)
    return plain((scores >= least) & (scores > 0))


def llr_cdf(model: Ensemble, values: ArrayLike, *, method: str = "exact") -> Values:
    """Pr(L < value) + Pr(L = value)/2 for one model: "exact" as for `eta`, or "normal"."""
    law = Law.of_model(model)
    levels = np.clip(within(values, "values", -np.inf, np.inf), -1e3, 1e3) * law.n_pairs
    if one_of(method, "method", ("exact", "normal")) == "normal" and law.std > 0:
        return plain(normal_cdf((levels - law.mean) / law.std))
    results = np.empty(levels.shape)
    with Progress("Distribution of L") as progress:
        for done, level in enumerate(levels.flat):
            results.flat[done] = _exact_cdf(law, float(level))
            progress(done / levels.size)
    return plain(results)


def sample_llr(model: Ensemble, size: int, *, seed: Seed = None) -> Floats:
    """Values of L on `size` independent graphs, drawn from the edge counts with no graph made."""
    law, size = Law.of_model(model), whole_number(size, "size")
    _core.graphs.require_memory(32.0 * size, "this many draws")
    sums = law.draw_sums(size, np.random.default_rng(resolve_seed(seed)))
    return (sums + law.offset) / law.n_pairs


def _exact_cdf(law: Law, level: float) -> float:
    below = summed_cdf(law, level)
    return min(max(inverted_cdf(law, level) if below is None else below, 0.0), 1.0)


def _exact_eta(model: Ensemble) -> Values:
    log_bounds = np.asarray(evaluate(model, Terms.log_affinity))
    if isinstance(model, LayeredSBM):
        return 1 - _exact_cdf(Law.of_layers(model), 0.0) if log_bounds > _LOG_ROUNDING else 1.0
    pairs = as_pairs(model)
    results = np.where(np.isnan(log_bounds), np.nan, 1.0)
    in_doubt = np.argwhere(log_bounds > _LOG_ROUNDING)
    with Progress("Exact eta") as progress:
        for done, place in enumerate(map(tuple, in_doubt)):
            law = Law.of(pairs.counts[place], pairs.probabilities[place])
            results[place] = 1 - _exact_cdf(law, 0.0)
            progress(done / len(in_doubt))
    return plain(results)
