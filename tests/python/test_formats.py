"""Saving and reading every format, against the libraries that also write them."""

import os
import stat
import threading
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pytest
import scipy.io
from hypothesis import example, given, settings
from hypothesis import strategies as st

import sbmkit as sk
from sbmkit.files import DataWarning
from sbmkit.files.output import atomic_path, check_outputs
from systems import another_name, needs_unix

SUFFIXES = ["txt", "csv", "tsv", "graphml", "gexf", "gml", "net", "mtx", "csv.xz", "GML.gz"]
AWKWARD = ["=1+1", "$x$", "<b>[red]", "a, b", 'say "hi"', "#tag", "007", "7", " é\n&#38;\\", "'=x"]
GRAPHS = {
    "no nodes": sk.Graph([], 0),
    "no edges": sk.Graph([], 5),
    "isolated nodes": sk.Graph([[1, 3]], 6),
    "unsorted ids": sk.Graph([[0, 1], [1, 2]], names=[30, -1, 2, 9_000_000_000]),
    "header words": sk.Graph([[0, 1], [1, 2]], names=["source", "target", "x"]),
    "awkward names": sk.Graph([[i, i + 1] for i in range(8)], names=AWKWARD),
}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_saving_keeps_names_order_and_isolated_nodes(tmp_path, graph, suffix):
    graph.save(tmp_path / f"g.{suffix}")
    assert sk.read_graph(tmp_path / f"g.{suffix}") == graph


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    names=st.lists(
        st.text(" \t\n\r,;|\"'#%=-{aé1.\ufeff\u00a0", min_size=1), max_size=5, unique=True
    ),
    seed=st.integers(0, 99),
    suffix=st.sampled_from(["txt", "csv", "tsv"]),
)
@example(names=["1", "\r", ";"], seed=0, suffix="txt")
def test_any_names_survive_an_edge_list(tmp_path_factory, names, seed, suffix):
    path = tmp_path_factory.getbasetemp() / f"names.{suffix}"
    edges = sk.SBM([len(names) + 1], [[0.7]]).sample(seed=seed).edges
    graph = sk.Graph(edges, names=[*names, "z"])
    graph.save(path)
    assert sk.read_graph(path) == graph


@pytest.mark.parametrize("suffix", ["txt", "graphml", "gml"])
def test_a_graph_of_many_stretches(tmp_path, suffix):
    edges = sk.SBM([300], [[0.5]]).sample(seed=1).edges
    graph = sk.Graph(edges, names=[f"é{node}" for node in range(300)])
    graph.save(tmp_path / f"g.{suffix}")
    assert sk.read_graph(tmp_path / f"g.{suffix}") == graph


def test_other_tools_read_what_we_write(tmp_path):
    graph = sk.SBM([30], [[0.4]]).sample(seed=1)
    edges = set(map(tuple, graph.edges.tolist()))
    for suffix in ("txt", "graphml", "mtx", "net"):
        graph.save(tmp_path / f"g.{suffix}")
    assert set(igraph.Graph.Read_Edgelist(str(tmp_path / "g.txt"), False).get_edgelist()) == edges
    assert set(nx.read_graphml(tmp_path / "g.graphml", node_type=int).edges) == edges
    assert {(int(a), int(b)) for a, b, _ in nx.read_pajek(tmp_path / "g.net").edges} == edges
    assert np.array_equal(
        scipy.io.mmread(tmp_path / "g.mtx", spmatrix=False).toarray(), graph.to_numpy()
    )


@pytest.mark.parametrize("kind", ["gml", "graphml", "gexf", "pajek", "igraph graphml"])
def test_we_read_what_other_tools_write_whatever_the_file_is_called(tmp_path, kind):
    graph = sk.Graph([[0, 1], [1, 2]], names=["Zoë", "Ann Lee", "A&M", "alone"])
    path = str(tmp_path / "network")
    if kind == "igraph graphml":
        graph.to_igraph().write_graphml(path)
    else:
        getattr(nx, f"write_{kind}")(graph.to_networkx(), path)
    assert sk.read_graph(path) == graph


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*is not processed")
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", ["gml", "graphml", "gexf", "pajek"])
def test_directions_weights_and_sides_pass_to_and_from_other_tools(tmp_path, kind, directed):
    edges, weights = [[0, 2], [3, 0], [1, 3]], [0.5, 3, -2e-7]
    graph = sk.Graph(edges, directed=directed, weights=weights, sides=[0, 0, 1, 1], names="aébc")
    path = str(tmp_path / f"g.{kind.replace('pajek', 'net')}")
    if kind != "gexf":
        other = graph.to_igraph()
        other.vs["type"] = list(map(bool, other.vs["type"]))
        other.write(path)
        assert sk.read_graph(path) == graph
        graph.save(path)
        found = igraph.Graph.Read(path)
        assert found.is_directed() == directed
        assert np.array_equal(found.get_adjacency(attribute="weight").data, graph.to_numpy())
    if kind == "pajek":  # networkx knows no two-mode networks.
        graph = sk.as_graph(graph, bipartite=False)
    getattr(nx, f"write_{kind}")(graph.to_networkx(), path)
    assert sk.read_graph(path) == graph
    graph.save(path)
    if kind == "gml":  # networkx takes only ASCII from a file.
        found = nx.parse_gml(Path(path).read_text(encoding="utf-8"))
    else:
        found = getattr(nx, f"read_{kind}")(path)
    assert np.array_equal(nx.to_numpy_array(found), graph.to_numpy())


def test_igraph_gets_both_the_names_and_an_attribute_called_name():
    network = sk.Graph([], names=["a"], attributes={"name": ["Ann"]}).to_igraph()
    assert network.vs[0].attributes() == {"name": "a", "node_name": "Ann"}


def test_csv_holds_no_formula(tmp_path):
    sk.Graph([[0, 1], [1, 2]], names=["=1+1", "@x", "-2+3", "+y"]).save(tmp_path / "g.csv")
    cells = (tmp_path / "g.csv").read_text().replace("\n", ",").split(",")
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.lstrip('"').startswith(("=", "@", "+", "-"))]


def test_edges_added_by_hand_below_a_declaration(tmp_path):
    sk.Graph([[0, 1]], 3).save(tmp_path / "g.txt")
    with open(tmp_path / "g.txt", "a") as file:
        file.write("1 7\n")
    assert sk.read_graph(tmp_path / "g.txt") == sk.Graph([[0, 1], [1, 3]], names=[0, 1, 2, 7])


def test_pajek_project_with_empty_lines_and_relations(tmp_path):
    (tmp_path / "g.paj").write_text(
        '*Network x\n*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n\n*Edges :1 "likes"\n1 2\n\n2 3\n1 3 0\n'
        "*Partition p\n*Vertices 3\n1\n1\n2\n"
    )
    with pytest.warns(DataWarning, match="left out 1 edge"):
        assert sk.read_graph(tmp_path / "g.paj") == sk.Graph([[0, 1], [1, 2]], names=list("abc"))


def test_matrix_market_size_line_is_no_edge(tmp_path):
    banner = "%MatrixMarket matrix coordinate pattern symmetric"
    (tmp_path / "g").write_text(f"{banner}\r\n% c\r\n4 4 2\r\n2 1\r\n3 2")
    assert sk.read_graph(tmp_path / "g") == sk.Graph([[0, 1], [1, 2]], names=[1, 2, 3, 4])


MTX = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*Vertices 2\n*Edges\n1 5\n", "not valid Pajek"),
        ("*Vertices 2\n*Matrix\n0 1\n", "a row for each node"),
        ("*Vertices 2\n*Events\n", "cannot be read"),
        ("*Vertices 2\r\n*Arcs\r\n1 2\r\n*Edges\r\n1 2\r\n0 1\r\n", "6: .*no node '0'"),
        ("*Vertices 999999999999\n", "memory"),
        ("*Network a\n*Vertices 1\n*Network b\n*Vertices 1\n", "several networks"),
        (MTX.replace("general", "symmetric") + "2 3 1\n2 1 1\n", "square"),
        (MTX + "2 2 1\n1 9 1\n", "not valid Matrix Market"),
        (MTX + "2 2 99999999999\n1 2 1\n", "fewer entries"),
        ("# sbmkit: nodes 0 to 99999999999\n", "at most"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, message):
    (tmp_path / "g").write_bytes(text.encode())
    with pytest.raises(ValueError, match=f"g[,:] .*{message}"):
        sk.read_graph(tmp_path / "g")


@pytest.mark.filterwarnings("ignore::sbmkit.DataWarning")
@pytest.mark.parametrize("remark", ["", " % which has the section read row by row"])
def test_pajek_sections_keep_their_order_weights_and_directions(tmp_path, remark):
    text = f"*Vertices 9\n*Arcs\n9 2 1.5{remark}\n2 4 3\n  *Edges\n4 7\n*Arcs\n7 9 2e1\n"
    (tmp_path / "g.net").write_text(text)
    graph = sk.read_graph(tmp_path / "g.net")
    arcs = dict(zip(map(tuple, (graph.edges + 1).tolist()), graph.weights, strict=True))
    assert arcs == {(9, 2): 1.5, (2, 4): 3, (4, 7): 1, (7, 4): 1, (7, 9): 20}


def test_the_karate_example_is_the_club_of_networkx():
    examples = Path(__file__).parents[2] / "examples"
    club = nx.karate_club_graph()
    assert sk.read_graph(examples / "karate.txt") == sk.Graph(club.edges, names=range(1, 35))
    factions = {member + 1: side for member, side in club.nodes(data="club")}
    assert sk.read_labels(examples / "karate-factions.csv") == factions


@pytest.mark.parametrize("name", ["g.xlsx", "g.json", "g.parquet", "g.JSON.gz", "g.zip", "g.mpx"])
def test_no_format_is_written_under_the_suffix_of_another(tmp_path, name):
    with pytest.raises(ValueError, match=r"use one of \.csv"):
        sk.Graph([[0, 1]]).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_failed_save_leaves_the_old_file(tmp_path):
    (tmp_path / "g.csv").write_text("old")
    with pytest.raises(ValueError, match="both be saved as '7'"):
        sk.Graph([[0, 1]], names=[7, "7"]).save(tmp_path / "g.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("g.csv", "old")]


@needs_unix
def test_replacing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link.png").symlink_to("real")
    with atomic_path(tmp_path / "link.png") as temporary:
        assert temporary.suffix == ".png"
        temporary.write_text("new")
    assert (tmp_path / "real").read_text() == "new"
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


@needs_unix
def test_a_pipe_is_written_to_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    graph = sk.Graph([[0, 1]], 3)
    writer = threading.Thread(target=graph.save, args=[tmp_path / "pipe"])
    writer.start()
    assert sk.read_graph(tmp_path / "pipe") == graph
    writer.join()
    assert (tmp_path / "pipe").is_fifo()


def test_bad_outputs_are_found_beforehand(tmp_path):
    (tmp_path / "in").touch()
    (tmp_path / "hard").hardlink_to(tmp_path / "in")
    for name in ("in", "hard", another_name(tmp_path / "in")):
        with pytest.raises(ValueError, match="is an input"):
            check_outputs([None, tmp_path / name], inputs=[tmp_path / "in", None])
    with pytest.raises(ValueError, match="two outputs"):
        check_outputs([tmp_path / "out", f"{tmp_path}/./out"])
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        check_outputs([tmp_path / "no" / "out"])
    with pytest.raises(IsADirectoryError):
        check_outputs([tmp_path])
    with pytest.raises(IsADirectoryError):
        check_outputs([f"{tmp_path}/new/"])
    assert {path.name for path in tmp_path.iterdir()} - {"link"} == {"hard", "in"}


def test_a_save_waits_for_a_reader_to_close_the_old_file(tmp_path):
    (tmp_path / "g.csv").write_text("old")
    closing = threading.Timer(0.1, (tmp_path / "g.csv").open().close)
    with atomic_path(tmp_path / "g.csv") as temporary:
        temporary.write_text("new")
        closing.start()
    closing.join()
    assert (tmp_path / "g.csv").read_text() == "new"
