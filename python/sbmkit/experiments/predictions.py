"""What the theory says of each point of a grid."""

from typing import Any

import numpy as np

from sbmkit import theory
from sbmkit._progress import Progress
from sbmkit.experiments.grid import Grid, Point
from sbmkit.model import scaled_sizes

# The dimensions, values and description of a variable of the dataset.
type Variable = tuple[tuple[str, ...], Any, str]

_OF_EACH_POINT = {
    "expected_llr": "mean of L over all graphs of the model",
    "expected_llr_std": "standard deviation of L over all graphs of the model",
    "eta": "exact share of graphs with L > 0",
    "snr": "Kesten-Stigum ratio, 1 at the threshold",
    "threshold_llr": "(q - 1)/(2n), about the mean of L at the threshold of q equal blocks",
}


def predict(grid: Grid) -> dict[str, Variable]:
    values = np.full((len(grid.points), len(_OF_EACH_POINT)), np.nan)
    with Progress("Working out the theory") as progress:
        for place, point in enumerate(grid.points):
            if point is not None:
                values[place] = _of_point(point)
            progress(place / len(values))
        variables: dict[str, Variable] = {
            name: (grid.dims, column.reshape(grid.shape), text)
            for (name, text), column in zip(_OF_EACH_POINT.items(), values.T, strict=True)
        }
        return variables | (_models(grid) if "model" in grid.axes else _thresholds(grid))


def _of_point(point: Point) -> tuple[float, ...]:
    model = point.noisy_model
    occupied = np.count_nonzero(model.sizes)
    threshold = np.nan
    if occupied > 1 and not model.directed:
        threshold = theory.threshold_llr(n_nodes=model.n_nodes, n_blocks=occupied)
    mean, spread = theory.mean_llr(model), theory.llr_std(model)
    ratio = np.nan if model.directed else theory.snr(model)
    return mean, spread, theory.eta(model), ratio, threshold


def _thresholds(grid: Grid) -> dict[str, Variable]:
    counts, densities = grid.axes["n_nodes"], grid.axes["density"]
    dims = tuple(name for name in ("n_nodes", "density") if name in grid.dims)
    variables: dict[str, Variable] = {}
    for name, sign, side in (("threshold_contrast", 1, "+"), ("threshold_contrast_below", -1, "-")):
        contrasts = [
            theory.smallest_contrast(
                scaled_sizes(grid.settings["sizes"], count),
                density=density,
                inner=grid.settings["inner"],
                sign=sign,
            )
            for count in counts.flat
            for density in densities.flat
        ]
        values = np.array(contrasts, dtype=float).reshape(counts.shape + densities.shape)
        text = f"contrast ({side}) at which the Kesten-Stigum ratio is 1 without noise"
        variables[name] = (dims, values, text)
    return variables


def _models(grid: Grid) -> dict[str, Variable]:
    """The listed models themselves, padded with empty blocks to the size of the largest."""
    models = [point.model for point in grid.points[:: grid.axes["noise"].size] if point]
    most = max(model.n_blocks for model in models)
    sizes = np.array([np.pad(model.sizes, (0, most - model.n_blocks)) for model in models])
    matrices = np.array(
        [np.pad(model.probabilities, (0, most - model.n_blocks)) for model in models]
    )
    dims, which = (("model",), slice(None)) if "model" in grid.dims else ((), 0)
    variables: dict[str, Variable] = {
        "block_sizes": ((*dims, "block"), sizes[which], "nodes in each block"),
        "probabilities": ((*dims, "block", "other_block"), matrices[which], "edge probabilities"),
    }
    if (directed := np.array([model.directed for model in models])).any():
        variables["directed"] = (dims, directed[which], "whether the model is directed")
    return variables
