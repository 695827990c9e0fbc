"""Sizing a study by simulation: the least design at which `fit` meets a goal."""

import itertools
import math
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from sbmkit._arguments import Seed, one_number, resolve_seed
from sbmkit._executors import Executor, choose_executor
from sbmkit._progress import Progress
from sbmkit.experiments.families import Family, family_of
from sbmkit.experiments.power import Power, Trial, chance_accuracy
from sbmkit.experiments.streams import side_seed
from sbmkit.model import SBM
from sbmkit.stack_models import DynamicSBM, Model

_HALVINGS = 4
_SEARCH_INSTANCES = (12, 24, 48)
_CHECK_INSTANCES = 100
_USUAL_TRIALS = 10


@dataclass(frozen=True)
class Study[Kind: Model = Any]:
    """The design that meets the goal or, if `reached` is false, the strongest that was tried."""

    reached: bool
    quantity: str
    """"n_nodes", "mean_degree", "layers", "steps", "contrast", or "stretch" if P has more than two
    values or the layers differ."""
    value: float
    model: Kind
    power: Power
    """On graphs that the search had not seen."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "reached": self.reached,
            "quantity": self.quantity,
            "value": self.value,
            "sizes": self.model.sizes.tolist(),
            **_parameters(self.model),
            "mean_degree": self.model.mean_degree,
            "power": self.power.to_dict(),
        }


def _parameters(model: Model) -> dict[str, Any]:
    if isinstance(model, SBM):
        return {"probabilities": model.probabilities.tolist()}
    if isinstance(model, DynamicSBM):
        return _parameters(model.model) | {"steps": model.steps, "persistence": model.persistence}
    return {"probabilities": [layer.probabilities.tolist() for layer in model.models]}


def design_study(
    model: Model,
    *,
    power: float | None = None,
    accuracy: float | None = None,
    vary: str = "size",
    hold: str = "probabilities",
    inner: ArrayLike | None = None,
    seed: Seed = None,
    threads: int | None = None,
    client: Any = None,
    **fit_options: Any,
) -> Study:
    """About the least size, degree, contrast, layers or steps at which `fit` meets the goals.

    It is found by simulation, checked on fresh graphs, and raised until they beat each goal by a
    standard error.

    Args:
        power: The share of graphs in which `fit` is to find structure; at most 0.99.
        accuracy: The mean share of nodes that it is to label correctly.
        vary: "size"; "degree", which scales all probabilities; "contrast", at this density;
            "steps" of a DynamicSBM; or "layers", which takes those of a LayeredSBM in turn and
            again after the last, and copies of an SBM.
        hold: What stays as the size changes, as in `theory.resized`.
        inner: Which block pairs the contrast favours, as in `SBM.modular`.
        seed: With `threads`, `client` and `fit_options`, as for `power`.
    """
    family = family_of(model, vary, hold, inner)
    goals = _checked_goals(model, power, accuracy)
    with closing(choose_executor(threads, client)) as executor, Progress("Simulating") as progress:
        search = _Search(family, goals, resolve_seed(seed), fit_options, executor, progress)
        return search.confirm(search.locate())


def _checked_goals(model: Model, power: float | None, accuracy: float | None) -> dict[str, float]:
    """By the attribute of `Power` that each is for."""
    goals = {}
    if power is not None:
        goals["detection_rate"] = one_number(power, "power", least=0.05, most=0.99)
    if accuracy is not None:
        goals["accuracy"] = one_number(accuracy, "accuracy")
        if not (chance := chance_accuracy(model)) < goals["accuracy"] < 1:
            raise ValueError(
                f"accuracy must be below 1 and above {chance:.4g}, which one group for all "
                f"nodes reaches, not {accuracy}"
            )
    if not goals:
        raise ValueError("give power or accuracy as the goal")
    return goals


@dataclass
class _Search:
    family: Family
    goals: dict[str, float]
    seed: int
    fit_options: dict[str, Any]
    executor: Executor
    progress: Progress
    trials: int = 0

    def locate(self) -> float:
        """Brackets the goal by doublings, and then narrows the bracket."""
        family, high = self.family, self.family.first()
        if self._seems_enough(high):
            while (low := family.moved(high, -1)) != high and self._seems_enough(low):
                high = low
        else:
            while (higher := family.stronger(low := high, 1)) is not None:
                if self._seems_enough(high := higher):
                    break
        for _ in range(_HALVINGS):
            middle = family.moved(low, math.log(high / low, family.doubling) / 2)
            if middle in (low, high):
                break
            low, high = (low, middle) if self._seems_enough(middle) else (middle, high)
        return high

    def confirm(self, value: float) -> Study:
        """Tries fresh graphs, and moves up in growing steps until they meet the goals."""
        # A share near 1 takes many graphs to tell from 1.
        enough = max(_CHECK_INSTANCES, math.ceil(3 / (1 - self.goals.get("detection_rate", 0))))
        for attempt in itertools.count(1):
            trial = self._fresh_trial(value, self.fit_options)
            for quarter in range(1, 5):
                if (lead := self._lead(trial, enough * quarter // 4)) < -1:
                    break
            if (
                lead >= 1
                or (higher := self.family.stronger(value, math.ceil(attempt / 2) / 12)) is None
            ):
                break
            value = higher
        family, found = self.family, trial.power(self.executor)
        return Study(lead >= 1, family.quantity, value, family.model_at(value), found)

    def _seems_enough(self, value: float) -> bool:
        options = self.fit_options
        if "accuracy" not in self.goals and options.get("method", "auto") == "auto":
            options = {"sweeps": 1} | options  # A verdict does not rest on the chains.
        trial = self._fresh_trial(value, options)
        for instances in _SEARCH_INSTANCES:
            if abs(lead := self._lead(trial, instances)) >= 2:
                break
        return lead >= 0.5  # About what the check will ask of its larger sample.

    def _fresh_trial(self, value: float, fit_options: dict[str, Any]) -> Trial:
        self.trials += 1
        seed = side_seed(self.seed, f"trial {self.trials}") >> 32
        return Trial(self.family.model_at(value), seed, fit_options)

    def _lead(self, trial: Trial, instances: int) -> float:
        """The standard errors by which this many graphs beat the hardest goal."""
        trial.extend(instances, self.executor)
        self.progress(1 - math.exp(-2 * self.trials / _USUAL_TRIALS))
        found = trial.power().to_dict()
        return min(
            (found[name] - goal) / max(found[f"{name}_sem"], 1e-9)
            for name, goal in self.goals.items()
        )
