"""Normal scores of the residuals, by their ranks among weights with about the same prediction.

That prediction is a weight's level. No family fits real weights exactly, and a fit would find
blocks that only make up for the misfit. These scores are standard normal at every level, whatever
the weights' distribution, link and ties.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbmkit.inference.fitting.weights.families import Numbers, Residuals

_BANDS, _FEWEST_IN_A_BAND = 6, 150
_MOST_STRATA = 24
# More would hardly change a rank.
_MOST_RANKED = 24_000
# Each stratum's quantiles are mapped by arctan into an interval of this length, so that one sorted
# array holds all strata.
_LENGTH = 4.0
# In standard deviations: the bound on residuals in the estimate of a slope, and the jitter that is
# added to levels.
_LARGEST_RESIDUAL, _BLUR = 4, 0.1


@dataclass(frozen=True, eq=False)
class Scores:
    """The mean and mean square of each weight's normal score.

    A tied weight stands for a range of quantiles, so `square` may exceed `mean` squared.
    """

    mean: Numbers
    square: Numbers
    slope: Numbers
    """By how much the mean rises with the weight's level."""


def scores_of(residuals: Residuals) -> Scores:
    # Rounding errors can put nearly equal levels in the order of their own weights. Strata would
    # then sort by the weight itself, so the levels get a jitter.
    blur = _BLUR * residuals.typical_deviation
    level = residuals.level + (blur * _spread_evenly(len(residuals.level))).astype(np.float32)
    strata = _strata(level, residuals.noise_share)
    sizes = np.maximum(np.bincount(strata), 1)

    def in_stratum(values: Numbers) -> Numbers:
        return (np.bincount(strata, values) / sizes).astype(np.float32)[strata]

    mean, square = _moments_by_rank(residuals, strata)
    along = level - in_stratum(level)
    centre = in_stratum(mean) + along * in_stratum(along * mean) / (in_stratum(along**2) + blur**2)
    mean, square = mean - centre, square - centre * (2 * mean - centre)
    variance = in_stratum(square)
    mean, square = mean / np.sqrt(variance), square / variance
    plain = np.clip(residuals.standardised, -_LARGEST_RESIDUAL, _LARGEST_RESIDUAL)
    plain -= in_stratum(plain)
    slope = in_stratum(mean * plain) / (in_stratum(plain * plain) + 1e-3)
    return Scores(mean, square, np.maximum(slope, 0.01) / residuals.deviation)


def _spread_evenly(count: int) -> Numbers:
    """Numbers between 0 and 1 that are even in any stretch, by the golden ratio, with no seed."""
    return (np.arange(count, dtype=np.uint32) * np.uint32(2654435769) + np.uint32(2**31)) / 2**32


def _strata(level: Numbers, noise_share: Numbers) -> NDArray[np.intp]:
    """By how well a weight's level is known, which follows the degrees, and then by level."""
    bands = (noise_share * (_BANDS - 1) + 0.5).astype(np.intp)
    sizes = np.bincount(bands)
    large = np.flatnonzero(sizes >= min(_FEWEST_IN_A_BAND, int(sizes.max())))
    nearest = np.abs(np.arange(len(sizes))[:, None] - large).argmin(axis=1)
    bands, strata, first = nearest[bands], np.empty_like(bands), 0
    for band in range(len(large)):
        own = level[inside := bands == band]
        most = math.ceil(_MOST_STRATA * len(own) / len(level))
        count = int(np.clip(math.sqrt(len(own)) / 4, 1, most))
        ranked = np.sort(own[:: 1 + len(own) // _MOST_RANKED])
        borders = np.unique(ranked[np.arange(1, count) * len(ranked) // count])
        strata[inside] = first + borders.searchsorted(own)
        first += len(borders) + 1
    return strata


def _moments_by_rank(residuals: Residuals, strata: NDArray[np.intp]) -> tuple[Numbers, Numbers]:
    """The mean and mean square of a standard normal over each weight's range of ranks."""
    from scipy.special import ndtr, ndtri

    def on_line(quantiles: Numbers, own: NDArray[np.intp]) -> Numbers:
        return own * _LENGTH + np.arctan(quantiles)

    # The ranks are among one point from each range.
    ranked = slice(None, None, 1 + len(strata) // _MOST_RANKED)
    low, high = (each[ranked].astype(float) for each in (residuals.low, residuals.high))
    order = np.lexsort((low, high, strata[ranked]))
    low, high, own = low[order], high[order], strata[ranked][order]
    shares = _spread_evenly(len(own))
    points = np.clip(ndtri(ndtr(low) + shares * (ndtr(high) - ndtr(low))), low, high)
    line = np.sort(on_line(points.astype(np.float32), own))

    # The k points of a stratum leave k + 1 gaps of equal probability, with k + 2 borders.
    gaps = np.bincount(own, minlength=strata.max() + 1) + 1
    below = np.concatenate([np.arange(count + 1) / count for count in gaps])
    cuts = np.nan_to_num(ndtri(below), posinf=40, neginf=-40)
    heights = np.exp(-(cuts**2) / 2) / math.sqrt(2 * math.pi)
    first = line.searchsorted(on_line(residuals.low.astype(np.float32), strata)) + 2 * strata
    last = line.searchsorted(on_line(residuals.high.astype(np.float32), strata), "right")
    last = np.maximum(last + 2 * strata, first) + 1
    width = below[last] - below[first]
    mean = (heights[first] - heights[last]) / width
    square = 1 + ((cuts * heights)[first] - (cuts * heights)[last]) / width
    return mean.astype(np.float32), square.astype(np.float32)
