"""Text in rows and fields: finding its delimiter and looking at its first rows."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sbmkit import _core
from sbmkit._columns import may_name_ends, named_ends
from sbmkit._text import quoted

is_number = _core.files.is_number

_SAMPLE = 40
_BLANKS = " \t"
_ANY = " \t,;"
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": _BLANKS, " ": _BLANKS}
_HALF_A_QUOTED_NAME = re.compile(r'\s"(?:[^"]|"")*$')


class Row(NamedTuple):
    line: int
    fields: list[str]

    def at(self, column: int) -> str:
        return self.fields[column] if column < len(self.fields) else ""

    @property
    def filled(self) -> list[str]:
        return [field for field in self.fields if field]

    def __str__(self) -> str:
        return f"line {self.line} ({quoted(', '.join(self.filled[:4]))})"


@dataclass(frozen=True)
class Table:
    text: bytes
    dialect: _core.files.Dialect
    rows: list[Row]
    """The first few."""

    @property
    def blank_separated(self) -> bool:
        return " " in self.dialect.separators

    @cached_property
    def margin(self) -> int:
        """The number of empty columns to the left of the table."""
        if self.rows and self.rows[0].fields[0]:
            return 0
        return min((row.fields.index(row.filled[0]) for row in self.rows), default=0)

    @property
    def n_titles(self) -> int:
        """The number of rows of a single text that stand above wider rows."""
        for index, row in enumerate(self.rows):
            if len(row.filled) > 1:
                return index
            if is_number(row.filled[0]):
                break
        return 0

    def count_rows(self, limit: int) -> int:
        return _core.files.count_rows(self.text, self.dialect, limit)


def open_table(text: bytes, delimiter: str | None, comments: str) -> Table:
    if not isinstance(comments, str) or not re.fullmatch(r"[!#-~]*", comments):
        raise ValueError(f"comments must be marks such as '#%', not {comments!r}")

    def split_by(separators: str) -> Table:
        dialect = _core.files.Dialect(separators, comments)
        rows = _core.files.first_rows(text, dialect, _SAMPLE)
        return Table(text, dialect, [Row(*row) for row in rows])

    if delimiter is not None:
        if delimiter not in _NAMED_DELIMITERS and not re.fullmatch(r"[\t!#-/:-~]", delimiter):
            raise ValueError(f"the delimiter must be one mark, 'tab' or 'space', not {delimiter!r}")
        return split_by(_NAMED_DELIMITERS.get(delimiter, delimiter))

    blanks = split_by(_BLANKS)
    unquoted = re.sub(rb'"[^"]*"', b"", text[: 1 << 16])
    candidates = [split_by(mark) for mark in "\t;,|" if mark.encode() in unquoted]
    headed = [table for table in candidates if any(map(_is_header, table.rows))]
    best = max(headed or candidates, key=_rows_split, default=blanks)
    if not headed and (
        2 * _rows_split(best) <= len(best.rows) - best.n_titles
        or (best.dialect.separators == "," and _commas_are_in_weights(blanks))
    ):
        best = blanks
    # Typed files mix their separators, and some published ones do so far below the sample.
    if best.dialect.separators == "\t" and all(
        row == other and all(map(is_number, row.fields[:3]))
        for row, other in zip(best.rows, blanks.rows, strict=False)
    ):
        has_empty_cells = b"\t\t" in text or b"\n\t" in text or b"\r\t" in text
        return best if has_empty_cells else blanks
    if unsplit := [row.fields[0] for row in best.rows if len(row.fields) == 1]:
        if any(re.fullmatch(r"\d+[\s,;]+\d+([\s,;][\d\s,;.]*)?", field) for field in unsplit):
            return split_by(_ANY)
        if best.dialect.separators == "\t" and len({len(row.fields) for row in blanks.rows}) == 1:
            return blanks
    return best


def _is_header(row: Row) -> bool:
    return (
        may_name_ends("".join(row.fields))
        and _is_split(row)
        and named_ends(row.fields[:_SAMPLE]) is not None
    )


def _is_split(row: Row) -> bool:
    """False also where the delimiter only pads another one, or cuts a quoted name in two."""
    return (
        len(row.fields) > 1
        and not row.fields[0].endswith((",", ";"))
        and not any(_HALF_A_QUOTED_NAME.search(field) for field in row.fields[:2])
    )


def _rows_split(table: Table) -> int:
    return sum(map(_is_split, table.rows))


def _commas_are_in_weights(blanks: Table) -> bool:
    """True for "a b 0,5" and for networkx's "a b {'weight': 1, 'since': 2}"."""
    return bool(blanks.rows) and all(
        (is_number(row.at(2)) or row.at(2).startswith("{")) and "," not in row.at(0) + row.at(1)
        for row in blanks.rows
    )
