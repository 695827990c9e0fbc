"""What a summary says of the attributes, for a small share of the fit's work."""

from dataclasses import dataclass, replace
from functools import cached_property

from sbmkit._text import counted, shortened
from sbmkit.inference.explaining.findings import LEVEL, Budget, Finding, findings_of, ranked
from sbmkit.inference.explaining.nodes import Nodes
from sbmkit.inference.explaining.variables import Mark, variables_of
from sbmkit.inference.outline import Run

# A value costs about 10 ns to visit, and an edge about 10 µs to fit.
_VALUES_VISITED = 10**7
_VALUES_PER_EDGE = 20
_FEWEST_DRAWS = 100
_MOST_NAMED = 6
_MOST_MARKS = 3
# Beside a block's strongest mark, one with less than this share of its contrast only distracts.
_FAINTEST = 0.25


@dataclass(frozen=True, eq=False)
class Digest:
    findings: list[Finding]
    """Best first, without those that could not tell any blocks apart."""
    noun: str
    n_sampled: int | None = None
    """The number of nodes that were tested, if not all. Named findings are still of all."""

    @classmethod
    def of(cls, result: Run) -> Digest:
        graph, noun = result.graph, result._noun
        if result.n_blocks == 1 or not (graph.attributes or result._used_attributes):
            return cls([], noun)
        nodes = Nodes.of(result)
        values = _VALUES_VISITED + _VALUES_PER_EDGE * graph.n_edges
        budget = Budget(values, _FEWEST_DRAWS, result.seed)
        sample = budget.sample(nodes, len(nodes.own))
        tested = nodes if sample is None else nodes.among(sample)
        digest = cls([x for x in findings_of(tested, None, budget) if x.variables], noun)
        if sample is None:
            return digest
        whole = dict(zip(tested.used, nodes.used, strict=True))

        def on_all_nodes(finding: Finding) -> Finding:
            attribute = whole.get(finding.attribute) or nodes.attributes(finding.attribute.name)[0]
            return replace(finding, attribute=attribute, variables=variables_of(attribute, nodes))

        named = ranked(list(map(on_all_nodes, digest.named)))
        return cls(named + [x for x in digest.findings if x not in digest.named], noun, len(sample))

    @cached_property
    def _bearing(self) -> list[Finding]:
        return [each for each in self.findings if not each.is_chance]

    @cached_property
    def named(self) -> list[Finding]:
        return self._bearing[:_MOST_NAMED]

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
        if not self.findings:
            return ""
        tested = [each for each in self.findings if not each.used]
        sample = f" on a sample of {self.n_sampled or 0:,} nodes" * bool(self.n_sampled)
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
        if more := len(self._bearing) - len(self.named):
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
