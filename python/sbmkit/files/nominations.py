"""Reading nomination tables: a row for each respondent, with the names of those they chose."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np

from sbmkit._columns import find_column, named_ends, names_nodes, names_nominees, numbered_columns
from sbmkit._network import Network
from sbmkit._options import Options, Unsettled
from sbmkit._text import listing, quoted
from sbmkit.files.header import Header
from sbmkit.files.nodes import settle_names
from sbmkit.files.table import EMPTY, NO_NUMBER, SAMPLE, Cells, Table, is_number, is_word

_NO_ID = re.compile(r"0|-+\d*")
_BETWEEN_NAMES = re.compile(r" ?[,;|\n]\s*")


def read_nominations(table: Table, header: Header, options: Options) -> Network | None:
    """The network if the table is of this shape; otherwise None, unless it must be."""
    required, titles = options.format == "nominations", header.titles
    if not required and not _may_nominate(table, header):
        return None
    width = max(len(titles) or table.scan()[1], header.margin + 1)
    cells = table.read(header.top, width, range(width), ".")
    chosen = [find_column(column, titles or [""] * width) for column in options.columns or ()]
    if not (chosen := chosen or _find_columns(cells, header)):
        if not required:
            return None
        chosen = [header.margin, *[*numbered_columns(titles), range(header.margin + 1, width)][0]]
    # Some programs write several rows of titles, whose words come nowhere else.
    while options.header is not False and len(cells.codes) > 3 and width > 2:
        if (top := cells.codes[0]).max() >= EMPTY or np.isin(cells.codes[1:], top).any():
            break
        if titles:
            header.remarks.append(f"skipped title line {cells.line(0)}")
        titles = titles or cells.texts(top)
        cells.drop([0])

    respondents = [_name(text).removesuffix(":") for text in cells.texts(cells.codes[:, chosen[0]])]
    if "" in respondents:
        raise ValueError(f"line {cells.line(respondents.index(''))}: this row has no respondent")
    known = set(respondents)
    named = [pair for place in chosen[1:] for pair in _nominees(cells, place, known)]
    # A code for nobody, such as 0 or 99, has no row, and is not positive or comes twice in a row.
    codes = (n for (_, n), count in Counter(named).items() if count > 1 or _NO_ID.fullmatch(n))
    nobody = set(codes) - known
    names = sorted((known | {name for _, name in named}) - nobody)
    index = {name: node for node, name in enumerate(names)}
    # The respondents go along as loops, to be found again once the names are settled.
    pairs = [
        (index[respondents[row]], index[name])
        for row, name in [*enumerate(respondents), *named]
        if name in index
    ]
    if len(pairs) == len(respondents):
        raise ValueError("nobody is named in it")
    network = Network(names, np.array(pairs), directed=True, remarks=header.remarks)
    network.remarks += ["read as nominations (see --format)"] * (not required)
    network.remarks += [f"took {listing(sorted(nobody), 'code')} to mean nobody"] * bool(nobody)
    settle_names(network, cells, options)
    nodes, network.ends = network.ends[: len(respondents), 0], network.ends[len(respondents) :]

    silent = np.setdiff1d(np.arange(len(network.names)), nodes).tolist()
    if options.bipartite or (titles and silent and np.isin(network.ends[:, 1], silent).all()):
        network.split_columns(("respondent", "nominee"))
        network.directed = None
        return network
    if titles and silent:
        network.nonrespondents = silent
        which = listing([network.names[node] for node in silent], "nominee")
        network.remarks.append(f"found no row for {which}, whose own ties are thus unobserved")
    left = [place for place, title in enumerate(titles) if title and place not in chosen]
    if left:
        network.remarks.append(f"kept {listing([titles[c] for c in left], 'column')} for the nodes")
    for place in left:
        values = np.full(len(network.names), None)
        values[nodes] = table.values(cells, place)
        network.attributes[titles[place]] = values.tolist()
    return network


def _may_nominate(table: Table, header: Header) -> bool:
    """A look at the first rows, which spares other tables a second reading."""
    body = [row.fields[header.margin :] or [""] for row in table.rows[header.top :][:10]]
    width = max(map(len, [titles := header.titles, *body]))
    if len(body) < 3 or width > SAMPLE or named_ends(titles) or body[-1][0] in filter(None, titles):
        return False
    if _BETWEEN_NAMES.search(" ".join([row[-1] for row in body if not row[-1].isalnum()])):
        return not any(is_number(row[-1]) and "," in row[-1] for row in body)
    has_series = numbered_columns(titles) or any(map(names_nominees, titles))
    return width > 2 and bool(has_series or any(len(row) > 2 and is_word(row[-1]) for row in body))


def _find_columns(cells: Cells, header: Header) -> list[int]:
    """The first column whose names all differ, and those in which these names come again."""
    n_rows, width = cells.codes.shape
    titles = header.titles or [""] * width
    series = numbered_columns(titles)
    leftmost = range(min([width, header.margin + 3, *(columns[0] for columns in series)]))
    for first in dict.fromkeys([*leftmost, *(c for c in range(width) if names_nodes(titles[c]))]):
        if EMPTY in (codes := cells.codes[:, first]) or len(np.unique(codes)) < n_rows:
            continue
        known = set(map(_name, cells.texts(codes)))
        start = 0 if names_nodes(titles[first]) else first
        named = {c: _nominees(cells, c, known) for c in range(start, width) if c != first}
        inside = {c: [name for _, name in named[c] if name in known] for c in named}
        # Without a title to go by, a column of single numbers could as well hold weights.
        others = [
            c
            for c in sorted(named.keys() - {c for columns in series for c in columns})
            if names_nominees(titles[c]) or len(named[c]) > n_rows or any(map(is_word, inside[c]))
        ]
        sets = [s for s in [*series, others] if set(s) <= set(named) and any(map(inside.get, s))]
        if not any(_are_choices([named[c] for c in s], known, titles[s[0]]) for s in sets):
            continue
        if len(sets) == 1:
            return [first, *sets[0]]
        lists = {titles[s[0]]: ",".join(str(c + 1) for c in [first, *s]) for s in sets}
        options = {title: {"format": "nominations", "columns": lists[title]} for title in lists}
        readings = ((f"for the set of {quoted(title)}", options[title]) for title in lists)
        raise Unsettled("it has several sets of columns that could name nominees", *readings)
    return []


def _are_choices(columns: list[list[tuple[int, str]]], known: set[str], title: str) -> bool:
    """Whether they are unlike the two ends of numbered edges, and unlike a matrix's cells."""
    cells = [(row, name) for column in columns for row, name in column if name != "0"]
    inside = [name for _, name in cells if name in known] or ["0"]
    is_mutual = 2 * len(inside) > len(cells) and 2 * len(set(inside)) >= len(known)
    rows = [{row for row, name in column if name != "0"} for column in columns]
    has_lists = len(cells) > sum(map(len, rows))
    is_ragged = len(columns) > 1 and any(len(column) < len(known) for column in columns)
    if 10 * len(set(cells)) < 9 * len(cells):  # One respondent seldom makes a choice twice.
        return False
    if is_word(inside[0]) or names_nominees(title):
        return has_lists or is_ragged or len(columns) > 2 or (is_mutual and len(columns) == 2)
    # Choices fill their row from the left.
    is_packed = all(later <= earlier for earlier, later in pairwise(rows))
    return is_mutual and is_packed and (has_lists or is_ragged or len(columns) > 2)


def _name(text: str) -> str:
    """pandas writes 7 as 7.0 in a column that has gaps."""
    return text.removesuffix(".0") if is_number(text) else text


def _nominees(cells: Cells, place: int, known: set[str]) -> list[tuple[int, str]]:
    """Each name in a column, with its row. A cell that names a respondent may list more."""
    found, rows = [], np.flatnonzero(cells.codes[:, place] != EMPTY)
    for row, text in zip(rows.tolist(), cells.texts(cells.codes[rows, place]), strict=True):
        parts = _BETWEEN_NAMES.split(text)
        for name in [text] if text in known or known.isdisjoint(parts) else parts:
            if name in known or name.casefold() not in ("", *NO_NUMBER):
                found.append((row, _name(name)))
    return found
