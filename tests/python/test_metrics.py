"""The scores, against scikit-learn, SciPy, enumeration and exact arithmetic."""

import itertools
import math
import time

import mpmath
import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from scipy.optimize import linear_sum_assignment

import sbmkit as sk
from sbmkit.metrics import ami, compare, expected_mutual_information, nmi, overlap, rnmi
from systems import ctrl_c_stops_it


def related(seed, n, q_a, q_b):
    random = np.random.default_rng(seed)
    a = random.choice(q_a, n, p=random.dirichlet(np.ones(q_a)))
    return a, np.where(random.random(n) < random.random(), a % q_b, random.integers(q_b, size=n))


def test_known_values():
    assert nmi([0] * 999 + [1], [0] * 1000) == 0
    assert ami([0, 1], [0, 1]) == 1
    assert ami([0, 0, 1, 1], [0, 1, 0, 1]) == pytest.approx(-0.5, abs=1e-15)
    assert rnmi([0, 0, 1, 1], [1, 1, 0, 0]) == pytest.approx(2 / 3, abs=1e-15)
    assert compare([0, 0], [5, 5]) == {"n_nodes": 2, "nmi": 1, "rnmi": 0, "ami": 1, "overlap": 1}
    assert ami([0, 0, 1], [0, 1, 2]) == ami([0, 0, 0], [0, 1, 2]) == 0


@pytest.mark.parametrize("shape", [(12, 2, 3), (100, 4, 4), (500, 30, 7), (300, 150, 200)])
@pytest.mark.parametrize("seed", range(4))
def test_scores_agree_with_peers(seed, shape):
    a, b = related(seed, *shape)
    assert nmi(a, b) == pytest.approx(sklearn.metrics.normalized_mutual_info_score(a, b), abs=1e-12)
    assert ami(b, a) == pytest.approx(sklearn.metrics.adjusted_mutual_info_score(a, b), abs=1e-10)
    table = sklearn.metrics.cluster.contingency_matrix(a, b)
    accuracy = table[linear_sum_assignment(table, maximize=True)].sum() / len(a)
    chance = 1 / max(table.shape)
    assert overlap(a, b) == overlap(b, a) == pytest.approx((accuracy - chance) / (1 - chance))


def test_rnmi_takes_away_the_mean_over_all_shuffles():
    a, b = [0, 0, 0, 0, 1, 2], [0, 0, 1, 1, 1, 2]
    mean = np.mean([nmi(a, shuffled) for shuffled in itertools.permutations(b)])
    assert rnmi(a, b) == pytest.approx(nmi(a, b) - mean, abs=1e-14)


def test_expected_information_keeps_its_digits_on_many_nodes():
    n, small_a, small_b = 1_000_000, 40, 300_000
    with mpmath.workdps(40):
        exact = 0
        for k in range(small_a + 1):
            chance = mpmath.binomial(small_b, k) * mpmath.binomial(n - small_b, small_a - k)
            for count, rows, columns in (
                (k, small_a, small_b),
                (small_a - k, small_a, n - small_b),
                (small_b - k, n - small_a, small_b),
                (n - small_a - small_b + k, n - small_a, n - small_b),
            ):
                if count:
                    exact += chance * count * mpmath.log(mpmath.mpf(n * count) / (rows * columns))
        exact /= n * mpmath.binomial(n, small_a)
    a, b = (np.arange(n) < small_a).astype(int), (np.arange(n) < small_b).astype(int)
    assert math.isclose(expected_mutual_information(a, b), exact, rel_tol=1e-9)


def test_labels_may_be_anything():
    expected = compare([0, 0, 1, 2], [0, 1, 1, 1])
    for a in (
        [-5, -5, 10**12, 3],
        ["x", "x", "y", "z"],
        [1, 1, "1", (2, 3)],
        [0.5, 0.5, 2, 10**30],
    ):
        assert compare(a, np.array([False, True, True, True])) == pytest.approx(expected)


def test_named_partitions_are_matched_by_name():
    a, b = {"a": 0, "b": 0, "c": 1, "d": 1}, {"d": "x", "c": "x", "a": "y"}
    with pytest.raises(ValueError, match=r"second .* node 'b'.*shared"):
        nmi(a, b)
    with pytest.raises(ValueError, match=r"first .* node 'b'"):
        nmi(b, a)
    assert nmi(a, b, shared=True) == 1
    assert nmi(a, [{"d", "c"}, {"a", "b"}]) == 1
    assert nmi(a, pd.Series([5, 6, 5, 6], index=list("cadb"))) == 1
    assert nmi({7: 0, 8: 0, 9: 1}, {"9": "x", "8": "y", "7": "y"}) == 1
    assert nmi({3: 1, 1: 0, 2: 0}, [4, 4, 5]) == 1
    assert nmi([0, 0, 1, None], [1, 1, 0, 0], shared=True) == 1


def test_a_series_is_matched_by_index_only_beside_named_labels():
    ordered = pd.Series([0, 0, 1, 1])
    shuffled = ordered.iloc[[2, 0, 3, 1]]
    assert nmi(shuffled, ordered) == nmi(shuffled, [5, 6, 5, 6]) == nmi([5, 6, 5, 6], shuffled) == 1
    for names, edge in (([2, 0, 3, 1], [1, 3]), ("abcd", [0, 1])):
        assert sk.SBM.estimate(sk.Graph([edge], names=names), ordered).probabilities[0, 0] == 1


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ([0, 1], [0, 1, 1], "2 labels and the other 3"),
        ([], [], "no labels"),
        ([0, np.nan], [0, 1], "no label at position 1"),
        (np.eye(2), [0, 1], "one value for each node"),
        ([[0], [1]], [0, 1], "number or a text"),
        ("a.csv", "b.csv", "one value for each node"),
        ({"a": 0, "b": 1}, [0, 1], "cannot be matched"),
        ([{1, 2}, {2}], [0, 1], "node 2 is in two groups"),
    ],
)
def test_bad_partitions(a, b, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ami(a, b)


def test_models_take_labels_by_name():
    graph = sk.Graph([[0, 1]], names=[7, 8, 9])
    model = sk.SBM.estimate(graph, {"9": "b", "8": "a", "7": "a"})
    assert model == sk.SBM([2, 1], [[1, 0], [0, 0]])
    with pytest.raises(ValueError, match="no label for node 9"):
        sk.SBM.estimate(graph, {7: 0, 8: 0})


def test_a_signal_stops_a_long_score():
    # Groups of every size from 1 up make E[I] as slow as it can be for its number of nodes.
    labels = np.repeat(np.arange(4000), np.arange(4000))
    table = sk._core.metrics.Contingency(labels, labels)
    start = time.process_time()
    with ctrl_c_stops_it():
        table.rnmi()
    assert time.process_time() - start < 1


def test_labels_past_64_bits_stay_apart():
    assert nmi([2**63, 2**63 + 1, -1], [1, 2, 3]) == 1
