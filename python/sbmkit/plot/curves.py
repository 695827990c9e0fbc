"""How the detectability of one model changes with its size, and under noise."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from sbmkit import _core, theory
from sbmkit._arguments import Seed, resolve_seed, whole_number
from sbmkit._progress import Progress
from sbmkit.convert import GraphLike, simple_graph
from sbmkit.model import SBM
from sbmkit.partition import LabelsLike, block_indices
from sbmkit.plot._colours import BLACK, BLUE, GREY, ORANGE, PALETTE
from sbmkit.plot._style import axes_or_new, open_frame
from sbmkit.stack_models import LayeredSBM

_LINE_STYLES = ("-", "--", "-.", ":")
_CHECKPOINTS = 15


def eta_by_size(model: SBM | LayeredSBM, *, ax: Axes | None = None) -> Axes:
    """η as the model grows with its probabilities and proportions held, and where `snr` is 1."""
    threshold = theory.smallest_size(model)
    marks = [model.n_nodes, threshold, theory.smallest_size(model, eta=0.99, method="normal")]
    known = [mark for mark in marks if mark is not None]
    ends = max(min(known) / 30, 4), min(2 * max(*known, 4), _core.graphs.max_nodes)
    sizes = np.unique(np.geomspace(*ends, 80 if model.n_blocks <= 4 else 25).round()).astype(int)
    exact, normal = [], []
    with Progress("Drawing") as progress:
        for size in sizes:
            resized = theory.resized(model, size)
            exact.append(theory.eta(resized))
            normal.append(theory.eta(resized, "normal"))
            progress(len(exact) / len(sizes))

    ax = axes_or_new(ax)
    ax.plot(sizes, exact, color=BLUE, label="exact")
    ax.plot(sizes, normal, color=ORANGE, linestyle="--", label="normal law")
    ax.plot(model.n_nodes, theory.eta(model), "o", color=BLACK, label="this model")
    if threshold is not None:
        ax.axvline(threshold, color=GREY, linestyle=":", label="Kesten-Stigum ratio 1")
    ax.set(xscale="log", xlabel="nodes $n$", ylabel=r"$\eta$: share of graphs with $L > 0$")
    ax.set_ylim(-0.03, 1.03)
    ax.legend(fontsize="small", edgecolor="none", framealpha=0.9)
    open_frame(ax)
    return ax


def noise_decay(
    model: SBM,
    *,
    add: float | Sequence[float] = (0.1, 0.5, 0.9),
    steps: int | None = None,
    graph: GraphLike = None,
    labels: LabelsLike | None = None,
    seed: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """⟨L⟩ after up to `steps` random edits, with one curve for each chance `add` of an addition.

    A cross marks where `snr` falls below 1. Given a `graph`, dots show the same edits made on it,
    measured with its `labels`, which are the model's planted ones by default.
    """
    chances = np.atleast_1d(add).tolist()
    crossings = [theory.edits_to_threshold(model, add=chance) for chance in chances]
    if steps is None:
        rarer = min(model.density, 1 - model.density) * model.n_pairs
        steps = max(round(1.3 * max(crossings, default=0)), round(2 * rarer), 10)
    times = np.linspace(0, whole_number(steps, "steps", least=1, most=10**30), 300)
    random = np.random.default_rng(resolve_seed(seed))

    ax = axes_or_new(ax)
    for place, (chance, crossing) in enumerate(zip(chances, crossings, strict=True)):
        colour, style = PALETTE[place % len(PALETTE)], _LINE_STYLES[place % len(_LINE_STYLES)]
        means = theory.noisy_llr(model, times, add=chance)
        ax.plot(times, means, color=colour, linestyle=style, label=f"{chance:.0%} additions")
        if 0 < crossing <= steps:
            mean = theory.noisy_llr(model, crossing, add=chance)
            ax.plot(crossing, mean, "X", color=colour, markersize=9, markeredgecolor="white")
        if graph is not None:
            blocks = model.labels if labels is None else labels
            ax.plot(*_simulate(graph, blocks, steps, chance, random), ".", color=colour)
    if any(0 < crossing <= steps for crossing in crossings):
        ax.plot([], [], "X", color=GREY, label="Kesten-Stigum ratio 1")
    if graph is not None:
        ax.plot([], [], ".", color=GREY, label="edits of the graph")
    ax.set(xlabel="random edits $t$", ylabel=r"$\langle L \rangle$", xlim=(0, times[-1]))
    ax.set_ylim(bottom=0)
    ax.ticklabel_format(scilimits=(-3, 5), useMathText=True)
    ax.legend(frameon=False, fontsize="small")
    open_frame(ax)
    return ax


def _simulate(
    graph: GraphLike, labels: LabelsLike, steps: int, add: float, random: np.random.Generator
) -> tuple[list[int], list[float]]:
    graph = simple_graph(graph)
    blocks = block_indices(graph, labels)
    times = sorted({steps * point // _CHECKPOINTS for point in range(_CHECKPOINTS + 1)})
    means = []
    for edits in np.diff(times, prepend=0).tolist():
        graph = theory.perturb(graph, edits, add=add, seed=random)
        means.append(theory.mean_llr(SBM.estimate(graph, blocks)))
    return times, means
