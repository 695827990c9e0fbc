"""The blocks' probability of an edge in a slice, corrected by the other slices and by paths.

As for one graph, the correction is learnt by telling hidden edges from absent pairs. Those are
pairs of a slice's own nodes, so a node that it lacks is taken as there, with no edge so far.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit.inference.fitting import links
from sbmkit.inference.fitting.folds import KEPT_SHARE, Folds
from sbmkit.inference.fitting.links import PROPOSED
from sbmkit.inference.fitting.logistic import Logistic
from sbmkit.inference.fitting.paths import Ends, Paths, distinct, keys_of
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.fitting.prediction import Samples
from sbmkit.inference.fitting.stack.chances import Chances
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.fitting.stack.sites import Sites

if TYPE_CHECKING:
    import pandas

# Up to so many layers, the regression has a slope for each ordered pair of layers.
_MOST_LAYERS_APART = 6


@dataclass(frozen=True, eq=False)
class _Surroundings:
    """The predictors of a pair in one slice: its paths, and its edges in the other slices."""

    sites: Sites

    @cached_property
    def flat(self) -> Paths:
        return Paths(self.sites.flattened)

    def is_edge(self, ends: Ends, slices: Integers) -> NDArray[np.bool_]:
        return self._apart.is_edge(self._members(ends, slices))

    def has_both(self, ends: Ends, slices: Integers) -> NDArray[np.bool_]:
        return np.all(self._members(ends, slices) < len(self._numbers), axis=1)

    def describe(self, ends: Ends, slices: Integers) -> tuple[Floats, Floats]:
        """Columns of counts and of weights, as in `Paths`."""
        own, n_slices = self.is_edge(ends, slices), len(self.sites.stack)
        counts, weights = self._apart.describe(self._members(ends, slices))
        flat_counts, flat_weights = self.flat.describe(ends)
        keys = keys_of(np.sort(ends, axis=1))
        others = self._pairs.searchsorted(keys, "right") - self._pairs.searchsorted(keys) - own
        marks = [others, others > 0]
        if self.sites.in_time:
            marks += [self.is_edge(ends, slices + step) for step in (-1, 1)]
        elif n_slices <= _MOST_LAYERS_APART:
            for other in range(n_slices):
                there = self.is_edge(ends, np.full(len(ends), other))
                marks += [(slices == x) & (there | (x == other)) for x in range(n_slices)]
        return np.column_stack([counts, flat_counts, *marks]), np.hstack([weights, flat_weights])

    @cached_property
    def _pairs(self) -> Integers:
        """The key of each edge of each slice, whatever its direction."""
        stack = self.sites.stack
        ends = [stack._places[key][graph.edges] for key, graph in stack.items()]
        return np.sort(keys_of(np.sort(np.concatenate(ends), axis=1)))

    @cached_property
    def _numbers(self) -> Integers:
        """slice * n_nodes + node, sorted, for each node of each slice. A member is its index."""
        stack = self.sites.stack
        places = enumerate(stack._places.values())
        return np.sort(np.concatenate([x + np.int64(at) * stack.n_nodes for at, x in places]))

    def _members(self, ends: Ends, slices: Integers) -> Integers:
        """Two further members, without edges, stand for the nodes that a slice lacks."""
        wanted = slices[:, None] * np.int64(self.sites.stack.n_nodes) + ends
        found = self._numbers.searchsorted(wanted)
        is_there = self._numbers.take(found, mode="clip") == wanted
        return np.where(is_there, found, len(self._numbers) + np.arange(2))

    @cached_property
    def _apart(self) -> Paths:
        stack = self.sites.stack
        numbers = [
            self._numbers.searchsorted(nodes + np.int64(index) * stack.n_nodes).astype(np.int32)
            for index, nodes in enumerate(stack._places.values())
        ]
        return Paths(self.sites.side_by_side(numbers, len(self._numbers) + 2, np.zeros(0, int)))


@dataclass(frozen=True, eq=False)
class StackLinks:
    chances: Chances
    samples: Samples
    around: _Surroundings
    typical: Floats
    """As in `Links`."""
    correction: Logistic

    @classmethod
    def learn(cls, problem: StackProblem, posterior: Posterior, samples: Samples) -> StackLinks:
        stack, around = problem.stack, _Surroundings(problem.sites)
        random = np.random.default_rng(problem.stream("links"))
        folds = Folds(stack.n_edges, random)
        edges = np.concatenate([stack._places[key][graph.edges] for key, graph in stack.items()])
        of_edges = np.arange(len(stack)).repeat([graph.n_edges for graph in stack.values()])
        absent, of_absent, stands_for = _absent_pairs(around, folds.n_draws, random)
        ends = np.vstack([edges[folds.used], absent])
        slices = np.append(of_edges[folds.used], of_absent)
        positive, importance = folds.labels_and_weights(stands_for)

        parts = []
        for own, thinned, refitted in folds.refits(problem, posterior, len(ends)):
            blind = thinned.chances.of(refitted, ends[own], slices[own]) / KEPT_SHARE
            described = _Surroundings(thinned.sites).describe(ends[own], slices[own])
            parts.append((np.flatnonzero(own), blind, *described))
        rows, blind, counts, weights = map(np.concatenate, zip(*parts, strict=True))
        typical = weights[positive[rows]].mean(axis=0) + 1e-9
        columns = links.regressors(blind, counts, weights / typical)
        correction = Logistic.learn(columns[:, 0], columns, positive[rows], importance[rows])
        return cls(problem.chances, samples, around, typical, correction)

    def probabilities(self, ends: Ends, slices: Integers) -> tuple[Floats, Floats]:
        """With the correction, and by the blocks alone."""
        of_blocks = self.chances.of(self.samples, ends, slices)
        counts, weights = self.around.describe(ends, slices)
        columns = links.regressors(of_blocks, counts, weights / self.typical)
        return (of_blocks > 0) * self.correction(columns[:, 0], columns), of_blocks

    def missing(self, top: int, keys: list[Hashable], title: str) -> pandas.DataFrame:
        """Of the pairs that another slice joins, or that lead by their paths, in these slices."""
        import pandas

        stack, count, found = self.chances.sites.stack, PROPOSED + 4 * top, []
        shared = np.vstack([self.around.flat.closest(count), self.around.flat.graph.edges])
        for key in keys:
            graph, index = stack[key], list(stack).index(key)
            ends = np.vstack([shared, stack._places[key][Paths(graph).closest(count)]])
            ends = np.vstack([ends, ends[:, ::-1]]) if graph.directed else np.sort(ends, axis=1)
            ends = distinct(ends[np.isin(ends, stack._places[key]).all(axis=1)])
            ends = ends[~self.around.is_edge(ends, np.full(len(ends), index))]
            chances, of_blocks = self.probabilities(ends, np.full(len(ends), index))
            for row in np.argsort(-chances, kind="stable")[: min(top, int((chances > 0).sum()))]:
                source, target = (stack.names[node] for node in ends[row])
                found.append((source, target, key, chances[row], of_blocks[row]))
        columns = ["source", "target", title, "probability", "block_probability"]
        found.sort(key=lambda row: -row[3])
        return pandas.DataFrame(found[:top], columns=columns)


def _absent_pairs(
    around: _Surroundings, count: int, random: np.random.Generator
) -> tuple[Ends, Integers, Floats]:
    """A sample of absent pairs: their ends, their slices, and their inverse sampling weights.

    It favours pairs that another slice joins and pairs at a short distance, which are rare and tell
    the regression most.
    """
    flat, stack = around.flat, around.sites.stack
    never = distinct(flat.draw(count, random))
    of_never = flat.stands_for(count, never, flat.describe(never)[1])
    # Each pair is tried in a few slices, so that a small network still has many examples.
    turns = int(np.clip(count // (len(never) + 1), 1, 2 * len(stack)))
    n_joined = min(count, 2 * len(stack) * flat.graph.n_edges)
    joined = flat.graph.edges[random.integers(flat.graph.n_edges, size=n_joined)]
    ends = np.vstack([never.repeat(turns, axis=0), joined])
    stands_for = np.append(
        (of_never / turns).repeat(turns), [flat.graph.n_edges / n_joined] * n_joined
    )
    slices, kept = random.integers(len(stack), size=len(ends)), np.ones(len(ends), dtype=bool)
    for index, (key, graph) in enumerate(stack.items()):
        rows = np.flatnonzero(slices == index)
        if graph.directed:
            turned = rows[random.random(len(rows)) < 0.5]
            ends[turned] = ends[turned, ::-1]
            stands_for[rows] *= 2
        if graph._unobserved:
            own = np.full(stack.n_nodes, -1)
            own[stack._places[key]] = np.arange(graph.n_nodes)
            rows = rows[(own[ends[rows]] >= 0).all(axis=1)]
            kept[rows] = ~graph._unobserved.contains(own[ends[rows]])
    kept &= around.has_both(ends, slices) & ~around.is_edge(ends, slices)
    return ends[kept], slices[kept], len(stack) * stands_for[kept]
