"""Tables of pandas, Polars and Arrow, which go in by column."""

import io
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._columns import known_ends, weight_columns
from sbmkit._text import printable
from sbmkit._values import is_missing, objects
from sbmkit.files.table import EMPTY, FIRST_REAL, SAMPLE, Cells, Row, Table

# What pandas calls a column that has no title in its file.
UNTITLED = re.compile(r"Unnamed: [\d.]+")
_CODES_END = 10**9


class FrameTable(Table):
    """Its rows have the lines that they would in its CSV file, unless `lines` gives others."""

    def __init__(self, frame: Any, lines: list[int] | None = None) -> None:
        _core.graphs.require_memory(40.0 * frame.size, "this table")
        self.is_typed = lines is None
        titles = ["" if UNTITLED.fullmatch(str(title)) else title for title in frame.columns]
        self.titles = [] if is_untitled(frame) or not any(map(_text, titles)) else titles
        filled = frame.notna().to_numpy().any(axis=1)
        for row in np.flatnonzero(frame.iloc[:, :1].eq("").any(axis=1)):
            filled[row] = any(map(_text, frame.iloc[row]))
        filled |= self.is_typed and len(frame) == frame.shape[1]  # A matrix's row may be NA.
        self.frame = frame if filled.all() else frame[filled]
        self._lines: Any = lines or np.flatnonzero(filled) + 1 + bool(self.titles)
        n_shown = SAMPLE if frame.shape[1] <= SAMPLE else 8  # Spelling out wide rows is slow.
        head = self.frame.iloc[:n_shown].to_numpy(dtype=object).tolist()
        self.rows = [_row(1, titles)] * bool(self.titles)
        self.rows += [_row(int(self._lines[row]), values) for row, values in enumerate(head)]

    def scan(self, limit: int = 2**62) -> tuple[int, int, int]:
        count = min(limit - bool(self.titles), len(self.frame))
        line = int(self._lines[count - 1]) if count > 0 else 1
        return count + bool(self.titles), self.frame.shape[1], line

    def values(self, cells: Cells, place: int) -> NDArray[Any]:
        if not self.is_typed:
            return super().values(cells, place)
        rows = slice(None) if cells.kept is None else cells.kept
        column = self._body(cells.top).iloc[rows, place]
        # NumPy's arrays have no time zones or categories.
        is_special = place == self.key_place and not isinstance(column.dtype, np.dtype)
        return column.array if is_special else column.to_numpy(copy=True)

    def _body(self, top: int) -> Any:
        """The frame from that row of the table on."""
        if top or not self.titles:
            return self.frame.iloc[top - bool(self.titles) :]
        rows = [self.titles, *self.frame.to_numpy(dtype=object).tolist()]
        return type(self.frame)(rows, dtype=object)

    def _cells(self, top: int, holds_names: list[bool], decimal: str) -> Cells:
        frame = self._body(top)
        width = max(len(holds_names), frame.shape[1])
        names = np.pad(holds_names, (0, width - len(holds_names)))
        codes = np.full((len(frame), width), EMPTY, dtype=np.int32)
        # Columns of numbers go in together, unless a double could change a name or a long id.
        places = np.flatnonzero([kind.kind in "biuf" for kind in frame.dtypes])
        block = frame.iloc[:, places].to_numpy(np.float64, na_value=np.nan)
        plain = (block >= 0) & (block < _CODES_END) & (block == np.floor(block))
        real = ~plain & ~np.isnan(block)
        is_exact = ~(real & (names[places] | (abs(block) >= 2**53))).any(axis=0)
        numbers = np.where(plain, block, EMPTY).astype(np.int32)
        numbers[real] = FIRST_REAL + np.arange(np.count_nonzero(real))
        codes[:, places] = numbers
        cells = Cells(self, top, decimal, codes, [], block[real])
        cells.given_names = [0] * bool(names[places].any())  # One number stands for all.

        known = {"": EMPTY}
        done = places[is_exact].tolist() + [self.key_place] * self.is_typed
        for place in sorted(set(range(frame.shape[1])).difference(done)):
            rows, distinct = _factorize(frame.iloc[:, place])
            mark = "." if names[place] else decimal
            texts = (_text(value, mark) for value in distinct)
            found = [int(t) if _is_code(t) else known.setdefault(t, ~len(known)) for t in texts]
            codes[:, place] = np.array([*found, EMPTY], dtype=np.int32)[rows]
            cells.given_names += distinct * bool(names[place])
        cells.words = list(known)
        if len(beyond := np.flatnonzero((codes[:, len(holds_names) :] != EMPTY).any(axis=1))):
            line = cells.line(int(beyond[0]))
            raise _core.files.ExtraFields(f"line {line}: there are over {len(holds_names)} fields")
        cells.codes = np.ascontiguousarray(codes[:, : len(holds_names)])
        return cells


def _row(line: int, values: list[Any]) -> Row:
    fields = list(map(_text, values))
    while len(fields) > 1 and not fields[-1]:
        fields.pop()
    return Row(line, fields)


def _text(value: Any, decimal: str = ".") -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list | set | np.ndarray):  # As a cell of nominations is written.
        return ", ".join(map(_text, value))
    if is_missing(value):
        return ""
    if isinstance(value, float | np.floating):
        real = float(value)
        is_whole = abs(real) < 2**53 and real.is_integer()
        return str(int(real)) if is_whole else str(real).replace(".", decimal)
    return str(int(value) if isinstance(value, int | np.bool_) else value)


def _is_code(text: str) -> bool:
    return text.isdecimal() and len(text) < 10 and text == str(int(text))


def _factorize(column: Any) -> tuple[NDArray[np.intp], list[Any]]:
    try:
        rows, distinct = column.factorize()
    except TypeError, NotImplementedError:  # Lists cannot be hashed.
        return np.arange(len(column)), column.tolist()
    return rows, distinct.tolist()


def with_labels(frame: Any) -> Any:
    """The frame with its index as the first columns, unless that only numbers the rows."""
    index = frame.index
    if frame.columns.nlevels > 1:
        raise ValueError("the table has several rows of titles; keep one")
    if index.nlevels > 1:
        return frame.reset_index(allow_duplicates=True)
    if index.name is None and index.dtype.kind in "iu":
        # Beside titles that are ids, the index holds ids too, unless it merely counts from 0.
        has_ids = frame.columns.dtype.kind in "iu" and not is_untitled(frame)
        counts = has_ids and np.array_equal(index, np.arange(len(index)))
        if not has_ids or (counts and set(index) != set(frame.columns)):
            return frame
    titles = [index.name, *frame.columns]
    is_list = known_ends(titles) or weight_columns(titles)
    # Nothing in the corner is the mark of a matrix.
    is_matrix = not is_list and all(kind.kind in "biuf" for kind in frame.dtypes)
    title = "" if is_matrix or index.name is None else index.name
    return frame.rename_axis(index=title, columns=None).reset_index(allow_duplicates=True)


def is_untitled(frame: Any) -> bool:
    return frame.columns.name is None and list(frame.columns) == list(range(frame.shape[1]))


def arrow_frame(table: Any) -> Any:
    # As floats, long ids would merge.
    return table.to_pandas(integer_object_nulls=True)


def polars_frame(table: Any) -> Any:
    """Polars' own conversion needs pyarrow."""
    import pandas

    def convert(column: Any) -> Any:
        kind = str(column.dtype)
        if kind == "Date":  # Rows share their objects.
            days, rows = np.unique(column.to_numpy(), return_inverse=True)
            return objects(days.tolist())[rows]
        if kind.startswith("Datetime"):  # NumPy's times are in UTC.
            dates, zone = pandas.DatetimeIndex(column.to_numpy()), column.dtype.time_zone
            return dates.tz_localize("UTC").tz_convert(zone) if zone else dates
        is_plain = re.fullmatch(r"(U?Int|Float)\d\d?", kind) and not column.has_nulls()
        return column.to_numpy() if is_plain else objects(column.to_list())

    return pandas.DataFrame({column.name: convert(column) for column in table})


def parquet_frame(data: bytes) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ValueError("this is Parquet, which needs pyarrow: pip install pyarrow") from None
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        n_cells = file.metadata.num_rows * file.metadata.num_columns
        _core.graphs.require_memory(60.0 * n_cells, "this table")
        return arrow_frame(file.read())
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"this is not valid Parquet: {printable(error)}") from None
