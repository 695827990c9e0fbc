"""What each stage of the search is worth: the nats lost, and the time taken, without it."""

import time

import numpy as np

import sbmkit as sk
from harness import parse_arguments, print_table
from networks import FIRST_SEED, by_degrees, lfr, planted, real_networks
from planted import draw
from sbmkit import _core
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.problem import Problem, Score

WITHOUT = {
    "the spectral start": {"most_clusters": 0},
    "the community start": {"community_sweeps": 0},
    "annealing": {"annealing_sweeps": 0},
    "stopping at clear blocks": {"clear_share": 0},
    "hurried merges": {"hurried_merges": 2**30},
    "cuts along inner edges": {"hints": 0b1110},
    "cuts along profiles": {"hints": 0b1101},
    "cuts along degree": {"hints": 0b1011},
    "cuts around a node": {"hints": 0b0111},
    "splits at a loss": {"split_slack": 0},
    "merges at a loss": {"merge_slack": 0},
    "dissolving": {"misfit_ratio": 0},
    "reheating": {"temperature": 0},
    "kicks": {"kick_budget": 0},
    "levels": {"nested": False},
}


def search(graph, score, nested=True, **changes):
    """The mean score and seconds of six seeds."""
    plan, start = _core.fit.Plan(), time.process_time()
    for name, value in changes.items():
        setattr(plan, name, value)
    problems = (Problem(graph, score, FIRST_SEED + run, nested=nested) for run in range(6))
    found = [modes.search(p, modes.any_count(p), effort=1, plan=plan)[0] for p in problems]
    return np.mean([mode.log_joint for mode in found]), (time.process_time() - start) / 6


def main():
    real = real_networks(parse_arguments(__doc__, [])[1].data)
    graphs = {
        name: real[name] for name in ("polbooks", "polblogs", "cora", "lastfm") if name in real
    }
    graphs["LFR 0.7"] = lfr(5000, 0.7)[0]
    graphs["disassortative"] = draw(by_degrees(3000, 3, 1, 20))[0]
    graphs["10 blocks"] = draw(planted([2000] * 10, 20))[0]
    graphs["30 weak blocks"] = draw(planted([500] * 30, 12, 0.5))[0]
    cases = {name: (graph, Score("learnt")) for name, graph in graphs.items()}
    tiers = sk.SBM([300, 2700], [[0.03, 0.01], [0.01, 0.003]])
    cases["tiers, the paper's score"] = draw(tiers)[0], Score()
    whole = [search(*case) for case in cases.values()]

    def row(name):
        found = (search(*case, **WITHOUT[name]) for case in cases.values())
        pairs = zip(whole, found, strict=True)
        return name, *(f"{a[0] - b[0]:z,.0f}; {b[1] / a[1]:.1f}x" for a, b in pairs)

    print_table(" | ".join(["Without", *cases]), map(row, WITHOUT))


if __name__ == "__main__":
    main()
