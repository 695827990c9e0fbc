import itertools
import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import sbmkit as sk
from sbmkit import theory
from theory_oracles import mean_and_std, pair_list, precise

planted = sk.SBM.planted
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
chances = st.floats(0, 1) | st.sampled_from([0, 1, 0.5, 1e-9])
pair_rows = st.lists(st.tuples(st.integers(0, 6), chances, chances), min_size=1, max_size=5)


def close(value, rel=1e-9):
    return pytest.approx(value, rel=rel, abs=0)


@pytest.mark.parametrize(
    ("model", "mean", "std", "normal", "exact"),
    [
        (
            planted([50, 50], p_in=0.27, p_out=0.23),
            1.067636909e-3,
            6.563192189e-4,
            0.94809998,
            0.94805581,
        ),
        (
            planted([5, 5], p_in=0.5, p_out=0.2),
            5.04474083e-2,
            4.620981204e-2,
            0.86251825,
            0.87777899,
        ),
        (
            planted([10, 10], p_in=0.05, p_out=0.01),
            7.555830813e-3,
            8.389660142e-3,
            0.81610274,
            0.85319681,
        ),
        (
            planted([5, 5], p_in=0.01, p_out=0.001),
            2.196575616e-3,
            8.931369755e-3,
            0.59713542,
            0.17761944,
        ),
        (
            planted([4, 4, 4], p_in=0, p_out=0.3),
            8.033215151e-2,
            2.063664883e-2,
            0.99995043,
            0.9999916,
        ),
        (
            sk.SBM([6, 10], [[0.5, 0.3], [0.3, 0.2]]),
            2.017156184e-2,
            1.822818476e-2,
            0.86576954,
            0.86396522,
        ),
        (planted([10, 10], p_in=1, p_out=0), 0.6917614989, 0, 1, 1),
        (
            planted([5e8, 5e8], p_in=3.001e-9, p_out=3e-9),
            4.16597237e-17,
            1.29088688e-17,
            0.999375,
            0.999375,
        ),
    ],
)
def test_check_values(model, mean, std, normal, exact):
    assert theory.mean_llr(model) == close(mean)
    assert theory.llr_std(model) == close(std)
    assert theory.eta(model, method="normal") == pytest.approx(normal, abs=1e-8)
    assert theory.eta(model) == pytest.approx(exact, abs=1e-8)


def test_moments_keep_their_digits_at_every_scale():
    random = np.random.default_rng(1)
    for _ in range(300):
        sizes = (10 ** random.uniform(0.4, 8.7, 3)).astype(int)
        wobble = 10 ** random.uniform(-13, 1) * random.uniform(-1, 1, (3, 3))
        matrix = np.clip(10 ** random.uniform(-18, 0) * (1 + wobble), 0, 1)
        matrix = 1 - matrix if random.random() < 0.3 else matrix
        if random.random() < 0.2 or not np.ptp(np.triu(matrix)[np.triu_indices(3)]):
            matrix[0, :2] = 0, 1
        model = sk.SBM(sizes, np.triu(matrix) + np.triu(matrix, 1).T)
        mean, std = mean_and_std(pair_list(sizes, model.probabilities))
        assert (theory.mean_llr(model), theory.llr_std(model)) == close((mean, std), 1e-10)


@pytest.mark.parametrize(
    "model",
    [
        sk.SBM([1], [[0.3]]),
        sk.SBM([1, 1], [[0.9, 0.3], [0.3, 0]]),
        sk.SBM([7, 0], [[0, 1], [1, 1]]),
        planted([3, 4], p_in=1, p_out=1),
        planted([3, 7, 11], p_in=0.1, p_out=0.1),
    ],
)
def test_flat_models(model):
    assert theory.mean_llr(model) == theory.llr_std(model) == theory.snr(model) == 0
    assert {theory.eta(model, name) for name in ("exact", "normal", "first_order")} == {0.5}
    assert theory.llr(model.sample(seed=1), model, model.labels) == 0
    assert not theory.sample_llr(model, 5).any()
    assert not theory.one_detectable(model)


def plain_llr(graph, model, labels):
    density = precise(pair_list(model.sizes, model.probabilities))[2]
    edges, total = set(map(tuple, graph.edges.tolist())), 0
    for pair in itertools.combinations(range(graph.n_nodes), 2):
        p = mpmath.mpf(model.probabilities[labels[pair[0]], labels[pair[1]]])
        total += mpmath.log(p / density if pair in edges else (1 - p) / (1 - density))
    return float(total / model.n_pairs)


@pytest.mark.parametrize(
    "matrix",
    [
        [[0.5, 0.3], [0.3, 0.1]],
        [[0.99, 0.8], [0.8, 0.6]],
        [[1, 0.2], [0.2, 0]],
        [[1e-13, 3e-13], [3e-13, 2e-13]],
        [[0.3, 0.3 + 1e-12], [0.3 + 1e-12, 0.3]],
    ],
)
def test_llr_is_the_sum_over_node_pairs(matrix):
    model = sk.SBM([4, 7], matrix)
    graph = model.sample(seed=1)
    for labels in (model.labels, np.arange(11) % 2):
        assert theory.llr(graph, model, labels) == close(plain_llr(graph, model, labels))


def test_the_law_of_l_is_that_of_every_graph_listed():
    model = sk.SBM([2, 3], [[0.9, 0.35], [0.35, 0.15]])
    pairs = np.transpose(np.triu_indices(5, 1))
    chance = model.probabilities[tuple(model.labels[pairs].T)]
    graphs = np.array(list(itertools.product([False, True], repeat=10)))
    weights = np.where(graphs, chance, 1 - chance).prod(axis=1)
    values = np.array(
        [theory.llr(sk.Graph(pairs[kept], 5), model, model.labels) for kept in graphs]
    )
    mean = weights @ values
    assert theory.mean_llr(model) == close(mean)
    assert theory.llr_std(model) == close(math.sqrt(weights @ (values - mean) ** 2))
    assert theory.eta(model) == close(weights @ (values > 0))
    levels = np.linspace(-0.7, 0.5, 9)
    expected = (values < levels[:, None]) @ weights
    assert theory.llr_cdf(model, levels) == pytest.approx(expected)
    drawn = (theory.sample_llr(model, 200_000, seed=1) < levels[:, None]).mean(axis=1)
    assert drawn == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    "model",
    [
        planted([5e8, 5e8], p_in=3.001e-9, p_out=3e-9),
        planted([1e9, 1e9], p_in=0.3 + 1e-9, p_out=0.3),
        planted([1e9, 3e8], p_in=2e-14, p_out=1e-14),
        sk.SBM([300, 500], [[0.99, 0.9], [0.9, 0.5]]),
    ],
)
def test_draws_of_large_models_follow_the_normal_law(model):
    draws = theory.sample_llr(model, 20_000, seed=1)
    assert stats.kstest(draws, lambda x: theory.llr_cdf(model, x, method="normal")).pvalue > 1e-4
    assert np.array_equal(draws, theory.sample_llr(model, 20_000, seed=1))


@seeded
@given(pair_rows, st.floats(0, 1))
def test_bounds_and_convexity(rows, mix):
    counts, first, second = np.transpose(rows)
    blend = np.clip(mix * first + (1 - mix) * second, 0, 1)
    means = theory.mean_llr(theory.BlockPairs(counts, [first, second, blend]))
    assert ((means >= 0) & (means <= math.log(2) + 1e-15)).all()
    assert means[2] <= mix * means[0] + (1 - mix) * means[1] + 1e-14
    assert 0 <= theory.eta(theory.BlockPairs(counts, first)) <= 1


@seeded
@given(pair_rows, st.randoms(use_true_random=False))
def test_symmetries(rows, random):
    counts, probabilities, _ = np.transpose(rows)
    pairs = theory.BlockPairs(counts, np.round(probabilities * 1024) / 1024)
    order = random.sample(range(len(rows)), len(rows))
    for image in (pairs.permuted(order), pairs.complement(), pairs.complement().permuted(order)):
        for formula in (theory.mean_llr, theory.llr_std, theory.eta):
            assert formula(image) == pytest.approx(formula(pairs), rel=1e-9, abs=1e-12)


def test_approximations_by_name():
    model = planted([50, 50], p_in=0.255, p_out=0.25)
    score = theory.mean_llr(model) / theory.llr_std(model)
    assert theory.eta(model, "first_order") == close(0.5 + score / math.sqrt(2 * math.pi))
    tolerances = np.array([0.99, 1.01]) * score / math.sqrt(2)
    assert theory.one_detectable(model, tolerance=tolerances).tolist() == [True, False]


def test_bad_arguments():
    model = planted([2, 2], p_in=0.5, p_out=0.1)
    with pytest.raises(ValueError, match="method must be one of"):
        theory.eta(model, method="clt")
    with pytest.raises(TypeError, match="model must be an SBM"):
        theory.mean_llr([[0.5]])
    with pytest.raises(ValueError, match="the graph has 3 nodes"):
        theory.llr(sk.Graph([(0, 2)]), model, [0, 0, 1])
    with pytest.raises(ValueError, match="permutation"):
        theory.BlockPairs.of(model).permuted([0, 0, 1])
    with pytest.raises(ValueError, match="GB of memory"):
        theory.sample_llr(model, 10**15)
