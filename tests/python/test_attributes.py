"""Node attributes as evidence for the blocks."""

from functools import cache

import numpy as np
import pandas
import pytest
from scipy import io, sparse, stats

import sbmkit as sk
from sbmkit._attribute_sources import attributes_of
from sbmkit.attributes import Categories, Numbers, Words

QUICK = {"seed": 1, "threads": 1, "runs": 2}
N = 300
BLOCKS = np.arange(N) % 3


def planted(labels, degree, contrast, seed=0):
    """A share `contrast` of the edges stays inside its block, and the rest end anywhere."""
    random, n = np.random.default_rng(seed), len(labels)
    pairs = random.integers(n, size=((labels.max() + 1) * n * degree, 2))
    inside = pairs[np.equal(*labels[pairs].T)][: int(contrast * n * degree / 2)]
    pairs = np.vstack([inside, pairs[::-1][: n * degree // 2 - len(inside)]])
    return sk.Graph(np.unique(np.sort(pairs[np.not_equal(*pairs.T)], axis=1), axis=0), n)


def noisy(labels, right, seed=0):
    random = np.random.default_rng(seed)
    guesses = random.integers(labels.max() + 1, size=len(labels))
    return np.where(random.random(len(labels)) < right, labels, guesses)


def words(labels, seed=0, n_words=300):
    own = np.arange(n_words) % (labels.max() + 1) == labels[:, None]
    chances = np.where(own, 0.12, 0.02)
    return sparse.csr_array(np.random.default_rng(seed).random(own.shape) < chances)


def numbers(labels, n_columns, apart, seed=0):
    random = np.random.default_rng(seed)
    means = apart * random.normal(size=(labels.max() + 1, n_columns))
    return means[labels] + random.normal(size=(len(labels), n_columns))


def accuracy(labels, truth):
    return pandas.crosstab(labels, truth).max(axis=1).sum() / len(truth)


@cache
def weak():
    graph = planted(BLOCKS, 8, 0.6)
    return graph, sk.fit(graph, **QUICK)


def with_gaps(values):
    return np.where(np.random.default_rng(1).random(values.shape) < 0.2, np.nan, values)


TELLING = {
    "category": {"kind": with_gaps(noisy(BLOCKS, 0.9))},
    "skewed number": {"size": np.exp(BLOCKS + np.random.default_rng(0).normal(0, 0.2, N))},
    "matrix": with_gaps(numbers(BLOCKS, 30, 0.5)),
    "words": words(BLOCKS),
}


@pytest.mark.parametrize("attributes", TELLING.values(), ids=TELLING)
def test_attributes_sharpen_the_blocks_and_leave_the_verdict(attributes):
    graph, alone = weak()
    result = sk.fit(graph, attributes=attributes, **QUICK)
    assert result.n_blocks == 3
    assert 1 - accuracy(result.labels, BLOCKS) < (1 - accuracy(alone.labels, BLOCKS)) * 0.6
    assert result.certainty.mean() == pytest.approx(accuracy(result.labels, BLOCKS), abs=0.04)
    assert result.evidence == alone.evidence
    assert result.description_length == pytest.approx(sk.description_length(graph, result.mode))
    gave = result.contributions()
    assert (gave["nats"] > 50).all()
    assert f"save {gave['nats'].iloc[0]:,.0f} nats on the edges" in result.summary()
    assert result.explain()["p_value"].isna().all()


OTHERS = np.random.default_rng(5).integers(4, size=N)
IDLE = {
    "twenty": {f"x{i}": np.random.default_rng(i).integers(2 + 9 * i, size=N) for i in range(20)},
    "with clusters of their own": [words(OTHERS), numbers(OTHERS, 6, 2)],
    "without values": {"none": [None] * N, "same": [0.5] * N, "id": list(map(str, range(N)))},
}


@pytest.mark.parametrize("attributes", IDLE.values(), ids=IDLE)
def test_idle_attributes_do_no_harm(attributes):
    graph, alone = weak()
    result = sk.fit(graph, attributes=attributes, **QUICK)
    assert sk.metrics.ami(result.labels, BLOCKS) > sk.metrics.ami(alone.labels, BLOCKS) - 0.02
    assert result.contributions()["nats"].iloc[1:].sum() < 10


def test_an_attribute_given_four_times_is_worth_what_it_is_once():
    copies = dict.fromkeys("abcd", noisy(BLOCKS, 0.6))
    result = sk.fit(weak()[0], attributes=copies, **QUICK)
    assert result.contributions()["worth"].iloc[1:].sum() == pytest.approx(1, abs=0.2)
    assert result.n_blocks == 3


def test_an_attribute_parts_blocks_that_the_edges_alone_cannot():
    labels = np.arange(600) % 4
    edges = np.vstack([planted(labels // 2, 8, 0.8).edges, planted(labels, 4, 0.7, 1).edges])
    graph = sk.Graph(np.unique(edges, axis=0), 600)
    result = sk.fit(graph, attributes=words(labels % 2), **QUICK)
    assert (result.evidence.n_blocks, result.n_blocks) == (2, 4)
    assert accuracy(result.labels, labels) > 0.9


@pytest.mark.parametrize("sign", [1, -1])
def test_two_sources_below_their_thresholds_show_blocks_together(sign):
    """Each has 0.9 of its threshold. Knowing the model, belief propagation gets about 0.76."""
    n, n_columns, degree = 3000, 100, 5
    contrast, mu = sign * np.sqrt(0.9 / degree), np.sqrt(0.9 * n / n_columns)
    inside, between = degree * (1 + np.array([contrast, -contrast])) / n
    model = sk.SBM([n // 2] * 2, [[inside, between], [between, inside]])
    random = np.random.default_rng(0)
    means = np.sqrt(mu / n) * random.choice([-1, 1], n_columns)
    table = np.outer(2 * model.labels - 1, means) + random.normal(size=(n, n_columns))
    result = sk.fit(model.sample(seed=1), attributes=table, n_blocks=2, **QUICK)
    assert accuracy(result.labels, model.labels) > 0.7
    assert result.certainty.mean() == pytest.approx(accuracy(result.labels, model.labels), abs=0.04)


def test_attributes_give_blocks_where_the_edges_have_none_and_the_verdict_says_so():
    graph = planted(BLOCKS, 6, 0)
    result = sk.fit(graph, attributes=words(BLOCKS), **QUICK)
    assert not result.structured
    assert accuracy(result.labels, BLOCKS) > 0.95
    assert "No blocks found in the edges alone" in result.summary()
    noise = sk.fit(graph, attributes=numbers(BLOCKS, 50, 0), **QUICK)
    assert (noise.n_blocks, noise.structured) == (1, False)


@pytest.mark.parametrize(("n_blocks", "contrast"), [(50, 0.9), (12, 0.3)])
def test_a_node_with_attributes_and_no_edges_gets_a_block(n_blocks, contrast):
    labels = np.arange(20 * n_blocks) % n_blocks
    linked = len(labels) * 9 // 10
    graph = sk.Graph(planted(labels[:linked], 10, contrast).edges, len(labels))
    result = sk.fit(graph, attributes={"kind": noisy(labels, 0.95).astype(str)}, **QUICK)
    for each in result, result.consensus():
        classes = pandas.crosstab(each.labels[:linked], labels[:linked]).idxmax(axis=1)
        assert np.mean(classes.reindex(each.labels[linked:]) == labels[linked:]) > 0.75


def test_cuts_follow_the_attributes_where_the_edges_say_nothing():
    labels = np.arange(240) % 12
    result = sk.fit(planted(labels, 12, 1), attributes=words(labels % 3), **QUICK)
    assert result.n_blocks == 12
    assert sk.metrics.ami(result.coarsen(3).labels, labels % 3) == pytest.approx(1)


def test_like_attributes_foretell_an_edge_inside_a_block():
    place = np.random.default_rng(0).random(150)
    chances = (
        0.5 * np.exp(-8 * np.abs(place[:, None] - place)) * (BLOCKS[:150, None] == BLOCKS[:150])
    )
    graph = sk.Graph(
        np.argwhere(np.triu(np.random.default_rng(1).random((150, 150)) < chances, 1)), 150
    )
    result = sk.fit(graph, attributes={"place": place + BLOCKS[:150]}, n_blocks=3, **QUICK)
    best = result.missing_links(50)[["source", "target"]].to_numpy()
    assert np.median(np.abs(np.subtract(*place[best].T))) < 0.1


def other_kinds():
    labels = BLOCKS[:90]
    edges, more = planted(labels, 6, 0.7).edges, planted(labels, 4, 0.7, 1)
    across = planted(labels, 20, 0.8).edges
    return {
        "directed": sk.Graph(edges, 90, directed=True, weights=1 + edges[:, 0] % 3),
        "bipartite": sk.Graph(across[across.sum(axis=1) % 2 == 1], 90, sides=np.arange(90) % 2),
        "unobserved": sk.Graph(edges[9:], 90, unobserved=edges[:9]),
        "layers": sk.layers([sk.Graph(edges, 90), more]),
        "time": sk.snapshots([sk.Graph(edges, 90), more]),
    }


@pytest.mark.parametrize("kind", other_kinds())
def test_each_kind_of_network_takes_attributes(kind):
    labels = BLOCKS[:90]
    result = sk.fit(other_kinds()[kind], attributes=[words(labels), numbers(labels, 3, 1)], **QUICK)
    found = result.at(0).labels if kind == "time" else result.labels
    assert accuracy(found, labels) > 0.95
    assert (result.contributions()["nats"] > 0).all()
    assert "Sources" in result.summary()


def test_attributes_stay_with_their_nodes_where_a_snapshot_is_empty():
    names = [f"n{node}" for node in range(30)]
    empty = sk.Graph([], names=["gone", *names[::-1]])
    stack = sk.Snapshots({0: empty, 1: sk.Graph(planted(BLOCKS[:30], 6, 1).edges, names=names)})
    result = sk.fit(stack, attributes={"name": list(stack.names)}, **QUICK)
    (used,) = result._used_attributes
    assert [used.values[code] for code in used.codes] == list(result.stack.names)


def test_one_seed_gives_one_fit_on_any_threads():
    graph, attributes = weak()[0], [TELLING["category"], TELLING["words"]]
    first, second = (sk.fit(graph, attributes=attributes, seed=3, threads=t) for t in (1, 2))
    assert np.array_equal(first.marginals, second.marginals)


@pytest.mark.parametrize("n_nodes", [1, 2, 5])
def test_the_smallest_networks_have_one_block(n_nodes):
    graph = sk.Graph(np.array([[0, n_nodes - 1]])[: n_nodes - 1], n_nodes)
    attributes = [{"x": np.arange(n_nodes) / 2}, np.eye(n_nodes, 9)]
    assert sk.fit(graph, attributes=attributes, **QUICK).n_blocks == 1


def read(source, names=("a", "b", "c", "d")):
    return attributes_of(source, names, {"own": ["x", "y", None, "x"]})


def test_tables_are_matched_by_name_and_matrices_by_row(tmp_path):
    frame = pandas.DataFrame({"age": [3.5, 1.5, None], "team": list("pqp")}, index=list("cab"))
    frame.rename_axis("id").to_csv(tmp_path / "nodes.csv")
    for source in frame, frame.reset_index(names="id"), tmp_path / "nodes.csv":
        with pytest.warns(sk.DataWarning, match="no row for 1 node"):
            age, team = read(source)
        np.testing.assert_array_equal(age.values, [1.5, np.nan, 3.5, np.nan])
        assert (team.codes.tolist(), team.values) == ([1, 0, 0, -1], ("p", "q"))
    counts = 2 * np.eye(4, 8)
    io.mmwrite(tmp_path / "words.mtx", sparse.coo_array(counts))
    for source in counts, sparse.csc_matrix(counts), counts.tolist(), tmp_path / "words.mtx":
        assert [(type(x), x.words.tolist()) for x in read(source)] == [(Words, [0, 1, 2, 3])]
    assert [x.name for x in read(["own", -counts, -counts])] == ["own", "numbers", "numbers 2"]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([7, 30] * 20, Categories),
        (list(range(20)) * 2, Categories),
        (list(range(20, 40)) * 2, Numbers),
        ([0.5, None] * 20, Numbers),
        ([True, False] * 20, Categories),
        (pandas.date_range("2020", periods=40), Numbers),
        (pandas.Series(np.arange(40) / 2, dtype="category"), Categories),
    ],
)
def test_a_column_s_values_tell_its_kind(values, kind):
    assert type(read({"x": values}, range(40))[0]) is kind


def test_a_normal_score_is_the_mean_over_its_ranks():
    scores = Numbers("x", np.array([5, 1, np.nan, 1, np.inf])).normal_scores[:, 0]
    cuts = stats.norm.ppf([0, 0.5, 0.75, 1])
    low, middle, high = stats.truncnorm.mean(cuts[:-1], cuts[1:])
    np.testing.assert_allclose(scores, [middle, low, np.nan, low, high], rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"attributes": "colour"}, ValueError, "colour is neither a file nor a node attribute"),
        ({"attributes": np.ones((3, 2))}, ValueError, r"each of 4 nodes.*shape \(3, 2\)"),
        ({"attributes": {"x": [1, 2]}}, ValueError, "'x' has 2 values for 4 nodes"),
        ({"attributes": {"x": {"far": 1}}}, ValueError, "'x' names none of the"),
        ({"attributes": {"x": [[1]] * 4}}, TypeError, "'x' must have one number or text"),
        ({"attributes": [["a", "b"]] * 4}, TypeError, "must be a matrix of numbers"),
        ({"attributes": 5}, TypeError, "attributes must be titles"),
        ({"attributes": np.eye(4), "method": "bp"}, ValueError, "only for 'auto'"),
    ],
)
def test_bad_attributes_are_named(options, error, message):
    with pytest.raises(error, match=message):
        sk.fit(sk.Graph([(0, 1), (2, 3)]), **options)


def test_slips_in_a_column_are_named():
    with pytest.raises(ValueError, match="'age' has 'about 50' among numbers"):
        read({"age": [*map(str, range(20, 39)), "about 50"]}, range(20))
    with pytest.warns(sk.DataWarning, match="'Boston' and 'boston' as two values"):
        read({"office": ["Boston", "boston", "Hartford", None]})


@pytest.mark.parametrize("seed", [0, 2])
def test_blocks_that_the_edges_barely_show_are_kept_and_sharpened(seed):
    labels = np.arange(2000) % 2
    graph = planted(labels, 5, 0.56, seed)
    result = sk.fit(graph, attributes=numbers(labels, 100, 0.055, seed), **QUICK)
    assert result.n_blocks == 2
    assert accuracy(result.labels, labels) > 0.8


def test_words_that_repeat_each_other_count_once_where_the_edges_cannot_judge():
    graph, once = planted(BLOCKS, 6, 0), words(BLOCKS, n_words=600)
    fits = [sk.fit(graph, attributes=x, **QUICK) for x in (once, sparse.hstack([once] * 4))]
    assert [fit.n_blocks for fit in fits] == [3, 3]
    worths = [fit.contributions().loc["words", "worth"] for fit in fits]
    assert worths == pytest.approx([1, 1 / 4], rel=0.3)
