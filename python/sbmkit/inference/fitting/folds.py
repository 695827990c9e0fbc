"""Examples from which to learn a prediction: edges that are hidden in turn, and absent pairs."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.fitting.prediction import Samples
from sbmkit.inference.fitting.problem import Problem

# Tenths of the edges are hidden in turn, until there are enough examples for some 15 slopes.
_FOLDS = 10
_ENOUGH_EDGES = 3000
_MOST_EDGES = 20_000
KEPT_SHARE = 1 - 1 / _FOLDS
# The error of a slope comes mostly from the rarer class, so many more absent pairs add little.
_DRAWS_FOR_AN_EDGE = 2
_FEWEST_DRAWS, _MOST_DRAWS = 5000, 20_000
_SAMPLES = 8


class Folds:
    """The examples are the edges that are `used`, and after them the absent pairs."""

    def __init__(self, n_edges: int, random: np.random.Generator) -> None:
        places = random.permutation(n_edges)
        self._random, self._of_edges = random, places % _FOLDS
        self._count = min(_FOLDS, n_edges, math.ceil(_FOLDS * _ENOUGH_EDGES / n_edges))
        self.used = (self._of_edges < self._count) & (places < _FOLDS * _MOST_EDGES)
        self.n_used = int(self.used.sum())
        self.n_draws = min(max(_DRAWS_FOR_AN_EDGE * self.n_used, _FEWEST_DRAWS), _MOST_DRAWS)
        """How many absent pairs of each kind to draw."""

    def labels_and_weights(self, stands_for: Floats) -> tuple[NDArray[np.bool_], Floats]:
        """Whether each example is an edge, and its weight, given how many pairs of the network
        each absent one stands for."""
        weights = np.append(np.ones(self.n_used), self.used.mean() * stands_for)
        return np.arange(len(weights)) < self.n_used, weights

    def refits[Kind: Problem](
        self, problem: Kind, posterior: Posterior, n_examples: int
    ) -> Iterator[tuple[NDArray[np.bool_], Kind, Samples]]:
        """For each fold: its examples, the network without its edges, and partitions for that."""
        of_absent = self._random.integers(self._count, size=n_examples - self.n_used)
        folds = np.append(self._of_edges[self.used], of_absent)
        for fold in range(self._count):
            thinned = problem.with_edges(self._of_edges != fold)
            thinned = thinned.changed(seed=thinned.stream("fold", fold))
            # A descent merges the small blocks that only the hidden edges held together, which a
            # chain alone would keep.
            (mode,) = modes.search(thinned, posterior.span, effort=0, start=posterior.pivot)
            chain = replace(posterior, problem=thinned, starts=[mode.labels.astype(np.int32)])
            yield folds == fold, thinned, chain.draw(_SAMPLES, thinned.seed, brief=True)
