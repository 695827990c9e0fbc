"""How a fit was made, as one record with the phrases that every description of it shares."""

from dataclasses import dataclass
from typing import Literal

from sbmkit._text import counted
from sbmkit.graph import Graph
from sbmkit.inference.fitting.kinds import has_sides, has_weights
from sbmkit.inference.fitting.mixing import LARGEST_R_HAT, Mixing
from sbmkit.inference.fitting.posterior import BlockCountPosterior
from sbmkit.inference.fitting.problem import Score
from sbmkit.inference.fitting.runs import Agreement
from sbmkit.inference.fitting.verdict import Evidence
from sbmkit.stacks import Snapshots, Stack

type Source = Literal["search", "constrained", "method", "cut", "consensus"]
"""The default fit, free or with the user's constraints; another method; or made from a fit."""


@dataclass(frozen=True, kw_only=True)
class Account:
    graph: Graph
    score: Score
    weights: str | None
    """Their model, in a sentence."""
    of_correlations: bool
    nested: bool
    method: str
    choices: tuple[str, ...]
    """A sentence for each thing that the user chose in place of the data."""
    source: Source
    n_blocks: int
    """Without those that a consensus has for nodes without edges."""
    levels: tuple[int, ...]
    merged_from: int | None
    description_length: float
    evidence: Evidence
    continuum: bool
    agreement: Agreement | None
    converged: bool
    propagated: bool
    mixing: Mixing | None
    independent: bool
    block_counts: BlockCountPosterior | None
    resolution: float | None
    """At which a consensus gathered blocks; infinite if the runs voted on the blocks themselves."""
    n_without_edges: int
    """Nor any attribute that counts."""
    groups: Account | None
    """Of the consensus, where that is not the fit itself."""
    contributions: str | None = None
    """What the edges and each attribute gave, in a sentence."""
    joint_odds: float | None = None
    """The log odds of the blocks by edges and attributes, where the model has any of those."""
    stack: Stack | None = None
    """The layers or snapshots, whose sites are the nodes of `graph`."""

    @property
    def has_blocks(self) -> bool:
        return self.n_blocks > 1 + has_sides(self.graph)

    @property
    def noun(self) -> str:
        return "group" if self.source == "consensus" else "block"

    @property
    def null(self) -> str:
        """What the verdict holds the network against."""
        if self.of_correlations:
            return "correlation matrices of as many samples, whose factors follow no blocks"
        graph, kept = self.graph, "number of edges"
        if self.stack:
            weights = ", and weights that follow only the nodes' strengths" * bool(self.weights)
            return (
                f"networks in which each {self.stack.noun} is rewired at the same degrees{weights}"
            )
        if self.evidence.given_degrees:
            kept = "number of neighbours for each node"
            if graph.directed:
                kept = "numbers of outgoing, incoming and mutual ties for each node"
        shuffled = " and shuffled weights" * has_weights(graph)
        if shuffled and self.evidence.given_degrees:
            shuffled = ", and weights that follow only the nodes' strengths"
        return f"random {'bipartite ' * has_sides(graph)}networks with the same {kept}{shuffled}"

    @property
    def test_is_exact(self) -> bool:
        """Copies get their weights by what was fitted to the network's, and so by a bootstrap."""
        return self.weights is None

    @property
    def kinds(self) -> list[str]:
        """A sentence for each of layers, time, directions, weights and sides that was used."""
        graphs = self.stack.values() if self.stack else [self.graph]
        sentences = {
            f"Each {self.stack.noun if self.stack else ''} has its own propensities, and its own "
            "rates between blocks as far as the data show that they differ.": self.stack,
            "From one appearance to the next, a node keeps its block with a probability that is "
            "learnt, and otherwise draws it anew.": isinstance(self.stack, Snapshots),
            "Each pair of blocks has its own shares of edges in each direction.": any(
                graph.directed for graph in graphs
            ),
            self.weights or "": self.weights,
            "Each block lies on one of the two sides.": has_sides(self.graph),
            "Each block has its own distribution of each attribute, whose likelihood counts by a "
            "weight that is learnt.": self.joint_odds is not None,
        }
        return [sentence for sentence, used in sentences.items() if used]

    @property
    def certainty_meaning(self) -> str:
        if self.converged:
            return "posterior probability"
        if self.source == "cut":
            return "share of samples and of trees"
        if self.propagated:
            return "mean belief at several fixed points"
        return (
            "share of independent runs" if self.independent else "share of samples from one start"
        )

    @property
    def certainty(self) -> str:
        """What a node's certainty is, and why it is that."""
        mixing, start = self.mixing, f"A node's certainty is the {self.certainty_meaning}"
        if self.source == "cut":
            redrawn = ", with the edges between blocks drawn anew" * (self.joint_odds is None)
            return (
                f"{start} that put it in its block, whichever is lower. The trees are those of the "
                f"runs{redrawn}."
            )
        if self.propagated and self.converged:
            return f"{start} of its {self.noun}, as belief propagation estimates it."
        if self.propagated:
            return (
                f"{start} of belief propagation. It is not a probability of being right, since "
                "the starts ended at different blocks."
            )
        if self.converged:
            return f"{start} of its {self.noun}: {self._diagnosis}."
        text = f"{start} that put it in its {self.noun}"
        text += ", averaged over each run's samples" * self.independent
        if mixing is None:
            return f"{text}."
        return f"{text}. It is not a probability of being right, since {self._diagnosis}."

    @property
    def _diagnosis(self) -> str:
        mixing = self.mixing
        assert mixing is not None
        if not mixing.independent:
            return "one start cannot show that there are no other partitions as good"
        chains = f"{counted(mixing.chains, 'chain')} of {counted(mixing.sweeps, 'sweep')}"
        if mixing.converged:
            return f"{chains} mixed (split R-hat {mixing.r_hat:.2f})"
        return f"{chains} did not mix (split R-hat {mixing.r_hat:.3g}, against {LARGEST_R_HAT})"

    @property
    def runs(self) -> str | None:
        """How far the independent runs agree."""
        seen = self.agreement
        if seen is None or not self.has_blocks:
            return None
        if seen.runs == 1:
            return "The result rests on one search."
        share = f"on {seen.share:.0%} of the nodes."
        if self.source == "consensus":
            return (
                f"On average, each of {seen.runs} independent runs agrees with these groups {share}"
            )
        searches = f"{seen.runs} {'independent ' * self.independent}searches"
        counts = f"{seen.fewest_blocks:,} to " * (seen.fewest_blocks < seen.most_blocks)
        found = f" found {counts}{counted(seen.most_blocks, 'block')}, and"
        found = ", merged as far," if self.source == "cut" else found
        return f"{searches}{found} agree with the best one {share}"
