"""A fit in plain words."""

import math

from sbmkit._text import counted
from sbmkit.inference.fitting import continuum, unseen
from sbmkit.inference.fitting.account import Account
from sbmkit.inference.fitting.posterior import BlockCountPosterior
from sbmkit.inference.result import Result
from sbmkit.inference.summary import Summary, has_certainties, summarise

_MOST_COUNTS_LISTED = 5


def describe(fit: Result, account: Account) -> Summary:
    """The groups come first, and then the blocks that they were made from."""
    shown = account.groups or account
    grouped = shown.source == "consensus" and shown.resolution is not None
    leading, last = {}, {}
    if not account.evidence.structured and account.of_correlations:
        leading["Limit"] = (
            "It takes two factors above the noise to show blocks, and a few variables on each. "
            "Variables that follow one factor, strongly or weakly or with either sign, are one "
            "block; weight_model='ranks' takes the matrix as any other weights."
        )
    elif not (account.evidence.structured or _rests_on_attributes(account)):
        leading["Limit"] = unseen.describe(fit.graph, account.score.degree_corrected)
    if account.contributions:
        leading["Sources"] = account.contributions
    if grouped:
        rule = "each run's blocks are gathered into groups by their partners"
        rule = "the groups are those that most runs have" if shown.resolution == math.inf else rule
        leading["Groups"] = (
            f"The {shown.merged_from:,} blocks may differ from run to run, so {rule}. {shown.runs}"
        )
    elif shown.source == "consensus":
        leading["Groups"] = "They are the fit's blocks, less the nodes without edges."
    elif account.source == "cut":
        leading["Merged"] = f"These blocks are merged from the {account.merged_from:,} of the fit."
    if account.has_blocks and has_certainties(fit):
        last["Certainty"] = (shown if grouped else account).certainty
    if account.runs and not (grouped and shown is account):
        last["Agreement"] = account.runs
        if account.agreement and account.agreement.is_low:
            last["Agreement"] += (
                " Several partitions fit about as well: rely on the "
                f"{'groups, and on the ' * grouped}nodes of high certainty."
            )
    if account.block_counts and account.evidence.structured:
        last["How many"] = _counts(account.block_counts, account)
    last["Model"] = _model(account)
    if fit.graph.notes:
        last["Reading"] = f"{'; '.join(fit.graph.notes).capitalize()}."
    verdict = _verdict(account) + f" {continuum.WARNING}" * account.continuum
    return summarise(fit, verdict, leading, last)


def _verdict(account: Account) -> str:
    evidence, null = account.evidence, account.null
    test = f"{'exact ' * account.test_is_exact}Monte Carlo test, {evidence.n_copies} rewired cop"
    if account.of_correlations:
        test = f"Monte Carlo test, {evidence.n_copies} simulated cop"
    test += "y" if evidence.n_copies == 1 else "ies"
    if not evidence.structured:
        alone = " in the edges alone" * _rests_on_attributes(account)
        text = f"No blocks found{alone}: none stand out clearly from those of {null}"
        text += "." if evidence.p_value is None else f" (p = {evidence.p_value:.2g}; {test})."
        if alone and account.joint_odds:
            odds = _odds(account.joint_odds)
            return f"{text} With the attributes, the odds for those shown are put at {odds}."
        return text + " Those shown may fit noise." * account.has_blocks
    if evidence.basis == "rewiring":
        return (
            f"Structured: its best blocks are better than those of {null} "
            f"(p = {evidence.p_value:.2g}; {test})."
        )
    blocks = "these blocks"
    if account.joint_odds is not None:
        blocks = f"the {counted(evidence.n_blocks, 'block')} that the edges show alone"
    elif evidence.n_blocks not in (account.merged_from, account.n_blocks):
        blocks = f"{counted(evidence.n_blocks, 'block')} (not the number shown)"
    elif account.merged_from or account.groups:
        blocks = f"the {counted(evidence.n_blocks, 'block')} of the fit"
    odds = f"{_odds(evidence.log_odds)} for {blocks}, against {null}"
    if account.of_correlations:
        return f"Structured: the odds are estimated at {odds}."
    if evidence.basis == "all partitions":
        return (
            f"Structured: the odds are estimated at {odds}. The blocks are weak, so this is belief "
            "propagation's estimate, summed over all ways to form them."
        )
    return (
        f"Structured: the odds are {odds}. They are the gain of the code over one block, "
        f"{evidence.log_odds:,.1f} nats."
    )


def _rests_on_attributes(account: Account) -> bool:
    return account.has_blocks and (account.joint_odds or 0) > 0


def _odds(log_odds: float) -> str:
    digits = log_odds / math.log(10)
    if digits >= 6:
        return "over a million to one"
    return f"{round(10**digits, 1 - int(digits)):,g} to 1"


def _counts(found: BlockCountPosterior, account: Account) -> str:
    shares = found.occupied
    likely = {count: share for count, share in shares.items() if share >= 0.005} or shares
    counts = f"{min(likely):,}" + f" to {max(likely):,}" * (len(likely) > 1)
    if max(likely) - min(likely) >= _MOST_COUNTS_LISTED:
        return f"The samples have {counts} blocks."
    if not found.converged and (account.converged or not account.independent):
        return f"The samples have {counts} blocks, and cannot tell how probable each number is."
    meaning = "posterior probability" if found.converged else account.certainty_meaning
    listed = ", ".join(f"{count:,} ({share:.0%})" for count, share in likely.items())
    given = ", given that there are any" * (account.evidence.basis == "rewiring")
    return f"The number of blocks{given}, by its {meaning}: {listed}."


def _model(account: Account) -> str:
    model = "One edge probability for each pair of blocks, so blocks may be tiers of degree."
    if account.score.degree_corrected:
        model = "Degree-corrected: a block may hold both hubs and nodes with few edges."
    length = (
        f"Its description length is {account.description_length:,.1f} nats (a nat is 1.44 bits): "
        "the space that the network takes when written down with the help of the "
        f"{account.noun}s. Under one model, shorter is better."
    )
    if account.of_correlations:
        return " ".join(account.kinds)
    return " ".join([model, *account.kinds, length])
