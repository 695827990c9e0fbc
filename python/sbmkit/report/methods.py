"""A paragraph that says how a result was obtained, with its references."""

from sbmkit import _core
from sbmkit._text import counted
from sbmkit.inference.fitting.kinds import has_sides, has_weights
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.fitting.verdict import Evidence
from sbmkit.inference.outline import levels_of
from sbmkit.inference.result import Result
from sbmkit.inference.summary import has_certainties

_REFERENCES = {
    "Besag and Clifford, 1991": "J. Besag and P. Clifford (1991). Sequential Monte Carlo p-values. "
    "Biometrika 78, 301-304.",
    "Decelle et al., 2011": "A. Decelle, F. Krzakala, C. Moore and L. Zdeborová (2011). Asymptotic "
    "analysis of the stochastic block model for modular networks and its algorithmic applications. "
    "Physical Review E 84, 066106.",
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
_MODELS = {
    "learnt": "a microcanonical stochastic block model (Peixoto, 2017) for simple graphs, with "
    "priors learnt from the data",
    "bayesian": "the Bayesian stochastic block model (van der Pas and van der Vaart, 2016)",
}


def methods(result: Result) -> tuple[str, list[str]]:
    run = f"sbmkit {_core.version} (method {result.method}, seed {result.seed})"
    if isinstance(result, Fit):
        sentences = _of_fit(result, run)
    else:
        sentences = [
            f"We assigned the nodes to {counted(result.n_blocks, 'block')} with {run}, under a "
            "stochastic block model whose sizes and edge probabilities were given (Young et al., "
            "2017)."
        ]
    if has_certainties(result) and result.n_blocks > 1:
        sentences.append("A node's certainty is the posterior probability of its block.")
    text = " ".join(sentences)
    return text, [reference for key, reference in _REFERENCES.items() if key in text]


def _of_fit(fit: Fit, run: str) -> list[str]:
    graph, evidence = fit.graph, fit.evidence
    correction = "with" if fit.degree_corrected else "without"
    sentences = [
        f"We analysed a network of {counted(graph.n_nodes, 'node')} and "
        f"{counted(graph.n_edges, 'edge')} with {run}, under {_MODELS[fit.score]}, {correction} "
        "degree correction."
    ]
    kinds = {"directions": graph.directed, "weights": has_weights(graph), "sides": has_sides(graph)}
    if used := [name for name, present in kinds.items() if present]:
        sentences.append(f"The model used the network's {' and '.join(used)}.")
    if fit.merged_from:
        sentences.append(f"We merged the {fit.merged_from:,} blocks found along their tree.")
    if fit.agreement and fit.agreement.runs > 1:
        sentences.append(
            f"We pooled {fit.agreement.runs} independent searches, which agreed with the best one "
            f"on {fit.agreement.share:.0%} of the nodes."
        )
    sentences.append(
        f"The result has {counted(fit.n_blocks, 'block')}, and a description length of "
        f"{fit.description_length:,.1f} nats."
    )
    if above := [f"{level.count:,}" for level in levels_of(fit)[1:]]:
        sentences.append(
            f"A nested prior (Peixoto, 2014) gathers them into {', then '.join(above)} groups."
        )
    null = "degrees" if evidence.given_degrees else "density"
    found = "structure" if fit.structured else "no blocks"
    sentences.append(
        f"We compared the network with random ones of the same {null}, and found {found} "
        f"{_test(evidence)}."
    )
    return sentences


def _test(evidence: Evidence) -> str:
    if evidence.basis == "rewiring":
        return (
            "by an exact sequential Monte Carlo test (Besag and Clifford, 1991; "
            f"p = {evidence.p_value:.2g}, rewired copies: {evidence.n_copies})"
        )
    if evidence.basis == "all partitions":
        return (
            "by belief propagation (Decelle et al., 2011), which estimates log odds of "
            f"{evidence.log_odds:,.1f} summed over partitions"
        )
    gain = f", which is {evidence.log_odds:,.1f} nats below that of one block" * evidence.structured
    return f"by the description length of the best partition{gain}"
