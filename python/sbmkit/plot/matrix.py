"""Matrices by block: a model's probabilities, and a network's edges."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.colors import CenteredNorm, Colormap, Normalize, PowerNorm, SymLogNorm
from matplotlib.image import AxesImage
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._text import shortened
from sbmkit.graph import Graph
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.outline import Level, levels_of, matrix_order
from sbmkit.inference.result import Result
from sbmkit.inference.ties import is_dense, ordered_pairs
from sbmkit.model import SBM, pair_counts, require_sbm
from sbmkit.partition import LabelsLike
from sbmkit.plot import _style, _unobserved
from sbmkit.plot._colours import ink_on
from sbmkit.plot._groups import rows_of
from sbmkit.plot._legend import Colouring, Key
from sbmkit.plot._lettering import Inscription, RoomyTicks, text_at
from sbmkit.plot._marks import boxes
from sbmkit.plot._time import require_one_time

_MOST_BLOCKS_WRITTEN = 8
_MOST_RULED = 16
_MOST_OUTLINED = 200
_MOST_NAMED = 50
_MOST_CELLS = 400
_STRIP = 0.022  # The width of a band of colour, as a share of the matrix's.


def density_matrix(model: SBM | Result, *, ax: Axes | None = None) -> Axes:
    """The edge probability of each two blocks; blank where they hold no pair of nodes.

    Given a result, it draws the result's model, with the borders of its levels. If that has
    weights it draws the mean weight of a pair, and `result.model` gives the probabilities.
    """
    levels, result = [], None
    if isinstance(model, LayeredFit):
        raise ValueError(
            "each layer has its own densities: use plot.layers, or draw one layer, such as "
            f"result.at({next(iter(model.stack))!r})"
        )
    if isinstance(model, Result):
        levels, result, model = levels_of(require_one_time(model)), model, model.model
    require_sbm(model, may_be_directed=True)
    ax = _style.axes_or_new(ax, (5.2, 4.2))
    values, meaning = model.probabilities, "edge probability $p_{rs}$"
    blank = pair_counts(model.sizes) == 0
    unseen = np.zeros_like(blank)
    if result is not None and (result.graph.weights is not None or result.graph._unobserved):
        labels = np.stack([result.labels] * 2)
        means, unseen, empty = cell_means(
            result.graph, labels, blank.shape, not result.graph.directed
        )
        if result.graph.weights is not None:
            values, meaning, blank = means, "mean weight of a pair", empty
    shown = np.ma.masked_where(blank | unseen, values)
    written = model.n_blocks <= _MOST_BLOCKS_WRITTEN
    # Without numbers in the cells, small probabilities need a scale that tells them from zero.
    linear = written or (result is not None and is_dense(result.graph))
    norm: Normalize = PowerNorm(1 if linear else 0.5, 0, shown.filled(0).max() or 1)
    if signed := shown.filled(0).min() < 0:
        norm = CenteredNorm(0, np.abs(shown).max())
    picture = ax.imshow(shown, cmap=_style.SIGNED if signed else _style.SEQUENTIAL, norm=norm)
    _style.add_colour_bar(ax, picture, meaning)
    Key().draw(ax, marks=_unobserved.fill_cells(ax, unseen, among_colours=True), below=0.12)
    if written:
        texts = {(r, s): f"{shown[r, s]:.3g}" for r, s in np.argwhere(~np.ma.getmaskarray(shown))}
        room = 0.9 / max(map(len, texts.values()), default=1)
        for (row, column), text in texts.items():
            ink = ink_on(picture.to_rgba(shown[row, column]))
            ax.add_artist(Inscription((column, row), text, room, color=ink))
    # Where blocks have given numbers, those of a group may lie apart.
    for level in (each for each in levels[1:] if (np.diff(each.of_blocks) >= 0).all()):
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
    """The adjacency matrix with nodes sorted by block, then by strength; binned if it is large.

    Arcs go from row to column, and weights give the shade. A bipartite network has a row for each
    node of its first side, and a column for each of its second. Bands along the edges show the
    levels. `colour_by`, a node attribute or known groups, adds a band and sorts each block by it.
    """
    return draw_matrix(Colouring.of(result, colour_by), ax=ax)


def draw_matrix(colouring: Colouring, *, ax: Axes | None) -> Axes:
    result = colouring.levels[0].result
    graph, levels, attribute = result.graph, colouring.levels, colouring.attribute
    ax = _style.axes_or_new(ax, (6.4, 5.8))
    orders, groups = rows_of(levels), [level.labels for level in levels[:2]]
    rows = columns = matrix_order(graph, *([attribute.codes] if attribute else []), *groups)
    if two_sides := graph.sides is not None and bool(np.ptp(graph.sides)):
        rows, columns = (rows[np.asarray(graph.sides)[rows] == side] for side in (0, 1))
    height, width = len(rows), len(columns)
    means, unseen = _binned(graph, rows, columns, both_ways=two_sides or not graph.directed)
    binned, named = means.shape != (height, width), max(height, width) <= _MOST_NAMED
    shades, norm = _shading(means, graph)
    picture = ax.imshow(
        means,
        cmap=shades,
        norm=norm,
        extent=(0, width, height, 0),
        interpolation="none",
        aspect=1 if named and 4 * min(height, width) > max(height, width) else width / height,
    )
    marks = _unobserved.fill_cells(ax, unseen, among_colours=bool(means.min() < 0))
    if graph.weights is not None:
        _weight_bar(ax, picture, means, "mean weight of a pair" if binned else "weight")
    elif binned:
        _style.add_colour_bar(ax, picture, "share of pairs joined")

    for level, order in zip(levels, orders, strict=True):
        outlines = "#444444" if attribute else 0.85 * colouring.colours[level.height][order, :3]
        across, down = _borders(level, order, columns), _borders(level, order, rows)
        _draw_borders(ax, across, down, "#999999", outlines, top=level is levels[-1])
    bands = [(level.labels, colouring.colours[level.height], 1.0) for level in levels]
    if attribute:
        bands.insert(0, (attribute.codes, attribute.colours, 2.0))
    _draw_bands(ax, bands, rows, columns)

    for axis, nodes in (ax.xaxis, columns), (ax.yaxis, rows):
        if named:
            _name_nodes(axis, [shortened(graph.names[node]) for node in nodes])
        else:
            _number_blocks(axis, _borders(levels[0], orders[0], nodes), orders[0])
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set(color="#999999", linewidth=0.6)
    sorting = f"by {levels[0].noun}"
    if named:
        sorting += " and degree" if graph.weights is None else " and strength"
    across_title, down_title = "", f"nodes, {sorting}"
    if two_sides:
        across_title, down_title = "side 1", f"side 0, {sorting}"
    elif graph.directed:
        across_title, down_title = "targets", f"sources, {sorting}"
    ax.set_ylabel(down_title)
    colouring.attribute_key.draw(ax, colouring.layer_notes, marks)
    ax.set_xlabel(across_title)
    ax.xaxis.set_label_position("top")
    return ax


def _borders(level: Level, order: Integers, nodes: Integers) -> Integers:
    return np.cumsum([0, *np.bincount(level.labels[nodes], minlength=level.count)[order]])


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
    axis.set_major_formatter(partial(text_at, names))
    axis.set_tick_params(labelsize=5.5, labelrotation=90 * upright)


def _number_blocks(axis: Axis, borders: Integers, order: Integers) -> None:
    sizes, ends = np.diff(borders), borders[1:]
    largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    axis.set_major_locator(RoomyTicks((ends - sizes / 2)[largest], len(str(len(sizes) - 1))))
    axis.set_major_formatter(partial(_block_at, ends, order))
    axis.set_tick_params(labelsize="small")


def _weight_bar(ax: Axes, picture: AxesImage, means: Floats, label: str) -> None:
    """A pointed end says that heavier weights have the darkest shade too."""
    least, most = picture.get_clim()
    extend = ("neither", "min", "max", "both")[
        int(means.min() < least) + 2 * int(means.max() > most)
    ]
    bar = _style.add_colour_bar(ax, picture, label, format="{x:,g}", extend=extend)
    if isinstance(norm := picture.norm, SymLogNorm):
        steps = (1, 2, 5) if most < 300 * norm.linthresh else (1,)
        ticks = np.asarray(LogLocator(subs=steps, numticks=12).tick_values(norm.linthresh, most))
        if len(ticks := ticks[(ticks >= norm.linthresh) & (ticks <= most)]) > 1:
            bar.set_ticks([0, *ticks])


def _shading(means: Floats, graph: Graph) -> tuple[Colormap, Normalize]:
    sizes = np.abs(means[means != 0]) if means.any() else [1]
    lightest, darkest = np.quantile(sizes, [0.01, 0.99])
    if means.min() < 0:
        return colormaps[_style.SIGNED], CenteredNorm(0, darkest)
    if is_dense(graph) and darkest < 10 * np.median(sizes):
        return colormaps["Greys"], Normalize(0, darkest)
    if graph.weights is None or lightest == darkest:
        return colormaps["Greys"], PowerNorm(0.5, 0, darkest)
    # Weights may span many orders of magnitude, and the lightest edge must still show.
    return colormaps["Greys"], SymLogNorm(
        lightest, 0.12 * np.log10(10 * darkest / lightest), 0, darkest
    )


def _binned(
    graph: Graph, rows: Integers, columns: Integers, *, both_ways: bool
) -> tuple[Floats, NDArray[np.bool_]]:
    """The mean weight in each cell of a grid, and the cells in which no pair was observed."""
    shape = min(len(rows), _MOST_CELLS), min(len(columns), _MOST_CELLS)
    bins = np.full((2, graph.n_nodes), -1)
    for axis, nodes in enumerate((rows, columns)):
        bins[axis, nodes] = np.arange(len(nodes)) * shape[axis] // len(nodes)
    return cell_means(graph, bins, shape, both_ways)[:2]


def cell_means(
    graph: Graph, bins: Integers, shape: tuple[int, ...], both_ways: bool
) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
    """The mean weight of each cell's observed pairs, where no edge counts as 0; whether all its
    pairs are unobserved; and whether it has none. `bins` has each node's row and column, or -1."""
    weights = np.ones(graph.n_edges) if graph.weights is None else graph.weights
    sums = np.zeros(shape[0] * shape[1])
    for sources, targets in (graph.edges.T, graph.edges.T[::-1])[: 1 + both_ways]:
        shown = bins[0, sources] >= 0
        cells = bins[0, sources[shown]] * shape[1] + bins[1, targets[shown]]
        sums += np.bincount(cells, weights[shown], len(sums))
    # Where rows and columns are two sides, the columns are groups of their own.
    shift = 0 if np.array_equal(*bins) else shape[0]
    groups = np.where(bins[0] >= 0, bins[0], bins[1] + shift)
    cell = np.arange(shape[0])[:, None], np.arange(shape[1]) + shift
    unobserved = graph._unobserved.joined() if both_ways else graph._unobserved
    possible = ordered_pairs(graph, groups, *cell)[0]
    observed = possible - unobserved.between(groups, *cell)
    means = sums.reshape(shape) / np.maximum(observed, 1)
    return means, (observed == 0) & (possible > 0), possible == 0


def _block_at(ends: Integers, order: Integers, place: float, _tick: int) -> str:
    return str(order[np.searchsorted(ends[:-1], place)])
