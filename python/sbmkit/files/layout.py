"""Finding the titles, the header and the columns of an edge list from its first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

from sbmkit._columns import end_columns, key, known_ends, named_ends, node_stem, weight_column
from sbmkit._options import Columns, Options, Unsettled
from sbmkit._text import listing, quoted
from sbmkit.files.table import NO_NUMBER, Row, Table, is_number

_MORE_TITLES = "looks like units or a second row of titles; keep one header"
_OPEN_BRACKET = re.compile(r"[(\[][^)\]]*")


@dataclass
class Layout:
    skipped_rows: int
    header: Row | None
    source: int
    target: int
    weight: int | None = None
    width: int | None = None
    guessed: bool = False
    """Whether the header might yet turn out to be an edge."""
    titles: list[str] = field(default_factory=list)
    unused: list[int] = field(default_factory=list)
    """The columns that are neither ends nor weights, unless the user chose those."""
    ends_are_known: bool = True
    remarks: list[str] = field(default_factory=list)


def find_layout(table: Table, header: bool | None, options: Options) -> Layout:
    rows, columns = table.rows, options.columns
    top = None if header is False else _find_header(table, columns)
    guessed = False
    if top is not None:
        has_header = True
    else:
        top = _count_titles(table) if header is not True else table.n_titles
        has_header = header is True
        if header is None and top and len(rows[top - 1].filled) > 1:
            top, has_header, guessed = top - 1, True, True
        elif header is None and _looks_like_header(rows[top], rows[top + 1 :], table.margin):
            has_header = guessed = True
    for above, below in pairwise(rows[: top + 1] if guessed or not has_header else ()):
        if known_ends(above.fields) and len(above.fields) >= len(rows[-1].fields):
            raise ValueError(f"{below} {_MORE_TITLES}")
    titles = rows[top] if has_header else None
    body = rows[top + has_header :]
    layout = Layout(top + has_header, titles, table.margin, table.margin + 1, guessed=guessed)
    if top:
        layout.remarks.append(f"skipped {listing([row.line for row in rows[:top]], 'title line')}")
    if columns is None and (second := body if has_header else body[1:]):
        _refuse_more_titles(second[0], second[1:], table.margin)
    if titles is not None:
        _use_header(layout, titles, body, options)
    elif columns is None:
        _use_positions(layout, body, table)
    if columns is not None:
        _use_columns(layout, columns)
    if options.weight_column is not None:
        layout.weight = find_column(options.weight_column, layout.titles)
        if layout.weight in (layout.source, layout.target):
            raise Unsettled("the weights would be in a column of nodes", "columns")
        layout.unused = [column for column in layout.unused if column != layout.weight]
    if layout.unused and not layout.ends_are_known:
        _refuse_other_ends(layout, body)
    return layout


def is_id(text: str) -> bool:
    """Whether a field is a number that loses nothing when read as one, unlike 007."""
    return is_number(text) and not (text[0] == "0" and text[1:2].isdecimal())


def _find_header(table: Table, columns: Columns | None) -> int | None:
    rows = table.rows
    wanted = {key(column) for column in columns or () if isinstance(column, str)}
    if not wanted and not table.may_name_ends():
        return None
    for index, row in enumerate(rows):
        if not (wanted <= set(map(key, row.fields)) if wanted else named_ends(row.fields)):
            continue
        nodes = set(chain.from_iterable(table.cells[index + 1 :]))
        for above in rows[:index]:
            if len(above.fields) >= len(row.fields) and (
                nodes & set(above.filled[:2]) or all(map(is_id, above.filled))
            ):
                raise ValueError(
                    f"{row} looks like a header, but {above} above it looks like an edge; move the "
                    "header to the top, or use --no-header (header=False)"
                )
        return index
    return None


def _count_titles(table: Table) -> int:
    """Rows of words above a list of numbers, or else rows of a single text."""
    rows = table.rows
    if not any(map(is_number, chain.from_iterable(table.cells))):
        return table.n_titles
    top = next((i for i, row in enumerate(rows) if any(map(is_id, row.filled[:2]))), 0)
    if not top:
        return table.n_titles
    words = [word for row in rows[:top] for word in row.filled[:2]]
    numbers = all(is_id(name) for row in rows[top:] for name in row.filled[:2])
    if numbers and top < len(rows) - top and len(set(words)) == len(words):
        return top
    return table.n_titles


def _looks_like_header(first: Row, body: list[Row], margin: int) -> bool:
    if not body:
        is_weighted = weight_column(first.fields[2:]) is not None and first.at(2)[:1] != "{"
        return is_weighted or known_ends(first.fields) is not None
    # pandas numbers the columns that have no titles.
    if first.fields == _counting(len(first.fields), 0) and len(body) > 1:
        return not any(is_number(name) for row in body for name in row.fields[:2])
    if not first.at(margin) and len(first.filled) > 1 and all(row.at(margin) for row in body):
        return True  # pandas and R give their row numbers no title.
    if len(first.filled) < 2 or any(map(is_number, first.filled)):
        return False
    # A word above a column of numbers says more if that column is long, or holds no nodes.
    start = margin if len(body) >= 5 else margin + 2
    telling = [c for c, title in enumerate(first.fields) if c >= start or key(title) == "weight"]
    if any(all(is_id(row.at(column)) for row in body) for column in telling):
        return True
    titles = first.fields[margin:]
    ends = end_columns(titles) if len(titles) > 2 else None
    stems = {node_stem(titles[column]) for column in ends or (0, 1)}
    others = (node_stem(name) for row in body for name in row.fields)
    return None not in stems and stems.isdisjoint(others)


def _refuse_more_titles(row: Row, below: list[Row], margin: int) -> None:
    """A row of units or of further titles has words above numbers, and names no node again."""
    if len(below) < 5 or any(map(is_number, row.fields)):
        return
    names = {name for other in below for name in other.fields}
    if names.isdisjoint(row.fields[margin : margin + 2]) and any(
        all(is_number(other.at(column)) for other in below)
        for column in range(margin + 2, len(row.fields))
        if row.at(column).casefold() not in ("", *NO_NUMBER)
    ):
        raise ValueError(f"{row} {_MORE_TITLES}")


def _use_header(layout: Layout, header: Row, body: list[Row], options: Options) -> None:
    titles = header.fields
    widths = {len(row.fields) for row in body}
    if widths == {len(titles) + 1} and [row.at(0) for row in body] == _counting(len(body), 1):
        titles = ["", *titles]  # R's write.table leaves out the title of its row numbers.
    layout.titles, layout.width = titles, len(titles)
    if options.columns is not None:
        return
    if (ends := end_columns(titles)) is None:
        raise Unsettled(f"the header on {header} lacks two columns of nodes", "columns")
    layout.source, layout.target = ends
    layout.ends_are_known = known_ends(titles) is not None
    layout.weight = weight_column(titles) if options.weight_column is None else None
    if list(filter(None, titles)) == _counting(3, 0) and all(is_number(r.fields[-1]) for r in body):
        layout.weight = len(titles) - 1
    if len(titles) == 2 and widths == {3} and all(is_number(row.at(2)) for row in body):
        layout.weight, layout.width = 2, 3
    used = (*ends, layout.weight)
    layout.unused = [column for column, title in enumerate(titles) if title and column not in used]
    if layout.unused and not named_ends(titles):
        source, target = (quoted(titles[column]) for column in ends)
        layout.remarks.append(f"took {source} and {target} as the nodes (see --columns)")


def _counting(length: int, first: int) -> list[str]:
    return [str(number) for number in range(first, first + length)]


def find_column(column: str | int, titles: Sequence[str]) -> int:
    """The index of a column given by its title, or by its number counting from 1."""
    if isinstance(column, str) and column.isdecimal() and column not in titles:
        column = int(column)
    if isinstance(column, int):
        if not 1 <= column <= 10**6:
            raise ValueError(f"columns are numbered from 1, so there is no column {column}")
        return column - 1
    if column in titles:
        return titles.index(column)
    if key(column) in (keys := list(map(key, titles))):
        return keys.index(key(column))
    known = f"; the header has {listing(titles, 'column', most=12)}" if titles else ""
    raise ValueError(f"no header names a column {quoted(column)}{known}")


def _use_columns(layout: Layout, columns: Columns) -> None:
    chosen = [find_column(column, layout.titles) for column in columns]
    if len(chosen) not in (2, 3) or len(set(chosen)) < len(chosen):
        raise ValueError("columns must be two or three different ones: source, target and weight")
    layout.source, layout.target = chosen[:2]
    layout.weight = chosen[2] if len(chosen) == 3 else None


def _use_positions(layout: Layout, body: list[Row], table: Table) -> None:
    third = layout.target + 1
    layout.weight, layout.width, layout.ends_are_known = third, third + 1, False
    sources = [row.at(layout.source) for row in body]
    if all(map(_OPEN_BRACKET.fullmatch, sources)):
        raise ValueError(f"{body[0]} has brackets around its nodes; take them out of the file")
    if all(source.endswith(":") for source in sources):
        raise ValueError(f"{body[0]} starts a list of neighbours; give each edge a row")
    if max(table.widths) <= third:
        return
    plain = [row for row in body if not row.at(third).startswith("{")]
    keys = {field.lstrip("{") for row in body for field in row.fields if field.endswith("':")}
    if keys - {"'weight':"}:
        layout.remarks.append("ignored the edge attributes other than 'weight'")
    if not (wide := [row for row in plain if len(row.fields) > third]):
        return
    thirds = [row.at(third) for row in wide]
    worded = not any(is_number(cell) or cell.casefold() in NO_NUMBER for cell in thirds)
    numbered = all(is_id(name) for row in body for name in row.filled[:2])
    widest = max(wide, key=lambda row: len(row.fields))
    uneven = any(len(row.fields) != len(widest.fields) for row in plain)
    has_more = len(widest.fields) > third + 1
    doubt = f"{widest} has {len(widest.filled)} fields, and it is not clear which are the nodes"
    if uneven and (not numbered if worded else has_more):
        raise ValueError(f"{doubt}; give each edge a row, with any such names in double quotes")
    # KONECT, whose files start with a comment of this kind, puts times in the fourth column.
    is_konect = table.text.startswith(b"% ") and len(widest.fields) == third + 2
    if (has_more and not uneven and not is_konect) or (
        worded and not numbered and table.blank_separated
    ):
        raise Unsettled(f"{doubt}, unless a name lacks its double quotes", "columns")
    layout.width = max(layout.width, len(widest.fields))
    if worded:
        layout.weight = layout.width = None
    layout.unused = list(range(third + (not worded), len(widest.fields)))


def _refuse_other_ends(layout: Layout, body: list[Row]) -> None:
    """As in "gene, binds, gene", where a column that would be ignored names the nodes again."""
    sources, targets = ({row.at(end) for row in body} for end in (layout.source, layout.target))
    if not sources.isdisjoint(targets):
        return
    for column in layout.unused:
        words = {row.at(column) for row in body if not is_number(row.at(column))}
        if words & (sources | targets):
            raise Unsettled(f"column {column + 1} names nodes too", "columns")
