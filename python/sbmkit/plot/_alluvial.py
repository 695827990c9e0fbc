"""The geometry of an alluvial diagram. A unit across is a snapshot, and a unit down is a node."""

from dataclasses import dataclass

import numpy as np

from sbmkit._arguments import Floats, Integers

ABSENT = -1
_SHARE_OF_GAPS = 0.25


@dataclass(frozen=True)
class Ribbons:
    """Nodes that go from a block at the step before to a block at `steps`; either may be ABSENT."""

    steps: Integers
    sources: Integers
    targets: Integers
    nodes: Integers

    def __getitem__(self, which: np.ndarray) -> Ribbons:
        return Ribbons(*(column[which] for column in vars(self).values()))


def lanes(sizes: Integers) -> Floats:
    """The height of each block's middle, from (steps, blocks) numbers of nodes.

    A block keeps one height, so that only nodes that change cross the picture. It takes the highest
    room that is free throughout its life, which may be that of a block that has died.
    """
    alive, heights = sizes > 0, sizes.max(axis=0)
    births, deaths = alive.argmax(axis=0), len(sizes) - alive[::-1].argmax(axis=0)
    rooms = heights + _SHARE_OF_GAPS * sizes.sum(axis=1).max() / alive.sum(axis=1).max()
    tops, placed = np.zeros(len(heights)), np.zeros(len(heights), dtype=bool)
    for block in np.flatnonzero(heights):
        others = np.flatnonzero(placed & (deaths > births[block]) & (births < deaths[block]))
        others = others[np.argsort(tops[others])]
        starts = np.maximum.accumulate(np.append(0, (tops + rooms)[others]))
        is_free = np.append(tops[others], np.inf) >= starts + rooms[block]
        tops[block], placed[block] = starts[is_free.argmax()], True
    return tops + heights / 2


def ribbon_tops(ribbons: Ribbons, tops: Floats, middles: Floats) -> tuple[Floats, Floats]:
    """Where each leaves its source and meets its target, given the (steps, blocks) tops of bars.

    At a bar, ribbons are in the order of their other ends, so that they do not cross there.
    """

    def at_bars(steps: Integers, own: Integers, other: Integers) -> Floats:
        order = np.lexsort((np.where(other == ABSENT, np.inf, middles[other]), own, steps))
        bars = (steps * (len(middles) + 1) + own)[order]
        before = np.cumsum(ribbons.nodes[order]) - ribbons.nodes[order]
        return tops[steps, own] + (before - before[np.searchsorted(bars, bars)])[np.argsort(order)]

    return (
        at_bars(ribbons.steps - 1, ribbons.sources, ribbons.targets),
        at_bars(ribbons.steps, ribbons.targets, ribbons.sources),
    )
