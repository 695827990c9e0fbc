"""The ways to find one good partition when the parameters are unknown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit._progress import Progress
from sbmkit.graph import Graph
from sbmkit.inference.fitting.problem import NO_LABELS, Problem, Span


@dataclass(frozen=True, eq=False)
class Mode:
    labels: Integers
    scores: dict[int, float]
    """The highest log p(A, e | K) found for each number of blocks tried."""
    clear: bool = False
    """Whether any other search would end here too."""
    active_share: float = 0
    """Of the nodes, those whose second block is nearly as good."""
    lead_of_communities: float = 0
    """The nats by which the search's start from communities beat that from the embedding."""

    @property
    def n_blocks(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def log_joint(self) -> float:
        return self.scores[self.n_blocks]


def any_count(problem: Problem) -> Span:
    """Within the problem's range for each side."""
    least, most = np.sum(problem.on_sides, axis=0).tolist()
    return max(least, problem.fewest_blocks), min(most, problem.graph.n_nodes)


def most_blocks(problem: Problem) -> int:
    """Each held group is one block at most."""
    held = problem.held[problem.held >= 0]
    return problem.graph.n_nodes - len(held) + len(np.unique(held))


def span_around(count: int, counts: Sequence[int]) -> Span:
    """What a chain can reach from this number of blocks, since it cannot cross a gap."""
    gapless = counts[-1] - counts[0] + 1 == len(counts)
    return (counts[0], counts[-1]) if gapless else (count, count)


def in_order(labels: Integers) -> Integers:
    """The occupied blocks, numbered in the order of their first nodes."""
    _, first, blocks = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[blocks]


def scored(problem: Problem, labels: Integers) -> Mode:
    blocks = in_order(2 * labels + problem.one_block)
    return Mode(blocks, {int(blocks.max()) + 1: problem.log_joint(blocks)})


def best_of(modes: Iterable[Mode]) -> Mode:
    """The first of the best, with the scores of all."""
    modes = list(modes)
    scores: dict[int, float] = {}
    for mode in modes:
        for count, score in mode.scores.items():
            scores[count] = max(score, scores.get(count, score))
    best = max(modes, key=lambda mode: mode.log_joint)
    return replace(best, scores=dict(sorted(scores.items())))


def search(
    problem: Problem,
    span: Span,
    *,
    effort: float,
    runs: Sequence[int] = (0,),
    start: Integers | list[Integers] = NO_LABELS,
    glance: bool = False,
    plan: _core.fit.Plan | None = None,
) -> list[Mode]:
    """One merge-and-split search for each run, which may have a `start` of its own.

    A glance stops after the first start.
    """
    starts = start if isinstance(start, list) else [start] * len(runs)
    embedding = None if all(map(len, starts)) else problem.embedding
    seeds = [problem.stream("search", run) for run in runs]
    plan = plan or _core.fit.Plan()
    with Progress("Searching") as progress:
        found = problem.core.search(embedding, seeds, *span, effort, starts, glance, plan, progress)
    return [Mode(*one) for one in found]


def scan(problem: Problem, counts: Sequence[int], near: Mode, *, effort: float) -> Mode:
    """A search for each number of blocks, from its neighbour's, outwards from `near`."""
    modes = []
    share = effort * min(1, 4 / len(counts))
    below = [count for count in reversed(counts) if count < near.n_blocks]
    for walk in below, counts[len(below) :]:
        last = near
        for count in walk:
            tried = search(problem, (count, count), effort=share, start=last.labels)
            if share == effort:
                tried += search(problem, (count, count), effort=effort)
            modes.append(last := best_of(tried))
    return best_of(modes)


def tabu(problem: Problem, counts: Sequence[int] | None, *, effort: float) -> Mode:
    """Tabu search for each number of blocks; left open, upwards until three more bring nothing."""
    restarts = max(1, round(16 * effort))
    modes: list[Mode] = []
    for count in counts or range(1, problem.graph.n_nodes + 1):
        with Progress(f"Searching with {count} blocks") as progress:
            modes.append(
                Mode(*problem.core.tabu(count, restarts, problem.stream("tabu"), progress))
            )
        if counts is None and count >= best_of(modes).n_blocks + 3:
            break
    return best_of(modes)


def largest_gaps(graph: Graph, n_blocks: int) -> Integers:
    """Channarond, Daudin and Robin: cut the sorted degrees at their widest gaps."""
    degrees = graph.degrees
    distinct = np.flatnonzero(np.bincount(degrees))
    if len(distinct) < n_blocks:
        raise ValueError(
            f"Largest Gaps cannot make {n_blocks} blocks of {len(distinct)} distinct degrees"
        )
    widest = np.argsort(-np.diff(distinct), kind="stable")[: n_blocks - 1]
    return np.searchsorted(distinct[np.sort(widest)], degrees)
