"""How often `fit`, with default settings, gets it right: real, planted, faint and random graphs."""

import argparse
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import sbmkit as sk
from networks import by_degrees, draw, planted, real_networks

# The highest log p(A, e | K) that slow simulated annealing reached.
ANNEALED = {
    "karate.txt": -197.616,
    "soc-dolphins.mtx": -515.644,
    "football.gml": -1483.730,
    "polbooks.gml": -1240.013,
    "polblogs.gml": -49572.13,
    "email-Eu-core.txt": -45039.83,
}
CLEAR = {
    "n = 2,000, 4 blocks": planted([500] * 4, 16),
    "n = 20,000, 10 blocks": planted([2000] * 10, 20),
    "n = 100,000, 20 blocks": planted([5000] * 20, 20),
    "n = 3,000, disassortative": by_degrees(3000, 3, 1, 20),
    "n = 3,000, core and periphery": sk.SBM([300, 2700], [[0.08, 0.01], [0.01, 0.002]]),
    "sizes 100 to 2,000": sk.SBM.planted([100, 250, 600, 1200, 2000], p_in=0.08, p_out=0.003),
    "n = 20,000, 100 blocks": planted([200] * 100, 20),
}
RANDOM = [(30, 3, 1000), (30, 15, 1000), (100, 2, 500), (100, 50, 500), (500, 125, 200)]
RANDOM += [(2000, 10, 200), (2000, 500, 20), (10_000, 10, 100), (100_000, 5, 20)]


def faint_models():
    for n_blocks, ratio in [(2, 1.5), (2, 2), (3, 2), (4, 2), (8, 1.5), (20, 1.6)]:
        for sign, kind in [(1, "assortative"), (-1, "disassortative")][: 1 + (n_blocks < 4)]:
            gap = sign * np.sqrt(10 * ratio)
            model = by_degrees(10_000, n_blocks, 10 + (n_blocks - 1) * gap, 10 - gap)
            yield f"n = 10,000, {n_blocks} blocks, ratio {ratio}, {kind}", model, "bp"
    contrast = 2 * np.sqrt(2.5 * 0.25 * 0.75 / 500)
    model = sk.SBM.modular([250, 250], density=0.25, contrast=contrast)
    yield "n = 500, density 0.25, ratio 2.5", model, "mcmc"


def right(labels, truth):
    size = max(labels.max(), truth.max()) + 1
    shared = np.zeros((size, size))
    np.add.at(shared, (labels, truth), 1)
    return linear_sum_assignment(-shared)[1][labels] == truth


def real_rows(networks):
    for name in filter(networks.__contains__, ANNEALED):
        scores = np.array([sk.fit(networks[name], seed=seed).log_joint for seed in range(10)])
        reached = (scores > ANNEALED[name] - 0.01).sum()
        yield name, f"{ANNEALED[name]:.2f}", f"{scores.min():.2f} to {scores.max():.2f}", reached


def clear_rows():
    for name, model in CLEAR.items():
        counted = scored = 0
        for seed in range(10):
            graph, truth = draw(model, seed)
            result = sk.fit(graph, seed=seed)
            counted += result.n_blocks == model.n_blocks
            scored += result.log_joint >= sk.log_joint(graph, truth) - 1e-6
        yield name, counted, scored


def faint_rows():
    for name, model, method in faint_models():
        passed, ours, informed, near_08 = 0, [], [], []
        for seed in range(20):
            graph, truth = draw(model, seed)
            result = sk.fit(graph, seed=seed)
            correct = right(result.labels, truth)
            ours.append(correct.mean())
            informed.append(
                right(sk.infer(graph, model, method=method, seed=seed).labels, truth).mean()
            )
            near_08.extend(correct[abs(result.certainty - 0.8) < 0.05])
            found = result.structured and result.n_blocks == model.n_blocks
            passed += found and ours[-1] >= informed[-1] - 0.02
        yield name, passed, *(f"{np.mean(values):.3f}" for values in (ours, informed, near_08))


def random_rows():
    for n, degree, count in RANDOM:
        fits = (sk.fit(sk.SBM([n], [[degree / n]]).sample(seed=s), seed=s) for s in range(count))
        yield (
            f"{n:,}",
            degree,
            f"{count:,}",
            sum(fit.structured or fit.n_blocks > 1 for fit in fits),
        )


def print_table(header, rows):
    print(f"\n| {header} |\n|{'---|' * (header.count(' | ') + 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder of real networks")
    networks = real_networks(parser.parse_args().data)
    print_table(
        "Network | Slow annealing | sbmkit, 10 seeds | As high or higher", real_rows(networks)
    )
    print_table("Planted, 10 graphs | Right K | Scores at least the planted", clear_rows())
    print_table(
        "Faint, 20 graphs | Passed | Accuracy | Knowing the model | Right at 0.8", faint_rows()
    )
    print_table("Random: nodes | Mean degree | Graphs | False alarms", random_rows())
    if blogs := networks.get("polblogs.gml"):
        core = blogs.to_igraph().connected_components().giant()
        fits = (sk.fit(core, n_blocks=2, degree_corrected=True, seed=seed) for seed in range(10))
        worst = min(right(fit.mode, np.array(core.vs["value"], int)).mean() for fit in fits)
        print(f"\nDegree-corrected, polblogs' largest component: at least {worst:.1%} right.")


if __name__ == "__main__":
    main()
