"""Axes, colour bars and saving, shared by all plots."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from sbmkit.files.output import PathLike, atomic_path, check_outputs

SEQUENTIAL, SIGNED = "viridis", "RdBu_r"


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (5.6, 4.2)) -> Axes:
    """The axes given, or those of a new pyplot figure, which a notebook will show."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be a Matplotlib Axes, not a {type(ax).__name__}")
    return ax


def new_figure(rows: int, columns: int, size: tuple[float, float]) -> tuple[Figure, Any]:
    """A figure and its array of axes, outside pyplot, so that no display is ever needed."""
    figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(wspace=0.06, hspace=0.05))
    return figure, figure.subplots(rows, columns)


def add_colour_bar(ax: Axes, picture: ScalarMappable, label: str, **options: Any) -> Colorbar:
    return ax.figure.colorbar(
        picture, cax=ax.inset_axes((1.04, 0, 0.045, 1)), label=label, **options
    )


def open_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def title_panels(axes: Iterable[Axes], titles: Iterable[str]) -> None:
    for place, (ax, title) in enumerate(zip(axes, titles, strict=True)):
        ax.set_title(f"({chr(ord('a') + place)}) {title}", loc="left", fontsize="medium")


def check_figure_path(path: PathLike, *, inputs: Iterable[PathLike | None] = ()) -> None:
    """Raise before the work, not after it, if a figure could not be saved here."""
    _figure_format(path)
    check_outputs([path], inputs=inputs)


def save_figure(figure: Figure, path: PathLike) -> None:
    # Many publishers refuse the Type 3 fonts that Matplotlib embeds by default.
    with atomic_path(path) as temporary, mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        figure.savefig(temporary, format=_figure_format(path), dpi=150, bbox_inches="tight")


def _figure_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".") or "png"
    if suffix not in FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}:
        raise ValueError(f"cannot draw to {path}: use a suffix such as .png, .pdf or .svg")
    return suffix
