"""Whether `fit` finds the blocks that only directions, weights or one side show."""

import numpy as np
import pandas

import sbmkit as sk
import weighted
from kinds import (
    by_counts,
    by_direction,
    by_side,
    by_weight,
    heavy_arcs,
    heavy_sides,
    league,
    own_leanings,
)
from networks import FIRST_SEED, planted

WEAK = [
    (by_direction, 1000, 30, (0.8, 0.5, 0.4)),
    (by_weight, 1000, 30, (1, 0.6, 0.5)),
    (by_counts, 1000, 30, (0.5, 0.4)),
    (by_weight, 200, 200, (1, 0.3)),
    (by_side, 1000, 8, (0.8, 0.5, 0.4)),
]
RANDOM = [(30, 4), (30, 30), (100, 6), (600, 10)]
UNEVEN = [(25, 25, 40), (70, 7, 40), (250, 250, 10), (1200, 5, 20), (10_000, 12, 2)]
GROUPS = [(150, 150, 3, 2), (500, 60, 4, 3), (2000, 25, 3, 8)]


def _fits(draw, count, *settings):
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        graph, truth = draw(*settings, np.random.default_rng(seed))
        yield sk.fit(graph, seed=seed), truth


def weak_rows(_peers):
    for draw, n, degree, contrasts in WEAK:
        for contrast in contrasts:
            counted, scores = 0, []
            for result, truth in _fits(draw, 5, n, degree, contrast):
                first = np.full(n, True) if result.graph.sides is None else result.graph.sides == 0
                counted += result.n_blocks == truth.max() + 1
                scores.append(sk.metrics.ami(result.labels[first], truth[first]))
            yield draw.__name__, f"{n:,}", degree, contrast, counted, f"{np.mean(scores):z.3f}"


def alarm_rows(_peers):
    for draw in (
        by_direction,
        heavy_arcs,
        by_weight,
        by_counts,
        by_side,
        heavy_sides,
        own_leanings,
        league,
    ):
        fits = (_fits(draw, 100, n, degree, 0) for n, degree in RANDOM)
        yield draw.__name__, *(sum(result.structured for result, _ in each) for each in fits)


def strength_alarm_rows(_peers):
    for draw in weighted.DRAWS:
        fits = (_fits(draw, count, n, degree, 1, 1) for n, degree, count in UNEVEN)
        yield draw.__name__, *(sum(result.structured for result, _ in each) for each in fits)


def strength_rows(_peers):
    for draw in weighted.DRAWS:
        fits = ([sk.metrics.ami(r.labels, t) for r, t in _fits(draw, 3, *case)] for case in GROUPS)
        yield draw.__name__, *(f"{np.mean(scores):.3f}" for scores in fits)


def idle_rows(_peers):
    for size, degree, inside in (25, 12, 0.5), (60, 16, 0.42), (200, 12, 0.45):
        model, scores = planted([size] * 8, degree, inside), []
        for seed in range(FIRST_SEED, FIRST_SEED + 10):
            random, edges, n = np.random.default_rng(seed), model.sample(seed=seed).edges, 8 * size
            arcs = np.where(random.random((len(edges), 1)) < 0.5, edges, edges[:, ::-1])
            arcs = np.vstack([arcs, arcs[random.random(len(arcs)) < 0.3, ::-1]])
            levels = random.lognormal(0, 0.8, n)[edges].prod(axis=1)
            graphs = (
                sk.Graph(edges, n),
                sk.Graph(arcs, n, directed=True),
                sk.Graph(edges, n, weights=levels * random.lognormal(size=len(edges))),
                sk.Graph(edges, n, weights=1 + random.poisson(2 * levels)),
            )
            scores.append(
                [sk.metrics.ami(sk.fit(g, seed=seed).labels, model.labels) for g in graphs]
            )
        losses = np.array(scores)[:, :1] - np.array(scores)[:, 1:]
        each = (f"{loss.mean():z.3f} ({loss.max():z.3f})" for loss in losses.T)
        yield f"{n:,}", f"{np.mean(scores, axis=0)[0]:.3f}", *each


def _surveys(folder):
    ties, lawyers = (pandas.read_csv(folder / f"lazega_{part}.csv") for part in ("edges", "nodes"))
    for layer, rows in ties.groupby("layer"):
        groups = lawyers["status"] + lawyers["office"] + lawyers["practice"]
        yield f"Lazega, {layer}", rows[["source", "target"]].to_numpy() - 1, groups.tolist()
    factions = (folder / "sampson_factions.txt").read_text().split()
    yield "Sampson", np.argwhere(np.loadtxt(folder / "sampson_liking.txt")), factions


def survey_rows(peers):
    for name, arcs, groups in _surveys(peers.data / "surveys") if peers.data else ():
        graphs = (sk.Graph(arcs, len(groups), directed=directed) for directed in (True, False))
        seeds = range(FIRST_SEED, FIRST_SEED + 10)
        scores = ([sk.metrics.ami(sk.fit(g, seed=s).labels, groups) for s in seeds] for g in graphs)
        yield (
            name,
            *(f"{np.mean(each):.3f} ({min(each):.2f} to {max(each):.2f})" for each in scores),
        )


TABLES = {
    "strength-alarms": (
        " | ".join(["False alarms", *(f"n = {n}, degree {k}, of {c}" for n, k, c in UNEVEN)]),
        strength_alarm_rows,
    ),
    "strengths": (
        " | ".join(["AMI", *(f"n = {n}, degree {k}, K = {b}, ratio {r}" for n, k, b, r in GROUPS)]),
        strength_rows,
    ),
    "idle": ("Nodes | AMI | Lost to directions (at most) | To real weights | To counts", idle_rows),
    "directions": ("AMI, 10 seeds | Directed | Undirected", survey_rows),
    "kinds": ("Blocks, 5 graphs | Nodes | Degree | Contrast | Right K | AMI", weak_rows),
    "kind-alarms": (
        " | ".join(["False alarms in 100", *(f"n = {n}, degree {k}" for n, k in RANDOM)]),
        alarm_rows,
    ),
}
