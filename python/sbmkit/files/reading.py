"""Reading a network from a file of any supported format, or from a DataFrame."""

from typing import Any

import numpy as np

from sbmkit import _core
from sbmkit._columns import are_two_kinds, known_ends
from sbmkit._network import Network
from sbmkit._options import Options
from sbmkit._text import listing
from sbmkit.files.edge_list import NO_WEIGHTS, read_edge_list
from sbmkit.files.formats import detect_format, read_format
from sbmkit.files.frames import frame_table, is_untitled, with_labels
from sbmkit.files.layout import Layout
from sbmkit.files.matrix import read_matrix
from sbmkit.files.names import find_declaration, whole_values
from sbmkit.files.output import PathLike
from sbmkit.files.source import read_source
from sbmkit.files.table import Table, is_number, open_table


def read_file(path: PathLike, options: Options) -> Network:
    source = read_source(path, options)
    if isinstance(source, Table):
        options.refuse("a workbook", ["delimiter", "comments"])
        return _read_table(source, options)
    if not isinstance(source, bytes):
        return read_frame(source, options)
    format = options.format or detect_format(source, path, options)
    if format in (None, "edgelist", "matrix"):
        return _read_table(open_table(source, options.delimiter, options.comments), options)
    options.refuse(f"the format {format}")
    return read_format(str(format), source, options)


def read_frame(frame: Any, options: Options) -> Network:
    """A pandas table, read as its CSV would be. Its other columns become edge attributes."""
    options.refuse("a DataFrame", ["delimiter", "comments", "sheet"])
    if options.bipartite is None and are_two_kinds(frame.index.name, frame.columns.name):
        options.bipartite = True
    if options.columns is None and None not in (frame.index.name, frame.columns.name):
        options.format = options.format or "matrix"  # A cross table.
    if is_untitled(frame) and len(frame) == frame.shape[1] > 3 and options.columns is None:
        frame = frame.set_axis(frame.index, axis=1)
    by_number = any(isinstance(column, int) for column in options.columns or ())
    labelled = frame if by_number else with_labels(frame)
    if options.header is None:
        options.header = _has_header(labelled, options)
    try:
        return _read_table(frame_table(labelled), options, labelled)
    except _core.files.MissingNode as error:
        hint = "if pandas took a name such as NA for a missing value, use sbmkit.read_graph"
        raise ValueError(f"{error}; {hint}") from None


def _has_header(frame: Any, options: Options) -> bool:
    """Refuses titles that may be the first edge of a file, which pandas took for its header."""
    if is_untitled(frame):
        return False
    titles = list(frame.columns[:2])
    ends = frame.iloc[:, :2]
    numeric = [kind.kind in "biuf" for kind in ends.dtypes]
    are_numbers = all(numeric)
    may_be_matrix = any(numeric[1:]) and frame.shape[1] > 2 + are_numbers and not options.columns
    if options.format == "matrix" or known_ends(list(frame.columns)) or may_be_matrix:
        return True
    if all(isinstance(title, str) for title in titles) and (
        all(map(is_number, titles)) if are_numbers else ends.isin(titles).any(axis=None)
    ):
        raise ValueError(
            f"the {listing(titles, 'title')} could be an edge; if so, read the file with "
            "sbmkit.read_graph or with pandas' header=None, and if not, pass header=True"
        )
    return True


def _read_table(table: Table, options: Options, frame: Any = None) -> Network:
    declared = find_declaration(table.text)
    could_be_matrix = options.format is None and options.columns is None and declared is None
    if (could_be_matrix or options.format == "matrix") and (
        network := read_matrix(_with_na_spelt(table, frame), options)
    ):
        options.refuse("a matrix", ["columns"])
        if frame is not None:
            _restore_names(network, [*frame.columns, *frame.iloc[:, 0]])
        return network
    network, layout = read_edge_list(table, options, declared)
    if options.weight_column is not None:
        options.weight = None  # The layout has taken it.
    if frame is not None:
        _take_from_frame(frame, network, layout)
    if layout.unused:
        titles = [layout.titles[c] if layout.titles else c + 1 for c in layout.unused]
        network.remarks.append(f"ignored {listing(titles, 'column')}")
    return network


def _with_na_spelt(table: Table, frame: Any) -> Table:
    """In a matrix a blank cell is 0, but a DataFrame's missing value is unobserved."""
    if frame is None or not frame.isna().any(axis=None):
        return table
    return frame_table(frame, spell_na=True)


def _take_from_frame(frame: Any, network: Network, layout: Layout) -> None:
    if network.weights is not None:
        network.not_available = np.isnan(network.weights)
    elif layout.titles and layout.weight is not None and NO_WEIGHTS not in network.remarks:
        network.remarks.append(NO_WEIGHTS)
    ends = [frame.iloc[:, column] for column in (layout.source, layout.target)]
    if any(column.dtype.kind not in "iuf" for column in ends):
        _restore_names(network, [name for column in ends for name in column.unique().tolist()])
    if len(network.ends) != len(frame):  # Some rows were empty, or titles.
        return
    for column in [*layout.unused, *[layout.weight] * (network.weights is not None)]:
        title = str(frame.columns[column])
        if column != layout.weight and title == "weight":
            title = "input_weight"
        network.edge_attributes[title] = frame.iloc[:, column].to_numpy(copy=True)
    layout.unused = []


def _restore_names(network: Network, given: list[Any]) -> None:
    """Gives back names that text cannot tell from others: tuples, dates, and ids held as text."""
    if all(isinstance(name, str) for name in given):
        numbers = whole_values(given := list(dict.fromkeys(given))) or ()
        originals = dict(zip(map(str, numbers), given, strict=False))
    else:
        originals = {str(v): v for v in given if not isinstance(v, str | int | float | np.number)}
    if originals:
        network.names = [originals.get(str(name), name) for name in network.names]
