"""Pr(T < level) + Pr(T = level)/2 by summing over edge counts, where there are few kinds."""

import math

import numpy as np

from sbmkit.theory._binomial import WIDE, normal_pdf, skewed_cdf
from sbmkit.theory._law import Law

_MOST_KINDS = 64
_MOST_OUTCOMES = 300_000
_NEGLIGIBLE = 1e-14
_MOST_SAWTOOTH_WIDTH = 500_000


def summed_cdf(law: Law, level: float) -> float | None:
    """None if the outcomes are too many, which never happens with two kinds of pair."""
    if not len(law.weights):
        return 0.5 + 0.5 * float(np.sign(level - law.offset))
    if len(law.weights) > _MOST_KINDS:
        return None
    *listed, widest = law.counts
    if listed and listed[-1].std > WIDE:
        return _two_wide_cdf(law, level) if len(listed) == 1 else None

    sums, magnitudes, masses = np.zeros(1), np.zeros(1), np.ones(1)
    for count, weight in zip(listed, law.weights, strict=False):
        values, chances = count.table()
        if len(values) * len(sums) > _MOST_OUTCOMES:
            return None
        joint = np.outer(masses, chances)
        old, new = np.nonzero(joint > _NEGLIGIBLE)
        masses, sums = joint[old, new], sums[old] + weight * values[new]
        magnitudes = magnitudes[old] + abs(weight) * values[new]

    room, width = level - law.offset - sums, law.tie_width(magnitudes)
    with np.errstate(over="ignore"):
        limits = np.array([room - width, room + width]) / law.weights[-1]
    below = float(widest.cdf(limits).mean(axis=0) @ masses / masses.sum())
    return below if law.weights[-1] > 0 else 1 - below


def _two_wide_cdf(law: Law, level: float) -> float:
    """The smooth law of two wide counts, plus the trace that their lattice leaves on it.

    Given the fine count, the level falls at some limit t of the coarse one, whose staircase
    differs from a smooth curve by its density times the sawtooth 1/2 − frac(t). That averages out
    unless the weights are nearly commensurate, as they are for two equal blocks.
    """
    order = np.argsort(np.abs(law.weights), kind="stable")
    fine, coarse = (law.counts[index] for index in order)
    fine_weight, coarse_weight = law.weights[order]
    score = (level - law.mean) / law.std
    skewness = (law.variances * law.weights * (1 - 2 * law.chances)).sum() / law.std**3
    smooth = float(skewed_cdf(score, skewness))

    # Where T is at the level, the fine count is normal with this centre and width.
    centre = fine.mean + score * fine_weight * fine.std**2 / law.std
    width = fine.std * coarse.std * abs(coarse_weight) / law.std
    slope = fine_weight / coarse_weight
    height = normal_pdf(np.clip(score, -40, 40)) * coarse_weight / law.std
    many_teeth = width > _MOST_SAWTOOTH_WIDTH and width * abs(slope) > 3
    if abs(height) < 1e-8 or many_teeth:  # The trace is then under 0.2 / width.
        return smooth
    stride = math.ceil(width / _MOST_SAWTOOTH_WIDTH)
    start = (level - law.offset - fine_weight * round(centre)) / coarse_weight % 1
    reach, piece, trace = round(3.5 * width), stride * 16_384, 0.0
    for first in range(-reach, reach, piece):
        steps = np.arange(first, min(first + piece, reach), stride, dtype=float)
        limits = start - slope * steps
        trace += normal_pdf(steps / width) @ (np.floor(limits) + 0.5 - limits)
    return smooth + float(height * trace * stride / width)
