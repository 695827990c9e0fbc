"""Whether chains have mixed, so that their averages are posterior probabilities."""

import math
from dataclasses import dataclass

# As for `infer`.
LARGEST_R_HAT = 1.05
# That of one fair coin. Chains that are nearly sure of everything differ only in rare events, and
# a ratio of two tiny variances would say nothing of how far their averages err.
_LEAST_VARIANCE = 0.25


@dataclass(frozen=True)
class Mixing:
    """How the chains of a fit compare."""

    r_hat: float
    """Split R-hat of the nodes' blocks."""
    r_hat_of_count: float
    """That of the number of blocks, which a few stray nodes can change."""
    chains: int
    sweeps: int
    """Of each chain."""
    independent: bool
    """Whether they began at independent searches, or at blocks that any search would find."""

    @property
    def converged(self) -> bool:
        return self.independent and self.r_hat <= LARGEST_R_HAT

    @property
    def shortfall(self) -> float:
        """How many times as long the chains would have to be, if they are only too short."""
        return (self.r_hat**2 - 1) / (LARGEST_R_HAT**2 - 1)


def split_r_hat(variance: float, between: float, drift: float, n_chains: int) -> float:
    """Gelman and Rubin's ratio over the halves of the chains, for a sum of indicators.

    `variance` is that of all draws together. `between` sums the chains' squared distances from
    their mean, and `drift` those between the two halves of each.
    """
    squares, n_halves = 2 * between + drift / 2, 2 * n_chains
    within = max(variance - squares / n_halves, 0) + _LEAST_VARIANCE
    return math.sqrt(1 + squares / (n_halves - 1) / within)
