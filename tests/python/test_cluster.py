import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster, wait
from typer.testing import CliRunner

import sbmkit as sk
from sbmkit import _executors as executors
from sbmkit.commands import build_app
from sbmkit.experiments import open_store, schedule

GRID = {"sizes": [15, 15], "density": 0.3, "contrast": [0.2, 0.4], "instances": 40, "seed": 1}
GRAPH = sk.SBM.planted([20, 20], p_in=0.5, p_out=0.1).sample(seed=1)
FIT = {"runs": 4, "sweeps": 20, "seed": 1}
PRIVATE = {
    "host": "127.0.0.1",
    "protocol": "tcp",
    "dashboard_address": None,
    "silence_logs": 60,
    # Without a dashboard the scheduler still serves its health pages, by default on a fixed port.
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **PRIVATE) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_workers_give_the_numbers_of_threads(client):
    xr.testing.assert_identical(sk.sweep(**GRID, client=client), sk.sweep(**GRID))
    with pytest.raises(ValueError, match="threads has no meaning"):
        sk.sweep(**GRID, client=client, threads=2)


def test_the_command_takes_a_scheduler(client):
    line = "sweep --sizes 15,15 --density 0.3 --contrast 0.2,0.4 --instances 40 --seed 1 --json"
    arguments = [*line.split(), "--scheduler", client.scheduler.address]
    result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
    means = [point["rnmi_mean"] for point in json.loads(result.stdout)["points"]]
    assert means == sk.sweep(**GRID).rnmi_mean.values.tolist()


def test_a_worker_with_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(executors._core, "version", "0.0")
    for run in partial(sk.sweep, **GRID), partial(sk.fit, GRAPH, **FIT):
        with pytest.raises(ValueError, match=r"a worker has sbmkit .*, and this program 0\.0$"):
            run(client=client)


def test_a_function_that_cannot_travel_is_named(client):
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"cannot be sent to a cluster.*lock"):
        sk.sweep(**GRID, client=client, method=lambda graph, model, seed: lock)


@pytest.mark.parametrize("caller", ["sweep", "fit"])
def test_an_interrupt_frees_the_workers(caller, client, tmp_path, monkeypatch):
    def endless(*_):
        (tmp_path / str(os.getpid())).touch()
        while True:
            time.sleep(0.01)

    def interrupt(self, fraction):
        if len(list(tmp_path.iterdir())) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(schedule.Progress, "__call__", interrupt)
    run = {
        "sweep": partial(sk.sweep, **GRID, method=endless, client=client),
        "fit": partial(executors.Cluster(client).map, endless, GRAPH, range(4)),
    }
    with pytest.raises(KeyboardInterrupt):
        run[caller]()
    for worker in client.nthreads():
        assert client.submit(abs, -1, workers=[worker], pure=False).result(timeout=60) == 1


def test_a_run_without_workers_says_what_it_awaits(client, monkeypatch, caplog):
    monkeypatch.setattr(executors, "_RECOUNT_SECONDS", -1)
    cluster = executors.Cluster(client)
    assert "Waiting" not in caplog.text
    monkeypatch.setattr(client, "nthreads", dict)
    assert cluster.n_workers() == cluster.n_workers() == 1
    assert caplog.text.count(f"join the Dask scheduler at {client.scheduler.address}") == 1


def test_a_fit_waits_for_an_adaptive_cluster_to_grow():
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **PRIVATE) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        cluster.adapt(minimum=0, maximum=1, interval="50ms", wait_count=1000)
        found = sk.fit(GRAPH, **FIT, client=client)
    assert np.array_equal(found.marginals, sk.fit(GRAPH, **FIT).marginals)


def test_a_fit_outlives_the_worker_that_holds_its_data(client, monkeypatch):
    share, killed = executors.Cluster._share, []

    def share_and_kill(self, *values):
        shared = share(self, *values)
        if not killed:
            wait(shared)
            holder, *_ = client.who_has(shared)[shared[-1].key]
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)
        return shared

    monkeypatch.setattr(executors.Cluster, "_share", share_and_kill)
    found = sk.fit(GRAPH, **FIT, client=client)
    assert killed[0] not in client.run(os.getpid).values()
    assert np.array_equal(found.marginals, sk.fit(GRAPH, **FIT).marginals)
    client.wait_for_workers(2)


def test_data_reach_a_worker_once_however_many_tasks_use_them(client):
    def count_uses(uses, _piece):
        uses.append(None)
        return os.getpid(), len(uses)

    cluster = executors.Cluster(client)
    seen = cluster.map(count_uses, [], range(5)) + cluster.map(count_uses, [], range(5))
    assert len(set(seen)) == 10


def test_threads_of_a_worker_share_no_copy_of_the_data():
    shared = executors._Shared(executors._pickled([]))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: shared.value.append(1)).result()
    assert shared.value == []


def test_a_worker_killed_mid_run_loses_nothing(client, tmp_path):
    pytest.importorskip("h5py")
    workers, calls, grave = (
        set(client.run(os.getpid).values()),
        tmp_path / "calls",
        tmp_path / "pid",
    )

    def by_degree(graph, model, seed):
        return graph.degrees > 8

    def mortal(graph, model, seed):
        with calls.open("a") as tally:
            tally.write(".")
        if calls.stat().st_size > 30 and not grave.exists() and os.getpid() in workers:
            grave.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return by_degree(graph, model, seed)

    data = sk.sweep(**GRID, method=mortal, client=client, store=tmp_path / "s.nc")
    assert calls.stat().st_size > 80
    assert not workers <= set(client.run(os.getpid).values())
    xr.testing.assert_equal(data, sk.sweep(**GRID, method=by_degree))
    xr.testing.assert_identical(open_store(tmp_path / "s.nc"), data)
