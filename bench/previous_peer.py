"""Run by a Python that has sbmkit 0.2.0: fits a saved graph and prints JSON."""

import json
import sys

import numpy as np

import sbmkit as sk
from harness import best_time


def main(_job, path):
    saved, results = np.load(path), []
    graphs = [sk.Graph(saved["edges"], int(saved["n_nodes"])) for _ in range(3)]
    seconds = best_time(lambda: results.append(sk.fit(graphs.pop(), seed=1, threads=1)), repeats=3)
    print(json.dumps([seconds, [results[0].labels.tolist()]]))


if __name__ == "__main__":
    main(*sys.argv[1:])
