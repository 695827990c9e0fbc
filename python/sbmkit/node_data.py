"""Matching what is known of nodes to a graph by name: their labels, or a table of them."""

import os
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import compress
from typing import Any

from sbmkit._columns import names_nodes
from sbmkit._notes import note
from sbmkit._objects import as_frame
from sbmkit._options import Options
from sbmkit._text import counted, listing, quoted
from sbmkit._values import is_missing, missing
from sbmkit.files.frames import UNTITLED
from sbmkit.files.labels import read_labels, read_node_table
from sbmkit.files.output import PathLike
from sbmkit.files.source import describe, errors_naming, read_node_source
from sbmkit.graph import Graph
from sbmkit.partition import look_up
from sbmkit.stacks import Stack


def resolve_truth(
    graph: Graph | Stack, truth: PathLike, **options: Any
) -> dict[Hashable, Hashable]:
    """Known labels by node name, from a node attribute or else a file; some nodes may have none.

    The keys are the graph's own names, in its order. `options` go to `read_labels`.
    """
    origin = describe(truth)
    remarks = []
    if isinstance(truth, str) and truth in graph.attributes:
        origin, labels = f"attribute {quoted(truth)}", list(graph.attributes[truth])
    elif truth != "-" and not os.path.exists(truth):
        raise not_found(truth, graph.attributes)
    elif isinstance(given := read_labels(truth, **options), list):
        if len(labels := given) != graph.n_nodes:
            raise ValueError(f"{origin} has {len(given):,} labels for {graph.n_nodes:,} nodes")
    else:
        _refuse_shift(graph.names, given, origin)
        labels = look_up(given, graph.names)
        if strangers := len(given) - (len(labels) - labels.count(None)):
            remarks.append(f"ignored {counted(strangers, 'node')} that the graph lacks")
    found = dict(compress(zip(graph.names, labels, strict=True), (~missing(labels)).tolist()))
    if not found:
        raise ValueError(f"{origin} labels none of the graph's {listing(graph.names, 'node')}")
    if len(found) < graph.n_nodes:
        remarks.append(f"no label for {counted(graph.n_nodes - len(found), 'node')}")
    note(origin, remarks)
    return found


def not_found(source: PathLike, attributes: Collection[str]) -> ValueError:
    """The error for a text that should have named a file or one of these node attributes."""
    known = (
        f"the {listing(list(attributes), 'attribute', most=20)}" if attributes else "no attributes"
    )
    return ValueError(
        f"{describe(source)} is neither a file nor a node attribute; the graph has {known}"
    )


def join_node_table(
    names: Sequence[Hashable], table: Any, options: Options
) -> dict[str, list[Any]]:
    """The columns of a file or DataFrame in the order of these nodes; None where one has no row."""
    origin = describe(table) if isinstance(table, str | os.PathLike) else "the table of nodes"
    columns = _node_columns(table, origin, options)
    titles = list(columns)
    # The first column, or the one after an untitled index, stands in for a title such as id.
    firsts = titles[: 1 + (titles[:1] == [""])][::-1]
    for candidates in (list(filter(names_nodes, titles)), firsts):
        rows = {title: _rows_by_name(columns[title]) for title in candidates}
        found = {title: look_up(rows[title], names) for title in candidates}
        key = min(found, key=lambda title: found[title].count(None), default="")
        if found and (n_absent := found[key].count(None)) < len(names):
            break
    else:
        raise ValueError(f"{origin} names none of the graph's {listing(names, 'node')}")
    _refuse_shift(names, rows[key], origin)
    if key not in rows[key] and any(look_up({key: True}, names)) and not names_nodes(key):
        raise ValueError(f"{origin} needs a header above the row for {quoted(key)}")
    given = Counter(name for name in columns.pop(key) if name in rows[key])
    if len(given) < given.total():
        raise ValueError(f"{origin} has several rows for {quoted(given.most_common(1)[0][0])}")
    remarks = [f"no row for {counted(n_absent, 'node')}"] * bool(n_absent)
    if strangers := len(given) - (len(names) - n_absent):
        remarks.append(f"ignored {counted(strangers, 'node')} that the graph lacks")
    note(origin, remarks)
    return {
        title: [None if row is None else values[row] for row in found[key]]
        for title, values in columns.items()
        if title
    }


def _node_columns(table: Any, origin: str, options: Options) -> dict[str, list[Any]]:
    if isinstance(table, str | os.PathLike):
        with errors_naming(origin):
            source = read_node_source(table, Options(encoding=options.encoding))
            return read_node_table(source, options.decimal)
    frame = as_frame(table)
    columns = {str(frame.index.name or ""): frame.index}
    columns |= {UNTITLED.sub("", str(title)): values for title, values in frame.items()}
    return {
        str(title): [
            None if is_missing(value) or str(value) == "" else value for value in values.tolist()
        ]
        for title, values in columns.items()
    }


def _rows_by_name(column: list[Any]) -> dict[Hashable, Hashable]:
    return {name: row for row, name in enumerate(column) if name is not None}


def _refuse_shift(
    names: Sequence[Hashable], labels: Mapping[Hashable, Hashable], origin: str
) -> None:
    if isinstance(names, range) and names.start in (0, 1) and len(labels) == len(names):
        other = 1 - names.start
        shifted = range(other, other + len(names))
        if shifted[-1] in labels and all(name in labels for name in shifted):
            raise ValueError(
                f"{origin} numbers the nodes from {other}, and the graph from {names.start}"
            )
