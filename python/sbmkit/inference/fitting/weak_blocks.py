"""Blocks too weak for any one partition to show, found by summing over all partitions.

Belief propagation learns the model's parameters from proposed labels, and estimates its evidence.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit._progress import Progress
from sbmkit.graph import Graph
from sbmkit.inference.fitting import kinds, modes
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem
from sbmkit.inference.fitting.runs import Runner
from sbmkit.inference.fitting.triangles import tree_like

# Belief propagation takes its parameters as known, so a block needs this many nodes for each.
_NODES_A_RATE = 7
# Edges times blocks squared: about a tenth of a second for each sweep.
_MOST_SWEEP_COST = 1e9
# With more nats of doubt about the labels, a short chain would stay near its start.
_MOST_ENTROPY_FOR_CHAINS = 100

Keeps: TypeAlias = Callable[[Integers], NDArray[np.bool_]]
"""From the labels, which blocks may stay."""


@dataclass(frozen=True, eq=False)
class WeakBlocks:
    marginals: Floats
    densities: Floats
    """Of each pair of blocks, over that of the graph."""
    log_odds: float
    """The estimate of the evidence for these blocks against one, in nats."""

    @property
    def n_blocks(self) -> int:
        return self.marginals.shape[1]

    @cached_property
    def labels(self) -> Integers:
        return self.marginals.argmax(axis=1)

    @property
    def entropy(self) -> float:
        return float(-np.sum(self.marginals * np.log(self.marginals + 1e-300)))

    def with_blocks(self, order: Integers) -> "WeakBlocks":
        densities = self.densities[np.ix_(order, order)]
        return replace(self, marginals=self.marginals[:, order], densities=densities)

    def means(self, graph: Graph) -> Floats:
        """The edge probabilities in the whole graph, triangles and all."""
        return np.minimum(self.densities * graph.density, 1)


def find(
    problem: Problem, best: Mode, runner: Runner, counts: Sequence[int] | None = None
) -> WeakBlocks | None:
    """The beliefs, if all partitions together have more evidence than the best one alone.

    For blocks that the search has found too, chains serve unless they would mix too slowly.
    """
    most = int(np.sqrt(_MOST_SWEEP_COST / (problem.graph.n_edges + 1)))
    counts = [count for count in counts or range(most + 1) if count <= most]
    if best.n_blocks > most or not _large(best.labels).all():
        return None
    in_no_doubt = best.clear or best.n_blocks == problem.fewest_blocks
    if in_no_doubt and _explains_embedding(problem, best):
        return None
    if (thinned := tree_like(problem.by_rank, best.labels)) is None:
        return None
    gain, found = thinned.gain(best.labels), climb(thinned, best.labels, counts, _large)
    if found.log_odds <= max(gain, STRONG_EVIDENCE) or found.n_blocks not in counts:
        return None
    same_blocks = gain > STRONG_EVIDENCE and found.n_blocks == best.n_blocks
    chains_serve = runner.sweeps is not None or found.entropy < _MOST_ENTROPY_FOR_CHAINS
    return None if same_blocks and chains_serve else found


def _large(labels: Integers) -> NDArray[np.bool_]:
    """Which blocks have enough nodes for their rates with all blocks to count as known."""
    sizes = np.bincount(labels)
    return sizes >= _NODES_A_RATE * (len(sizes) + 1)


def occupied(labels: Integers) -> NDArray[np.bool_]:
    return np.bincount(labels) > 0


def climb(problem: Problem, start: Integers, counts: Sequence[int], keeps: Keeps) -> WeakBlocks:
    """From these labels, takes the first proposal that raises the evidence, until none does."""
    best, clustered = _learn(problem, start, -np.inf, keeps), set[int]()

    def proposals() -> Iterator[Integers]:
        count, sides, seen = best.n_blocks, problem.fewest_blocks, _count_in_embedding(problem)
        if count > sides + 1:
            sizes = best.marginals.sum(axis=0)
            yield _without(problem, best, sizes == sizes.min())
        # Hubs also stand out in the embedding, and three blocks in a cycle have no good halves.
        for other in seen, count + sides, 3 * sides:
            if count < other <= seen and other in counts and other not in clustered:
                clustered.add(other)
                yield clusters(problem, other)
        if count > sides and count + 1 in counts:
            yield _divided(problem, best.labels)

    while True:
        for labels in proposals():
            count = len(np.unique(labels))
            if count in counts and count != best.n_blocks:
                to_beat = best.log_odds + STRONG_EVIDENCE * (count > best.n_blocks)
                tried = _learn(problem, labels, to_beat, keeps)
                if tried.log_odds > to_beat and tried.n_blocks != best.n_blocks:
                    best = tried
                    break
        else:
            return best


def _learn(problem: Problem, labels: Integers, to_beat: float, keeps: Keeps) -> WeakBlocks:
    graph, labels = problem.graph, modes.in_order(labels)
    count = int(labels.max()) + 1
    if count == problem.fewest_blocks or graph.n_edges == 0:
        return WeakBlocks(np.eye(count)[labels], np.ones((count, count)), 0)
    with Progress("Propagating beliefs") as progress:
        marginals, arcs, log_odds = problem.core.propagate(labels, to_beat, progress)
    sizes = marginals.sum(axis=0) + 0.5
    arcs = arcs if graph.directed else (arcs + arcs.T) / 2
    found = WeakBlocks(marginals, arcs / np.outer(sizes, sizes) / graph.density, log_odds)
    dropped = ~np.isin(np.arange(count), np.flatnonzero(keeps(found.labels)))
    if not dropped.any():
        return found
    rest = _without(problem, found, dropped)
    promising = log_odds > to_beat and len(np.unique(rest)) < count
    return _learn(problem, rest if promising else problem.one_block, to_beat, keeps)


def _without(problem: Problem, blocks: WeakBlocks, dropped: NDArray[np.bool_]) -> Integers:
    """The members of the dropped blocks go to their next best."""
    return 2 * (blocks.marginals * ~dropped).argmax(axis=1) + problem.one_block


def _count_in_embedding(problem: Problem, noise: float = 1) -> int:
    """K blocks show in K − 1 directions. Two sides take one, and show each other one twice."""
    sides, embedding = problem.fewest_blocks, problem.embedding
    above = np.flatnonzero(np.array(embedding.growth) > embedding.standing_out * noise)
    return sides * (1 + max(0, int(above.max(initial=-1)) + 2 - sides) // sides)


def _explains_embedding(problem: Problem, best: Mode) -> bool:
    """The embedding allows for the noise of one block, and blocks of unequal degree make more."""
    if _count_in_embedding(problem) <= best.n_blocks:
        return True
    excess = _branching(problem.graph, best.labels) / _branching(problem.graph, problem.one_block)
    return _count_in_embedding(problem, np.sqrt(excess)) <= best.n_blocks


def _branching(graph: Graph, labels: Integers) -> float:
    """The factor by which walks that never step back multiply at each step, given these blocks."""
    degrees = kinds.joined_pairs(graph).degrees.astype(float)
    edges = graph._core.block_edges(labels, int(labels.max()) + 1)
    ends = edges + np.diag(edges.diagonal())
    scales = np.sqrt(np.bincount(labels, degrees * (degrees - 1)) + 1) / (ends.sum(axis=1) + 1)
    return float(np.linalg.eigvalsh(ends * np.outer(scales, scales))[-1])


def clusters(problem: Problem, count: int) -> Integers:
    """k-means on the embedding, with as many clusters on each side."""
    embedding, sides, n_sides = problem.embedding, problem.one_block, problem.fewest_blocks
    points = embedding.coordinates[:, : max(1, min(count - 1, embedding.informative))]
    points = points / (points.std(axis=0) + 1e-9)  # The weak directions matter here.
    labels = count * sides
    for side in range(n_sides):
        own, seed = sides == side, problem.stream("clusters", side)
        labels[own] += _core.fit.k_means(points[own], count // n_sides, 4, seed, problem.threads)
    return labels


def _divided(problem: Problem, labels: Integers) -> Integers:
    """Each block cut into the clusters that its own edges show, which one embedding cannot hold."""
    edges, parts = problem.graph._core.edges(), np.zeros_like(labels)
    inner = edges[labels[edges[:, 0]] == labels[edges[:, 1]]]
    for block in np.unique(labels[inner[:, 0]]):
        members = np.flatnonzero(labels == block)
        own = Graph(np.searchsorted(members, inner[labels[inner[:, 0]] == block]), len(members))
        inside = Problem(own, problem.score, problem.seed, problem.threads)
        parts[members] = clusters(inside, _count_in_embedding(inside))
    return labels * (parts.max() + 1) + parts
