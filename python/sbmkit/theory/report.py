"""What the theory says about one model, as numbers and in plain words."""

from dataclasses import asdict, dataclass
from decimal import ROUND_UP, Context
from typing import Any

from sbmkit._text import counted, titled_sections

_SIZES_SHOWN = 8
_VERDICTS = {
    "flat": "Not without a contrast. Where all pairs have one probability, blocks leave no trace.",
    "detectable": "Yes. Fast algorithms can label the nodes better than chance.",
    "degrees": "In part. The blocks differ in mean degree, so degrees alone reveal something at "
    "any contrast, though it may be very little.",
    "undetectable": "No. Below the threshold, no algorithm finds two equal blocks better than "
    "chance.",
    "hard": "Not by any known fast algorithm. With more than two blocks, or unequal ones, a slow "
    "search can sometimes succeed below the threshold.",
}
CAUTION = {
    "Bounds from theory: size no study by these": [
        "They mark where detection stops being impossible. A method that is not told the model "
        "needs far more."
    ]
}


@dataclass(frozen=True)
class Needs:
    """What would reach one goal; None where nothing does."""

    contrast: float | None = None  # at this size and density; None also if P is not two-valued
    stretch: float | None = None  # the factor on P − ρ that does the same, for any P but a flat one
    within: float | None = None  # the share of edges that is then inside blocks
    n_nodes: int | None = None  # at this contrast
    mean_degree: float | None = None  # with that many nodes


@dataclass(frozen=True)
class Assessment:
    """Printing it gives plain words. The verdicts, which are results for large graphs, are:

    - "flat": all pairs have one probability.
    - "detectable": `snr_centred` is at least 1, which is sufficient.
    - "degrees": it is not, but mean degrees differ and so reveal something.
    - "undetectable": it is not, for two equal blocks, where it is also necessary.
    - "hard": it is not, for other blocks, where a slow search may still succeed.
    """

    verdict: str
    n_nodes: int
    sizes: list[int]
    density: float
    mean_degree: float
    within: float | None  # the share of edges inside blocks
    mean_degrees: list[float]
    equal_degrees: bool
    p_in: float | None
    p_out: float | None
    contrast: float | None
    contrast_range: tuple[float, float] | None
    mean_llr: float
    llr_std: float
    eta: float
    eta_normal: float
    one_detectable: bool
    snr: float
    snr_centred: float
    snr_sparse: float
    target_eta: float
    to_reach_eta: Needs
    target_snr: float
    to_reach_threshold: Needs
    smallest_degree: float | None  # at which a large graph reaches target_snr
    add: float
    edits_to_threshold: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def model_lines(self) -> list[str]:
        return _model(self)

    def verdict_lines(self) -> list[str]:
        return _verdict(self)

    def bound_sections(self) -> dict[str, list[str]]:
        return _bounds(self)

    def __str__(self) -> str:
        question = "Can the blocks be detected in a large graph?"
        return titled_sections({"Model": _model(self), question: _verdict(self)} | _bounds(self))

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


def _bounds(found: Assessment) -> dict[str, list[str]]:
    sections = dict(CAUTION)
    ratio = f"ratio {found.target_snr:g}"
    if found.verdict != "flat":
        necessary = "Necessary, never sufficient: a graph must favour its own blocks (L > 0)"
        sections[necessary] = _necessary(found)
        sections["Sufficient only in large graphs: a Kesten-Stigum ratio above 1"] = _sufficient(
            found
        )
    sections["Where those bounds lie"] = [
        *_needs(f"eta {found.target_eta}", found.to_reach_eta, found),
        *_needs(ratio, found.to_reach_threshold, found),
    ]
    if found.smallest_degree is not None:
        degree, limit = (
            found.smallest_degree,
            found.target_snr * found.mean_degree / found.smallest_degree,
        )
        sections["If each node keeps its number of contacts"] = [
            f"In a large graph the ratio is {limit:.4g}, and more nodes do not raise it.",
            f"For {ratio}, with the same shares of edges: a mean degree of {rounded_up(degree)}.",
        ]
    if found.edits_to_threshold:
        sections["Noise"] = [
            f"Random edits that bring the ratio below 1, with {100 * found.add:g}% of them "
            f"additions: about {found.edits_to_threshold:,}."
        ]
    return sections


def nodes_in_blocks(sizes: list[int]) -> str:
    shown = [str(size) for size in sizes[:_SIZES_SHOWN]] + ["..."] * (len(sizes) > _SIZES_SHOWN)
    return f"{sum(sizes):,} nodes in {counted(len(sizes), 'block')} ({', '.join(shown)})"


def _model(found: Assessment) -> list[str]:
    lines = [
        f"{nodes_in_blocks(found.sizes)}; density {found.density:.4g}, "
        f"mean degree {found.mean_degree:.4g}."
    ]
    if found.contrast_range is not None:
        lowest, highest = found.contrast_range
        lines.append(
            f"p_in {found.p_in:.4g}, p_out {found.p_out:.4g}: contrast {found.contrast:.4g}, "
            f"of a possible {lowest:.4g} to {highest:.4g}."
        )
    if found.within is not None:
        lines.append(f"{found.within:.1%} of edges are within blocks.")
    return lines


def verdict_in_words(verdict: str, snr_centred: float) -> list[str]:
    lines = [_VERDICTS[verdict]]
    if verdict != "flat":
        lines.append("At a finite size the change is gradual.")
    if verdict == "detectable" and snr_centred < 2:
        lines.append("So near the threshold many labels stay wrong, and a fit may find no blocks.")
    return lines


def _verdict(found: Assessment) -> list[str]:
    lines = verdict_in_words(found.verdict, found.snr_centred)
    if found.verdict == "detectable" and found.eta < 0.95:
        lines.append(f"Here {1 - found.eta:.0%} of graphs fail even the necessary condition.")
    return lines


def _necessary(found: Assessment) -> list[str]:
    share = "Over 99.99%" if found.eta > 0.9999 else f"{found.eta:.2%}"
    lines = [
        f"{share} of graphs do: eta = {found.eta:.4f} (the normal law gives "
        f"{found.eta_normal:.4f}).",
        f"L has mean {found.mean_llr:.4g} and standard deviation {found.llr_std:.4g}.",
    ]
    if found.one_detectable:
        lines.append("The model is 1-detectable: in practice no graph fails this test.")
    return lines


def _sufficient(found: Assessment) -> list[str]:
    lines = [
        f"The ratio is {found.snr:.4g} ({found.snr_sparse:.4g} before correcting for density)."
    ]
    if not found.equal_degrees:
        degrees = [mean for mean, size in zip(found.mean_degrees, found.sizes, strict=True) if size]
        lines.append(
            f"It is not a threshold here, since mean degrees run from {min(degrees):.4g} to "
            f"{max(degrees):.4g}. With those differences counted, it is {found.snr_centred:.4g}."
        )
    return lines


def _needs(goal: str, needs: Needs, found: Assessment) -> list[str]:
    if needs.contrast is not None:
        at_this_size = f"a contrast of {rounded_up(needs.contrast)}"
    elif needs.stretch is not None:
        at_this_size = f"{rounded_up(needs.stretch)} times each gap between P and the density"
    else:
        sign = "" if found.contrast is None else "negative " if found.contrast < 0 else "positive "
        at_this_size = f"no possible {sign}contrast is enough"
    if needs.within is not None:
        at_this_size += f" ({needs.within:.1%} within blocks)"
    lines = [f"For {goal}, at this size and density: {at_this_size}."]
    if needs.n_nodes is not None:
        fewest = needs.n_nodes == sum(min(size, 2) for size in found.sizes)
        lines.append(
            f"For {goal}, at this contrast: {needs.n_nodes:,} nodes"
            f"{' (the fewest that were tried)' * fewest}, of mean degree {needs.mean_degree:.4g}."
        )
    elif found.verdict != "flat":
        lines.append(f"For {goal}, at this contrast: no size is enough, up to 2 billion nodes.")
    return lines


def rounded_up(value: float) -> str:
    """So that the number shown still reaches the goal."""
    return f"{float(Context(prec=4, rounding=ROUND_UP).create_decimal(f'{value:.9g}')):g}"
