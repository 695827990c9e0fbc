"""The discs, squares, curves and arrowheads that stand for nodes, blocks and edges."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit.plot._layout import Places

HALF_SIDE = np.sqrt(np.pi) / 2  # Of a square with the area of the unit disc.
_POINTS_ON_A_CURVE = 14


def rows(places: Places) -> Floats:
    return np.stack([places.real, places.imag], axis=-1)


def discs(ax: Axes, centres: Places, radii: Floats, **style: Any) -> None:
    dots = EllipseCollection(
        2 * radii, 2 * radii, 0, units="xy", offsets=rows(centres), offset_transform=ax.transData
    )
    dots.set(**style)
    ax.add_collection(dots, autolim=False)


def shapes(
    ax: Axes,
    centres: Places,
    radii: Floats,
    sides: NDArray[np.integer] | None,
    fills: Floats,
    rims: Floats,
    **style: Any,
) -> None:
    """Discs, and squares for the second side of a bipartite network."""
    square = np.zeros(len(centres), dtype=bool) if sides is None else sides == 1
    if square.any():
        corners = HALF_SIDE * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
        outlines = rows(centres[square, None] + radii[square, None] * corners)
        squares = PolyCollection(list(outlines), facecolor=fills[square], edgecolor=rims[square])
        squares.set(zorder=2, **style)
        ax.add_collection(squares, autolim=False)
    style |= {"facecolor": fills[~square], "edgecolor": rims[~square], "zorder": 2}
    discs(ax, centres[~square], radii[~square], **style)


def boxes(ax: Axes, across: tuple[Any, Any], down: tuple[Any, Any], **style: Any) -> None:
    """Rectangles between the two ends given in each direction, which broadcast."""
    left, right, top, bottom = np.broadcast_arrays(*across, *down)
    corners = np.column_stack([left, top, right, top, right, bottom, left, bottom])
    verts: Any = corners.reshape(-1, 4, 2)  # One array is far quicker than a list of them.
    ax.add_collection(PolyCollection(verts, **style), autolim=False)


def side_notes(sides: NDArray[np.integer] | None) -> list[str]:
    return [] if sides is None else ["Discs are side 0, and squares side 1."]


def dash_negative(lines: LineCollection, weights: Floats) -> list[str]:
    """Returns the note that says so, if any is."""
    if not (negative := weights < 0).any():
        return []
    lines.set_linestyle([(0, (2.5, 1.5)) if dashed else "solid" for dashed in negative.tolist()])
    return ["Dashed lines are negative."]


def curves(*controls: Places) -> Places:
    """(curves, points) along the cubic Bézier curves with these four control points."""
    t = np.linspace(0, 1, _POINTS_ON_A_CURVE)
    return np.column_stack(controls) @ [
        (1 - t) ** 3,
        3 * t * (1 - t) ** 2,
        3 * t * t * (1 - t),
        t**3,
    ]


def arrowheads(ax: Axes, places: Places, headings: Places, points: Floats, colours: Any) -> None:
    outline = np.array([0.55, -0.55 + 0.42j, -0.3, -0.55 - 0.42j])
    heads = PolyCollection(
        list(rows((points * np.exp(1j * np.angle(headings)))[:, None] * outline)),
        offsets=rows(places),
        offset_transform=ax.transData,
        transform=Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans,
        facecolor=colours,
        linewidth=0,
        zorder=1.5,
    )
    ax.add_collection(heads, autolim=False)


def frame(ax: Axes, centres: Places, margins: Floats | float) -> None:
    """Fit the view around these discs, at one scale in both directions and without axes."""
    for corner in (1 + 1j, -1 - 1j):
        ax.update_datalim(rows(centres + corner * margins))
    ax.margins(0.01)
    ax.autoscale_view()
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
