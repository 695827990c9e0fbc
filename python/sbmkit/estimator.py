"""`sbmkit.fit` as an estimator in the style of scikit-learn, which it does not need installed."""

import inspect
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np

import sbmkit
from sbmkit._arguments import Floats, Integers, Seed
from sbmkit._columns import named_ends
from sbmkit._values import missing, objects
from sbmkit.convert import GraphLike, one_graph
from sbmkit.graph import Graph
from sbmkit.partition import find_nodes

_SURE = 0.999


class BlockModel:
    """Clusters the nodes of a network. The parameters are those of `sbmkit.fit`.

    `X` is any graph that `as_graph` takes, but an array or table must be a square adjacency matrix
    unless its titles name a source and a target. Fitting sets `labels_`, `marginals_`, `n_blocks_`,
    `model_`, `structured_`, `n_features_in_`, and `result_` for all the rest. `random_state` is
    scikit-learn's name for the seed, and serves if `seed` is None.
    """

    def __init__(
        self,
        n_blocks: int | range | None = None,
        *,
        degree_corrected: bool | None = None,
        seed: Seed = None,
        threads: int | None = None,
        random_state: Seed | np.random.RandomState = None,
    ) -> None:
        self.n_blocks = n_blocks
        self.degree_corrected = degree_corrected
        self.seed = seed
        self.threads = threads
        self.random_state = random_state

    def fit(self, X: GraphLike, y: object = None) -> Self:
        """Find the blocks. `y` is ignored."""
        options = self.get_params()
        if isinstance(state := options.pop("random_state"), np.random.RandomState):
            state = state.randint(2**31)
        options["seed"] = state if self.seed is None else self.seed
        self.result_ = sbmkit.fit(one_graph(_with_a_node_for_each_row(X)), **options)
        self.n_features_in_: int = self.result_.graph.n_nodes
        self.labels_: Integers = self.result_.labels
        self.n_blocks_: int = self.result_.n_blocks
        self.model_ = self.result_.model
        self.structured_: bool = self.result_.structured
        return self

    def fit_predict(self, X: GraphLike, y: object = None) -> Integers:
        """Find the blocks, and return each node's."""
        return self.fit(X).labels_

    def predict(self, X: Any) -> Integers:
        """The block of each new node, by `Fit.place`.

        As for a precomputed kernel, `X` has a row for each new node and a column for each fitted
        one. In a directed network it holds the arcs out of the new nodes, and none leads in.
        Rows placed together inform each other, so each one that is in doubt is placed again on its
        own. For many rows of a large network, `result_.place` is much quicker.
        """
        if not hasattr(self, "result_"):
            raise _not_fitted("this BlockModel has no blocks yet: call fit before predict")
        graph = self.result_.graph
        rows, places = _distinct(_rows(X, graph))
        placed = self.result_.place(_with_new_rows(graph, rows.tocoo()))
        blocks = np.array(placed["block"])
        for row in np.flatnonzero(placed["certainty"] < _SURE) if len(blocks) > 1 else ():
            alone = self.result_.place(_with_new_rows(graph, rows[[row]].tocoo()))
            blocks[row] = alone["block"].iloc[0]
        return blocks[places]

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
            input_tags=InputTags(pairwise=True, sparse=True, allow_nan=True),
        )

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if value is not defaults[name].default
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


def _not_fitted(message: str) -> Exception:
    try:
        from sklearn.exceptions import NotFittedError
    except ImportError:
        return ValueError(message)
    return cast(Exception, NotFittedError(message))


def _of_real_numbers(X: Any) -> Any:
    """These errors and the others about `X` have the words that scikit-learn looks for."""
    kind = getattr(getattr(X, "dtype", None), "kind", "")
    if kind == "c":
        raise ValueError("Complex data not supported: the weight of an edge is a real number")
    if kind == "O" and isinstance(X, np.ndarray):
        return np.where(missing(X.ravel()).reshape(X.shape), np.nan, X).astype(np.float64)
    return X


def _rows(X: Any, graph: Graph) -> Any:
    """As a sparse matrix. Columns whose titles are the nodes' names may be in any order."""
    from scipy import sparse

    if len(titles := list(getattr(X, "columns", ()))) == graph.n_nodes:
        order = find_nodes(titles, graph.names)
        X = np.asarray(X)[:, order if order.min() >= 0 else slice(None)]
    X = _of_real_numbers(X if sparse.issparse(X) else np.asarray(X))
    if X.ndim != 2:
        raise ValueError(
            f"X must have a row for each new node, not the shape {X.shape}. Reshape your data "
            "with X.reshape(1, -1) if it is one node"
        )
    if X.shape[1] != graph.n_nodes:
        raise ValueError(
            f"X has {X.shape[1]} features, but BlockModel is expecting {graph.n_nodes} features as "
            "input: a column for each fitted node"
        )
    return sparse.csr_array(X.astype(np.float64))


def _distinct(rows: Any) -> tuple[Any, Integers]:
    """The distinct rows in sorted order, and the place of each row among them."""
    rows.sum_duplicates()
    rows.eliminate_zeros()
    spans = (slice(*ends) for ends in pairwise(rows.indptr.tolist()))
    keys = objects([rows.indices[at].tobytes() + rows.data[at].tobytes() for at in spans])
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return rows[firsts], places


def _with_new_rows(graph: Graph, rows: Any) -> Graph:
    """The fitted nodes, and a node for each row with its edges. NaN is unobserved."""
    n_old, n_new, names = graph.n_nodes, rows.shape[0], graph.names
    if isinstance(names, range):
        names = range(names.start, names.stop + n_new)
    else:
        names = [*names, *(("row", row) for row in range(n_new))]
    ends, is_gap = np.column_stack([n_old + rows.row, rows.col]), np.isnan(rows.data)
    return Graph(
        ends[~is_gap],
        directed=graph.directed,
        weights=rows.data[~is_gap],
        names=names,
        unobserved=ends[is_gap],
        # The rows do not say which new nodes are joined.
        nonrespondents=None if graph.directed else np.arange(n_old, n_old + n_new),
    )


def _with_a_node_for_each_row(X: GraphLike) -> GraphLike:
    """scikit-learn expects a label for each row, which a list of edges would not give."""
    if not hasattr(X, "shape") and hasattr(X, "__array__"):
        X = np.asarray(X)
    if hasattr(X, "obsp") or len(shape := list(getattr(X, "shape", ()))) != 2:
        return X
    titles = list(getattr(X, "columns", ()))
    if shape[0] != shape[1] and named_ends(titles):
        return X
    if not titles:
        X = _of_real_numbers(X)
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    if shape[0] != shape[1]:
        raise ValueError(
            f"X must be a square adjacency matrix, not of shape {X.shape}; pass other networks "
            "through sbmkit.as_graph first"
        )
    if titles and set(map(str, titles)) != set(map(str, getattr(X, "index", ()))):
        X = np.asarray(X)
    return one_graph(X, format="matrix")
