"""The pictures that suit a result, side by side."""

from dataclasses import replace
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sbmkit._text import counted
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.fitting.stack.result import StackFit
from sbmkit.inference.outline import levels_of
from sbmkit.inference.result import Result, require_result
from sbmkit.inference.summary import headline
from sbmkit.partition import LabelsLike
from sbmkit.plot._categories import Categories
from sbmkit.plot._groups import Groups, group_names, leading_levels, without_edges
from sbmkit.plot._legend import Colouring
from sbmkit.plot._time import time_labels
from sbmkit.plot.alluvial import draw_flows
from sbmkit.plot.blocks import draw_blocks
from sbmkit.plot.levels import draw_levels
from sbmkit.plot.matrix import draw_matrix
from sbmkit.plot.nodes import MOST_NODES_ON_SPRINGS, draw_nodes
from sbmkit.plot.small_matrices import draw_layers

_FEWEST_BLOCKS_AS_A_GRAPH = 5
_PANEL_INCHES = 6
_MOST_SNAPSHOTS = 3


def overview(
    result: Result, *, colour_by: str | LabelsLike | None = None, figure: Figure | None = None
) -> Figure:
    """The figure of `sbmkit fit --plot`.

    It has the groups of the consensus, or the blocks if there is no other; then the matrix by
    block; then the levels if there are several. Colour means the same in all of them.
    Layers have a small matrix each. A fit over time has its flows, above a few snapshots' matrices.
    `figure` is an empty one to size and fill, in place of pyplot's.
    """
    first, rest = colourings(require_result(result), colour_by)
    if figure is None:
        import matplotlib.pyplot as plt

        figure = plt.figure()
    figure.set_layout_engine("constrained", wspace=0.06)
    if isinstance(result, DynamicFit):
        _fill_over_time(figure, result, first)
    else:
        _fill(figure, result, first, replace(rest, with_key=False))
    unstructured = "" if getattr(result, "structured", True) else ": no blocks found"
    is_stack = isinstance(result, StackFit)
    title = result._summary().headline if is_stack else headline(levels_of(result))
    figure.suptitle(title + unstructured)
    return figure


def colourings(result: Result, colour_by: str | LabelsLike | None) -> tuple[Colouring, Colouring]:
    """The colourings of what leads and of the blocks, in which colour means the same."""
    first = Colouring.of_levels(leading_levels(result), colour_by)
    if not isinstance(groups := first.levels[0], Groups):
        return first, first
    by_group = Categories("group", groups.labels, group_names(groups), first.colours[0])
    return first, Colouring.by(levels_of(result), first.attribute or by_group)


def _fill(figure: Figure, result: Result, first: Colouring, rest: Colouring) -> None:
    n_panels = 3 if rest.levels[1:] else 2
    figure.set_size_inches(_PANEL_INCHES * n_panels, _PANEL_INCHES + 0.6)
    axes = figure.subplots(1, n_panels)
    draw_network(first, ax=axes[0])
    if isinstance(result, LayeredFit) and result.n_blocks > 1:
        draw_layers(rest, ax=axes[1])
    else:
        draw_matrix(rest, ax=axes[1])
    if rest.levels[1:]:
        draw_levels(rest, ax=axes[2])
    if isinstance(groups := first.levels[0], Groups) and rest.attribute:
        titles = (
            counted(groups.count - len(without_edges(groups)), "group"),
            f"{counted(len(set(result.labels)), 'block')}, with a band for each node's "
            + rest.attribute.title,
        )
        for ax, title in zip(axes, titles, strict=False):
            ax.set_title(title, fontsize="medium", parse_math=False)


def _fill_over_time(figure: Figure, result: DynamicFit, colouring: Colouring) -> None:
    """Below the flows is the snapshot with most edges in each of a few equal stretches of time."""
    edges = np.array([graph.n_edges for graph in result.stack.values()])
    stretches = np.array_split(np.arange(len(edges)), min(len(edges), _MOST_SNAPSHOTS))
    figure.set_size_inches(2.5 * _PANEL_INCHES, 2 * _PANEL_INCHES)
    grid, labels = (
        figure.add_gridspec(2, len(stretches), height_ratios=(1.3, 1)),
        time_labels(result.times),
    )
    draw_flows(colouring, ax=figure.add_subplot(grid[0, :]))
    for place, stretch in enumerate(stretches):
        step = int(stretch[edges[stretch].argmax()])
        ax = draw_matrix(_at_step(colouring, step), ax=figure.add_subplot(grid[1, place]))
        ax.set_title(f"At {labels[step]}", fontsize="medium", parse_math=False)


def _at_step(colouring: Colouring, step: int) -> Colouring:
    """Of one snapshot, in the colours of the whole."""
    whole, attribute = cast(DynamicFit, colouring.levels[0].result), colouring.attribute
    part = whole.at(whole.times[step])
    if attribute:
        attribute = replace(attribute, codes=attribute.codes[whole._problem.sites.of_slices[step]])
    levels = [replace(level, result=part) for level in colouring.levels]
    return Colouring(levels, colouring.colours, attribute, with_key=False)


def draw_network(colouring: Colouring, *, ax: Axes | None) -> Axes:
    """The nodes of a small network or of a few groups, and otherwise the graph of the groups."""
    level = colouring.levels[0]
    few = level.count - len(without_edges(level)) < _FEWEST_BLOCKS_AS_A_GRAPH
    small = level.result.graph.n_nodes <= MOST_NODES_ON_SPRINGS
    return draw_nodes(colouring, ax=ax) if few or small else draw_blocks(colouring, ax=ax)
