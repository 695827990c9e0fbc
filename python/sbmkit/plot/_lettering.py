"""Text that adapts to the room that it has, which is known only once the figure is drawn."""

from bisect import bisect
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
_CAPTION_POINTS = 8
_MOST_CAPTION_LINES = 5
_DIGIT_WIDTH = 0.64  # In units of the font's size.
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def as_text(text: str) -> str:
    """A legend's entry or a tick's label that Matplotlib neither reads as a formula nor hides."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def text_at(texts: list[str], place: float, _tick: int) -> str:
    """The label of a tick, where each unit of the axis has a text."""
    return as_text(texts[int(np.clip(place, 0, len(texts) - 1))])


def _points_per_unit(ax: Any, direction: int = 0) -> float:
    return abs(ax.transData.get_matrix()[direction, direction]) * 72 / ax.figure.dpi


class Inscription(Text):
    """Text that shrinks to `room`, the data units for a character, or else is left out."""

    def __init__(self, place: Any, text: str, room: float, **style: Any) -> None:
        style.setdefault("ha", "center")
        super().__init__(place[0], place[1], text, va="center_baseline", parse_math=False, **style)
        self._room, self._largest = room, float(self.get_fontsize())
        self.set(in_layout=False, clip_on=False)

    def draw(self, renderer: RendererBase) -> None:
        size = min(self._largest, self._room * _points_per_unit(self.axes) / _DIGIT_WIDTH)
        if size >= _LEAST_POINTS:
            self.set_fontsize(size)
            super().draw(renderer)


class Heading(Text):
    """Text above the axes at `x`, which shrinks to `width` data units."""

    def __init__(self, x: float, text: str, width: float) -> None:
        super().__init__(x, 0, text, ha="center", va="bottom", parse_math=False, clip_on=False)
        self._room = width / max(map(len, text.split("\n")))
        self.set_fontsize(_CAPTION_POINTS)

    def draw(self, renderer: RendererBase) -> None:
        size = self._room * _points_per_unit(self.axes) / _DIGIT_WIDTH
        self.set_fontsize(min(_CAPTION_POINTS, size))
        super().draw(renderer)


class Caption(Text):
    """A title in a box, and after it as many whole items as the box has room for."""

    def __init__(self, corners: Any, title: str, items: list[str], colour: str) -> None:
        x, y = np.mean(corners, axis=0)
        super().__init__(x, y, title, ha="center", va="center", color=colour, parse_math=False)
        self._extent, self._title, self._items = np.ptp(corners, axis=0), title, items
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        width, height = self._extent * [_points_per_unit(self.axes, way) for way in (0, 1)]
        size = min(_CAPTION_POINTS, height / 1.15, width / _DIGIT_WIDTH / len(self._title))
        if size < _LEAST_POINTS:
            return
        self.set_fontsize(size)
        most_lines = min(int(height / size / 1.4), _MOST_CAPTION_LINES)
        room = 0.94 * np.asarray(renderer.points_to_pixels(width))

        def fits(line: str) -> bool:
            font = self.get_fontproperties()
            return bool(renderer.get_text_width_height_descent(line, font, False)[0] <= room)

        lines = [f"{self._title}:"]
        for place, item in enumerate(self._items):
            if (place or most_lines < 2) and fits(longer := f"{lines[-1]} {item},"):
                lines[-1] = longer
            elif len(lines) < most_lines and fits(f"{item},"):
                lines.append(f"{item},")
            else:
                break
        self.set_text("\n".join(lines)[:-1])
        super().draw(renderer)


class Names(Artist):
    """Puts each name on a side of its node where it covers no other name, and one node at most.

    Earlier names choose first. One that finds no such side is left out, unless all are `required`.
    """

    def __init__(
        self,
        ax: Axes,
        names: dict[int, str],
        places: Floats,
        radius: float,
        *,
        required: bool,
        avoiding: list[Text],
    ) -> None:
        super().__init__()
        self._places, self._radius, self._required = places, radius, required
        self._order, self._avoided = list(names), avoiding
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
        # The centre and half the extent of each text so far.
        boxes = [text.get_window_extent(renderer).get_points() for text in self._avoided]
        low, high = np.reshape(boxes, (-1, 2, 2)).swapaxes(0, 1)
        taken = np.stack([low + high, high - low], axis=1) / 2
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
        scale = _points_per_unit(axis.axes, int(axis.axis_name == "y"))
        least = width * axis.majorTicks[0].label1.get_fontsize() / scale
        kept: list[float] = []
        for place in self._places.tolist():
            at = bisect(kept, place)
            if all(abs(place - other) >= least for other in kept[max(at - 1, 0) : at + 1]):
                kept.insert(at, place)
        return kept
