"""The levels of a result, as columns of boxes."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sbmkit._arguments import Floats, Integers
from sbmkit._text import counted, shortened
from sbmkit.inference.outline import Level
from sbmkit.inference.result import Result
from sbmkit.partition import LabelsLike
from sbmkit.plot._categories import Categories
from sbmkit.plot._colours import ink_on
from sbmkit.plot._groups import full_noun, rows_of
from sbmkit.plot._legend import Colouring
from sbmkit.plot._lettering import Caption, Heading
from sbmkit.plot._marks import boxes
from sbmkit.plot._style import axes_or_new

_MOST_CAPTIONS = 100
_MOST_MEMBERS = 4
_GUTTER = 0.006  # Of the whole width.


def hierarchy(
    result: Result, *, colour_by: str | LabelsLike | None = None, ax: Axes | None = None
) -> Axes:
    """A column for each level, from the top one to the blocks, in which height counts nodes.

    A box has its group's number and leading members, as far as there is room. The two sides of a
    bipartite network get equal heights.
    `colour_by`, a node attribute or labels, adds a column with the make-up of each block.
    """
    return draw_levels(Colouring.of(result, colour_by), ax=ax)


def draw_levels(colouring: Colouring, *, ax: Axes | None) -> Axes:
    levels, attribute = colouring.levels[::-1], colouring.attribute
    ax = axes_or_new(ax, (6, 6.3))
    # Boxes that are too thin for a caption need no width either.
    widths = np.array([1 if level.count <= _MOST_CAPTIONS else 0.45 for level in levels])
    lefts = np.cumsum([0, *widths, *[0.3 * widths.sum()] * bool(attribute)])
    lefts = lefts / lefts[-1]
    rows = rows_of(colouring.levels)
    for left, right, level in zip(lefts, lefts[1:], levels, strict=False):
        colours = colouring.colours[level.height]
        _draw_level(ax, level, rows[level.height], colours, left, right - _GUTTER)
    counts = [counted(int(np.sum(level.sizes > 0)), full_noun(level)) for level in levels]
    titles = [count.replace(" ", "\n", 1) for count in counts]
    if attribute:
        _draw_make_up(ax, attribute, levels[-1], rows[0], lefts[-2])
        titles.append(attribute.title)
    for left, right, title in zip(lefts, lefts[1:], titles, strict=False):
        ax.add_artist(Heading((left + right) / 2, title, right - left))
    colouring.attribute_key.draw(ax)
    ax.set(xlim=(-0.01, 1), ylim=(len(levels[0].labels), 0), xticks=[], ylabel="nodes")
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter("{x:,.0f}")
    if _has_two_sides(levels[0]):
        ax.set(yticks=[], ylabel="share of the nodes of each side")
    ax.tick_params(labelsize="small")
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    return ax


def _has_two_sides(level: Level) -> bool:
    return level.sides is not None and bool(np.ptp(level.sides))


def _heights(level: Level) -> Floats:
    """They add up to the number of nodes."""
    return level.shares * len(level.labels) / 2 if _has_two_sides(level) else 1.0 * level.sizes


def _bottoms(level: Level, row: Integers) -> Floats:
    return np.cumsum(_heights(level)[row])[np.argsort(row)]


def _draw_level(
    ax: Axes, level: Level, row: Integers, colours: Floats, left: float, right: float
) -> None:
    heights, bottoms = _heights(level), _bottoms(level, row)
    tops = bottoms - heights
    rule = min(1, 25 / level.count) * (level.count <= 2 * _MOST_CAPTIONS)
    boxes(ax, (left, right), (tops, bottoms), facecolor=colours, edgecolor="white", linewidth=rule)
    names, leaders = level.result.graph.names, level.leaders(_MOST_MEMBERS)
    for group in np.flatnonzero(heights * _MOST_CAPTIONS >= len(names)):
        members = [shortened(names[node]) for node in leaders[group]]
        box = (left, tops[group]), (right, bottoms[group])
        ax.add_artist(Caption(box, f"{full_noun(level)} {group}", members, ink_on(colours[group])))


def _draw_make_up(
    ax: Axes, attribute: Categories, level: Level, row: Integers, left: float
) -> None:
    counts = attribute.counts(level.labels, level.count)
    widths = (1 - left) * counts / np.maximum(level.sizes, 1)[:, None]
    groups, classes = held = np.nonzero(counts)
    heights = _heights(level)
    rights, bottoms = left + np.cumsum(widths, axis=1)[held], _bottoms(level, row)[groups]
    spans = (rights - widths[held], rights), (bottoms - heights[groups], bottoms)
    boxes(ax, *spans, facecolor=attribute.colours[classes], linewidth=0, antialiased=False)
