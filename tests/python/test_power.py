import numpy as np
import pytest
from matplotlib.figure import Figure

import sbmkit as sk
from planted import accuracy
from sbmkit.experiments import instance_seeds

BORDERLINE = sk.SBM.planted([12, 18], p_in=0.5, p_out=0.15)

pytestmark = pytest.mark.usefixtures("quick_fits")


def test_power_is_what_a_loop_over_fit_and_infer_finds():
    found = sk.power(BORDERLINE, instances=24, seed=1, threads=3)
    fits = []

    def fit(graph, model, seed):
        fits.append(sk.fit(graph, seed=seed, threads=1))
        return fits[-1].labels

    overlaps = sk.sweep(models=BORDERLINE, method=fit, instances=24, seed=1, threads=1).overlap
    rate = np.mean([fit.structured for fit in fits])
    assert 0 < found.detection_rate == rate < 1
    assert found.detection_rate_sem == pytest.approx((rate * (1 - rate) / 24) ** 0.5, abs=0.03)
    chances = 1 / np.maximum(2, [fit.n_blocks for fit in fits])
    shares = chances + (1 - chances) * overlaps.values.ravel()
    assert found.accuracy == pytest.approx(shares.mean())
    assert found.accuracy_sem == pytest.approx(shares.std(ddof=1) / 24**0.5)
    graphs = [BORDERLINE.sample(seed=int(s)) for s in instance_seeds(BORDERLINE, range(24), seed=1)]
    known = [sk.infer(graph, BORDERLINE, sweeps=200, seed=1).labels for graph in graphs]
    expected = np.mean([accuracy(labels, BORDERLINE.labels) for labels in known])
    assert found.known_accuracy == pytest.approx(expected, abs=0.025)
    assert f"in {round(24 * rate)} of 24 graphs" in str(found)


def test_a_share_of_none_still_has_an_error():
    found = sk.power(sk.SBM.planted([10, 0, 30], p_in=0.3, p_out=0.3), instances=5, seed=1)
    assert found.detection_rate == 0 < found.detection_rate_sem
    assert found.accuracy == pytest.approx(0.75) == found.chance_accuracy


def test_options_go_to_fit():
    cliques = sk.SBM.planted([10] * 4, p_in=1, p_out=0)
    assert sk.power(cliques, instances=2, seed=1).accuracy == 1
    assert sk.power(cliques, instances=2, seed=1, n_blocks=2).accuracy == pytest.approx(0.5)
    with pytest.raises(ValueError, match=r"fit failed.*colour"):
        sk.power(cliques, colour=2)


@pytest.mark.filterwarnings("ignore::sbmkit.DataWarning")
def test_a_directed_model_has_no_known_accuracy():
    model = sk.SBM([15, 15], [[0.9, 0.1], [0, 0.9]], directed=True)
    found = sk.power(model, instances=2, seed=1)
    assert (found.detection_rate, found.accuracy) == (1, 1)
    assert np.isnan(found.known_accuracy)


@pytest.mark.parametrize(
    ("vary", "goal", "measure", "target"),
    [
        ("size", "power", "detection_rate", 0.7),
        ("contrast", "accuracy", "accuracy", 0.9),
        ("degree", "power", "detection_rate", 0.7),
    ],
)
def test_a_design_meets_its_goal_and_a_much_weaker_one_does_not(vary, goal, measure, target):
    weak = sk.SBM.planted([12, 12], p_in=0.3, p_out=0.05)
    study = sk.design_study(weak, vary=vary, seed=1, degree_corrected=False, **{goal: target})
    assert study.reached
    assert getattr(study.power, measure) > target
    again = sk.power(study.model, instances=60, seed=2, degree_corrected=False)
    assert getattr(again, measure) > target - 3 * getattr(again, f"{measure}_sem")
    weaker = sk.power(
        sk.theory.stretched(study.model, 0.7), instances=30, seed=2, degree_corrected=False
    )
    assert getattr(weaker, measure) < target


def test_a_goal_out_of_reach_is_reported():
    model = sk.SBM([4, 4, 4], [[0.1, 0.08, 0.05], [0.08, 0.06, 0.07], [0.05, 0.07, 0.1]])
    study = sk.design_study(model, power=0.8, vary="contrast", seed=1)
    assert (study.reached, study.quantity) == (False, "stretch")
    assert study.model.probabilities.min() == pytest.approx(0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give power or accuracy"),
        ({"power": 80}, "between 0.05 and 0.99"),
        ({"accuracy": 0.55}, "above 0.6"),
        ({"power": 0.8, "vary": "luck"}, "vary must be one of"),
        ({"power": 0.8, "model": sk.SBM([9, 9], np.full((2, 2), 0.3))}, "vary the contrast"),
        ({"power": 0.8, "model": sk.SBM([9], [[0.3]]), "vary": "contrast"}, "no contrast"),
    ],
)
def test_bad_goals_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        sk.design_study(**{"model": BORDERLINE, **options})


def test_the_curve_runs_from_no_power_to_full_power():
    ax = sk.plot.power_curve(BORDERLINE, instances=6, seed=1, ax=Figure().subplots())
    rates = dict(ax.containers[0][0].get_xydata())
    assert (rates[min(rates)], rates[max(rates)]) == (0, 1)
    assert rates[30] == sk.power(BORDERLINE, instances=6, seed=1).detection_rate
