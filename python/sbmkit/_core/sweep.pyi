from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sbmkit._core.graphs import Model

lanes: int

def suit_lanes(model: Model, prior: str, sweeps: int, /) -> bool: ...
def run_instances(
    drawn: Model,
    assumed: Model,
    seeds: NDArray[np.uint64],
    edits: int,
    add_probability: float,
    blind: bool,
    prior: str,
    burn_in: int,
    sweeps: int,
    align: bool,
    progress: Callable[[float], None] | None,
    /,
) -> dict[str, NDArray[np.float64]]: ...
