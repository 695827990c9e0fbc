import subprocess
import sys

import numpy as np
import pytest
from scipy import optimize

import sbmkit as sk
from sbmkit import theory

modular, planted = sk.SBM.modular, sk.SBM.planted


def test_snr_is_the_ratio_of_eigenvalues():
    model = sk.SBM(
        [30, 0, 50, 20], np.array([[1, 9, 7, 2], [9, 9, 9, 9], [7, 9, 1, 3], [2, 9, 3, 4]]) / 10
    )
    second, first = np.sort(np.abs(np.linalg.eigvals(model.probabilities * model.sizes)))[-2:]
    assert theory.snr(model, corrected=False) == pytest.approx(second**2 / first)
    assert theory.snr(model) == pytest.approx(second**2 / first / (1 - model.density))
    sparse = planted([5e5, 5e5], p_in=14.5e-6, p_out=5.5e-6)
    assert theory.snr(sparse, corrected=False) == pytest.approx(9**2 / (4 * 10))


@pytest.mark.parametrize("n_blocks", [2, 5])
@pytest.mark.parametrize("density", [1e-5, 0.4])
def test_the_thresholds_agree_in_large_graphs(n_blocks, density):
    shape, sizes = {"n_nodes": 10**9, "n_blocks": n_blocks}, [10**9 // n_blocks] * n_blocks
    contrast = theory.kesten_stigum_contrast(density=density, **shape)
    model = modular(sizes, density=density, contrast=contrast)
    assert theory.snr(model) == pytest.approx(1, rel=1e-6)
    assert theory.mean_llr(model) == pytest.approx(theory.threshold_llr(**shape), rel=0.02, abs=0)
    assert theory.smallest_contrast(sizes, density=density) == pytest.approx(contrast, rel=1e-6)
    sparse = theory.kesten_stigum_contrast(density=density, corrected=False, **shape)
    assert sparse == pytest.approx(n_blocks * np.sqrt(density / 1e9))


def test_the_random_matrix_bound_solves_eq_b2():
    def imbalance(contrast):
        variances = sum(p * (1 - p) for p in (0.3 + contrast / 2, 0.3 - contrast / 2))
        return 20 * contrast - np.sqrt(2 * 20 * variances)

    expected = optimize.brentq(imbalance, 0, 0.6)
    assert theory.random_matrix_contrast(density=0.3, n_nodes=20) == pytest.approx(expected)


def test_equal_degrees():
    assert theory.equal_degrees(planted([50, 51, 0], p_in=0.3, p_out=0.1))
    assert theory.equal_degrees(sk.SBM([100, 300], [[0.4, 0.1], [0.1, 0.2]]))
    assert not theory.equal_degrees(planted([40, 60], p_in=0.3, p_out=0.1))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("sizes", "eta"), [([50, 50], None), ([6, 6], 0.8), ([400, 900], 0.99)])
def test_no_smaller_contrast_reaches_the_goal(sizes, eta, sign):
    found = theory.smallest_contrast(sizes, density=0.25, eta=eta, sign=sign)
    assert np.sign(found) == sign

    def reaches(contrast):
        model = modular(sizes, density=0.25, contrast=contrast)
        return theory.snr(model) >= 1 if eta is None else theory.eta(model) >= eta

    assert reaches(found)
    assert not any(map(reaches, found * np.linspace(0.01, 0.99999, 60)))


@pytest.mark.parametrize("hold", ["probabilities", "density"])
@pytest.mark.parametrize("eta", [None, 0.7, 0.95])
def test_no_smaller_size_reaches_the_goal(eta, hold):
    model = planted([500, 500], p_in=0.3, p_out=0.2)
    found = theory.smallest_size(model, eta=eta, hold=hold)
    models = [theory.resized(model, size, hold=hold) for size in range(4, found + 1)]
    reached = [theory.snr(each) >= 1 if eta is None else theory.eta(each) >= eta for each in models]
    assert reached == [False] * (found - 4) + [True]


def test_design_for_a_general_matrix():
    model = sk.SBM([20, 30, 40], np.array([[30, 25, 28], [25, 31, 26], [28, 26, 29]]) / 100)
    stretched = theory.stretched(model, theory.smallest_stretch(model, eta=0.99))
    assert stretched.density == pytest.approx(model.density)
    assert theory.eta(stretched) == pytest.approx(0.99, abs=1e-4)
    size = theory.smallest_size(model)
    assert (
        theory.snr(theory.resized(model, size - 1)) < 1 <= theory.snr(theory.resized(model, size))
    )


def test_resizing_keeps_what_it_holds():
    model = modular([10, 30], density=0.2, contrast=0.1)
    larger = theory.resized(model, 1001, hold="density")
    assert larger.sizes.tolist() == [250, 751]
    assert (larger.density, theory.Modular.of(larger).contrast) == pytest.approx((0.2, 0.1))
    on_border = modular([5, 5], density=0.2, contrast=0.45)
    assert theory.resized(on_border, 1000, hold="density").density == pytest.approx(0.2)


@pytest.mark.parametrize("eta", [None, 0.99])
def test_goals_out_of_reach(eta):
    for sizes, density in ([50, 50], 1e-4), ([50, 50], 0), ([5, 5], 1), ([9], 0.3), ([1, 0], 0):
        assert theory.smallest_contrast(sizes, density=density, eta=eta) is None
    assert theory.smallest_size(planted([5, 5], p_in=0.3, p_out=0.3), eta=eta) is None
    assert theory.smallest_size(planted([5, 5], p_in=0.3 + 1e-12, p_out=0.3), eta=eta) is None
    assert theory.smallest_stretch(planted([5, 5], p_in=0.3, p_out=0.3), eta=eta) is None


@pytest.mark.parametrize("eta", [0.5, 1, np.nan])
def test_goals_that_make_no_sense(eta):
    with pytest.raises(ValueError, match=r"above 0\.5 and below 1"):
        theory.smallest_contrast([5, 5], density=0.3, eta=eta)


def test_the_threshold_needs_no_scipy():
    code = (
        "import sys, sbmkit as sk; sk.theory.smallest_contrast([5, 5], density=0.4); "
        "sys.exit('scipy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
