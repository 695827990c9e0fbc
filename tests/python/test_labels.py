"""Label files, results going out, and the `sample` and `score` commands."""

import csv
import json
import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import sbmkit as sk
from sbmkit._text import printable
from sbmkit.files import DataWarning
from sbmkit.inference.result import Beliefs
from sbmkit.node_data import resolve_truth


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "labels").write_bytes(text.encode())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)
            return sk.read_labels(tmp_path / "labels", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee,x\nBob,x\nZoë,y\n",
        '"Ann Lee" x\nBob x\nZoë y',
        "\ufeffNode;Group\r\nAnn Lee; x\r\n;\r\nBob;x\r\nZoë;y\r\n",
        "Clubs of 2024\nExported\ttoday\n\nCommunity\tName\nx\tAnn Lee\nx\tBob\ny\tZoë\n",
        "Id,Label,modularity_class\nAnn Lee,A,x\nBob,B,x\nZoë,Z,y\n",
        ",name,side\n0,Ann Lee,x\n1,Bob,x\n2,Zoë,y\n",
        "node,side\nAnn Lee,x\nBob,x\nZoë,y\nBob,x\nEve,\n",
        "Eve,\nAnn Lee,x\nBob,x\nZoë,y\n",
    ],
)
def test_one_label_file_in_many_forms(read, text):
    assert read(text) == {"Ann Lee": "x", "Bob": "x", "Zoë": "y"}


@pytest.mark.parametrize(
    "text",
    ["1 0\n2 0\n3 1\n", "who where\n1 0\n2 0\n3 1\n", ",0\n1,0\n2,0\n3,1\n", "1.0,0.0\n2,0\n3,1"],
)
def test_numbers_are_read_as_integers(read, text):
    assert read(text) == {1: 0, 2: 0, 3: 1}


@pytest.mark.parametrize(
    "text", ["4\n4\n5\n", "4 4 5\n", "side\n4\n4\n5", "*Vertices 3\n4\n4\n5\n"]
)
def test_labels_without_names_are_in_node_order(read, text):
    assert read(text) == [4, 4, 5]


@pytest.mark.parametrize("gap", ["NA", "NaN", "#N/A"])
def test_a_missing_value_among_numbers_is_no_group(read, gap):
    assert read(f"node,block\na,0\nb,{gap}\nc,1\n") == {"a": 0, "c": 1}
    assert read(f"{gap}\n0\n1\n", comments="") == [None, 0, 1]
    assert read(f"side\n0\n{gap}\n", comments="") == [0, None]


def test_most_nodes_may_lack_a_label(read):
    assert read("node,club\n1,\n2,\n3,\n4,\n5,x\n") == {5: "x"}
    assert read("Ann Lee\t\r\nBob Ray\t\r\nEve Fox\tx\r\n") == {"Eve Fox": "x"}


def test_names_and_labels_that_look_missing_are_kept(read):
    assert read("NA,NA\nnull,EU\n007,NA\n7,EU\n") == {
        "NA": "NA",
        "null": "EU",
        "007": "NA",
        "7": "EU",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,1\nb,1\na,2\n", "line 1: node 'a' has the label 1 here and 2"),
        ("a,1\nLee, Ann,2\n", "line 2: .*double quotes"),
        ("node,block\n,1\n", "line 2: a label has no node"),
        ("node,east,west\na,1,2\n", "columns 'east', 'west'.*--label-column"),
        ("wolf,pack\n" + "".join(f"w{i},{'xy'[i % 2]}\n" for i in range(8)), "--header"),
        ("Wolves,\nwolf,pack\n" + "".join(f"w{i},{'xy'[i % 2]}\n" for i in range(8)), "--header"),
        ("Mr. Hi\nMr. Hi\nMr. Hi\nOfficer\n", "--delimiter"),
        ("node,block\n", "no labels"),
        ("node,block\n1,\n2,\n", "no labels"),
        ("", "no labels"),
    ],
)
def test_bad_label_files(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_an_unknown_header_below_a_title(read):
    labels = {f"w{i}": "xy"[i % 2] for i in range(8)}
    rows = "".join(f"{name};{label}\n" for name, label in labels.items())
    assert read("Wölfe;\n;\nTier;Rudel\n" + rows, header=True) == labels
    assert read("Wölfe;\n;\n" + rows) == labels


def test_labels_that_look_the_same_are_one(read):
    assert set(read("1,é a\n2,e\u0301 a\n3,é\u00a0a\n").values()) == {"é a"}


def test_a_column_can_be_chosen(read):
    text = "node,east,west\na,1,2\n"
    assert read(text, column="West") == read(text, column=3) == {"a": 2}


def test_truth_from_an_attribute_or_a_file(tmp_path):
    graph = sk.Graph([[0, 1]], names=["7", "b", "c"], attributes={"club": ["x", None, "y"]})
    with pytest.warns(DataWarning, match="no label for 1 node"):
        assert resolve_truth(graph, "club") == {"7": "x", "c": "y"}
    (path := tmp_path / "truth").write_text("7 x\n8 y\n")
    with pytest.warns(DataWarning, match="ignored 1 node .*no label for 2 nodes"):
        assert resolve_truth(graph, path) == {"7": "x"}
    with pytest.raises(ValueError, match=r"neither a file nor .* 'club'"):
        resolve_truth(graph, "clubs")
    with pytest.raises(ValueError, match="labels none"):
        resolve_truth(sk.Graph([], 2), path)
    path.write_text("1 x\n2 y\n")
    with pytest.raises(ValueError, match="from 1, and the graph from 0"):
        resolve_truth(sk.Graph([], 2), path)


NAMES = ["=1+1", "<b>[red]", "'@x", '#a, "b"\n']
MARGINALS = np.array([[0.75, 0, 0.25], [1, 0, 0], [0, 0, 1], [0.4, 0, 0.6]])


@pytest.fixture(params=["dense", "sparse"])
def result(request):
    beliefs = Beliefs(3, MARGINALS)
    if request.param == "sparse":
        beliefs = Beliefs(3, MARGINALS[:, [0, 2]], np.tile([0, 2], (4, 1)))
    graph = sk.Graph([[0, 1], [2, 3]], names=NAMES, attributes={"block": list("wxyz")})
    model = sk.SBM.planted([2, 1, 1], p_in=1, p_out=0)
    run = {"prior": "uniform", "converged": True, "sweeps": 1}
    return sk.Inference(graph=graph, model=model, method="<test>", seed=1, beliefs=beliefs, **run)


def test_members_come_back_by_name(result):
    assert result.members() == [NAMES[:2], [], NAMES[2:]]
    assert nx.community.modularity(result.graph.to_networkx(), result.communities()) == 0.5


def test_frame(result):
    assert list(result.to_frame(marginals=False)) == ["block", "certainty", "input_block"]
    assert "marginals" not in vars(result)
    frame = result.to_frame()
    assert (list(frame.index), list(frame.block)) == (NAMES, [0, 0, 2, 2])
    assert np.array_equal(frame[["p_0", "p_1", "p_2"]], MARGINALS)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz"])
def test_saved_labels_read_back(result, tmp_path, suffix):
    result.save(tmp_path / f"labels.{suffix}", marginals=True)
    assert sk.read_labels(tmp_path / f"labels.{suffix}") == result.to_dict()


@pytest.mark.parametrize("suffix", ["xlsx", "json", "parquet", "net"])
def test_labels_are_not_saved_under_the_suffix_of_another_format(result, tmp_path, suffix):
    with pytest.raises(ValueError, match=f"as .{suffix}; use one of"):
        result.save(tmp_path / f"labels.{suffix}")
    assert not list(tmp_path.iterdir())


def test_saved_labels_hold_no_formula(result, tmp_path):
    result.save(tmp_path / "labels.csv")
    with open(tmp_path / "labels.csv", newline="") as file:
        assert list(csv.reader(file))[:2] == [
            ["node", "block", "certainty"],
            ["'=1+1", "0", "0.75"],
        ]


def test_graphml_holds_blocks_beside_the_input(result, tmp_path):
    result.save(tmp_path / "fit.graphml")
    network = nx.read_graphml(tmp_path / "fit.graphml")
    assert network.nodes[NAMES[3]] == {"block": 2, "certainty": 0.6, "input_block": "z"}


def test_results_pickle_and_print(result):
    assert np.array_equal(result.marginals, MARGINALS)
    copy = pickle.loads(pickle.dumps(result))
    assert "marginals" not in vars(copy)
    assert (copy.to_dict(), repr(copy)) == (result.to_dict(), result.summary())
    assert "&lt;test&gt;" in copy._repr_html_()


def test_a_terminal_obeys_no_name():
    assert printable("é\x1b[2J\n\u202e") == "é\\x1b[2J\\n\\u202e"


def sbmkit(*words, folder):
    command = [sys.executable, "-m", "sbmkit", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


MODEL = ["--sizes", "30,20", "--p-in", "0.05", "--p-out", "0", "--seed", "3"]


def test_sample_writes_graph_and_labels(tmp_path):
    model = sk.SBM.planted([30, 20], p_in=0.05, p_out=0)
    graph = model.sample(seed=3)
    assert graph.degrees.min() == 0
    done = sbmkit("sample", *MODEL, "-o", "g.txt", "--labels", "b.csv", "--json", folder=tmp_path)
    assert json.loads(done.stdout)["n_edges"] == graph.n_edges
    assert sk.read_graph(tmp_path / "g.txt") == graph
    assert sk.read_labels(tmp_path / "b.csv") == dict(enumerate(model.labels))
    assert sbmkit("sample", *MODEL, folder=tmp_path).stdout == (tmp_path / "g.txt").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--sizes", "10000000", "--probabilities", "0.5", "-o", "g"], "memory"),
        ([*MODEL, "-o", "g", "--labels", "no/b"], f"cannot write {Path('no/b')}"),
    ],
)
def test_sample_refuses_before_it_writes(tmp_path, words, message):
    done = sbmkit("sample", *words, folder=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert message in done.stderr


def test_score_matches_by_name(tmp_path):
    (tmp_path / "a").write_text("a 0\nb 0\nc 1\nd 1\n")
    (tmp_path / "b").write_text("d,x\nc,x\na,y\n")
    refused = sbmkit("score", "a", "b", folder=tmp_path)
    assert refused.returncode == 1
    assert "node 'b'" in refused.stderr
    scores = json.loads(sbmkit("score", "a", "b", "--shared", "--json", folder=tmp_path).stdout)
    assert (scores["n_nodes"], scores["nmi"]) == (3, 1)
    assert "AMI       1.0000" in sbmkit("score", "a", "a", folder=tmp_path).stdout


def test_score_takes_options_for_each_file(tmp_path):
    (tmp_path / "a").write_text("node,block\nZoë,0\nBob,1\n", encoding="utf-8")
    (tmp_path / "b").write_text("Zoë:x\nBob:y\n", encoding="cp1252")
    assert "give the option for each" in sbmkit("score", "a", "b", folder=tmp_path).stderr
    each = "--encoding utf-8 --encoding cp1252 --delimiter , --delimiter : --header --no-header"
    scores = json.loads(sbmkit("score", "a", "b", "--json", *each.split(), folder=tmp_path).stdout)
    assert (scores["n_nodes"], scores["nmi"]) == (2, 1)
