"""How a fit chose its number of blocks."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sbmkit.inference.fitting.result import Fit
from sbmkit.plot._colours import BLUE, GREY
from sbmkit.plot._style import axes_or_new, open_frame


def scores(result: Fit, *, ax: Axes | None = None) -> Axes:
    """The highest log p(A, e | K) found for each number of blocks tried."""
    if not isinstance(result, Fit):
        raise TypeError(f"expected a result of fit, not a {type(result).__name__}")
    ax = axes_or_new(ax)
    ax.plot(list(result.scores), list(result.scores.values()), "o-", color=BLUE, markersize=4)
    chosen = len(np.unique(result.mode))
    ax.axvline(chosen, color=GREY, linestyle=":", label=f"chosen: {chosen}")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    ax.set(xlabel="number of blocks $K$", ylabel="log probability of the best partition")
    ax.legend(frameon=False)
    open_frame(ax)
    return ax
