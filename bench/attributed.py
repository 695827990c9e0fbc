"""Networks whose nodes have attributes: drawn ones, real ones, and a peer that knows the model."""

import numpy as np
import pandas
from scipy import io, sparse

import sbmkit as sk

WITH_WORDS = "cora", "texas"


def with_words(folder, name):
    """The graph, its matrix of words and its known classes."""
    stem = folder / "attributes" / name
    words = io.mmread(f"{stem}_words.mtx", spmatrix=False).tocsr()
    graph = sk.Graph(pandas.read_csv(f"{stem}_edges.csv").to_numpy(), words.shape[0])
    return graph, words, pandas.read_csv(f"{stem}_classes.csv")["class"].to_numpy()


def planted(labels, degree, contrast, random):
    """Each edge stays inside its block with the chance `contrast`, and else ends anywhere.

    For two blocks a negative contrast makes it cross instead.
    """
    n_nodes, order = len(labels), np.argsort(labels, kind="stable")
    sources = random.integers(n_nodes, size=random.poisson(n_nodes * degree / 2))
    sizes = np.bincount(labels)
    homes = labels[sources] if contrast >= 0 else 1 - labels[sources]
    mates = order[(np.cumsum(sizes) - sizes)[homes] + random.integers(sizes[homes])]
    anywhere = random.integers(n_nodes, size=len(sources))
    targets = np.where(random.random(len(sources)) < abs(contrast), mates, anywhere)
    pairs = np.sort(np.column_stack([sources, targets]), axis=1)
    return sk.Graph(np.unique(pairs[sources != targets], axis=0), n_nodes)


class Contextual:
    """The two-block model of Deshpande et al. (2018), with each source's share of the threshold."""

    def __init__(self, n_nodes, n_columns, of_edges, of_numbers, seed, degree=5, sign=1):
        random = np.random.default_rng(seed)
        self.labels = random.permutation(n_nodes) % 2
        self.contrast = sign * np.sqrt(of_edges / degree)
        self.mu = np.sqrt(of_numbers * n_nodes / n_columns)
        self.graph = planted(self.labels, degree, self.contrast, random)
        means = np.sqrt(self.mu / n_nodes) * random.normal(size=n_columns)
        self.numbers = np.outer(2 * self.labels - 1, means) + random.normal(size=(n_nodes, n_columns))

    def knowing_the_model(self, steps=150):
        """Belief propagation on the edges and approximate message passing on the numbers."""
        (n_nodes, n_columns), edges = self.numbers.shape, self.graph.edges
        tails, heads = np.concatenate([edges, edges[:, ::-1]]).T
        spins = 0.01 * np.random.default_rng(0).normal(size=n_nodes)
        sent, means = spins[tails], np.zeros(n_columns)
        for _ in range(steps):
            variance = 1 / (n_nodes / self.mu + spins @ spins)
            means = variance * (spins @ self.numbers - np.sum(1 - spins**2) * means)
            pulls = np.arctanh(self.contrast * sent)
            fields = np.bincount(heads, pulls, n_nodes) + self.numbers @ means
            fields -= n_columns * variance * spins
            # The absent edges keep the blocks equal. Solved for, that field cannot swing.
            for _ in range(3):
                spins = np.tanh(fields)
                fields -= spins.sum() / np.sum(1 - spins**2)
            spins = np.tanh(fields)
            sent = np.tanh(fields[tails] - np.roll(pulls, len(edges)))
        return (spins > 0).astype(int)


def topics(labels, n_words, length, own_share, random):
    """Each node's words, of which a share come from its block's part of a Zipfian vocabulary."""
    n_blocks, weights = labels.max() + 1, 1 / np.arange(10, 10 + n_words // (labels.max() + 1))
    owners = np.arange(len(labels)).repeat(length)
    is_own = random.random(len(owners)) < own_share
    parts = np.where(is_own, labels[owners], random.integers(n_blocks, size=len(owners)))
    words = n_blocks * random.choice(len(weights), len(owners), p=weights / weights.sum()) + parts
    return sparse.csr_array((np.ones(len(words)), (owners, words)), (len(labels), n_words))


def idle_table(n_nodes, random, count=20):
    """Categories and numbers of several shapes, some with gaps."""
    draws = [
        lambda: random.normal(size=n_nodes),
        lambda: random.choice(list("ab"), n_nodes),
        lambda: random.lognormal(sigma=2, size=n_nodes),
        lambda: random.choice(list("abcdefgh"), n_nodes),
        lambda: random.normal(size=n_nodes) + 8 * random.integers(2, size=n_nodes),
    ]
    table = pandas.DataFrame({f"x{i}": draws[i % len(draws)]() for i in range(count)})
    return table.mask(random.random(table.shape) < 0.1 * (np.arange(count) % 3 == 0))
