"""The default fit, on graphs that the paper's model does not draw."""

import networkx
import numpy as np
import pytest

import sbmkit as sk
from planted import KARATE, accuracy, by_share, cliques, draw, heavy_tailed, with_hubs


def assert_one_answer(result):
    blocks = list(range(result.n_blocks))
    assert np.unique(result.labels).tolist() == np.unique(result.mode).tolist() == blocks
    assert result.evidence.n_blocks == result.n_blocks
    assert result.model.sizes.tolist() == np.bincount(result.labels).tolist()
    length = sk.description_length(result.graph, result.mode, score=result.score)
    assert result.description_length == pytest.approx(length)


@pytest.mark.parametrize(
    ("graph", "truth"),
    [
        (sk.Graph(list(networkx.ring_of_cliques(200, 6).edges)), np.arange(1200) // 6),
        (sk.Graph(list(networkx.ring_of_cliques(30, 5).edges)), np.arange(150) // 5),
        (sk.Graph(list(networkx.ring_of_cliques(30, 3).edges)), np.arange(90) // 3),
        (cliques(*[5] * 30), np.arange(150) // 5),
        draw(by_share([50] * 100, 20, 0.8), 1),
    ],
    ids=["ring", "short ring", "triangles", "cliques", "planted"],
)
def test_there_is_no_resolution_limit(graph, truth):
    result = sk.fit(graph, seed=1)
    assert sk.metrics.ami(result.labels, truth) == pytest.approx(1)
    assert_one_answer(result)


def test_a_fit_may_have_more_blocks_than_a_model():
    result = sk.fit(sk.Graph(list(networkx.ring_of_cliques(10_500, 6).edges)), seed=1)
    assert result.n_blocks == 10_500
    assert "10,500 blocks" in result.summary()
    with pytest.raises(ValueError, match="at most 10,000 blocks"):
        result.model.sample()


@pytest.mark.parametrize("exponent", [2.3, 2.6, 3])
def test_communities_are_not_split_by_degree(exponent):
    graph, truth = heavy_tailed(3000, 16, exponent, 1, crossing=0.15)
    result = sk.fit(graph, seed=1)
    assert (result.n_blocks, result.degree_corrected) == (2, True)
    assert accuracy(result.labels, truth) > 0.96
    assert_one_answer(result)


@pytest.mark.parametrize("link", ["logistic", "erased"])
def test_communities_with_hubs_get_their_number(link):
    graphs = (with_hubs(1500, count, 24, 0.8, 2.3, link, count)[0] for count in range(3, 8))
    counts = [sk.fit(graph, degree_corrected=True, seed=1).n_blocks for graph in graphs]
    assert np.count_nonzero(np.equal(counts, range(3, 8))) >= 4


def test_the_default_is_one_model():
    graph = draw(by_share([200, 200], 16, 0.85), 1)[0]
    default, corrected = (sk.fit(graph, degree_corrected=d, seed=1) for d in (None, True))
    assert (default.score, default.degree_corrected) == ("learnt", True)
    assert np.array_equal(default.marginals, corrected.marginals)


@pytest.mark.parametrize("seed", range(3))
def test_many_weak_blocks_are_not_poured_into_one(seed):
    graph, truth = draw(by_share([30] * 30, 12, 0.42), seed)
    result = sk.fit(graph, seed=seed)
    assert result.description_length < sk.description_length(graph, truth)
    assert sk.metrics.ami(result.labels, truth) > 0.75


@pytest.mark.parametrize(
    "other",
    [networkx.grid_2d_graph(15, 15), networkx.gnp_random_graph(100, 0.5, seed=1)],
    ids=["grid", "dense"],
)
@pytest.mark.parametrize("size", [8, 30])
def test_an_isolated_clique_stays_whole(other, size):
    labels = sk.fit(networkx.disjoint_union(networkx.complete_graph(size), other), seed=1).labels
    assert np.flatnonzero(labels == labels[0]).tolist() == list(range(size))


def test_degrees_help_to_place_nodes_in_unequal_blocks():
    model = sk.SBM.planted([200, 800], p_in=0.035, p_out=0.012)
    graph, truth = draw(model, 1)
    informed = accuracy(sk.infer(graph, model, seed=1).labels, truth)
    assert accuracy(sk.fit(graph, seed=1).labels, truth) > informed - 0.01


def test_predictions_hold_at_any_density():
    for inside, between in (0.9, 0.7), (0.1, 0.01):
        result = sk.fit(
            sk.SBM.planted([100, 100], p_in=inside, p_out=between).sample(seed=1), seed=1
        )
        chances = [
            result.predict([(node, node + step) for node in range(50)]) for step in (50, 100)
        ]
        assert np.mean(chances, axis=1) == pytest.approx([inside, between], abs=0.025)


def test_great_hubs_do_not_hide_communities():
    graph, truth = heavy_tailed(3000, 16, 2.1, 1, crossing=0.2)
    result = sk.fit(graph, seed=1)
    assert (result.structured, result.n_blocks) == (True, 2)
    assert accuracy(result.labels, truth) > 0.9


def test_nodes_that_fit_badly_make_no_block():
    graph, _ = draw(by_share([400] * 30, 12, 0.5), 1)
    assert sk.fit(graph, seed=1).n_blocks == 30


def test_dense_blocks_are_found():
    graph, truth = draw(sk.SBM.planted([100, 100], p_in=0.9, p_out=0.7), 1)
    assert accuracy(sk.fit(graph, seed=1).labels, truth) == 1


def test_isolated_nodes_hide_no_communities():
    model = sk.SBM([250, 250, 9500], [[0.06, 0.01, 0], [0.01, 0.06, 0], [0, 0, 0]])
    result = sk.fit(model.sample(seed=1), seed=1)
    assert accuracy(result.labels[:500], model.labels[:500]) > 0.98


@pytest.mark.parametrize("seed", range(3))
def test_the_karate_club_has_its_factions(seed):
    result = sk.fit(KARATE, seed=seed)
    factions = sk.read_labels(KARATE.with_name("karate-factions.csv"))
    assert (result.structured, result.evidence.basis) == (True, "partition")
    assert accuracy(result.coarsen(2).labels, list(factions.values())) > 0.94
    assert_one_answer(result)


@pytest.mark.parametrize(("n", "exponent"), [(60, 2.5), (400, 2.1), (2000, 2.3), (2000, 3)])
def test_degrees_alone_are_no_structure(n, exponent):
    results = [sk.fit(heavy_tailed(n, 6, exponent, seed)[0], seed=seed) for seed in range(8)]
    # One false alarm among eight is rare, and two are next to impossible.
    quiet = [result for result in results if not result.structured]
    assert len(quiet) >= 7
    for result in quiet:
        assert result.n_blocks == 1
        assert_one_answer(result)
    assert "degree_corrected=False" in quiet[0].summary()
    assert sk.fit(quiet[0].graph, degree_corrected=False, seed=1, runs=1).structured


@pytest.mark.parametrize(
    "graph",
    [sk.Graph([(0, 1)]), sk.Graph([], 1), sk.Graph([], 5), cliques(12), networkx.star_graph(30)],
    ids=["edge", "node", "empty", "complete", "star"],
)
@pytest.mark.parametrize("corrected", [None, True])
def test_degenerate_graphs_have_only_their_degrees(graph, corrected):
    result = sk.fit(graph, degree_corrected=corrected, seed=1)
    assert (result.structured, result.n_blocks) == (False, 1)
    assert_one_answer(result)
    assert "nan" not in result.summary() + repr(result.check(seed=1))
    count = min(3, result.graph.n_nodes)
    assert sk.fit(graph, degree_corrected=corrected, n_blocks=count, seed=1).n_blocks == count
