"""The density matrix of a model."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sbmkit.model import SBM, pair_counts
from sbmkit.plot._style import SEQUENTIAL, add_colour_bar, axes_or_new
from sbmkit.theory._checks import require_sbm

_MOST_BLOCKS_WRITTEN = 4


def density_matrix(model: SBM, *, ax: Axes | None = None) -> Axes:
    """The edge probability of each two blocks; blank where they hold no pair of nodes."""
    require_sbm(model)
    ax = axes_or_new(ax, (5.2, 4.2))
    shown = np.ma.masked_where(pair_counts(model.sizes) == 0, model.probabilities)
    flat = not shown.count() or shown.min() == shown.max()
    picture = ax.imshow(shown, cmap=SEQUENTIAL, clim=(0, 1) if flat else None)
    add_colour_bar(ax, picture, "edge probability $p_{rs}$")
    if model.n_blocks <= _MOST_BLOCKS_WRITTEN:
        for r, s in np.argwhere(~np.ma.getmaskarray(shown)):
            ink = "black" if shown[r, s] > sum(picture.get_clim()) / 2 else "white"
            ax.text(s, r, f"{shown[r, s]:.3g}", color=ink, ha="center", va="center")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(nbins=12, integer=True, min_n_ticks=1))
    ax.set(xlabel="block $s$", ylabel="block $r$")
    return ax
