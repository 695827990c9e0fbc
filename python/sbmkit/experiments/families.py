"""The models that a study could have instead: more nodes, contacts, contrast, layers or steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from numpy.typing import ArrayLike

from sbmkit import _core, theory
from sbmkit._arguments import one_of
from sbmkit.experiments.power import work_of
from sbmkit.model import SBM, contrast_range, inner_share
from sbmkit.stack_models import DynamicSBM, LayeredSBM, Model, StackModel, graph_models, map_models
from sbmkit.theory.design import HOLDS, most_stretch
from sbmkit.theory.modular import find_inner
from sbmkit.theory.thresholds import is_flat

VARIED = ("size", "degree", "contrast", "layers", "steps")
# In the units of `work_of`. A search fits a few hundred graphs, so none may cost more than this,
# or than four times the first model's.
_MOST_WORK = 0.5
# So many layers or steps are tried whatever they cost, since a pilot study may have just one.
_USUAL_GRAPHS = 32
_COUNTS = ("n_nodes", "layers", "steps")


@dataclass(frozen=True)
class Family:
    """Models along one quantity, whose signal grows with the size of its value."""

    quantity: str
    """As in `Study`."""
    start: float
    least: float
    most: float
    model_at: Callable[[float], Model]
    doubling: float = 2
    """The factor on the value that about doubles the signal-to-noise ratio."""

    def moved(self, value: float, doublings: float) -> float:
        """Rounded, so that the model that is simulated is the one that is reported."""
        size = abs(value) * self.doubling**doublings
        size = round(size) if self.quantity in _COUNTS else float(f"{size:.3g}")
        return min(max(size, self.least), self.most) * (-1 if self.start < 0 else 1)

    def first(self) -> float:
        """Where a search begins: at the start, or at fewer nodes if its graphs are costly."""
        value = self.moved(self.start, 0)
        while self.quantity == "n_nodes" and value > self.least and self._work(value) > _MOST_WORK:
            value = self.moved(value, -1)
        return value

    def stronger(self, value: float, doublings: float) -> float | None:
        """The next value up; None if no such model exists, or if it is too large to simulate."""
        while (moved := self.moved(value, doublings)) == value:
            if abs(value) >= self.most:
                return None
            doublings *= 2
        if self.quantity in ("layers", "steps") and value < _USUAL_GRAPHS:
            return min(moved, _USUAL_GRAPHS)
        return moved if self._work(moved) <= max(_MOST_WORK, 4 * self._work(self.start)) else None

    def _work(self, value: float) -> float:
        return work_of(self.model_at(value))


def family_of(model: Model, vary: str, hold: str, inner: ArrayLike | None) -> Family:
    counts_graphs = one_of(vary, "vary", VARIED) in ("layers", "steps")
    stack = model if isinstance(model, StackModel) else None
    parts = graph_models(model, may_be_directed=counts_graphs or (bool(stack) and vary == "degree"))
    one_of(hold, "hold", HOLDS)
    if vary == "contrast":
        return _by_contrast(model, parts, inner)
    stack = stack or LayeredSBM(parts)
    if is_flat(stack):
        raise ValueError(
            f"without a contrast, blocks leave no trace: vary the contrast, not the {vary}"
        )
    if counts_graphs:
        return _by_graphs(stack, vary)
    return _by_size(model, parts, hold) if vary == "size" else _by_degree(model, parts)


def _by_graphs(model: StackModel, vary: str) -> Family:
    if vary == "steps" and not isinstance(model, DynamicSBM):
        raise ValueError("only a DynamicSBM has steps to vary: give the model a persistence")
    if vary == "layers" and not isinstance(model, LayeredSBM):
        raise ValueError("a DynamicSBM has no layers to vary, but steps")
    return Family(vary, model.n_graphs, 1, model._most_graphs, lambda n: model._repeated(int(n)))


def _by_size(model: Model, parts: tuple[SBM, ...], hold: str) -> Family:
    def model_at(n_nodes: float) -> Model:
        return theory.resized(model, int(n_nodes), hold=hold)

    # Every block keeps two nodes and, at a fixed degree, room for its members' contacts.
    occupied = model.sizes[model.sizes > 0]
    crowding = _highest_probability(parts) if hold == "degree" else 0
    least = min(math.ceil(model.n_nodes * (crowding + 2 / occupied.min())), model.n_nodes)
    return Family("n_nodes", model.n_nodes, least, _core.graphs.max_nodes, model_at)


def _by_degree(model: Model, parts: tuple[SBM, ...]) -> Family:
    def model_at(degree: float) -> Model:
        def scaled(part: SBM) -> SBM:
            chances = part.probabilities * (degree / model.mean_degree)
            return SBM(part.sizes, chances.clip(0, 1), directed=part.directed)

        return map_models(scaled, model)

    most = model.mean_degree / _highest_probability(parts)
    return Family("mean_degree", model.mean_degree, min(1 / model.n_nodes, most), most, model_at)


def _highest_probability(parts: tuple[SBM, ...]) -> float:
    return max(float(part.probabilities.max()) for part in parts)


def _by_contrast(whole: Model, parts: tuple[SBM, ...], inner: ArrayLike | None) -> Family:
    model, *others = parts
    marks = find_inner(model) if inner is None else inner
    if others and is_flat(whole):
        raise ValueError("unequal layers need contrasts to start from, which are scaled together")
    if others or marks is None:
        stretched = partial(theory.stretched, whole)
        return Family("stretch", 1, 1e-6, most_stretch(whole), stretched, math.sqrt(2))

    def model_at(contrast: float) -> Model:
        part = SBM.modular(model.sizes, density=model.density, contrast=contrast, inner=marks)
        return map_models(lambda _: part, whole)

    contrast = theory.Modular.of(model, inner=marks).contrast
    lowest, highest = map(
        float, contrast_range(model.density, inner_share(model.sizes, inner=marks))
    )
    most = -lowest if contrast < 0 else highest
    if is_flat(model_at(math.copysign(most, contrast))):
        raise ValueError("these blocks can have no contrast at this density")
    start = contrast or theory.smallest_contrast(model.sizes, density=model.density, inner=marks)
    return Family("contrast", start or most, 1e-6 * most, most, model_at, math.sqrt(2))
