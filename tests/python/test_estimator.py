"""The scikit-learn style estimator."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_clusterer
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import sbmkit as sk

MODEL = sk.SBM.planted([20, 20], p_in=0.6, p_out=0.02)


def test_it_gives_what_fit_gives():
    graph = MODEL.sample(seed=1)
    estimator = sk.BlockModel(2, seed=4, threads=1)
    assert sk.metrics.nmi(estimator.fit_predict(graph.to_scipy()), MODEL.labels) == 1
    copy = pickle.loads(pickle.dumps(estimator))
    assert np.array_equal(copy.marginals_, sk.fit(graph, n_blocks=2, seed=4).marginals)
    assert (copy.n_blocks_, copy.structured_) == (2, True)


def test_scikit_learn_can_clone_and_drive_it():
    fitted = sk.BlockModel(range(1, 4), seed=1).fit(matrix := MODEL.sample(seed=1).to_numpy())
    fresh = clone(fitted)
    assert repr(fresh) == "BlockModel(n_blocks=range(1, 4), seed=1)"
    assert is_clusterer(fresh)
    assert not hasattr(fresh, "labels_")
    pipeline = make_pipeline(fresh).set_params(blockmodel__n_blocks=1)
    assert not pipeline.fit_predict(matrix).any()
    with pytest.raises(ValueError, match="no parameter 'k'"):
        fresh.set_params(k=2)


def test_each_row_gets_one_label():
    points = np.random.default_rng(1).normal(size=(34, 2))
    neighbours = FunctionTransformer(lambda rows: 1.0 * (pairwise_distances(rows) < 1) - np.eye(34))
    table = pd.DataFrame(neighbours.transform(points), index=range(100, 134)).add_prefix("x")
    labels = sk.BlockModel(2, seed=1).fit_predict(table)
    assert np.array_equal(
        labels, make_pipeline(neighbours, sk.BlockModel(2, seed=1)).fit_predict(points)
    )
    for rows in (points, pd.DataFrame(points), abs(points * 3).astype(int), table.iloc[:, :9]):
        with pytest.raises(ValueError, match="square"):
            sk.BlockModel().fit(rows)


def test_cliques_in_a_file_come_back_by_name(tmp_path):
    pairs = [pair for clique in ("abcde", "vwxyz") for pair in itertools.combinations(clique, 2)]
    (tmp_path / "cliques").write_text("".join(f"{a} {b}\n" for a, b in pairs))
    result = sk.BlockModel(2, seed=1).fit(tmp_path / "cliques").result_
    assert sorted(result.members()) == [list("abcde"), list("vwxyz")]


def test_it_predicts_the_blocks_of_new_rows():
    matrix = MODEL.sample(seed=1).to_numpy()
    old, new = np.arange(3, 37), [0, 39, 1, 38, 0]
    names = [f"n{node}" for node in old]
    fitted = sk.BlockModel(2, seed=1).fit(pd.DataFrame(matrix[np.ix_(old, old)], names, names))
    rows = pd.DataFrame(matrix[np.ix_(new, old)], columns=names)
    expected = fitted.labels_[[0, -1, 0, -1, 0]]
    for form in rows, rows[names[::-1]], rows.to_numpy(), rows.assign(n3=np.nan):
        assert np.array_equal(fitted.predict(form), expected)
    assert fitted.predict(np.zeros((2, 34))).shape == (2,)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_passes_the_checks_of_scikit_learn(monkeypatch):
    # The checks fit some eighty full tables of weights, which would take a minute.
    def without_weights(graph, **options):
        return fit(sk.Graph(graph.edges, graph.n_nodes), method="greedy", **options)

    fit = sk.fit
    monkeypatch.setattr(sk, "fit", without_weights)
    outcomes = check_estimator(sk.BlockModel(threads=1))
    assert sum(each["status"] == "passed" for each in outcomes) >= 40
