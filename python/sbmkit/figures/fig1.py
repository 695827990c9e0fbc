"""Figure 1 of Young et al. (2017)."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from sbmkit import plot, theory
from sbmkit._arguments import Integers, resolve_seed
from sbmkit._run_options import SeedOption
from sbmkit.figures._examples import ENSEMBLES, OWN_MATRICES, DrawsOption
from sbmkit.graph import Graph
from sbmkit.plot._colours import GREY, block_colours
from sbmkit.plot._style import new_figure, title_panels

_EDGES_DRAWN = 4000


def draw(*, draws: DrawsOption = 100_000, seed: SeedOption = 1) -> Figure:
    """A non-uniform and a nearly uniform model: matrix, one graph, and the distribution of L."""
    random = np.random.default_rng(resolve_seed(seed))
    figure, axes = new_figure(3, 2, (9.5, 11))
    for column, model in zip(axes.T, ENSEMBLES.values(), strict=True):
        graph = model.sample(seed=random)
        observed = theory.llr(graph, model, model.labels)
        plot.density_matrix(model, ax=column[0])
        _draw_network(graph, model.labels, random, column[1])
        plot.llr_distribution(
            model, draws=draws, observed=observed, normal=False, seed=random, ax=column[2]
        )
    rows = ("Density matrix", "One graph", "Distribution of $L$")
    title_panels(axes.flat, [f"{row}, {name}" for row in rows for name in ENSEMBLES])
    figure.supxlabel(
        f"{OWN_MATRICES}\nGraphs are laid out without their labels, and show {_EDGES_DRAWN:,} "
        "of their edges.",
        fontsize="small",
        color=GREY,
    )
    return figure


def _draw_network(graph: Graph, labels: Integers, random: np.random.Generator, ax: Axes) -> None:
    """Nodes sit at the two leading eigenvectors of the modularity matrix."""
    modularity = -np.outer(graph.degrees, graph.degrees) / (2 * graph.n_edges)
    for ends in (graph.edges.T, graph.edges.T[::-1]):
        modularity[tuple(ends)] += 1
    places = np.linalg.eigh(modularity)[1][:, -2:]
    places *= np.sign(places[0])  # An eigenvector's sign is arbitrary.
    shown = random.choice(graph.edges, _EDGES_DRAWN, replace=False)
    lines = LineCollection(list(places[shown]), colors=GREY, linewidths=0.3, alpha=0.1, zorder=0)
    ax.add_collection(lines)
    for block, colour in reversed(list(enumerate(block_colours(int(labels.max()) + 1)))):
        x, y = places[labels == block].T
        ax.scatter(x, y, s=16, color=colour, edgecolors="white", linewidths=0.3, label=str(block))
    ax.legend(
        title="block", reverse=True, frameon=False, loc="center left", bbox_to_anchor=(0.97, 0.5)
    )
    ax.set_axis_off()
