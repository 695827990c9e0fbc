"""Finding the titles of a table's columns, and the row at which its data start."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sbmkit._options import Reading, Unsettled
from sbmkit._text import listing
from sbmkit.files.table import SAMPLE, Row, Table, is_id, is_number, is_word

AS_HEADER: Reading = ("if it holds titles", {"header": True})
AS_DATA: Reading = ("if it holds data", {"header": False})

type Test = Callable[[list[str]], object]


@dataclass
class Header:
    top: int = 0
    """The number of rows above the data."""
    titles: list[str] = field(default_factory=list)
    line: int = 0
    margin: int = 0
    """The number of empty columns to the left of the table."""
    remarks: list[str] = field(default_factory=list)


def find_header(table: Table, given: bool | None, is_sure: Test, is_likely: Test) -> Header:
    """The rows at the top that are unlike the others are titles, and the fullest is the header.

    `is_sure` and `is_likely` say whether a row's words are those that people give such columns.
    """
    if not (rows := table.rows):
        return Header()
    margin = 0 if rows[0].at(0) else min(row.fields.index(row.filled[0]) for row in rows)
    sure = None if given is False else next((row for row in rows if is_sure(row.fields)), None)
    top = rows.index(sure) + 1 if sure else 0
    above = [row for row in rows[:top] if sure and len(row.fields) >= len(sure.fields)]
    if any(_recurs(row, rows[top:]) for row in above[:-1]):
        raise ValueError(f"{sure} looks like a header, but stands below data; move it to the top")
    while top < len(rows) and (
        _is_caption(rows, top)
        or (given is not False and _is_unlike(table, top, margin, bool(sure), is_likely))
    ):
        top += 1

    # Between blanks, a caption may have more words than the table has columns.
    width = max(len(row.fields) for row in rows[top:] or rows)
    fitting = [r for r in rows[:top] if len(r.fields) <= width or not table.blank_separated]
    ranked = sorted(fitting, key=lambda row: (bool(is_likely(row.fields)), len(row.filled)))
    ranked = [row for row in ranked if len(row.fields) >= min(2 + margin, width)]
    row = sure or (ranked[-1] if ranked else None)
    if row is None and (given or (given is None and table.titles)) and top < len(rows):
        row, top = rows[top], top + 1
        if given is None and isinstance(table.titles[0], str) and _recurs(row, rows[top:]):
            cause = f"{row} could be data, which pandas keeps with header=None"
            raise Unsettled(cause, AS_HEADER, AS_DATA)
    if row is None and given is None and (comment := table.commented_titles()):
        is_wide = len(comment.fields) > 2 and not table.blank_separated
        row = comment if is_wide or is_sure(comment.fields) or is_likely(comment.fields) else None

    header = Header(top, row.fields if row else [], row.line if row else 0, margin)
    if row and {len(below.fields) for below in rows[top:]} == {len(row.fields) + 1}:
        # R gives the names of its rows no title, and people often give their weights none.
        firsts = [below.at(0) for below in rows[top:]]
        if firsts == _counting(len(firsts), 1) or set(firsts) <= set(row.fields):
            header.titles = ["", *row.fields]
        elif all(is_number(below.fields[-1]) for below in rows[top:]):
            is_matrix = len(row.fields) > 2 and len(set(firsts)) == len(firsts)
            header.titles = ["", *row.fields] if is_matrix else [*row.fields, ""]
    if skipped := [other.line for other in rows[:top] if other is not row]:
        header.remarks.append(f"skipped {listing(skipped, 'title line')}")
    return header


def _counting(length: int, first: int) -> list[str]:
    return [str(number) for number in range(first, first + length)]


def _recurs(row: Row, below: list[Row]) -> bool:
    """Whether its first two cells are numbers, or one of them comes again, as with an edge."""
    names = row.filled[:2]
    return all(map(is_id, names)) or any(name in other.fields for other in below for name in names)


def _is_caption(rows: list[Row], place: int) -> bool:
    """A single text, above all wider rows."""
    is_alone = all(len(row.filled) == 1 for row in rows[: place + 1])
    below = rows[place + 1 :] * is_alone
    return any(len(row.filled) > 1 for row in below) and not _recurs(rows[place], below)


def _is_unlike(table: Table, place: int, margin: int, is_headed: bool, is_likely: Test) -> bool:
    """Whether a row has words above numbers, or the usual titles, or the ids of a matrix."""
    row, below = table.rows[place], table.rows[place + 1 :]
    corner, *rest = row.fields[margin:] or [""]
    above = (other for other in table.rows[:place] if len(other.filled) > 1)
    is_first = not is_headed and all(len(other.fields) != len(row.fields) for other in above)
    if place and len(row.filled) == 1 and corner and not table.blank_separated:
        return False  # Below a header, this is a node without ties.
    if is_first and not corner and below and all(other.at(margin) for other in below):
        return True  # pandas and R give the names of the rows no title.
    if any(map(is_id, row.filled[:2] if is_first else row.filled)):
        return is_first and _numbers_columns(corner, rest, table, place)
    lower = below[len(below) // 2 :][:10]
    over_numbers = [
        column
        for column in range(margin + is_headed * (1 + bool(corner)), min(len(row.fields), SAMPLE))
        if is_word(row.at(column)) and not any(is_word(other.at(column)) for other in lower)
        if any(is_number(other.at(column)) for other in below)
    ]
    if is_first and len(over_numbers) > 1 and over_numbers[-1] > margin + 1:
        return True  # The titles of a matrix do come again.
    if (is_headed and not over_numbers) or _recurs(row, table.rows[:place] + below):
        return False
    # Names such as node1 and node2 sound like titles, but then so do those below.
    sounds_like_titles = is_likely(row.fields) and not (below and is_likely(below[-1].fields))
    return bool(over_numbers or sounds_like_titles)


def _numbers_columns(corner: str, titles: list[str], table: Table, place: int) -> bool:
    """Whether a row of numbers is a header, as in a cross table of ids or in pandas' files."""
    below = table.rows[place + 1 :]
    if not below or (len(titles) < 2 and is_id(below[0].at(0))):  # As in most edge lists.
        return False
    labels = [row.at(0) for row in below]
    is_short = len(below[-1].fields) > len(titles) + 1  # As R writes it, without a corner.
    has_no_corner = is_short and labels == [corner, *titles][: len(labels)]
    if len(set(labels)) > 1 and (has_no_corner or (is_word(corner) and set(labels) <= set(titles))):
        return True
    if not all(map(str.isdecimal, titles)) or titles != sorted(set(titles), key=int):
        return False
    n_rows = table.scan(place + len(titles) + 3)[0] - place - 1
    if is_word(corner):
        # Or else it is the first row of a matrix whose rows alone have names.
        return n_rows + 1 != len(titles) > 2
    if corner not in ("0", "1") or titles != _counting(len(titles), int(corner) + 1):
        return False
    diagonal = {row.at(column) for column, row in enumerate(below)}
    is_matrix = n_rows == len(titles) + 1 > 2 and (n_rows > 3 or diagonal == {"0"})
    return is_matrix or (corner == "0" and all(is_word(row.at(0)) for row in below))
