import json
import os
import subprocess
import sys

import matplotlib.image
import pytest

import sbmkit as sk
from planted import KARATE, by_share, two_levels


def run(*arguments, **options):
    command = [sys.executable, "-m", "sbmkit", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_the_main_job(tmp_path):
    labels, picture = tmp_path / "labels.csv", tmp_path / "fit.png"
    truth = KARATE.with_name("karate-factions.csv")
    done = run("fit", KARATE, "--seed", 3, "--output", labels, "--plot", picture, "--truth", truth)
    assert (done.returncode, done.stderr) == (0, "")
    result = sk.fit(KARATE, seed=3)
    assert done.stdout.startswith(result.summary())
    for part in (
        "in a network of 34 nodes",
        "Structured",
        "seed 3",
        "AMI",
        "groups that it holds",
    ):
        assert part in done.stdout
    assert sk.read_labels(labels) == result.to_dict()
    assert matplotlib.image.imread(picture).std() > 0.1


def test_json_from_standard_input():
    options = ["-k", "3..4", "--no-degree-corrected", "--json"]
    report = json.loads(run("fit", "-", *options, input=KARATE.read_text()).stdout)
    assert (report["n_nodes"], report["n_edges"], report["n_blocks"]) == (34, 78, 4)
    assert report["log_joint"] == pytest.approx(-198.677175)
    assert list(report["scores"]) == ["3", "4"]
    assert report["structured"] is True
    assert report["labels"]["33"] == report["labels"]["34"] != report["labels"]["1"]


def test_what_is_asked_of_a_fit_is_printed(tmp_path):
    (held := tmp_path / "held.csv").write_text("node,group\n1,teacher\n2,officer\n")
    options = ["--seed", 1, "--check", "--missing-links", 3, "--fixed", held, "--runs", 2]
    text = run("fit", KARATE, "-k", "2..4", *options).stdout
    for part in ("2 independent searches", "chosen", "triangles", "Likeliest missing links"):
        assert part in text
    report = json.loads(run("fit", KARATE, *options, "--json").stdout)
    assert report["labels"]["1"] != report["labels"]["2"]
    assert report["check"]["statistics"]["triangles"]["observed"] == 45
    assert len(report["missing_links"]) == 3


def test_json_with_a_known_model():
    model = ["--sizes", "5,29", "--probabilities", "0.5,0.37;0.37,0.05"]
    report = json.loads(run("fit", KARATE, *model, "--json", "--seed", 1).stdout)
    assert [int(name) for name, block in report["labels"].items() if not block] == [1, 2, 3, 33, 34]
    assert report["log_joint"] == pytest.approx(-202.937338)
    assert (report["structured"], report["method"]) == (True, "mcmc")


def test_a_model_by_degree_is_drawn_and_fitted(tmp_path):
    options = ["--sizes", "40,60", "--degree", 12, "--within", 0.9, "--seed", 1]
    model = sk.SBM.by_degree([40, 60], mean_degree=12, within=0.9)
    run("sample", *options, "--output", tmp_path / "graph.txt")
    assert sk.read_graph(tmp_path / "graph.txt") == model.sample(seed=1)
    report = json.loads(run("fit", tmp_path / "graph.txt", *options, "--json").stdout)
    assert list(report["labels"].values()) == model.labels.tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt"),
        ([KARATE, "--blocks", "5..3"], "--blocks takes"),
        ([KARATE, "--output", KARATE], "input"),
        (["missing.txt", "--output", "labels.xlsx"], "as .xlsx"),
        ([KARATE, "--sizes", "17,17", "--p-in", 0.3, "--p-out", 0.1, "-k", 2], "--blocks has no"),
    ],
)
def test_bad_input_gets_one_line(arguments, message):
    done = run("fit", *arguments)
    assert done.returncode == 1
    assert message in done.stderr
    assert done.stderr.count("\n") == 1


def test_a_node_table_and_the_kind_of_network_in_an_ascii_locale(tmp_path):
    network, nodes = tmp_path / "edges.csv", tmp_path / "nodes.csv"
    network.write_text("from,to,hours\nZoë,b,2\nb,Zoë,3\nb,c,1\nc,d,1\n", encoding="utf-8")
    nodes.write_text("name,age,club\nd,1,x\nc,2,x\nb,3,y\nZoë,4,y\n", encoding="utf-8")
    known = ["--nodes", nodes, "--directed", "--weight", "hours", "--truth", "club", "-k", 2]
    done = run("fit", network, *known, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "in a directed, weighted network" in done.stdout
    assert "Zo\\xeb" in done.stdout
    assert "on 4 nodes" in done.stdout
    assert run("limit", "--network", network, "--nodes", nodes, "--labels", "club").returncode == 0


def test_an_ambiguous_truth_file_names_an_option_that_settles_it(tmp_path):
    network, truth = tmp_path / "edges.txt", tmp_path / "truth.txt"
    network.write_text("a b\nb c\nc d\nd e\ne f\n")
    truth.write_text("who side\na x\nb x\nc x\nd y\ne y\nf y\n")
    assert "--truth-header" in run("fit", network, "--truth", truth).stderr
    assert "on 6 nodes" in run("fit", network, "--truth", truth, "--truth-header").stdout


def test_json_of_odd_names_against_a_truth_in_another_encoding(tmp_path):
    network, truth = tmp_path / "edges.csv", tmp_path / "truth.csv"
    network.write_text('source,target\n#a,Zoë\nZoë,"b""\\"\n', encoding="utf-8")
    truth.write_text("node,block\n#a,0\nZoë,1\n", encoding="cp1252")
    options = ["--truth", truth, "--comments", "", "--json"]
    assert "--truth-encoding" in run("fit", network, *options).stderr
    report = json.loads(run("fit", network, *options, "--truth-encoding", "cp1252").stdout)
    assert list(report["labels"]) == list(report["certainty"]) == ["#a", "Zoë", 'b"\\']
    assert report["truth"]["n_nodes"] == 2


def test_plots_of_large_and_oddly_named_networks():
    from sbmkit.plot._style import new_figure

    figure, axes = new_figure(1, 4, (12, 3))
    large = sk.fit(by_share([100] * 10, 20, 0.8).sample(seed=1), seed=1)
    assert len(sk.plot.network(large, ax=axes[0]).collections[-1].get_offsets()) == 1000
    assert sk.plot.adjacency(large, ax=axes[1]).images[0].get_array().shape == (400, 400)
    assert sk.plot.scores(large, ax=axes[2]).lines[0].get_ydata().max() == large.log_joint
    names = [r"$\broken{$", "<b>[red]", "=1+1"]
    sk.plot.network(sk.fit(sk.Graph([(0, 1), (1, 2)], names=names), seed=1), ax=axes[3])
    figure.draw_without_rendering()
    assert [text.get_text() for text in axes[3].texts] == names


def test_the_figures_of_van_der_pas_and_van_der_vaart():
    from sbmkit.figures import consistency, karate

    assert [ax.get_title("left")[-8:] for ax in karate.draw().axes] == ["-202.937", "-198.677"]
    for line in consistency.draw(instances=1).axes[0].lines:
        assert line.get_ydata()[[0, -1]].tolist() == [0, 1]


def test_blocks_are_merged_on_request(tmp_path):
    model = two_levels(3, 4, 30, [18, 8, 1])
    model.sample(seed=1).save(path := tmp_path / "graph.txt")
    whole, merged, flat = (
        json.loads(run("fit", path, "--seed", 1, "--json", *options).stdout)
        for options in ([], ["--coarsen", 3], ["--no-nested"])
    )
    assert (whole["n_blocks"], whole["levels"]) == (12, [[0] * 4 + [1] * 4 + [2] * 4])
    assert merged["labels"] == {node: block // 4 for node, block in whole["labels"].items()}
    assert flat["levels"] == []
    assert "none is merged" in run("fit", KARATE, "--seed", 1, "--coarsen", 5).stderr
