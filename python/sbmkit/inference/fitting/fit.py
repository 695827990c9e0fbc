"""`fit`: its arguments, and the steps of each method."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from sbmkit._arguments import (
    Seed,
    one_number,
    one_of,
    resolve_seed,
    resolve_threads,
    whole_number,
)
from sbmkit._attribute_sources import attributes_of
from sbmkit.convert import GraphLike, as_graph
from sbmkit.graph import Graph
from sbmkit.inference.fitting import constraints, default, modes, verdict, weak_blocks
from sbmkit.inference.fitting.account import Source
from sbmkit.inference.fitting.answer import Answer
from sbmkit.inference.fitting.attributes.contributions import Contributions
from sbmkit.inference.fitting.beliefs import WeakBlocks
from sbmkit.inference.fitting.given import Given
from sbmkit.inference.fitting.numbering import with_given_numbers
from sbmkit.inference.fitting.placing.chains import completed
from sbmkit.inference.fitting.posterior import Pooled, Posterior
from sbmkit.inference.fitting.problem import NO_LABELS, Problem, Score
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.fitting.runs import Agreement, Runner, chain_effort
from sbmkit.inference.fitting.stack import arguments as stack_arguments
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.fitting.tree import along_tree
from sbmkit.inference.fitting.triangles import tree_like
from sbmkit.inference.fitting.weights.choice import WEIGHT_MODELS
from sbmkit.inference.result import Beliefs, Result
from sbmkit.inference.spectral import OPERATORS, spectral_labels
from sbmkit.partition import LabelsLike, find_nodes

OBJECTIVES = ("bayesian", "likelihood")
_OPTIONS_OF = {
    "auto": {"objective", "effort", "sweeps", "runs", "init", "fixed", "client", "attributes"},
    "greedy": {"objective", "sweeps", "init", "fixed"},
    "tabu": {"objective", "effort", "sweeps"},
    "allocation": {"effort", "sweeps"},
    "bp": set(),
    "spectral": {"operator"},
    "largest-gaps": set(),
}
METHODS = tuple(_OPTIONS_OF)


def fit(
    graph: GraphLike,
    *,
    n_blocks: constraints.BlockCounts = None,
    degree_corrected: bool | None = None,
    nested: bool = True,
    directed: bool | None = None,
    bipartite: bool | None = None,
    weight: str | int | Sequence[str | int] | None = None,
    layer: str | int | None = None,
    time: str | int | None = None,
    window: float | str | timedelta | None = None,
    nonrespondents: Any = None,
    attributes: Any = None,
    weight_model: str = "auto",
    init: LabelsLike | Result | None = None,
    fixed: Mapping[Any, Hashable] | None = None,
    runs: int | None = None,
    method: str = "auto",
    objective: str = "bayesian",
    operator: str = "bethe-hessian",
    alpha: float | None = None,
    beta1: float | None = None,
    beta2: float | None = None,
    effort: float = 1,
    sweeps: int | None = None,
    seed: Seed = None,
    threads: int | None = None,
    client: Any = None,
) -> Fit:
    """Find a network's blocks, each node's certainty, and whether it has blocks at all.

    Args:
        graph: A Graph, a path, or a networkx, igraph, SciPy, NumPy or pandas object.
            `Layers` give a `LayeredFit`, and `Snapshots` a `DynamicFit`.
        n_blocks: A number, or several such as `range(3, 6)`. None chooses from the data. For a
            bipartite network, a tuple such as `(4, 3)` or `(4, None)` has one for each side.
        degree_corrected: True, which None stands for, lets a block hold nodes of any degree. False
            is the model of van der Pas and van der Vaart, whose blocks also follow degree. With
            their methods, objective and priors, None stands for False.
        nested: Look for levels of groups above the blocks, and keep those that the data support.
        directed: With `bipartite` and `weight`, as for `read_graph`: None takes what the source
            declares. The methods "auto" and "greedy" use all three; the rest simplify the graph.
        layer: The column or edge attribute that names each edge's layer.
        time: That with each edge's time. `window` is the length of a snapshot, as for `read_graph`.
        nonrespondents: The names of nodes whose own ties are unobserved, as for `read_graph`.
        attributes: Node attributes to use as evidence: their titles, a DataFrame by node name, a
            matrix with a row for each node, a file of either kind, or a list of these.
        weight_model: How strengths and blocks make a weight: as "counts", as a product
            ("lognormal"), as a sum ("normal"), or as a sum in the normal scores of the "ranks".
            "correlation" is for a matrix of those. "auto" chooses from the weights.
        init: A fit to start from, or labels of any type for some or all nodes, in node order or
            by node name. Blocks keep the numbers that a fit or whole numbers give them.
        fixed: A group for some nodes, by name. Each group stays together, in a block of its own,
            which has the group's number if all groups are whole numbers.
        runs: Of independent searches, each with its chain. None runs until they agree, or 6 to 8.
        method: "auto" searches for the posterior's modes, and then for blocks too weak for any one
            partition to show. The others are "greedy", "tabu", "allocation", "bp", "spectral" and
            "largest-gaps".
        objective: What a search maximises: "bayesian", or "likelihood" with `n_blocks` given.
        operator: For "spectral": "bethe-hessian", "modularity" or "adjacency".
        alpha: Of the Dirichlet prior on the block proportions; 1/2 if not given.
        beta1: With `beta2`, of the Beta prior on each edge probability; 1/2 if not given.
        effort: Scales the work of each search.
        sweeps: Of each sampling chain. None chooses from the size of the graph.
        seed: An integer or a NumPy generator. One seed gives one result for any `threads`.
        threads: None uses every processor.
        client: A Dask client, to which the runs go.
    """
    given = {
        "objective": one_of(objective, "objective", OBJECTIVES) != OBJECTIVES[0],
        "operator": one_of(operator, "operator", OPERATORS) != OPERATORS[0],
        "effort": (effort := one_number(effort, "effort", most=1e4)) != 1,
        "sweeps": sweeps is not None,
        "runs": runs is not None,
        "init": init is not None,
        "fixed": fixed is not None,
        "client": client is not None,
        "attributes": attributes is not None,
    }
    _refuse_unused(one_of(method, "method", METHODS), {name for name in given if given[name]})
    if degree_corrected not in (None, True, False):
        raise TypeError(f"degree_corrected must be None, True or False, not {degree_corrected!r}")
    if nested not in (True, False):
        raise TypeError(f"nested must be True or False, not {nested!r}")
    if objective == "likelihood" and (n_blocks is None or degree_corrected):
        raise ValueError(
            "the likelihood always prefers more blocks: give n_blocks, and no degree correction"
        )
    if method == "largest-gaps" and n_blocks is None:
        raise ValueError("Largest Gaps cannot count the blocks: give n_blocks")
    cluster = None
    if client is not None:
        from sbmkit._executors import Cluster

        cluster = Cluster(client)
    of_paper = method != "auto" or given["objective"] or (alpha, beta1, beta2) != (None,) * 3
    corrected = not of_paper if degree_corrected is None else bool(degree_corrected)
    score = Score.stated(corrected, alpha=alpha, beta1=beta1, beta2=beta2)

    found = as_graph(
        graph,
        directed=directed,
        bipartite=bipartite,
        weight=weight,
        layer=layer,
        time=time,
        window=window,
        nonrespondents=nonrespondents,
    )
    is_default = method in ("auto", "greedy") and not given["objective"]
    if isinstance(found, Graph) and not is_default:
        if constraints.is_for_each_side(n_blocks, found):
            raise ValueError("a number of blocks for each side needs the method 'auto' or 'greedy'")
        found = found._simplified()
    graphs = [found] if isinstance(found, Graph) else found.values()
    has_weights = any(each.weights is not None for each in graphs)
    if (
        one_of(weight_model, "weight_model", WEIGHT_MODELS) not in ("auto", "ranks")
        and not has_weights
    ):
        raise ValueError("weight_model has no meaning for a fit without weights")
    if found.n_nodes == 0:
        raise ValueError("the graph has no nodes")
    settings = (
        score,
        resolve_seed(seed),
        resolve_threads(threads),
        NO_LABELS,
        weight_model,
        bool(nested),
    )
    if given["attributes"] and given["objective"]:
        raise ValueError("attributes need the objective 'bayesian', whose priors learn their worth")
    known = attributes_of(attributes, found.names, found.attributes) if given["attributes"] else ()
    if isinstance(found, Graph):
        problem = Problem(found, *settings, attributes=known)
        start = None if init is None else Given.of(found, init, "init")
    else:
        sites = stack_arguments.sites_of(found, is_default and corrected, weight_model)
        if known and sites.stack is not found:  # Snapshots without edges were left out.
            kept = find_nodes(found.names, sites.stack.names)
            known = tuple(each.of_nodes(kept) for each in known)
        known = stack_arguments.at_first_sites(sites, known)
        problem = StackProblem(sites.graph, *settings, attributes=known, sites=sites)
        start = None if init is None else stack_arguments.init_by_site(sites, init)
        fixed = None if fixed is None else stack_arguments.fixed_by_site(sites, fixed)
    problem, counts = constraints.applied(problem, n_blocks, fixed)
    held = None
    if fixed is not None and len(groups := dict(fixed.items())):
        held = Given.of(problem.graph, groups, "fixed")
    runner = Runner(
        0 if method == "greedy" else effort,
        None if sweeps is None else whole_number(sweeps, "sweeps", least=1, most=10**6),
        whole_number(runs, "runs", least=1, most=1000) if runs is not None else None,
        NO_LABELS if start is None else completed(problem, start.labels),
        cluster,
    )
    if method == "auto" and objective == "bayesian":
        result = _fit_by_default(problem, runner, counts)
    elif method == "bp":
        result = _fit_by_propagation(problem, counts)
    elif method in ("spectral", "largest-gaps"):
        result = _fit_one_partition(problem, counts, method, operator)
    else:
        result = _fit_one_mode(problem, runner, counts, method, objective)
    most = counts[-1] if counts else sum(span[1] for span in problem.on_sides)
    result = with_given_numbers(result, held, start, most)
    choices = constraints.in_words(problem, counts)
    choices += ["The search started from given labels."] * given["init"]
    choices += ["The search maximised the likelihood modularity instead."] * given["objective"]
    labels = None if start is None or isinstance(init, Result) else start.labels
    return replace(result, _choices=tuple(choices), _start=labels)


def _refuse_unused(method: str, given: set[str]) -> None:
    for name in sorted(given - _OPTIONS_OF[method]):
        users = ", ".join(repr(other) for other in METHODS if name in _OPTIONS_OF[other])
        raise ValueError(f"{name} has no meaning for the method {method!r}, only for {users}")


def _fit_by_default(problem: Problem, runner: Runner, counts: Sequence[int] | None) -> Fit:
    constrained = problem.is_constrained
    if counts or constrained or len(runner.start):
        answer = default.find_constrained_blocks(problem, runner, counts)
    else:
        answer = default.find_blocks(problem, runner)
    searched = not answer.weak and answer.mode.n_blocks > problem.fewest_blocks
    agreement = Agreement.of(answer.found) if searched else None
    source: Source = "constrained" if counts or constrained else "search"
    return replace(_result(answer, runner, "auto", counts, agreement), _source=source)


def _fit_one_mode(
    problem: Problem, runner: Runner, counts: Sequence[int] | None, method: str, objective: str
) -> Fit:
    def search(searched: Problem, counts: Sequence[int] | None) -> modes.Mode:
        if method == "tabu":
            return modes.tabu(searched, counts, effort=runner.effort)
        span = (counts[0], counts[-1]) if counts else modes.any_count(searched)
        (mode,) = modes.search(searched, span, effort=runner.effort, start=runner.start)
        return modes.scan(searched, counts, mode, effort=runner.effort) if counts else mode

    if objective == "likelihood":
        profile = problem.changed(score=Score("likelihood"))
        found = (search(profile, [count]).labels for count in counts or ())
        mode = modes.best_of(modes.scored(problem, labels) for labels in found)
    else:
        mode = search(problem, counts)
    over_counts = None
    if method == "allocation":
        if counts and counts[-1] - counts[0] >= len(counts):
            raise ValueError(
                "the allocation sampler needs n_blocks without gaps, such as range(2, 6)"
            )
        span = (counts[0], counts[-1]) if counts else modes.any_count(problem)
        (other,) = modes.search(problem, span, effort=runner.effort, runs=[1])
        starts = [each.labels.astype(np.int32) for each in (mode, other)]
        chains = Posterior(
            problem, starts, mode.labels, span, independent=True, with_empty_blocks=True
        )
        sweeps = runner.sweeps or int(np.clip(1e5 / problem.graph.n_nodes, 40, 3000))
        over_counts = chains.pool(replace(runner, sweeps=sweeps)).block_counts
        assert over_counts is not None
        likeliest = max(span[0], max(over_counts.occupied, key=over_counts.occupied.__getitem__))
        if likeliest != mode.n_blocks:
            other = search(problem, [likeliest])
            mode = modes.Mode(other.labels, dict(sorted((mode.scores | other.scores).items())))
    answer = _judged(problem, mode)
    fewest = problem.fewest_blocks
    if not (
        answer.evidence.structured or (counts and counts[0] > fewest) or problem.is_constrained
    ):
        answer = Answer.without_blocks(problem, mode, answer.evidence)
    return replace(_result(answer, runner, method, counts), block_count_posterior=over_counts)


def _fit_by_propagation(problem: Problem, counts: Sequence[int] | None) -> Fit:
    allowed = counts or range(1, problem.graph.n_nodes + 1)
    start = weak_blocks.clusters(problem, allowed[0]) if counts else problem.one_block
    weak = weak_blocks.climb(
        tree_like(problem, start) or problem, start, allowed, weak_blocks.occupied
    )
    answer = _judged(problem, modes.scored(problem, weak.labels), weak)
    return _result(answer.with_beliefs(weak), Runner(), "bp", counts)


def _fit_one_partition(
    problem: Problem, counts: Sequence[int] | None, method: str, operator: str
) -> Fit:
    def partition(count: int | None) -> modes.Mode:
        if method == "largest-gaps":
            return modes.scored(problem, modes.largest_gaps(problem.graph, count or 1))
        labels = spectral_labels(
            problem.graph, count, operator=operator, seed=problem.seed, threads=problem.threads
        )
        return modes.scored(problem, labels)

    mode = modes.best_of(map(partition, counts)) if counts else partition(None)
    return _result(_judged(problem, mode), None, method, counts)


def _judged(problem: Problem, mode: modes.Mode, weak: WeakBlocks | None = None) -> Answer:
    """A forced count or a weak method may miss structure, and the verdict is about the graph."""
    evidence = verdict.without_rewiring(problem, mode, weak)
    if not evidence.structured:
        evidence = default.find_blocks(problem.unconstrained(), Runner(effort=0.1, runs=1)).evidence
    return Answer(problem, [mode], (mode.n_blocks,) * 2, evidence)


def _result(
    answer: Answer,
    runner: Runner | None,
    method: str,
    counts: Sequence[int] | None,
    agreement: Agreement | None = None,
) -> Fit:
    """Without a runner, the mode is taken as certain."""
    mode, problem = answer.mode, answer.problem
    labels, tree, log_joint = along_tree(problem, mode.labels)
    ranked = sorted(answer.found, key=lambda found: -found.log_joint)
    starts = [each.astype(np.int32) for each in [labels, *(found.labels for found in ranked[1:])]]
    # Runs from given labels all start alike, so their agreement shows nothing.
    from_scratch = len(starts) > 1 and runner is not None and not len(runner.start)
    independent = from_scratch or mode.clear or answer.span[1] == problem.fewest_blocks
    starts *= 2 if len(starts) == 1 and not independent else 1
    posterior = Posterior(problem.changed(), starts, labels, answer.span, independent)
    weak = answer.weak
    if weak:
        weak = weak.with_blocks(mode.labels[np.unique(labels, return_index=True)[1]])
        pooled = Pooled(Beliefs(mode.n_blocks, weak.marginals))
    elif runner:
        # Where the best run has no levels, the chains need not look for any. A tree that
        # follows attributes need not show them.
        has_levels = bool(tree.counts or (problem.sources and problem.nested))
        sampled = replace(posterior, problem=problem.changed(nested=has_levels))
        pooled = sampled.pool(runner, chain_effort(problem.graph, answer.found))
    else:
        pooled = Pooled(Beliefs.certain(labels, mode.n_blocks))
    scores = mode.scores | {mode.n_blocks: log_joint}
    if problem.judge is not problem:
        searched, log_joint = log_joint, problem.judge.log_joint(labels)
        scores = {count: score - searched + log_joint for count, score in scores.items()}
    scores = {count: score + problem.baseline for count, score in scores.items()}
    # A forced block stays empty where too few nodes can be told apart.
    n_blocks = max(mode.n_blocks, counts[0] if counts else 1)
    kind = Fit
    if isinstance(problem, StackProblem):
        kind = DynamicFit if problem.sites.in_time else LayeredFit
    return kind(
        graph=problem.graph,
        method=method,
        seed=problem.seed,
        beliefs=pooled.beliefs.widened(n_blocks),
        mode=labels,
        log_joint=log_joint + problem.baseline,
        scores={k: score for k, score in scores.items() if not counts or k in counts},
        evidence=answer.evidence,
        agreement=agreement,
        block_count_posterior=pooled.block_counts,
        converged=not weak.has_rivals if weak else bool(pooled.mixing and pooled.mixing.converged),
        mixing=pooled.mixing,
        _source="method",
        _propagated=weak is not None,
        _hazard=weak.hazard if weak else None,
        _contributions=Contributions.of(problem, labels, weak) if problem.attributes else None,
        _tree=tree.widened(n_blocks),
        _posterior=posterior,
        _kept=pooled.samples,
        _means=weak.means(problem.graph) if weak and n_blocks == mode.n_blocks else None,
    )
