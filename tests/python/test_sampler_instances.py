import os
import subprocess
import sys

import numpy as np
import pytest

import sbmkit as sk
from sbmkit.experiments.sampler_instances import LANES, run_instances

GENERAL = sk.SBM([20, 30, 45], [[0.5, 0.2, 0.3], [0.2, 0.4, 0.25], [0.3, 0.25, 0.2]])
MODELS = [
    sk.SBM.modular([50, 50], density=0.25, contrast=0.1),
    GENERAL,
    sk.SBM.planted([1300, 1400], p_in=0.005, p_out=0.001),
    sk.SBM.planted([8] * 10, p_in=0.7, p_out=0.1),
    sk.SBM.planted([20, 20, 20], p_in=0, p_out=0.2),
]


def seeds(count):
    return np.arange(count, dtype=np.uint64)


# Mean rNMI from an independent implementation, whose standard errors are at most 0.004.
@pytest.mark.parametrize(
    ("n", "contrast", "raw", "aligned"),
    [
        (100, 0.06, 0.015, 0.025),
        (100, 0.09, 0.097, 0.123),
        (100, 0.12, 0.408, 0.413),
        (100, 0.15, 0.699, 0.699),
        (100, 0.20, 0.925, 0.925),
        (500, 0.03, 0.006, 0.011),
        (500, 0.05, 0.301, 0.302),
        (500, 0.08, 0.842, 0.842),
    ],
)
def test_figure_4(n, contrast, raw, aligned):
    model = sk.SBM.modular([n // 2] * 2, density=0.25, contrast=contrast)
    for align, expected in ((False, raw), (True, aligned)):
        rnmi = run_instances(model, seeds(48_000 // n), align=align)["rnmi"]
        error = np.hypot(rnmi.std() / np.sqrt(len(rnmi)), 0.002)
        assert rnmi.mean() == pytest.approx(expected, abs=3 * error)


@pytest.mark.parametrize("prior", ["uniform", "proportional", "fixed"])
@pytest.mark.parametrize("start", ["planted", "blind"])
def test_nothing_is_found_without_contrast(start, prior):
    model = sk.SBM.planted([20, 20], p_in=0.25, p_out=0.25)
    scores = run_instances(model, seeds(320), start=start, prior=prior, burn_in=20, sweeps=50)
    assert abs(scores["rnmi"].mean()) < 0.005
    assert (scores["llr"] == 0).all()


@pytest.mark.parametrize("start", ["planted", "blind"])
@pytest.mark.parametrize("model", MODELS)
def test_an_instance_depends_on_its_seed_alone(model, start):
    options = {"start": start, "burn_in": 5, "sweeps": 30}
    batch = run_instances(model, seeds(LANES + 5), **options)
    chosen = np.array([LANES + 2, 3, 8], dtype=np.uint64)
    for name, values in run_instances(model, chosen, **options).items():
        np.testing.assert_array_equal(values, batch[name][chosen])
    expected = [sk.theory.llr(model.sample(seed=seed), model, model.labels) for seed in range(4)]
    assert batch["llr"][:4] == pytest.approx(expected, rel=1e-9)


def test_vector_instructions_do_not_change_the_scores():
    script = (
        "import numpy as np, sbmkit as sk\n"
        "from sbmkit.experiments.sampler_instances import run_instances\n"
        "for sizes in [70, 70], [20, 30, 40], [9] * 9:\n"
        "    model = sk.SBM.planted(sizes, p_in=0.35, p_out=0.2)\n"
        "    print(run_instances(model, np.arange(5), start='blind', sweeps=50)['rnmi'].tolist())"
    )
    plain, vector = (
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "SBMKIT_SIMD": on}
        )
        for on in ("off", "on")
    )
    assert plain == vector


def test_a_blind_start_does_as_well_as_a_planted_one():
    model = sk.SBM.planted([15, 30, 60, 120], p_in=0.5, p_out=0.08)
    planted, blind = (
        run_instances(model, seeds(LANES), start=start, prior="proportional", sweeps=100)["overlap"]
        for start in ("planted", "blind")
    )
    assert blind == pytest.approx(planted, abs=0.02)


def test_noise_lowers_the_evidence_as_theory_says():
    model = sk.SBM.planted([30, 30], p_in=0.5, p_out=0)
    scores = run_instances(model, seeds(160), edits=600, add_probability=0.5, sweeps=50)
    assert scores["llr"].mean() == pytest.approx(sk.theory.noisy_llr(model, 600), rel=0.05)
    assert 0.3 < scores["overlap"].mean() < 0.99


def test_an_exception_from_stop_ends_the_call():
    def stop(fraction):
        raise InterruptedError(fraction)

    with pytest.raises(InterruptedError):
        run_instances(GENERAL, seeds(1), burn_in=10**9, stop=stop)
