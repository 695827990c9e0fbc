"""Checks of the arguments that many public functions share."""

import operator
import secrets
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit._threads import default_threads

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
type Seed = int | np.random.Generator | None


def whole_number(value: Any, name: str, *, least: int = 0, most: int = 2**62) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    if number > most:
        raise ValueError(f"{name} must be at most {most:,}, not {number:,}")
    return number


def real_numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
        raise ValueError(f"{name} must be numbers, in rows of equal length") from None


def within(values: ArrayLike, name: str, least: float = 0, most: float = 1) -> Floats:
    numbers = real_numbers(values, name)
    if np.isnan(numbers).any():
        raise ValueError(f"{name} must not be NaN")
    if numbers.size and (numbers.min() < least or numbers.max() > most):
        wrong = numbers[(numbers < least) | (numbers > most)].flat[0]
        bounds = f"at least {least:g}" if most == np.inf else f"between {least:g} and {most:g}"
        raise ValueError(f"{name} must be {bounds}, not {wrong:g}")
    return numbers


def one_number(value: Any, name: str, *, least: float = 0, most: float = 1) -> float:
    number = real_numbers(value, name)
    if number.ndim:
        raise ValueError(f"{name} must be one number, not an array of shape {number.shape}")
    if np.isnan(number):
        raise ValueError(f"{name} must be a number, not {value}")
    if not least <= number <= most:
        raise ValueError(f"{name} must be between {least:g} and {most:g}, not {value}")
    return float(number)


def whole_numbers(values: ArrayLike, name: str) -> Integers:
    """An integer array; floats such as 5e8 pass when they are whole."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "i":
        return values.astype(np.int64, copy=False)
    numbers = real_numbers(values, name)
    for wrong, rule in (numbers != np.floor(numbers), ""), (np.abs(numbers) > 2**53, " below 2^53"):
        if wrong.any():
            raise ValueError(f"{name} must be whole numbers{rule}, not {numbers[wrong].flat[0]}")
    return numbers.astype(np.int64)


def one_of(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def resolve_seed(seed: Seed) -> int:
    """The integer that reproduces a run: the one given, or a draw short enough to retype."""
    if seed is None:
        return secrets.randbits(32)
    if not isinstance(seed, int) and isinstance(seed, np.random.Generator):
        return int(seed.integers(2**53))
    return whole_number(seed, "seed", most=2**64 - 1)


def resolve_threads(threads: int | None) -> int:
    """The number given, or one for each processor that this process may use."""
    if threads is not None:
        return whole_number(threads, "threads", least=1, most=4096)
    return default_threads()
