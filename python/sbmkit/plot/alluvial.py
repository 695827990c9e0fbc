"""The flows between blocks over time."""

from functools import partial
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D

from sbmkit._arguments import Floats, Integers
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.outline import levels_of
from sbmkit.partition import LabelsLike
from sbmkit.plot import _marks
from sbmkit.plot._alluvial import ABSENT, Ribbons, lanes, ribbon_tops
from sbmkit.plot._colours import GREY, from_hex, paler
from sbmkit.plot._groups import group_names
from sbmkit.plot._layout import Places
from sbmkit.plot._legend import Colouring
from sbmkit.plot._lettering import Caption, RoomyTicks, text_at
from sbmkit.plot._style import axes_or_new
from sbmkit.plot._time import time_labels

_MOST_STEPS_APART = 60
_MOST_RIBBONS = 10_000
_MOST_NUMBERED = 150
_INCHES_FOR_TIMES = 0.36
_MOST_BOLD_LINES = 8


def flows(
    result: DynamicFit, *, colour_by: str | LabelsLike | None = None, ax: Axes | None = None
) -> Axes:
    """An alluvial diagram: a bar for each block at each time, and ribbons of the nodes between.

    Snapshots are evenly spaced, whatever their times. Dashed lines mark the change points.
    `colour_by`, a node attribute or labels, gives each bar its make-up.
    """
    if not isinstance(result, DynamicFit):
        raise TypeError(
            f"flows needs a fit over time, as from time=, not a {type(result).__name__}"
        )
    return draw_flows(Colouring.of_levels(levels_of(result), colour_by), ax=ax)


def draw_flows(colouring: Colouring, *, ax: Axes | None) -> Axes:
    level, attribute = colouring.levels[0], colouring.attribute
    result = cast(DynamicFit, level.result)
    times = result.times
    colours = from_hex([GREY] * level.count) if attribute else colouring.colours[0]
    step_of = {time: step for step, time in enumerate(times)}
    bars = result._problem.sites.snapshots * np.int64(level.count) + level.labels
    sizes = result._sizes
    middles = lanes(sizes)
    tops = middles - sizes / 2
    # Bars that would be thinner than a line touch, and hide the nodes that stay, come or go.
    apart = len(times) <= _MOST_STEPS_APART
    half_bar = min(0.2, (0.02 if attribute else 0.008) * len(times)) if apart else 0.5

    ax = axes_or_new(ax, (9, 5.5))
    parts = (attribute.counts(bars, sizes.size) if attribute else sizes.reshape(-1, 1)).T
    classes, held = np.nonzero(parts)
    bottoms, (steps, blocks) = (tops.ravel() + parts.cumsum(axis=0)), np.divmod(held, level.count)
    _marks.boxes(
        ax,
        (steps - half_bar, steps + half_bar),
        ((bottoms - parts)[classes, held], bottoms[classes, held]),
        facecolor=attribute.colours[classes] if attribute else colours[blocks],
        linewidth=0,
        antialiased=apart,
        rasterized=not apart,
    )
    table = result.flows()
    ribbons = Ribbons(
        np.array([step_of[time] for time in table["time"]], dtype=np.int64),
        *(table[title].to_numpy(np.int64) for title in ("source", "target", "nodes")),
    )
    notes = [f"Height: nodes in each {level.noun}, up to {sizes.max():,}."]
    ends = ribbon_tops(ribbons, tops, middles)
    if apart:
        notes += _draw_staying(ax, ribbons, ends, colours, half_bar)
    notes += _draw_moving(ax, ribbons, ends, colours, half_bar * apart)

    margin = 0.035 * max(len(times) - 1, 1)
    _number_blocks(ax, group_names(level), sizes, middles, half_bar, margin)
    marks = _mark_change_points(ax, [step_of[time] for time in result.change_points])
    height = (tops + sizes).max()
    ax.set_xlim(-half_bar - margin, len(times) - 1 + half_bar + margin)
    ax.set(ylim=(1.02 * height, -0.02 * height), yticks=[], ylabel=f"{level.noun}s")
    _label_times(ax, time_labels(times))
    ax.spines[["top", "right", "left"]].set_visible(False)
    colouring.attribute_key.draw(
        ax, notes, marks, below=_INCHES_FOR_TIMES * ax.figure.dpi / ax.bbox.height
    )
    return ax


def _curve(left: Floats, right: Floats, start: Floats, end: Floats) -> Places:
    middle = (left + right) / 2
    return _marks.curves(
        left + 1j * start, middle + 1j * start, middle + 1j * end, right + 1j * end
    )


def _fill_between(ax: Axes, upper: Places, lower: Places, **style: Any) -> None:
    outlines = _marks.rows(np.hstack([upper, lower[:, ::-1]]))
    shapes = PolyCollection(list(outlines), rasterized=len(outlines) > 1000, **style)
    ax.add_collection(shapes, autolim=False)


def _draw_staying(
    ax: Axes, ribbons: Ribbons, ends: tuple[Floats, Floats], colours: Floats, half_bar: float
) -> list[str]:
    """Nodes that keep their block, and tapering tails for those that come or go."""
    left, right = ribbons.steps - 1 + half_bar, ribbons.steps - half_bar
    comes, goes = ribbons.sources == ABSENT, ribbons.targets == ABSENT
    start, end = np.where(comes, *ends[::-1]), np.where(goes, *ends)
    left, right = (
        np.where(x, (left + right) / 2, own) for x, own in ((comes, left), (goes, right))
    )
    upper = _curve(left, right, start, end)
    lower = _curve(left, right, start + ribbons.nodes * ~comes, end + ribbons.nodes * ~goes)
    fills = colours[np.where(comes, ribbons.targets, ribbons.sources)]
    for shown, strength in (comes | goes, 0.22), (ribbons.sources == ribbons.targets, 0.5):
        style = {"facecolor": paler(fills[shown], strength), "linewidth": 0, "zorder": 0.5}
        _fill_between(ax, upper[shown], lower[shown], **style)
    return ["Pale tails are nodes that come or go."] * bool((comes | goes).any())


def _draw_moving(
    ax: Axes, ribbons: Ribbons, ends: tuple[Floats, Floats], colours: Floats, half_bar: float
) -> list[str]:
    present = (ribbons.sources != ABSENT) & (ribbons.targets != ABSENT)
    moving = np.flatnonzero(present & (ribbons.sources != ribbons.targets))
    if not len(moving):
        return []
    moving = np.random.default_rng(0).permutation(moving)  # So that ties favour no time.
    drawn = moving[np.argsort(-ribbons.nodes[moving], kind="stable")[:_MOST_RIBBONS]]
    shown, start, end = ribbons[drawn], ends[0][drawn], ends[1][drawn]
    span = shown.steps - 1 + half_bar, shown.steps - half_bar
    upper, lower = _curve(*span, start, end), _curve(*span, start + shown.nodes, end + shown.nodes)
    # An outline keeps a steep ribbon from vanishing; where there are many, it would hide the rest.
    outline = min(0.4, 200 / len(drawn))
    _fill_between(ax, upper, lower, color=colours[shown.sources], alpha=0.7, linewidth=outline)
    notes = ["Crossing ribbons are changes."]
    if len(drawn) < len(moving):
        share = shown.nodes.sum() / ribbons.nodes[moving].sum()
        notes.append(f"The {len(drawn):,} widest are drawn, with {share:.0%} of those nodes.")
    return notes


def _mark_change_points(ax: Axes, steps: list[int]) -> list[Artist]:
    """Before each of these steps. Many lines are thin, so that they do not pass for flows."""
    if not steps:
        return []
    width = max(0.25, min(1, _MOST_BOLD_LINES / len(steps)))
    style: dict[str, Any] = {"color": "#222222", "linewidth": width, "linestyle": (0, (4, 2))}
    for step in steps:
        ax.axvline(step - 0.5, zorder=3, marker="v", markevery=[1], clip_on=False, **style)
    return [Line2D([], [], label="change point", marker="v", **style)]


def _number_blocks(
    ax: Axes, names: list[str], sizes: Integers, middles: Floats, half_bar: float, width: float
) -> None:
    """Before each block's first bar."""
    heights = sizes.max(axis=0)
    for block in np.argsort(-heights, kind="stable")[
        : min(np.count_nonzero(heights), _MOST_NUMBERED)
    ]:
        right, reach = np.flatnonzero(sizes[:, block])[0] - half_bar, 0.6 * heights[block]
        box = (right - width, middles[block] - reach), (right, middles[block] + reach)
        caption = Caption(box, names[block], [], "black")
        caption.set_bbox({"boxstyle": "square,pad=0.1", "fc": "white", "ec": "none", "alpha": 0.8})
        ax.add_artist(caption)


def _label_times(ax: Axes, labels: list[str]) -> None:
    labels = [label.replace(" ", "\n", 1) if len(label) > 12 else label for label in labels]
    widest = max(len(line) for label in labels for line in label.split("\n"))
    ax.xaxis.set_major_locator(RoomyTicks(np.arange(len(labels), dtype=np.float64), widest + 1))
    ax.xaxis.set_major_formatter(partial(text_at, labels))
    ax.tick_params(labelsize="small")
