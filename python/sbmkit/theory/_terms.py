"""The terms of the log-likelihood ratio, arranged so that nothing cancels.

Every formula is a sum over block pairs in which the first order in p − ρ drops out. Here it is
dropped on paper, so that near-flat matrices and very sparse graphs keep their digits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats

# Below this relative gap the plain expressions would lose more than four digits.
_NEAR = 0.01
_TINY = np.finfo(np.float64).tiny


def log_ratio(value: Floats, base: Floats, gap: Floats) -> Floats:
    """log(value / base), given gap = value − base; large and negative, not −inf, at value = 0."""
    base = np.maximum(base, _TINY)
    relative = gap / base
    near = np.abs(relative) < _NEAR
    if near.all():
        return np.log1p(relative)
    logs = np.log(np.maximum(value / base, _TINY))
    logs[near] = np.log1p(relative[near])
    return logs


def excess(value: Floats, base: Floats, gap: Floats) -> Floats:
    """value·log(value / base) − gap, which is never negative."""
    base = np.maximum(base, _TINY)
    relative = gap / base
    near = np.abs(relative) < _NEAR
    if near.all():
        return _excess_series(gap, relative)
    result = value * np.log(np.maximum(value / base, _TINY)) - gap
    result[near] = _excess_series(gap[near], relative[near])
    return result


def _excess_series(gap: Floats, u: Floats) -> Floats:
    """Horner's rule, in place: on a large map the temporaries would cost more than the sums."""
    series = u * (-1 / 42)
    for coefficient in (1 / 30, -1 / 20, 1 / 12, -1 / 6, 1 / 2):
        series += coefficient
        series *= u
    series *= gap
    return series


@dataclass(frozen=True)
class Tally:
    """M·L as Σ (pairs·base + count·weight), where each block pair counts its rarer outcome."""

    counts_edges: NDArray[np.bool_]  # or else it counts the pairs that are not joined
    chance: Floats  # of the outcome counted
    weight: Floats
    base: Floats
    shift: Floats  # what was added to each base; it sums to 0 over the model's pairs


@dataclass(frozen=True)
class Terms:
    """Block pairs lie along the first axis, and the models of a broadcast along the others."""

    share: Floats  # α
    joined: Floats  # p
    apart: Floats  # 1 − p
    gap: Floats  # p − ρ
    density: Floats  # ρ
    sparsity: Floats  # 1 − ρ
    n_pairs: Floats  # M

    @classmethod
    def of(cls, counts: Floats, probabilities: Floats) -> Self:
        n_pairs = np.maximum(counts.sum(axis=0), 1)
        share, apart = counts / n_pairs, 1 - probabilities
        # Differences from the commonest probability are exact when P is nearly flat.
        commonest = np.expand_dims(counts.argmax(axis=0), 0)
        offsets = probabilities - np.take_along_axis(probabilities, commonest, axis=0)
        gap = offsets - (share * offsets).sum(axis=0)
        density, sparsity = (share * probabilities).sum(axis=0), (share * apart).sum(axis=0)
        return cls(share, probabilities, apart, gap, density, sparsity, n_pairs)

    @classmethod
    def of_layers(cls, layers: Sequence[Self], n_pairs: float) -> Self:
        """The block pairs of all layers in a row, each against its own layer's density."""
        parts = [
            np.broadcast_arrays(
                layer.share * (layer.n_pairs / n_pairs),
                *(layer.joined, layer.apart, layer.gap, layer.density, layer.sparsity),
            )
            for layer in layers
        ]
        share, joined, apart, gap, density, sparsity = np.concatenate(parts, axis=1)
        return cls(share, joined, apart, gap, density, sparsity, np.array(n_pairs))

    def complement(self) -> Self:
        return type(self)(
            self.share,
            self.apart,
            self.joined,
            -self.gap,
            self.sparsity,
            self.density,
            self.n_pairs,
        )

    def edge_logs(self) -> Floats:
        return log_ratio(self.joined, self.density, self.gap)

    def log_odds(self) -> Floats:
        """x: what an edge adds to M·L."""
        return self.edge_logs() - self.complement().edge_logs()

    def mean(self) -> Floats:
        divergence = excess(self.joined, self.density, self.gap)
        divergence += excess(self.apart, self.sparsity, -self.gap)
        # Only at densities below 1e-308 can rounding make the sum negative.
        return np.maximum((self.share * divergence).sum(axis=0), 0)

    def second_order_mean(self) -> Floats:
        relative = self.gap / np.maximum(self.density * self.sparsity, _TINY)
        return (self.share * self.gap * relative).sum(axis=0) / 2

    def std(self) -> Floats:
        variance = (self.share * self.joined * self.apart * self.log_odds() ** 2).sum(axis=0)
        return np.sqrt(variance) / np.sqrt(self.n_pairs)

    def standard_score(self) -> Floats:
        """⟨L⟩/S: 0 for a flat model, and infinite for any other with no randomness."""
        mean = self.mean()
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(mean == 0, 0.0, mean / self.std())

    def normal_error(self) -> Floats:
        """The Berry-Esseen bound, with Shevtsova's constant, on the error of the normal η."""
        spread, sizes = self.share * self.joined * self.apart, np.abs(self.log_odds())
        third = (spread * (self.joined**2 + self.apart**2) * sizes**3).sum(axis=0)
        with np.errstate(all="ignore"):
            bound = 0.56 * third / (spread * sizes**2).sum(axis=0) ** 1.5 / np.sqrt(self.n_pairs)
        return np.where(bound > 0, bound, 1)

    def log_affinity(self) -> Floats:
        """The log of Bhattacharyya's coefficient, which is an upper bound on 1 − η."""
        distance = sum(
            (side.gap / np.maximum(np.sqrt(side.joined) + np.sqrt(side.density), _TINY)) ** 2
            for side in (self, self.complement())
        )
        logs = np.log1p(-np.minimum(distance / 2, 1 - 1e-16))
        return self.n_pairs * (self.share * logs).sum(axis=0)

    def tally(self) -> Tally:
        """For one model."""
        dense = bool(self.density > self.sparsity)
        terms = self.complement() if dense else self
        common = terms.joined > 0.75
        shift = terms.gap / np.maximum(terms.sparsity, _TINY)
        apart_logs = terms.complement().edge_logs()
        # log(1 − v) + v, by way of the series in `excess` where the two nearly cancel.
        curved = excess(terms.apart, terms.sparsity, -terms.gap) / np.maximum(terms.sparsity, _TINY)
        base = np.where(np.abs(shift) < _NEAR, curved + shift * apart_logs, apart_logs + shift)
        return Tally(
            counts_edges=common == dense,
            chance=np.where(common, terms.apart, terms.joined),
            weight=np.where(common, -1, 1) * terms.log_odds(),
            base=np.where(common, terms.edge_logs() + shift, base),
            shift=shift,
        )
