"""A fit in plain words."""

import math
from typing import NamedTuple

from sbmkit._text import counted
from sbmkit.inference.fitting import unseen
from sbmkit.inference.fitting.kinds import has_sides, has_weights
from sbmkit.inference.fitting.runs import Agreement, BlockCountPosterior
from sbmkit.inference.fitting.verdict import Evidence
from sbmkit.inference.result import Result
from sbmkit.inference.summary import Summary, summarise

_MOST_COUNTS_LISTED = 5


class Story(NamedTuple):
    """What a summary tells of a fit beside its blocks, by the names of the fit's attributes."""

    evidence: Evidence
    agreement: Agreement | None
    block_count_posterior: BlockCountPosterior | None
    degree_corrected: bool
    description_length: float
    merged_from: int | None


def describe(fit: Result, story: Story) -> Summary:
    leading, last = {}, {}
    if not story.evidence.structured:
        leading["Limit"] = unseen.describe(fit.graph, story.degree_corrected)
    if story.merged_from:
        leading["Merged"] = f"These blocks are merged from the {story.merged_from:,} of the fit."
    if story.agreement and fit.n_blocks > 1 + has_sides(fit.graph):
        last["Agreement"] = _agreement(story.agreement, merged=bool(story.merged_from))
    if story.block_count_posterior and story.evidence.structured:
        last["How many"] = _counts(story.block_count_posterior.occupied, story.evidence)
    last["Model"] = (
        f"{_model(story)} Its description length is {story.description_length:,.1f} nats (a nat "
        "is 1.44 bits): the space that the network takes when written down with the help of the "
        "blocks. Under one model, shorter is better."
    )
    return summarise(fit, _verdict(fit, story), leading, last)


def _verdict(fit: Result, story: Story) -> str:
    evidence, graph = story.evidence, fit.graph
    kept = "number of neighbours for each node" if evidence.given_degrees else "number of edges"
    null = f"random {'bipartite ' * has_sides(graph)}networks with the same {kept}"
    null += " and shuffled weights" * has_weights(graph)
    test = f"exact Monte Carlo test, {evidence.n_copies} rewired cop"
    test += "y" if evidence.n_copies == 1 else "ies"
    if not evidence.structured:
        text = f"No blocks found: none stand out clearly from those of {null}"
        text += "." if evidence.p_value is None else f" (p = {evidence.p_value:.2g}; {test})."
        return text + " Those shown may fit noise." * (fit.n_blocks > 1 + has_sides(graph))
    if evidence.basis == "rewiring":
        return (
            f"Structured: its best blocks are better than those of {null} "
            f"(p = {evidence.p_value:.2g}; {test})."
        )
    blocks = "these blocks"
    if evidence.n_blocks == story.merged_from:
        blocks = "the blocks before merging"
    elif evidence.n_blocks != fit.n_blocks:
        blocks = f"{counted(evidence.n_blocks, 'block')} (not the number shown)"
    odds = f"{_odds(evidence.log_odds)} for {blocks}, against {null}"
    if evidence.basis == "all partitions":
        return (
            f"Structured: the odds are estimated at {odds}. The blocks are weak, so this is belief "
            "propagation's estimate, summed over all ways to form them."
        )
    return (
        f"Structured: the odds are {odds}. They are the gain of the code over one block, "
        f"{evidence.log_odds:,.1f} nats."
    )


def _odds(log_odds: float) -> str:
    digits = log_odds / math.log(10)
    if digits >= 6:
        return "over a million to one"
    return f"{round(10**digits, 1 - int(digits)):,.0f} to 1"


def _agreement(seen: Agreement, *, merged: bool) -> str:
    if seen.runs == 1:
        return "The result rests on one search."
    counts = f"{seen.fewest_blocks:,} to " * (seen.fewest_blocks < seen.most_blocks)
    found = f" found {counts}{counted(seen.most_blocks, 'block')}, and"
    text = (
        f"{seen.runs} independent searches{', merged as far,' if merged else found} agree with the "
        f"best one on {seen.share:.0%} of the nodes."
    )
    if seen.is_low:
        text += " Several partitions fit about as well: rely on the nodes of high certainty."
    return text


def _counts(chances: dict[int, float], evidence: Evidence) -> str:
    likely = {count: chance for count, chance in chances.items() if chance >= 0.005} or chances
    if max(likely) - min(likely) >= _MOST_COUNTS_LISTED:
        return f"Anything from {min(likely):,} to {max(likely):,} blocks is plausible."
    listed = ", ".join(f"{count:,} ({chance:.0%})" for count, chance in likely.items())
    given = ", given that there are any" * (evidence.basis == "rewiring")
    return f"The probable numbers of blocks{given}: {listed}."


def _model(story: Story) -> str:
    if story.degree_corrected:
        return "Degree-corrected: a block may hold both hubs and nodes with few edges."
    return "One edge probability for each pair of blocks, so blocks may be tiers of degree."
