"""The models at which an experiment is run."""

import hashlib
import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit import _core, theory
from sbmkit._arguments import one_number, real_numbers, whole_number, whole_numbers, within
from sbmkit.model import SBM, block_sizes, inner_pairs, refuse_stack_model, scaled_sizes
from sbmkit.stack_models import Model, graph_models

AXES = ("model", "n_nodes", "density", "contrast", "noise")
MOST_POINTS = 1_000_000
_BYTES_AN_EDGE = 24


@dataclass(frozen=True)
class Point[Kind: Model = Any]:
    """A model, and the random edits that each of its graphs then suffers."""

    model: Kind
    edits: int
    add: float

    @property
    def cost(self) -> float:
        """Roughly proportional to the time that an instance takes."""
        return 20 * self.model.n_nodes + self.model.expected_edges + self.edits

    @cached_property
    def noisy_model(self: Point[SBM]) -> SBM:
        """The model that the edited graphs follow on average."""
        if not self.edits:
            return self.model
        return theory.noisy_model(self.model, self.edits, add=self.add)


@dataclass(frozen=True)
class Grid:
    axes: dict[str, NDArray[Any]]
    """The values of each parameter; an array of no dimensions for one that is held."""
    points: list[Point | None]
    """In row-major order; None outside the valid region."""
    settings: dict[str, Any]
    """What defines the grid, as plain values."""

    @property
    def dims(self) -> tuple[str, ...]:
        return tuple(name for name, values in self.axes.items() if values.ndim)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(self.axes[name]) for name in self.dims)


def modular_grid(
    sizes: ArrayLike,
    *,
    inner: ArrayLike | None,
    n_nodes: ArrayLike | None,
    density: ArrayLike,
    contrast: ArrayLike,
    noise: ArrayLike,
    add: float,
) -> Grid:
    blocks = block_sizes(sizes)
    marks = inner_pairs(len(blocks), inner)
    counts = blocks.sum() if n_nodes is None else n_nodes
    axes = {
        "n_nodes": _axis(whole_numbers(counts, "n_nodes"), "n_nodes"),
        "density": _axis(within(density, "density"), "density"),
        "contrast": _axis(real_numbers(contrast, "contrast"), "contrast"),
    }
    densities, contrasts = axes["density"].ravel(), axes["contrast"].ravel()

    def models() -> Iterable[SBM | None]:
        for count in axes["n_nodes"].flat:
            scaled = scaled_sizes(blocks, count)
            share = theory.inner_share(scaled, inner=marks)
            plane = theory.Modular(
                density=densities[:, None], contrast=contrasts, inner_share=share
            )
            for p_in, p_out in zip(plane.p_in.flat, plane.p_out.flat, strict=True):
                yield None if np.isnan(p_in) else SBM(scaled, np.where(marks, p_in, p_out))

    settings = {"sizes": blocks.tolist(), "inner": marks.astype(int).tolist()}
    grid = _with_noise(axes, models(), noise, add, settings)
    if not any(grid.points):
        smallest = scaled_sizes(blocks, axes["n_nodes"].flat[0])
        low, high = theory.contrast_range(densities[0], theory.inner_share(smallest, inner=marks))
        raise ValueError(
            f"no point of the grid is a possible model: at density {densities[0]:g} the contrast "
            f"must be between {low:.6g} and {high:.6g}"
        )
    return grid


def listed_grid(models: SBM | Iterable[SBM], *, noise: ArrayLike, add: float) -> Grid:
    listed = list(models) if isinstance(models, Iterable) else [models]
    if not listed:
        raise ValueError("models is empty")
    digest = hashlib.sha256()
    for model in listed:
        refuse_stack_model(model)
        if not isinstance(model, SBM):
            raise TypeError(f"models must be SBM objects, not a {type(model).__name__}")
        digest.update(repr((model.sizes.tolist(), model.probabilities.tolist())).encode())
        digest.update(b"directed" * model.directed)
    axis = np.array(0) if isinstance(models, SBM) else np.arange(len(listed))
    return _with_noise({"model": axis}, listed, noise, add, {"models": digest.hexdigest()[:16]})


def single_grid(model: Model) -> Grid:
    """One point, whose model may be of any kind."""
    graph_models(model, may_be_directed=True)
    return _with_noise({}, [model], 0, 0.5, {})


def _with_noise(
    axes: dict[str, NDArray[Any]],
    models: Iterable[Model | None],
    noise: ArrayLike,
    add: float,
    settings: dict[str, Any],
) -> Grid:
    add = one_number(add, "add")
    edits = _axis(whole_numbers(noise, "noise, a count of edits,"), "noise")
    whole_number(edits.min(), "noise")
    axes = axes | {"noise": edits}
    if (count := math.prod(values.size for values in axes.values())) > MOST_POINTS:
        raise ValueError(f"a grid has at most {MOST_POINTS:,} points, not {count:,}")
    points = [
        None if model is None else Point(model, steps, add)
        for model, steps in itertools.product(models, edits.ravel().tolist())
    ]
    if any(point and point.edits and point.model.directed for point in points):
        raise ValueError("noise is for undirected models only")
    edges = max((point.model.expected_edges for point in points if point), default=0)
    _core.graphs.require_memory(_BYTES_AN_EDGE * edges, "the largest graph of the grid")
    values = {name: values.tolist() for name, values in axes.items()}
    return Grid(axes, points, settings | values | {"add": add})


def _axis(values: NDArray[Any], name: str) -> NDArray[Any]:
    if values.ndim > 1 or not values.size:
        raise ValueError(f"{name} must be one number or a flat list of at least one")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} must be finite numbers")
    distinct, counts = np.unique(values, return_counts=True)
    if counts.max() > 1:
        raise ValueError(f"{name} lists {distinct[counts.argmax()]} more than once")
    return np.array(values)
