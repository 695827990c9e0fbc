"""Planted layers and snapshots near their thresholds, and belief propagation that knows the model.

The propagation is plain NumPy, and shares no code with the fit that it is set against.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

import sbmkit as sk
from sbmkit.stack_models import planted_labels

_BATCHES = 24
_SWEEPS_A_NEW_STEP = 6


class _Propagation:
    """Beliefs of each node at each step; layers are several relations within one step.

    Nodes are updated in random batches, with the field of the absent edges refreshed after each,
    since it makes a parallel update oscillate. A node's steps are summed exactly, as a chain.
    """

    def __init__(self, model, sample, random):
        dynamic = isinstance(model, sk.DynamicSBM)
        self.steps, self.persistence = (model.steps, model.persistence) if dynamic else (1, 1)
        self.prior = model.sizes / model.n_nodes
        n, k = model.n_nodes, model.n_blocks
        # An edge is two half-edges, each from a source to a target. Matrix 2r takes relation r's
        # beliefs along its arcs, and 2r + 1 against them.
        chances = np.array([p for m in model.models for p in (m.probabilities, m.probabilities.T)])
        chances = np.clip(chances, 1e-12, 1 - 1e-9)
        self.odds = chances / (1 - chances)
        shares = np.repeat([1 if m.directed else 0.5 for m in model.models], 2)
        self.absent = np.tensordot(shares, np.log1p(-chances), 1)
        ends = np.concatenate([graph.edges for graph in sample.values()])
        graphs = np.repeat(np.arange(len(sample)), [graph.n_edges for graph in sample.values()])
        self.place = random.permutation(n)
        targets, halves = self.place[ends[:, ::-1].ravel()], np.arange(2 * len(ends))
        steps = graphs.repeat(2) * dynamic
        matrices = 2 * graphs.repeat(2) * (not dynamic) + halves % 2
        order = np.argsort(targets, kind="stable")
        self.targets, self.step_of = targets[order], steps[order]
        self.reverse, self.reply = np.argsort(order)[order ^ 1], matrices[order] ^ 1
        self.bounds = np.linspace(0, n, min(_BATCHES, n) + 1).astype(int)
        self.log_factors = np.zeros((len(order), k))
        self.beliefs = np.tile(self.prior, (self.steps, n, 1))
        self.totals = self.beliefs.sum(axis=1)

    def start(self, beliefs):
        """From beliefs of shape (steps, nodes, blocks)."""
        self.beliefs[:, self.place] = beliefs
        self.totals = self.beliefs.sum(axis=1)
        self._send(slice(None), self.beliefs[self.step_of, self.targets])

    def _send(self, halves, cavities):
        factors = np.einsum("ea,eab->eb", cavities, self.odds[self.reply[halves]])
        self.log_factors[self.reverse[halves]] = np.log(factors)

    def sweep(self, seen):
        """Returns the mean change of a belief. Steps from `seen` on tell nothing."""
        change, k = 0, len(self.prior)
        for first, last in zip(self.bounds, self.bounds[1:], strict=False):
            halves = slice(*self.targets.searchsorted([first, last]))
            slots = self.step_of[halves] * (last - first) + self.targets[halves] - first
            incoming, size = self.log_factors[halves], self.steps * (last - first)
            logs = np.column_stack([np.bincount(slots, column, size) for column in incoming.T])
            logs = logs.reshape(self.steps, -1, k) + (self.totals @ self.absent)[:, None]
            logs[seen:] = 0
            beliefs = self._smoothed(np.exp(logs - logs.max(axis=2, keepdims=True)) + 1e-100)
            self._send(halves, _normalised(beliefs.reshape(-1, k)[slots] / np.exp(incoming)))
            moved = beliefs - self.beliefs[:, first:last]
            self.beliefs[:, first:last] = beliefs
            self.totals += moved.sum(axis=1)
            change += np.abs(moved).sum()
        return change / self.beliefs.size

    def _smoothed(self, likelihoods):
        """The forward-backward algorithm."""
        kept, prior = self.persistence, self.prior
        beliefs, before, after = np.empty_like(likelihoods), prior, 1
        for step, likelihood in enumerate(likelihoods):
            beliefs[step] = _normalised(before * likelihood)
            before = kept * beliefs[step] + (1 - kept) * prior
        for step in range(self.steps - 1, 0, -1):
            later = after * likelihoods[step]
            after = kept * later / (later @ prior)[:, None] + 1 - kept
            beliefs[step - 1] *= after
        return _normalised(beliefs)


def _normalised(weights):
    return weights / (weights @ np.ones(weights.shape[-1]))[..., None]


def known_model_beliefs(model, sample, seed, *, planted_start=False, sweeps=200):
    """The chance of each block, along a last axis that is added to those of `planted_labels`.

    The start is blind. Snapshots are then shown one at a time, or else distant steps would settle
    on different numbers for the same block. Unequal blocks may settle under each other's numbers,
    which is a worse fixed point: give those the planted start.
    """
    random, truth = np.random.default_rng(seed), planted_labels(model, sample)
    state = _Propagation(model, sample, random)
    if planted_start:
        state.start(np.eye(model.n_blocks)[truth])
    else:
        state.start(_normalised(state.prior * random.uniform(0.5, 1.5, state.beliefs.shape[1:])))
        for seen in range(1, state.steps):
            for _ in range(_SWEEPS_A_NEW_STEP):
                state.sweep(seen)
    # A faint belief changes little, but may still be growing.
    for _ in range(sweeps):
        if state.sweep(state.steps) < 1e-3 * np.abs(state.beliefs - state.prior).mean():
            break
    return state.beliefs[:, state.place].reshape(*truth.shape, -1)


def accuracy(labels, truth):
    """The share that is right under one matching of the blocks, for all steps together."""
    labels, truth = np.ravel(labels), np.ravel(truth)
    shared = np.zeros((labels.max() + 1, truth.max() + 1))
    np.add.at(shared, (labels, truth), 1)
    return shared[linear_sum_assignment(-shared)].sum() / len(truth)


def known_model_accuracy(model, sample, seed, **options):
    beliefs = known_model_beliefs(model, sample, seed, **options)
    return accuracy(beliefs.argmax(axis=-1), planted_labels(model, sample))


def fitted_labels(model, result):
    """A fit's labels in the shape of `planted_labels`. A node that it left out is in block 0."""
    if not isinstance(model, sk.DynamicSBM):
        labels = np.zeros(model.n_nodes, int)
        labels[list(result.graph.names)] = result.labels
        return labels
    labels = np.zeros((model.steps, model.n_nodes), int)
    nodes, steps = np.array(result.graph.names).T
    labels[steps, nodes] = result.labels
    return labels


def _layer(n, k, degree, eigenvalue, groups=None):
    """Equal blocks; with `groups`, only the blocks of different groups are told apart."""
    groups = np.arange(k) if groups is None else np.array(groups)
    together = groups[:, None] == groups
    return sk.SBM([n // k] * k, degree / n * (1 + eigenvalue * (together / together.mean() - 1)))


def layered(n, k, ratio, degrees, eigenvalues):
    """The eigenvalues λ are scaled together, so that Σ c λ² is the ratio."""
    scale = np.sqrt(ratio / np.dot(degrees, np.square(eigenvalues)))
    return sk.LayeredSBM(
        [_layer(n, k, c, scale * value) for c, value in zip(degrees, eigenvalues, strict=True)]
    )


def crossed(n, ratio, degree):
    """Four blocks, and two layers for each way to halve them. No layer is detectable alone."""
    halvings = [0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]
    value = np.sqrt(ratio / 2 / degree)
    return sk.LayeredSBM([_layer(n, 4, degree, value, groups) for groups in halvings * 2])


def dynamic(n, k, ratio, degree, steps, persistence, sign=1):
    """c λ² is the ratio over the leading eigenvalue of persistence^(2|s − t|)."""
    lags = np.abs(np.subtract.outer(np.arange(steps), np.arange(steps)))
    gain = np.linalg.eigvalsh(persistence ** (2.0 * lags))[-1]
    model = _layer(n, k, degree, sign * np.sqrt(ratio / gain / degree))
    return sk.DynamicSBM(model, steps=steps, persistence=persistence)


LAYERED = {
    "3 equal layers": layered(2000, 2, 2, [4] * 3, [1] * 3),
    "4 equal layers, K = 3": layered(3000, 3, 2.5, [3] * 4, [1] * 4),
    "5 equal layers, K = 4": layered(4000, 4, 2, [3] * 5, [1] * 5),
    "A sparse sharp layer and a dense faint one": layered(3000, 2, 1.5, [2, 20], [3, 1]),
    "3 unequal layers, K = 3": layered(3000, 3, 2, [2, 6, 15], [3, 1.5, 1]),
    "2 layers that cancel": layered(5000, 2, 1.5, [5, 5], [1, -1]),
    "2 layers that cancel, small": layered(1000, 2, 2.5, [6, 6], [1, -1]),
    "3 layers that cancel, K = 3": layered(3000, 3, 2, [4, 4, 8], [1, 1, -1]),
    "4 layers that cancel": layered(2000, 2, 2, [3] * 4, [1, -1] * 2),
    "4 layers that cancel, K = 4": layered(4000, 4, 2.5, [8] * 4, [1, -1] * 2),
    "50 thin layers": layered(2000, 2, 2, [0.3] * 50, [1] * 50),
    "50 thin layers, K = 3": layered(3000, 3, 2, [0.3] * 50, [1] * 50),
    "50 thin layers that cancel": layered(5000, 2, 2.5, [0.3] * 50, [1, -1] * 25),
    "1 layer among 4 idle": layered(2000, 2, 2, [5] * 5, [1, 0, 0, 0, 0]),
    "1 layer among 9 idle, K = 3": layered(3000, 3, 1.5, [6] * 10, [0] * 9 + [1]),
    "6 layers that halve 4 blocks in 3 ways": crossed(4000, 1.8, 4),
}
DYNAMIC = {
    "10 steps at 0.8": dynamic(2000, 2, 2, 4, 10, 0.8),
    "10 steps at 0.8, fainter": dynamic(5000, 2, 1.5, 4, 10, 0.8),
    "10 steps at 0.8, K = 3": dynamic(1500, 3, 2, 5, 10, 0.8),
    "8 steps at 0.9, K = 4": dynamic(2000, 4, 2.5, 5, 8, 0.9),
    "5 steps at 0.5": dynamic(3000, 2, 1.5, 6, 5, 0.5),
    "20 steps at 0.5": dynamic(1000, 2, 2.5, 6, 20, 0.5),
    "15 steps at 0.7, K = 3": dynamic(1500, 3, 2, 6, 15, 0.7),
    "5 steps at 0.95": dynamic(2000, 2, 2, 3, 5, 0.95),
    "30 steps at 0.95": dynamic(1000, 2, 2, 2, 30, 0.95),
    "30 steps at 0.99": dynamic(1000, 2, 2.5, 1, 30, 0.99),
    "12 steps at 0.99, K = 3": dynamic(3000, 3, 1.5, 2, 12, 0.99),
    "10 steps at 0.8, disassortative": dynamic(2000, 2, 2, 4, 10, 0.8, -1),
    "10 steps at 0.9, disassortative, K = 3": dynamic(1500, 3, 2, 6, 10, 0.9, -1),
}
CASES = LAYERED | DYNAMIC
