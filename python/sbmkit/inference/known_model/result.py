"""What `infer` returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit.inference.result import Result
from sbmkit.inference.summary import Summary, against_threshold, summarise
from sbmkit.model import SBM
from sbmkit.theory.thresholds import snr


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Inference(Result):
    """The blocks of a graph under a known model. What a method does not measure is None."""

    model: SBM
    prior: str
    converged: bool
    sweeps: int
    """Those that the result comes from, in each chain."""
    chains: int | None = None
    agreeing_chains: int | None = None
    """The chains that reached the best mode by themselves."""
    r_hat: float | None = None
    """Near 1 when the chains agree: the worse of that of the log posterior and of the marginals."""
    effective_samples: float | None = None
    """The number of independent samples that the chains are worth, by the worse of the two."""
    log_posterior: float | None = None
    """Of `labels` after annealing, up to a constant."""
    trace: Floats | None = None
    """(chains, sweeps) log posterior after each sweep, up to a constant."""
    history: NDArray[np.uint16] | None = None
    """(chains, sweeps, n) states before alignment, if they were asked for."""

    @property
    def _certainty_meaning(self) -> str:
        return "posterior probability" if self.converged else "share of samples"

    def _summary(self) -> Summary:
        limit = {"Limit": f"The model is {against_threshold(self.model, snr(self.model))}"}
        facts = ", ".join([*self._diagnostics(), f"{self.prior} prior"])
        run = {"Converged" if self.converged else "Not converged": facts} if self.sweeps else {}
        return summarise(self, "", limit, run)

    def _diagnostics(self) -> list[str]:
        facts = [f"{self.sweeps:,} sweeps"]
        if self.chains is not None:
            facts.append(f"{self.agreeing_chains} of {self.chains} chains found the best mode")
        if self.r_hat is not None:
            facts.append(f"R-hat {self.r_hat:.3f}")
        if self.effective_samples is not None:
            facts.append(f"{self.effective_samples:,.0f} effective samples")
        return facts
