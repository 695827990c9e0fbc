"""Matrices by block: a model's probabilities, and a network's edges."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.colors import CenteredNorm, Colormap, Normalize, PowerNorm, SymLogNorm
from matplotlib.ticker import MaxNLocator

from sbmkit._arguments import Floats, Integers
from sbmkit._text import shortened
from sbmkit.graph import Graph
from sbmkit.inference.outline import Level, levels_of
from sbmkit.inference.result import Result
from sbmkit.model import SBM, pair_counts, require_sbm
from sbmkit.partition import LabelsLike
from sbmkit.plot import _style
from sbmkit.plot._colours import ink_on
from sbmkit.plot._legend import Colouring
from sbmkit.plot._lettering import Inscription, RoomyTicks, as_text
from sbmkit.plot._marks import boxes

_MOST_BLOCKS_WRITTEN = 8
_MOST_RULED = 16
_MOST_OUTLINED = 200
_MOST_NAMED = 50
_MOST_CELLS = 400
_STRIP = 0.022  # The width of a band of colour, as a share of the matrix's.


def density_matrix(model: SBM | Result, *, ax: Axes | None = None) -> Axes:
    """The edge probability of each two blocks; blank where they hold no pair of nodes.

    Given a result, it draws the result's model, with the borders of its levels.
    """
    levels = []
    if isinstance(model, Result):
        levels = levels_of(model)
        model = model.model
    require_sbm(model, may_be_directed=True)
    ax = _style.axes_or_new(ax, (5.2, 4.2))
    shown = np.ma.masked_where(pair_counts(model.sizes) == 0, model.probabilities)
    written = model.n_blocks <= _MOST_BLOCKS_WRITTEN
    # Without numbers in the cells, small probabilities need a scale that tells them from zero.
    norm = PowerNorm(1 if written else 0.5, 0, shown.filled(0).max() or 1)
    picture = ax.imshow(shown, cmap=_style.SEQUENTIAL, norm=norm)
    _style.add_colour_bar(ax, picture, "edge probability $p_{rs}$")
    if written:
        texts = {(r, s): f"{shown[r, s]:.3g}" for r, s in np.argwhere(~np.ma.getmaskarray(shown))}
        room = 0.9 / max(map(len, texts.values()), default=1)
        for (row, column), text in texts.items():
            ink = ink_on(picture.to_rgba(shown[row, column]))
            ax.add_artist(Inscription((column, row), text, room, color=ink))
    for level in levels[1:]:
        borders = level.first_blocks.astype(np.float64) - 0.5
        _draw_borders(ax, borders, borders, "white", "white", top=level is levels[-1])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(
            MaxNLocator("auto", integer=True, min_n_ticks=min(3, model.n_blocks))
        )
    ax.set(xlabel="block $s$", ylabel="block $r$")
    return ax


def adjacency(
    result: Result, *, colour_by: str | LabelsLike | None = None, ax: Axes | None = None
) -> Axes:
    """The adjacency matrix with nodes sorted by block, then by degree; binned if it is large.

    Arcs go from row to column, and weights give the shade. A bipartite network has a row for each
    node of its first side, and a column for each of its second. Bands along the edges show the
    levels. `colour_by`, a node attribute or known groups, adds a band and sorts each block by it.
    """
    return draw_matrix(Colouring.of(result, colour_by), ax=ax)


def draw_matrix(colouring: Colouring, *, ax: Axes | None) -> Axes:
    result = colouring.levels[0].result
    graph, levels, attribute = result.graph, colouring.levels, colouring.attribute
    ax = _style.axes_or_new(ax, (6.4, 5.8))
    rows = columns = np.lexsort(
        (-graph.degrees, *([attribute.codes] if attribute else []), result.labels)
    )
    if two_sides := graph.sides is not None and bool(np.ptp(graph.sides)):
        rows, columns = (rows[np.asarray(graph.sides)[rows] == side] for side in (0, 1))
    height, width = len(rows), len(columns)
    means = _binned(graph, rows, columns, both_ways=two_sides or not graph.directed)
    binned, named = means.shape != (height, width), max(height, width) <= _MOST_NAMED
    shades, norm = _shading(means, weighted=graph.weights is not None)
    picture = ax.imshow(
        means,
        cmap=shades,
        norm=norm,
        extent=(0, width, height, 0),
        interpolation="none",
        aspect=1 if named and 4 * min(height, width) > max(height, width) else width / height,
    )
    if graph.weights is not None:
        _style.add_colour_bar(
            ax, picture, "mean weight of a pair" if binned else "weight", format="{x:,g}"
        )
    elif binned:
        _style.add_colour_bar(ax, picture, "share of pairs joined")

    for level in levels:
        outlines = "#444444" if attribute else 0.85 * colouring.colours[level.height][:, :3]
        across, down = _borders(level, columns), _borders(level, rows)
        _draw_borders(ax, across, down, "#999999", outlines, top=level is levels[-1])
    bands = [(level.labels, colouring.colours[level.height], 1.0) for level in levels]
    if attribute:
        bands.insert(0, (attribute.codes, attribute.colours, 2.0))
    _draw_bands(ax, bands, rows, columns)

    for axis, nodes in (ax.xaxis, columns), (ax.yaxis, rows):
        if named:
            _name_nodes(axis, [shortened(graph.names[node]) for node in nodes])
        else:
            _number_blocks(axis, _borders(levels[0], nodes))
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set(color="#999999", linewidth=0.6)
    sorting = "by block and degree" if named else "by block"
    across_title, down_title = "", f"nodes, {sorting}"
    if two_sides:
        across_title, down_title = "side 1", f"side 0, {sorting}"
    elif graph.directed:
        across_title, down_title = "targets", f"sources, {sorting}"
    ax.set_ylabel(down_title)
    colouring.attribute_key.draw(ax)
    ax.set_xlabel(across_title)
    ax.xaxis.set_label_position("top")
    return ax


def _borders(level: Level, nodes: Integers) -> Integers:
    return np.cumsum([0, *np.bincount(level.labels[nodes], minlength=level.count)])


def _draw_borders(
    ax: Axes,
    across: Floats | Integers,
    down: Floats | Integers,
    rules: str,
    outlines: Any,
    *,
    top: bool,
) -> None:
    """Rules across the matrix for the top level, and a box around each group's own edges.

    A bipartite matrix has no such boxes, so there every level is ruled.
    """
    count, square = len(across) - 1, np.array_equal(across, down)
    if count > _MOST_OUTLINED:
        return
    if (top and count <= _MOST_RULED) or not square:
        style: dict[str, Any] = {
            "colors": rules,
            "linewidths": (0.6 if top else 0.3) * min(1, _MOST_RULED / count),
        }
        ax.vlines(np.unique(across)[1:-1], down[0], down[-1], **style)
        ax.hlines(np.unique(down)[1:-1], across[0], across[-1], **style)
    if square:
        spans = across[:-1], across[1:]
        weight = 1.2 if top and count <= _MOST_RULED else 0.6
        boxes(ax, spans, spans, facecolor="none", edgecolor=outlines, linewidth=weight, zorder=3)


def _draw_bands(
    ax: Axes, bands: list[tuple[Integers, Floats, float]], rows: Integers, columns: Integers
) -> None:
    """Each band, from the matrix outwards, has each node's class, their colours, and its width."""
    height, width, aspect = len(rows), len(columns), float(ax.get_aspect())
    offsets = -_STRIP * max(width, aspect * height) * np.cumsum([0, *(band[2] for band in bands)])
    for (classes, colours, _), span in zip(bands, pairwise(offsets), strict=True):
        for nodes, on_top in (columns, True), (rows, False):
            starts = np.flatnonzero(np.diff(classes[nodes], prepend=-1))
            runs = starts, np.append(starts[1:], len(nodes))
            spans: Any = (runs, np.divide(span, aspect)) if on_top else (span, runs)
            fills = colours[classes[nodes[starts]]]
            boxes(ax, *spans, facecolor=fills, linewidth=0, antialiased=False)
    ax.set(xlim=(offsets[-1], width), ylim=(height, offsets[-1] / aspect))


def _name_nodes(axis: Axis, names: list[str]) -> None:
    longest = max(map(len, names))
    upright = isinstance(axis, XAxis) and longest > 2
    axis.set_major_locator(RoomyTicks(np.arange(0.5, len(names)), 1 if upright else longest))
    axis.set_major_formatter(partial(_name_at, names))
    axis.set_tick_params(labelsize=5.5, labelrotation=90 * upright)


def _name_at(names: list[str], place: float, _tick: int) -> str:
    return as_text(names[int(np.clip(place, 0, len(names) - 1))])


def _number_blocks(axis: Axis, borders: Integers) -> None:
    sizes, ends = np.diff(borders), borders[1:]
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    axis.set_major_locator(RoomyTicks((ends - sizes / 2)[largest], len(str(len(sizes) - 1))))
    axis.set_major_formatter(partial(_block_at, ends))
    axis.set_tick_params(labelsize="small")


def _shading(means: Floats, *, weighted: bool) -> tuple[Colormap, Normalize]:
    sizes = np.abs(means[means != 0]) if means.any() else [1]
    lightest, darkest = np.quantile(sizes, [0.01, 0.99])
    if means.min() < 0:
        return colormaps["RdBu_r"], CenteredNorm(0, darkest)
    if not weighted or lightest == darkest:
        return colormaps["Greys"], PowerNorm(0.5, 0, darkest)
    # Weights may span many orders of magnitude, and the lightest edge must still show.
    return colormaps["Greys"], SymLogNorm(
        lightest, 0.12 * np.log10(10 * darkest / lightest), 0, darkest
    )


def _binned(graph: Graph, rows: Integers, columns: Integers, *, both_ways: bool) -> Floats:
    """The mean weight of the pairs of nodes in each cell of a grid, where no edge counts as 0."""
    shape = min(len(rows), _MOST_CELLS), min(len(columns), _MOST_CELLS)
    bins = np.full((2, graph.n_nodes), -1)
    for axis, nodes in enumerate((rows, columns)):
        bins[axis, nodes] = np.arange(len(nodes)) * shape[axis] // len(nodes)
    weights = np.ones(graph.n_edges) if graph.weights is None else graph.weights
    sums = np.zeros(shape[0] * shape[1])
    for sources, targets in (graph.edges.T, graph.edges.T[::-1])[: 1 + both_ways]:
        shown = bins[0, sources] >= 0
        cells = bins[0, sources[shown]] * shape[1] + bins[1, targets[shown]]
        sums += np.bincount(cells, weights[shown], len(sums))
    heights, widths = np.bincount(bins[0, rows]), np.bincount(bins[1, columns])
    pairs = np.outer(heights, widths) - (np.diag(heights) if rows is columns else 0)
    return sums.reshape(shape) / np.maximum(pairs, 1)


def _block_at(ends: Integers, place: float, _tick: int) -> str:
    return str(np.searchsorted(ends, place))
