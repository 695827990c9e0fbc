"""Belief propagation: the call into the core, and what it reports."""

from dataclasses import dataclass

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit._progress import Progress
from sbmkit.graph import Graph


@dataclass(frozen=True)
class FixedPoint:
    marginals: Floats
    proportions: Floats
    probabilities: Floats
    log_evidence: float
    """The Bethe estimate of log p(A | parameters)."""
    sweeps: int
    change: float
    """How much the last sweep changed a node's marginals, on average."""
    converged: bool
    consistent: bool
    """Whether the blocks' sizes and densities fit the parameters."""


def propagate(
    graph: Graph,
    proportions: Floats,
    probabilities: Floats,
    start: Integers | None,
    *,
    sweeps: int,
    tolerance: float,
    seed: int,
    damping: float = 0,
    learn: bool = False,
) -> FixedPoint:
    with Progress("Propagating beliefs") as progress:
        report = _core.belief.propagate(
            graph._core,
            proportions,
            probabilities,
            np.empty(0, dtype=np.int64) if start is None else start,
            sweeps=sweeps,
            tolerance=tolerance,
            damping=damping,
            learn=learn,
            seed=seed,
            progress=progress,
        )
    return FixedPoint(**report)
