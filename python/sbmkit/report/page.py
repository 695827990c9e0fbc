"""The report: one HTML file that needs no network."""

from functools import cache
from importlib import resources
from itertools import chain
from typing import TYPE_CHECKING

from sbmkit._text import counted, listing
from sbmkit.files.output import PathLike, atomic_path, check_outputs
from sbmkit.inference.fitting.continuum import WARNING
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.fitting.stack.result import SliceResult
from sbmkit.inference.outline import doubtful_nodes
from sbmkit.inference.result import Result, require_result
from sbmkit.inference.summary import has_certainties, placed_by
from sbmkit.partition import LabelsLike
from sbmkit.plot._groups import group_names
from sbmkit.plot._time import at_every_time
from sbmkit.report import attributes, compact, data, stacks
from sbmkit.report.comparison import HOLDS, Comparison
from sbmkit.report.markup import Markup, joined, swatch, table, tag
from sbmkit.report.methods import methods
from sbmkit.report.palette import Palette
from sbmkit.report.picture import picture

if TYPE_CHECKING:
    from sbmkit.inference.fitting.checking import ModelCheck

# The check simulates at least eight networks, which at this size takes a few seconds.
_MOST_EDGES_CHECKED = 300_000
_MOST_APPEARANCES_LISTED = 300_000
_DOUBTFUL = 0.8
_SCRIPTS = ("elements.js", "tree.js", "matrix.js", "members.js", "download.js", "main.js")
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)


def save_report(
    result: Result,
    path: PathLike,
    *,
    title: str = "Blocks of a network",
    groups: str | LabelsLike | None = None,
    check: bool | ModelCheck | None = None,
) -> None:
    """Write the report on a result of `fit` or `infer`, atomically.

    `groups` are known labels to compare with, or the name of a node attribute that holds them.
    `check` says whether to run a fit's model check, or is the outcome of one; by default it is run
    up to 300,000 edges.
    """
    require_result(result)
    check_outputs([path])
    groups = None if groups is None else at_every_time(result, groups)
    summary, palette = result._summary(), Palette.of(result)
    first = palette.leading[0]
    colours, drawn = palette.colours[first], picture(palette.leading)
    known = [] if groups is None else _known_groups(Comparison.of(result, groups), palette, groups)
    of_stack = stacks.sections(result, palette)
    parts = None
    if not isinstance(result, DynamicFit) or result.graph.n_nodes <= _MOST_APPEARANCES_LISTED:
        taken = sum(map(len, chain([drawn], known, *of_stack.values())))
        parts = data.parts(palette, groups, taken)
    paragraph, references = methods(result)
    sections: dict[str, list[str]] = {
        "Finding": [
            tag("p", summary.verdict, class_="verdict"),
            drawn,
            compact.top_table(summary, colours, _link if parts else None),
            _other_groups(palette, summary.rows) if parts else "",
            tag("div", id="group"),
            _download(parts.table if parts else None),
            compact.facts(summary.facts),
        ],
        **attributes.sections(summary.attributes),
        **of_stack,
        **({"Known groups": known} if known else {}),
        "Blocks": _explorer(result, parts, has_groups=palette.groups is not None),
        "Doubtful nodes": _doubts(result._leading, first.noun),
        "Model check": _model_check(result, check),
        "Methods": [tag("p", paragraph), tag("ul", *(tag("li", text) for text in references))],
    }
    anchors = {name: name.lower().replace(" ", "-") for name in sections}
    body = tag(
        "body",
        tag("h1", title),
        tag("p", summary.headline, class_="headline"),
        tag("nav", *(tag("a", name, href=f"#{anchor}") for name, anchor in anchors.items())),
        *(tag("section", tag("h2", name), *sections[name], id=anchors[name]) for name in sections),
        *(_scripts(parts) if parts else []),
    )
    head = tag(
        "head",
        Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
        Markup(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        tag("title", title),
        tag("style", _resource("report.css")),
    )
    with atomic_path(path) as temporary:
        temporary.write_text(f"<!DOCTYPE html>{tag('html', head, body, lang='en')}", "utf-8")


def _scripts(parts: data.Parts) -> list[Markup]:
    return [
        tag("script", Markup(_library()), type="text/plain", id="library"),
        *(tag("script", Markup(part), type="text/plain", class_="data") for part in parts.views),
        tag("script", joined(map(_resource, _SCRIPTS)), type="module"),
    ]


@cache
def _library() -> str:
    from plotly.offline import get_plotlyjs

    return data.packed(get_plotlyjs())


def _resource(name: str) -> Markup:
    return Markup((resources.files(__package__) / "assets" / name).read_text("utf-8"))


def _link(group: int, text: str | None = None) -> Markup:
    return tag("button", text or str(group), data_group=group)


def _other_groups(palette: Palette, listed: list[int]) -> Markup:
    """The tree leads to every block, but only these links lead to a group without a row."""
    if (groups := palette.groups) is None:
        return Markup()
    colours, names = palette.colours[groups], group_names(groups)
    links = [
        tag("span", swatch(colours[group]), _link(group, names[group]))
        for group in range(groups.count)
        if group not in listed
    ]
    return tag("p", tag("span", "Click a group to list its nodes."), *links, class_="note key")


def _download(table: str | None) -> Markup:
    if table is None:
        return tag("p", "This file had no room for the table of nodes as CSV.", class_="note")
    button = tag("button", "Save the table of nodes as CSV", id="save", disabled="")
    return joined([tag("p", button), tag("script", Markup(table), type="text/plain", id="table")])


def _known_groups(comparison: Comparison, palette: Palette, known: str | LabelsLike) -> list[str]:
    names = group_names(comparison.leading)
    rows = [[_link(group, names[group]), held] for group, held in comparison.holdings.items()]
    text = tag(
        "div",
        *(tag("p", f"{sentence}.") for sentence in comparison.sentences),
        tag(
            "p",
            "Each score is 1 for equal partitions. AMI is about 0 for unrelated ones.",
            class_="note",
        ),
        table([comparison.leading.noun, HOLDS], rows),
        tag("p", comparison.omitted),
    )
    drawn = picture(palette.leading, known)
    if isinstance(comparison.leading.result, DynamicFit):  # Its picture needs the whole width.
        return [text, drawn]
    return [tag("div", text, drawn, class_="beside")]


def _explorer(result: Result, parts: data.Parts | None, *, has_groups: bool) -> list[str]:
    """The places that the scripts fill."""
    if parts is None:
        how = 'For those of one time, call result.at(time).save("report.html").'
        return [tag("p", f"This file had no room for every node at every time. {how}")]
    prompt = "Find a node by name"
    search = Markup(f'<input id="search" placeholder="{prompt}" aria-label="{prompt}" disabled>')
    hint = (
        "Click a box to see its nodes. Drag over the matrix to zoom, and double-click to see all."
    )
    if has_groups:
        hint = (
            "Blocks and their levels are numbered apart from the groups above, and may straddle "
            "them. A box has the colour of the group that holds most of it, paler if it is mixed. "
        ) + hint
    if isinstance(result, LayeredFit):
        hint += " The matrix and the degrees are of the pairs that any layer joins."
    if isinstance(result, DynamicFit):
        hint += (
            " Here a node counts once for each time at which it appears, so a search gives its "
            "history. Within a block, the matrix is in the order of time."
        )
    if parts.left_out:
        hint += f" This file had no room for the {listing(parts.left_out, 'attribute')}."
    return [
        tag(
            "p",
            "Loading. This part needs JavaScript, in a browser from 2023 or later.",
            id="status",
        ),
        search,
        tag("div", id="matches"),
        tag("p", hint, class_="note"),
        tag("div", tag("div", id="tree"), tag("div", id="matrix"), class_="pair"),
        tag("div", id="selection"),
    ]


def _doubts(result: Result, noun: str) -> list[str]:
    if not has_certainties(result):
        return [tag("p", f"The method {result.method} gives no certainties.")]
    meaning = f"A node's certainty of its {noun} is a {result._certainty_meaning}."
    count = len(doubtful_nodes(result, result.graph.n_nodes, below=_DOUBTFUL))
    if not count:
        least = f"It is at least {_DOUBTFUL:.0%} for every node with {placed_by(result)}."
        return [tag("p", f"{meaning} {least}")]
    unit = "appearance" if isinstance(result, DynamicFit) else "node"
    text = (
        f"{meaning} It is under {_DOUBTFUL:.0%} for {count:,} of "
        f"{counted(result.graph.n_nodes, unit)}, not counting any without {placed_by(result)}. "
        f"Such nodes have few edges, or edges that suit several {noun}s. "
        "Do not rest a claim on them."
    )
    return [tag("p", text), tag("div", id="doubts", data_count=count)]


def _model_check(result: Result, check: bool | ModelCheck | None) -> list[str]:
    if isinstance(result, SliceResult):
        return [tag("p", "The check is in the report of the whole fit.")]
    if not isinstance(result, Fit):
        return [tag("p", "The model was given and not fitted, so it was not checked.")]
    if check is None:
        check = result.graph.n_edges <= _MOST_EDGES_CHECKED
    if check is False:
        how = "Add --check to the command, or give check=True to sbmkit.save_report."
        return [tag("p", f"The check was not run, as it takes a while on a large network. {how}")]
    outcome = result.check(seed=result.seed) if check is True else check
    rows = [
        [
            name,
            *map(_number, (row.observed, row.simulated)),
            f"{_number(row.low)} to {_number(row.high)}",
            tag("b", "missed") if row.missed else "reproduced",
        ]
        for name, row in outcome.table.iterrows()
    ]
    # The verdict has the warning of a continuum already.
    findings = [text for text in outcome.misses if text != WARNING]
    findings = findings or [outcome._all_clear]
    flattened = " The statistics are of the pairs that any layer joins."
    return [
        tag(
            "p",
            f"The network beside {outcome.n_simulated} that were simulated from the fit. "
            "What the blocks do not reproduce is a pattern that they leave out."
            + flattened
            * isinstance(result, LayeredFit),
        ),
        table(["statistic", "observed", "simulated", "expected range", ""], rows) if rows else "",
        tag("ul", *(tag("li", text) for text in findings)),
    ]


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
