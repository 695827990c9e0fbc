"""Whether blocks are only tiles of a lattice or a geometric graph, whose borders are arbitrary."""

import math

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph

WARNING = (
    "The blocks may only tile a continuum, as in a lattice or a geometric graph: edges across "
    "their borders lie on short cycles much as other edges do, so the borders could lie elsewhere."
)

# Border edges' excess of meetings, as a share of the other edges' meetings. It is mostly above
# 0.5 for lattices and geometric graphs, about 0 for planted blocks, and up to 0.3 for real groups.
_LEAST_SOFTNESS = 0.4
_STANDARD_ERRORS = 4
_FEWEST_SAMPLED, _MOST_SAMPLED = 256, 2048
_MOST_EDGES = 300_000
_WALKS = 16
# Walks go on until they could have taken this many routes, so sparse graphs get longer ones.
_ROUTES = 1000
_FEWEST_STEPS, _MOST_STEPS = 3, 12
# A cut counts as a bottleneck only with this share of the edge ends on either side.
_SMALLEST_PART = 0.1


def tiles_a_continuum(graph: Graph, labels: Integers, seed: int) -> bool:
    """Whether the blocks' borders are soft, and no bottleneck parts the network.

    Blocks are taken to be numbered along their tree, as a fit's are. Directions and weights are
    ignored.
    """
    pairs, random = graph._core.edges(), np.random.default_rng(seed)
    if len(pairs) > _MOST_EDGES:
        pairs = pairs[np.sort(random.integers(len(pairs), size=_MOST_EDGES))]
    blocks = np.sort(labels[pairs], axis=1)
    if not len(pairs) or not (crossing := _crosses_a_border(blocks)).any():
        return False
    if _has_bottleneck(blocks, crossing):
        return False

    def meetings(chosen: NDArray[np.bool_], count: int) -> tuple[Floats, Floats]:
        return _meetings(graph, pairs[random.choice(np.flatnonzero(chosen), count)], random)

    # In a large sparse graph walks hardly ever meet, and a ratio of two such counts is noise.
    excess = np.subtract(*meetings(crossing, _FEWEST_SAMPLED))
    if excess.mean() <= _STANDARD_ERRORS * excess.std() / math.sqrt(len(excess)):
        return False
    count = int(np.clip(len(pairs) // 8, _FEWEST_SAMPLED, _MOST_SAMPLED))
    excess = np.subtract(*meetings(crossing, count))
    return bool(excess.mean() > _LEAST_SOFTNESS * meetings(~crossing, count)[0].mean())


def _crosses_a_border(blocks: Integers) -> NDArray[np.bool_]:
    """For each edge's two blocks, whether they differ and neither is the other's main partner.

    A tile may be two blocks, such as the black and the white squares of a patch of a grid, and a
    group of a bipartite network always is.
    """
    width = int(blocks.max()) + 1
    owners, others = blocks.ravel(), blocks[:, ::-1].ravel()
    cells, counts = np.unique(owners * width + others, return_counts=True)
    owners, others = np.divmod(cells[np.lexsort((-counts, cells // width))], width)
    partners = others[np.minimum(owners.searchsorted(np.arange(width)), len(others) - 1)]
    first, second = blocks.T
    return (first != second) & (partners[first] != second) & (partners[second] != first)


def _has_bottleneck(blocks: Integers, crossing: NDArray[np.bool_]) -> bool:
    """Whether some cut of the row of blocks has under half the edges of one block's border.

    No continuum has such a cut: the narrowest, a chain, is cut by one of a tile's two borders.
    """
    width = int(blocks.max()) + 1
    opened, closed = (np.bincount(column, minlength=width) for column in blocks.T)
    shares = (opened + closed) / blocks.size
    border = shares @ np.bincount(blocks[crossing].ravel(), minlength=width)
    balanced = np.abs(shares.cumsum() - 0.5) < 0.5 - _SMALLEST_PART
    return bool((np.cumsum(opened - closed)[balanced] < border / 2).any())


def _meetings(
    graph: Graph, pairs: NDArray[np.int32], random: np.random.Generator
) -> tuple[Floats, Floats]:
    """How often walks from the two ends of each edge visit the same node, and how often by chance.

    A meeting at a node of degree d counts 2m / d, so that two visits to random edge ends count 1
    on average. Each meeting closes a cycle through the edge.
    """
    offsets, neighbours = graph._core.adjacency()
    visits = _walks(offsets, neighbours, pairs, random)
    first, second = (
        np.unique(np.nonzero(end >= 0)[0] * graph.n_nodes + end[end >= 0], return_counts=True)
        for end in (visits[:, 0], visits[:, 1])
    )
    shared, ours, theirs = np.intersect1d(
        first[0], second[0], assume_unique=True, return_indices=True
    )
    edges, nodes = np.divmod(shared, graph.n_nodes)
    counts = first[1][ours] * second[1][theirs] / (offsets[nodes + 1] - offsets[nodes])
    by_chance = (visits >= 0).sum(axis=2).prod(axis=1, dtype=np.float64)
    return len(neighbours) * np.bincount(edges, counts, len(pairs)).astype(np.float64), by_chance


def _walks(
    offsets: Integers,
    neighbours: NDArray[np.int32],
    pairs: NDArray[np.int32],
    random: np.random.Generator,
) -> NDArray[np.int32]:
    """(edges, 2, visits) nodes on non-backtracking walks; -1 once a walk is back at its edge."""
    degrees = np.diff(offsets)
    branching = max(degrees @ (degrees - 1) / len(neighbours), _ROUTES ** (1 / _MOST_STEPS))
    here = np.repeat(pairs[:, :, None], _WALKS, axis=2)
    before, away, visits = here[:, ::-1], np.ones(here.shape, dtype=bool), []
    for _ in range(max(_FEWEST_STEPS, math.ceil(math.log(_ROUTES, branching)))):
        # The last neighbour stands in for the one that the walk came from.
        choices = (random.random(here.shape) * (degrees[here] - 1)).astype(np.int64)
        drawn = neighbours[offsets[here] + choices]
        before, here = here, np.where(drawn == before, neighbours[offsets[here + 1] - 1], drawn)
        away &= (here != pairs[:, :1, None]) & (here != pairs[:, 1:, None])
        visits.append(np.where(away, here, -1))
    return np.concatenate(visits, axis=2)
