import os
import subprocess

import numpy as np
import pytest

import sbmkit as sk
from systems import needs_unix

MODEL = sk.SBM.planted([20, 20], p_in=0.6, p_out=0.1)
FLAGS = "-n 20 20 -P 0.6 0.1 0.1 0.6"


def run(path, flags, **options):
    command = ["sbm-mcmc", "-e", path, *flags.split()]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def states(path, flags, **options):
    done = run(path, flags, **options)
    assert done.returncode == 0, done.stderr
    return np.array([line.split(" ") for line in done.stdout.splitlines()], dtype=int)


def write(graph, path):
    np.savetxt(path, graph.edges, fmt="%d")
    return path


@pytest.fixture
def edges(tmp_path):
    return write(MODEL.sample(seed=1), tmp_path / "edges.txt")


@pytest.mark.parametrize(
    "flags",
    ["", "-s", "-m", "-ms", "-m -c linear", "-m -c logarithmic", "-m -c constant", "-m -a 5"],
)
def test_defaults_find_the_blocks_from_a_random_start(tmp_path, flags):
    model = sk.SBM.planted([1000, 1000], p_in=0.04, p_out=0.004)
    path = write(model.sample(seed=1), tmp_path / "edges.txt")
    (labels,) = states(path, f"-n 1000 1000 -u -P 0.04 0.004 -r -d 1 {flags}")
    assert sk.metrics.overlap(labels, model.labels) > 0.99


@pytest.mark.parametrize("flags", ["-s", "", "-s -m"])
def test_a_burn_in_that_is_left_out_searches_past_merged_blocks(tmp_path, flags):
    model = sk.SBM.planted([100] * 8, p_in=0.3, p_out=0.02)
    path = write(model.sample(seed=1), tmp_path / "edges.txt")
    for seed in range(5):
        (labels,) = states(path, f"-n {'100 ' * 8} -u -P 0.3 0.02 -r -d {seed} {flags}")
        assert sk.metrics.overlap(labels, model.labels) == 1


@pytest.mark.parametrize(
    "flags",
    [
        "-n 20 20 -usr -P 0.6 0.1 -b50 -t100 -f40 -d -3",
        "-n 20 -n 20 -P 0.6 0.1 -P 0.1 0.6 -rs --burn=50 --sampling_s 100 -f 040 --see 4294967293",
        "--n=20 20 --prob 0.6 0.1 --use_p --use_s --rand -b 50 -t 100 -f 40 -d -3 -c any -a 1 -.2",
        "-n [20,20] -uP6e-1 +.1 -- -sr --maximize=no --burn_in= 50 -t +100 -f40 --seed=-3",
    ],
)
def test_spellings_of_one_command_line(edges, flags):
    expected = states(edges, f"{FLAGS} -s -r -b 50 -t 100 -f 40 -d 4294967293 --history")
    assert expected.shape == (101, 40)
    assert (states(edges, f"{flags} --history") == expected).all()


def test_history_starts_at_the_start_and_raw_marginals_are_its_majority(edges):
    *history, labels = states(
        edges, "-n 15 25 -u -P .4 .3 -s -b0 -t501 -f7 -d1 --history --no-align"
    )
    assert (history[0] == np.repeat([0, 1], [15, 25])).all()
    assert 0 < np.abs(np.diff(history, axis=0)).sum(axis=1).max() <= 7
    assert (labels == (np.mean(history, axis=0) > 0.5)).all()


def test_annealing_history_has_a_line_a_step_and_swaps_keep_sizes(edges):
    lines = states(edges, f"{FLAGS} -r -m -t 700 -a 2 0.99 7 -d 1 --history")
    assert lines.shape == (701, 40)
    assert (lines.sum(axis=1) == 20).all()


@pytest.mark.parametrize("moves", ["", "-s"])
def test_proposals_that_change_nothing_are_accepted(tmp_path, moves):
    path = write(sk.SBM.planted([10] * 4, p_in=1, p_out=0).sample(seed=1), tmp_path / "edges.txt")
    report = run(path, f"-n 10 10 10 10 -u -P 1 0 -d 7 {moves}").stderr
    assert "seed: 7\n" in report
    assert float(report.split("acceptance ratio ")[1]) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("flags", ["", "-s", "-m", "-m -s -c constant -a 1e9"])
@pytest.mark.parametrize(("p_in", "p_out"), [(1, 0), (0, 0.4)])
def test_a_forbidden_start_is_left(tmp_path, p_in, p_out, flags):
    model = sk.SBM.planted([20, 30, 40], p_in=p_in, p_out=p_out)
    path = write(model.sample(seed=1), tmp_path / "edges.txt")
    (labels,) = states(path, f"-n 20 30 40 -u -P {p_in} {p_out} -r -d 1 {flags}")
    assert sk.metrics.overlap(labels, model.labels) == 1


@pytest.mark.parametrize("flags", ["-s", "", "-m"])
def test_vector_instructions_do_not_change_the_chain(edges, flags):
    flags = f"-n 10 10 20 -P .4 .2 .3 .2 .5 .3 .3 .3 .4 -t 300 -d 1 --history {flags}"
    plain = states(edges, flags, env={**os.environ, "SBMKIT_SIMD": "off"})
    assert (plain == states(edges, flags)).all()


@needs_unix
def test_edges_may_come_from_a_pipe(edges):
    piped = states("/dev/stdin", f"{FLAGS} -d 1", input=edges.read_text())
    assert (piped == states(edges, f"{FLAGS} -d 1")).all()


def test_a_path_may_be_in_any_script_and_lines_end_alike_everywhere(edges):
    path = edges.rename(edges.with_name("réseau 网络.txt"))
    done = subprocess.run(["sbm-mcmc", "-e", path, *FLAGS.split()], capture_output=True, check=True)
    assert path.name.encode() in done.stderr
    assert done.stdout[-2:] in (b"0\n", b"1\n")


def test_untidy_edge_lists(edges, tmp_path):
    untidy = tmp_path / "untidy.txt"
    lines = edges.read_text().replace(" ", ",").splitlines()
    untidy.write_bytes("\r\n".join(["# a comment", "", "3,3", *lines, *lines[:5]]).encode())
    flags = "-n 20 20 -u -P 0.4 0.3 -d 1 -t 20 --history"
    assert (states(untidy, flags) == states(edges, flags)).all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-n 10 10 -u -P 0.6 0.1", "edges.txt"),
        ("-n 20 20 -P 0.6 0.1 0.1", "need 4 probabilities, not 3"),
        ("-n 20 20 -u -P 0.6", "takes 2 probabilities"),
        ("-n 20 20 -P 0.6 0.1 0.2 0.6", "not symmetric"),
        ("-n 20 20 -u -P nan 0.1", "nan is not between 0 and 1"),
        ("-n 20 20 -u -P 1.3 0.1", "1.3 is not between 0 and 1"),
        ("-n 50 -10 -u -P 0.6 0.1", "-10 is negative"),
        ("-n 20.5 20 -u -P 0.6 0.1", "whole numbers"),
        ("-n 20 20", "--probabilities is required"),
        ("-n 20 20 -u -P 1 0", "no partition that the model allows"),
        (f"{FLAGS} -f 0", "--sampling_frequency must be at least 1"),
        (f"{FLAGS} -t 4000000000000 -f 4000000000000", "at most 2^60 steps"),
        (f"{FLAGS} --sampling 5", "could mean"),
        (f"{FLAGS} --colour", "not expected: --colour"),
        (f"{FLAGS} -t 5 6 -z", "not expected: 6 -z"),
        (f"{FLAGS} -t 5 -t 6", "--sampling_steps: At most 1"),
        (f"{FLAGS} -st", "--sampling_steps: 1 required INT missing"),
        (f"{FLAGS} -a 1 hot", "--cooling_schedule_kwargs = 1,hot"),
        (f"{FLAGS} --history=maybe", "--history = maybe"),
        (f"{FLAGS} -m -c cubic", "cubic"),
        (f"{FLAGS} -m -a 1 1", "alpha between 0 and 1"),
        (f"{FLAGS} -m -c linear -a 1 0.1 -t 11", "at most T0"),
        (f"{FLAGS} -m -c constant -a 0", "T0 above 0"),
    ],
)
def test_bad_flags_get_one_line(edges, flags, message):
    done = run(edges, flags)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize(("text", "message"), [(None, "edges.txt"), ("0 1\n2 x\n", "line 2")])
def test_bad_files_get_one_line(tmp_path, text, message):
    path = tmp_path / "edges.txt"
    if text is not None:
        path.write_text(text)
    done = run(path, FLAGS)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
