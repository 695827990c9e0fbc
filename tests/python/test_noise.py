import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import integrate, stats

import sbmkit as sk
from sbmkit import theory

MODEL = sk.SBM([60, 140], [[0.7, 0.1], [0.1, 0.35]])


def edge_set(graph):
    return frozenset(map(tuple, graph.edges.tolist()))


@pytest.mark.parametrize(("start", "steps", "add"), [(1, 4, 0.4), (4, 5, 0.6)])
def test_the_process_has_the_law_of_its_markov_chain(start, steps, add):
    pairs = list(itertools.combinations(range(4), 2))
    law = {frozenset(pairs[:start]): 1.0}
    for _ in range(steps):
        before, law = law, Counter()
        for edges, mass in before.items():
            for chance, choices in ((add, set(pairs) - edges), (1 - add, edges)):
                for after in [edges ^ {pair} for pair in choices] or [edges]:
                    law[after] += mass * chance / max(len(choices), 1)
    graph, n_draws = sk.Graph(pairs[:start], 4), 20_000
    seen = Counter(edge_set(theory.perturb(graph, steps, add=add, seed=s)) for s in range(n_draws))
    expected = n_draws * np.array(list(law.values()))
    assert stats.chisquare([seen[edges] for edges in law], expected).pvalue > 1e-4


def test_one_sided_edits_and_their_limits():
    graph = MODEL.sample(seed=1)
    more, fewer = (theory.perturb(graph, 3000, add=add, seed=1) for add in (1, 0))
    assert edge_set(fewer) < edge_set(graph) < edge_set(more)
    assert more.n_edges - graph.n_edges == graph.n_edges - fewer.n_edges == 3000
    assert theory.perturb(graph, 30_000, add=1).n_edges == MODEL.n_pairs
    assert theory.perturb(graph, 30_000, add=0).n_edges == 0
    assert theory.perturb(sk.Graph([], 1), 5).n_edges == 0
    assert edge_set(theory.perturb(graph, 3000, add=1, seed=1)) == edge_set(more)


def test_names_survive():
    assert list(theory.perturb(sk.Graph([(0, 1)], names="abc"), 9).names) == ["a", "b", "c"]


def test_bad_edits_are_refused():
    graph = sk.Graph([(0, 1)], 10**9)
    with pytest.raises(ValueError, match="add must be between 0 and 1"):
        theory.perturb(graph, 1, add=1.5)
    with pytest.raises(ValueError, match="steps must be at least 0"):
        theory.perturb(graph, -1)
    with pytest.raises(ValueError, match="GB of memory"):
        theory.perturb(graph, 10**15, add=1)


@pytest.mark.parametrize("add", [0, 0.2, 0.5, 0.5 + 1e-12, 0.9, 1])
def test_the_closed_form_solves_eq_a4(add):
    pairs = theory.BlockPairs.of(MODEL)

    def rate(_, p):
        density = pairs.shares @ p
        return (add * (1 - p) / (1 - density) - (1 - add) * p / density) / MODEL.n_pairs

    times = [0, 1000, 4000]
    solved = integrate.solve_ivp(
        rate, (0, 4000), pairs.probabilities, t_eval=times, rtol=1e-10, atol=1e-12
    ).y.T
    later = theory.noisy_model(MODEL, 4000, add=add)
    assert theory.BlockPairs.of(later).probabilities == pytest.approx(solved[-1])
    means = theory.mean_llr(theory.BlockPairs(pairs.counts, solved))
    assert theory.noisy_llr(MODEL, times, add=add) == pytest.approx(means)
    first_step = np.diff(theory.noisy_llr(MODEL, [0, 1e-3], add=add)).item() / 1e-3
    assert theory.noisy_llr_slope(MODEL, add=add) == pytest.approx(first_step, rel=1e-5)
    decay = theory.noisy_llr(MODEL, np.linspace(0, 2e5, 200), add=add)
    assert (np.diff(decay) <= 0).all()
    assert decay[-1] < 1e-12


@pytest.mark.parametrize(("add", "steps"), [(0.1, 3000), (0.5, 6000), (0.9, 12_000)])
def test_the_process_follows_the_equation(add, steps):
    graph = MODEL.sample(seed=1)
    start = sk.SBM.estimate(graph, MODEL.labels)
    edited = (theory.perturb(graph, steps, add=add, seed=seed) for seed in range(40))
    found = [sk.SBM.estimate(each, MODEL.labels) for each in edited]
    expected = theory.noisy_model(start, steps, add=add).probabilities
    assert np.mean([each.probabilities for each in found], 0) == pytest.approx(expected, abs=0.006)
    mean = np.mean(list(map(theory.mean_llr, found)))
    assert mean == pytest.approx(theory.noisy_llr(start, steps, add=add), rel=0.05)


@pytest.mark.parametrize("add", [0, 0.5, 1])
def test_edits_to_threshold(add):
    edits = theory.edits_to_threshold(MODEL, add=add)
    before, after = (theory.snr(theory.noisy_model(MODEL, t, add=add)) for t in (edits - 1, edits))
    assert after < 1 <= before
    assert theory.edits_to_threshold(sk.SBM.planted([9, 9], p_in=0.3, p_out=0.29), add=add) == 0


def test_certain_pairs():
    cliques = sk.SBM.planted([5, 5], p_in=1, p_out=0)
    assert theory.noisy_llr_slope(cliques) == -np.inf
    assert theory.noisy_llr(cliques, 0) == pytest.approx(theory.mean_llr(cliques))
    assert theory.noisy_model(sk.SBM([5], [[0]]), 4, add=1).density == pytest.approx(0.4)
