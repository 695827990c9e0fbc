"""Fits of directed, weighted and bipartite networks."""

import itertools
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import sbmkit as sk

HALVES = np.repeat([0, 1], 20)
ALL_PAIRS = np.column_stack(np.triu_indices(40, 1))
COMBINATIONS = list(itertools.product([False, True], repeat=3))[1:]


def same(labels, truth):
    return sk.metrics.ami(labels, truth) > 0.95


def planted(directed, weighted, bipartite):
    """Four blocks of 30, of which the last two are the second side."""
    chances = np.array([[8, 1, 8, 1], [1, 8, 1, 8], [5, 0.5, 1, 1], [0.5, 5, 8, 1]]) / 12
    chances = chances if directed else (chances + chances.T) / 2
    model = sk.SBM([30] * 4, chances, directed=directed)
    edges, truth = model.sample(seed=1).edges, model.labels
    if bipartite:
        edges = edges[np.not_equal(*(truth[edges].T // 2))]
    weights = np.random.default_rng(1).lognormal(truth[edges].sum(axis=1)) if weighted else None
    sides, names = truth // 2 if bipartite else None, [f"n{node}" for node in range(120)]
    return sk.Graph(edges, directed=directed, weights=weights, sides=sides, names=names), truth


def random_pairs(n, degree, random):
    return sk.SBM([n], [[degree / n]]).sample(seed=random).edges


@pytest.mark.parametrize("degree_corrected", [None, False])
@pytest.mark.parametrize(("directed", "weighted", "bipartite"), COMBINATIONS)
def test_a_fit_offers_everything(directed, weighted, bipartite, degree_corrected, tmp_path):
    graph, truth = planted(directed, weighted, bipartite)
    result = sk.fit(graph, degree_corrected=degree_corrected, seed=1, threads=1)
    assert result.structured
    assert same(result.labels, truth)
    assert result.certainty.mean() > 0.95
    length = sk.description_length(graph, result.mode, score=result.score)
    assert length == pytest.approx(result.description_length, abs=1e-6)
    headline = result.summary().splitlines()[0]
    said = [word in headline for word in ("directed", "weighted", "bipartite")]
    assert said == [directed, weighted, bipartite]
    assert np.array_equal(
        sk.fit(graph, degree_corrected=degree_corrected, seed=1).mode, result.mode
    )

    pairs = list(itertools.product(graph.names, repeat=2))
    chances, joined = result.predict(pairs).reshape(4, 30, 4, 30), graph.to_numpy() != 0
    densities = joined.reshape(4, 30, 4, 30).mean(axis=(1, 3))
    assert np.corrcoef(chances.mean(axis=(1, 3)).ravel(), densities.ravel())[0, 1] > 0.97
    assert chances[0, :, 1].any() != bipartite
    blocks = result.labels[::30]
    assert result.model.probabilities[np.ix_(blocks, blocks)] == pytest.approx(densities, abs=0.04)
    for source, target, *_ in result.missing_links(10).itertuples(index=False):
        assert not joined[graph.names.index(source), graph.names.index(target)]

    copy = result.simulate(seed=2)
    assert copy != graph
    assert (copy.names, repr(copy).split()[5:]) == (graph.names, repr(graph).split()[5:])
    sums = [each.to_numpy().reshape(4, 30, 4, 30).sum(axis=(1, 3)) for each in (copy, graph)]
    assert np.log1p(sums[0]) == pytest.approx(np.log1p(sums[1]), abs=0.8)
    if result.score != "bayesian":
        for axis in 0, 1:
            assert np.array_equal((copy.to_numpy() != 0).sum(axis), joined.sum(axis))

    result.save(tmp_path / "fit.graphml")
    assert sk.read_graph(tmp_path / "fit.graphml") == graph
    assert pickle.loads(pickle.dumps(result)).predict(pairs[:9]) == pytest.approx(
        chances.ravel()[:9]
    )


def test_weights_alone_divide_a_complete_graph():
    weights = np.where(np.equal(*HALVES[ALL_PAIRS].T), 9, 1)
    result = sk.fit(sk.Graph(ALL_PAIRS, weights=weights), seed=1)
    assert result.structured
    assert same(result.labels, HALVES)
    assert result.block_table()["mean_weight_inside"].tolist() == [9, 9]
    assert not sk.fit(result.graph, weight=False, seed=1).structured


def test_many_blocks_that_only_weights_show():
    random, truth = np.random.default_rng(1), np.arange(300) % 20
    edges = np.column_stack(np.triu_indices(300, 1))
    weights = random.normal(2.5 * np.equal(*truth[edges].T))
    assert same(sk.fit(sk.Graph(edges, weights=weights), runs=2, seed=1).labels, truth)


def test_directions_alone_divide_a_tournament():
    thirds = np.arange(40) % 3
    steps = np.diff(thirds[ALL_PAIRS])[:, 0] % 3
    kept = np.random.default_rng(1).random(780) < np.array([0.5, 1, 0])[steps]
    graph = sk.Graph(np.where(kept[:, None], ALL_PAIRS, ALL_PAIRS[:, ::-1]), directed=True)
    result = sk.fit(graph, seed=1)
    assert result.structured
    assert same(result.labels, thirds)
    forth, back = result.predict([(0, 1), (1, 0)])
    assert forth > 10 * back
    assert result.simulate(seed=1) != graph
    with pytest.warns(sk.DataWarning, match="directions are ignored"):
        assert not sk.fit(graph, method="tabu", seed=1).structured


def test_predictions_follow_arcs_that_run_one_way():
    model = sk.SBM([60, 60], [[0.6, 0.1], [0.01, 0.6]], directed=True)
    pairs = np.array(list(itertools.product(range(60), range(60, 120))))
    result = sk.fit(model.sample(seed=1), seed=1)
    assert result.predict(pairs).mean() == pytest.approx(0.1, abs=0.015)
    assert result.predict(pairs[:, ::-1]).mean() == pytest.approx(0.01, abs=0.006)


def test_blocks_too_weak_for_one_partition_show_in_each_kind():
    random = np.random.default_rng(1)
    edges, truth = random_pairs(1500, 30, random), np.arange(1500) % 6
    steps = np.diff(truth[edges])[:, 0]
    kept = random.random(len(edges)) < np.array([0.5, 0.71, 0.29])[steps % 3]
    directed = sk.Graph(np.where(kept[:, None], edges, edges[:, ::-1]), directed=True)
    weighted = sk.Graph(edges, weights=random.lognormal(0.58 * (steps % 2)))
    model = sk.SBM([500] * 4, np.kron([[0, 1], [1, 0]], [[0.0143, 0.0057], [0.0057, 0.0143]]))
    bipartite = sk.Graph(model.sample(seed=1).edges, sides=model.labels // 2)
    for graph, groups in (directed, truth % 3), (weighted, truth % 2), (bipartite, model.labels):
        result = sk.fit(graph, seed=1)
        assert result.evidence.basis == "all partitions"
        assert result.n_blocks == groups.max() + 1
        right = sk._core.fit.match(result.labels, groups)[result.labels] == groups
        assert right.mean() > 0.75
        assert result.certainty.mean() == pytest.approx(right.mean(), abs=0.05)
        assert result.model.density == pytest.approx(graph.n_edges / result.model.n_pairs, rel=0.02)
        assert "Structured" in result.summary()


def test_random_networks_of_each_kind_have_no_structure():
    alarms = 0
    for seed in range(8):
        random = np.random.default_rng(seed)
        edges = random_pairs(500, 10, random)
        chances = random.pareto(2, (2, 500)) + 1
        arcs = np.column_stack([random.choice(500, 3000, p=row / row.sum()) for row in chances])
        for graph in (
            sk.Graph(edges, weights=random.lognormal(0, 2, len(edges))),
            sk.Graph(edges, weights=random.zipf(2, len(edges))),
            sk.Graph(arcs, directed=True),
            sk.Graph(arcs + np.array([0, 500]), sides=np.arange(1000) // 500),
        ):
            result = sk.fit(graph, seed=seed)
            alarms += result.structured
            assert result.structured or result.n_blocks == 1 + (graph.sides is not None)
    assert alarms <= 1


def test_no_block_mixes_sides():
    graph, truth = planted(False, False, True)
    for options in {"n_blocks": 3}, {"n_blocks": 7}, {"init": truth % 2}, {"fixed": {"n0": "a"}}:
        result = sk.fit(graph, seed=1, **options)
        assert np.array_equal(result.block_sides[result.labels], graph.sides)
        for labels in result.samples(4, seed=1):
            assert not set(labels[:60]) & set(labels[60:])
    assert result.to_frame()["side"].tolist() == graph.sides.tolist()
    for options, cause in [
        ({"n_blocks": 1}, "both sides"),
        ({"fixed": {"n0": "a", "n119": "a"}}, "both sides"),
        ({"fixed": {"n0": "a", "n1": "b"}, "n_blocks": 2}, "between 3 and"),
        ({"weight_model": "normal"}, "without weights"),
    ]:
        with pytest.raises(ValueError, match=cause):
            sk.fit(graph, **options)


@pytest.mark.parametrize("edges", [[], [(0, 1)], [(0, 1), (1, 0)], [(0, 1), (2, 1), (2, 3)]])
def test_the_smallest_networks(edges):
    n = max(2, len(edges) + 1)
    for sides in None, np.arange(n) % 2:
        weights = -1.0 - np.arange(len(edges))
        result = sk.fit(sk.Graph(edges, n, directed=True, weights=weights, sides=sides), seed=1)
        assert not result.structured
        assert "No blocks found" in result.summary()
        assert "could go unseen" in " ".join(result.summary().split())
        assert 0 <= result.predict([(0, 1)])[0] <= 1
        assert result.simulate(seed=1).directed


def test_a_graph_with_an_empty_side_can_have_no_edge():
    result = sk.fit(sk.Graph([], sides=[1, 1, 1]), degree_corrected=False, seed=1)
    assert not result.model.probabilities.any()
    assert result.simulate(seed=1) == result.graph


def test_the_matrix_of_a_bipartite_fit_has_a_side_on_each_axis():
    from matplotlib.figure import Figure

    graph = sk.Graph([(0, 2), (1, 2), (1, 3), (1, 4)], weights=[1, -2, 3, 4], sides=[0, 0, 1, 1, 1])
    ax = sk.plot.adjacency(sk.fit(graph, seed=1), ax=Figure().subplots())
    assert ax.images[0].get_array().tolist() == [[4, -2, 3], [0, 1, 0]]


def test_the_command_reports_the_kind(tmp_path):
    planted(True, True, True)[0].save(path := tmp_path / "network.graphml")
    options = ["--json", "--check", "--weight-model", "lognormal", "--plot", tmp_path / "fit.png"]
    command = [sys.executable, "-m", "sbmkit", "fit", path, "--seed", "1", *options]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (report["directed"], report["weighted"]) == (True, True)
    assert sorted(report["block_sides"]) == [0, 0, 1, 1]
