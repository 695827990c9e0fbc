"""The blocks' probability of an edge, corrected by the short paths between its ends.

Where attributes count, so does the ends' likeness in those.

The correction is learnt by telling the network's edges from its absent pairs. Paths are counted
without the pair's own edge. The blocks have seen that edge, so they are fitted again without it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.logistic import Logistic
from sbmkit.inference.fitting.paths import Ends, Paths, ends_of, keys_of
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.fitting.prediction import Samples, edge_probabilities
from sbmkit.inference.fitting.problem import Problem

if TYPE_CHECKING:
    import pandas

# Tenths of the edges are hidden in turn, until there are enough examples for some 15 slopes.
FOLDS = 10
_ENOUGH_EDGES = 3000
_MOST_EDGES = 20_000
DRAWS_OF_EACH_KIND = 20_000
_SAMPLES = 16
# Blocks and paths each propose this many pairs, and four more for each that is wanted.
PROPOSED = 5000


@dataclass(frozen=True, eq=False)
class Links:
    problem: Problem
    samples: Samples
    paths: Paths
    typical: Floats
    """The mean weight of each kind of path, between the ends of an edge."""
    correction: Logistic | None
    """None if there is no edge to learn from."""
    for_nonrespondents: Logistic | None = None
    """The correction of the pairs that they left unobserved."""

    @classmethod
    def learn(cls, posterior: Posterior, samples: Samples) -> Links:
        problem, graph = posterior.problem, posterior.problem.graph
        paths = Paths(graph)
        if graph.n_edges == 0:
            return cls(problem, samples, paths, np.empty(0), None)
        random = np.random.default_rng(problem.stream("links"))
        places = random.permutation(graph.n_edges)
        n_folds, used = folds_for(places)
        keys = np.unique(keys_of(paths.draw(DRAWS_OF_EACH_KIND, random)))

        ends = np.vstack([graph.edges[used], ends_of(keys)])
        positive = np.arange(len(ends)) < used.sum()
        counts, weights = paths.describe(ends)
        # A pair that is drawn stands for itself, and for those like it that are not.
        if_absent = -np.expm1(-paths.expected_draws(DRAWS_OF_EACH_KIND, ends, weights))
        importance = np.where(positive, 1, used.mean() / if_absent)

        folds = np.append(places[used] % FOLDS, random.integers(n_folds, size=len(keys)))
        blind = np.empty(len(ends))
        for fold in range(n_folds):
            kept = places % FOLDS != fold
            blind[folds == fold] = _blind_to(posterior, kept, ends[folds == fold], fold)
        highest = edge_probabilities(problem, samples[:1], ends).max()
        typical = weights[positive].mean(axis=0) + 1e-9
        blind, weights = np.minimum(blind, highest), weights / typical
        alike = _likeness(problem, ends)

        def learnt(counts: Floats, weights: Floats) -> Logistic:
            columns = regressors(blind, counts, weights, alike)
            return Logistic.learn(columns[:, 0], columns, positive, importance)

        corrections = [learnt(counts, weights)]
        if len(graph.nonrespondents):
            corrections.append(learnt(*paths.describe_for_nonrespondents(ends, counts, weights)))
        return cls(problem, samples, paths, typical, *corrections)

    def probabilities(self, ends: Ends) -> tuple[Floats, Floats]:
        """With the correction, and by the blocks alone."""
        problem, graph = self.problem, self.problem.graph
        of_blocks = unaware = edge_probabilities(problem, self.samples, ends)
        if self.correction is None:
            return of_blocks, of_blocks
        if graph.directed and graph._unobserved:  # The correction looks at the reverse itself.
            unaware = edge_probabilities(problem, self.samples, ends, given_reverse=False)
        counts, weights = self.paths.describe(ends)
        weights /= self.typical
        alike = _likeness(problem, ends)
        columns = regressors(unaware, counts, weights, alike)
        chances = self.correction(columns[:, 0], columns)
        if self.for_nonrespondents is not None:
            silent = np.isin(ends, graph.nonrespondents)
            unseen = silent[:, 0] & (graph.directed | silent[:, 1])
            columns = regressors(
                unaware, *self.paths.describe_for_nonrespondents(ends, counts, weights), alike
            )
            chances = np.where(unseen, self.for_nonrespondents(columns[:, 0], columns), chances)
        possible = self.paths.is_absent(ends) | self.paths.is_edge(ends)
        return possible * chances, of_blocks

    def missing(self, top: int) -> pandas.DataFrame:
        """Only pairs that are near the lead by their blocks or by their paths are scored."""
        import pandas

        problem, paths, count = self.problem, self.paths, PROPOSED + 4 * top
        by_blocks = np.vstack(
            [problem.core.absent_edges(labels, count) for labels in self.samples[:_SAMPLES]]
        )
        proposed = paths.oriented(np.vstack([by_blocks, by_blocks[:, ::-1], paths.closest(count)]))
        ends = ends_of(np.unique(keys_of(proposed[paths.is_absent(proposed)])))
        chances, of_blocks = self.probabilities(ends)
        best = np.argsort(-chances, kind="stable")[:top]
        names = problem.graph.names
        sources, targets = ([names[node] for node in column] for column in ends[best].T.tolist())
        table = pandas.DataFrame(
            {
                "source": sources,
                "target": targets,
                "probability": chances[best],
                "block_probability": of_blocks[best],
            }
        )
        if unobserved := problem.graph._unobserved:
            table["unobserved"] = unobserved.contains(ends[best])
        return table


def folds_for(places: Integers) -> tuple[int, NDArray[np.bool_]]:
    """How many folds are hidden, and which edges are examples, from their places in a random order.

    An edge's fold is its place modulo `FOLDS`.
    """
    n_folds = min(FOLDS, len(places), math.ceil(FOLDS * _ENOUGH_EDGES / len(places)))
    return n_folds, (places % FOLDS < n_folds) & (places < FOLDS * _MOST_EDGES)


def _blind_to(posterior: Posterior, kept: NDArray[np.bool_], ends: Ends, fold: int) -> Floats:
    """The blocks' probabilities from the kept edges alone, scaled up for those that are hidden."""
    problem = posterior.problem.with_edges(kept)
    return edge_probabilities(problem, refitted(posterior, problem, fold), ends) / (1 - 1 / FOLDS)


def refitted(posterior: Posterior, thinned: Problem, fold: int) -> Samples:
    """Partitions for the network without some of its edges."""
    problem = thinned.changed(seed=thinned.stream("fold", fold))
    # A chain alone would keep small blocks that only the hidden edges held together.
    (mode,) = modes.search(problem, posterior.span, effort=1, start=posterior.pivot)
    chain = replace(posterior, problem=problem, starts=[mode.labels.astype(np.int32)])
    return chain.draw(_SAMPLES, problem.seed, brief=True)


def _likeness(problem: Problem, ends: Ends) -> list[Floats]:
    """A source is of one side, so the ends of a bipartite network's edges have none in common."""
    sources = problem.sources if problem.fewest_blocks == 1 else ()
    return [source.likeness(problem.attributes, problem.one_block, ends) for source in sources]


def regressors(
    of_blocks: Floats, counts: Floats, weights: Floats, others: Sequence[Floats] = ()
) -> Floats:
    """The blocks' log odds come first. They and the paths enter twice, so that effects can bend."""
    chances = np.clip(of_blocks, 1e-12, 1 - 1e-6)
    logs = np.log(chances)
    rest = np.log1p(np.column_stack([counts, weights, 10 * weights]))
    return np.column_stack([logs - np.log1p(-chances), logs, rest, *others])
