"""Maps of detectability over the density and contrast of general modular graphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.patheffects import AbstractPathEffect, withStroke

from sbmkit import theory
from sbmkit._arguments import Floats, one_number, whole_number
from sbmkit.plot._colours import BLACK
from sbmkit.plot._style import SEQUENTIAL, add_colour_bar, axes_or_new

_OUTLINED: list[AbstractPathEffect] = [withStroke(linewidth=2.2, foreground=BLACK)]


def llr_map(
    inner_share: float,
    *,
    levels: Sequence[float] = (0.05, 0.3),
    densities: tuple[float, float] = (0, 1),
    contrasts: tuple[float, float] = (-1, 1),
    resolution: int = 200,
    ax: Axes | None = None,
) -> Axes:
    """⟨L⟩ over the valid (ρ, Δ), with exact level curves and, dashed, those of Eq. 34."""
    models = _grid(inner_share, None, densities, contrasts, resolution)
    values = theory.mean_llr(models)
    ax = _paint(ax, models, values, levels, 0, float(np.nanmax(values)), r"$\langle L \rangle$")
    outline = Polygon(theory.valid_region(inner_share), transform=ax.transData)
    line = np.linspace(*densities, 400)
    for level in levels:
        for branch in theory.llr_level_set(
            level, density=line, inner_share=inner_share, method="second_order"
        ):
            dashes = ax.plot(
                line, branch, color="#F5A3C7", linestyle="--", linewidth=1.3, zorder=2.5
            )
            dashes[0].set_clip_path(outline)
    if len(levels):
        ax.plot([], [], color="white", linewidth=1.2, path_effects=_OUTLINED, label="exact")
        dashes[0].set_label("second order")
        ax.legend(
            fontsize="small",
            loc="lower left" if inner_share <= 0.5 else "lower right",
            edgecolor="none",
        )
    ax.set(xlim=densities, ylim=contrasts)
    return ax


def eta_map(
    inner_share: float,
    n_nodes: int,
    *,
    levels: Sequence[float] = (0.7, 0.99),
    densities: tuple[float, float] = (0, 1),
    contrasts: tuple[float, float] | None = None,
    method: str = "normal",
    resolution: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """η over the valid (ρ, Δ), with level curves; by default, over the contrasts where it rises.

    The colour bar names the method. "exact" takes seconds, and a coarser grid by default.
    """
    n_nodes = whole_number(n_nodes, "n_nodes", least=2)
    if contrasts is None:
        # ⟨L⟩/S is about 4 at this level, so η is all but 1 beyond it.
        reach = theory.llr_level_set(
            64 / n_nodes**2,
            density=np.clip(0.5, *densities),
            inner_share=inner_share,
            method="second_order",
        )[1]
        contrasts = (-reach, reach) if 0 < reach < 1 else (-1, 1)
    if resolution is None:
        resolution = 50 if method == "exact" else 200
    models = _grid(inner_share, n_nodes, densities, contrasts, resolution)
    values = theory.eta(models, method)
    label = rf"$\eta$ ({method.replace('_', ' ')})"
    ax = _paint(ax, models, values, levels, min(0.5, float(np.nanmin(values))), 1, label)
    ax.set(xlim=densities, ylim=contrasts)
    return ax


def _grid(
    share: float,
    n_nodes: int | None,
    densities: tuple[float, float],
    contrasts: tuple[float, float],
    resolution: int,
) -> theory.Modular:
    """A mesh that follows the border of the valid region, so that the border is drawn straight."""
    share = one_number(share, "inner_share")
    resolution = whole_number(resolution, "resolution", least=2, most=2000)
    if not 0 < share < 1:
        raise ValueError("a map needs both inner and outer pairs: inner_share cannot be 0 or 1")
    if not (densities[0] < densities[1] and contrasts[0] < contrasts[1]):
        raise ValueError("densities and contrasts must each be a pair (low, high)")
    corners = np.clip([share, 1 - share], *densities)
    # At density 0 or 1 the region is a point, where η jumps; the mesh stops just short of it.
    first, last = np.clip(densities, 1e-6 * densities[1], 1 - 1e-6 * (1 - densities[0]))
    # Columns crowd towards the ends, where level curves are steep.
    places = np.sin(np.linspace(0, np.pi / 2, resolution)) ** 2
    density = np.unique([*(first + (last - first) * places), *corners])
    lowest, highest = theory.contrast_range(density, share)
    # One row lies on Δ = 0, where η has a crease.
    low, middle, high = np.clip([lowest, 0 * lowest, highest], *contrasts)
    half = resolution // 2
    contrast = np.concatenate(
        [np.linspace(low, middle, half, endpoint=False), np.linspace(middle, high, half + 1)]
    )
    density = np.broadcast_to(density, contrast.shape)
    models = theory.Modular(density=density, contrast=contrast, inner_share=share, n_nodes=n_nodes)
    if not models.valid.any():
        raise ValueError("no model exists at these densities and contrasts")
    return models


def _paint(
    ax: Axes | None,
    models: theory.Modular,
    values: Floats,
    levels: Sequence[float],
    low: float,
    high: float,
    label: str,
) -> Axes:
    ax = axes_or_new(ax)
    mesh: tuple[Any, ...] = (models.density, models.contrast, values)
    picture = ax.pcolormesh(
        *mesh, shading="gouraud", cmap=SEQUENTIAL, vmin=low, vmax=high, rasterized=True
    )
    add_colour_bar(ax, picture, label)
    if len(levels):
        curves = ax.contour(*mesh, levels=sorted(levels), colors="white", linewidths=1.2)
        curves.set_path_effects(_OUTLINED)
        for level, pieces in zip(curves.levels, curves.allsegs, strict=True):
            _label_curve(ax, f"{level:g}", np.concatenate([np.empty((0, 2)), *pieces]))
    ax.set(xlabel=r"density $\rho$", ylabel=r"contrast $\Delta$")
    ax.ticklabel_format(scilimits=(-3, 4), useMathText=True)
    return ax


def _label_curve(ax: Axes, text: str, points: Floats) -> None:
    """Once on each side of Δ = 0, halfway along, where the curves are furthest apart."""
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
    for side in (points[points[:, 1] > 0], points[points[:, 1] < 0]):
        if len(side):
            middle = (side[:, 0].min() + side[:, 0].max()) / 2
            x, y = side[np.abs(side[:, 0] - middle).argmin()]
            ax.text(x, y, text, fontsize="small", ha="center", va="center", bbox=box)
