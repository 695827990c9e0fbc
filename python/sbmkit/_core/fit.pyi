from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .graphs import Graph

_Labels: TypeAlias = NDArray[np.int64]
_Progress: TypeAlias = Callable[[float], None] | None

max_blocks: int

def k_means(
    points: NDArray[np.floating], n_clusters: int, restarts: int, seed: int, threads: int, /
) -> _Labels: ...

class Embedding:
    @property
    def coordinates(self) -> NDArray[np.float32]: ...
    @property
    def growth(self) -> list[float]: ...
    @property
    def informative(self) -> int: ...

class Problem:
    def __init__(
        self,
        graph: Graph,
        objective: str,
        alpha: float,
        beta1: float,
        beta2: float,
        threads: int,
        /,
    ) -> None: ...
    def score(self, labels: _Labels, n_blocks: int, /) -> float: ...
    def embed(self, seed: int, progress: _Progress, /) -> Embedding: ...
    def search(
        self,
        embedding: Embedding,
        least: int,
        most: int,
        every_count: bool,
        effort: float,
        seed: int,
        progress: _Progress,
        /,
    ) -> tuple[_Labels, dict[int, float]]: ...
    def tabu(
        self, n_blocks: int, restarts: int, seed: int, progress: _Progress, /
    ) -> tuple[_Labels, dict[int, float]]: ...
    def marginals(
        self, start: _Labels, n_blocks: int, sweeps: int, seed: int, progress: _Progress, /
    ) -> tuple[NDArray[np.float32], NDArray[np.uint16] | None, NDArray[np.float64]]: ...
    def block_counts(
        self, start: _Labels, least: int, most: int, sweeps: int, seed: int, progress: _Progress, /
    ) -> tuple[list[float], list[float]]: ...
