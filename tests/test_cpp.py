"""Builds the C++ library with plain CMake, runs its tests, and uses it from another project."""

import os
import subprocess
from pathlib import Path

import pgm_build_deps
import pytest
from pages import ROOT, code_blocks


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build(source, folder, *settings):
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *(f"-D{item}" for item in settings))
    run("cmake", "--build", folder, "--parallel", os.cpu_count())


@pytest.fixture(scope="module")
def sanitize(request):
    return request.config.getoption("--sanitize")


@pytest.fixture(scope="module")
def built(request, tmp_path_factory, sanitize):
    if earlier := request.config.getoption("--cpp-build"):
        # Pip's settings are forgotten. Ninja keeps the objects whose command stays the same.
        folder, settings = Path(earlier), []
        (folder / "CMakeCache.txt").unlink()
    else:
        folder, settings = tmp_path_factory.mktemp("cpp"), ["CMAKE_CXX_FLAGS_RELEASE=-O1"]
    headers = Path(pgm_build_deps.__path__[0])
    build(
        ROOT,
        folder,
        f"CMAKE_PREFIX_PATH={headers / 'doctest'}",
        *settings,
        "SBMKIT_TESTS=ON",
        f"SBMKIT_SANITIZE={sanitize}",
    )
    return folder


@pytest.fixture(scope="module")
def installed(built, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", built, "--prefix", prefix)
    return prefix


def test_cpp_suite(built):
    assert "Status: SUCCESS" in run(built / "tests" / "cpp" / "sbmkit-tests")


def test_the_example_of_the_manual_finds_the_installed_library(installed, sanitize, tmp_path):
    assert "--use_ppm" in run(installed / "bin" / "sbm-mcmc", "--help")
    blocks = dict(code_blocks(ROOT / "docs" / "cpp.md"))
    (tmp_path / "CMakeLists.txt").write_text(blocks["cmake"])
    (tmp_path / "main.cpp").write_text(blocks["cpp"])
    flags = "-fsanitize=address,undefined" if sanitize else ""
    prefix = f"CMAKE_PREFIX_PATH={installed}"
    build(tmp_path, tmp_path / "build", prefix, f"CMAKE_CXX_FLAGS={flags}")
    assert run(tmp_path / "build" / "example") == blocks["output"]


def test_each_installed_header_compiles_alone(installed):
    include = installed / "include"
    headers = sorted(include.rglob("*.hpp"))
    assert include / "sbmkit" / "graph.hpp" in headers
    run(os.environ.get("CXX", "c++"), "-std=c++17", "-fsyntax-only", "-I", include, *headers)
