"""Telling whether a method still gives a store's results, by running a few instances again."""

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit._executors import Executor
from sbmkit.experiments.grid import Grid
from sbmkit.experiments.method import Method
from sbmkit.experiments.results import Results
from sbmkit.experiments.schedule import Schedule

REPLAYED = 8
_CANDIDATES_A_POINT = 32


def find_change(
    grid: Grid, method: Method, seed: int, results: Results, executor: Executor
) -> str | None:
    """In words, how a finished instance now ends otherwise; None if those that were tried agree."""
    stored = results.scores[:, :, :_CANDIDATES_A_POINT]
    places, instances = np.unravel_index(_choose(stored[0]), stored[0].shape)
    again = Results(*stored[0].shape)
    again.scores[:] = 0
    again.scores[:, places, instances] = np.nan
    Schedule(grid, method, seed, again).run(executor, lambda: None)
    for instance, error in again.first_errors.values():
        return f"instance {instance} now fails with {error}"
    for place, instance in zip(places, instances, strict=True):
        then, now = stored[:, place, instance], again.scores[:, place, instance]
        if not np.allclose(then, now, rtol=1e-9, atol=1e-12):
            return f"instance {instance} had rNMI {then[0]:.6g} and now has {now[0]:.6g}"
    return None


def _choose(rnmi: Floats) -> Integers:
    """Flat indices across the grid. Distinct scores come first: most methods share a 0 or a 1."""
    finished = np.flatnonzero(~np.isnan(rnmi))
    distinct = np.sort(finished[np.unique(rnmi.flat[finished], return_index=True)[1]])
    chosen = _spread(distinct, REPLAYED)
    return np.append(chosen, _spread(np.setdiff1d(finished, chosen), REPLAYED - len(chosen)))


def _spread(values: Integers, count: int) -> Integers:
    return values[np.linspace(0, len(values) - 1, min(count, len(values))).astype(int)]
