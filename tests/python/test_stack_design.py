import json
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

import sbmkit as sk
from sbmkit.commands import build_app
from sbmkit.experiments.families import family_of

pytestmark = pytest.mark.usefixtures("quick_fits")
BASE = "--sizes 20,20 --degree 4 --within 0.7"
MODEL = sk.SBM.by_degree([20, 20], mean_degree=4, within=0.7)


def run(line, *more):
    arguments = [*line.split(), *map(str, more)]
    result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_power_finds_layers_that_cancel_when_flattened():
    together, apart = (sk.SBM.planted([8, 12], p_in=p, p_out=0.9 - p) for p in (0.9, 0))
    found = sk.power(sk.LayeredSBM([together, apart]), instances=2, seed=1)
    assert (found.detection_rate, found.accuracy, found.chance_accuracy) == (1, 1, 0.6)
    assert np.isnan(found.known_accuracy)


def test_accuracy_in_time_is_against_the_labels_of_each_step():
    model = sk.DynamicSBM(sk.SBM.planted([20, 20], p_in=0.9, p_out=0.02), steps=3, persistence=0.7)
    found = sk.power(model, instances=2, seed=1, threads=1)
    assert found.accuracy > 0.98
    assert found.accuracy == sk.power(model, instances=2, seed=1, threads=2).accuracy


def test_draws_without_edges_show_nothing():
    found = sk.power(sk.LayeredSBM([sk.SBM([2, 6], np.zeros((2, 2)))]), instances=2, seed=1)
    assert (found.detection_rate, found.accuracy) == (0, 0.75)


@pytest.mark.parametrize(("vary", "start"), [("layers", 1), ("steps", 1), ("steps", 40)])
def test_a_design_finds_the_fewest_graphs_that_a_method_needs(monkeypatch, vary, start):
    def fit(stack, **_):
        nodes = SimpleNamespace(names=[0 if vary == "layers" else (0, 0)])
        return SimpleNamespace(structured=len(stack) >= 5, labels=[0], graph=nodes)

    monkeypatch.setattr(sk, "fit", fit)
    model = MODEL if vary == "layers" else sk.DynamicSBM(MODEL, steps=start)
    study = sk.design_study(model, power=0.8, vary=vary, seed=1, threads=1)
    assert (study.reached, study.quantity, study.value, study.model.n_graphs) == (True, vary, 5, 5)


@pytest.mark.parametrize("vary", ["size", "degree", "contrast"])
def test_a_step_of_any_family_about_doubles_the_ratio(vary):
    weak, other = (sk.SBM.planted([50, 50], p_in=p, p_out=0.03) for p in (0.05, 0.02))
    for model in sk.DynamicSBM(weak, steps=3), sk.LayeredSBM({"a": weak, "b": other}):
        family = family_of(model, vary, "probabilities", None)
        stronger = family.model_at(family.stronger(family.start, 1))
        assert (type(stronger), stronger.n_graphs) == (type(model), model.n_graphs)
        assert sk.theory.snr(stronger) == pytest.approx(2 * sk.theory.snr(model), rel=0.06)


def test_sample_writes_snapshots_with_the_labels_of_each_step(tmp_path):
    table, labels = tmp_path / "waves.csv", tmp_path / "blocks.csv"
    run(f"sample {BASE} --steps 3 --persistence 0.5 --seed 1 -o", table, "--labels", labels)
    drawn = sk.DynamicSBM(MODEL, steps=3, persistence=0.5).sample(seed=1)
    assert sk.read_graph(table) == drawn
    assert np.array_equal(np.loadtxt(labels, delimiter=",", skiprows=1)[:, 1:].T, drawn.labels)


def test_sample_writes_named_layers(tmp_path):
    table = tmp_path / "layers.csv"
    run("sample --sizes 20,20 --layer a=4,0.7 --layer b=0,0.1;0.1,0 --seed 1 -o", table)
    model = sk.LayeredSBM({"a": MODEL, "b": sk.SBM.planted([20, 20], p_in=0, p_out=0.1)})
    assert sk.read_graph(table) == model.sample(seed=1)


def test_limit_counts_the_steps_and_layers_for_the_bounds(tmp_path):
    found = json.loads(run(f"limit {BASE} --layers 3 --snr 4 --instances 0 --json"))
    one = sk.theory.snr(MODEL)
    assert found["snr"] == pytest.approx(3 * one)
    assert found["graphs_to_reach_threshold"] == np.ceil(4 / one)
    text = run(f"limit {BASE} --persistence 0.2 --instances 0 --plot", tmp_path / "ratio.pdf")
    assert "no number of steps is enough" in text
    assert (tmp_path / "ratio.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{BASE} --layers 2 --steps 2", "layers or steps, not both"),
        (f"{BASE} --layer 4,0.7", "--layer goes with --sizes"),
        ("--sizes 5,5 --layer 3", "A number of layers is --layers"),
        ("--sizes 5,5 --layer a=1,0.5 --layer a=2,0.5", "two layers are named"),
    ],
)
def test_options_that_do_not_go_together(line, message):
    with pytest.raises(ValueError, match=message):
        run(f"limit {line}")
