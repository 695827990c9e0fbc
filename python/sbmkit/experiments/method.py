"""The inference that an experiment puts to the test."""

import inspect
from collections.abc import Callable, Iterator, Set, ValuesView
from dataclasses import dataclass
from typing import Any

import numpy as np

import sbmkit
from sbmkit import _core
from sbmkit._arguments import Integers, one_of, whole_number
from sbmkit.graph import Graph
from sbmkit.model import SBM
from sbmkit.partition import block_indices

type Function = Callable[[Graph, SBM, int], Any]

SCORES = ("rnmi", "overlap", "llr")

# The options that each built-in method takes, and the experiment's defaults for them.
_OPTIONS: dict[str, dict[str, Any]] = {
    "mcmc": {"prior": "uniform", "burn_in": 200, "sweeps": 1000, "align": True},
    "anneal": {"prior": None, "sweeps": None},
    "bp": {"prior": None, "sweeps": None},
    "spectral": {},
    "fit": {"sweeps": None},
}
# The rest have no start, or would hand the planted one back where the graph says nothing.
_MAY_START_PLANTED = ("mcmc", "bp")


@dataclass(frozen=True)
class Method:
    name: str
    start: str
    options: dict[str, Any]
    function: Function | None = None
    trusted: bool = False
    """Whether a store knows the function by its name alone."""
    reports_verdict: bool = False
    """Whether "fit" also reports what it concluded."""

    @property
    def measures(self) -> tuple[str, ...]:
        """What is recorded of each instance."""
        return SCORES + ("structured", "n_groups") * self.reports_verdict

    @property
    def is_sampler(self) -> bool:
        """Whether whole batches of instances run in the core."""
        return self.function is None and self.name == "mcmc"

    @property
    def takes_directions(self) -> bool:
        return self.function is not None or self.name == "fit"

    def runs_in_lanes(self, model: SBM) -> bool:
        """Whether a batch of this model's instances takes little longer than one."""
        return self.is_sampler and _core.sweep.suit_lanes(
            model._core, self.options["prior"], self.options["sweeps"]
        )

    def run(self, graph: Graph, model: SBM, seed: int, planted: Integers) -> tuple[Any, ...]:
        """The labels, and then the measures that follow SCORES."""
        if self.function is not None:
            return (block_indices(graph, _as_labels(self.function(graph, model, seed))),)
        options: dict[str, Any] = self.options | {"seed": seed, "threads": 1}
        if self.name == "fit":
            found = sbmkit.fit(graph, **options)
            verdict = found.structured, len(np.unique(found.labels))
            return found.labels, *verdict * self.reports_verdict
        if self.start == "planted":
            options["init"] = planted
        return (sbmkit.infer(graph, model, method=self.name, **options).labels,)


def choose_method(
    method: str | Function,
    *,
    name: str | None,
    start: str | None,
    prior: str | None,
    burn_in: int | None,
    sweeps: int | None,
    align: bool | None,
) -> Method:
    """The checked method. An option that it would ignore is an error."""
    given = {
        "prior": prior,
        "burn_in": None if burn_in is None else whole_number(burn_in, "burn_in", most=10**9),
        "sweeps": None if sweeps is None else whole_number(sweeps, "sweeps", least=1, most=10**9),
        "align": None if align is None else bool(align),
    }
    if start is not None:
        one_of(start, "start", ("planted", "blind"))
    if callable(method):
        _check_signature(method)
        if name is not None and not (isinstance(name, str) and name and name.isprintable()):
            raise ValueError(f"name must be a line of text, not {name!r}")
        _refuse_unread(given, {}, "a function of your own")
        return Method(name or _name_of(method), start or "blind", {}, method, name is not None)

    one_of(method, "method, unless it is a function,", _OPTIONS)
    if name is not None:
        raise ValueError(f"name is for a function of your own, not for the method {method!r}")
    if start == "planted" and method not in _MAY_START_PLANTED:
        raise ValueError(f"the method {method!r} is always blind: it takes no planted start")
    _refuse_unread(given, _OPTIONS[method], f"the method {method!r}")
    chosen = {
        option: default if given[option] is None else given[option]
        for option, default in _OPTIONS[method].items()
    }
    options = {option: value for option, value in chosen.items() if value is not None}
    return Method(method, start or "blind", options)


def _refuse_unread(given: dict[str, Any], read: dict[str, Any], reader: str) -> None:
    for option, value in given.items():
        if value is not None and option not in read:
            readers = ", ".join(name for name, options in _OPTIONS.items() if option in options)
            raise ValueError(f"{option} has no effect on {reader}; it is an option of {readers}")


def _as_labels(found: Any) -> Any:
    """What community detection in Python returns, in a form that `block_indices` takes."""
    if found is None:
        raise TypeError("the method returned None, and must return a label for each node")
    for name in ("membership", "labels_", "labels"):  # igraph, scikit-learn and sbmkit
        if hasattr(found, name):
            return getattr(found, name)
    if isinstance(found, Iterator | ValuesView | Set):
        found = list(found)
    if isinstance(found, list | tuple) and found and isinstance(found[0], list | np.ndarray):
        return [set(members) for members in found]
    return found


def _check_signature(function: Function) -> None:
    try:
        signature = inspect.signature(function)
    except ValueError:  # Compiled functions may not have one.
        return
    try:
        signature.bind("graph", "model", "seed")
    except TypeError as error:
        raise TypeError(f"method must take (graph, model, seed): {error}") from None


def _name_of(function: Any) -> str:
    function = getattr(function, "func", function)
    return getattr(function, "__name__", type(function).__name__)
