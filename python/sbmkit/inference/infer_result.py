"""What `infer` returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit.inference.result import Result

_BLOCKS_SHOWN = 20
_NODES_SHOWN = 5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Inference(Result):
    """The blocks of a graph under a known model. What a method does not measure is None."""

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

    def summary(self) -> str:
        """A few lines on the blocks found, the least certain nodes, and how the run went."""
        lines = [
            f"{self.graph.n_nodes:,} nodes, {self.graph.n_edges:,} edges, "
            f"{self.n_blocks:,} block{'s' * (self.n_blocks != 1)} with known parameters",
            "",
            *self._block_table(),
            "",
            *self._doubts(),
            self._verdict(),
            f"Method {self.method}, {self.prior} prior, seed {self.seed}",
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return (
            f"<Inference: {self.graph.n_nodes:,} nodes in {self.n_blocks:,} blocks by "
            f"{self.method}, {'converged' if self.converged else 'not converged'}>"
        )

    def _block_table(self) -> list[str]:
        sizes = np.bincount(self.labels, minlength=self.n_blocks)
        certainty = np.bincount(self.labels, self.certainty, self.n_blocks)
        weighed = self.method != "anneal"  # One best partition says nothing of certainty.
        lines = ["Block      Nodes   In model" + "  Mean certainty" * weighed]
        for block, size in enumerate(sizes[:_BLOCKS_SHOWN]):
            line = f"{block:>5} {size:>10,} {self.model.sizes[block]:>10,}"
            lines.append(f"{line} {certainty[block] / size:>15.3f}" if weighed and size else line)
        if self.n_blocks > _BLOCKS_SHOWN:
            lines.append(f"and {self.n_blocks - _BLOCKS_SHOWN:,} more")
        return lines

    def _doubts(self) -> list[str]:
        nodes = np.argsort(self.certainty, kind="stable")[:_NODES_SHOWN]
        doubts = [
            f"{self.graph.names[node]!r} ({self.certainty[node]:.2f})"
            for node in nodes.tolist()
            if self.certainty[node] < 0.995
        ]
        return [f"Least certain: {', '.join(doubts)}"] if doubts else []

    def _verdict(self) -> str:
        facts = [f"{self.sweeps:,} sweeps"]
        if self.chains is not None:
            facts.append(f"{self.agreeing_chains} of {self.chains} chains found the best mode")
        if self.r_hat is not None:
            facts.append(f"R-hat {self.r_hat:.3f}")
        if self.effective_samples is not None:
            facts.append(f"{self.effective_samples:,.0f} effective samples")
        return f"{'Converged' if self.converged else 'Not converged'}: {', '.join(facts)}"
