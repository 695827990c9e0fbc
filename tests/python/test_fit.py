import pickle

import numpy as np
import pytest
from scipy.stats import beta

import sbmkit as sk
from planted import KARATE, accuracy, by_share, cliques, draw, heavy_tailed
from sbmkit.inference.fitting.fit import METHODS

PAPER = {"degree_corrected": False}


@pytest.fixture(scope="module")
def karate():
    return sk.read_graph(KARATE)


def blocks_of(graph, labels):
    names = np.array(graph.names)
    return sorted(names[labels == block].tolist() for block in set(labels))


@pytest.mark.parametrize("method", ["auto", "tabu"])
@pytest.mark.parametrize("seed", range(3))
def test_karate_partitions_of_the_paper(karate, method, seed):
    two = sk.fit(karate, n_blocks=2, method=method, seed=seed, **PAPER)
    assert two.log_joint == pytest.approx(-202.937338, abs=1e-6)
    assert blocks_of(karate, two.mode)[0] == [1, 2, 3, 33, 34]
    four = sk.fit(karate, n_blocks=4, method=method, seed=seed, **PAPER)
    assert four.log_joint == pytest.approx(-198.677175, abs=1e-6)
    leaders, followers, _, officers = blocks_of(karate, four.mode)
    assert (leaders, officers) == ([1, 2, 3], [33, 34])
    assert followers == [4, 5, 6, 7, 8, 11, 12, 13, 14, 17, 18, 22]
    free = sk.fit(karate, method=method, seed=seed, **PAPER)
    assert (free.n_blocks, free.log_joint) == (5, pytest.approx(-197.616241, abs=1e-6))
    assert free.log_joint == pytest.approx(sk.log_joint(karate, free.mode))


def test_karate_by_other_objectives_and_methods(karate):
    likeliest = sk.fit(karate, n_blocks=4, objective="likelihood", seed=1)
    assert sk.likelihood_modularity(karate, likeliest.mode) * 34**2 == pytest.approx(-136.921316)
    gaps = sk.fit(karate, n_blocks=2, method="largest-gaps")
    assert gaps.members()[0] == [1, 34]
    factions = sk.read_labels(KARATE.with_name("karate-factions.csv"))
    corrected = sk.fit(karate, n_blocks=2, degree_corrected=True, seed=1)
    assert accuracy(corrected.mode, list(factions.values())) == pytest.approx(33 / 34)


@pytest.mark.parametrize("n_blocks", [3, range(3, 6), [2, 7], range(2, 12), np.arange(6, 8)])
def test_only_the_numbers_of_blocks_asked_for_are_tried(karate, n_blocks):
    result = sk.fit(karate, n_blocks=n_blocks, seed=1)
    assert list(result.scores) == np.atleast_1d(n_blocks).tolist()
    assert result.n_blocks == len(set(result.mode)) == max(result.scores, key=result.scores.get)


MODELS = {
    "assortative": by_share([250] * 4, 16, 0.7),
    "disassortative": sk.SBM.planted([400] * 3, p_in=1 / 1200, p_out=24 / 1200),
    "core-periphery": sk.SBM([100, 900], [[0.2, 0.03], [0.03, 0.005]]),
    "bipartite pairs": sk.SBM([150] * 6, np.kron(np.eye(3), [[0, 0.1], [0.1, 0]]) + 0.003),
    "sizes 20-fold": sk.SBM.planted([40, 200, 800], p_in=0.2, p_out=0.01),
    "100 blocks": by_share([100] * 100, 20, 0.7),
}


@pytest.mark.parametrize(
    ("name", "corrected"),
    [*((name, False) for name in MODELS), *((name, None) for name in MODELS if "core" not in name)],
)
def test_planted_blocks_are_found(name, corrected):
    graph, truth = draw(MODELS[name], 1)
    result = sk.fit(graph, seed=1, degree_corrected=corrected)
    assert result.structured
    assert result.n_blocks == MODELS[name].n_blocks
    assert (
        result.description_length <= sk.description_length(graph, truth, score=result.score) + 1e-6
    )
    assert accuracy(result.labels, truth) > 0.97
    assert np.array_equal(result.labels, result.marginals.argmax(axis=1))


@pytest.mark.parametrize("method", ["greedy", "tabu", "allocation", "bp", "spectral"])
def test_every_method_finds_clear_blocks(method):
    graph, truth = draw(by_share([60, 80, 100], 16, 0.85), 2)
    result = sk.fit(graph, method=method, seed=1)
    assert (result.n_blocks, result.structured) == (3, True)
    assert accuracy(result.labels, truth) > 0.98


def test_the_allocation_sampler_gives_a_distribution():
    posterior = sk.fit(cliques(6, 6, 6), method="allocation", seed=1).block_count_posterior
    assert posterior.occupied[3] > 0.95
    assert sum(posterior.total.values()) == pytest.approx(1)
    assert 0 < posterior.total[4] < posterior.total[3]


def test_degree_correction_looks_past_hubs():
    graph, truth = heavy_tailed(600, 19, 3, 1, crossing=0.25)
    plain, corrected = (sk.fit(graph, n_blocks=2, degree_corrected=d, seed=1) for d in (0, 1))
    assert accuracy(corrected.mode, truth) > 0.95 > accuracy(plain.mode, truth) + 0.3


def test_intervals_cover_the_true_probabilities():
    model, covered = sk.SBM([60, 90], [[0.3, 0.08], [0.08, 0.2]]), []
    for seed in range(25):
        result = sk.fit(model.sample(seed=seed), n_blocks=2, seed=seed, effort=0)
        low, high = result.probability_intervals(level=0.8)
        covered.append(((low < model.probabilities) & (model.probabilities < high)).flat[[0, 1, 3]])
    assert 0.68 < np.mean(covered) < 0.92


def test_many_firm_blocks_have_the_posterior_of_a_known_partition():
    graph, _ = draw(by_share([60] * 40, 30, 0.9), 1)
    result = sk.fit(graph, n_blocks=40, method="greedy", seed=1)
    known = sk.SBM.estimate(graph, result.mode)
    pairs = np.outer(known.sizes, known.sizes) - np.diag(known.sizes * (known.sizes + 1) // 2)
    exact = beta(known.probabilities * pairs + 0.5, (1 - known.probabilities) * pairs + 0.5)
    assert result.model.probabilities == pytest.approx(exact.mean())
    assert result.probability_variances == pytest.approx(exact.var())


@pytest.mark.parametrize("method", [method for method in METHODS if method != "largest-gaps"])
@pytest.mark.parametrize(
    ("graph", "structured"),
    [
        (sk.Graph([(0, 1)]), False),
        (sk.Graph([], 1), False),
        (sk.Graph([], 5), False),
        (cliques(12), False),
        (cliques(10, 10), True),
        (sk.Graph([(0, leaf) for leaf in range(1, 30)]), True),
    ],
    ids=["edge", "node", "empty", "complete", "cliques", "star"],
)
def test_degenerate_graphs(graph, structured, method):
    for n_blocks in (None, min(3, graph.n_nodes)):
        result = sk.fit(graph, n_blocks=n_blocks, method=method, seed=1, **PAPER)
        assert result.structured == structured
        assert np.allclose(result.marginals.sum(axis=1), 1)
        assert np.isfinite([result.log_joint, *np.ravel(result.probability_intervals())]).all()
        assert "nan" not in result.summary()
        if method == "auto":
            assert result.n_blocks == (n_blocks or 1 + structured)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_blocks": 35}, "only 34 nodes"),
        ({"n_blocks": 0}, "n_blocks must be at least 1"),
        ({"n_blocks": range(3, 3)}, "holds no number"),
        ({"n_blocks": range(35, 10**12)}, "only 34 nodes"),
        ({"degree_corrected": True, "beta1": 2}, "beta1 is a prior of the model without"),
        ({"degree_corrected": "yes"}, "None, True or False"),
        ({"method": "spectral", "sweeps": 10}, "sweeps has no meaning"),
        ({"method": "greedy", "effort": 2}, "effort has no meaning"),
        ({"operator": "adjacency"}, "only for 'spectral'"),
        ({"runs": 0}, "runs must be at least 1"),
        ({"client": "tcp://localhost"}, "client must be"),
        ({"fixed": {1: "a", 99: "b"}}, "fixed names node 99"),
        ({"fixed": {1: "a", 2: "b", 3: "c"}, "n_blocks": 2}, "fixed has 3 groups"),
        ({"fixed": [1, 2]}, "fixed must map"),
        ({"init": {"far": "a"}}, "init has a label for none"),
        ({"n_blocks": "3"}, "whole number"),
        ({"method": "leiden"}, "method must be one of"),
        ({"objective": "likelihood"}, "give n_blocks"),
        ({"method": "largest-gaps", "n_blocks": 20}, "distinct degrees"),
        ({"alpha": 0}, "alpha must be between"),
        ({"beta2": float("nan")}, "beta2 must be"),
        ({"threads": 0}, "threads"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_named(karate, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sk.fit(karate, **options)


@pytest.mark.parametrize("sizes", [[30, 40, 60], [1500, 2000, 3000]])
def test_one_seed_gives_one_result_on_any_threads(sizes):
    graph, _ = draw(by_share(sizes, 12, 0.7), 1)
    one, three = (sk.fit(graph, seed=7, threads=threads) for threads in (1, 3))
    assert np.array_equal(one.mode, three.mode)
    assert np.array_equal(one.marginals, three.marginals)


def test_a_fit_pickles_and_tabulates(karate):
    result = pickle.loads(pickle.dumps(sk.fit(karate, seed=np.random.default_rng(1))))
    assert np.array_equal(sk.fit(karate, seed=result.seed).marginals, result.marginals)
    assert result.to_frame().columns[:3].tolist() == ["block", "certainty", "mode"]
    assert result.predict([(1, 34)]).shape == (1,)
