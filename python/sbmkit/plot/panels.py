"""The pictures that suit a result, side by side."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sbmkit.inference.result import Result
from sbmkit.inference.summary import headline
from sbmkit.partition import LabelsLike
from sbmkit.plot._legend import Colouring
from sbmkit.plot.blocks import block_graph
from sbmkit.plot.levels import hierarchy
from sbmkit.plot.matrix import adjacency
from sbmkit.plot.nodes import MOST_NODES_ON_SPRINGS, network

_FEWEST_BLOCKS_AS_A_GRAPH = 5
_PANEL_INCHES = 6


def overview(
    result: Result, *, colour_by: str | LabelsLike | None = None, figure: Figure | None = None
) -> Figure:
    """The figure of `sbmkit fit --plot`.

    It has the nodes of a small network or the blocks of a large one, then the matrix, then the
    levels if there are several. `figure` is an empty one to size and fill, in place of pyplot's.
    """
    levels = Colouring.of(result, None).levels
    panels: list[Callable[..., Axes]] = [block_graph, adjacency] + [hierarchy] * bool(levels[1:])
    if result.graph.n_nodes <= MOST_NODES_ON_SPRINGS or result.n_blocks < _FEWEST_BLOCKS_AS_A_GRAPH:
        panels[0] = network
    if figure is None:
        import matplotlib.pyplot as plt

        figure = plt.figure()
    figure.set_size_inches(_PANEL_INCHES * len(panels), _PANEL_INCHES + 0.6)
    figure.set_layout_engine("constrained", wspace=0.06)
    axes = figure.subplots(1, len(panels))
    for ax, draw in zip(axes, panels, strict=True):
        draw(result, colour_by=colour_by, ax=ax)
        if ax is not axes[0] and (repeated := ax.get_legend()):
            repeated.remove()
    unstructured = "" if getattr(result, "structured", True) else ": no blocks found"
    figure.suptitle(headline(levels) + unstructured)
    return figure
