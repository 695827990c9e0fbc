"""Checks of arguments that may be arrays, and the form in which results go back."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sbmkit._arguments import Floats, one_number, real_numbers, within

# A float for one model, and an array for a broadcast of them.
type Values = Any


def node_counts(n_nodes: ArrayLike) -> Floats:
    return within(n_nodes, "n_nodes", 2, 1e15)


def target_eta(eta: ArrayLike) -> Floats:
    targets = real_numbers(eta, "eta")
    if not ((targets > 0.5) & (targets < 1)).all():
        raise ValueError(f"the eta to reach must be above 0.5 and below 1, not {targets}")
    return targets


def target_snr(snr: float) -> float:
    if not 0 < (target := one_number(snr, "snr", least=-np.inf, most=np.inf)) < np.inf:
        raise ValueError(f"the snr to reach must be above 0 and finite, not {snr}")
    return target


def plain(values: ArrayLike) -> Values:
    array = np.asarray(values)
    return array if array.ndim else array.item()
