"""What the rules for tables work on, whether the table is text, a workbook or a DataFrame."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats
from sbmkit._options import Unsettled
from sbmkit._text import quoted
from sbmkit._values import objects

type Codes = NDArray[np.int32]

is_number = _core.files.is_number

NO_NUMBER = ("na", "n/a", "#n/a", "nan", "<na>", "null", "none")
SAMPLE = 40
EMPTY = ~0
FIRST_REAL = -(1 << 31)

_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))")  # It cannot mark thousands.
_SPELLED = {"yes": 1, "true": 1, "no": 0, "false": 0} | dict.fromkeys(("", *NO_NUMBER), np.nan)


def is_id(text: str) -> bool:
    """Whether a field is a number that loses nothing when read as one, unlike 007."""
    return is_number(text) and not (text[0] == "0" and text[1:2].isdecimal())


def is_word(text: str) -> bool:
    """Whether a field is neither a number, an answer of yes or no, nor missing."""
    return not is_number(text) and text.casefold() not in _SPELLED


@dataclass(slots=True)
class Row:
    line: int
    fields: list[str]

    def at(self, column: int) -> str:
        return self.fields[column] if column < len(self.fields) else ""

    @property
    def filled(self) -> list[str]:
        return self.fields if all(self.fields) else list(filter(None, self.fields)) or [""]

    def __str__(self) -> str:
        return f"line {self.line} ({quoted(', '.join(self.filled[:4]))})"


class Table(ABC):
    """Its layout is judged by its first rows. Empty rows do not count."""

    rows: list[Row]
    text = b""
    separators = ","
    comments = ""
    blank_separated = False
    is_typed = False
    """Whether it is a DataFrame, whose values have types and whose blank cells are NA."""
    titles: Sequence[Any] = ()
    """Those of a DataFrame, which are its first row."""
    key_place: int | None = None
    """The column of layers or times, which a DataFrame need not code."""

    @abstractmethod
    def scan(self, limit: int = 2**62) -> tuple[int, int, int]:
        """Of the first rows: their number, their greatest width, and the line of the last."""

    @abstractmethod
    def _cells(self, top: int, holds_names: list[bool], decimal: str) -> Cells: ...

    def commented_titles(self) -> Row | None:
        return None

    def values(self, cells: Cells, place: int) -> NDArray[Any]:
        """A column as integers, reals or texts."""
        codes = cells.codes[:, place]
        if codes.min(initial=0) >= 0:
            return codes.astype(np.int64)
        if codes.max() >= 0 or codes.min() < -len(cells.words):
            values, is_text = cells.numbers(codes)
            if not is_text.any():
                return values
            return objects([text or None for text in cells.texts(codes)])
        return objects([None, *cells.words[1:]])[~codes]

    def read(self, top: int, width: int, names: Collection[int], decimal: str | None) -> Cells:
        """The rows from `top` on. The decimal mark is the one that makes sense of more numbers."""
        holds_names = [column in names for column in range(width)]
        if decimal is None and len(names) < width and self.separators != ",":
            lasts = [row.fields[-1] for row in self.rows[top:] if len(row.fields) - 1 not in names]
            decimal = "," if any(map(_DECIMAL_COMMA.fullmatch, lasts)) else None
        cells = self._cells(top, holds_names, decimal or ".")
        if decimal is None and len(names) < width and cells.numbers_with(","):
            other = self._cells(top, holds_names, ",")
            with_points, with_commas = cells.n_misfits(), other.n_misfits()
            # Where commas part the fields, they mark no decimals unless they must.
            cells.decimal_in_doubt = with_points == with_commas == 0 and self.separators != ","
            return other if with_commas < with_points else cells
        return cells


@dataclass
class Cells:
    """A code from 0 up is that number; ~k is `words[k]`, and FIRST_REAL + k is `reals[k]`."""

    table: Table
    top: int
    decimal: str
    codes: Codes
    words: list[str]
    """The first is "", for EMPTY."""
    reals: Floats
    doubtful_comment: int = 0
    """The line of the first comment that could as well be a row."""
    given_names: list[Any] = field(default_factory=list)
    """The distinct values in a DataFrame's columns of names."""
    kept: NDArray[np.intp] | None = None
    """The places that the rows had, once some are dropped."""
    decimal_in_doubt: bool = False

    def drop(self, rows: NDArray[np.intp] | list[int]) -> None:
        places = np.arange(len(self.codes)) if self.kept is None else self.kept
        self.kept, self.codes = np.delete(places, rows), np.delete(self.codes, rows, axis=0)

    def line(self, row: int) -> int:
        return self.table.scan(self.top + int(row if self.kept is None else self.kept[row]) + 1)[2]

    def numbers_with(self, mark: str) -> list[str]:
        if mark not in "".join(self.words):
            return []
        return [word for word in self.words if mark in word and is_number(word)]

    def n_misfits(self) -> int:
        marked = [*self.numbers_with(","), *self.numbers_with(".")]
        return int(np.isnan(_core.files.numbers_of(marked, self.decimal)).sum())

    @cached_property
    def _meanings(self) -> tuple[Floats, NDArray[np.bool_]]:
        values = _core.files.numbers_of(self.words, self.decimal)
        is_text = np.isnan(values)
        for place, word in enumerate(self.words):
            if len(word) < 6 and word.casefold() in _SPELLED:
                values[place], is_text[place] = _SPELLED[word.casefold()], False
        return values, is_text

    def numbers(self, codes: Codes) -> tuple[Floats, NDArray[np.bool_]]:
        """The value of each cell or NaN, and whether it holds a word."""
        codes, is_text = np.ascontiguousarray(codes), np.zeros(codes.shape, dtype=bool)
        values = codes.astype(np.float64)
        if codes.min(initial=0) < 0:
            if (is_real := codes < -len(self.words)).any():
                np.copyto(values, self.reals.take(codes - FIRST_REAL, mode="clip"), where=is_real)
            if (spelled := (codes < 0) ^ is_real).any():
                values[spelled], is_text[spelled] = (of[~codes[spelled]] for of in self._meanings)
        return values, is_text

    def texts(self, codes: Codes) -> list[str]:
        if 8 * len(codes) > len(self.words) and -len(self.words) <= codes.min() <= codes.max() < 0:
            return objects(self.words).take(~codes).tolist()
        return list(map(self._text, codes.tolist()))

    def _text(self, code: int) -> str:
        if code < -len(self.words):
            return f"{self.reals[code - FIRST_REAL]:.15g}"
        return str(code) if code >= 0 else self.words[~code]

    def refuse_doubtful_decimals(self, codes: Codes) -> None:
        marked = set(self.numbers_with(",")) if self.decimal_in_doubt else set()
        if marked and (marked := marked.intersection(self.texts(codes))):
            raise Unsettled(
                f"the comma in {quoted(min(marked))} could mark thousands or decimals",
                ("for thousands", {"decimal": "."}),
                ("for decimals", {"decimal": ","}),
            )
