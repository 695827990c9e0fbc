import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sbmkit as sk
from sbmkit import theory

SIZES, INNER = [4, 9, 7], [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
SHARE = 55 / 190


def test_both_parametrisations_describe_the_model():
    model = sk.SBM(SIZES, np.where(INNER, 0.1, 0.4))
    assert theory.inner_share(SIZES, inner=INNER) == SHARE
    by_probability = theory.Modular.from_probabilities(p_in=0.1, p_out=0.4, inner_share=SHARE)
    for found in (theory.Modular.of(model), by_probability):
        described = (found.density, found.contrast, found.p_in, found.p_out, found.inner_share)
        assert described == pytest.approx((model.density, -0.3, 0.1, 0.4, SHARE))
    with pytest.raises(ValueError, match="not modular"):
        theory.Modular.of(sk.SBM([3, 3], [[0.1, 0.2], [0.2, 0.3]]))
    with pytest.raises(ValueError, match="n_nodes"):
        theory.llr_std(by_probability)


@pytest.mark.parametrize("formula", [theory.mean_llr, theory.llr_std, theory.eta])
def test_a_map_is_its_models_one_by_one(formula):
    densities, contrasts = np.array([0, 0.05, 0.3, 0.9]), np.array([-0.3, -1e-3, 0, 0.12, 0.9])
    grid = theory.Modular(
        density=densities[:, None], contrast=contrasts, inner_share=SHARE, n_nodes=20
    )
    values = formula(grid)
    assert np.array_equal(np.isnan(values), ~grid.valid)
    assert grid.valid.sum() == 13
    for row, column in np.argwhere(grid.valid):
        model = sk.SBM.modular(
            SIZES, density=densities[row], contrast=contrasts[column], inner=INNER
        )
        assert values[row, column] == pytest.approx(formula(model), rel=1e-9, abs=0)


def test_a_map_larger_than_one_piece_matches_eq_31():
    density, contrast = np.linspace(0.3, 0.7, 101)[:, None], np.linspace(0.01, 0.4, 99)
    grid = theory.Modular(density=density, contrast=contrast, inner_share=0.3)

    def entropy(p):
        return -p * np.log(p) - (1 - p) * np.log(1 - p)

    expected = entropy(density) - 0.3 * entropy(grid.p_in) - 0.7 * entropy(grid.p_out)
    np.testing.assert_allclose(theory.mean_llr(grid), expected, rtol=1e-9)


def test_the_valid_region():
    density, contrast = theory.valid_region(0.3).T
    corners = theory.Modular(density=density, contrast=contrast, inner_share=0.3)
    assert corners.p_in == pytest.approx([0, 1, 1, 0])
    assert corners.p_out == pytest.approx([0, 0, 1, 1])
    assert theory.contrast_range(0.15, 0.3) == pytest.approx((-0.15 / 0.7, 0.5))
    with pytest.raises(ValueError, match=r"between -0\.25 and 1"):
        theory.Modular(density=0.2, contrast=-0.3, inner_share=0.2)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.integers(0, 997), st.integers(0, 997), st.integers(1, 44))
def test_the_four_symmetries(inside, outside, inner_pairs):
    model = theory.Modular.from_probabilities(
        p_in=inside / 997, p_out=outside / 997, inner_share=inner_pairs / 45, n_nodes=10
    )
    images = model.symmetries()
    assert len(images) == 4
    for formula in (theory.mean_llr, theory.llr_std, theory.eta):
        assert list(map(formula, images)) == pytest.approx([formula(model)] * 4, abs=1e-6)


def test_level_sets_of_the_mean():
    density, levels = np.array([1e-9, 0.2, 0.5, 0.9]), np.array([[1e-20], [1e-3], [0.3]])
    exact = theory.llr_level_set(levels, density=density, inner_share=0.3)
    rough = theory.llr_level_set(levels, density=density, inner_share=0.3, method="second_order")
    for branch, guess, edge in zip(exact, rough, theory.contrast_range(density, 0.3), strict=True):
        most = theory.mean_llr(theory.Modular(density=density, contrast=edge, inner_share=0.3))
        assert np.array_equal(np.isnan(branch), most < levels)
        on_set = theory.Modular(density=density, contrast=np.nan_to_num(branch), inner_share=0.3)
        np.testing.assert_allclose(theory.mean_llr(on_set), levels * (most >= levels), rtol=1e-9)
        np.testing.assert_allclose(guess[0], branch[0], rtol=1e-4)
    assert rough[1][1, 2] == pytest.approx(np.sqrt(2e-3 * 0.25 / 0.21))


@pytest.mark.parametrize("method", ["exact", "normal"])
def test_level_sets_of_eta(method):
    shape = {"inner_share": 0.4, "n_nodes": 30}
    for branch in theory.eta_level_set(0.9, density=[0.3, 1e-4], method=method, **shape):
        assert np.isnan(branch[1])
        near = theory.Modular(density=0.3, contrast=branch[0] * np.array([0.9999, 1]), **shape)
        before, at = theory.eta(near, method)
        assert before < 0.9 <= at


def test_the_ellipsoid_holds_near_flat_models():
    model = sk.SBM([5, 8], 0.3 + 1e-5 * np.array([[1, -2], [-2, 3]]))
    level = theory.mean_llr(model)
    scaled = (model.probabilities - model.density) / theory.ellipsoid_axes(model, level)
    assert np.triu(scaled**2).sum() == pytest.approx(1, rel=1e-4)
    assert theory.mean_llr(model, method="second_order") == pytest.approx(level, rel=1e-4, abs=0)
