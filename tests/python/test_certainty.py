"""Certainties that cover other modes and other numbers of blocks."""

import itertools
import math

import networkx
import numpy as np
import pytest
from distributed import Client

import sbmkit as sk
from planted import by_ratio, by_share, cliques, draw, same_block
from sbmkit.inference.fitting.mixing import split_r_hat
from sbmkit.report.methods import methods


@pytest.fixture(scope="module")
def ring():
    """A lattice, whose arcs are equally good blocks wherever they start."""
    return sk.as_graph(networkx.circulant_graph(400, range(1, 7)))


def test_an_arbitrary_partition_is_not_called_certain(ring):
    first, second = (sk.fit(ring, seed=seed) for seed in (1, 2))
    kept = same_block(first.labels, second.labels)
    assert first.certainty.mean() < 0.9
    assert kept.mean() > first.certainty.mean() - 0.12
    assert first.agreement.runs >= 8
    assert "Several partitions fit about as well" in " ".join(first.summary().split())
    assert np.allclose(first.marginals[np.arange(400), first.labels], first.certainty)


def test_cliques_that_a_model_must_group_are_grouped_with_doubt():
    result = sk.fit(cliques(*[5] * 30), degree_corrected=False, seed=1)
    assert result.n_blocks < 30
    assert result.certainty.mean() < 0.7


def test_runs_stop_early_where_they_agree():
    graph, truth = draw(by_share([40] * 50, 14, 0.6), 1)
    result = sk.fit(graph, seed=1)
    assert result.agreement.runs <= 2
    assert result.certainty.mean() == pytest.approx(
        same_block(result.labels, truth).mean(), abs=0.01
    )
    assert sk.fit(graph, runs=3, seed=1).agreement.runs == 3


def test_a_fit_has_the_enumerated_posterior():
    graph = sk.Graph(
        [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3), (3, 4), (4, 5), (4, 6), (5, 6)]
    )
    result = sk.fit(graph, n_blocks=range(2, 5), degree_corrected=False, sweeps=4000, seed=1)
    labellings = np.array([b for b in itertools.product(range(4), repeat=7) if _is_first(b)])
    counts = labellings.max(axis=1) + 1
    weights = np.exp([sk.log_joint(graph, labels) for labels in labellings])
    weights *= [math.factorial(count) * (count > 1) for count in counts]
    weights /= weights.sum()
    for count, chance in result.block_count_posterior.occupied.items():
        assert chance == pytest.approx(weights[counts == count].sum(), abs=0.03)
    pairs = np.array(list(itertools.combinations(range(7), 2)))
    exact = weights @ np.equal(*labellings[:, pairs].transpose(2, 0, 1))
    assert result.coassignment(pairs) == pytest.approx(exact, abs=0.08)
    samples = result.samples(4000, seed=2)
    assert np.equal(*samples[:, pairs].transpose(2, 0, 1)).mean(axis=0) == pytest.approx(
        exact, abs=0.05
    )
    named = (samples[:, :, None] == np.arange(result.n_blocks)).mean(axis=0)
    spread = named + (1 - named.sum(axis=1, keepdims=True)) / result.n_blocks
    assert result.marginals == pytest.approx(spread, abs=0.05)


def _is_first(labels):
    return list(dict.fromkeys(labels)) == list(range(max(labels) + 1))


def test_isolated_nodes_are_not_listed_as_doubtful():
    graph = sk.Graph(cliques(12, 12).edges, names=[*range(24), "alone"])
    result = sk.fit(graph, n_blocks=2, seed=1)
    assert result.certainty[-1] < 0.8
    assert "Every node with an edge is at least" in result.summary()


def test_threads_and_a_cluster_give_one_result(ring):
    one, three = (sk.fit(ring, seed=5, threads=threads) for threads in (1, 3))
    with Client(
        processes=False, n_workers=2, threads_per_worker=1, dashboard_address=None
    ) as client:
        spread = sk.fit(ring, seed=5, client=client)
    for other in three, spread:
        assert np.array_equal(one.mode, other.mode)
        assert np.array_equal(one.marginals, other.marginals)


def words(result):
    return " ".join(result.summary().split())


def test_a_clique_stays_certain_beside_a_lattice_on_which_runs_differ():
    lattice = networkx.circulant_graph(400, range(1, 7))
    result = sk.fit(networkx.disjoint_union(networkx.complete_graph(30), lattice), seed=1)
    assert result.agreement.is_low
    assert result.certainty[:30].min() > 0.995


def test_only_chains_that_mixed_give_probabilities(ring):
    mixed, stuck = sk.fit(draw(by_share([100] * 4, 16, 0.7), 1)[0], seed=1), sk.fit(ring, seed=1)
    assert mixed.converged
    assert mixed.mixing.r_hat <= 1.05
    assert "posterior probability: 4 (100%)" in words(mixed)
    assert not stuck.converged
    assert "share of independent runs" in words(stuck)
    alone = sk.fit(ring, runs=1, seed=1)
    assert not alone.converged
    assert "100%" not in words(alone).partition("How many")[2]
    for result in stuck, alone, mixed.coarsen(2):
        assert "posterior probab" not in words(result) + methods(result)[0]


def test_one_chain_of_a_large_graph_has_the_odds_of_a_doubtful_merge():
    """Far from all else, two cliques are apart or together, at odds that their lengths give."""
    pair = [(a, b) for a, b in itertools.combinations(range(10), 2) if a // 5 == b // 5]
    pair += [(node, 5 + node) for node in range(5)]
    graph = sk.Graph(np.vstack([pair, 10 + cliques(*[80] * 4).edges]))
    apart = np.repeat(range(6), [5, 5, 80, 80, 80, 80])
    lengths = [sk.description_length(graph, labels) for labels in (apart, np.maximum(apart, 1))]
    together = 1 / (1 + math.exp(lengths[1] - lengths[0]))
    assert 0.08 < together < 0.9
    result = sk.fit(graph, runs=1, sweeps=30_000, seed=1)
    assert result.block_count_posterior.occupied[5] == pytest.approx(together, rel=0.7)


@pytest.mark.parametrize(("n", "n_blocks", "ratio"), [(500, 10, 1.8), (1000, 20, 1.7), (240, 8, 3)])
def test_many_weak_blocks_are_as_certain_as_they_are_right(n, n_blocks, ratio):
    excess = []
    for seed in range(3):
        graph, truth = draw(by_ratio(n, n_blocks, ratio, degree=16), seed)
        result = sk.fit(graph, seed=seed)
        assert sk.metrics.ami(result.labels, truth) > sk.metrics.ami(result.mode, truth) - 0.03
        excess.append(result.certainty.mean() - same_block(result.labels, truth).mean())
    assert abs(np.mean(excess)) < 0.05


def test_runs_that_stop_at_the_departments_do_not_outvote_the_teams():
    teams, departments = np.eye(36), np.kron(np.eye(3), np.ones((12, 12)))
    model = sk.SBM([14] * 36, 0.002 + 0.05 * departments + 0.4 * teams)
    result = sk.fit(sk.Graph(model.sample(seed=2).edges, 524), seed=2)
    of_labels, of_mode = (
        sk.metrics.ami(x[:504], model.labels) for x in (result.labels, result.mode)
    )
    assert of_labels > of_mode - 0.03


def test_split_r_hat_is_gelman_and_rubins():
    draws = np.random.default_rng(1).random((3, 2, 500, 40)) < [[[[0.3]]], [[[0.4]]], [[[0.6]]]]
    halves = draws.mean(axis=2)
    chains = halves.mean(axis=1)
    between, within = halves.reshape(6, -1).var(axis=0, ddof=1).sum(), draws.var(axis=2).sum() / 6
    found = split_r_hat(
        draws.var(axis=(0, 1, 2)).sum(),
        np.sum((chains - chains.mean(axis=0)) ** 2),
        np.sum(np.diff(halves, axis=1) ** 2),
        3,
    )
    assert found == pytest.approx(math.sqrt(1 + between / (within + 0.25)))
