"""Text that adapts to the room that it has, which is known only once the figure is drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from matplotlib.ticker import Locator

from sbmkit._arguments import Floats, Integers

_LEAST_POINTS = 4
_DIGIT_WIDTH = 0.64  # In units of the font's size.
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def as_text(text: str) -> str:
    """A legend's entry that Matplotlib neither reads as a formula nor hides."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def ink_on(colour: Any) -> str:
    return "white" if np.dot(colour[:3], (0.3, 0.59, 0.11)) < 0.56 else "black"


def _points_per_unit(ax: Any) -> float:
    return abs(ax.transData.get_matrix()[0, 0]) * 72 / ax.figure.dpi


class Inscription(Text):
    """Centred text that shrinks to `room`, the data units for a character, or else is left out."""

    def __init__(self, place: Any, text: str, room: float, **style: Any) -> None:
        super().__init__(
            place[0], place[1], text, ha="center", va="center_baseline", parse_math=False, **style
        )
        self._room, self._largest = room, float(self.get_fontsize())
        self.set(in_layout=False, clip_on=False)

    def draw(self, renderer: RendererBase) -> None:
        size = min(self._largest, self._room * _points_per_unit(self.axes) / _DIGIT_WIDTH)
        if size >= _LEAST_POINTS:
            self.set_fontsize(size)
            super().draw(renderer)


class Names(Artist):
    """Puts each name on a side of its node where it covers no other name, and one node at most.

    Earlier names choose first. One that finds no such side is left out, unless all are `required`.
    """

    def __init__(
        self, ax: Axes, names: dict[int, str], places: Floats, radius: float, *, required: bool
    ) -> None:
        super().__init__()
        self._places, self._radius, self._required = places, radius, required
        self._order = list(names)
        style: dict[str, Any] = {"fontsize": 6, "ha": "center", "va": "center", "in_layout": False}
        # A pale box, unlike an outline, leaves the name as text in a PDF.
        style["bbox"] = {"boxstyle": "square,pad=0", "fc": "white", "ec": "none", "alpha": 0.65}
        self._texts = {
            node: ax.text(places[node, 0], places[node, 1], name, parse_math=False, **style)
            for node, name in sorted(names.items())
        }
        self.set(zorder=0, in_layout=False)  # Before the texts, which draw themselves.
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        ax: Any = self.axes
        nodes = ax.transData.transform(self._places)
        radius = self._radius * _points_per_unit(ax) * ax.figure.dpi / 72
        middle = ax.bbox.min + ax.bbox.size / 2
        taken = np.empty((0, 2, 2))  # The centre and half the extent of each name so far.
        for node in self._order:
            text = self._texts[node]
            text.set_visible(True)
            half = np.divide(text.get_window_extent(renderer).size, 2)
            gaps = 1.15 * radius / np.hypot(*_SIDES.T)[:, None]
            centres = nodes[node] + _SIDES * (half + gaps)
            clashes = _covered(centres, taken[:, 0], half + taken[:, 1])
            clashes += 1 - _covered(centres, middle[None], ax.bbox.size / 2 - half)
            hidden = _covered(centres, nodes, half + 0.8 * radius)
            side = np.lexsort((hidden, clashes + (hidden > 1)))[0]
            text.set_position(ax.transData.inverted().transform(centres[side]))
            text.set_visible(self._required or (not clashes[side] and hidden[side] <= 1))
            if text.get_visible():
                taken = np.append(taken, [[centres[side], half]], axis=0)


def _covered(centres: Floats, others: Floats, reach: Floats) -> Integers:
    return (np.abs(centres[:, None] - others) < reach).all(axis=2).sum(axis=1)


class RoomyTicks(Locator):
    """As many of these ticks as have room for `digits` digits each; earlier ones come first."""

    def __init__(self, places: Floats, digits: int) -> None:
        self._places, self._digits = places, digits

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        width = _DIGIT_WIDTH * (self._digits + 0.6) if axis.axis_name == "x" else 1.05
        least = width * axis.majorTicks[0].label1.get_fontsize() / _points_per_unit(axis.axes)
        kept: list[float] = []
        for place in self._places.tolist():
            if all(abs(place - other) >= least for other in kept):
                kept.append(place)
        return sorted(kept)
