"""The colours of a page, in which colour stands for one partition only."""

from dataclasses import dataclass

import numpy as np

from sbmkit._arguments import Floats
from sbmkit.inference.outline import Level, levels_of
from sbmkit.inference.result import Result
from sbmkit.plot._colours import paler, to_hex
from sbmkit.plot._groups import Groups, colours_of, leading_levels


@dataclass(frozen=True, eq=False)
class Palette:
    leading: list[Level]
    """As `leading_levels` gives them."""
    levels: list[Level]
    """The blocks and their levels."""
    colours: dict[Level, list[str]]

    @classmethod
    def of(cls, result: Result) -> Palette:
        leading = levels = leading_levels(result)
        colours = dict(zip(leading, colours_of(leading), strict=True))
        if isinstance(groups := leading[0], Groups):
            levels = levels_of(result)
            colours |= {x: _of_main_group(x, groups, colours[groups]) for x in levels}
        return cls(leading, levels, {level: to_hex(rows) for level, rows in colours.items()})

    @property
    def groups(self) -> Level | None:
        """Those of the consensus, if they lead."""
        return None if self.leading is self.levels else self.leading[0]


def _of_main_group(level: Level, groups: Level, colours: Floats) -> Floats:
    """The colour of the group that holds most of each part of a level, paler if it holds less."""
    cells, counts = np.unique(level.labels * groups.count + groups.labels, return_counts=True)
    parts, holders = np.divmod(cells, groups.count)
    most, main = np.zeros((2, level.count), dtype=np.int64)
    np.maximum.at(most, parts, counts)
    largest = counts == most[parts]
    main[parts[largest]] = holders[largest]
    return paler(colours[main], (most / np.maximum(level.sizes, 1))[:, None])
