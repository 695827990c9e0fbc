"""GraphML, GEXF and GML, against their makers' rules and the libraries that read them."""

import random
import re
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmkit as sk
from sbmkit.files import DataWarning
from sbmkit.files.xml_formats import _root

NETWORKS = Path(__file__).parent / "networks"
AWKWARD = ["=1+1", "$x$", "<b>[red]", "a, b", 'say "hi"', "#tag", "007", "7", " é\n&#38;\\", "'=x"]


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "g").write_bytes(text if isinstance(text, bytes) else text.encode())
        return sk.read_graph(tmp_path / "g", **options)

    return read_text


def by_networkx(path):
    if path.suffix == ".gml":  # read_gml takes only ASCII.
        return nx.parse_gml(path.read_text(encoding="utf-8"))
    return getattr(nx, f"read_{path.suffix[1:]}")(path)


def graphml(edges="", keys="", nodes="<node id='a'/><node id='b'/><node id='c'/>"):
    return f"<graphml>{keys}<graph edgedefault='undirected'>{nodes}{edges}</graph></graphml>"


def gexf(first, second="/>", keys=""):
    """The edges a-b and b-c, whose tags go on with these texts."""
    nodes = "<nodes><node id='a'/><node id='b'/><node id='c'/></nodes>"
    edges = f"<edge source='a' target='b' {first}<edge source='b' target='c' {second}"
    return f"<gexf><graph>{keys}{nodes}<edges>{edges}</edges></graph></gexf>"


def gml(first, second=""):
    nodes = "node [ id a ] node [ id b ] node [ id c ]"
    edges = f"edge [ source a target b {first} ] edge [ source b target c {second} ]"
    return f"graph [ {nodes} {edges} ]"


def with_weights(format, *weights, title="weight"):
    """The path a-b-c. A weight of None is left out."""

    def spelled(template):
        return ["" if weight is None else template.format(weight) for weight in weights]

    if format == "gml":
        return gml(*spelled(f"{title} {{}}"))
    if format == "gexf":
        key = f"<attributes class='edge'><attribute id='0' title='{title}' type='float'/>"
        values = spelled("<attvalues><attvalue for='0' value='{}'/></attvalues>")
        return gexf(*(f">{value}</edge>" for value in values), key + "</attributes>")
    edges = "<edge source='a' target='b'>{}</edge><edge source='b' target='c'>{}</edge>"
    key = f"<key id='w' for='edge' attr.name='{title}' attr.type='double'/>"
    return graphml(edges.format(*spelled("<data key='w'>{}</data>")), key)


def path_graph(**options):
    return sk.Graph([[0, 1], [1, 2]], names="abc", **options)


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_attributes_survive(tmp_path, suffix):
    attributes = {"club": ("A&B", None, "é"), "age": (3, 4, None), "size": (0.5, 1.0, 2.0)}
    sk.Graph([[0, 1]], names=list("abc"), attributes=attributes).save(tmp_path / f"g.{suffix}")
    assert sk.read_graph(tmp_path / f"g.{suffix}").attributes == attributes


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
def test_networkx_reads_back_every_kind_of_value(tmp_path, suffix):
    reals = [1e-5, 1e22, 3.0, -np.inf, 0.1 + 0.2, -2.2250738585072014e-308]
    network = nx.path_graph([name.replace("\n", "\t") for name in AWKWARD])
    for node, (name, record) in enumerate(network.nodes(data=True)):
        record |= {"text": f"{name}😀]]>.", "count": np.int32(-node), "odd": node % 2 == 1}
        record |= {"real": reals[node]} if node < len(reals) else {}
    for edge, record in enumerate(network.edges.values()):
        record |= {"weight": 1, "kind": "a&b"} if edge % 2 else {"span": edge / 3}
    sk.as_graph(network, weight=False).save(path := tmp_path / f"g.{suffix}")
    found = by_networkx(path)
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


def test_xml_in_an_encoding_that_it_does_not_name(read):
    text = "<?xml version='1.0' encoding='UTF-8'?>" + graphml(nodes="\n<node id='é'/>")
    with pytest.raises(ValueError, match=r"line 2: this is not UTF-8.*--encoding cp1252"):
        read(text.encode("cp1252"))
    assert read(text.encode("cp1252"), encoding="cp1252").names == ("é",)


def test_gml_with_repeats_directions_and_a_bare_ampersand(tmp_path):
    nodes = 'node [ id 4 label "A&M" graphics [ x 1 ] ] node [ id 9 label "B" ]'
    edges = "edge [ source 4 target 9 ] edge [ source 9 target 4 ] edge [ source 9 target 9 ]"
    (tmp_path / "g").write_text(f'Creator "x"\ngraph\n[ directed 1 {nodes} {edges} ]')
    with pytest.warns(DataWarning, match="g: ignored field 'graphics'; dropped 1 self-loop$"):
        assert sk.read_graph(tmp_path / "g") == sk.Graph(
            [[0, 1], [1, 0]], directed=True, names=["A&M", "B"]
        )


RIGHT = {
    "capital_type.gexf": path_graph(directed=True),
    "two_weights.gexf": path_graph(weights=[5, 2]),
    "text_ids.gml": sk.Graph([[0, 1]], names=["Ann", "Bob"], weights=[1]),
    "na_attribute.graphml": sk.Graph([[0, 1]], names="ab"),
    "cytoscape_names.graphml": sk.Graph([[0, 1]], names=["TP53", "MDM2"], directed=True),
}


@pytest.mark.parametrize("name", RIGHT)
def test_files_as_their_makers_save_them(name):
    assert sk.read_graph(NETWORKS / name) == RIGHT[name]


def test_na_is_a_missing_attribute_and_replaced_ids_are_kept():
    assert sk.read_graph(NETWORKS / "na_attribute.graphml").attributes == {"age": (None, None)}
    assert sk.read_graph(NETWORKS / "cytoscape_names.graphml").attributes == {"id": (71, 72)}


def test_numbered_nodes_keep_their_numbers_beside_an_attribute_called_name(tmp_path):
    graph = sk.Graph([[0, 1]], names=[71, 72], attributes={"name": ["TP53", "MDM2"]})
    nx.write_graphml(graph.to_networkx(), tmp_path / "g")
    assert sk.read_graph(tmp_path / "g") == graph


@pytest.mark.parametrize(
    "text",
    [
        gml("directed 0", "directed 1"),
        gexf("type='Mutual'/>", "type='DIRECTED'/>"),
        graphml("<edge source='a' target='b'/><edge source='b' target='c' directed='true'/>"),
    ],
)
def test_an_edge_has_its_own_direction(read, text):
    with pytest.warns(DataWarning, match="1 undirected edge as an arc each way"):
        assert read(text) == sk.Graph([[0, 1], [1, 0], [1, 2]], names="abc", directed=True)


def test_an_undirected_edge_in_directed_gml():
    with pytest.warns(DataWarning, match="1 undirected edge as an arc each way"):
        assert sk.read_graph(NETWORKS / "mixed.gml").edges.tolist() == [[0, 1], [1, 0], [1, 2]]


@pytest.mark.parametrize("format", ["gml", "gexf", "graphml"])
def test_a_weight_of_na_is_unobserved_and_one_left_out_is_1(read, format):
    expected = sk.Graph([[0, 1]], names="abc", weights=[2.5], unobserved=[[1, 2]])
    assert read(with_weights(format, 2.5, "NA")) == expected
    assert read(with_weights(format, 2.5, "NaN", title="calls"), weight="calls") == expected
    assert read(with_weights(format, "nan", "nan")) == path_graph()
    with pytest.warns(DataWarning, match="1 missing weight as 1"):
        assert read(with_weights(format, 2.5, None)) == path_graph(weights=[2.5, 1])


def test_a_default_of_nan_is_no_value(read):
    text = with_weights("graphml", 2, None).replace(
        "'double'/>", "'double'><default>NaN</default></key>"
    )
    with pytest.warns(DataWarning, match="1 missing weight as 1"):
        assert read(text) == path_graph(weights=[2, 1])


@pytest.mark.parametrize("format", ["gml", "gexf", "graphml"])
def test_a_number_that_does_not_parse_is_refused_with_its_line(read, format):
    with pytest.raises(ValueError, match="line 3: '1,5' is not a number"):
        read("\r\n\n" + with_weights(format, 2, "1,5"))


@pytest.mark.parametrize(
    "times",
    [
        ("start='1' end='2'/>", "start='3' end='4'/>"),
        ("timestamps='&lt;[1, 2]>'/>", "/>"),
        ("><spells><spell start='1'/><spell start='3'/></spells></edge>", "start='1'/>"),
    ],
)
def test_edges_of_several_times_are_joined_only_on_request(read, times):
    text = gexf(f"weight='5' {times[0]}", f"weight='2' {times[1]}")
    assert isinstance(read(text), sk.Snapshots)
    with pytest.warns(DataWarning, match="joined the edges of all times"):
        assert read(text, weight=False) == path_graph()


def test_edges_of_one_time_are_one_graph(read):
    assert read(gexf("start='1' end='2'/>", "start='1' end='2'/>")) == path_graph()


def test_a_weight_that_changes_is_not_cut_to_its_last_value(read):
    values = (
        "<attvalue for='weight' value='3' start='1'/><attvalue for='weight' value='0' start='2'/>"
    )
    text = gexf(f"><attvalues>{values}</attvalues></edge>")
    for weight in (None, "weight"):
        with pytest.warns(DataWarning, match="1 edge of weight 0"):
            stack = read(text, weight=weight)
        assert {time: graph.weights.tolist() for time, graph in stack.items()} == {
            1: [3, 1],
            2: [1],
        }
    with pytest.warns(DataWarning, match="joined the edges of all times"):
        assert read(text, weight=False) == path_graph()


def test_the_kinds_of_gexf_edges_are_relations(read):
    text = gexf("kind='likes'/>", "kind='fears'/>")
    assert list(read(text)) == ["fears", "likes"]
    assert read(text, weight="fears") == sk.Graph([[1, 2]], names="abc")


def test_what_strays_from_the_schema_is_kept_or_noted(read):
    assert list(read(gexf("type='friend'/>")).edge_attributes["type"]) == ["friend", None]
    assert read(gexf("><attvalue for='weight' value='3'/></edge>", "weight='2'/>")).weights[0] == 3
    assert read(graphml("<edge source='a' target='b' weight='4'/>")).weights.tolist() == [4]
    drawn = "<node id='a'><port/><data key='d'><y:Shape/></data><data key='x'>1</data>"
    with pytest.warns(DataWarning, match="ignored fields 'Shape', 'all but the last x', 'port'"):
        graph = read(graphml(nodes=drawn + "<data key='x'>2</data></node>"))
    assert graph.attributes == {"x": ("2",)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "no node has the id 2"),
        ("graph [ node [ id 1 ]\nnode [ id 1 ] ]", "2: two nodes are '1'"),
        ("graph [ node [ id 1 ]", "never ends"),
        ("graph [ node [ id ] ]", "'id' has no value"),
        ("graph [\nnode [ x 1 ] ]", "2: a node has no id"),
        ('graph [ node [ label "a ] ]', "never closed"),
        ("graph [ node [ id 1 ] ]\nedge [ source 1 target 1 ]", "2: <edge> cannot be read here"),
        ("graph [ node [ id 1 ]\nedge [ source 1 ] ]", "2: an edge lacks"),
        (gml("\nsource c"), "2: a second source"),
        (gml("\ndirected 2"), "2: '2' is neither true nor false"),
        ("<gexf><graph>", "'<graph>' never ends"),
        ("<gexf/>", "holds no graph"),
        ("<gexf>\n<graph defaultedgetype='arcs'/></gexf>", "2: 'arcs' is neither directed"),
        (graphml(nodes="<node id='a'>\n<graph/></node>"), "2: .*nested"),
        (graphml("\n<edge source='a' target=''/>"), "2: an edge lacks"),
        (graphml(keys="<key id='k' attr.name='x'/>\n<key id='k'/>"), "2: two attributes"),
        (graphml("\r<node id='&nbsp;'/>"), "2: .*no known entity"),
        (graphml("\n\n<node id='d'></edge>"), "3: .*'edge' ends"),
        ("<!DOCTYPE graphml [<!ENTITY a 'b'>]>" + graphml(), "1: .*DOCTYPE declares"),
        ("<?xml version='1.0' encoding='x'?>" + graphml("é"), "1: this is not x text"),
    ],
)
def test_bad_files_are_refused(read, text, message):
    with pytest.raises(ValueError, match=f"g[,:] .*{message}"):
        read(text)


SAMPLE = """<!DOCTYPE a SYSTEM "a>[.dtd"><?style x?>\r
<a xmlns:y='u' k="1&#10;2\t&lt;&#x1F600;"><!-- <c/> - --><y:b p = '"]]>' q="&apos;é"/>
<c>x&amp;&#233;<![CDATA[<&]]]>\r\n<!---->y]]<?p ?>&#x5317;&quot;&gt;</c ><d><e-1.f> </e-1.f></d></a>
"""
PIECES = [*"<>/&;\"'= \n\r\x01]-!?#x0", "<b>", "</b>", "<b/>", " k='1'", "<!--", "-->", "]]>"]
PIECES += ["<![CDATA[", "&#0;", "&#xD800;", "&#xFFFE;", "&#x110000;", "&#99999999999;", "&amp;"]


def damaged(text, generator):
    for _ in range(generator.randrange(3)):
        place = generator.randrange(len(text))
        piece = generator.choice(["", generator.choice(PIECES)])
        text = text[:place] + piece + text[place + generator.randrange(3) :]
    return text


def as_parsed(item):
    attributes = {key: found.values()[0] for key, found in item.rest.items() if key[0] != "<"}
    children = [
        (found.places[row], key[1:-1], found[row : row + 1])
        for key, found in item.rest.items()
        for row in range(len(found) * (key[0] == "<"))
    ]
    content = [(tag, as_parsed(child)) for _, tag, child in sorted(children)]
    return attributes, content or item.values()[0]


def as_expat_parses(text):
    """Without namespaces, which the reader does not check either."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(text, True)

    def nested(element):
        content = [(re.sub(".*:(?=.)", "", child.tag), nested(child)) for child in element]
        return {key: value or None for key, value in element.items()}, content or element.text

    return nested(builder.close())


def test_xml_is_read_and_refused_as_by_expat():
    generator, n_read = random.Random(1), 0
    body = SAMPLE.split("\r", 1)[1]
    assert as_parsed(_root(SAMPLE.encode())) == as_expat_parses(SAMPLE)
    for _ in range(2000):
        text = damaged(body, generator).encode()
        if re.search(rb"\W:", text):  # Only namespaces forbid an empty prefix.
            continue
        try:
            expected = as_expat_parses(text)
        except expat.ExpatError:
            with pytest.raises(ValueError, match=r"^line \d"):
                _root(text)
        else:
            assert as_parsed(_root(text)) == expected
            n_read += 1
    assert 500 < n_read < 1500


def test_depth_takes_no_stack(read):
    with pytest.warns(DataWarning, match="ignored field 'x'"):
        assert read(graphml("<x>" * 200_000 + "</x>" * 200_000)).n_nodes == 3
    with pytest.warns(DataWarning, match="ignored field 'x'"):
        assert read(gml("x [" * 200_000 + "]" * 200_000)) == path_graph()


LETTERS = st.text(" \t\"'&;#<>\\[aZ7ë北😀", max_size=6).map("x{}.".format)
REALS = st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False)


@st.composite
def graphs(draw):
    names = draw(st.lists(LETTERS, min_size=2, max_size=6, unique=True))
    network = nx.gnp_random_graph(len(names), 0.6, draw(st.integers(0, 99)), draw(st.booleans()))
    for node in network:
        network.nodes[node].update(text=draw(LETTERS), age=draw(st.integers(-(2**31), 2**31 - 1)))
    for edge in network.edges:
        network.edges[edge].update(weight=draw(REALS.filter(bool)), note=draw(LETTERS))
    return nx.relabel_nodes(network, dict(enumerate(names)))


def assert_same(found, network):
    assert found.is_directed() == network.is_directed()
    assert list(found) == list(network)
    assert len(found.edges) == len(network.edges)
    for theirs, ours in ((found.nodes, network.nodes), (found.edges, network.edges)):
        for item, record in ours.items():
            assert {title: theirs[item][title] for title in record} == record


@pytest.mark.filterwarnings("ignore:.*(stray &|unknown entities):RuntimeWarning")
@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml"])
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(network=graphs())
def test_any_graph_passes_to_and_from_other_tools(tmp_path_factory, suffix, network):
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    getattr(nx, f"write_{suffix}")(network, path)
    assert_same(sk.read_graph(path).to_networkx(), network)
    sk.as_graph(network).save(path)
    assert_same(sk.read_graph(path).to_networkx(), network)
    assert_same(by_networkx(path), network)
    if suffix != "gexf":
        other = igraph.Graph.Read(str(path))
        # igraph spoils each & in a GraphML id, however it is written.
        names = other.vs["label"] if suffix == "gml" else other.vs["id"]
        other.vs["name"] = names if suffix == "gml" else [n.replace("&#38;", "&") for n in names]
        assert_same(other.to_networkx(vertex_attr_hashable="name"), network)


def test_gml_is_spelled_as_gephi_reads_it(tmp_path):
    """Gephi decodes no entity, takes a graph as directed unless told, and ignores letter case."""
    network = nx.Graph([("Zoë", "A & B", {"directed": 1})])
    network.nodes["Zoë"]["Label"] = "other"
    sk.as_graph(network).save(tmp_path / "g.gml")
    lines = [line.strip() for line in (tmp_path / "g.gml").read_text("utf-8").splitlines()]
    own = [line for line in lines if line.lower().startswith(("label", "directed"))]
    assert own == ["directed 0", 'label "Zoë"', 'label "A & B"']
