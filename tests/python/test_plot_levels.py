from colorsys import rgb_to_hsv

import numpy as np
import pytest
from matplotlib.collections import EllipseCollection, LineCollection, PatchCollection
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform

import sbmkit as sk
from nested_result import led_by_groups, nested_result
from sbmkit.plot._categories import Categories
from sbmkit.plot._colours import block_colours, level_colours
from test_plot_network import drawn, overlaps

AGES = [None, *range(20, 258, 2)]
RESULT = nested_result(attributes={"team": list("abc") * 40, "age": AGES})


def last(ax, kind):
    return [each for each in ax.collections if isinstance(each, kind)][-1]


def entries(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def test_hue_tells_the_top_level_and_shade_the_block():
    groups = np.repeat(np.arange(5), 8)
    colours = level_colours([np.arange(40), groups])[0][:, :3]
    hues = np.exp(2j * np.pi * np.array([rgb_to_hsv(*colour)[0] for colour in colours]))
    means = np.array([hues[groups == group].mean() for group in range(5)])
    assert np.array_equal(np.abs(hues[:, None] - means).argmin(axis=1), groups)
    assert pdist(colours).min() > 0.03
    assert len(np.unique(block_colours(300).round(2), axis=0)) == 300


@pytest.mark.parametrize("shape", [(3, 4), (6, 40), (1, 3000)])
def test_discs_of_blocks_stay_apart_and_near_their_group(shape):
    result = nested_result(*shape, size=4)
    discs = last(sk.plot.block_graph(result, level=0, ax=Figure().subplots()), EllipseCollection)
    distances = pdist(discs.get_offsets())
    assert distances.min() > discs.get_widths().max()
    groups = np.arange(result.n_blocks) // shape[1]
    nearest = (squareform(distances) + 1e9 * np.eye(len(groups))).argmin(axis=1)
    assert np.mean(groups[nearest] == groups) > 0.9


def test_areas_count_nodes_and_widths_count_edges():
    model = sk.SBM([10, 40, 90], [[1, 0.5, 0], [0.5, 1, 0.01], [0, 0.01, 1]])
    result = sk.infer(model.sample(seed=1), model, method="bp", init=model.labels, seed=1)
    ax = drawn(sk.plot.block_graph, result, pos={0: (0, 0), 1: (1, 0), 2: (0, 2)})
    discs = last(ax, EllipseCollection)
    assert discs.get_widths() / discs.get_widths()[0] == pytest.approx([1, 2, 3])
    assert discs.get_offsets().tolist() == [[0, 0], [1, 0], [0, 2]]
    lines = last(ax, LineCollection)
    assert [line[0].tolist() for line in lines.get_segments()] == [[1, 0], [0, 0]]
    assert lines.get_linewidth()[1] > 3 * lines.get_linewidth()[0]


def test_a_level_and_pies():
    ax = drawn(sk.plot.block_graph, RESULT, level=1, colour_by="team")
    assert len(last(ax, EllipseCollection).get_offsets()) == 3
    assert len(last(ax, PatchCollection).get_paths()) == 9
    assert entries(ax) == ["a", "b", "c"]


@pytest.mark.parametrize("inches", [2.5, 6])
def test_the_hierarchy_names_members_where_they_fit(inches):
    result = nested_result(names=[f"$node_{node}^" for node in range(120)])
    ax = drawn(sk.plot.hierarchy, result, inches=inches)
    assert [len(boxes.get_paths()) for boxes in ax.collections] == [3, 12]
    assert overlaps(ax.texts) == 0
    hub = 40 + result.graph.degrees[40:80].argmax()
    assert ax.texts[1].get_text().startswith(f"level-1 group 1:\n$node_{hub}^")


def test_nodes_keep_their_places_and_take_an_attributes_colours():
    places = np.random.default_rng(1).random((120, 2))
    ax = drawn(sk.plot.network, RESULT, pos=dict(enumerate(places)), colour_by="team")
    dots = last(ax, EllipseCollection)
    assert np.array_equal(dots.get_offsets(), places)
    assert np.array_equal(dots.get_facecolor(), np.tile(block_colours(3), (40, 1)))


def test_classes_of_measurements_and_of_many_values():
    ages = Categories.of(RESULT.graph, "age")
    assert (ages.names[0], ages.names[-2:]) == ("20 to 64", ["210 to 256", "unknown"])
    assert np.bincount(ages.codes).tolist() == [23, 24, 24, 24, 24, 1]
    departments = Categories.of(RESULT.graph, np.arange(120) % 40)
    assert departments.names[-2:] == ["14", "25 more"]


def test_matrices_show_borders_and_start_at_zero():
    for plot, borders in (sk.plot.adjacency, [40, 80]), (sk.plot.density_matrix, [3.5, 7.5]):
        ax = drawn(plot, RESULT)
        assert [line[0, 1] for line in last(ax, LineCollection).get_segments()] == borders
        assert ax.images[0].norm.vmin == 0
    faint = sk.SBM.planted([9, 9], p_in=0.26, p_out=0.24)
    assert drawn(sk.plot.density_matrix, faint).images[0].norm.vmin == 0
    weighted = nested_result(weights=lambda count: np.geomspace(1, 1e6, count))
    norm = drawn(sk.plot.adjacency, weighted).images[0].norm
    assert norm(0) == 0
    assert norm(1e2) > 0.2


def test_known_groups_sort_the_matrix_within_blocks():
    ax = drawn(sk.plot.adjacency, nested_result(2, 2, 6), colour_by=list("ab") * 12)
    order = np.array([int(label.get_text()) for label in ax.get_yticklabels()])
    assert (order // 6).tolist() == sorted(order // 6)
    assert (order % 2).tolist() == [0, 0, 0, 1, 1, 1] * 4
    assert entries(ax) == ["a", "b"]


@pytest.mark.parametrize(("size", "first"), [(5, "Paler"), (20, "Area")])
def test_the_overview_suits_the_size(size, first):
    figure = sk.plot.overview(nested_result(size=size, directed=True), figure=Figure())
    figure.draw_without_rendering()
    assert len(figure.axes) == 3
    assert figure.axes[0].get_legend().get_title().get_text().startswith(first)


def test_the_overview_leads_with_the_groups_and_colours_nothing_else():
    result = led_by_groups()
    figure = sk.plot.overview(result, figure=Figure())
    figure.draw_without_rendering()
    nodes, _, levels = figure.axes
    assert (nodes.get_title(), entries(nodes)) == ("2 groups", ["0", "1", "no edges"])
    rims = last(nodes, EllipseCollection).get_edgecolor()[:, :3]
    assert np.array_equal(np.ptp(rims, axis=1) == 0, result.graph.degrees == 0)
    *boxes, make_up = (each.get_facecolor()[:, :3] for each in levels.collections)
    assert not np.ptp(np.vstack(boxes), axis=1).any()
    assert np.array_equal(np.unique(make_up, axis=0), np.unique(rims, axis=0))


@pytest.mark.parametrize(
    "graph",
    [
        sk.Graph([], 1),
        sk.Graph([(0, 2), (1, 2), (1, 3)], weights=[1, -2, 3], sides=[0, 0, 1, 1]),
        sk.Graph([(0, 1), (1, 0), (1, 2)], 5, directed=True),
    ],
)
def test_every_picture_of_a_network_without_structure(graph):
    result = sk.fit(graph, seed=1)
    for plot in sk.plot.network, sk.plot.block_graph, sk.plot.hierarchy, sk.plot.adjacency:
        drawn(plot, result, colour_by=["$x^"] * graph.n_nodes)
    assert "no blocks found" in sk.plot.overview(result, figure=Figure()).get_suptitle()


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        (sk.plot.network, {"pos": {0: (0, 0)}}, "no place for nodes 1, 2"),
        (sk.plot.block_graph, {"pos": [(0, 1, 2)] * 12}, "two finite numbers"),
        (sk.plot.block_graph, {"level": 2}, "level"),
        (sk.plot.hierarchy, {"colour_by": "club"}, "no node attribute 'club'"),
    ],
)
def test_bad_options(plot, options, message):
    with pytest.raises(ValueError, match=message):
        plot(RESULT, **options)
