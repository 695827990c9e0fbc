from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type _Progress = Callable[[float], None] | None

class MissingNode(ValueError): ...
class ExtraFields(ValueError): ...
class NotANumber(ValueError): ...

class Dialect:
    def __init__(self, separators: str, comments: str, decimal: str, /) -> None: ...

class EdgeLayout:
    def __init__(
        self,
        skipped_rows: int,
        header: bool,
        source: int,
        target: int,
        weight: int | None,
        width: int | None,
        /,
    ) -> None: ...

class ListedEdges:
    grouped: bool
    is_triangle: bool
    unfilled_line: int
    doubtful_comment: int
    def ends(self) -> NDArray[np.int32]: ...
    def weights(self) -> NDArray[np.float64]: ...
    def not_available(self) -> NDArray[np.int64]: ...
    def ids(self) -> NDArray[np.int32]: ...
    def names(self) -> list[str]: ...

def first_rows(
    text: bytes, dialect: Dialect, limit: int, /
) -> tuple[list[int], list[list[str]]]: ...
def count_rows(text: bytes, dialect: Dialect, limit: int, /) -> int: ...
def read_columns(
    text: bytes, dialect: Dialect, skipped_rows: int, places: list[int], /
) -> tuple[list[list[Any]], NDArray[np.int64], NDArray[np.int64], int]:
    """The columns, of integers if all are plain ids and else of texts; each row's line and width;
    and the line of a doubtful comment."""

def read_edges(
    text: bytes, dialect: Dialect, layout: EdgeLayout, progress: _Progress, /
) -> ListedEdges: ...
def read_matrix(
    text: bytes,
    dialect: Dialect,
    skipped_rows: int,
    first_column: int,
    n_columns: int,
    progress: _Progress,
    /,
) -> ListedEdges: ...
def read_gml(
    text: bytes, convert: Callable[[str, int], Any], /
) -> tuple[list[tuple[int, dict[str, tuple[NDArray[np.int64], list[Any]]]]], set[str]]:
    """For the graph, the nodes and the edges: their number, and for each key the rows that have it
    and their values. Then the keys that were ignored. `convert` gets each value that is not plain,
    and its offset."""

def is_number(field: str, /) -> bool: ...
def format_rows(
    parts: list[str | list[str] | NDArray[Any]], n_rows: int, digits: int, /
) -> bytes: ...
