"""Hold the Leiden algorithm against the limit: python leiden_against_the_limit.py [INSTANCES]

Both methods see the same graphs. The sampler knows the model, so above the threshold its curve is
about the best that any method can do, and the gap is what Leiden leaves undetected.
"""

import random
import sys

import sbmkit as sk


def leiden(graph, model, seed):
    random.seed(seed)  # igraph draws from Python's generator.
    return graph.to_igraph().community_leiden("modularity", n_iterations=4).membership


def main(instances=100):
    experiment = {
        "sizes": [100, 100],
        "density": 0.1,
        "contrast": [step / 100 for step in range(13)],
        "instances": int(instances),
        "seed": 1,
    }
    best = sk.sweep(**experiment, method="mcmc")
    tested = sk.sweep(**experiment, method=leiden)

    print(f"The threshold is at contrast {float(best.threshold_contrast):.3f}.")
    print("contrast  sampler  Leiden")
    for row in zip(best.contrast, best.rnmi_mean, tested.rnmi_mean, strict=True):
        print("{:8.2f}  {:7.3f}  {:6.3f}".format(*map(float, row)))

    ax = sk.plot.transition(best, label="sampler that knows the model")
    sk.plot.transition(tested, label="Leiden", ax=ax)
    ax.figure.savefig("leiden.png", dpi=150)


if __name__ == "__main__":
    main(*sys.argv[1:])
