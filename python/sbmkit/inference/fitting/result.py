"""What `fit` returns."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers, Seed, one_number, resolve_seed, whole_number
from sbmkit.attributes import Attribute
from sbmkit.graph import Graph
from sbmkit.inference import tables
from sbmkit.inference.fitting import (
    coarsening,
    consensus,
    continuum,
    edgeless,
    generating,
    placing,
    prediction,
    probabilities,
    unseen,
)
from sbmkit.inference.fitting.account import Account, Source
from sbmkit.inference.fitting.attributes.contributions import Contributions
from sbmkit.inference.fitting.consensus import Groups
from sbmkit.inference.fitting.links import Links
from sbmkit.inference.fitting.mixing import Mixing
from sbmkit.inference.fitting.modes import in_order
from sbmkit.inference.fitting.posterior import BlockCountPosterior, Posterior
from sbmkit.inference.fitting.runs import Agreement
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.fitting.summary import describe
from sbmkit.inference.fitting.tree import Tree, along_tree
from sbmkit.inference.fitting.verdict import Evidence
from sbmkit.inference.result import Result
from sbmkit.inference.summary import Summary
from sbmkit.model import SBM
from sbmkit.theory.thresholds import snr

if TYPE_CHECKING:
    import pandas

    from sbmkit.inference.fitting.checking import ModelCheck

Pairs = Iterable[tuple[Hashable, Hashable]]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(Result):
    """`labels`, `mode`, `model` and `evidence` all have the same blocks, under the same numbers."""

    mode: Integers
    """The best single partition found. It is `labels` where no search finds these blocks."""
    log_joint: float
    """log p(A, e | K) of `mode`."""
    scores: dict[int, float]
    """The highest log p(A, e | K) found for each number of blocks tried."""
    evidence: Evidence
    agreement: Agreement | None
    """Of the independent searches, where the answer rests on them."""
    block_count_posterior: BlockCountPosterior | None
    """None where no chain was free to change the number of blocks."""
    converged: bool
    """Whether the chains mixed, so that certainties are posterior probabilities."""
    mixing: Mixing | None
    """Of the chains; None where the certainties come from none."""
    _tree: Tree
    _posterior: Posterior
    _kept: list[NDArray[np.int32]]
    _means: Floats | None
    """The probabilities that belief propagation learnt."""
    _hazard: float | None = None
    """And in time, its chance that a block is drawn anew."""
    _source: Source
    _propagated: bool
    """Whether the certainties come from belief propagation."""
    _choices: tuple[str, ...] = ()
    _start: Integers | None = None
    """Each node's label in `init=`, or -1; None unless that was labels, and not a fit."""
    _resolution: float | None = None
    """At which a consensus grouped the blocks."""
    _contributions: Contributions | None = None
    """Of the blocks as they were fitted, if there were attributes."""

    @property
    def structured(self) -> bool:
        """Whether blocks were found. False does not show that there are none."""
        return self.evidence.structured

    @property
    def degree_corrected(self) -> bool:
        """Whether the nodes of a block have propensities of their own."""
        return self._posterior.problem.score.degree_corrected

    @property
    def score(self) -> str:
        """Whose `log_joint` this is: "learnt", or the paper's "bayesian"."""
        return self._posterior.problem.score.kind

    @property
    def description_length(self) -> float:
        """−log p(A, e) of `mode`, in nats: a complete code, given the number of nodes.

        It is of the network alone, where `log_joint` adds what the blocks save on any attributes.
        """
        return self._posterior.problem.description_length(self._log_joint_of_edges)

    @cached_property
    def _log_joint_of_edges(self) -> float:
        problem = self._posterior.problem
        if not problem.sources:
            return self.log_joint
        return problem.judge.with_sources(()).log_joint(self.mode) + problem.baseline

    def contributions(self) -> pandas.DataFrame:
        """A row for the edges and for each of `attributes=`: the nats that the blocks save on it.

        `worth` is the weight that was learnt for its log likelihood, and 0 if it is idle.
        """
        if self._contributions is None:
            raise ValueError("this fit has only edges; attributes= offers it others")
        return self._contributions.table(self._posterior.problem)

    @property
    def hierarchy(self) -> list[Integers]:
        """`labels`, and each node's group at every level above that the evidence supports."""
        return [self.labels, *(groups[self.labels] for groups in self._levels.values())]

    @property
    def _levels(self) -> dict[str, Integers]:
        counts = enumerate(self._tree.counts, start=1)
        return {f"level_{height}": self._tree.groups(count) for height, count in counts}

    def coarsen(self, n_blocks: int) -> Self:
        """The fit with its blocks merged into so many, along the tree that holds its levels.

        Certainties fall where other runs, or slightly other edges, would merge other blocks.
        The verdict stays.
        """
        fine = self._posterior
        least = fine.problem.fewest_blocks + len(self._groups_without_edges)
        count = whole_number(n_blocks, "n_blocks", least=least, most=self.n_blocks)
        if count == self.n_blocks:
            return self
        groups = self._tree.groups(count)
        mode = groups[self.mode]
        cuts = coarsening.cuts_of_runs(fine, mode, count)
        log_joint = along_tree(fine.problem.judge, mode)[2] + fine.problem.baseline
        sizes = np.bincount(self.labels, minlength=self.n_blocks)
        return replace(
            self,
            beliefs=coarsening.grouped(self.beliefs, groups, cuts),
            mode=mode,
            log_joint=log_joint,
            scores={count: log_joint},
            agreement=self.agreement and Agreement.with_best(mode, *cuts[1 : self.agreement.runs]),
            block_count_posterior=None,
            converged=False,
            mixing=None,
            _source="cut",
            _tree=self._tree.cut(count),
            _posterior=replace(fine, cuts=cuts),
            _kept=[groups[self._with_own_blocks(each)].astype(np.int32) for each in self._kept],
            _means=None
            if self._means is None
            else coarsening.mean_by_group(self._means, sizes, groups),
        )

    def consensus(self) -> Self:
        """The few groups that independent runs find alike, as a fit with the same verdict.

        They are the blocks if those repeat. Otherwise each run's blocks are grouped by their
        partners, at the resolution at which the runs agree, and each node goes where most runs put
        it. So a group need not be a union of blocks. Nodes without edges are in no such group: they
        get the last one to themselves, or one for each side.
        """
        return self._consensus or self

    @cached_property
    def _consensus(self) -> Self | None:
        fine = self._posterior
        problem, linked = fine.problem, fine.problem.linked
        if self._source not in ("search", "constrained") or not self.structured:
            return None
        runs = [x.astype(np.int64) for x in fine.starts[: None if fine.independent else 1]]
        groups = None
        are_clear = fine.independent and len(runs) == 1
        if problem.correlations and not len(problem.held):
            groups = consensus.of_correlations(problem.among(linked), [x[linked] for x in runs])
        elif not (self.converged or are_clear or self._propagated or len(problem.held)):
            own = in_order(self.beliefs.likeliest[linked])
            means = np.bincount(own, self.beliefs.certainty[linked]) / np.bincount(own)
            ordered = [in_order(x[linked]) for x in runs]
            groups = consensus.find(problem.among(linked), ordered, float(means.min()))
        if len(linked) < self.graph.n_nodes and not len(problem.held):
            blocks = Groups(None, self.beliefs, self._tree, runs)
            groups = edgeless.set_apart(
                groups or edgeless.left_out(blocks, linked), problem, linked
            )
        return None if groups is None else self._as_fit(groups)

    def _as_fit(self, groups: Groups) -> Self:
        fine, labels, count = self._posterior, groups.beliefs.likeliest, groups.beliefs.n_blocks
        cuts = [coarsening.named(run, labels, count) for run in groups.runs]
        posterior = replace(fine, cuts=cuts, apart=edgeless.of(fine.problem))
        log_joint = fine.problem.judge.log_joint(labels) + fine.problem.baseline
        return replace(
            self,
            beliefs=groups.beliefs,
            mode=labels,
            log_joint=log_joint,
            scores={count: log_joint},
            agreement=self.agreement and Agreement.with_vote(labels, cuts[: self.agreement.runs]),
            block_count_posterior=None,
            converged=self.converged and not groups.resolution,
            mixing=None if groups.resolution else self.mixing,
            _tree=groups.tree,
            _posterior=posterior,
            _kept=[posterior._merged(sample, labels) for sample in self._kept],
            _means=None,
            _source="consensus",
            _resolution=groups.resolution,
        )

    @property
    def _leading(self) -> Self:
        """A user who has asked for certain blocks is shown those."""
        return self.consensus() if self._source == "search" else self

    @property
    def _used_attributes(self) -> tuple[Attribute, ...]:
        return self._posterior.problem.attributes

    @property
    def _idle_attributes(self) -> set[str]:
        problem = self._posterior.problem
        return {x.name for x in problem.attributes} - {x.name for x in problem.in_sources}

    @property
    def _noun(self) -> str:
        return "group" if self._source == "consensus" else "block"

    @property
    def _groups_without_edges(self) -> list[int]:
        return np.unique(self.labels[self._posterior.apart]).tolist()

    @cached_property
    def continuum(self) -> bool:
        """Whether the blocks look like tiles of a lattice or a geometric graph, and not groups."""
        return self.structured and continuum.tiles_a_continuum(
            self.graph, self._posterior.pivot, self._posterior.problem.seed
        )

    @property
    def merged_from(self) -> int | None:
        """The number of blocks before `coarsen` or `consensus`; None if they are as fitted."""
        return int(self._posterior.pivot.max()) + 1 if self._posterior.cuts else None

    def _certainty_within(self, groups: Integers) -> Floats:
        """Each node's probability of being in its block's group."""
        cuts = coarsening.cuts_of_runs(self._posterior, groups[self.mode], int(groups.max()) + 1)
        return coarsening.grouped(self.beliefs, groups, cuts).certainty

    def _with_own_blocks(self, sample: NDArray[np.int32]) -> Integers:
        return np.where(sample < self.n_blocks, sample, self.labels)

    def block_table(self) -> pandas.DataFrame:
        """A row for each block: its size, certainty, degree, edges, densities and groups."""
        return super().block_table().assign(**self._levels)

    @property
    def block_sides(self) -> Integers | None:
        """The side of each block, if the network is bipartite."""
        return tables.block_sides(self.graph, self.labels, self.n_blocks)

    @cached_property
    def model(self) -> SBM:
        """The sizes of `labels`, and the posterior mean of each edge probability."""
        sizes = np.bincount(self.labels, minlength=self.n_blocks)
        means = self._moments[0] if self._means is None else self._means
        if not self.degree_corrected:
            return SBM(sizes, means, directed=self.graph.directed)
        return generating.DegreeCorrectedSBM(sizes, means, self._posterior, self.labels)

    @property
    def probability_variances(self) -> Floats:
        return self._moments[1]

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        # The likeliest labels of weak blocks look sharper than any plausible partition.
        drawn = self._kept if self._means is None else self._draws
        samples = [self._with_own_blocks(each) for each in drawn]
        problem = self._posterior.problem
        means, variances = probabilities.moments(problem, samples or [self.labels], self.n_blocks)
        return means if self._means is None else self._means, variances

    @cached_property
    def snr(self) -> float:
        """The Kesten-Stigum ratio of the fitted model, which is 1 at the threshold."""
        return snr(self.model)

    @property
    def unseen_contrast(self) -> float:
        """The p_in − p_out up to which a fit could miss two equal blocks in such a graph.

        At this contrast it finds them in about nine graphs of ten. It is of the joined pairs,
        whatever their directions and weights. In a bipartite network, each side is halved.
        """
        return unseen.contrast(self.graph)

    def probability_intervals(self, *, level: float = 0.95) -> tuple[Floats, Floats]:
        """Lower and upper ends of a central posterior interval for each edge probability.

        They are of the Beta distribution with the posterior's mean and variance.
        """
        return probabilities.intervals(*self._moments, one_number(level, "level"))

    def samples(self, count: int, *, seed: Seed = None) -> Integers:
        """(count, n) partitions from the posterior, in which the runs take turns.

        A block has the number of the fit's block that it matches, or a higher one if none does.
        """
        count = whole_number(count, "count", least=1, most=10**7)
        _core.graphs.require_memory(16.0 * count * self.graph.n_nodes, "the samples")
        return np.array(self._posterior.draw(count, resolve_seed(seed)), dtype=np.int64)

    def _drawn(self, most: int) -> list[NDArray[np.int32]]:
        """Samples to average over; more where they are cheap."""
        return self._posterior.draw(int(np.clip(2e5 / self.graph.n_nodes, 16, most)), self.seed)

    @cached_property
    def _draws(self) -> list[NDArray[np.int32]]:
        return self._drawn(1000)

    @cached_property
    def _draws_to_predict(self) -> list[NDArray[np.int32]]:
        """More would move a probability less than the model's own error."""
        return self._drawn(64)

    def coassignment(self, pairs: Pairs) -> Floats:
        """The share of samples in which each pair of nodes, given by name, has one block."""
        first, second = prediction.pair_indices(self.graph, pairs).T
        return np.mean([labels[first] == labels[second] for labels in self._draws], axis=0)

    @cached_property
    def _links(self) -> Links:
        return Links.learn(self._posterior, self._draws_to_predict)

    def predict(self, pairs: Pairs, *, shared_neighbours: bool = False) -> Floats:
        """The probability of an edge for each pair of nodes, given by name.

        In a directed network it goes from the first to the second. With `shared_neighbours`, the
        blocks' figure is corrected by the short paths between the two, as in `missing_links`.
        """
        ends = prediction.pair_indices(self.graph, pairs)
        if shared_neighbours:
            return self._links.probabilities(ends)[0]
        return prediction.edge_probabilities(self._posterior.problem, self._draws_to_predict, ends)

    def missing_links(self, top: int = 20) -> pandas.DataFrame:
        """The likeliest absent edges, as source, target, probability and block_probability.

        `probability` is that such a pair is joined in this network, by its blocks and its shared
        neighbours. `block_probability` is by the blocks alone. Unobserved pairs are listed too, and
        a further column then marks them.
        """
        top = whole_number(top, "top", least=1, most=10**7)
        return self._links.missing(top)

    def place(self, edges: Any = None, *, attributes: Any = None) -> pandas.DataFrame:
        """A row for each new node, with its block and certainty. The fit stays as it is.

        `edges` join new nodes to the fit's, or to each other. `attributes` has the new nodes'
        values of those that the fit used.
        """
        return placing.table(self, edges, attributes)

    def simulate(self, *, seed: Seed = None) -> Graph:
        """A network on the same nodes, drawn for a partition from the posterior.

        It keeps every degree, unless the fit has the paper's model, which has none to keep.
        """
        return next(generating.simulate(self._posterior, 1, resolve_seed(seed)))[0]

    def check(self, *, seed: Seed = None) -> ModelCheck:
        """What the model misses: statistics of the network beside those of simulated ones."""
        from sbmkit.inference.fitting.checking import check

        return check(self._posterior, self.labels, resolve_seed(seed))

    def _columns(self, marginals: bool) -> dict[str, NDArray[Any]]:
        levels = {name: groups[self.labels] for name, groups in self._levels.items()}
        groups = self.consensus()
        of_groups = {"consensus": groups.labels, "consensus_certainty": groups.certainty}
        own = super()._columns(False) | {"mode": self.mode} | levels | of_groups
        return own | super()._columns(marginals)

    @property
    def _account(self) -> Account:
        """The one record from which the summary and the methods paragraph are written."""
        problem, leading = self._posterior.problem, self._leading
        given = self._contributions
        return Account(
            graph=self.graph,
            score=problem.score,
            weights=problem.weights.sentence if problem.weights else None,
            of_correlations=problem.correlations is not None,
            nested=problem.nested,
            choices=self._choices,
            method=self.method,
            source=self._source,
            n_blocks=len(np.unique(self.mode)) - len(self._groups_without_edges),
            levels=self._tree.counts,
            merged_from=self.merged_from,
            description_length=self.description_length,
            evidence=self.evidence,
            continuum=self.continuum,
            agreement=self.agreement,
            converged=self.converged,
            propagated=self._propagated,
            mixing=self.mixing,
            independent=self._posterior.independent,
            block_counts=self.block_count_posterior,
            resolution=self._resolution,
            n_without_edges=self.graph.n_nodes - len(problem.linked),
            groups=None if leading is self else leading._account,
            joint_odds=given.log_odds if given and problem.sources else None,
            contributions=given.sentence(problem) if given else None,
            stack=problem.stack if isinstance(problem, StackProblem) else None,
        )

    @property
    def _certainty_meaning(self) -> str:
        return self._account.certainty_meaning

    def _summary(self) -> Summary:
        return describe(self, self._account)
