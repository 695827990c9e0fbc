"""Where nodes and blocks go, as complex numbers. Neighbouring nodes are about one unit apart."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._text import listing
from sbmkit.graph import Graph
from sbmkit.inference.ties import Links, is_dense
from sbmkit.partition import look_up, unlabelled
from sbmkit.plot._colours import GOLDEN

type Places = NDArray[np.complex128]
type Positions = Mapping[Any, Any] | ArrayLike

LINKS_FOR_EACH = 3
_SPACING = 0.56  # A sunflower of this scale gives each node about a unit square.
_ROUNDS = 120
_PAIRS_AT_ONCE = 20_000  # So that their tables stay in the processor's cache.
_PAIRS_IN_ALL_ROUNDS = 4e7
_FILL = 0.62  # The share of the picture that discs of mixed sizes can cover without a squeeze.
_LINK_PULL, _GROUP_PULL, _GROUP_GAP = 1.5, 3, 0.5


def given(pos: Positions, names: Sequence[Hashable], noun: str) -> Places:
    """The caller's places, in order or by name."""
    if isinstance(pos, Mapping):
        pos = look_up(pos, names)
        if absent := unlabelled(names, pos):
            raise ValueError(f"pos has no place for {listing(absent, noun)}")
    try:
        places = np.asarray(pos, dtype=np.float64)
    except TypeError, ValueError:
        places = np.empty(0)
    if places.shape != (len(names), 2) or not np.isfinite(places).all():
        raise ValueError(f"pos must hold two finite numbers for each of the {len(names):,} {noun}s")
    return places[:, 0] + 1j * places[:, 1]


def spacing(places: Places) -> float:
    """How far apart neighbours would be, were they spread evenly."""
    return float(max(np.ptp(places.real), np.ptp(places.imag)) / np.sqrt(len(places))) or 1.0


def pulling(graph: Graph, links: Links) -> Links:
    """Where all groups are tied, they would pull every way; so only their heaviest ties do."""
    if not is_dense(graph):
        return links
    links = links[(links.sources != links.targets) & (links.amounts > 0)]
    return links[links.heaviest(LINKS_FOR_EACH)]


def arrange(radii: Floats, links: Links, groupings: Sequence[Integers]) -> Places:
    """Centres for discs that do not overlap, near their groups and those they are joined to.

    `groupings` gives each disc's group at every level, up to the top one.
    """
    areas = np.maximum(radii, 1e-3) ** 2
    places = _settled(areas / areas.sum(), links, groupings)
    # Evenly spread points lie 1/√2 of the way out, by their root mean square.
    spread = np.sqrt(areas @ np.abs(places) ** 2 / areas.sum()) or 1
    return _packed(places / spread * np.sqrt(areas.sum() / _FILL / 2), radii)


def _settled(shares: Floats, links: Links, groupings: Sequence[Integers]) -> Places:
    """Charges in a bowl, which spread evenly over it, with springs along links and within groups.

    They start in sectors by their numbers. Thousands get few rounds, and so stay near there.
    """
    count = len(shares)
    turns = np.cumsum(shares) - shares / 2
    places = np.sqrt((np.arange(count) * GOLDEN + 0.5) % 1) * np.exp(1j * np.pi * (1 - 2 * turns))
    links = links[(links.sources != links.targets) & (links.amounts > 0)]
    ends = np.concatenate([links.sources, links.targets])
    others, counts = np.roll(ends, len(links)), np.tile(links.amounts, 2)
    degrees = np.bincount(ends, counts, count)
    # Squares favour the few links that stand out over the many that chance gives.
    pulls = counts**2 / (degrees[ends] * degrees[others])
    pulls *= _LINK_PULL / np.bincount(ends, pulls, count)[ends]
    stiffness = 1 + _GROUP_PULL + _LINK_PULL

    def sums(owners: Integers, values: Places) -> Places:
        return np.bincount(owners, values.real, count) + 1j * np.bincount(
            owners, values.imag, count
        )

    top = groupings[-1]
    rounds = min(2 * _ROUNDS, int(_PAIRS_IN_ALL_ROUNDS / (count**2 + len(ends))))
    for longest_step in np.geomspace(0.3, 0.01, rounds):
        forces = _repulsion(places, shares, top) - places
        forces += sums(ends, pulls * (places[others] - places[ends]))
        for groups in groupings:
            middles = sums(groups, shares * places)[groups] / np.bincount(groups, shares)[groups]
            forces += _GROUP_PULL / len(groupings) * (middles - places)
        steps = forces / stiffness
        places = places + steps / np.maximum(1, np.abs(steps) / longest_step)
    return places - shares @ places


def _repulsion(places: Places, shares: Floats, groups: Integers) -> Places:
    """On each disc, from all others: by area over distance, and more from other groups."""
    forces, points = np.empty_like(places), np.column_stack([places.real, places.imag])
    step = max(1, _PAIRS_AT_ONCE // len(places))
    for first in range(0, len(places), step):
        own = slice(first, first + step)
        across, up = (np.subtract.outer(part[own], part) for part in points.T)
        charges = shares * (1 + _GROUP_GAP * (groups[own, None] != groups))
        pushes = charges / (across**2 + up**2 + 0.2 * (shares + shares[own, None]))
        forces[own] = places[own] * pushes.sum(axis=1) - pushes @ points @ np.array([1, 1j])
    return forces


def _packed(wanted: Places, radii: Floats) -> Places:
    """From the largest down, each disc takes the free spot of a grid nearest to its wish."""
    extent = max(np.abs(wanted).max(), np.sqrt(np.square(radii).sum())) * 1.5 + 2 * radii.max()
    ticks = np.linspace(-extent, extent, 200 + int(14 * np.sqrt(len(radii))))
    spots = ticks[:, None] + 1j * ticks
    room = np.full(spots.shape, np.inf)

    def around(place: complex, reach: float) -> tuple[slice, ...]:
        return tuple(
            slice(*ticks.searchsorted([x - reach, x + reach])) for x in (place.real, place.imag)
        )

    centres = wanted.copy()
    for disc in np.argsort(-radii, kind="stable"):
        reach, free = radii[disc] + ticks[1] - ticks[0], spots[0, :0]
        while not len(free) and reach < 8 * extent:
            near = around(wanted[disc], reach)
            free, reach = spots[near][room[near] >= radii[disc]], 2 * reach
        if len(free):
            centres[disc] = free[np.abs(free - wanted[disc]).argmin()]
        near = around(centres[disc], 2 * radii[disc])
        gaps = np.abs(spots[near] - centres[disc]) - radii[disc]
        before = room[near]
        narrowed = np.minimum(before, gaps)
        room[near] = narrowed
    return centres


def discs(
    graph: Graph, labels: Integers, groupings: Sequence[Integers], order: Floats | Integers
) -> Places:
    """A disc of nodes for each block, with those lowest in `order` at its centre."""
    sizes = np.bincount(labels, minlength=len(groupings[0]))
    radii = 1.25 * np.sqrt(sizes) + 1.2 * (sizes > 0)
    centres = arrange(radii, pulling(graph, Links.between(graph, labels)), groupings)
    ranks = np.empty(len(labels))
    nodes = np.lexsort((order, labels))
    ranks[nodes] = np.arange(len(nodes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return _SPACING * (centres[labels] + np.sqrt(ranks + 0.5) * np.exp(2j * np.pi * GOLDEN * ranks))


def columns(graph: Graph, sides: NDArray[np.integer], labels: Integers) -> Places:
    """A column for each side of a bipartite network, sorted by block and then by strength."""
    order, height = np.lexsort((-graph._prominence, labels)), np.bincount(sides).max()
    places = np.empty(graph.n_nodes, dtype=complex)
    for side in np.unique(sides).tolist():
        nodes = order[sides[order] == side]
        places[nodes] = height * (0.45 * side - 1j * (np.arange(len(nodes)) + 0.5) / len(nodes))
    return places


def springs(edges: NDArray[np.integer], labels: Integers, start: Places) -> Places:
    """Distances follow the shortest paths, in which blocks are short cuts and borders are long.

    This is stress majorisation, with a spring that keeps nodes from covering each other. The
    layouts of networkx have no such spring, and take seconds at a few hundred nodes.
    """
    together = labels[:, None] == labels
    across = 1 + 0.9 * np.sqrt(np.bincount(labels))[labels]
    lengths = np.where(together, across, 0.8 * (across + across[:, None]) + 3)
    first, second = edges.T
    lengths[first, second] = lengths[second, first] = lengths[first, second] * 0.42
    for node in range(len(labels)):
        np.minimum(lengths, lengths[:, node, None] + lengths[node], out=lengths)
    lengths = np.maximum(lengths, 1)
    places = start
    # Nodes pass through each other at first. Then the springs slacken, and crowds come apart.
    for tension in np.minimum(1, np.geomspace(1e4, 0.01, _ROUNDS)):
        offsets = places[:, None] - places
        distances = np.maximum(np.abs(offsets), 1e-9)
        crowded = (distances < 1) & (tension < 1)
        weights = np.where(crowded, 6, tension / lengths**2)
        stretch = np.where(crowded, 1.1, lengths) / distances - 1
        np.fill_diagonal(weights, 1)
        places = places + (weights * stretch * offsets).sum(axis=1) / weights.sum(axis=1)
    return places
