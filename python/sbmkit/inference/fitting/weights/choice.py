"""Which model the weights get."""

from collections.abc import Iterator
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit._network import refuse_edges
from sbmkit.graph import Graph
from sbmkit.inference.fitting.weights.correlations import Correlations
from sbmkit.inference.fitting.weights.families import Counts, Reals
from sbmkit.inference.fitting.weights.model import WeightsWithStrengths

WEIGHT_MODELS = ("auto", "correlation", "counts", "lognormal", "normal", "ranks")
# Past this, a count is as good as a real number.
_LARGEST_COUNT = 1e6


class WeightModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def sentence(self) -> str:
        """The model, for the summary."""

    @property
    def depends_on_blocks(self) -> bool:
        """Whether `given` changes anything."""

    def column(self) -> _core.network.Column: ...

    def given(self, blocks: Integers) -> Self:
        """With the nodes' strengths fitted again, beside effects for these blocks."""

    def dealt(self, edges: NDArray[np.integer], labels: Integers, seed: int) -> Floats:
        """A draw of weights for these edges."""


def model_of(graph: Graph, name: str, degree_corrected: bool) -> WeightModel:
    """By default correlations are recognised, whole multiples of one unit are counts, and other
    weights are taken on the scale on which they are likeliest."""
    assert graph.weights is not None
    if name == "correlation":
        return Correlations.of(graph)
    if name == "auto" and (correlations := Correlations.recognised(graph)):
        return correlations
    if name == "counts":
        wrong = (graph.weights < 1) | (graph.weights % 1 != 0) | (graph.weights > 2**53)
        refuse_edges(graph.names, graph.edges, wrong, "has a weight that is not a count")
    counts = graph.weights if name == "counts" else _as_counts(graph.weights)
    if name in ("auto", "counts") and counts is not None:
        return WeightsWithStrengths(graph, "counts", Counts(counts), degree_corrected)
    if name == "lognormal":
        cause = "has a negative weight, which no log-normal has"
        refuse_edges(graph.names, graph.edges, graph.weights < 0, cause)
    if name == "auto" and not degree_corrected:
        name = "ranks"
    scales = tuple(_on_scales(graph.weights, name))
    return WeightsWithStrengths(graph, *scales[0], degree_corrected, rivals=scales).on_best_scale()


def _as_counts(weights: Floats) -> Floats | None:
    """The unit is the greatest common divisor of whole weights, and the smallest of others."""
    unit = float(weights.min())
    if unit <= 0:
        return None
    if unit > 1 and weights.max() < 2**53 and (weights == np.round(weights)).all():
        unit = float(np.gcd.reduce(weights.astype(np.int64)))
    if weights.max() / _LARGEST_COUNT > unit:
        return None
    counts = np.round(multiples := weights / unit)
    return counts if np.abs(counts - multiples).max() < 1e-6 else None


def _on_scales(weights: Floats, name: str) -> Iterator[tuple[str, Reals]]:
    from scipy.special import ndtri

    distinct, which, times = np.unique(weights, return_inverse=True, return_counts=True)
    if name in ("auto", "lognormal") and distinct[0] > 0:
        yield "lognormal", Reals.of(np.log(distinct), which)
    if name in ("auto", "normal"):
        yield "normal", Reals.of(distinct / np.abs(distinct).max(), which)
    if name == "ranks" or (name == "auto" and distinct[0] < 0):
        yield "ranks", Reals.of(ndtri((np.cumsum(times) - times / 2) / len(weights)), which)
