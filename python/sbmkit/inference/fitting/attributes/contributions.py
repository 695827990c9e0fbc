"""How much the edges and each attribute gave to a fit's blocks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit._text import counted, shortened
from sbmkit.inference.fitting.attributes import profiles
from sbmkit.inference.fitting.beliefs import WeakBlocks
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.fitting.stack.problem import StackProblem

if TYPE_CHECKING:
    import pandas

_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Contributions:
    """Nats saved against one block. `log_odds` is their sum, less the cost of the labels."""

    log_odds: float
    of_edges: float
    of_attributes: Floats

    @classmethod
    def of(cls, problem: Problem, labels: Integers, weak: WeakBlocks | None) -> Contributions:
        log_odds = weak.log_odds if weak else problem.gain(labels)
        found, gains = profiles.of(problem, labels, weak), np.zeros(len(problem.attributes))
        for source, own in zip(problem.sources, found.gains, strict=True):
            np.add.at(gains, source.variables[:, 0], own)
        of_labels = found.label_cost()
        if isinstance(problem, StackProblem):  # The edges pay for any changes of block.
            of_labels *= problem.stack.n_nodes / len(labels)
        return cls(log_odds, log_odds - gains.sum() + of_labels, gains)

    def table(self, problem: Problem) -> pandas.DataFrame:
        import pandas

        own = ["input_edges" if x.name == "edges" else x.name for x in problem.attributes]
        names = pandas.Index(["edges", *own], name="source")
        nats, worths = [self.of_edges, *self.of_attributes], [1, *self._worths(problem)]
        return pandas.DataFrame({"nats": nats, "worth": worths}, names)

    def sentence(self, problem: Problem) -> str:
        gains, worths = self.of_attributes, self._worths(problem)
        order = np.argsort(-gains, kind="stable")[: np.count_nonzero(worths)].tolist()
        if not order:
            return "The attributes add nothing, so the result is that of the edges alone."
        parts = [
            f"{gains[place]:,.0f} on {shortened(problem.attributes[place].name)} "
            f"(worth {worths[place]:.2g})"
            for place in order[:_MOST_NAMED]
        ]
        if rest := order[_MOST_NAMED:]:
            parts.append(f"{gains[rest].sum():,.0f} on {len(rest):,} more")
        text = f"The blocks save {self.of_edges:,.0f} nats on the edges, and {', '.join(parts)}."
        n_idle = len(gains) - len(order)
        return text + f" {counted(n_idle, 'other attribute')} gave nothing." * bool(n_idle)

    def _worths(self, problem: Problem) -> Floats:
        """An attribute in several sources has the highest of their worths."""
        worths = np.zeros(len(problem.attributes))
        for source in problem.sources:
            np.maximum.at(worths, source.variables[:, 0], source.worth)
        return np.where(self.of_attributes != 0, worths, 0)
