"""Reading the group of each node, and other tables of nodes."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from sbmkit._columns import counts_from_one, find_column, group_column, key, node_stem
from sbmkit._notes import note
from sbmkit._options import Options, Unsettled
from sbmkit._text import counted, listing, quoted
from sbmkit.files.columns import Column
from sbmkit.files.header import AS_DATA, AS_HEADER, Header, find_header
from sbmkit.files.names import merge_spellings, unguarded, whole_values
from sbmkit.files.output import PathLike
from sbmkit.files.source import describe, errors_naming, read_node_source
from sbmkit.files.table import NO_NUMBER, Cells, Row, Table, is_id, is_number, is_word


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
    with errors_naming(describe(path)):
        options = Options(delimiter=delimiter, comments=comments, encoding=encoding)
        table = read_node_source(path, options)
        rows = table.rows
        if table.blank_separated and delimiter is None:
            _check_spaces(rows[1:])
        labels: dict[Hashable, Hashable] | list[Hashable]
        if len(rows) == 1 and len(rows[0].fields) > 2 and all(map(is_number, rows[0].fields)):
            labels = _typed_labels(rows[0].fields, remarks)
        elif all(len(row.fields) == 1 or row.at(0).lower() == "*vertices" for row in rows):
            labels = _typed_labels(_read_column(table, header), remarks)
        else:
            labels = _read_named(table, column, header, remarks)
        if not labels:
            raise ValueError("there are no labels in it")
    note(describe(path), remarks)
    return labels


def read_node_table(table: Table, decimal: str | None) -> dict[str, list[Any]]:
    """The columns of a table with a header, by title; None for an empty cell."""
    header = _find_header(table, None, None)
    header = header if header.titles else _find_header(table, None, True)
    titles, body = header.titles, table.rows[header.top :]
    if not body:
        raise ValueError("a table of nodes needs a header, and a row for each node")
    places = range(header.margin, len(titles))
    if len({titles[place] for place in places}) < len(places):
        raise ValueError("the columns must have titles that all differ")
    # Among words, or beside an id such as 007, a number must keep its spelling.
    filled = [(c, row.at(c)) for row in body for c in places if row.at(c)]
    ids = {c for c, cell in filled if not is_id(cell) and cell.casefold() not in NO_NUMBER}
    cells = table.read(header.top, len(titles), ids, decimal)
    columns = {titles[place]: _typed_labels(_fields(cells, place), []) for place in places}
    for place in set(places) - ids:
        texts = [value for value in columns[titles[place]] if isinstance(value, str)]
        if any(map(is_number, texts)) and not any(map(is_word, texts)):
            numbers = Column(cells, place, titles).weights().tolist()
            columns[titles[place]] = [None if value != value else value for value in numbers]
    return columns


def _fields(cells: Cells, place: int) -> list[Any]:
    """Integers if all are small whole numbers, and otherwise texts."""
    codes = cells.codes[:, place]
    if codes.min(initial=0) >= 0:
        return codes.tolist()
    return cells.texts(codes) if cells.table.blank_separated else unguarded(cells.texts(codes))


def _check_spaces(rows: list[Row]) -> None:
    if {1, 2} <= {len(row.fields) for row in rows} and not any(is_id(row.at(0)) for row in rows):
        raise Unsettled(
            "it is not clear whether spaces part nodes from labels",
            ("if they do", {"delimiter": "space"}),
            ("if each line is one label", {"delimiter": "tab"}),
        )


def _are_texts(column: list[Any]) -> bool:
    """False for a column that the reader has already turned into integers."""
    return bool(column) and isinstance(column[0], str)


def _typed_labels(texts: list[Any], remarks: list[str]) -> list[Hashable]:
    """None for an empty label, and for NA or the like where all the others are numbers."""
    if not _are_texts(texts):
        return texts
    distinct = list(filter(None, dict.fromkeys(texts)))
    known = [text for text in distinct if text.casefold() not in NO_NUMBER]
    values: Sequence[Hashable] | None = whole_values(known)
    if not values:
        known, values = distinct, merge_spellings(distinct, "label", remarks)
    labels = list(map(dict(zip(known, values, strict=True)).get, texts))
    if n_missing := labels.count(None):
        remarks.append(f"left out {counted(n_missing, 'node')} with no label")
    return labels


def _read_column(table: Table, header: bool | None) -> list[Any]:
    """Under a title or Pajek's *Vertices, if the first row is unlike the others."""
    if header is None and table.rows:
        first, *rest = (row.at(0) for row in table.rows)
        is_title = group_column([first]) is not None or (rest and not any(map(is_word, rest)))
        header = bool(is_title) and is_word(first) and first not in rest
    return _fields(table.read(bool(header), 1, [0], "."), 0)


def _read_named(
    table: Table, column: str | int | None, header: bool | None, remarks: list[str]
) -> dict[Hashable, Hashable]:
    found = _find_header(table, column, header)
    titles, margin = found.titles, found.margin
    remarks += found.remarks
    width = len(titles) or max(2 + margin, len(table.rows[found.top].fields))
    chosen = _find_columns(titles, width, margin, column)
    cells = table.read(found.top, width, chosen, ".")
    names, labels = (_fields(cells, place) for place in chosen)
    if (comment := cells.doubtful_comment) > table.rows[0].line:
        remarks.append(f"took line {comment} as a comment (see --comments)")
    if _are_texts(names) and "" in names:
        raise ValueError(f"line {cells.line(names.index(''))}: a label has no node")
    if _are_texts(labels) and None in (labels := _typed_labels(labels, remarks)):
        cells.drop([row for row, label in enumerate(labels) if label is None])
        names, labels = _fields(cells, chosen[0]), [label for label in labels if label is not None]
    if header is None and not titles and len(labels) >= 6:
        first, counts = Row(cells.line(0), [str(names[0]), str(labels[0])]), Counter(labels)
        unique = [label for label in counts if counts[label] == 1]
        if unique == labels[:1] and not any(map(is_id, first.fields)):
            cause = f"{first} could be a header, as no other node has its label"
            raise Unsettled(cause, AS_HEADER, AS_DATA)
    if _are_texts(names):
        names = whole_values(names) or names
    by_name = dict(zip(names, labels, strict=True))
    for row, name in enumerate(names if len(by_name) < len(names) else ()):
        if by_name[name] != labels[row]:
            raise ValueError(
                f"line {cells.line(row)}: node {quoted(name)} has the label {quoted(labels[row])} "
                f"here and {quoted(by_name[name])} further down"
            )
    return by_name


def _find_header(table: Table, column: str | int | None, header: bool | None) -> Header:
    def names_column(title: str) -> bool:
        return key(title) == node_stem(title)

    def is_sure(row: list[str]) -> bool:
        if isinstance(column, str):
            return key(column) in map(key, row)
        group = group_column(row)
        return group is not None and any(map(names_column, row[:group] + row[group + 1 :]))

    def is_likely(row: list[str]) -> bool:
        has_nodes = names_column(row[0]) or key(row[0]) == "index" or counts_from_one(row)
        return has_nodes or group_column(row[1:2]) is not None

    return find_header(table, header, is_sure, is_likely)


def _find_columns(
    titles: list[str], width: int, margin: int, column: str | int | None
) -> tuple[int, int]:
    """Those of the names and of the labels."""
    label = group_column(titles) if column is None else find_column(column, titles)
    others = [index for index in range(margin, width) if index != label]
    if not others or (label is not None and label >= width):
        raise ValueError("there must be a column of nodes and one of labels")
    titled = [index for index in others if titles and node_stem(titles[index])]
    if label is None and len(others) == 3 and titles and not titles[margin]:
        del others[0]  # The row numbers of pandas or R.
    name = titled[0] if titled and (label is not None or titled[0] in others) else others[0]
    if label is not None:
        return name, label
    others.remove(name)
    if len(others) != 1:
        shown = [titles[index] if titles else index + 1 for index in others]
        raise Unsettled(
            f"the labels could be in {listing(shown, 'column')}, unless a name that holds the "
            "separator lacks its double quotes",
            *((f"for {quoted(name)}", {"column": name}) for name in shown[:8]),
        )
    return name, others[0]
