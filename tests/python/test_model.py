import copy
import pickle

import numpy as np
import pytest

import sbmkit as sk
from sbmkit.commands._shared import parse_model, print_json

MODEL = sk.SBM([6, 10], [[0.5, 0.3], [0.3, 0.2]])


def test_summaries():
    assert (MODEL.n_nodes, MODEL.n_blocks, MODEL.n_pairs) == (16, 2, 120)
    assert MODEL.expected_edges == pytest.approx(15 * 0.5 + 60 * 0.3 + 45 * 0.2)
    assert MODEL.density == pytest.approx(34.5 / 120)
    assert MODEL.mean_degrees == pytest.approx([5 * 0.5 + 10 * 0.3, 6 * 0.3 + 9 * 0.2])
    assert MODEL.labels.tolist() == [0] * 6 + [1] * 10
    assert sk.SBM([1], [[0.5]]).density == 0


def test_two_billion_nodes():
    model = sk.SBM.modular([1e9, 1e9], density=3e-9, contrast=1e-9)
    assert model.n_pairs == 1_999_999_999_000_000_000
    assert model.density == pytest.approx(3e-9, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("sizes", "probabilities", "message"),
    [
        ([], [], "sizes must be a list"),
        (5, [[0.1]], "sizes must be a list"),
        ([2.5], [[0.1]], "whole numbers"),
        ([-1, 4], np.eye(2), "-1 is negative"),
        ([0, 0], np.eye(2), "sum to between 1"),
        ([2e9, 1], np.eye(2), "2,000,000,001"),
        ([1] * 10_001, [[0.1]], "at most 10,000 blocks"),
        ([2, 2], [0.1, 0.2, 0.2, 0.1], "2 x 2 matrix"),
        ([2, 2], [[0.1, 0.2], [0.2]], "rows of equal length"),
        ([2, 2], [[0.1, 0.2], [0.3, 0.1]], "not symmetric"),
        ([2, 2], [[0.1, 1e-20], [2e-20, 0.1]], "not symmetric"),
        ([2], [[1.3]], "1.3 is not between 0 and 1"),
        ([2], [[np.nan]], "nan is not between"),
        ([2, 2], [[0, np.inf], [0, 0]], "inf is not between"),
    ],
)
def test_bad_models_are_refused(sizes, probabilities, message):
    with pytest.raises(ValueError, match=message):
        sk.SBM(sizes, probabilities)


def test_rounding_does_not_break_symmetry():
    model = sk.SBM([2, 2], [[0.5, 0.1 + 0.2], [0.3, 0.5]])
    assert model.probabilities[0, 1] == model.probabilities[1, 0] == pytest.approx(0.3)


def test_a_model_cannot_be_changed():
    sizes, matrix = np.array([2, 2]), np.full((2, 2), 0.5)
    model = sk.SBM(sizes, matrix)
    sizes[0], matrix[0, 0] = 9, 1
    assert model == sk.SBM.planted([2, 2], p_in=0.5, p_out=0.5)
    for array in (model.sizes, model.probabilities):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


def test_copies_are_equal_and_draw_the_same_graph():
    shown = eval(repr(MODEL), {"SBM": sk.SBM})
    for other in (pickle.loads(pickle.dumps(MODEL)), copy.deepcopy(MODEL), shown):
        assert other == MODEL
        assert hash(other) == hash(MODEL)
        assert np.array_equal(other.sample(seed=1).edges, MODEL.sample(seed=1).edges)
    assert MODEL not in (sk.SBM([10, 6], MODEL.probabilities), sk.SBM([6, 10], np.eye(2)), "text")


def test_views_of_many_blocks_stay_short():
    model = sk.SBM.planted([2] * 500, p_in=0.5, p_out=0.125)
    assert "500 blocks" in repr(model)
    assert ">0.125<" in model._repr_html_()
    assert len(model._repr_html_()) < 20_000


def test_modular_has_its_density_and_contrast():
    inner = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1]])
    model = sk.SBM.modular([3, 5, 8], density=0.3, contrast=-0.2, inner=inner)
    assert model.density == pytest.approx(0.3)
    assert model.probabilities - model.probabilities[0, 0] == pytest.approx(-0.2 * inner)


def test_modular_reaches_the_border_and_no_further():
    assert sk.SBM.modular([5, 5], density=0.2, contrast=0.45).probabilities[0, 1] == 0
    with pytest.raises(ValueError, match=r"between -0\.36 and 0\.45"):
        sk.SBM.modular([5, 5], density=0.2, contrast=0.46)
    with pytest.raises(ValueError, match="inner must be a symmetric"):
        sk.SBM.modular([5, 5], density=0.2, contrast=0.1, inner=[[1, 1], [0, 1]])
    with pytest.raises(ValueError, match="p_in must be one number"):
        sk.SBM.planted([5, 5], p_in=[0.1, 0.2], p_out=0.1)


def test_estimate_counts_edges():
    model = sk.SBM.estimate(sk.Graph([(0, 1), (1, 2), (2, 3)]), ["a", "a", "a", "b"])
    assert model == sk.SBM([3, 1], [[2 / 3, 1 / 3], [1 / 3, 0]])


def test_options_describe_a_model():
    assert parse_model("6,10", "0.5,0.3;0.3,0.2") == parse_model("6 10", ".5 .3 .3 .2") == MODEL
    bipartite = parse_model("2,2", p_in=0.5, p_out=0, inner="0,1;1,0")
    assert bipartite == sk.SBM([2, 2], [[0, 0.5], [0.5, 0]])


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        (None, {}, "--sizes is needed"),
        ("2,x", {}, "--sizes takes numbers"),
        ("2,2", {"p_in": 0.1}, "exactly one of"),
        ("2,2", {"p_in": 0.1, "p_out": 0.1, "density": 0.1}, "exactly one of"),
        ("2,2", {"probabilities": "0.1,0.2,0.1"}, "2 rows of 2"),
    ],
)
def test_bad_options_are_named(sizes, options, message):
    with pytest.raises(ValueError, match=message):
        parse_model(sizes, **options)


def test_json_is_strict(capsys):
    print_json({np.int64(1): np.array([0.5, np.nan]), "b": (np.bool_(True), -np.inf)})
    assert capsys.readouterr().out == '{"1": [0.5, null], "b": [true, null]}\n'
