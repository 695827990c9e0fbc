"""A posterior predictive check: what the network has that networks drawn from its fit lack."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pandas

from sbmkit._arguments import Integers
from sbmkit._text import preformatted
from sbmkit.inference.fitting.continuum import WARNING, tiles_a_continuum
from sbmkit.inference.fitting.generating import simulate
from sbmkit.inference.fitting.kinds import joined_pairs
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.statistics import IN_UNITS_OF_WEIGHT, statistics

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
    "reciprocity": (
        "Its arcs are returned more often than blocks explain.",
        "Its arcs are returned less often than blocks explain.",
    ),
    "spread of out-shares": (
        "Its nodes differ more in how much they send and receive.",
        "Its nodes send and receive more evenly.",
    ),
    "largest strength": (
        "Its strongest node has more weight than the model's.",
        "Its strongest node has less weight than the model's.",
    ),
    "spread of strengths": ("Its strengths are more uneven.", "Its strengths are more even."),
    "spread of weights": ("Its weights are more uneven.", "Its weights are more even."),
    "weight against degree": (
        "Edges between hubs are heavier than the model's.",
        "Edges between hubs are lighter than the model's.",
    ),
    "weight against overlap": (
        "Edges whose ends have many common neighbours are heavier than blocks explain.",
        "Edges whose ends have many common neighbours are lighter than blocks explain.",
    ),
    "weighted triangles": (
        "Heavy edges close triangles more often than blocks explain.",
        "Heavy edges close triangles less often than blocks explain.",
    ),
    "reciprocity of weights": (
        "The weights of a pair's two arcs are more alike than blocks explain.",
        "The weights of a pair's two arcs are less alike than blocks explain.",
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck:
    table: pandas.DataFrame
    """For each statistic: observed; the mean, low and high of the simulated; and `missed`.

    Those that every simulated network shares with the observed one are left out.
    """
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

    @property
    def _all_clear(self) -> str:
        if self.table.empty:
            return "No statistic can vary under the model, so none was checked."
        return "The model reproduces all of these."

    def __repr__(self) -> str:
        table = self.table.to_string(float_format=lambda value: f"{value:z,.6g}")
        findings = self.misses or [self._all_clear]
        lines = (textwrap.fill(f"- {text}", 96, subsequent_indent="  ") for text in findings)
        title = f"The network beside {self.n_simulated} simulated from the fit"
        return "\n\n".join([title, *[table] * (not self.table.empty), "\n".join(lines)])

    def _repr_html_(self) -> str:
        return preformatted(repr(self))


def check(posterior: Posterior, labels: Integers, seed: int) -> ModelCheck:
    graph = posterior.problem.graph
    joined = joined_pairs(graph)
    count = int(np.clip(_EDGES_IN_ALL_COPIES / (joined.n_edges + graph.n_nodes), 8, 100))
    found = statistics(graph, labels, graph)
    observed = np.array(list(found.values()))
    draws = simulate(posterior, count, seed)
    simulated = np.array([list(statistics(*drawn, graph).values()) for drawn in draws])
    mean, spread = simulated.mean(axis=0), simulated.std(axis=0, ddof=1)
    # Three standard deviations, and more when those come from few networks.
    reach = (3 + 16 / count) * spread
    columns = {"observed": observed, "simulated": mean, "low": mean - reach, "high": mean + reach}
    table = pandas.DataFrame(columns, index=list(found))
    unitless = ~table.index.isin(IN_UNITS_OF_WEIGHT)
    table.loc[unitless] = table.loc[unitless].round(3)
    table["missed"] = (table["observed"] < table["low"]) | (table["observed"] > table["high"])
    fixed = np.isclose(simulated, observed, rtol=1e-9, atol=0).all(axis=0)
    return ModelCheck(
        table[~fixed], tiles_a_continuum(joined, labels, posterior.problem.seed), count
    )
