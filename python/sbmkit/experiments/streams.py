"""Each instance's random numbers, which depend on nothing but its model, noise and number."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit._arguments import whole_number, whole_numbers
from sbmkit.stack_models import DynamicSBM, Model, StackModel, graph_models


def instance_seeds(
    model: Model, instances: ArrayLike, *, seed: int, noise: int = 0
) -> NDArray[np.uint64]:
    """For each of these instance numbers, the seed with which `model.sample` draws its graph in a
    sweep with this `seed`, before any noise."""
    parts = graph_models(model, may_be_directed=True)
    seed, noise = whole_number(seed, "seed", most=2**64 - 1), whole_number(noise, "noise")
    key = hashlib.blake2b(f"{seed} {noise} {model.sizes.tolist()}".encode(), digest_size=8)
    for part in parts:
        # In single precision, a contrast of 0.3 and one of 0.1 + 0.2 are the same point.
        key.update(np.abs(part.probabilities).astype("<f4").tobytes())
        key.update(b"directed" * part.directed)
    if isinstance(model, StackModel):
        key.update(f"{model.n_graphs} {model._noun}".encode())
    if isinstance(model, DynamicSBM):
        key.update(f"{model.persistence:.6g}".encode())
    numbers = np.atleast_1d(whole_numbers(instances, "instances")).astype(np.uint64)
    # SplitMix64 (Steele, Lea and Flood) is a bijection, so no two instances share a seed.
    words = numbers * np.uint64(0x9E3779B97F4A7C15) + np.frombuffer(key.digest(), "<u8")
    words = (words ^ (words >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> 27)) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> 31)


def side_seed(instance_seed: int, purpose: str) -> int:
    """A seed for another use, which tells nothing of the graph's or of other purposes' seeds."""
    digest = hashlib.blake2b(f"{purpose} {instance_seed}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")
