from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .graphs import Graph, Model

def name_blocks(graph: Graph, model: Model, clusters: ArrayLike, /) -> NDArray[np.int64]: ...
def propagate(
    graph: Graph,
    proportions: ArrayLike,
    probabilities: ArrayLike,
    start: ArrayLike,
    *,
    sweeps: int,
    tolerance: float,
    damping: float,
    learn: bool,
    seed: int,
    progress: Callable[[float], None] | None,
) -> dict[str, Any]: ...
