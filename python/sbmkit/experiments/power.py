"""What `fit` finds in a model's graphs at their actual size, by simulation."""

import math
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from sbmkit._arguments import Floats, Seed, resolve_seed, whole_number
from sbmkit._executors import Executor, choose_executor
from sbmkit._text import counted, titled_sections
from sbmkit.experiments.grid import single_grid
from sbmkit.experiments.method import Method
from sbmkit.experiments.results import Results
from sbmkit.experiments.schedule import Schedule
from sbmkit.stack_models import DynamicSBM, Model, StackModel

# The sampler is exact, but near the threshold of a large graph it is far the slower to settle.
_KNOWING = (
    Method(
        "mcmc", "blind", {"prior": "proportional", "burn_in": 100, "sweeps": 300, "align": True}
    ),
    Method("bp", "blind", {"sweeps": 200}),
)


@dataclass(frozen=True)
class Power:
    """Printing it gives plain words. Each `_sem` is the standard error of the value before it.

    An accuracy is the mean share of nodes in their planted block, under the best one-to-one
    matching of the groups, over all graphs: also those in which `fit` found nothing. Layers or
    snapshots count as one graph, and each node counts at each step, under one matching for all.
    """

    detection_rate: float
    """The share of graphs in which `fit` reports structure."""
    detection_rate_sem: float
    accuracy: float
    accuracy_sem: float
    known_accuracy: float
    """Of the better of `infer`'s sampler and belief propagation. NaN for a directed, layered or
    dynamic model, which `infer` does not take."""
    known_accuracy_sem: float
    chance_accuracy: float
    """Of one group for all nodes: the share of the largest block."""
    instances: int
    seed: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> list[str]:
        found = round(self.detection_rate * self.instances)
        lines = [
            f"fit finds structure in {found:,} of {counted(self.instances, 'graph')}: "
            f"{_percent(self.detection_rate, self.detection_rate_sem)}.",
            f"It labels {_percent(self.accuracy, self.accuracy_sem)} of the nodes correctly; one "
            f"group for all gives {self.chance_accuracy:.1%}.",
        ]
        if not math.isnan(self.known_accuracy):
            known = _percent(self.known_accuracy, self.known_accuracy_sem)
            lines.append(f"With the parameters known, {known} are correct.")
        return lines

    def __str__(self) -> str:
        return titled_sections({f"Simulated with seed {self.seed}": self.lines()})

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


def power(
    model: Model,
    *,
    instances: int = 100,
    seed: Seed = None,
    threads: int | None = None,
    client: Any = None,
    **fit_options: Any,
) -> Power:
    """How often `fit` finds structure in the model's graphs, and how many nodes it gets right.

    Args:
        model: An SBM, a LayeredSBM or a DynamicSBM.
        instances: Graphs to draw. They are those of `sweep` with the same seed.
        seed: One seed gives one result, whatever `threads` or `client`, which are as for `sweep`.
        **fit_options: For `fit`, such as `n_blocks` or `degree_corrected`.
    """
    trial = Trial(model, resolve_seed(seed), fit_options)
    with closing(choose_executor(threads, client)) as executor:
        trial.extend(whole_number(instances, "instances", least=2), executor)
        return trial.power(executor)


def work_of(model: Model) -> float:
    """Roughly the seconds that one graph takes on one thread. It decides how many are drawn, and
    comes from the model and not from a clock, so that one seed gives one result."""
    if isinstance(model, StackModel):
        slots = model.n_nodes * (model.steps if isinstance(model, DynamicSBM) else 1)
        of_two_blocks = 5e-5 * slots + 6e-6 * model.expected_edges + 1e-3 * model.n_graphs
        return 0.15 + of_two_blocks * math.sqrt(model.n_blocks / 2)
    of_two_blocks = 3e-5 * model.n_nodes + 3e-6 * model.expected_edges
    if np.isin(model.probabilities, (0, 1)).any():  # The sampler then needs slower moves.
        of_two_blocks += 1.2e-4 * model.n_nodes
    return 0.03 + of_two_blocks * math.sqrt(model.n_blocks / 2)


class Trial:
    """Fits of one model's graphs, to which more can be added."""

    def __init__(self, model: Model, seed: int, fit_options: dict[str, Any]) -> None:
        self._model, self._seed = model, seed
        self._grid = single_grid(model)
        self._fitting = Method("fit", "blind", fit_options, reports_verdict=True)
        self._fits: Floats = np.empty((len(self._fitting.measures), 0))

    @property
    def instances(self) -> int:
        return self._fits.shape[1]

    def extend(self, instances: int, executor: Executor) -> None:
        results = Results(1, instances, len(self._fits))
        results.scores[:, 0, : self.instances] = self._fits
        Schedule(self._grid, self._fitting, self._seed, results).run(executor, lambda: None)
        for _, error in results.first_errors.values():
            raise ValueError(f"fit failed on a graph of this model: {error}")
        self._fits = results.scores[:, 0]

    def power(self, executor: Executor | None = None) -> Power:
        """The accuracy with known parameters is measured only if there is an executor."""
        fits = dict(zip(self._fitting.measures, self._fits, strict=True))
        # Under a flat prior the error of a share is not 0 when all graphs agree.
        likely = (fits["structured"].sum() + 1) / (self.instances + 2)
        return Power(
            float(fits["structured"].mean()),
            math.sqrt(likely * (1 - likely) / (self.instances + 3)),
            *self._accuracy(fits["overlap"], fits["n_groups"]),
            *self._accuracy(self._known_overlaps(executor), 1),
            chance_accuracy=chance_accuracy(self._model),
            instances=self.instances,
            seed=self._seed,
        )

    def _known_overlaps(self, executor: Executor | None) -> Floats:
        complete = []
        for method in _KNOWING:
            if executor is None or self._model.directed or isinstance(self._model, StackModel):
                break
            results = Results(1, self.instances)
            Schedule(self._grid, method, self._seed, results).run(executor, lambda: None)
            if not results.failed.any():
                complete.append(results.scores[method.measures.index("overlap"), 0])
        return max(complete, key=np.mean, default=np.full(self.instances, np.nan))

    def _accuracy(self, overlaps: Floats, n_groups: Floats | int) -> tuple[float, float]:
        """The mean and its error. An overlap is the accuracy, rescaled to be 0 at 1/q."""
        chance = 1 / np.maximum(n_groups, np.count_nonzero(self._model.sizes))
        shares = chance + overlaps * (1 - chance)
        return float(shares.mean()), float(shares.std(ddof=1)) / math.sqrt(len(shares))


def chance_accuracy(model: Model) -> float:
    return int(model.sizes.max()) / model.n_nodes


def _percent(share: float, error: float) -> str:
    return f"{share:.1%} ± {error:.1%}"
