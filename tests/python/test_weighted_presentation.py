"""Tables, summaries, checks and pictures speak of weight, and of observed pairs alone."""

import itertools

import networkx
import numpy as np
import pandas
import pytest
from matplotlib.figure import Figure

import sbmkit as sk
from sbmkit.inference.outline import levels_of
from sbmkit.inference.result import Beliefs, Result
from sbmkit.inference.statistics import statistics
from sbmkit.plot.matrix import cell_means


def partitioned(graph, labels):
    beliefs = Beliefs.certain(np.asarray(labels), max(labels) + 1)
    return Result(graph=graph, method="given", seed=0, beliefs=beliefs)


def drawn(plot, result):
    return plot(result, ax=Figure().subplots())


def legend(ax):
    texts = [ax.get_legend().get_title(), *ax.get_legend().get_texts()]
    return " ".join(text.get_text().replace("\n", " ") for text in texts)


def half_seen(directed, bipartite):
    """A weighted graph, its labels, and its matrix with NaN for the unobserved pairs."""
    rng, labels = np.random.default_rng(3), np.repeat(range(4), [5, 7, 6, 6])
    sides = labels // 2 if bipartite else None
    every = (itertools.permutations if directed else itertools.combinations)(range(24), 2)
    pairs = np.array([(i, j) for i, j in every if sides is None or sides[i] != sides[j]])
    kind = {"directed": directed, "sides": sides, "nonrespondents": [0, 1, 6, 13, 20]}
    kind["unobserved"] = pairs[rng.random(len(pairs)) < 0.1]
    seen = pairs[~sk.Graph([], 24, **kind)._unobserved.contains(pairs)]
    edges = seen[rng.random(len(seen)) < 0.4]
    graph = sk.Graph(edges, 24, weights=rng.random(len(edges)), **kind)
    possible = ~np.eye(24, dtype=bool) if sides is None else sides[:, None] != sides
    return graph, labels, graph.to_numpy(), possible


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("bipartite", [False, True])
def test_tables_and_cells_are_means_over_the_observed_pairs(directed, bipartite):
    graph, labels, matrix, possible = half_seen(directed, bipartite)
    table = partitioned(graph, labels).block_table()
    means = cell_means(graph, np.stack([labels, labels]), (4, 4), not directed)[0]
    filled = np.where(possible, matrix, 0)
    for r, s in itertools.product(range(4), repeat=2):
        if (cells := np.outer(labels == r, labels == s) & possible).any():
            assert means[r, s] == pytest.approx(np.nanmean(matrix[cells]))
            filled[cells] = means[r, s]
    strengths = filled.sum(axis=1) + directed * filled.sum(axis=0)
    for block, row in table.iterrows():
        own = labels == block
        outside = matrix[possible & (own[:, None] != own)]
        assert row.density_out == pytest.approx((outside[~np.isnan(outside)] > 0).mean())
        if not bipartite:
            inside = matrix[possible & np.outer(own, own)]
            assert row.density_inside == pytest.approx((inside[~np.isnan(inside)] > 0).mean())
        assert row.mean_strength == pytest.approx(strengths[own].mean())
        at_nodes = np.concatenate([matrix[own][possible[own]], matrix.T[own][possible[own]]])
        assert row.share_unobserved == pytest.approx(np.isnan(at_nodes).mean())


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("bipartite", [False, True])
def test_pictures_mark_what_was_not_observed(directed, bipartite):
    graph, labels, matrix, _ = half_seen(directed, bipartite)
    result, unseen = partitioned(graph, labels), np.isnan(matrix)
    ax = drawn(sk.plot.adjacency, result)
    assert (
        ax.images[1].get_array().count()
        == ((unseen & unseen.T)[:12] if bipartite else unseen).sum()
    )
    assert "unobserved" in legend(ax)
    assert "nonrespondent unobserved pair" in legend(drawn(sk.plot.network, result))
    assert f"with {graph.n_unobserved} pairs unobserved" in result.summary()


def test_blocks_with_no_observed_pair_between_them_are_not_shown_as_apart():
    graph = sk.Graph([(0, 4), (2, 5), (4, 5)], nonrespondents=[0, 1, 2, 3])
    assert "no pair observed" in legend(
        drawn(sk.plot.block_graph, partitioned(graph, [0, 0, 1, 1, 2, 2]))
    )


def test_a_complete_network_is_told_by_its_weights_and_not_its_sizes():
    labels = np.repeat(range(3), [4, 5, 20])
    means = np.array([[0.9, 0.6, 0.1], [0.6, 0.8, -0.2], [0.1, -0.2, 0.3]])
    matrix = means[labels][:, labels] * (1 - np.eye(29))
    result = partitioned(sk.as_graph(matrix), labels)
    columns = result._summary().columns
    assert "degree" not in columns
    assert columns["strength"] == [f"{matrix[node].sum():.3g}" for node in (0, 4, 9)]
    assert columns["heaviest tie"] == ["0.6 with 1", "0.6 with 0", "-0.2 with 1"]
    assert "mean weight of a pair, up to 0.6. Dashed" in legend(drawn(sk.plot.block_graph, result))
    assert "each node's 4 heaviest" in legend(drawn(sk.plot.network, result))


def test_the_words_that_mark_a_topic_lead_it():
    words = ["the", "rare", "atom", "of", "gene"]
    counts = np.array([[30, 1, 20, 25, 0], [30, 1, 0, 25, 20]]).repeat(2, axis=0)
    graph = sk.as_graph(pandas.DataFrame(counts, list("abcd"), words))
    leaders = levels_of(partitioned(graph, [0, 0, 1, 1, 2, 2, 2, 3, 3]))[0].leaders(1)
    assert [words[leaders[block][0] - 4] for block in (2, 3)] == ["atom", "gene"]


def test_the_statistics_of_directions_and_weights_agree_with_networkx():
    graph, labels, *_ = half_seen(True, False)
    whole = sk.Graph(graph.edges, 24, directed=True, weights=graph.weights)
    found, network = statistics(whole, labels, whole), whole.to_networkx()
    assert found["reciprocity"] == pytest.approx(networkx.reciprocity(network))
    strengths = [strength for _, strength in network.degree(weight="weight")]
    assert found["spread of strengths"] == pytest.approx(np.std(strengths))
    shares = [network.out_degree(node) / degree for node, degree in network.degree]
    assert found["spread of out-shares"] == pytest.approx(np.std(shares))
    asked = sk.Graph([(0, 1), (1, 0), (0, 2)], directed=True, nonrespondents=[2])
    assert statistics(asked, np.zeros(3, dtype=int), asked)["reciprocity"] == 1


def test_the_check_of_a_complete_network_has_only_statistics_that_vary():
    rng = np.random.default_rng(0)
    places = rng.random(40)
    matrix = np.exp(-abs(places[:, None] - places)) - np.eye(40)
    result = sk.fit(matrix, n_blocks=1, weight_model="lognormal", runs=1, seed=1, threads=1)
    table = result.check(seed=1).table
    assert (table["low"] < table["high"]).all()
    assert not any("degree" in name for name in table.index)
    assert table.loc["weighted triangles", "missed"]
