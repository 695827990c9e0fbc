"""The groups that independent runs find alike."""

import pickle

import networkx
import numpy as np
import pytest

import sbmkit as sk
from planted import by_share, draw, same_block, shuffled
from sbmkit.inference.fitting import grouping
from sbmkit.report.methods import methods

SIZE = 240


def camps(n_camps, partner, seed, *, n_isolated=0, reach=12, **kinds):
    """Each camp is a ring, which blocks tile differently in each run. Nodes link to nearby places
    on the ring of their camp's partner, and a few times to anyone."""
    random = np.random.default_rng(seed)
    sources = np.repeat(np.arange(n_camps * SIZE), 6)
    places = (sources + random.integers(-reach, reach + 1, len(sources))) % SIZE
    homes = np.array(partner)[sources // SIZE]
    strays = random.random(len(sources)) < 0.03
    targets = np.where(strays, random.integers(n_camps, size=len(sources)), homes) * SIZE + places
    edges = np.column_stack([sources, targets])[sources != targets]
    return sk.Graph(edges, n_camps * SIZE + n_isolated, **kinds), np.arange(n_camps * SIZE) // SIZE


def words(result):
    return " ".join(result.summary().split())


@pytest.fixture(scope="module")
def nested():
    """Three wide rings, and 20 nodes without edges."""
    graph, truth = camps(3, [0, 1, 2], 1, n_isolated=20, reach=50)
    return sk.fit(graph, seed=1), truth


def test_blocks_that_differ_between_runs_give_their_camps(nested):
    result, truth = nested
    groups = result.consensus()
    assert not result.converged
    assert result.n_blocks > 6
    assert sk.metrics.ami(groups.labels[:-20], truth) > 0.95
    assert groups.consensus() is groups
    assert groups.evidence == result.evidence
    assert groups.merged_from == result.n_blocks
    assert np.allclose(groups.marginals.sum(axis=1), 1)
    assert np.allclose(groups.marginals.max(axis=1), groups.certainty)


def test_nodes_without_edges_are_in_no_group(nested):
    result, _ = nested
    groups, alone = result.consensus(), list(range(720, 740))
    assert result.isolated == groups.members()[-1] == alone
    assert groups.n_blocks == 4
    assert not groups.marginals[:-20, 3].any()
    assert np.array_equal(groups.samples(4, seed=1) == 3, np.tile(groups.labels == 3, (4, 1)))
    assert groups.coarsen(3).members()[-1] == alone
    for shown in result, result.coarsen(3):
        rows = shown.summary().split("\n\n")[2].splitlines()[1:]
        assert sum(int(row.split()[1]) for row in rows) == 720
        assert "20 nodes have no edge" in words(shown)


def test_the_groups_lead_the_summary_the_methods_and_the_table(nested, tmp_path):
    result, _ = nested
    assert result.summary().startswith(f"3 groups, from {result.n_blocks} blocks, in")
    paragraph = methods(result)[0]
    assert "We report 3 consensus groups" in paragraph
    assert "We left 20 nodes without edges out" in paragraph
    for text in words(result), paragraph:
        assert "share of independent runs" in text
        assert "posterior probability" not in text
    result.save(tmp_path / "nodes.csv")
    saved = sk.read_labels(tmp_path / "nodes.csv", column="consensus")
    assert saved == result.consensus().to_dict()


def test_a_consensus_offers_what_a_fit_does(nested):
    groups = nested[0].consensus()
    assert groups.simulate(seed=1).degrees.tolist() == groups.graph.degrees.tolist()
    low, high = groups.probability_intervals()
    assert np.all((low <= groups.model.probabilities) & (groups.model.probabilities <= high))
    assert groups.coassignment([(0, 100), (0, 400)]) == pytest.approx([1, 0], abs=0.2)
    assert groups.description_length == pytest.approx(
        sk.description_length(groups.graph, groups.mode)
    )
    again = pickle.loads(pickle.dumps(nested[0])).consensus()
    assert np.array_equal(again.marginals, groups.marginals)


def test_one_seed_gives_one_consensus_on_any_threads(nested):
    other = sk.fit(nested[0].graph, seed=1, threads=3).consensus()
    assert np.array_equal(other.marginals, nested[0].consensus().marginals)


@pytest.mark.parametrize("directed", [False, True])
def test_roles_are_not_merged_with_their_partners(directed):
    """The camps of a pair have no edges inside, so a modularity would join them."""
    graph, truth = camps(4, [1, 0, 3, 2], 1, directed=directed)
    groups = sk.fit(graph, seed=1).consensus()
    purity = groups.crosstab(truth).max(axis=1).sum() / len(truth)
    assert purity > 0.95


def test_the_groups_of_two_sides_repeat_and_keep_to_their_side():
    teams, departments = np.eye(24), np.kron(np.eye(3), np.ones((8, 8)))
    across = 0.003 + 0.07 * departments + 0.33 * teams
    model = sk.SBM([12] * 48, np.kron([[0, 1], [1, 0]], across))
    sides = np.append(model.labels // 24, [0, 1])
    graph = sk.Graph(model.sample(seed=1).edges, len(sides), sides=sides)
    groups = sk.fit(graph, seed=1).consensus()
    assert sk.metrics.ami(groups.labels[:-2], model.labels // 8) > 0.9
    assert np.array_equal(groups.block_sides[groups.labels], sides)
    assert groups.members()[-2:] == [[576], [577]]
    assert groups.summary().startswith("3 + 3 groups in")


@pytest.mark.parametrize("within", [0.42, 0.7])
def test_blocks_that_repeat_are_the_consensus(within):
    result = sk.fit(draw(by_share([40] * 12, 18, within), 1)[0], seed=1)
    assert result.consensus() is result
    assert np.array_equal(result.to_frame()["consensus"], result.labels)


def test_two_seeds_share_their_groups_on_a_real_network():
    novel = networkx.convert_node_labels_to_integers(networkx.les_miserables_graph())
    found = []
    for seed in 1, 2:
        graph, original = shuffled(np.array(novel.edges), np.arange(len(novel)), seed)
        found.append(sk.fit(graph, seed=seed).consensus().labels[np.argsort(original)])
    assert np.bincount(found[0]).max() < len(novel) / 2
    assert same_block(*found).mean() > 0.8


def test_the_likeness_of_communities_is_their_edges():
    flows = np.array([[20.0, 3, 1], [0, 15, 2], [0, 0, 30]])
    likeness = grouping.Likeness.of(sk.Graph([(0, 1)]), flows, np.zeros(3, dtype=int))
    ends = flows + flows.T
    assert likeness.observed == pytest.approx(ends)
    assert likeness.expected == pytest.approx(np.outer(ends.sum(0), ends.sum(0)) / ends.sum())


def test_grouping_reaches_the_best_of_all_groupings():
    gains = np.random.default_rng(1).normal(size=(7, 7))
    gains += gains.T
    everything = np.indices([7] * 6).reshape(6, -1).T
    everything = np.column_stack([np.zeros(len(everything), dtype=int), everything])

    def totals(groups):
        return ((groups[..., None] == groups[..., None, :]) * gains).sum(axis=(-1, -2))

    assert totals(sk._core.fit.group(gains, 8, 1)) == pytest.approx(totals(everything).max())
