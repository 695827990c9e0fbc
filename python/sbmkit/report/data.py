"""What the script of a report reads, packed to fit its size limit.

Nodes are sorted by block and then by strength, so every block and group is one range of them.
"""

import base64
import gzip
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._text import shortened
from sbmkit._values import missing
from sbmkit.files.names import as_fields
from sbmkit.files.writing import label_table
from sbmkit.graph import Graph
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.outline import Level, matrix_order
from sbmkit.inference.result import Result
from sbmkit.inference.summary import has_certainties, ties_title
from sbmkit.inference.tables import group_values
from sbmkit.inference.ties import is_dense
from sbmkit.partition import LabelsLike
from sbmkit.plot._categories import Categories
from sbmkit.plot._colours import from_hex, ink_on, to_hex
from sbmkit.plot._groups import full_noun, group_names, group_titles
from sbmkit.plot._time import time_labels
from sbmkit.report.palette import Palette
from sbmkit.unobserved import pair_keys

# Of ten million, the plotting library takes two.
_MOST_BYTES = 7_500_000
_MOST_CELLS = 600_000
_LONGEST_TEXT = 200
_LEADERS = 3
_PARTNERS = 4


def packed(text: str) -> str:
    """Compressed, in letters that mean nothing to an HTML parser."""
    return base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()


@dataclass(frozen=True)
class Parts:
    """Each is packed JSON."""

    views: list[str]
    """The nodes, the matrix, and the attributes that had room."""
    table: str | None
    """What the CSV file is made of, if it had room."""
    left_out: list[str]
    """The titles of the other attributes."""


def parts(palette: Palette, known: str | LabelsLike | None, bytes_taken: int) -> Parts:
    result: Any = palette.levels[0].result
    graph = result.graph
    times: list[Any] = [result._problem.sites.snapshots] if isinstance(result, DynamicFit) else []
    order = matrix_order(graph, *times, *(level.labels for level in palette.levels[:2]))
    if graph.sides is not None:
        order = order[np.argsort(graph.sides[order], kind="stable")]
    places = np.argsort(order)
    names = _names(result, order)
    nodes = {
        "names": names,
        "degrees": graph.degrees[order].tolist(),
        "strengths": None if graph.weights is None else _rounded(graph.strengths[order]),
        "silent": places[graph.nonrespondents].tolist(),
        "complete": graph.weights is not None and graph.density == 1,
        "tiesTitle": ties_title(graph).capitalize(),
        "percent": _certainties(result, order),
        "levels": [_level(level, palette.colours[level], places) for level in palette.levels],
        "groups": None,
    }
    if groups := palette.groups:
        nodes["groups"] = _level(groups, palette.colours[groups], places) | {
            "codes": groups.labels[order].tolist(),
            "nodePercent": _certainties(groups.result, order),
        }
    views = [_packed_json(nodes), _packed_json(_matrix(graph, places))]
    room = _MOST_BYTES - bytes_taken - sum(map(len, views))

    def if_room(value: Any) -> str | None:
        nonlocal room
        if len(text := _packed_json(value)) > room:
            return None
        room -= len(text)
        return text

    table, left_out = if_room(_table(result, names, places)), []
    sources: list[str | LabelsLike] = [] if known is None else [known]
    sources += [x for x in graph.attributes if not (isinstance(known, str) and x == known)]
    for source in sources:
        if (attribute := _attribute(graph, source, order)) is None:
            continue
        if text := if_room(attribute):
            views.append(text)
        else:
            left_out.append(attribute["title"])
    return Parts(views, table, left_out)


def _names(result: Result, order: Integers) -> list[str]:
    names: Any = (result.graph.names[node] for node in order.tolist())
    if isinstance(result, DynamicFit):
        labels = dict(zip(result.times, time_labels(result.times), strict=True))
        return [f"{shortened(node, _LONGEST_TEXT)} at {labels[time]}" for node, time in names]
    return [shortened(name, _LONGEST_TEXT) for name in names]


def _table(result: Result, shown: list[str], places: Integers) -> dict[str, Any]:
    """The file of `result.save`, without those names that the page holds already."""
    names, columns = result.graph.names, result._columns(False)
    if isinstance(result, DynamicFit):
        named = result._named(slice(None))
        names, columns = named["node"], {"time": named["time"].to_numpy(object)} | columns
    fields = as_fields(list(map(str, names)), ",")
    header, rows = label_table([""] * len(fields), columns, ",")
    sorted_at = places.tolist()
    return {
        "header": header,
        "places": sorted_at,
        "names": [None if x == shown[at] else x for x, at in zip(fields, sorted_at, strict=True)],
        "values": rows.spelled(slice(None)).decode(),
    }


def _certainties(result: Any, order: Integers) -> list[int] | None:
    return _percent(result.certainty[order]) if has_certainties(result) else None


def _packed_json(value: Any) -> str:
    return packed(json.dumps(value, separators=(",", ":"), allow_nan=False))


def _rounded(values: Floats) -> list[float]:
    return [float(f"{x:.3g}") for x in values.tolist()]


def _percent(shares: Floats) -> list[int]:
    return np.round(100 * shares).astype(int).tolist()


def _level(level: Level, colours: list[str], places: Integers) -> dict[str, Any]:
    starts = np.full(level.count, len(places))
    np.minimum.at(starts, level.labels, places)
    sums = np.bincount(level.labels, level.certainty, level.count)
    return {
        "noun": full_noun(level),
        "names": group_names(level),
        "titles": group_titles(level),
        "starts": starts.tolist(),
        "sizes": level.sizes.tolist(),
        "colours": colours,
        "inks": list(map(ink_on, from_hex(colours))),
        "percent": _percent(sums / np.maximum(level.sizes, 1)),
        "leaders": [places[nodes].tolist() for nodes in level.leaders(_LEADERS)],
        "partners": level.partners(_PARTNERS),
    }


def _matrix(graph: Graph, places: Integers) -> dict[str, Any]:
    """The occupied cells, as the gaps between them. A cell is a pair of nodes if there is room."""
    ordered = graph.directed and graph.sides is None
    unobserved = graph._unobserved if ordered else graph._unobserved.joined()
    weighted = graph.weights is not None
    step = 1

    def cells_of(pairs: NDArray[np.int32]) -> tuple[Integers, Integers]:
        keys = pair_keys(places[pairs] // step, -(-graph.n_nodes // step), ordered)
        return np.unique(keys, return_inverse=True)

    while True:
        (cells, which), (unseen, which_unseen) = cells_of(graph.edges), cells_of(unobserved.pairs)
        # Weights take about as much room as the cells do.
        if len(cells) * (1 + weighted) + len(unseen) <= _MOST_CELLS:
            break
        step *= 4
    sums = np.bincount(which, graph.weights)
    return {
        "step": step,
        "gaps": np.diff(cells, prepend=0).tolist(),
        "sums": _rounded(sums.astype(np.float64)) if weighted else sums.tolist(),
        "unobserved": {
            "gaps": np.diff(unseen, prepend=0).tolist(),
            "sums": np.bincount(which_unseen).tolist(),
        },
        "nonrespondents": places[unobserved.nonrespondents].tolist(),
        "weighted": weighted,
        "dense": is_dense(graph),
        "directed": graph.directed,
        "firstSide": None if graph.sides is None else int(np.sum(graph.sides == 0)),
    }


def _attribute(graph: Graph, source: str | LabelsLike, order: Integers) -> dict[str, Any] | None:
    if isinstance(source, str) and missing(graph.attributes[source]).all():
        return None
    values = group_values(graph, source)[1][order]
    absent = missing(values.tolist())
    texts = [
        "" if gap else shortened(x, _LONGEST_TEXT) for x, gap in zip(values, absent, strict=True)
    ]
    classes = Categories.of(graph, source)
    found = {"title": classes.title, "values": texts}
    if classes.is_telling:
        found |= {
            "codes": classes.codes[order].tolist(),
            "classes": classes.names,
            "colours": to_hex(classes.colours),
        }
    return found
