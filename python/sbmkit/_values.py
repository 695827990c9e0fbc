"""Columns of values of any type, some of which may be missing."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats


def is_missing(label: Any) -> bool:
    """Whether a value is None, NaN or pandas.NA."""
    if isinstance(label, float | np.floating):
        return bool(label != label)
    return label is None or type(label).__name__ in ("NAType", "NaTType")


def missing(values: Collection[Any]) -> NDArray[np.bool_]:
    """`is_missing` of each value; quick where their types tell."""
    kinds = set(map(type, values))
    if kinds <= {int, str, bool}:
        return np.zeros(len(values), dtype=bool)
    if kinds <= {float, type(None)}:
        return np.isnan(np.array(list(values), dtype=np.float64))
    if kinds <= {int, str, bool, type(None)}:
        return np.equal(objects(values), np.array(None))
    return np.fromiter(map(is_missing, values), dtype=bool, count=len(values))


def objects(values: Collection[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, dtype=object, count=len(values))


def as_numbers(values: NDArray[Any]) -> Floats | None:
    """NaN where a value is missing; None if the column holds something other than numbers."""
    try:
        if values.dtype == object:
            return np.where(missing(values), np.nan, values).astype(np.float64)
        return values.astype(np.float64, casting="same_kind", copy=False)
    except TypeError, ValueError, OverflowError:
        return None


def can_name_nodes(values: Sequence[Any] | None) -> bool:
    """Whether every node has a value, and no two the same."""
    if values is None or not all(issubclass(kind, Hashable) for kind in set(map(type, values))):
        return False
    return len(set(values) - {None, ""}) == len(values)


def gaps(values: Any) -> NDArray[np.bool_]:
    """Which values of an array of NumPy or pandas are missing, or are empty texts."""
    if values.dtype.kind != "O":
        return np.asarray(values.isna() if hasattr(values, "isna") else values != values)
    found = np.array(values.isna()) if hasattr(values, "isna") else missing(values)
    found[~found] = values[~found] == ""
    return found


def distinct_values(values: Any) -> tuple[list[Any], NDArray[np.integer]]:
    """Of an array of NumPy or pandas: in order of appearance or of its categories, and the place
    among them of each value."""
    if hasattr(values, "categories"):
        used = values.remove_unused_categories()
        return used.categories.tolist(), used.codes
    if hasattr(values, "factorize"):
        rows, distinct = values.factorize()
        return distinct.tolist(), rows
    if values.dtype != object:
        distinct = np.unique(values)
        return distinct.tolist(), distinct.searchsorted(values)
    try:
        index = {value: place for place, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise ValueError("a layer or a time must be one value, and no list") from None
    return list(index), np.fromiter(map(index.__getitem__, values), np.int32, len(values))


def plain_numbers(numbers: NDArray[Any]) -> list[Any]:
    """As integers if all are whole."""
    values = numbers.tolist()
    return list(map(int, values)) if all(float(x).is_integer() for x in values) else values


class Subset(Sequence[Any]):
    """Some of a sequence's values, which take no memory of their own until they are listed."""

    def __init__(self, values: Sequence[Any], places: NDArray[np.integer]) -> None:
        self.values, self.places = values, places

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return Subset(self.values, self.places[place])
        return self.values[self.places[place]]

    def __iter__(self) -> Iterator[Any]:
        return map(self.values.__getitem__, self.places.tolist())
