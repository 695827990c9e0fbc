"""What the colours of a picture of a result mean, and the legend below it that says so."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sbmkit._arguments import Floats
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.outline import Level, levels_of
from sbmkit.inference.result import Result
from sbmkit.partition import LabelsLike
from sbmkit.plot._categories import Categories
from sbmkit.plot._colours import PALETTE, greys
from sbmkit.plot._groups import colours_of, full_noun, group_names
from sbmkit.plot._lettering import as_text
from sbmkit.plot._time import at_every_time, require_one_time

_MOST_GROUPS_LISTED = 16
_CHARACTERS_IN_A_ROW = 78


@dataclass(frozen=True)
class Key:
    title: str = ""
    entries: Sequence[tuple[str, Any]] = ()

    def draw(
        self, ax: Axes, notes: Sequence[str] = (), marks: Sequence[Artist] = (), below: float = 0
    ) -> None:
        """`marks` are further entries, each with its own label. `below` leaves room for an axis."""
        if not (self.entries or notes or marks):
            return
        handles = [Line2D([], [], marker="o", linestyle="", color=x) for _, x in self.entries]
        names = [name for name, _ in self.entries] + [str(mark.get_label()) for mark in marks]
        widest = max(map(len, names), default=1)
        rows = -(-len(names) // max(1, _CHARACTERS_IN_A_ROW // (widest + 5)))
        caption = " ".join([*notes, *[f"Colour: {self.title}."] * bool(self.title)])
        legend = ax.legend(
            [*handles, *marks],
            list(map(as_text, names)),
            title=as_text("\n".join(textwrap.wrap(caption, _CHARACTERS_IN_A_ROW))),
            title_fontsize="small",
            fontsize="small",
            frameon=False,
            borderaxespad=0.2,
            handlelength=1.6 if marks else 1,
            handletextpad=0.2,
            columnspacing=0.9,
            loc="upper center",
            bbox_to_anchor=(0.5, -below),
            ncols=-(-len(names) // rows) if rows else 1,
        )
        legend.get_title().set_multialignment("center")


@dataclass(frozen=True, eq=False)
class Colouring:
    """Colour means one thing in a picture: the attribute if there is one, and else the blocks."""

    levels: list[Level]
    colours: list[Floats]
    """Of the groups of each level."""
    attribute: Categories | None
    with_key: bool = True
    """False where another panel has it."""

    @classmethod
    def of(cls, result: Result, colour_by: str | LabelsLike | None) -> Colouring:
        return cls.of_levels(levels_of(require_one_time(result)), colour_by)

    @classmethod
    def of_levels(cls, levels: list[Level], colour_by: str | LabelsLike | None) -> Colouring:
        if colour_by is None:
            return cls(levels, colours_of(levels), None)
        result = levels[0].result
        return cls.by(levels, Categories.of(result.graph, at_every_time(result, colour_by)))

    @classmethod
    def by(cls, levels: list[Level], attribute: Categories) -> Colouring:
        return cls(levels, [greys(level.count) for level in levels], attribute)

    @property
    def layer_notes(self) -> list[str]:
        """For a picture of all layers at once."""
        is_layered = isinstance(self.levels[0].result, LayeredFit)
        return ["An edge is a pair that any layer joins."] * is_layered

    @property
    def attribute_key(self) -> Key:
        if (shown := self.attribute) is None or not self.with_key:
            return Key()
        return Key(shown.title, list(zip(shown.names, shown.colours, strict=True)))

    @property
    def key(self) -> Key:
        """Too many colours cannot be looked up, so they get no entries."""
        top = self.levels[-1]
        most = len(PALETTE) if top.noun == "block" else _MOST_GROUPS_LISTED
        if self.attribute or top.count > most or not self.with_key:
            return self.attribute_key
        names, title = group_names(top), full_noun(top)
        if top.height:
            names = [f"{group} ({top.block_range(group)})" for group in range(top.count)]
            title += " (blocks)"
        return Key(title, list(zip(names, self.colours[-1], strict=True)))
