"""The summary as HTML without scripts, which a notebook shows and a report starts with."""

from collections.abc import Callable

import numpy as np

from sbmkit._text import counted
from sbmkit.inference.outline import Level
from sbmkit.inference.result import Result
from sbmkit.inference.summary import EXPLAINED, MARKS_TITLE, Summary
from sbmkit.plot._groups import full_noun, group_titles
from sbmkit.report.markup import Markup, joined, swatch, table, tag
from sbmkit.report.palette import Palette

_MOST_STRIPES = 120


def for_notebook(result: Result) -> str:
    summary, palette = result._summary(), Palette.of(result)
    first = palette.leading[0]
    finer = _bars(palette.levels, palette) if palette.groups else []
    more = tag("summary", "Doubts, model and seed", style="cursor:pointer;display:list-item")
    hidden = dict(summary.facts)
    explained = hidden.pop(EXPLAINED, "")
    return tag(
        "div",
        tag("p", tag("b", summary.headline)),
        tag("p", summary.verdict),
        *_bars(palette.leading, palette),
        top_table(summary, palette.colours[first]),
        facts({EXPLAINED: explained}) if explained else "",
        *finer,
        tag("details", more, facts(hidden)),
        style="max-width:60em",
    )


def top_table(
    summary: Summary, colours: list[str], link: Callable[[int], Markup] | None = None
) -> Markup:
    if not summary.rows:
        return Markup()

    def named(group: int) -> Markup:
        return joined([swatch(colours[group]), link(group) if link else str(group)])

    rows = []
    cells = zip(*summary.columns.values(), strict=True)
    for group, (_, *rest), names in zip(summary.rows, cells, summary.members, strict=True):
        rows.append([named(group), *rest, _literal(", ".join(names))])
    marked = [[named(group), _literal(", ".join(marks))] for group, marks in summary.marks.items()]
    return joined(
        [
            table([*summary.columns, summary.members_title], rows),
            tag("p", summary.omitted),
            table([summary.attributes.noun, MARKS_TITLE], marked) if marked else "",
        ]
    )


def facts(texts: dict[str, str]) -> Markup:
    return table([], ([tag("b", label), _literal(text)] for label, text in texts.items()))


def _literal(text: str) -> Markup:
    """MathJax leaves <code> alone, so a name such as $x$ stays text."""
    plain = "font:inherit;color:inherit;background:none;padding:0;white-space:normal"
    return tag("code", text, style=plain)


def _bars(levels: list[Level], palette: Palette) -> list[Markup]:
    shown = [level for level in reversed(levels) if 1 < level.count <= _MOST_STRIPES]
    return [_bar(level, palette.colours[level]) for level in shown]


def _bar(level: Level, colours: list[str]) -> Markup:
    titles = group_titles(level)
    stripes = (
        tag(
            "div",
            style=f"flex:{level.sizes[group]};background:{colours[group]}",
            title=f"{titles[group]}: {counted(level.sizes[group], 'node')}",
        )
        for group in np.flatnonzero(level.sizes)
    )
    label = tag("div", f"{full_noun(level)}s", style="flex:0 0 8em;font-size:12px;line-height:14px")
    return tag("div", label, *stripes, style="display:flex;gap:1px;height:14px;margin:2px 0")
