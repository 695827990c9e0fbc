"""What people do with a fit: predict, simulate, check, guide and tabulate."""

import pickle

import networkx
import numpy as np
import pytest

import sbmkit as sk
from planted import KARATE, accuracy, by_share, draw, heavy_tailed

FACTIONS = KARATE.with_name("karate-factions.csv")


@pytest.fixture(scope="module")
def karate():
    return sk.fit(sk.read_graph(KARATE, nodes=FACTIONS), seed=1)


@pytest.mark.parametrize("corrected", [None, False])
def test_predictions_are_the_planted_probabilities(corrected):
    model = sk.SBM.planted([200, 200], p_in=0.1, p_out=0.01)
    result = sk.fit(model.sample(seed=1), degree_corrected=corrected, seed=1)
    inside, between = result.predict([(i, 100 + i) for i in range(100)]), result.predict([(0, 300)])
    assert inside == pytest.approx(0.1, rel=0.15)
    assert between == pytest.approx(0.01, rel=0.2)
    assert result.predict([(5, 5)]) == 0
    assert result.coassignment([(0, 1), (0, 300)]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.predict([(1, 77)]), "pairs names node 77"),
        (lambda fit: fit.coassignment([1, 2]), "list of pairs"),
        (lambda fit: fit.predict(["12"]), "list of pairs"),
        (lambda fit: fit.samples(0), "count must be at least 1"),
        (lambda fit: fit.missing_links(top=-1), "top must be at least 1"),
        (lambda fit: fit.crosstab("age"), "no node attribute 'age'"),
        (lambda fit: fit.crosstab({"nobody": 1}), "no node of the graph"),
    ],
)
def test_bad_arguments_are_named(karate, call, message):
    with pytest.raises(ValueError, match=message):
        call(karate)


def test_no_way_to_simulate_drops_the_degrees():
    graph, truth = heavy_tailed(1000, 10, 2.4, 1, crossing=0.1)
    result = sk.fit(graph, n_blocks=2, seed=1)
    simulated = result.simulate(seed=1)
    assert np.array_equal(simulated.degrees, graph.degrees)
    assert len({*map(tuple, simulated.edges)} & {*map(tuple, graph.edges)}) < graph.n_edges / 3
    inside = [np.equal(*truth[each.edges].T).mean() for each in (simulated, graph)]
    assert inside[0] == pytest.approx(inside[1], abs=0.05)
    drawn = pickle.loads(pickle.dumps(result.model)).sample(seed=1)
    assert sorted(drawn.degrees) == sorted(graph.degrees)
    assert np.equal(*result.model.labels[drawn.edges].T).mean() > 0.85


def test_a_check_names_what_the_model_misses():
    graph, _ = draw(by_share([150] * 3, 12, 0.8), 1)
    assert sk.fit(graph, seed=1).check(seed=1).misses == []
    clustered = sk.fit(networkx.powerlaw_cluster_graph(500, 3, 0.8, seed=1), seed=1).check(seed=1)
    assert "more triangles" in " ".join(clustered.misses)
    assert not clustered.continuum
    hubs = heavy_tailed(300, 8, 2.3, 1)[0]
    flat = sk.fit(hubs, n_blocks=1, degree_corrected=False, seed=1).check(seed=1)
    assert flat.table.loc["largest degree", "missed"]


def test_a_check_tells_tiles_of_a_continuum_from_groups():
    points = networkx.random_geometric_graph(600, 0.09, seed=1)
    assert sk.fit(networkx.Graph(points.edges), seed=1).check(seed=1).continuum
    caves = networkx.relaxed_caveman_graph(30, 10, 0.15, seed=1)
    caves.remove_edges_from(list(networkx.selfloop_edges(caves)))
    assert not sk.fit(caves, seed=1).check(seed=1).continuum


@pytest.mark.parametrize("corrected", [None, False])
def test_fixed_nodes_stay_in_their_groups(corrected):
    fixed = {1: "a", 34: "a", 2: ("b",), 3: 7}
    result = sk.fit(KARATE, fixed=fixed, degree_corrected=corrected, seed=1)
    for labels in result.labels, result.mode, *result.samples(20, seed=1):
        assert labels[0] == labels[33]
        assert len({*labels[:3]}) == 3
    everyone = sk.read_labels(FACTIONS)
    held = sk.fit(KARATE, fixed=everyone, degree_corrected=corrected, seed=1)
    assert sk.metrics.ami(held.to_dict(), everyone) == pytest.approx(1)


def test_a_start_chooses_among_equal_modes():
    ring = sk.as_graph(networkx.circulant_graph(400, range(1, 7)))
    for turn in 0, 50:
        arcs = {node: f"arc {(node + turn) % 400 // 100}" for node in range(400)}
        result = sk.fit(ring, init=arcs, n_blocks=4, method="greedy", seed=1)
        assert accuracy(result.mode, list(arcs.values())) > 0.9


def test_infer_starts_from_text_labels():
    model = sk.SBM([30, 60], [[0.6, 0.05], [0.05, 0.3]])
    graph, words = model.sample(seed=1), ["small"] * 30 + ["large"] * 60
    assert np.array_equal(sk.infer(graph, model, init=words, seed=1).labels, model.labels)
    with pytest.raises(ValueError, match="init has 3 groups"):
        sk.infer(graph, model, init=[*words[1:], "third"])


def test_tables_of_blocks(karate):
    table, (title,) = karate.block_table(), karate.graph.attributes
    assert table["nodes"].sum() == 34
    assert table["edges_inside"].sum() + table["edges_out"].sum() / 2 == 78
    network = karate.graph.to_networkx()
    densities = [networkx.density(network.subgraph(names)) for names in karate.members()]
    assert table["density_inside"].tolist() == pytest.approx(densities)
    frame = karate.to_frame()
    assert karate.crosstab(title).stack().to_dict() == {
        (block, group): ((frame["block"] == block) & (frame[title] == group)).sum()
        for block in range(karate.n_blocks)
        for group in set(frame[title])
    }
    assert karate.crosstab({1: "x", 34: "y"}).to_numpy().sum() == 2
