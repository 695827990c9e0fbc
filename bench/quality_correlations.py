"""Whether `fit` finds the factors of a correlation matrix, and nothing in its sampling noise."""

import time
import warnings

import numpy as np
import pandas
from scipy.signal import lfilter

import sbmkit as sk

FIRST_SEED = 24000
NOISES = {
    "normal": lambda x, _: x,
    "Spearman": lambda x, _: x.argsort().argsort(),
    "heavy tails": lambda x, random: x / np.sqrt(random.chisquare(4, x.shape)),
    "shared volatility": lambda x, random: x / np.sqrt(random.chisquare(4, x.shape[1])),
    "autocorrelation 0.5": lambda x, _: lfilter([1], [1, -0.5], x),
    "autocorrelation 0.9": lambda x, _: lfilter([1], [1, -0.9], x),
}
DESIGNS = {
    "equal loadings of 0.7": {},
    "loadings of 0.4 to 0.9, sizes 1:3": {"loadings": (0.4, 0.9), "largest": 3},
    "the same, a third reversed": {"loadings": (0.4, 0.9), "largest": 3, "reverse": 1 / 3},
    "0.3 to 0.6, market 0.3 to 0.7": {"loadings": (0.3, 0.6), "market": (0.3, 0.7)},
}


def correlations(
    random, n, samples, count, loadings=(0.7, 0.7), largest=1, reverse=0, market=(0, 0), noise=None
):
    """Of n variables that each follow one of `count` factors, and the factor of each."""
    sizes = np.linspace(1, largest, count)
    truth = np.searchsorted(np.cumsum(sizes) / sizes.sum(), (np.arange(n) + 0.5) / n)
    own = random.uniform(*loadings, (n, 1)) * np.where(random.random((n, 1)) < reverse, -1, 1)
    shared = random.uniform(*market, (n, 1))
    series = own * random.normal(size=(count, samples))[truth]
    series += shared * random.normal(size=samples)
    series += np.sqrt(1 - own**2 - shared**2) * random.normal(size=(n, samples))
    return np.corrcoef(NOISES[noise or "normal"](series, random)), truth


def _fit(matrix, seed):
    with warnings.catch_warnings(action="ignore", category=sk.DataWarning):
        return sk.fit(matrix, seed=seed, threads=1)


def _fits(repeats, *sizes, **design):
    for seed in range(FIRST_SEED, FIRST_SEED + repeats):
        matrix, truth = correlations(np.random.default_rng([seed, *sizes]), *sizes, **design)
        yield _fit(matrix, seed), truth


def alarm_rows(_peers):
    for noise, change in NOISES.items():
        plain = change is NOISES["normal"]
        repeats = {10: 100, 30: 100, 100: 30, 1000: 3} if plain else {10: 30, 30: 30, 100: 5}
        for name, loadings in ("none", (0, 0)), ("one", (0.3, 0.9)):
            cells = []
            for samples in 20, 100, 1000:
                found = [
                    result.structured
                    for n, count in repeats.items()
                    for result, _ in _fits(count, n, samples, 1, loadings=loadings, noise=noise)
                ]
                cells.append(f"{sum(found)} of {len(found)}")
            yield noise, name, *cells


def count_rows(_peers):
    for name, design in DESIGNS.items():
        for n, samples in (60, 100), (60, 500), (200, 50), (200, 250):
            cells = []
            for count in 2, 3, 5, 10:
                fits = list(_fits(10, n, samples, count, **design))
                right = sum(result.n_blocks == count for result, _ in fits)
                score = np.mean([sk.metrics.ami(result.labels, truth) for result, truth in fits])
                cells.append(f"{right}, {score:z.2f}")
            yield name, n, samples, *cells


def certainty_rows(_peers):
    weak = [(100, 100, 2, 0.28, 0.28), (200, 100, 5, 0.32, 0.32), (100, 100, 3, 0.1, 0.6)]
    for *sizes, least, most in [*weak, (40, 60, 2, 0.2, 0.8)]:
        said, right = [], []
        for result, truth in _fits(30, *sizes, loadings=(least, most)):
            if result.structured:
                table = pandas.crosstab(result.labels, truth)
                said += list(result.certainty)
                right += list(table.idxmax(axis=1)[result.labels] == truth)
        said, right = np.array(said), np.array(right)
        bands = np.digitize(said, [0.7, 0.9, 0.99])
        cells = (f"{said[bands == k].mean():.3f}, {right[bands == k].mean():.3f}" for k in range(4))
        yield *sizes, f"{least} to {most}", len(said) // sizes[0], *cells


def time_rows(_peers):
    for n in 30, 200, 1000:
        matrix, _ = correlations(np.random.default_rng(FIRST_SEED), n, 250, 5)
        _fit(matrix, 0)
        start = time.process_time()
        _fit(matrix, FIRST_SEED)
        yield n, f"{time.process_time() - start:.2f}"


def connectome_rows(peers):
    if peers.data is None:
        return
    matrix = np.loadtxt(peers.data / "weights" / "connectome_200.csv", delimiter=",")
    systems = pandas.read_csv(peers.data / "weights" / "connectome_systems.csv")["yeo"].to_numpy()
    for seed in range(FIRST_SEED, FIRST_SEED + 10):
        # The last five leave out a tenth of the regions.
        kept = np.sort(np.random.default_rng(seed).permutation(200)[20 * (seed % 10 >= 5) :])
        result = _fit(matrix[np.ix_(kept, kept)], seed)
        fits = result, result.consensus()
        scores = (f"{x.n_blocks}, {sk.metrics.ami(x.labels, systems[kept]):.2f}" for x in fits)
        yield len(kept), *scores


TABLES = {
    "correlation-alarms": ("False alarms | Factors | 20 samples | 100 | 1,000", alarm_rows),
    "correlation-counts": (
        "Right K in 10, AMI | Variables | Samples | 2 factors | 3 | 5 | 10",
        count_rows,
    ),
    "correlation-certainty": (
        "Variables | Samples | Factors | Loadings | Found in 30 | Certainty, share right: "
        "under 0.7 | to 0.9 | to 0.99 | above",
        certainty_rows,
    ),
    "correlation-times": ("Variables | Seconds", time_rows),
    "connectome": ("Regions | Blocks, AMI | Consensus groups, AMI", connectome_rows),
}
