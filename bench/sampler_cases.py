"""The graphs and command lines that the sampler's benchmarks share."""

import shutil

import numpy as np

import sbmkit as sk
from harness import run_process

REFERENCE = "sbm_canonical_mcmc"


def planted(n, q, p_in, p_out):
    return sk.SBM.planted([n // q] * q, p_in=p_in, p_out=p_out)


def uneven(model):
    """The model with each probability moved by up to 5%, so that no two are equal."""
    factors = np.triu(np.random.default_rng(1).uniform(0.95, 1.05, model.probabilities.shape))
    return sk.SBM(model.sizes, model.probabilities * (factors + np.triu(factors, 1).T))


def write_graph(model, path):
    graph = model.sample(seed=1)
    path.write_text("".join(f"{low} {high}\n" for low, high in graph.edges.tolist()))
    return graph


def model_flags(model, path):
    matrix = model.probabilities
    flags = ["-e", path, "-n", *model.sizes, "-d", 1]
    if len(np.unique(matrix)) == 2:
        return [*flags, "-u", "-P", matrix[0, 0], matrix[0, 1]]
    return [*flags, "-P", *matrix.ravel()]


def sampling(frequency):
    """The flags for a number of proposals, sampled `frequency` apart."""
    return lambda proposals: ["-b", 0, "-f", frequency, "-t", max(1, proposals // frequency)]


def run_ours(flags):
    return run_process([shutil.which("sbm-mcmc"), *flags], repeats=3)


def time_reference(peers, flags, lengths, proposals):
    """The reference's seconds to load, and for each proposal; None if it is missing."""
    if peers.reference is None:
        return None
    load = run_process([peers.reference, *flags, "-b", 0, "-f", 1, "-t", 1]).seconds
    whole = run_process([peers.reference, *flags, *lengths(proposals)]).seconds
    return load, (whole - load) / proposals
