"""Logistic regression that corrects given log odds, as far as its examples justify."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats

# Where edges were lost, even the surest pairs are not all joined. Without a ceiling on the
# probability, those few would flatten the slopes that rank the best pairs.
_CEILINGS = (1, 0.95, 0.9, 0.8, 0.6)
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
        design = np.column_stack([np.ones(len(columns)), columns - centres])
        examples = _Examples(offsets, design, positive, weights)
        found, precision = np.zeros(design.shape[1]), 1.0
        for _ in range(_ROUNDS_OF_PRIOR):
            _, found, curvature = examples.solve(found, precision, 1)
            determined = len(found) - precision * np.trace(np.linalg.inv(curvature))
            precision = (determined + 1e-6) / (found @ found + 1e-9)
        tried = []
        for ceiling in _CEILINGS:
            loss, found, _ = examples.solve(found, precision, ceiling)
            tried.append((loss, ceiling, found))
        _, ceiling, found = min(tried, key=lambda each: each[0])
        return cls(float(found[0] - centres @ found[1:]), found[1:], ceiling)


@dataclass(frozen=True, eq=False)
class _Examples:
    offsets: Floats
    design: Floats
    positive: NDArray[np.bool_]
    weights: Floats

    def solve(
        self, start: Floats, precision: float, ceiling: float
    ) -> tuple[float, Floats, Floats]:
        """The least loss, its coefficients and its curvature, by Fisher scoring."""
        found, (loss, odds) = start, self._loss(start, precision, ceiling)
        for _ in range(_MOST_STEPS):
            chances = ceiling * odds / (1 + odds)
            # The slope of the probability's log odds, which the ceiling bends.
            slopes = 1 / (1 + (1 - ceiling) * odds)
            weighted = self.design.T * (self.weights * slopes)
            gradient = weighted @ (chances - self.positive) + precision * found
            curvature = (weighted * (chances / (1 + odds))) @ self.design
            curvature += precision * np.eye(len(found))
            step = np.linalg.solve(curvature, gradient)
            if gradient @ step < _TOLERANCE_NATS:
                break
            while (trial := self._loss(found - step, precision, ceiling))[0] > loss:
                step /= 2
            found, (loss, odds) = found - step, trial
        return loss, found, curvature

    def _loss(self, found: Floats, precision: float, ceiling: float) -> tuple[float, Floats]:
        """Minus the log posterior, and each example's odds below the ceiling."""
        odds = np.exp(np.clip(self.offsets + self.design @ found, -300, 300))
        seen = np.where(self.positive, ceiling * odds, 1 + (1 - ceiling) * odds) / (1 + odds)
        return float(precision * (found @ found) / 2 - self.weights @ np.log(seen)), odds
