"""A posterior predictive check: what the network has that networks drawn from its fit lack."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit._text import preformatted
from sbmkit.graph import Graph
from sbmkit.inference.fitting.continuum import WARNING, tiles_a_continuum
from sbmkit.inference.fitting.generating import simulate
from sbmkit.inference.fitting.kinds import joined_pairs
from sbmkit.inference.fitting.posterior import Posterior

_EDGES_IN_ALL_COPIES = 2e6
# For a statistic above and below those of the simulated networks.
_MEANINGS = {
    "largest degree": ("Its hubs are larger than the model's.", "Its hubs are smaller."),
    "spread of degrees": ("Its degrees are more uneven.", "Its degrees are more even."),
    "triangles": (
        "It has more triangles: neighbours of a node are joined more often than blocks explain.",
        "It has fewer triangles than the blocks imply.",
    ),
    "degree assortativity": (
        "Nodes link to others of like degree more than blocks explain.",
        "Hubs link to nodes of low degree more than blocks explain.",
    ),
    "overlap across blocks": (
        "Edges between blocks join nodes with common neighbours, so borders are soft.",
        "Edges between blocks join nodes with few common neighbours.",
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck:
    table: pandas.DataFrame
    """For each statistic: observed; the mean, low and high of the simulated; and `missed`."""
    continuum: bool
    """Whether the blocks look like tiles of a continuum, and not like separate groups."""
    n_simulated: int

    @property
    def misses(self) -> list[str]:
        """What the model misses, a sentence for each finding."""
        missed = self.table[self.table["missed"]]
        findings = [
            _MEANINGS[name][int(row["observed"] < row["simulated"])]
            for name, row in missed.iterrows()
        ]
        return findings + [WARNING] * self.continuum

    def __repr__(self) -> str:
        table = self.table.to_string(float_format=lambda value: f"{value:,.6g}")
        findings = self.misses or ["The model reproduces all of these."]
        lines = (textwrap.fill(f"- {text}", 96, subsequent_indent="  ") for text in findings)
        title = f"The network beside {self.n_simulated} simulated from the fit"
        return "\n\n".join([title, table, "\n".join(lines)])

    def _repr_html_(self) -> str:
        return preformatted(repr(self))


def check(posterior: Posterior, labels: Integers, seed: int) -> ModelCheck:
    graph = joined_pairs(posterior.problem.graph)
    count = int(np.clip(_EDGES_IN_ALL_COPIES / (graph.n_edges + graph.n_nodes), 8, 100))
    observed = _statistics(graph, labels)
    simulated = np.array([_statistics(*drawn) for drawn in simulate(posterior, count, seed)])
    mean, spread = simulated.mean(axis=0), simulated.std(axis=0, ddof=1)
    # Three standard deviations, and more when those come from few networks.
    reach = (3 + 16 / count) * spread
    columns = {"observed": observed, "simulated": mean, "low": mean - reach, "high": mean + reach}
    table = pandas.DataFrame(columns, index=list(_MEANINGS)).round(3)
    table["missed"] = (table["observed"] < table["low"]) | (table["observed"] > table["high"])
    return ModelCheck(table, tiles_a_continuum(graph, labels, posterior.problem.seed), count)


def _statistics(graph: Graph, labels: NDArray[np.integer]) -> list[float]:
    graph = joined_pairs(graph)
    degrees, triangles = graph.degrees, _core.fit.triangles(graph._core)
    ends = degrees[graph.edges].astype(float)
    # The share of an edge's possible common neighbours that it has.
    overlap = triangles / np.maximum(ends.sum(axis=1) - 2 - triangles, 1)
    across = np.not_equal(*labels[graph.edges].T)
    ratio = assortativity = 0.0
    if across.any() and overlap[~across].any():
        ratio = overlap[across].mean() / overlap[~across].mean()
    if graph.n_edges and ends.var() > 0:
        assortativity = (ends - ends.mean()).prod(axis=1).mean() / ends.var()
    return [int(degrees.max()), degrees.std(), int(triangles.sum()) // 3, assortativity, ratio]
