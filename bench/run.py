"""Time sbmkit beside its peers, on one thread unless a row says otherwise, and rank the gaps."""

import importlib
import os
from pathlib import Path

from harness import parse_arguments, print_versions

TOPICS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= scale or unit == "ns":
            return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def cells(row):
    if row.peer_seconds is None:
        peer, ratio = f"{row.peer}: missing" if row.peer else "", ""
    else:
        peer, ratio = f"{row.peer}, {duration(row.peer_seconds)}", f"{float(f'{row.ratio:.3g}'):g}"
    target = "" if row.target is None else f"{row.target:.3g}"
    peak = "" if row.peak_mb is None else f"{row.peak_mb:.0f}"
    return [row.case, row.interface, duration(row.seconds), peer, ratio, target, peak, row.note]


def load_what_a_fit_imports():
    """So that no row pays for it. The topic `startup` times it."""
    import sbmkit as sk

    sk.fit(sk.SBM.planted([20, 20], p_in=0.4, p_out=0.1).sample(seed=1), seed=1, threads=1)


def main():
    topics, peers = parse_arguments(__doc__, TOPICS)
    for library in ("OMP", "OPENBLAS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    print_versions(peers)
    load_what_a_fit_imports()

    rows = []
    for topic in topics:
        print(f"\n### {topic.capitalize()}\n")
        print("| Case | Through | sbmkit | Beside | Ratio | Target | Peak MB | Note |")
        print("|---|---|---|---|---|---|---|---|")
        for row in importlib.import_module(f"bench_{topic}").run(peers):
            print(f"| {' | '.join(cells(row))} |", flush=True)
            rows.append(row)

    gaps = [row for row in rows if row.ratio and row.target and row.ratio < row.target]
    print("\n### Short of target, worst first\n" if gaps else "\nNo row is short of its target.")
    for row in sorted(gaps, key=lambda row: row.ratio / row.target):
        print(f"- {row.case} ({row.interface}): {row.ratio:.3g} of {row.target:.3g}")
    if missing := sorted({row.peer for row in rows if row.peer and row.peer_seconds is None}):
        print(f"\nMissing peers: {', '.join(missing)}")


if __name__ == "__main__":
    main()
