"""One network gives one graph, whichever file or object holds it."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmkit as sk

pytestmark = pytest.mark.filterwarnings("ignore::sbmkit.DataWarning")

NETWORKS = Path(__file__).with_name("networks")
KITE = [[0, 1], [1, 2], [0, 2], [2, 3]]
TWO_EDGES = [[0, 1], [2, 3]]
RIGHT = {
    "one_word.csv": sk.Graph(KITE, names=["1", "2", "3", "ext"]),
    "adjacency.csv": sk.Graph(KITE, names="abcd"),
    "pandas_header.csv": sk.Graph(KITE, names=["ash", "elm", "oak", "yew"]),
    "users_items.csv": sk.Graph(
        [[0, 3], [0, 4], [1, 4], [1, 5], [2, 5], [2, 6]],
        sides=[0, 0, 0, 1, 1, 1, 1],
        names=[f"user_id:{n}" for n in (1, 2, 3)] + [f"item_id:{n}" for n in (2, 3, 4, 5)],
    ),
    "interactions.sif": sk.Graph(KITE, names=["g1", "g2", "g3", "g4"]),
    "indented_section.net": sk.Graph(TWO_EDGES, names="abcd"),
    "hash_comment.net": sk.Graph(TWO_EDGES, names="abcd"),
    "named_matrix.net": sk.Graph([[0, 1], [1, 2], [2, 3]], names="abcd"),
    "partition_first.paj": sk.Graph([[0, 1]], names="abcd"),
    "long_labels.gml": sk.Graph([[0, 1]], names=[1234567890123456789, 1234567890123459999]),
    "key_for_all.graphml": sk.Graph([[0, 2]], weights=[2], names="abc"),
    "vector_attribute.graphml": sk.Graph([[0, 1]], names=["n0", "n1"]),
    "two_weight_keys.graphml": sk.Graph([[0, 1], [1, 2]], weights=[1, 2.5], names="abc"),
    "short_namespace.gexf": sk.Graph([[0, 1]], names="abc"),
    "short_type.gexf": sk.Graph([[0, 1]], names="ab"),
    "directed_edges.gexf": sk.Graph([[0, 1]], directed=True, names="abc"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_files_as_others_write_them(name):
    assert sk.read_graph(NETWORKS / name) == RIGHT[name]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tuples.txt", "brackets"),
        ("nested_edges.gexf", "nested"),
        ("hyperedge.graphml", "hyperedge"),
        ("two_graphs.gml", "second graph"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        sk.read_graph(NETWORKS / name)


def test_pajek_lists_weigh_1_and_partitions_are_attributes():
    graph = sk.read_graph(NETWORKS / "mixed_sections.net", directed=False)
    assert graph == sk.read_graph(NETWORKS.parents[2] / "examples" / "karate.txt")
    assert sk.read_graph(NETWORKS / "partition_first.paj").attributes == {"p": (1, 1, 2, 2)}


TABLES = {
    **{name: (NETWORKS / name).read_text() for name in RIGHT if name.endswith(".csv")},
    "weights": "Source,Target,Weight,Type\n a , b ,2.5,Directed\nb,c,NA,Directed\nc,a,0,Directed\n",
    "column names": "a,b,c,d\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n",
    "incidence": ",bee,fly,moth\nash,2,0,1\nelm,0,5,NA\noak,1,1,3\nyew,0,0,4\n",
    "long ids": f"from,to\n{2**53 + 1},{2**63 + 1}\n{2**53 + 2},{2**63 + 2}\n",
    "row numbers": ",u,v\n0,5,6\n1,6,7\n2,7,9\n",
}


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_a_file_and_the_tables_read_from_it_agree(tmp_path, text):
    (path := tmp_path / "g.csv").write_text(text)
    graph, frame = sk.read_graph(path), pd.read_csv(path)
    frame.to_parquet(tmp_path / "g.parquet")
    book = openpyxl.Workbook()
    for row in text.splitlines():
        book.active.append([int(c) if c.isdecimal() and len(c) < 9 else c for c in row.split(",")])
    book.save(tmp_path / "g.xlsx")
    tables = [frame, pa.table(frame), pl.from_pandas(frame), frame.convert_dtypes()]
    if text.startswith(","):
        tables.append(pd.read_csv(path, index_col=0))
    for source in (*tables, tmp_path / "g.parquet", tmp_path / "g.xlsx"):
        assert sk.as_graph(source) == graph


@pytest.mark.parametrize(
    "text", ["1,2\n2,3\n", "1,2,1\n2,3,1\n", "a,b\nb,c\n", "a,b,x,y\nb,c,z,z\n"]
)
def test_titles_that_were_the_first_edge_are_refused(text):
    with pytest.raises(ValueError, match="header=None"):
        sk.as_graph(pd.read_csv(io.StringIO(text)))
    assert sk.as_graph(pd.read_csv(io.StringIO(text), header=None), columns="1,2").n_edges == 2
    assert sk.as_graph(pd.read_csv(io.StringIO(text)), header=True).n_edges == 1


def test_long_ids_stay_apart():
    assert sk.as_graph(pd.read_csv(io.StringIO(TABLES["long ids"]))).n_nodes == 4


def test_an_adjacency_table_may_name_only_its_rows_or_its_columns():
    for names in (list("abcd"), [1, 2, 3, 4]):
        graph = sk.Graph(KITE, names=names)
        for axis in ("index", "columns"):
            assert sk.as_graph(pd.DataFrame(graph.to_numpy(), **{axis: names})) == graph


def test_an_incidence_table_whose_titles_sound_like_nodes():
    text = "site,species1,species2,species3\na,0,1,1\nb,1,0,0\nc,1,1,0\nd,0,0,1\n"
    assert sk.as_graph(pd.read_csv(io.StringIO(text))).sides.tolist() == [0] * 4 + [1] * 3


def test_cross_tables():
    visits = pd.DataFrame({"who": list("aabbbc"), "where": list("xyyzzx")})
    graph = sk.as_graph(pd.crosstab(visits["who"], visits["where"]))
    edges, weights = [[0, 3], [0, 4], [1, 4], [1, 5], [2, 3]], [1, 1, 1, 2, 1]
    assert graph == sk.Graph(edges, weights=weights, sides=[0, 0, 0, 1, 1, 1], names="abcxyz")
    assert sk.as_graph(pd.crosstab(visits["who"], visits["where"], margins=True)) == graph
    ratings = pd.read_csv(NETWORKS / "users_items.csv")
    graph = sk.as_graph(pd.crosstab(ratings.user_id, ratings.item_id))
    assert np.array_equal(graph.edges, RIGHT["users_items.csv"].edges)


def test_a_table_keeps_the_types_of_its_names():
    for names in (
        ["10", "7", "8"],
        [(0, 1), (0, 2), (1, 1)],
        list(pd.date_range("2020", periods=3)),
    ):
        table = pd.DataFrame({"source": names[:2], "target": names[1:]})
        assert set(sk.as_graph(table).names) == set(names)
    assert sk.as_graph([(1, "2"), (2, "x")]).n_nodes == 3


def zipped(*members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, member in enumerate(members):
            archive.writestr(f"folder/{number}.csv", member)
    return data.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_files(tmp_path, pack):
    (path := tmp_path / "g").write_bytes(data := pack(TABLES["adjacency.csv"].encode()))
    assert sk.read_graph(path) == RIGHT["adjacency.csv"]
    path.write_bytes(data[:-12])
    with pytest.raises(ValueError, match="damaged"):
        sk.read_graph(path)


def test_a_zip_of_two_files_is_refused(tmp_path):
    (tmp_path / "g").write_bytes(zipped("1 2", "3 4"))
    with pytest.raises(ValueError, match="holds 2 files"):
        sk.read_graph(tmp_path / "g")


def test_a_workbook_of_several_sheets(tmp_path):
    def save(*titles):
        with pd.ExcelWriter(tmp_path / "g.xlsx") as book:
            pd.DataFrame({"id": ["b", "a"], "age": [3, 4]}).to_excel(book, sheet_name=titles[0])
            pd.DataFrame({"from": ["a"], "to": ["b"]}).to_excel(book, sheet_name=titles[1])
        return tmp_path / "g.xlsx"

    with pytest.raises(ValueError, match=r"'2023', '2024'.*--sheet"):
        sk.read_graph(path := save("2023", "2024"))
    assert sk.read_graph(path, sheet="2024") == sk.Graph([[0, 1]], names="ab")
    assert sk.read_graph(save("Nodes", "Edges"), nodes=path).attributes == {"age": (4, 3)}


def test_a_node_table_is_joined_by_name(tmp_path):
    table = pd.DataFrame(
        {"rank": [0, 1, 2], "mass": [0.5, 1, None], "id": [2, 9, 0], "club": ["x", "y", None]}
    )
    table.to_csv(tmp_path / "nodes.csv")
    for nodes in (table, table.set_index("id"), pl.from_pandas(table), tmp_path / "nodes.csv"):
        with pytest.warns(sk.DataWarning, match="no row for 1 node; ignored 1 node"):
            graph = sk.as_graph([(0, 1), (1, 2)], nodes=nodes)
        assert graph.attributes == {
            "rank": (2, None, 0),
            "mass": (None, None, 0.5),
            "club": (None, None, "x"),
        }
    with pytest.raises(ValueError, match="several rows for 2"):
        sk.as_graph(graph, nodes=pd.concat([table, table]))
    with pytest.raises(ValueError, match="names none"):
        sk.as_graph([("a", "b")], nodes=table)


def test_anndata_gives_its_connectivities(monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", SimpleNamespace(AnnData=SimpleNamespace))
    graph = sk.Graph(KITE, weights=[0.5, 1, 0.25, 1], names="abcd")
    obs = pd.DataFrame({"kind": list("xxyy")}, index=list("abcd"))
    cells = SimpleNamespace(obsp={"connectivities": graph.to_scipy()}, obs=obs, obs_names=obs.index)
    found = sk.as_graph(cells)
    assert (found, found.attributes) == (graph, {"kind": tuple("xxyy")})


def test_an_option_that_would_be_ignored_is_refused():
    for source in (NETWORKS / "long_labels.gml", RIGHT["adjacency.csv"].to_networkx(), np.eye(4)):
        with pytest.raises(ValueError, match="header has no meaning"):
            sk.as_graph(source, header=True)


@st.composite
def graphs(draw):
    words = st.text("ab é,\"'#%=1.<&", min_size=1).map(lambda text: f"n{text}n")
    kind = draw(st.sampled_from([words, st.integers(-5, 2**62), st.integers(0, 9)]))
    names = draw(st.lists(kind, min_size=2, max_size=9, unique=True))
    nodes = range(len(names))
    sides = draw(st.none() | st.lists(st.integers(0, 1), min_size=len(names), max_size=len(names)))
    directed = draw(st.booleans())
    pairs = [(a, b) for a in nodes for b in nodes if a < b or (directed and a > b)]
    edges = [
        (a, b) for a, b in pairs if (not sides or sides[a] != sides[b]) and draw(st.booleans())
    ]
    weight = st.integers(1, 9) | st.floats(-1e30, 1e30, allow_subnormal=False).filter(bool)
    weights = draw(st.none() | st.lists(weight, min_size=len(edges), max_size=len(edges)))
    return sk.Graph(edges, directed=directed, weights=weights, sides=sides, names=names)


def by_name(graph):
    """Without the order of the nodes, and those that are isolated."""
    pair = tuple if graph.directed else frozenset
    sides = [None] * graph.n_nodes if graph.sides is None else graph.sides.tolist()
    weights = np.ones(graph.n_edges) if graph.weights is None else graph.weights
    ends = (pair((graph.names[end], sides[end]) for end in edge) for edge in graph.edges)
    return dict(zip(ends, weights.tolist(), strict=True))


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(graph=graphs())
def test_any_graph_comes_back_from_every_format_and_object(tmp_path_factory, graph):
    for suffix in ("txt", "csv", "tsv.bz2", "graphml", "gexf", "gml", "net", "mtx"):
        graph.save(path := tmp_path_factory.getbasetemp() / f"any.{suffix}")
        assert sk.read_graph(path) == graph, suffix
    assert sk.as_graph(graph.to_networkx()) == graph == sk.as_graph(graph.to_igraph())
    # A matrix has no names or sides, and a symmetric one cannot say that it is directed.
    bare = sk.Graph(graph.edges, graph.n_nodes, directed=graph.directed, weights=graph.weights)
    for matrix in (graph.to_scipy(), graph.to_numpy()):
        assert sk.as_graph(matrix, directed=graph.directed or None) == bare
    if graph.n_edges:
        for table in (frame := graph.to_pandas(), pa.table(frame), pl.from_pandas(frame)):
            assert by_name(sk.as_graph(table)) == by_name(graph)
