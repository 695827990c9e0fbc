"""Text in rows and fields: finding its delimiter and looking at its first rows."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from sbmkit import _core
from sbmkit._columns import may_name_ends, named_ends
from sbmkit._options import Options, Unsettled
from sbmkit._progress import Progress
from sbmkit._text import quoted

is_number = _core.files.is_number

NO_NUMBER = ("na", "n/a", "#n/a", "nan", "<na>", "null", "none")

_SAMPLE = 40
_OPENING = 1 << 16
_BLANKS = " \t"
_ANY = " \t,;"
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": _BLANKS, " ": _BLANKS}
_COMMENT_MARKS = re.compile(r"[!#-~]*")
_PAIR_OF_NUMBERS = re.compile(r"\d+[\s,;]+\d+([\s,;][\d\s,;.]*)?")
_HALF_A_QUOTED_NAME = re.compile(r'\s"(?:[^"]|"")*$')


@dataclass(slots=True)
class Row:
    line: int
    fields: list[str]

    def at(self, column: int) -> str:
        return self.fields[column] if column < len(self.fields) else ""

    @property
    def filled(self) -> list[str]:
        return self.fields if all(self.fields) else list(filter(None, self.fields))

    def __str__(self) -> str:
        return f"line {self.line} ({quoted(', '.join(self.filled[:4]))})"


class Table:
    """A text as one choice of separators splits it, judged by its first rows."""

    def __init__(self, text: bytes, separators: str, comments: str) -> None:
        self.text, self.separators, self.comments = text, separators, comments
        self.blank_separated = " " in separators
        self.dialect = _core.files.Dialect(separators, comments, ".")
        lines, self.cells = _core.files.first_rows(text, self.dialect, _SAMPLE)
        self.rows = list(map(Row, lines, self.cells, strict=False))
        self.widths = set(map(len, self.cells))

    def opening(self) -> bytes:
        """The comments at the top, however long, and enough after them to hold the first rows."""
        start = 0
        while start < len(self.text) and self.text[start] in self.comments.encode():
            start = self.text.find(b"\n", start) + 1 or len(self.text)
        return self.text[: start + _OPENING]

    def may_name_ends(self) -> bool:
        """A quick look for a header, which spares `named_ends` most rows of data."""
        return may_name_ends(" ".join(map(" ".join, self.cells)))

    def has_named_ends(self) -> bool:
        return self.may_name_ends() and any(
            _is_split(row) and named_ends(row[:_SAMPLE]) for row in self.cells
        )

    @property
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

    def read_numbers(
        self, parse: Callable[..., _core.files.ListedEdges], options: Options, *places: object
    ) -> _core.files.ListedEdges:
        """What `parse` finds with the one decimal mark that makes sense of all the numbers."""

        def read(mark: str) -> _core.files.ListedEdges:
            dialect = _core.files.Dialect(self.separators, self.comments, mark)
            with Progress("Reading") as progress:
                return parse(self.text, dialect, *places, progress)

        if options.decimal is not None:
            return read(options.decimal)
        try:
            listed = read(".")
        except _core.files.NotANumber as with_points:
            try:
                return read(",")
            except _core.files.NotANumber as with_commas:
                if with_commas.args == with_points.args:
                    raise
                both = f"{with_points}, and with decimal commas, {with_commas}"
                raise _core.files.NotANumber(both) from None
        # Where commas part the fields, they are not the decimal mark.
        if listed.grouped and self.separators != "," and options.weight is not False:
            with suppress(_core.files.NotANumber):
                read(",")
                raise Unsettled("the commas in numbers could mark thousands or decimals", "decimal")
        return listed


def open_table(text: bytes, delimiter: str | None, comments: str) -> Table:
    if not isinstance(comments, str) or not _COMMENT_MARKS.fullmatch(comments):
        raise ValueError(f"comments must be marks such as '#%', not {comments!r}")
    if delimiter is not None:
        if delimiter not in _NAMED_DELIMITERS and not re.fullmatch(r"[\t!#-/:-~]", delimiter):
            raise ValueError(f"the delimiter must be one mark, 'tab' or 'space', not {delimiter!r}")
        return Table(text, _NAMED_DELIMITERS.get(delimiter, delimiter), comments)

    blanks = Table(text, _BLANKS, comments)
    best = _best_mark(blanks) or blanks
    # Typed files mix their separators, and some published ones do so far below the sample.
    if (
        best.separators == "\t"
        and best.cells == blanks.cells
        and all(is_number(field) for row in best.cells for field in row[:3])
    ):
        return best if _has_empty_cells(text) else blanks
    if 1 in best.widths:
        if any(len(row) == 1 and _PAIR_OF_NUMBERS.fullmatch(row[0]) for row in best.cells):
            return Table(text, _ANY, comments)
        if best.separators == "\t" and len(blanks.widths) == 1:
            return blanks
    return best


def _best_mark(blanks: Table) -> Table | None:
    """The table as split by tabs, semicolons, commas or bars, if one of them suits it."""
    opening = blanks.opening()
    if b'"' in opening:
        opening = re.sub(rb'"[^"]*"', b"", opening)
    marks = [chr(mark) for mark in b"\t;,|" if mark in opening]
    tables = [Table(blanks.text, mark, blanks.comments) for mark in marks]
    if not (tables := [table for table in tables if table.widths - {1}]):
        return None
    if headed := list(filter(Table.has_named_ends, tables)):
        return headed[0] if len(headed) == 1 else max(headed, key=_rows_split)
    n_split, best = max(((_rows_split(table), table) for table in tables), key=itemgetter(0))
    half = (len(best.rows) - best.n_titles) / 2
    if n_split <= half and n_split + _rows_left_open(best) <= half:
        return None
    return None if best.separators == "," and _commas_are_in_weights(blanks) else best


def _has_empty_cells(text: bytes) -> bool:
    """Whether a tab follows another one, or starts a line."""
    codes = np.frombuffer(text, dtype=np.uint8)
    return bool(((codes[1:] == ord("\t")) & (codes[:-1] <= ord("\r"))).any())


def _is_split(row: list[str]) -> bool:
    """False also where the delimiter only pads another one, or cuts a quoted name in two."""
    return (
        len(row) > 1
        and not row[0].endswith((",", ";"))
        and not ('"' in row[0] + row[1] and any(map(_HALF_A_QUOTED_NAME.search, row[:2])))
    )


def _rows_split(table: Table) -> int:
    return sum(map(_is_split, table.cells))


def _rows_left_open(table: Table) -> int:
    """Those such as "Ann,", whose empty second field the reader leaves out."""
    lines = dict(enumerate(table.opening().splitlines(), 1))
    mark = table.separators.encode()
    return sum(lines.get(row.line, b"").endswith(mark) for row in table.rows if not row.at(1))


def _commas_are_in_weights(blanks: Table) -> bool:
    """True for "a b 0,5" and for networkx's "a b {'weight': 1, 'since': 2}"."""
    return bool(blanks.rows) and all(
        (is_number(row.at(2)) or row.at(2).startswith("{")) and "," not in row.at(0) + row.at(1)
        for row in blanks.rows
    )
