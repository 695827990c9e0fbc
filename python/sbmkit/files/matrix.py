"""Reading adjacency and incidence matrices, and telling them from edge lists."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats
from sbmkit._builders import from_cells
from sbmkit._columns import (
    is_total,
    key,
    known_ends,
    named_ends,
    names_nodes,
    numbered_columns,
    weight_columns,
)
from sbmkit._network import Network
from sbmkit._options import ONE_KIND, TWO_KINDS, Options, Unsettled
from sbmkit._text import listing, quoted, same_spelling
from sbmkit.files.header import Header
from sbmkit.files.names import typed, unguarded
from sbmkit.files.nodes import restore_names
from sbmkit.files.table import EMPTY, SAMPLE, Table, is_number, is_word

# No edge list has this many columns of numbers.
SURELY_A_MATRIX = 17

_TICKS = {"", "x", "X"}
_BLANK_ROW = re.compile(rb"(?m)^[,;\t]+\r?$")


@dataclass
class Shape:
    header: Header
    has_row_names: bool
    size: int
    """The number of columns of cells."""
    is_sure: bool = True


def find_shape(table: Table, header: Header, required: bool) -> Shape | None:
    """Where its names and its cells would be. None if the table cannot be a matrix."""
    titles = header.titles[header.margin :]
    body = [row.fields[header.margin :] or [""] for row in table.rows[header.top :]]
    width = max(map(len, [titles, *body]))
    if not body or not (required or _may_hold_cells(titles, body, width)):
        return None
    n_rows, widest, _ = table.scan(header.top + 2 * width)
    if not header.top and widest > header.margin + width:  # As in a lower triangle.
        n_rows, widest, _ = table.scan()
        width = widest - header.margin
    n_rows -= header.top

    labels = [row[0] for row in body]
    are_words = sum(map(is_word, labels)) >= min(2, len(labels))
    are_distinct = len(set(labels)) == len(labels)
    has_id_column = n_rows != width or any(map(names_nodes, titles[:1]))
    are_ids = are_distinct and has_id_column and all(map(str.isdecimal, labels))
    has_row_names = are_words or (bool(titles) and (are_ids or not titles[0]))
    shape = Shape(header, has_row_names, size := width - has_row_names)
    if size < 1 or 0 < len(titles) < size:
        return None
    if required or (has_row_names and set(labels) <= set(titles[-size:])):
        return shape
    has_corner = are_words and titles[:1] == [""]
    # A wide matrix of words may have the columns "from" and "to".
    may_be_narrow = has_corner or (
        are_words and are_distinct and titles and not weight_columns(titles)
    )
    if size < (SURELY_A_MATRIX if named_ends(titles) else 1 if may_be_narrow else 3):
        return None

    cells = [(row + [""] * width)[has_row_names:width][:SAMPLE] for row in body]
    numbers = _core.files.numbers_of([c.replace(",", ".") for row in cells for c in row], ".")
    values = np.nan_to_num(numbers.reshape(len(cells), -1))
    are_bits = bool(np.isin(values, (0, 1)).all())
    if size == n_rows and not (titles and has_row_names) and not known_ends(titles):
        # Three rows of three numbers are more often weighted edges, and up to six could be.
        plausible = are_bits or not values.diagonal().any()
        symmetric = np.array_equal(values, values.T) or bool(np.isnan(numbers[::size]).any())
        shape.is_sure = symmetric or size > (3 if plausible else 6)
        return shape if size > 3 or plausible else None
    # A list has nodes in two columns, which are thus not all 0 or 1, nor often both 0.
    without_ends = np.count_nonzero(~values[:, : 2 - are_words].any(axis=1))
    is_sparse = (values == 0).mean() >= 1 / 3 and without_ends >= max(len(cells) / 4, 2)
    is_long = not (has_row_names or titles) and len(cells) > 2 * size
    if len(cells) > 2 and not is_word(cells[0][0]) and (are_bits or (is_sparse and not is_long)):
        return shape
    is_series = max(map(len, numbered_columns(titles)), default=0) > 2  # As V1, V2, V3.
    if is_series and size == n_rows:
        return shape
    if width < 4 or (has_row_names and not are_distinct) or (known_ends(titles) and not is_series):
        return None
    is_cross_table = bool(titles and titles[0]) and is_number(titles[1])
    is_list = weight_columns(titles) or len(set(map(len, body))) > 1
    is_wide = size >= (4 if are_words and titles and not is_list else SURELY_A_MATRIX)
    shape.is_sure = has_row_names and (is_wide or has_corner or is_cross_table)
    return None if is_list and not shape.is_sure else shape


def _may_hold_cells(titles: list[str], body: list[list[str]], width: int) -> bool:
    """Most edge lists fail here, by their width or by their words."""
    is_narrow = width < 4 < len({cell for row in body for cell in row[1:2]}) and titles[:1] != [""]
    if width < 3 or len(body) + bool(titles) < 3 or is_narrow:
        return False
    # One cell may hold a mark for the diagonal, and one a slip that the full reading will name.
    slips = (width >= 4) + (width >= 8)
    words = ([c for c in row[1:SAMPLE] if is_word(c) and c not in _TICKS] for row in body[:5])
    return all(len(found) <= slips for found in words)


def read_matrix(table: Table, shape: Shape, options: Options) -> Network:
    header = shape.header
    start, titles = header.margin + shape.has_row_names, header.titles[-shape.size :]
    cells = table.read(header.top, start + shape.size, range(start), options.decimal)
    codes = cells.codes[:, start:]
    rows = cells.texts(cells.codes[:, start - 1]) if shape.has_row_names else []
    places = np.flatnonzero(codes != 0)
    ends, found = np.column_stack(np.divmod(places, shape.size)), codes.flat[places]
    values, is_text = cells.numbers(found)
    cells.refuse_doubtful_decimals(found)
    if is_text.any() and set(cells.texts(np.unique(found))) <= _TICKS:  # A roster with crosses.
        values[is_text], is_text[:] = 1, False
    has_two_sides = options.bipartite or (rows and titles and set(rows).isdisjoint(titles))
    # People fill the diagonal with "-" or "x".
    if (slips := is_text & (np.not_equal(*ends.T) | bool(has_two_sides))).any():
        line, cell = cells.line(ends[slips][0, 0]), cells.texts(found[slips])[0]
        raise ValueError(f"line {line}: the cell {quoted(cell)} is not a number")
    if (is_blank := found == EMPTY).any():
        if has_two_sides and (codes[-1] == EMPTY).all() and not table.is_typed:
            line = cells.line(len(codes) - 1)
            raise ValueError(f"line {line}: this row lacks a number; write 0, or # before a remark")
        # Blanks stand for zeros in a matrix that writes none; otherwise they are unobserved.
        n_zeros = codes.size - len(found) - (0 if table.is_typed else (codes.diagonal() == 0).sum())
        # A DataFrame's blanks are NA, unless that would leave nothing but ones.
        are_zeros = not n_zeros and (not table.is_typed or (values[~is_blank] == 1).all())
        values[is_blank] = 0 if are_zeros else np.nan

    sides = [_names(table, rows, "row") or range(len(codes))]
    sides.append(_names(table, titles, "column") or range(shape.size))
    for axis, noun in enumerate(("row", "column")):
        is_odd = is_total(sides[axis][-1]) and list(sides[axis][:-1]) == list(sides[1 - axis])
        if is_odd or _ends_in_totals(sides[axis], ends[:, axis], ends[:, 1 - axis], values):
            header.remarks.append(f"skipped the {noun} of totals, {quoted(sides[axis][-1])}")
            sides[axis] = sides[axis][:-1]
            values[ends[:, axis] == len(sides[axis])] = 0
    if (zeros := values == 0).any():
        ends, values = ends[~zeros], values[~zeros]
    if not rows and 0 < shape.size - len(codes) == len(_BLANK_ROW.findall(table.text)):
        raise ValueError("some rows of the matrix are empty; write NA or 0 in their cells")
    network = _name_cells(sides[0], sides[1], ends, values, options.bipartite)
    if options.format is None and shape.size == 3 and not titles and not rows:
        header.remarks.append("read as a matrix, not as weighted edges (see --format)")
    network.remarks += header.remarks
    if table.is_typed:
        restore_names(network, [*cells.given_names, *table.titles[start:]])
    return network


def _names(table: Table, fields: list[str], noun: str) -> Sequence[Hashable]:
    names = [field.strip() for field in (fields if table.blank_separated else unguarded(fields))]
    if len(set(names) - {""}) < len(names):
        raise ValueError(f"the {noun}s of the matrix must have names that all differ")
    return typed(names)


def _ends_in_totals(
    names: Sequence[Hashable], places: NDArray[np.intp], across: NDArray[np.intp], values: Floats
) -> bool:
    last = len(names) - 1
    if last < 2 or not len(values) or (not is_total(names[last]) and values.max() <= 1):
        return False
    values = np.nan_to_num(values)
    surplus = np.bincount(across, np.where(places == last, -values, values))
    adds_up = np.allclose(surplus, 0, atol=1e-9 * abs(values).max())
    return adds_up and (is_total(names[last]) or int(np.count_nonzero(values[places == last])) > 3)


def _name_cells(
    rows: Sequence[Hashable],
    columns: Sequence[Hashable],
    ends: NDArray[np.intp],
    values: Floats,
    bipartite: bool | None,
) -> Network:
    """Finds whether the rows and the columns are the same nodes. A range stands for no names."""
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
            size = f"{len(rows)} rows and {len(columns)} columns"
            raise Unsettled(f"the matrix has {size}, as if one were missing", TWO_KINDS)
        if lacks_names:
            return from_cells(rows, columns, ends, values)
    spelled = {same_spelling(name): name for name in rows}
    columns = [spelled.get(same_spelling(name), name) for name in columns]
    index = {str(name): node for node, name in enumerate(rows)}
    strangers = [name for name in columns if str(name) not in index]
    if is_square and strangers and all(map(_is_respelled, rows, columns, strict=False)):
        return from_cells(rows, None, ends, values)
    if len(strangers) == len(columns):
        known = ~np.isnan(values)
        could_be_adjacency = is_square and (
            np.not_equal(*ends[known].T).all()
            or _core.graphs.MergedEdges(len(rows), ends[known], values[known], False).mirrored
        )
        if could_be_adjacency and bipartite is None:
            cause = "the columns could be other nodes than the rows, or the same under other names"
            raise Unsettled(cause, TWO_KINDS, ONE_KIND)
        return from_cells(rows, None if is_square and bipartite is False else columns, ends, values)
    if (strangers or not is_square) and bipartite is None:
        odd = listing(sorted(set(index) ^ set(map(str, columns))), "name")
        raise Unsettled(
            f"the rows and columns differ in {odd}, though each must be a node", TWO_KINDS, ONE_KIND
        )
    index |= {str(name): node for node, name in enumerate(strangers, len(rows))}
    ends[:, 1] = np.array([index[str(name)] for name in columns])[ends[:, 1]]
    return from_cells(typed(list(index)), None, ends, values)


def _is_respelled(row: Hashable, column: Hashable) -> bool:
    """R writes the titles "Ann Lee" and "7" as Ann.Lee and X7 or V7."""
    return key(column) in (key(row), f"x{key(row)}", f"v{key(row)}")
