"""Finding where a goal is first reached. Exact η moves in steps, so a bracket is always kept."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats

# Negative until the goal is reached. The straighter it runs, the fewer steps a search takes.
type Margin = Callable[[Any], float]
_SECANT_STEPS = 10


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


def first_real(margin: Margin, trials: Iterable[float], precision: float) -> float | None:
    """Goes up the trials until one passes, then narrows the step before it."""
    margin, low = functools.cache(margin), 0.0
    for high in trials:
        if margin(high) >= 0:
            return float(_narrowed(margin, low, high, precision))
        low = high
    return None


def first_whole(margin: Margin, least: int, most: int, *, start: int, patience: int) -> int | None:
    """The first whole number that passes, for a condition that may flicker as it sets in.

    It tries the first `patience` numbers, brackets the answer from `start`, and then goes on
    downwards until `patience` numbers in a row have failed, or eight times as many were tried.
    """
    margin = functools.cache(margin)
    for number in range(least, min(least + patience, most)):
        if margin(number) >= 0:
            return number
    least = min(least + patience, most)
    low = high = min(max(start, least), most)
    while margin(high) < 0:
        if high == most:
            return None
        low, high = high, min(4 * high + 1, most)
    while margin(low) >= 0:
        if low == least:
            return least
        low, high = max(low // 4, least), low
    high = _narrowed(margin, low, high, None)
    for number in range(high - 1, max(least, high - 8 * patience), -1):
        if high - number > patience:
            break
        if margin(number) >= 0:
            high = number
    return high


def _narrowed(margin: Margin, low: Any, high: Any, precision: float | None) -> Any:
    """The passing end of the bracket, by secants and then halving; whole if there is no precision.

    SciPy's root finders return either end, and take longer to import than most searches to run.
    """
    before, last, floor = low, high, 1e-9 * high
    for step in itertools.count():
        width = 1 if precision is None else precision * max(high, floor)
        if high - low <= width:
            break
        trial = (low + high) // 2 if precision is None else (low + high) / 2
        if step < _SECANT_STEPS and (rise := margin(last) - margin(before)):
            root = last - margin(last) * (last - before) / rise
            if low <= root <= high and precision is None:
                trial = min(max(math.ceil(root), low + 1), high - 1)
            elif low <= root <= high:
                # A little past the root, so that the answer survives the caller's rounding.
                trial = min(root + width / 4, high - width / 2)
        low, high = (low, trial) if margin(trial) >= 0 else (trial, high)
        before, last = last, trial
    return high
