"""Inputs that would outgrow the memory, and the processors that a job may use."""

import bz2
import gzip
import os
import subprocess
import sys

import pytest

from sbmkit import _arguments, _threads
from systems import needs_linux

OVERSIZED = {
    "99% empty": lambda: (
        b"graph [%b]" % b"".join(b"node [ id %d a%d 1 ]" % (node, node) for node in range(20_000))
    ),
    "unpacks to over": lambda: gzip.compress(b"1 2\n" * 2**22) * 1000,
    "100 times its size": lambda: bz2.compress(b"," * 2**22) * 64,
    "at most 10,000,000 fields": lambda: gzip.compress(b"," * 2**22) * 25,
    "this graph needs": lambda: b"*Vertices 9000000\n",
}
UNDER_A_CAP = """
import resource, sys, sbmkit
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
for path in sys.argv[1:]:
    try:
        print(sbmkit.read_graph(path))
    except ValueError as error:
        print(error)
"""


@needs_linux
def test_oversized_files_are_refused_under_a_cap_of_2_gb(tmp_path):
    paths = [tmp_path / str(number) for number in range(len(OVERSIZED))]
    for path, content in zip(paths, OVERSIZED.values(), strict=True):
        path.write_bytes(content())
    command = [sys.executable, "-c", UNDER_A_CAP, *paths]
    lines = subprocess.check_output(command, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    for cause, line in zip(OVERSIZED, lines.splitlines(), strict=True):
        assert cause in line


@pytest.mark.parametrize(
    ("asked", "quota", "threads"), [("", 99, 8), ("3,2", 99, 3), ("0", 1.5, 2), ("64", 99, 8)]
)
def test_default_threads_keep_to_quotas(monkeypatch, asked, quota, threads):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.setattr(_threads, "_processor_quota", lambda: quota)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert (_arguments.resolve_threads(None), _arguments.resolve_threads(16)) == (threads, 16)


# What Dask's nanny does to its own process, for each worker that it starts.
AFTER_A_CLUSTER = """
import os, sys
{before}
sys.modules["distributed"] = None
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("PYTHONHASHSEED", "6640")
from sbmkit import _threads
os.process_cpu_count = _threads._processor_quota = lambda: 8
print(_threads.default_threads())
"""


@pytest.mark.parametrize(
    ("exported", "before", "threads"),
    [
        (None, "", 8),
        (None, "import sbmkit", 8),
        ("3", "", 3),
        ("1", "import sbmkit", 1),
        (None, "os.environ['OMP_NUM_THREADS'] = '1'; import sbmkit", 1),
        pytest.param("1", "", 1, marks=needs_linux),
    ],
)
def test_a_local_cluster_leaves_the_default_threads_alone(monkeypatch, exported, before, threads):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if exported:
        monkeypatch.setenv("OMP_NUM_THREADS", exported)
    script = AFTER_A_CLUSTER.format(before=before)
    assert int(subprocess.check_output([sys.executable, "-c", script])) == threads
