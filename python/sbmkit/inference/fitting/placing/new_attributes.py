"""The attributes of new nodes, in the kinds and codes that a fit gave to those of its own."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sbmkit import _values, attributes
from sbmkit._attribute_sources import Column, Matrix, parts_of
from sbmkit._columns import names_nodes
from sbmkit._notes import note
from sbmkit._options import Options
from sbmkit._text import counted, listing, quoted
from sbmkit._values import Subset, missing, objects
from sbmkit.attributes import Attribute, Categories, Numbers, Words
from sbmkit.files.writing import format_suffix
from sbmkit.inference.fitting.placing.new_edges import NewEdges
from sbmkit.node_data import _node_columns
from sbmkit.partition import find_nodes, named_labels


def named_in(source: Any, own: Sequence[Attribute]) -> list[Hashable]:
    """The nodes that have a row in any table among the sources."""
    names: list[Hashable] = []
    is_path = isinstance(source, str | os.PathLike) and os.path.isfile(source)
    if hasattr(source, "columns") or (is_path and format_suffix(source) != ".mtx"):
        columns = _node_columns(source, "attributes", Options())
        titles = [title for title in columns if title not in {each.name for each in own}]
        only_counts = columns.get("") == list(range(len(columns.get("", ()))))
        keys = [*filter(names_nodes, titles), *titles[only_counts:], *titles]
        names = columns[keys[0]] if keys else []
    elif isinstance(source, Mapping):
        names = [name for column in source.values() for name in named_labels(column) or ()]
    elif isinstance(source, list | tuple):
        names = [name for each in source for name in named_in(each, own)]
    else:
        names = list(named_labels(source) or ())
    return [name for name in dict.fromkeys(names) if name is not None]


def n_rows(source: Any) -> int:
    """Of the first matrix among the sources, whose rows have no names; 0 if there is none."""
    if isinstance(source, list | tuple):
        is_matrix = set(map(type, source)) in ({list}, {tuple})
        return len(source) if is_matrix else next(filter(None, map(n_rows, source)), 0)
    has_names = hasattr(source, "iloc") or hasattr(source, "columns")
    return 0 if has_names else next(iter(getattr(source, "shape", ())), 0)


def extended(
    own: Sequence[Attribute], source: Any, new: NewEdges, named: Sequence[Hashable]
) -> tuple[Attribute, ...]:
    """The fit's attributes, for its nodes and then the new ones. `named` is from `named_in`."""
    if source is not None and not own:
        raise ValueError(
            "the fit used no attributes, so none can place a node; see fit(attributes=)"
        )
    if not own:
        return ()
    names: Any = new.given.names
    if n_rows(source) != len(names) or not len(names):
        others = np.flatnonzero(find_nodes(new.new_names, named) < 0)
        names = [*new.new_names, *Subset(named, others)]
    names = names.tolist() if isinstance(names, np.ndarray) else names
    among_given = find_nodes(new.given.names, names if new.given.attributes else [])
    carried = {
        title: objects([*values, None])[among_given].tolist()
        for title, values in new.given.attributes.items()
    }
    parts = [] if source is None else list(parts_of(source, names, carried))
    columns = {title: Column(title, values) for title, values in carried.items()}
    columns |= {part.title: part for part in parts if isinstance(part, Column)}
    matrices = [part for part in parts if isinstance(part, Matrix)]
    _check_parts(own, parts, len(matrices))

    nodes = np.append(np.arange(new.n_old), new.n_old + find_nodes(names, new.new_names))
    lacking = np.where(nodes < new.n_old, nodes, -1)
    found = []
    for each in own:
        if _is_matrix(each) and matrices:
            found.append(_with_matrix(each, matrices.pop(0)).of_nodes(nodes))
        elif not _is_matrix(each) and each.name in columns:
            found.append(_with_column(each, columns[each.name].values).of_nodes(nodes))
        else:
            found.append(each.of_nodes(lacking))
    return tuple(found)


def _is_matrix(attribute: Attribute) -> bool:
    return isinstance(attribute, Words) or (
        isinstance(attribute, Numbers) and attribute.values.ndim > 1
    )


def _check_parts(
    own: Sequence[Attribute], parts: Sequence[Column | Matrix], n_matrices: int
) -> None:
    used = [each.name for each in own]
    has = f"the fit used the {listing(used, 'attribute', most=20)}"
    if n_matrices and n_matrices != sum(map(_is_matrix, own)):
        raise ValueError(f"attributes needs one matrix for each that the fit had; {has}")
    if idle := [x.title for x in parts if isinstance(x, Column) and x.title not in used]:
        if len(idle) == len(parts):
            raise ValueError(f"attributes has only the {listing(idle, 'column')}, and {has}")
        note("attributes", [f"ignored the {listing(idle, 'column')}, which the fit did not use"])


def _with_column(own: Attribute, values: Sequence[Any]) -> Attribute:
    """The fit can say nothing of a category that it never saw, so that counts as missing."""
    cells = objects(values)
    if isinstance(own, Categories):
        given = Categories.of(own.name, values)
        codes = find_nodes(own.values, given.values)
        if len(unseen := Subset(given.values, np.flatnonzero(codes < 0))):
            note(quoted(own.name), [f"took the unseen {listing(unseen, 'value')} as missing"])
        return replace(own, codes=np.append(own.codes, np.append(codes, -1)[given.codes]))
    assert isinstance(own, Numbers)
    numbers = _values.as_numbers(cells)
    if numbers is None or np.isinf(numbers[~missing(cells)]).any():
        raise ValueError(f"{quoted(own.name)} must hold finite numbers, as it did in the fit")
    return replace(own, values=np.append(own.values, numbers))


def _with_matrix(own: Attribute, given: Matrix) -> Attribute:
    """Words with titles are matched by those, and any that the fit never saw are left out."""
    assert not isinstance(own, Categories)
    width = len(own.vocabulary) if isinstance(own, Words) else own.values.shape[1]
    by_title = isinstance(own, Words) and given.titles and not isinstance(own.vocabulary, range)
    if not by_title and given.values.shape[1] != width:
        raise ValueError(
            f"the fit's {own.name} have {counted(width, 'column')}, and those of the new nodes "
            f"{given.values.shape[1]:,}"
        )
    if isinstance(own, Numbers):
        more = attributes.as_numbers(given.values).values
        return replace(own, values=np.vstack([own.values, more]))
    matrix = given.values
    if by_title:
        columns = find_nodes(given.titles or (), own.vocabulary)
        matrix = np.where(columns >= 0, matrix[:, columns], 0)
    rows = attributes.as_words(matrix)
    starts = np.append(own.starts, own.starts[-1] + rows.starts[1:])
    return replace(own, starts=starts, words=np.append(own.words, rows.words))
