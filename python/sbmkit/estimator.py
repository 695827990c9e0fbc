"""`sbmkit.fit` as an estimator in the style of scikit-learn, which it does not need installed."""

import inspect
from typing import Any, Self

import numpy as np

import sbmkit
from sbmkit._arguments import Floats, Integers, Seed
from sbmkit._columns import named_ends
from sbmkit.convert import GraphLike, one_graph


class BlockModel:
    """Clusters the nodes of a network. The parameters are those of `sbmkit.fit`.

    `X` is any graph that `as_graph` takes, but an array or table must be a square adjacency matrix
    unless its titles name a source and a target. Fitting sets `labels_`, `marginals_`, `n_blocks_`,
    `model_`, `structured_`, and `result_` for all the rest.
    """

    def __init__(
        self,
        n_blocks: int | range | None = None,
        *,
        degree_corrected: bool | None = None,
        seed: Seed = None,
        threads: int | None = None,
    ) -> None:
        self.n_blocks = n_blocks
        self.degree_corrected = degree_corrected
        self.seed = seed
        self.threads = threads

    def fit(self, X: GraphLike, y: object = None) -> Self:
        """Find the blocks. `y` is ignored."""
        self.result_ = sbmkit.fit(one_graph(_with_a_node_for_each_row(X)), **self.get_params())
        self.labels_: Integers = self.result_.labels
        self.n_blocks_: int = self.result_.n_blocks
        self.model_ = self.result_.model
        self.structured_: bool = self.result_.structured
        return self

    def fit_predict(self, X: GraphLike, y: object = None) -> Integers:
        """Find the blocks, and return each node's."""
        return self.fit(X).labels_

    @property
    def marginals_(self) -> Floats:
        """Built on first use, as it holds a number for each node and block."""
        return self.result_.marginals

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        if unknown := sorted(params.keys() - known.keys()):
            raise ValueError(f"BlockModel has no parameter {unknown[0]!r}, only {', '.join(known)}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this."""
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type="clusterer",
            target_tags=TargetTags(required=False),
            input_tags=InputTags(pairwise=True, sparse=True, positive_only=True, allow_nan=True),
        )

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if value is not defaults[name].default
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


def _with_a_node_for_each_row(X: GraphLike) -> GraphLike:
    """scikit-learn expects a label for each row, which a list of edges would not give."""
    if hasattr(X, "obsp") or len(shape := list(getattr(X, "shape", ()))) != 2:
        return X
    titles = list(getattr(X, "columns", ()))
    if shape[0] != shape[1]:
        if named_ends(titles):
            return X
        raise ValueError(
            f"X must be a square adjacency matrix, not of shape {X.shape}; pass other networks "
            "through sbmkit.as_graph first"
        )
    if titles and set(map(str, titles)) != set(map(str, getattr(X, "index", ()))):
        X = np.asarray(X)
    return one_graph(X, format="matrix")
