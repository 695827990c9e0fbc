"""Networks drawn from a fit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit._arguments import Integers, Seed, resolve_seed
from sbmkit.graph import Graph
from sbmkit.inference.fitting import probabilities
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.model import SBM


def simulate(
    posterior: Posterior, count: int, seed: int
) -> Iterator[tuple[Graph, NDArray[np.int32]]]:
    """Each network, with the partition from the posterior that it was drawn for."""
    problem = posterior.problem.changed(seed=seed)
    graph = problem.graph
    for index, labels in enumerate(posterior.draw(count, seed)):
        own_seed = problem.stream("simulate", index)
        blocks = labels.astype(np.int64)
        if problem.score.degree_corrected or problem.correlations:
            yield problem.redrawn(blocks, own_seed).graph, labels
        else:
            sizes = np.bincount(labels)
            means = probabilities.moments(problem, [labels], len(sizes))[0]
            model = SBM(sizes, means, directed=graph.directed)
            edges = np.argsort(labels, kind="stable")[model.sample(seed=own_seed).edges]
            yield problem.like_graph(edges, blocks, own_seed), labels


class DegreeCorrectedSBM(SBM):
    """The blocks of a degree-corrected fit. `probabilities` are their mean densities, which is
    what the theory takes; `sample` also keeps the degrees."""

    def __init__(
        self, sizes: ArrayLike, probabilities: ArrayLike, posterior: Posterior, labels: Integers
    ) -> None:
        super().__init__(sizes, probabilities, directed=posterior.problem.graph.directed)
        self._fitted = posterior, labels

    def sample(self, *, seed: Seed = None) -> Graph:
        """`Fit.simulate`, with the nodes renumbered so that node i belongs to block labels[i]."""
        posterior, labels = self._fitted
        place = np.argsort(np.argsort(labels, kind="stable"))
        edges = next(simulate(posterior, 1, resolve_seed(seed)))[0].edges
        graph = posterior.problem.graph
        return Graph(
            place[edges],
            self.n_nodes,
            directed=self.directed,
            unobserved=place[graph._unobserved.pairs],
            nonrespondents=place[graph.nonrespondents],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.sizes, self.probabilities, *self._fitted)
