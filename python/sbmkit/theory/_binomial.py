"""Binomial counts with anything from no trials to 10^18, and the normal law that they approach."""

import math
from dataclasses import dataclass

import numpy as np

from sbmkit._arguments import Floats
from sbmkit.theory._checks import Values

# Past this standard deviation, the normal law with its skew corrected errs by under 1e-8.
WIDE = 4096


def normal_cdf(scores: Values) -> Values:
    if np.size(scores) <= 1000:  # SciPy would take longer to import than most jobs take to run.
        return np.vectorize(math.erfc, otypes=[float])(-scores / math.sqrt(2))[()] / 2
    from scipy.special import ndtr

    return ndtr(scores)


def normal_pdf(scores: Values) -> Values:
    return np.exp(-np.square(scores) / 2) / math.sqrt(2 * math.pi)


def skewed_cdf(scores: Values, skewness: float) -> Values:
    """The first term of Edgeworth's series."""
    scores = np.clip(scores, -40, 40)
    return normal_cdf(scores) - skewness / 6 * (scores**2 - 1) * normal_pdf(scores)


@dataclass(frozen=True)
class Binomial:
    """The chance is strictly between 0 and 1."""

    trials: float
    chance: float

    @property
    def mean(self) -> float:
        return self.trials * self.chance

    @property
    def std(self) -> float:
        return math.sqrt(self.mean * (1 - self.chance))

    @property
    def skewness(self) -> float:
        return (1 - 2 * self.chance) / self.std

    def table(self) -> tuple[Floats, Floats]:
        """Consecutive counts that hold all but 1e-14 of the mass, and their probabilities."""
        reach = 8 * self.std + 16
        first, last = max(0, math.floor(self.mean - reach)), min(self.trials, self.mean + reach)
        counts = np.arange(first, math.floor(last) + 1, dtype=float)
        ratios = (self.trials - counts[:-1]) / counts[1:]
        steps = np.log(ratios)
        steps += math.log(self.chance) - math.log1p(-self.chance)
        logs = np.concatenate(([0.0], np.cumsum(steps)))
        masses = np.exp(logs - logs.max())
        kept = masses > 1e-18
        return counts[kept], masses[kept] / masses.sum()

    def cdf(self, limits: Floats) -> Floats:
        """Pr(count ≤ limit), for limits that need not be whole."""
        if self.std > WIDE:
            return skewed_cdf((np.floor(limits) + 0.5 - self.mean) / self.std, self.skewness)
        counts, masses = self.table()
        places = np.clip(np.floor(limits) - counts[0] + 1, 0, len(counts)).astype(np.intp)
        return np.concatenate(([0.0], np.cumsum(masses)))[places]

    def add_draws(self, totals: Floats, weight: float, random: np.random.Generator) -> None:
        """Adds weight times an independent count to each total.

        NumPy's own binomial draws are slower, and rounding spoils them for a vast number of trials.
        """
        if self.std > WIDE:
            scores = random.standard_normal(len(totals))
            scores += self.skewness / 6 * (scores**2 - 1)
            totals += weight * np.rint(self.mean + self.std * scores)
            return
        counts, masses = self.table()
        repeats = random.multinomial(len(totals), masses)
        if counts[0] == 0 and masses[0] > 0.8:
            draws = np.repeat(weight * counts[1:], repeats[1:])
            totals[random.choice(len(totals), len(draws), replace=False)] += draws
        else:
            draws = np.repeat(weight * counts, repeats)
            random.shuffle(draws)
            totals += draws
