"""Whether `fit` finds the blocks that are there."""

import networkx
import numpy as np

import sbmkit as sk
from networks import FIRST_SEED, by_degrees, infomap, lfr, planted, real_networks
from planted import draw, same_block, shuffled

SEEDS = range(FIRST_SEED, FIRST_SEED + 20)
CLEAR = {
    "n = 2,000, 4 blocks": planted([500] * 4, 16),
    "n = 20,000, 10 blocks": planted([2000] * 10, 20),
    "n = 100,000, 20 blocks": planted([5000] * 20, 20),
    "n = 3,000, disassortative": by_degrees(3000, 3, 1, 20),
    "sizes 100 to 2,000": sk.SBM.planted([100, 250, 600, 1200, 2000], p_in=0.08, p_out=0.003),
    "n = 20,000, 100 blocks": planted([200] * 100, 20),
    "100 blocks of 50": planted([50] * 100, 16),
    "30 disjoint 5-cliques": sk.SBM.planted([5] * 30, p_in=1, p_out=0),
    "two blocks of 100, p = 0.9 and 0.7": sk.SBM.planted([100, 100], p_in=0.9, p_out=0.7),
    "two of 250 among 9,500 isolated nodes": sk.SBM(
        [250, 250, 9500], [[0.06, 0.01, 0], [0.01, 0.06, 0], [0, 0, 0]]
    ),
}


def lfr_rows(_peers):
    for n, count in (1000, 5), (5000, 3), (20_000, 1), (100_000, 1):
        for mixing in 0.1, 0.3, 0.5, 0.6, 0.7:
            ours, theirs, certainty, right = np.transpose(
                [_on_lfr(*lfr(n, mixing, seed), seed) for seed in SEEDS[:count]]
            )
            means = (f"{values.mean():z.3f}" for values in (ours, theirs, certainty, right))
            yield f"{n:,}", mixing, count, f"{ours.min():z.3f}", *means


def _on_lfr(graph, truth, seed):
    result = sk.fit(graph, seed=seed)
    scores = (sk.metrics.ami(labels, truth) for labels in (result.labels, infomap(graph)[1]))
    return *scores, result.certainty.mean(), same_block(result.labels, truth).mean()


def clear_rows(_peers):
    cases = {name: lambda seed, model=model: draw(model, seed) for name, model in CLEAR.items()}
    for count, size in (200, 6), (1000, 4), (30, 5), (200, 3):
        edges = np.array(networkx.ring_of_cliques(count, size).edges)
        cases[f"ring of {count:,} {size}-cliques"] = lambda seed, edges=edges, size=size: shuffled(
            edges, np.arange(edges.max() + 1) // size, seed
        )
    for name, make in cases.items():
        outcomes = []
        for seed in SEEDS[:10]:
            graph, truth = make(seed)
            result = sk.fit(graph, seed=seed)
            of_truth = sk.description_length(graph, truth, score=result.score)
            right = same_block(result.labels, truth)
            counted, scored = (
                result.n_blocks == truth.max() + 1,
                result.description_length <= of_truth + 1e-6,
            )
            outcomes.append((counted, scored, right.all(), right.mean(), result.certainty.mean()))
        *counts, right, certainty = np.sum(outcomes, axis=0)
        yield name, *map(int, counts), f"{right / 10:.3f}", f"{certainty / 10:.3f}"


def near_threshold_models():
    for n_blocks, ratio in [(2, 1.5), (2, 2), (3, 2), (4, 2), (8, 1.5), (20, 1.6)]:
        for sign, kind in [(1, "assortative"), (-1, "disassortative")][: 1 + (n_blocks < 4)]:
            gap = sign * np.sqrt(10 * ratio)
            model = by_degrees(10_000, n_blocks, 10 + (n_blocks - 1) * gap, 10 - gap)
            yield f"n = 10,000, {n_blocks} blocks, ratio {ratio}, {kind}", model, "bp"
    contrast = 2 * np.sqrt(2.5 * 0.25 * 0.75 / 500)
    model = sk.SBM.modular([250, 250], density=0.25, contrast=contrast)
    yield "n = 500, density 0.25, ratio 2.5", model, "mcmc"


def near_threshold_rows(_peers):
    for name, model, method in near_threshold_models():
        passed, ours, informed, certainty, near_08 = 0, [], [], [], []
        for seed in SEEDS:
            graph, truth = draw(model, seed)
            result, known = (
                sk.fit(graph, seed=seed),
                sk.infer(graph, model, method=method, seed=seed),
            )
            correct = same_block(result.labels, truth)
            ours.append(correct.mean())
            informed.append(same_block(known.labels, truth).mean())
            certainty.append(result.certainty.mean())
            near_08.extend(correct[abs(result.certainty - 0.8) < 0.05])
            found = result.structured and result.n_blocks == model.n_blocks
            passed += found and ours[-1] >= informed[-1] - 0.02
        yield name, passed, *(f"{np.mean(x):.3f}" for x in (ours, informed, certainty, near_08))


def told_rows(_peers):
    inside = np.kron(np.eye(2), [[7, 3], [3, 7]])
    model = sk.SBM([2500] * 4, np.where(inside, inside, 0.05) / 2500)
    for n_triangles in 0, 1000:
        accuracies = []
        for seed in SEEDS[:10]:
            graph, truth = draw(model, seed)
            graph = _with_closed_paths(graph, n_triangles, seed)
            fits = (sk.fit(graph, n_blocks=count, seed=seed) for count in (None, 4))
            accuracies.append([same_block(fit.labels, truth).mean() for fit in fits])
        yield n_triangles, *(f"{x.min():.3f} to {x.max():.3f}" for x in np.transpose(accuracies))


def _with_closed_paths(graph, count, seed):
    random, network = np.random.default_rng(seed), graph.to_igraph()
    middles = random.choice(np.flatnonzero(graph.degrees > 1), count)
    chords = [random.choice(network.neighbors(node), 2, replace=False) for node in middles]
    return sk.Graph(np.vstack([graph.edges, *chords]), graph.n_nodes)


def length_rows(peers):
    for name, graph in real_networks(peers.data).items():
        fits = [sk.fit(graph, seed=seed) for seed in SEEDS[:3]]
        lengths, counts = zip(
            *((fit.description_length, fit.n_blocks) for fit in fits), strict=True
        )
        plain = sk.fit(graph, degree_corrected=False, seed=SEEDS[0])
        yield (
            name,
            f"{min(lengths):,.0f} to {max(lengths):,.0f}",
            f"{min(counts)} to {max(counts)}",
            f"{plain.log_joint:,.1f}",
        )


def challenge_rows(peers):
    for path in sorted(peers.data.glob("challenge/*_nodes.tsv")) if peers.data else ():
        truth = np.loadtxt(path.with_stem(f"{path.stem}_truePartition"), dtype=int)[:, 1] - 1
        for directed in False, True:
            graph = sk.Graph(np.loadtxt(path, dtype=int)[:, :2] - 1, len(truth), directed=directed)
            fits = [sk.fit(graph, seed=seed) for seed in SEEDS[:3]]
            scores = [_pairwise_f1(fit.labels, truth) for fit in fits]
            counts = ", ".join(map(str, sorted({fit.n_blocks for fit in fits})))
            name = path.stem + ", directed" * directed
            yield name, len(set(truth)), counts, f"{min(scores):.3f} to {max(scores):.3f}"


def _pairwise_f1(labels, truth):
    def pairs(keys):
        sizes = np.bincount(keys)
        return sizes @ (sizes - 1)

    return 2 * pairs(labels * (truth.max() + 1) + truth) / (pairs(labels) + pairs(truth))


TABLES = {
    "lfr": (
        "LFR: nodes | μ | Graphs | Worst AMI | Mean AMI | Infomap | Certainty | Right",
        lfr_rows,
    ),
    "planted": (
        "Planted, 10 graphs | Right K | Scores at least the planted | Exact | Right | Certainty",
        clear_rows,
    ),
    "threshold": (
        "Weak, 20 graphs | Passed | Accuracy | Given the model | Certainty | Right at 0.8",
        near_threshold_rows,
    ),
    "told": ("Four weak blocks in two: triangles closed | Accuracy | With n_blocks=4", told_rows),
    "lengths": (
        "Network | Description length, 3 seeds | Blocks | The paper's log p(A, e given K)",
        length_rows,
    ),
    "challenge": ("Graph Challenge | True K | K, 3 seeds | Pairwise F1", challenge_rows),
}
