"""Runs each page's Python and shell examples in order, in a folder with a copy of examples/."""

import re
import shutil
import subprocess
import warnings

import matplotlib.pyplot as plt
import pytest
from pages import PAGES, ROOT, code_blocks

import sbmkit as sk

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in code_blocks(page):
        if re.search(r"store=|--store", code):
            pytest.importorskip("h5py")
        if language == "python":
            with warnings.catch_warnings(action="ignore", category=sk.DataWarning):
                exec(compile(code, page.name, "exec"), names)
        elif language == "sh":
            # Installing and running this suite are what brought us here.
            script = re.sub(r"^pip install \S+ && (pytest)?", "", code, flags=re.MULTILINE)
            done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr
    plt.close("all")


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "api.md").read_text()
    public = [*dir(sk), *sk.theory.__all__, *sk.metrics.__all__, *sk.plot.__all__]
    assert [name for name in public if not re.search(rf"[`.]{name}\b", reference)] == []
