"""Every source of layers and time gives the stack that its rows spell, and stacks read back."""

import itertools
import pickle
from datetime import date, timedelta
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sbmkit as sk

pytestmark = pytest.mark.filterwarnings("ignore::sbmkit.DataWarning")

NETWORKS = Path(__file__).with_name("networks")
ROWS = pd.DataFrame(
    [("a", "b", "work", 2), ("b", "c", "work", 3), ("b", "a", "fun", 5), ("d", "a", "fun", 1)],
    columns=["source", "target", "kind", "weight"],
)
EXPECTED = {"fun": {"ab": 5, "ad": 1}, "work": {"ab": 2, "bc": 3}}


def spelled(stack):
    """Each graph's weights by pair of names."""

    def edges(graph):
        weights = [1] * graph.n_edges if graph.weights is None else graph.weights.tolist()
        order = list if graph.directed else sorted
        pairs = ("".join(order(str(graph.names[end]) for end in edge)) for edge in graph.edges)
        return dict(zip(pairs, weights, strict=True))

    for key, graph in stack.items():
        assert [stack.names[node] for node in stack._places[key]] == list(graph.names)
    return {key: edges(graph) for key, graph in stack.items()}


@pytest.fixture
def read(tmp_path):
    def read(text, name="net", **options):
        (tmp_path / name).write_text(text)
        return sk.read_graph(tmp_path / name, **options)

    return read


def log(times):
    """A path whose edges have these times."""
    return pd.DataFrame({"from": range(len(times)), "to": range(1, len(times) + 1), "t": times})


def sizes(source, **options):
    stack = sk.as_graph(source, time="t", **options)
    return [(str(time), graph.n_edges) for time, graph in stack.items()]


def test_a_column_or_attribute_gives_layers(read, tmp_path):
    network = nx.from_pandas_edgelist(ROWS, edge_attr=True, create_using=nx.MultiGraph)
    nx.write_graphml(network, tmp_path / "g.graphml")
    nx.write_gml(network, tmp_path / "g.gml")
    tables = [ROWS, pl.from_pandas(ROWS), pa.table(ROWS), ROWS.astype({"kind": "category"})]
    graphs = [network, igraph.Graph.from_networkx(network), *tmp_path.iterdir()]
    for source in tables + graphs:
        assert spelled(sk.as_graph(source, layer="kind")) == EXPECTED
    assert sk.as_graph(ROWS, layer="kind")["fun"].names == ("a", "b", "d")
    assert sk.as_graph(network, layer="kind")["fun"].n_nodes == 4
    first = ROWS[["kind", "source", "target", "weight"]]
    assert spelled(read(first.to_csv(index=False, header=False), layer=1)) == EXPECTED
    assert spelled(sk.as_graph(first.to_numpy().tolist(), layer=1)) == EXPECTED


def test_declared_layers_need_no_option_and_can_be_joined():
    for name in ("layers.csv", "layers.edges", "layers.mpx"):
        stack = sk.read_graph(NETWORKS / name)
        assert isinstance(stack, sk.Layers)
        assert (stack.n_nodes, [graph.n_edges for graph in stack.values()]) == (16, [56, 64])
        assert all(graph.weights is None for graph in stack.values())
        assert sk.read_graph(NETWORKS / name, weight=False) == stack.flatten(weight=False)
    assert sk.read_graph(NETWORKS / "layers.mpx", weight="memo").n_edges == 64
    assert sk.read_graph(NETWORKS / "layers.csv", columns="source,target").n_edges == 120
    assert spelled(sk.read_graph(NETWORKS / "two_relations.dl")) == {
        "HELP": {"AABB": 1, "BBAA": 1, "BBCC": 1},
        "AVOID": {"AACC": 1, "CCAA": 1},
    }


def test_each_layer_has_its_own_kind_and_options_apply_to_all(read):
    text = (
        "source,target,layer,weight,type\na,b,x,1,Directed\nb,c,x,1,Directed\n"
        "a,b,y,2.5,Undirected\nb,d,y,NA,Undirected\n"
    )
    x, y = (stack := read(text)).values()
    assert (x.directed, x.weights, x.n_unobserved) == (True, None, 0)
    assert (y.directed, y.weights.tolist(), y.n_unobserved) == (False, [2.5], 1)
    ages = pd.DataFrame({"id": list("dcba"), "age": [4, 3, 2, 1]})
    options = {"directed": True, "nodes": ages, "nonrespondents": ["c"]}
    for other in read(text, **options), sk.as_graph(stack, **options):
        assert spelled(other) == {"x": {"ab": 1, "bc": 1}, "y": {"ab": 2.5, "ba": 2.5}}
        assert other["x"].nonrespondents.tolist() == [2]
        assert (other.attributes["age"], other["x"].attributes["age"]) == ((1, 2, 3, 4), (1, 2, 3))
    assert not stack.attributes
    assert not x.attributes
    two_mode = sk.as_graph([(1, 1, "x"), (2, 1, "y")], layer=3, bipartite=True)
    assert two_mode["y"] == sk.Graph([[0, 1]], names=["source:2", "target:1"], sides=[0, 1])


def test_several_weights_give_a_layer_each():
    frame = ROWS[1:].assign(calls=[4, 0, np.nan]).drop(columns="kind")
    expected = {"weight": {"bc": 3, "ab": 5, "ad": 1}, "calls": {"bc": 4}}
    for source in frame, nx.from_pandas_edgelist(frame, edge_attr=True):
        assert spelled(sk.as_graph(source, weight=["weight", "calls"])) == expected
    assert sk.as_graph(frame, weight=["weight", "calls"])["calls"].n_unobserved == 1


MPX = """-- A remark
#TYPE
multiplex
#ACTOR ATTRIBUTES
age,NUMERIC
#EDGE ATTRIBUTES
advice,since,STRING
weight,NUMERIC
#LAYERS
lunch,UNDIRECTED
advice,DIRECTED,LOOPS
#ACTORS
a,30
"b, jr",NA
#VERTICES
e,lunch
#EDGES
c,a,advice,May,2
a,"b, jr",lunch,1
"""


def test_mpx(read):
    stack = read(MPX)
    assert spelled(stack) == {"lunch": {"ab, jr": 1}, "advice": {"ca": 2}}
    assert (stack["lunch"].names, stack["advice"].names) == (("a", "b, jr", "e"), ("a", "c"))
    assert stack.attributes == {"age": (30, None, None, None)}
    assert list(read("a,b,x\nb,c,y\n", "bare.mpx")) == ["x", "y"]
    multilayer = "#TYPE multilayer\n#EDGES\na,x,b,x\nb,y,c,y\n"
    assert spelled(read(multilayer)) == {"x": {"ab": 1}, "y": {"bc": 1}}
    with pytest.raises(ValueError, match="line 5: this edge joins two layers"):
        read(multilayer + "a,x,a,y\n")
    with pytest.raises(ValueError, match="line 20: 'a,b' is no row of #EDGES"):
        read(MPX + "a,b\n")


def test_snapshots_equal_a_count_by_hand():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.integers(0, 9, (300, 2)), rng.integers(-50, 200, 300)])
    frame = pd.DataFrame(rows, columns=["i", "j", "t"]).assign(weight=rng.integers(1, 4, 300))
    sums = {}
    for i, j, t, weight in frame[frame.i != frame.j].to_numpy().tolist():
        window, pair = sums.setdefault(t // 7 * 7, {}), f"{min(i, j)}{max(i, j)}"
        window[pair] = window.get(pair, 0) + weight
    stack = sk.as_graph(frame, time="t", window=7)
    assert spelled(stack) == sums
    assert stack.times == sorted(sums)
    assert {type(time) for time in stack} == {int}
    assert sk.as_graph(frame[::-1], time=3, window="7s") == stack
    n_merged = (frame.i != frame.j).sum() - stack.n_edges
    with pytest.warns(sk.DataWarning, match=f"merged {n_merged} repeated edges") as caught:
        contacts = sk.as_graph(frame.drop(columns="weight"), time="t", window=7)
    assert len(caught) == 1
    assert f"{n_merged} repeated edges were merged" in contacts.notes
    assert spelled(contacts) == {time: dict.fromkeys(sums[time], 1) for time in sums}


def test_a_guess_from_the_rows_holds_for_all_snapshots():
    calls = [("a", "b", 0, 2), ("b", "a", 0, 2), ("a", "b", 1, 1)]
    assert spelled(sk.as_graph(calls, time=3, weight=4)) == {0: {"ab": 4}, 1: {"ab": 1}}
    cells = [
        (a, b, t, int(t or a < b)) for a, b in itertools.permutations("abcd", 2) for t in (0, 1)
    ]
    cells[-2] = ("d", "c", 0, 1)
    assert [g.n_edges for g in sk.as_graph(cells, time=3, weight=4).values()] == [7, 12]


def test_numbers_and_labels_as_times():
    assert sizes(log([0.3, 0.35, 0.7, -0.1]), window=0.1) == [("-0.1", 1), ("0.3", 2), ("0.7", 1)]
    assert sizes(log([2.0, 1.0])) == sizes(log(["2", "1"])) == [("1", 1), ("2", 1)]
    assert sizes(log([2**60 + 1, 2**60])) == [(str(2**60), 1), (str(2**60 + 1), 1)]
    assert sizes(log(["9:30", "10:15", "09:00:01"]), window="1h") == [("32400", 2), ("36000", 1)]
    assert sizes(log(["wave10", "wave2"])) == [("wave2", 1), ("wave10", 1)]
    terms = pd.Categorical(["fall", "spring"], ["spring", "summer", "fall"], ordered=True)
    assert sizes(log(terms)) == [("spring", 1), ("fall", 1)]


STAMPS = pd.to_datetime(["2024-01-31 23:30", "2024-02-01 00:10", "2024-02-01 13:00"])


@pytest.mark.parametrize("format", ["%F %T", "%FT%H:%M", "%d.%m.%Y %R", "%m/%d/%Y %R", "%d %b %Y"])
def test_dates_as_text(read, format):
    stack = read(log(STAMPS.strftime(format)).to_csv(index=False), time="t", window="1d")
    assert stack == sk.as_graph(log(STAMPS), time="t", window=timedelta(days=1))
    assert stack["2024-02-01"] is stack[date(2024, 2, 1)]
    assert stack["2024-02-01"].n_edges == 2


def test_windows_follow_the_local_clock_and_calendar():
    assert sizes(log(STAMPS), window="1w") == [("2024-01-29 00:00:00", 3)]
    assert [size for _, size in sizes(log(STAMPS), window="1mo")] == [1, 2]
    assert sizes(pl.from_pandas(log(STAMPS.date))) == sizes(log(STAMPS), window="1d")
    # On 27 October 2024, Berlin had 25 hours.
    hours = log(pd.date_range("2024-10-26", periods=73, freq="h", tz="Europe/Berlin"))
    for source in hours, pl.from_pandas(hours), pa.table(hours):
        assert sizes(source, window="1d") == [
            ("2024-10-26 00:00:00+02:00", 24),
            ("2024-10-27 00:00:00+02:00", 25),
            ("2024-10-28 00:00:00+01:00", 24),
        ]
    assert len(sizes(hours, window="1h")) == 73


@pytest.mark.parametrize(
    "times", [np.arange(0, 90000, 20), pd.date_range("2020", periods=1500), np.linspace(0, 1, 1200)]
)
def test_thousands_of_times_draw_a_window_that_works(times):
    with pytest.raises(ValueError, match="different times") as asked:
        sizes(log(times))
    meaning, option = asked.value.readings[0]
    assert meaning == f"for {len(sizes(log(times), **option))} snapshots"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (ROWS, {"layer": "kind", "time": "weight"}, "layers or times, but not both"),
        (log([1, 2]).assign(layer=["x", "y"]), {"time": "t"}, "layers or times, but not both"),
        (NETWORKS / "cancelling.net", {"time": "t"}, "layers or times, but not both"),
        (ROWS, {"layer": "sort"}, "no header names a column 'sort'"),
        (ROWS, {"layer": "kind", "columns": "source,kind"}, "holds nodes or weights already"),
        (nx.path_graph(2), {"time": "t"}, "no attribute 't'"),
        (nx.path_graph(2), {"window": 5}, "a window needs time"),
        (log([1, 2]), {"window": 5}, "use --time t"),
        (log([1, None]), {"time": "t"}, "the edge from 1 to 2 has no time"),
        (log(["x", ""]), {"layer": "t"}, "the edge from 1 to 2 has no layer"),
        (log([1, np.inf]), {"time": "t"}, "infinite"),
        (log(["1", "2", "1O"]), {"time": "t"}, "'1O' is unlike the others"),
        (log(["01/02/2024", "03/02/2024"]), {"time": "t"}, "day or the month"),
        (log(["2024-02-28", "2024-02-30"]), {"time": "t"}, "cannot read the date '2024-02-30'"),
        (log(["x", "y"]), {"time": "t", "window": 2}, "needs numbers or dates"),
        (log([1, 2]), {"time": "t", "window": "1mo"}, "needs dates"),
        *((log([1, 2]), {"time": "t", "window": w}, "window must be") for w in (0, -1, "5m", True)),
    ],
)
def test_refusals(source, options, message):
    with pytest.raises(ValueError, match=message):
        sk.as_graph(source, **options)


def gexf(nodes, edges):
    return (
        f"<gexf><graph mode='dynamic'><nodes>{nodes}</nodes><edges>{edges}</edges></graph></gexf>"
    )


def test_dynamic_gexf(read):
    text = gexf(
        "<node id='a'/><node id='b'/><node id='c' start='2'/><node id='d' timestamps='&lt;[1]>'/>",
        "<edge source='a' target='b'><spells><spell start='1' endopen='2'/><spell start='4'/>"
        "</spells></edge><edge source='a' target='c'><attvalues>"
        "<attvalue for='weight' value='3' start='2' end='4'/>"
        "<attvalue for='weight' value='7' start='4' end='5'/></attvalues></edge>",
    )
    stack = read(text)
    late = {"ab": 1, "ac": 7}
    assert spelled(stack) == {1: {"ab": 1}, 2: {"ac": 3}, 4: late, 5: late}
    assert ["".join(graph.names) for graph in stack.values()] == ["abd", "abc", "abc", "abc"]
    assert spelled(read(text, window=2)) == {0: {"ab": 1}, 2: {"ac": 3}, 4: late}


def test_gexf_with_dates_as_networkx_writes_it(tmp_path):
    network = nx.Graph()
    network.add_edge("a", "b", start="2024-01-01", end="2024-02-03")
    network.add_edge("b", "c", spells=[("2024-02-01", "2024-02-02")])
    nx.write_gexf(network, tmp_path / "g.gexf")
    stack = sk.read_graph(tmp_path / "g.gexf", window="1mo")
    assert list(spelled(stack).values()) == [{"ab": 1}, {"ab": 1, "bc": 1}]


def test_given_graphs_are_joined_by_name():
    first, second = nx.path_graph("ac"), nx.path_graph("bc")
    first.add_node("d")
    stack = sk.layers({"x": first, "y": second})
    assert stack.names == ("a", "b", "c", "d")
    assert stack["x"].n_nodes == 3
    assert sk.as_graph({"x": first, "y": second}) == stack
    assert sk.as_graph(stack) is stack
    assert sk.layers([sk.Graph([[0, 1]]), [("1", "z")]]).names == ("0", "1", "z")
    assert sk.snapshots({10: first, 9.5: second}).times == [9.5, 10]
    assert sk.snapshots({"late": first, "early": second}).times == ["late", "early"]
    assert sk.snapshots([first, nx.empty_graph(2), second]).times == [0, 2]
    assert sk.snapshots([nx.DiGraph(["ab"]), first])[1].n_edges == 2
    for wrong in [first, 3], first, "a.csv":
        with pytest.raises(TypeError, match=r"snapshot 1: cannot take|list or dict of graphs"):
            sk.snapshots(wrong)
    for ambiguous in {"a": ["b", "c"]}, {1: first, 2: second}, [first, second]:
        with pytest.raises(TypeError, match=r"sbmkit\.layers or sbmkit\.snapshots"):
            sk.as_graph(ambiguous)
    with pytest.raises(ValueError, match="layer 0: it holds several graphs"):
        sk.layers([stack])


def test_what_takes_one_graph_refuses_a_stack():
    stack, labels = sk.as_graph(ROWS, layer="kind"), [0, 0, 1, 1]
    for function in sk.bayesian_modularity, sk.SBM.estimate, sk.BlockModel().fit:
        with pytest.raises(ValueError, match=r"takes one graph.*layers 'fun', 'work'"):
            function(stack, labels)
    assert spelled(sk.layers([stack.flatten()]))[0] == {"ab": 7, "ad": 1, "bc": 3}


def test_a_flattened_pair_is_unobserved_only_if_it_always_is():
    first = sk.Graph([[0, 1]], 4, unobserved=[[0, 2], [1, 3]])
    second = sk.Graph([[1, 0]], 4, directed=True, unobserved=[[2, 0], [0, 3]])
    assert sk.layers([first, second]).flatten() == sk.Graph(
        [[0, 1], [1, 0]], 4, directed=True, weights=[1, 2], unobserved=[[2, 0]]
    )


MIXED = [
    sk.Graph([[0, 1], [2, 1]], names=["z", "=1", "b c", "alone"], weights=[0.1, -2]),
    sk.Graph([[0, 1], [1, 2]], names=["z", "q", "b c"], directed=True, nonrespondents=[2]),
    sk.Graph([], names=["q", "z", "r"], directed=True, unobserved=[[0, 1]]),
]
PATHS = [sk.Graph([[0, 1], [1, 2]], 4), sk.Graph([[0, 1]]), sk.Graph([[0, 3]])]
DAYS = pd.date_range("2024-03-30", periods=3, tz="Europe/Berlin")
STACKS = {
    "mixed": sk.layers(dict(zip(["y, z", "=x", "7"], MIXED, strict=True))),
    "one layer": sk.layers(PATHS[:1]),
    "two sides": sk.layers([sk.Graph([[0, n]], sides=[0, 1, 1]) for n in (1, 2)]),
    "numbers": sk.snapshots(dict(zip([-1, 0.5, 7], PATHS, strict=True))),
    "labels": sk.snapshots(dict(zip(["w2", "w1", "w3"], PATHS, strict=True))),
    "days": sk.snapshots(dict(zip(DAYS.date, PATHS, strict=True))),
    "zones": sk.snapshots(dict(zip(DAYS, PATHS, strict=True))),
}


@pytest.mark.parametrize("stack", STACKS.values(), ids=STACKS)
def test_a_stack_reads_back_equal(tmp_path, stack):
    for name in ("g.csv", "g.txt.gz"):
        stack.save(tmp_path / name)
        assert (saved := sk.read_graph(tmp_path / name)) == stack
        assert saved.names == stack.names
    table = stack.to_pandas()
    assert sk.as_graph(table, **{table.columns[2]: table.columns[2]}) == stack
    assert pickle.loads(pickle.dumps(saved)) == stack
    assert [other for other in STACKS.values() if other == stack] == [stack]
    assert stack != sk.layers([sk.Graph([[0, 2]], 4)] * len(stack))
