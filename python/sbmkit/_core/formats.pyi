from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

def read_gml(
    text: bytes, convert: Callable[[str, int], Any], /
) -> tuple[list[tuple[int, dict[str, tuple[NDArray[np.int64], list[Any]]]]], set[str]]:
    """For the graph, the nodes and the edges: their number, and for each key the rows that have it
    and their values. Then the keys that were ignored. `convert` gets each value that is not plain,
    and its offset."""
