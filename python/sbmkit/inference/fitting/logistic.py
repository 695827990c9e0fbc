"""Logistic regression that corrects given log odds, as far as its examples justify."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats

# Where edges were lost, even the surest pairs are not all joined. Without a ceiling on the
# probability, those few would flatten the slopes that rank the best pairs.
_LOWER_CEILINGS = (0.95, 0.9, 0.8, 0.6)
_ROUNDS_OF_PRIOR = 12
_MOST_STEPS = 50
_TOLERANCE_NATS = 0.01


@dataclass(frozen=True, eq=False)
class Logistic:
    """The probability is ceiling / (1 + exp(−offset − intercept − columns · slopes))."""

    intercept: float
    slopes: Floats
    ceiling: float

    def __call__(self, offsets: Floats, columns: Floats) -> Floats:
        log_odds = offsets + self.intercept + (columns * self.slopes).sum(axis=1)
        return self.ceiling * np.exp(-np.logaddexp(0, -log_odds))

    @classmethod
    def learn(
        cls, offsets: Floats, columns: Floats, positive: NDArray[np.bool_], weights: Floats
    ) -> Logistic:
        """All coefficients have one normal prior about 0, so the columns should share a unit.

        Its precision maximises the evidence, by MacKay's update, so columns that tell nothing
        leave the offsets as they are.
        """
        centres = columns[positive].mean(axis=0)
        design = np.ones((1 + len(centres), len(columns)))
        np.subtract(columns.T, centres[:, None], out=design[1:])
        examples = _Examples(offsets, design, positive, weights)
        point, precision = _Point(examples, np.zeros(len(design)), 1), 1.0
        for _ in range(_ROUNDS_OF_PRIOR):
            point = point.optimum(precision)
            found, doubt = point.coefficients, np.linalg.inv(point.curvature(precision))
            determined = len(found) - precision * np.trace(doubt)
            precision = (determined + 1e-6) / (found @ found + 1e-9)
        point = point.optimum(precision)
        for ceiling in _LOWER_CEILINGS:
            lower = replace(point, ceiling=ceiling).optimum(precision)
            if lower.loss(precision) >= point.loss(precision):
                break
            point = lower
        found = point.coefficients
        return cls(float(found[0] - centres @ found[1:]), found[1:], point.ceiling)


class _Examples(NamedTuple):
    offsets: Floats
    design: Floats
    """A row for each coefficient, and a column for each example."""
    positive: NDArray[np.bool_]
    weights: Floats


@dataclass(frozen=True, eq=False)
class _Point:
    """Sums over the examples at these coefficients. They are kept, since any prior can use them."""

    examples: _Examples
    coefficients: Floats
    ceiling: float

    def optimum(self, precision: float) -> _Point:
        """The point of least loss, by Fisher scoring from this one."""
        point = self
        for _ in range(_MOST_STEPS):
            gradient = point._derivatives[0] + precision * point.coefficients
            step = np.linalg.solve(point.curvature(precision), gradient)
            if gradient @ step < _TOLERANCE_NATS:
                break
            while (trial := point._moved(-step)).loss(precision) > point.loss(precision):
                step /= 2
            point = trial
        return point

    def loss(self, precision: float) -> float:
        """Minus the log posterior."""
        prior = precision * float(self.coefficients @ self.coefficients) / 2
        return prior - self._log_likelihood

    def curvature(self, precision: float) -> Floats:
        return self._derivatives[1] + precision * np.eye(len(self.coefficients))

    def _moved(self, step: Floats) -> _Point:
        return replace(self, coefficients=self.coefficients + step)

    @cached_property
    def _odds(self) -> Floats:
        """Of each example, before the ceiling."""
        log_odds = self.examples.offsets + self.coefficients @ self.examples.design
        return np.exp(np.clip(log_odds, -300, 300))

    @cached_property
    def _log_likelihood(self) -> float:
        odds, ceiling = self._odds, self.ceiling
        seen = np.where(self.examples.positive, ceiling * odds, 1 + (1 - ceiling) * odds)
        return float(self.examples.weights @ np.log(seen / (1 + odds)))

    @cached_property
    def _derivatives(self) -> tuple[Floats, Floats]:
        """The gradient of minus the log likelihood, and the Fisher information."""
        (_, design, positive, weights), odds = self.examples, self._odds
        chances = self.ceiling * odds / (1 + odds)
        # The divisor is how far the ceiling flattens the probability's log odds.
        weights = weights / (1 + (1 - self.ceiling) * odds)
        scaled = design * np.sqrt(weights * chances / (1 + odds))
        return design @ (weights * (chances - positive)), scaled @ scaled.T
