"""The factors of a correlation matrix that stand out from sampling noise, and that noise's size."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers

# The level of the test for a factor, and Tracy and Widom's quantile for it. A factor too many does
# little harm, since its loadings show no blocks, while one too few is counted as noise.
_LEVEL, _TRACY_WIDOM = 0.1, 0.45
# A matrix without noise still has the error of the iterations below.
_MOST_SAMPLES = 100_000
_LEAST_UNIQUENESS = 0.005
_MOST_ROUNDS, _FIRST_STEPS, _MOST_STEPS, _TOLERANCE = 8, 4, 100, 1e-3
_MOST_FILLINGS = 30
_CLEAR_GAP = 1.2
_ZERO = 1e-9


@dataclass(frozen=True, eq=False)
class Factors:
    """Factor analysis by maximum likelihood. The eigenvalues and eigenvectors are those of the
    matrix with each variable scaled so that its own noise has variance 1."""

    uniqueness: Floats
    """The share of each variable's variance that no factor explains."""
    values: Floats
    vectors: Floats
    rest: Floats
    """The other eigenvalues."""

    @classmethod
    def of(cls, matrix: Floats) -> Factors:
        """The number of factors and the uniquenesses depend on each other, so they take turns."""
        uniqueness, count, tried = np.ones(len(matrix)), 0, set[int]()
        values, vectors = _spectrum(matrix, uniqueness)
        if values[-1] > _ZERO:
            # Unequal uniquenesses spread the eigenvalues, as sampling noise does. A first fit with
            # the most factors that are possible removes that spread, if the matrix has full rank.
            count = int(_possible_counts(values).max(initial=0))
            uniqueness = _uniqueness(matrix, uniqueness, vectors[:, :count], _FIRST_STEPS)
            values, vectors = _spectrum(matrix, uniqueness)
        while (wanted := _count_above_noise(values)) not in tried and len(tried) < _MOST_ROUNDS:
            tried.add(count := wanted)
            uniqueness = _uniqueness(matrix, uniqueness, vectors[:, :count], _MOST_STEPS)
            values, vectors = _spectrum(matrix, uniqueness)
        return cls(uniqueness, values[:count], vectors[:, :count].copy(), values[count:])

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def noise(self) -> Floats:
        """By what share each of the other eigenvalues differs from their mean."""
        return self.rest / max(self.rest.mean(), _ZERO) - 1

    @property
    def error(self) -> float:
        """The standard error of a loading, and of a correlation that the factors leave."""
        freedom = max(float(_freedom(len(self.uniqueness), np.array(self.count))), 1)
        return math.sqrt(np.clip(self.noise @ self.noise / (2 * freedom), 1 / _MOST_SAMPLES, 1))

    @property
    def n_samples(self) -> float:
        """As many independent normal samples would leave this much noise."""
        return self.count + self.error**-2

    @property
    def loadings(self) -> Floats:
        """A row for each variable, in standard errors.

        With r variables a sample, a factor of strength s has the eigenvalue (1 + s)(1 + r / s), and
        estimating it inflates the errors by 1 + 1 / s (Paul, 2007).
        """
        ratio = len(self.rest) * self.error**2
        excess = np.maximum(self.values - 1 - ratio, 2 * math.sqrt(ratio))
        strength = (excess + np.sqrt(np.maximum(excess**2 - 4 * ratio, 0))) / 2
        return self.vectors * np.sqrt(self.values) / (self.error * (1 + 1 / strength))


def fill_in(matrix: Floats, pairs: NDArray[np.integer]) -> None:
    """Gives these pairs the correlations that the factors imply, by turns with fitting those."""
    first, second = pairs.T
    # A gap that starts at 0 would get a factor of its own. Paths of two steps give a nearer start.
    known = matrix - np.eye(len(matrix))
    paths = known @ known
    start = paths[first, second] * np.sum(paths * known) / (np.sum(paths[known != 0] ** 2) + _ZERO)
    matrix[first, second] = matrix[second, first] = np.clip(start, -1, 1)
    for _ in range(_MOST_FILLINGS):
        factors = Factors.of(matrix)
        strengths = np.maximum(factors.values - 1, 0)
        loadings = factors.vectors * np.sqrt(np.outer(factors.uniqueness, strengths))
        implied = (loadings @ loadings.T)[first, second]
        change = np.abs(implied - matrix[first, second]).mean()
        matrix[first, second] = matrix[second, first] = implied
        if change < factors.error / 20:
            return


def _spectrum(matrix: Floats, uniqueness: Floats) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix / np.sqrt(np.outer(uniqueness, uniqueness)))
    return values[::-1], vectors[:, ::-1]


def _freedom(n_variables: int, counts: Integers) -> Integers:
    """The correlations, less the parameters of so many factors."""
    return ((n_variables - counts) ** 2 - n_variables - counts) // 2


def _possible_counts(values: Floats) -> Integers:
    """The numbers of factors k that the eigenvalues of n variables allow.

    Each factor needs an eigenvalue over 1, and half of the rank is left to measure the noise.
    Unless a clear gap follows, k^2 is at most 4n, since the loadings' covariance has k^2 / 2
    entries to learn from n rows.
    """
    # Rounding moves eigenvalues of 0 about as far up as down.
    rank, n = np.count_nonzero(values > _ZERO - 2 * min(values[-1], 0)), len(values)
    counts = np.arange(1, min(np.count_nonzero(values > 1), (rank + 1) // 2) + 1)
    counts = counts[_freedom(n, counts) > 0]
    return counts[(counts**2 <= 4 * n) | (values[counts - 1] > _CLEAR_GAP * values[counts])]


def _count_above_noise(values: Floats) -> int:
    """The largest k whose eigenvalue passes the Tracy-Widom edge of those after it."""
    from scipy.special import chdtri

    counts = _possible_counts(values)
    left = len(values) - counts
    sums, squares = (np.cumsum(values[::-1] ** power)[::-1] for power in (1, 2))
    spread = squares[counts] * (left / np.maximum(sums[counts], _ZERO)) ** 2 - left
    # A lower confidence bound on the number of samples, from the spread of those eigenvalues.
    samples = 2 * chdtri(_freedom(len(values), counts), 1 - _LEVEL) / np.maximum(spread, _ZERO)
    samples = np.minimum(samples, _MOST_SAMPLES) + 1
    # The largest eigenvalue of a Wishart matrix (Johnstone, 2001).
    height, width = np.sqrt(samples - 0.5), np.sqrt(left + 0.5)
    edge = (height + width) * (height + width + _TRACY_WIDOM * np.cbrt(1 / height + 1 / width))
    passed = values[counts - 1] > edge / samples * sums[counts - 1] / (left + 1)
    return int(counts[passed].max(initial=0))


def _uniqueness(matrix: Floats, uniqueness: Floats, vectors: Floats, steps: int) -> Floats:
    """Each step also brings the leading eigenvectors up to date, by one power iteration."""
    for _ in range(steps):
        roots = np.sqrt(uniqueness)[:, None]
        images = matrix @ (vectors / roots) / roots
        values, turn = np.linalg.eigh(vectors.T @ images)
        images = images @ turn / np.maximum(values, 1)
        explained = (images * roots) ** 2 @ np.maximum(values - 1, 0)
        before, uniqueness = uniqueness, np.maximum(1 - explained, _LEAST_UNIQUENESS)
        if np.abs(uniqueness / before - 1).max() < _TOLERANCE:
            break
        vectors = np.linalg.qr(images * roots / np.sqrt(uniqueness)[:, None])[0]
    return uniqueness
