"""How often `explain` and the summary find idle attributes, and miss weak ones."""

from dataclasses import replace

import numpy as np
from scipy import stats

import sbmkit as sk
from networks import FIRST_SEED

LEVEL = 0.05
# Each fit meets several sets of attributes, which are independent of it and of each other.
SETS_PER_FIT = 25
MODELS = {
    "2 blocks of 20": sk.SBM.planted([20, 20], p_in=0.6, p_out=0.05),
    "5 blocks of 8 to 80": sk.SBM.planted([8, 12, 40, 60, 80], p_in=0.6, p_out=0.02),
}
IDLE = [
    lambda random, n: random.normal(size=n),
    lambda random, n: random.choice(list("ab"), n),
    lambda random, n: random.standard_cauchy(n),
    lambda random, n: random.choice(list("abcdefgh"), n),
    lambda random, n: random.random(n) < 0.05,
    lambda random, n: random.zipf(1.5, n).astype(str),
    lambda random, n: random.exponential(size=n) * (random.random(n) < 0.2),
]


def idle_column(random, labels, gaps):
    """Gaps are "none", or "by block", where each block lacks its own share of the values."""
    values = IDLE[random.integers(len(IDLE))](random, len(labels)).astype(object)
    shares = {"none": 0, "by block": random.random(labels.max() + 1)[labels]}
    values[random.random(len(labels)) < shares[gaps]] = None
    return values.tolist()


def _fits(model, count):
    for seed in range(FIRST_SEED, FIRST_SEED + count // SETS_PER_FIT):
        fit = sk.fit(model.sample(seed=seed), seed=seed, threads=1)
        for trial in range(SETS_PER_FIT):
            yield replace(fit, seed=seed * SETS_PER_FIT + trial)


def _with_attributes(fit, columns):
    return replace(fit, graph=sk.Graph(fit.graph.edges, fit.graph.n_nodes, attributes=columns))


def alarm_rows(peers):
    random = np.random.default_rng(FIRST_SEED)
    for name, model in MODELS.items():
        for count, trials in (1, 1000), (5, 400), (50, 100):
            for gaps in "none", "by block":
                alarms = marked = 0
                for fit in _fits(model, trials):
                    columns = {f"x{i}": idle_column(random, fit.labels, gaps) for i in range(count)}
                    result = _with_attributes(fit, columns)
                    alarms += (result.explain()["p_value"] <= LEVEL).any()
                    marked += "marked by" in result.summary()
                yield name, count, gaps, trials, f"{alarms / trials:.1%}", f"{marked / trials:.1%}"


def _number(random, labels, shift):
    values = random.normal(size=len(labels)) + shift * (labels % 2)
    return values, stats.kruskal(*(values[labels == x] for x in np.unique(labels))).pvalue


def _category(random, labels, share):
    copied = random.random(len(labels)) < share
    values = np.where(copied, labels % 3, random.integers(3, size=len(labels)))
    counts = stats.contingency.crosstab(labels, values).count
    return values, stats.chi2_contingency(counts).pvalue


WEAK = {
    "Number, shifted by half a standard deviation": (_number, 0.5),
    "Category of three, which follows the block for a fifth of the nodes": (_category, 0.2),
}


def power_rows(peers, trials=400):
    """Beside the classical test of the weak attribute, with Bonferroni's correction."""
    random = np.random.default_rng(FIRST_SEED)
    for name, (draw, strength) in WEAK.items():
        for count in 1, 10, 50:
            found = classical = 0
            for fit in _fits(MODELS["5 blocks of 8 to 80"], trials):
                values, p_value = draw(random, fit.labels, strength)
                idle = {f"x{i}": idle_column(random, fit.labels, "none") for i in range(count - 1)}
                found += fit.explain({"weak": values} | idle).loc["weak", "p_value"] <= LEVEL
                classical += p_value * count <= LEVEL
            yield name, count, trials, f"{found / trials:.0%}", f"{classical / trials:.0%}"


TABLES = {
    "idle-attributes": (
        "Network | Attributes | Gaps | Trials | Any p ≤ 0.05 | Any mark in the summary",
        alarm_rows,
    ),
    "weak-attributes": (
        "Weak attribute | Attributes | Trials | Found | By SciPy's test and Bonferroni",
        power_rows,
    ),
}
