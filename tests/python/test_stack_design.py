import json

import numpy as np
import pytest
from typer.testing import CliRunner

import sbmkit as sk
from sbmkit.commands import build_app

pytestmark = pytest.mark.usefixtures("quick_fits")
BASE = "--sizes 20,20 --degree 4 --within 0.7"
MODEL = sk.SBM.by_degree([20, 20], mean_degree=4, within=0.7)


def run(line, *more):
    arguments = [*line.split(), *map(str, more)]
    result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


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
