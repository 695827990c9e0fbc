"""Spectral clustering, on SciPy's sparse eigensolver."""

from collections.abc import Callable

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats, Integers, one_of
from sbmkit.graph import Graph

OPERATORS = ("bethe-hessian", "modularity", "adjacency")
# Counting stops here: each further eigenvector costs more than the last.
MOST_COUNTED_BLOCKS = 256

type Product = Callable[[Floats], Floats]
type Eigenpairs = tuple[Floats, Floats]


def spectral_labels(
    graph: Graph, n_blocks: int | None, *, operator: str, seed: int, threads: int
) -> Integers:
    """k-means on the operator's eigenvectors; the Bethe Hessian counts the blocks if need be."""
    one_of(operator, "operator", OPERATORS)
    if graph.n_edges == 0 or n_blocks == 1:
        return np.arange(graph.n_nodes) % (n_blocks or 1)
    spectra = _Spectra(graph, seed)
    if n_blocks is None or operator == "bethe-hessian":
        points = spectra.bethe_hessian(n_blocks)
        n_blocks = points.shape[1]
    if operator == "modularity":
        points = spectra.modularity(max(1, n_blocks - 1))
    elif operator == "adjacency":
        points = spectra.regularised_adjacency(n_blocks)
    return _core.fit.k_means(points * np.sqrt(len(points)), n_blocks, 8, seed, threads)


class _Spectra:
    def __init__(self, graph: Graph, seed: int) -> None:
        self.n = graph.n_nodes
        self.adjacency = graph.to_scipy()
        self.degrees = graph.degrees.astype(float)
        self.start = np.random.default_rng(seed).normal(size=self.n)

    def modularity(self, count: int) -> Floats:
        """Of A − d·dᵀ/2m, the eigenvectors whose eigenvalues are largest in size."""
        shares = self.degrees / self.degrees.sum()

        def product(x: Floats) -> Floats:
            return self.adjacency @ x - shares * (self.degrees * x).sum()

        return self._solve(product, count, "LM")[1]

    def regularised_adjacency(self, count: int) -> Floats:
        """Qin and Rohe: scale by (d + mean degree)^(−1/2), and give each row unit length."""
        scale = 1 / np.sqrt(self.degrees + self.degrees.mean())
        vectors = self._solve(lambda x: scale * (self.adjacency @ (scale * x)), count, "LM")[1]
        return _unit_rows(vectors)

    def bethe_hessian(self, count: int | None) -> Floats:
        """Saade, Krzakala and Zdeborová: each block gives H(r) or H(−r) a negative eigenvalue.

        Without a `count`, it takes those below the blur at the edge of the noise.
        """
        blur = -4 / self.n ** (2 / 3)
        assortative = self._lowest_of_hessian(1, count or 4, blur, count)
        # The other sign matters only where it goes lower, which is quick to rule out.
        to_beat = assortative[0].max() if count else blur
        pairs = [assortative, self._lowest_of_hessian(-1, 1, to_beat, count)]
        values = np.concatenate([values for values, _ in pairs])
        count = count or int(np.clip((values < blur).sum(), 1, MOST_COUNTED_BLOCKS))
        vectors = np.hstack([vectors for _, vectors in pairs])
        return _unit_rows(vectors[:, np.argsort(values, kind="stable")[:count]])

    def _lowest_of_hessian(
        self, sign: int, wanted: int, below: float, most: int | None = None
    ) -> Eigenpairs:
        """At least `wanted` eigenpairs, and then more until one is not `below`."""
        # The terms in the density keep the edge of the noise at zero in a dense graph too.
        density = self.degrees.mean() / (self.n - 1)
        echo = (self.degrees - 1) * (1 - density) ** 2 + (self.n - 1 - self.degrees) * density**2
        excess_degree = (self.degrees**2).sum() / self.degrees.sum() - 1
        square = max(1.1, (excess_degree + density) * (1 - density))
        coupling = sign / np.sqrt(square)
        diagonal = 1 + echo / square - coupling * density

        def product(x: Floats) -> Floats:
            return diagonal * x - coupling * (self.adjacency @ x)

        most = min(self.n, most or MOST_COUNTED_BLOCKS)
        tolerance = float(np.clip(-below / 20, 5e-4, 1e-2))
        while True:
            values, vectors = self._solve(product, wanted, "SA", tolerance)
            if values.max() >= below or wanted >= most:
                return values, vectors
            wanted = min(most, 4 * wanted)

    def _solve(
        self, product: Product, count: int, which: str, tolerance: float = 1e-3
    ) -> Eigenpairs:
        from scipy.sparse.linalg import LinearOperator, eigsh

        if self.n <= max(200, 3 * count):
            matrix = np.array([product(column) for column in np.eye(self.n)])
            values, vectors = np.linalg.eigh(matrix)
            kept = np.argsort(values if which == "SA" else -np.abs(values))[:count]
            return values[kept], vectors[:, kept]
        _core.graphs.require_memory(8.0 * self.n * (5 * count + 40), "the eigenvectors")
        # The solver's tolerance is relative, and the lowest eigenvalues lie near 0.
        shift = 2 if which == "SA" else 0
        operator = LinearOperator((self.n, self.n), lambda x: product(x) + shift * x, dtype=float)
        basis = min(self.n, 2 * count + 20)
        values, vectors = eigsh(
            operator, count, which=which, v0=self.start, ncv=basis, tol=tolerance
        )
        return values - shift, vectors


def _unit_rows(vectors: Floats) -> Floats:
    """Keeps hubs from making clusters of their own. Rows near zero stay near zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / (lengths + 0.1 * lengths.mean()) / np.sqrt(len(vectors))
