"""The blocks' probability of an edge, corrected by the short paths between its ends.

Where attributes count, so does the ends' likeness in those.

The correction is learnt by telling the network's edges from its absent pairs. Paths are counted
without the pair's own edge. The blocks have seen that edge, so they are fitted again without it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sbmkit._arguments import Floats
from sbmkit.inference.fitting.attributes.sources import Likeness
from sbmkit.inference.fitting.folds import KEPT_SHARE, Folds
from sbmkit.inference.fitting.logistic import Logistic
from sbmkit.inference.fitting.paths import Ends, Paths, distinct
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.fitting.prediction import Samples, edge_probabilities
from sbmkit.inference.fitting.problem import Problem

if TYPE_CHECKING:
    import pandas

# Blocks and paths each propose this many pairs, and four more for each that is wanted.
PROPOSED = 5000
# A pair that is likely on average is so in most partitions, so a few can make the proposals.
_PROPOSING_SAMPLES = 4


@dataclass(frozen=True, eq=False)
class Links:
    problem: Problem
    samples: Samples
    paths: Paths
    typical: Floats
    """The mean weight of each kind of path, between the ends of an edge."""
    likenesses: Sequence[Likeness]
    correction: Logistic | None
    """None if there is no edge to learn from."""
    for_nonrespondents: Logistic | None = None
    """The correction of the pairs that they left unobserved."""

    @classmethod
    def learn(cls, posterior: Posterior, samples: Samples) -> Links:
        problem, graph = posterior.problem, posterior.problem.graph
        paths = Paths(graph)
        if graph.n_edges == 0:
            return cls(problem, samples, paths, np.empty(0), (), None)
        random = np.random.default_rng(problem.stream("links"))
        folds = Folds(graph.n_edges, random)
        absent = distinct(paths.draw(folds.n_draws, random))
        ends = np.vstack([graph.edges[folds.used], absent])
        counts, weights = paths.describe(ends)
        stands_for = paths.stands_for(folds.n_draws, absent, weights[folds.n_used :])
        positive, importance = folds.labels_and_weights(stands_for)

        blind = np.empty(len(ends))  # By blocks that have not seen the pair's edge.
        for own, thinned, refitted in folds.refits(problem, posterior, len(ends)):
            blind[own] = edge_probabilities(thinned, refitted, ends[own]) / KEPT_SHARE
        highest = edge_probabilities(problem, samples[:1], ends).max()
        typical = weights[positive].mean(axis=0) + 1e-9
        blind, weights = np.minimum(blind, highest), weights / typical
        # A source is of one side, so the ends of a bipartite network's edges share none.
        sources = problem.sources if problem.fewest_blocks == 1 else ()
        likenesses = [source.likeness(problem.attributes, problem.one_block) for source in sources]
        alike = [likeness(ends) for likeness in likenesses]

        def learnt(counts: Floats, weights: Floats) -> Logistic:
            columns = regressors(blind, counts, weights, alike)
            return Logistic.learn(columns[:, 0], columns, positive, importance)

        corrections = [learnt(counts, weights)]
        if len(graph.nonrespondents):
            corrections.append(learnt(*paths.describe_for_nonrespondents(ends, counts, weights)))
        return cls(problem, samples, paths, typical, likenesses, *corrections)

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
        alike = [likeness(ends) for likeness in self.likenesses]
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
        proposing = self.samples[:_PROPOSING_SAMPLES]
        by_blocks = np.vstack([problem.core.absent_edges(labels, count) for labels in proposing])
        proposed = paths.oriented(np.vstack([by_blocks, by_blocks[:, ::-1], paths.closest(count)]))
        ends = distinct(proposed[paths.is_absent(proposed)])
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


def regressors(
    of_blocks: Floats, counts: Floats, weights: Floats, others: Sequence[Floats] = ()
) -> Floats:
    """The blocks' log odds come first. They and the paths enter twice, so that effects can bend."""
    chances = np.clip(of_blocks, 1e-12, 1 - 1e-6)
    logs = np.log(chances)
    rest = np.log1p(np.column_stack([counts, weights, 10 * weights]))
    return np.column_stack([logs - np.log1p(-chances), logs, rest, *others])
