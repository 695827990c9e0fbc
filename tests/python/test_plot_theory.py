import numpy as np
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

import sbmkit as sk
from sbmkit.commands import build_app

MODEL = sk.SBM.planted([50, 50], p_in=0.27, p_out=0.23)


@pytest.fixture
def ax():
    return Figure().subplots()


def test_density_matrix(ax):
    assert sk.plot.density_matrix(MODEL, ax=ax) is ax
    assert np.array_equal(ax.images[0].get_array(), MODEL.probabilities)
    assert "probability" in ax.images[0].colorbar.ax.get_ylabel()


def test_the_histogram_has_the_mass_that_eta_gives(ax):
    sk.plot.llr_distribution(MODEL, ax=ax)
    whole, negative = (bars.get_data() for bars in ax.patches)
    assert whole.values @ np.diff(whole.edges) == pytest.approx(1)
    assert negative.values @ np.diff(whole.edges) == pytest.approx(1 - 0.94805581, abs=0.003)
    # A comb, from bins that cut across the steps of L, would stand well above the curve.
    assert whole.values.max() == pytest.approx(ax.lines[0].get_ydata().max(), rel=0.04)


@pytest.mark.parametrize("method", ["normal", "exact"])
def test_level_curves_lie_on_their_level(ax, method):
    sk.plot.eta_map(
        0.3, 200, levels=[0.9], densities=(0.2, 0.8), method=method, resolution=20, ax=ax
    )
    density, contrast = ax.collections[1].get_paths()[0].vertices.T
    on_curve = sk.theory.Modular(density=density, contrast=contrast, inner_share=0.3, n_nodes=200)
    assert sk.theory.eta(on_curve) == pytest.approx(0.9, abs=0.015)
    assert method in ax.collections[0].colorbar.ax.get_ylabel()


def test_edits_of_a_graph_follow_the_curve(ax):
    model = sk.SBM.planted([100, 100], p_in=0.6, p_out=0.1)
    sk.plot.noise_decay(model, add=0.5, graph=model.sample(seed=1), ax=ax)
    curve, _, dots = ax.lines[:3]
    expected = np.interp(dots.get_xdata(), *curve.get_data())
    assert dots.get_ydata() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "name", ["density_matrix", "llr_distribution", "eta_by_size", "noise_decay"]
)
@pytest.mark.parametrize("model", [sk.SBM([1], [[0]]), sk.SBM.planted([3, 0, 3], p_in=1, p_out=0)])
def test_degenerate_models_are_drawn_with_labelled_axes(ax, name, model):
    assert getattr(sk.plot, name)(model, ax=ax) is ax
    assert ax.get_xlabel()
    assert ax.get_ylabel()


def reproduce(*words):
    return CliRunner().invoke(build_app(), ["reproduce", *map(str, words)], catch_exceptions=False)


@pytest.mark.parametrize("line", ["fig1 --draws 500", "fig2 --draws 500 --seed 2", "fig3"])
def test_reproduce(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    assert reproduce(*line.split()).exit_code == 0
    assert (tmp_path / f"{line[:4]}.png").read_bytes().startswith(b"\x89PNG")


def test_reproduce_checks_its_arguments(tmp_path):
    with pytest.raises(ValueError, match=r"choose from .*fig1, fig2, fig3"):
        reproduce("fig9")
    with pytest.raises(OSError, match="folder does not exist"):
        reproduce("fig3", "--output", tmp_path / "missing" / "figure.png")
    assert reproduce("fig3", "--draws", 5).exit_code == 2
