import numpy as np
import pytest

import sbmkit as sk
from planted import accuracy, by_ratio, by_share, cliques, draw
from sbmkit.inference.spectral import OPERATORS

MODELS = {
    "assortative": by_share([300] * 3, 16, 0.8),
    "disassortative": sk.SBM.planted([300] * 3, p_in=0.001, p_out=0.04),
    "components": sk.SBM.planted([200, 300, 400], p_in=0.05, p_out=0),
    "dense": sk.SBM.planted([150] * 2, p_in=0.6, p_out=0.4),
}


@pytest.mark.parametrize("operator", OPERATORS)
@pytest.mark.parametrize("name", MODELS)
def test_blocks_are_counted_and_found_beside_isolated_nodes(name, operator):
    graph, truth = draw(MODELS[name], 1)
    padded = sk.Graph(graph.edges, graph.n_nodes + 3)
    result = sk.fit(padded, method="spectral", operator=operator, seed=1)
    assert result.n_blocks == MODELS[name].n_blocks
    assert accuracy(result.labels[:-3], truth) > 0.96


def test_the_bethe_hessian_works_near_the_threshold_and_sees_nothing_in_noise():
    graph, truth = draw(by_ratio(5000, 2, 2, degree=4), 1)
    result = sk.fit(graph, method="spectral", seed=1)
    assert result.n_blocks == 2
    assert accuracy(result.labels, truth) > 0.8
    for n, p in [(2000, 0.002), (400, 0.3), (300, 0.8)]:
        assert sk.fit(sk.SBM([n], [[p]]).sample(seed=1), method="spectral", seed=1).n_blocks == 1


def test_many_equal_components_are_all_counted():
    assert sk.fit(cliques(*[12] * 20), method="spectral", seed=1).n_blocks == 20


@pytest.mark.parametrize("method", ["spectral", "bp"])
def test_with_a_model_the_blocks_take_its_names(method):
    model = sk.SBM([150, 300, 450], [[0.2, 0.01, 0.03], [0.01, 0.1, 0.01], [0.03, 0.01, 0.08]])
    for seed in range(4):
        graph, truth = draw(model, seed)
        assert np.mean(sk.infer(graph, model, method=method, seed=seed).labels == truth) > 0.97
