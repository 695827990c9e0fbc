"""A network drawn by block."""

from collections.abc import Collection, Hashable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from sbmkit._arguments import Floats, Integers
from sbmkit._text import listing, shortened
from sbmkit.graph import Graph
from sbmkit.inference.result import Result
from sbmkit.inference.ties import Links, is_dense
from sbmkit.partition import (
    LabelsLike,
    block_indices,
    label_array,
    look_up,
    named_labels,
    unlabelled,
)
from sbmkit.plot import _layout, _marks, _unobserved
from sbmkit.plot._colours import PALETTE, block_colours, greys, ink_on, paler
from sbmkit.plot._groups import group_names
from sbmkit.plot._layout import Places, Positions
from sbmkit.plot._legend import Colouring, Key
from sbmkit.plot._lettering import Inscription, Names
from sbmkit.plot._style import axes_or_new

MOST_NODES_ON_SPRINGS = 150
_MOST_NODES_NAMED = 80
_MOST_DISCS_TITLED = 80
_MOST_DRAWN = 20_000
_MOST_ARROWS = 1000
_EDGES_FOR_EACH = 4


def network(
    result: Result,
    *,
    labels: LabelsLike | None = None,
    colour_by: str | LabelsLike | None = None,
    pos: Positions | None = None,
    names: bool | Collection[Hashable] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Nodes laid out and coloured by block, and paler where they are less certain.

    A large network is drawn as a disc for each block, from at most 20,000 nodes and edges.
    `labels`, such as a fit's `mode` or known groups, are drawn in place of the result's own.
    `colour_by`, a node attribute or labels, changes the colours and leaves the layout.
    `pos` gives each node's place, in node order or by name, as networkx's layouts do.
    `names` is True, False or the nodes to name. By default a small network gets as many names as
    fit without overlap, those of the highest degree or strength first.
    """
    return draw_nodes(Colouring.of(result, colour_by), labels=labels, pos=pos, names=names, ax=ax)


def draw_nodes(
    colouring: Colouring,
    *,
    labels: LabelsLike | None = None,
    pos: Positions | None = None,
    names: bool | Collection[Hashable] | None = None,
    ax: Axes | None,
) -> Axes:
    result = colouring.levels[0].result
    graph, attribute, key = result.graph, colouring.attribute, colouring.key
    blocks, certainty, colours = result.labels, result.certainty, colouring.colours[0]
    titles = group_names(colouring.levels[0])
    groupings = [level.of_blocks for level in colouring.levels]
    if labels is not None:
        blocks, certainty = block_indices(graph, labels), np.ones(graph.n_nodes)
        titles = _titles(graph, labels, blocks)
        groupings = [np.arange(len(titles))]
        colours = (greys if attribute else block_colours)(len(titles))
        if not attribute:
            key = Key("", list(zip(titles, colours, strict=True)) * (len(titles) <= len(PALETTE)))
    named = _named_nodes(graph, names)
    small, unit = graph.n_nodes <= MOST_NODES_ON_SPRINGS, 1.0
    in_columns = in_discs = False
    random = np.random.default_rng(0)
    edges, left_out = _edges_to_draw(graph, random)
    if pos is not None:
        places = _layout.given(pos, graph.names, "node")
        unit = 0.6 * _layout.spacing(places)
    elif graph.sides is not None and graph.n_nodes <= _MOST_NODES_NAMED:
        places, in_columns = _layout.columns(graph, graph.sides, blocks), True
    else:
        places = _layout.discs(
            graph, blocks, groupings, attribute.codes if attribute else -certainty
        )
        in_discs = not small or len(titles) > len(PALETTE) or attribute is not None
        if not in_discs:
            pulling = edges if graph.weights is None else edges[graph.weights[edges] > 0]
            places = _layout.springs(graph.edges[pulling], blocks, places)

    ax = axes_or_new(ax, (6, 6))
    nodes = _at_most(graph.n_nodes, _MOST_DRAWN, random)
    centres = np.zeros(len(titles), dtype=complex)
    np.add.at(centres, blocks, places / np.bincount(blocks)[blocks])
    notes = _draw_edges(
        ax, graph, edges, places, centres[blocks] if in_discs else places, colours[blocks]
    )
    titled = in_discs and (attribute or len(titles) > len(PALETTE))
    headings = _title_discs(ax, places, blocks, titles) if titled else []

    rims = attribute.colours[attribute.codes] if attribute else colours[blocks]
    fills = rims if attribute else paler(rims, certainty[:, None] ** 2)
    inside = len(named) == graph.n_nodes and all(len(name) <= 3 for name in named.values())
    radius = unit * (0.2 if named and not (inside or in_columns) else 0.38 if in_discs else 0.33)
    radius *= np.sqrt(graph.n_nodes / len(nodes))
    sides = None if graph.sides is None else graph.sides[nodes]
    radii, rim = np.full(len(nodes), radius), np.clip(10 / np.sqrt(len(nodes)), 0.25, 1)
    _marks.shapes(ax, places[nodes], radii, sides, fills[nodes], rims[nodes], linewidth=rim)
    points = _marks.rows(places)
    if inside:
        room = 1.6 * radius / max([2, *map(len, named.values())])
        for node, name in named.items():
            ax.add_artist(Inscription(points[node], name, room, color=ink_on(fills[node])))
    elif in_columns:
        _name_columns(ax, named, points)
    elif named:
        Names(ax, named, points, radius, required=names is not None, avoiding=headings)

    notes += ["Paler nodes are less certain."] * bool(certainty.min() < 0.95 and not attribute)
    notes += [f"{len(nodes):,} of {graph.n_nodes:,} nodes are drawn."] * (
        len(nodes) < graph.n_nodes
    )
    silent = np.intersect1d(nodes, graph.nonrespondents)
    marks = _unobserved.draw_rings(ax, places[silent], np.full(len(silent), 1.3 * radius), rim)
    pairs = graph._unobserved.pairs
    if len(pairs) > _unobserved.MOST_LINES:
        notes.append(f"{graph.n_unobserved:,} pairs are unobserved, and not drawn.")
    else:
        marks += _unobserved.draw_lines(ax, places[pairs], "unobserved pair")
    key.draw(ax, notes + left_out + colouring.layer_notes + _marks.side_notes(sides), marks)
    _marks.frame(ax, places, max(unit, 0.04 * np.ptp(points, axis=0).max()))
    return ax


def _at_most(count: int, most: int, random: np.random.Generator) -> Integers:
    return np.arange(count) if count <= most else random.choice(count, most, False)


def _edges_to_draw(graph: Graph, random: np.random.Generator) -> tuple[Integers, list[str]]:
    """Their places in `graph.edges`, and a note if they are not all."""
    edges, which = np.arange(graph.n_edges), ""
    if graph.weights is not None and (is_dense(graph) or graph.n_edges > _MOST_DRAWN):
        # Shuffled, so that equal weights favour no node.
        edges = random.permutation(edges)
        sources, targets = graph.edges[edges].astype(np.int64).T
        edges = edges[Links(sources, targets, graph.weights[edges]).heaviest(_EDGES_FOR_EACH)]
        which = f", from each node's {_EDGES_FOR_EACH} heaviest"
    edges = edges[_at_most(len(edges), _MOST_DRAWN, random)]
    note = f"{len(edges):,} of {graph.n_edges:,} edges are drawn{which}."
    return edges, [note] * (len(edges) < graph.n_edges)


def _titles(graph: Graph, labels: LabelsLike, blocks: Integers) -> list[str]:
    """What the caller calls each block."""
    values = look_up(named_labels(labels) or {}, graph.names)
    if unlabelled(graph.names, values):
        values = label_array(labels).tolist()
    return [shortened(values[node]) for node in np.unique(blocks, return_index=True)[1]]


def _named_nodes(graph: Graph, names: bool | Collection[Hashable] | None) -> dict[int, str]:
    if names is None:
        small = graph.n_nodes <= _MOST_NODES_NAMED
        nodes = np.argsort(-graph._prominence, kind="stable").tolist() if small else []
    elif isinstance(names, bool | np.bool_):
        nodes = list(range(graph.n_nodes * bool(names)))
    else:
        wanted = [names] if isinstance(names, str) else list(names)
        nodes = look_up({name: node for node, name in enumerate(graph.names)}, wanted)
        if absent := unlabelled(wanted, nodes):
            raise ValueError(f"the network has no {listing(absent, 'node')}")
    return {node: shortened(graph.names[node]) for node in nodes}


def _draw_edges(
    ax: Axes, graph: Graph, edges: Integers, places: Places, anchors: Places, colours: Floats
) -> list[str]:
    """Edges bend towards the anchors of their ends, which gathers those between two blocks."""
    first, second = graph.edges[edges].T
    starts, ends = places[first], places[second]
    controls = anchors[first], anchors[second]
    bends = [0.7 * own + 0.3 * other for own, other in (controls, controls[::-1])]
    paths = _marks.curves(starts, *bends, ends)
    straight = (controls[0] == controls[1]) | (anchors is places)
    paths[straight] = np.linspace(starts, ends, paths.shape[1], axis=1)[straight]
    many = len(edges) > 3000
    widths, notes = np.full(len(edges), 0.3 if many else 0.7), []
    if graph.weights is not None and graph.n_edges and np.ptp(np.abs(graph.weights)):
        sizes = np.abs(graph.weights[edges])
        widths *= 0.4 + 2.4 * (np.searchsorted(np.sort(sizes), sizes) / len(sizes)) ** 3
        notes.append("Wider edges are heavier.")
    tints = 0.1 + 0.35 * (colours[first] + colours[second])
    tints[:, 3] = np.clip(8 / np.sqrt(len(edges) + 1), 0.05, 0.5)
    lines = LineCollection(list(_marks.rows(paths)), colors=tints, linewidths=widths)
    lines.set(zorder=1, rasterized=many)
    if graph.weights is not None:
        notes += _marks.dash_negative(lines, graph.weights[edges])
    ax.add_collection(lines, autolim=False)
    if graph.directed and len(edges) <= _MOST_ARROWS:
        head = 2 * paths.shape[1] // 3
        _marks.arrowheads(
            ax, paths[:, head], paths[:, head + 1] - paths[:, head], 3 + widths, tints
        )
    return notes


def _name_columns(ax: Axes, named: dict[int, str], points: Floats) -> None:
    for node, name in named.items():
        (x, y), outwards = points[node], 1 if points[node, 0] else -1
        align = "left" if outwards > 0 else "right"
        ax.add_artist(Inscription((x + 0.7 * outwards, y), name, 0.5, ha=align, size=8))
        ax.update_datalim([(x + outwards * (0.7 + 0.45 * len(name)), y)])


def _title_discs(ax: Axes, places: Places, blocks: Integers, titles: list[str]) -> list[Text]:
    """Too many colours cannot be looked up in a legend, so the discs have their titles above them.

    Where those would run into each other, only the largest do.
    """
    height, sizes = np.ptp(_marks.rows(places)) / 35, np.bincount(blocks)
    shown = np.count_nonzero(sizes) if len(sizes) <= _MOST_DISCS_TITLED else _MOST_DISCS_TITLED // 5
    headings: list[Text] = []
    for block in np.sort(np.argsort(-sizes, kind="stable")[:shown]):
        x, y = _marks.rows(places[blocks == block]).T
        place = x.mean(), y.max() + 0.35 + height / 2
        headings.append(Inscription(place, titles[block], 0.75 * height, size=9))
        ax.add_artist(headings[-1])
    return headings
