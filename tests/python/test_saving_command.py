"""The commands with a saved fit, and `--attributes`."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import fits_to_save as made
import sbmkit as sk
from fits_to_save import QUICK
from sbmkit.commands import build_app
from sbmkit.commands._fit_method import split_attributes

pytest.importorskip("h5py")


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs in a folder with a saved fit, its edges and a table of its nodes."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(made.FOLDER / "version_1_plain.nc", "fit.nc")
    made.plain().graph.save("edges.csv")
    rows = (f"node {index},{index // 12},{index % 2}\n" for index in range(36))
    Path("nodes.csv").write_text('node,group,"sex, stated"\n' + "".join(rows))
    app = build_app()
    return lambda *words: CliRunner().invoke(app, list(words), catch_exceptions=False).stdout


def test_the_command_uses_a_saved_fit_as_it_would_a_new_one(command, monkeypatch):
    fitting = ["fit", "edges.csv", *(f"--{name}={value}" for name, value in QUICK.items())]
    asked = ["--coarsen=2", "--missing-links=3", "--truth=nodes.csv", "--json"]
    command(*fitting, "-o", "new.nc")
    expected = command(*fitting, *asked, "-o", "expected.csv")
    monkeypatch.setattr(sk, "fit", None)
    assert command("fit", "new.nc", *asked, "-o", "found.csv") == expected
    assert Path("found.csv").read_text() == Path("expected.csv").read_text()
    assert command("fit", "new.nc", "--report=r.html").strip() == made.plain().summary()
    assert "Blocks of new.nc" in Path("r.html").read_text()
    assert json.loads(command("score", "new.nc", "nodes.csv", "--json"))["ami"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit.nc -k 2", "--blocks has no meaning for fit.nc, which is a saved fit"),
        ("fit.nc --seed 0", "--seed has no meaning"),
        ("fit.nc --no-directed", "--no-directed has no meaning"),
        ("fit.nc --encoding latin-1", "--encoding has no meaning"),
        ("fit.nc --changes changes.csv", "needs a network over time"),
        ("fit.nc -o fit.nc", "is an input"),
        ("infer.nc --check", "--check has no meaning for infer.nc"),
        ("edges.csv --init fit.nc -o fit.nc", "is an input"),
        ("edges.csv --attributes group,nodes.csv -o nodes.csv", "is an input"),
        ("edges.csv --attributes colour", "colour is neither a file nor a node attribute"),
        ("edges.csv --attributes x --sizes 36 --probabilities 0.2", "--attributes has no meaning"),
    ],
)
def test_the_command_refuses(words, message, command):
    shutil.copy(made.FOLDER / "version_1_infer.nc", "infer.nc")
    with pytest.raises(ValueError, match=message):
        command("fit", *words.split())


def test_the_command_passes_on_attributes_and_a_saved_start(command, monkeypatch):
    calls = []
    monkeypatch.setattr(sk, "fit", lambda _, **options: calls.append(options) or made.plain())
    shutil.copy("nodes.csv", "a,b.csv")
    attributes = ["--attributes", "sex, stated, group", "--attributes", "a,b.csv"]
    command("fit", "edges.csv", "--nodes=nodes.csv", "--init=fit.nc", *attributes)
    assert calls[0]["attributes"] == ["sex, stated", "group", "a,b.csv"]
    assert calls[0]["init"].to_dict() == sk.load("fit.nc").to_dict()
    assert split_attributes("a,b,c,", {"a", "b", "b,c"}) == ["a", "b,c"]
