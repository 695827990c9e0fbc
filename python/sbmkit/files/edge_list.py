"""Reading edge lists, and refusing those that could mean two things."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._network import WEIGHTS_UNUSED, Network, left_out
from sbmkit._progress import Progress
from sbmkit._text import listing
from sbmkit.files.layout import (
    NAME_THE_COLUMNS,
    SETTLE_THE_HEADER,
    Columns,
    Layout,
    find_layout,
    is_id,
)
from sbmkit.files.names import declared_names, merge_spellings, typed, unguarded, whole_values
from sbmkit.files.table import Row, Table

_KEEP_COMMENTS = "if names start with that mark, turn comments off with --comments '' (comments='')"


def read_edge_list(
    table: Table, header: bool | None, columns: Columns | None, text_names: bool
) -> Network:
    declared = declared_names(table.text)
    if declared is not None and header is None and table.blank_separated:
        header = False
    layout = find_layout(table, header, columns) if table.rows else Layout(0, None, 0, 1)
    network = _parse(table, layout, declared)
    if layout.guessed and _names_a_node(table.rows[: layout.skipped_rows], layout, network):
        layout = find_layout(table, False, columns)
        network = _parse(table, layout, declared)
    elif layout.guessed:
        network.remarks.append(f"took {layout.header} as a header (see --no-header)")

    if declared is not None:
        _adopt_declared(network, declared)
    elif not network.names:
        only_comments = not table.rows and table.text.lstrip().startswith((b"#", b"%"))
        raise ValueError("there are no edges in it" + (f"; {_KEEP_COMMENTS}" * only_comments))
    else:
        if header is None and layout.header is None:
            _check_first_row(table.rows[layout.skipped_rows], layout, network)
        if isinstance(network.names[0], str):
            _settle_texts(network, text_names)
    if text_names:
        network.names = list(map(str, network.names))
    return network


def _parse(table: Table, layout: Layout, declared: Sequence[Hashable] | None) -> Network:
    # Joined files repeat their header. A row that looks the same is an edge if it names a node.
    skips_repeats = layout.header is not None
    if layout.header and declared and not isinstance(declared, range):
        skips_repeats = layout.header.at(layout.source) not in declared
    places = _core.files.EdgeLayout(
        layout.skipped_rows,
        skips_repeats,
        layout.source,
        layout.target,
        layout.weight,
        layout.width,
    )
    try:
        with Progress("Reading") as progress:
            listed = _core.files.read_edges(table.text, table.dialect, places, progress)
    except ValueError as error:
        if "the weight" in str(error):
            raise ValueError(f"{error}; if that column is no weight, {NAME_THE_COLUMNS}") from None
        if "are expected" in str(error):
            raise ValueError(f"{error}; put names that hold the separator in quotes") from None
        raise
    names: Sequence[Hashable]
    if texts := listed.names():
        names = texts if table.blank_separated else unguarded(texts)
    elif len(ids := listed.ids()) and ids[-1] - ids[0] == len(ids) - 1:
        names = range(int(ids[0]), int(ids[-1]) + 1)
    else:
        names = ids.tolist()
    network = Network(names, listed.ends(), remarks=list(layout.remarks))
    if listed.n_zero_weights:
        network.remarks.append(left_out(listed.n_zero_weights))
    if listed.n_weights > listed.n_zero_weights:
        network.remarks.append(WEIGHTS_UNUSED)
    if (line := listed.doubtful_comment) and (texts or not table.blank_separated):
        if any(name[0] in table.comments for name in texts):
            raise ValueError(f"line {line}: this could be a comment or an edge; {_KEEP_COMMENTS}")
        if table.rows and line > table.rows[0].line:
            network.remarks.append(f"took line {line} as a comment (see --comments)")
    return network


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
            raise ValueError(
                f"{first} could be an edge, or the numbers of nodes and edges; {SETTLE_THE_HEADER}"
            )
    elif not is_id(source) and not is_id(target) and _first_stands_alone(ends):
        degrees = np.bincount(ends.ravel(), minlength=n_nodes)
        lonely = (degrees[ends[1:]] == 1).all(axis=1).mean()
        doubt = f"{first} could be a header, as its names occur nowhere else"
        if lonely < 0.05 and len(ends) >= 8:
            raise ValueError(f"{doubt}; {SETTLE_THE_HEADER}")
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
    if (renamed := merge_spellings(texts, "name", network.remarks)) != texts:
        _rename(network, renamed, sorted(set(renamed)))


def _refuse_strays(texts: list[str]) -> None:
    """A few words among many numbers are more often a heading or a missing value than nodes."""
    strays = []
    for text in texts:
        if not (text.isascii() and text.lstrip("-").removesuffix(".0").isdecimal()):
            strays.append(text)
            if len(strays) > 4:
                return
    if strays and len(texts) > 6 + 6 * len(strays):
        raise ValueError(
            f"all nodes are numbers except {listing(strays, 'node')}; remove those rows or, if "
            "they are real names, use --text-names (text_names=True)"
        )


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
