"""How often `fit` finds a model's blocks, and how well, as the study grows."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from sbmkit._arguments import Seed, resolve_seed
from sbmkit._progress import Progress
from sbmkit.experiments.families import family_of
from sbmkit.experiments.power import Power, power
from sbmkit.plot._colours import BLACK, BLUE, GREEN, GREY, VERMILION
from sbmkit.plot._style import axes_or_new, open_frame
from sbmkit.stack_models import Model, StackModel
from sbmkit.theory.design import fewest_graphs
from sbmkit.theory.thresholds import is_flat, snr

_TITLES = {
    "n_nodes": "nodes $n$",
    "mean_degree": "mean degree",
    "contrast": r"contrast $|\Delta|$",
    "stretch": r"factor on $P - \rho$",
    "layers": "layers",
    "steps": "steps",
}
_CURVES = {
    "detection_rate": ("graphs with structure found", VERMILION, "o"),
    "accuracy": ("nodes labelled correctly", BLUE, "s"),
    "known_accuracy": ("the same, parameters known", GREEN, "^"),
}
_MOST_DOUBLINGS = 8
_REFINEMENTS = 3


def power_curve(
    model: Model,
    *,
    vary: str = "size",
    hold: str = "probabilities",
    inner: ArrayLike | None = None,
    instances: int = 24,
    seed: Seed = 0,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """`sk.power` with its standard errors, from where `fit` finds nothing to where it always does.

    `vary`, `hold` and `inner` are as for `sk.design_study`. Each of about eight points takes
    `instances` graphs, and `options` go to `sk.power`.
    """
    family, seed = family_of(model, vary, hold, inner), resolve_seed(seed)
    found: dict[float, Power] = {}

    def rate(value: float) -> float:
        if value not in found:
            found[value] = power(family.model_at(value), instances=instances, seed=seed, **options)
            progress(min(len(found) / 10, 1))
        return found[value].detection_rate

    with Progress("Simulating") as progress:
        low = high = family.first()
        for _ in range(_MOST_DOUBLINGS):
            if rate(low) > 0:
                low = family.moved(low, -1)
            if rate(high) < 1 or found[high].accuracy < 0.9:
                high = family.stronger(high, 1) or high
        for _ in range(_REFINEMENTS):
            values = sorted(found, key=abs)
            steps = {(a, b): abs(rate(b) - rate(a)) for a, b in pairwise(values)}
            if steps:
                a, b = max(steps, key=steps.__getitem__)
                rate(family.moved((a * b) ** 0.5, 0))

    ax, values = axes_or_new(ax), sorted(found, key=abs)
    for name, (label, colour, marker) in _CURVES.items():
        means, errors = ([getattr(found[v], key) for v in values] for key in (name, f"{name}_sem"))
        if all(map(math.isnan, means)):
            continue
        style: dict[str, Any] = {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1}
        ax.errorbar(list(map(abs, values)), means, errors, label=label, **style)
    chance = found[values[-1]].chance_accuracy
    ax.axhline(chance, color=GREY, linestyle="--", linewidth=1, label="one group for all nodes")
    if family.quantity != "contrast" or not is_flat(model):
        ax.axvline(abs(family.start), color=GREY, linestyle=":", label="this model")
    ax.set(xlabel=_TITLES[family.quantity], ylabel="share", ylim=(-0.03, 1.03))
    if values[-1] / values[0] > 10:
        ax.set_xscale("log")
        ax.xaxis.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_formatter=NullFormatter())
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    elif family.quantity in ("layers", "steps"):
        ax.locator_params(axis="x", integer=True)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, fontsize=8, frameon=False)
    open_frame(ax)
    return ax


def ratio_curve(model: StackModel, ax: Axes) -> None:
    """The Kesten-Stigum ratio with more or fewer layers or steps, up to twice its threshold."""
    most = min(max(2 * model.n_graphs, 2 * (fewest_graphs(model) or 0), 10), model._most_graphs)
    counts = np.unique(np.linspace(1, most, 60).round().astype(int))
    ax.plot(counts, [snr(model._repeated(count)) for count in counts], ".-", color=BLUE)
    ax.plot(model.n_graphs, snr(model), "o", color=BLACK, label="this model")
    ax.axhline(1, color=GREY, linestyle=":", label="threshold")
    ax.set(xlabel=f"{model._noun}s", ylabel="Kesten-Stigum ratio", ylim=(0, 1.1 * ax.get_ylim()[1]))
    ax.locator_params(axis="x", integer=True)
    ax.legend(fontsize="small", frameon=False)
    open_frame(ax)
