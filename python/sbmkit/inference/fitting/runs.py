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
from sbmkit.inference.fitting import crossing, grouping, modes
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import NO_LABELS, Problem, Span

if TYPE_CHECKING:
    from sbmkit._executors import Cluster

# The number of runs for up to so many nodes. In a large graph their chances average out.
_RUNS = {20_000: 8, math.inf: 6}
_FEWEST_IN_BUDGET = 4
MOST_EDGES_OF_SMALL = 2000
_MOST_NODES_OF_SMALL = 300
# Runs that agree on this share of blocks and nodes, ties apart, have found the only mode.
_SETTLED = 0.99
# A search that trails by more than these nats, and this share of what the best one explains, has
# not found another mode. It has failed, and has no say.
LAG_NATS = 30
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
        """Independent searches, until they agree or their budget is spent; then their crossing."""
        found = list(first) or self.first_searches(problem, span)
        for total in self._totals(problem, found):
            if all(mode.n_blocks == problem.fewest_blocks for mode in found):
                break
            found = found + self._search(problem, span, range(len(found), total), found)
            if _have_one_mode(found):
                break
        best = modes.best_of(found)
        lag = LAG_NATS + _LAG_SHARE * max(0, best.log_joint - problem.without_blocks)
        # One block is a single partition, and weighs nothing beside the many around weak blocks.
        fewest = min(problem.fewest_blocks + 1, best.n_blocks)
        found = [m for m in found if m.log_joint > best.log_joint - lag and m.n_blocks >= fewest]
        if all(mode.clear for mode in found) or Agreement.of(found).share >= _SETTLED:
            return found
        return crossing.with_best_crossed(problem, span, found, self.effort)

    def _totals(self, problem: Problem, found: Sequence[Mode]) -> list[int]:
        """The numbers of runs at which to see whether they agree."""
        if self.runs:
            return [self.runs]
        if all(mode.clear for mode in found):
            return []
        usual = next(runs for n, runs in _RUNS.items() if problem.graph.n_nodes <= n)
        most = max(_FEWEST_IN_BUDGET, round(usual * self.budget))
        return [min(most, _fewest_runs(problem.graph, found[0])), most]

    def first_searches(self, problem: Problem, span: Span) -> list[Mode]:
        """Two searches, or one if its blocks are beyond doubt."""
        is_guided = len(self.start) > 0 or len(self.starts) > 0
        if not (self.runs or is_guided):
            glance = modes.search(problem, span, effort=self.effort, glance=True)
            if glance[0].clear:
                return glance
        return self._search(problem, span, range(min(2, self.runs or 2)))

    def _search(
        self, problem: Problem, span: Span, runs: range, earlier: Sequence[Mode] = ()
    ) -> list[Mode]:
        leads = [mode.lead_of_communities for mode in earlier[:2]]
        brief = self.runs != 1 and not _is_small(problem.graph)
        work = partial(_search_runs, span=span, starts=self.starts, brief=brief, leads=leads)
        return self.spread(partial(work, effort=self.effort, start=self.start), problem, runs)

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


def _have_one_mode(found: Sequence[Mode]) -> bool:
    """Whether the runs differ only by nodes that are in doubt within each."""
    seen, doubtful = Agreement.of(found), min(mode.active_share for mode in found)
    return (
        seen.share >= _SETTLED - 1.5 * doubtful
        and seen.fewest_blocks >= _SETTLED * seen.most_blocks
    )


def chain_effort(graph: Graph, found: Sequence[Mode]) -> float:
    """The share of their usual length that chains from these modes get at first.

    In all but a small graph, a chain stays at its mode. If the modes differ, the error of a
    certainty then comes from the number of runs, and long chains would not lower it.
    """
    needs_length = not found[0].clear and (_is_small(graph) or _have_one_mode(found))
    return 1 if needs_length else 1 / 3


def _is_small(graph: Graph) -> bool:
    return graph.n_nodes <= _MOST_NODES_OF_SMALL and graph.n_edges <= MOST_EDGES_OF_SMALL


def _fewest_runs(graph: Graph, first: Mode) -> int:
    """With few nodes or edges, runs may well agree by chance.

    That is least likely where they are full searches, and no blocks are akin and so could be
    divided otherwise.
    """
    if graph.n_nodes > _MOST_NODES_OF_SMALL and graph.n_edges > MOST_EDGES_OF_SMALL:
        return 2
    return 4 if _is_small(graph) and not grouping.has_kinship(graph, first.labels) else 8


def _search_runs(
    problem: Problem,
    runs: range,
    *,
    span: Span,
    starts: Sequence[Integers],
    brief: bool,
    leads: Sequence[float],
    **options: Any,
) -> list[Mode]:
    plan = _core.fit.Plan.brief() if brief else _core.fit.Plan()
    # A start that the first two runs both found far behind is not worth its time.
    if len(leads) > 1 and min(leads) > LAG_NATS:
        plan.most_clusters = 0
    if len(leads) > 1 and max(leads) < -LAG_NATS:
        plan.community_sweeps = 0
    if starts:
        options["start"] = [starts[run % len(starts)] for run in runs]
        plan.hints = _AROUND_A_NODE
    return modes.search(problem, span, runs=runs, plan=plan, **options)
