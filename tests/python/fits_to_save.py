"""Small fits for the tests of saving.

As a script, it writes the files in saved_fits/ for the present format version. The files of a
version that has been released are never written again: every later release must open them.
"""

import json
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from functools import cache
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

import sbmkit as sk

FOLDER = Path(__file__).with_name("saved_fits")
QUICK = {"seed": 1, "threads": 1, "runs": 2, "sweeps": 10}
PARIS = ZoneInfo("Europe/Paris")
NAMES = [
    *(-7, 2**64 + 1, -(10**30), 2.5, float("nan"), float("-inf"), None, True, 1 + 2j),
    *("", "a\0", "Zoë 東京 🙂", "\udc80", b"\0\xff\0", (), ("a", (3, None)), frozenset({8})),
    *(np.int8(9), np.uint64(2**64 - 1), np.float32(0.1), np.float16(0.3), np.False_),
    *(np.str_("b"), np.bytes_(b"c"), np.datetime64("2020-03"), np.timedelta64(35, "ms")),
    *(date(1, 1, 1), time(1, 2, 3, 4), timedelta(-1, 2, 3), datetime(2024, 1, 2, 3, 4, 5, 6)),
    datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=PARIS),
    datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=-5), "EST")),
    pd.Timestamp("2024-05-06 07:08:09.123456789", tz=PARIS),
    pd.Timestamp("2024-05-07", tz=UTC).as_unit("s"),
    *(pd.Timestamp("1900-01-01"), pd.Timedelta(7, "ns"), pd.Period("2024Q2"), pd.Interval(0, 5)),
    *(Decimal("1.10"), Fraction(1, 3), UUID(int=5), Path("a/b"), range(2, 9, 3)),
]
VALUES = [
    *NAMES,
    *(pd.NA, pd.NaT, [], [1, [2.0, "3"]], {"a": {4: [None]}, (5,): b""}, {6}, {}),
    *(np.array([[0.5, 1.5]]), np.array(["x", None]), np.datetime64("NaT", "s")),
]


def planted(seed=1, sizes=(12, 12, 12), directed=False):
    chances = np.where(np.eye(len(sizes)), 0.7, 0.04)
    return sk.SBM(sizes, chances, directed=directed).sample(seed=seed).edges


def counts(edges):
    return 1 + np.random.default_rng(1).poisson(2, len(edges))


@cache
def plain():
    names = [f"node {index}" for index in range(36)]
    return sk.fit(sk.Graph(planted(), names=names), **QUICK)


def of_many_kinds():
    """Arcs with weights and gaps, fixed nodes, evidence from attributes, and values of any type."""
    size = len(VALUES)
    arcs = planted(sizes=(size // 2, size - size // 2), directed=True)
    arcs = arcs[arcs[:, 0] > 1]
    teams = [None, *("ab"[2 * node >= size] for node in range(1, size))]
    graph = sk.Graph(
        arcs,
        directed=True,
        weights=counts(arcs),
        names=[*NAMES, *range(100, 100 + size - len(NAMES))],
        attributes={"any": VALUES, "team": teams},
        unobserved=[(1, 2)],
        nonrespondents=[0],
    )
    attributes = ["team", np.linspace(0, 1, size), np.eye(size, 8)]
    fixed = {100: "x", 2.5: "y"}
    return sk.fit(graph, attributes=attributes, fixed=fixed, **QUICK | {"seed": 2**64 - 1})


def layered():
    arcs = planted(2, directed=True)
    arcs = arcs[(arcs < 30).all(axis=1)]
    second = sk.Graph(arcs, 30, directed=True, weights=counts(arcs), attributes={"x": range(30)})
    return sk.fit(sk.layers({"talk": sk.Graph(planted()), ("calls", 2): second}), **QUICK)


def dynamic():
    days = pd.date_range("2024-03-30", periods=3, tz=PARIS)
    rows = [(f"n{a}", f"n{b}", days[t]) for t in range(3) for a, b in planted(t) if a != t]
    table = pd.DataFrame(rows, columns=["source", "target", "time"])
    nodes = pd.DataFrame({"id": [f"n{index}" for index in range(36)], "age": range(20, 56)})
    return sk.fit(sk.as_graph(table, time="time", nodes=nodes), **QUICK)


def inferred():
    model = sk.SBM.planted([12, 12, 12], p_in=0.7, p_out=0.04)
    return sk.infer(sk.Graph(planted()), model, method="bp", seed=1, threads=1)


KEPT = {
    "plain": plain,
    "kinds": of_many_kinds,
    "layers": layered,
    "time": dynamic,
    "infer": inferred,
}


def facts(result):
    """What a file must go on giving, whatever becomes of the samplers."""
    found = {
        "class": type(result).__name__,
        "seed": result.seed,
        "edges": result.graph.n_edges,
        "labels": result.labels.tolist(),
        "certainty": result.certainty.round(6).tolist(),
    }
    if isinstance(result, sk.Fit):
        found |= {"log_joint": result.log_joint, "log_odds": result.evidence.log_odds}
    return found


if __name__ == "__main__":
    from sbmkit.saving.schema import FORMAT_VERSION

    for name, make in KEPT.items():
        path, result = FOLDER / f"version_{FORMAT_VERSION}_{name}.nc", make()
        result.save(path)
        path.with_suffix(".json").write_text(json.dumps(facts(result)) + "\n")
