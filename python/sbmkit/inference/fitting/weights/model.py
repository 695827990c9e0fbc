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
from sbmkit.inference.fitting.weights.families import Counts, Fitted, Numbers, Reals

_MOST_CORRECTIONS = 8
# In squared standard errors, for each node.
_NEGLIGIBLE = 0.1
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
    rivals: tuple[tuple[str, Reals], ...] = ()
    """All scales from which this one was chosen."""

    @property
    def sentence(self) -> str:
        strengths = "its two nodes' strengths and " * self.by_node
        return _WORDS[self.name].format(f"{strengths}an effect of its pair of blocks")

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
        *_, scores, value = self._by_scores
        precision, doubt = scores.slope**2, np.maximum(scores.square - scores.mean**2, 0)
        value = value - np.average(value, weights=precision)
        if self.graph.directed:
            # The two weights of a pair may say much the same, and then count only as one.
            shared = _shared_with_reverse(self.graph, scores.mean)
            precision, doubt = precision / (1 + shared), (doubt + shared) / (1 + shared)
        unit = math.sqrt(precision.mean())
        value, precision = value * unit, precision / unit**2
        table = np.column_stack([precision, value, value**2 + doubt / precision])
        graph, constant = self.graph, self.log_probability if self.blocks is None else 0
        return _core.network.weights(graph._core, graph.edges, graph.directed, table, constant)

    @cached_property
    def _by_scores(self) -> tuple[Strengths, Fitted, Scores, Numbers]:
        """Where the family fits badly, the scores show strengths that it has missed. Those move the
        levels, and so the ranks, until little is left of them (local scoring)."""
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
        return strengths, family, scores, residuals.of_blocks + scores.mean / scores.slope

    def dealt(self, edges: NDArray[np.integer], labels: Integers, seed: int) -> Floats:
        """Weights for new edges: the graph's own between the same blocks, in a drawn order."""
        graph, random = self.graph, np.random.default_rng(seed)
        assert graph.weights is not None
        strengths, family, *_ = self._by_scores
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
