"""What `fixed`, `init` and `n_blocks` ask for holds in everything that a fit returns."""

import subprocess

import numpy as np
import pytest

import sbmkit as sk
from planted import KARATE, by_ratio, by_share, draw


@pytest.mark.parametrize("options", [{}, {"n_blocks": 3}, {"degree_corrected": False}])
def test_fixed_groups_hold_for_any_seed(options):
    graph = sk.read_graph(KARATE)
    first, last, second = (graph.names.index(name) for name in (1, 34, 2))
    for seed in range(8):
        result = sk.fit(graph, fixed={1: "x", 34: "x", 2: "y"}, seed=seed, **options)
        drawn = result.samples(20, seed=seed)
        for labels in result.labels, result.mode, result.consensus().labels, *drawn:
            assert labels[first] == labels[last] == result.labels[first] != labels[second]
        assert result.certainty[[first, last, second]] == pytest.approx(1)


@pytest.mark.parametrize("model", [by_ratio(2000, 2, 1.7), by_ratio(900, 6, 1.8, degree=16)])
def test_a_fit_started_from_its_own_weak_blocks_keeps_them(model):
    graph, _ = draw(model, 1)
    first = sk.fit(graph, seed=1)
    again = sk.fit(graph, init=first.labels, seed=2)
    assert again.structured
    assert again.n_blocks == first.n_blocks > 1
    assert sk.metrics.overlap(again.labels, first.labels) > 0.8


@pytest.fixture(scope="module")
def two_sided():
    model = sk.SBM([30] * 4, np.kron([[0, 1], [1, 0]], [[0.4, 0.03], [0.03, 0.4]]))
    return sk.Graph(model.sample(seed=1).edges, sides=model.labels // 2)


@pytest.mark.parametrize("method", ["auto", "greedy"])
@pytest.mark.parametrize(
    ("asked", "found"),
    [((4, 4), [4, 4]), ((1, 5), [1, 5]), ((3, None), [3, 2]), ((range(3, 6), 2), [3, 2])],
)
def test_each_side_has_its_own_number(two_sided, method, asked, found):
    result = sk.fit(two_sided, n_blocks=asked, method=method, seed=1)
    assert np.bincount(result.block_sides).tolist() == found
    if all(isinstance(count, int) for count in asked):
        for labels in result.mode, *result.samples(5, seed=1):
            assert [len(set(labels[two_sided.sides == side])) for side in (0, 1)] == found


def test_a_list_still_has_totals_to_try(two_sided):
    assert sk.fit(two_sided, n_blocks=[4, 6], seed=1).n_blocks == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_blocks": [4, 4]}, "has one twice"),
        ({"n_blocks": (4, 4), "bipartite": False}, "has one twice"),
        ({"n_blocks": (61, 2)}, "side 0 is 61, but"),
        ({"n_blocks": (2, [2, 4])}, "side 1 must have no gaps"),
        ({"n_blocks": (1, 2), "fixed": {0: "a", 1: "b"}}, "allow only 2 to"),
        ({"n_blocks": (2, 3), "method": "spectral"}, "needs the method"),
    ],
)
@pytest.mark.filterwarnings("ignore::sbmkit.DataWarning")
def test_numbers_that_cannot_be_met_are_refused(two_sided, options, message):
    with pytest.raises(ValueError, match=message):
        sk.fit(two_sided, **options)


def test_the_command_takes_a_number_for_each_side(two_sided, tmp_path):
    two_sided.save(tmp_path / "sides.graphml")

    def run(path):
        command = ["sbmkit", "fit", path, "--blocks", "4+3", "--seed", "1"]
        return subprocess.run(command, capture_output=True, text=True)

    assert run(tmp_path / "sides.graphml").stdout.startswith("4 + 3 blocks in a bipartite")
    assert "needs a bipartite network" in run(KARATE).stderr


def test_a_chain_changes_its_number_of_blocks_beside_fixed_nodes():
    graph, truth = draw(by_share([12] * 3, 6, 0.75), 1)
    fixed = {int(np.argmax(truth == block)): block for block in range(2)}
    result = sk.fit(graph, fixed=fixed, degree_corrected=False, sweeps=400, seed=1)
    assert len(result.block_count_posterior.occupied) > 1
