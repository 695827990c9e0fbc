"""The canonical stochastic block model."""

from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit import _core
from sbmkit._arguments import (
    Floats,
    Integers,
    Seed,
    one_number,
    real_numbers,
    resolve_seed,
    whole_number,
    whole_numbers,
    within,
)
from sbmkit._notes import note
from sbmkit._progress import Progress
from sbmkit.convert import GraphLike, one_graph, simple_graph
from sbmkit.graph import Graph
from sbmkit.partition import LabelsLike, block_indices

# The relative error that we put down to the caller's arithmetic.
ROUNDING = 1e-12
_BLOCKS_SHOWN = 12


def pair_counts(sizes: Integers, directed: bool = False) -> Integers:
    """The number of node pairs, ordered if `directed`, between each two blocks, as a matrix."""
    pairs = np.outer(sizes, sizes)
    np.fill_diagonal(pairs, sizes * (sizes - 1) // (1 if directed else 2))
    return pairs


def block_pairs(n_blocks: int, directed: bool) -> NDArray[np.bool_]:
    """Marks each pair of blocks once in a matrix: r ≤ s, or all if `directed`."""
    return ~np.tri(n_blocks, k=-n_blocks if directed else -1, dtype=bool)


def graph_of_kind(network: GraphLike, directed: bool) -> Graph:
    """The network as a model sees it, with a note on what that leaves out."""
    if not directed:
        return simple_graph(network)
    graph = one_graph(network)
    if not graph.directed:
        raise ValueError("a directed model needs a directed graph: read it with directed=True")
    note("the graph", ["weights are not used"] * (graph.weights is not None))
    return graph


def block_edges(graph: Graph, blocks: Integers, n_blocks: int) -> Integers:
    """The edges between each two blocks, from row to column if the graph is directed."""
    if not graph.directed:
        return graph._core.block_edges(blocks, n_blocks)
    cells = blocks[graph.edges] @ np.array([n_blocks, 1])
    return np.bincount(cells, minlength=n_blocks**2).reshape(n_blocks, n_blocks)


def sum_over_pairs(sizes: Integers, values: Floats) -> float:
    """The sum over all pairs of nodes of a symmetric matrix's entry for their blocks."""
    pairs = pair_counts(sizes)
    return float(np.vdot(pairs, values) + pairs.diagonal() @ values.diagonal()) / 2


def block_sizes(sizes: ArrayLike) -> Integers:
    """A checked copy; a model past the limits is refused before its matrix is made."""
    checked = whole_numbers(sizes, "sizes").copy()
    if checked.ndim != 1 or not checked.size:
        raise ValueError("sizes must be a list with the number of nodes in each block")
    if len(checked) > (most := _core.graphs.max_blocks):
        raise ValueError(f"a model has at most {most:,} blocks, not {len(checked):,}")
    if checked.min() < 0:
        raise ValueError(f"block size {checked.min()} is negative")
    if not 1 <= (total := checked.sum(dtype=float)) <= _core.graphs.max_nodes:
        raise ValueError(
            f"sizes must sum to between 1 and {_core.graphs.max_nodes:,} nodes, not {total:,.0f}"
        )
    return checked


def scaled_sizes(sizes: ArrayLike, n_nodes: Any) -> Integers:
    """Block sizes that sum to `n_nodes`, as near as can be to the proportions of `sizes`."""
    total = whole_number(n_nodes, "n_nodes", least=1, most=_core.graphs.max_nodes)
    proportions = block_sizes(sizes)
    scaled, remainders = np.divmod(proportions * total, proportions.sum())
    scaled[np.argsort(-remainders, kind="stable")[: total - scaled.sum()]] += 1
    return scaled


def inner_pairs(n_blocks: int, inner: ArrayLike | None) -> NDArray[np.bool_]:
    """The checked indicator matrix W; the identity if none is given."""
    if inner is None:
        return np.eye(n_blocks, dtype=bool)
    marks = _square_matrix(inner, "inner", n_blocks)
    if not np.isin(marks, (0, 1)).all() or (marks != marks.T).any():
        raise ValueError("inner must be a symmetric matrix of zeros and ones")
    return marks == 1


def inner_share(sizes: ArrayLike, *, inner: ArrayLike | None = None) -> float:
    """β: the fraction of node pairs that the indicator matrix marks, the identity by default."""
    pairs = np.triu(pair_counts(block_sizes(sizes)))
    return int(pairs[inner_pairs(len(pairs), inner)].sum()) / max(int(pairs.sum()), 1)


def contrast_range(density: ArrayLike, inner_share: ArrayLike) -> tuple[Floats, Floats]:
    """The lowest and highest contrast Δ that keep p_in and p_out between 0 and 1."""
    density, share = within(density, "density"), within(inner_share, "inner_share")
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        lowest = 0 - np.fmin(density / (1 - share), (1 - density) / share)
        return lowest, np.fmin(density / share, (1 - density) / (1 - share))


def modular_probabilities(density: float, contrast: float, share: float) -> tuple[float, float]:
    """p_in and p_out, or an error that gives the valid range of the contrast."""
    lowest, highest = map(float, contrast_range(density, share))
    if not lowest * (1 + ROUNDING) <= contrast <= highest * (1 + ROUNDING):
        raise ValueError(
            f"contrast {contrast:.15g} is impossible at density {density:.15g} with these blocks: "
            f"it must be between {lowest:.15g} and {highest:.15g}"
        )
    p_in, p_out = density + (1 - share) * contrast, density - share * contrast
    # On the edge of the range a probability is exactly 0, whatever the rounding.
    p_in, p_out = (0.0 if p < 1e-15 * density else min(p, 1.0) for p in (p_in, p_out))
    return p_in, p_out


def _square_matrix(values: ArrayLike, name: str, n_blocks: int) -> Floats:
    matrix = real_numbers(values, name)
    if matrix.shape != (n_blocks, n_blocks):
        raise ValueError(
            f"{name} must be a {n_blocks} x {n_blocks} matrix, with a row for each block size, "
            f"not of shape {matrix.shape}"
        )
    return matrix


def _mend_rounding(matrix: Floats) -> Floats:
    """A copy in which entries that differ from their mirror image by rounding alone agree."""
    mended = np.array(matrix, order="C")
    rows, columns = np.nonzero(np.triu(matrix != matrix.T) & np.isfinite(matrix))
    upper, lower = matrix[rows, columns], matrix[columns, rows]
    close = np.abs(upper - lower) <= ROUNDING * upper
    mended[columns[close], rows[close]] = upper[close]
    return mended


class SBM:
    """Blocks of given sizes; nodes of blocks r and s are joined with probabilities[r, s].

    If `directed`, that is the chance of an edge from a node of r to one of s, and each direction
    is drawn on its own.

    A model is immutable. A block may be empty, and a probability may be 0 or 1.
    """

    def __init__(
        self, sizes: ArrayLike, probabilities: ArrayLike, *, directed: bool = False
    ) -> None:
        if directed not in (True, False):
            raise TypeError(f"directed must be True or False, not {directed!r}")
        self._directed = bool(directed)
        self._sizes = block_sizes(sizes)
        matrix = _square_matrix(probabilities, "probabilities", len(self._sizes))
        self._probabilities = (
            within(matrix, "probabilities").copy() if directed else _mend_rounding(matrix)
        )
        self._sizes.flags.writeable = self._probabilities.flags.writeable = False
        if not directed:
            self._core = _core.graphs.Model(self._sizes, self._probabilities)

    @classmethod
    def planted(cls, sizes: ArrayLike, *, p_in: float, p_out: float) -> Self:
        """One probability inside blocks and another between them."""
        inside = np.eye(len(block_sizes(sizes)), dtype=bool)
        return cls(sizes, np.where(inside, one_number(p_in, "p_in"), one_number(p_out, "p_out")))

    @classmethod
    def modular(
        cls, sizes: ArrayLike, *, density: float, contrast: float, inner: ArrayLike | None = None
    ) -> Self:
        """The general modular graph of this density, with p_in − p_out = contrast.

        `inner` is the indicator matrix W of the block pairs that take p_in; the identity if None.
        """
        marks = inner_pairs(len(block_sizes(sizes)), inner)
        p_in, p_out = modular_probabilities(
            one_number(density, "density"),
            one_number(contrast, "contrast", least=-np.inf, most=np.inf),
            inner_share(sizes, inner=inner),
        )
        return cls(sizes, np.where(marks, p_in, p_out))

    @classmethod
    def by_degree(cls, sizes: ArrayLike, *, mean_degree: float, within: float) -> Self:
        """The planted model of this mean degree, with the share `within` of edges in blocks."""
        degree = one_number(mean_degree, "mean_degree", most=_core.graphs.max_nodes)
        within, blocks = one_number(within, "within"), block_sizes(sizes)
        n, share = int(blocks.sum()), inner_share(blocks)
        chances = []
        for where, edges, pairs in ("inside", within, share), ("between", 1 - within, 1 - share):
            wanted, room = degree * edges, (n - 1) * pairs
            if wanted > room * (1 + ROUNDING):
                raise ValueError(
                    f"a node would need {wanted:.4g} neighbours {where} blocks on average, and "
                    f"these sizes leave room for {room:.4g}"
                )
            chances.append(min(wanted / room, 1) if wanted else 0)
        return cls.planted(blocks, p_in=chances[0], p_out=chances[1])

    @classmethod
    def estimate(cls, graph: GraphLike, labels: LabelsLike, *, directed: bool = False) -> Self:
        """The maximum-likelihood model of a partition; 0 inside a block of one node."""
        graph = graph_of_kind(graph, directed)
        blocks = block_indices(graph, labels)
        sizes = block_sizes(np.bincount(blocks, minlength=1))
        edges = block_edges(graph, blocks, len(sizes))
        return cls(sizes, edges / np.maximum(pair_counts(sizes, directed), 1), directed=directed)

    @property
    def directed(self) -> bool:
        return self._directed

    @property
    def sizes(self) -> Integers:
        return self._sizes

    @property
    def probabilities(self) -> Floats:
        return self._probabilities

    @property
    def n_nodes(self) -> int:
        return int(self._sizes.sum())

    @property
    def n_blocks(self) -> int:
        return len(self._sizes)

    @property
    def n_pairs(self) -> int:
        """Ordered pairs, if the model is directed."""
        return self.n_nodes * (self.n_nodes - 1) // (1 if self._directed else 2)

    @property
    def expected_edges(self) -> float:
        return self._expected_edges

    @cached_property
    def _expected_edges(self) -> float:
        edges = pair_counts(self._sizes, self._directed) * self._probabilities
        return float((edges if self._directed else np.triu(edges)).sum())

    @property
    def density(self) -> float:
        """ρ: the chance that a pair of nodes picked at random is joined."""
        return min(self.expected_edges / max(self.n_pairs, 1), 1.0)

    @property
    def mean_degree(self) -> float:
        return 2 * self.expected_edges / self.n_nodes

    @property
    def mean_degrees(self) -> Floats:
        """The expected degree of a node in each block, in and out together."""
        chances = self._probabilities
        if self._directed:
            chances = chances + chances.T
        return chances @ self._sizes - chances.diagonal()

    @property
    def labels(self) -> Integers:
        """The planted partition: nodes fill the blocks in order."""
        _core.graphs.require_memory(8.0 * self.n_nodes, "a label for each node")
        return np.repeat(np.arange(self.n_blocks), self._sizes)

    def sample(self, *, seed: Seed = None) -> Graph:
        """Draw a graph, in which node i belongs to block labels[i]."""
        with Progress("Drawing") as progress:
            if self._directed:
                return self._sample_arcs(resolve_seed(seed), progress)
            return Graph._wrap(self._core.sample(resolve_seed(seed), progress))

    def _sample_arcs(self, seed: int, progress: Progress) -> Graph:
        """Nodes are in order of block, so the arcs to later nodes are an undirected graph drawn
        from the upper triangle of the matrix, and those to earlier nodes one from the lower."""
        _core.graphs.require_memory(48.0 * self.expected_edges, "a graph drawn from this model")
        upper, matrix = block_pairs(self.n_blocks, False), self._probabilities
        seeds = np.random.SeedSequence(seed).generate_state(2, np.uint64).tolist()
        forward, backward = (
            _core.graphs.Model(self._sizes, np.where(upper, half, half.T)).sample(own, progress)
            for half, own in zip((matrix, matrix.T), seeds, strict=True)
        )
        arcs = np.concatenate([forward.edges(), backward.edges()[:, ::-1]])
        return Graph(arcs, self.n_nodes, directed=True)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SBM):
            return NotImplemented
        return (
            self._directed == other._directed
            and np.array_equal(self._sizes, other._sizes)
            and np.array_equal(self._probabilities, other._probabilities)
        )

    def __hash__(self) -> int:
        return hash((self._sizes.tobytes(), self.expected_edges))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), directed=self._directed), (self._sizes, self._probabilities)

    def __repr__(self) -> str:
        if self.n_blocks > _BLOCKS_SHOWN:
            return f"<SBM: {self._headline()}>"
        kind = ", directed=True" * self._directed
        return f"SBM({self._sizes.tolist()}, {self._probabilities.tolist()}{kind})"

    def _headline(self) -> str:
        counts = f"{self.n_nodes:,} nodes, {self.n_blocks:,} blocks"
        return f"{counts}, density {self.density:.4g}" + ", directed" * self._directed

    def _repr_html_(self) -> str:
        shown = range(min(self.n_blocks, _BLOCKS_SHOWN))
        darkest = self._probabilities.max() or 1
        rows = ["<th>block</th><th>nodes</th>" + "".join(f"<th>{r}</th>" for r in shown)]
        for r in shown:
            cells = "".join(
                f'<td style="background: rgba(0, 114, 178, {0.5 * p / darkest:.2f})">{p:.3g}</td>'
                for p in self._probabilities[r, : len(shown)]
            )
            rows.append(f"<th>{r}</th><td>{self._sizes[r]:,}</td>{cells}")
        cut = f" (first {len(shown)} blocks shown)" if self.n_blocks > len(shown) else ""
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        return f"<p><b>SBM</b>: {self._headline()}{cut}</p><table>{body}</table>"


def refuse_stack_model(model: object) -> None:
    """A model of layers or snapshots says what it is good for."""
    if what_works := getattr(type(model), "_what_works", None):
        raise TypeError(f"this does not hold for a {type(model).__name__}. {what_works}")


def require_sbm(model: object, *, may_be_directed: bool = False) -> None:
    refuse_stack_model(model)
    if not isinstance(model, SBM):
        hint = "; pass its .model" * isinstance(getattr(model, "model", None), SBM)
        raise TypeError(f"model must be an SBM, not a {type(model).__name__}{hint}")
    if model.directed and not may_be_directed:
        raise ValueError(
            "this holds for undirected models only. A directed one has L with its moments and "
            "eta, and can be drawn, and swept with the method 'fit' or a function"
        )
