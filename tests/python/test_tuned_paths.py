"""Steps that are written for speed or memory give what the plain way gives."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import linalg, sparse

import sbmkit as sk
from planted import KARATE
from sbmkit.attributes import as_words
from sbmkit.inference.fitting import grouping
from sbmkit.inference.fitting.attributes import sources
from sbmkit.inference.fitting.stack.sites import Sites
from sbmkit.plot import _layout
from sbmkit.plot._lettering import RoomyTicks


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_the_command_fits_without_any_heavy_package():
    code = (
        "import atexit, sys; from sbmkit.commands import main;"
        "heavy = {'matplotlib', 'pandas', 'scipy', 'xarray', 'distributed'};"
        "atexit.register(lambda: print(heavy & set(sys.modules))); main()"
    )
    command = [sys.executable, "-c", code, "fit", KARATE, "--runs", "1", "--sweeps", "5"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.split()[-1] == b"set()"


def test_repulsion_in_batches_is_the_sum_over_all_pairs(random):
    count = 300
    places, shares = random.normal(size=(count, 2)) @ [1, 1j], random.dirichlet(np.ones(count))
    groups, offsets = random.integers(5, size=count), places[:, None] - places
    charges = shares * np.where(groups[:, None] == groups, 1, 1 + _layout._GROUP_GAP)
    forces = offsets * charges / (np.abs(offsets) ** 2 + 0.2 * np.add.outer(shares, shares))
    assert count**2 > 2 * _layout._PAIRS_AT_ONCE
    assert np.allclose(_layout._repulsion(places, shares, groups), forces.sum(axis=1))


def test_ticks_are_kept_in_turn_while_they_have_room(random):
    places, ax = random.random(500), Figure().subplots()
    ax.xaxis.set_major_locator(locator := RoomyTicks(places, 3))
    found, kept = locator(), []
    for place in places:
        if all(abs(place - other) >= np.diff(found).min() for other in kept):
            kept.append(place)
    assert 5 < len(found) < 50
    assert found == sorted(kept)


def test_a_node_in_time_has_its_last_site_so_far_or_its_first(random):
    edges = random.permuted(np.tile(np.arange(12), (9, 1)), axis=1)[:, :4].reshape(9, 2, 2)
    sites = Sites(sk.snapshots([sk.as_graph(each.tolist()) for each in "n" + edges.astype(str)]))
    for node in range(sites.stack.n_nodes):
        own = np.flatnonzero(sites.nodes == node)
        expected = [max(own[sites.snapshots[own] <= step], default=own[0]) for step in range(9)]
        assert sites.nearest(np.full(9, node), np.arange(9)).tolist() == expected


def test_likeness_in_words_is_the_cosine_by_tf_idf(random, monkeypatch):
    monkeypatch.setattr(sources, "_ENTRIES_AT_ONCE", 100)
    has, ends = random.random((40, 60)) < 0.05, random.integers(40, size=(200, 2))
    words, sides = as_words(sparse.csr_array(has), None), np.zeros(40, dtype=int)
    likeness = sources.Source("words", np.array([[0, 0]]), 0).likeness([words], sides)
    shared = has[:, has.sum(axis=0) > 1]
    rows = shared * np.log1p(40 / shared.sum(axis=0))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30
    assert np.allclose(likeness(ends), (rows @ rows.T)[*ends.T])
    assert likeness(ends[:0]).shape == (0,)


@pytest.mark.parametrize("directed", [False, True])
def test_likeness_of_blocks_is_the_modulus_of_their_scaled_flows(directed, random):
    flows = random.gamma(1, size=(8, 8))
    found = grouping.Likeness.of(sk.Graph([(0, 1)], directed=directed), flows, np.zeros(8, int))
    flows, expected = flows if directed else flows + flows.T, 0
    for matrix in (flows, flows.T)[: 1 + directed]:
        rows, columns = np.sqrt(matrix.sum(axis=1)), np.sqrt(matrix.sum(axis=0))
        expected += np.outer(rows, rows) * linalg.polar(matrix / np.outer(rows, columns), "left")[1]
    assert np.allclose(found.observed, expected)


def test_a_verdict_is_the_same_without_chains():
    """The search of `design_study` counts on it."""
    for p_out in 0.0, 0.8:
        graph = sk.SBM.planted([8, 8], p_in=0.8, p_out=p_out).sample(seed=1)
        assert sk.fit(graph, sweeps=1, seed=1).evidence == sk.fit(graph, seed=1).evidence
