"""NumPy arrays as stretches of a few NetCDF variables.

Arrays share a variable for each type of number. A variable for each would cost kilobytes and
milliseconds, and a network over time has thousands of arrays.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core

type Json = Any
"""What stands for a value in a file's record."""

GROUP = "record"
_INTEGERS = tuple(map(np.dtype, ("u1", "i1", "u2", "i2", "i4", "i8", "u8")))
_FLOATS = tuple(map(np.dtype, ("f4", "f8")))
# NumPy's kinds whose bytes are their whole value: numbers, times and texts of fixed width.
PLAIN_KINDS = "biufcmMSU"


class ArrayWriter:
    def __init__(self) -> None:
        self._pieces: dict[str, list[NDArray[Any]]] = defaultdict(list)
        self._lengths: dict[str, int] = defaultdict(int)

    def add(self, array: NDArray[Any], variable: str | None = None) -> Json:
        """Appends it to the named variable, or else to the shared one for its type."""
        flat = array.ravel()
        if variable is None:
            flat = _narrowed(flat)
            variable = f"{GROUP}/{flat.dtype.name}"
        start = self._lengths[variable]
        self._pieces[variable].append(flat)
        self._lengths[variable] += len(flat)
        where = {"variable": variable, "start": start, "count": len(flat)}
        return where | {"dtype": plain_dtype(array.dtype.str).str, "shape": array.shape}

    def variables(self) -> dict[str, NDArray[Any]]:
        return {name: np.concatenate(pieces) for name, pieces in self._pieces.items()}


class ArrayReader:
    def __init__(self, variables: Mapping[str, NDArray[Any]]) -> None:
        self._variables = variables

    def get(self, where: Json) -> NDArray[Any]:
        dtype, shape, start = plain_dtype(where["dtype"]), where["shape"], where["start"]
        _core.graphs.require_memory(float(math.prod(shape) * dtype.itemsize), "this fit")
        flat = self._variables[where["variable"]][start : start + where["count"]]
        return (flat.astype(dtype) if _is_native(dtype) else flat.copy().view(dtype)).reshape(shape)


def plain_dtype(text: str) -> np.dtype[Any]:
    """Never one of objects, whose bytes would be taken for pointers."""
    if (dtype := np.dtype(text)).kind not in PLAIN_KINDS:
        raise TypeError(f"an array of {dtype} has no place in a saved fit")
    return dtype


def _is_native(dtype: np.dtype[Any]) -> bool:
    """Whether NetCDF has a type for its values. Those of any other are stored as bytes."""
    return dtype.kind in "biu" or dtype in _FLOATS


def _narrowed(flat: NDArray[Any]) -> NDArray[Any]:
    if not _is_native(flat.dtype):
        return flat.view(np.uint8)
    if flat.dtype in _FLOATS:
        return flat
    least, most = int(flat.min(initial=0)), int(flat.max(initial=0))
    fitting = (x for x in _INTEGERS if np.iinfo(x).min <= least and most <= np.iinfo(x).max)
    return flat.astype(next(fitting), copy=False)
