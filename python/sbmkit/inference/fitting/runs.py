"""Independent searches and chains, pooled so that certainties cover other modes and other K."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit._progress import Progress
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.modes import Mode, Span
from sbmkit.inference.fitting.problem import NO_LABELS, Problem
from sbmkit.inference.result import Beliefs
from sbmkit.inference.tables import block_sides

# Up to so many nodes, the totals of runs that are tried in turn. With four, too few nodes at 0.95
# keep their block under another seed. In a small graph even eight can all miss a mode by chance,
# and in a large one such chances average out.
_TOTALS_OF_RUNS = {2000: (8, 12), 20_000: (8,), math.inf: (6,)}
MOST_EDGES_OF_SMALL = 2000
# Runs that agree on this share of blocks and nodes, ties apart, have found the only mode.
_SETTLED = 0.99
# A search that trails by more than these nats, and this share of what the best one explains, has
# not found another mode. It has failed, and has no say.
_LAG_NATS = 100
_LAG_SHARE = 0.25
# A few partitions from each chain give the doubt about labels that the probabilities inherit.
_MOST_BLOCKS_WITH_SAMPLES = 64

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class BlockCountPosterior:
    """The probability of each number of blocks."""

    total: dict[int, float]
    """K of the model. Only under the method "allocation" may a block be empty."""
    occupied: dict[int, float]


@dataclass(frozen=True)
class Agreement:
    """How far the independent searches of a fit ended alike."""

    runs: int
    share: float
    """Of the nodes that another run puts in the matching block of the best run."""
    fewest_blocks: int
    most_blocks: int

    @property
    def is_low(self) -> bool:
        return self.share < 0.9

    @classmethod
    def of(cls, found: Sequence[Mode]) -> "Agreement":
        ranked = sorted(found, key=lambda mode: -mode.log_joint)
        return cls.with_best(*(mode.labels for mode in ranked))

    @classmethod
    def with_best(cls, best: Integers, *others: Integers) -> "Agreement":
        shares = [np.mean(_core.fit.match(labels, best)[labels] == best) for labels in others]
        counts = [int(np.count_nonzero(np.bincount(labels))) for labels in (best, *others)]
        return cls(len(counts), float(np.mean(shares or 1)), min(counts), max(counts))


@dataclass(frozen=True, eq=False)
class Runner:
    """How much work a fit does, and where."""

    effort: float = 1
    sweeps: int | None = None
    runs: int | None = None
    start: Integers = field(default_factory=NO_LABELS.copy)
    client: Any = None

    def search(self, problem: Problem, span: Span, first: Sequence[Mode] = ()) -> list[Mode]:
        """Independent searches, until they agree or their budget is spent."""
        found = list(first) or self.first_searches(problem, span)
        # In a small graph searches are cheap, and two may well agree by chance.
        fewest = 4 if problem.graph.n_edges <= MOST_EDGES_OF_SMALL else 2
        totals = next(runs for n, runs in _TOTALS_OF_RUNS.items() if problem.graph.n_nodes <= n)
        for total in [self.runs] if self.runs else [] if found[0].clear else [fewest, *totals]:
            if all(mode.n_blocks == problem.fewest_blocks for mode in found):
                break
            if total in totals[1:] and not (self.runs or Agreement.of(found).is_low):
                break
            found = found + self._search(problem, span, range(len(found), total))
            seen = Agreement.of(found)
            doubtful = min(mode.active_share for mode in found)
            if (
                seen.share >= _SETTLED - 1.5 * doubtful
                and seen.fewest_blocks >= _SETTLED * seen.most_blocks
            ):
                break
        best = modes.best_of(found)
        lag = _LAG_NATS + _LAG_SHARE * max(0, best.log_joint - problem.log_joint(problem.one_block))
        # One block is a single partition, and weighs nothing beside the many around weak blocks.
        fewest = min(problem.fewest_blocks + 1, best.n_blocks)
        return [m for m in found if m.log_joint > best.log_joint - lag and m.n_blocks >= fewest]

    def first_searches(self, problem: Problem, span: Span) -> list[Mode]:
        """Two searches, or one if its blocks are beyond doubt."""
        if not (self.runs or len(self.start) or problem.graph.n_edges <= MOST_EDGES_OF_SMALL):
            glance = modes.search(problem, span, effort=self.effort, glance=True)
            if glance[0].clear:
                return glance
        return self._search(problem, span, range(min(2, self.runs or 2)))

    def _search(self, problem: Problem, span: Span, runs: range) -> list[Mode]:
        work = partial(_search_runs, span=span, effort=self.effort, start=self.start)
        return self.spread(work, problem, runs)

    def spread(
        self, work: Callable[[Problem, range], list[Outcome]], problem: Problem, runs: range
    ) -> list[Outcome]:
        """All runs in one call, which spreads them over threads; or one call each on a cluster."""
        if not runs:
            return []
        if self.client is None:
            return work(problem, runs)
        shared = self.client.scatter(problem.changed(threads=1), hash=False)
        futures = [self.client.submit(work, shared, range(r, r + 1), pure=False) for r in runs]
        try:
            return [outcomes[0] for outcomes in self.client.gather(futures)]
        finally:
            self.client.cancel(futures)


def _search_runs(problem: Problem, runs: range, *, span: Span, **options: Any) -> list[Mode]:
    return modes.search(problem, span, runs=runs, **options)


@dataclass(frozen=True, eq=False)
class Pooled:
    beliefs: Beliefs
    samples: list[NDArray[np.int32]] = field(default_factory=list)
    block_counts: BlockCountPosterior | None = None


@dataclass(frozen=True, eq=False)
class Posterior:
    """Chains that start from each run's mode, and name their blocks after those of `pivot`."""

    problem: Problem
    starts: Sequence[NDArray[np.int32]]
    pivot: Integers
    span: Span
    with_empty_blocks: bool = False
    cuts: Sequence[Integers] = ()
    """For the runs in turn, the groups of nodes into which the blocks of its samples are merged."""

    def pool(self, runner: Runner, agreement: Agreement | None = None) -> Pooled:
        n_nodes, n_blocks = len(self.pivot), int(self.pivot.max()) + 1
        kept = int(np.clip(1e5 / n_nodes, 1, 4)) * (1 < n_blocks <= _MOST_BLOCKS_WITH_SAMPLES)
        work = partial(
            _chains, **self._settings(), sweeps=runner.sweeps or 0, n_samples=kept, step="chain"
        )
        chains = runner.spread(work, self.problem, range(len(self.starts)))
        tables, samples, occupied, total = zip(*chains, strict=True)
        sides = block_sides(self.problem.graph, self.pivot, n_blocks)
        chances, blocks = _core.fit.pool(tables, n_nodes, n_blocks)
        if agreement and agreement.is_low and self.problem.graph.n_edges > MOST_EDGES_OF_SMALL:
            # Runs can agree on a node by chance. So one in nine is added, of average agreement.
            added = max(1, agreement.runs / 8)
            chances *= (agreement.runs + added * agreement.share) / (agreement.runs + added)
        beliefs = Beliefs.with_leftover(n_blocks, chances, blocks, sides)
        counts = BlockCountPosterior(_mean_of(total), _mean_of(occupied))
        return Pooled(beliefs.with_every_block(self.pivot), _joined(samples), counts)

    def draw(self, count: int, seed: int) -> list[NDArray[np.int32]]:
        """Partitions from fresh chains, taken from each in turn."""
        n_chains = min(count, len(self.starts))
        chains = _chains(
            self.problem.changed(seed=seed),
            range(n_chains),
            **self._settings(),
            sweeps=0,
            n_samples=-(-count // n_chains),
            step="draw",
        )
        drawn = _joined(zip(*(chain[1] for chain in chains), strict=True))[:count]
        if not self.cuts:
            return drawn
        return list(map(_merged, drawn, cycle(self.cuts)))

    def _settings(self) -> dict[str, Any]:
        return {"starts": self.starts, "rest": (self.pivot, *self.span, self.with_empty_blocks)}


def _chains(
    problem: Problem,
    runs: range,
    *,
    starts: Sequence[NDArray[np.int32]],
    rest: tuple[Integers, int, int, bool],
    sweeps: int,
    n_samples: int,
    step: str,
) -> list[Any]:
    firsts = [starts[run % len(starts)] for run in runs]
    seeds = [problem.stream(step, run) for run in runs]
    with Progress("Sampling") as progress:
        return problem.core.chains(firsts, seeds, *rest, sweeps, len(starts), n_samples, progress)


def _merged(labels: NDArray[np.int32], groups: Integers) -> NDArray[np.int32]:
    """Each block goes to the group that most of its nodes are in."""
    width = int(groups.max()) + 1
    cells, nodes = np.unique(labels.astype(np.int64) * width + groups, return_counts=True)
    blocks, homes = np.divmod(cells[np.lexsort((nodes, cells // width))], width)
    return homes[np.searchsorted(blocks, labels, side="right") - 1].astype(np.int32)


def _joined(lists: Any) -> list[NDArray[np.int32]]:
    return [sample for samples in lists for sample in samples]


def _mean_of(tables: Sequence[dict[int, float]]) -> dict[int, float]:
    counts = sorted({count for table in tables for count in table})
    return {count: sum(table.get(count, 0) for table in tables) / len(tables) for count in counts}
