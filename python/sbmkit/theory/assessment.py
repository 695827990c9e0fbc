"""Everything that the theory says about one model, gathered in one place."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sbmkit._arguments import one_number
from sbmkit.model import SBM, contrast_range, pair_counts, require_sbm
from sbmkit.theory import design, distribution, thresholds
from sbmkit.theory._checks import target_eta, target_snr
from sbmkit.theory._wording import describe
from sbmkit.theory.likelihood import llr_std, mean_llr
from sbmkit.theory.modular import Modular, find_inner
from sbmkit.theory.noise import edits_to_threshold
from sbmkit.theory.thresholds import equal_degrees, is_flat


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
    - "detectable": `snr` is at least 1, which is sufficient.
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

    def __str__(self) -> str:
        return describe(self)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


def assess(
    model: SBM,
    *,
    snr: float = 1,
    eta: float = 0.95,
    add: float = 0.5,
    hold: str = "probabilities",
    inner: ArrayLike | None = None,
) -> Assessment:
    """Can this model's blocks be detected, and what contrast or size would it take?

    `snr` and `eta` are the goals of the study design, `hold` is as in `smallest_size`, `add` as in
    `perturb`, and `inner` as in `Modular.of`.
    """
    require_sbm(model)
    snr, eta, add = target_snr(snr), one_number(target_eta(eta), "eta"), one_number(add, "add")
    if model.n_nodes < 2:
        raise ValueError("a graph needs at least two nodes to have any structure")
    inner = find_inner(model) if inner is None else inner
    modular = None if inner is None else Modular.of(model, inner=inner)
    flat = is_flat(model)

    def needs(**goal: Any) -> Needs:
        if flat:
            family: dict[str, Any] = {"density": model.density, "inner": inner}
            least = design.smallest_contrast(model.sizes, **family, **goal)
            if least is None:
                return Needs()
            return Needs(least, within=_within(SBM.modular(model.sizes, contrast=least, **family)))
        stretch = design.smallest_stretch(model, **goal)
        n_nodes = design.smallest_size(model, hold=hold, **goal)
        return Needs(
            contrast=None if modular is None or stretch is None else stretch * modular.contrast,
            stretch=stretch,
            within=stretch and _within(design.stretched(model, stretch)),
            n_nodes=n_nodes,
            mean_degree=n_nodes and design.resized(model, n_nodes, hold=hold).mean_degree,
        )

    ratio = thresholds.snr(model)
    limits = modular and contrast_range(model.density, modular.inner_share)
    return Assessment(
        verdict="flat" if flat else _verdict(model, ratio),
        n_nodes=model.n_nodes,
        sizes=model.sizes.tolist(),
        density=model.density,
        mean_degree=model.mean_degree,
        within=_within(model),
        mean_degrees=model.mean_degrees.tolist(),
        equal_degrees=equal_degrees(model),
        p_in=modular.p_in if modular else None,
        p_out=modular.p_out if modular else None,
        contrast=modular.contrast if modular else None,
        contrast_range=(float(limits[0]), float(limits[1])) if limits else None,
        mean_llr=mean_llr(model),
        llr_std=llr_std(model),
        eta=distribution.eta(model),
        eta_normal=distribution.eta(model, "normal"),
        one_detectable=distribution.one_detectable(model),
        snr=ratio,
        snr_sparse=thresholds.snr(model, corrected=False),
        target_eta=eta,
        to_reach_eta=needs(eta=eta),
        target_snr=snr,
        to_reach_threshold=needs(snr=snr),
        smallest_degree=design.smallest_degree(model, snr=snr),
        add=add,
        edits_to_threshold=edits_to_threshold(model, add=add),
    )


def _within(model: SBM) -> float | None:
    inside = pair_counts(model.sizes).diagonal() @ model.probabilities.diagonal()
    return float(inside / model.expected_edges) if model.expected_edges else None


def _verdict(model: SBM, ratio: float) -> str:
    if ratio >= 1:
        return "detectable"
    if not equal_degrees(model):
        return "degrees"
    sizes = model.sizes[model.sizes > 0]
    return "undetectable" if len(sizes) == 2 and np.ptp(sizes) <= 1 else "hard"
