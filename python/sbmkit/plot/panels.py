"""The pictures that suit a result, side by side."""

from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sbmkit._text import counted
from sbmkit.inference.outline import levels_of
from sbmkit.inference.result import Result, require_result
from sbmkit.inference.summary import headline
from sbmkit.partition import LabelsLike
from sbmkit.plot._categories import Categories
from sbmkit.plot._groups import Groups, group_names, leading_levels, without_edges
from sbmkit.plot._legend import Colouring
from sbmkit.plot.blocks import draw_blocks
from sbmkit.plot.levels import draw_levels
from sbmkit.plot.matrix import draw_matrix
from sbmkit.plot.nodes import MOST_NODES_ON_SPRINGS, draw_nodes

_FEWEST_BLOCKS_AS_A_GRAPH = 5
_PANEL_INCHES = 6


def overview(
    result: Result, *, colour_by: str | LabelsLike | None = None, figure: Figure | None = None
) -> Figure:
    """The figure of `sbmkit fit --plot`.

    It has the groups of the consensus, or the blocks if there is no other; then the matrix by
    block; then the levels if there are several. Colour means the same in all of them.
    `figure` is an empty one to size and fill, in place of pyplot's.
    """
    first = rest = Colouring.of_levels(leading_levels(require_result(result)), colour_by)
    if has_groups := isinstance(groups := first.levels[0], Groups):
        by_group = Categories("group", groups.labels, group_names(groups), first.colours[0])
        rest = Colouring.by(levels_of(result), first.attribute or by_group)
    panels: list[tuple[Callable[..., Axes], Colouring]]
    panels = [(draw_network, first), (partial(draw_matrix, with_key=False), rest)]
    panels += [(draw_levels, rest)] * bool(rest.levels[1:])
    if figure is None:
        import matplotlib.pyplot as plt

        figure = plt.figure()
    figure.set_size_inches(_PANEL_INCHES * len(panels), _PANEL_INCHES + 0.6)
    figure.set_layout_engine("constrained", wspace=0.06)
    axes = figure.subplots(1, len(panels))
    for ax, (draw, colouring) in zip(axes, panels, strict=True):
        draw(colouring, ax=ax)
        if draw is draw_levels and (repeated := ax.get_legend()):
            repeated.remove()
    if has_groups:
        titles = (
            counted(groups.count - len(without_edges(groups)), "group"),
            f"{counted(result.n_blocks, 'block')}, with a band for each node's "
            + (first.attribute or by_group).title,
        )
        for ax, title in zip(axes, titles, strict=False):
            ax.set_title(title, fontsize="medium", parse_math=False)
    unstructured = "" if getattr(result, "structured", True) else ": no blocks found"
    figure.suptitle(headline(levels_of(result)) + unstructured)
    return figure


def draw_network(colouring: Colouring, *, ax: Axes | None) -> Axes:
    """The nodes of a small network or of a few groups, and otherwise the graph of the groups."""
    level = colouring.levels[0]
    few = level.count - len(without_edges(level)) < _FEWEST_BLOCKS_AS_A_GRAPH
    small = level.result.graph.n_nodes <= MOST_NODES_ON_SPRINGS
    return draw_nodes(colouring, ax=ax) if few or small else draw_blocks(colouring, ax=ax)
