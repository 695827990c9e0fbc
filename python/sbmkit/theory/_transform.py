"""The characteristic function of T = M·L, at many evenly spaced frequencies."""

import math

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit._progress import Progress
from sbmkit.theory._law import Law

_LOG_FADED = -25
_FEW_EDGES = 400
_RARE = 0.3
_CELLS_AT_ONCE = 2**16
_KINDS_AT_ONCE = 512


def centred_transform(law: Law, frequencies: Floats) -> NDArray[np.complex128]:
    """E exp(i·frequency·(T − mean)). The number of frequencies must be a square.

    It is a product over the counts. No factor exceeds 1 in size, so a frequency is dropped once
    it fades, as nearly all do after a few dozen edges. With fewer, a series does the work instead.
    """
    rare = law.chances < _RARE
    rare &= (law.trials * law.chances)[rare].sum() < _FEW_EDGES
    logs = _series_logs(law.trials[rare], law.chances[rare], law.weights[rare], frequencies)
    alive = np.arange(len(frequencies))
    waiting = np.flatnonzero(~rare)[np.argsort(-law.variances[~rare], kind="stable")]
    with Progress("Exact eta") as progress:
        while len(waiting) and len(alive):
            kinds, waiting = np.split(waiting, [max(1, _CELLS_AT_ONCE // len(alive))])
            logs += _plain_logs(
                law.trials[kinds], law.chances[kinds], law.weights[kinds], frequencies[alive]
            )
            kept = logs.real > _LOG_FADED
            alive, logs = alive[kept], logs[kept]
            progress(1 - len(waiting) / len(rare))
    transform = np.zeros(len(frequencies), dtype=complex)
    transform[alive] = np.exp(logs)
    return transform


def _plain_logs(
    trials: Floats, chances: Floats, weights: Floats, frequencies: Floats
) -> NDArray[np.complex128]:
    """Σ trials·[log(1 − p + p·exp(iθ)) − ipθ], with θ = frequency·weight."""
    angles = np.outer(frequencies, weights)
    drop = 2 * chances * np.sin(angles / 2) ** 2
    log_sizes = np.log1p(np.maximum(-2 * (1 - chances) * drop, 1e-16 - 1)) / 2
    phases = np.arctan2(chances * np.sin(angles), 1 - drop) - chances * angles
    return log_sizes @ trials + 1j * (phases @ trials)


def _series_logs(
    trials: Floats, chances: Floats, weights: Floats, frequencies: Floats
) -> NDArray[np.complex128]:
    """The same, from log(1 + odds·exp(iθ)) = −Σ (−odds)^j·exp(ijθ)/j.

    Each frequency is a coarse one plus a fine one, so the sum over counts is a matrix product.
    """
    side = math.isqrt(len(frequencies))
    spacing = frequencies[1] - frequencies[0]
    logs = np.full(len(frequencies), trials @ np.log1p(-chances), dtype=np.complex128)
    logs.imag = -frequencies * (trials * chances @ weights)
    odds, power = chances / (1 - chances), 1
    while len(odds):
        terms = -trials * (-odds) ** power / power
        for first in range(0, len(terms), _KINDS_AT_ONCE):
            part = slice(first, first + _KINDS_AT_ONCE)
            turns = 1j * power * weights[part]
            start = terms[part] * np.exp(turns * frequencies[0])
            coarse, fine = (
                np.vander(np.exp(turns * step), side, increasing=True)
                for step in (side * spacing, spacing)
            )
            logs += (coarse.T * start @ fine).ravel()
        power += 1
        needed = trials * odds**power > 1e-7 / len(chances)
        trials, odds, weights = trials[needed], odds[needed], weights[needed]
    return logs
