"""Figure 4 of Young et al. (2017)."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from matplotlib.figure import Figure

from sbmkit import plot
from sbmkit._arguments import resolve_seed, whole_number
from sbmkit._executors import connected
from sbmkit._run_options import SchedulerOption, SeedOption, ThreadsOption
from sbmkit.experiments import sweep
from sbmkit.experiments.table import summary_table
from sbmkit.plot._colours import GREY


def _both_signs(thousandths: list[int], *beyond: int) -> list[float]:
    return sorted({sign * value / 1000 for value in thousandths for sign in (1, -1)}) + [
        value / 1000 for value in beyond
    ]


# Contrasts crowd around the transition.
_GRIDS: dict[str, dict[str, Any]] = {
    "a": {
        "sizes": [50, 50],
        "density": np.arange(2, 100, 4) / 100,
        "contrast": _both_signs([*range(0, 300, 25), *range(300, 1000, 100), 970]),
    },
    "b": {
        "sizes": [50, 50],
        "density": 0.25,
        "contrast": _both_signs([*range(0, 151, 15), 175, 200, 250, 300], 400, 500),
    },
    "c": {
        "sizes": [250, 250],
        "density": 0.25,
        "contrast": _both_signs([*range(0, 61, 10), 80, 100, 150, 300], 500),
    },
}
_QUICK_INSTANCES = {"a": 32, "b": 256, "c": 96}

PanelsOption = Annotated[str, typer.Option("--panels", help="Which of a, b and c, such as bc.")]
InstancesOption = Annotated[
    int | None,
    typer.Option("--instances", help="Graphs at each point: 10000 in the paper; a few if unset."),
]
StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store",
        help="A folder for a.nc, b.nc and c.nc; the same command continues from them.",
        metavar="FOLDER",
    ),
]
AlignOption = Annotated[
    bool, typer.Option("--align/--no-align", help="Undo label switching, as the paper does not.")
]


def draw(
    *,
    panels: PanelsOption = "abc",
    instances: InstancesOption = None,
    align: AlignOption = False,
    seed: SeedOption = 1,
    threads: ThreadsOption = None,
    store: StoreOption = None,
    scheduler: SchedulerOption = None,
) -> Figure:
    """How well two equal blocks are inferred, beside the theory. Prints the means of b and c."""
    chosen = sorted(set(panels.lower()) - set(", "))
    if not chosen or not set(chosen) <= _GRIDS.keys():
        raise ValueError(f"--panels takes some of the letters a, b and c, not {panels!r}")
    if instances is not None:
        whole_number(instances, "--instances", least=1)
    if store is not None:
        if store.is_file():
            raise ValueError(f"--store takes a folder, and {store} is a file")
        store.mkdir(parents=True, exist_ok=True)
    counts = {panel: instances or _QUICK_INSTANCES[panel] for panel in chosen}
    shared: dict[str, Any] = {"align": align, "seed": resolve_seed(seed), "threads": threads}
    shared["start"] = "planted"

    figure, axes = _layout(chosen)
    with connected(scheduler) as client:
        for panel, count in counts.items():
            path = None if store is None else store / f"{panel}.nc"
            data = sweep(**_GRIDS[panel], **shared, instances=count, store=path, client=client)
            density = "" if panel == "a" else r", $\rho$ = 0.25"
            title = f"({panel}) $n$ = {int(data['n_nodes'])}{density}; {count:,} graphs a point"
            axes[panel].set_title(title, loc="left", fontsize="medium")
            if panel == "a":
                plot.phase_diagram(data, ax=axes[panel]).set(xlim=(0, 1), ylim=(-1, 1))
                axes[panel].legend(loc="lower left", fontsize="small", frameon=False)
                continue
            plot.transition(data, ax=axes[panel])
            axes[panel].legend(loc="lower right", fontsize="small", frameon=False)
            print(f"({panel}) n = {int(data['n_nodes'])}, {count:,} instances a point")
            print(summary_table(data), end="\n\n", flush=True)
    note = (
        f"Two equal blocks. Planted start, 200 + 1,000 sweeps, {'aligned' if align else 'raw'} "
        "marginals. Bars are standard errors."
    )
    figure.supxlabel(note, fontsize="small", color=GREY)
    return figure


def _layout(panels: list[str]) -> tuple[Figure, Any]:
    """The phase diagram on the left, and the curves one above the other."""
    curves = [panel for panel in panels if panel != "a"]
    rows: Any = [["a"] * ("a" in panels) + [panel] for panel in curves] or [["a"]]
    width = 5.8 * ("a" in panels) + 7.2 * bool(curves)
    figure = Figure(figsize=(width, 6.4 if len(rows) > 1 else 5), layout="constrained")
    return figure, figure.subplot_mosaic(rows, width_ratios=[4, 5] if len(rows[0]) > 1 else None)
