import numpy as np
import pandas
import pytest
from scipy.signal import lfilter

import sbmkit as sk
from sbmkit.inference.fitting.weights.correlations import Correlations
from sbmkit.inference.fitting.weights.factors import Factors

pytestmark = pytest.mark.filterwarnings("ignore::sbmkit.DataWarning")


def series(n, samples, count, loadings=(0.7, 0.7), market=(0, 0), seed=1):
    """Variable i follows the factor i % count."""
    random = np.random.default_rng(seed)
    own, shared = random.uniform(*loadings, (n, 1)), random.uniform(*market, (n, 1))
    common = own * random.normal(size=(count, samples))[np.arange(n) % count]
    common += shared * random.normal(size=samples)
    return common + np.sqrt(1 - own**2 - shared**2) * random.normal(size=(n, samples))


def fit(matrix, **options):
    return sk.fit(matrix, seed=1, threads=1, **options)


def has_factors(result, count):
    truth = [int(str(name).removeprefix("v")) % count for name in result.graph.names]
    return result.n_blocks == count and sk.metrics.ami(result.labels, truth) > 0.95


def is_recognised(matrix):
    upper = np.triu(matrix, 1)
    return Correlations.recognised(sk.as_graph(upper + upper.T)) is not None


@pytest.mark.parametrize("loadings", [(0, 0), (0.7, 0.7), (0.2, 0.9), (-0.9, 0.9)])
def test_noise_and_one_factor_have_no_blocks(loadings):
    for n, samples in (12, 20), (100, 20), (100, 200), (40, 1000):
        result = fit(np.corrcoef(series(n, samples, 1, loadings)))
        assert not result.structured
        assert "correlation matrices" in " ".join(str(result).split())


def test_skewed_loadings_are_no_blocks_beside_a_factor_of_noise():
    matrices = (np.corrcoef(series(150, 100, 1, (0.3, 0.9), seed=seed)) for seed in range(100))
    matrix = next(each for each in matrices if Factors.of(each).count > 1)
    assert not fit(matrix).structured


def test_factors_that_all_variables_share_at_random_are_no_blocks():
    random = np.random.default_rng(1)
    noise = random.normal(size=(80, 150))
    mixed = random.normal(size=(80, 3)) @ random.normal(size=(3, 150)) + noise
    volatile = noise / np.sqrt(random.chisquare(4, 150))
    for each in mixed, volatile, lfilter([1], [1, -0.8], noise):
        matrix = np.corrcoef(each)
        assert Factors.of(matrix).count > 1
        assert not fit(matrix).structured


@pytest.mark.parametrize("count", [2, 5, 10])
@pytest.mark.parametrize(
    "design", [{}, {"loadings": (0.4, 0.9)}, {"loadings": (0.4, 0.6), "market": (0.2, 0.7)}]
)
def test_separate_factors_give_their_number(count, design):
    result = fit(np.corrcoef(series(80, 500, count, **design)))
    assert result.structured
    assert has_factors(result, count)
    assert result.consensus().n_blocks == count


def test_a_reversed_variable_stays_with_its_factor():
    signs = np.where(np.arange(45) < 12, -1, 1)[:, None]
    assert has_factors(fit(np.corrcoef(signs * series(45, 200, 3))), 3)


@pytest.mark.parametrize("samples", [25, 200, 3000])
def test_the_samples_and_uniquenesses_are_estimated(samples):
    factors = Factors.of(np.corrcoef(series(120, samples, 3)))
    assert factors.n_samples == pytest.approx(samples, rel=0.15)
    assert factors.uniqueness.mean() == pytest.approx(0.51, abs=1 / np.sqrt(samples))


def test_every_form_of_the_matrix_gives_the_same_blocks(tmp_path):
    table = pandas.DataFrame(series(30, 300, 3).T, columns=[f"v{i}" for i in range(30)])
    matrix, path = table.corr(), tmp_path / "rounded.csv"
    matrix.round(2).to_csv(path)
    pairs = matrix.stack().rename_axis(["source", "target"]).reset_index(name="weight")
    gaps = table.mask(np.random.default_rng(1).random(table.shape) < 0.1)
    forms = [matrix, path, matrix - np.eye(30), pairs, pairs.query("source <= target")]
    for form in *forms, table.corr("spearman"), gaps.corr(), np.corrcoef(table.T, dtype="f4"):
        result = fit(form)
        assert not result.graph.directed
        assert "taken as correlations" in " ".join(str(result).split())
        assert has_factors(result, 3)


@pytest.mark.parametrize("method", ["spearman", "kendall"])
def test_rank_correlations_of_few_samples_are_recognised_with_their_zeros(method):
    matrix = pandas.DataFrame(series(40, 20, 1, (0, 0)).T).corr(method).to_numpy()
    assert (matrix == 0).any()
    assert is_recognised(matrix)


def test_other_weights_below_1_are_not_taken_for_correlations():
    random, shape = np.random.default_rng(1), (80, 80)
    strengths = random.uniform(0.3, 1, 80)
    gravity = np.outer(strengths, strengths) * random.lognormal(0, 0.2, shape)
    correlations = np.corrcoef(series(80, 200, 4))
    assert is_recognised(correlations)
    assert not is_recognised(gravity / gravity.max())
    assert not is_recognised(gravity / 100)
    assert not is_recognised(random.binomial(200, 0.3, shape) / 200)
    assert not is_recognised(random.uniform(-1, 1, shape))
    assert not is_recognised(random.normal(0, 0.05, shape))
    assert not is_recognised(correlations * (correlations > 0.1))


def test_the_model_can_be_forced_and_turned_off():
    matrix = np.corrcoef(series(40, 400, 2))
    cut = matrix * (np.abs(matrix) > 0.2)
    assert not is_recognised(cut)
    assert has_factors(fit(cut, weight_model="correlation"), 2)
    assert "correlation" not in str(fit(matrix, weight_model="ranks", runs=1))
    with pytest.raises(ValueError, match="no correlation has"):
        fit(3 * matrix, weight_model="correlation")
    with pytest.raises(ValueError, match="undirected"):
        fit(matrix, weight_model="correlation", directed=True)


@pytest.mark.parametrize("n", [2, 3, 4, 6, 9])
def test_tiny_and_singular_matrices_are_fitted(n):
    for samples in 3, 4, 6:
        matrix = np.corrcoef(series(n, samples, 1, (0, 0)))
        result = fit(matrix, weight_model="correlation")
        assert np.isfinite(result.description_length)
        assert result.simulate(seed=1).n_nodes == n


def test_simulate_draws_correlations_with_the_same_factors():
    matrix = np.corrcoef(series(60, 400, 3, (0.3, 0.9)))
    graph = fit(matrix).simulate(seed=2)
    drawn = Correlations.of(graph).matrix
    assert np.linalg.eigvalsh(drawn)[0] > 0
    # Each correlation has a new sampling error, of about 1 / sqrt(400).
    assert 0.03 < np.std(drawn - matrix) < 0.07
    assert has_factors(fit(graph), 3)


def test_certainties_of_weak_factors_are_the_shares_that_are_right():
    said, right = [], []
    for seed in range(4):
        result = fit(np.corrcoef(series(150, 100, 3, (0.3, 0.3), seed=seed)))
        truth = np.arange(150) % 3
        said.append(result.certainty.mean())
        right.append(pandas.crosstab(result.labels, truth).max(axis=1).sum() / 150)
    assert np.mean(right) < 0.98
    assert np.mean(said) == pytest.approx(np.mean(right), abs=0.03)


def test_the_consensus_gathers_blocks_that_only_tile_their_groups():
    random, truth = np.random.default_rng(1), np.arange(120) % 3
    # Within each group, the variables lie along a curve.
    places = random.random(120)
    nearness = np.exp(-((np.subtract.outer(places, places) / 0.3) ** 2))
    covariance = np.equal.outer(truth, truth) * (1 + nearness) + 0.5 * np.eye(120)
    samples = np.linalg.cholesky(covariance) @ random.normal(size=(120, 5000))
    result = fit(np.corrcoef(samples))
    assert result.n_blocks > 3
    groups = result.consensus()
    assert groups.n_blocks < result.n_blocks
    assert (pandas.crosstab(groups.labels, truth) > 0).sum(axis=1).max() == 1


@pytest.mark.parametrize("count", [1, 3])
def test_missing_correlations_are_not_zeros(count):
    matrix = np.corrcoef(series(40, 200, count, (0.5, 0.9)))
    missing = np.triu(np.random.default_rng(1).random((40, 40)) < 0.1, 1)
    result = fit(np.where(missing | missing.T, np.nan, matrix))
    assert "correlations" in result.summary()
    assert has_factors(result, count)
