"""Edge lists and adjacency matrices, as people and programs write them."""

import gzip
import subprocess
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmkit as sk
from sbmkit.files import DataWarning


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Reads text as a file; returns the graph and the notes about it."""
    folder = tmp_path_factory.mktemp("tables")

    def read(text, name="net.txt", **options):
        path = folder / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            graph = sk.read_graph(path, **options)
        assert len(caught) <= 1
        return graph, "".join(str(warning.message).split(": ", 1)[1] for warning in caught)

    return read


def pairs(graph):
    return {frozenset(graph.names[end] for end in edge) for edge in graph.edges}


def ring(size, separator=" ", name=str):
    return "".join(f"{name(i)}{separator}{name((i + 1) % size)}\n" for i in range(size))


def test_ids_are_names_not_indices(read):
    graph, notes = read("1 2\n2 3\n")
    assert (list(graph.names), graph.edges.tolist(), notes) == ([1, 2, 3], [[0, 1], [1, 2]], "")


def test_repeats_and_loops_are_counted(read):
    graph, notes = read("1 2\n2 1\n1 2\n2 2\n")
    assert (graph.n_nodes, graph.n_edges) == (2, 1)
    assert notes == "merged 2 repeated edges; dropped 1 self-loop"


def test_repeats_add_their_weights_and_a_row_that_ends_early_weighs_1(read):
    graph, notes = read("a b 2\nb c\na b 0.5\nc d\nd a -3\n", header=False)
    assert graph == sk.Graph(
        [[0, 1], [1, 2], [2, 3], [0, 3]], weights=[2.5, 1, 1, -3], names="abcd"
    )
    assert notes == "took 2 missing weights as 1; merged 1 repeated edge, adding the weights"


def test_an_edge_listed_both_ways_has_its_weight_once(read):
    assert read("1 2 3\n2 1 3\n2 3 5\n3 2 5\n")[0].weights.tolist() == [3, 5]
    assert read("1 2 3\n2 1 4\n2 3 5\n3 2 5\n")[0].weights.tolist() == [7, 10]


@pytest.mark.parametrize(
    ("weights", "separator", "options", "values"),
    [
        (["0,5", "1.234"], ";", {}, [0.5, 1234]),
        (["1,234.5", "+2"], "\t", {}, [1234.5, 2]),
        (['"1,234"', "2"], ",", {}, [1234, 2]),
        (["1,234", "2"], ";", {"decimal": ","}, [1.234, 2]),
        (["1,234", "2"], ";", {"decimal": "."}, [1234, 2]),
        (["0,123", "\N{MINUS SIGN}2e-1"], ";", {}, [0.123, -0.2]),
    ],
)
def test_decimal_marks(read, weights, separator, options, values):
    text = "from|to|weight\na|b|{}\nb|c|{}\n".format(*weights).replace("|", separator)
    assert read(text, **options)[0].weights.tolist() == values


@pytest.mark.parametrize(
    ("text", "options", "arcs"),
    [
        ("2 1\n2 3\n", {"directed": True}, [[1, 0], [1, 2]]),
        ("% asym unweighted\n2 1\n2 3\n", {}, [[1, 0], [1, 2]]),
        ("Source,Target,Type\n2,1,Directed\n2,3,Undirected\n", {}, [[1, 0], [1, 2], [2, 1]]),
        (",a,b,c\na,0,1,0\nb,0,0,1\nc,0,0,0\n", {"directed": True}, [[0, 1], [1, 2]]),
        (",a,b,c\na,0,1,0\nb,2,0,0\nc,0,0,0\n", {}, [[0, 1], [1, 0]]),
    ],
)
def test_directions_that_a_table_declares(read, text, options, arcs):
    graph, _ = read(text, **options)
    assert (graph.directed, graph.edges.tolist()) == (True, arcs)
    assert not read(text, directed=False)[0].directed


def test_a_bare_list_is_undirected_with_a_hint(read):
    graph, notes = read("1 2\n2 1\n2 3\n")
    assert (graph.directed, "--directed" in notes) == (False, True)
    assert "--directed" not in read("1 2\n2 1\n2 3\n3 2\n")[1]


def test_the_weights_may_be_chosen_or_dropped(read):
    text = "from,to,count,hours\na,b,2,0.5\nb,c,0,4\n"
    assert read(text)[0].weights.tolist() == [2]
    assert read(text, weight="Hours")[0].weights.tolist() == [0.5, 4]
    assert read(text, weight=False)[0] == sk.Graph([[0, 1]], names="abc")
    with pytest.raises(ValueError, match=r"'count' has a negative weight.*--columns from,to"):
        read(text.replace("2", "-2"), weight=False)


@pytest.mark.parametrize("zero", ["0", "0.0", "-0", "0,0", "0e5", "{'weight': 0.0}"])
def test_weight_zero_is_no_edge_but_keeps_its_nodes(read, zero):
    graph, notes = read(f"1 2 1\n2 3 {zero}\n")
    assert (list(graph.names), pairs(graph)) == ([1, 2, 3], {frozenset({1, 2})})
    assert "left out 1 edge of weight 0" in notes


@pytest.mark.parametrize("text", ["NA null\n007 7\n", "NA,007\nnull,7\n", "7 NA\nNA 007\n7 null"])
def test_names_are_unchanged(read, text):
    assert set(read(text)[0].names) == {"NA", "null", "007", "7"}


@pytest.mark.parametrize("large", [900_000_000, 9_000_000_000, 10**30])
def test_large_ids_need_no_large_table(read, large):
    graph, _ = read(f"{large} 5\n-3 5\n")
    assert (list(graph.names), graph.edges.tolist()) == ([-3, 5, large], [[0, 1], [1, 2]])


NUMBERED = {
    "tabs": "1\t2\n2\t3\n3\t10\n",
    "commas": "1,2\n2,3\n3,10",
    "padded semicolons": " 1 ; 2 \n2;3;\n3;10\n;;\n",
    "commas then tabs": "1,\t2\n2,\t3\n3,\t10\n",
    "mixed separators": "1,2\n2 3\n3;10\n",
    "CRLF and BOM": "\ufeff1 2\r\n2 3\r\n\r\n3 10\r\n",
    "old Mac": "1 2\r2 3\r3 10\r",
    "comments": "% a, b\n  # c\n1 2 # met; twice\n#2 9\n2 3\n3 10\n",
    "remarks in CSV": "1,2 # met\n2,3\n3,10\n",
    "another order": "10 3\n2 1\n3 2\n",
    "quoted": '"1","2"\n"2","3"\n"3","10"\n',
    "savetxt": "1.0e+00 2.0e+00\n2.0e+00 3.0e+00\n3.0e+00 1.0e+01\n",
    "exponents": "1E+00,2\n2E+00,3\n3,1E+01\n",
    "float column": "1,2.0\n2,3.0\n3,10.0\n",
    "unknown header": "who whom\n1 2\n2 3\n3 10\n",
    "title": "Ties among the monks\n\n1 2\n2 3\n3 10\n",
    "title and header": "Ties among the monks\ni j\n1 2\n2 3\n3 10\n",
    "decimal commas": "1 2 0,5\n2 3 1,5\n3 10 2\n",
    "timestamps": "% sym\n1 2 1 1700000\n2 3 1 1700001\n3 10 1 1700002\n",
    "kinds": "1 2 friend\n2 3 old foe\n3 10 friend\n",
    "networkx": "1 2 {}\n2 3 {'since': -4, 'weight': np.float64(2.0)}\n3 10 {'a': 'b c'}\n",
    "R table": "Var1,Var2,Freq\n1,2,4\n1,3,0\n2,3,1\n3,10,2\n",
    "German": "Büro;;\n;;\nVon;Nach;Gewicht\n1;2;0,5\n;;\n1;3;0\n2;3;1\n3;10;2\n",
    "pandas": ",0,1\n0,1,2\n1,2,3\n2,3,10\n",
    "R": '"from" "to"\n"1" 1 2\n"2" 2 3\n"3" 3 10\n',
    "joined files": "source,target\n1,2\n\ufeffsource,target\n2,3\n3,10\n",
}


@pytest.mark.parametrize("text", NUMBERED.values(), ids=NUMBERED)
def test_one_numbered_network_in_many_forms(read, text):
    assert read(text, weight=False)[0] == sk.Graph([[0, 1], [1, 2], [2, 3]], names=[1, 2, 3, 10])


NAMED = {
    "plain": "Ann Lee,Bob\nBob,Zoë\n",
    "quoted": '"Ann Lee" Bob\nBob "Zoë"\n',
    "tabs": "Ann Lee\tBob\nBob\tZoë\n",
    "header": "Source,Target,Weight\nAnn Lee,Bob,2\nBob,Zoë,1\n",
    "units": "from,to,count\nname,name,visits\nAnn Lee,Bob,2\nBob,Zoë,1\n",
    "two rows of titles": "Who,,Data\nA,B,n\nAnn Lee,Bob,2\nBob,Zoë,1\n",
    "totals": "from,to,count\nAnn Lee,Bob,2\nBob,Zoë,3\nTotal,all,5\n",
    "totals alone": "from,to,count\nAnn Lee,Bob,2\nBob,Zoë,3\nTotal,,6\n",
    "reordered": "WEIGHT;Type;target ;source\n1.234,5;x;Bob;Ann Lee\n2;x;Zoë;Bob\n",
    "title": "Friends, 2024\nExported,today\n,,\nFrom,To,Weight\nAnn Lee,Bob,1\nBob,Zoë,1\n",
    "Excel hint": "sep=;\nAnn Lee;Bob\nBob;Zoë\n",
    "margin": ",,\n,Source,Target\n,Ann Lee,Bob\n,Bob,Zoë\n",
    "usual words": "Person,Friend\nAnn Lee,Bob\nBob,Zoë\n",
    "numbered words": "id,gene1,gene2\n1,Ann Lee,Bob\n2,Bob,Zoë\n",
    "words above numbers": "who,whom,years\nAnn Lee,Bob,3\nBob,Zoë,4\n",
    "no-break spaces": "Ann Lee,Bob\u00a0\n\u00a0Bob,Zoë\n",
    "two spellings": "Ann Lee,Bob\nBob,Zoë\nZoe\u0308,Bob\n",
}


@pytest.mark.parametrize("text", NAMED.values(), ids=NAMED)
def test_one_named_network_in_many_forms(read, text):
    assert read(text, weight=False)[0] == sk.Graph(
        [[0, 1], [1, 2]], names=["Ann Lee", "Bob", "Zoë"]
    )


@pytest.mark.parametrize(
    "text",
    [
        "node1 node2\nnode3 node4\n",
        "a,b\nc,d\n",
        "user friend\nuser bob\nbob eve\n",
        "u v\nv w\nw x",
    ],
)
def test_a_first_edge_is_not_taken_for_a_header(read, text):
    assert read(text)[0].n_nodes == 4


def test_a_curly_apostrophe_makes_no_new_node(read):
    graph, notes = read("O'Brien,Eve\nO’Brien,Dan\n")
    assert graph.names == ("Dan", "Eve", "O'Brien")
    assert notes == "merged 1 name with one that looks the same"


def test_names_that_nearly_match_stay_apart_with_a_note(read):
    graph, notes = read("Dan,Eve\nDAN,Eve\n")
    assert (graph.n_nodes, notes) == (3, "kept similar names 'DAN', 'Dan' apart")


def test_a_space_far_down_a_tabbed_file(read):
    assert read(ring(100, "\t") + "0 50\n")[0].n_edges == 101


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\r\n\r\n3\r\n", "line 3: the row with .* lacks a node"),
        ("a,b\nb,c\nZoë\x9b,\n", r"line 3: .*'Zoë\\x9b' lacks a node"),
        ("source,target\na,b\n,c\n", "line 3: the row with .* lacks a node"),
        (
            "source,target,weight\na,b,x\n",
            "line 2: 'x' in column 'weight' is not a number.*--columns",
        ),
        ("source,target\na,b\nLee, Ann,b\n", "line 3: there are 3 fields"),
        ("target,weight\na,1\nb,2\n", "lacks two columns of nodes"),
        ('a,b\n"c,d\n', "line 2: a quote is opened and never closed"),
        ("New York Boston\nBoston Salem\n", "column 3 could hold nodes"),
        ("1 2 3 4\n2 5\n3 4 5\n", "not clear that this is an edge list"),
        ("1,2\n2,3\nsource,target\n3,4\n", "looks like a header"),
        ("0,1,0,1\n1,0,1,0\n0,1,0,0\n", "3 rows and 4 columns"),
        ("Plant,Pollinator,edge.weight,site\n", "there are no edges"),
        ("1: 2 3\n2: 3\n", "list of neighbours"),
        (",x,y,z\na,0,1,1\nb,1,0,0\na,1,1,0\nc,0,0,1\n", "names that all differ"),
        ("from,to,type\na,b,Directed\nb,c,Directd\n", "line 3: 'Directd' is neither"),
        ("from;to;weight\na;b;0,5\nb;c;1 250\n", "line 3: '1 250'"),
        ("to,weight,type\na,1,Directed\n", "lacks two columns"),
        (",x,y,z\na,?,1,1\nb,1,0,0\nc,1,1,0\nd,0,0,1\n", r"line 2: the cell '\?'"),
        (",x,y,z\na,0,1,1\nb,1,0,0\nc,1,1,0\nSource: us\n", "line 5: .*lacks a number"),
        ("x,y\n0.5,1.25\n0.75,2.5\n", "fractions"),
        (",a,b,c,d\na,0,1,0,0\nb,1,0,0,0\nc,0,0,0,1\ne,0,0,1,0\n", "differ in names 'd', 'e'"),
        (",a,b,c,note\na,0,1,1,x y\nb,1,0,0,z\nc,1,0,0,w\n", "the cell 'x y' is not a number"),
        ("", "there are no edges"),
        ("source,target\n", "there are no edges"),
        ("Zoë,Bob\n".encode("latin-1"), "not UTF-8"),
        ("1,2\n".encode("utf-16"), "not UTF-8"),
        (gzip.compress(b"1 2\n" * 99)[:-9], "gzip data is damaged"),
        (b"PK\x03\x04", "workbook"),
        ('{"nodes": [], "links": []}', "JSON"),
        (b"RDX3\nX\n", "R data"),
        (gzip.compress(b"X\n\0\0\0\3"), "R data"),
        (b"\x89HDF\r\n", "HDF5.*h5ad"),
        (b"\xd0\xcf\x11\xe0", "Excel"),
    ],
)
def test_bad_files_are_refused_with_the_cause(read, text, message):
    with pytest.raises(ValueError, match=f"net.txt[,:] .*{message}"):
        read(text)


NINE_COLUMNS = "".join(f"{i + 50} 7 {i} 7 {(i + 1) % 12} 2 3 4 5\n" for i in range(12))


@pytest.mark.parametrize(
    ("text", "option", "settled", "n_nodes"),
    [
        ("wolf,elk\n" + ring(9, ",", "n{}".format), "--header", {"header": True}, 9),
        ("wolf,elk\n" + ring(9, ",", "n{}".format), "--no-header", {"header": False}, 11),
        ("12 13\n" + ring(12) + "0 6\n", "--header", {"header": True}, 12),
        (ring(60) + "7 NA\n", "--text-names", {"text_names": True}, 61),
        ("#a,#b\nc,#a\n", "--comments", {"comments": ""}, 3),
        ("#a,#b\n#c,#a\n", "--comments", {"comments": ""}, 3),
        ("a likes b\nb likes c\n", "--columns", {"columns": "1,3"}, 3),
        ("from,to,value\na,b,high\n", "--columns", {"columns": ["From", "To"]}, 2),
        ("g1,pp,g2\ng2,pp,g3\n", "--columns", {"columns": "1,3"}, 3),
        (NINE_COLUMNS, "--columns", {"columns": "3,5"}, 12),
        (NINE_COLUMNS.replace(" 7 ", " x "), "--columns", {"columns": "3,5"}, 12),
        (
            "".join(f"{900 + i} {i} {(i + 1) % 9}\n" for i in range(9)),
            "--columns",
            {"columns": "2,3"},
            9,
        ),
        (
            "".join(f"0 0 {i} 0 {i + 1} 2 0 1 0\n" for i in range(30)),
            "--columns",
            {"columns": "3,5"},
            31,
        ),
        (ring(9, " -> "), "--columns", {"columns": "1,3"}, 9),
        (
            "".join(f"{i} {i % 9} {(i + 1) % 9}\n" for i in range(18)),
            "--columns",
            {"columns": "2,3"},
            9,
        ),
        ("a;b;1,234\nb;c;2\n", "--decimal", {"decimal": ","}, 3),
        ("x,a,b,c\nu,1,2,3\nv,4,5,6\nw,7,8,8\ny,2,2,1\n", "--format", {"format": "matrix"}, 7),
        (",1,2,3\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "--no-bipartite", {"bipartite": False}, 3),
        (",a,b,d\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "--no-bipartite", {"bipartite": False}, 4),
        (",a,b,d\na,0,1,1\nb,1,0,0\nc,1,0,0\n", "--bipartite", {"bipartite": True}, 6),
        ("0 1 1\n0 0 1\n1 0 0\n", "--format", {"format": "matrix"}, 3),
        ("0 1 1\n0 0 1\n1 0 0\n", "--format", {"format": "edgelist"}, 2),
        ("Zoë,Bob\n".encode("utf-16"), "--encoding", {"encoding": "utf-16"}, 2),
    ],
)
def test_a_file_of_two_meanings_names_the_option(read, text, option, settled, n_nodes):
    with pytest.raises(ValueError, match=option):
        read(text)
    assert read(text, **settled)[0].n_nodes == n_nodes


def test_an_unusual_delimiter_can_be_named(read):
    assert list(read("a b:c\nc:d\n", delimiter=":")[0].names) == ["a b", "c", "d"]


MATRICES = {
    "corner": "x,a,b,c,d\na,0,1,0,0\nb,1,0,1,0\nc,0,1,0,1\nd,0,0,1,0\n",
    "empty corner": ";a;b;c;d\na;0;1;0;0\nb;1;0;1;0\nc;0;1;0;1\nd;0;0;1;0\n",
    "no corner": "a b c d\na 0 1 0 0\nb 1 0 1 0\nc 0 1 0 1\nd 0 0 1 0\n",
    "columns shuffled": ",d,a,b,c\na,0,0,1,0\nb,0,1,0,1\nc,1,0,1,0\nd,0,0,0,1\n",
    "column names": "a,b,c,d\n0,1,0,0\n1,0,1,0\n0,1,0,1\n0,0,1,0\n",
    "pandas' row numbers": ",a,b,c,d\n0,0,1,0,0\n1,1,0,1,0\n2,0,1,0,1\n3,0,0,1,0\n",
    "R's titles": ",Xa,Xb,c.,d\na,0,1,0,0\nb,1,0,1,0\nc,0,1,0,1\nd,0,0,1,0\n",
    "row names": "a,0,1,0,0\nb,1,0,1,0\nc,0,1,0,1\nd,0,0,1,0\n",
    "totals": ",a,b,c,d,Sum\na,0,1,0,0,1\nb,1,0,1,0,2\nc,0,1,0,1,2\nd,0,0,1,0,1\nSum,1,2,2,1,6\n",
    "long caption": "Who is in the club of four\na 0 1 0 0\nb 1 0 1 0\nc 0 1 0 1\nd 0 0 1 0\n",
    "zeros below": ",a,b,c,d\na,0,1,0,0\nb,0,0,1,0\nc,0,0,0,1\nd,0,0,0,0\n",
    "blanks for zeros": ",a,b,c,d\na,0,1,,\nb,1,0,1,\nc,,1,0,1\nd,,,1,0\n",
    "typed triangle": "Who knows whom\n,a,b,c,d\na,-\nb,1,-\nc,,1,-\nd,,,1,-\n",
}


@pytest.mark.parametrize("text", MATRICES.values(), ids=MATRICES)
def test_one_matrix_in_many_forms(read, text):
    assert read(text)[0] == sk.Graph([[0, 1], [1, 2], [2, 3]], names=list("abcd"))


@pytest.mark.parametrize("size", [3, 4, 7, 60])
@pytest.mark.parametrize("writer", ["savetxt", "pandas", "pandas without index"])
def test_matrices_from_numpy_and_pandas(read, tmp_path, size, writer):
    import pandas

    graph = sk.SBM([size], [[0.6]]).sample(seed=size)
    path = tmp_path / "matrix.csv"
    if writer == "savetxt":
        np.savetxt(path, graph.to_numpy())
    else:
        pandas.DataFrame(graph.to_numpy().astype(int)).to_csv(path, index=writer == "pandas")
    found, notes = read(path.read_text())
    assert found == graph
    assert notes == "" or size == 3


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt"])
def test_a_long_list_of_names_does_not_hide_the_delimiter(tmp_path, suffix):
    names = [f"person {number}" for number in range(10_000)]
    sk.Graph([(1, 0), (1, 2)], names=names, directed=True).save(path := tmp_path / f"net.{suffix}")
    graph = sk.read_graph(path)
    assert (list(graph.names), graph.edges.tolist()) == (names, [[1, 0], [1, 2]])


def test_a_square_edge_list_is_not_a_matrix(read):
    assert pairs(read("1 2 1\n1 3 1\n3 4 1\n")[0]) == set(map(frozenset, [(1, 2), (1, 3), (3, 4)]))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(*[st.integers(0, 30) | st.integers(0, 10**10)] * 2), min_size=1))
def test_random_lists_agree_with_plain_python(read, edges):
    graph, _ = read("".join(f"{a} {b}\n" for a, b in edges), header=False)
    assert list(graph.names) == sorted({end for edge in edges for end in edge})
    assert pairs(graph) == {frozenset(edge) for edge in edges if edge[0] != edge[1]}


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*' \t,;\n\n\r"#01', "a", "é", "-1", "source", "target", "1.0"])))
def test_any_text_gives_a_graph_or_a_value_error(read, pieces):
    try:
        graph, _ = read("".join(pieces))
    except ValueError as error:
        outcome = str(error)
    else:
        outcome = "net.txt" if len(set(graph.names)) == graph.n_nodes else "names repeat"
    assert "net.txt" in outcome


def test_gzip_on_standard_input_needs_no_heavy_library():
    code = (
        "import sys, sbmkit; print(sbmkit.read_graph('-').n_edges, "
        "sorted({'pandas', 'scipy', 'igraph', 'networkx'} & set(sys.modules)))"
    )
    text = gzip.compress(ring(5).encode())
    done = subprocess.run([sys.executable, "-c", code], input=text, capture_output=True, check=True)
    assert done.stdout.strip() == b"5 []"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"cannot read .*absent\.txt"):
        sk.read_graph(tmp_path / "absent.txt")
