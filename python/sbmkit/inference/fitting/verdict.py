"""Whether a network has blocks, and on what evidence. The null is the model with one block."""

from dataclasses import dataclass, replace
from typing import Literal

from sbmkit._progress import Progress
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.beliefs import WeakBlocks
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem
from sbmkit.inference.fitting.runs import MOST_EDGES_OF_SMALL

# A random graph passes the rewiring test at most this often.
LEVEL = 0.005


@dataclass(frozen=True)
class Evidence:
    """What the verdict rests on."""

    basis: Literal["partition", "all partitions", "rewiring"]
    """The code of one partition, an estimate summed over all, or a Monte Carlo test."""
    n_blocks: int
    log_odds: float
    """In nats, for these blocks against one. Under "rewiring" it is the code's, and no verdict."""
    given_degrees: bool
    """Whether the null model keeps the degrees; if not, it keeps only the density."""
    p_value: float | None = None
    """Of the test against rewired copies; None where there was no such test."""
    n_copies: int | None = None

    @property
    def structured(self) -> bool:
        return self.log_odds > STRONG_EVIDENCE if self.p_value is None else self.p_value <= LEVEL


def test(problem: Problem, best: Mode, weak: WeakBlocks | None) -> Evidence:
    """A code charges so much for its labels that in a small graph it leaves the case open."""
    evidence, graph = without_rewiring(problem, best, weak), problem.graph
    if evidence.structured:
        return evidence
    nothing = Evidence("partition", problem.fewest_blocks, 0.0, evidence.given_degrees)
    small = 0 < graph.n_edges <= MOST_EDGES_OF_SMALL and graph.n_nodes > problem.fewest_blocks
    if not (small and problem.score.degree_corrected):
        return nothing
    p_value, n_copies = _by_rewiring(problem.judge)
    return replace(nothing, basis="rewiring", p_value=p_value, n_copies=n_copies)


def without_rewiring(problem: Problem, best: Mode, weak: WeakBlocks | None) -> Evidence:
    """The code's gain, unless only belief propagation has found these blocks."""
    given_degrees = problem.score.degree_corrected
    by_code = naming(Evidence("partition", 0, 0, given_degrees), problem, best)
    if problem.correlations:
        return replace(by_code, basis="all partitions")
    if weak is None or (by_code.structured and weak.n_blocks == best.n_blocks):
        return by_code
    return Evidence("all partitions", weak.n_blocks, weak.log_odds, given_degrees)


def naming(evidence: Evidence, problem: Problem, best: Mode) -> Evidence:
    """The evidence, with the blocks of this partition and its gain over one block."""
    # The code of correlations takes their loadings as given, though they were fitted to blocks.
    gain = problem.correlations.log_odds if problem.correlations else problem.gain(best.labels)
    return replace(evidence, n_blocks=best.n_blocks, log_odds=gain)


def _by_rewiring(problem: Problem) -> tuple[float, int]:
    """The sequential p-value of Besag and Clifford (1991), and the number of copies drawn.

    It stops at the first copy that does as well as the network. The copies are rewired from one
    rewiring of the network, by a reversible chain, so that under the null the network is one more
    copy however slowly that chain mixes (Besag and Clifford, 1989).

    Correlations are drawn from their fit without blocks, which makes it a parametric bootstrap.
    """
    if problem.correlations:
        problem = problem.changed(weight_model="correlation")

    def rewired(source: Problem, index: int) -> Problem:
        return source.redrawn(problem.one_block, problem.stream("rewiring", index))

    observed, most = _statistic(problem), round(1 / LEVEL) - 1
    source = problem if problem.correlations else rewired(problem, 0)
    with Progress("Rewiring") as progress:
        for count in range(1, most + 1):
            progress(count / most)
            if _statistic(rewired(source, count)) >= observed - 1e-6:
                return 1 / count, count
    return 1 / (most + 1), most


def _statistic(problem: Problem) -> float:
    """What the best blocks that a short search finds gain over one block."""
    if problem.correlations:
        return max(problem.correlations.log_odds, 0)
    span = problem.fewest_blocks + 1, problem.graph.n_nodes
    best = modes.best_of(modes.search(problem, span, effort=0, runs=range(2)))
    # Copies with the same degrees score alike as one block, unless their strengths differ.
    return best.log_joint - (problem.without_blocks if problem.weights else 0)
