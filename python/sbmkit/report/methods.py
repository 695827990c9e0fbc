"""A paragraph that says how a result was obtained, with its references."""

import math

from sbmkit import _core
from sbmkit._text import counted
from sbmkit.graph import Graph
from sbmkit.inference.fitting import continuum
from sbmkit.inference.fitting.account import Account
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.fitting.stack.result import SliceResult, StackFit
from sbmkit.inference.result import Result
from sbmkit.inference.summary import has_certainties, nesting
from sbmkit.stacks import Stack

_REFERENCES = {
    "Besag and Clifford, 1991": "J. Besag and P. Clifford (1991). Sequential Monte Carlo p-values. "
    "Biometrika 78, 301-304.",
    "Decelle et al., 2011": "A. Decelle, F. Krzakala, C. Moore and L. Zdeborová (2011). Asymptotic "
    "analysis of the stochastic block model for modular networks and its algorithmic applications. "
    "Physical Review E 84, 066106.",
    "McDaid et al., 2013": "A. F. McDaid, T. B. Murphy, N. Friel and N. J. Hurley (2013). Improved "
    "Bayesian inference for the stochastic block model with application to large networks. "
    "Computational Statistics and Data Analysis 60, 12-31.",
    "Newman and Girvan, 2004": "M. E. J. Newman and M. Girvan (2004). Finding and evaluating "
    "community structure in networks. Physical Review E 69, 026113.",
    "Peixoto, 2014": "T. P. Peixoto (2014). Hierarchical block structures and high-resolution "
    "model selection in large networks. Physical Review X 4, 011047.",
    "Peixoto, 2017": "T. P. Peixoto (2017). Nonparametric Bayesian inference of the microcanonical "
    "stochastic block model. Physical Review E 95, 012317.",
    "van der Pas and van der Vaart, 2016": "S. L. van der Pas and A. W. van der Vaart (2016). "
    "Bayesian community detection. arXiv:1608.04242.",
    "Young et al., 2017": "J.-G. Young, P. Desrosiers, L. Hébert-Dufresne, E. Laurence and "
    "L. J. Dubé (2017). Finite-size analysis of the detectability limit of the stochastic block "
    "model. Physical Review E 95, 062304.",
}
_SEARCHES = {
    "auto": "We searched for the shortest description by moving nodes, and merging and splitting "
    "blocks.",
    "greedy": "We searched greedily for the shortest description.",
    "tabu": "We found the blocks by tabu search.",
    "allocation": "We chose the number of blocks with an allocation sampler (McDaid et al., 2013).",
    "bp": "We found the blocks by belief propagation (Decelle et al., 2011).",
    "spectral": "The blocks come from spectral clustering, and the model only scores them.",
    "largest-gaps": "The blocks come from the largest gaps between degrees, and the model only "
    "scores them.",
}


def methods(result: Result) -> tuple[str, list[str]]:
    if isinstance(result, SliceResult):
        stack = result._fit.stack
        part = f"This report shows one {stack.noun} of a fit of {counted(len(stack), stack.noun)}."
        text, references = methods(result._fit)
        return f"{part} {text}", references
    run = f"sbmkit {_core.version} (method {result.method}, seed {result.seed})"
    sentences = _network(result.stack if isinstance(result, StackFit) else result.graph, run)
    if isinstance(result, Fit):
        account = result._account
        sentences += [*_model(account), *_blocks(account), *_verdict(account)]
        if account.has_blocks and has_certainties(result) and account.resolution is None:
            sentences.append(account.certainty)
        sentences += _groups(account.groups or account)
        if isinstance(result, DynamicFit) and account.has_blocks and len(result.stack) > 1:
            sentences += _changes(result._leading)
    else:
        sentences.append(
            f"We assigned the nodes to {counted(result.n_blocks, 'block')} under a stochastic "
            "block model whose sizes and edge probabilities were given (Young et al., 2017)."
        )
        if has_certainties(result) and result.n_blocks > 1:
            sentences.append(f"A node's certainty is the {result._certainty_meaning} of its block.")
    text = " ".join(sentences)
    return text, [reference for key, reference in _REFERENCES.items() if key in text]


def _network(graph: Graph | Stack, run: str) -> list[str]:
    graphs = [graph] if isinstance(graph, Graph) else graph.values()
    kinds = {", ".join(each._kinds() or ["simple, undirected"]) for each in graphs}
    network = f"{kinds.pop()} network" if len(kinds) == 1 else "network"
    parts = "" if isinstance(graph, Graph) else f" in {counted(len(graph), graph.noun)}"
    sentences = [
        f"We analysed a {network} of {counted(graph.n_nodes, 'node')} and "
        f"{counted(graph.n_edges, 'edge')}{parts} with {run}."
    ]
    if graph.notes:
        sentences.append(f"When it was read, {'; '.join(graph.notes)}.")
    return sentences


def _model(account: Account) -> list[str]:
    score = account.score
    if account.of_correlations:
        return account.kinds
    if score.degree_corrected:
        model = (
            "the degree-corrected microcanonical stochastic block model (Peixoto, 2017), "
            "conditioned on a simple graph, with priors learnt from the data"
        ) + " and nested levels allowed (Peixoto, 2014)" * account.nested
    else:
        model = (
            "the Bayesian stochastic block model without degree correction (van der Pas and van "
            f"der Vaart, 2016), with a Dirichlet({score.alpha:g}) prior on the block proportions "
            f"and a Beta({score.beta1:g}, {score.beta2:g}) prior on each edge probability"
        )
    return [f"The model was {model}.", *account.kinds]


def _blocks(account: Account) -> list[str]:
    sentences = [_SEARCHES[account.method], *account.choices]
    if account.source == "consensus":
        return [*sentences, f"The best partition has {counted(account.merged_from or 0, 'block')}."]
    if account.source == "cut":
        sentences.append(f"We merged the {account.merged_from:,} blocks found along their tree.")
    sentences.append(
        f"The result has {counted(account.n_blocks, 'block')}, and a description length of "
        f"{account.description_length:,.1f} nats."
    )
    sentences += filter(None, [account.contributions])
    if account.levels:
        sentences.append(nesting(account.n_blocks, account.levels))
    return sentences + [runs for runs in [account.runs] if runs]


def _verdict(account: Account) -> list[str]:
    evidence = account.evidence
    if account.of_correlations:
        test = "Laplace's estimate of the log odds, summed over partitions"
        test += f", which is {evidence.log_odds:,.1f}" * evidence.structured
        if evidence.basis == "rewiring":
            test = (
                "a sequential Monte Carlo test (Besag and Clifford, 1991; "
                f"p = {evidence.p_value:.2g}, simulated copies: {evidence.n_copies})"
            )
    elif evidence.basis == "rewiring":
        test = (
            f"{'an exact' if account.test_is_exact else 'a'} sequential Monte Carlo test "
            "(Besag and Clifford, 1991; "
            f"p = {evidence.p_value:.2g}, rewired copies: {evidence.n_copies})"
        )
    elif evidence.basis == "all partitions":
        test = (
            "belief propagation (Decelle et al., 2011), which estimates log odds of "
            f"{evidence.log_odds:,.1f} summed over partitions"
        )
    else:
        gain = f", which is {evidence.log_odds:,.1f} nats below that of one block"
        test = f"the description length of the best partition{gain * evidence.structured}"
    found = "structure" if evidence.structured else "no blocks"
    network = "the network" + ", without its attributes," * (account.contributions is not None)
    sentences = [f"We compared {network} with {account.null}, and found {found} by {test}."]
    return sentences + [continuum.WARNING] * account.continuum


def _groups(account: Account) -> list[str]:
    sentences = []
    if account.source == "consensus" and account.resolution is not None:
        rule = (
            "They are the blocks that at least three quarters of the runs have."
            if account.resolution == math.inf
            else "Each run's blocks were gathered by the modularity (Newman and Girvan, 2004) of "
            f"their likeness in partners, at resolution {account.resolution:g}, which was chosen "
            "by the runs' agreement."
        )
        sentences = [
            f"We report {counted(account.n_blocks, 'consensus group')}. {rule} Each node then went "
            "to the group that most runs gave it.",
            *filter(None, [account.runs]),
            account.certainty,
        ]
    if account.source == "consensus" and account.n_without_edges:
        alone = counted(account.n_without_edges, "node")
        sentences.append(f"We left {alone} without edges out of the groups.")
    return sentences


def _changes(shown: DynamicFit) -> list[str]:
    noun = shown._noun
    return [
        f"The estimated persistence of the {noun}s is {shown.persistence:.3g}. We report a node's "
        f"change of {noun} where at least half of the sampled partitions have it."
    ]
