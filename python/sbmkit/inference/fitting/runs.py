"""Independent searches: how many are made, where, and how far they agree."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit.graph import Graph
from sbmkit.inference.fitting import grouping, modes
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import NO_LABELS, Problem, Span

if TYPE_CHECKING:
    from sbmkit._executors import Cluster

# Up to so many nodes, the totals of runs that are tried in turn. In a small graph even eight can
# all miss a mode by chance, and in a large one such chances average out.
_TOTALS_OF_RUNS = {2000: (8, 12), 20_000: (8,), math.inf: (6,)}
_FEWEST_IN_BUDGET = 4
MOST_EDGES_OF_SMALL = 2000
_MOST_NODES_OF_SMALL = 300
# Runs that agree on this share of blocks and nodes, ties apart, have found the only mode.
_SETTLED = 0.99
# A search that trails by more than these nats, and this share of what the best one explains, has
# not found another mode. It has failed, and has no say.
_LAG_NATS = 30
_LAG_SHARE = 0.02
# The only one of `Plan.hints` that proposes other cuts than an earlier search has tried.
_AROUND_A_NODE = 0b1000


@dataclass(frozen=True)
class Agreement:
    """How far the independent searches of a fit ended alike."""

    runs: int
    share: float
    """Of the nodes that another run puts in the best run's matching block, or a consensus's."""
    fewest_blocks: int
    most_blocks: int

    @property
    def is_low(self) -> bool:
        return self.share < 0.9

    @classmethod
    def of(cls, found: Sequence[Mode]) -> Agreement:
        ranked = sorted(found, key=lambda mode: -mode.log_joint)
        return cls.with_best(*(mode.labels for mode in ranked))

    @classmethod
    def with_best(cls, best: Integers, *others: Integers) -> Agreement:
        shares = [np.mean(_core.fit.match(labels, best)[labels] == best) for labels in others]
        counts = [int(np.count_nonzero(np.bincount(labels))) for labels in (best, *others)]
        return cls(len(counts), float(np.mean(shares or 1)), min(counts), max(counts))

    @classmethod
    def with_vote(cls, vote: Integers, runs: Sequence[Integers]) -> Agreement:
        """Of runs whose blocks have the names of those that they voted for."""
        counts = [len(np.unique(labels)) for labels in runs]
        share = float(np.mean([np.mean(labels == vote) for labels in runs]))
        return cls(len(runs), share, min(counts), max(counts))


@dataclass(frozen=True, eq=False)
class Runner:
    """How much work a fit does, and where."""

    effort: float = 1
    sweeps: int | None = None
    runs: int | None = None
    start: Integers = field(default_factory=NO_LABELS.copy)
    cluster: Cluster | None = None
    budget: float = 1
    """The share of the usual number of runs that it may make."""
    starts: Sequence[Integers] = ()
    """Where earlier, independent searches ended. The runs go on from these in turn."""

    def search(self, problem: Problem, span: Span, first: Sequence[Mode] = ()) -> list[Mode]:
        """Independent searches, until they agree or their budget is spent."""
        found = list(first) or self.first_searches(problem, span)
        fewest = _fewest_runs(problem.graph, found[0])
        totals = next(runs for n, runs in _TOTALS_OF_RUNS.items() if problem.graph.n_nodes <= n)
        totals = tuple(max(_FEWEST_IN_BUDGET, round(x * self.budget)) for x in totals)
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
        lag = _LAG_NATS + _LAG_SHARE * max(0, best.log_joint - problem.without_blocks)
        # One block is a single partition, and weighs nothing beside the many around weak blocks.
        fewest = min(problem.fewest_blocks + 1, best.n_blocks)
        return [m for m in found if m.log_joint > best.log_joint - lag and m.n_blocks >= fewest]

    def first_searches(self, problem: Problem, span: Span) -> list[Mode]:
        """Two searches, or one if its blocks are beyond doubt."""
        is_guided = len(self.start) > 0 or len(self.starts) > 0
        if not (self.runs or is_guided or problem.graph.n_edges <= MOST_EDGES_OF_SMALL):
            glance = modes.search(problem, span, effort=self.effort, glance=True)
            if glance[0].clear:
                return glance
        return self._search(problem, span, range(min(2, self.runs or 2)))

    def _search(self, problem: Problem, span: Span, runs: range) -> list[Mode]:
        work = partial(
            _search_runs, span=span, effort=self.effort, start=self.start, starts=self.starts
        )
        return self.spread(work, problem, runs)

    def spread[Outcome](
        self, work: Callable[[Problem, range], list[Outcome]], problem: Problem, runs: range
    ) -> list[Outcome]:
        """All runs in one call, which spreads them over threads; or one call each on a cluster."""
        if not runs:
            return []
        if self.cluster is None:
            return work(problem, runs)
        singles = [range(run, run + 1) for run in runs]
        return [each for (each,) in self.cluster.map(work, problem.changed(threads=1), singles)]


def _fewest_runs(graph: Graph, first: Mode) -> int:
    """Small graphs are cheap to search, and their runs may well agree by chance.

    That is likeliest where some blocks are akin, and so could be divided otherwise.
    """
    if graph.n_nodes > _MOST_NODES_OF_SMALL and graph.n_edges > MOST_EDGES_OF_SMALL:
        return 2
    return 8 if grouping.has_kinship(graph, first.labels) else 4


def _search_runs(
    problem: Problem, runs: range, *, span: Span, starts: Sequence[Integers], **options: Any
) -> list[Mode]:
    if starts:
        options["start"] = [starts[run % len(starts)] for run in runs]
        options["plan"] = _core.fit.Plan()
        options["plan"].hints = _AROUND_A_NODE
    return modes.search(problem, span, runs=runs, **options)
