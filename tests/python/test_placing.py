"""New nodes, placed in a fit."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import softmax

import quality_placement as cases
import sbmkit as sk
from planted import by_ratio, by_share, draw, same_block, two_levels

QUICK = {"seed": 1, "threads": 1, "runs": 1, "sweeps": 8}
GRAPH, TRUTH = draw(by_share([150] * 3, 14, 0.8), 1)
OLD, NEW = cases.split(GRAPH, 400)


@pytest.fixture(scope="module")
def fit():
    return sk.fit(OLD, seed=1, threads=1)


def placed_in_fit(graph, n_old, **options):
    old, table = cases.split(graph, n_old)
    result = sk.fit(old, **(options or QUICK))
    return result, result.place(table)


def test_a_table_may_give_one_name_among_numbered_nodes(fit):
    friends = np.flatnonzero(fit.labels == 1)[:20]
    placed = fit.place(pd.DataFrame({"source": "ann", "target": friends}))
    assert placed.block.to_dict() == {"ann": 1}


def test_every_form_of_the_edges_gives_the_same_blocks(fit, tmp_path):
    before, placed = fit.labels.copy(), fit.place(NEW)
    assert placed.index.tolist() == list(range(400, 450))
    assert placed.columns.tolist() == ["block", "certainty"]
    assert cases.are_right(fit.labels, TRUTH, placed.block).mean() > 0.95
    NEW.to_csv(tmp_path / "new.csv", index=False)
    pairs = NEW.to_numpy()
    for edges in pairs, pairs.tolist(), tmp_path / "new.csv", GRAPH, GRAPH.to_scipy():
        assert fit.place(edges).equals(placed)
    as_texts = fit.place(nx.Graph(pairs.astype(str).tolist())).rename(int).sort_index()
    assert np.mean(as_texts.block == placed.block) > 0.95
    assert np.array_equal(fit.labels, before)
    assert fit.place(OLD).empty
    assert fit.place([]).empty


def test_chances_are_those_of_the_score():
    graph = sk.SBM.planted([20, 12], p_in=0.7, p_out=0.1).sample(seed=1)
    result = sk.fit(graph, n_blocks=2, degree_corrected=False, **QUICK)
    edges = [(32, node) for node in (0, 1, 2, 3, 4, 5, 20, 21, 22, 23)]
    grown = sk.Graph([*graph.edges, *edges])
    scores = [sk.bayesian_modularity(grown, [*result.labels, block]) for block in (0, 1)]
    chances = softmax(np.multiply(scores, 33**2))
    assert 0.55 < chances.max() < 0.99
    assert result.place(edges).loc[32].tolist() == pytest.approx(
        [chances.argmax(), chances.max()], abs=0.005
    )


def test_new_nodes_inform_each_other(fit):
    members = fit.members()[2]
    edges = [(name, old) for at, name in enumerate("abc") for old in members[6 * at : 6 * at + 6]]
    placed = fit.place([*edges, *(("d", name) for name in "abc")])
    assert placed.block.to_dict() == dict.fromkeys("abcd", 2)
    assert placed.certainty["d"] > 0.9


@pytest.mark.parametrize(
    ("edges", "name"),
    [
        ([("new", "typo")], "'typo'"),
        ([("new", 3), ("other", 99999)], "99999"),
        ([("new", 3), ("new", "typo")], "unknown node 'typo'"),
        ([(1000, 3), (1000, 999)], "unknown node 999"),
        (pd.DataFrame({"source": ["new", "new"], "target": [3, "typo"]}), "unknown node 'typo'"),
        (nx.Graph([("new", 3), ("far", "away")]), "'far', 'away'"),
    ],
)
def test_an_edge_to_an_unknown_node_names_it(fit, edges, name):
    with pytest.raises(ValueError, match=name):
        fit.place(edges)


def test_a_graph_or_the_next_numbers_declare_new_nodes(fit):
    assert set(fit.place(sk.as_graph([("new", "3"), ("new", "far")])).index) == {"new", "far"}
    assert fit.place([(400, 3), (400, 401)]).index.tolist() == [400, 401]
    assert fit.place([("z", 3), ("a", 4)]).index.tolist() == ["z", "a"]
    assert fit.place([(500, 3, 1.5), (500, 4, 2), (501, 4, 2)]).index.tolist() == [500, 501]


def test_weak_blocks_are_calibrated_and_as_good_as_a_refit():
    graph, truth = draw(by_ratio(4400, 2, 1.8), 1)
    result, placed = placed_in_fit(graph, 3600, seed=1, threads=1)
    right = cases.are_right(result.labels, truth, placed.block).mean()
    assert right > same_block(sk.fit(graph, seed=1).labels, truth)[placed.index].mean() - 0.02
    assert placed.certainty.mean() == pytest.approx(right, abs=0.05)


@pytest.mark.parametrize("kind", ["directed", "weighted", "bipartite"])
def test_every_kind_of_edge_counts(kind):
    random, truth = np.random.default_rng(1), np.arange(180) % 3
    edges = np.argwhere(np.triu(random.random((180, 180)) < 0.2, 1))
    within = np.equal(*truth[edges].T)
    if kind == "directed":  # Between the blocks, all arcs go round a cycle.
        steps = np.diff(truth[edges])[:, 0] % 3
        flips = np.where(within, random.random(len(edges)) < 0.5, steps == 2)
        graph = sk.Graph(np.where(flips[:, None], edges[:, ::-1], edges), directed=True)
    elif kind == "weighted":
        graph = sk.Graph(edges, weights=random.lognormal(2.0 * within, 0.3))
    else:
        model = sk.SBM([45] * 4, np.kron([[0, 1], [1, 0]], [[0.3, 0.02], [0.02, 0.3]]))
        graph, truth = draw(model, 1)
        graph = sk.Graph(graph.edges, sides=truth // 2)
    result, placed = placed_in_fit(graph, 160, **QUICK)
    assert cases.are_right(result.labels, truth, placed.block).mean() >= 0.95
    if kind != "directed":
        with pytest.raises(ValueError, match=r"need them too|two nodes of one side"):
            result.place([("new", members[0]) for members in result.members()])


def test_a_variable_is_placed_by_its_correlations():
    random, truth = np.random.default_rng(1), np.arange(36) % 3
    matrix = np.corrcoef(random.normal(size=(3, 300))[truth] + random.normal(size=(36, 300)))
    result = sk.fit(matrix[:30, :30] * (1 - np.eye(30)), weight_model="correlation", **QUICK)
    rows = [(new, old, matrix[new, old]) for new in range(30, 36) for old in range(30)]
    placed = result.place(pd.DataFrame(rows, columns=["source", "target", "weight"]))
    assert placed.block.tolist() == result.labels[:6].tolist()


@pytest.mark.parametrize("title", ["layer", "time"])
def test_layers_and_times(title):
    model = sk.SBM.planted([30, 30], p_in=0.35, p_out=0.02)
    kind = sk.layers if title == "layer" else sk.snapshots
    whole = kind([model.sample(seed=seed) for seed in range(3)])
    rows = whole.to_pandas()
    is_new = rows.source.isin([0, 59]) | rows.target.isin([0, 59])
    result = sk.fit(rows[~is_new], **{title: title}, **QUICK)
    placed = result.place(rows[is_new])
    assert placed.index.names == ["node", "time"][: 1 + (title == "time")]
    assert placed.block.tolist() == result.labels[[0, -1]].repeat(len(placed) // 2).tolist()
    assert result.place(whole).block.equals(placed.block)
    with pytest.raises(ValueError, match=f"the fit has no {whole.noun} 7"):
        result.place(rows[is_new].assign(**{title: 7}))
    with pytest.raises(ValueError, match=f"need a column '{title}'"):
        result.place([("new", 3)])


def test_a_cut_and_a_consensus_place_in_their_own_groups():
    graph, _ = draw(two_levels(2, 3, 60, (12, 6, 0.5)), 1)
    result, placed = placed_in_fit(graph, 330, seed=1, threads=1, runs=3, sweeps=8)
    cut = result.coarsen(2)
    groups = np.zeros(result.n_blocks, dtype=int)
    groups[result.labels] = cut.labels
    assert cut.place(graph).block.tolist() == groups[placed.block].tolist()

    graph = sk.Graph(OLD.edges, 401)
    consensus = sk.fit(graph, seed=1, sweeps=8).consensus()
    edges = [(401, node) for node in consensus.members()[1][:5]]
    assert consensus.place(sk.Graph(edges, 403)).block.tolist() == [1, 3]


def test_one_seed_gives_one_result_for_any_threads():
    one, two = (placed_in_fit(GRAPH, 400, seed=1, runs=3, sweeps=8, threads=n)[1] for n in (1, 2))
    assert one.equals(two)


@pytest.fixture(scope="module")
def described():
    random = np.random.default_rng(1)
    table = pd.DataFrame(
        {"colour": np.array(["red", "green", "blue"])[TRUTH], "size": random.normal(4.0 * TRUTH)}
    ).rename_axis("node")
    words = sparse.csr_array(random.random((450, 60)) < 0.4 * (np.arange(60) % 3 == TRUTH[:, None]))
    return sk.fit(OLD, attributes=table[:400], **QUICK), table, words


def test_each_kind_of_attribute_places_a_node_without_edges(described):
    _, table, words = described
    by_words = sk.fit(OLD, attributes=words[:400], **QUICK)
    for result, attributes in [
        *((described[0], each) for each in (table[["colour"]][400:], table["size"][400:], table)),
        (by_words, words[400:]),
    ]:
        placed = result.place(attributes=attributes)
        assert placed.index.tolist() == list(range(400, 450))
        assert cases.are_right(result.labels, TRUTH, placed.block).mean() > 0.9
    assert by_words.place(GRAPH, attributes=words).equals(
        by_words.place(NEW, attributes=words[400:])
    )
    with pytest.raises(ValueError, match="have 60 columns"):
        by_words.place(attributes=np.ones((1, 5)))


def test_attributes_come_with_a_graph_and_vouch_for_a_node(described):
    result = described[0]
    blue = result.labels[np.argmax(TRUTH == 2)]
    network = nx.Graph([("a", "b")])
    network.nodes["a"]["colour"] = "blue"
    assert result.place(network).block.tolist() == [blue, blue]
    with pytest.warns(sk.DataWarning, match="unseen value 'pink'"):
        placed = result.place(attributes={"colour": {"a": "pink", "b": "blue"}})
    assert placed.certainty["a"] < 0.6 < placed.certainty["b"]
    for attributes, message in [
        ({"size": {"a": "tall"}}, "must hold finite numbers"),
        ({"shape": {"a": 1}}, "has only the column 'shape'"),
        (np.ones((1, 5)), "one matrix for each"),
    ]:
        with pytest.raises(ValueError, match=message):
            result.place(attributes=attributes)


def test_what_the_fit_did_not_have_is_refused(fit):
    with pytest.raises(ValueError, match="used no attributes"):
        fit.place(NEW, attributes={"age": {400: 3}})
    with pytest.raises(ValueError, match="is of one graph"):
        fit.place(sk.layers([GRAPH, GRAPH]))
    with pytest.raises(TypeError, match="edges, or their attributes"):
        fit.place()
