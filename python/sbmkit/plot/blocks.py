"""The graph of blocks."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.patches import Wedge

from sbmkit._arguments import Floats, whole_number
from sbmkit.inference.outline import Level
from sbmkit.inference.result import Result
from sbmkit.inference.ties import is_by_pair, ordered_pairs, weight_text
from sbmkit.partition import LabelsLike
from sbmkit.plot import _layout, _marks, _unobserved
from sbmkit.plot._categories import Categories
from sbmkit.plot._colours import ink_on, paler
from sbmkit.plot._groups import full_noun, group_names
from sbmkit.plot._layout import LINKS_FOR_EACH, Places, Positions
from sbmkit.plot._legend import Colouring
from sbmkit.plot._lettering import Inscription
from sbmkit.plot._style import axes_or_new

_MOST_BLOCKS_BY_DEFAULT = 1000
_MOST_NUMBERED = 150
_LINKS_ALL_DRAWN = 45
_WIDEST_LINK = 9  # points


def block_graph(
    result: Result,
    *,
    level: int | None = None,
    colour_by: str | LabelsLike | None = None,
    pos: Positions | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A disc for each block, whose area is its nodes, and lines whose widths are edges or weight.

    Where there are many lines, each block keeps its three heaviest. `level` is an index into
    `hierarchy`; by default, the finest with at most 1,000 groups. `colour_by`, a node attribute or
    labels, makes each disc a pie chart. `pos` gives each disc's place, in order or by number.
    """
    return draw_blocks(Colouring.of(result, colour_by), level=level, pos=pos, ax=ax)


def draw_blocks(
    colouring: Colouring, *, level: int | None = None, pos: Positions | None = None, ax: Axes | None
) -> Axes:
    levels = colouring.levels
    if level is None:
        level = next((x.height for x in levels if x.count <= _MOST_BLOCKS_BY_DEFAULT), -1)
    level = whole_number(level, "level", least=-len(levels), most=len(levels) - 1)
    shown, colours, top = levels[level], colouring.colours[level], levels[-1]
    members = np.unique(shown.of_blocks, return_index=True)[1]
    groupings = [above.of_blocks[members] for above in levels[shown.height :]]
    radii = np.sqrt(shown.shares / shown.shares.mean())
    # Few discs stand well apart, so that the lines between them show.
    room = radii + 0.3 + 2 / np.sqrt(shown.count)
    if pos is None:
        centres = _layout.arrange(room, _layout.pulling(shown.result.graph, shown.links), groupings)
    else:
        centres = _layout.given(pos, range(shown.count), shown.noun)
        radii, room = np.multiply([radii, room], 0.5 * _layout.spacing(centres) / room.mean())

    ax = axes_or_new(ax, (6, 6.3))
    reach = 1.1 * radii if shown is top else room + 0.3 * room.mean()
    if shown is not top:
        halos = paler(colouring.colours[-1][groupings[-1]], 0.5 if colouring.attribute else 0.16)
        _marks.discs(ax, centres, reach * (radii > 0), facecolor=halos, linewidth=0, zorder=0)
    scale = f"up to {shown.sizes.max():,}" if shown.sides is None else "as a share of its side"
    notes = [f"Area: nodes in each {full_noun(shown)}, {scale}."]
    notes += _draw_links(ax, shown, centres, radii, colours)
    marks = _draw_unobserved(ax, shown, centres)
    rim = float(np.clip(6 / np.sqrt(shown.count), 0.2, 1))
    _marks.shapes(ax, centres, radii, shown.sides, colours, np.ones_like(colours), linewidth=rim)
    if colouring.attribute:
        _draw_pies(ax, colouring.attribute, shown, centres, radii)
    names, digits = group_names(shown), max(2, len(str(shown.count - 1)))
    backing = {"boxstyle": "circle,pad=0.1", "fc": "white", "ec": "none"}
    span = 0.8 if colouring.attribute else 1.5
    for group in np.sort(np.argsort(-radii, kind="stable")[:_MOST_NUMBERED]):
        style = {"bbox": backing} if colouring.attribute else {"color": ink_on(colours[group])}
        place = centres[group].real, centres[group].imag
        letter = span * radii[group] / max(digits, len(names[group]))
        ax.add_artist(Inscription(place, names[group], letter, size=10, **style))
    colouring.key.draw(ax, notes + colouring.layer_notes + _marks.side_notes(shown.sides), marks)
    _marks.frame(ax, centres, reach)
    ax.set_adjustable("box")  # No names lie outside the discs, so these may fill the panel.
    return ax


def _draw_links(
    ax: Axes, level: Level, centres: Places, radii: Floats, colours: Floats
) -> list[str]:
    between = level.links[level.links.sources != level.links.targets]
    if not len(between):
        return []
    graph = level.result.graph
    links = (
        between if len(between) <= _LINKS_ALL_DRAWN else between[between.heaviest(LINKS_FOR_EACH)]
    )
    links = links[np.argsort(np.abs(links.amounts), kind="stable")]
    most = np.abs(links.amounts).max()
    shares = np.abs(links.amounts) / most
    widths = 0.25 + shares * min(_WIDEST_LINK, 50 / np.sqrt(level.count))
    tints = 0.4 * (colours[links.sources] + colours[links.targets])
    tints[:, 3] = 0.4 + 0.4 * np.sqrt(shares)
    starts, ends = centres[links.sources], centres[links.targets]
    # A bend keeps the two directions of a pair apart, and a line off the discs in a row.
    bend = (starts + ends) / 2 + 0.12j * (ends - starts)
    curves = _marks.curves(starts, (starts + 2 * bend) / 3, (ends + 2 * bend) / 3, ends)
    lines = LineCollection(list(_marks.rows(curves)), colors=tints, linewidths=widths, zorder=1)
    signs = _marks.dash_negative(lines, links.amounts)
    ax.add_collection(lines, autolim=False)
    if graph.directed:
        # Halfway between the rims.
        lengths = np.maximum(np.abs(ends - starts), 1e-12)
        share = np.clip(0.5 + (radii[links.sources] - radii[links.targets]) / lengths / 2, 0, 1)
        tips = (1 - share) ** 2 * starts + 2 * share * (1 - share) * bend + share**2 * ends
        _marks.arrowheads(ax, tips, ends - starts, 3.5 + 1.6 * widths, tints[:, :3])
    if graph.weights is None:
        what, whole, largest = "edges between them", "those edges", f"{most:,.0f}"
    else:
        what = "mean weight of a pair" if is_by_pair(graph) else "weight between them"
        whole, largest = "that weight", weight_text(most)
    scaled = ", scaled up for unobserved pairs" * bool(graph._unobserved and not is_by_pair(graph))
    notes = [f"Width: {what}{scaled}, up to {largest}.", *signs]
    if len(links) < len(between):
        drawn = np.abs(links.amounts).sum() / np.abs(between.amounts).sum()
        part = f": {drawn:.0%} of {whole}" * (not is_by_pair(graph))
        notes.append(f"Each keeps its {LINKS_FOR_EACH} heaviest lines{part}.")
    return notes


def _draw_unobserved(ax: Axes, level: Level, centres: Places) -> list[Artist]:
    """Where no pair between two groups was observed, the lack of a line would say too much."""
    graph = level.result.graph
    if not graph._unobserved or level.count > _MOST_BLOCKS_BY_DEFAULT:
        return []
    groups = np.arange(level.count)
    possible, observed = ordered_pairs(graph, level.labels, groups[:, None], groups)
    pairs = np.argwhere(np.triu((possible > 0) & (observed + observed.T == 0), 1))
    label = "no pair observed"
    if len(pairs) > _unobserved.MOST_LINES:
        label += f" ({_unobserved.MOST_LINES} of {len(pairs):,})"
        pairs = np.random.default_rng(0).choice(pairs, _unobserved.MOST_LINES, replace=False)
    return _unobserved.draw_lines(ax, centres[pairs], label)


def _draw_pies(
    ax: Axes, attribute: Categories, level: Level, centres: Places, radii: Floats
) -> None:
    counts = attribute.counts(level.labels, level.count)
    turns = 360 * counts / np.maximum(level.sizes, 1)[:, None]
    ends = 90 + np.cumsum(turns, axis=1)
    # A pie lies inside the square of the second side.
    radii = radii * (1 if level.sides is None else np.where(level.sides, _marks.HALF_SIDE, 1))
    groups, classes = np.nonzero(counts)
    wedges = [
        Wedge((centres[g].real, centres[g].imag), radii[g], ends[g, c] - turns[g, c], ends[g, c])
        for g, c in zip(groups, classes, strict=True)
    ]
    pies = PatchCollection(wedges, facecolor=attribute.colours[classes], linewidth=0, zorder=2.5)
    ax.add_collection(pies, autolim=False)
