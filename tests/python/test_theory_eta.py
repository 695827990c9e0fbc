from fractions import Fraction

import numpy as np
import pytest

import sbmkit as sk
from sbmkit import theory
from sbmkit.theory._ensemble import evaluate
from sbmkit.theory._inversion import inverted_cdf
from sbmkit.theory._law import Law
from sbmkit.theory._terms import Terms
from sbmkit.theory._transform import _plain_logs, _series_logs
from theory_oracles import drawn_eta, pair_list, rational_eta, summed_eta

TIED = [
    [(1, Fraction(2, 5)), (3, Fraction(4, 5)), (1, Fraction(1, 5))],
    [(1, Fraction(2, 9)), (2, Fraction(8, 9)), (3, Fraction(0))],
]


def block_pairs(pairs):
    return theory.BlockPairs([count for count, _ in pairs], [float(p) for _, p in pairs])


def by_inversion(pairs):
    return 1 - inverted_cdf(Law.of_model(block_pairs(pairs)), 0.0)


def two_values(first, second, density, evidence):
    """Pairs of two kinds whose M·⟨L⟩ is about |evidence|; its sign is that of the contrast."""
    share = first / (first + second)
    size = np.sqrt(2 * abs(evidence) * density * (1 - density) / (first * (1 - share)))
    contrast = np.sign(evidence) * min(size, 0.9 * density, 0.9 * (1 - density))
    return [(first, density + (1 - share) * contrast), (second, density - share * contrast)]


@pytest.mark.parametrize("pairs", TIED)
def test_ties_count_half(pairs):
    expected, tied = rational_eta(pairs)
    assert tied > 0.04
    assert theory.eta(block_pairs(pairs)) == pytest.approx(expected, abs=1e-12)
    assert by_inversion(pairs) == pytest.approx(expected, abs=1e-3)


def test_small_models_in_exact_arithmetic():
    random = np.random.default_rng(1)
    for _ in range(200):
        steps = int(random.integers(2, 11))
        pairs = [
            (int(random.integers(1, 4)), Fraction(int(random.integers(steps + 1)), steps))
            for _ in range(random.integers(2, 5))
        ]
        assert theory.eta(block_pairs(pairs)) == pytest.approx(rational_eta(pairs)[0], abs=1e-10)


def test_two_values_from_a_fraction_of_an_edge_to_millions():
    random = np.random.default_rng(2)
    for _ in range(150):
        first = int(10 ** random.uniform(1, 17))
        second = int(first * random.choice([1, 2, 1.01, 7.3]))
        density = min(10 ** random.uniform(-1, 6) / first, random.choice([0.1, 0.5]))
        evidence = random.choice([-1, 1]) * 10 ** random.uniform(-9, 1.2)
        pairs = two_values(first, second, density, evidence)
        assert theory.eta(block_pairs(pairs)) == pytest.approx(summed_eta(pairs), abs=1e-7)


@pytest.mark.parametrize(
    ("first", "second", "density", "evidence"),
    [
        (80_000_000, 80_000_000, 0.5, 1e-3),
        (100_000_000, 100_002_000, 0.25, -0.02),
        (20_000_000_000, 40_000_000_000, 1e-3, 1e-6),
        (1_000_000_000, 10**12, 1e-3, 0.4),
    ],
)
def test_the_lattice_still_shows_with_very_many_edges(first, second, density, evidence):
    pairs = two_values(first, second, density, evidence)
    expected = summed_eta(pairs)
    assert abs(theory.eta(block_pairs(pairs), "normal") - expected) > 1e-6
    assert theory.eta(block_pairs(pairs)) == pytest.approx(expected, abs=1e-7)


def test_an_empty_graph_counts_against_the_model_however_slightly():
    model = sk.SBM.planted([1e9, 1e9], p_in=2e-21, p_out=1e-21)
    assert theory.eta(model) == pytest.approx(2e-3, rel=0.01)


def test_inversion_against_the_sum_over_three_values():
    random = np.random.default_rng(3)
    for _ in range(25):
        counts = (10 ** random.uniform(1, 2.7) * random.choice([1, 1, 2], 3)).astype(int)
        jitter = 10 ** random.uniform(-6, 0) * random.uniform(-1, 1, 3)
        wobble = 10 ** random.uniform(-4, -0.4) * (np.array([1, -1, 0]) + jitter)
        pairs = list(
            zip(counts.tolist(), 10 ** random.uniform(-3, -0.3) * (1 + wobble), strict=True)
        )
        assert by_inversion(pairs) == pytest.approx(summed_eta(pairs), abs=7e-4)


def test_the_series_for_rare_edges_equals_the_plain_product():
    random = np.random.default_rng(4)
    counts = np.ceil(random.uniform(0, 9, 600)), 10 ** random.uniform(-5, -0.6, 600)
    arguments = *counts, random.normal(size=600), 0.3 * np.arange(1, 200, 2)
    assert _series_logs(*arguments) == pytest.approx(_plain_logs(*arguments), abs=1e-6)


@pytest.mark.parametrize(("density", "evidence"), [(1e-6, 1e-3), (2e-4, 1e-4), (0.02, 0.8)])
def test_fifty_blocks_that_are_all_but_two_valued(density, evidence):
    """Their 1,275 values put L in tight clusters, the hardest case for the inversion."""
    signs = np.resize([1, -1], 50)
    inner, sizes = np.outer(signs, signs) > 0, [20] * 50
    pairs = two_values(249_500, 250_000, density, evidence)
    matrix = np.where(inner, pairs[0][1], pairs[1][1])
    jitter = np.random.default_rng(1).uniform(size=(50, 50))
    model = sk.SBM(sizes, matrix * (1 + 1e-11 * (jitter + jitter.T)))
    assert theory.eta(model) == pytest.approx(summed_eta(pairs), abs=1e-3)


@pytest.mark.parametrize(("n_blocks", "scale"), [(4, 0.3), (6, 0.002), (9, 0.02)])
def test_general_matrices_against_monte_carlo(n_blocks, scale):
    random = np.random.default_rng(n_blocks)
    upper = np.triu(scale * random.uniform(0.6, 1.4, (n_blocks, n_blocks)))
    upper[0, 0] = 0
    model = sk.SBM(random.integers(2, 9, n_blocks), upper + np.triu(upper, 1).T)
    expected = drawn_eta(pair_list(model.sizes, model.probabilities), 500_000, seed=1)
    assert theory.eta(model) == pytest.approx(expected, abs=3e-3)


def test_the_bound_on_the_normal_law_holds():
    for n, density in (6, 0.3), (20, 0.01), (100, 0.25), (100, 0.99):
        contrasts = np.linspace(*theory.contrast_range(density, 0.4), 40)
        models = theory.Modular(density=density, contrast=contrasts, inner_share=0.4, n_nodes=n)
        errors = np.abs(theory.eta(models) - theory.eta(models, "normal"))
        assert (errors <= evaluate(models, Terms.normal_error)).all()


def test_few_draws_of_many_counts():
    noise = np.random.default_rng(1).random((20, 20))
    model = sk.SBM([10] * 20, noise * noise.T)
    scores = (theory.sample_llr(model, 400, seed=1) - theory.mean_llr(model)) / theory.llr_std(
        model
    )
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.15)
