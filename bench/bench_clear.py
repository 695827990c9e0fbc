"""`fit` on 200 clear blocks, where PLM is as accurate and is the quickest peer."""

import sbmkit as sk
from harness import Row
from networks import FIRST_SEED, planted, plm, quality, timed
from planted import draw


def run(peers):
    for seed in range(FIRST_SEED, FIRST_SEED + 3):
        graph, truth = draw(planted([300] * 200, 24), seed)
        (seconds, result), (theirs, labels) = timed(sk.fit, graph), plm(graph)
        note = f"{quality(result.labels, truth)}; theirs {quality(labels, truth)}"
        yield Row(
            f"n = 60,000, 200 blocks, seed {seed}", "Python", seconds, "PLM", theirs, 1, note=note
        )
