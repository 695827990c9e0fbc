"""Scores of partitions, beside scikit-learn."""

from functools import partial

import numpy as np

import sbmkit as sk
from harness import Row, best_time, installed

# Score, nodes, groups, kind of label, target.
CASES = [
    ("ami", 100, 2, int, 10),
    ("ami", 1_000_000, 100, int, 10),
    ("ami", 10_000, 500, int, 10),
    ("ami", 100_000, 20, str, 2),
    ("nmi", 100, 2, int, 2),
    ("nmi", 1_000_000, 100, int, 2),
    ("overlap", 100, 2, int, 2),
    ("overlap", 1_000_000, 1_000, int, 2),
]


def peer_overlap(a, b):
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics.cluster import contingency_matrix

    table = contingency_matrix(a, b)
    accuracy = table[linear_sum_assignment(table, maximize=True)].sum() / len(a)
    return (max(table.shape) * accuracy - 1) / (max(table.shape) - 1)


def peer_scores():
    if not installed("sklearn"):
        return {}
    from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

    return {
        "ami": adjusted_mutual_info_score,
        "nmi": normalized_mutual_info_score,
        "overlap": peer_overlap,
    }


def run(peers):
    random = np.random.default_rng(1)
    theirs = peer_scores()
    for name, n, groups, kind, target in CASES:
        a = random.integers(groups, size=n)
        b = np.where(random.random(n) < 0.7, a, random.integers(groups, size=n))
        a, b = a.astype(kind), b.astype(kind)
        yield Row(
            f"{name}, n = {n:,}, {groups:,} groups" + (" named by text" if kind is str else ""),
            "Python",
            best_time(partial(getattr(sk.metrics, name), a, b), repeats=20, budget=1),
            "scikit-learn" + (" and SciPy" if name == "overlap" else ""),
            best_time(partial(theirs[name], a, b), repeats=20, budget=1) if theirs else None,
            target,
        )
