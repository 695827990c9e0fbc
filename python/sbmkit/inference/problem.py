"""One graph, one objective and one seed: what every step of a fit works on."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats, Integers, one_number
from sbmkit._progress import Progress
from sbmkit.graph import Graph
from sbmkit.inference.result import Beliefs
from sbmkit.model import pair_counts


@dataclass(frozen=True)
class Priors:
    """Dirichlet(alpha) on the block proportions, and Beta(beta1, beta2) on each probability."""

    alpha: float = 0.5
    beta1: float = 0.5
    beta2: float = 0.5

    def __post_init__(self) -> None:
        for name in ("alpha", "beta1", "beta2"):
            value = one_number(getattr(self, name), name, least=1e-6, most=1e6)
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class Estimate:
    """Marginals, and the posterior mean and variance of each edge probability."""

    beliefs: Beliefs
    means: Floats
    variances: Floats


@dataclass(frozen=True)
class Problem:
    graph: Graph
    priors: Priors
    degree_corrected: bool = False
    seed: int = 0
    threads: int = 1

    def objective(self, name: str) -> _core.fit.Problem:
        priors = self.priors
        return _core.fit.Problem(
            self.graph._core, name, priors.alpha, priors.beta1, priors.beta2, self.threads
        )

    @cached_property
    def posterior(self) -> _core.fit.Problem:
        """The objective log p(A, e | K)."""
        return self.objective("degree-corrected" if self.degree_corrected else "bayesian")

    @cached_property
    def embedding(self) -> _core.fit.Embedding:
        with Progress("Embedding") as progress:
            return self.posterior.embed(self.stream(0), progress)

    @cached_property
    def null_log_joint(self) -> float:
        return self.posterior.score(np.zeros(self.graph.n_nodes, dtype=np.int64), 1)

    @cached_property
    def null_log_likelihood(self) -> float:
        """Of one block at its best parameters, which is what a Bethe estimate compares with."""
        graph = self.graph
        edges, pairs = graph.n_edges, graph.n_nodes * (graph.n_nodes - 1) // 2
        if edges == 0:
            return 0.0
        if not self.degree_corrected:
            return sum(count * math.log(count / pairs) for count in (edges, pairs - edges) if count)
        degrees = graph.degrees[graph.degrees > 0].astype(float)
        weighted_pairs = (4.0 * edges**2 - (degrees**2).sum()) / 2
        of_degrees = float((degrees * np.log(degrees)).sum())
        return of_degrees + edges * (math.log(edges / weighted_pairs) - 1)

    def stream(self, step: int) -> int:
        """A seed for each step, so that no two steps share their random numbers."""
        return (self.seed + (step + 1) * 0x632BE59BD9B4E019) % 2**64

    def clusters(self, count: int) -> Integers:
        """k-means in the embedding's leading directions."""
        points = self.embedding.coordinates[:, : max(1, min(count - 1, self.embedding.informative))]
        return _core.fit.k_means(points, count, 4, self.stream(3), self.threads)

    def log_joint(self, labels: Integers) -> float:
        """Of labels that use each of 0..K-1."""
        return self.posterior.score(labels, int(labels.max()) + 1)

    def sample_around(self, labels: Integers, n_blocks: int, sweeps: int | None) -> Estimate:
        """Gibbs sampling from a good partition, with its names for the blocks."""
        with Progress("Sampling") as progress:
            probabilities, blocks, moments = self.posterior.marginals(
                labels, n_blocks, sweeps or 0, self.stream(1), progress
            )
        beliefs = Beliefs(n_blocks, probabilities, blocks)
        if self.degree_corrected:  # Its parameters are Poisson rates, not probabilities.
            return Estimate(beliefs, *self.probabilities_given(labels, n_blocks))
        return Estimate(beliefs, moments[..., 0], moments[..., 1])

    def take_as_certain(self, labels: Integers, n_blocks: int) -> Estimate:
        beliefs = Beliefs.certain(labels, n_blocks)
        return Estimate(beliefs, *self.probabilities_given(labels, n_blocks))

    def probabilities_given(self, labels: Integers, n_blocks: int) -> tuple[Floats, Floats]:
        """The posterior mean and variance of each edge probability, were the labels known."""
        pairs = pair_counts(np.bincount(labels, minlength=n_blocks))
        weight = pairs + self.priors.beta1 + self.priors.beta2
        means = (self.graph._core.block_edges(labels, n_blocks) + self.priors.beta1) / weight
        return means, means * (1 - means) / (weight + 1)

    @cached_property
    def weights(self) -> Floats:
        """Each node's propensity to form edges, which averages 1."""
        if not self.degree_corrected or self.graph.n_edges == 0:
            return np.ones(self.graph.n_nodes)
        return self.graph.degrees / self.graph.degrees.mean()

    def rates_given(self, labels: Integers, n_blocks: int) -> Floats:
        """The edges expected between two nodes of weight 1, for each pair of blocks."""
        sizes = np.bincount(labels, minlength=n_blocks)
        mean_weights = (np.bincount(labels, self.weights, n_blocks) + 0.5) / (sizes + 0.5)
        return self.probabilities_given(labels, n_blocks)[0] / np.outer(mean_weights, mean_weights)
