"""The C++ loop of `sk.sweep` on one thread, with drawing, alignment and scoring counted."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import sbmkit as sk
from harness import Row, best_time
from sampler_cases import (
    REFERENCE,
    model_flags,
    planted,
    sampling,
    time_reference,
    uneven,
    write_graph,
)
from sbmkit import _core
from sbmkit.experiments.sampler_instances import LANES, run_instances

BURN_IN, SWEEPS = 200, 1000

# The model, the instances to time, and the target against the reference.
CASES = {
    "n = 100": (planted(100, 2, 0.31, 0.19), 40 * LANES, 100),
    "n = 500": (planted(500, 2, 0.275, 0.225), 8 * LANES, 400),
    "n = 300, q = 3": (planted(300, 3, 0.33, 0.21), 2 * LANES, 2),
    "n = 400, q = 4, general P": (uneven(planted(400, 4, 0.36, 0.21)), LANES, 2),
    "n = 1,500, mean degree 9": (planted(1500, 2, 0.009, 0.003), LANES, 2),
    "n = 400, q = 8": (planted(400, 8, 0.45, 0.2), LANES, 2),
    "n = 480, q = 16": (planted(480, 16, 0.6, 0.2), 4, 2),
    "n = 10,000, mean degree 10": (planted(10_000, 2, 1.45e-3, 5.5e-4), LANES, 2),
}


def through_infer(model):
    """One instance, with the same protocol."""
    options = {"prior": "uniform", "chains": 1, "burn_in": BURN_IN, "sweeps": SWEEPS, "threads": 1}
    labels = sk.infer(model.sample(seed=0), model, init=model.labels, seed=0, **options).labels
    return sk.metrics.rnmi(labels, model.labels), sk.metrics.overlap(labels, model.labels)


def run(peers):
    vectors = "AVX2" if _core.uses_avx2() else "baseline vector instructions"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "edges.txt"
        for name, (model, count, target) in CASES.items():
            seeds = np.arange(count, dtype=np.uint64)
            work = partial(run_instances, model, seeds, burn_in=BURN_IN, sweeps=SWEEPS)
            instance = best_time(work, budget=1.5) / count
            update = instance / (model.n_nodes * (BURN_IN + SWEEPS))
            write_graph(model, path)
            flags = [*model_flags(model, path), "-s"]
            timed = time_reference(peers, flags, sampling(model.n_nodes), 1_000_000)
            proposal = None if timed is None else timed[1]
            note = f"a node update against a proposal; {vectors}"
            yield Row(name, "run_instances", update, REFERENCE, proposal, target, note=note)
            looped = best_time(partial(through_infer, model), budget=1.5)
            yield Row(name, "run_instances", instance, "sk.infer", looped, 1, note="one instance")
