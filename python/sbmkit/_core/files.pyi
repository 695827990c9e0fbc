from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type _Progress = Callable[[float], None] | None

class ExtraFields(ValueError): ...

class Dialect:
    def __init__(self, separators: str, comments: str, decimal: str, /) -> None: ...

def first_rows(
    text: bytes, dialect: Dialect, limit: int, /
) -> tuple[list[int], list[list[str]]]: ...
def scan_rows(text: bytes, dialect: Dialect, limit: int, /) -> tuple[int, int, int]:
    """Of the first rows: their number, their greatest width, and the line of the last."""

def read_cells(
    text: bytes, dialect: Dialect, skipped_rows: int, names: list[bool], progress: _Progress, /
) -> tuple[NDArray[np.int32], list[str], NDArray[np.float64], int]:
    """The codes, words and reals of `Cells`, and the line of a doubtful comment."""

def rank_codes(codes: NDArray[np.int32], words: list[str], /) -> NDArray[np.int32]:
    """Overwrites each code with its rank, and returns the distinct ones in order."""

def numbers_of(words: list[str], decimal: str, /) -> NDArray[np.float64]: ...
def is_number(field: str, /) -> bool: ...
def format_rows(
    parts: list[str | list[str] | NDArray[Any]], n_rows: int, digits: int, /
) -> bytes: ...
