import numpy as np
import pytest
from scipy import stats

import sbmkit as sk


def pair_table(model, n_draws):
    """Whether each pair is joined in each draw, and the probability that it should be."""
    low, high = np.triu_indices(model.n_nodes, 1)
    joined = np.zeros((n_draws, model.n_nodes, model.n_nodes), dtype=bool)
    for seed in range(n_draws):
        edges = model.sample(seed=seed).edges
        joined[seed, edges[:, 0], edges[:, 1]] = True
    return joined[:, low, high], model.probabilities[model.labels[low], model.labels[high]]


def test_pair_counts_past_32_bits():
    graph = sk.SBM.planted([46_342, 46_342], p_in=6 / 92_684, p_out=0).sample(seed=1)
    assert abs(graph.n_edges - 139_023) < 4 * 373
    assert not np.diff(graph.edges // 46_342).any()


def test_certain_graphs():
    bipartite = sk.SBM([3, 3], [[0, 1], [1, 0]]).sample()
    assert bipartite.edges.tolist() == [[low, high] for low in range(3) for high in range(3, 6)]
    assert sk.SBM([300], [[1]]).sample().n_edges == 300 * 299 // 2
    empty = sk.SBM.planted([4, 0, 3], p_in=0, p_out=0).sample()
    assert (empty.n_nodes, empty.n_edges) == (7, 0)
    assert sk.SBM([1], [[1]]).sample().n_edges == 0


@pytest.mark.parametrize("seed", range(6))
def test_pairs_have_their_probabilities_and_are_uncorrelated(seed):
    random, n_draws = np.random.default_rng(seed), 10_000
    values = [0, 1, 0.03, 0.3, 0.3, 0.5, 0.8, 0.97]
    upper = np.triu(random.choice(values, (7, 7)))
    model = sk.SBM(random.permutation([0, 0, 1, 1, 2, 4, 7]), upper + np.triu(upper, 1).T)
    joined, chances = pair_table(model, n_draws)
    certain = (chances == 0) | (chances == 1)
    assert (joined[:, certain] == chances[certain]).all()

    joined, chances = joined[:, ~certain], chances[~certain]
    scores = (joined - chances) / np.sqrt(chances * (1 - chances) * n_draws)
    frequencies = scores.sum(axis=0)
    correlations = (scores.T @ scores)[np.triu_indices(len(chances), 1)] * np.sqrt(n_draws)
    for deviates in (frequencies, correlations):
        assert np.abs(deviates).max() < 5.5
        assert stats.chi2.sf(deviates @ deviates, len(deviates)) > 1e-4


def test_whole_graphs_have_their_probabilities():
    model = sk.SBM(
        [2, 0, 1, 1], [[0.3, 1, 0.6, 0.2], [1, 1, 1, 1], [0.6, 1, 0, 0.5], [0.2, 1, 0.5, 1]]
    )
    joined, chances = pair_table(model, 30_000)
    graphs = np.arange(64)[:, None] >> np.arange(6) & 1
    expected = np.where(graphs, chances, 1 - chances).prod(axis=1) * len(joined)
    observed = np.bincount(joined @ 2 ** np.arange(6), minlength=64)
    assert stats.chisquare(observed, expected).pvalue > 1e-4


def test_many_sparse_blocks():
    random = np.random.default_rng(1)
    upper = np.triu(random.uniform(1e-4, 1e-3, (40, 40)))
    model = sk.SBM(random.integers(500, 1500, 40), upper + np.triu(upper, 1).T)
    graph = model.sample(seed=1)
    keys = graph.edges.astype(np.int64) @ [model.n_nodes, 1]
    assert (np.diff(keys) > 0).all()
    assert (np.diff(graph.edges) > 0).all()
    given = sk.theory.BlockPairs.of(model)
    found = sk.theory.BlockPairs.of(sk.SBM.estimate(graph, model.labels)).probabilities
    squares = given.counts * (found - given.probabilities) ** 2 / given.probabilities
    assert 1e-4 < stats.chi2.sf(squares.sum(), len(squares)) < 1 - 1e-4


@pytest.mark.parametrize("chance", [-0.0, 5e-324, 1e-300, 1e-17])
def test_vanishing_probabilities(chance):
    assert sk.SBM.planted([500, 500], p_in=chance, p_out=chance / 2).sample(seed=1).n_edges == 0
    assert sk.SBM.planted([50, 50], p_in=1, p_out=chance).sample(seed=1).n_edges == 2450


def test_seeds():
    model = sk.SBM([60], [[0.2]])

    def draw(seed):
        return model.sample(seed=seed).edges.tolist()

    assert draw(1) == draw(1) != draw(2)
    random = np.random.default_rng(1)
    assert draw(np.random.default_rng(1)) == draw(random) != draw(random)
    with pytest.raises(ValueError, match="seed must be at least 0"):
        draw(-1)


def test_a_graph_too_large_for_memory_is_refused():
    with pytest.raises((ValueError, MemoryError), match="GB of memory"):
        sk.SBM([10**7], [[0.5]]).sample()
