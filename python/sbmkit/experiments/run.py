"""`sweep`: one call for a whole experiment."""

import warnings
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from sbmkit._arguments import Seed, resolve_seed, whole_number
from sbmkit._executors import Executor, choose_executor
from sbmkit._text import counted
from sbmkit.experiments.chunk import scorer
from sbmkit.experiments.dataset import build_dataset
from sbmkit.experiments.grid import Grid, Point, listed_grid, modular_grid
from sbmkit.experiments.method import Function, Method, choose_method
from sbmkit.experiments.predictions import predict
from sbmkit.experiments.replay import find_change
from sbmkit.experiments.results import Results
from sbmkit.experiments.schedule import Schedule
from sbmkit.experiments.store import Store, claimed, open_store
from sbmkit.files.output import PathLike
from sbmkit.model import SBM

if TYPE_CHECKING:
    import xarray


def sweep(
    *,
    sizes: ArrayLike | None = None,
    density: ArrayLike | None = None,
    contrast: ArrayLike | None = None,
    n_nodes: ArrayLike | None = None,
    inner: ArrayLike | None = None,
    models: SBM | Iterable[SBM] | None = None,
    noise: ArrayLike = 0,
    add: float = 0.5,
    instances: int = 100,
    method: str | Function = "mcmc",
    name: str | None = None,
    start: str | None = None,
    prior: str | None = None,
    burn_in: int | None = None,
    sweeps: int | None = None,
    align: bool | None = None,
    seed: Seed = None,
    threads: int | None = None,
    store: PathLike | None = None,
    client: Any = None,
) -> xarray.Dataset:
    """Draw a graph, infer its blocks and score them, `instances` times at each point of a grid.

    Each of `n_nodes`, `density`, `contrast` and `noise` is a number, or a list that becomes an
    axis. The result has "rnmi", "overlap" and "llr" over those axes and "instance", their means
    and standard errors, and the theory's predictions. Impossible points hold NaN.

    Args:
        sizes: Nodes in each block; with `n_nodes`, only their proportions.
        density: With `contrast` and `inner`, as for `SBM.modular`.
        models: Any models, in place of all the arguments above. They make the axis "model".
            Directed ones need the method "fit" or a function, and no noise.
        noise: Random edits of each graph, each an addition with probability `add`.
        method: "mcmc", "anneal", "bp" or "spectral" of `infer`; "fit", which is told nothing of
            the model; or a function (graph, model, seed) -> labels.
        name: What to call a function. A store then trusts the name, and runs nothing again.
        start: "blind", where the order of the nodes tells nothing, or "planted" as in Young et al.
            None is blind, unless the store was begun otherwise.
        prior: As for `infer`; "uniform" by default for "mcmc".
        burn_in: Sweeps that "mcmc" discards; 200 by default.
        sweeps: Sweeps that "mcmc" averages, 1,000 by default; also for "anneal", "bp" and "fit".
        align: False gives the raw marginals of "mcmc", as in Young et al.
        seed: One seed gives one result, however the work is shared out or interrupted. None takes
            the seed of the store, if that exists.
        threads: None uses every processor for a built-in method, and one thread for a function,
            which may not be safe on more.
        store: A NetCDF file that is kept up to date, and from which the same call continues,
            or one with more `instances`.
        client: A `dask.distributed.Client`, whose workers take the place of threads.
    """
    if models is not None:
        if any(value is not None for value in (sizes, density, contrast, n_nodes, inner)):
            raise ValueError(
                "models takes the place of sizes, density, contrast, n_nodes and inner"
            )
        grid = listed_grid(models, noise=noise, add=add)
    elif sizes is None or density is None or contrast is None:
        raise ValueError("give sizes, density and contrast, or else models")
    else:
        axes = {"n_nodes": n_nodes, "density": density, "contrast": contrast, "noise": noise}
        grid = modular_grid(sizes, inner=inner, add=add, **axes)  # type: ignore[arg-type]
    instances = whole_number(instances, "instances", least=1)
    chosen = choose_method(
        method, name=name, start=start, prior=prior, burn_in=burn_in, sweeps=sweeps, align=align
    )
    if not chosen.takes_directions and any(point and point.model.directed for point in grid.points):
        raise ValueError(
            f"the method {method!r} is for undirected models: give method='fit' or a function"
        )
    _try_options(chosen)
    if chosen.function is not None and threads is None and client is None:
        threads = 1
    with closing(choose_executor(threads, client)) as executor, claimed(store) as kept:
        stored = {} if kept is None else kept.settings
        if start is None and stored.get("method") == chosen.name:
            chosen = replace(chosen, start=stored["start"])
        settings = {"method": chosen.name, "own_function": chosen.function is not None}
        settings |= {"start": chosen.start, **chosen.options, **grid.settings}
        settings["instances"] = instances
        settings["seed"] = resolve_seed(stored.get("seed") if seed is None else seed)
        if kept is not None:
            kept.require_same(settings)
        data = _run(grid, chosen, settings, executor, kept)
    _report_failures(data)
    return data


def _try_options(method: Method) -> None:
    """Options that a built-in method refuses are an error now, not a failure of each instance."""
    if method.function is None:
        brief = {name: 1 for name in ("burn_in", "sweeps") if name in method.options}
        point = Point(SBM.planted([4, 4], p_in=0.9, p_out=0.1), 0, 0.5)
        trial = replace(method, options=method.options | brief)
        scorer(point, trial)(np.zeros(1, dtype=np.uint64))


def _run(
    grid: Grid, method: Method, settings: dict[str, Any], executor: Executor, store: Store | None
) -> xarray.Dataset:
    results = Results(len(grid.points), settings["instances"])
    if store is not None:
        store.restore(results)
    schedule = Schedule(grid, method, settings["seed"], results)
    if store is None:
        schedule.run(executor, lambda: None)
        return build_dataset(grid, results, predict(grid), settings)
    # A finished store of a built-in method is a record; one of a function must be that function's.
    replays = not (method.trusted or (schedule.is_empty and method.function is None))
    if replays and (change := find_change(grid, method, settings["seed"], results, executor)):
        raise ValueError(_explain_change(store, method, change))
    if schedule.is_empty:
        del results, schedule  # Or the scores would be in memory twice.
        return open_store(store.path)
    predictions = predict(grid)

    def so_far() -> xarray.Dataset:
        return build_dataset(grid, results, predictions, settings)

    store.save_if_due(so_far)
    try:
        schedule.run(executor, lambda: store.save_if_due(so_far))
    finally:
        data = so_far()
        store.save(data)
    return data


def _explain_change(store: Store, method: Method, change: str) -> str:
    if method.function is None:
        return (
            f"{store.name} was begun with sbmkit {store.version}, whose {method.name} gave other "
            f"results ({change}): finish it with that, or choose another store"
        )
    return (
        f"{store.name} was begun with a function that gave other results ({change}): choose "
        "another store or, if the function is unchanged and only draws random numbers without "
        f"its seed, give the name {method.name!r} (name=, --name)"
    )


def _report_failures(data: xarray.Dataset) -> None:
    if failed := int(data["failed"].sum()):
        first = next(error for error in data["error"].to_numpy().flat if error)
        total = counted(failed + int(data["completed"].sum()), "instance")
        warnings.warn(
            f"{failed:,} of {total} failed and are left out of the means; the first was {first}",
            RuntimeWarning,
            stacklevel=3,
        )
