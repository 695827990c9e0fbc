"""A network drawn by block, and its adjacency matrix sorted by block."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.lines import Line2D

from sbmkit._arguments import Floats, Integers
from sbmkit._text import printable
from sbmkit.inference.result import Beliefs, Result
from sbmkit.partition import LabelsLike, block_indices
from sbmkit.plot._style import GREY, add_colour_bar, axes_or_new, block_colours

_MOST_NODES_NAMED = 70
_MOST_NODES_ON_SPRINGS = 400
_MOST_NODES_DRAWN = 20_000
_MOST_EDGES_DRAWN = 20_000
_MOST_CELLS = 400


def network(
    result: Result,
    *,
    labels: LabelsLike | None = None,
    names: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Nodes coloured by block, and paler where they are less certain.

    A large network is drawn as a disc for each block, from a sample of its nodes and edges.
    `labels`, such as a fit's `mode`, are drawn in place of the result's own, in full colour.
    `names` says whether to write the nodes' names; by default only in a small network.
    """
    _require_result(result)
    caption = "block (paler nodes are less certain)"
    if labels is not None:
        blocks = block_indices(result.graph, labels)
        result, caption = (
            replace(result, beliefs=Beliefs.certain(blocks, blocks.max() + 1)),
            "block",
        )
    ax = axes_or_new(ax, (6, 6))
    graph = result.graph
    random = np.random.default_rng(0)
    small = graph.n_nodes <= _MOST_NODES_ON_SPRINGS
    places = _springs(result) if small else _discs(result)
    edges = graph.edges[_at_most(_MOST_EDGES_DRAWN, graph.n_edges, random)]
    faintness = float(np.clip(5 / np.sqrt(len(edges) + 1), 0.03, 0.5))
    lines = LineCollection(
        list(places[edges]), colors=GREY, linewidths=0.8 if small else 0.3, alpha=faintness
    )
    lines.set(zorder=1, rasterized=not small)
    ax.add_collection(lines)

    nodes = _at_most(_MOST_NODES_DRAWN, graph.n_nodes, random)
    colours = block_colours(result.n_blocks)
    rims = colours[result.labels[nodes]]
    fills = 1 - (1 - rims) * result.certainty[nodes, None] ** 2
    area = float(np.clip(9000 / len(nodes), 1, 260))
    rim_width = 1.5 if graph.n_nodes <= _MOST_NODES_NAMED else 0.4
    x, y = places[nodes].T
    ax.scatter(x, y, s=area, c=fills, linewidths=rim_width, zorder=2).set(edgecolor=rims)
    if names or (names is None and graph.n_nodes <= _MOST_NODES_NAMED):
        _name_nodes(ax, result, places, fills)
    if result.n_blocks <= 8:
        marks = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours]
        titles = [str(block) for block in range(result.n_blocks)]
        options = {"frameon": False, "handletextpad": 0, "columnspacing": 0.8}
        ax.legend(
            marks,
            titles,
            title=caption,
            ncols=8,
            loc="upper center",
            bbox_to_anchor=(0.5, 0.02),
            **options,
        )
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def adjacency(result: Result, *, ax: Axes | None = None) -> Axes:
    """The adjacency matrix with nodes sorted by block, then by degree; binned if it is large."""
    _require_result(result)
    ax = axes_or_new(ax, (6, 5.4))
    graph, n = result.graph, result.graph.n_nodes
    order = np.lexsort((-graph.degrees, result.labels))
    cells = min(n, _MOST_CELLS)
    cell_of = np.empty(n, dtype=np.int64)
    cell_of[order] = np.arange(n) * cells // n
    flat = cell_of[graph.edges[:, 0]] * cells + cell_of[graph.edges[:, 1]]
    counts = np.bincount(flat, minlength=cells**2).reshape(cells, cells)
    widths = np.bincount(cell_of)
    shares = (counts + counts.T) / np.outer(widths, widths)
    darkest = np.quantile(shares[shares > 0], 0.99) if graph.n_edges else 1
    norm = PowerNorm(0.5, 0, darkest)
    picture = ax.imshow(shares, cmap="Greys", norm=norm, extent=(0, n, n, 0), interpolation="none")
    if cells < n:
        add_colour_bar(ax, picture, "share of pairs joined")

    ends = np.cumsum(np.bincount(result.labels, minlength=result.n_blocks))
    starts = np.concatenate([[0], ends[:-1]])
    for rule in (ax.hlines, ax.vlines):
        rule(ends[:-1], 0, n, colors=GREY, linewidths=0.6 if result.n_blocks <= 12 else 0.15)
    strip, colours = -0.025 * n, block_colours(result.n_blocks)
    ax.bar(starts, strip, ends - starts, align="edge", color=colours)
    ax.barh(starts, strip, ends - starts, align="edge", color=colours)
    named = np.flatnonzero(ends - starts > n / 36)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks((starts + ends)[named] / 2, [str(block) for block in named])
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.set(xlim=(strip, n), ylim=(n, strip), xlabel="nodes, by block and degree", ylabel="block")
    return ax


def _require_result(result: object) -> None:
    if not isinstance(result, Result):
        raise TypeError(f"expected a result of fit or infer, not a {type(result).__name__}")


def _at_most(most: int, count: int, random: np.random.Generator) -> Integers:
    return np.arange(count) if count <= most else random.choice(count, most, replace=False)


def _name_nodes(ax: Axes, result: Result, places: Floats, fills: Floats) -> None:
    names = [printable(name)[:20] for name in result.graph.names]
    inside = max(map(len, names)) <= 2
    for name, place, fill in zip(names, places, fills, strict=True):
        dark = inside and fill[:3] @ (0.3, 0.59, 0.11) < 0.5
        ax.annotate(
            name,
            place,
            xytext=(0, -0.5 if inside else 11),
            textcoords="offset points",
            color="white" if dark else "black",
            fontsize=8 if inside else 6,
            ha="center",
            va="center",
            parse_math=False,
        )


def _springs(result: Result) -> Floats:
    """Kamada and Kawai's layout, with each node also tied to a point that stands for its block."""
    import networkx

    n = result.graph.n_nodes
    springs = networkx.empty_graph(n + result.n_blocks + 1)
    springs.add_edges_from(result.graph.edges.tolist(), weight=1.2)
    springs.add_edges_from(enumerate((n + result.labels).tolist()), weight=0.5)
    hub = n + result.n_blocks  # Keeps separate components in one picture.
    springs.add_edges_from(((hub, block) for block in range(n, hub)), weight=1.5)
    places = networkx.kamada_kawai_layout(springs)
    return np.array([places[node] for node in range(n)])


def _discs(result: Result) -> Floats:
    """Discs packed along a spiral, largest first, with the surest nodes at their centres."""
    sizes = np.bincount(result.labels, minlength=result.n_blocks)
    radii = np.sqrt(sizes)
    spots = _sunflower(np.arange(20 * result.n_blocks + 2000))
    spots *= 4 * np.sqrt(sizes.sum() / len(spots))
    room = np.full(len(spots), np.inf)
    centres = np.zeros((result.n_blocks, 2))
    for block in np.argsort(-sizes, kind="stable"):
        fitting = room >= 1.35 * radii[block]
        centres[block] = spots[fitting.argmax() if fitting.any() else room.argmax()]
        room = np.minimum(room, np.hypot(*(spots - centres[block]).T) - 1.35 * radii[block])
    ranks = np.empty(len(result.labels))
    order = np.lexsort((-result.certainty, result.labels))
    ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return centres[result.labels] + _sunflower(ranks)


def _sunflower(ranks: Floats | Integers) -> Floats:
    angles = ranks * np.pi * (3 - np.sqrt(5))
    return np.sqrt(ranks + 0.5)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
