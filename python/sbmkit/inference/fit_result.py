"""What `fit` returns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers, one_number
from sbmkit.inference.result import Result
from sbmkit.theory.thresholds import kesten_stigum_contrast, snr

# Random graphs pass this well under once in a hundred times, at any size and density.
STRUCTURED_LOG_ODDS = 2.0


@dataclass(frozen=True)
class Evidence:
    """What the verdict rests on."""

    basis: str
    """One "partition", by its log p(A, e | K); or "all partitions", by their Bethe free energy."""
    n_blocks: int
    log_odds: float
    """In nats, for these blocks against a random graph."""

    @property
    def structured(self) -> bool:
        return self.log_odds > STRUCTURED_LOG_ODDS


@dataclass(frozen=True)
class BlockCountPosterior:
    """The probability of each number of blocks."""

    total: dict[int, float]
    """K of the model, in which a block may be empty."""
    occupied: dict[int, float]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(Result):
    """`model` has the sizes of `labels`, and the posterior mean of each edge probability."""

    mode: Integers
    """The best partition found. Near the limit it may have fewer blocks than `labels`."""
    log_joint: float
    """log p(A, e | K) of `mode`."""
    scores: dict[int, float]
    """The highest log p(A, e | K) found for each number of blocks tried."""
    evidence: Evidence
    degree_corrected: bool
    probability_variances: Floats
    block_count_posterior: BlockCountPosterior | None
    """From the method "allocation" alone."""

    @property
    def structured(self) -> bool:
        """False if a random graph (degree-corrected: with these degrees) explains the data."""
        return self.evidence.structured

    @cached_property
    def snr(self) -> float:
        """The Kesten-Stigum ratio of the fitted model, which is 1 at the threshold."""
        return snr(self.model)

    @property
    def unseen_contrast(self) -> float:
        """The p_in − p_out up to which a fit could miss two equal blocks in such a graph.

        At this contrast it finds them in about nine graphs of ten. The Kesten-Stigum threshold,
        which it tends to as the graph grows, is blurred by a share of order n^(−1/3).
        """
        n_nodes = max(self.graph.n_nodes, 2)
        threshold = kesten_stigum_contrast(density=self.graph.density, n_nodes=n_nodes)
        return float(threshold * np.sqrt(1 + 12 / np.cbrt(n_nodes)))

    def probability_intervals(self, *, level: float = 0.95) -> tuple[Floats, Floats]:
        """Lower and upper ends of a central posterior interval for each edge probability.

        They are of the Beta distribution with the posterior's mean and variance.
        """
        from scipy.special import betaincinv

        tail = (1 - one_number(level, "level")) / 2
        means = np.clip(self.model.probabilities, 1e-15, 1 - 1e-15)
        weight = means * (1 - means) / np.maximum(self.probability_variances, 1e-300) - 1
        weight = np.maximum(weight, 1e-3)
        shapes = means * weight, (1 - means) * weight
        return betaincinv(*shapes, tail), betaincinv(*shapes, 1 - tail)

    def _columns(self, marginals: bool) -> dict[str, NDArray[Any]]:
        return super()._columns(False) | {"mode": self.mode} | super()._columns(marginals)

    def summary(self) -> str:
        from sbmkit.inference.fit_summary import describe

        return describe(self)
