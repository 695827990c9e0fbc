from collections.abc import Callable, Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from .graphs import Graph
from .network import Network

type _Labels = NDArray[np.int64]
type _Given = NDArray[np.integer]
type _Found = tuple[_Labels, dict[int, float], bool, float, float]
type _Table = tuple[NDArray[np.float32], NDArray[np.int32] | None]
type _Sample = NDArray[np.int32]
type _Counts = dict[int, float]
type _Chain = tuple[_Table, list[_Sample], _Counts, _Counts, int, _Sample, float, float]
type _Progress = Callable[[float], None] | None

def pool(tables: Sequence[_Table], n_nodes: int, n_blocks: int, /) -> tuple[_Table, float]: ...
def can_propagate(network: Network, /) -> bool: ...
def group(gains: NDArray[np.floating], restarts: int, seed: int, /) -> _Labels: ...
def match(labels: _Given, pivot: _Given, /) -> _Labels: ...
def triangles(graph: Graph, facing_first: bool = False) -> NDArray[np.int32]: ...
def k_means(
    points: NDArray[np.floating], n_clusters: int, restarts: int, seed: int, threads: int, /
) -> _Labels: ...

class Embedding:
    @property
    def coordinates(self) -> NDArray[np.float32]: ...
    @property
    def growth(self) -> list[float]: ...
    @property
    def standing_out(self) -> float: ...
    @property
    def informative(self) -> int: ...

class Plan:
    most_clusters: int
    community_sweeps: int
    annealing_sweeps: int
    clear_share: float
    hurried_merges: int
    hints: int
    split_slack: float
    merge_slack: float
    misfit_ratio: float
    temperature: float
    kick_budget: float
    @staticmethod
    def brief() -> Plan: ...

class Ties(Enum):
    none = 0
    contrast = 1
    contrast_and_sizes = 2

class Problem:
    def __init__(
        self,
        network: Network,
        kind: str,
        alpha: float,
        beta1: float,
        beta2: float,
        nested: bool,
        held: _Given,
        on_sides: Sequence[tuple[int, int]],
        threads: int,
        /,
    ) -> None: ...
    def score(self, labels: _Given, n_empty: int, /) -> float: ...
    def tree(self, labels: _Given, /) -> tuple[_Labels, _Labels, list[int], float]: ...
    def cuts(self, labels: _Given, n_groups: int, seeds: Sequence[int], /) -> list[list[int]]: ...
    def embed(self, degree_corrected: bool, seed: int, progress: _Progress, /) -> Embedding: ...
    def search(
        self,
        embedding: Embedding | None,
        seeds: Sequence[int],
        least: int,
        most: int,
        effort: float,
        starts: Sequence[_Given],
        glance: bool,
        plan: Plan,
        progress: _Progress,
        /,
    ) -> list[_Found]: ...
    def tabu(self, n_blocks: int, restarts: int, seed: int, progress: _Progress, /) -> _Found: ...
    def chains(
        self,
        starts: Sequence[_Given],
        seeds: Sequence[int],
        pivot: _Given,
        least: int,
        most: int,
        with_empty_blocks: bool,
        sweeps: int,
        n_chains: int,
        effort: float,
        n_samples: int,
        progress: _Progress,
        /,
    ) -> list[_Chain]: ...
    def place(
        self,
        starts: Sequence[_Given],
        namings: Sequence[Sequence[_Given]],
        seeds: Sequence[int],
        nodes: _Given,
        in_doubt: NDArray[np.bool_],
        n_names: int,
        progress: _Progress,
        /,
    ) -> _Table: ...
    def rewire(self, labels: _Given, seed: int, /) -> Graph: ...
    def rewire_arcs(self, arcs: _Given, labels: _Given, seed: int, /) -> NDArray[np.int32]: ...
    def propagate(
        self, start: _Given, ties: Ties, to_beat: float, progress: _Progress, /
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], float, float]: ...
    def predict(
        self, labels: _Given, ends: _Given, given_reverse: bool = False
    ) -> NDArray[np.float64]: ...
    def rates(
        self, labels: _Given, ends: _Given, slices: _Given, relations: Sequence[int], /
    ) -> NDArray[np.float64]: ...
    def hazards(self, labels: _Given, /) -> tuple[list[float], list[float]]: ...
    def absent_edges(self, labels: _Given, count: int, /) -> NDArray[np.int32]: ...
