"""Columns of values of any type, some of which may be missing."""

from collections.abc import Collection, Hashable, Sequence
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
