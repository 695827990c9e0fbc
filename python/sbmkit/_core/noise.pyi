from collections.abc import Callable

from .graphs import Graph

def perturb(
    graph: Graph, steps: int, add: float, seed: int, progress: Callable[[float], None] | None, /
) -> Graph: ...
