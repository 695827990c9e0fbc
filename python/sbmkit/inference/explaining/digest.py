"""What a summary says of the attributes, for a small share of the fit's work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sbmkit._text import counted, shortened
from sbmkit.attributes import Numbers
from sbmkit.inference.explaining.findings import LEVEL, Budget, Finding, findings_of, ranked
from sbmkit.inference.explaining.nodes import Nodes
from sbmkit.inference.explaining.variables import Mark, variables_of
from sbmkit.inference.outline import Run

# A value costs about 20 ns to visit, and an edge about 10 µs to fit.
_VALUES_VISITED = 10**7
_VALUES_PER_EDGE = 10
_FEWEST_DRAWS = 100
_MOST_NODES_DESCRIBED = 100_000
# So many columns of a used matrix, which is never shuffled, cost as much as one that is tested.
_COLUMNS_PER_TEST = 20
_MOST_NAMED = 6
_MOST_MARKS = 3
# Beside a block's strongest mark, one with less than this share of its contrast only distracts.
_FAINTEST = 0.25


@dataclass(frozen=True, eq=False)
class Digest:
    noun: str
    named: Sequence[Finding] = ()
    """The best of those that are beyond chance, or that the fit used."""
    others: Sequence[Finding] = ()
    """In no order, and without those that could not tell any blocks apart."""
    n_sampled: int = 0
    """The number of nodes that were tested, if not all."""

    @classmethod
    def of(cls, result: Run) -> Digest:
        graph, noun = result.graph, result._noun
        if result.n_blocks == 1 or not (graph.attributes or result._used_attributes):
            return cls(noun)
        nodes = Nodes.of(result)
        values = _VALUES_VISITED + _VALUES_PER_EDGE * graph.n_edges
        budget = Budget(values, _FEWEST_DRAWS, result.seed)
        width = sum(x.n_columns for x in nodes.used if isinstance(x, Numbers)) // _COLUMNS_PER_TEST
        sample = budget.sample(nodes, len(nodes.own) + width)
        tested = nodes.among(sample)
        found = [each for each in findings_of(tested, None, budget) if each.variables]
        named = ranked([each for each in found if not each.is_chance])[:_MOST_NAMED]
        others = [each for each in found if each not in named]
        if sample is None:
            return cls(noun, named, others)
        more = nodes.among(
            budget.at_most(nodes, max(len(sample), _MOST_NODES_DESCRIBED // (1 + width)))
        )
        used = dict(zip(tested.used, more.used, strict=True))

        def on_more_nodes(finding: Finding) -> Finding:
            attribute = used.get(finding.attribute) or more.attributes(finding.attribute.name)[0]
            return replace(finding, attribute=attribute, variables=variables_of(attribute, more))

        return cls(noun, ranked(list(map(on_more_nodes, named))), others, len(sample))

    def marks(self, blocks: list[int]) -> dict[int, list[str]]:
        """The strongest, in words, for each of these blocks that has any."""
        found: dict[int, list[tuple[Finding, Mark]]] = {block: [] for block in blocks}
        pairs = [(x, mark) for x in self.named for mark in x.marks if mark.block in found]
        for finding, mark in sorted(pairs, key=lambda pair: -pair[1].contrast):
            own = found[mark.block]
            if not own or mark.contrast >= _FAINTEST * own[0][1].contrast:
                own.append((finding, mark))
        return {
            block: [_in_words(*pair) for pair in own[:_MOST_MARKS]]
            for block, own in found.items()
            if own
        }

    @property
    def sentence(self) -> str:
        if not (findings := [*self.named, *self.others]):
            return ""
        tested = [each for each in findings if not each.used]
        sample = f" on a sample of {self.n_sampled:,} nodes" * bool(self.n_sampled)
        passed = sum(not each.is_chance for each in tested)
        test = (
            f"Of {counted(len(tested), 'attribute')} tested{sample}, {passed or 'none'} "
            f"{'are' if passed > 1 else 'is'} beyond chance (p <= {LEVEL})."
        )
        if not self.named:
            return test
        listed = ", ".join(
            f"{shortened(each.attribute.name)} ({each.effect:.2f}{', used in the fit' * each.used})"
            for each in self.named
        )
        if more := sum(not each.is_chance for each in self.others):
            listed += f" and {more:,} more"
        return f"{listed}, on a scale from 0 to 1." + f" {test}" * bool(tested)


def _in_words(finding: Finding, mark: Mark) -> str:
    name, value = shortened(finding.attribute.name), shortened(mark.value)
    if finding.kind in ("number", "numbers"):
        return f"{name} {value} ({_apart(mark.inside, mark.overall)})"
    shares = f"({mark.inside:.0%} vs {mark.overall:.0%})"
    if finding.kind == "category":
        return f"{name}={value} {shares}"
    return f"{value if isinstance(mark.value, str) else f'word {value}'} {shares}"


def _apart(inside: float, overall: float) -> str:
    """With as many digits as tell them apart, and no fewer than a whole part has."""
    for digits in range(3, 18):
        first, second = (
            f"{x:.{max(digits, len(f'{abs(x):.0f}') * (abs(x) < 1e9))}g}" for x in (inside, overall)
        )
        if first != second:
            break
    return f"{first} vs {second}"
