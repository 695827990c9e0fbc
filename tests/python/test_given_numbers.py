"""Blocks keep the numbers that `init` and `fixed` give them, in all that a fit returns."""

import base64
import gzip
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import sbmkit as sk
from planted import by_ratio, by_share, draw, two_levels
from sbmkit.report import data
from sbmkit.report.palette import Palette

QUICK = {"seed": 1, "threads": 1, "runs": 1, "sweeps": 8}
GRAPH, TRUTH = draw(by_share([90] * 4, 16, 0.85), 1)
# Blocks 1 and 4 are skipped, and the blocks of each group of three lie apart.
NUMBERS = np.array([7, 0, 10, 3, 9, 5, 2, 8, 6])


@pytest.fixture(scope="module")
def pair():
    """One nested fit under the numbers of its tree and under given ones, and their mapping."""
    graph, truth = draw(two_levels(3, 3, 40, (14, 6, 0.2)), 1)
    plain = sk.fit(graph, init=[f"{x:02}" for x in NUMBERS[truth]], **QUICK)
    kept = sk.fit(graph, init=NUMBERS[truth], **QUICK)
    assert np.mean(kept.labels == NUMBERS[truth]) > 0.98
    assert len(plain.hierarchy) > 1
    numbers = np.zeros(9, dtype=int)
    numbers[plain.labels] = kept.labels
    return plain, kept, numbers


def test_only_the_numbers_differ(pair):
    plain, kept, numbers = pair
    kept = pickle.loads(pickle.dumps(kept))
    assert (kept.n_blocks, kept.members()[1], kept.members()[4]) == (11, [], [])
    assert np.array_equal(kept.labels, numbers[plain.labels])
    assert np.array_equal(kept.mode, numbers[plain.mode])
    assert kept.marginals[:, numbers] == pytest.approx(plain.marginals)
    assert np.array_equal(kept.hierarchy[1:], plain.hierarchy[1:])
    others = np.append(numbers, np.arange(11, 40))
    assert np.array_equal(kept.samples(3, seed=1), others[plain.samples(3, seed=1)])
    cells = np.ix_(numbers, numbers)
    assert kept.model.probabilities[cells] == pytest.approx(plain.model.probabilities, rel=0.01)
    assert kept.block_table().level_1[numbers].tolist() == plain.block_table().level_1.tolist()
    assert kept.simulate(seed=1).n_edges == kept.graph.n_edges


@pytest.mark.parametrize("count", [2, 3, 5])
def test_cuts_follow_the_tree(pair, count):
    plain, kept = (each.coarsen(count) for each in pair[:2])
    assert np.array_equal(kept.labels, plain.labels)
    assert kept.certainty == pytest.approx(plain.certainty)
    assert np.array_equal(kept.samples(2, seed=1), plain.samples(2, seed=1))


def test_a_cut_may_drop_only_an_empty_block(pair):
    assert sk.metrics.nmi(pair[1].coarsen(10).labels, pair[1].labels) == pytest.approx(1)


def test_summary_and_report_show_the_same_levels(pair):
    plain, kept, _ = pair
    assert kept.summary().startswith("9 blocks in a network")
    assert "The 9 blocks nest" in kept.summary()
    assert "not the number shown" not in " ".join(kept.summary().split())

    def levels(result):
        packed = data.parts(Palette.of(result), None, 0).views[0]
        return json.loads(gzip.decompress(base64.b64decode(packed)))["levels"]

    for title in "starts", "sizes", "percent":
        assert levels(kept)[1][title] == levels(plain)[1][title]


def test_plots_keep_each_group_together(pair):
    kept = pair[1]
    for plot in sk.plot.density_matrix, sk.plot.block_graph, sk.plot.network, sk.plot.scores:
        assert plot(kept, ax=Figure().subplots()).has_data()
    group_of = dict(zip(kept.labels.tolist(), kept.hierarchy[1].tolist(), strict=True))
    axis = sk.plot.adjacency(kept, ax=Figure().subplots()).xaxis
    blocks = [int(axis.get_major_formatter()(place + 0.5, 0)) for place in range(360)]
    assert sorted(blocks) == sorted(kept.labels)
    assert [group_of[block] for block in blocks] == sorted(kept.hierarchy[1])
    boxes = sk.plot.hierarchy(kept, ax=Figure().subplots()).collections[-1].get_paths()
    down = sorted(group_of, key=lambda block: boxes[block].vertices[:, 1].min())
    assert [group_of[block] for block in down] == sorted(group_of.values())


def test_nodes_without_edges_shift_no_number():
    graph = sk.Graph(GRAPH.edges, 362)
    result = sk.fit(graph, init=dict(enumerate(np.array([5, 0, 3, 1])[TRUTH])), seed=1, sweeps=8)
    groups = result.consensus()
    assert groups.labels.tolist() == [*result.labels[:360], 6, 6]
    assert set(groups.coarsen(2).labels[:360]) == {0}
    assert result.place([("new", node) for node in result.members()[5][:8]]).block["new"] == 5


def test_weak_blocks_keep_their_numbers_and_rates():
    graph, _ = draw(by_ratio(1500, 2, 1.9), 1)
    first = sk.fit(graph, seed=1, threads=1)
    again = sk.fit(graph, init=2 - 2 * first.labels, seed=1, threads=1)
    assert np.mean(again.labels == 2 - 2 * first.labels) > 0.95
    rates = again.model.probabilities[np.ix_([2, 0], [2, 0])]
    assert rates == pytest.approx(first.model.probabilities, rel=0.05)


def test_a_fit_is_matched_by_name_on_a_network_that_gains_and_loses_a_block():
    def without(block, order):
        kept = GRAPH.edges[(TRUTH[GRAPH.edges] != block).all(axis=1)][::order]
        return [(f"n{a}", f"n{b}") for a, b in kept.tolist()]

    first = sk.fit(without(3, 1), **QUICK)
    lost = TRUTH[int(first.members()[0][0][1:])]
    before, after = first.to_dict(), sk.fit(without(lost, -1), init=first, **QUICK).to_dict()
    assert np.mean([after[name] == before[name] for name in after if name in before]) > 0.98
    assert np.mean([after[name] == 3 for name in after if name not in before]) > 0.95
    assert 0 not in after.values()


@pytest.mark.parametrize("form", [dict, pd.Series, "list", "floats"])
def test_a_few_labels_are_enough(form):
    some = {
        int(node): 3 - block for block in range(4) for node in np.flatnonzero(block == TRUTH)[:2]
    }
    listed = list(map(some.get, range(360)))
    init = {"list": listed, "floats": np.array(listed, dtype=float)}.get(form)
    result = sk.fit(GRAPH, init=form(some) if init is None else init, **QUICK)
    assert np.mean(result.labels == 3 - TRUTH) > 0.98


def test_a_fixed_group_has_its_number_before_any_other():
    node = int(np.argmax(TRUTH == 0))
    result = sk.fit(GRAPH, fixed={node: 3}, **QUICK)
    assert (result.labels[node], result.n_blocks) == (3, 4)
    both = sk.fit(GRAPH, fixed={node: 3}, init=TRUTH, **QUICK)
    assert np.mean(both.labels == np.array([3, 1, 2, 4])[TRUTH]) > 0.98
    beyond = sk.fit(GRAPH, fixed={node: 5}, n_blocks=2, **QUICK)
    assert set(beyond.labels) == {0, 5}


def test_init_gives_way_to_n_blocks():
    result = sk.fit(GRAPH, init=TRUTH + 1, n_blocks=4, **QUICK)
    assert result.n_blocks == 4
    assert np.mean(result.labels == (TRUTH + 1) % 4) > 0.98


def test_other_labels_are_only_names():
    for numbers in TRUTH - 1, TRUTH * 10**15, [int(x) * 10**30 for x in TRUTH]:
        with pytest.warns(sk.DataWarning, match="took all labels as names"):
            assert sk.fit(GRAPH, init=numbers, **QUICK).n_blocks == 4
    assert sk.fit(GRAPH, fixed={0: True}, n_blocks=1, **QUICK).n_blocks == 1
    with pytest.raises(ValueError, match="init has a label for none of"):
        sk.fit(GRAPH, init={"nobody": 1})


def test_one_side_may_have_all_the_labels():
    model = sk.SBM([30] * 4, np.kron([[0, 1], [1, 0]], [[0.4, 0.03], [0.03, 0.4]]))
    graph = sk.Graph(model.sample(seed=1).edges, sides=model.labels // 2)
    result = sk.fit(graph, init=[5] * 30 + [0] * 30 + [None] * 60, **QUICK)
    assert result.labels[[0, 30]].tolist() == [5, 0]
    assert set(result.labels[60:]) == {1, 2}
    assert result.coarsen(2).marginals[np.arange(120), graph.sides] == pytest.approx(1)


@pytest.mark.parametrize("kind", [sk.layers, sk.snapshots])
def test_stacks_keep_their_numbers(kind):
    model = sk.SBM.planted([25, 25], p_in=0.4, p_out=0.02)
    graphs = [model.sample(seed=seed) for seed in range(3)]
    first = sk.fit(kind(graphs[:2]), init={0: 2, 1: 2, 30: 0, 31: 0}, **QUICK)
    again = sk.fit(kind(graphs), init=first, **QUICK)
    assert np.array_equal(again.at(2).labels, 2 - 2 * model.labels)
    assert again.block_table().nodes.tolist() == [25, 0, 25]
    assert again.summary().startswith("2 blocks")
