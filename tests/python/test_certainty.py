"""Certainties that cover other modes and other numbers of blocks."""

import itertools
import math

import networkx
import numpy as np
import pytest
from distributed import Client

import sbmkit as sk
from planted import by_share, cliques, draw, same_block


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
