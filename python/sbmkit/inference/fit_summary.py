"""A fit in plain words."""

from typing import TYPE_CHECKING

from sbmkit._text import counted
from sbmkit.inference.summary import against_threshold, summarise

if TYPE_CHECKING:
    from sbmkit.inference.fit_result import Fit


def describe(fit: "Fit") -> str:
    details = {}
    if fit.block_count_posterior:
        chances = fit.block_count_posterior.occupied
        shown = (f"{count}: {chance:.2f}" for count, chance in chances.items() if chance >= 0.005)
        details["Blocks"] = "Probability of each number occupied, " + ", ".join(shown)
    details["Best partition"] = (
        f"log p(A, e | K) = {fit.log_joint:.3f}, with {counted(int(fit.mode.max()) + 1, 'block')}"
    )
    kind = "degree-corrected block" if fit.degree_corrected else "block"
    return summarise(fit, kind, {"Verdict": _verdict(fit), "Limit": _limit(fit)}, details)


def _verdict(fit: "Fit") -> str:
    evidence = fit.evidence
    chance = "a random graph" + (" with these degrees" if fit.degree_corrected else "")
    if not fit.structured:
        forced = " These blocks fit noise." if fit.n_blocks > 1 else ""
        return (
            f"No structure: {chance} explains this network. Neither the best partition nor the "
            f"sum over partitions does clearly better.{forced}"
        )
    blocks = counted(evidence.n_blocks, "block")
    if evidence.basis == "partition":
        witness = f"One partition into {blocks} beats"
    else:
        witness = f"Summed over all partitions by belief propagation, {blocks} beat"
    return f"Structured. {witness} {chance} by {evidence.log_odds:,.1f} nats (log odds)."


def _limit(fit: "Fit") -> str:
    if fit.structured and fit.n_blocks > 1:
        return f"The fitted model is {against_threshold(fit.model, fit.snr)}"
    density, contrast = fit.graph.density, fit.unseen_contrast
    if not 0 < contrast / 2 < min(density, 1 - density):
        return "At this size and density, two equal blocks of any contrast could go unseen."
    return (
        f"Two equal blocks with p_in - p_out up to {contrast:.3g} ({density + contrast / 2:.3g} "
        f"against {density - contrast / 2:.3g}) could go unseen at this size."
    )
