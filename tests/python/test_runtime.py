"""Interruption, Python threads, fork and instruction sets, across the methods."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import sbmkit as sk
from planted import by_ratio, by_share, draw
from systems import ctrl_c_stops_it, needs_unix

MODEL = by_ratio(3000, 2, 3)

# Each would run for hours.
ENDLESS = {
    "search": lambda graph: sk.fit(graph, effort=1e4, n_blocks=40, threads=2),
    "tabu": lambda graph: sk.fit(graph, method="tabu", effort=1e4, n_blocks=9, threads=2),
    "gibbs": lambda graph: sk.fit(graph, n_blocks=9, effort=0, sweeps=10**6, threads=2),
    "allocation": lambda graph: sk.fit(graph, method="allocation", effort=0, sweeps=10**6),
    "mcmc": lambda graph: sk.infer(graph, MODEL, burn_in=10**8, threads=2),
    "anneal": lambda graph: sk.infer(graph, MODEL, method="anneal", sweeps=10**8, threads=2),
    "bp": lambda graph: sk.infer(graph, MODEL, method="bp", sweeps=10**9, tolerance=0),
    "noise": lambda graph: sk.theory.perturb(graph, 10**12),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_stops_it(name):
    graph = MODEL.sample(seed=1)
    with ctrl_c_stops_it(after=0.3):
        ENDLESS[name](graph)


def fingerprint(_=None):
    model = by_share([100, 150, 250] + [60] * 7, 12, 0.7)
    graph, _ = draw(model, 1)
    results = [
        sk.fit(graph, seed=1, threads=2, effort=0.02),
        sk.fit(graph, degree_corrected=True, seed=1, threads=2, effort=0),
        sk.infer(graph, model, sweeps=20, seed=1, threads=2),
        sk.infer(graph, model, method="bp", sweeps=10, seed=1),
    ]
    return [hash(tuple(result.marginals.ravel().tolist())) for result in results]


@pytest.fixture(scope="module")
def expected():
    return fingerprint()


def test_python_threads(expected):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(fingerprint, range(3))) == [expected] * 3


@needs_unix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_after_fork(expected):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fingerprint).get(timeout=120) == expected


def test_the_baseline_instruction_set_gives_the_same_bits(expected):
    script = "from test_runtime import *; print(sk._core.uses_avx2(), fingerprint())"
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=Path(__file__).parent,
        env=os.environ | {"SBMKIT_SIMD": "off", "PYTHONPATH": os.pathsep.join(sys.path)},
        text=True,
    )
    assert output == f"False {expected}\n"
