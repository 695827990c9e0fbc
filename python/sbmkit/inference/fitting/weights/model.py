"""Weights whose level is the sum of two nodes' strengths and an effect of their blocks."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit._core.strengths import Strengths
from sbmkit.graph import Graph
from sbmkit.inference.fitting.kinds import sides_of
from sbmkit.inference.fitting.paths import keys_of
from sbmkit.inference.fitting.weights.calibration import Scores, scores_of
from sbmkit.inference.fitting.weights.families import Counts, Fitted, Numbers, Reals, Residuals

_MOST_CORRECTIONS = 8
# Corrections stop once the levels' squared changes, in standard errors, sum to this for each node.
_NEGLIGIBLE = 0.1
# The jitter on levels when weights are dealt to new edges, in standard deviations of the noise.
_BLUR_OF_A_DRAW = 0.25
_WORDS = {
    "counts": "Each weight is a negative binomial count, whose mean is a product of {}.",
    "lognormal": "Each weight is a product of {}, with noise.",
    "normal": "Each weight is a sum of {}, with noise.",
    "ranks": "The normal score of each weight's rank is a sum of {}, with noise.",
}


@dataclass(frozen=True, eq=False)
class WeightsWithStrengths:
    graph: Graph
    name: str
    family: Counts | Reals
    by_node: bool
    """Whether nodes have strengths."""
    blocks: Integers | None = None
    """Given which the strengths are fitted. None is the model without blocks."""
    rivals: tuple[tuple[str, Reals], ...] = ()
    """All scales from which this one was chosen."""

    @property
    def sentence(self) -> str:
        if not self.by_node:
            return "Within each pair of blocks, the normal scores of the weights' ranks are normal."
        return _WORDS[self.name].format("its two nodes' strengths and an effect of their blocks")

    @property
    def depends_on_blocks(self) -> bool:
        return self.by_node

    def given(self, blocks: Integers) -> WeightsWithStrengths:
        return replace(self, blocks=blocks).on_best_scale()

    def on_best_scale(self) -> WeightsWithStrengths:
        """That on which the weights are likeliest, as in Box and Cox (1964)."""
        if len(self.rivals) < 2:
            return self
        models = {replace(self, name=name, family=scale): scale for name, scale in self.rivals}
        return max(models, key=lambda model: model.log_probability + models[model].log_stretch)

    @cached_property
    def _by_family(self) -> tuple[Strengths, Fitted, float]:
        graph, sides = self.graph, sides_of(self.graph)
        blocks = sides if self.blocks is None else self.blocks
        strengths = Strengths(graph.edges, graph.directed, blocks, sides, self.by_node)
        family = self.family.fit(strengths)
        return strengths, family, family.log_likelihood() - strengths.cost()

    @property
    def log_probability(self) -> float:
        return self._by_family[2]

    def column(self) -> _core.network.Column:
        """Each weight as a normal observation of its blocks' effect."""
        _, residuals, scores = self._by_scores
        value = residuals.of_blocks + scores.mean / scores.slope
        precision, doubt = scores.slope**2, np.maximum(scores.square - scores.mean**2, 0)
        value = value - np.average(value, weights=precision)
        if self.graph.directed:
            # Two weights of a pair with correlation c are worth 2 / (1 + c) observations.
            shared = _shared_with_reverse(self.graph, scores.mean)
            precision, doubt = precision / (1 + shared), (doubt + shared) / (1 + shared)
        unit = math.sqrt(precision.mean())
        value, precision = value * unit, precision / unit**2
        table = np.column_stack([precision, value, value**2 + doubt / precision])
        graph, constant = self.graph, self.log_probability if self.blocks is None else 0
        return _core.network.weights(graph._core, graph.edges, graph.directed, table, constant)

    @cached_property
    def _by_scores(self) -> tuple[Numbers, Residuals, Scores]:
        """The strengths, residuals and normal scores, after local scoring.

        Where the family fits badly, the scores still show strengths. Those are added, which changes
        the levels and so the ranks, until the changes are negligible.
        """
        strengths, family, _ = self._by_family
        for _ in range(_MOST_CORRECTIONS):
            residuals = family.residuals()
            scores = scores_of(residuals)
            if not self.by_node:
                break
            noise, value = strengths.noise, residuals.level + scores.mean / scores.slope
            strengths.fit(value, noise * scores.slope**2 / residuals.noise_share, noise, 1)
            moved = (strengths.predictions()[2] - residuals.level) * scores.slope
            if np.minimum(moved**2, 1).sum() < _NEGLIGIBLE * self.graph.n_nodes:
                break
        return strengths.effects(), residuals, scores

    def dealt(self, edges: NDArray[np.integer], labels: Integers, seed: int) -> Floats:
        """Weights for new edges: each gets that of an edge between the same blocks whose nodes are
        about as strong."""
        graph, random = self.graph, np.random.default_rng(seed)
        assert graph.weights is not None
        effects, residuals, _ = self._by_scores
        width, blur = int(labels.max()) + 1, _BLUR_OF_A_DRAW * residuals.typical_deviation

        def in_order(ends: NDArray[np.integer], levels: Numbers) -> tuple[Integers, Integers]:
            blocks = labels[ends] if graph.directed else np.sort(labels[ends], axis=1)
            cells = blocks @ np.array([width, 1])
            order = np.lexsort((random.normal(levels, blur), cells))
            return order, cells[order]

        old, old_cells = in_order(graph.edges, residuals.level - residuals.of_blocks)
        receivers = np.array([0, graph.n_nodes * graph.directed])
        new, cells = in_order(edges, effects[edges + receivers].sum(axis=1))
        first, last = (old_cells.searchsorted(cells, side) for side in ("left", "right"))
        start, end = (cells.searchsorted(cells, side) for side in ("left", "right"))
        share = (np.arange(len(cells)) - start + random.random(len(cells))) / (end - start)
        places = first + (share * (last - first)).astype(int)
        # An edge between blocks that had none may get any weight.
        places = np.where(first < last, places, random.integers(len(old), size=len(cells)))
        weights = np.empty(len(cells))
        places = np.minimum(places, len(old) - 1)
        weights[new] = graph.weights[old[places]]
        return weights


def _shared_with_reverse(graph: Graph, scores: Numbers) -> Numbers:
    """The size of the correlation between a pair's two scores, for each arc that has a reverse."""
    keys, wanted = keys_of(graph.edges), keys_of(graph.edges[:, ::-1])
    places = keys.searchsorted(wanted) % len(keys)
    mutual = keys[places] == wanted
    own, reverse = scores[mutual], scores[places[mutual]]
    return mutual * np.float32(abs(np.sum(own * reverse)) / (np.sum(own**2) + 1))
