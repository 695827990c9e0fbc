"""Directions in which edges and attributes together show blocks that neither shows alone.

At the uninformative fixed point of belief propagation, the free energy has a Hessian with a part
for the edges (Saade, Krzakala and Zdeborová, 2014) and one for each source. The edges' part is set
to a signal-to-noise ratio of 1/2, and the sources' parts to 1/2 together, which sum to the
threshold. Noise then leaves the Hessian positive, and blocks give it negative eigenvalues.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit._progress import Progress
from sbmkit.attributes import Attribute
from sbmkit.graph import Graph
from sbmkit.inference.fitting.attributes.sources import Source

_WIDTH = 4
_STEPS = 60

type _Product = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Directions:
    """With the parts of an embedding that belief propagation starts from."""

    coordinates: Floats
    growth: list[float]
    informative: int
    standing_out: float = 1


def find(
    graph: Graph,
    sides: Integers,
    attributes: Sequence[Attribute],
    sources: Sequence[Source],
    seed: int,
) -> Directions:
    from scipy import sparse
    from scipy.sparse.linalg import lobpcg

    n_nodes, n_sides = graph.n_nodes, int(sides.max()) + 1
    offsets, neighbours = graph._core.adjacency()
    joined = sparse.csr_array((np.ones(len(neighbours)), neighbours, offsets), (n_nodes, n_nodes))
    degrees = np.diff(offsets)[:, None].astype(float)
    contrast = np.sqrt(0.5 / max(1, np.sum(degrees * (degrees - 1)) / (degrees.sum() + 1)))
    diagonal = 1 + degrees * contrast**2 / (1 - contrast**2)
    on_side = sides[:, None] == np.arange(n_sides)
    trivial = np.linalg.qr(np.hstack([on_side, on_side * degrees]))[0]
    pulls = [_pull(each, attributes, sides, 0.5 * n_sides / len(sources)) for each in sources]
    random, values, vectors = np.random.default_rng(seed), [], []
    with Progress("Embedding") as progress, warnings.catch_warnings(action="ignore"):
        # Assortative and disassortative blocks. On two sides, one sign gives both.
        for done, sign in enumerate([1, -1][: 3 - n_sides]):

            def hessian(given: Floats, sign: int = sign, done: int = done) -> Floats:
                progress(done / 2)
                free = given - trivial @ (trivial.T @ given)
                image = diagonal * free - sign * contrast / (1 - contrast**2) * (joined @ free)
                image -= sum(pull(free) for pull in pulls)
                return image - trivial @ (trivial.T @ image) + (given - free)

            start = random.normal(size=(n_nodes, min(_WIDTH, n_nodes)))
            # A rough answer will do, so its warning that it has not converged is no news.
            own = lobpcg(hessian, start, M=lambda x: x / diagonal, largest=False, maxiter=_STEPS)
            values.append(own[0])
            vectors.append(own[1])
    order = np.argsort(lowest := np.concatenate(values), kind="stable")[:_WIDTH]
    # In a finite network the first may be just short of standing out, so it is always tried.
    growth = [np.inf, *(1 - lowest[order[1:]]).tolist()]
    informative = sum(each > 1 for each in growth)
    # An embedding shows the sides first, and each direction between them twice.
    growth = [np.inf] * (n_sides - 1) + np.repeat(growth, n_sides).tolist()
    return Directions(np.hstack(vectors)[:, order], growth, informative)


def _pull(
    source: Source, attributes: Sequence[Attribute], sides: Integers, strength: float
) -> _Product:
    """A source's part of the Hessian, negated, where its p columns have mu^2 p / n = strength."""
    columns, own = _unit_columns(source, attributes, sides)
    aspect = max(1, int(columns.shape[1])) / max(1, int(np.count_nonzero(own)))
    mu = np.sqrt(strength / aspect)
    echo = (own + mu * aspect * (own > 0))[:, None]

    def times(vectors: Floats) -> Floats:
        image = columns @ (columns.T @ vectors.astype(columns.dtype))
        return mu / (1 + mu) * (image - echo * vectors)

    return times


def _unit_columns(
    source: Source, attributes: Sequence[Attribute], sides: Integers
) -> tuple[Any, Floats]:
    """A source's columns, scaled to a length of about 1, and each row's sum of squares."""
    from scipy import sparse

    columns: Any
    if source.family == "normal":
        scores = source.scores(attributes, sides)
        counts: Integers = np.count_nonzero(~np.isnan(scores), axis=0)
        columns = np.nan_to_num(scores)
        columns /= np.sqrt(counts.clip(1))
    else:
        starts, words = source.words(attributes, sides)
        lengths, uses = np.diff(starts), np.bincount(words, minlength=1)
        entries = 1 / np.sqrt(np.repeat(lengths, lengths) * uses[words])
        columns = sparse.csr_array((entries, words, starts), (len(lengths), len(uses)))
    return columns, (columns * columns).sum(axis=1).astype(float)
