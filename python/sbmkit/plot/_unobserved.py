"""The marks of what was not observed, which look like neither an edge nor its absence."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit.plot import _marks
from sbmkit.plot._layout import Places

MOST_LINES = 300
# Sand is on no scale of greys. On a scale of colours, grey is the stranger.
_AMONG_GREYS, _AMONG_COLOURS = "#ecd9a0", "#a9a9a9"
_LINE: dict[str, Any] = {"color": "#8c8c8c", "linewidth": 0.7, "linestyle": (0, (1, 2))}
_RING = "#444444"


def cell_key(*, among_colours: bool) -> Patch:
    return Patch(facecolor=_AMONG_COLOURS if among_colours else _AMONG_GREYS, label="unobserved")


def fill_cells(ax: Axes, cells: NDArray[np.bool_], *, among_colours: bool) -> list[Artist]:
    """Over the last image of these axes. Returns the entry for a legend, if there are any."""
    if not cells.any():
        return []
    key = cell_key(among_colours=among_colours)
    ax.imshow(
        np.ma.masked_equal(cells, False),
        cmap=ListedColormap([key.get_facecolor()]),
        extent=ax.images[-1].get_extent(),
        aspect=ax.get_aspect(),
        interpolation="none",
    )
    return [key]


def draw_lines(ax: Axes, ends: Places, label: str) -> list[Artist]:
    """`ends` has a row of two places for each."""
    if not len(ends):
        return []
    ax.add_collection(LineCollection(list(_marks.rows(ends)), zorder=0.9, **_LINE), autolim=False)
    return [Line2D([], [], label=label, **_LINE)]


def draw_rings(ax: Axes, centres: Places, radii: Floats, width: float) -> list[Artist]:
    if not len(centres):
        return []
    _marks.discs(ax, centres, radii, facecolor="none", edgecolor=_RING, linewidth=width, zorder=2.2)
    style: dict[str, Any] = {"marker": "o", "markersize": 8, "fillstyle": "none", "linestyle": ""}
    return [Line2D([], [], color=_RING, label="nonrespondent", **style)]
