"""Reading nomination tables: a row for each respondent, with the names of those they chose."""

import re
from collections import Counter

import numpy as np

from sbmkit._columns import find_column, key, named_ends
from sbmkit._network import Network
from sbmkit._options import Options
from sbmkit._text import listing
from sbmkit.files.header import Header
from sbmkit.files.nodes import settle_names
from sbmkit.files.table import EMPTY, NO_NUMBER, SAMPLE, Cells, Table, is_number, is_word

# Two full columns such as node1 and node2 are an edge list, unless they are called so.
_NOMINEE = re.compile("friend|nomin|choice|alter|best")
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
        chosen = [header.margin, *(_numbered(titles) or range(header.margin + 1, width))]

    respondents = [_name(text).removesuffix(":") for text in cells.texts(cells.codes[:, chosen[0]])]
    if "" in respondents:
        raise ValueError(f"line {cells.line(respondents.index(''))}: this row has no respondent")
    known = set(respondents)
    named = [pair for place in chosen[1:] for pair in _nominees(cells, place, known)]
    # A code for nobody, such as 0 or 99, has no row, and is not positive or comes twice in a row.
    nobody = {
        n for (_, n), k in Counter(named).items() if k > 1 or re.fullmatch(r"0|-+\d*", n)
    } - known
    names = sorted((known | {name for _, name in named}) - nobody)
    index = {name: node for node, name in enumerate(names)}
    # The respondents go along as loops, to be found again once the names are settled.
    pairs = [
        (index[respondents[row]], index[name])
        for row, name in [*enumerate(respondents), *named]
        if name in index
    ]
    if not pairs:
        raise ValueError("there are no respondents in it")
    network = Network(names, np.array(pairs), directed=True, remarks=header.remarks)
    network.remarks += ["read as nominations (see --format)"] * (not required)
    network.remarks += [f"took {listing(sorted(nobody), 'code')} to mean nobody"] * bool(nobody)
    settle_names(network, cells, options.text_names)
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
    for place in (place for place, title in enumerate(titles) if title and place not in chosen):
        values = np.full(len(network.names), None)
        values[nodes] = table.values(cells, place)
        network.attributes[titles[place]] = values.tolist()
    return network


def _numbered(titles: list[str]) -> list[int]:
    """The most columns whose titles differ in a number alone, as friend1 and friend2 do."""
    stems = [re.sub(r"\d+", "0", key(title)) for title in titles]
    best = max((stem for stem in stems if "0" in stem != "0"), key=stems.count, default=None)
    return [column for column, stem in enumerate(stems) if stem == best and stems.count(best) > 1]


def _may_nominate(table: Table, header: Header) -> bool:
    """A look at the first rows, which spares other tables a second reading."""
    body = [row.fields[header.margin :] for row in table.rows[header.top :][:10]]
    if len(body) < 3 or (width := max(map(len, body))) > SAMPLE or named_ends(header.titles):
        return False
    if any(_BETWEEN_NAMES.search(row[-1]) and not is_number(row[-1]) for row in body):
        return True
    return width > 2 and (
        bool(_numbered(header.titles)) or any(len(row) > 2 and is_word(row[-1]) for row in body)
    )


def _find_columns(cells: Cells, header: Header) -> list[int]:
    """The respondents all differ; most nominees are respondents, and most respondents are named."""
    numbered, width = _numbered(header.titles), cells.codes.shape[1]
    for first in range(numbered[0] if numbered else min(width, header.margin + 3)):
        codes = cells.codes[:, first]
        if EMPTY in codes or len(np.unique(codes)) < len(codes):
            continue
        known = set(map(_name, cells.texts(codes)))
        places, names = [], []
        for place in numbered or range(first + 1, width):
            found = [name for _, name in _nominees(cells, place, known) if name != "0"]
            # Without titles to go by, a column of numbers could as well hold weights.
            are_names = found and (is_word(found[0]) or len(found) > len(codes))
            if numbered or (are_names and not known.isdisjoint(found)):
                places.append(place)
                names += found
        is_list = len(numbered) == 2 and not _NOMINEE.search(key(header.titles[numbered[0]]))
        inside = [name for name in names if name in known]
        is_edge_list = len(names) <= len(codes) or (
            is_list and EMPTY not in cells.codes[:, numbered]
        )
        if not is_edge_list and 2 * len(inside) > len(names) and 2 * len(set(inside)) >= len(known):
            return [first, *places]
    return []


def _name(text: str) -> str:
    """pandas writes 7 as 7.0 in a column that has gaps."""
    return text.removesuffix(".0") if is_number(text) else text


def _nominees(cells: Cells, place: int, known: set[str]) -> list[tuple[int, str]]:
    """Each name in a column, with its row. A cell that names a respondent may list more."""
    found = []
    for row, text in enumerate(cells.texts(cells.codes[:, place])):
        parts = _BETWEEN_NAMES.split(text)
        for name in [text] if text in known or known.isdisjoint(parts) else parts:
            if name in known or name.casefold() not in ("", *NO_NUMBER):
                found.append((row, _name(name)))
    return found
