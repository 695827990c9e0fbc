"""One run of belief propagation, which learns the model's parameters from proposed labels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit._core.fit import Ties
from sbmkit._progress import Progress
from sbmkit.graph import Graph
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.ties import ordered_pairs


@dataclass(frozen=True, eq=False)
class WeakBlocks:
    marginals: Floats
    densities: Floats
    """Of each pair of blocks, over that of the graph."""
    log_odds: float
    """The estimate of the evidence for these blocks against one, in nats."""
    has_rivals: bool = False
    """Whether starts ended at different blocks, so that the marginals are the mean of theirs."""
    hazard: float = 0
    """Of a network in time: the chance that a node's block is drawn anew at a step."""

    @property
    def n_blocks(self) -> int:
        return self.marginals.shape[1]

    @cached_property
    def labels(self) -> Integers:
        return self.marginals.argmax(axis=1)

    @property
    def entropy(self) -> float:
        return float(-np.sum(self.marginals * np.log(self.marginals + 1e-300)))

    def with_blocks(self, order: Integers) -> WeakBlocks:
        densities = self.densities[np.ix_(order, order)]
        return replace(self, marginals=self.marginals[:, order], densities=densities)

    def means(self, graph: Graph) -> Floats:
        """The edge probabilities in the whole graph, triangles and all."""
        return np.minimum(self.densities * graph.density, 1)


def propagate(
    problem: Problem, labels: Integers, to_beat: float, ties: Ties = Ties.none
) -> WeakBlocks:
    """It stops early, at odds of minus infinity, if they stay below `to_beat`."""
    graph, labels = problem.graph, modes.in_order(labels)
    count = int(labels.max()) + 1
    if count == problem.fewest_blocks or graph.n_edges == 0:
        return WeakBlocks(np.eye(count)[labels], np.ones((count, count)), 0)
    with Progress("Propagating beliefs") as progress:
        marginals, arcs, log_odds, hazard = problem.core.propagate(labels, ties, to_beat, progress)
    sizes = marginals.sum(axis=0) + 0.5
    arcs = arcs if graph.directed else (arcs + arcs.T) / 2
    pairs = np.outer(sizes, sizes)
    if graph._unobserved:
        cells = np.indices(pairs.shape, sparse=True)
        possible, observed = ordered_pairs(graph, marginals.argmax(axis=1), *cells)
        pairs *= (observed + 1) / (possible + 1)
    return WeakBlocks(marginals, arcs / pairs / graph.density, log_odds, hazard=hazard)
