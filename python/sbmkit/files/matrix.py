"""Reading adjacency matrices from text, and telling them from edge lists."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sbmkit import _core
from sbmkit._network import WEIGHTS_UNUSED, Network
from sbmkit._progress import Progress
from sbmkit._text import listing
from sbmkit.files.layout import NAME_THE_COLUMNS
from sbmkit.files.names import typed, unguarded
from sbmkit.files.table import Table, is_number

# No edge list has this many columns of numbers and just as many rows.
_SURELY_A_MATRIX = 7
_WIDEST = 40  # Columns enough to judge a table by.
_ZERO_OR_ONE = re.compile(r"[01](\.0*)?")
_CHOOSE_FORMAT = "--format matrix or --format edgelist (format=)"


@dataclass(frozen=True)
class Shape:
    skipped_rows: int
    first_column: int
    size: int
    column_names: list[str] | None = None
    has_row_names: bool = False


def read_matrix(table: Table, *, required: bool) -> Network | None:
    """The network if the table is an adjacency matrix; otherwise None, unless it must be one."""
    if not required and max(table.widths, default=0) < 3:
        return None
    shape = _find_shape(table, required)
    if shape is None:
        if required:
            raise ValueError("this is not a square matrix of numbers, with or without names")
        _refuse_misshapen(table)
        return None
    remarks = []
    if not required and not (shape.column_names and shape.has_row_names):
        if shape.size < _SURELY_A_MATRIX and not _small_square_is_matrix(table, shape):
            return None
        if shape.size == 3:
            remarks.append(f"read as a matrix, not as three weighted edges (see {_CHOOSE_FORMAT})")
    with Progress("Reading") as progress:
        listed = _core.files.read_matrix(
            table.text, table.dialect, shape.skipped_rows, shape.first_column, shape.size, progress
        )
    network = Network(range(shape.size), listed.ends(), is_matrix=True, remarks=remarks)
    if listed.n_weights:
        remarks.append(WEIGHTS_UNUSED)
    row_names = listed.names() if shape.has_row_names else None
    if (names := row_names or shape.column_names) is None:
        return network
    index = {name: node for node, name in enumerate(names)}
    if len(index) < shape.size or "" in index:
        raise ValueError("the rows of the matrix must have names that all differ")
    if row_names and shape.column_names:
        if set(shape.column_names) == set(index):
            order = np.array([index[name] for name in shape.column_names])
            network.ends[:, 1] = order[network.ends[:, 1]]
        elif not required:
            strangers = sorted(set(shape.column_names) ^ set(index))
            raise ValueError(
                f"the rows and columns of the matrix differ in {listing(strangers, 'name')}; to "
                "pair them by position, use --format matrix (format='matrix')"
            )
    network.names = typed(names if table.blank_separated else unguarded(names))
    return network


def _find_shape(table: Table, required: bool) -> Shape | None:
    top, margin = table.n_titles, table.margin
    if len(table.rows) - top < (1 if required else 3):
        return None
    first, *body = (row.fields[margin:] for row in table.rows[top:])
    width = max(map(len, [first, *body]))
    if not required and (width < 3 or table.has_named_ends()):
        return None
    # Two cells may hold a mark for the diagonal or a slip, which the full reading will name.
    words = [sum(bool(cell) and not is_number(cell) for cell in row[1:_WIDEST]) for row in body[:5]]
    if not required and any(count > (width >= 4) + (width >= 8) for count in words):
        return None

    n_rows = table.count_rows(top + 2 * width) - top
    labels = [row[0] for row in body]
    worded = any(cell and not is_number(cell) for cell in first[1:])
    counting = first in ([str(n) for n in range(start, start + len(first))] for start in (0, 1))
    for names in (first[1:], first):  # With and without a title in the corner.
        cornered = names is not first
        if len(names) != n_rows - 1 or width > n_rows or (cornered and is_number(first[0])):
            continue
        if cornered and len(set(labels)) < len(labels) and not worded:
            continue
        if not cornered and not (worded or (counting and len(names) >= 3)):
            continue
        if set(labels) <= set(names) and (cornered or worded or width > len(names)):
            return Shape(top + 1, margin + 1, len(names), names, has_row_names=True)
        if cornered and (not first[0] or required) and len(names) >= (1 if required else 4):
            return Shape(top + 1, margin + 1, len(names), names, has_row_names=True)
        if not cornered and width == len(names) and all(map(is_number, labels)):
            return Shape(top + 1, margin, len(names), names)
    if not worded and n_rows == width - 1 and not any(map(is_number, [first[0], *labels])):
        return Shape(top, margin + 1, n_rows, has_row_names=True)
    if (
        not worded
        and n_rows == width
        and sum(not is_number(cell or "0") for cell in [first[0], *labels]) <= 1
    ):
        return Shape(top, margin, width)
    return None


def _refuse_misshapen(table: Table) -> None:
    """A matrix with a row of totals, say, would pass for an edge list on the nodes 0 and 1."""
    if len(table.rows) < 3 or len(table.rows[-2].fields) < 4:
        return
    rows = [row.fields[table.margin :][:_WIDEST] for row in table.rows[table.n_titles :]]
    if len(rows) < 3 or len(rows[1]) < 4 or table.has_named_ends():
        return
    cells = [cell for row in rows[1:] for cell in row[1:]]
    seconds = [row[1] for row in rows[1:] if len(row) > 1]
    titles = {title for title in rows[0] if title and not is_number(title)}
    if (
        all(_share(part, _ZERO_OR_ONE.fullmatch) > 0.6 for part in (cells, seconds))
        or (len(rows[1]) > 8 and _share(cells, is_number) > 0.9)
        or (len(titles & {row[0] for row in rows[1:]}) > 2 and _share(cells, is_number) > 0.6)
    ):
        raise ValueError(
            "this looks like a matrix, but is not square or holds more than names and numbers; "
            f"if it is an edge list, {NAME_THE_COLUMNS}"
        )


def _share(cells: list[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in cells) / len(cells)


def _small_square_is_matrix(table: Table, shape: Shape) -> bool:
    columns = range(shape.first_column, shape.first_column + shape.size)
    rows = table.rows[shape.skipped_rows :]
    try:
        cells = np.array([[float(row.at(c).replace(",", ".")) for c in columns] for row in rows])
    except ValueError:
        return shape.size > 3
    if shape.size < 3 or len(cells) != shape.size:
        return False
    symmetric = np.array_equal(cells, cells.T)
    plausible = not cells.diagonal().any() or np.isin(cells, (0, 1)).all()
    if shape.size > 3 and (symmetric or plausible):
        return True
    if shape.size == 3 and (symmetric or not plausible):
        return bool(plausible)
    raise ValueError(f"this could be a matrix or an edge list; choose with {_CHOOSE_FORMAT}")
