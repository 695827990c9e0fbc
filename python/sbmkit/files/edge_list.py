"""Reading edge lists, and refusing those that could mean two things."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._columns import are_two_kinds, is_total, key
from sbmkit._network import Network
from sbmkit._options import Options, Unsettled
from sbmkit._text import listing, quoted
from sbmkit.files.layout import Layout, find_layout, is_id
from sbmkit.files.names import Declaration, merge_spellings, typed, unguarded, whole_values
from sbmkit.files.table import Row, Table, is_number

NO_WEIGHTS = "took every row as an edge, since no weight is a number"

_KONECT = re.compile(rb"% (sym|asym|bip)\b")
_ENOUGH_TO_JUDGE = 8


def read_edge_list(
    table: Table, options: Options, declared: Declaration | None
) -> tuple[Network, Layout]:
    header = options.header
    if declared is not None and header is None and table.blank_separated:
        header = False
    layout = find_layout(table, header, options) if table.rows else Layout(0, None, 0, 1)
    network = _parse(table, layout, options, declared)
    if layout.guessed and _names_a_node(table.rows[: layout.skipped_rows], layout, network):
        layout = find_layout(table, False, options)
        network = _parse(table, layout, options, declared)
    elif layout.guessed:
        network.remarks.append(f"took {layout.header} as a header (see --no-header)")
    source_sides = _read_kinds(table, layout, network)

    if declared is not None:
        _adopt_declared(network, declared.names)
        network.directed, network.sides = declared.directed or None, declared.sides
        network.unobserved = declared.unobserved(len(network.names))
    elif not network.names:
        if not table.rows and table.text.lstrip().startswith((b"#", b"%")):
            raise Unsettled("there are no edges in it", "comments")
        raise ValueError("there are no edges in it")
    else:
        if header is None and layout.header is None:
            _check_first_row(table.rows[layout.skipped_rows], layout, network)
        if isinstance(network.names[0], str):
            _settle_texts(network, options.text_names)
    if options.text_names:
        network.names = list(map(str, network.names))
    if source_sides is not None:
        network.sides = np.zeros(len(network.names))
        network.sides[network.ends] = np.column_stack([source_sides, 1 - source_sides])
    if network.sides is None and (declared is None or options.bipartite):
        _find_sides(table, layout, network, options)
    return network, layout


def _parse(table: Table, layout: Layout, options: Options, declared: Declaration | None) -> Network:
    # Joined files repeat their header. A row that looks the same is an edge if it names a node.
    skips_repeats = layout.header is not None
    if layout.header and declared and not isinstance(declared.names, range):
        skips_repeats = layout.header.at(layout.source) not in declared.names
    places = _core.files.EdgeLayout(
        layout.skipped_rows,
        skips_repeats,
        layout.source,
        layout.target,
        layout.weight,
        layout.width,
    )
    remove = "remove it if it holds totals, units or more titles"
    try:
        listed = table.read_numbers(_core.files.read_edges, options, places)
    except _core.files.MissingNode as error:
        raise _core.files.MissingNode(f"{error}; {remove}") from None
    except _core.files.ExtraFields as error:
        raise ValueError(f"{error}; put names that hold the separator in quotes") from None
    except _core.files.NotANumber as error:
        if any(is_number(row.at(layout.weight or 0)) for row in table.rows):
            raise ValueError(f"{error}; mend that row, or {remove}") from None
        raise Unsettled(f"{error}, so that column may be no weight", "columns") from None
    names: Sequence[Hashable]
    if texts := listed.names():
        names = texts if table.blank_separated else unguarded(texts)
    elif len(ids := listed.ids()) and ids[-1] - ids[0] == len(ids) - 1:
        names = range(int(ids[0]), int(ids[-1]) + 1)
    else:
        names = ids.tolist()
    network = Network(names, listed.ends(), remarks=list(layout.remarks))
    if len(weights := listed.weights()):
        network.weights = weights
    elif options.weight_column is not None:
        raise ValueError(f"column {quoted(options.weight_column)} holds no weights")
    # A column of nothing but NA holds no weights, unless a saved graph has no edges.
    if len(rows := listed.not_available()) and (len(weights) or declared):
        network.not_available = np.zeros(len(network.ends), dtype=bool)
        network.not_available[rows] = True
    elif len(rows):
        network.remarks.append(NO_WEIGHTS)
    if (line := listed.doubtful_comment) and (texts or not table.blank_separated):
        if any(name[0] in table.comments for name in texts):
            raise Unsettled(f"line {line}: this could be a comment or an edge", "comments")
        if table.rows and line > table.rows[0].line:
            network.remarks.append(f"took line {line} as a comment (see --comments)")
    return network


def _read_kinds(table: Table, layout: Layout, network: Network) -> NDArray[np.bool_] | None:
    """Takes each edge's direction from a column such as Gephi's; returns its source's side."""

    def column(title: str, *values: str) -> NDArray[np.bool_] | None:
        """Whether each edge has the first of the values, if the column holds such."""
        places = [c for c, given in enumerate(layout.titles) if key(given) == title]
        body = table.rows[layout.skipped_rows :]
        if not places or not any(key(row.at(places[0])) in values[:2] for row in body):
            return None
        (cells,), lines, *_ = _core.files.read_columns(
            table.text, table.dialect, layout.skipped_rows, places[:1]
        )
        meanings = {cell: key(cell) or key(cells[0]) for cell in dict.fromkeys(cells)}
        if strays := [cell for cell in meanings if meanings[cell] not in (title, *values)]:
            row = cells.index(strays[0])
            choices = " nor ".join(values[:2])
            raise ValueError(f"line {lines[row]}: {quoted(cells[row])} is neither {choices}")
        layout.unused = [other for other in layout.unused if other != places[0]]
        kinds = (meanings[cell] for cell in cells)
        return np.array([kind == values[0] for kind in kinds if kind != title])

    network.directed = column("type", "directed", "undirected", "mutual")
    if (konect := _KONECT.match(table.text)) and konect[1] == b"asym":
        network.directed = True
    return column("sourceside", "1", "0")


def _find_sides(table: Table, layout: Layout, network: Network, options: Options) -> None:
    titles = [layout.titles[c] for c in (layout.source, layout.target) if c < len(layout.titles)]
    implied = are_two_kinds(*titles) and options.bipartite is None
    if options.bipartite or implied or table.text.startswith(b"% bip"):
        network.split_columns(titles if len(set(titles) - {""}) == 2 else ("source", "target"))
        return
    if len(network.ends) < _ENOUGH_TO_JUDGE:
        return
    numbers_rows = (
        len(network.names) >= len(network.ends) and (np.diff(network.ends[:, 0]) == 1).all()
    )
    if numbers_rows and not layout.ends_are_known and _weights_are_nodes(network):
        raise Unsettled(f"column {layout.source + 1} may only number the rows", "columns")
    if not _columns_are_apart(network.ends):
        return
    apart = f"columns {layout.source + 1} and {layout.target + 1} have no node in common"
    if not layout.ends_are_known and (layout.unused or _weights_are_nodes(network)):
        raise Unsettled(f"{apart}, so the nodes may be in others", "columns")
    if options.bipartite is None and np.ptp(network.ends, axis=0).all():
        network.remarks.append(f"{apart} (see --bipartite)")


def _columns_are_apart(ends: NDArray[np.integer]) -> bool:
    """Most lists show in their first rows that they are not."""
    sources, targets = ends[:256].T.tolist()
    stretches = ends[: 1 << 15], ends
    return set(sources).isdisjoint(targets) and not any(np.isin(*s.T).any() for s in stretches)


def _weights_are_nodes(network: Network) -> bool:
    """As in "time, source, target" or "source, kind, target": they are much like another column."""
    if network.weights is None:
        return False
    weights = {f"{weight:.0f}" for weight in np.unique(network.weights) if weight.is_integer()}
    columns = ({str(network.names[node]) for node in np.unique(ends)} for ends in network.ends.T)
    return any(2 * len(weights & names) > max(len(weights), len(names), 4) for names in columns)


def _names_a_node(rows: list[Row], layout: Layout, network: Network) -> bool:
    words = {row.at(column) for row in rows for column in (layout.source, layout.target)}
    return not isinstance(network.names, range) and not words.isdisjoint(network.names)


def _check_first_row(first: Row, layout: Layout, network: Network) -> None:
    """Refuses a first row that may be an unknown header, or the counts of nodes and edges."""
    ends, n_nodes = network.ends, len(network.names)
    source, target = first.at(layout.source), first.at(layout.target)
    if len(ends) < 3:
        return
    if target == str(len(ends) - 1) and len(ends) > 10 and source.isdecimal():
        if 0 <= n_nodes - int(source[:18]) <= 2 and (ends == ends[0, 1]).sum() == 1:
            raise Unsettled(f"{first} could be the numbers of nodes and edges", "header")
    elif not is_id(source) and not is_id(target) and _first_stands_alone(ends):
        degrees = np.bincount(ends.ravel(), minlength=n_nodes)
        lonely = (degrees[ends[1:]] == 1).all(axis=1).mean()
        doubt = f"{first} could be a header, as its names occur nowhere else"
        if lonely < 0.05 and len(ends) >= 8:
            raise Unsettled(doubt, "header")
        if lonely < 0.5:
            network.remarks.append(f"{doubt}, but was read as an edge (see --header)")


def _first_stands_alone(ends: NDArray[np.integer]) -> bool:
    return all(np.count_nonzero(ends == node) == 1 for node in ends[0])


def _settle_texts(network: Network, text_names: bool) -> None:
    """Reads numbers as integers, and merges spellings of one name that look the same."""
    texts: list[str] = list(map(str, network.names))
    if not text_names:
        if (numbers := whole_values(texts)) is not None:
            _rename(network, numbers, sorted(set(numbers)))
            return
        _refuse_strays(texts)
        _refuse_other_values(network, texts)
    if (renamed := merge_spellings(texts, "name", network.remarks)) != texts:
        _rename(network, renamed, sorted(set(renamed)))


def _refuse_other_values(network: Network, texts: list[str]) -> None:
    node = network.ends[-1, 0]
    last = quoted(texts[node])
    if is_total(texts[node]) and np.count_nonzero((network.ends == node).any(axis=1)) == 1:
        raise Unsettled(f"the last row, {last}, looks like totals; remove it", "text_names")
    if is_number(texts[node]) and 2 * sum("." in t and is_number(t) for t in texts) > len(texts):
        raise Unsettled(f"the nodes would be fractions, such as {last}", "text_names")


def _refuse_strays(texts: list[str]) -> None:
    """A few words among many numbers are more often a heading or a missing value than nodes."""
    strays = []
    for text in texts:
        if not (text.isascii() and text.lstrip("-").removesuffix(".0").isdecimal()):
            strays.append(text)
            if len(strays) > 4:
                return
    if strays and len(texts) > 6 + 6 * len(strays):
        cause = f"all nodes are numbers except {listing(strays, 'node')}; remove those rows"
        raise Unsettled(cause, "text_names")


def _rename(network: Network, new_names: Sequence[Hashable], order: Sequence[Hashable]) -> None:
    index = {name: node for node, name in enumerate(order)}
    network.ends = np.array([index[name] for name in new_names], dtype=np.int32)[network.ends]
    network.names = order


def _adopt_declared(network: Network, declared: Sequence[Hashable]) -> None:
    """Orders the nodes as declared. Any that were added to the file since then come last."""
    used = network.names
    if isinstance(declared, range):
        if used == declared:
            return
        ids = used
        if used and isinstance(used[0], str):
            ids = whole_values(list(map(str, used))) or ()
        numbers = np.asarray(ids)
        if not used or (ids and declared.start <= numbers.min() <= numbers.max() < declared.stop):
            network.ends = (numbers - declared.start).astype(np.int32)[network.ends]
            network.names = declared
            return
    _core.graphs.require_memory(200.0 * len(declared), "the list of nodes")
    texts = list(map(str, used))
    order = list(dict.fromkeys([*map(str, declared), *texts]))
    _rename(network, texts, order)
    network.names = typed(order)
