"""Text in rows and fields, and finding the mark that separates them."""

import re
from itertools import dropwhile, islice

import numpy as np

from sbmkit import _core
from sbmkit._progress import Progress
from sbmkit.files.table import SAMPLE, Cells, Row, Table, is_number

_OPENING = 1 << 14
_BLANKS = " \t"
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": _BLANKS, " ": _BLANKS}
_COMMENT_MARKS = re.compile(r"[!#-~]*")
# Rows that the chosen mark, shown as a line break, has failed to split into their numbers.
_UNSPLIT = re.compile(r"\d+[,;]\d+([ ,;][\d ,;.]*)?|(\d+\n)?\d+[ \t]+\d[\d\s,.]*")
# Quoted names, networkx's dictionaries, the weight in "a b 0,5", and tabs that pad another mark.
_NO_SEPARATORS = re.compile(
    rb'"[^"]*"|{\'.*}|(?m:^[^\s,]+[ \t]+[^\s,]+[ \t]+[-\d.]+,\d+)|(?<=[,;])\t'
)


class TextTable(Table):
    def __init__(self, text: bytes, separators: str, comments: str) -> None:
        self.text, self.separators, self.comments = text, separators, comments
        self.blank_separated = " " in separators
        self._dialect = _core.files.Dialect(separators, comments, ".")
        lines, self.sample = _core.files.first_rows(text, self._dialect, SAMPLE)
        self.rows = list(map(Row, lines, self.sample, strict=False))

    def scan(self, limit: int = 2**62) -> tuple[int, int, int]:
        return _core.files.scan_rows(self.text, self._dialect, limit)

    def _cells(self, top: int, holds_names: list[bool], decimal: str) -> Cells:
        dialect = _core.files.Dialect(self.separators, self.comments, decimal)
        with Progress("Reading") as progress:
            found = _core.files.read_cells(self.text, dialect, top, holds_names, progress)
        return Cells(self, top, decimal, found[0].reshape(-1, len(holds_names)), *found[1:])

    def commented_titles(self) -> Row | None:
        """The comment just above the first row, if it has a word for each column."""
        if not self.rows or (line := self.rows[0].line - 1) < 1:
            return None
        lines = _opening(self.text, self.comments).splitlines()[line - 1 : line] or [b""]
        above = TextTable(lines[0].lstrip(self.comments.encode()), self.separators, "").sample
        fits = above and len(above[0]) == max(map(len, self.sample))
        return Row(line, above[0]) if fits and not any(map(is_number, above[0])) else None


def _opening(text: bytes, comments: str) -> bytes:
    """The comments at the top, however long, and enough after them to hold the first rows."""
    start = 0
    while start < len(text) and text[start] in comments.encode():
        start = text.find(b"\n", start) + 1 or len(text)
    return text[: start + _OPENING]


def open_table(text: bytes, delimiter: str | None, comments: str) -> TextTable:
    """Split at the mark that parts most rows, or else at blanks. Numbers are parted by any."""
    if not isinstance(comments, str) or not _COMMENT_MARKS.fullmatch(comments):
        raise ValueError(f"comments must be marks such as '#%', not {comments!r}")
    if delimiter is not None:
        if delimiter not in _NAMED_DELIMITERS and not re.fullmatch(r"[\t!#-/:-~]", delimiter):
            raise ValueError(f"the delimiter must be one mark, 'tab' or 'space', not {delimiter!r}")
        return TextTable(text, _NAMED_DELIMITERS.get(delimiter, delimiter), comments)

    opening = _opening(text, comments)
    if not (marks := [mark for mark in b"\t;,|" if mark in opening]):
        return TextTable(text, _BLANKS, comments)
    table = TextTable(text, _likeliest(marks, opening, comments), comments)
    if any(_UNSPLIT.fullmatch("\n".join(row)) for row in table.sample):
        return TextTable(text, " \t,;", comments)
    # Files that were typed or joined mix tabs with spaces, perhaps far below the first rows.
    if table.separators == "\t":
        are_numbers = all(is_number(cell) for row in table.sample for cell in row[:3])
        has_spaces = are_numbers and b" " in text
        if 1 in map(len, table.sample) or (has_spaces and not _has_empty_cells(text)):
            blanks = TextTable(text, _BLANKS, comments)
            return blanks if len(set(map(len, blanks.sample))) == 1 else table
    return table


def _likeliest(marks: list[int], opening: bytes, comments: str) -> str:
    is_row = re.compile(rb"\s*+[^\s%b]" % re.escape(comments).encode()).match
    lines = dropwhile(lambda line: not is_row(line), opening.splitlines())
    bare = _NO_SEPARATORS.sub(b"_", b"\n".join(islice(lines, SAMPLE)))
    rows = list(filter(is_row, bare.splitlines()))
    lower = rows[len(rows) // 2 :]  # Captions stand at the top, so these count first.
    counts = {m: [sum(m in row for row in part) for part in (lower, rows)] for m in marks}
    best = max(marks, key=counts.__getitem__)
    return chr(best) if 2 * counts[best][0] >= len(lower) > 0 else _BLANKS


def _has_empty_cells(text: bytes) -> bool:
    """Whether a tab follows another one, or starts a line."""
    codes = np.frombuffer(text, dtype=np.uint8)
    return bool(((codes[1:] == ord("\t")) & (codes[:-1] <= ord("\r"))).any())
