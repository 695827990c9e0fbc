"""What small jobs cost: starting up, and one command."""

import sys
import tempfile
from pathlib import Path

from harness import Row, run_process
from planted import KARATE

GRAPH_TOOL_JOB = """import graph_tool.all as gt, numpy, sys
gt.minimize_blockmodel_dl(gt.Graph(numpy.loadtxt(sys.argv[1], dtype=int) - 1, directed=False))"""


def run(peers):
    numpy = run_process([sys.executable, "-c", "import numpy"], repeats=9).seconds
    for case, interface, command, times_numpy in [
        ("import sbmkit", "Python", [sys.executable, "-c", "import sbmkit"], 2),
        (
            "import, with fit and infer",
            "Python",
            [sys.executable, "-c", "from sbmkit import fit, infer"],
            2,
        ),
        ("--help", "sbmkit", ["sbmkit", "--help"], 4),
    ]:
        ours = run_process(command, repeats=9)
        yield Row(
            case, interface, ours.seconds, "import numpy", numpy, 1 / times_numpy, ours.peak_mb
        )

    ours = run_process(["sbmkit", "fit", KARATE, "--threads", 1], repeats=3)
    theirs = (
        peers.graph_tool
        and run_process([peers.graph_tool, "-c", GRAPH_TOOL_JOB, KARATE], repeats=3).seconds
    )
    yield Row("fit the karate club", "sbmkit", ours.seconds, "graph-tool", theirs, 2, ours.peak_mb)
    with tempfile.TemporaryDirectory() as folder:
        for case, command in [
            ("and plot it", ["fit", KARATE, "--plot", Path(folder, "fit.png")]),
            ("size a study", ["limit", "--sizes", "50,50", "--density", 0.25, "--contrast", 0.06]),
        ]:
            ours = run_process(["sbmkit", *command], repeats=3)
            yield Row(case, "sbmkit", ours.seconds, peak_mb=ours.peak_mb)
