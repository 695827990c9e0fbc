"""Finding where a condition starts to hold. Exact η moves in steps, so no slope is used."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats


def bisect_arrays(reached: Callable[[Floats], NDArray[np.bool_]], most: Floats) -> Floats:
    """For each entry, the least float in (0, most] at which a condition holds from there on.

    NaN where it fails at `most`. Positive floats are ordered as their bits are, so halving the
    bits gives full relative precision at any scale.
    """
    high = np.array(most, dtype=np.float64).view(np.int64)
    low = np.zeros_like(high)
    for _ in range(63):
        middle = np.asarray(low + (high - low) // 2)
        holds = reached(middle.view(np.float64))
        low, high = np.where(holds, low, middle), np.where(holds, middle, high)
    return np.where(reached(most), high.view(np.float64), np.nan)


def first_real(
    reached: Callable[[float], bool], trials: Iterable[float], precision: float
) -> float | None:
    """Goes up the trials until one passes, then narrows the step before it."""
    low = 0.0
    for high in trials:
        if reached(high):
            floor = 1e-9 * high
            while high - low > precision * high and high > floor:
                middle = (low + high) / 2
                low, high = (low, middle) if reached(middle) else (middle, high)
            return float(high)
        low = high
    return None


def first_whole(reached: Callable[[int], bool], least: int, most: int, patience: int) -> int | None:
    """The first whole number that passes, for a condition that may flicker as it sets in.

    It tries the first `patience` numbers, doubles and halves, and then goes on downwards until
    `patience` numbers in a row have failed.
    """
    low, high = least - 1, least
    while not reached(high):
        if high >= most:
            return None
        low, high = high, min(most, high + 1 if high < least + patience else 2 * high + 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if reached(middle) else (middle, high)
    while low > least + patience and high - low < patience:
        low -= 1
        if reached(low):
            high = low
    return high
