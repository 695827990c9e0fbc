"""Pr(T < level) + Pr(T = level)/2 for many kinds of pair, from the characteristic function.

A Fourier series gives the answer for T blurred by a narrow normal law, and a bound on what the
blur changed. If T has enough mass right beside the level for that to matter, seeded draws of T
measure the change, which has a far smaller variance than the probability itself.
"""

import math

import numpy as np

from sbmkit._arguments import Floats
from sbmkit.theory._binomial import normal_cdf
from sbmkit.theory._law import Law
from sbmkit.theory._transform import centred_transform

_HARMONICS = 16_384
_BLUR_TOLERANCE = 4e-4
_DRAWING_ERROR = 1.5e-4  # a standard deviation
_DRAWS_AT_ONCE = 1_000_000
_LOG_TAIL = 14  # The series covers all but exp(−14) of the mass on each side.


def inverted_cdf(law: Law, level: float) -> float:
    reach, distance = _reach(law), law.mean - level
    if abs(distance) > reach:
        return float(distance < 0)
    half_period = reach + abs(distance)
    harmonics = np.arange(1, 2 * _HARMONICS, 2, dtype=np.float64)
    frequencies = harmonics * (math.pi / half_period)
    blur = 5 / frequencies[-1]

    # The outcome with every count 0 is often heavy and beside the level, so it is kept apart.
    quiet = math.exp(law.trials @ np.log1p(-law.chances))
    transform = centred_transform(law, frequencies) * np.exp(1j * frequencies * distance)
    transform -= quiet * np.exp(1j * frequencies * (law.offset - level))
    transform *= np.exp(-np.square(blur * frequencies) / 2)
    mean_sign = 4 / math.pi * (transform.imag / harmonics).sum()
    mean_sign += quiet * _sign(law, np.array(law.offset - level))
    below = float(1 - mean_sign) / 2

    # The blur moves a value z blurs away by Φ(−|z|), which is at most exp(−z²/2)/2.
    bound = math.sqrt(2 * math.pi) * blur / half_period * transform.real.sum()
    if bound <= _BLUR_TOLERANCE:
        return below
    return below + _blur_error(law, level, blur, math.ceil(bound / 2 / _DRAWING_ERROR**2))


def _reach(law: Law) -> float:
    """How far T strays from its mean, by Bernstein's inequality."""
    sizes = np.abs(law.weights)
    order = np.argsort(-sizes, kind="stable")
    # The largest jumps do not count if together they almost never happen.
    happening = np.cumsum((law.trials * law.chances)[order]) > math.exp(-_LOG_TAIL)
    jump = sizes[order][happening.argmax()]
    return math.sqrt(2 * _LOG_TAIL) * law.std + 2 / 3 * _LOG_TAIL * jump


def _sign(law: Law, distances: Floats) -> Floats:
    width = law.tie_width(np.abs(law.weights) @ (law.trials * law.chances))
    return np.where(np.abs(distances) > width, np.sign(distances), 0)


def _blur_error(law: Law, level: float, blur: float, n_draws: int) -> float:
    random, total = np.random.default_rng(0), 0.0
    for done in range(0, n_draws, _DRAWS_AT_ONCE):
        sums = law.draw_sums(min(_DRAWS_AT_ONCE, n_draws - done), random)
        distances = sums[sums != 0] + (law.offset - level)
        distances = distances[np.abs(distances) < 6 * blur]
        total += ((1 - _sign(law, distances)) / 2 - normal_cdf(-distances / blur)).sum()
    return float(total / n_draws)
