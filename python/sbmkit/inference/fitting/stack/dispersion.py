"""How many edges of a stack make one observation, where pairs recur from slice to slice.

Friends meet day after day, and colleagues both advise and visit each other. Were each such edge
fresh evidence, every few friends would earn a block. So the likelihood is divided by the design
effect (Kish, 1965): the variance of a pair's count of edges, over that with independent slices.
"""

from collections.abc import Callable

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.inference.fitting.paths import ends_of, keys_of
from sbmkit.inference.fitting.stack.chances import Chances
from sbmkit.inference.fitting.stack.sites import Sites

# Less would change no conclusion, and is not worth fitting again.
_NEGLIGIBLE = 0.05
_MOST_TERMS = 100_000


def of(sites: Sites, labels: Integers, chances: Callable[[], Chances]) -> float:
    """The design effect given these blocks: 1 + r / (1 − p).

    r is the mean number of other slices that join an edge's pair, beyond what the blocks predict,
    and p is the mean probability of an edge.
    """
    stack = sites.stack
    pairs = [stack._places[key][graph._core.edges()] for key, graph in stack.items()]
    if (n_edges := sum(map(len, pairs))) == sites.flattened.n_edges:
        return 1
    keys = np.concatenate([keys_of(np.sort(each, axis=1)) for each in pairs])
    times = np.unique_counts(keys).counts
    if (recurrences := float(times @ times) / n_edges - 1) < _NEGLIGIBLE:
        return 1
    # Evenly spaced edges, each in all slices, so that no seed bears on the model.
    edges = np.arange(0, n_edges, 1 + n_edges * len(stack) // _MOST_TERMS)
    ends = np.tile(ends_of(keys[edges]), (len(stack), 1))
    table = chances().of([labels], ends, np.arange(len(stack)).repeat(len(edges)))
    table = table.reshape(len(stack), -1)
    slices = np.cumsum([len(each) for each in pairs]).searchsorted(edges, "right")
    own = table[slices, np.arange(len(edges))].mean()
    excess = recurrences - (table.sum(axis=0).mean() - own)
    return (
        1 if excess < _NEGLIGIBLE else float(min(1 + excess / max(1 - own, 1e-9), 1 + recurrences))
    )
