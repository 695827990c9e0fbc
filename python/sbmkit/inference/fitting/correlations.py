"""Correlation matrices: how one is recognised, what the core gets of it, and how one is drawn.

A variable's chance correlation with a factor is shared by a whole row of the matrix, so a model of
independent weights would divide the blocks by it. This one is of the series behind the matrix.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.inference.fitting import lines
from sbmkit.inference.fitting.factors import Factors
from sbmkit.inference.fitting.lines import Lines


@dataclass(frozen=True, eq=False)
class Correlations:
    matrix: Floats

    @cached_property
    def factors(self) -> Factors:
        return Factors.of(self.matrix)

    @cached_property
    def _single(self) -> Lines | None:
        return lines.without_blocks(self.factors.loadings) if self.factors.count > 1 else None

    @cached_property
    def _blocks(self) -> Lines | None:
        return lines.with_blocks(self.factors.loadings) if self.factors.count > 1 else None

    @cached_property
    def log_odds(self) -> float:
        """For blocks against one, summed over all partitions. One factor can show none."""
        if self._blocks is None or self._single is None:
            return -math.inf
        return lines.log_odds(self._blocks, self._single)
