"""The results of `sweep`, beside the lines of the theory."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke
from matplotlib.ticker import LogLocator, MaxNLocator

from sbmkit import theory
from sbmkit._arguments import Floats, one_of
from sbmkit.model import scaled_sizes
from sbmkit.plot import _style
from sbmkit.plot._colours import BLACK, BLUE, CATEGORIES, GREEN, GREY, VERMILION
from sbmkit.plot._lettering import as_text

if TYPE_CHECKING:
    from xarray import DataArray, Dataset

_AXES = {
    "n_nodes": "nodes $n$",
    "density": r"density $\rho$",
    "contrast": r"contrast $\Delta$",
    "noise": "random edits $t$",
    "model": "model",
}
_SYMBOLS = {"n_nodes": "$n$", "density": r"$\rho$", "contrast": r"$\Delta$", "noise": "edits"}
_VALUES = {
    "rnmi_mean": "agreement with the truth (mean rNMI)",
    "overlap_mean": "accuracy beyond chance (mean overlap)",
    "p_correlated": "share of graphs that beat a guess",
}
_THRESHOLD = "detectability threshold"
_SPARSE_BOUND = r"$|\Delta| = q\sqrt{\rho/n}$"
_ETA = r"share that favour the true blocks ($\eta$)"
_SOLID = {"dash_offset": 0, "dash_list": None}
_ONE_DETECTABLE = 8  # ⟨L⟩/S in Eq. 28, with the paper's tolerance of 4√2.
_MARKERS = "Dos^vPXh"


def transition(
    data: Dataset,
    *,
    along: str | None = None,
    value: str = "rnmi_mean",
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A mean score with its standard error along one axis, and where the threshold lies.

    With a second axis, each of its values gets a curve. Without one, Pr(rNMI > 0) and η are drawn
    too, unless there is a `label`: give one to each of several methods that share the axes.
    """
    data, dims = _prepared(data, value, "transition curves", (1, 2))
    if along is None:
        along = next(dim for dim in ("contrast", *reversed(dims)) if dim in dims)
    across = [dim for dim in dims if dim != one_of(along, "along", dims)]
    ax = _style.axes_or_new(ax)
    prefix = "" if label is None else as_text(str(label))
    if across:
        for place, held in enumerate(data[across[0]].to_numpy()):
            name = f"{_SYMBOLS.get(across[0], across[0])} = {held:g}"
            row = data.isel({across[0]: place})
            colour = _curve(ax, row, along, value, f"{prefix}, {name}" if prefix else name)
            _mark_thresholds(ax, row, along, colour)
    elif label is not None:
        _curve(ax, data, along, value, prefix)
        _mark_thresholds(ax, data, along, BLACK)
    else:
        _curve(ax, data, along, value, _VALUES[value], VERMILION)
        if value != "p_correlated":
            _curve(ax, data, along, "p_correlated", _VALUES["p_correlated"], BLUE)
        line = "_" if along == "model" else "--"
        ax.plot(*_eta(data, along), line, color=GREEN, markersize=16, label=_ETA)
        _mark_thresholds(ax, data, along, BLACK)
        _shade_sparse_bound(ax, data, along)
    several = bool(across) or label is not None
    ax.set(xlabel=_AXES[along], ylabel=_VALUES[value] if several else "score or share of graphs")
    ax.set_ylim(-0.05, 1.05)
    _scale(ax, "x", data[along])
    if along == "model" and len(np.unique(data["block_sizes"].sum("block"))) == data.sizes[along]:
        _tick_by_size(ax, data)
    ax.legend(fontsize="small", edgecolor="none", framealpha=0.85)
    _style.open_frame(ax)
    return ax


def phase_diagram(data: Dataset, *, value: str = "rnmi_mean", ax: Axes | None = None) -> Axes:
    """A mean score over two axes, and the line on which the Kesten-Stigum ratio is 1.

    Over density and contrast without noise, the edge of 1-detectability is drawn too, and for
    equal blocks the sparse bound. Points at which no model exists are left blank.
    """
    data, (x, y) = _prepared(data, value, "a phase diagram", (2,))
    ax = _style.axes_or_new(ax, (5.8, 4.8))
    colours = data[value].transpose(y, x).to_numpy()
    plane = (x, y) == ("density", "contrast") and not data["noise"]
    if plane:
        # Cells that the border of the valid region cuts through are filled up to that border.
        colours = np.where(data["valid"].transpose(y, x), colours, _extended(colours))
    edges = _edges(data[x]), _edges(data[y])
    picture = ax.pcolormesh(
        *edges, colours, cmap=_style.SEQUENTIAL, vmin=0, vmax=1, rasterized=True
    )
    _style.add_colour_bar(ax, picture, _VALUES[value])
    if plane:
        outline = Polygon(theory.valid_region(_blocks(data)[2]), transform=ax.transData)
        picture.set_clip_path(outline)
        _draw_plane_lines(ax, data, outline)
    elif data["snr"].min() < 1 < data["snr"].max():
        ratios = np.sqrt(data["snr"].transpose(y, x))
        style: dict[str, Any] = {
            "path_effects": [withStroke(linewidth=3, foreground="white", dashes=_SOLID)]
        }
        ax.contour(data[x], data[y], ratios, [1], colors=BLACK, linestyles=":").set(**style)
        ax.plot([], [], ":", color=BLACK, label=_THRESHOLD, **style)
    _scale(ax, "x", data[x])
    _scale(ax, "y", data[y])
    ax.set(xlabel=_AXES[x], ylabel=_AXES[y], xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    if ax.get_legend_handles_labels()[0]:
        below = (0.5, -0.13)
        ax.legend(
            loc="upper center", bbox_to_anchor=below, ncols=2, fontsize="small", frameon=False
        )
    return ax


def _prepared(
    data: Dataset, value: str, what: str, counts: tuple[int, ...]
) -> tuple[Dataset, list[str]]:
    """The summaries in increasing order along their axes, and those axes."""
    one_of(value, "value", _VALUES)
    if value not in getattr(data, "data_vars", ()):
        raise TypeError("data must be the Dataset that sweep returns, or a selection from it")
    data = data.drop_dims("instance", errors="ignore")
    dims = [dim for dim in _AXES if data.sizes.get(dim, 0) > 1]
    if len(dims) not in counts:
        raise ValueError(
            f"for {what} the grid must vary along {' or '.join(map(str, counts))} axes, not "
            f"{len(dims)} ({', '.join(dims) or 'one point'}); hold the others with data.sel(...)"
        )
    held = {dim: 0 for dim in _AXES if data.sizes.get(dim) == 1}
    return data.isel(held).sortby(dims), dims


def _tick_by_size(ax: Axes, data: Dataset) -> None:
    shown = data.isel(model=slice(None, None, 1 + data.sizes["model"] // 9))
    totals = shown["block_sizes"].sum("block").values
    ax.set_xticks(shown["model"], [f"{total:,}" for total in totals])
    ax.set_xlabel("model, by its number of nodes")


def _curve(
    ax: Axes, data: Dataset, along: str, value: str, label: str, colour: str | None = None
) -> str:
    place = len(ax.containers)
    colour = colour or CATEGORIES[place % len(CATEGORIES)]
    ax.errorbar(
        data[along],
        data[value],
        data[f"{value.removesuffix('_mean')}_sem"],
        color=colour,
        marker=_MARKERS[place % len(_MARKERS)],
        markersize=4,
        linewidth=1,
        linestyle="none" if along == "model" else "-",
        label=label,
        zorder=3,
    )
    return colour


def _blocks(data: Dataset) -> tuple[Any, Any, float]:
    """The block sizes, the indicator matrix and the inner share at one number of nodes."""
    sizes = scaled_sizes(json.loads(data.attrs["sizes"]), int(data["n_nodes"]))
    inner = np.array(json.loads(data.attrs["inner"]))
    return sizes, inner, theory.inner_share(sizes, inner=inner)


def _is_symmetric(data: Dataset) -> bool:
    sizes, inner, _ = _blocks(data)
    return len(sizes) > 1 and np.ptp(sizes) <= 1 and np.array_equal(inner, np.eye(len(sizes)))


def _eta(data: Dataset, along: str) -> tuple[Any, Any]:
    """η rises well inside the threshold, where a grid seldom has points enough to show it."""
    if along != "contrast" or data["noise"]:
        return data[along], data["eta"]
    low, high = float(data[along][0]), float(data[along][-1])
    near_zero = np.linspace(-8, 8, 61) / int(data["n_nodes"])
    contrasts = np.unique(np.clip([*near_zero, *np.linspace(low, high, 40)], low, high))
    models = theory.Modular(
        density=float(data["density"]),
        contrast=contrasts,
        inner_share=_blocks(data)[2],
        n_nodes=int(data["n_nodes"]),
    )
    return contrasts, theory.eta(models)


def _mark_thresholds(ax: Axes, data: Dataset, along: str, colour: str) -> None:
    places = data[along].to_numpy()
    if along == "contrast" and not data["noise"]:
        crossings = np.array([data["threshold_contrast_below"], data["threshold_contrast"]])
    else:
        excess = np.sqrt(data["snr"].to_numpy()) - 1
        before = np.flatnonzero(np.diff(np.sign(excess)) ** 2 > 0)
        step = excess[before] / (excess[before] - excess[before + 1])
        crossings = places[before] + step * np.diff(places)[before]
    if along != "model":
        for crossing in crossings[(places[0] <= crossings) & (crossings <= places[-1])]:
            ax.axvline(crossing, color=colour, linestyle=":", linewidth=1.3)
            if _THRESHOLD not in ax.get_legend_handles_labels()[1]:
                ax.plot([], [], ":", color=BLACK, linewidth=1.3, label=_THRESHOLD)


def _sparse_bound(data: Dataset, density: Any) -> Any:
    return theory.kesten_stigum_contrast(
        density=density,
        n_nodes=int(data["n_nodes"]),
        n_blocks=len(_blocks(data)[0]),
        corrected=False,
    )


def _shade_sparse_bound(ax: Axes, data: Dataset, along: str) -> None:
    if along == "contrast" and not data["noise"] and _is_symmetric(data):
        bound = _sparse_bound(data, float(data["density"]))
        low, high = np.clip([-bound, bound], *data[along].to_numpy()[[0, -1]])
        if low < high:
            label = "undetectable in a sparse graph"
            ax.axvspan(low, high, color=GREY, alpha=0.16, linewidth=0, label=label)


def _draw_plane_lines(ax: Axes, data: Dataset, outline: Polygon) -> None:
    densities = data["density"].to_numpy()
    first, last = np.clip(_edges(data["density"])[[0, -1]], 1e-9, 1 - 1e-9)
    line = np.linspace(first, last, 200)

    def draw(x: Floats, branches: Any, label: str, halo: str, **style: Any) -> None:
        effects = [withStroke(linewidth=2.6, foreground=halo, dashes=_SOLID)]
        for branch, name in zip(branches, (label, None), strict=True):
            (drawn,) = ax.plot(x, branch, label=name, linewidth=1.4, path_effects=effects, **style)
            drawn.set_clip_path(outline)

    sizes, _, share = _blocks(data)
    contrasts = np.linspace(*theory.contrast_range(line, share), 400)
    models = theory.Modular(
        density=line, contrast=contrasts, inner_share=share, n_nodes=sizes.sum()
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = np.minimum(theory.mean_llr(models) / theory.llr_std(models), 1e6)
    if np.nanmax(scores, initial=0) > _ONE_DETECTABLE:
        mesh = np.broadcast_to(line, contrasts.shape), contrasts, np.nan_to_num(scores)
        ax.contour(*mesh, [_ONE_DETECTABLE], colors=VERMILION, linewidths=1.6)
        ax.plot([], [], color=VERMILION, linewidth=1.6, label="1-detectability")
    if _is_symmetric(data):
        bound = _sparse_bound(data, line)
        draw(line, (bound, -bound), _SPARSE_BOUND, BLACK, color="white")
        level = theory.threshold_llr(n_nodes=sizes.sum(), n_blocks=len(sizes))
        branches = theory.llr_level_set(
            level, density=line, inner_share=share, method="second_order"
        )
        label = r"$\langle L \rangle = (q - 1)/2n$"
        draw(line, branches, label, "white", color=BLACK, linestyle=":")
    else:
        thresholds = data["threshold_contrast"], data["threshold_contrast_below"]
        draw(densities, thresholds, _THRESHOLD, "white", color=BLACK, linestyle=":")


def _extended(colours: Floats) -> Floats:
    """Each blank cell takes the value of the nearest one, at the same contrast if there is any."""
    from scipy.ndimage import distance_transform_edt

    nearest = distance_transform_edt(
        np.isnan(colours), sampling=(colours.size, 1), return_distances=False, return_indices=True
    )
    return colours[tuple(nearest)]


def _is_logarithmic(axis: DataArray) -> bool:
    return axis.name in ("n_nodes", "noise") and bool(0 < 8 * axis[0] <= axis[-1])


def _edges(axis: DataArray) -> Floats:
    """The borders of cells, halfway between the points of an axis."""
    centres = np.log(axis.to_numpy()) if _is_logarithmic(axis) else axis.to_numpy()
    padded = np.pad(centres, 1, mode="reflect", reflect_type="odd")
    edges = (padded[1:] + padded[:-1]) / 2
    return np.exp(edges) if _is_logarithmic(axis) else edges


def _scale(ax: Axes, which: str, axis: DataArray) -> None:
    ticks = getattr(ax, f"{which}axis")
    if _is_logarithmic(axis):
        ax.set(**{f"{which}scale": "log"})
        steps = (1, 2, 5) if axis[-1] <= 100 * axis[0] else (1,)
        ticks.set_major_locator(LogLocator(subs=steps))
        ticks.set_major_formatter("{x:,.0f}")
        ticks.set_minor_formatter("")
    elif axis.name == "model":
        ticks.set_major_locator(MaxNLocator(integer=True))
