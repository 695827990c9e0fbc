import errno
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sbmkit as sk
import sweep_methods
from sbmkit.experiments import open_store, schedule
from sbmkit.experiments.lock import locked
from sbmkit.experiments.replay import REPLAYED
from systems import another_name, needs_unix

pytest.importorskip("h5py")

SMALL = {"sizes": [15, 15], "density": 0.3, "contrast": [0.2, 0.4, 0.9], "instances": 12}
VERSION_1 = Path(__file__).with_name("sweep_format_1.nc")

# Sleeps while the file "slow" exists, so that there is time to stop it, and saves all the while.
SCRIPT = """
import os, signal, sys, time
import sbmkit as sk
from sbmkit.experiments import store
from sweep_methods import by_eigenvector

if __name__ == "__main__":
    store._LEAST_SECONDS_APART, store._MOST_TIME_SAVING = 0, 100
    signal.signal(signal.SIGINT, signal.default_int_handler)
calls = []

def method(graph, model, seed):
    calls.append(seed)
    if len(calls) > 10 and os.path.exists("slow"):
        open("begun", "w").close()
        time.sleep(0.2)
        if os.path.exists("ctrl-c"):
            os.remove("ctrl-c")
            signal.raise_signal(signal.SIGINT)
    if len(calls) == 20 and os.path.exists("full"):
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    return by_eigenvector(graph, model, seed)

sk.sweep(sizes=[15, 15], density=0.3, contrast=[0.2, 0.4], method=method, store="s.nc")
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.nc"


def small(**changes):
    lengths = {} if callable(changes.get("method")) else {"sweeps": 20}
    return sk.sweep(**{**SMALL, **lengths, **changes})


def launch(folder):
    search = os.pathsep.join([str(Path(__file__).parent), *map(os.path.abspath, sys.path)])
    command, environment = [sys.executable, "-c", SCRIPT], os.environ | {"PYTHONPATH": search}
    return subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("seed", [0, 2**63, 2**64 - 1])
def test_plain_xarray_opens_what_sweep_returns(path, seed):
    data = small(seed=seed, store=path)
    xr.testing.assert_identical(data, small(seed=seed))
    xr.testing.assert_identical(xr.load_dataset(path), data)
    assert int(open_store(path).attrs["seed"]) == seed
    assert (data.attrs["format_version"], data.attrs["finished"]) == (1, 1)
    written = path.stat().st_mtime_ns
    xr.testing.assert_identical(small(store=path), data)
    assert path.stat().st_mtime_ns == written
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("stored", [VERSION_1, VERSION_1.with_stem("sweep_0_2_0")])
def test_a_store_of_format_version_1_opens(path, stored):
    """The first has a planted start. Release 0.2.0 wrote the second, with its blind one."""
    shutil.copy(stored, path)
    data = open_store(path)
    assert data.attrs["format_version"] == 1
    assert data.rnmi.shape == (3, 12)
    np.testing.assert_allclose(data.rnmi_mean[:2], data.rnmi[:2].mean("instance"))
    xr.testing.assert_identical(small(store=path), data)
    # The same seed must go on drawing the same graphs.
    np.testing.assert_allclose(small(seed=data.attrs["seed"]).llr, data.llr)


@pytest.mark.parametrize(
    "ending", ["ctrl-c", "kill -9", pytest.param("full disk", marks=needs_unix)]
)
def test_the_same_call_continues_to_the_same_numbers(path, ending, monkeypatch):
    trouble = path.with_name("full" if ending == "full disk" else "slow")
    trouble.touch()
    with launch(path.parent) as process:
        while ending != "full disk" and process.poll() is None:
            if path.with_name("begun").exists() and open_store(path).completed.any():
                with pytest.raises(OSError, match="another run is using"):
                    small(store=path)
                path.with_name(ending).touch() if ending == "ctrl-c" else process.kill()
                break
            time.sleep(0.05)
        complaint = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    last_words = {"ctrl-c": "KeyboardInterrupt", "full disk": "cannot write s.nc: File too large"}
    if ending in last_words:
        assert last_words[ending] in complaint.splitlines()[-1], complaint
    else:
        assert "Traceback" not in complaint
    trouble.unlink()
    path.with_name("begun").unlink(missing_ok=True)
    if ending != "kill -9":
        assert os.listdir(path.parent) == [path.name]
    partial = open_store(path)
    finished = int(partial.completed.sum())
    assert partial.attrs["finished"] == 0

    monkeypatch.chdir(path.parent)
    names = {"__name__": "again"}
    exec(SCRIPT, names)
    assert len(names["calls"]) == 200 - finished + min(finished, REPLAYED)
    grid = {"contrast": [0.2, 0.4], "instances": 100, "seed": partial.attrs["seed"]}
    xr.testing.assert_equal(open_store(path), small(**grid, method=sweep_methods.by_eigenvector))


def test_the_sampler_continues_where_it_stopped(path, monkeypatch):
    taken, real = [], schedule.Schedule._take

    def take(self, chunk, *rest):
        real(self, chunk, *rest)
        taken.extend((chunk.place, instance) for instance in chunk.instances)
        if len(taken) == len(chunk.instances):
            raise KeyboardInterrupt

    monkeypatch.setattr(schedule.Schedule, "_take", take)
    with pytest.raises(KeyboardInterrupt):
        small(store=path)
    assert 0 < open_store(path).completed.sum() == len(taken)
    replayed = min(len(taken), REPLAYED)
    data = small(store=path, threads=3)
    assert len(taken) - replayed == len(set(taken)) == 24
    xr.testing.assert_identical(data, small(seed=data.attrs["seed"]))


def test_a_function_that_keeps_state_continues_and_its_failures_are_tried_again(path):
    calls = []

    def counting(graph, model, seed):
        calls.append(seed)
        if len(calls) in (2, 9):
            raise {2: OSError, 9: KeyboardInterrupt}[len(calls)]
        return sweep_methods.by_eigenvector(graph, model, seed)

    with pytest.raises(KeyboardInterrupt):
        small(method=counting, store=path, seed=4)
    assert open_store(path).failed.sum() == 1
    data = small(method=counting, store=path, seed=4)
    xr.testing.assert_equal(data, small(method=sweep_methods.by_eigenvector, seed=4))


@pytest.mark.parametrize(
    "changes",
    [
        {"seed": 2},
        {"instances": 11},
        {"contrast": [0.2, 0.4]},
        {"sizes": [14, 16]},
        {"inner": [[1, 0], [0, 0]]},
        {"noise": 1},
        {"sweeps": 21},
        {"align": False},
        {"start": "blind"},
        {"method": "bp"},
    ],
    ids=str,
)
def test_other_settings_are_refused(path, changes):
    shutil.copy(VERSION_1, path)
    with pytest.raises(ValueError, match=f"another experiment.*{next(iter(changes))} is"):
        small(store=path, **changes)
    assert path.read_bytes() == VERSION_1.read_bytes()


def test_a_function_that_now_gives_other_results_is_refused_unless_it_is_named(path, monkeypatch):
    def mine(graph, model, seed):
        return sweep_methods.by_eigenvector(graph, model, seed)

    data = small(method=mine, store=path, seed=1)
    content = path.read_bytes()
    for edited, message in (
        (sweep_methods.by_first_edges, r"other results \(instance \d+ had rNMI"),
        (lambda *_: 1 / 0, "now fails with ZeroDivisionError"),
    ):
        monkeypatch.setattr(sweep_methods, "by_eigenvector", edited)
        for instances in (12, 13):
            with pytest.raises(ValueError, match=message):
                small(method=mine, store=path, instances=instances)
    assert path.read_bytes() == content
    xr.testing.assert_identical(small(method=mine, name="mine", store=path), data)


def test_a_store_continues_under_another_version_only_with_the_same_results(path):
    data = open_store(VERSION_1).assign_attrs(sbmkit_version="0.0.1")
    data.to_netcdf(path, engine="h5netcdf")
    more = small(store=path, instances=14)
    assert more.attrs["start"] == "planted"
    # The stored numbers come from the logarithms of one platform.
    xr.testing.assert_allclose(more, small(start="planted", instances=14, seed=1), 1e-12, 0)
    data.assign(overlap=data.overlap / 2).to_netcdf(path, engine="h5netcdf")
    assert small(store=path).attrs["sbmkit_version"] == "0.0.1"
    with pytest.raises(ValueError, match=r"sbmkit 0\.0\.1.*finish it with that"):
        small(store=path, instances=14)


def test_a_second_run_in_the_same_process_is_refused(path):
    link = another_name(path)

    def intruding(graph, model, seed):
        with pytest.raises(OSError, match="another run is using"):
            small(store=link)
        return model.labels

    assert small(method=intruding, store=path, instances=1).completed.sum() == 2


@needs_unix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_neither_ends_the_lock_nor_keeps_it(path):
    context = multiprocessing.get_context("fork")
    with locked(path, "s.nc"):
        child = context.Process(target=time.sleep, args=[0])
        child.start()
        child.join()
        with pytest.raises(OSError, match="another run is using"):
            small(store=path)
        pool = context.Pool(1)
    with pool:
        assert pool.apply(len, ["alive"]) == 5
        assert small(store=path, instances=1).attrs["finished"] == 1


@needs_unix
def test_without_locks_what_another_run_saved_is_still_kept(path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    def overtaken(graph, model, seed):
        Path(shutil.copy(VERSION_1, path.with_name("other.nc"))).replace(path)
        return model.labels

    monkeypatch.setattr("fcntl.flock", no_locks)
    with pytest.raises(OSError, match="something else has written"):
        small(method=overtaken, store=path)
    assert os.listdir(path.parent) == [path.name]
    assert path.read_bytes() == VERSION_1.read_bytes()


def test_a_new_store_is_not_named_as_another_format(path):
    table = path.with_suffix(".csv")
    with pytest.raises(ValueError, match=r"end it in \.nc"):
        small(store=table)
    shutil.copy(VERSION_1, table)
    assert small(store=table).identical(open_store(VERSION_1))


def test_files_that_are_no_stores_are_left_alone(path):
    newer = open_store(VERSION_1).assign_attrs(format_version=2)
    cases = [
        (lambda: path.write_text("1 2\n"), "not a store"),
        (lambda: path.write_bytes(VERSION_1.read_bytes()[:5000]), "damaged"),
        (lambda: xr.Dataset({"x": 1}).to_netcdf(path, engine="h5netcdf"), "not a store"),
        (lambda: newer.to_netcdf(path, engine="h5netcdf"), "format version 2"),
        (
            lambda: open_store(VERSION_1).isel(instance=[0]).to_netcdf(path, engine="h5netcdf"),
            "only a part",
        ),
        (
            lambda: (
                open_store(VERSION_1).isel(contrast=[1, 0, 2]).to_netcdf(path, engine="h5netcdf")
            ),
            "only a part",
        ),
    ]
    for write, message in cases:
        write()
        content = path.read_bytes()
        with pytest.raises(ValueError, match=message):
            small(store=path)
        assert path.read_bytes() == content
    with pytest.raises(ValueError, match="not a file"):
        small(store=path.parent)
    with pytest.raises(FileNotFoundError, match="folder does not exist"):
        small(store=path.parent / "absent" / "s.nc")


def test_instances_can_be_added_but_not_taken_away(tmp_path):
    calls = []

    def by_degree(graph, model, seed):
        calls.append(seed)
        return graph.degrees % 2

    grid = {"sizes": [9, 9], "density": 0.3, "contrast": [0.1, 0.9, 0.2], "seed": 1}
    grid |= {"method": by_degree, "name": "by degree"}
    sk.sweep(**grid, instances=3, store=tmp_path / "run.nc")
    more = sk.sweep(**grid, instances=5, store=tmp_path / "run.nc")
    assert len(calls) == 2 * 5
    assert more.identical(sk.sweep(**grid, instances=5))
    with pytest.raises(ValueError, match="instances is 5 there and 3 here"):
        sk.sweep(**grid, instances=3, store=tmp_path / "run.nc")
