"""Blocks too weak for any one partition to show, found by summing over all partitions."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit._core.fit import Ties
from sbmkit.graph import Graph
from sbmkit.inference.fitting import communities, grouping, kinds, modes
from sbmkit.inference.fitting.beliefs import WeakBlocks, propagate
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem
from sbmkit.inference.fitting.restarts import with_restarts
from sbmkit.inference.fitting.runs import Runner
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.fitting.triangles import tree_like

# Belief propagation takes its parameters as known, so a block needs this many nodes for each.
_NODES_A_RATE = 7
# Edges times blocks squared: about a tenth of a second for each sweep.
_MOST_SWEEP_COST = 1e9
# With more nats of doubt about the labels, a short chain would stay near its start.
_MOST_ENTROPY_FOR_CHAINS = 100
# Relative to the least growth that stands out from noise.
_STRONG_GROWTH = 1.1

type Keeps = Callable[[Problem, Integers], NDArray[np.bool_]]
"""From the labels, which blocks may stay."""


def find(
    problem: Problem, best: Mode, runner: Runner, counts: Sequence[int] | None = None
) -> WeakBlocks | None:
    """The beliefs, if all partitions together have more evidence than the best one alone.

    For blocks that the search has found too, chains serve unless they would mix too slowly.
    """
    if not _can_propagate(problem):
        return None
    most = int(np.sqrt(_MOST_SWEEP_COST / (problem.graph.n_edges + 1)))
    counts = [count for count in counts or range(most + 1) if count <= most]
    in_no_doubt = best.clear or best.n_blocks == problem.fewest_blocks
    if best.n_blocks > most or (in_no_doubt and _explains_embedding(problem, best)):
        return None
    are_large = _large(problem, best.labels).all()
    are_alike = communities.may_be_many(
        problem, best.labels, best.log_joint - problem.without_blocks
    )
    are_alike = are_alike and not grouping.has_kinship(problem.graph, best.labels)
    if not (are_large or are_alike):
        return None
    if (thinned := tree_like(problem, best.labels)) is None:
        return None
    gain, found = thinned.log_joint(best.labels) - thinned.without_blocks, None
    labels, to_beat = best.labels, max(gain, STRONG_EVIDENCE)

    def chains_serve(blocks: WeakBlocks) -> bool:
        same_blocks = gain > STRONG_EVIDENCE and blocks.n_blocks == best.n_blocks
        mix = runner.sweeps is not None or blocks.entropy < _MOST_ENTROPY_FOR_CHAINS
        return same_blocks and mix

    if are_large and (free := climb(thinned, labels, counts, _large)).log_odds > to_beat:
        again = partial(_climb_again, counts)
        found = free if chains_serve(free) else with_restarts(thinned, free, again)
        labels, to_beat = found.labels, found.log_odds
        are_alike = communities.may_be_many(thinned, labels, to_beat)
    # Where triangles were taken out, cliques are the structure, and no contrast describes it.
    if are_alike and thinned.graph is problem.graph and to_beat > STRONG_EVIDENCE:
        found = communities.find(thinned, labels, counts, to_beat) or found
    return None if found is None or found.n_blocks not in counts or chains_serve(found) else found


def faint(problem: Problem, count: int, to_beat: float) -> WeakBlocks | None:
    """So many blocks from the embedding, if their odds beat these, however short of strong."""
    is_affordable = count**2 * problem.graph.n_edges <= _MOST_SWEEP_COST
    if not (is_affordable and _can_propagate(problem)):
        return None
    start = modes.in_order(clusters(problem, count))
    if not _large(problem, start).all() or (thinned := tree_like(problem, start)) is None:
        return None
    ties = [Ties.none] + [Ties.contrast_and_sizes] * communities.are_assortative(
        problem.graph, start
    )
    tried = (propagate(thinned, start, to_beat, each) for each in ties)
    found = max(tried, key=lambda blocks: blocks.log_odds)
    has_all = len(np.unique(found.labels)) == count
    return found if has_all and found.log_odds > to_beat else None


def _can_propagate(problem: Problem) -> bool:
    return problem.graph.n_edges > 0 and _core.fit.can_propagate(problem.network)


def _climb_again(
    counts: Sequence[int], problem: Problem, best: WeakBlocks, run: int
) -> WeakBlocks | None:
    """From another embedding, and by turns with more blocks."""
    more = best.n_blocks + problem.fewest_blocks
    count = more if run % 2 == 0 and more in counts else best.n_blocks
    other = climb(problem, clusters(problem, count), counts, _large)
    return other if other.n_blocks in counts else None


def _large(problem: Problem, labels: Integers) -> NDArray[np.bool_]:
    """Which blocks have enough nodes for their rates with all blocks to count as known.

    Rates between two sides are learnt from the larger, so a block counts by its share of its side.
    """
    sides = np.bincount(problem.one_block)
    sizes = np.bincount(labels, (sides.max() / sides)[problem.one_block])
    if isinstance(problem, StackProblem):  # A node's times are no more nodes.
        sizes *= problem.stack.n_nodes / len(labels)
    return sizes >= _NODES_A_RATE * (len(sizes) + 1)


def occupied(_: Problem, labels: Integers) -> NDArray[np.bool_]:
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
        others = [seen, count + sides, 3 * sides]
        if isinstance(problem, StackProblem):
            # Of its many trial walks some stand out by chance, and spare blocks never settle.
            others.insert(0, _count_in_embedding(problem, _STRONG_GROWTH))
        for other in others:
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
    found = propagate(problem, labels, to_beat)
    count, log_odds = found.n_blocks, found.log_odds
    if count == problem.fewest_blocks:
        return found
    dropped = ~np.isin(np.arange(count), np.flatnonzero(keeps(problem, found.labels)))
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
    sides, embedding = problem.fewest_blocks, problem.directions
    above = np.flatnonzero(np.array(embedding.growth) > embedding.standing_out * noise)
    return sides * (1 + max(0, int(above.max(initial=-1)) + 2 - sides) // sides)


def _explains_embedding(problem: Problem, best: Mode) -> bool:
    """The embedding allows for the noise of one block, and blocks of unequal degree make more."""
    if _count_in_embedding(problem) <= best.n_blocks:
        return True
    if isinstance(problem, StackProblem) and problem.sites.in_time:
        return best.clear  # Such blocks show in many more directions, as for the search.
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
    embedding, sides, n_sides = problem.directions, problem.one_block, problem.fewest_blocks
    points = embedding.coordinates[:, : max(1, min(count - 1, embedding.informative))]
    points = points / (points.std(axis=0) + 1e-9)  # The weak directions matter here.
    labels = count * sides
    for side in range(n_sides):
        own, seed = sides == side, problem.stream("clusters", side)
        labels[own] += _core.fit.k_means(points[own], count // n_sides, 4, seed, problem.threads)
    return labels


def _divided(problem: Problem, labels: Integers) -> Integers:
    """Each block cut into the clusters that its own edges show, which one embedding cannot hold."""
    if isinstance(problem, StackProblem):
        return _divided_along_embedding(problem, labels)
    edges, parts = problem.graph._core.edges(), np.zeros_like(labels)
    inner = edges[labels[edges[:, 0]] == labels[edges[:, 1]]]
    for block in np.unique(labels[inner[:, 0]]):
        members = np.flatnonzero(labels == block)
        own = Graph(np.searchsorted(members, inner[labels[inner[:, 0]] == block]), len(members))
        inside = Problem(own, problem.score, problem.seed, problem.threads)
        parts[members] = clusters(inside, _count_in_embedding(inside))
    return labels * (parts.max() + 1) + parts


def _divided_along_embedding(problem: Problem, labels: Integers) -> Integers:
    """The largest block in two, along the coordinate that it fills most."""
    members = np.flatnonzero(labels == np.bincount(labels).argmax())
    points = problem.directions.coordinates[:, : problem.directions.informative + 1]
    spreads = points[members].std(axis=0) / (points.std(axis=0) + 1e-9)
    widest = points[members, spreads.argmax()]
    divided = labels.copy()
    divided[members[widest > np.median(widest)]] = labels.max() + 1
    return divided
