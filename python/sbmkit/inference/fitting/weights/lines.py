"""Rows of factor loadings as a mixture of lines through the origin, one for each block.

A variable's row is its own loading times its block's line, plus a scatter with Student's tails.
With one line the scatter may have any shape, so that factors which all variables share at random
are no blocks. With more it has at most one free direction, for a factor such as the market's, on
which most variables load with one sign.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from sbmkit._arguments import Floats, Integers

# A variable follows its line, opposes it, or has no part in any factor: the mean of its loading
# in each case, and whether that varies. Arrays below run over these cases, variables and lines.
_CENTRES = np.array([1.0, -1.0, 0.0])[:, None, None]
_VARIES = np.abs(_CENTRES)
_DEGREES_OF_FREEDOM = tuple(2.0**power for power in range(1, 10))
# With heavier tails, the scatter would shrink to the few points that lines pass through.
_LEAST_FREEDOM_OF_BLOCKS = 8
_MOST_STEPS, _LEAST_GAIN = 60, 0.05
_MOST_SEEDS, _SEEDING_STEPS = 500, 8
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Scatter:
    """A covariance that is the same in all but a few directions, and nowhere below sampling's 1."""

    variances: Floats
    axes: Floats
    cost: float
    """The nats that it takes to state those directions."""

    @classmethod
    def of(cls, squares: Floats, points: Floats, n_lines: int, any_shape: bool) -> Scatter:
        """From the residuals' sums of squares, with as many free directions as pay their cost."""
        freedom, size = len(points) - n_lines, len(squares)
        values, axes = np.linalg.eigh(squares / freedom)
        values, widest = np.maximum(values[::-1], 0), points @ axes[:, -1]
        most_free = size - 1 if any_shape else int(abs(widest.mean()) > widest.std())
        free = np.arange(size) < np.arange(most_free + 1)[:, None]
        common = (values * ~free).sum(axis=1) / (~free).sum(axis=1)
        variances = np.where(free, values, common[:, None])
        variances = variances.clip(min=1)
        ratios = variances / variances[:, -1:]
        angles = np.log1p(freedom * (ratios - 1) ** 2 / ratios / size) * np.arange(size)[::-1]
        costs = (angles + math.log(freedom) * free).sum(axis=1) / 2
        best = np.argmin(freedom / 2 * (np.log(variances) + values / variances).sum(axis=1) + costs)
        return cls(variances[best], axes[:, ::-1], float(costs[best]))

    def whiten(self, rows: Floats) -> Floats:
        return rows @ (self.axes / np.sqrt(self.variances))


@dataclass(frozen=True, eq=False)
class _Expectations:
    log_likelihood: float
    chances: Floats
    distances: Floats
    """Squared, in units of the scatter."""
    precisions: Floats
    """The chances, each times the precision of the variable's scatter: low for an outlier."""
    loadings: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class Lines:
    points: Floats
    lines: Floats
    shares: Floats
    case_shares: Floats
    loading_variance: float
    scatter: Scatter
    any_shape: bool
    """Whether the scatter may have more free directions than a shared factor's."""
    degrees_of_freedom: float = 32
    tiers: bool = False
    """Whether the lines differ only in length, and so are one line with uneven loadings."""

    @cached_property
    def _expected(self) -> _Expectations:
        (n, size), tails = self.points.shape, self.degrees_of_freedom
        points, lines = self.scatter.whiten(self.points), self.scatter.whiten(self.lines)
        along, squares = points @ lines.T, np.sum(lines**2, axis=1)
        variance = self.loading_variance * _VARIES
        shrink = 1 / (1 + variance * squares)
        explained = (along * (along * variance + 2 * _CENTRES) - _VARIES * squares) * shrink
        distances = np.maximum(np.sum(points**2, axis=1)[:, None] - explained, 0)
        logs = _log_student(distances, tails, size)
        logs += np.log(np.sqrt(shrink) * self.shares * self.case_shares[:, None, None])
        top = logs.max(axis=(0, 2))[:, None]
        chances = np.exp(np.maximum(logs - top, -60))
        totals = chances.sum(axis=(0, 2))[:, None]
        chances /= totals
        return _Expectations(
            float(np.sum(top + np.log(totals)) - n * np.log(self.scatter.variances).sum() / 2),
            chances,
            distances,
            chances * (tails + size) / (tails + distances),
            (along * variance + _CENTRES) * shrink,
            variance * shrink,
        )

    @cached_property
    def _information(self) -> Floats:
        """The sum of the squared loadings on each line."""
        now = self._expected
        squares = now.precisions * now.loadings**2 + now.chances * now.variances
        return squares.sum(axis=(0, 1)) + _TINY

    @property
    def memberships(self) -> Floats:
        return self._expected.chances.sum(axis=0)

    @property
    def precisions(self) -> Floats:
        return self._expected.precisions.sum(axis=(0, 2))

    @property
    def loadings(self) -> Floats:
        """How far each variable lies along its line, in units of the scatter."""
        lines = self.scatter.whiten(self.lines)
        lengths = lines @ directions(lines)[0] if self.tiers else np.linalg.norm(lines, axis=1)
        return np.sum(self._expected.chances * self._expected.loadings, axis=0) @ lengths

    @cached_property
    def evidence(self) -> float:
        """Laplace's estimate of the log probability of the points, summed over all partitions.
        Each line has a normal prior with the points' own second moments."""
        n, count = len(self.points), len(self.lines)
        points = self.scatter.whiten(self.points)
        moments, axes = np.linalg.eigh(points.T @ points / n)
        lines = self.scatter.whiten(self.lines) @ axes
        costs = np.log1p(np.outer(self._information, moments)) + lines**2 / (moments + _TINY)
        if self.tiers:
            # Each further tier states only its length, on the widest axis.
            costs[np.argsort(self._information, kind="stable")[:-1], :-1] = 0
        cost = costs.sum() + (count - 1) * math.log(n / count)
        return float(self._expected.log_likelihood - cost / 2 - self.scatter.cost)

    @property
    def evidence_as_blocks(self) -> float:
        """The integrated completed likelihood (Biernacki, Celeux and Govaert, 2000).

        It is the evidence less the entropy of the memberships, so that overlapping lines gain
        nothing by fitting one cloud that is not normal.
        """
        return self.evidence + float(np.sum(self.memberships * np.log(self.memberships)))

    def drawn(self, labels: Integers, random: np.random.Generator) -> Floats:
        """Rows without sampling errors, scattered anew about the lines of these blocks."""
        members = np.eye(labels.max() + 1)[labels] * self.loadings[:, None]
        weighted = members.T * self.precisions
        lines = weighted @ self.points / (np.sum(weighted * members.T, axis=1)[:, None] + _TINY)
        excess = np.maximum(self.scatter.variances / self.precisions[:, None] - 1, 0)
        return members @ lines + random.normal(0, np.sqrt(excess)) @ self.scatter.axes.T

    def settled(self) -> Lines:
        """By expectation and maximisation."""
        now = self._improved()
        for _ in range(_MOST_STEPS):
            before, now = now, now._improved()
            if abs(now._expected.log_likelihood - before._expected.log_likelihood) < _LEAST_GAIN:
                break
        return now

    def _improved(self) -> Lines:
        size, count, now = self.points.shape[1], len(self.lines), self._expected
        weighted, precisions = now.precisions * now.loadings, self.precisions
        lines = weighted.sum(axis=0).T @ self.points / self._information[:, None]
        if self.tiers:
            lines = self._collinear(lines)
        squares = (self.points.T * precisions) @ self.points - (lines.T * self._information) @ lines
        # Each line is scaled to give its loadings a mean size of 1.
        members = np.sum(now.precisions * _VARIES, axis=(0, 1)) + _TINY
        scales = np.abs(np.sum(weighted * _CENTRES, axis=(0, 1)) + _TINY) / members
        distances = np.sum(now.chances * now.distances, axis=(0, 2))
        choices = [
            x for x in _DEGREES_OF_FREEDOM if self.any_shape or x >= _LEAST_FREEDOM_OF_BLOCKS
        ]
        return Lines(
            self.points,
            lines * scales[:, None],
            _shares(now.chances.sum(axis=(0, 1))),
            _shares(now.chances.sum(axis=(1, 2))),
            max(float(np.sum(self._information / scales**2) / members.sum()) - 1, 0),
            Scatter.of(squares / precisions.mean(), self.points, count, self.any_shape),
            self.any_shape,
            max(choices, key=lambda tails: _log_student(distances, tails, size).sum()),
            self.tiers,
        )

    def _collinear(self, lines: Floats) -> Floats:
        """The nearest multiples of one line, in units of the scatter."""
        roots = np.sqrt(self._information)[:, None]
        lengths = np.linalg.svd(roots * self.scatter.whiten(lines))[0][:, :1]
        return np.asarray(lengths / roots @ (lengths.T @ (roots * lines)))


def without_blocks(blocks: Lines) -> Lines:
    """The null model: the best single line, from three starts.

    One is the points' mean, with all else left to the scatter. Another has a length for each of the
    blocks, which could otherwise win merely by fitting skewed loadings.
    """
    points = blocks.points
    mean, n = points.mean(axis=0, keepdims=True), len(points)
    scatter = Scatter.of((points - mean).T @ (points - mean), points, 1, True)
    cloud = Lines(points, mean, np.ones(1), _shares(np.array([n, 0.0, 0.0])), 0, scatter, True)
    starts = cloud, _start(points, points, 1), replace(blocks, any_shape=True, tiers=True)
    return max((start.settled() for start in starts), key=lambda lines: lines.evidence)


def with_blocks(points: Floats) -> Lines:
    """Two or more lines, whose number climbs from that of the factors."""
    # Where one factor dwarfs the others, lines are easier to see with all on one scale.
    views = points, points / np.linalg.norm(points, axis=0)

    @cache
    def fitted(count: int) -> Lines:
        found = (_start(points, view, count).settled() for view in views)
        return max(found, key=lambda lines: lines.evidence_as_blocks)

    count, before = points.shape[1], 0
    while count != before:
        near = count, count - 1, count + 1, count * 2 // 3
        allowed = [other for other in near if 2 <= other <= max(count, len(points) // 2)]
        before, count = count, max(allowed, key=lambda other: fitted(other).evidence_as_blocks)
    return fitted(count)


def log_odds(blocks: Lines, single: Lines) -> float:
    """The log odds of the blocks against the single line.

    The single line may have a scatter of any shape. To be fair to the blocks, they get one too,
    with prior 1/2.
    """
    blurred = replace(blocks, any_shape=True).settled()
    return float(np.logaddexp(blocks.evidence, blurred.evidence)) - math.log(2) - single.evidence


def _start(points: Floats, view: Floats, count: int) -> Lines:
    """Lines through the points that explain the most, then moved as in k-means."""
    n = len(points)
    seeds = directions(view[:: 1 + n // _MOST_SEEDS])
    explained, best, chosen = (view @ seeds.T) ** 2, np.zeros(n), []
    for _ in range(count):
        chosen.append(np.maximum(explained, best[:, None]).sum(axis=0).argmax())
        best = np.maximum(best, explained[:, chosen[-1]])
    lines = seeds[chosen]
    for _ in range(_SEEDING_STEPS):
        along = view @ directions(lines).T
        members = np.eye(count)[np.abs(along).argmax(axis=1)]
        along *= members
        lines = along.T @ view
    sizes = members.sum(axis=0)
    along /= np.copysign(np.abs(along).sum(axis=0) + _TINY, along.sum(axis=0)) / (sizes + _TINY)
    lines = along.T @ points / (np.sum(along**2, axis=0) + _TINY)[:, None]
    residuals = points - along @ lines
    cases = np.array([np.sum(along > 0), np.sum(along < 0), 0]) + 0.02 * n
    scatter = Scatter.of(residuals.T @ residuals, points, count, count == 1)
    return Lines(points, lines, _shares(sizes), _shares(cases), 0.1, scatter, count == 1)


def directions(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + _TINY)


def _shares(counts: Floats) -> Floats:
    return (counts + 0.5) / np.sum(counts + 0.5)


def _log_student(distances: Floats, tails: float, size: int) -> Floats:
    """Up to a constant that depends on the size alone."""
    constant = math.lgamma((tails + size) / 2) - math.lgamma(tails / 2) - size * math.log(tails) / 2
    return constant - (tails + size) / 2 * np.log1p(distances / tails)
