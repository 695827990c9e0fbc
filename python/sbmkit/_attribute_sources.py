"""What `attributes=` takes: titles, tables, matrices and files, put in the order of the nodes."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

import numpy as np

from sbmkit import attributes
from sbmkit._columns import names_nodes
from sbmkit._notes import note
from sbmkit._objects import as_frame
from sbmkit._options import Options
from sbmkit._text import counted, listing, quoted
from sbmkit._values import as_numbers, is_missing
from sbmkit.attributes import Attribute, Categories
from sbmkit.files.frames import UNTITLED
from sbmkit.files.source import describe, errors_naming
from sbmkit.files.writing import format_suffix
from sbmkit.node_data import join_node_table, not_found
from sbmkit.partition import look_up, named_labels

# A table with more columns, all of numbers, is one matrix and not so many attributes.
_MOST_COLUMNS = 100
_NUMBER = re.compile(r"\s*[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?\s*")
_NUMBERS_A_STRAY = 12
_ROW = "row of the table"


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    values: Sequence[Any]
    is_categorical: bool = False

    def typed(self) -> Attribute:
        read = Categories.of if self.is_categorical else attributes.of_column
        return read(self.title, self.values)


@dataclass(frozen=True, eq=False)
class Matrix:
    values: Any
    titles: Sequence[Hashable] | None = None

    def typed(self) -> Attribute:
        return attributes.of_matrix(self.values, self.titles)


def attributes_of(
    source: Any, names: Sequence[Hashable], own: Mapping[str, Sequence[Any]]
) -> tuple[Attribute, ...]:
    """`own` has the attributes that the network came with, which a title picks."""
    found, seen = [], Counter[str]()
    for part in parts_of(source, names, own):
        attribute = part.typed()
        if (
            isinstance(part, Column)
            and isinstance(attribute, Categories)
            and not part.is_categorical
        ):
            _check_for_slips(attribute)
        seen[attribute.name] += 1
        if (count := seen[attribute.name]) > 1:
            if isinstance(part, Column):
                raise ValueError(f"attributes has {quoted(part.title)} twice")
            attribute = replace(attribute, name=f"{attribute.name} {count}")
        found.append(attribute)
    return tuple(found)


def _check_for_slips(categories: Categories) -> None:
    """One stray text would make a category of each number, and a capital splits a category."""
    name, values = quoted(categories.name), categories.values
    texts = [value for value in values if isinstance(value, str)]
    strays = [text for text in texts if not _NUMBER.fullmatch(text)]
    if strays and len(values) > _NUMBERS_A_STRAY * len(strays):
        raise ValueError(
            f"the attribute {name} has {quoted(strays[0])} among numbers; mend that, or pass it "
            "in a DataFrame as a category"
        )
    firsts: dict[str, str] = {}
    for text in texts:
        if (first := firsts.setdefault(normalize("NFKC", text).casefold(), text)) != text:
            note(name, [f"took {quoted(first)} and {quoted(text)} as two values"])
            return


def parts_of(
    source: Any, names: Sequence[Hashable], own: Mapping[str, Sequence[Any]]
) -> Iterator[Column | Matrix]:
    if isinstance(source, str) and source in own:
        yield Column(source, own[source])
    elif isinstance(source, str | os.PathLike):
        yield from _of_file(source, names, own)
    elif hasattr(source, "columns"):
        yield from _of_frame(source, names)
    elif isinstance(source, Mapping):
        yield from (_column(str(title), values, names) for title, values in source.items())
    elif len(getattr(source, "shape", ())) == 1:
        yield _column(str(getattr(source, "name", None) or "attribute"), source, names)
    elif hasattr(source, "shape") or _has_rows(source):
        yield _matrix(source, names, "attributes")
    elif isinstance(source, list | tuple):
        for each in source:
            yield from parts_of(each, names, own)
    else:
        raise TypeError(
            "attributes must be titles of node attributes, a DataFrame by node name or a matrix "
            f"with a row for each node, not a {type(source).__name__}"
        )


def _has_rows(source: Any) -> bool:
    return isinstance(source, list | tuple) and set(map(type, source)) in ({list}, {tuple})


def _of_file(
    path: str | os.PathLike[str], names: Sequence[Hashable], own: Mapping[str, Sequence[Any]]
) -> Iterator[Column | Matrix]:
    if not os.path.exists(path):
        raise not_found(path, own)
    if format_suffix(path) != ".mtx":
        yield from _of_table(join_node_table(names, path, Options()))
        return
    from scipy.io import mmread

    with errors_naming(describe(path)):
        matrix = mmread(path, spmatrix=False)
    yield _matrix(matrix, names, describe(path))


def _of_frame(frame: Any, names: Sequence[Hashable]) -> Iterator[Column | Matrix]:
    """Only the columns that may name the nodes are read cell by cell."""
    frame = as_frame(frame)
    frame = frame.set_axis(list(map(str, frame.columns)), axis=1)
    if frame.columns.has_duplicates:
        raise ValueError(
            f"attributes has {quoted(frame.columns[frame.columns.duplicated()][0])} twice"
        )
    keys = list(filter(names_nodes, frame)) or list(frame)[: _may_have_names_first(frame)]
    rows = frame[keys].assign(**{_ROW: np.arange(len(frame))})
    found = join_node_table(names, rows if keys else rows.rename_axis("node"), Options())
    unused = [key for key in frame if (key in keys and key not in found) or UNTITLED.match(key)]
    frame = frame.drop(columns=unused).reset_index(drop=True)
    frame = frame.reindex([-1 if row is None else row for row in found[_ROW]])
    if frame.shape[1] > _MOST_COLUMNS and all(kind.kind in "biuf" for kind in frame.dtypes):
        yield Matrix(frame.to_numpy(float, na_value=np.nan), list(frame))
        return
    for title, column in frame.items():
        values = column.to_numpy(object, copy=True, na_value=None)
        values[values == ""] = None
        yield Column(title, values.tolist(), column.dtype == "category")


def _may_have_names_first(frame: Any) -> bool:
    """An index that only counts the rows leaves the names to the first column, if that can be."""
    counts_rows = frame.index.name is None and list(frame.index) == list(range(len(frame)))
    if not counts_rows or frame.shape[1] < 2:
        return False
    first = frame.iloc[:, 0]
    return bool(first.dtype.kind != "f" and first.is_unique and not first.name.isdigit())


def _of_table(table: dict[str, list[Any]]) -> Iterator[Column | Matrix]:
    if len(table) > _MOST_COLUMNS:
        cells = np.array(list(table.values()), dtype=object)
        if (numbers := as_numbers(cells.ravel())) is not None:
            yield Matrix(numbers.reshape(cells.shape).T, list(table))
            return
    yield from (Column(title, values) for title, values in table.items())


def _column(title: str, values: Any, names: Sequence[Hashable]) -> Column:
    is_categorical = (
        getattr(values, "dtype", None) == "category" if hasattr(values, "iloc") else False
    )
    if (by_name := named_labels(values)) is not None:
        found = look_up(by_name, names)
        if by_name and all(map(is_missing, found)):
            raise ValueError(f"{quoted(title)} names none of the {listing(names, 'node')}")
        return Column(title, found, is_categorical)
    if isinstance(values, str) or not hasattr(values, "__len__"):
        raise TypeError(f"{quoted(title)} must have a value for each node, not be {values!r}")
    if len(values) != len(names):
        raise ValueError(
            f"{quoted(title)} has {counted(len(values), 'value')} for {counted(len(names), 'node')}"
        )
    return Column(title, values.tolist() if hasattr(values, "tolist") else values)


def _matrix(matrix: Any, names: Sequence[Hashable], origin: str) -> Matrix:
    if not hasattr(matrix, "tocsr"):
        masked = np.ma.getmaskarray(matrix) if np.ma.isMaskedArray(matrix) else False
        cells = np.asarray(matrix, dtype=None if hasattr(matrix, "shape") else object)
        if (numbers := as_numbers(cells.ravel())) is None:
            raise TypeError(f"{origin} must be a matrix of numbers; a DataFrame may hold texts")
        matrix = np.where(masked, np.nan, numbers.reshape(cells.shape))
    elif matrix.dtype.kind not in "biuf":
        raise TypeError(f"{origin} must be a matrix of real numbers, not of {matrix.dtype}")
    if len(matrix.shape) != 2 or matrix.shape[0] != len(names) or matrix.shape[1] == 0:
        raise ValueError(
            f"{origin} must have a row for each of {counted(len(names), 'node')}, and a column or "
            f"more, but has shape {matrix.shape}"
        )
    return Matrix(matrix)
