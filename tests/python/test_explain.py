"""`explain`, and what the summary and the report make of it."""

import subprocess
import sys
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas
import pytest
from scipy import sparse, stats

import sbmkit as sk
from sbmkit.inference import explaining
from sbmkit.inference.explaining import digest, permutation, variables
from sbmkit.inference.result import Beliefs, Result
from sbmkit.report.comparison import Comparison

TEAMS = sk.SBM.planted([20] * 3, p_in=0.7, p_out=0.02)
TEAM = np.repeat(np.arange(3), 20)


def with_blocks(labels, attributes=None, seed=1, edges=None, **options):
    """A result with these blocks, by default on a path through all nodes."""
    n, labels = len(labels), np.asarray(labels)
    edges = np.column_stack([np.arange(n - 1), np.arange(1, n)]) if edges is None else edges
    graph = sk.Graph(edges, n, attributes=attributes, **options)
    beliefs = Beliefs.certain(labels, labels.max() + 1)
    return Result(graph=graph, method="given", seed=seed, beliefs=beliefs)


def words_of(result):
    return " ".join(result.summary().split())


@pytest.fixture
def random():
    return np.random.default_rng(5)


@pytest.fixture(scope="module")
def staff():
    random = np.random.default_rng(5)
    return {
        "name": [f"n{node}" for node in range(60)],
        "coin": random.choice(["heads", "tails"], 60).tolist(),
        "age": (30 + 20 * (TEAM == 2) + 8 * random.random(60)).tolist(),
        "office": [None, *np.array(["north", "south", "<i>east"])[TEAM[1:]].tolist()],
    }


@pytest.fixture(scope="module")
def firm(staff):
    return sk.Graph(TEAMS.sample(seed=1).edges, 60, attributes=staff)


def test_attributes_are_ranked_and_mark_their_blocks(staff):
    result = with_blocks(TEAM, staff)
    table = result.explain()
    assert list(table.index[:2]) == ["office", "age"]
    assert table.loc["office"].drop("marks").tolist() == [1, 0.001, "category", 1, False]
    assert table.loc["office", "marks"] == {0: ["north"], 1: ["south"], 2: ["<i>east"]}
    assert table.loc["name", ["effect", "p_value", "marks"]].tolist() == [0, 1, {}]
    assert table.equals(result.explain())
    marks = explaining.marks(result).set_index(["block", "attribute"])
    assert marks.loc[(0, "office")].tolist() == ["category", "north", 1, 19 / 59, 1]
    medians = np.median(staff["age"][40:]), np.median(staff["age"])
    assert marks.loc[(2, "age")].tolist() == ["number", "high", *medians, 1]
    assert "0 office=north (100% vs 32%)" in words_of(result)
    assert "Explained by office (1.00), age (0." in words_of(result)
    assert "office=&lt;i&gt;east" in result._repr_html_()


def test_the_effect_of_a_number_is_that_of_kruskal_and_wallis(random):
    values = (random.normal(size=60) + TEAM).round(1)
    statistic = stats.kruskal(*values.reshape(3, 20)).statistic
    wild = np.where(values == values.max(), np.inf, np.exp(9 * values))
    effects = with_blocks(TEAM).explain({"plain": values, "wild": wild})["effect"]
    assert effects.tolist() == pytest.approx([(statistic - 2) / 57] * 2)


def test_two_values_have_one_effect_as_numbers_or_as_categories(random):
    values = random.random(60) < 0.1 + 0.4 * TEAM
    table = with_blocks(TEAM).explain({"category": values, "number": values + 0.5})
    assert sorted(table["kind"]) == ["category", "number"]
    assert table.loc["category", "effect"] == pytest.approx(table.loc["number", "effect"])


@pytest.mark.parametrize("n_blocks", [2, 200])
def test_effects_allow_for_the_numbers_of_values_and_blocks(random, n_blocks):
    labels = np.arange(1000) % n_blocks
    columns = {f"{k}": random.integers(k, size=1000).astype(str) for k in (2, 30, 500, 10**5)}
    columns |= {"number": random.random(1000), "finer": (np.arange(1000) % 10).astype(str)}
    effects = with_blocks(labels).explain(columns)["effect"]
    assert effects["finer"] > 0.98
    assert effects.drop("finer").max() < 0.1


def test_a_p_value_equals_that_over_all_permutations_of_the_nodes_with_values():
    labels, values = np.array([0, 0, 0, 1, 1, 2, 2]), np.array([0.1, 0.5, 0.2, 0.4, 0.9, 0.8, 0.3])
    ranks = stats.rankdata(values)
    sums = [np.sum(np.bincount(labels, x) ** 2 / [3, 2, 2]) for x in permutations(ranks)]
    exact = np.mean(np.array(sums) >= sums[0] - 1e-9)
    result = with_blocks([*labels, 0, 0, 0, 0])
    found = result.explain({"x": [*values, *[None] * 4]}).loc["x", "p_value"]
    assert found == pytest.approx(exact, abs=0.06)


def test_each_draw_is_as_likely_as_any_other_to_be_the_extreme_one(random):
    """Whichever is taken for the observed, so exactly one in twenty has p ≤ 0.05."""
    statistics = random.exponential(size=(300, 100)) ** random.uniform(1, 5, size=(300, 1))
    least = [permutation.step_down(np.roll(statistics, x, axis=1)).min() for x in range(100)]
    assert sorted(least) == pytest.approx(np.arange(1, 101) / 100)


def test_copies_of_an_attribute_cost_nothing_and_others_do(random):
    values, result = random.normal(size=60), with_blocks(TEAM)
    values += 0.3 * TEAM - values.reshape(3, 20).mean(axis=1)[TEAM]
    alone, copied, crowded = (
        result.explain({"x": values} | more).loc["x", "p_value"]
        for more in (
            {},
            dict.fromkeys("abcdefghi", values),
            {title: random.normal(size=60) for title in "abcdefghi"},
        )
    )
    assert alone == copied < crowded


def test_idle_attributes_seldom_show_even_if_their_gaps_follow_the_blocks(random, monkeypatch):
    monkeypatch.setattr(digest, "_VALUES_VISITED", 30_000)
    labels, alarms = np.repeat(np.arange(3), [6, 14, 40]), 0
    for seed in range(200):
        columns = [random.normal(size=60), random.choice(list("abc"), 60), random.zipf(2, 60)]
        gaps = random.random((3, 60)) < np.array([0, 0.2, 0.8])[labels]
        cells = np.where(gaps, None, np.array(columns, dtype=object)).tolist()
        summary = with_blocks(labels, dict(zip("xyz", cells, strict=True)), seed)._summary()
        alarms += bool(summary.attributes.named)
        assert summary.attributes.named or not summary.marks
    assert alarms <= stats.binom.ppf(0.9999, 200, 0.05)


def test_the_bound_on_fishers_test_is_close():
    counts = np.arange(9, 21)
    bound = np.exp(variables._log_upper_tail(counts, 0 * counts + 20, 0 * counts + 25, 100))
    ratios = bound / stats.hypergeom.sf(counts - 1, 100, 25, 20)
    assert np.all((ratios > 1 - 1e-9) & (ratios < 1.1))


def test_odd_attributes_do_no_harm():
    odd = {
        "constant": [1.5] * 60,
        "absent": [None] * 60,
        "lists": [[x] for x in TEAM.tolist()],
        "mixed": [1, "1", (2, [3]), {}, 2.5, None] * 10,
        "huge": [10**400 + x for x in range(60)],
        "infinite": [-np.inf] * 30 + [np.inf] * 30,
        "dates": list(pandas.date_range("2020-01-01", periods=60)),
        "few": [0.5, 0.6, *[None] * 56, 0.7, 0.8],
    }
    result = with_blocks(TEAM, odd)
    table = result.explain()
    assert table.index[0] == "lists"
    assert table.loc[["constant", "absent"], "p_value"].tolist() == [1, 1]
    assert table.loc["few", "effect"] > table.loc["infinite", "effect"]
    assert table.index.get_loc("few") > table.index.get_loc("infinite")
    assert "lists=[0]" in result.summary()
    assert with_blocks([0] * 60, odd).explain()["effect"].tolist() == [0] * len(odd)
    bare = with_blocks(TEAM)
    assert bare.explain().empty
    assert bare.explain().dtypes.equals(table.dtypes)
    assert explaining.marks(bare).empty
    with pytest.raises(ValueError, match="neither a file nor a node attribute"):
        result.explain("height")


def test_sides_and_nodes_without_edges_explain_nothing():
    sides = np.repeat([0, 1], 40)
    edges = np.column_stack([np.arange(40), np.arange(40, 80)])
    columns = {"side": sides, "half": [*np.repeat(["a", "b"], 20), *[None] * 40]}
    result = with_blocks(np.arange(80) // 20, columns, edges=edges, sides=sides)
    assert result.explain()["effect"].to_dict() == {"half": 1, "side": 0}
    path = np.column_stack([np.arange(39), np.arange(1, 40)])
    lonely = with_blocks(TEAM, {"lonely": TEAM == 2}, edges=path).explain()
    assert lonely.loc["lonely", ["effect", "p_value"]].tolist() == [0, 1]


def test_what_the_fit_used_has_no_p_value_under_any_title(firm, staff, random):
    words = sparse.csr_array(random.random((60, 30)) < 0.05 + (np.arange(30) == TEAM[:, None]))
    vectors = random.normal(size=(60, 2)) + [4, 0] * (TEAM[:, None] == 1)
    result = sk.fit(firm, attributes=["office", "age", words, vectors], seed=1, runs=1)
    table = result.explain()
    assert set(table.index[table["used"]]) == {"office", "age", "words", "numbers"}
    assert table["p_value"].isna().equals(table["used"])
    blocks = result.labels[[0, 20, 40]].tolist()
    assert [table.loc["words", "marks"][block][0] for block in blocks] == [0, 1, 2]
    assert "0 high" in table.loc["numbers", "marks"][blocks[1]]
    again = pandas.DataFrame(staff).assign(
        site=lambda x: x["office"].str[::-1],
        born=lambda x: 2000 - x["age"],
        age=lambda x: x["age"].where(TEAM > 0),
        column=vectors[:, 1],
        other=random.random(60),
    )
    table = result.explain([again.rename_axis("node"), words.toarray()])
    assert set(table.index[~table["used"]]) == {"name", "coin", "other"}
    assert "office (1.00, used in the fit)" in words_of(result)


def test_fixed_groups_are_a_use_unless_they_match_by_luck(firm, staff):
    def used(nodes):
        fixed = {node: staff["office"][node].upper() for node in nodes}
        table = sk.fit(firm, fixed=fixed, seed=1, runs=1).explain()
        return list(table.index[table["used"]])

    assert used(range(1, 60, 5)) == ["office"]
    assert used([1, 59]) == []


def test_labels_to_start_from_are_a_use_and_an_earlier_fit_is_not(firm, staff, tmp_path):
    result = sk.fit(firm, init=staff["office"], seed=1, runs=1)
    table = result.explain()
    assert list(table.index[table["used"]]) == ["office"]
    assert np.isnan(table["p_value"]["office"])
    assert not sk.fit(firm, init=result, seed=1, runs=1).explain()["used"].any()

    pytest.importorskip("h5py")
    result.save(tmp_path / "fit.nc")
    assert sk.load(tmp_path / "fit.nc").explain().equals(table)


def test_a_node_without_edges_is_placed_by_the_attributes_that_were_used():
    class WithEvidence(Result):
        _used_attributes = (sk.attributes.Categories.of("team", [*TEAM[:59], None]),)

    plain = with_blocks(TEAM, edges=np.column_stack([np.arange(56), np.arange(1, 57)]))
    result = WithEvidence(graph=plain.graph, method="given", seed=1, beliefs=plain.beliefs)
    assert [x._summary().columns["nodes"][2] for x in (plain, result)] == ["17", "19"]
    assert (
        "2 nodes have no edge, and are placed by attributes alone: 57, 58. "
        "1 node has no edge and no attribute, and is in none of these blocks: 59."
    ) in words_of(result)


def test_in_time_a_node_counts_once(firm):
    graphs = [firm, *(TEAMS.sample(seed=seed) for seed in (2, 3))]
    result = sk.fit(sk.snapshots(graphs), attributes="age", seed=1, runs=1)
    once = replace(result.at(0), graph=firm).explain()
    pandas.testing.assert_frame_equal(result.explain(), once)
    assert once["used"].to_dict() == {"office": False, "age": True, "coin": False, "name": False}
    assert result.at(2).explain()["used"].to_dict() == {"age": True}
    assert "office=north (100% vs 32%)" in result.summary()


def test_a_summary_tests_a_sample_and_describes_more(random, monkeypatch):
    monkeypatch.setattr(digest, "_VALUES_VISITED", 0)
    labels = np.arange(900) % 3
    columns = {"team": labels.tolist()} | {f"x{i}": random.random(900).tolist() for i in range(9)}
    text = words_of(with_blocks(labels, columns))
    assert "Of 10 attributes tested on a sample of 100 nodes" in text
    assert all(f"team={block} (100% vs 33%)" in text for block in range(3))


def test_a_summary_loads_no_heavy_package():
    code = (
        "import sys, sbmkit as sk;"
        "edges = [(i, j) for i in range(20) for j in range(i // 10 * 10, i)];"
        "graph = sk.Graph(edges, 20, attributes={'x': [0] * 10 + [1] * 10});"
        "assert 'x=1' in sk.fit(graph, seed=1).summary();"
        "assert not {'pandas', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_measurement_is_compared_by_its_quartiles(staff):
    result = with_blocks(TEAM, staff | {"codes": (7 * (np.arange(60) // 4)).tolist()})
    median = sorted(staff["age"][40:])[10]
    assert Comparison.of(result, "age").holdings[2].startswith(f"median {median:.6g}, and half")
    assert Comparison.of(result, "codes").holdings[0] == "0 (4), 7 (4), 14 (4), others (8)"
