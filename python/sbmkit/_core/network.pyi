from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .graphs import Graph

type _Given = NDArray[np.integer]

class Column: ...

def directions(graph: Graph, arcs: _Given, one_way_seen: NDArray[np.bool_], /) -> Column: ...
def weights(
    graph: Graph,
    arcs: _Given,
    directed: bool,
    scores: NDArray[np.floating],
    log_probability: float,
    /,
) -> Column: ...
def loadings(
    graph: Graph, points: NDArray[np.floating], lengths: NDArray[np.floating], /
) -> Column: ...

class Network:
    def __init__(
        self,
        graph: Graph,
        columns: Sequence[Column],
        sides: _Given,
        nonrespondents: _Given,
        unobserved: _Given,
        arcs: _Given | None,
        /,
    ) -> None: ...
    def propensities(self, slice: int, sites: _Given, /) -> NDArray[np.float64]: ...

def stacked(
    relations: Sequence[tuple[Graph, Sequence[Column]]],
    slices: Sequence[tuple[Graph, _Given, _Given, _Given]],
    follows: ArrayLike,
    across_time: Graph | None,
    sides: _Given,
    dispersion: float,
    /,
) -> Network: ...
