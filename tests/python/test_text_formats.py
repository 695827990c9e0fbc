"""Pajek, DL, Matrix Market, .npz and SIF; the formats that are refused; and what others read."""

import io
import json
import pickle
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse

import sbmkit as sk
from sbmkit._options import Options
from sbmkit.files.matrix_market import read_npz

NETWORKS = Path(__file__).with_name("networks")
PATH = sk.Graph([[0, 1], [1, 2]])
pytestmark = pytest.mark.filterwarnings("ignore:.*(share names|of weight 0):sbmkit.DataWarning")


@pytest.fixture
def read(tmp_path):
    def read(content, name="g", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return sk.read_graph(tmp_path / name, **options)

    return read


def random_matrix(rng, shape, *, symmetric=False, values=(1,)):
    """Its first row is full, so that it is never triangular or symmetric by chance."""
    matrix = rng.choice(values, shape) * (rng.random(shape) < 0.4)
    matrix[0], matrix[1, 0], matrix[2, 0] = values[0], 0, values[0]
    if shape[0] == shape[1]:
        np.fill_diagonal(matrix, 0)
    return np.triu(matrix) + np.triu(matrix).T if symmetric else matrix


def assert_holds(graph, matrix, rows, columns):
    place = {name: node for node, name in enumerate(graph.names)}
    found = graph.to_numpy()[np.ix_([place[r] for r in rows], [place[c] for c in columns])]
    np.testing.assert_array_equal(found, matrix)
    assert graph.n_nodes == len({*rows, *columns})
    assert (graph.sides is None) == (rows == columns)
    assert graph.directed == (rows == columns and not np.array_equal(matrix, matrix.T, True))


def spell(value):
    return "NA" if np.isnan(value) else f"{value:g}"


def dl_rows(matrix, layout, has_diagonal, rows, columns, embedded):
    if "list" in layout:
        for row, cells in zip(rows, matrix, strict=True):
            filled = [(c, spell(x)) for c, x in zip(columns, cells, strict=True) if x]
            if layout.startswith("node"):
                yield [row, *(column for column, _ in filled)]
            else:
                yield from ([row, *cell] for cell in filled)
        yield ["!"]
        return
    yield columns * embedded
    for i, cells in enumerate(matrix):
        skips = {"upperhalf": range(i), "lowerhalf": range(i + 1, len(cells))}.get(layout, ())
        kept = [j for j in range(len(cells)) if j not in skips and (has_diagonal or j != i)]
        yield [rows[i]] * embedded + [spell(cells[j]) for j in kept]


@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize(
    "layout",
    ["fullmatrix", "upperhalf", "lowerhalf", "edgelist1", "edgelist2", "nodelist1", "nodelist2"],
)
def test_random_graphs_in_each_dl_layout(read, layout, embedded):
    for rng in map(np.random.default_rng, range(8)):
        two_modes = "2" in layout or (layout == "fullmatrix" and rng.random() < 0.4)
        rows = ["Ann Lee", "n", "data", "Zoë", "row", "x,y"]
        columns = ["p", "q", "labels", "s"] if two_modes else rows
        values = (1,) if "node" in layout else (1, 2.5, -3, np.nan)
        shape, n_matrices = (len(rows), len(columns)), rng.integers(1, 4)
        matrices = [
            random_matrix(rng, shape, symmetric="half" in layout, values=values)
            for _ in range(n_matrices)
        ]
        has_diagonal = two_modes or rng.random() < 0.5
        case = rng.choice([str.upper, str.lower, str.title])
        labels = [[f'"{name}"' for name in side] for side in (rows, columns)]
        numbers = [[str(n + 1) for n in range(size)] for size in shape]
        lines = [
            [case("dl"), case("nr=6, nc = 4" if two_modes else "n=6"), case(f"nm={n_matrices}")],
            [case(f"format = {layout} diagonal {'present' if has_diagonal else 'absent'}")],
            [case(rng.choice(["level labels:", "matrix labels:"])), *"uvw"[:n_matrices]],
        ]
        if embedded:
            lines += [[case("labels embedded")]]
        if not embedded or "list" in layout:
            lines += [[case("row labels:"), *labels[0]], [case("column labels:")], labels[1]]
        lines += [[case("data:")]]
        for matrix in matrices:
            sides = labels if embedded else numbers
            lines += dl_rows(matrix, layout, has_diagonal, *sides, embedded)
        separator, end = rng.choice([" ", "\t", ", "]), rng.choice(["\n", "\r\n", "\r"])
        text = end.join(map(separator.join, lines))
        for name, matrix in zip("uvw", matrices, strict=False):
            assert_holds(read(text, weight=name if n_matrices > 1 else None), matrix, rows, columns)


@pytest.mark.parametrize("two_modes", [False, True])
@pytest.mark.parametrize("layout", ["Arcs", "Edges", "Arcslist", "Edgeslist", "Matrix"])
def test_random_graphs_in_each_pajek_layout(read, layout, two_modes):
    if two_modes and "Arcs" in layout:
        layout = layout.replace("Arcs", "EDGES")
    for rng in map(np.random.default_rng, range(8)):
        rows = ["Ann Lee", "50%", "*", "Zoë", "[x]"]
        columns = ["p", "q", "r"] if two_modes else rows
        names, first = list(dict.fromkeys(rows + columns)), 1 + 5 * two_modes
        values = (1,) if "list" in layout else (1, 2.5, -3, np.nan)[: rng.integers(1, 5)]
        symmetric = "Edges" in layout and not two_modes
        shape = (5, len(columns))
        matrices = {k: random_matrix(rng, shape, symmetric=symmetric, values=values) for k in "uv"}
        lines = [f"*Vertices {len(names)}{' 5' * two_modes}"]
        lines += [f'{node} "{name}" 0.5 0.5 box' for node, name in enumerate(names, 1)]
        for key, (name, matrix) in enumerate(matrices.items(), 1):
            lines += [f'*{layout} :{key} "{name}"']
            for i, cells in enumerate(np.triu(matrix) if symmetric else matrix, 1):
                filled = {j: spell(x) for j, x in enumerate(cells, first) if x}
                if layout == "Matrix":
                    lines += [" ".join(map(spell, cells))]
                elif "list" in layout:
                    lines += [" ".join(map(str, [i, *filled]))]
                else:
                    lines += [f"{i} {j} {x}" for j, x in filled.items()]
        text = rng.choice(["\n", "\r\n", "\r"]).join(lines)
        for name, matrix in matrices.items():
            assert_holds(read(text, weight=name), matrix, rows, columns)


@pytest.mark.filterwarnings("ignore:.*(repeated edge|all layers)")
@pytest.mark.parametrize(
    ("name", "sizes", "joined"),
    [
        ("cancelling.net", {"likes": 2, "dislikes": 1}, 2),
        ("relation_prefix.net", {1: 1, 2: 1}, 2),
        ("two_relations.dl", {"HELP": 3, "AVOID": 2}, 5),
    ],
)
def test_several_relations_are_layers_unless_picked_or_joined(name, sizes, joined):
    layers = sk.read_graph(NETWORKS / name, directed=True)
    assert {relation: graph.n_edges for relation, graph in layers.items()} == sizes
    for relation, size in sizes.items():
        assert sk.read_graph(NETWORKS / name, weight=relation, directed=True).n_edges == size
    assert sk.read_graph(NETWORKS / name, weight=False).n_edges == joined


def test_sif_has_layers_only_if_a_pair_has_several_kinds(read):
    assert read("0 pp 1\n1 pd 2\n", "g.sif") == PATH
    assert read("0 pp 1\n1 pd 2\n", "g.sif", weight="pd") == sk.Graph([[1, 2]])
    assert list(read("1 pp 0 2\n2 pd 1\n", "g.sif")) == ["pd", "pp"]


def test_pajek_as_other_programs_write_it(read):
    assert sk.read_graph(NETWORKS / "links.net") == sk.Graph(
        PATH.edges, weights=[1, 2], names="abc"
    )
    old = sk.read_graph(NETWORKS / "old_two_mode.paj", encoding="cp1252")
    assert (old.names[2], old.n_edges, old.weights, old.directed) == ("kühn", 4, None, False)
    assert old.sides.tolist() == [0, 0, 1, 1, 1]
    with pytest.warns(sk.DataWarning, match="text before"):
        graph = read('A title\n*Vertices 1\n1 "a" ic Red 0.1 0.2 box\n')
    assert graph.attributes == {"x": (0.1,), "y": (0.2,), "shape": ("box",), "color": ("Red",)}


def test_dl_labels_missing_values_and_wrapped_rows(read):
    graph = read("dl n=3 labels embedded data: a b c\nC 1 1E38 0 A 0 1\n1 B . 0 0")
    assert_holds(graph, np.array([[0, 1, 1], [np.nan, 0, 0], [1, np.nan, 0]]), [*"abc"], [*"abc"])
    text = "DL N=2\nROW LABELS: a b\nCOLUMN LABELS: x y\nDATA:\n0 1\n1 0\n"
    with pytest.raises(ValueError, match=r"--bipartite.*--no-bipartite"):
        read(text)
    assert read(text, bipartite=True).names == tuple("abxy")
    assert read(text, bipartite=False) == sk.Graph([[0, 1]], names="ab")


def test_dl_nodes_without_a_label_get_spare_numbers(read):
    assert read("dl n=4 format=el1 labels embedded data: 4 1").names == (4, 1, 2, 3)


def test_a_dl_list_does_not_merge_repeats_in_silence(read):
    with pytest.warns(sk.DataWarning, match="repeated"):
        graph = read("dl n=3 format=el1 data:\n1 2 2\n1 2 3\n3 1 4\n")
    assert graph.weights.tolist() == [5, 4]


MTX = "%%MatrixMarket matrix coordinate {} symmetric\n3 3 2\n"


def test_matrix_market_values_are_whole_whatever_the_banner_says(read):
    graph = sk.Graph(PATH.edges, weights=[0.5, 2.7], names=[1, 2, 3])
    assert sk.read_graph(NETWORKS / "fractions.mtx") == graph
    assert read(MTX.format("pattern") + "2 1 .5\n3 2 27e-1") == graph
    assert read(MTX.format("real") + "2 1 3\n3 2 NA\n").n_unobserved == 1


def test_a_node_called_na_survives_matrix_market(tmp_path):
    (graph := sk.Graph(PATH.edges, names=["NATO", "x", "NA"])).save(tmp_path / "g.mtx")
    assert sk.read_graph(tmp_path / "g.mtx") == graph


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MTX.format("real") + "2 1 1\n3 2 1,5\n", "line 4: '3 2 1,5'"),
        (MTX.format("real") + "2 1 1.0D+02\n3 2 1\n", "line 3"),
        (MTX.format("integer") + "2 1 1\n\n3 2 1 7\n", "line 5"),
        (MTX.format("pattern") + "2 1\n3 2 7\n", "line 4"),
        ("*Vertices 2\n*Edges\n1 2 1,5\n", "line 3: '1,5' is not a number"),
        ("*Vertices 2\n*Edges\n1 2 3 4 5\n", "line 3: .*number, 4,"),
        ("*Vertices 2\n*Matrix\n0 1_0\n1 0\n", "line 3: '1_0'"),
        ("*Vertices 2\n*Edges\n1 [2]\n", "line 3: .*no node"),
        ("*Vertices 2 3\n", "first mode"),
        ("dl n=2\ndata:\n0 1\n1 x\n", "line 4: 'x' is not a number"),
        ("dl n=2\ndata:\n0 1\n1\n", "end before"),
        ("dl n=2\ndata:\n0 1\n1 0\n1\n", "line 5: '1' comes after"),
        ("dl n=2 format=blockmatrix data:\n", "'blockmatrix' after FORMAT"),
        ("dl n=2 datafile x.dat\n", "datafile"),
        ("dl n=2\n0\n", "after N"),
        ("dl nr=2\ndata:\n", "NR and NC"),
        ("dl n=99999999999999 data:\n", "memory"),
        ("dl n=2 labels: a b c\ndata:\n0 1 1 0", "2 different labels"),
        ("dl n=2 labels embedded data:\na b\na 0 1\na 1 0\n", "line 4: .*'a' is given twice"),
        ("dl n=2 format=edgelist1 data:\n1 3\n", "line 2: '3' is not among"),
        ("dl n=2 format=edgelist1 data:\n1 2 3 4\n", "line 2: .*FORMAT"),
        ("dl n=2 format=edgelist1 data:\n1 2\n!\n2 1\n", "line 4: .*NM"),
    ],
)
def test_nothing_is_cut_in_silence(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def npz(save, *matrix, **arrays):
    save(file := io.BytesIO(), *matrix, **arrays)
    return file.getvalue()


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_npz_in_each_layout(layout):
    matrix = random_matrix(np.random.default_rng(1), (6, 6), values=(1, 2.5))
    data = npz(scipy.sparse.save_npz, scipy.sparse.coo_array(matrix).asformat(layout))
    network, found = read_npz(data, Options()), np.zeros((6, 6))
    found[tuple(network.ends.T)] = network.weights
    assert np.array_equal(found, matrix)


def test_the_samples_in_archives():
    graph = sk.read_graph(NETWORKS / "sparse.npz")
    assert (graph.n_nodes, graph.n_edges) == (16, 56)
    assert "pp" not in sk.read_graph(NETWORKS / "sif.zip").names


@pytest.mark.parametrize(
    "damage",
    [
        {"indices": [1, 10**9]},
        {"indices": [-5, 0]},
        {"indptr": [0, 10**9, 0]},
        {"indptr": [0, 10**9, 2]},
        {"shape": [3]},
        {"data": np.array([1, None])},
        {"data": ["a", "b"]},
        {"format": "lil"},
        {"format": "coo"},
    ],
    ids=str,
)
def test_a_damaged_npz_is_refused(damage):
    whole = {"format": "csr", "shape": [2, 2], "data": [1, 1], "indices": [1, 0]}
    with pytest.raises(ValueError, match="not a valid sparse matrix"):
        read_npz(npz(np.savez, **(whole | {"indptr": [0, 1, 2]} | damage)), Options())


@pytest.mark.parametrize("name", ["g.lgl", "g.txt"])
@pytest.mark.parametrize(
    "text",
    [
        (NETWORKS / "igraph.lgl").read_text(),
        "# 0\n1 3\n2 1\n# 1\n2 2\n",
        "# 0\n1 3\n2 1\n",
        "# hub\nb\nc\n",
    ],
)
def test_lgl_is_refused_with_advice_that_works(read, tmp_path, text, name):
    with pytest.raises(ValueError, match=r"igraph.Graph.Read_Lgl\(path, directed=False\)"):
        read(text, name)
    graph = sk.as_graph(igraph.Graph.Read_Lgl(str(tmp_path / name), directed=False))
    assert graph.n_nodes == 3
    assert graph.n_edges == text.count("\n") - text.count("#")


def test_an_edge_list_with_comments_is_no_lgl(read):
    for text in ("# path\n0 1\n1 2", "# a\n# b\n0\t1\n1\t2\n", "# path\n0,1\n# more\n1,2\n"):
        assert read(text) == PATH
    with pytest.raises(ValueError, match="--format edgelist"):
        read(text := "# first\n0 1\n# second\n1 2\n")
    assert read(text, format="edgelist") == PATH


@pytest.mark.parametrize("key", ["edges", "links"])
def test_json_is_refused_with_advice_that_works(read, key):
    text = json.dumps(nx.node_link_data(nx.path_graph(3), edges=key))
    with pytest.raises(ValueError, match=r"node_link_graph.*edges='links'"):
        read(text)
    options = {"edges": "links"} if key == "links" else {}
    assert sk.as_graph(nx.node_link_graph(json.loads(text), **options)) == PATH


SPARSE = scipy.sparse.csc_array(PATH.to_numpy())


@pytest.mark.parametrize(
    ("advice", "save", "load"),
    [
        ("numpy.load", lambda file: np.save(file, PATH.to_numpy()), np.load),
        (
            "scipy.io.loadmat",
            lambda file: scipy.io.savemat(file, {"A": SPARSE}),
            lambda file: scipy.io.loadmat(file, spmatrix=False)["A"],
        ),
        (
            "pyarrow",
            lambda file: pd.DataFrame(PATH.edges, columns=["source", "target"]).to_feather(file),
            lambda file: pa.ipc.open_file(file).read_all(),
        ),
        ("pickle", lambda file: pickle.dump(nx.path_graph(3), file), pickle.load),
    ],
)
def test_other_programs_files_are_refused_with_advice_that_works(read, advice, save, load):
    save(file := io.BytesIO())
    with pytest.raises(ValueError, match=advice):
        read(file.getvalue())
    assert sk.as_graph(load(io.BytesIO(file.getvalue()))) == PATH


NAMES = ["A & B", "AT&T", "Zoë", "a\\b", "it's", "x, y"]


def named_edges(graph):
    return [(graph.names[source], graph.names[target]) for source, target in graph.edges]


@pytest.mark.parametrize("directed", [False, True])
def test_others_read_our_pajek_and_we_read_theirs(tmp_path, directed):
    graph = sk.Graph([[0, 1], [2, 1], [3, 4], [5, 0]], directed=directed, names=NAMES)
    graph.save(path := str(tmp_path / "g.net"))
    for found in (nx.read_pajek(path), igraph.Graph.Read_Pajek(path)):
        assert sk.as_graph(found) == graph
    graph = sk.Graph([], directed=directed, names=['say "hi" now', "end\\", "a\\\\b", '"q"'])
    nx.write_pajek(graph.to_networkx(), path)
    assert sk.read_graph(path) == graph
    graph.save(path)
    assert sk.read_graph(path) == graph
    assert len(nx.read_pajek(path)) == igraph.Graph.Read_Pajek(path).vcount() == 4


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("name", "separator"), [("g.csv", ","), ("g.tsv", "\t")])
def test_our_tables_give_names_and_direction_in_columns(tmp_path, name, separator, directed):
    graph = sk.Graph([[0, 1], [2, 1], [3, 4], [5, 0]], directed=directed, names=NAMES)
    graph.save(tmp_path / name)
    assert sk.read_graph(tmp_path / name) == graph
    table = pd.read_csv(tmp_path / name, sep=separator)
    assert set(table["type"]) == {"Directed" if directed else "Undirected"}
    found = nx.from_pandas_edgelist(table, create_using=nx.DiGraph)
    assert sorted(found.edges) == sorted(named_edges(graph))
    found = igraph.Graph.DataFrame(table, use_vids=False)
    assert [tuple(found.vs[edge.tuple]["name"]) for edge in found.es] == named_edges(graph)
