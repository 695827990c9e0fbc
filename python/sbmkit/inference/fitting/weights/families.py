"""The distribution of a weight about its prediction, for counts and for real numbers."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit._core.strengths import Strengths

type Numbers = NDArray[np.floating]

_MOST_SWEEPS = 60
_QUANTILES = 200
# Real weights get noise of this share of their spread. Otherwise an exact product of strengths
# would leave only errors of rounding, which ranks would turn into blocks.
_RESOLUTION = 0.01
# Counts are linearised again after each sweep. Their dispersion stays within these bounds.
_MOST_LINEARISATIONS = 20
_DISPERSIONS = 1e-6, 5.0
_LARGEST_STEP = 3
_LARGEST_SQUARE = 100


@dataclass(frozen=True, eq=False)
class Residuals:
    """Each weight against what the other weights predict for it."""

    level: Numbers
    """That prediction, on the scale on which effects add up."""
    of_blocks: Numbers
    """The part of it that only the blocks can explain."""
    deviation: Numbers
    """The standard deviation of the weight about it, on that scale."""
    noise_share: Numbers
    """The share of that variance which is noise, and not uncertainty of the prediction."""
    standardised: Numbers
    """The weight less the prediction, over the deviation."""
    low: Numbers
    high: Numbers
    """The normal quantiles between which the weight lies."""

    @property
    def typical_deviation(self) -> float:
        """1 over the root of the mean precision, which the most precise weights dominate."""
        return 1 / math.sqrt(np.mean(self.deviation**-2.0))


class Fitted(Protocol):
    """A family, once the strengths have been fitted under it."""

    def residuals(self) -> Residuals: ...

    def log_likelihood(self) -> float: ...


@dataclass(frozen=True, eq=False)
class Reals:
    """Weights on a scale where effects add up, with mean 0 and variance 1."""

    values: Numbers
    low: Numbers
    high: Numbers
    """A tied weight stands for the values that are nearer to it than to any other."""
    log_stretch: float
    """The log Jacobian of this scale, up to a constant, by the gaps between quantiles."""

    @classmethod
    def of(cls, distinct: Floats, which: NDArray[np.integer]) -> Reals:
        """From the distinct values in increasing order, and each weight's place among them."""
        distinct = distinct - distinct[which].mean()
        distinct = distinct / (distinct[which].std() or 1)
        places = np.linspace(0, len(distinct) - 1, min(len(distinct), _QUANTILES)).astype(int)
        shares = np.add.reduceat(times := np.bincount(which), places[:-1])
        log_stretch = float(shares @ np.log(np.diff(distinct[places]) + 1e-300))
        distinct = distinct.astype(np.float32)
        borders = np.pad((distinct[1:] + distinct[:-1]) / 2, 1, constant_values=(-np.inf, np.inf))
        low, high = (np.where(times > 1, ends, distinct) for ends in (borders[:-1], borders[1:]))
        noise = _RESOLUTION * np.random.default_rng(0).standard_normal(len(which), np.float32)
        return cls(distinct[which] + noise, low[which] + noise, high[which] + noise, log_stretch)

    def fit(self, strengths: Strengths) -> FittedReals:
        strengths.fit(self.values, np.ones_like(self.values), _RESOLUTION**2 / 2, _MOST_SWEEPS)
        return FittedReals(self, strengths)


@dataclass(frozen=True, eq=False)
class FittedReals:
    weights: Reals
    strengths: Strengths

    def residuals(self) -> Residuals:
        _, of_blocks, level, variance = self.strengths.predictions()
        deviation, weights = np.sqrt(variance + self.strengths.noise), self.weights
        own, low, high = (
            (each - level) / deviation for each in (weights.values, weights.low, weights.high)
        )
        return Residuals(
            level, of_blocks, deviation, self.strengths.noise / deviation**2, own, low, high
        )

    def log_likelihood(self) -> float:
        left, noise = self.weights.values - self.strengths.predictions()[0], self.strengths.noise
        squares = float(np.sum(left**2, dtype=float))
        return -(squares / noise + len(left) * math.log(2 * math.pi * noise)) / 2


@dataclass(frozen=True, eq=False)
class Counts:
    """Negative binomial without its zeros, with the mean e^level and a learnt dispersion."""

    values: Floats

    def fit(self, strengths: Strengths) -> FittedCounts:
        """By penalised quasi-likelihood (Breslow and Clayton, 1993)."""
        counts = self.values.astype(np.float32)
        level, dispersion = np.log((counts + np.exp(np.log(counts).mean())) / 2), 0.1
        for _ in range(_MOST_LINEARISATIONS):
            step, precision = _linearised(counts, level, dispersion)
            # The step is capped, or a few huge counts would drive their nodes' strengths far off.
            at_rest = strengths.fit(level + np.minimum(step, _LARGEST_STEP), precision, 1e-4, 1)
            fitted, _, _, variance = strengths.predictions()
            left, level = level + step - fitted, np.clip(fitted, -15, 40)
            before = dispersion
            dispersion = _next_dispersion(before, level, left, precision, variance)
            at_rest &= abs(dispersion - before) < 0.1 * before + 1e-3
            if at_rest:
                break
        return FittedCounts(self.values, strengths, dispersion)


def _next_dispersion(
    dispersion: float, level: Numbers, left: Numbers, precision: Numbers, variance: Numbers
) -> float:
    """A step of Fisher scoring. Large counts weigh most, as 1 / (1 / mean + dispersion)."""
    say = 1 / (np.exp(-level) + dispersion)
    freedom = 1 / (1 + variance * precision)
    excess = np.minimum(precision * left**2, _LARGEST_SQUARE) - freedom
    # Not dot products, whose rounding depends on the number of threads in NumPy's BLAS.
    wanted = dispersion + float(np.sum(say * excess) / (np.sum(say**2 * freedom) + 1e-9))
    return float(np.clip(max(wanted, dispersion / 8), *_DISPERSIONS))


def _linearised(counts: Numbers, level: Numbers, dispersion: float) -> tuple[Numbers, Numbers]:
    """The step in level that a count asks for, to first order, and its precision."""
    rate = np.exp(level)
    spread = 1 + dispersion * rate
    # C libraries differ in the last bit of these two, which rounding from double precision drops.
    chance_of_any = -np.expm1(-np.log1p(dispersion * rate, dtype=np.float64) / dispersion)
    mean = rate / chance_of_any.astype(rate.dtype)
    # The variance is mean * (spread + rate - mean). For a small rate that cancels to this bound.
    bound = np.minimum(rate / 2, 0.5)
    relative = spread + (rate - mean)
    relative = np.maximum(relative, bound)
    slope = mean * (relative / spread)
    return (counts - mean) / slope, slope / spread


@dataclass(frozen=True, eq=False)
class FittedCounts:
    counts: Floats
    strengths: Strengths
    dispersion: float

    def residuals(self) -> Residuals:
        from scipy.special import betainc, ndtri

        _, of_blocks, level, variance = self.strengths.predictions()
        level = np.clip(level, -15, 40)
        step, precision = _linearised(self.counts.astype(np.float32), level, self.dispersion)
        noise = self.strengths.noise / precision
        deviation = np.sqrt(variance + noise)
        # Doubt about the level spreads a count as more dispersion would.
        shape = 1 / (self.dispersion + variance.astype(float))
        odds = np.exp(level + variance / 2, dtype=float) / shape
        above = betainc(self.counts + 1, shape, odds / (1 + odds)) / _chance_of_any(shape, odds)
        own = np.exp(_log_chances(self.counts, shape, odds))
        low = np.where(self.counts > 1, -ndtri(np.minimum(above + own, 1)), -np.inf)
        high = -ndtri(np.minimum(above, 1))
        return Residuals(
            level, of_blocks, deviation, noise / deviation**2, step / deviation, low, high
        )

    def log_likelihood(self) -> float:
        odds = np.exp(self.strengths.predictions()[0], dtype=float) * self.dispersion
        return float(_log_chances(self.counts, 1 / self.dispersion, odds).sum())


def _chance_of_any(shape: Floats | float, odds: Floats) -> Floats:
    return -np.expm1(-shape * np.log1p(odds))


def _log_chances(counts: Floats, shape: Floats | float, odds: Floats) -> Floats:
    from scipy.special import betaln

    orders = -betaln(counts, shape) - np.log(counts)
    whole = orders - counts * np.log1p(1 / odds) - shape * np.log1p(odds)
    return whole - np.log(_chance_of_any(shape, odds))
