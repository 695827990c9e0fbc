"""The scores of a partition that `fit` maximises, after van der Pas and van der Vaart."""

import math
from typing import Any

from sbmkit._arguments import Integers, one_of, whole_number
from sbmkit.convert import GraphLike, one_graph, simple_graph
from sbmkit.inference.fitting.problem import Problem, Score
from sbmkit.inference.fitting.weights.choice import WEIGHT_MODELS
from sbmkit.partition import LabelsLike, block_indices


def log_joint(
    graph: GraphLike,
    labels: LabelsLike,
    *,
    n_blocks: int | None = None,
    degree_corrected: bool = False,
    alpha: float | None = None,
    beta1: float | None = None,
    beta2: float | None = None,
) -> float:
    """log p(A, e | K), with the proportions and probabilities integrated out.

    K is the number of blocks that the labels use, unless `n_blocks` adds empty ones. Priors that
    are not given are 1/2. With `degree_corrected` they are learnt, and no block may be empty.
    """
    score = Score.stated(degree_corrected, alpha=alpha, beta1=beta1, beta2=beta2)
    problem = Problem(simple_graph(graph), score)
    blocks, n_empty = _blocks(problem, labels, n_blocks)
    if degree_corrected and n_empty:
        raise ValueError("with degree correction, n_blocks must be the number that the labels use")
    return problem.log_joint(blocks, n_empty)


def description_length(
    graph: GraphLike,
    labels: LabelsLike,
    *,
    score: str = "learnt",
    nested: bool = True,
    directed: bool | None = None,
    bipartite: bool | None = None,
    weight: str | int | None = None,
    weight_model: str = "auto",
) -> float:
    """−log p(A, e) in nats, given the number of nodes. The options are those of `fit`.

    `score` is as in `Fit.score`, or "multigraph" for a code that also allows loops and repeated
    edges. graph-tool's does too, but has other priors, so their lengths do not compare.
    """
    kind: Any = one_of(score, "score", ("learnt", "multigraph", "bayesian"))
    graph = one_graph(graph, directed=directed, bipartite=bipartite, weight=weight)
    weight_model = one_of(weight_model, "weight_model", WEIGHT_MODELS)
    problem = Problem(graph, Score(kind), weight_model=weight_model, nested=bool(nested))
    return problem.description_length(problem.log_joint(block_indices(graph, labels)))


def bayesian_modularity(
    graph: GraphLike,
    labels: LabelsLike,
    *,
    n_blocks: int | None = None,
    alpha: float = 0.5,
    beta1: float = 0.5,
    beta2: float = 0.5,
) -> float:
    """Q_B = [Σ log B(O_ab + β1, n_ab − O_ab + β2) + Σ log Γ(n_a + α)] / n².

    It is `log_joint` over n², less the terms that are the same for all labels with K blocks.
    """
    problem = Problem(
        simple_graph(graph), Score.stated(False, alpha=alpha, beta1=beta1, beta2=beta2)
    )
    blocks, n_empty = _blocks(problem, labels, n_blocks)
    n, k = problem.graph.n_nodes, int(blocks.max(initial=0)) + 1 + n_empty
    log_probability = problem.log_joint(blocks, n_empty)
    log_beta = math.lgamma(beta1) + math.lgamma(beta2) - math.lgamma(beta1 + beta2)
    log_dirichlet = k * math.lgamma(alpha) - math.lgamma(k * alpha) + math.lgamma(n + k * alpha)
    return (log_probability + k * (k + 1) / 2 * log_beta + log_dirichlet) / n**2


def likelihood_modularity(graph: GraphLike, labels: LabelsLike) -> float:
    """Q_ML = Σ n_ab·τ(O_ab / n_ab) / n², with τ(x) = x·log x + (1 − x)·log(1 − x)."""
    problem = Problem(simple_graph(graph), Score("likelihood"))
    return problem.log_joint(block_indices(problem.graph, labels)) / problem.graph.n_nodes**2


def _blocks(problem: Problem, labels: LabelsLike, n_blocks: int | None) -> tuple[Integers, int]:
    """Each node's block, and the number of empty blocks."""
    blocks = block_indices(problem.graph, labels)
    used = int(blocks.max(initial=0)) + 1
    count = used if n_blocks is None else n_blocks
    return blocks, whole_number(count, "n_blocks", least=used, most=2**31 - 1) - used
