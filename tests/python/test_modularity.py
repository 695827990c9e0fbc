import itertools

import mpmath
import numpy as np
import pytest
from scipy.special import betaln, gammaln, logsumexp

import sbmkit as sk
from planted import KARATE, by_share, cliques, draw
from sbmkit.model import pair_counts


def counts(graph, labels):
    member = np.eye(labels.max() + 1)[labels]
    edges = member.T @ (graph.to_scipy() @ member)
    edges -= np.diag(edges.diagonal() / 2)
    sizes = np.bincount(labels)
    upper = np.triu_indices(len(sizes))
    return sizes, edges[upper], pair_counts(sizes)[upper]


@pytest.mark.parametrize(("alpha", "beta1", "beta2"), [(0.5, 0.5, 0.5), (2, 1, 7), (40, 0.01, 300)])
@pytest.mark.parametrize("size", [5, 600])
def test_scores_follow_their_formulas(size, alpha, beta1, beta2):
    graph, labels = draw(sk.SBM.planted([size, 2 * size, 1], p_in=0.3, p_out=0.1), 1)
    sizes, edges, pairs = counts(graph, labels)
    n, priors = graph.n_nodes, {"alpha": alpha, "beta1": beta1, "beta2": beta2}
    varying = betaln(edges + beta1, pairs - edges + beta2).sum() + gammaln(sizes + alpha).sum()
    constant = gammaln(3 * alpha) - gammaln(n + 3 * alpha) - 3 * gammaln(alpha)
    expected = varying + constant - 6 * betaln(beta1, beta2)
    assert sk.log_joint(graph, labels, **priors) == pytest.approx(expected, abs=1e-6)
    assert sk.bayesian_modularity(graph, labels, **priors) == pytest.approx(varying / n**2)


def test_the_score_keeps_its_digits_with_a_hundred_billion_pairs():
    graph = sk.Graph([(0, 1), (1, 2)], 500_000)
    with mpmath.workdps(40):
        exact = mpmath.log(mpmath.beta(2.5, mpmath.binomial(500_000, 2) - 1.5) / mpmath.pi)
    assert sk.log_joint(graph, np.zeros(500_000, int)) == pytest.approx(float(exact), abs=1e-7)


def test_the_joint_sums_to_one_over_graphs_and_labels():
    pairs = list(itertools.combinations(range(3), 2))
    scores = [
        sk.log_joint(sk.Graph(list(itertools.compress(pairs, present)), 3), labels, n_blocks=2)
        for present in itertools.product([0, 1], repeat=3)
        for labels in itertools.product([0, 1], repeat=3)
    ]
    assert logsumexp(scores) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("score", ["learnt", "multigraph", "bayesian"])
@pytest.mark.parametrize("n", [2, 3, 4])
def test_the_description_length_is_a_code(n, score):
    pairs = list(itertools.combinations(range(n), 2))
    labellings = [b for b in itertools.product(range(n), repeat=n) if len(set(b)) == max(b) + 1]
    if score != "bayesian":  # It codes a partition once, whatever the numbers of its blocks.
        labellings = [b for b in labellings if list(dict.fromkeys(b)) == sorted(set(b))]
    total = 0
    for present in itertools.product([0, 1], repeat=len(pairs)):
        graph = sk.Graph(list(itertools.compress(pairs, present)), n)
        lengths = [sk.description_length(graph, b, score=score) for b in labellings]
        total += np.exp(-np.array(lengths)).sum()
    # The learnt codes also spend on degrees and on block counts that no graph has.
    assert (0.2 if score == "bayesian" else 0.002) < total <= 1


@pytest.mark.parametrize("n", [30, 300, 3000])
def test_the_two_modularities_differ_by_the_prior_and_a_logarithm(n):
    graph, planted = draw(by_share([n // 3] * 3, 8, 0.7), 1)
    for labels in (planted, np.arange(n) % 3, np.minimum(np.arange(n), 2)):
        sizes = np.bincount(labels)
        prior = (sizes * np.log(sizes)).sum() / n**2 - 1 / n
        gap = (
            sk.bayesian_modularity(graph, labels) - sk.likelihood_modularity(graph, labels) - prior
        )
        # Each of the six block pairs gives at most half the logarithm of its node pairs.
        assert abs(gap) * n**2 < 6 * np.log(n)


def test_known_values():
    assert sk.log_joint(KARATE, [0] * 34) == pytest.approx(-229.593517, abs=1e-6)
    assert sk.likelihood_modularity(cliques(3, 3), [0, 0, 0, 1, 1, 1]) == 0
    with pytest.raises(ValueError, match="n_blocks must be at least 2"):
        sk.log_joint(cliques(3, 3), [0, 0, 0, 1, 1, 1], n_blocks=1)
