"""What a fit makes of several searches, and of several runs of belief propagation."""

import networkx
import numpy as np
import pytest

import sbmkit as sk
from planted import by_share, draw, same_block
from sbmkit import _core
from sbmkit.inference.fitting import consensus, crossing, modes
from sbmkit.inference.fitting.beliefs import WeakBlocks
from sbmkit.inference.fitting.problem import Problem, Score
from sbmkit.inference.fitting.restarts import with_restarts


def test_shared_pieces_are_what_all_partitions_keep_together():
    partitions = np.random.default_rng(1).integers(4, size=(3, 120))
    pieces = crossing.shared_pieces(*partitions)
    in_all = (partitions[:, :, None] == partitions[:, None]).all(axis=0)
    together, has_company = pieces[:, None] == pieces, in_all.sum(axis=1) > 1
    assert 0 < has_company.sum() < 120
    assert np.array_equal(
        together[has_company][:, has_company], in_all[has_company][:, has_company]
    )
    assert (together.sum(axis=1) > 1).all()
    assert (partitions[0][:, None] == partitions[0])[together].all()


def test_crossing_joins_the_parts_that_different_runs_got_right():
    graph, truth = draw(by_share([30] * 8, 14, 0.8), 1)
    problem = Problem(graph, Score("learnt"), 1)
    parents = [modes.scored(problem, np.clip(truth, *ends)) for ends in ((0, 4), (3, 7))]
    # Without effort there are no kicks or reheating, and only one round of splits at a time.
    best, other = crossing.with_best_crossed(problem, (1, 240), parents, effort=0)
    assert best.n_blocks == 8
    assert best.log_joint >= modes.scored(problem, truth).log_joint - 1e-6
    assert other is min(parents, key=lambda mode: mode.log_joint)


def test_brief_searches_and_their_crossing_do_as_well_as_full_ones():
    graph = sk.as_graph(networkx.random_geometric_graph(400, 0.09, seed=1))
    problem = Problem(graph, Score("learnt"), 1)
    full = modes.search(problem, (1, 400), effort=1, runs=range(3))
    assert sk.fit(graph, seed=2).log_joint > np.median([mode.log_joint for mode in full])


@pytest.mark.parametrize("sizes", [[10] * 5, [40] * 50, [40] * 80])
def test_one_search_is_enough_for_clear_blocks(sizes):
    graph, truth = draw(sk.SBM.planted(sizes, p_in=0.9, p_out=0.5 / sum(sizes)), 1)
    result = sk.fit(graph, seed=1)
    assert result.agreement.runs == 1
    assert result.converged
    assert same_block(result.labels, truth).all()


def test_frozen_nodes_do_not_make_blocks_clear_where_merges_are_in_doubt():
    """Which two triangles of a ring share a block is arbitrary, though no node wants to move."""
    graph = sk.as_graph(networkx.ring_of_cliques(150, 3))
    problem = Problem(graph, Score("learnt"), 1)
    found = modes.search(problem, (1, 450), effort=1, runs=range(3), plan=_core.fit.Plan.brief())
    best = modes.best_of(found)
    assert all(mode.log_joint > best.log_joint - 1e-6 for mode in found if mode.clear)


def test_a_block_that_few_runs_have_is_no_group():
    graph, truth = draw(by_share([30] * 6, 14, 0.8), 1)
    with_a_stray = np.where(np.arange(180) == 0, 6, truth)
    problem, runs = Problem(graph, Score("learnt"), 1), [with_a_stray, *[truth] * 3]
    assert consensus.find(problem, runs, least_certainty=0.95) is None
    groups = consensus.find(problem, runs, least_certainty=0.3)
    assert groups.beliefs.n_blocks == 6
    assert same_block(groups.beliefs.likeliest, truth).mean() > 0.98


def beliefs_in(labels, log_odds):
    return WeakBlocks(0.01 + 0.97 * np.eye(3)[labels], np.ones((3, 3)), log_odds)


@pytest.mark.parametrize(("rival_odds", "certainty"), [(95, (0.98 + 0.01) / 2), (50, 0.98)])
def test_rival_fixed_points_share_the_beliefs_unless_they_have_failed(rival_odds, certainty):
    labels, disputed = np.arange(90) % 3, np.arange(90) < 30
    best = beliefs_in(labels, 100)
    rival = beliefs_in((labels + 1 + disputed) % 3, rival_odds)
    problem = Problem(sk.Graph([(0, 1)], 90), Score("learnt"))
    found = with_restarts(problem, best, lambda _problem, _best, run: None if run else rival)
    assert found.marginals.max(axis=1) == pytest.approx(np.where(disputed, certainty, 0.98))
    assert found.has_rivals == (certainty < 0.9)
