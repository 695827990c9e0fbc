"""Correlation matrices: how one is recognised, what the core gets of it, and how one is drawn.

A variable's chance correlation with a factor is shared by a whole row of the matrix, so a model of
independent weights would divide the blocks by it. This one is of the series behind the matrix.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit._network import refuse_edges
from sbmkit.graph import Graph
from sbmkit.inference.fitting import lines
from sbmkit.inference.fitting.factors import Factors
from sbmkit.inference.fitting.lines import Lines

# The error of single precision, in which a correlation may have been computed.
_SLACK = 1e-6
# Few weights are a valid correlation matrix by chance, and few correlations are not one. So the
# noise must say otherwise by odds of 1,000 to 1.
_LOG_PRIOR_ODDS = math.log(1000)
# Correlations over the samples that each pair has may have negative eigenvalues, but small ones.
# Only their noise then shows them, and that takes a few eigenvalues.
_MOST_NEGATIVE_SHARE, _FEWEST_OF_INVALID = 0.25, 20
# Any small weights are a valid matrix. Correlations that small would come in both signs.
_LEAST_POSITIVE_MEDIAN = 0.1


@dataclass(frozen=True, eq=False)
class Correlations:
    matrix: Floats

    @classmethod
    def of(cls, graph: Graph) -> Correlations:
        """Pairs without an edge have the correlation 0."""
        if graph.directed or graph.sides is not None or graph.weights is None:
            raise ValueError("correlations need an undirected, weighted network without sides")
        beyond = np.abs(graph.weights) > 1 + _SLACK
        refuse_edges(graph.names, graph.edges, beyond, "has a weight that no correlation has")
        _core.graphs.require_memory(80.0 * graph.n_nodes**2, "the correlation matrix")
        matrix = np.eye(graph.n_nodes)
        matrix[*graph.edges.T] = matrix[*graph.edges.T[::-1]] = graph.weights
        return cls(matrix)

    @classmethod
    def recognised(cls, graph: Graph) -> Correlations | None:
        """None unless the weights look like the correlations of all pairs."""
        weights, n = graph.weights, graph.n_nodes
        if weights is None or graph.directed or graph.sides is not None or not len(weights):
            return None
        if np.abs(weights).max() > 1 + _SLACK:
            return None
        if weights.min() > 0 and np.median(weights) < _LEAST_POSITIVE_MEDIAN:
            return None
        # Correlations that were rounded to 0 are no edges. They are about as many as those that
        # were rounded to the step above and to that below, together or fewer.
        step = _rounding_step(weights)
        near_zero = np.count_nonzero(np.abs(weights) < 1.5 * step)
        if n * (n - 1) // 2 - len(weights) > 2 * near_zero + 3 * (step > _SLACK):
            return None
        found = cls.of(graph)
        values = np.linalg.eigvalsh(found.matrix)
        is_valid = values[0] > -step * math.sqrt(n)
        is_near = n >= _FEWEST_OF_INVALID and values[values < 0].sum() > -_MOST_NEGATIVE_SHARE * n
        if not (is_valid or is_near):
            return None
        prior = _LOG_PRIOR_ODDS if is_valid else -_LOG_PRIOR_ODDS
        return found if prior + _log_odds_of_sampling(found.factors, step) > 0 else None

    @cached_property
    def factors(self) -> Factors:
        return Factors.of(self.matrix)

    @cached_property
    def _rivals(self) -> tuple[Lines, Lines] | None:
        """The models with blocks and without. It takes two factors to tell variables apart."""
        points = self.factors.loadings
        if self.factors.count < 2:
            return None
        return lines.with_blocks(points), lines.without_blocks(points)

    @cached_property
    def log_odds(self) -> float:
        """For blocks against one, summed over all partitions."""
        return -math.inf if self._rivals is None else lines.log_odds(*self._rivals)

    def column(self, graph: Graph) -> _core.network.Column:
        """The loadings, in units of their scatter under the likelier of the two models."""
        if self._rivals is None:
            nothing = np.zeros(graph.n_nodes)
            return _core.network.loadings(graph._core, nothing, nothing)
        model = self._rivals[self.log_odds <= 0]
        roots = np.sqrt(model.precisions)
        points = model.scatter.whiten(model.points) * roots[:, None]
        # The search starts from the leading coordinates, so the most telling come first.
        points = points @ np.linalg.svd(lines.directions(points), full_matrices=False)[2].T
        return _core.network.loadings(graph._core, points.ravel(), model.loadings * roots)

    def drawn(self, labels: Integers, seed: int) -> Correlations:
        """Those of as many new samples, from factors with these blocks."""
        random, factors = np.random.default_rng(seed), self.factors
        loadings = factors.loadings
        if self._rivals is not None:
            loadings = self._rivals[self.log_odds <= 0 or not labels.any()].drawn(labels, random)
        loadings *= factors.error
        sources = _wishart_root(len(labels) + factors.count, round(factors.n_samples), random)
        series = loadings @ sources[: factors.count] + sources[factors.count :]
        series /= np.linalg.norm(series, axis=1, keepdims=True)
        return Correlations(series @ series.T)

    def as_graph(self, nodes: Graph) -> Graph:
        """With an edge for every pair, even where the correlation is 0."""
        pairs = np.column_stack(np.triu_indices(nodes.n_nodes, 1))
        core = Graph(pairs, nodes.n_nodes)._core
        graph = Graph._wrap(core, nodes._names, None, self.matrix[*core.edges().T])
        graph._attributes = nodes._attributes
        return graph


def _rounding_step(weights: Floats) -> float:
    steps = (10.0**-digits for digits in range(1, 6))
    fitting = (x for x in steps if np.abs(weights - np.round(weights / x) * x).max() < _SLACK / 10)
    return next(fitting, _SLACK)


def _log_odds_of_sampling(factors: Factors, step: float) -> float:
    """That what the factors leave is sampling noise, against noise that each pair has to itself.

    With r variables a sample, both give the eigenvalues a variance of r. But chance correlations
    of i with j and of j with k bring one of i with k, so only theirs have a third moment, of r^2.
    Sampling also spreads the loadings on the first factor, by no less than their standard error.
    """
    deviations = factors.rest / factors.rest.mean() - 1
    n, variance = len(deviations), float(np.mean(deviations**2))
    of_rounding = n * step**2 / 12 * float(np.mean(1 / factors.uniqueness)) ** 2
    expected = n * max(variance - of_rounding, 0) ** 2
    odds = expected * (float(np.sum(deviations**3)) - expected / 2) / (6 * variance**3 + 1e-300)
    spread = min(float(np.var(factors.loadings[:, 0])) + 1e-300, 1) if factors.count else 1
    return odds + (n - 1) / 2 * (math.log(spread) + 1 - spread)


def _wishart_root(size: int, n_samples: int, random: np.random.Generator) -> Floats:
    """Rows with the products of standard normal series, but at most `size` long (Bartlett)."""
    width = max(min(size, n_samples), 1)
    root = np.tril(random.normal(size=(size, width)))
    np.fill_diagonal(root, np.sqrt(random.chisquare(max(n_samples, 1) - np.arange(width))))
    return root
