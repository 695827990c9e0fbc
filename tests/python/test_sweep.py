import threading
import time
import tracemalloc

import numpy as np
import pytest
import xarray as xr

import sbmkit as sk
import sweep_methods
from sbmkit import _executors
from sbmkit.experiments import chunk, instance_seeds, results, schedule

SMALL = {"sizes": [15, 15], "density": 0.3, "instances": 21, "seed": 1}
BRIEF = {"mcmc": {"burn_in": 5, "sweeps": 20}}
BRIEF |= {method: {"sweeps": 20} for method in ("anneal", "bp", "fit")}
SCORES = ["rnmi", "overlap", "llr"]


def small(**changes):
    lengths = BRIEF.get(changes.get("method", "mcmc"), {})
    return sk.sweep(**{"contrast": [0.2, 0.4], **SMALL, **lengths, **changes})


def test_means_agree_with_an_independent_sampler():
    # From another program, with standard errors of at most 0.003.
    for align, expected in ((False, [0.015, 0.097, 0.408]), (True, [0.025, 0.123, 0.413])):
        grid = {"sizes": [50, 50], "density": 0.25, "contrast": [0.06, 0.09, 0.12]}
        data = sk.sweep(**grid, instances=400, align=align, start="planted", seed=2)
        assert (abs(data.rnmi_mean - expected) < 3.5 * np.hypot(data.rnmi_sem, 0.003)).all()
        assert data.attrs["align"] == align


def test_summaries_and_theory_describe_the_instances(monkeypatch):
    monkeypatch.setattr(results, "_PIECE", 8)
    data = small(contrast=[0.0, 0.2, 0.9], density=[0.3, 0.4])
    assert data.rnmi.dims == ("density", "contrast", "instance")
    assert data.valid.values.tolist() == [[True, True, False]] * 2
    assert data.sel(contrast=0.9)[[*SCORES, "rnmi_mean", "eta"]].to_dataarray().isnull().all()
    assert data.completed.values.tolist() == [[21, 21, 0]] * 2
    valid = data.isel(contrast=[0, 1])
    for name in SCORES:
        np.testing.assert_allclose(valid[f"{name}_mean"], valid[name].values.mean(-1))
        error = valid[name].values.std(-1, ddof=1) / 21**0.5
        np.testing.assert_allclose(valid[f"{name}_sem"], error)
    np.testing.assert_allclose(valid.p_correlated, (valid.rnmi.values > 0).mean(-1))
    point = data.sel(density=0.4, contrast=0.2)
    model = sk.SBM.modular([15, 15], density=0.4, contrast=0.2)
    assert float(point.expected_llr) == pytest.approx(sk.theory.mean_llr(model))
    assert float(point.eta) == pytest.approx(sk.theory.eta(model))
    for name in ("threshold_contrast", "threshold_contrast_below"):
        critical = sk.SBM.modular([15, 15], density=0.4, contrast=float(point[name]))
        assert sk.theory.snr(critical) == pytest.approx(1)
    assert point.threshold_contrast_below < 0 < point.threshold_contrast


@pytest.mark.parametrize("method", ["mcmc", "bp", sweep_methods.by_eigenvector])
def test_numbers_do_not_depend_on_threads_chunks_or_the_rest_of_the_grid(method, monkeypatch):
    alone = small(method=method, threads=1, noise=[0, 9])
    monkeypatch.setattr(schedule, "LANES", 3)
    monkeypatch.setattr(_executors.Threads, "task_seconds", 1e-4)
    xr.testing.assert_identical(small(method=method, threads=3, noise=[0, 9]), alone)
    other = small(method=method, contrast=[0.1, 0.7 - 0.3], noise=9, instances=5)
    np.testing.assert_allclose(other.rnmi[1], alone.rnmi.sel(contrast=0.4, noise=9)[:5])
    assert not np.array_equal(small(method=method, seed=2).llr, alone.llr.sel(noise=0))


def test_all_methods_see_the_graphs_that_the_seeds_give():
    model = sk.SBM.modular([15, 15], density=0.3, contrast=0.4)
    graphs = [model.sample(seed=int(seed)) for seed in instance_seeds(model, range(21), seed=1)]
    assert len(set(graphs)) == 21
    expected = [sk.theory.llr(graph, model, model.labels) for graph in graphs]
    seen = []

    def spy(graph, model, seed):
        seen.append(graph)
        assert 0 <= seed < 2**31
        return model.labels

    for method in ("mcmc", "spectral", spy):
        np.testing.assert_allclose(small(contrast=0.4, method=method).llr, expected)
    assert [sorted(graph.degrees) for graph in seen] == [sorted(graph.degrees) for graph in graphs]
    assert not set(seen) & set(graphs)
    assert (small(contrast=0.4, method=spy, start="planted").overlap == 1).all()
    assert seen[21:] == graphs


@pytest.mark.parametrize(
    "options",
    [
        {"method": "mcmc"},
        {"method": "mcmc", "align": False},
        {"method": "mcmc", "start": "planted"},
        {"method": "mcmc", "prior": "fixed"},
        {"method": "mcmc", "prior": "proportional", "sizes": [5, 10, 15]},
        {"method": "mcmc", "burn_in": 0, "sweeps": 2},
        {"method": "anneal"},
        {"method": "bp"},
        {"method": "bp", "start": "planted"},
        {"method": "spectral"},
        {"method": "fit", "instances": 30},
        {"method": sweep_methods.by_node_order},
        {"method": sweep_methods.by_guessing_the_shuffle},
        {"method": sweep_methods.by_names},
        {"method": sweep_methods.by_first_edges},
    ],
    ids=lambda options: "-".join(str(getattr(v, "__name__", v)) for v in options.values()),
)
def test_nothing_is_found_at_contrast_zero(options):
    data = small(**{"contrast": 0, "instances": 200, **options})
    assert abs(data.rnmi_mean) <= 3.5 * data.rnmi_sem + 1e-12
    assert data.rnmi_sem < 0.02


def test_the_default_finds_next_to_nothing_in_a_graph_of_small_pieces():
    model = sk.SBM([500, 500], [[0.0016, 0], [0, 0.0016]])
    options = {"models": model, "burn_in": 20, "sweeps": 50, "instances": 8, "seed": 1}
    assert sk.sweep(**options).rnmi_mean < 0.02
    assert sk.sweep(**options, start="planted").rnmi_mean > 0.3


@pytest.mark.parametrize("method", ["mcmc", "anneal", "bp", "spectral", "fit"])
def test_every_method_finds_plain_blocks_from_a_blind_start(method):
    assert small(contrast=0.55, method=method, start="blind", instances=4).overlap_mean > 0.9


@pytest.mark.parametrize("method", ["mcmc", sweep_methods.by_node_order])
def test_size_and_noise_axes_follow_the_theory(method):
    grid = {"sizes": [1, 2], "inner": [[1, 0], [0, 0]], "n_nodes": [30, 45], "noise": [0, 60]}
    data = small(**grid, contrast=0.4, add=0.8, instances=60, method=method)
    assert data.rnmi.dims == ("n_nodes", "noise", "instance")
    assert (abs(data.llr_mean - data.expected_llr) < 4 * data.llr_sem).all()
    model = sk.SBM.modular([15, 30], density=0.3, contrast=0.4, inner=grid["inner"])
    np.testing.assert_allclose(data.expected_llr[1], sk.theory.noisy_llr(model, [0, 60], add=0.8))


def test_a_list_of_any_models():
    models = [
        sk.SBM.modular([15, 15], density=0.3, contrast=0.4),
        sk.SBM([6, 0, 9, 9], np.diag([1, 0.5, 0.9, 0.8])),
        sk.SBM([5], [[0.5]]),
    ]
    data = sk.sweep(models=iter(models), burn_in=5, sweeps=20, instances=21, seed=1)
    assert data.rnmi.dims == ("model", "instance")
    np.testing.assert_array_equal(data.rnmi[0], small(contrast=0.4).rnmi)
    assert data.block_sizes.values.tolist() == [[15, 15, 0, 0], [6, 0, 9, 9], [5, 0, 0, 0]]
    np.testing.assert_array_equal(data.probabilities[1], models[1].probabilities)
    assert sk.sweep(models=models[0], instances=1).rnmi.shape == (1,)


def test_failures_are_recorded_and_the_rest_is_kept():
    with pytest.warns(RuntimeWarning, match=r"of 42 instances failed.*ZeroDivisionError: no luck"):
        data = small(method=sweep_methods.unreliable, threads=2)
    failed = data.rnmi.isnull()
    assert 0 < failed.sum() < 42
    np.testing.assert_array_equal(data.failed, failed.sum("instance"))
    assert data.error.values[0].startswith(f"instance {failed.values[0].argmax()}: Zero")
    assert ".py, line " in data.error.values[0]
    expected = small(method=sweep_methods.by_eigenvector).rnmi.where(~failed)
    xr.testing.assert_equal(data.rnmi, expected)
    np.testing.assert_allclose(data.rnmi_mean, expected.mean("instance"))
    with pytest.warns(RuntimeWarning, match="labels must have shape"):
        assert small(method=lambda graph, model, seed: [0, 1]).rnmi_mean.isnull().all()


def test_a_failure_in_the_core_spares_the_rest_of_its_batch(monkeypatch):
    expected, real = small(contrast=0.4), chunk.run_instances
    doomed = instance_seeds(sk.SBM.modular([15, 15], density=0.3, contrast=0.4), 3, seed=1)

    def flawed(model, seeds, **options):
        if doomed in seeds:
            raise MemoryError
        return real(model, seeds, **options)

    monkeypatch.setattr(chunk, "run_instances", flawed)
    with pytest.warns(RuntimeWarning, match="1 of 21"):
        data = small(contrast=0.4)
    xr.testing.assert_equal(data.rnmi, expected.rnmi.where(expected.instance != 3))


def endless(graph, model, seed):
    while True:
        time.sleep(0.01)


@pytest.mark.parametrize("method", ["mcmc", "anneal", endless])
def test_an_interrupt_ends_instances_that_are_under_way(method, monkeypatch):
    def interrupt(self, fraction):
        raise KeyboardInterrupt

    monkeypatch.setattr(
        schedule, "Progress", type("P", (schedule.Progress,), {"__call__": interrupt})
    )
    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        small(method=method, sweeps=None if callable(method) else 10**9, threads=2)
    assert threading.active_count() <= before


def test_memory_is_little_more_than_the_results():
    tiny = {"sizes": [2, 2], "contrast": 0.1, "burn_in": 0, "sweeps": 1}
    small(**tiny)
    tracemalloc.start()
    data = small(**tiny, instances=200_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes + 8e6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"contrast": None}, "give sizes, density and contrast"),
        ({"contrast": []}, "at least one"),
        ({"contrast": [[0.1]]}, "flat list"),
        ({"contrast": [0.1, np.nan]}, "finite"),
        ({"contrast": [0.1, 0.1]}, "more than once"),
        ({"contrast": 0.9}, "between -0.58 and 0.62"),
        ({"density": 1.5}, "density"),
        ({"noise": 0.1}, "count of edits"),
        ({"noise": [-1, 2]}, "at least 0"),
        ({"models": []}, "takes the place of"),
        ({"instances": 0}, "at least 1"),
        ({"instances": 10**15}, "results of this many instances"),
        ({"n_nodes": 10**8}, "largest graph"),
        ({"density": np.linspace(0, 1, 2000), "noise": range(2000)}, "at most 1,000,000 points"),
        ({"method": "louvain"}, "one of mcmc"),
        ({"method": lambda graph: 0}, r"must take \(graph, model, seed\)"),
        ({"method": "spectral", "start": "planted"}, "always blind"),
        ({"method": "bp", "prior": "fixed"}, "belief propagation takes"),
        ({"method": "spectral", "prior": "fixed"}, "prior has no effect on the method 'spectral'"),
        ({"method": "bp", "burn_in": 5}, "burn_in has no effect .* an option of mcmc"),
        ({"method": "fit", "align": True}, "align has no effect"),
        ({"method": sweep_methods.by_names, "sweeps": 5}, "no effect on a function"),
        ({"prior": "flat"}, "prior must be one of"),
        ({"client": "127.0.0.1:8786"}, "must be a dask.distributed.Client"),
        ({"store": 3}, "path of a file"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises((ValueError, TypeError, MemoryError), match=message):
        small(**changes)


def test_the_sampler_and_other_methods_see_the_same_noisy_graphs():
    sampled, clustered = (small(method=method, noise=30).llr for method in ("mcmc", "spectral"))
    np.testing.assert_allclose(sampled, clustered, atol=1e-12)


def groups(labels):
    return [set(np.flatnonzero(labels == block).tolist()) for block in range(3)]


@pytest.mark.parametrize(
    "answer",
    [
        lambda graph, model: iter(groups(model.labels)),
        lambda graph, model: dict(enumerate(groups(model.labels))).values(),
        lambda graph, model: set(map(frozenset, groups(model.labels))),
        lambda graph, model: [sorted(group) for group in groups(model.labels)],
        lambda graph, model: map(str, model.labels),
        lambda graph, model: graph.to_igraph().connected_components(),
        lambda graph, model: sk.fit(graph, seed=1),
    ],
)
def test_a_function_may_return_what_its_library_does(answer):
    data = sk.sweep(
        models=sk.SBM.planted([8, 9, 10], p_in=1, p_out=0),
        method=lambda graph, model, seed: answer(graph, model),
        start="planted",
        instances=1,
    )
    assert data.overlap_mean == 1
