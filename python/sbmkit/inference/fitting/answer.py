"""What a method has found, before its posterior is sampled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sbmkit import _core
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.beliefs import WeakBlocks
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import Problem, Span
from sbmkit.inference.fitting.verdict import Evidence


@dataclass(frozen=True, eq=False)
class Answer:
    problem: Problem
    found: list[Mode]
    """Where each independent search ended."""
    span: Span
    """The numbers of blocks that a chain may visit."""
    evidence: Evidence
    weak: WeakBlocks | None = None
    """Belief propagation's posterior, if it replaces the chains'. It has the blocks of `mode`."""

    @classmethod
    def without_blocks(cls, problem: Problem, best: Mode, evidence: Evidence) -> Answer:
        one_block = modes.scored(problem, problem.one_block)
        found = [replace(one_block, scores=one_block.scores | best.scores)]
        return cls(problem, found, (problem.fewest_blocks,) * 2, evidence)

    @property
    def mode(self) -> Mode:
        return modes.best_of(self.found)

    @property
    def log_odds(self) -> float:
        """Of these blocks against one, by all the data."""
        return self.weak.log_odds if self.weak else self.problem.gain(self.mode.labels)

    @property
    def is_disputed(self) -> bool:
        """Whether it rests on several searches, so that more might change it."""
        return len(self.found) > 1

    @property
    def rests_on_mode(self) -> bool:
        return self.evidence.structured and self.evidence.basis == "partition" and not self.weak

    def within(self, counts: Sequence[int], scores: dict[int, float]) -> Answer:
        """For chains that keep to these numbers of blocks, and with a scan's scores."""
        found = [mode for mode in self.found if mode.n_blocks in counts]
        found = [replace(mode, scores=scores | {mode.n_blocks: mode.log_joint}) for mode in found]
        least, most = modes.span_around(self.mode.n_blocks, counts)
        return replace(self, found=found, span=(max(least, self.span[0]), min(most, self.span[1])))

    def with_beliefs(self, weak: WeakBlocks | None) -> Answer:
        """The searches' mode stays if it has these blocks. If not, their likeliest labels do."""
        if weak is None:
            return self
        mode, names = self.mode, _core.fit.match(self.mode.labels, weak.labels)
        if mode.n_blocks != weak.n_blocks or (names < 0).any():
            own = modes.scored(self.problem, weak.labels)
            mode = replace(own, scores=dict(sorted((mode.scores | own.scores).items())))
            names = weak.labels[np.unique(mode.labels, return_index=True)[1]]
        span = (mode.n_blocks,) * 2
        return replace(self, found=[mode], span=span, weak=weak.with_blocks(names))
