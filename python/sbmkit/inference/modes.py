"""The ways to find one good partition when the parameters are unknown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Integers, whole_number
from sbmkit._progress import Progress
from sbmkit.graph import Graph
from sbmkit.inference.problem import Problem

BlockCounts: TypeAlias = int | Iterable[int] | None


@dataclass(frozen=True)
class Mode:
    labels: Integers
    scores: dict[int, float]
    """The highest log p(A, e | K) found for each number of blocks tried."""

    @property
    def n_blocks(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def log_joint(self) -> float:
        return self.scores[self.n_blocks]


def block_counts(n_blocks: BlockCounts, n_nodes: int) -> Sequence[int] | None:
    """The numbers of blocks to try, in increasing order; None leaves it open."""
    if n_blocks is None:
        return None
    several = isinstance(n_blocks, Iterable) and not isinstance(n_blocks, str)
    wanted = n_blocks if several and getattr(n_blocks, "shape", None) != () else [n_blocks]
    counts = {
        whole_number(count, "n_blocks", least=1, most=_core.fit.max_blocks)
        for count in wanted  # type: ignore[union-attr]
    }
    if not counts:
        raise ValueError(f"n_blocks holds no number: {n_blocks!r}")
    if min(counts) > n_nodes:
        raise ValueError(f"n_blocks is {min(counts)}, but the graph has only {n_nodes} nodes")
    return sorted(count for count in counts if count <= n_nodes)


def scored(problem: Problem, labels: Integers) -> Mode:
    """Numbers the occupied blocks in the order of their first nodes, and scores them."""
    _, first, blocks = np.unique(labels, return_index=True, return_inverse=True)
    blocks = np.argsort(np.argsort(first))[blocks]
    return Mode(blocks, {len(first): problem.log_joint(blocks)})


def best_of(modes: Iterable[Mode]) -> Mode:
    best = None
    scores: dict[int, float] = {}
    for mode in modes:
        for count, score in mode.scores.items():
            scores[count] = max(score, scores.get(count, score))
        if best is None or mode.log_joint > best.log_joint:
            best = mode
    assert best is not None
    return Mode(best.labels, dict(sorted(scores.items())))


def search(
    problem: Problem, counts: Sequence[int] | None, *, objective: str, effort: float
) -> Mode:
    """Greedy moves, merges and splits, then iterated local search in proportion to `effort`."""

    def between(core: _core.fit.Problem, least: int, most: int) -> Mode:
        embedding, seed = problem.embedding, problem.stream(2)
        with Progress("Searching") as progress:
            return Mode(*core.search(embedding, least, most, bool(counts), effort, seed, progress))

    if counts is None:
        return between(problem.posterior, 1, _core.fit.max_blocks)
    if objective == "likelihood":
        core = problem.objective(objective)
        return best_of(scored(problem, between(core, k, k).labels) for k in counts)
    if len(counts) > 6 and counts[-1] - counts[0] == len(counts) - 1:
        return between(problem.posterior, counts[0], counts[-1])
    return best_of(between(problem.posterior, k, k) for k in counts)


def tabu(problem: Problem, counts: Sequence[int] | None, *, objective: str, effort: float) -> Mode:
    """Tabu search for each number of blocks; left open, upwards until three more bring nothing."""
    core = problem.objective(objective) if objective == "likelihood" else problem.posterior
    restarts = max(1, round(16 * effort))
    modes: list[Mode] = []
    for count in counts or range(1, min(problem.graph.n_nodes, _core.fit.max_blocks) + 1):
        with Progress(f"Searching with {count} blocks") as progress:
            modes.append(
                scored(problem, core.tabu(count, restarts, problem.stream(2), progress)[0])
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
