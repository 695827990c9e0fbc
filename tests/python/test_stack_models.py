import inspect
import itertools
import pickle
from annotationlib import Format

import numpy as np
import pytest
from matplotlib.figure import Figure

import sbmkit as sk
from sbmkit import theory
from stack_models import crossed, dynamic, known_model_accuracy, layered

SIZES = [300, 0, 100, 200]
UNEVEN = np.array([[9, 1, 2, 3], [1, 1, 1, 1], [2, 1, 20, 0], [3, 1, 0, 5]]) / 100
ARCS = sk.SBM(SIZES, np.triu(UNEVEN), directed=True)
WEAK = sk.SBM.planted([20, 20], p_in=0.2, p_out=0.1)
LAYERED = sk.LayeredSBM({"a": WEAK, "b": sk.SBM.planted([20, 20], p_in=0.01, p_out=0.05)})
DYNAMIC = sk.DynamicSBM(WEAK, steps=3, persistence=0.7)


def assert_follows(graph, labels, model):
    found = sk.SBM.estimate(graph, labels, directed=model.directed)
    expected = model.probabilities[np.ix_([0, 2, 3], [0, 2, 3])]
    assert graph.directed == model.directed
    assert found.probabilities == pytest.approx(expected, rel=0.25)


def test_layers_follow_their_own_models_and_are_independent():
    plain = sk.SBM(SIZES, UNEVEN)
    model = sk.LayeredSBM({"a": plain, "b": plain, "c": ARCS})
    drawn = model.sample(seed=1)
    assert isinstance(drawn, sk.Layers)
    for name, graph in drawn.items():
        assert_follows(graph, model.labels, model.layers[name])
    both = (drawn["a"].to_numpy() * drawn["b"].to_numpy())[:300, :300]
    assert both.mean() == pytest.approx(0.09**2, rel=0.25)


@pytest.mark.parametrize("base", [sk.SBM(SIZES, UNEVEN), ARCS])
def test_snapshots_follow_labels_that_move_at_the_stated_rate(base):
    drawn = sk.DynamicSBM(base, steps=30, persistence=0.6).sample(seed=1)
    labels = drawn.labels
    assert (labels.shape, drawn.times) == ((30, 600), list(range(30)))
    assert np.array_equal(labels[0], base.labels)
    assert_follows(drawn[29], labels[29], base)
    moves = np.zeros((4, 4))
    np.add.at(moves, (labels[:-1], labels[1:]), 1)
    expected = 0.6 * np.eye(4) + 0.4 * np.array(SIZES) / 600
    for block in 0, 2, 3:
        assert moves[block] / moves[block].sum() == pytest.approx(expected[block], abs=0.04)


@pytest.mark.parametrize("model", [LAYERED, DYNAMIC, sk.LayeredSBM([WEAK])])
def test_models_and_samples_are_values(model):
    copy = pickle.loads(pickle.dumps(model))
    assert copy == model == eval(repr(model), {name: getattr(sk, name) for name in dir(sk)})
    assert hash(copy) == hash(model)
    drawn = pickle.loads(pickle.dumps(model.sample(seed=1)))
    assert drawn == copy.sample(seed=1) != model.sample(seed=2)


def test_a_snapshot_without_edges_holds_every_node():
    drawn = sk.DynamicSBM(sk.SBM([3], [[0]]), steps=2).sample(seed=1)
    assert [graph.n_nodes for graph in drawn.values()] == [3, 3]
    assert pickle.loads(pickle.dumps(drawn)).labels.shape == (2, 3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sk.LayeredSBM([]), "at least one layer"),
        (lambda: sk.LayeredSBM(WEAK), "a list of models"),
        (lambda: sk.LayeredSBM([WEAK, DYNAMIC]), "layer 1 must be an SBM"),
        (lambda: sk.LayeredSBM([WEAK, ARCS]), "share one partition"),
        (lambda: sk.DynamicSBM(LAYERED), "must be an SBM"),
        (lambda: sk.DynamicSBM(WEAK, steps=0), "at least 1"),
        (lambda: sk.DynamicSBM(WEAK, persistence=80), "between 0 and 1"),
        (lambda: sk.DynamicSBM(ARCS, steps=10**9).sample(), "memory"),
        (lambda: theory.llr(WEAK.sample(), LAYERED, WEAK.labels), "a graph for each layer"),
        (lambda: theory.llr([WEAK.sample()], LAYERED, WEAK.labels), "the model has layers 'a'"),
        (lambda: sk.design_study(WEAK, power=0.8, vary="steps"), "only a DynamicSBM"),
        (lambda: sk.design_study(DYNAMIC, power=0.8, vary="layers"), "no layers to vary"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises((TypeError, ValueError, MemoryError), match=message):
        make()


@pytest.mark.parametrize("options", [{}, {"centred": True}, {"corrected": False}])
@pytest.mark.parametrize("k", [2, 4, 15])
def test_copies_multiply_the_ratio_of_any_matrix(k, options):
    random = np.random.default_rng(k)
    half = random.random((k, k)) ** 3 / 2
    for matrix in half + half.T, np.eye(k) / 2, (1 - np.eye(k)) / 2:
        for sizes in random.integers(5, 50, k), [10] * k:
            model = sk.SBM(sizes, matrix)
            one = theory.snr(model, **options)
            assert theory.snr(sk.LayeredSBM([model] * 3), **options) == pytest.approx(3 * one)


def test_layers_add_up_only_where_they_separate_the_same_blocks():
    model = layered(3000, 3, 1.7, [2, 6, 15], [3, -1.5, 1])
    assert theory.snr(model, corrected=False) == pytest.approx(1.7, rel=1e-3)
    model = crossed(4000, 1.8, 4)
    assert sum(theory.snr(layer) for layer in model.models) == pytest.approx(5.4, rel=2e-3)
    assert theory.snr(model) == pytest.approx(1.8, rel=2e-3)


def test_arcs_tell_as_much_as_two_layers_of_edges():
    arcs = sk.SBM(WEAK.sizes, WEAK.probabilities, directed=True)
    assert theory.snr(sk.LayeredSBM([arcs])) == pytest.approx(2 * theory.snr(WEAK))
    cycle = sk.SBM([100] * 3, np.roll(np.eye(3), 1, axis=0) / 100, directed=True)
    # Each of a node's two arcs, on average, gives its block away.
    assert theory.snr(sk.LayeredSBM([cycle]), corrected=False) == pytest.approx(2, rel=0.01)


@pytest.mark.parametrize("persistence", [0, 1e-9, 0.5, 0.8, 0.999, 1 - 1e-12, 1])
def test_time_multiplies_the_ratio_by_an_eigenvalue(persistence):
    for steps in 1, 2, 3, 10, 101:
        lags = np.abs(np.subtract.outer(np.arange(steps), np.arange(steps)))
        gain = np.linalg.eigvalsh(float(persistence) ** (2 * lags))[-1]
        model = sk.DynamicSBM(WEAK, steps=steps, persistence=persistence)
        assert theory.snr(model) == pytest.approx(gain * theory.snr(WEAK), rel=1e-10)


def test_published_thresholds_in_time():
    for steps, threshold in (10, 0.272), (10**9, 0.36 / 1.64):
        model = sk.DynamicSBM(WEAK, steps=steps, persistence=0.8)
        assert theory.snr(WEAK) / theory.snr(model) == pytest.approx(threshold, abs=2e-4)


@pytest.mark.parametrize(
    "make",
    [lambda x: layered(1000, 2, x, [4, 4], [1, -1]), lambda x: dynamic(600, 2, x, 4, 3, 0.9)],
)
def test_belief_propagation_sets_in_around_a_ratio_of_one(make):
    below, above = (
        known_model_accuracy(model, model.sample(seed=1), 1, sweeps=30)
        for model in map(make, (0.4, 2.5))
    )
    assert below < 0.6 < 0.8 < above


@pytest.mark.parametrize("directed", [False, True])
def test_the_law_of_l_equals_enumeration(directed):
    first = sk.SBM([2, 1], [[0.7, 0.2], [0.2, 0.5]])
    second = sk.SBM([2, 1], [[0.1, 0.45], [0.3 if directed else 0.45, 0]], directed=directed)
    model = sk.LayeredSBM([first, second, first])
    pairs = [
        (layer, i, j)
        for layer, (i, j) in itertools.product(range(3), itertools.permutations(range(3), 2))
        if i < j or model.layers[layer].directed
    ]
    chances = np.array([model.layers[k].probabilities[i // 2, j // 2] for k, i, j in pairs])
    densities = np.array([model.layers[k].density for k, _, _ in pairs])
    joined = np.array(list(itertools.product([False, True], repeat=len(pairs))))
    mass, null = (np.where(joined, p, 1 - p).prod(axis=1) for p in (chances, densities))
    values = np.log(mass / null) / (6 if directed else 3)

    mean = mass @ values
    assert theory.mean_llr(model) == pytest.approx(mean)
    assert theory.llr_std(model) == pytest.approx(np.sqrt(mass @ (values - mean) ** 2))
    assert theory.eta(model) == pytest.approx(mass @ (values > 0))
    assert theory.llr_cdf(model, 0.2) == pytest.approx(mass @ (values < 0.2))
    drawn = theory.sample_llr(model, 20_000, seed=1)
    assert np.mean(drawn < 0.2) == pytest.approx(mass @ (values < 0.2), abs=0.02)
    for case in 5, 77, 300:
        edges = np.array(pairs)[joined[case]]
        graphs = [
            sk.Graph(edges[edges[:, 0] == k, 1:], 3, directed=layer.directed)
            for k, layer in model.layers.items()
        ]
        assert theory.llr(graphs, model, model.labels) == pytest.approx(values[case])


def test_eta_of_many_unequal_layers_equals_simulation():
    model = layered(60, 3, 0.1, np.linspace(1, 9, 8), np.cos(np.arange(8)))
    assert theory.mean_llr(model) == pytest.approx(sum(map(theory.mean_llr, model.models)))
    random, total = np.random.default_rng(1), 0
    for layer in model.models:
        for pairs, p in zip((570, 1200), layer.probabilities[0], strict=False):
            edges, rho = random.binomial(pairs, p, 40_000), layer.density
            total += edges * np.log(p / rho) + (pairs - edges) * np.log((1 - p) / (1 - rho))
    assert theory.eta(model) == pytest.approx(np.mean(total > 0), abs=0.01)


@pytest.mark.parametrize("model", [LAYERED, DYNAMIC])
def test_designs_reach_the_ratio(model):
    stretch = theory.smallest_stretch(model, snr=0.9)
    assert theory.snr(theory.stretched(model, stretch)) == pytest.approx(0.9, rel=1e-4)
    n_nodes = theory.smallest_size(model, snr=3)
    fewer, enough = (theory.snr(theory.resized(model, n)) for n in (n_nodes - 1, n_nodes))
    assert fewer < 3 <= enough
    large = theory.resized(model, 10**9, hold="degree")
    assert theory.smallest_degree(model) == pytest.approx(model.mean_degree / theory.snr(large))


def test_the_fewest_steps_and_layers():
    one = theory.snr(WEAK)
    assert theory.assess(sk.LayeredSBM([WEAK]), snr=40.5 * one).graphs_to_reach_threshold == 41
    frozen = sk.DynamicSBM(WEAK, persistence=1)
    assert theory.assess(frozen, snr=40.5 * one).graphs_to_reach_threshold == 41
    found = theory.assess(DYNAMIC, snr=3 * one)
    assert found.graphs_to_reach_threshold is None
    assert found.snr_endless == pytest.approx(one * 1.49 / 0.51)
    assert "no number of steps is enough" in str(found)
    assert "do not apply" in str(found)


ANY = {"assess", "snr", "equal_degrees", "resized", "stretched", "power", "design_study"}
ANY |= {"smallest_size", "smallest_degree", "smallest_stretch", "power_curve"}
OF_L = {"llr", "mean_llr", "llr_std", "eta", "llr_cdf", "sample_llr", "one_detectable"}
OF_L |= {"llr_distribution", "eta_by_size"}


@pytest.mark.parametrize(("model", "taken"), [(LAYERED, ANY | OF_L), (DYNAMIC, ANY)])
def test_what_does_not_carry_over_says_what_does(model, taken):
    functions = [theory.Modular.of, theory.BlockPairs.of]
    for module in sk, theory, sk.plot:
        functions += filter(inspect.isfunction, (getattr(module, name) for name in dir(module)))
    given = {"graph": WEAK.sample(seed=1), "labels": WEAK.labels, "model": model, "models": model}
    refused = set()
    for function in functions:
        parameters = inspect.signature(function, annotation_format=Format.STRING).parameters
        if function.__name__ in taken or not {"model", "models"} & set(parameters):
            continue
        needed = [
            name for name, p in parameters.items() if p.default is p.empty or name == "models"
        ]
        arguments = {name: given.get(name, 1) for name in needed if name != "options"}
        with pytest.raises(TypeError, match=f"not hold for a {type(model).__name__}.*snr"):
            function(**arguments)
        refused.add(function.__name__)
    assert refused >= {"infer", "sweep", "density_matrix", "noisy_model", "noise_decay"}


def test_the_plots_of_l_take_layers():
    ax = sk.plot.llr_distribution(LAYERED, draws=100, ax=Figure().subplots())
    line = ax.lines[0].get_xydata()
    assert line[line[:, 1].argmax(), 0] == pytest.approx(theory.mean_llr(LAYERED), rel=0.02)
