"""A small matrix of blocks for each layer."""

from typing import Any, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, PowerNorm

from sbmkit._arguments import Floats, Integers, whole_number
from sbmkit._text import counted, shortened
from sbmkit.graph import Graph
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.partition import LabelsLike
from sbmkit.plot import _marks, _unobserved
from sbmkit.plot._legend import Colouring
from sbmkit.plot._lettering import Inscription
from sbmkit.plot._style import SIGNED, axes_or_new
from sbmkit.plot.matrix import cell_means

_MOST_CELLS = 150
_MOST_LAYERS = 12
# In units of a matrix's side.
_ACROSS, _DOWN, _BAND = 1.2, 1.42, 0.05


def layers(
    result: LayeredFit,
    *,
    most: int = _MOST_LAYERS,
    colour_by: str | LabelsLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """For each layer, the density of each two blocks, under what the layer tells of the blocks.

    The `most` layers that tell most are drawn, in that order. Each has its own scale.
    `colour_by`, a node attribute or labels, gives the bands the make-up of each block.
    """
    if not isinstance(result, LayeredFit):
        raise TypeError(
            f"layers needs a fit of layers, as from layer=, not a {type(result).__name__}"
        )
    return draw_layers(
        Colouring.of(result, colour_by), most=whole_number(most, "most", least=1), ax=ax
    )


def _grid(count: int, width: float, height: float) -> tuple[int, int]:
    """The columns and rows that make the matrices largest in such a space."""
    grids = ((columns, -(-count // columns)) for columns in range(1, count + 1))
    return max(grids, key=lambda grid: min(width / grid[0] / _ACROSS, height / grid[1] / _DOWN))


def inches_for_layers(count: int, most: int = _MOST_LAYERS) -> tuple[float, float]:
    width, height = _grid(min(count, most), 8, 5)
    return max(6, 2.4 * width), 2.7 * height + 0.8


def draw_layers(colouring: Colouring, *, most: int = _MOST_LAYERS, ax: Axes | None) -> Axes:
    level, attribute = colouring.levels[0], colouring.attribute
    result = cast(LayeredFit, level.result)
    nats = result.layer_table()["nats"].to_numpy()
    order = np.argsort(-nats, kind="stable")[:most]
    ax = axes_or_new(ax, inches_for_layers(len(nats), most))
    width, height = _grid(len(order), *ax.bbox.size)
    parts = attribute.counts(level.labels, level.count) if attribute else level.sizes[:, None]
    blocks, classes = np.nonzero(parts)
    ends = np.cumsum([0, *parts[blocks, classes]]) / level.sizes.sum()
    fills = attribute.colours[classes] if attribute else colouring.colours[0][blocks]
    # Blocks that are too many to tell apart share a cell with their neighbours.
    cell_of = np.arange(level.count) * min(level.count, _MOST_CELLS) // level.count
    borders = np.cumsum([0, *np.bincount(cell_of, level.sizes)]) / level.sizes.sum()
    keys, marks = list(result.stack), list[Artist]()
    for place, row in enumerate(order):
        left, top = _ACROSS * (place % width), _DOWN * (place // width)
        layer = result.at(keys[row])
        blank = _draw_cells(ax, layer.graph, cell_of[layer.labels], left + borders, top + borders)
        marks = blank or marks
        style: dict[str, Any] = {"facecolor": fills, "linewidth": 0, "antialiased": False}
        _marks.boxes(ax, (left + ends[:-1], left + ends[1:]), (top - _BAND, top), **style)
        _marks.boxes(ax, (left - _BAND, left), (top + ends[:-1], top + ends[1:]), **style)
        name = shortened(keys[row])
        told = f"{nats[row]:,.0f} nats; {counted(layer.graph.n_edges, 'edge')}"
        for text, above, size in (name, 0.25, 10), (told, 0.12, 8):
            ax.add_artist(Inscription((left + 0.5, top - above), text, 1.2 / len(text), size=size))
    ax.set(xlim=(-0.1, _ACROSS * width - 0.1), ylim=(_DOWN * height - 0.38, -0.35), aspect=1)
    ax.set_axis_off()
    graphs = [result.stack[keys[row]] for row in order]
    notes = _notes(graphs, len(keys))
    colouring.key.draw(ax, notes, marks)
    return ax


def _draw_cells(
    ax: Axes, graph: Graph, cells: Integers, across: Floats, down: Floats
) -> list[Artist]:
    """Returns the entry for a legend, if any cell is without an observed pair."""
    shape = (len(across) - 1,) * 2
    means, unseen, empty = cell_means(graph, np.stack([cells] * 2), shape, not graph.directed)
    darkest = np.abs(means).max() or 1
    signed = means.min() < 0
    key = _unobserved.cell_key(among_colours=False)
    key.set_label("no pair observed in this layer")
    shades = colormaps[SIGNED if signed else "Greys"].with_extremes(bad=key.get_facecolor())
    norm = CenteredNorm(0, darkest) if signed else PowerNorm(0.7, 0, darkest)
    blank = unseen | (empty & (graph.sides is None))  # No layer could have pairs within a side.
    shown = np.ma.masked_where(blank, means)
    ax.pcolormesh(across, down, shown, cmap=shades, norm=norm, rasterized=shape[0] > 30)
    frame = {"facecolor": "none", "edgecolor": "#999999", "linewidth": 0.6}
    _marks.boxes(ax, (across[0], across[-1]), (down[0], down[-1]), **frame)
    return [key] * bool(blank.any())


def _notes(graphs: list[Graph], n_layers: int) -> list[str]:
    weighted = [graph.weights is not None for graph in graphs]
    shade = "mean weight of a pair" if all(weighted) else "share of pairs joined"
    shade += ", or their mean weight" * (any(weighted) and not all(weighted))
    notes = [
        f"Shade: {shade}, from 0 to each layer's highest.",
        "Nats: what the layer tells of the blocks.",
    ]
    notes += ["Negative means are blue."] * any(
        g.weights is not None and (g.weights < 0).any() for g in graphs
    )
    notes += ["Arcs go from row to column."] * any(graph.directed for graph in graphs)
    if len(graphs) < n_layers:
        notes.append(f"These {len(graphs):,} of {n_layers:,} layers tell most.")
    return notes
