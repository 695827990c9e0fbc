"""A fit under the block numbers that `init=` and `fixed=` gave, and not those along its tree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit.inference.fitting.given import Given
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.result import Beliefs

# Empty blocks count as a side of their own, after those of `edgeless`, so no leftover is theirs.
_SIDE_OF_EMPTY = 4


def with_given_numbers(fit: Fit, fixed: Given | None, init: Given | None, most: int) -> Fit:
    """A number of `init` is kept only below the `most` blocks that were asked for."""
    sources = [each for each in (fixed, init) if each and each.numbers is not None]
    if not sources:
        return fit
    if fit._source == "search":  # A reader is then shown these blocks first, and no consensus.
        fit = replace(fit, _source="constrained")
    numbers = np.full(fit.n_blocks, -1)
    for given in sources:
        is_open = (given.labels >= 0) & (numbers[fit.labels] < 0) & ~np.isin(given.labels, numbers)
        if (is_open := is_open & ((given.labels < most) | (given is fixed))).any():
            matched = _core.fit.match(fit.labels[is_open], given.labels[is_open])
            numbers[: len(matched)] = np.maximum(numbers[: len(matched)], matched)
    lacking = np.flatnonzero(numbers < 0)
    numbers[lacking] = _unused(numbers, sources, most)[: len(lacking)]
    return _renumbered(fit, numbers)


def _unused(numbers: Integers, sources: Sequence[Given], most: int) -> Integers:
    """Lowest first. That of a block that has vanished serves only if no other is below `most`."""
    given = np.concatenate([each.numbers for each in sources if each.numbers is not None])
    free = np.setdiff1d(np.arange(len(numbers) + len(given)), numbers)
    return free[np.lexsort((np.isin(free, given), free >= most))]


def _renumbered(fit: Fit, numbers: Integers) -> Fit:
    if np.array_equal(numbers, np.arange(fit.n_blocks)):
        return fit
    count = int(numbers.max()) + 1
    row = np.append(numbers, np.setdiff1d(np.arange(count), numbers))
    posterior, beliefs = replace(fit._posterior, numbers=row), fit.beliefs
    sides = np.full(count, _SIDE_OF_EMPTY)
    sides[numbers] = 0 if beliefs.sides is None else beliefs.sides
    blocks = numbers.astype(np.int32)[beliefs._named_blocks]
    means = fit._means
    if means is not None:
        means = np.pad(means, (0, count - len(means)))[np.ix_(*[np.argsort(row)] * 2)]
    return replace(
        fit,
        beliefs=Beliefs(
            count, beliefs.probabilities, blocks, beliefs.leftover, numbers[fit.labels], sides
        ),
        mode=numbers[fit.mode],
        _tree=replace(fit._tree.widened(count), row=row),
        _posterior=posterior,
        _kept=list(map(posterior.numbered, fit._kept)),
        _means=means,
    )
