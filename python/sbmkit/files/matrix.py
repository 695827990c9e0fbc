"""Reading adjacency and incidence matrices from text, and telling them from edge lists."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._columns import is_total, key, known_ends, named_ends, weight_column
from sbmkit._network import Network, from_cells
from sbmkit._options import Options, Unsettled
from sbmkit._text import listing, quoted
from sbmkit.files.names import typed, unguarded
from sbmkit.files.table import NO_NUMBER, Table, is_number

# No edge list has this many columns of numbers and just as many rows.
SURELY_A_SQUARE = 7
# Nor this many, whatever its length.
SURELY_A_MATRIX = 17
_WIDEST = 40  # Columns enough to judge a table by.
_ZERO = re.compile(r"|0(\.0*([eE]\+00)?)?")
_ZERO_OR_ONE = re.compile(r"|[01](\.0*([eE]\+00)?)?")
_COULD_BE_EITHER = "this could be a matrix or an edge list"


@dataclass(frozen=True)
class Shape:
    skipped_rows: int
    first_column: int
    size: int
    """The number of columns of cells."""
    column_names: list[str] | None = None
    has_row_names: bool = False


def read_matrix(table: Table, options: Options) -> Network | None:
    """The network if the table is a matrix; otherwise None, unless it must be one."""
    required = options.format == "matrix"
    if len(table.rows) - table.n_titles < (1 if required else 3):
        shape = None
    elif not required and max(table.widths) < 3:
        return None
    elif shape := _find_square(table, required, options.header):
        is_sure = required or shape.size >= SURELY_A_SQUARE
        if not (is_sure or (shape.column_names and shape.has_row_names)):
            shape = shape if _small_square_is_matrix(table, shape) else None
    else:
        shape = _find_rectangle(table, required, options.header)
    if shape is None or shape.size < 1:
        if required:
            raise ValueError("this is not a matrix of numbers, with or without names")
        return None
    places = shape.skipped_rows, shape.first_column, shape.size
    listed = table.read_numbers(_core.files.read_matrix, options, *places)
    rows = listed.names()
    network = _name_cells(
        _names(table, rows, "row") if shape.has_row_names else range(len(rows)),
        _names(table, shape.column_names, "column") if shape.column_names else range(shape.size),
        listed.ends(),
        listed.weights(),
        options.bipartite,
    )
    if listed.unfilled_line and network.sides is not None:
        raise ValueError(f"line {listed.unfilled_line}: this row of the matrix lacks a number")
    if listed.is_triangle and network.is_matrix and options.directed is None:
        network.take_as_triangle()
    if not required and shape == Shape(shape.skipped_rows, shape.first_column, 3):
        network.remarks.append("read as a matrix, not as weighted edges (see --format)")
    return network


def _names(table: Table, fields: list[str], noun: str) -> Sequence[Hashable]:
    names = [field.strip() for field in (fields if table.blank_separated else unguarded(fields))]
    if len(set(names) - {""}) < len(names):
        raise ValueError(f"the {noun}s of the matrix must have names that all differ")
    return typed(names)


def _name_cells(
    rows: Sequence[Hashable],
    columns: Sequence[Hashable],
    ends: NDArray[np.int32],
    values: NDArray[np.float64],
    bipartite: bool | None,
) -> Network:
    """Finds whether the rows and the columns are the same nodes. A range stands for no names."""
    known = np.where(gaps, 0, values) if (gaps := np.isnan(values)).any() else values
    for axis, (noun, names) in enumerate([("row", rows), ("column", columns)]):
        _refuse_totals(noun, names, ends[:, axis], ends[:, 1 - axis], known)
    is_square = len(rows) == len(columns)
    if bipartite:
        return from_cells(rows, columns, ends, values)
    lacks_names = isinstance(columns, range) or isinstance(rows, range)
    # pandas numbers the rows or columns that have no names.
    named = [names for names in (rows, columns) if list(names) != list(range(len(names)))]
    if len(named) < 2:
        if is_square and (lacks_names or set(rows).isdisjoint(columns)):
            return from_cells(named[0] if named else rows, None, ends, values)
        if abs(len(rows) - len(columns)) == 1 and bipartite is None:
            raise ValueError(
                f"the matrix has {len(rows)} rows and {len(columns)} columns; make it square or, "
                "if those are two kinds of node, use --bipartite (bipartite=True)"
            )
        if lacks_names:
            return from_cells(rows, columns, ends, values)
    index = {str(name): node for node, name in enumerate(rows)}
    strangers = [name for name in columns if str(name) not in index]
    if is_square and strangers and all(map(_is_respelled, rows, columns, strict=False)):
        return from_cells(rows, None, ends, values)
    if len(strangers) == len(columns):
        could_be_adjacency = is_square and (
            (np.not_equal(*ends.T) | gaps).all()
            or _core.graphs.MergedEdges(len(rows), ends[~gaps], values[~gaps], False).mirrored
        )
        if could_be_adjacency and bipartite is None:
            cause = "the columns could be other nodes than the rows, or the same under other names"
            raise Unsettled(cause, "bipartite")
        return from_cells(rows, None if is_square and bipartite is False else columns, ends, values)
    if (strangers or not is_square) and bipartite is None:
        odd = sorted(set(index) ^ set(map(str, columns)))
        raise Unsettled(
            f"the rows and columns differ in {listing(odd, 'name')}, and the names that they share "
            "could be two nodes each or one",
            "bipartite",
        )
    index |= {str(name): node for node, name in enumerate(strangers, len(rows))}
    ends[:, 1] = np.array([index[str(name)] for name in columns])[ends[:, 1]]
    return from_cells(typed(list(index)), None, ends, values)


def _is_respelled(row: Hashable, column: Hashable) -> bool:
    """R reads the titles "Ann Lee" and "7" as Ann.Lee and X7."""
    return key(column) in (key(row), f"x{key(row)}")


def _refuse_totals(
    noun: str,
    names: Sequence[Hashable],
    places: NDArray[np.int32],
    across: NDArray[np.int32],
    values: NDArray[np.float64],
) -> None:
    last = len(names) - 1
    if last < 2 or not len(values) or np.isinf(values).any():
        return
    surplus = np.bincount(across, np.where(places == last, -values, values))
    adds_up = np.allclose(surplus, 0, atol=1e-9 * abs(values).max())
    if adds_up and (is_total(names[last]) or (len(surplus) > 3 and values.max() > 1)):
        raise ValueError(f"the last {noun}, {quoted(names[last])}, holds totals; remove it")


def _find_square(table: Table, required: bool, header: bool | None) -> Shape | None:
    top, margin = table.n_titles, table.margin
    first, *body = (row.fields[margin:] for row in table.rows[top:])
    width = max(map(len, [first, *body]))
    if not required and (width < 3 or table.has_named_ends()):
        return None
    if not required and _has_words(body, width):
        return None

    n_rows = table.count_rows(top + 2 * width) - top
    labels = [row[0] for row in body]
    worded = header or any(map(_is_word, first[1:]))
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
        if not cornered and width == len(names) and all(map(_is_value, labels)):
            return Shape(top + 1, margin, len(names), names)
    if not worded and n_rows == width - 1 and not any(map(is_number, [first[0], *labels])):
        return Shape(top, margin + 1, n_rows, has_row_names=True)
    if (
        not worded
        and n_rows == width
        and not _has_numbered_titles(first)
        and sum(map(_is_word, [first[0], *labels])) <= 1
    ):
        return Shape(top, margin, width)
    return None


def _has_words(body: list[list[str]], width: int) -> bool:
    """Two cells may hold a mark for the diagonal or a slip, which the full reading will name."""
    most = (width >= 4) + (width >= 8)
    return any(sum(map(_is_word, row[1:_WIDEST])) > most for row in body[:5])


def _is_word(cell: str) -> bool:
    return bool(cell) and not _is_value(cell)


def _is_value(cell: str) -> bool:
    return is_number(cell) or _is_na(cell)


def _is_na(cell: str) -> bool:
    return cell.casefold() in NO_NUMBER


def _has_numbered_titles(first: list[str]) -> bool:
    """Whether the first row is a corner and rising numbers, as in a cross table of ids."""
    numbers = [int(cell) for cell in first[1:] if cell.isdecimal()]
    is_rising = numbers == sorted(set(numbers)) and len(numbers) == len(first) - 1
    return not is_number(first[0]) and is_rising and len(numbers) > 1 + bool(first[0])


def _find_rectangle(table: Table, required: bool, header: bool | None) -> Shape | None:
    """A matrix whose rows are not named as its columns are."""
    top, margin = table.n_titles, table.margin
    first, *body = (row.fields[margin:] for row in table.rows[top:])
    width = max(map(len, [first, *body]))
    labels = [row[0] for row in body]
    if header is None:
        header = any(map(_is_word, first[1:])) or _has_numbered_titles(first)
    are_distinct = len(set(labels)) == len(labels)
    are_words = any(map(_is_word, labels))
    are_ids = are_distinct and all(map(str.isdecimal, labels)) and len(labels) > 2
    has_row_names = are_words or (header and (are_ids or not first[0]))
    size = width - has_row_names
    titles = first[-size:] if header else None
    shape = Shape(top + header, margin + has_row_names, size, titles, has_row_names)
    if size < 1 or (header and not body) or (titles and len(titles) < size):
        return None
    if required:
        return shape
    cells = [_padded(row, width)[has_row_names:] for row in [first, *body][header:]]
    blank_corner = header and not first[0]
    if header and known_ends(first):
        # A wide matrix of words may well have the columns "from" and "to".
        ends = named_ends(first)
        suspects = [[_padded(row, width)[end] for end in ends] for row in body] if ends else cells
        is_narrow = width < (SURELY_A_MATRIX if ends else 4)
        if is_narrow or not (_are_bits(suspects) or _are_sparse(suspects)):
            return None
    if size < 3 and not blank_corner:
        return None
    # A long table of numbers without any names is more often a list with columns of flags.
    is_long = not header and not has_row_names and len(cells) > 2 * size
    if len(cells) > 2 and (_are_bits(cells) or (_are_sparse(cells, 2 - are_words) and not is_long)):
        return shape
    if _has_words(body, width) or all(_is_word(row[0]) for row in cells):
        return None
    if has_row_names and not are_distinct:
        return None
    reach = max(map(len, body[len(body) // 2 :]))  # A title may have any number of words.
    if reach >= SURELY_A_MATRIX and (are_words or blank_corner):
        return shape
    is_list = len(table.widths) > 1 + header or (header and weight_column(first) is not None)
    if reach < 4 or (is_list and reach < SURELY_A_MATRIX):
        return None
    if (blank_corner and are_words) or (first[0] and _has_numbered_titles(first)):
        return shape
    if not header and width == 4 and table.text.startswith(b"% "):  # KONECT's weights and times.
        return None
    raise Unsettled(_COULD_BE_EITHER, "format")


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


def _are_sparse(rows: list[list[str]], n_ends: int = 2) -> bool:
    """Whether zeros abound, even in the first columns, which in a list would hold nodes."""
    zeros = np.array(
        [[bool(_ZERO.fullmatch(cell)) or _is_na(cell) for cell in row[:_WIDEST]] for row in rows]
    )
    without_ends = int(zeros[:, :n_ends].all(axis=1).sum())
    return float(zeros.mean()) >= 1 / 3 and without_ends >= max(len(rows) / 4, 2)


def _are_bits(rows: list[list[str]]) -> bool:
    """Words may stand in later columns, where the full reading will name them."""
    return all(
        _ZERO_OR_ONE.fullmatch(cell) or _is_na(cell) or (place > 1 and _is_word(cell))
        for row in rows
        for place, cell in enumerate(row[:_WIDEST])
    )


def _small_square_is_matrix(table: Table, shape: Shape) -> bool:
    columns = range(shape.first_column, shape.first_column + shape.size)
    rows = table.rows[shape.skipped_rows :]
    texts = [[row.at(column) for column in columns] for row in rows]
    if any(_is_na(cell) for row in texts for cell in row[:2]):  # Where a list has its nodes.
        diagonal = (row[place] for place, row in enumerate(texts))
        return len(texts) == shape.size > 2 and (
            shape.size > 3 or all(_ZERO.fullmatch(cell) or _is_na(cell) for cell in diagonal)
        )
    try:
        cells = np.array([[float(cell.replace(",", ".")) for cell in row] for row in texts])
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
    raise Unsettled(_COULD_BE_EITHER, "format")
