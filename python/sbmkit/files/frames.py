"""DataFrames and workbooks as CSV text, so that every table is read by the same rules."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._columns import key, known_ends, weight_column
from sbmkit._options import Unsettled
from sbmkit._text import listing, printable
from sbmkit._values import as_numbers, is_missing, objects
from sbmkit.files.rows import Rows
from sbmkit.files.table import Table

_EDGE_SHEETS = ("edges", "links", "ties", "edgelist")
_NODE_SHEETS = ("nodes", "vertices", "nodelist", "labels")
# What pandas calls a column that has no title in its file.
_UNTITLED = re.compile(r"Unnamed: \d+")


def with_labels(frame: Any) -> Any:
    """The frame with its index as the first columns, unless that only numbers the rows."""
    index = frame.index
    if frame.columns.nlevels > 1:
        raise ValueError("the table has several rows of titles; keep one")
    if index.nlevels > 1:
        return frame.reset_index(allow_duplicates=True)
    if index.name is None and index.dtype.kind in "iu":
        # Beside titles that are ids, the index holds ids too, unless it counts from 0.
        has_ids = frame.columns.dtype.kind in "iu" and not is_untitled(frame)
        if not has_ids or np.array_equal(index, np.arange(len(index))):
            return frame
    titles = [index.name, *frame.columns]
    is_list = known_ends(titles) or weight_column(titles) is not None
    # Nothing in the corner is the mark of a matrix.
    is_matrix = not is_list and all(kind.kind in "biuf" for kind in frame.dtypes)
    title = "" if is_matrix or index.name is None else index.name
    return frame.rename_axis(index=title, columns=None).reset_index(allow_duplicates=True)


def is_untitled(frame: Any) -> bool:
    return frame.columns.name is None and list(frame.columns) == list(range(frame.shape[1]))


def frame_table(frame: Any, *, spell_na: bool = False) -> Table:
    """Without its index. A missing value is blank, or with `spell_na` NA, as a matrix needs."""
    _core.graphs.require_memory(40.0 * frame.size, "this table")
    titles = ["" if _UNTITLED.fullmatch(str(title)) else title for title in frame.columns]
    header = "" if is_untitled(frame) else ",".join(map(_field, titles)) + "\n"
    columns = [_fields(column) for _, column in frame.items()]
    if spell_na:
        for place, gaps in enumerate(_missing_cells(frame, titles).T):
            if gaps.any():
                columns[place] = np.where(gaps, "NA", objects(columns[place])).tolist()
    parts = [part for column in columns for part in (",", column)]
    return Table(
        header.encode() + Rows(len(frame), [*parts[1:], "\n"]).spelled(slice(None)), ",", ""
    )


def _missing_cells(frame: Any, titles: list[Any]) -> NDArray[np.bool_]:
    """Without the empty margins of a sheet, and the gaps among its rows' names."""
    gaps: NDArray[np.bool_] = frame.isna().to_numpy(copy=True)
    margins = gaps.all(axis=0) & np.array([title == "" for title in titles])
    first = int(margins.argmin())
    if as_numbers(objects(frame.iloc[:, first].tolist())) is None:
        gaps[gaps[:, first]] = False
    gaps[:, margins] = False
    return gaps


def _fields(column: Any) -> list[str] | NDArray[Any]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "bif":
        values = column.to_numpy()
        if column.dtype.kind != "f" or ((abs(values) < 2**53) & (values == values.round())).all():
            return values.astype(np.int64)
        if np.isfinite(values).all():
            return values
    try:
        places, distinct = column.factorize()
    except TypeError, NotImplementedError:  # Lists cannot be hashed.
        return list(map(_field, column))
    return objects([*map(_field, distinct.tolist()), ""])[places].tolist()


def _field(value: Any) -> str:
    if not isinstance(value, str):
        if is_missing(value):
            return ""
        if isinstance(value, int | np.bool_):
            return str(int(value))
    return '"' + str(value).strip().replace('"', '""') + '"'


def arrow_frame(table: Any) -> Any:
    # As floats, long ids would merge.
    return table.to_pandas(integer_object_nulls=True)


def polars_frame(table: Any) -> Any:
    """Polars' own conversion needs pyarrow."""
    import pandas

    return pandas.DataFrame(
        {
            column.name: column.to_numpy()
            if column.dtype.is_numeric() and not column.has_nulls()
            else objects(column.to_list())
            for column in table
        }
    )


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


def workbook_rows(data: bytes, name: str | None, of_nodes: bool) -> Iterator[bytes]:
    """A line for each row of a sheet, with the values that its formulas last had."""
    import openpyxl

    # openpyxl warns of styles and extensions, which hold no data.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for row in _choose_sheet(book.worksheets, name, of_nodes).values:
                yield (",".join(map(_field, row)) + "\n").encode()
        except (LookupError, SyntaxError, TypeError) as error:
            raise ValueError(f"the workbook is damaged ({printable(error)})") from None


def _choose_sheet(sheets: list[Any], name: str | None, of_nodes: bool) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state them wrongly, which would cut rows off.
    filled = [sheet for sheet in sheets if any(map(any, sheet.values))] or sheets[:1]
    wanted = [key(name)] if name is not None else _NODE_SHEETS if of_nodes else _EDGE_SHEETS
    named = [sheet for sheet in filled if key(sheet.title) in wanted]
    if len(chosen := named if named or name is not None else filled) == 1:
        return chosen[0]
    cause = f"the workbook has the {listing([sheet.title for sheet in filled], 'sheet', most=12)}"
    if of_nodes:
        raise ValueError(f"{cause}; call the one to read 'nodes'")
    raise Unsettled(cause, "sheet")
