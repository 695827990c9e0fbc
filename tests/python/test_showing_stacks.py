import base64
import io
import json
import re
from datetime import datetime

import numpy as np
import pandas
import pytest
from matplotlib.figure import Figure

import sbmkit as sk
from sbmkit.commands import build_app
from sbmkit.plot._alluvial import ABSENT, Ribbons, lanes, ribbon_tops
from sbmkit.plot._time import time_labels

NAMES = ["<b>$x^$</b>", *(f"n{node}" for node in range(1, 30))]
DAYS = list(pandas.date_range("2020-03-01", periods=4))
TEAMS = {name: "ab"[node // 15] for node, name in enumerate(NAMES)}


def ties(blocks, inside, between, seed):
    """Block -1 is absent."""
    chances = np.where(blocks[:, None] == blocks, inside, between) * np.outer(*[blocks >= 0] * 2)
    pairs = np.argwhere(np.triu(np.random.default_rng(seed).random(chances.shape) < chances, 1))
    return pandas.DataFrame(np.array(NAMES)[pairs], columns=["source", "target"])


def in_time():
    """The first node changes sides on the third day, and the last two miss the second."""
    blocks = np.tile(np.arange(30) // 15, (4, 1))
    blocks[2:, 0], blocks[1, -2:] = 1, -1
    return pandas.concat(ties(blocks[t], 0.9, 0.02, t).assign(day=DAYS[t]) for t in range(4))


def in_layers():
    rates = {"noise": (0.2, 0.2), "$a^$": (0.9, 0.02), "across": (0.05, 0.5)}
    blocks = np.arange(30) // 15
    return pandas.concat(ties(blocks, *rates[x], len(x)).assign(layer=x) for x in rates)


@pytest.fixture(scope="module")
def timed():
    return sk.fit(in_time(), time="day", n_blocks=2, seed=1)


@pytest.fixture(scope="module")
def layered():
    return sk.fit(in_layers(), layer="layer", n_blocks=2, seed=1)


def drawn(plot, result, **options):
    ax = plot(result, ax=Figure().subplots(), **options)
    ax.figure.draw_without_rendering()
    return ax


def test_blocks_never_overlap_and_a_newborn_takes_the_room_of_a_dead_one():
    random, steps = np.random.default_rng(1), np.arange(30)[:, None]
    births = random.integers(-10, 28, 40)
    sizes = random.integers(1, 50, (30, 40)) * ((steps >= births) & (steps < births + 12))
    middles = lanes(sizes)
    for row in sizes:
        order = np.flatnonzero(row)[np.argsort(middles[row > 0])]
        assert np.all(np.diff(middles[order]) > (row[order][1:] + row[order][:-1]) / 2)
    first, _, heir = lanes(np.array([[5, 9, 0], [0, 9, 5]]))
    assert first == heir


def test_ribbons_tile_their_bars_in_the_order_of_their_other_ends():
    rows = [(1, 0, ABSENT, 1), (1, 0, 1, 2), (1, 1, 1, 4), (1, 0, 0, 3), (1, ABSENT, 1, 5)]
    tops = np.array([[0, 20], [1, 18]])
    starts, ends = ribbon_tops(Ribbons(*np.transpose(rows)), tops, np.array([3, 22]))
    assert starts[:4].tolist() == [5, 3, 20, 0]
    assert ends[1:].tolist() == [18, 20, 1, 24]


def test_flows_has_a_bar_for_each_block_and_a_ribbon_for_the_change(timed):
    ax = drawn(sk.plot.flows, timed)
    bars, tails, _, crossing = (each.get_paths() for each in ax.collections)
    heights = np.reshape([bar.get_extents().height for bar in bars], (4, 2))
    assert np.sort(heights).round().tolist() == [[15, 15], [13, 15], [14, 16], [14, 16]]
    assert len(tails) == 2
    assert [np.round(path.get_extents().intervalx).tolist() for path in crossing] == [[1, 2]]
    assert ax.get_xticklabels()[0].get_text() == "2020-03-01"
    by_team = drawn(sk.plot.flows, timed, colour_by=TEAMS)
    assert len(by_team.collections[0].get_paths()) == 10


def test_times_are_as_short_as_tells_them_apart():
    assert time_labels([datetime(2020, 1, 1), datetime(2020, 1, 1, 6)])[0] == "2020-01-01 00:00"
    assert time_labels([0.1 + 0.2, 1.6e9, "spring"]) == ["0.3", "1600000000", "spring"]


def test_the_layers_that_tell_most_are_drawn_with_their_densities(layered):
    ax = drawn(sk.plot.layers, layered, most=2)
    assert [text.get_text() for text in ax.texts][::2] == ["$a^$", "across"]
    assert "2 of 3 layers" in ax.get_legend().get_title().get_text().replace("\n", " ")
    edges = in_layers().query("layer == 'across'")
    between = np.sum(edges["source"].map(TEAMS) != edges["target"].map(TEAMS))
    meshes = [each.get_array() for each in ax.collections if each.get_array() is not None]
    assert meshes[1][0, 1] == pytest.approx(between / 15**2)


def test_overviews_count_nodes_and_have_their_own_panels(timed, layered):
    figure = sk.plot.overview(timed, colour_by=TEAMS, figure=Figure())
    assert "30 nodes, 4 snapshots" in figure.get_suptitle()
    assert [ax.get_title() for ax in figure.axes[2:]] == ["At 2020-03-03", "At 2020-03-04"]
    assert len(sk.plot.overview(layered, figure=Figure()).axes[1].texts) == 2 * 3


def test_a_picture_without_meaning_refuses_and_one_time_is_drawn(timed, layered):
    for name in "network", "adjacency", "block_graph", "hierarchy", "density_matrix":
        with pytest.raises(ValueError, match=r"result\.at\("):
            getattr(sk.plot, name)(timed)
        assert getattr(sk.plot, name)(timed.at(DAYS[1]), ax=Figure().subplots()).has_data()
    with pytest.raises(ValueError, match=r"plot\.layers"):
        sk.plot.density_matrix(layered)
    for plot, result in (sk.plot.flows, layered), (sk.plot.layers, timed):
        with pytest.raises(TypeError, match="needs a fit"):
            plot(result)


def test_the_report_over_time_lists_and_saves_the_change(timed, tmp_path):
    sk.save_report(timed, tmp_path / "a.html", groups=TEAMS, check=False)
    page = (tmp_path / "a.html").read_text()
    assert NAMES[0] not in page
    assert re.search(r"&lt;b&gt;\$x\^\$&lt;/b&gt;</td><td[^>]*>2020-03-03<", page)
    assert f"30 nodes and {len(in_time()):,} edges in 4 snapshots" in page
    assert "on 118 appearances" in page
    saved = base64.b64decode(re.search(r"text/csv;base64,([^\"]*)", page)[1])
    assert pandas.read_csv(io.BytesIO(saved))["node"].tolist() == NAMES[:1]


def test_a_long_history_is_left_out_and_one_time_has_its_own_report(timed, tmp_path, monkeypatch):
    monkeypatch.setattr("sbmkit.report.page._MOST_APPEARANCES_LISTED", 100)
    sk.save_report(timed, tmp_path / "a.html", check=False)
    page = (tmp_path / "a.html").read_text()
    assert "<script" not in page
    assert "result.at(time)" in page
    timed.at(DAYS[1]).save(tmp_path / "b.html")
    assert "one snapshot of a fit of 4 snapshots" in (tmp_path / "b.html").read_text()


def test_the_report_on_layers_gives_their_shares(layered, tmp_path):
    sk.save_report(layered, tmp_path / "a.html", check=False)
    section = (tmp_path / "a.html").read_text().split('id="layers"')[1].split("</table>")[0]
    cells = np.reshape(re.findall(r"<td[^>]*>(.*?)</td>", section), (3, -1))
    assert cells[:, 0].tolist() == ["$a^$", "across", "noise"]
    assert sum(int(share[:-1]) for share in cells[:, 4]) == pytest.approx(100, abs=1)


def command(table, folder, *options):
    table.to_csv(folder / "ties.csv", index=False)
    arguments = ["fit", folder / "ties.csv", "-k", 2, "--seed", 1, *options]
    build_app()(list(map(str, arguments)), standalone_mode=False)


def test_the_command_over_time(tmp_path, capsys):
    blocks, changes = tmp_path / "a.csv", tmp_path / "b.csv"
    files = "-o", blocks, "--changes", changes
    command(in_time(), tmp_path, "--time", "day", "--json", *files)
    printed, table = json.loads(capsys.readouterr().out), pandas.read_csv(blocks)
    assert (printed["n_nodes"], len(printed["times"]), len(table)) == (30, 4, 118)
    assert list(table)[:4] == ["node", "time", "block", "certainty"]
    assert all(printed["labels"][row.time][row.node] == row.block for row in table.itertuples())
    (change,) = pandas.read_csv(changes).to_dict("records")
    assert (change["node"], change["time"]) == (NAMES[0], printed["times"][2])
    assert printed["changes"] == [pytest.approx(change)]


def test_the_command_on_layers(tmp_path, capsys):
    command(in_layers(), tmp_path, "--json", "--missing-links", 1)
    printed = json.loads(capsys.readouterr().out)
    edges = {name: layer["edges"] for name, layer in printed["layers"].items()}
    assert edges == in_layers()["layer"].value_counts().to_dict()
    assert printed["missing_links"][0]["layer"] == "$a^$"
    with pytest.raises(ValueError, match="--changes needs a network over time"):
        command(in_layers(), tmp_path, "--changes", tmp_path / "b.csv")
