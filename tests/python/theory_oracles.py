"""Slow, plain versions of the theory, which share no code with the package."""

import itertools
import math
from fractions import Fraction

import mpmath
import numpy as np
from scipy import stats

mpmath.mp.dps = 120


def pair_list(sizes, probabilities):
    """(pairs, probability) for each block pair that holds any node pairs."""
    sizes = [int(size) for size in sizes]
    pairs = [
        (math.comb(sizes[r], 2) if r == s else sizes[r] * sizes[s], probabilities[r][s])
        for r, s in itertools.combinations_with_replacement(range(len(sizes)), 2)
    ]
    return [(count, p) for count, p in pairs if count]


def precise(pairs):
    pairs = [(count, mpmath.mpf(float(p))) for count, p in pairs]
    total = sum(count for count, _ in pairs)
    return pairs, total, sum(count * p for count, p in pairs) / total


def mean_and_std(pairs):
    """Eqs. 13 and 23 as printed."""
    pairs, total, rho = precise(pairs)

    def entropy(p):
        return -sum(x * mpmath.log(x) for x in (p, 1 - p) if x)

    mean = entropy(rho) - sum(count * entropy(p) for count, p in pairs) / total
    variance = sum(
        count * p * (1 - p) * mpmath.log(p * (1 - rho) / (rho * (1 - p))) ** 2
        for count, p in pairs
        if 0 < p < 1
    )
    return float(mean), float(mpmath.sqrt(variance) / total)


def rational_eta(pairs):
    """η by listing every outcome in exact arithmetic, and the mass of the ties."""
    rho = Fraction(sum(count * p for count, p in pairs)) / sum(count for count, _ in pairs)
    above = tied = 0
    for outcome in itertools.product(*(range(count + 1) for count, _ in pairs)):
        model = null = ways = 1
        for (count, p), edges in zip(pairs, outcome, strict=True):
            model *= p**edges * (1 - p) ** (count - edges)
            null *= rho**edges * (1 - rho) ** (count - edges)
            ways *= math.comb(count, edges)
        above += ways * model * (model > null)
        tied += ways * model * (model == null)
    return float(above + Fraction(tied) / 2), float(tied)


def linear_form(pairs):
    """M·L = offset + Σ weight·edges over the random pairs, as (offset, [(count, p, weight)])."""
    pairs, _, rho = precise(pairs)
    offset = sum(
        count * mpmath.log(1 / rho if p == 1 else (1 - p) / (1 - rho)) for count, p in pairs
    )
    return offset, [
        (count, float(p), mpmath.log(p * (1 - rho) / (rho * (1 - p))))
        for count, p in pairs
        if 0 < p < 1
    ]


def summed_eta(pairs):
    """η with SciPy's binomials, summed over all kinds of pair but the last; blind to ties."""
    offset, terms = linear_form(pairs)
    *listed, (last_count, last_p, last_weight) = terms
    limits, masses = np.zeros(1), np.ones(1)
    # With a handful of edges, outcomes come closer to L = 0 than a float can tell.
    number = mpmath.mpf if len(listed) == 1 and listed[0][0] * listed[0][1] < 100 else float
    for count, p, weight in listed:
        centre, reach = round(count * p), round(7 * math.sqrt(count * p * (1 - p))) + 12
        steps = np.arange(max(-centre, -reach), min(count - centre, reach) + 1)
        offset += weight * centre
        limits = np.add.outer(limits, -steps * number(weight / last_weight)).ravel()
        masses = np.outer(masses, stats.binom.pmf(centre + steps, count, p)).ravel()
    start = -offset / last_weight
    whole = int(mpmath.nint(start))
    limits = limits + number(start - whole)
    floors = np.floor(limits) if number is float else [float(mpmath.floor(x)) for x in limits]
    below = stats.binom.cdf(np.add(float(whole), floors), last_count, last_p)
    return float(masses @ (1 - below if last_weight > 0 else below))


def drawn_eta(pairs, n_draws, seed):
    """η from NumPy's binomial draws."""
    offset, terms = linear_form(pairs)
    random = np.random.default_rng(seed)
    sums = sum(float(weight) * random.binomial(count, p, n_draws) for count, p, weight in terms)
    return float(np.mean(sums > -float(offset)))
