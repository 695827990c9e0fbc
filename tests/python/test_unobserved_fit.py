"""A fit counts unobserved pairs as neither edges nor absences, and fills them in."""

import numpy as np
import pytest
from scipy.special import betaln

import sbmkit as sk
from sbmkit.inference.fitting import grouping

BLOCKS = np.arange(180) % 3
COMMUNITIES = 0.04 + 0.36 * np.eye(3)
CYCLE = [[0.2, 0.4, 0.02], [0.02, 0.2, 0.4], [0.4, 0.02, 0.2]]


def drawn(chances, blocks=BLOCKS, directed=False, seed=0):
    """A whole adjacency matrix."""
    table = np.asarray(chances)[np.ix_(blocks, blocks)]
    joined = np.random.default_rng(seed).random(table.shape) < table
    np.fill_diagonal(joined, False)
    return joined if directed else np.triu(joined) | np.triu(joined).T


def seen(joined, hidden, directed=False, **options):
    pairs = ~np.eye(len(joined), dtype=bool)
    pairs = pairs if directed else np.triu(pairs)
    edges, unobserved = np.argwhere(joined & ~hidden & pairs), np.argwhere(hidden & pairs)
    return sk.Graph(edges, len(joined), directed=directed, unobserved=unobserved, **options)


def silent_pairs(rates, directed=False, seed=1):
    silent = np.random.default_rng(seed).random(len(rates)) < rates
    return np.outer(silent, silent | directed)


def mask(name, n, directed):
    random, nodes = np.random.default_rng(2), np.arange(n)
    rates = random.random(n)
    return {
        "nonrespondents": silent_pairs(np.full(n, 0.5), directed),
        "uneven": random.random((n, n)) < np.outer(rates, rates),
        "rectangle": np.outer(nodes < n // 3, nodes >= n // 2),
        "band": np.abs(nodes[:, None] - nodes) > n // 3,
    }[name]


def share_predicted(result, joined, **options):
    pairs = result.graph.unobserved
    return result.predict(pairs, **options).sum() / joined[tuple(pairs.T)].sum()


@pytest.mark.parametrize("corrected", [True, False])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["nonrespondents", "uneven", "rectangle", "band"])
def test_a_mask_is_no_structure(name, directed, corrected):
    joined = drawn([[0.35]], np.zeros(160, int), directed)
    graph = seen(joined, mask(name, 160, directed), directed)
    result = sk.fit(graph, degree_corrected=corrected, runs=1, seed=1)
    assert not result.structured
    assert result.model.probabilities[0, 0] == pytest.approx(0.35, abs=0.03)
    assert share_predicted(result, joined) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("corrected", [True, False])
def test_blocks_do_not_follow_who_responded(corrected):
    chances = COMMUNITIES + np.diag([0.3, 0, 0.1])
    joined = drawn(chances)
    graph = seen(joined, silent_pairs(np.array([0.2, 0.5, 0.7])[BLOCKS]))
    result = sk.fit(graph, degree_corrected=corrected, seed=1)
    assert sk.metrics.ami(result.labels, BLOCKS) > 0.9
    order = [np.bincount(result.labels[block == BLOCKS]).argmax() for block in range(3)]
    assert result.model.probabilities[np.ix_(order, order)] == pytest.approx(chances, abs=0.06)
    assert share_predicted(result, joined) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("corrected", [True, False])
def test_nonrespondents_stay_in_blocks_that_arcs_pass_through(corrected):
    joined = drawn(CYCLE, directed=True)
    graph = seen(joined, silent_pairs(np.full(180, 0.4), True), True)
    result = sk.fit(graph, degree_corrected=corrected, runs=2, seed=1)
    assert sk.metrics.ami(result.labels, BLOCKS) > 0.9
    expected = np.array(CYCLE)[tuple(BLOCKS[graph.unobserved].T)]
    assert np.abs(result.predict(graph.unobserved) - expected).mean() < 0.05


def test_nonrespondents_in_a_block_that_mostly_sends_are_taken_to_send():
    chances, blocks = np.array([[0.3, 0.4], [0.01, 0.3]]), np.arange(120) % 2
    joined = drawn(chances, blocks, directed=True)
    graph = seen(joined, silent_pairs(np.full(120, 0.3), True), True)
    result = sk.fit(graph, runs=2, seed=1)
    for block in 0, 1:
        arcs = graph.unobserved[blocks[graph.unobserved[:, 0]] == block]
        assert result.predict(arcs).mean() == pytest.approx(chances[block].mean(), rel=0.25)


def test_an_unobserved_arc_follows_its_observed_reverse():
    mutual = drawn([[0.2]], np.zeros(80, int))
    joined = mutual & (np.random.default_rng(3).random((80, 80)) < 0.8)
    graph = seen(joined, silent_pairs(np.full(80, 0.2), True), True)
    arcs = graph.unobserved[~np.isin(graph.unobserved[:, 1], graph.nonrespondents)]
    returned = joined[arcs[:, 1], arcs[:, 0]]
    result = sk.fit(graph, n_blocks=1, seed=1)
    for with_paths in False, True:
        chances = result.predict(arcs, shared_neighbours=with_paths)
        assert chances[returned].mean() == pytest.approx(0.8, abs=0.1)
        assert chances[~returned].mean() == pytest.approx(0.2 * 0.8 * 0.2 / 0.84, abs=0.02)


def test_weights_and_sides_are_fitted_on_the_observed_pairs():
    sides = np.arange(180) >= 75
    joined = drawn(COMMUNITIES) & (sides[:, None] != sides)
    hidden = (silent_pairs(np.full(180, 0.3)) | mask("uneven", 180, False)) & (
        sides[:, None] != sides
    )
    edges = seen(joined, hidden).edges
    weights = 1 + np.random.default_rng(4).poisson(2 + 6 * np.equal(*BLOCKS[edges].T))
    result = sk.fit(seen(joined, hidden, sides=sides, weights=weights), seed=1)
    assert sk.metrics.ami(result.labels, 2 * BLOCKS + sides) > 0.9
    assert share_predicted(result, joined) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("name", ["nonrespondents", "uneven"])
def test_belief_propagation_finds_weak_blocks_under_a_mask(name):
    blocks = np.arange(900) % 2
    graph = seen(drawn([[0.021, 0.008], [0.008, 0.021]], blocks), mask(name, 900, False))
    result = sk.fit(graph, seed=1)
    assert result.n_blocks == 2
    assert result._propagated
    assert np.sort(result.model.probabilities.ravel()) == pytest.approx(
        [0.008, 0.008, 0.021, 0.021], rel=0.2
    )
    right = np.mean(result.labels == blocks)
    assert result.certainty.mean() == pytest.approx(max(right, 1 - right), abs=0.05)


def test_the_papers_score_counts_only_observed_pairs():
    joined, hidden = drawn(COMMUNITIES), mask("band", 180, False)
    result = sk.fit(seen(joined, hidden), degree_corrected=False, seed=1)

    def log_likelihood(pairs):
        members = np.eye(result.n_blocks)[result.mode]
        pairs = pairs & ~np.eye(180, dtype=bool)
        halves = 1 + np.eye(result.n_blocks)
        edges, gaps = (
            members.T @ (pairs & x) @ members / halves
            for x in (joined & ~hidden, ~(joined & ~hidden))
        )
        return np.triu(betaln(edges + 0.5, gaps + 0.5) - betaln(0.5, 0.5)).sum()

    as_absent = sk.log_joint(sk.Graph(result.graph.edges, 180), result.mode)
    assert result.log_joint - as_absent == pytest.approx(
        log_likelihood(~hidden) - log_likelihood(hidden | True)
    )


def test_one_unobserved_pair_changes_almost_nothing():
    joined = drawn(COMMUNITIES)
    hidden = np.zeros_like(joined)
    hidden[0, np.flatnonzero(~joined[0])[-1]] = True
    masked, plain = (sk.fit(seen(joined, x), seed=1) for x in (hidden, hidden & False))
    assert np.array_equal(masked.labels, plain.labels)
    assert masked.description_length == pytest.approx(plain.description_length, abs=1.5)
    pairs = np.argwhere(np.triu(joined))[::20]
    assert masked.predict(pairs) == pytest.approx(plain.predict(pairs), rel=0.1)


@pytest.mark.parametrize("corrected", [True, False])
@pytest.mark.parametrize("directed", [False, True])
def test_simulated_networks_are_observed_as_the_data_were(directed, corrected):
    hidden = silent_pairs(np.full(60, 0.3), directed) | mask("uneven", 60, directed)
    graph = seen(drawn(COMMUNITIES, BLOCKS[:60], directed), hidden, directed)
    copy = sk.fit(graph, n_blocks=3, degree_corrected=corrected, seed=1).simulate(seed=2)
    assert np.array_equal(copy.unobserved, graph.unobserved)
    assert not hidden[tuple(copy.edges.T)].any()
    assert not np.array_equal(copy.edges, graph.edges)
    assert np.array_equal(copy.degrees, graph.degrees) == corrected


def test_missing_links_include_unobserved_pairs_and_learn_nothing_from_them():
    joined = drawn(0.04 + 0.56 * np.eye(3), BLOCKS[:90])
    hidden = silent_pairs(np.full(90, 0.5))
    result = sk.fit(seen(joined, hidden), seed=1)
    assert share_predicted(result, joined, shared_neighbours=True) == pytest.approx(1, abs=0.3)
    table = result.missing_links(top=500)
    assert np.array_equal(table["unobserved"], hidden[table["source"], table["target"]])
    assert table["unobserved"].any()


def test_unobserved_cells_make_no_blocks_akin():
    blocks = np.arange(300) // 30
    joined = drawn(0.15 + 0.6 * np.eye(10), blocks)
    graph = seen(joined, np.outer(blocks < 4, blocks >= 6))
    assert grouping.has_kinship(sk.Graph(graph.edges, 300), blocks)
    assert not grouping.has_kinship(graph, blocks)
    flows = grouping.flows(graph, blocks, None)
    assert (flows + flows.T)[0, 9] == pytest.approx(900 * graph.density)


def test_less_is_seen_of_weak_blocks_where_fewer_pairs_are():
    joined = drawn([[0.3]], np.zeros(200, int))
    hidden = np.random.default_rng(5).random((200, 200)) < 0.75
    masked, whole = (
        sk.fit(seen(joined, x), n_blocks=1, method="greedy", seed=1)
        for x in (hidden, hidden & False)
    )
    assert masked.unseen_contrast == pytest.approx(2 * whole.unseen_contrast, rel=0.05)


def test_billions_of_pairs_between_nonrespondents_cost_nothing():
    model = sk.SBM([100_000] * 2, [[1e-4, 1e-6], [1e-6, 1e-4]])
    edges, silent = model.sample(seed=1).edges, np.arange(0, model.n_nodes, 2)
    graph = sk.Graph(edges[(edges % 2).any(axis=1)], model.n_nodes, nonrespondents=silent)
    assert graph.n_unobserved > 4e9
    by_response = np.arange(model.n_nodes) % 2
    lengths = [
        sk.description_length(graph, x) for x in (model.labels, 0 * by_response, by_response)
    ]
    assert lengths == sorted(lengths)


@pytest.mark.parametrize("corrected", [True, False])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("edges", [[], [(0, 1)], [(0, 1), (0, 2), (0, 3), (0, 4)]])
def test_hardly_anything_observed(edges, directed, corrected):
    silent = range(bool(edges), 5)
    graph = sk.Graph(edges, 5, directed=directed, nonrespondents=list(silent))
    result = sk.fit(graph, degree_corrected=corrected, seed=1)
    chances = result.predict(graph.unobserved), result.missing_links()["probability"]
    assert not result.structured
    assert np.isfinite(result.description_length)
    assert all(((each >= 0) & (each <= 1)).all() for each in chances)
    assert "nan" not in str(result)
