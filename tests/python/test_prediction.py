"""Probabilities of edges: by blocks, with shared neighbours, and their intervals."""

import pickle
from dataclasses import replace

import networkx
import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import beta

import sbmkit as sk
from planted import KARATE, cliques
from sbmkit import _core
from sbmkit.inference.fitting import probabilities
from sbmkit.inference.fitting.logistic import Logistic
from sbmkit.inference.fitting.paths import Paths, distinct
from sbmkit.inference.fitting.prediction import edge_probabilities
from systems import ctrl_c_stops_it

SEED = 1
KINDS = ["simple", "directed", "bipartite", "weighted"]


def planted(n, inside, between, kind="simple", spread=0):
    """A graph of two blocks, its possible pairs, and their true probabilities."""
    random = np.random.default_rng(SEED)
    sides = np.arange(n) // (n // 2) if kind == "bipartite" else None
    possible = ~np.eye(n, dtype=bool) if kind == "directed" else ~np.tri(n, dtype=bool)
    pairs = np.argwhere(possible if sides is None else possible & (sides[:, None] != sides))
    odds = np.where(np.equal(*pairs.T % 2), inside / (1 - inside), between / (1 - between))
    odds *= random.lognormal(0, spread, n)[pairs].prod(axis=1)
    edges = pairs[random.random(len(pairs)) < odds / (1 + odds)]
    weights = random.lognormal(size=len(edges)) if kind == "weighted" else None
    graph = sk.Graph(edges, n, directed=kind == "directed", weights=weights, sides=sides)
    return graph, pairs, odds / (1 + odds)


def fit(graph, **options):
    return sk.fit(graph, **{"seed": SEED, "threads": 1} | options)


def calibration_error(predicted, true):
    return np.abs(np.bincount((10 * predicted).astype(int), predicted - true)).sum() / len(true)


@pytest.mark.parametrize("kind", [*KINDS, "uncorrected"])
@pytest.mark.parametrize(("inside", "between"), [(0.95, 0.95), (0.95, 0.5), (0.2, 0.02)])
def test_blocks_give_the_planted_probabilities(inside, between, kind):
    graph, pairs, true = planted(120, inside, between, kind)
    result = fit(graph, degree_corrected=kind != "uncorrected")
    predicted = edge_probabilities(result._posterior.problem, result.samples(8, seed=SEED), pairs)
    assert calibration_error(predicted, true) < 0.03
    assert predicted.sum() == pytest.approx(graph.n_edges, rel=0.03)


def test_nodes_of_dense_blocks_keep_their_differences():
    graph, pairs, true = planted(200, 0.95, 0.7, spread=0.5)
    predicted = fit(graph).predict(pairs)
    between = np.not_equal(*pairs.T % 2)
    assert np.polyfit(predicted[between], true[between], 1)[0] == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("kind", KINDS)
def test_shared_neighbours_do_no_harm_where_blocks_are_all(kind):
    graph, pairs, true = planted(400, 0.15, 0.02, kind)
    result = fit(graph)
    assert np.abs(result.predict(pairs, shared_neighbours=True) - true).mean() < 0.01
    links = result.missing_links(50)
    assert (links["source"] % 2 == links["target"] % 2).all()


def test_hidden_edges_are_found_as_often_as_their_probabilities_say():
    """Each of 500 papers joins its two to five authors, of 700."""
    random = np.random.default_rng(SEED)
    papers = [random.choice(700, random.integers(2, 6), replace=False) for _ in range(500)]
    whole = sk.Graph([(a, b) for authors in papers for a in authors for b in authors], 700)
    hidden, seen = np.split(random.permutation(whole.edges), [whole.n_edges // 10])
    result = fit(sk.Graph(seen, 700))
    links = result.missing_links(2000)
    found = np.isin(links["source"] * 700 + links["target"], hidden @ [700, 1])
    assert found[:50].mean() > found[np.argsort(-links["block_probability"])[:50]].mean()
    odds = links["probability"] / (1 - links["probability"])
    assert odds.sum() / 9 == pytest.approx(found.sum(), rel=0.35)


def test_an_arc_tells_of_the_way_back():
    random = np.random.default_rng(SEED)
    pairs = planted(400, 0.02, 0.02)[0].edges
    arcs = np.vstack([pairs, pairs[:, ::-1]])
    graph = sk.Graph(arcs[random.random(len(arcs)) < 0.7], 400, directed=True)
    links = fit(graph).missing_links(100)
    assert graph.to_numpy()[links["target"], links["source"]].all()
    assert links["probability"].mean() == pytest.approx(0.7, abs=0.12)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_missing_links_are_the_best_of_all_absent_pairs(kind):
    graph, pairs, _ = planted(320, 0.06, 0.01, kind, spread=0.7)
    result, absent = fit(graph), pairs[graph.to_numpy()[*pairs.T] == 0]
    links = result.missing_links(10)
    assert list(links) == ["source", "target", "probability", "block_probability"]
    best = np.sort(result.predict(absent, shared_neighbours=True))[::-1][:10]
    assert links["probability"].tolist() == pytest.approx(best)
    assert result.predict(links, shared_neighbours=True) == pytest.approx(best)
    assert result.predict(links) == pytest.approx(links["block_probability"])
    to_itself, within_side = result.predict([(0, 0), (0, 2)], shared_neighbours=True)
    assert (to_itself, within_side == 0) == (0, kind == "bipartite")


def test_one_seed_gives_one_list():
    one, two = (fit(KARATE, threads=threads) for threads in (1, 2))
    links = one.missing_links(1000)
    assert links.equals(two.missing_links(1000))
    assert links.equals(pickle.loads(pickle.dumps(one)).missing_links(1000))


@pytest.mark.parametrize(
    ("graph", "absent"),
    [
        (sk.Graph([], 1), 0),
        (sk.Graph([], 4), 6),
        (sk.Graph([(0, 1)]), 0),
        (sk.Graph([(0, 1)], directed=True), 1),
        (sk.Graph([(0, 2)], sides=[0, 0, 1], weights=[2]), 1),
        (sk.Graph([(0, 2), (2, 1)], sides=[0, 0, 1], directed=True), 2),
        (sk.Graph([(0, leaf) for leaf in range(1, 6)]), 10),
        (cliques(6), 0),
    ],
)
def test_links_of_degenerate_graphs(graph, absent):
    result = fit(graph)
    links = result.missing_links(100)
    assert len(links) == absent
    assert links["probability"].between(0, 1).all()
    assert result.predict([], shared_neighbours=True).shape == (0,)


@pytest.mark.parametrize("directed", [False, True])
def test_paths_are_those_of_the_graph_without_the_pair(directed):
    network = networkx.gnp_random_graph(14, 0.35, seed=SEED, directed=directed)
    pairs = np.argwhere(~np.eye(14, dtype=bool))
    counts, weights = Paths(sk.as_graph(network)).describe(pairs)
    for (a, b), count, weight in zip(pairs.tolist(), counts, weights, strict=True):
        rest = networkx.restricted_view(network, [], [(a, b)])
        joined = rest.to_undirected()
        middles = [path[1:-1] for path in networkx.all_simple_paths(joined, a, b, 3)]
        for length in 1, 2:
            degrees = [[joined.degree[v] for v in m] for m in middles if len(m) == length]
            assert weight[length - 1] == pytest.approx(sum(1 / np.prod(d) for d in degrees))
        assert count[0] == len(networkx.common_neighbors(joined, a, b))
        if directed:
            assert count[1:].tolist() == [rest.out_degree[a], rest.in_degree[b], a in rest[b]]
            onward = sum(1 / rest.degree[v] for v in rest[a] if b in rest[v])
            assert weight[4] == pytest.approx(onward)
        else:
            assert count[1:].tolist() == sorted([rest.degree[a], rest.degree[b]])


def test_sampled_paths_of_three_are_right_on_average():
    graph, pairs, _ = planted(300, 0.5, 0.3, spread=1)
    matrix = graph.to_numpy()
    absent, steps = pairs[matrix[*pairs.T] == 0][::10], matrix / np.maximum(graph.degrees, 1)
    exact = (steps @ steps @ matrix)[*absent.T]
    estimated = _core.paths.of_three(graph._core, absent)
    assert estimated.sum() == pytest.approx(exact.sum(), rel=0.02)
    assert np.corrcoef(estimated, exact)[0, 1] > 0.98


@pytest.mark.parametrize("kind", KINDS[:3])
def test_drawn_pairs_stand_for_all_absent_ones(kind):
    graph, pairs, _ = planted(300, 0.04, 0.01, kind, spread=1)
    paths = Paths(graph)
    drawn = distinct(paths.draw(30_000, np.random.default_rng(SEED)))
    stand_for = paths.stands_for(30_000, drawn, paths.describe(drawn)[1])
    assert stand_for.sum() == pytest.approx(len(pairs) - graph.n_edges, rel=0.03)


def test_hubs_do_not_make_the_search_for_pairs_quadratic():
    leaves = np.arange(2, 50_000)
    graph = sk.Graph(np.column_stack([np.repeat([0, 1], len(leaves)), np.tile(leaves, 2)]))
    assert _core.paths.closest(graph._core, 2, 1).tolist() == [[0, 1]]
    assert len(Paths(graph).describe(Paths(graph).closest(1000))[0]) == 1000


def test_regression_finds_known_slopes_and_a_ceiling():
    random = np.random.default_rng(SEED)
    offsets, columns = random.normal(size=40_000), random.normal(size=(40_000, 2))
    positive = random.random(40_000) < 0.8 * expit(offsets + 1 + 3 * columns[:, 0])
    found = Logistic.learn(offsets, columns, positive, np.ones(40_000))
    assert [found.intercept, *found.slopes] == pytest.approx([1, 3, 0], abs=0.2)
    assert found.ceiling == 0.8


@pytest.mark.parametrize("corrected", [True, False])
def test_intervals_within_a_side_are_zero(corrected):
    result = fit(planted(320, 0.3, 0.05, "bipartite")[0], degree_corrected=corrected)
    low, high = result.probability_intervals()
    same = result.block_sides[:, None] == result.block_sides
    assert not low[same].any()
    assert not high[same].any()
    assert ((low < result.model.probabilities) & (result.model.probabilities < high))[~same].all()


@pytest.mark.parametrize("level", [0, 0.5, 0.95, 1])
def test_intervals_of_full_empty_and_pairless_cells(level):
    problem = fit(cliques(30, 30, 1))._posterior.problem
    labels = np.repeat([0, 1, 3], [30, 30, 1])
    for score in problem.score, replace(problem.score, kind="bayesian", beta1=1e-6, beta2=1e-6):
        means, variances = probabilities.moments(problem.changed(score=score), [labels] * 3, 4)
        low, high = probabilities.intervals(means, variances, level)
        assert ((low >= 0) & (low <= means) & (means <= high) & (high <= 1)).all()


def test_intervals_are_those_of_the_beta_distribution():
    exact = beta([[2, 300], [1e7, 2]], [[1e8, 40], [2, 1e8]])
    found = probabilities.intervals(exact.mean(), exact.var(), 0.9)
    assert np.array(found) == pytest.approx(np.array(exact.interval(0.9)), rel=1e-6)
    ends = np.array([[0.0, 1], [1, 0]])
    assert np.array_equal(probabilities.intervals(ends, 0 * ends, 0.9), [ends, ends])


def test_ctrl_c_stops_long_calls():
    means = np.random.default_rng(SEED).uniform(0.1, 0.9, (1500, 1500))
    with ctrl_c_stops_it():
        probabilities.intervals(means, 1e-6 * means, 0.95)
    graph, pairs, _ = planted(1000, 0.5, 0.5)
    with ctrl_c_stops_it():
        _core.paths.of_three(graph._core, pairs)
