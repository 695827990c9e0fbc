"""The groups that a reader is shown first, beside the blocks and levels that come after."""

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit.inference.outline import Level, levels_of
from sbmkit.inference.result import Result
from sbmkit.plot._colours import CATEGORIES, UNKNOWN, block_colours, from_hex, level_colours

NO_EDGES = "no edges"


class Groups(Level):
    """Those of a consensus, which are not unions of the fit's blocks."""


def leading_levels(result: Result) -> list[Level]:
    """The consensus alone if it leads, and otherwise the result's blocks and their levels."""
    leading = result._leading
    if leading is result:
        return levels_of(result)
    return [Groups(leading, 0, np.arange(leading.n_blocks))]


def rows_of(levels: list[Level]) -> list[Integers]:
    """For each level, its groups in an order that keeps those of a higher level together.

    That is the order of their numbers, except for blocks whose numbers were given.
    """
    above = levels[1].of_blocks if levels[1:] else levels[0].of_blocks
    return [np.argsort(above, kind="stable"), *(np.arange(level.count) for level in levels[1:])]


def full_noun(level: Level) -> str:
    """Such as "level-1 group", which no one takes for a group of the consensus."""
    return f"level-{level.height} group" if level.height else level.noun


def without_edges(level: Level) -> list[int]:
    return [] if level.height else list(level.result._groups_without_edges)


def group_names(level: Level) -> list[str]:
    unlinked = without_edges(level)
    return [NO_EDGES if group in unlinked else str(group) for group in range(level.count)]


def group_titles(level: Level) -> list[str]:
    noun = full_noun(level).capitalize()
    return ["Without edges" if x == NO_EDGES else f"{noun} {x}" for x in group_names(level)]


def colours_of(levels: list[Level]) -> list[Floats]:
    """Of the groups of each level. Nodes without edges are grey."""
    if levels[1:]:
        row = rows_of(levels)[0]
        along, *above = level_colours(
            [np.arange(len(row)), *(x.of_blocks[row] for x in levels[1:])]
        )
        return [along[np.argsort(row)], *above]
    linked = np.delete(np.arange(levels[0].count), without_edges(levels[0]))
    # Groups are told by colour alone where they are laid over the blocks.
    distinct = isinstance(levels[0], Groups) and len(linked) <= len(CATEGORIES)
    colours = from_hex([UNKNOWN] * levels[0].count)
    colours[linked] = (
        from_hex(CATEGORIES[: len(linked)]) if distinct else block_colours(len(linked))
    )
    return [colours]
