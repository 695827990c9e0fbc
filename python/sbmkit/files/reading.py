"""Reading a network from a file of any supported format, or from a DataFrame."""

from typing import Any

from sbmkit._columns import (
    are_two_kinds,
    counts_from_one,
    key,
    known_ends,
    may_name_ends,
    named_ends,
    names_nodes,
    names_nominees,
)
from sbmkit._network import Network
from sbmkit._options import TABLE_FORMATS, Options, Reading
from sbmkit._times import EACH_TIME
from sbmkit.files.edge_list import KONECT, read_edge_list
from sbmkit.files.formats import detect_format, read_format
from sbmkit.files.frames import FrameTable, is_untitled, with_labels
from sbmkit.files.header import find_header
from sbmkit.files.matrix import find_shape, read_matrix
from sbmkit.files.names import find_declaration
from sbmkit.files.nominations import read_nominations
from sbmkit.files.output import PathLike
from sbmkit.files.source import read_source
from sbmkit.files.table import SAMPLE, Table
from sbmkit.files.text_table import open_table


def read_file(path: PathLike, options: Options) -> Network:
    source, name = read_source(path, options)
    if isinstance(source, Network):
        options.refuse("a sparse matrix")
        return source
    if isinstance(source, Table):
        options.refuse("a workbook", ["delimiter", "comments"])
        return _read_table(source, options)
    if not isinstance(source, bytes):
        return read_frame(source, options)
    format = options.format or detect_format(source, name, options)
    if format is None or format in TABLE_FORMATS:
        return _read_table(open_table(source, options.delimiter, options.comments), options)
    options.refuse(f"the format {format}")
    return read_format(format, source, options)


def read_frame(frame: Any, options: Options) -> Network:
    options.refuse("a DataFrame", ["delimiter", "comments", "sheet"])
    if options.bipartite is None and are_two_kinds(frame.index.name, frame.columns.name):
        options.bipartite = True
    if options.columns is None and None not in (frame.index.name, frame.columns.name):
        options.format = options.format or "matrix"  # A cross table.
    is_list = options.columns is not None or options.split_column is not None
    if is_untitled(frame) and len(frame) == frame.shape[1] > 3 and not is_list:
        frame = frame.set_axis(frame.index, axis=1)
    by_number = any(isinstance(column, int) for column in options.columns or ())
    return _read_table(FrameTable(frame if by_number else with_labels(frame)), options)


def _read_table(table: Table, options: Options) -> Network:
    """It is an edge list, unless it has the shape of nominations or of a matrix."""
    declared = find_declaration(table.text)
    if declared and declared.split:
        if options.split_column is None and options.weight is not False and not options.columns:
            setattr(options, declared.split, declared.split)
        if options.time is not None and options.window is None:
            options.window = EACH_TIME
    elif declared and table.blank_separated and options.header is None:
        options.header = False
    named = [*(options.columns or ()), *options.weight_columns]
    named += filter(None, [options.weight_column, options.split_column])
    wanted = {key(column) for column in named if isinstance(column, str) and not column.isdecimal()}
    may_be_named = may_name_ends(" ".join([" ".join(row.fields[:SAMPLE]) for row in table.rows]))

    def is_sure(row: list[str]) -> object:
        return wanted <= set(map(key, row)) if wanted else may_be_named and named_ends(row[:SAMPLE])

    def is_likely(row: list[str]) -> object:
        is_survey = len(row) > 2 and (names_nodes(row[0]) or names_nominees(row[-1]))
        return is_survey or known_ends(row[:SAMPLE]) or counts_from_one(row[:SAMPLE])

    header = find_header(table, options.header, is_sure, is_likely)
    is_open = not (options.format or any(named) or declared or KONECT.match(table.text))
    forced = options.format if options.format in ("nominations", "matrix") else None
    if (is_open or forced == "nominations") and (found := read_nominations(table, header, options)):
        return found
    shape = find_shape(table, header, bool(forced)) if is_open or forced else None
    if shape and shape.is_sure:
        options.refuse("a matrix", ["columns"])
        return read_matrix(table, shape, options)
    if forced:
        raise ValueError("this is not a matrix of numbers, with or without names")
    rivals: list[Reading] = [("for a matrix", {"format": "matrix"})] if shape else []
    return read_edge_list(table, header, options, declared, *rivals)
