import numpy as np
import pytest

import sbmkit as sk
from planted import accuracy, by_ratio, by_share, draw


@pytest.mark.parametrize(
    "model",
    [
        sk.SBM([300, 700], np.array([[16, 3], [3, 8]]) / 1000),
        sk.SBM([100, 200], [[0.42, 0.25], [0.25, 0.34]]),
        sk.SBM([150, 200, 250], np.array([[0, 12, 6], [12, 0, 9], [6, 9, 5]]) / 300),
    ],
    ids=["sparse", "dense", "with zeros"],
)
def test_beliefs_agree_with_the_sampler(model):
    graph, _ = draw(model, 1)
    beliefs = sk.infer(graph, model, method="bp", seed=1)
    sampled = sk.infer(graph, model, sweeps=1000, seed=1)
    assert beliefs.converged
    assert np.abs(beliefs.marginals - sampled.marginals).mean() < 0.015


def test_learning_recovers_the_parameters_and_lowers_the_free_energy():
    model = sk.SBM([2000, 4000], np.array([[20, 3], [3, 11]]) / 6000)
    graph, _ = draw(model, 1)
    guess = sk.SBM.planted([3000, 3000], p_in=14 / 6000, p_out=5 / 6000)
    fixed, learnt = (sk.infer(graph, guess, method="bp", learn=learn, seed=1) for learn in (0, 1))
    order = np.argsort(learnt.proportions)
    assert learnt.proportions[order] == pytest.approx([1 / 3, 2 / 3], abs=0.02)
    found = learnt.model.probabilities[np.ix_(order, order)]
    assert found == pytest.approx(model.probabilities, rel=0.08)
    assert learnt.free_energy < fixed.free_energy


def test_damping_changes_the_path_and_not_the_fixed_point():
    model = by_ratio(2000, 3, 2.5)
    graph, truth = draw(model, 1)
    plain, damped = (sk.infer(graph, model, method="bp", init=truth, damping=d) for d in (0, 0.6))
    assert damped.sweeps > plain.sweeps
    assert np.abs(plain.marginals - damped.marginals).max() < 1e-3
    cut_short = sk.infer(graph, model, method="bp", sweeps=3, seed=1)
    assert (cut_short.converged, cut_short.sweeps) == (False, 3)
    assert cut_short.change > 1e-3


@pytest.mark.parametrize("n_blocks", [4, 10])
def test_strong_unequal_blocks_get_their_own_names(n_blocks):
    model = by_share([100 + 30 * block for block in range(n_blocks)], 14, 0.9)
    for seed in range(6):
        graph, truth = draw(model, seed)
        assert np.mean(sk.infer(graph, model, method="bp", seed=seed).labels == truth) > 0.98


def test_below_the_threshold_nothing_is_claimed():
    model = by_ratio(4000, 2, 0.5)
    result = sk.infer(model.sample(seed=1), model, method="bp", seed=1)
    assert result.certainty.max() < 0.501
    assert accuracy(result.labels, model.labels) < 0.6


@pytest.mark.parametrize(("p_in", "p_out"), [(1, 0), (0, 1), (0, 0.1), (0.2, 0)])
def test_probabilities_of_0_and_1(p_in, p_out):
    model = sk.SBM.planted([100] * 3, p_in=p_in, p_out=p_out)
    graph, truth = draw(model, 1)
    assert accuracy(sk.infer(graph, model, method="bp", seed=1).labels, truth) > 0.99
