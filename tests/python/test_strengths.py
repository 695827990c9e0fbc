"""Nodes' own strengths and leanings earn no block, and hide none."""

import numpy as np
import pytest
from scipy import stats

import sbmkit as sk
import weighted
from kinds import league, random_pairs
from sbmkit._core.strengths import Strengths
from sbmkit.inference.fitting.problem import Problem, Score
from sbmkit.inference.fitting.weights.calibration import scores_of

each_draw = pytest.mark.parametrize("draw", weighted.DRAWS, ids=lambda draw: draw.__name__)


def uneven(draw, n, degree, ratio=1):
    """Weights are higher by `ratio` inside three blocks."""
    return draw(n, degree, 3, ratio, np.random.default_rng(1))


def weight_model(graph, name="auto"):
    return Problem(graph, Score("learnt"), weight_model=name).weights


@each_draw
@pytest.mark.parametrize(("n", "degree"), [(150, 150), (2000, 3)])
def test_uneven_strengths_earn_no_block(draw, n, degree):
    assert not sk.fit(uneven(draw, n, degree)[0], seed=1).structured


@pytest.mark.parametrize("degree", [8, 150])
def test_an_exact_product_of_strengths_has_no_blocks(degree):
    random = np.random.default_rng(1)
    edges, strengths = random_pairs(400, degree, random), random.lognormal(size=400)
    assert not sk.fit(sk.Graph(edges, weights=strengths[edges].prod(axis=1)), seed=1).structured


@each_draw
def test_blocks_are_found_under_uneven_strengths(draw):
    graph, truth = uneven(draw, 240, 60, ratio=5)
    result = sk.fit(graph, seed=1, runs=2)
    assert sk.metrics.ami(result.labels, truth) > 0.95


def test_a_strong_contrast_on_few_edges_makes_no_tiers():
    graph, truth = uneven(weighted.gravity, 450, 20, ratio=30)
    result = sk.fit(graph, seed=1, runs=2)
    assert result.n_blocks == 3
    assert sk.metrics.ami(result.labels, truth) > 0.95
    gain = sk.description_length(graph, 0 * truth) - result.description_length
    assert result.evidence.log_odds == pytest.approx(gain)


@pytest.mark.filterwarnings("ignore:.*share names")
def test_an_independent_table_has_no_blocks_but_has_tiers():
    random = np.random.default_rng(1)
    table = random.poisson(np.outer(random.lognormal(1, 1, 40), random.lognormal(1, 1, 70)))
    assert not sk.fit(table, seed=1).structured
    tiers = sk.fit(table, degree_corrected=False, runs=1, seed=1)
    totals, labels = np.log(table.sum(axis=1)), tiers.labels[:40]
    within = sum(np.var(totals[labels == b]) * np.sum(labels == b) for b in set(labels))
    assert within < 0.2 * 40 * np.var(totals)


def test_the_two_weights_of_a_pair_do_not_count_twice():
    random = np.random.default_rng(1)
    edges = random_pairs(300, 40, random)
    arcs, weights = np.vstack([edges, edges[:, ::-1]]), random.lognormal(size=len(edges))
    weights = np.tile(weights, 2) * random.lognormal(0, 0.1, len(arcs))
    assert not sk.fit(sk.Graph(arcs, directed=True, weights=weights), seed=1).structured


@pytest.mark.parametrize("degree", [30, 150])
def test_a_league_of_unequal_players_has_no_blocks(degree):
    graph = league(150, degree, 0, np.random.default_rng(1))[0]
    assert not sk.fit(graph, seed=1).structured
    assert sk.fit(graph, degree_corrected=False, runs=1, seed=1).structured


def test_idle_weights_and_directions_cost_no_blocks():
    model = sk.SBM.by_degree([50] * 8, mean_degree=16, within=0.45)
    random, edges = np.random.default_rng(1), model.sample(seed=1).edges
    arcs = np.where(random.random((len(edges), 1)) < 0.5, edges, edges[:, ::-1])
    arcs = np.vstack([arcs, arcs[random.random(len(arcs)) < 0.3, ::-1]])
    plain, *others = (
        sk.metrics.ami(sk.fit(graph, seed=1).labels, model.labels)
        for graph in (
            sk.Graph(edges),
            sk.Graph(arcs, directed=True),
            sk.Graph(edges, weights=random.lognormal(size=len(edges))),
        )
    )
    assert min(others) > plain - 0.05 > 0.6


@pytest.mark.filterwarnings("ignore:.*share names")
def test_documents_and_words_fall_into_topics():
    random = np.random.default_rng(1)
    topics, of_words = np.arange(45) % 3, random.integers(3, size=2500)
    chances = np.where(np.equal.outer(topics, of_words), 8, 1) / np.arange(10, 2510)
    lengths = random.lognormal(5, 0.7, 45)
    counts = random.poisson(chances * (lengths / chances.sum(axis=1))[:, None])
    result = sk.fit(counts[:, counts.any(axis=0)], seed=1)
    assert sk.metrics.ami(result.labels[:45], topics) > 0.9
    assert np.bincount(result.labels[45:]).max() < 0.6 * (result.graph.n_nodes - 45)


def test_strengths_equal_those_of_a_dense_solve():
    random = np.random.default_rng(1)
    edges, nodes = random_pairs(80, 20, random), np.zeros(80, dtype=int)
    values = random.normal(0, 2, 80)[edges].sum(axis=1) + random.normal(5, 0.5, len(edges))
    strengths = Strengths(edges, False, nodes, nodes, True)
    assert strengths.fit(values, np.ones(len(edges)), 1e-6, 100)
    fitted, _, left_out, variance = strengths.predictions()
    design = np.eye(80)[edges].sum(axis=1)
    hat = design @ np.linalg.pinv(design)
    residuals, leverages = values - hat @ values, hat.diagonal()
    assert strengths.noise == pytest.approx(residuals @ residuals / (len(edges) - 80), rel=0.03)
    assert fitted == pytest.approx(values - residuals, abs=0.08)
    assert left_out == pytest.approx(values - residuals / (1 - leverages), abs=0.08)
    assert variance == pytest.approx(strengths.noise * leverages / (1 - leverages), rel=0.1)


def test_counts_have_the_quantiles_of_a_truncated_negative_binomial():
    graph = uneven(weighted.overdispersed, 200, 100)[0]
    strengths, family, _ = weight_model(graph)._by_family
    assert family.dispersion == pytest.approx(1 / 3, rel=0.2)
    *_, level, variance = strengths.predictions().astype(float)
    shape = 1 / (family.dispersion + variance)
    law = stats.nbinom(shape, shape / (shape + np.exp(level + variance / 2)))
    residuals = family.residuals()
    for quantiles, counts in (residuals.low, graph.weights - 1), (residuals.high, graph.weights):
        assert stats.norm.sf(quantiles) == pytest.approx(law.sf(counts) / law.sf(0), abs=1e-5)


def test_scores_are_the_moments_of_each_range_of_quantiles():
    edges = random_pairs(300, 40, np.random.default_rng(1))
    weights = np.array([1, 1, 1, 2, 7.5])[np.arange(len(edges)) % 5]
    model = Problem(sk.Graph(edges, weights=weights), Score("bayesian")).weights
    scores = scores_of(model._by_family[1].residuals())
    for weight, ends in (1, (0, 0.6)), (2, (0.6, 0.8)), (7.5, (0.8, 1)):
        law, own = stats.truncnorm(*stats.norm.ppf(ends)), weights == weight
        assert scores.mean[own].mean() == pytest.approx(law.mean(), abs=0.03)
        assert scores.square[own].mean() == pytest.approx(law.moment(2), abs=0.05)


@pytest.mark.parametrize(
    ("draw", "unit", "name"),
    [
        (weighted.gravity, 1, "lognormal"),
        (weighted.poisson, 20, "counts"),
        (weighted.poisson, 0.37, "counts"),
        (weighted.sums, 1, "normal or ranks"),
    ],
)
def test_the_model_follows_the_weights(draw, unit, name):
    graph = uneven(draw, 60, 60)[0]
    assert weight_model(sk.Graph(graph.edges, weights=graph.weights * unit)).name in name.split()


@pytest.mark.parametrize("model", ["auto", "ranks", "lognormal", "normal"])
def test_the_unit_of_real_weights_changes_nothing(model):
    graph, truth = uneven(weighted.gravity, 45, 45, ratio=4)
    first, second = (
        sk.description_length(
            sk.Graph(graph.edges, weights=graph.weights * unit), truth, weight_model=model
        )
        for unit in (1, 1e-7)
    )
    assert first == pytest.approx(second, abs=0.01)


def test_no_increasing_transformation_changes_a_fit_by_ranks():
    graph, truth = uneven(weighted.gravity, 45, 45, ratio=4)
    first, second = (
        sk.fit(sk.Graph(graph.edges, weights=weights), weight_model="ranks", seed=1)
        for weights in (graph.weights, np.arctan(graph.weights) - 1)
    )
    assert sk.metrics.ami(first.labels, truth) > 0.95
    assert first.description_length == pytest.approx(second.description_length)


@pytest.mark.parametrize(("model", "cause"), [("counts", "not a count"), ("lognormal", "negative")])
def test_a_model_refuses_weights_that_it_cannot_have(model, cause):
    with pytest.raises(ValueError, match=f"from 1 to 2 .*{cause}"):
        sk.fit(sk.Graph([(0, 1), (1, 2)], weights=[2, -0.5]), weight_model=model)


@pytest.mark.parametrize("draw", [weighted.gravity, weighted.poisson])
def test_a_simulated_network_keeps_the_strengths(draw):
    graph = uneven(draw, 200, 60)[0]
    copy = sk.fit(graph, seed=1).simulate(seed=1)
    assert sorted(copy.weights) == sorted(graph.weights)
    assert np.corrcoef(np.log1p([copy.strengths, graph.strengths]))[0, 1] > 0.95
