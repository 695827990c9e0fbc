"""GraphML, GEXF and GML, against their makers' rules and the libraries that read them."""

import networkx as nx
import numpy as np
import pytest

import sbmkit as sk
from sbmkit.files import DataWarning

AWKWARD = ["=1+1", "$x$", "<b>[red]", "a, b", 'say "hi"', "#tag", "007", "7", " é\n&#38;\\", "'=x"]


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_attributes_survive(tmp_path, suffix):
    attributes = {"club": ("A&B", None, "é"), "age": (3, 4, None), "size": (0.5, 1.0, 2.0)}
    sk.Graph([[0, 1]], names=list("abc"), attributes=attributes).save(tmp_path / f"g.{suffix}")
    assert sk.read_graph(tmp_path / f"g.{suffix}").attributes == attributes


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_networkx_reads_back_every_kind_of_value(tmp_path, suffix):
    reals = [1e-5, 1e22, 3.0, -np.inf, 0.1 + 0.2, -2.2250738585072014e-308]
    network = nx.path_graph(AWKWARD)
    for node, (name, record) in enumerate(network.nodes(data=True)):
        record |= {"text": f"{name}😀]]>.", "count": np.int32(-node), "odd": node % 2 == 1}
        record |= {"real": reals[node]} if node < len(reals) else {}
    for edge, record in enumerate(network.edges.values()):
        record |= {"weight": 1, "kind": "a&b"} if edge % 2 else {"span": edge / 3}
    sk.as_graph(network, weight=False).save(path := tmp_path / f"g.{suffix}")
    found = getattr(nx, f"read_{suffix}")(path)
    for record in (*found.nodes.values(), *found.edges.values()):
        for added in ("label", "id"):
            record.pop(added, None)
    assert list(found.nodes(data=True)) == list(network.nodes(data=True))
    assert nx.utils.edges_equal(found.edges(data=True), network.edges(data=True))
    assert sk.read_graph(path, weight=False).attributes["real"][: len(reals) + 1] == (*reals, None)


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_no_title_displaces_another(tmp_path, suffix):
    titles = ["id", "node_id", "a b", "a_b", "größe", "grüße", "1st", "R&D", "start"]
    attributes = {title: [index, -1] for index, title in enumerate(titles)}
    sk.Graph([[0, 1]], attributes=attributes).save(tmp_path / f"g.{suffix}")
    found = sk.read_graph(tmp_path / f"g.{suffix}").attributes
    assert sorted(values[0] for values in found.values()) == list(range(len(titles)))
    assert found["R_D" if suffix == "gml" else "R&D"] == (7, -1)


def test_graphml_keeps_every_digit_of_a_long(tmp_path):
    attributes = {"account": (2**53 + 1, None, 7), "age": (1, 2, 3), "mass": (1e30, 0.5, None)}
    sk.Graph([], 3, attributes=attributes).save(tmp_path / "g.graphml")
    assert sk.read_graph(tmp_path / "g.graphml").attributes == attributes


def test_xml_refuses_a_control_character(tmp_path):
    with pytest.raises(ValueError, match=r"control character in 'a\\x01'"):
        sk.Graph([], 2, attributes={"x": ["b", "a\x01"]}).save(tmp_path / "g.gexf")


def test_gexf_with_defaults_and_mixed_directions(tmp_path):
    (tmp_path / "g").write_text(
        '<gexf xmlns="http://www.gexf.net/1.2draft"><graph defaultedgetype="undirected">'
        '<attributes class="node"><attribute id="0" title="club" type="string">'
        '<default>x</default></attribute></attributes><nodes><node id="a"/><node id="b"/>'
        '<node id="c"><attvalues><attvalue for="0" value="y"/></attvalues></node></nodes><edges>'
        '<edge source="a" type="directed" target="b"/><edge source="b" target="c"/>'
        "</edges></graph></gexf>"
    )
    with pytest.warns(DataWarning, match="1 undirected edge as an arc each way"):
        graph = sk.read_graph(tmp_path / "g")
    assert graph == sk.Graph([[0, 1], [1, 2], [2, 1]], directed=True, names=list("abc"))
    assert graph.attributes == {"club": ("x", "x", "y")}


@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_xml_names_its_own_encoding(tmp_path, encoding):
    nx.write_graphml(nx.Graph([("é", "ü")]), tmp_path / "g", encoding="iso-8859-1")
    assert sk.read_graph(tmp_path / "g", encoding=encoding).names == ("é", "ü")


def test_gml_with_repeats_directions_and_a_bare_ampersand(tmp_path):
    nodes = 'node [ id 4 label "A&M" graphics [ x 1 ] ] node [ id 9 label "B" ]'
    edges = "edge [ source 4 target 9 ] edge [ source 9 target 4 ] edge [ source 9 target 9 ]"
    (tmp_path / "g").write_text(f'Creator "x"\ngraph\n[ directed 1 {nodes} {edges} ]')
    with pytest.warns(DataWarning, match="g: ignored field 'graphics'; dropped 1 self-loop$"):
        assert sk.read_graph(tmp_path / "g") == sk.Graph(
            [[0, 1], [1, 0]], directed=True, names=["A&M", "B"]
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "not valid GML"),
        ("<graphml><graph><node id='a'>", "not valid GraphML"),
        ("<graphml><graph><node id='a'><graph ></graph></node></graph></graphml>", "nested"),
        ("<gexf><graph>", "not valid GEXF"),
        ("graph [ node [ id 1 ] node [ id 1 ] ]", "two nodes are 1"),
        ("graph [ node [ id 1 ]", "never ends"),
        ("graph [\nnode [ id x1 ] ]", "2: in this GML, 'x1' is not a number"),
        ("graph [ node [ id ] ]", "'id' has no value"),
        ('graph [ node [ label "a ] ]', "never closed"),
        ("graph [ node [ id 1 ] edge [ source 1 ] ]", "edge number 1 lacks"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, message):
    (tmp_path / "g").write_text(text)
    with pytest.raises(ValueError, match=f"g[,:] .*{message}"):
        sk.read_graph(tmp_path / "g")
