"""The rules for tables: what each column is, what NA and repeats mean, and that advice works."""

import ast
import csv
import io
import itertools
import re
import shlex
import warnings
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.main import get_command

import sbmkit as sk
from sbmkit.commands import build_app

pytestmark = pytest.mark.filterwarnings("ignore::sbmkit.DataWarning")

NETWORKS = Path(__file__).with_name("networks")
NAMES = [f"{block}{node}" for block in "ab" for node in range(8)]
PAIRS = list(itertools.combinations(NAMES, 2))
INSIDE = [pair for pair in PAIRS if pair[0][0] == pair[1][0]]
COUNTS = np.random.default_rng(0).integers(1, 30, len(INSIDE)).tolist()


def by_name(graph):
    pair = tuple if graph.directed else frozenset
    weights = [None] * graph.n_edges if graph.weights is None else graph.weights.tolist()
    return {
        pair(graph.names[e] for e in edge): w for edge, w in zip(graph.edges, weights, strict=True)
    }


def table(**columns):
    """The edges inside two blocks, with more columns."""
    ends = pd.DataFrame(INSIDE, columns=["source", "target"])
    return ends.assign(**{title: np.resize(values, len(ends)) for title, values in columns.items()})


def outcome(source):
    """The graph and all that is said of it; or the question, without its source's name."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            graph = sk.as_graph(source)
        except ValueError as error:
            return re.sub(r"^.*?[:,] ", "", str(error))
    return graph, graph.notes, [str(w.message).split(": ", 1)[1] for w in caught]


@pytest.mark.parametrize(
    ("name", "n_nodes", "n_edges", "kinds", "n_unobserved"),
    [
        ("all_pairs.csv", 16, 112, ["directed"], 0),
        ("synapses.csv", 16, 120, ["weighted"], 0),
        ("repeated_rows.csv", 16, 120, ["weighted"], 0),
        ("out.mixed_separators", 5, 5, ["weighted"], 0),
        ("out.four_rows", 3, 4, ["directed", "weighted"], 0),
        ("upper_na.csv", 8, 28, ["weighted"], 0),
        ("upper_zeros.csv", 5, 6, [], 0),
        ("unobserved_matrix.csv", 16, 70, ["directed"], 90),
        ("unobserved_list.csv", 16, 56, [], 32),
        ("hash_header.tsv", 16, 120, ["weighted"], 0),
        ("nominations.csv", 8, 13, ["directed"], 0),
    ],
)
def test_files_of_one_meaning(name, n_nodes, n_edges, kinds, n_unobserved):
    graph = sk.read_graph(NETWORKS / name)
    assert (graph.n_nodes, graph.n_edges, graph.n_unobserved) == (n_nodes, n_edges, n_unobserved)
    assert (graph.directed, graph.weights is not None) == ("directed" in kinds, "weighted" in kinds)
    if n_edges > 56:
        assert sk.metrics.ami(sk.fit(graph, seed=1).labels, [0] * 8 + [1] * 8) == pytest.approx(1)


def test_titles_in_a_comment():
    graph = sk.read_graph(NETWORKS / "hash_header.tsv", columns="node1,node2,combined_score")
    assert graph == sk.read_graph(NETWORKS / "hash_header.tsv", weight="combined_score")
    folder = NETWORKS / "hash_header_tables"
    graph = sk.read_graph(folder / "edges.csv", nodes=folder / "nodes.csv")
    assert (graph.n_edges, graph.attributes["name"]) == (56, tuple(NAMES))
    assert list(graph.attributes) == ["name", "team"]


@pytest.mark.parametrize("title", ["n", "size", "Zahl", "calls_per_day", "times", "hours", ""])
def test_a_lone_column_of_numbers_is_the_weight(title):
    graph = sk.as_graph(table(**{title: COUNTS}))
    assert by_name(graph) == dict(zip(map(frozenset, INSIDE), COUNTS, strict=True))


HARMLESS = {
    "row numbers": range(1, 57),
    "id": np.random.default_rng(0).permutation(500)[:56],
    "year": [2020],
    "site": ["A"],
    "remark": [f"said on day {number}" for number in range(56)],
    "team": [source[0] for source, _ in INSIDE],
    "nothing": [np.nan],
    "SUID": range(90, 202, 2),
    "selected": [False],
    "notes": ["", "", "check"],
}


@pytest.mark.parametrize("title", HARMLESS)
def test_harmless_columns_are_left(title):
    more = {title: HARMLESS[title]}
    assert by_name(sk.as_graph(table(**more))) == dict.fromkeys(map(frozenset, INSIDE))
    assert sk.as_graph(table(**more, n=COUNTS)) == sk.as_graph(table(weight=COUNTS))


def test_beside_weights_a_column_matters_only_if_pairs_come_again():
    frame = table(weight=COUNTS, colour=["red", "red", "blue"], since=range(1900, 2012, 2))
    with pytest.warns(sk.DataWarning, match="ignored columns 'colour', 'since'"):
        assert sk.as_graph(frame).edge_attributes["colour"][2] == "blue"
    with pytest.raises(ValueError, match="'colour' may hold kinds of edge"):
        sk.as_graph(pd.concat([frame, frame.assign(colour="green")]))


@pytest.mark.parametrize("answers", [(1, 0), (True, False), ("yes", "no"), ("TRUE", "FALSE")])
def test_a_table_of_all_pairs_with_their_answers(answers):
    rows = [(a, b, answers[a[0] != b[0]]) for a, b in itertools.permutations(NAMES, 2)]
    frame = pd.DataFrame(rows, columns=["who", "whom", "helps"])
    assert by_name(sk.as_graph(frame)) == dict.fromkeys(map(frozenset, INSIDE))
    frame.loc[0, "helps"] = answers[1]
    assert (sk.as_graph(frame).directed, sk.as_graph(frame).n_edges) == (True, 111)


def test_repeated_rows_are_counts_in_any_source():
    rows = np.repeat(np.array(INSIDE), COUNTS, axis=0)
    turned = np.random.default_rng(1).permuted(rows, axis=1)
    for source in (rows, turned, np.vstack([rows, rows[:, ::-1]]), pd.DataFrame(turned)):
        assert sk.as_graph(source) == sk.as_graph(table(weight=COUNTS))
        assert sk.as_graph(source, weight=False).weights is None
    assert sk.as_graph(rows, directed=True).weights.tolist() == COUNTS


@pytest.mark.parametrize(
    "more", [INSIDE[:4], INSIDE, [pair[::-1] for pair in INSIDE], [p[::-1] for p in INSIDE[:30]]]
)
def test_strays_copies_and_both_orders_are_no_counts(more):
    graph = sk.as_graph(INSIDE + more)
    assert (graph.n_edges, graph.weights) == (56, None)


@pytest.mark.parametrize("half", [np.triu, np.tril])
@pytest.mark.parametrize("size", [5, 50])
def test_a_triangle_is_an_undirected_matrix(tmp_path, half, size):
    graph = sk.SBM([size], [[0.7]]).sample(seed=1)
    matrix, path = half(graph.to_numpy()), tmp_path / "half.csv"
    gaps = np.where(half(np.ones_like(matrix)), matrix, np.nan)
    sources = [matrix, scipy.sparse.csr_array(matrix), gaps, np.ma.masked_invalid(gaps)]
    for source in [*sources, pd.DataFrame(matrix), pd.DataFrame(gaps)]:
        assert sk.as_graph(source) == graph
    for frame, blank in itertools.product(map(pd.DataFrame, (matrix, gaps)), ("", "NA")):
        for has_names in (False, True):
            frame.to_csv(path, na_rep=blank, header=has_names, index=has_names)
            assert sk.read_graph(path) == graph
    assert sk.as_graph(matrix, directed=True).n_edges == graph.n_edges


def test_edges_in_two_rows_are_not_taken_for_a_matrix():
    edges = sk.SBM([12], [[0.5]]).sample(seed=1).edges
    with pytest.raises(ValueError, match=r"transpose.*format='matrix'"):
        sk.as_graph(edges.T)
    assert sk.as_graph(edges.T.T).n_edges == len(edges)
    assert sk.as_graph(edges.T, format="matrix").n_nodes == 2 + len(edges)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("error_cells", "cell B2 holds the error #N/A"), ("uncached_formulas", "formula in cell C2")],
)
def test_a_cell_without_a_value_is_named(name, cause):
    with pytest.raises(ValueError, match=cause):
        sk.read_graph(NETWORKS / f"{name}.xlsx")


def test_a_formula_whose_value_only_holds_its_place(tmp_path):
    with zipfile.ZipFile(NETWORKS / "uncached_formulas.xlsx") as book:
        parts = {name: book.read(name) for name in book.namelist()}

    def with_value(value):
        with zipfile.ZipFile(path := tmp_path / "book.xlsx", "w") as book:
            for name, part in parts.items():
                book.writestr(name, re.sub(rb"</f><v\s*(/>|></v>)", b"</f><v>%d</v>" % value, part))
        return path

    assert 7 in sk.read_graph(with_value(7)).weights
    with pytest.raises(ValueError, match="formula in cell C2"):
        sk.read_graph(with_value(0))


def test_an_edge_is_not_skipped_as_a_row_of_titles(tmp_path):
    chain = "".join(f"n{node},n{node + 1},2\n" for node in range(50))
    (path := tmp_path / "net.csv").write_text(f"from,to,count\nx,y,many\n{chain}x,n1,3\n")
    with pytest.raises(ValueError, match=r"line 2 .* a word for a number"):
        sk.read_graph(path)
    path.write_text("RPL7,RPL23\nTP53,MDM2\nAKT1,MTOR\n")
    assert sk.read_graph(path).n_edges == 3


def test_a_header_in_the_last_of_the_rows_that_are_looked_at(tmp_path):
    (path := tmp_path / "net.csv").write_text("A remark,\n" * 39 + as_text(table()))
    assert sk.read_graph(path) == sk.as_graph(table())


def test_a_table_of_nodes_has_the_numbers_of_an_edge_list(tmp_path):
    (path := tmp_path / "nodes.csv").write_text("id;age;code\na;31,5;007\nb;NA;7\nc;2;8\n")
    graph = sk.as_graph([("a", "b"), ("b", "c")], nodes=path)
    assert graph.attributes == {"age": (31.5, None, 2), "code": ("007", "7", "8")}
    path.write_text(",team\na,x\nb,y\n")
    assert sk.as_graph([("a", "b")], nodes=path).attributes == {"team": ("x", "y")}
    path.write_text("a,x\nb,y\n")
    with pytest.raises(ValueError, match="needs a header"):
        sk.as_graph([("a", "b")], nodes=path)


CHOICES = {"Ann": ["Bob", "Cy"], "Bob": ["Ann"], "Cy": ["Di", "Ann", "Eve"], "Di": []}
NOMINATIONS = {
    "numbered": "name,friend 1,friend 2,friend 3\nAnn,Bob,Cy,\nBob,Ann,,\nCy,Di,Ann,Eve\nDi,,,\n",
    "worded": "respondent,first,second,third\nAnn,Bob,Cy,NA\nBob,Ann,NA,NA\n"
    "Cy,Di,Eve,Ann\nDi,NA,NA,NA\n",
    "coded": "id,age,q1,q2,q3\nAnn,9,Bob,Cy,0\nBob,8,Ann,0,0\nCy,9,Di,Ann,Eve\nDi,7,0,0,0\n",
    "name last": "friend1,friend2,friend3,name\nBob,Cy,,Ann\nAnn,,,Bob\nDi,Ann,Eve,Cy\n,,,Di\n",
    "a form": "Timestamp,Your name,Best friend,Second choice,Third choice\n9:01,Ann,Bob,Cy,\n"
    "9:02,Bob,Ann,,\n9:04,Cy,Di,Eve,Ann\n9:05,Di,,,\n",
    "in one cell": 'name,friends\nAnn,"Bob, Cy"\nBob,Ann\nCy,"Di, Ann, Eve"\nDi,\n',
}


@pytest.mark.parametrize("text", NOMINATIONS.values(), ids=NOMINATIONS)
def test_nominations_are_arcs_and_a_nominee_without_a_row_did_not_respond(tmp_path, text):
    (path := tmp_path / "survey.csv").write_text(text)
    graph = sk.read_graph(path)
    assert set(by_name(graph)) == {(ego, alter) for ego in CHOICES for alter in CHOICES[ego]}
    assert [graph.names[node] for node in graph.nonrespondents] == ["Eve"]
    assert graph.attributes.get("age") == ((9, 8, 9, 7, None) if "age" in text else None)


def test_a_column_of_lists_holds_nominations():
    graph = sk.as_graph(pd.DataFrame({"name": list(CHOICES), "friends": list(CHOICES.values())}))
    assert set(by_name(graph)) == {(ego, alter) for ego in CHOICES for alter in CHOICES[ego]}


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        (",V1,V2,V3\n1,0,2,3\n2,2,0,1\n3,3,1,0\n", {(1, 2): 2, (1, 3): 3, (2, 3): 1}),
        (",a,b,c\na,,,\nb,3,,\nc,6,2,\n", {"ab": 3, "ac": 6, "bc": 2}),
        (",a,b,c\na,-,3,6\nb,3,-,0\nc,6,0,-\n", {"ab": 3, "ac": 6}),
        (",a,b,c\na,,x,x\nb,x,,\nc,x,,\n", {"ab": None, "ac": None}),
        ("0,0;0,5;2\n0,5;0;0\n2;0;0\n", {(0, 1): 0.5, (0, 2): 2}),
        (
            "who,x1,x2\na,0,1\nb,1,0\nc,0,1\n",
            dict.fromkeys([("a", "x2"), ("b", "x1"), ("c", "x2")]),
        ),
        ("1\t2 6\n2\t3 1\n3\t4 8\n", {(1, 2): 6, (2, 3): 1, (3, 4): 8}),
        ("from,to,n\na,b,2\nb,c,3\nTotal,a,5\n", {"ab": 2, "bc": 3, ("Total", "a"): 5}),
    ],
)
def test_tables_that_resemble_others(tmp_path, text, edges):
    (path := tmp_path / "table").write_text(text)
    assert by_name(sk.read_graph(path)) == {frozenset(pair): edges[pair] for pair in edges}


def test_a_column_may_say_which_edges_are_directed():
    graph = sk.as_graph(pd.DataFrame({"to": [2, 3], "from": [1, 2], "directed": [False, True]}))
    assert set(by_name(graph)) == {(1, 2), (2, 1), (2, 3)}


def test_weights_that_cancel_are_noted():
    graph = sk.as_graph([("a", "b", 1), ("b", "a", -1), ("b", "c", 2), ("c", "d", 2)])
    assert "1 pair whose weights cancel was left out" in graph.notes


def test_numbered_ends_beside_row_numbers_are_no_nominations():
    ring = pd.DataFrame({"id": range(9), "node1": range(9), "node2": np.roll(range(9), 1)})
    assert (sk.as_graph(ring).directed, sk.as_graph(ring).n_edges) == (False, 9)


def as_text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


LOG = "".join(f"{28820 + 20 * row} {row % 7} {(3 * row + 1) % 11}\n" for row in range(160))
QUESTIONS = {
    **{name: (NETWORKS / name).read_text() for name in ("time.csv", "timestamps.txt")},
    "two numbers": as_text(table(calls=COUNTS, minutes=COUNTS[::-1])),
    "two numbers, untitled": as_text(table(a=COUNTS, b=COUNTS[::-1]), header=False),
    "odd titles": as_text(table(**{"a, b": COUNTS, "it's $x": COUNTS[::-1], "7": COUNTS})),
    "kinds": as_text(table(feeling=["likes", "likes", "hates"])),
    "thousands of times": as_text(pd.concat([table()] * 20).assign(t=range(0, 22400, 20))),
    "layers with loops": "".join(f"{1 + n % 2} {n % 13} {n % 11} 1\n" for n in range(143)),
    "layers and times": as_text(table(layer=["x", "y", "y"], day=[1, 2])),
    "years": as_text(table(x=[1999, 2004, 2011])),
    "dates": as_text(table(x=[f"2024-01-{day:02}" for day in range(1, 30)])),
    "time first": LOG,
    "time last": re.sub(r"(\d+) (.*)", r"\2 \1", LOG),
    "seconds": as_text(table(t=np.cumsum(COUNTS)), header=False),
    "units": as_text(table(share=[f"{count}%" for count in COUNTS])),
    "friends and foes": "id,friend1,friend2,foe1,foe2\nA,B,C,D,\nB,A,,C,D\nC,A,D,B,\nD,C,,A,\n",
    "verb between": "a likes b\nb likes c\nc likes a\n",
    "neighbours": "1 2 3 4\n2 5\n3 4 5\n",
    "neighbours after colons": "1: 2 3\n2: 3 1\n",
    "a node alone": "a,b\nb,c\nc,\n",
    "a slip": as_text(table(n=[*COUNTS[:-1], "1O"])),
    "header": "wolf,elk\n" + as_text(table(), header=False),
    "error value": as_text(table()) + "a0,#REF!\n",
    "hashtags": "#a,#b\nc,#a\n",
    "decimals": "a;b;1,234\nb;c;2\n",
    "matrix or list": "0 1 1\n0 0 1\n1 0 0\n",
    "a row short": "0,1,0,1\n1,0,1,0\n0,1,0,0\n",
    "other names": ",a,b,d\na,0,1,1\nb,1,0,0\nc,1,0,0\n",
    "Windows": "Zoë,Bob\n".encode("cp1252"),
    "Unicode": "Zoë,Bob\n".encode("utf-16"),
}


def offers(read, path):
    """The flags and the keywords of each reading in the question that this file draws."""
    with pytest.raises(ValueError, match=", use --") as asked:
        read(path)
    assert not re.search("remove|delete", str(asked.value))
    for flags, keywords in re.findall(r", use (--.*?) \((\w+=.*?)\)(?=;|$)", str(asked.value)):
        call = ast.parse(f"f({keywords})", mode="eval").body
        yield shlex.split(flags), {k.arg: ast.literal_eval(k.value) for k in call.keywords}


@pytest.mark.parametrize("text", QUESTIONS.values(), ids=QUESTIONS)
def test_each_option_that_a_question_offers_gives_a_graph(tmp_path, text):
    (path := tmp_path / "net").write_bytes(text if isinstance(text, bytes) else text.encode())
    for flags, keywords in offers(sk.read_graph, path):
        graph = sk.read_graph(path, **keywords)
        assert graph.n_edges > 0
        parsed = (
            get_command(build_app()).commands["fit"].make_context("fit", ["net", *flags]).params
        )
        parsed["weight"] = False if parsed["no_weight"] else parsed["weight"]
        assert graph == sk.read_graph(path, **{name: parsed[name] for name in keywords})


@pytest.mark.parametrize(
    "text",
    [
        "node,east,west\na,1,2\nb,2,2\n",
        "Mr. Hi\nMr. Hi\nMr. Hi\nOfficer\n",
        "wolf,pack\n" + "".join(f"w{i},{'xy'[i % 2]}\n" for i in range(8)),
    ],
)
def test_each_option_that_a_question_offers_gives_labels(tmp_path, text):
    (path := tmp_path / "labels").write_text(text)
    for flags, keywords in offers(sk.read_labels, path):
        assert sk.read_labels(path, **keywords)
        get_command(build_app()).commands["score"].make_context("score", ["a", "b", *flags])


def test_a_question_shows_the_columns_with_their_values():
    shown = r"'target' \(a1, a2, a3, \.\.\.\), 'time' \(1, 2, 3, \.\.\.\)"
    with pytest.raises(ValueError, match=shown):
        sk.as_graph(pd.read_csv(NETWORKS / "time.csv"))


SAME = {
    **{
        path.name: path.read_text() for path in NETWORKS.glob("*.csv") if "upper_z" not in path.name
    },
    **{name: QUESTIONS[name] for name in ("two numbers", "kinds", "years", "dates", "a slip")},
    **NOMINATIONS,
    "blank weights": as_text(table(n=[2.5, 1, np.nan], site=["A"])),
    "row numbers": table(n=COUNTS).to_csv(),
    "caption": "Survey,,\n,,\n" + as_text(table(n=COUNTS)),
    "joined": as_text(table(n=COUNTS)[:9]) + as_text(table(n=COUNTS)[9:]),
    "ones and blanks": ",a,b,c,d\na,,1,,\nb,1,,1,\nc,,1,,1\nd,,,1,\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_one_table_gives_one_graph_and_the_same_notes(tmp_path, text):
    (path := tmp_path / "g.csv").write_text(text)
    frame = pd.read_csv(path)
    frame.to_parquet(tmp_path / "g.parquet")
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(text)):
        book.active.append([float(c) if re.fullmatch(r"[\d.]{1,9}", c) else c for c in row])
    book.save(tmp_path / "g.xlsx")
    tables = [frame, frame.convert_dtypes(), pa.table(frame), pl.from_pandas(frame)]
    for source in (*tables, tmp_path / "g.parquet", tmp_path / "g.xlsx"):
        assert outcome(source) == outcome(path)


@st.composite
def layouts(draw):
    """A random graph, and one of the tables that hold it."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    size, directed = draw(st.integers(9, 60)), draw(st.booleans())
    spell = draw(
        st.sampled_from([int, lambda n: 7 * n + 10**11, "p{:02}".format, "Zoë {:02}".format])
    )
    names = list(map(spell, range(size)))
    matrix = (rng.random((size, size)) < 0.3) | np.roll(np.eye(size, dtype=bool), 1, axis=1)
    matrix[1, 0] = False
    matrix = matrix * draw(
        st.sampled_from(
            [1, rng.integers(2, 5, matrix.shape), rng.random(matrix.shape).round(4) + 1]
        )
    )
    matrix = matrix * ~np.eye(size, dtype=bool) if directed else np.triu(matrix, 1)
    ends = np.argwhere(matrix)
    weights = matrix[*ends.T]
    graph = sk.Graph(ends, names=names, directed=directed, weights=weights)
    rows = pd.DataFrame(np.array(names, dtype=object)[ends], columns=["from", "to"])
    shape = draw(st.sampled_from(["list", "repeats", "matrix", "cells", "nominations"]))
    square = pd.DataFrame(graph.to_numpy(), names, names)
    options = {"directed": directed}
    if shape == "matrix":
        return graph, square, {"index": True}, {}
    if shape == "cells":
        return graph, square.stack().rename_axis(["i", "j"]).rename("x").reset_index(), {}, {}
    if shape == "nominations" and directed and (weights == 1).all():
        named = rows.groupby("from")["to"].agg(list)
        lists = pd.DataFrame([dict(enumerate(choices)) for choices in named], dtype=object)
        return (
            graph,
            lists.add_prefix("choice_").assign(id=names).iloc[:, np.r_[-1, : lists.shape[1]]],
            {},
            {},
        )
    if shape == "repeats" and weights.dtype.kind == "i":
        rows = rows.loc[rows.index.repeat(weights)]
    else:
        rows["amount"] = weights
    rows = rows.sample(frac=1, random_state=1)
    header = draw(st.booleans())
    return graph, rows, {"header": header, "index": header and draw(st.booleans())}, options


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    case=layouts(), marks=st.sampled_from([",.", ";,", "\t.", "|.", " ."]), caption=st.booleans()
)
def test_any_graph_comes_back_from_every_layout(tmp_path_factory, case, marks, caption):
    graph, frame, written, options = case
    written = {"index": False, **written}
    if marks[0] == " " and (written["index"] or frame.isna().any(axis=None)):
        marks = ",."
    text = frame.to_csv(sep=marks[0], decimal=marks[1], **written)
    path = tmp_path_factory.getbasetemp() / "layout"
    path.write_bytes(("Ties\n\n" * caption + text).encode())
    assert sk.read_graph(path, **options) == graph
    assert sk.as_graph(frame, **options) == graph
