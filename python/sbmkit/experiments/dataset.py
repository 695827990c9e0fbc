"""An experiment's results, their summaries and the theory, as one xarray Dataset."""

import json
import platform
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats
from sbmkit.experiments.grid import Grid
from sbmkit.experiments.method import SCORES
from sbmkit.experiments.predictions import Variable
from sbmkit.experiments.results import Results
from sbmkit.files.netcdf import SWEEP_FORMAT

if TYPE_CHECKING:
    import xarray

FORMAT_VERSION = 1

_TITLES = {"rnmi": "rNMI", "overlap": "overlap", "llr": "L"}
# A partition that says nothing, such as one block for each node, scores 0 only up to rounding.
_ROUNDING = 1e-12


def build_dataset(
    grid: Grid, results: Results, predictions: dict[str, Variable], settings: dict[str, Any]
) -> xarray.Dataset:
    """The scores are shared with `results`, not copied."""
    import xarray

    variables: dict[str, Variable] = {
        name: ((*grid.dims, "instance"), scores.reshape(*grid.shape, -1), _TITLES[name])
        for name, scores in zip(SCORES, results.scores, strict=True)
    }
    summaries = _summaries(grid, results)
    for name, (values, text) in summaries.items():
        variables[name] = (grid.dims, values.reshape(grid.shape), text)
    coordinates = {name: ((name,) * values.ndim, values) for name, values in grid.axes.items()} | {
        "instance": (("instance",), np.arange(results.scores.shape[2]))
    }
    finished = summaries["completed"][0] + results.failed == results.scores.shape[2]
    return xarray.Dataset(
        {
            name: (dims, values, {"long_name": text})
            for name, (dims, values, text) in (variables | predictions).items()
        },
        coordinates,
        _attributes(grid, settings) | {"finished": int(finished[summaries["valid"][0]].all())},
    )


def _summaries(grid: Grid, results: Results) -> dict[str, tuple[Any, str]]:
    valid = np.array([point is not None for point in grid.points])
    completed = np.zeros(len(valid), dtype=np.int64)
    means, errors = np.full((2, len(SCORES) + 1, len(valid)), np.nan)
    for place in np.flatnonzero(valid).tolist():
        completed[place], means[:, place], errors[:, place] = _moments(results, place)
    first_errors = np.full(len(valid), "", dtype=object)
    for place, (instance, error) in results.first_errors.items():
        first_errors[place] = f"instance {instance}: {error}"

    summaries = {}
    for name, mean, error in zip(SCORES, means, errors, strict=False):
        summaries[f"{name}_mean"] = mean, f"mean {_TITLES[name]}"
        summaries[f"{name}_sem"] = error, f"standard error of the mean {_TITLES[name]}"
    return summaries | {
        "p_correlated": (means[-1], "Pr(rNMI > 0)"),
        "p_correlated_sem": (errors[-1], "standard error of Pr(rNMI > 0)"),
        "valid": (valid, "whether a model exists at this point"),
        "completed": (completed, "instances with scores"),
        "failed": (results.failed, "instances that raised an exception"),
        "error": (first_errors, "the first of those exceptions"),
    }


def _moments(results: Results, place: int) -> tuple[int, Floats, Floats]:
    """The count, means and standard errors of a point's scores, and then of rNMI > 0."""

    def pieces() -> Iterator[Floats]:
        for piece in results.pieces(place):
            scored = piece[:, ~np.isnan(piece[0])]
            yield np.vstack([scored, scored[0] > _ROUNDING])

    count, total, squares = 0, np.zeros(len(SCORES) + 1), np.zeros(len(SCORES) + 1)
    for piece in pieces():
        count, total = count + piece.shape[1], total + piece.sum(axis=1)
    with np.errstate(invalid="ignore"):
        mean = total / count
        for piece in pieces():
            squares += np.square(piece - mean[:, None]).sum(axis=1)
        return count, mean, np.sqrt(squares / (count * (count - 1)))


def _attributes(grid: Grid, settings: dict[str, Any]) -> dict[str, Any]:
    import scipy
    import xarray

    # NetCDF has no Booleans or nested lists, and the axes are there as coordinates.
    readable = {
        name: json.dumps(value) if isinstance(value, list) else value
        for name, value in settings.items()
        if name not in grid.axes
    }
    return {
        "format": SWEEP_FORMAT,
        "format_version": FORMAT_VERSION,
        **{
            name: int(value) if isinstance(value, bool) else value
            for name, value in readable.items()
        },
        "settings": json.dumps(settings),
        "sbmkit_version": _core.version,
        "python_version": platform.python_version(),
        **{f"{module.__name__}_version": module.__version__ for module in (np, scipy, xarray)},
    }
