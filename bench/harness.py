"""What the benchmarks share: timing, finding peers, and the rows of the report.

Each `bench_<topic>.py` has a generator `run(peers)` that yields one Row for each comparison.
"""

import argparse
import importlib.util
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Peers:
    """Where the peers that do not come from PyPI are; None for one that is missing."""

    reference: Path | None = None  # the `mcmc` program of sbm_canonical_mcmc
    graph_tool: Path | None = None  # a Python interpreter that can import graph_tool
    data: Path | None = None  # a folder of real networks


@dataclass(frozen=True)
class Row:
    case: str
    interface: str
    seconds: float
    peer: str = ""  # named even when it is missing
    peer_seconds: float | None = None
    target: float | None = None  # the least peer_seconds / seconds that we accept
    peak_mb: float | None = None
    note: str = ""

    @property
    def ratio(self):
        return None if self.peer_seconds is None else self.peer_seconds / self.seconds


@dataclass(frozen=True)
class Process:
    seconds: float
    peak_mb: float
    output: str = field(repr=False)


def parse_arguments(description, topics):
    """The topics asked for, and the peers."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(topics)}; all by default")
    parser.add_argument("--reference", type=Path, help="the mcmc program of sbm_canonical_mcmc")
    parser.add_argument("--graph-tool", type=Path, help="a Python that can import graph_tool")
    parser.add_argument("--data", type=Path, help="a folder of real networks")
    arguments = vars(parser.parse_args())
    if unknown := set(arguments["topics"]) - set(topics):
        parser.error(f"no such topic: {', '.join(unknown)}")
    return arguments.pop("topics") or list(topics), Peers(**arguments)


def print_versions(peers):
    names = filter(installed, ("sbmkit", "igraph", "infomap", "leidenalg", "networkit"))
    versions = [f"{name} {importlib.import_module(name).__version__}" for name in names]
    if peers.graph_tool:
        code = "import graph_tool; print('graph-tool', graph_tool.__version__.split()[0])"
        versions.append(subprocess.check_output([peers.graph_tool, "-Ec", code], text=True).strip())
    print(f"Versions: {', '.join(versions)}")


def print_table(header, rows):
    print(f"\n| {header} |\n|{'---|' * (header.count(' | ') + 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def installed(module):
    return importlib.util.find_spec(module) is not None


def quickest(run, *, repeats=3, budget=3.0):
    """The quickest (seconds, result) of `run()`; fewer runs once `budget` seconds are spent."""
    runs = []
    while len(runs) < repeats and sum(seconds for seconds, _ in runs) < budget:
        runs.append(run())
    return min(runs, key=lambda each: each[0])


def clocked(work, clock=time.process_time):
    """The seconds that `work()` takes, and its result."""
    start = clock()
    result = work()
    return clock() - start, result


def best_time(work, *, repeats=5, budget=3.0):
    """The shortest wall time of several runs of `work()`."""

    def run():
        return clocked(work, time.perf_counter)[0], None

    return quickest(run, repeats=repeats, budget=budget)[0]


def run_process(command, *, repeats=1):
    """Wall time and peak memory of a whole process: the quickest of `repeats` runs."""
    return min((_run_once(command) for _ in range(repeats)), key=lambda run: run.seconds)


def _run_once(command):
    with tempfile.TemporaryFile("w+") as output, tempfile.NamedTemporaryFile("r") as usage:
        # GNU time forks the child; started from here it would inherit our own peak memory.
        timed = ["/usr/bin/time", "-f", "%M", "-o", usage.name, *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(timed, stdout=output, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        output.seek(0)
        return Process(seconds, int(usage.read()) / 1024, output.read())
