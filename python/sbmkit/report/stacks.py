"""The sections that a report has only for layers, or only for time."""

import base64
from typing import Any

import numpy as np

from sbmkit._text import counted, shortened
from sbmkit.files.names import as_fields
from sbmkit.files.writing import label_table
from sbmkit.inference.fitting.stack.dynamic import DynamicFit, change_columns
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.result import Result
from sbmkit.plot._time import time_labels
from sbmkit.report.markup import Markup, joined, swatch, table, tag
from sbmkit.report.palette import Palette
from sbmkit.report.picture import picture_of_layers

_MOST_ROWS = 1000
_MOST_CHANGES_TO_SAVE = 20_000


def sections(result: Result, palette: Palette) -> dict[str, list[str]]:
    if isinstance(result, LayeredFit):
        return {"Layers": _layers(result)}
    if isinstance(result, DynamicFit):
        return {"Changes": _changes(result._leading, palette.colours[palette.leading[0]])}
    return {}


def _long_table(titles: list[str], rows: list[list[str]]) -> Markup:
    return tag("div", table(titles, rows), class_="long", tabindex=0)


def _layers(result: LayeredFit) -> list[str]:
    layers = result.layer_table().sort_values("nats", ascending=False, kind="stable")
    total = layers["nats"].sum()
    rows = [
        [
            shortened(name, 80),
            *(f"{row[title]:,.0f}" for title in ("nodes", "edges", "nats")),
            f"{row['nats'] / total:.0%}" if total else "-",
            *(f"{row[title]:.0%}" for title in ("inside", "by_chance")),
        ]
        for name, row in layers.iterrows()
    ]
    titles = ["layer", "nodes", "edges", "nats", "share", "edges inside blocks", "by chance"]
    meaning = (
        "All layers have the same blocks, and each has its own pattern among them. A layer's nats "
        "are by how much the blocks shorten its description, and its share is of all those nats."
    )
    drawn = [picture_of_layers(result)] if result.n_blocks > 1 else []
    return [tag("p", meaning), _long_table(titles, rows), *drawn]


def _changes(shown: DynamicFit, colours: list[str]) -> list[str]:
    changes, noun = shown.changes(), shown._noun
    if changes.empty:
        return [tag("p", f"No node is likely to have changed its {noun}.")]
    labels = dict(zip(shown.times, time_labels(shown.times), strict=True))
    surest = np.argsort(-changes["probability"].to_numpy(), kind="stable")[:_MOST_ROWS]
    listed: Any = changes.iloc[np.sort(surest)].itertuples(index=False)
    rows = [
        [
            shortened(node, 80),
            labels[time],
            *(joined([swatch(colours[group]), str(group)]) for group in (source, target)),
            f"{probability:.2f}",
        ]
        for node, time, source, target, probability in listed
    ]
    text = (
        f"{counted(len(changes), 'likely change')} of {noun}, by "
        f"{counted(changes['node'].nunique(), 'node')}. The time is a node's first in its new "
        f"{noun}. The probability is the share of sampled partitions that have it in the one "
        f"{noun} and then in the other, whenever exactly it moved."
    ) + f" The table has the {len(rows):,} surest." * (len(rows) < len(changes))
    titles = ["node", "time", f"from {noun}", f"to {noun}", "probability"]
    return [tag("p", text), _long_table(titles, rows), _download(changes)]


def _download(changes: Any) -> Markup:
    if len(changes) > _MOST_CHANGES_TO_SAVE:
        how = "Add --changes to the command, or call changes() on the result."
        return tag("p", f"This file had no room for all the changes as CSV. {how}", class_="note")
    fields = as_fields(list(map(str, changes["node"])), ",")
    header, rows = label_table(fields, change_columns(changes), ",")
    content = base64.b64encode(header.encode() + rows.spelled(slice(None))).decode()
    link = {"href": f"data:text/csv;base64,{content}", "download": "changes.csv"}
    return tag("p", tag("a", "Save the changes as CSV", **link))
