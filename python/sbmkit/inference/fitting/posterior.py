"""A chain from each run's mode, pooled so that certainties cover other modes and other K."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit._progress import Progress
from sbmkit.inference.fitting.mixing import LARGEST_R_HAT, Mixing, split_r_hat
from sbmkit.inference.fitting.problem import NO_LABELS, Problem, Span
from sbmkit.inference.fitting.runs import Runner
from sbmkit.inference.result import Beliefs
from sbmkit.inference.tables import block_sides

type Sample = NDArray[np.int32]

# A few partitions from each chain give the doubt about labels that the probabilities inherit.
_MOST_BLOCKS_WITH_SAMPLES = 64
# Chains that are only too short go on, up to this many times their usual length.
_MOST_LENGTHS = 8


@dataclass(frozen=True)
class BlockCountPosterior:
    """The share of the chains' samples with each number of blocks."""

    total: dict[int, float]
    """K of the model. Only under the method "allocation" may a block be empty."""
    occupied: dict[int, float]
    converged: bool
    """Whether the chains mixed in this too, so that the shares are posterior probabilities."""


@dataclass(frozen=True, eq=False)
class Pooled:
    beliefs: Beliefs
    samples: list[Sample] = field(default_factory=list)
    block_counts: BlockCountPosterior | None = None
    mixing: Mixing | None = None


class _Chain(NamedTuple):
    marginals: tuple[NDArray[np.float32], NDArray[np.int32] | None]
    samples: list[Sample]
    occupied: dict[int, float]
    total: dict[int, float]
    sweeps: int
    last: Sample
    drift_of_nodes: float
    drift_of_count: float


@dataclass(frozen=True, eq=False)
class Posterior:
    """Chains that start from each run's mode, and name their blocks after those of `pivot`."""

    problem: Problem
    starts: Sequence[Sample]
    pivot: Integers
    span: Span
    independent: bool
    """As in `Mixing`."""
    with_empty_blocks: bool = False
    cuts: Sequence[Integers] = ()
    """For the runs in turn, the groups of nodes into which the blocks of its samples are merged."""
    apart: Integers = field(default_factory=NO_LABELS.copy)
    """The nodes that keep their group in those, whatever their block."""
    numbers: Integers = field(default_factory=NO_LABELS.copy)
    """What samples call the pivot's blocks, and then the empty ones; empty for 0, 1, ..."""

    def pool(self, runner: Runner, effort: float = 1) -> Pooled:
        """Chains that have not mixed become the burn-in of longer ones, if that is likely to do."""
        n_blocks = int(self.pivot.max()) + 1
        kept = int(np.clip(1e5 / len(self.pivot), 1, 4))
        # Samples are two sweeps apart, which short chains can afford only between them.
        kept = kept if effort == 1 else math.ceil(kept / len(self.starts))
        kept *= 1 < n_blocks <= _MOST_BLOCKS_WITH_SAMPLES
        stage, sweeps, spare = self, runner.sweeps or 0, float(_MOST_LENGTHS)
        length = 1.0
        while True:
            step = f"chain{length:.0f}"
            work = partial(
                _chains,
                **stage._settings(),
                sweeps=sweeps,
                n_samples=kept,
                step=step,
                effort=effort,
            )
            chains = runner.spread(work, self.problem, range(len(self.starts)))
            pooled, mixing = self._pooled(chains, n_blocks)
            spare, growth = spare - length, max(2, 1.5 * mixing.shortfall)
            if mixing.converged or runner.sweeps or not self.independent or length * growth > spare:
                return pooled
            stage = replace(self, starts=[chain.last for chain in chains])
            length, sweeps = length * growth, math.ceil(mixing.sweeps * growth)

    def _pooled(self, chains: Sequence[_Chain], n_blocks: int) -> tuple[Pooled, Mixing]:
        tables = [chain.marginals for chain in chains]
        (chances, blocks), between = _core.fit.pool(tables, len(self.pivot), n_blocks)
        sides = block_sides(self.problem.graph, self.pivot, n_blocks)
        beliefs = Beliefs.with_leftover(n_blocks, chances, blocks, sides)
        drift = sum(chain.drift_of_nodes for chain in chains)
        of_nodes = split_r_hat(beliefs.variance, between, drift, len(chains))

        occupied = _mean_of([chain.occupied for chain in chains])
        shares = np.array([[chain.occupied.get(k, 0) for k in occupied] for chain in chains])
        mean, drift = shares.mean(axis=0), sum(chain.drift_of_count for chain in chains)
        of_count = split_r_hat(1 - mean @ mean, np.sum((shares - mean) ** 2), drift, len(chains))

        sweeps = min(chain.sweeps for chain in chains)
        mixing = Mixing(of_nodes, of_count, len(chains), sweeps, self.independent)
        total = _mean_of([chain.total for chain in chains])
        counts = BlockCountPosterior(
            total, occupied, mixing.converged and of_count <= LARGEST_R_HAT
        )
        samples = _joined(chain.samples for chain in chains)
        return Pooled(beliefs.with_every_block(self.pivot), samples, counts, mixing), mixing

    def draw(self, count: int, seed: int, *, brief: bool = False) -> list[Sample]:
        """Partitions from fresh chains, taken from each in turn.

        Brief chains are only as long as it takes to keep their samples apart.
        """
        n_chains = min(count, len(self.starts))
        chains = _chains(
            self.problem.changed(seed=seed),
            range(n_chains),
            **self._settings(),
            sweeps=int(brief),
            n_samples=-(-count // n_chains),
            step="draw",
        )
        drawn = _joined(zip(*(chain.samples for chain in chains), strict=True))[:count]
        if not self.cuts:
            return list(map(self.numbered, drawn))
        return list(map(self._merged, drawn, cycle(self.cuts)))

    def numbered(self, labels: Sample) -> Sample:
        """Blocks that match none of the pivot's come after all `numbers`."""
        if not len(self.numbers):
            return labels
        others = len(self.numbers) + np.arange(labels.max() + 1)
        return np.append(self.numbers[: self.pivot.max() + 1], others).astype(np.int32)[labels]

    def homes(self, labels: NDArray[np.integer], groups: Integers) -> Integers:
        """For each block, the group that most of its nodes are in. Those `apart` have no say."""
        width, blocks = int(groups.max()) + 1, labels.astype(np.int64)
        cells, nodes = np.unique_counts(np.delete(blocks * width + groups, self.apart))
        owners, homes = np.divmod(cells[np.lexsort((nodes, cells // width))], width)
        return homes[np.searchsorted(owners, np.arange(blocks.max() + 1), side="right") - 1]

    def _merged(self, labels: Sample, groups: Integers) -> Sample:
        merged = self.homes(labels, groups)[labels]
        merged[self.apart] = groups[self.apart]
        return merged.astype(np.int32)

    def _settings(self) -> dict[str, Any]:
        """Without the problem, which a cluster gets only once."""
        return {"starts": self.starts, "rest": (self.pivot, *self.span, self.with_empty_blocks)}


def _chains(
    problem: Problem,
    runs: range,
    *,
    starts: Sequence[Sample],
    rest: tuple[Integers, int, int, bool],
    sweeps: int,
    n_samples: int,
    step: str,
    effort: float = 1,
) -> list[_Chain]:
    firsts = [starts[run] for run in runs]
    seeds = [problem.stream(step, run) for run in runs]
    with Progress("Sampling") as progress:
        chains = problem.core.chains(
            firsts, seeds, *rest, sweeps, len(starts), effort, n_samples, progress
        )
    return [_Chain(*chain) for chain in chains]


def _joined(lists: Iterable[Iterable[Sample]]) -> list[Sample]:
    return [sample for samples in lists for sample in samples]


def _mean_of(tables: Sequence[dict[int, float]]) -> dict[int, float]:
    counts = sorted({count for table in tables for count in table})
    return {count: sum(table.get(count, 0) for table in tables) / len(tables) for count in counts}
