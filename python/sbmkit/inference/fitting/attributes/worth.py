"""What each attribute is worth, judged on blocks that the edges have found without it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit.inference.fitting.attributes import profiles
from sbmkit.inference.fitting.attributes.sources import Source, in_quantiles
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE, Problem

# The worths are learnt from a sample of so many nodes, which gives them to within a few hundredths,
# unless sources times nodes times blocks would pass this.
_FEWEST_NODES, _MOST_NODES = 200, 1000
_MOST_CELLS = 4e6
# The prior of a worth is normal around 1 with this standard deviation, cut off at 0 and 1.
_DOUBT = 1


def sorted_out(
    problem: Problem, sources: Sequence[Source], labels: Integers
) -> tuple[list[Source], list[Source]]:
    """The sources that differ between these blocks at odds of 20 to 1, with worths; the rest."""
    bearing: list[Source] = []
    others: list[Source] = []
    for source in sources:
        gains = _gains(problem, source, labels)
        is_left = np.ones(len(gains), dtype=bool)
        for binned in in_quantiles(source) if source.family == "normal" else ():
            same = (source.variables == binned.variables).all(axis=1)
            if _gains(problem, binned, labels)[0] > max(gains[same][0], STRONG_EVIDENCE):
                bearing.append(binned)
                is_left &= ~same
        bears = (gains != 0) & (gains[is_left].sum() > STRONG_EVIDENCE)
        for kept, marks in (bearing, is_left & bears), (others, is_left & ~bears):
            kept += [replace(source, variables=source.variables[marks])] if marks.any() else []
    worths = _calibrated(problem.with_sources(bearing), labels).tolist() if bearing else []
    weighed = [replace(each, worth=worth) for each, worth in zip(bearing, worths, strict=True)]
    return [source for source in weighed if source.worth > 0], others


def _gains(problem: Problem, source: Source, labels: Integers) -> Floats:
    return profiles.of(problem.with_sources([source]), labels).gains[0]


def _calibrated(problem: Problem, labels: Integers) -> Floats:
    """The weights on the sources' log likelihoods that best predict each node's block.

    Words of one text, or attributes that repeat each other, are fewer observations than they seem.
    The edges' own errors count against a source too, so a worth errs on the low side.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    n_sources, found = len(problem.sources), profiles.of(problem, labels)
    count = np.clip(_MOST_CELLS / n_sources / (labels.max() + 1), _FEWEST_NODES, _MOST_NODES)
    linked = np.flatnonzero(problem.has_edges)
    nodes = np.random.default_rng(problem.stream("worth")).permutation(linked)[: int(count)]
    fields, priors = found.fields(nodes), found.log_priors(nodes)
    fields -= fields[:, np.arange(len(nodes)), labels[nodes]][:, :, None]

    def loss(worths: Floats) -> tuple[float, Floats]:
        logs = log_softmax(priors + np.einsum("s,snb->nb", worths, fields), axis=1)
        gaps = (worths - 1) / _DOUBT
        value = gaps @ gaps / 2 - logs[np.arange(len(nodes)), labels[nodes]].sum()
        return value, gaps / _DOUBT + np.einsum("nb,snb->s", np.exp(logs), fields)

    start, bounds = np.full(n_sources, 1 / n_sources), [(0, 1)] * n_sources
    # Rounded, so that the last digits of a library's arithmetic cannot change a fit.
    return np.round(minimize(loss, start, jac=True, bounds=bounds).x, 2)
