"""Fits of layers and of snapshots in time."""

import itertools
import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest
from distributed import Client
from scipy.optimize import linear_sum_assignment

import sbmkit as sk
from sbmkit.inference.fitting.problem import Score
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.fitting.stack.sites import Sites

NETWORKS = Path(__file__).parent / "networks"
HALVES = np.arange(120) // 60


def planted(sizes, inside, between, **options):
    return sk.SBM(sizes, between + (inside - between) * np.eye(len(sizes)), **options)


def drawn(labels, inside, between, seed, names=None):
    """A graph for labels in any order."""
    labels, random = np.asarray(labels), np.random.default_rng(seed)
    chances = np.where(labels[:, None] == labels, inside, between)
    return sk.Graph(
        np.argwhere(np.triu(random.random(chances.shape) < chances, 1)), len(labels), names=names
    )


def accuracy(labels, truth):
    shared = pandas.crosstab(np.ravel(labels), np.ravel(truth)).to_numpy()
    return shared[linear_sum_assignment(-shared)].sum() / np.size(truth)


def weak(n, degree, eigenvalue):
    return planted([n // 2] * 2, degree / n * (1 + eigenvalue), degree / n * (1 - eigenvalue))


@pytest.fixture(scope="module")
def two_layers():
    layers = {"near": drawn(HALVES, 0.2, 0.02, 1), "far": drawn(HALVES, 0.02, 0.2, 2)}
    return sk.fit(sk.layers(layers | {"idle": drawn(HALVES, 0.1, 0.1, 3)}), seed=1)


@pytest.fixture(scope="module")
def moving():
    """Twenty nodes pass to the other block at time 30."""
    later = np.where(np.arange(120) < 20, 1, HALVES)
    labels = [HALVES] * 3 + [later] * 3
    return sk.fit(
        sk.snapshots({10 * t: drawn(x, 0.35, 0.02, t) for t, x in enumerate(labels)}), seed=1
    )


@pytest.mark.parametrize(
    "eigenvalues",
    [[0.4] * 3, [0.5, -0.5], [0.7, 0, 0]],
    ids=["alike", "cancelling", "among idle ones"],
)
def test_layers_are_found_near_their_joint_threshold(eigenvalues):
    model = sk.LayeredSBM([weak(1500, 5, value) for value in eigenvalues])
    result = sk.fit(model.sample(seed=1), seed=1)
    assert result.n_blocks == 2
    # Certainties that are probabilities foretell the accuracy.
    assert accuracy(result.labels, model.labels) == pytest.approx(result.certainty.mean(), abs=0.04)
    assert result.certainty.mean() > 0.86


def test_a_graph_dealt_into_fifty_layers_keeps_its_evidence():
    graph = weak(1500, 8, 0.55).sample(seed=1)
    parts = np.random.default_rng(1).integers(50, size=graph.n_edges)
    thin = sk.fit(sk.layers([sk.Graph(graph.edges[parts == x], 1500) for x in range(50)]), seed=1)
    whole = sk.fit(graph, seed=1)
    assert accuracy(thin.labels, whole.labels) > 0.95
    assert thin._problem.gain(whole.labels) > 0.9 * whole._posterior.problem.gain(whole.labels) - 10


def test_snapshots_are_found_where_no_single_one_is_detectable():
    model = sk.DynamicSBM(weak(600, 4, 0.42), steps=8, persistence=0.85)
    sample = model.sample(seed=1)
    result = sk.fit(sample, seed=1)
    found = [result.at(time).labels for time in result.times]
    assert result.n_blocks == 2
    assert accuracy(found, sample.labels) == pytest.approx(result.certainty.mean(), abs=0.05)
    assert result.certainty.mean() > 0.8
    assert result.persistence == pytest.approx(0.85, abs=0.06)


@pytest.mark.parametrize("join", [sk.layers, sk.snapshots])
def test_hubs_and_recurring_edges_are_no_blocks(join):
    random = np.random.default_rng(1)
    weights = random.pareto(1.2, 600) + 1
    hubs = [
        sk.Graph(random.choice(600, (2500, 2), p=weights / weights.sum()), 600) for _ in range(3)
    ]
    assert not sk.fit(join(hubs), seed=1).structured
    assert not sk.fit(join([drawn([0] * 500, 0.02, 0, 1)] * 4), seed=1).structured


def test_many_snapshots_add_up_no_evidence_of_their_own():
    graphs = [drawn([0] * 100, 0.04, 0, seed) for seed in range(60)]
    result = sk.fit(sk.snapshots(graphs), seed=1)
    assert (result.structured, result.n_blocks, len(result.changes())) == (False, 1, 0)


def test_a_small_stack_is_held_against_rewired_copies():
    result = sk.fit(sk.layers([drawn([0] * 25, 0.15, 0, seed) for seed in range(3)]), seed=1)
    assert result.evidence.basis == "rewiring"
    assert "each layer is rewired" in " ".join(result.summary().split())


def test_the_summary_says_what_each_layer_tells(two_layers):
    table = two_layers.layer_table()
    assert accuracy(two_layers.labels, HALVES) == 1
    assert table["nats"]["idle"] == 0 < 100 < table["nats"][["near", "far"]].min()
    assert table["inside"]["far"] < table["by_chance"]["far"] < table["inside"]["near"]
    assert "120 nodes, 3 layers" in two_layers.summary()
    assert "idle (0)" in " ".join(two_layers.summary().split())
    assert (two_layers.block_table()["density_inside_near"] > 0.15).all()
    assert two_layers.model.layers["far"].probabilities[0, 1] == pytest.approx(0.2, abs=0.03)
    low, high = two_layers.at("near").probability_intervals(level=0.9999)
    assert low[0, 0] < 0.2 < high[0, 0]


@pytest.mark.parametrize("corrected", [False, True])
def test_predictions_are_the_probabilities_of_each_layer(two_layers, corrected):
    inside, across = list(itertools.combinations(range(40), 2)), [(x, 119 - x) for x in range(60)]
    for layer, expected in {"near": (0.2, 0.02), "far": (0.02, 0.2), "idle": (0.1, 0.1)}.items():
        means = [
            two_layers.predict(x, layer=layer, shared_neighbours=corrected).mean()
            for x in (inside, across)
        ]
        assert means == pytest.approx(expected, abs=0.035)


def test_an_edge_in_one_layer_foretells_it_in_another():
    graph = drawn(HALVES, 0.15, 0.02, 1)
    hidden = np.arange(graph.n_edges) % 5 == 0
    result = sk.fit(sk.layers({"all": graph, "most": sk.Graph(graph.edges[~hidden], 120)}), seed=1)
    assert result.predict(graph.edges[hidden], layer="most").mean() > 0.5
    top = result.missing_links(10)
    assert set(top["layer"]) == {"most"}
    assert {*map(tuple, top[["source", "target"]].to_numpy())} <= {*map(tuple, graph.edges[hidden])}


def test_each_layer_has_its_own_directions_weights_and_unobserved_pairs():
    random, first, second = np.random.default_rng(1), np.arange(160) % 2, np.arange(160) // 80
    pairs = drawn(first, 0.15, 0.15, 1).edges
    # Ties inside a block are returned, and the others go from the lower number to the higher.
    forwards = np.vstack([pairs, pairs[np.equal(*first[pairs].T), ::-1]])
    pairs = drawn(first, 0.15, 0.15, 2).edges
    weights = np.exp(random.normal(1.5 * np.equal(*second[pairs].T), 0.5))
    # Were its unobserved pairs absent, the third layer would show two more blocks.
    silent = np.flatnonzero(np.arange(160) % 8 < 4)
    seen = drawn(first, 0.3, 0.3, 3).edges
    seen = seen[~np.isin(seen, silent).all(axis=1)]
    layers = [
        sk.Graph(forwards, 160, directed=True),
        sk.Graph(pairs, 160, weights=weights),
        sk.Graph(seen, 160, nonrespondents=silent),
    ]
    result = sk.fit(sk.layers(layers), seed=1)
    assert result.n_blocks == 4
    assert accuracy(result.labels, 2 * first + second) > 0.98
    along, against = result.predict([(0, 159), (159, 0)], layer=0, shared_neighbours=False)
    assert along > 5 * against
    again = result.simulate(seed=1)
    assert again[0].directed
    assert sorted(again[1].weights) == pytest.approx(sorted(weights), rel=0.5)
    assert again[2].n_unobserved == layers[2].n_unobserved


@pytest.mark.parametrize("join", [sk.layers, sk.snapshots])
def test_listed_unobserved_pairs_are_no_absences(join):
    def masked(seed):
        edges = drawn(HALVES, 0.3, 0.05, seed).edges
        hidden = [(a, b) for a in range(0, 120, 2) for b in range(1, 120, 2) if (a + b) % 10 != 1]
        kept = ~pandas.MultiIndex.from_arrays(edges.T).isin([tuple(sorted(x)) for x in hidden])
        return sk.Graph(edges[kept], 120, unobserved=hidden)

    assert sk.fit(join([masked(1), masked(2), masked(3)]), seed=1).n_blocks == 2


@pytest.mark.parametrize("join", [sk.layers, sk.snapshots])
def test_two_sides_keep_their_blocks_apart(join):
    labels, sides = np.arange(160) % 2, np.arange(160) // 80

    def across(seed):
        edges = drawn(labels, 0.2, 0.02, seed).edges
        return sk.Graph(edges[np.not_equal(*sides[edges].T)], sides=sides)

    result = sk.fit(join([across(seed) for seed in range(3)]), seed=1)
    assert accuracy(result.at(2).labels, 2 * sides + labels) == 1
    assert result.predict([(0, 2)], **{"layer" if join is sk.layers else "time": 0}) == 0


def test_a_node_may_be_missing_from_a_layer():
    early = drawn(HALVES[20:90], 0.4, 0.02, 1, names=range(20, 90))
    late = drawn(HALVES[::-1][:80], 0.4, 0.02, 2, names=range(119, 39, -1))
    result = sk.fit(sk.layers([early, late]), seed=1)
    assert accuracy(result.labels, HALVES[list(result.graph.names)]) == 1
    assert list(result.at(1).to_dict()) == list(late.names)


def test_changes_are_reported_with_their_time(moving):
    changes = moving.changes()
    assert list(changes.columns) == ["node", "time", "source", "target", "probability"]
    assert (list(changes["node"]), set(changes["time"])) == (list(range(20)), {30})
    assert set(changes["source"]) == {moving.at(0).labels[0]}
    assert set(changes["target"]) == {moving.at(0).labels[-1]}
    assert changes["probability"].min() > 0.95
    assert (moving.times, moving.change_points) == ([0, 10, 20, 30, 40, 50], [30])
    flows = moving.flows().query("source != target")
    assert flows[["time", "nodes"]].to_numpy().tolist() == [[30, 20]]
    assert "20 nodes changed block" in " ".join(moving.summary().split())


@pytest.mark.parametrize("seeds", [range(6), [1] * 6], ids=["fresh edges", "the same edges"])
@pytest.mark.parametrize("inside", [0.12, 0.4])
def test_a_network_that_does_not_change_reports_no_changes(seeds, inside):
    result = sk.fit(sk.snapshots([drawn(HALVES, inside, 0.02, seed) for seed in seeds]), seed=1)
    assert (result.n_blocks, len(result.changes()), result.change_points) == (2, 0, [])


def test_blocks_are_born_and_die_and_nodes_come_and_go():
    stages = [np.arange(90) // 45] * 3 + [
        np.where(np.arange(90) % 45 < 15, 2, np.arange(90) // 45)
    ] * 3
    present = [np.arange(90)[np.arange(90) % 6 != time] for time in range(6)]
    graphs = [
        drawn(x[own], 0.6, 0.02, t, own.tolist())
        for t, (x, own) in enumerate(zip(stages, present, strict=True))
    ]
    for order in 1, -1:
        result = sk.fit(sk.snapshots(graphs[::order]), seed=1)
        truth = [stages[::order][time][node] for node, time in result.graph.names]
        assert [len(result.at(time).communities()) for time in result.times] == [2, 2, 2, 3, 3, 3][
            ::order
        ]
        assert sk.metrics.ami(result.labels, truth) > 0.98
        assert result.change_points == [3]
    assert result.flows().query("source == -1")["nodes"].sum() == 5 * 15


def test_a_block_that_splits_is_one_block_before():
    split = np.where(np.arange(120) < 30, 2, HALVES)
    graphs = [drawn(x, 0.4, 0.03, time) for time, x in enumerate([HALVES] * 4 + [split] * 4)]
    result = sk.fit(sk.snapshots(graphs), seed=1)
    assert [len(result.at(time).communities()) for time in (3, 4)] == [2, 3]
    assert len(result.changes()) == 30


def test_roles_change_too_and_rates_may_shift():
    swapped = np.where(np.arange(120) < 6, 1, HALVES)
    graphs = [drawn(x, 0.02, 0.3, t) for t, x in enumerate([HALVES] * 3 + [swapped] * 3)]
    assert list(sk.fit(sk.snapshots(graphs), seed=1).changes()["node"]) == list(range(6))
    graphs = [
        drawn(HALVES, *rates, t) for t, rates in enumerate([(0.3, 0.05)] * 4 + [(0.05, 0.3)] * 4)
    ]
    result = sk.fit(sk.snapshots(graphs), seed=1)
    assert (len(result.changes()), result.change_points) == (0, [4])


def test_blocks_keep_their_names_through_a_long_series():
    model = sk.DynamicSBM(planted([30] * 3, 0.5, 0.04), steps=40, persistence=0.7)
    sample = model.sample(seed=1)
    result = sk.fit(sample, seed=1)
    assert accuracy(result.labels, sample.labels.T) > 0.98


def test_a_fit_in_time_is_saved_and_pickled(moving, tmp_path):
    moving.save(tmp_path / "blocks.csv")
    table = pandas.read_csv(tmp_path / "blocks.csv", index_col=["node", "time"])
    assert table["block"].to_dict() == moving.to_frame()["block"].to_dict() == moving.to_dict()
    moving.at(30).save(tmp_path / "later.csv")
    assert sk.read_labels(tmp_path / "later.csv") == moving.at(30).to_dict()
    again = pickle.loads(pickle.dumps(moving))
    assert again.changes().equals(moving.changes())
    assert again.summary() == moving.summary()


def test_a_simulation_keeps_each_snapshot_s_degrees_and_blocks(moving):
    for time, graph in moving.simulate(seed=1).items():
        assert graph != moving.stack[time]
        assert np.array_equal(graph.degrees, moving.stack[time].degrees)
        assert np.equal(*moving.at(time).labels[graph.edges].T).mean() > 0.9
    before, after = (moving.predict([(0, 119)], time=time)[0] for time in (0, 50))
    assert before < 0.1 < 0.2 < after


def test_constraints_hold_for_a_node_at_all_its_times(moving):
    assert sk.fit(moving.stack, n_blocks=3, seed=1, effort=0.2).n_blocks == 3
    held = sk.fit(moving.stack, n_blocks=2, fixed={0: "a", 30: "a"}, init=HALVES, seed=1)
    assert list(held.changes()["node"]) == list(range(1, 20))


@pytest.mark.parametrize("kind", ["two_layers", "moving"])
def test_one_seed_gives_one_fit_on_any_threads_or_a_cluster(kind, request):
    stack = request.getfixturevalue(kind).stack
    one, two = (sk.fit(stack, seed=2, threads=threads, runs=3) for threads in (1, 2))
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        spread = sk.fit(stack, seed=2, runs=3, client=client)
    assert np.array_equal(one.marginals, two.marginals)
    assert np.array_equal(one.marginals, spread.marginals)


def test_the_files_of_layers_and_times_give_their_blocks():
    for name in "layers.csv", "layers.mpx":
        assert sorted(map(len, sk.fit(NETWORKS / name, seed=1).members())) == [8, 8]
    changes = sk.fit(NETWORKS / "time.csv", time="time", seed=1).changes()
    assert changes[["node", "time"]].to_numpy().tolist() == [["a0", 3], ["a1", 3]]


@pytest.mark.parametrize("join", [sk.layers, sk.snapshots])
@pytest.mark.parametrize(
    "edges", [[[(0, 1)]], [[(0, 1)], [(2, 3)]], [[(0, 1), (1, 2), (0, 2)]] * 2]
)
def test_the_smallest_stacks_have_one_block(join, edges):
    result = sk.fit(join([sk.Graph(each, 5) for each in edges]), seed=1)
    assert (result.n_blocks, result.structured) == (1, False)
    assert "No blocks found" in result.summary()
    assert result.missing_links(3)["probability"].between(0, 1).all()


@pytest.mark.parametrize("options", [{"method": "bp"}, {"degree_corrected": False}, {"alpha": 1}])
def test_the_paper_s_model_refuses_a_stack(two_layers, options):
    with pytest.raises(ValueError, match="layers need the default model"):
        sk.fit(two_layers.stack, **options)


def test_a_layer_or_time_must_be_named(two_layers, moving):
    with pytest.raises(ValueError, match="which layer="):
        two_layers.predict([(0, 1)])
    with pytest.raises(KeyError, match="no snapshot 5"):
        moving.at(5)
    with pytest.raises(ValueError, match=r"result\.at\(0\)"):
        moving.probability_intervals()


def test_a_layer_keeps_its_sides_in_a_simulation_where_another_has_none():
    sides = np.arange(12) % 2
    across = [(a, b) for a in range(12) for b in range(a) if (a + b) % 4 == 1]
    stack = sk.layers([sk.Graph(across, 12, sides=sides), sk.Graph([(0, 2), (2, 4), (1, 3)], 12)])
    drawn = sk.fit(stack, seed=1, threads=1).simulate(seed=1)[0]
    assert np.not_equal(*sides[drawn.edges].T).all()
    assert np.array_equal(drawn.degrees, stack[0].degrees)


@pytest.mark.parametrize("seed", range(8))
def test_blocks_whose_only_pairs_are_unobserved_have_a_score(seed):
    labels = np.arange(12) // 2
    graph = drawn(labels, 0, 0.5, seed)
    masked = sk.Graph(graph.edges, 12, unobserved=np.arange(12).reshape(6, 2))
    sites = Sites(sk.layers([masked, graph]))
    assert np.isfinite(StackProblem(sites.graph, Score("learnt"), sites=sites).log_joint(labels))
