"""Reading and writing the group of each node."""

import os
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._columns import group_column, key, node_stem
from sbmkit._notes import note
from sbmkit._text import counted, listing, quoted
from sbmkit.files.layout import SETTLE_THE_HEADER, find_column, is_id
from sbmkit.files.names import as_field, merge_spellings, name_texts, unguarded, whole_values
from sbmkit.files.output import PathLike
from sbmkit.files.source import describe, errors_naming, read_text
from sbmkit.files.table import Row, Table, is_number, open_table
from sbmkit.files.writing import ROWS_AT_ONCE, format_suffix, write_pieces
from sbmkit.graph import Graph
from sbmkit.partition import is_missing, look_up

_CHOOSE_COLUMN = "choose the labels with --label-column (column=)"


def read_labels(
    path: PathLike,
    *,
    column: str | int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    comments: str = "#%",
    encoding: str | None = None,
) -> dict[Hashable, Hashable] | list[Hashable]:
    """Read a table of nodes and their labels as a dict, without the nodes whose label is empty.

    A file with no names, but one label a line or all on one line, gives a list in node order.
    `column` is the title of the labels, or their column's number counting from 1. The other
    options are those of `read_graph`.
    """
    if isinstance(column, str) and column.isdecimal():
        column = int(column)
    remarks: list[str] = []
    with errors_naming(path):
        table = open_table(read_text(path, encoding), delimiter, comments)
        rows = table.rows
        labels: dict[Hashable, Hashable] | list[Hashable]
        if table.blank_separated and delimiter is None:
            _check_spaces(rows[table.n_titles + 1 :])
        if len(rows) == 1 and len(rows[0].fields) > 2 and all(map(is_number, rows[0].fields)):
            labels = _typed_labels(rows[0].fields, remarks)
        elif rows and rows[0].at(0).lower() == "*vertices":  # A Pajek partition.
            labels = _typed_labels(_read_column(table, True), remarks)
        elif all(len(row.fields) == 1 for row in rows):
            labels = _typed_labels(_read_column(table, header), remarks)
        else:
            labels = _read_named(table, column, header, remarks)
    note(describe(path), remarks)
    return labels


def _check_spaces(rows: list[Row]) -> None:
    if {1, 2} <= {len(row.fields) for row in rows} and not any(is_id(row.at(0)) for row in rows):
        raise ValueError(
            "it is not clear whether spaces part nodes from labels; use --delimiter space if they "
            "do, and --delimiter tab if each line is one label (delimiter=)"
        )


def _typed_labels(texts: list[str], remarks: list[str]) -> list[Hashable]:
    distinct = list(dict.fromkeys(texts))
    values: Sequence[Hashable] = whole_values(distinct) or merge_spellings(
        distinct, "label", remarks
    )
    return list(map(dict(zip(distinct, values, strict=True)).__getitem__, texts))


def _read_column(table: Table, header: bool | None) -> list[str]:
    if header is None and table.rows:
        first, *rest = (row.at(0) for row in table.rows)
        numbers_below = bool(rest) and all(map(is_id, rest)) and not is_id(first)
        header = numbers_below or (group_column([first]) is not None and first not in rest)
    labels, _, lines, widths, _ = _core.files.read_columns(
        table.text, table.dialect, bool(header), 0, 1
    )
    if not labels:
        raise ValueError("there are no labels in it")
    if widths.max() > 1:
        raise ValueError(f"line {lines[widths.argmax()]}: this row has more than one label")
    return labels


def _read_named(
    table: Table, column: str | int | None, header: bool | None, remarks: list[str]
) -> dict[Hashable, Hashable]:
    top, has_header = _find_header(table, column, header)
    titles = table.rows[top].fields if has_header else []
    body = table.rows[top + has_header :]
    if top:
        remarks.append(f"skipped {listing([row.line for row in table.rows[:top]], 'title line')}")
    if header is None and has_header and not _is_surely_header(table.rows[top], column):
        remarks.append(f"took {table.rows[top]} as a header (see --no-header)")
    width = len(titles) or max(2 + table.margin, len(body[0].fields))
    name_column, label_column = _find_columns(titles, width, table.margin, column)
    names, labels, lines, widths, comment = _core.files.read_columns(
        table.text, table.dialect, top + has_header, name_column, label_column
    )
    if widths.max(initial=0) > width:
        raise ValueError(
            f"line {lines[np.argmax(widths > width)]}: there are more than {width} fields; put "
            "names and labels that hold the separator in double quotes"
        )
    if comment > table.rows[0].line:
        remarks.append(f"took line {comment} as a comment (see --comments)")
    if "" in names:
        raise ValueError(f"line {lines[names.index('')]}: a label has no node")
    if header is None and not has_header:
        _check_first_row(body[0], labels)
    if not table.blank_separated:
        names, labels = unguarded(names), unguarded(labels)
    if n_empty := labels.count(""):
        kept = [row for row, label in enumerate(labels) if label]
        remarks.append(f"left out {counted(n_empty, 'node')} with no label")
        names, labels, lines = [names[r] for r in kept], [labels[r] for r in kept], lines[kept]
    if not labels:
        raise ValueError("there are no labels in it")
    return _by_name(whole_values(names) or names, _typed_labels(labels, remarks), lines)


def _by_name(
    names: Sequence[Hashable], labels: Sequence[Hashable], lines: NDArray[np.int64]
) -> dict[Hashable, Hashable]:
    by_name = dict(zip(names, labels, strict=True))
    if len(by_name) < len(names):
        for name, label, line in zip(names, labels, lines, strict=True):
            if by_name[name] != label:
                raise ValueError(
                    f"line {line}: node {quoted(name)} has the label {quoted(label)} here and "
                    f"{quoted(by_name[name])} further down"
                )
    return by_name


def _find_header(table: Table, column: str | int | None, header: bool | None) -> tuple[int, bool]:
    """The number of title rows, and whether a header follows them."""
    rows, top = table.rows, table.n_titles
    if header is not False:
        for index, row in enumerate(rows[:10]):
            if _is_surely_header(row, column):
                return index, True
            if is_id(row.filled[0]) and index >= top:
                break
        if header or _is_likely_header(rows[top], rows[top + 1 :], table.margin):
            return top, True
    # A first node that has no label is not a title.
    first_line = table.text.partition(b"\n")[0].rstrip(b"\r ")
    return 0 if first_line.endswith(table.dialect.separators.encode()) else top, False


def _is_surely_header(row: Row, column: str | int | None) -> bool:
    if isinstance(column, str):
        return key(column) in map(key, row.fields)
    group = group_column(row.fields)
    others = [title for index, title in enumerate(row.fields) if index != group]
    return group is not None and any(key(title) == node_stem(title) for title in others)


def _is_likely_header(row: Row, below: list[Row], margin: int) -> bool:
    if not row.at(margin):
        return True  # pandas and R give the names no title.
    label = row.at(margin + 1)
    if is_id(row.at(margin)) or any(label == other.at(margin + 1) for other in below):
        return False
    if key(row.at(margin)) == node_stem(row.at(margin)) or group_column([label]) is not None:
        return True
    return (len(below) > 1 and not any(map(is_id, row.filled))) and any(
        all(is_id(other.at(column)) for other in below) for column in range(len(row.fields))
    )


def _find_columns(
    titles: list[str], width: int, margin: int, column: str | int | None
) -> tuple[int, int]:
    """Those of the names and of the labels."""
    label = group_column(titles) if column is None else find_column(column, titles)
    others = [index for index in range(margin, width) if index != label]
    if not others or (label is not None and label >= width):
        raise ValueError(f"there must be a column of nodes and one of labels; {_CHOOSE_COLUMN}")
    titled = [index for index in others if titles and node_stem(titles[index])]
    if label is None and len(others) == 3 and titles and not titles[margin]:
        del others[0]  # The row numbers of pandas or R.
    name = titled[0] if titled and (label is not None or titled[0] in others) else others[0]
    if label is not None:
        return name, label
    others.remove(name)
    if len(others) != 1:
        shown = [titles[index] if titles else index + 1 for index in others]
        raise ValueError(
            f"the labels could be in {listing(shown, 'column')}; put names that hold the separator "
            f"in double quotes, or {_CHOOSE_COLUMN}"
        )
    return name, others[0]


def _check_first_row(first: Row, labels: list[str]) -> None:
    if len(labels) < 6 or any(map(is_id, first.filled)) or labels.count(labels[0]) > 1:
        return
    if sum(count == 1 for count in Counter(labels).values()) == 1:
        raise ValueError(
            f"{first} could be a header, as no other node has its label; {SETTLE_THE_HEADER}"
        )


def resolve_truth(graph: Graph, truth: PathLike, **options: Any) -> dict[Hashable, Hashable]:
    """Known labels by node name, from a node attribute or else a file; some nodes may have none.

    The keys are the graph's own names, in its order. `options` go to `read_labels`.
    """
    origin = describe(truth)
    remarks = []
    if isinstance(truth, str) and truth in graph.attributes:
        origin, labels = f"attribute {quoted(truth)}", list(graph.attributes[truth])
    elif truth != "-" and not os.path.exists(truth):
        known = listing(list(graph.attributes), "attribute", most=20)
        raise ValueError(
            f"{origin} is neither a file nor a node attribute; the graph has "
            + (f"the {known}" if graph.attributes else "no attributes")
        )
    elif isinstance(given := read_labels(truth, **options), list):
        if len(labels := given) != graph.n_nodes:
            raise ValueError(f"{origin} has {len(given):,} labels for {graph.n_nodes:,} nodes")
    else:
        _refuse_shift(graph, given, origin)
        labels = look_up(given, graph.names)
        if strangers := len(given) - (len(labels) - labels.count(None)):
            remarks.append(f"ignored {counted(strangers, 'node')} that the graph lacks")
    found = {
        name: label
        for name, label in zip(graph.names, labels, strict=True)
        if not is_missing(label)
    }
    if not found:
        raise ValueError(f"{origin} labels none of the graph's {listing(graph.names, 'node')}")
    if len(found) < graph.n_nodes:
        remarks.append(f"no label for {counted(graph.n_nodes - len(found), 'node')}")
    note(origin, remarks)
    return found


def _refuse_shift(graph: Graph, labels: Mapping[Hashable, Hashable], origin: str) -> None:
    names = graph.names
    if isinstance(names, range) and names.start in (0, 1) and len(labels) == len(names):
        other = 1 - names.start
        if all(name in labels for name in range(other, other + len(names))):
            raise ValueError(
                f"{origin} numbers the nodes from {other}, and the graph from {names.start}"
            )


def save_labels(path: PathLike, names: Sequence[Hashable], columns: Mapping[str, Any]) -> None:
    """Write a row for each node, atomically: its name under "node", then the given columns.

    The file is CSV, or tab-separated if it ends in .tsv or .txt, and gzipped if it ends in .gz.
    """
    separator = "\t" if format_suffix(path) in (".tsv", ".txt") else ","
    arrays = [np.asarray(values) for values in columns.values()]
    if any(array.shape != (len(names),) for array in arrays):
        raise ValueError(f"each column must have one value for each of the {len(names):,} nodes")
    if not isinstance(names, range):
        names = [as_field(text, separator) for text in name_texts(names)]

    def fields(values: NDArray[Any]) -> Iterator[str]:
        if values.dtype.kind in "iu":
            return map(str, values.tolist())
        if values.dtype.kind == "f":
            return map("{:.6g}".format, values.tolist())
        return ("" if is_missing(v) else as_field(str(v), separator) for v in values.tolist())

    def pieces() -> Iterator[str]:
        yield separator.join(as_field(title, separator) for title in ("node", *columns)) + "\n"
        for start in range(0, len(names), ROWS_AT_ONCE):
            part = slice(start, start + ROWS_AT_ONCE)
            cells = (map(str, names[part]), *(fields(array[part]) for array in arrays))
            yield "\n".join(map(separator.join, zip(*cells, strict=True))) + "\n"

    write_pieces(path, pieces())
