"""Running a few instances of one point. This is all that a thread or a cluster's worker does."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import sbmkit
from sbmkit import metrics, theory
from sbmkit._arguments import Floats, Integers
from sbmkit._executors import Stop
from sbmkit._text import printable
from sbmkit.experiments.grid import Point
from sbmkit.experiments.method import SCORES, Method
from sbmkit.experiments.sampler_instances import run_instances
from sbmkit.experiments.streams import instance_seeds, side_seed
from sbmkit.graph import Graph
from sbmkit.stack_models import StackModel, planted_labels
from sbmkit.theory.likelihood import llr_under

_LONGEST_ERROR = 500


@dataclass(frozen=True)
class Chunk:
    place: int
    """Of the point, in the grid."""
    point: Point
    instances: Integers
    method: Method
    seed: int


@dataclass(frozen=True)
class Outcome:
    scores: Floats
    """A row for each of the method's measures, with NaN for the instances that failed."""
    errors: dict[int, str]
    """By instance."""
    seconds: float


def run_chunk(chunk: Chunk, stop: Stop = lambda _: None) -> Outcome:
    """`stop` is called often, and ends the work by raising something that is no Exception."""
    started, point = time.perf_counter(), chunk.point
    seeds = instance_seeds(point.model, chunk.instances, seed=chunk.seed, noise=point.edits)
    scores, errors = np.full((len(chunk.method.measures), len(seeds)), np.nan), {}
    score = scorer(point, chunk.method, stop)
    batch = len(seeds) if chunk.method.is_sampler else 1
    parts = [slice(first, first + batch) for first in reversed(range(0, len(seeds), batch))]
    while parts:
        part = parts.pop()
        stop(0)
        try:
            scores[:, part] = score(seeds[part])
        except (Exception, SystemExit) as error:
            if part.stop - part.start == 1:
                errors[int(chunk.instances[part.start])] = _describe(error)
            else:  # An instance must not fail because of the company that it is in.
                parts = [slice(first, first + 1) for first in range(len(seeds))]
    return Outcome(scores, errors, time.perf_counter() - started)


def scorer(
    point: Point, method: Method, stop: Stop | None = None
) -> Callable[[NDArray[np.uint64]], Floats]:
    """A function that gives a row for each of the method's measures, and a column for each seed."""
    if method.is_sampler:
        return partial(_score_by_sampler, point, method, stop)
    if isinstance(point.model, StackModel):
        return lambda seeds: np.transpose(
            [_score_stack(point.model, method, seed) for seed in seeds.tolist()]
        )
    llr_of = llr_under(point.noisy_model, point.model.labels)
    return lambda seeds: np.transpose(
        [_score(point, method, llr_of, seed) for seed in seeds.tolist()]
    )


def _score_by_sampler(
    point: Point, method: Method, stop: Stop | None, seeds: NDArray[np.uint64]
) -> Floats:
    found = run_instances(
        point.model,
        seeds,
        edits=point.edits,
        add_probability=point.add,
        start=method.start,
        stop=stop,
        **method.options,
    )
    if np.isnan(found["rnmi"]).any():
        raise ValueError("the sampler found no partition that the model allows")
    return np.array([found[name] for name in SCORES])


def _score(
    point: Point, method: Method, llr_of: Callable[[Graph], float], seed: int
) -> tuple[float, ...]:
    graph, planted = point.model.sample(seed=seed), point.model.labels
    if point.edits:
        graph = theory.perturb(graph, point.edits, add=point.add, seed=seed ^ (2**64 - 1))
    llr = llr_of(graph)
    # A function learns the planted start from the order of the nodes; a built-in method is told.
    if method.function is None or method.start == "blind":
        graph, planted = _shuffled(graph, planted, side_seed(seed, "order"))
    found, *verdict = method.run(graph, point.noisy_model, _method_seed(seed), planted)
    scores = metrics.compare(planted, found)
    return scores["rnmi"], scores["overlap"], llr, *verdict


def _score_stack(model: StackModel, method: Method, seed: int) -> tuple[float, ...]:
    """Of "fit", over all nodes at all steps, with one matching of the blocks. L is left out."""
    drawn = model.sample(seed=seed)
    planted = planted_labels(model, drawn)
    places = _random_places(model.n_nodes, side_seed(seed, "order"))
    stack = drawn._with_graphs({key: _moved(graph, places) for key, graph in drawn.items()})
    found, structured = np.zeros_like(planted), False
    if stack.n_edges:
        result = sbmkit.fit(stack, seed=_method_seed(seed), threads=1, **method.options)
        # A dynamic fit names its nodes (node, step). One that it lacks joins the largest block.
        found[:], structured = np.bincount(result.labels).argmax(), result.structured
        found.T[*np.atleast_2d(np.transpose(list(result.graph.names)))] = result.labels
    scores = metrics.compare(planted.ravel(), found[..., places].ravel())
    return scores["rnmi"], scores["overlap"], np.nan, structured, len(np.unique(found))


def _method_seed(seed: int) -> int:
    """Many libraries take no more than 31 bits of seed."""
    return side_seed(seed, "method") >> 33


def _shuffled(graph: Graph, labels: Integers, seed: int) -> tuple[Graph, Integers]:
    places, moved = _random_places(graph.n_nodes, seed), np.empty_like(labels)
    moved[places] = labels
    return _moved(graph, places), moved


def _random_places(n_nodes: int, seed: int) -> NDArray[np.int32]:
    # Raw words, unlike NumPy's shuffles, are promised to stay the same between its versions.
    return np.argsort(np.random.PCG64(seed).random_raw(n_nodes)).astype(np.int32)


def _moved(graph: Graph, places: NDArray[np.int32]) -> Graph:
    return Graph(places.take(graph.edges), graph.n_nodes, directed=graph.directed)


def _describe(error: BaseException) -> str:
    """The exception, and the line of the user's function that it came from."""
    summary = traceback.format_exception_only(error)[0].strip()[:_LONGEST_ERROR]
    for frame in traceback.extract_tb(error.__traceback__):
        if not (file := Path(frame.filename)).is_relative_to(Path(__file__).parents[1]):
            return printable(f"{summary} ({file.name}, line {frame.lineno})")
    return printable(summary)
