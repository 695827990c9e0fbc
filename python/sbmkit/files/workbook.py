"""A sheet of an Excel workbook as a table, with the values that its formulas last had."""

import io
import warnings
import zipfile
from collections.abc import Container
from typing import Any

from sbmkit import _core
from sbmkit._columns import key
from sbmkit._options import Unsettled
from sbmkit._text import listing, printable, quoted
from sbmkit.files.frames import FrameTable

_EDGE_SHEETS = ("edges", "links", "ties", "edgelist")
_NODE_SHEETS = ("nodes", "vertices", "nodelist", "labels")


def read_workbook(data: bytes, name: str | None, of_nodes: bool) -> FrameTable:
    import pandas

    # openpyxl warns of styles and extensions, which hold no data.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            sheet = _choose_sheet(_sheets(data, values=False), name, of_nodes)
            rows, formulas = _read_rows(sheet)
            if formulas:
                (sheet,) = (s for s in _sheets(data, values=True) if s.title == sheet.title)
                # XlsxWriter gives each formula the value 0, and asks for all to be computed.
                settings = zipfile.ZipFile(io.BytesIO(data)).read("xl/workbook.xml")
                rows, _ = _read_rows(sheet, formulas, b'fullCalcOnLoad="1"' in settings)
        except (LookupError, SyntaxError, TypeError) as error:
            raise ValueError(f"the workbook is damaged ({printable(error)})") from None
    width = max(map(len, rows.values()), default=0)
    _core.graphs.require_memory(40.0 * len(rows) * width, "this table")
    return FrameTable(pandas.DataFrame(list(rows.values()), dtype=object), list(rows))


def _sheets(data: bytes, *, values: bool) -> list[Any]:
    import openpyxl

    sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state them wrongly, which would cut rows off.
    return sheets


def _read_rows(
    sheet: Any, formulas: Container[tuple[int, int]] = (), is_stale: bool = False
) -> tuple[dict[int, list[Any]], set[tuple[int, int]]]:
    """The rows that are not empty, by line, and the places of the formulas."""
    rows, found = {}, set()
    for line, cells in enumerate(sheet.rows, 1):
        for column, cell in enumerate(cells):
            if cell.data_type == "e":
                cause = f"cell {cell.coordinate} holds the error {cell.value}"
                raise ValueError(f"{cause}; mend it, or write NA if the value is unobserved")
            if cell.data_type == "f":
                found.add((line, column))
            # A formula whose result is "" is marked as text.
            is_void = cell.data_type == "n" and cell.value in ((None, 0) if is_stale else (None,))
            if is_void and (line, column) in formulas:
                raise ValueError(
                    f"the formula in cell {cell.coordinate} has no value; open the workbook in a "
                    "spreadsheet program and save it again"
                )
        if any(str(cell.value).strip() for cell in cells if cell.value is not None):
            rows[line] = [cell.value for cell in cells]
    return rows, found


def _choose_sheet(sheets: list[Any], name: str | None, of_nodes: bool) -> Any:
    filled = [sheet for sheet in sheets if any(map(any, sheet.values))] or sheets[:1]
    wanted = [key(name)] if name is not None else _NODE_SHEETS if of_nodes else _EDGE_SHEETS
    named = [sheet for sheet in filled if key(sheet.title) in wanted]
    if len(chosen := named if named or name is not None else filled) == 1:
        return chosen[0]
    titles = [sheet.title for sheet in filled]
    cause = f"the workbook has the {listing(titles, 'sheet', most=12)}"
    if of_nodes:
        raise ValueError(f"{cause}; call the one to read 'nodes'")
    raise Unsettled(cause, *((f"for {quoted(title)}", {"sheet": title}) for title in titles[:4]))
