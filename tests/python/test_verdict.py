"""Each type of verdict is what it says."""

import networkx
import numpy as np
import pytest

import sbmkit as sk
from planted import KARATE, by_ratio, draw
from sbmkit.inference.fitting import unseen, weak_blocks


def words(result):
    return " ".join(result.summary().split())


def test_a_clear_verdict_is_the_gain_of_the_code():
    result = sk.fit(KARATE, seed=1)
    gain = sk.description_length(KARATE, [0] * 34) - result.description_length
    assert (result.evidence.basis, result.evidence.p_value) == ("partition", None)
    assert result.evidence.log_odds == pytest.approx(gain)
    assert f"gain of the code over one block, {gain:.1f} nats" in words(result)


def test_a_close_case_has_a_p_value_with_its_copies():
    results = (sk.fit(draw(by_ratio(40, 2, 3.3, degree=8), seed)[0], seed=1) for seed in range(40))
    result = next(each for each in results if each.structured and each.evidence.p_value)
    assert (result.evidence.p_value, result.evidence.n_copies) == (1 / 200, 199)
    assert result.n_blocks == result.evidence.n_blocks > 1
    assert "p = 0.005; exact Monte Carlo test, 199 rewired copies" in words(result)
    assert "odds" not in words(result)


def test_p_values_of_random_graphs_are_valid():
    fits = (sk.fit(sk.SBM([24], [[0.2]]).sample(seed=seed), seed=seed) for seed in range(200))
    p_values = np.array([fit.evidence.p_value or 0 for fit in fits])
    for level in 1 / 2, 1 / 5, 1 / 20:
        assert np.mean(p_values <= level) < level + 3.5 * np.sqrt(level * (1 - level) / 200)
    assert np.mean(p_values <= 1 / 2) > 0.15


def test_belief_propagation_is_called_an_estimate():
    result = sk.fit(draw(by_ratio(6000, 2, 1.7), 1)[0], seed=1)
    assert (result.evidence.basis, result.evidence.p_value) == ("all partitions", None)
    assert "belief propagation's estimate" in words(result)


@pytest.mark.parametrize("kind", ["plain", "directed", "weighted", "bipartite"])
def test_no_blocks_comes_with_what_could_go_unseen(kind):
    random = np.random.default_rng(1)
    edges = random.integers(300, size=(3000, 2)) + np.array([0, 300 * (kind == "bipartite")])
    options = {
        "directed": {"directed": True},
        "weighted": {"weights": random.random(3000)},
        "bipartite": {"sides": np.arange(600) // 300},
    }
    result = sk.fit(sk.Graph(edges, **options.get(kind, {})), seed=1)
    assert "No blocks found" in words(result)
    assert "could go unseen" in words(result)
    assert ("standard deviations" in words(result)) == (kind == "weighted")
    assert not any(word in words(result) for word in ("chance", "explains"))


def test_what_could_go_unseen_is_where_detection_sets_in():
    def two_sided(contrast, seed):
        chances = 0.04 + contrast * (np.eye(2) - 0.5)
        model = sk.SBM([200] * 4, np.kron([[0, 1], [1, 0]], chances))
        return sk.Graph(model.sample(seed=seed).edges, 800, sides=model.labels // 2)

    def weighted(shift, seed):
        edges = sk.SBM([400], [[0.05]]).sample(seed=seed).edges
        inside = np.equal(*(edges % 2).T)
        return sk.Graph(edges, 400, weights=np.random.default_rng(seed).normal(shift * inside))

    for make, limit in (two_sided, unseen.contrast), (weighted, unseen.weight_shift):
        weak, strong = (
            sum(sk.fit(make(share * limit(make(0, 0)), s), seed=s).structured for s in range(10))
            for share in (0.55, 1)
        )
        assert weak <= 2 < 7 <= strong


def test_a_start_with_weak_blocks_keeps_them():
    graph = draw(by_ratio(6000, 2, 1.7), 1)[0]
    again = sk.fit(graph, init=sk.fit(graph, seed=1).labels, seed=2)
    assert (again.structured, again.n_blocks) == (True, 2)


def test_the_length_of_a_mode_takes_the_options_of_its_fit():
    novel = networkx.les_miserables_graph()
    for options in {}, {"weight": False}, {"weight_model": "lognormal", "nested": False}:
        result = sk.fit(novel, seed=1, runs=2, **options)
        length = sk.description_length(novel, result.mode, **options)
        assert length == pytest.approx(result.description_length, abs=1e-6)


def test_the_noise_of_unequal_blocks_is_that_of_the_non_backtracking_operator():
    model = sk.SBM.planted([300, 900], p_in=0.02, p_out=0.001)
    graph, labels = model.sample(seed=1), np.repeat([0, 1], [300, 900])
    sources, targets = np.concatenate([graph.edges, graph.edges[:, ::-1]]).T
    walks = np.ones(len(sources))
    for _ in range(50):
        walks /= walks.sum()
        walks = np.bincount(targets, walks, 1200)[sources] - np.roll(walks, graph.n_edges)
    assert weak_blocks._branching(graph, labels) == pytest.approx(walks.sum(), rel=0.01)
    assert weak_blocks._branching(graph, 0 * labels) < 0.97 * walks.sum()
