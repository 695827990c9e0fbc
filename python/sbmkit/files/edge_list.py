"""Reading edge lists."""

import re

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._columns import are_two_kinds, end_columns, find_column, is_total, key, named_ends
from sbmkit._network import Network
from sbmkit._options import Options, Reading, Unsettled
from sbmkit._text import quoted
from sbmkit.files.columns import ENOUGH_TO_JUDGE, Column, Roles
from sbmkit.files.header import AS_DATA, AS_HEADER, Header
from sbmkit.files.names import Declaration
from sbmkit.files.nodes import adopt_declared, number_nodes, settle_names
from sbmkit.files.table import EMPTY, Cells, Row, Table, is_id

KONECT = re.compile(rb"% (sym|asym|bip)\b")
_NO_COMMENTS: Reading = ("if names start with that mark", {"comments": ""})


def read_edge_list(
    table: Table, header: Header, options: Options, declared: Declaration | None, *rivals: Reading
) -> Network:
    """`rivals` are other shapes that the table could have, and make for a question."""
    konect, titles = KONECT.match(table.text), header.titles
    if konect or (declared and not titles):  # Their columns have fixed meanings.
        titles = ["source", "target", "weight", "time"]
    key_place = None if options.split_column is None else find_column(options.split_column, titles)
    chosen = _chosen_columns(header, options, key_place)
    table.key_place = key_place
    cells = _read_rows(table, header, chosen, options.decimal)
    if declared is None:
        _drop_other_rows(cells, header, chosen)
    network = number_nodes(cells, chosen[0], chosen[1])
    network.remarks, network.has_its_weights, network.is_table = header.remarks, True, True
    if declared is None:
        _check_comments(cells, header, network)
        if options.header is None and header.titles:
            _check_titles(table, header, chosen, network)
        elif options.header is None:
            _check_first_row(table.rows[header.top], chosen, network)

    width = cells.codes.shape[1]
    titles = titles and [*titles, *[""] * width][:width]
    columns = [Column(cells, place, titles) for place in range(width)]
    if key_place is not None and key_place >= width:
        raise ValueError(f"there is no column {key_place + 1}")
    # pandas and R write the names of the rows first, under no title.
    others = [
        c
        for c in columns
        if c.place not in (*chosen, key_place) and (c.title or c.place > chosen[0] or not titles)
    ]
    others = [column for column in others if declared or not column.is_empty]
    network.directed = _take_flags(others, "type", "directed", "undirected", "mutual")
    if network.directed is None:
        network.directed = _take_flags(others, "directed", "1", "0")
    sides = _take_flags(others, "sourceside", "1", "0")
    roles = Roles(network, (columns[chosen[0]], columns[chosen[1]]), others)
    weights = [columns[place] for place in chosen[2:]]
    if key_place is not None:
        roles.split_by(columns[key_place], options)
    if options.columns is None and others:
        if roles.starts_with_layers(options):
            header.remarks.append("read its columns as layer, node, node and weight (see --time)")
            options.layer, options.columns = (
                (1, None) if options.weight is None else (None, (2, 3, 4))
            )
            return read_edge_list(table, header, options, declared)
        roles.take_titled_layers(options)
        roles.refuse_other_shapes(titles, rivals)
        if not weights and (found := roles.weight(may_ask=options.weight is None and not konect)):
            weights = [found]
    roles.take(weights, options)

    if declared is not None:
        adopt_declared(network, declared)
    else:
        settle_names(network, cells, options)
    if konect and konect[1] == b"asym":
        network.directed = True
    if sides is not None:
        network.sides = np.zeros(len(network.names))
        sides = np.resize(sides, len(network.ends))
        network.sides[network.ends[:, 1]], network.sides[network.ends[:, 0]] = 1 - sides, sides
    elif network.sides is None and (declared is None or options.bipartite):
        _find_kind(roles, True if konect and konect[1] == b"bip" else options.bipartite)
    return network


def _chosen_columns(header: Header, options: Options, key_place: int | None) -> list[int]:
    """Source, target, and the weights if an option names them. `key_place` has layers or times."""
    titles = header.titles
    named = [*options.weight_columns, options.weight_column]
    weights = [find_column(column, titles) for column in named if column is not None]
    taken = [key_place, *weights * (len(weights) > 1)]
    free = [c for c in range(len(titles) or header.margin + 2 + len(taken)) if c not in taken]
    if options.columns is not None:
        chosen = [find_column(column, titles) for column in options.columns]
    elif not titles:
        chosen = free[header.margin :][:2]
    elif not (chosen := [free[c] for c in end_columns([titles[c] for c in free]) or ()]):
        raise ValueError(f"the header on line {header.line} lacks two columns of nodes")
    is_valid = len(chosen) in (2, 3)
    chosen[2:] = weights or chosen[2:]
    if not is_valid or len(set(chosen)) < len(chosen):
        raise ValueError("columns must be two or three different ones: source, target and weight")
    if key_place in chosen:
        raise ValueError(f"column {quoted(options.split_column)} holds nodes or weights already")
    return chosen


def _read_rows(table: Table, header: Header, chosen: list[int], decimal: str | None) -> Cells:
    widths = [max(chosen) + 1, *(len(row.fields) for row in table.rows[header.top :])]
    try:
        return table.read(header.top, len(header.titles) or max(widths), chosen[:2], decimal)
    except _core.files.ExtraFields:
        if header.titles:
            raise
    return table.read(header.top, table.scan()[1], chosen[:2], decimal)


def _drop_other_rows(cells: Cells, header: Header, chosen: list[int]) -> None:
    """Joined files repeat their header, and tables for print end in their totals."""
    titles = [header.titles[column] for column in chosen[:2] if header.titles]
    if titles and all(title in cells.words for title in titles):
        codes = [~cells.words.index(title) for title in titles]
        cells.drop(np.flatnonzero((cells.codes[:, chosen[:2]] == codes).all(axis=1)))
    if len(cells.codes) > 1 and is_total(next(filter(None, cells.texts(cells.codes[-1])), "")):
        values = cells.numbers(cells.codes)[0]
        adds_up = np.isclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-3).any()
        target = cells.codes[-1, chosen[1]]
        if target < EMPTY and (cells.codes[:-1, chosen[:2]] == target).any():
            return  # It is an edge of a node called Total.
        if adds_up or EMPTY in cells.codes[-1, chosen[:2]] or len(values) - 1 in values[-1]:
            header.remarks.append(f"skipped the totals on line {cells.line(len(values) - 1)}")
            cells.drop([-1])


def _check_comments(cells: Cells, header: Header, network: Network) -> None:
    line, table, names = cells.doubtful_comment, cells.table, network.names
    if not names and not table.rows and table.text.lstrip().startswith((b"#", b"%")):
        raise Unsettled("it holds only comments", _NO_COMMENTS)
    if not names:
        raise ValueError("there are no edges in it")
    has_words = isinstance(names[0], str)
    if line and line != header.line and (has_words or not table.blank_separated):
        if has_words and any(str(name)[0] in table.comments for name in names):
            raise Unsettled(f"line {line}: this could be a comment or an edge", _NO_COMMENTS)
        if line > table.rows[0].line:
            network.remarks.append(f"took line {line} as a comment (see --comments)")


def _take_flags(others: list[Column], title: str, *values: str) -> NDArray[np.bool_] | None:
    """Whether each edge has the first value, from a column such as Gephi's Type if there is one."""
    for column in (column for column in others if key(column.title) == title):
        codes, rows = np.unique(column.codes, return_inverse=True)
        texts = map(key, column.cells.texts(codes))
        meanings = np.array([{"true": "1", "false": "0"}.get(text, text) for text in texts])
        if np.isin(meanings, values[:2]).any():
            meanings[meanings == ""] = meanings[rows[0]]
            if (strays := ~np.isin(meanings, ["", *values])[rows]).any():
                choices = f"neither {values[0]} nor {values[1]}"
                raise ValueError(f"{column.first_of(strays)} is {choices}")
            others.remove(column)
            return (meanings == values[0])[rows]
    return None


def _find_kind(roles: Roles, bipartite: bool | None) -> None:
    """Whether the list has two sides, or is a matrix with a row for each cell."""
    network, titles = roles.network, [column.title for column in roles.ends]
    ends, n_nodes = network.ends, len(network.names)
    if bipartite or (bipartite is None and all(titles) and are_two_kinds(*titles)):
        network.split_columns(titles if len(set(titles) - {""}) == 2 else ("source", "target"))
    elif network.weights is not None and n_nodes > 2 and len(ends) >= n_nodes * (n_nodes - 1):
        if network.directed is None and list(map(key, titles)) == ["ego", "alter"]:
            network.directed = True  # Each gave their own answers, even if they all agree.
        network.is_matrix = network.split_by is None and network.lists_all_pairs()
    elif bipartite is None and len(ends) >= ENOUGH_TO_JUDGE:
        # Most lists show in their first rows that their columns share nodes.
        sources, targets = ends[:256].T.tolist()
        are_apart = set(sources).isdisjoint(targets) and not np.isin(*ends[: 1 << 15].T).any()
        if are_apart and not np.isin(*ends.T).any() and np.ptp(ends, axis=0).all():
            network.remarks.append("its two columns have no node in common (see --bipartite)")


def _check_titles(table: Table, header: Header, chosen: list[int], network: Network) -> None:
    """Now that all nodes are known: a row of titles or of units names none."""
    for row in table.rows[: header.top] if isinstance(network.names[0], str) else ():
        if row.line < header.line or named_ends(row.fields):
            continue
        if any(row.at(column) in network.names for column in chosen[:2]):
            cause = f"{row} names a node, but looks like titles or has a word for a number"
            raise Unsettled(cause, *[AS_HEADER, AS_DATA] * (row.line == header.line))


def _check_first_row(first: Row, chosen: list[int], network: Network) -> None:
    """Refuses a first row that may be an unknown header, or the counts of nodes and edges."""
    ends, n_nodes = network.ends, len(network.names)
    source, target = first.at(chosen[0]), first.at(chosen[1])
    if target == str(len(ends) - 1) and len(ends) > 10 and source.isdecimal():
        if 0 <= n_nodes - int(source[:18]) <= 2 and (ends == ends[0, 1]).sum() == 1:
            raise Unsettled(f"{first} could count the nodes and edges", AS_HEADER, AS_DATA)
    elif len(ends) > 2 and not is_id(source) and not is_id(target):
        if any(np.count_nonzero(ends == node) > 1 for node in ends[0]):
            return
        lonely = (np.bincount(ends.ravel())[ends[1:]] == 1).all(axis=1).mean()
        doubt = f"{first} could be a header, as its names occur nowhere else"
        if lonely < 0.05 and len(ends) > 4:
            raise Unsettled(doubt, AS_HEADER, AS_DATA)
        if lonely < 0.5:
            network.remarks.append(f"{doubt}, but was read as an edge (see --header)")
