"""The law of T = M·L for one model: a constant plus a weighted sum of binomial counts."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from sbmkit._arguments import Floats
from sbmkit._progress import Progress
from sbmkit.stack_models import LayeredSBM
from sbmkit.theory._binomial import Binomial
from sbmkit.theory._checks import Values
from sbmkit.theory._ensemble import Ensemble, as_pairs, layer_pairs, shared_pairs
from sbmkit.theory._terms import Terms
from sbmkit.theory.pairs import merged


@dataclass(frozen=True)
class Law:
    """T = offset + Σ weight·Binomial(trials, chance), with the widest count last."""

    trials: Floats
    chances: Floats
    weights: Floats
    offset: float
    offset_scale: float  # the summed sizes of the offset's terms, which set its rounding error
    mean: float
    n_pairs: float

    @classmethod
    def of(cls, counts: Floats, probabilities: Floats) -> Self:
        trials, values = merged(counts, probabilities)
        terms = Terms.of(trials, values)
        tally = terms.tally()
        order = np.argsort(trials * tally.chance * (1 - tally.chance), kind="stable")
        varying = order[(tally.chance[order] > 0) & (tally.weight[order] != 0)]
        return cls(
            trials[varying],
            tally.chance[varying],
            tally.weight[varying],
            offset=math.fsum(trials * tally.base),
            offset_scale=float(np.abs(trials * tally.base).sum()),
            mean=float(terms.mean() * terms.n_pairs),
            n_pairs=float(terms.n_pairs),
        )

    @classmethod
    def of_layers(cls, model: LayeredSBM) -> Self:
        """The sum of the layers' independent values of T."""
        laws = [cls.of(*pairs) for pairs in layer_pairs(model)]
        counts = np.concatenate([[law.trials, law.chances, law.weights] for law in laws], axis=1)
        order = np.argsort(counts[0] * counts[1] * (1 - counts[1]), kind="stable")
        trials, chances, weights = counts[:, order]
        return cls(
            trials,
            chances,
            weights,
            offset=math.fsum(law.offset for law in laws),
            offset_scale=sum(law.offset_scale for law in laws),
            mean=sum(law.mean for law in laws),
            n_pairs=shared_pairs(model),
        )

    @classmethod
    def of_model(cls, model: Ensemble) -> Self:
        if isinstance(model, LayeredSBM):
            return cls.of_layers(model)
        pairs = as_pairs(model)
        if shape := pairs.counts.shape[:-1]:
            raise ValueError(f"this takes one model, not an array of shape {shape}")
        return cls.of(pairs.counts, pairs.probabilities)

    @property
    def counts(self) -> list[Binomial]:
        return list(map(Binomial, self.trials.tolist(), self.chances.tolist(), strict=False))

    @property
    def variances(self) -> Floats:
        """Of each weighted count."""
        return self.trials * self.chances * (1 - self.chances) * self.weights**2

    @property
    def std(self) -> float:
        return math.sqrt(self.variances.sum())

    def tie_width(self, magnitude: Values) -> Values:
        """How near two values of T must be to count as equal, given Σ |weight|·count.

        Probabilities such as 1/3 make ties that rounding hides. A near-flat model has none, and
        its values of T are closer together in proportion, so the width shrinks with the weights.
        """
        largest = min(1.0, np.abs(self.weights).max(initial=0))
        return 1e-14 * largest * (self.offset_scale + magnitude)

    def draw_sums(self, size: int, random: np.random.Generator) -> Floats:
        """Independent values of T − offset."""
        sums = np.zeros(size)
        # A table for each count pays only over many draws, or where NumPy's would be inexact.
        plain = size < 500 and len(self.trials) > 64 and self.trials.max() < 1e12
        with Progress("Drawing L") as progress:
            if plain:
                trials = self.trials.astype(np.int64)
                for done in range(size):
                    sums[done] = random.binomial(trials, self.chances) @ self.weights
                    progress(done / size)
                return sums
            for done, (count, weight) in enumerate(zip(self.counts, self.weights, strict=True)):
                count.add_draws(sums, weight, random)
                progress(done / len(self.weights))
        return sums
