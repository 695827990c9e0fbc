"""The section on how far each node attribute bears on the blocks."""

from sbmkit._text import counted, shortened
from sbmkit.inference.explaining.digest import Digest
from sbmkit.inference.explaining.findings import Finding, ranked
from sbmkit.report.markup import table, tag

_MOST_ROWS = 20


def sections(digest: Digest) -> dict[str, list[str]]:
    if not (findings := [*digest.named, *ranked(digest.others)]):
        return {}
    listed = findings[:_MOST_ROWS]
    rows = [[shortened(x.attribute.name, 80), x.kind, f"{x.effect:.2f}", _p(x)] for x in listed]
    meaning = (
        f"An effect is 0 for an attribute that bears on the {digest.noun}s no more than chance "
        "would, and nears 1 as either comes to determine the other. The p-values are by "
        "permutation, and allow for the number of attributes. They show association, not cause."
    )
    notes = []
    if hidden := len(findings) - len(listed):
        notes.append(f"There {'is' if hidden == 1 else 'are'} {counted(hidden, 'more attribute')}.")
    if digest.n_sampled:
        notes.append(f"The tests are on a random sample of {digest.n_sampled:,} nodes.")
    notes.append("Constants are left out, and so are texts that no two nodes share, such as names.")
    return {
        "Attributes": [
            tag("p", meaning),
            table(["attribute", "kind", "effect", "p-value"], rows),
            tag("p", " ".join(notes), class_="note"),
        ]
    }


def _p(finding: Finding) -> str:
    if finding.used:
        return "none: the fit used it"
    text = f"{finding.p_value:.3g}"
    return text if finding.is_chance else tag("b", text)
