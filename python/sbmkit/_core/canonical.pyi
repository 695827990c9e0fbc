from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._core.graphs import Graph, Model

class Chains:
    def __init__(
        self, count: int, seed: int, start: NDArray[np.int64] | None, keep_history: bool, /
    ) -> None: ...

def sample(
    graph: Graph,
    model: Model,
    prior: str,
    chains: Chains,
    burn_in: int | None,
    sweeps: int | None,
    align: bool,
    threads: int,
    progress: Callable[[float], None] | None,
    /,
) -> dict[str, Any]: ...
def anneal(
    graph: Graph,
    model: Model,
    prior: str,
    chains: Chains,
    schedule: str,
    parameters: NDArray[np.float64],
    steps: int | None,
    threads: int,
    progress: Callable[[float], None] | None,
    /,
) -> dict[str, Any]: ...
