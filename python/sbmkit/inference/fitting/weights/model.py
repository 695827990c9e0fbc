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
from sbmkit.inference.fitting.weights.calibration import scores_of
from sbmkit.inference.fitting.weights.families import Counts, Fitted, Numbers, Reals

_WORDS = {
    "counts": "The weights are negative binomial counts, whose mean is a product of {}.",
    "lognormal": "Each weight is a product of {}, and of noise.",
    "normal": "Each weight is a sum of {}, and of noise.",
    "ranks": "The normal score of each weight's rank is a sum of {}, and of noise.",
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

    @property
    def sentence(self) -> str:
        strengths = "its two nodes' strengths and " * self.by_node
        return _WORDS[self.name].format(f"{strengths}an effect of its pair of blocks")

    @property
    def depends_on_blocks(self) -> bool:
        return self.by_node

    def given(self, blocks: Integers) -> WeightsWithStrengths:
        return replace(self, blocks=blocks)

    def _new_strengths(self) -> Strengths:
        graph, sides = self.graph, sides_of(self.graph)
        blocks = sides if self.blocks is None else self.blocks
        return Strengths(graph.edges, graph.directed, blocks, sides, self.by_node)

    @cached_property
    def fitted(self) -> tuple[Strengths, Fitted]:
        strengths = self._new_strengths()
        return strengths, self.family.fit(strengths)

    @property
    def log_probability(self) -> float:
        strengths, family = self.fitted
        return family.log_likelihood() - strengths.cost()

    def column(self) -> _core.network.Column:
        """Each weight as a normal observation of its blocks' effect."""
        residuals = self.fitted[1].residuals()
        scores = scores_of(residuals)
        effect = residuals.of_blocks - np.average(residuals.of_blocks, weights=scores.slope**2)
        value, precision = effect + scores.mean / scores.slope, scores.slope**2
        doubt = np.maximum(scores.square - scores.mean**2, 0)
        if self.by_node:
            value = self._without_strengths(value, precision)
        if self.graph.directed:
            # The two weights of a pair may say much the same, and then count only as one.
            shared = _shared_with_reverse(self.graph, scores.mean)
            precision, doubt = precision / (1 + shared), (doubt + shared) / (1 + shared)
        unit = math.sqrt(precision.mean())
        value, precision = value * unit, precision / unit**2
        table = np.column_stack([precision, value, value**2 + doubt / precision])
        graph, constant = self.graph, self.log_probability if self.blocks is None else 0
        return _core.network.weights(graph._core, graph.edges, graph.directed, table, constant)

    def _without_strengths(self, value: Numbers, precision: Numbers) -> Numbers:
        """Where the family fits badly, the ranks show strengths that it has missed."""
        strengths = self._new_strengths()
        strengths.fit(value, precision, 0.1, 20)
        fitted, of_blocks, *_ = strengths.predictions()
        value = value - (fitted - of_blocks)
        return value - np.average(value, weights=precision)

    def dealt(self, edges: NDArray[np.integer], labels: Integers, seed: int) -> Floats:
        """Weights for new edges: the graph's own between the same blocks, in a drawn order."""
        graph, random = self.graph, np.random.default_rng(seed)
        assert graph.weights is not None
        strengths, family = self.fitted
        width, receivers = int(labels.max()) + 1, graph.n_nodes * graph.directed

        def cells_of(ends: NDArray[np.integer]) -> Integers:
            blocks = labels[ends] if graph.directed else np.sort(labels[ends], axis=1)
            return blocks @ np.array([width, 1])

        old_cells, cells = cells_of(graph.edges), cells_of(edges)
        old = np.lexsort((graph.weights, old_cells))
        first, last = (old_cells[old].searchsorted(cells, side) for side in ("left", "right"))
        # An edge in a cell that had none may get any weight.
        anywhere, is_new = random.integers(len(old), size=len(cells)), first == last
        first, last = np.where(is_new, anywhere, first), np.where(is_new, anywhere + 1, last)
        levels = strengths.effects()[edges + np.array([0, receivers])].sum(axis=1)
        drawn = family.draw(levels + strengths.predictions()[1][old[first]], random)
        new = np.lexsort((random.random(len(cells)), drawn, cells))
        start, end = (cells[new].searchsorted(cells[new], side) for side in ("left", "right"))
        share = (np.arange(len(new)) - start + 0.5) / (end - start)
        weights = np.empty(len(new))
        weights[new] = graph.weights[old[first[new] + (share * (last - first)[new]).astype(int)]]
        return weights


def _shared_with_reverse(graph: Graph, scores: Numbers) -> Numbers:
    """The size of the correlation between a pair's two scores, for each arc that has a reverse."""
    keys, wanted = keys_of(graph.edges), keys_of(graph.edges[:, ::-1])
    places = keys.searchsorted(wanted) % len(keys)
    mutual = keys[places] == wanted
    own, reverse = scores[mutual], scores[places[mutual]]
    return mutual * np.float32(abs(own @ reverse) / (own @ own + 1))
