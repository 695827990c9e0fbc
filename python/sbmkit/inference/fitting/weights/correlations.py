"""Correlation matrices: how one is recognised, what the core gets of it, and how one is drawn.

A variable's chance correlation with a factor is shared by a whole row of the matrix, so a model of
independent weights would divide the blocks by it. This one is of the series behind the matrix.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit._network import refuse_edges
from sbmkit._text import counted
from sbmkit.graph import Graph
from sbmkit.inference.fitting.weights import lines
from sbmkit.inference.fitting.weights.factors import Factors, fill_in
from sbmkit.inference.fitting.weights.lines import Lines

# The error of single precision, in which a correlation may have been computed.
_SLACK = 1e-6
# The prior odds that a positive semidefinite, or valid, matrix holds correlations, and that another
# matrix does not.
_LOG_PRIOR_ODDS = math.log(1000)
# Correlations from pairwise complete samples may have small negative eigenvalues. Such a matrix is
# considered if those sum to at most this share of the trace, and it has enough variables for the
# test of its noise.
_MOST_NEGATIVE_SHARE, _FEWEST_OF_INVALID = 0.25, 20
# Any matrix of small weights is valid, so that shows nothing. If all are positive and their median
# is below this, they are no correlations, whose noise would give both signs.
_NEAR_ZERO = 0.1


@dataclass(frozen=True, eq=False)
class Correlations:
    graph: Graph
    matrix: Floats

    name = "correlation"
    depends_on_blocks = False

    @classmethod
    def of(cls, graph: Graph) -> Correlations:
        """Observed pairs without an edge have the correlation 0."""
        if graph.directed or graph.sides is not None or graph.weights is None:
            raise ValueError("correlations need an undirected, weighted network without sides")
        beyond = np.abs(graph.weights) > 1 + _SLACK
        refuse_edges(graph.names, graph.edges, beyond, "has a weight that no correlation has")
        _core.graphs.require_memory(80.0 * graph.n_nodes**2, "the correlation matrix")
        matrix = np.eye(graph.n_nodes)
        matrix[*graph.edges.T] = matrix[*graph.edges.T[::-1]] = graph.weights
        if graph._unobserved:
            fill_in(matrix, graph.unobserved)
        return cls(graph, matrix)

    @classmethod
    def recognised(cls, graph: Graph) -> Correlations | None:
        """None unless the weights look like the correlations of all pairs."""
        weights, n = graph.weights, graph.n_nodes
        if weights is None or graph.directed or graph.sides is not None:
            return None
        absent = n * (n - 1) // 2 - len(weights)
        if absent >= len(weights) or np.abs(weights).max() > 1 + _SLACK:
            return None
        if weights.min() > 0 and np.median(weights) < _NEAR_ZERO:
            return None
        if absent - graph._unobserved.count > _most_zeros(weights):
            return None
        step = _SLACK if (digits := _digits(weights)) is None else 10.0**-digits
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
        if self.factors.count < 2:
            return None
        blocks = lines.with_blocks(self.factors.loadings)
        return blocks, lines.without_blocks(blocks)

    @cached_property
    def log_odds(self) -> float:
        """For blocks against one, summed over all partitions."""
        return -math.inf if self._rivals is None else lines.log_odds(*self._rivals)

    @property
    def sentence(self) -> str:
        count, samples = self.factors.count, self.factors.n_samples
        noise = f"about {round(samples, 1 - int(math.log10(samples))):,.0f}"
        factors = f"{counted(count, 'factor')} above" if count else "no factor above"
        return (
            "The weights are taken as correlations of variables that each follow their block's "
            f"factor, with a loading of their own. They show {factors} a noise like that of "
            f"{noise} independent samples."
        )

    @property
    def has_loose_blocks(self) -> bool:
        """Whether variables differ from their blocks by more than sampling makes them. The blocks
        are then one of many ways to tile them, however well the runs agree."""
        return self._rivals is not None and self._rivals[0].scatter.variances[-1] > 2

    def given(self, blocks: Integers) -> Correlations:
        return self

    def column(self) -> _core.network.Column:
        """The loadings, in units of their scatter under the likelier of the two models."""
        graph = self.graph
        if self._rivals is None:
            nothing = np.zeros(graph.n_nodes)
            return _core.network.loadings(graph._core, nothing, nothing)
        model = self._rivals[self.log_odds <= 0]
        roots = np.sqrt(model.precisions)
        points = model.scatter.whiten(model.points) * roots[:, None]
        # The search starts from the leading coordinates, so the most telling come first.
        points = points @ np.linalg.svd(lines.directions(points), full_matrices=False)[2].T
        return _core.network.loadings(graph._core, points.ravel(), model.loadings * roots)

    def dealt(self, edges: NDArray[np.integer], labels: Integers, seed: int) -> Floats:
        """The correlations of as many new samples, from factors with these blocks, rounded as
        the matrix is."""
        random, factors = np.random.default_rng(seed), self.factors
        loadings = factors.loadings
        if self._rivals is not None:
            loadings = self._rivals[self.log_odds <= 0 or not labels.any()].drawn(labels, random)
        loadings *= factors.error
        sources = _wishart_root(len(labels) + factors.count, round(factors.n_samples), random)
        series = loadings @ sources[: factors.count] + sources[factors.count :]
        series /= np.linalg.norm(series, axis=1, keepdims=True)
        drawn: Floats = (series @ series.T)[*edges.T]
        digits = _digits(self.matrix)
        return drawn if digits is None else drawn.round(digits)

    def nearest_neighbours(self) -> Graph:
        """Joins each of the n variables to the √n that it is most correlated with."""
        n = len(self.matrix)
        order = np.argsort(2 * np.eye(n) - np.abs(self.matrix), axis=1, kind="stable")
        chosen = np.zeros((n, n), dtype=bool)
        np.put_along_axis(chosen, order[:, : math.isqrt(n)], True, axis=1)
        return Graph(np.argwhere(np.triu(chosen | chosen.T)), n)


def _most_zeros(weights: Floats) -> int:
    """The most pairs without an edge that a matrix of correlations could have.

    Rounded correlations and those of ranks lie on a grid, and 0 is no edge. About half as many are
    0 as lie at the two nearest grid points, and seldom over twice as many.
    """
    if weights.min() > _NEAR_ZERO:
        return 0
    sizes = np.abs(weights)
    nearest = int(np.count_nonzero(sizes < 1.5 * min(sizes.min(), _NEAR_ZERO)))
    return 2 * nearest + min(3, len(weights) // 10)


def _digits(values: Floats) -> int | None:
    """To which the values were rounded, if that is coarser than single precision."""
    fitting = (k for k in range(1, 6) if np.abs(values - values.round(k)).max() < _SLACK / 10)
    return next(fitting, None)


def _log_odds_of_sampling(factors: Factors, step: float) -> float:
    """The log odds that what the factors leave is sampling noise, and not independent by pair.

    With r = variables / samples, both give the eigenvalues a variance of r. Only sampling gives
    them a third moment, of r^2, since chance correlations of i with j and of j with k bring one of
    i with k. Sampling also spreads the loadings on the first factor by at least their standard
    error, so a smaller spread counts against it.
    """
    deviations = factors.noise
    n, variance = len(deviations), float(np.mean(deviations**2))
    of_rounding = n * step**2 / 12 * float(np.mean(1 / factors.uniqueness)) ** 2
    expected = n * max(variance - of_rounding, 0) ** 2
    odds = expected * (float(np.sum(deviations**3)) - expected / 2) / (6 * variance**3 + 1e-300)
    spread = min(float(np.var(factors.loadings[:, 0])) + 1e-300, 1) if factors.count else 1
    return odds + (n - 1) / 2 * (math.log(spread) + 1 - spread)


def _wishart_root(size: int, n_samples: int, random: np.random.Generator) -> Floats:
    """Rows with the products of standard normal series, but at most `size` long (Bartlett)."""
    width = min(size, n_samples)
    root = np.tril(random.normal(size=(size, width)))
    np.fill_diagonal(root, np.sqrt(random.chisquare(n_samples - np.arange(width))))
    return root
