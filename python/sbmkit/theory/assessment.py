"""Everything that the theory says about one model, gathered in one place."""

import math
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from sbmkit._arguments import one_number
from sbmkit.model import SBM, contrast_range, pair_counts, require_sbm
from sbmkit.stack_models import DynamicSBM, LayeredSBM, Model, StackModel
from sbmkit.theory import design, distribution, thresholds
from sbmkit.theory._checks import target_eta, target_snr
from sbmkit.theory.likelihood import llr_std, mean_llr
from sbmkit.theory.modular import Modular, find_inner
from sbmkit.theory.noise import edits_to_threshold
from sbmkit.theory.report import Assessment, Needs
from sbmkit.theory.stack_report import StackAssessment
from sbmkit.theory.thresholds import equal_degrees, is_flat


@overload
def assess(
    model: SBM,
    *,
    snr: float = ...,
    eta: float = ...,
    add: float = ...,
    hold: str = ...,
    inner: ArrayLike | None = ...,
) -> Assessment: ...
@overload
def assess(
    model: StackModel,
    *,
    snr: float = ...,
    eta: float = ...,
    add: float = ...,
    hold: str = ...,
    inner: ArrayLike | None = ...,
) -> StackAssessment: ...
def assess(
    model: Model,
    *,
    snr: float = 1,
    eta: float = 0.95,
    add: float = 0.5,
    hold: str = "probabilities",
    inner: ArrayLike | None = None,
) -> Assessment | StackAssessment:
    """The theory's bounds on detecting this model's blocks. To size a study, use `sk.power`.

    `snr` and `eta` are the bounds to reach, `hold` is as in `smallest_size`, `add` as in
    `perturb`, and `inner` as in `Modular.of`. Those three have no bearing on layers or snapshots,
    for which it finds the number of layers or steps instead.
    """
    if not isinstance(model, StackModel):
        require_sbm(model)
    snr, eta, add = target_snr(snr), one_number(target_eta(eta), "eta"), one_number(add, "add")
    if model.n_nodes < 2:
        raise ValueError("a graph needs at least two nodes to have any structure")
    if isinstance(model, StackModel):
        return _assess_stack(model, snr, eta)
    inner = find_inner(model) if inner is None else inner
    modular = None if inner is None else Modular.of(model, inner=inner)
    flat = is_flat(model)

    def needs(**goal: Any) -> Needs:
        if flat:
            family: dict[str, Any] = {"density": model.density, "inner": inner}
            least = design.smallest_contrast(model.sizes, **family, **goal)
            if least is None:
                return Needs()
            return Needs(
                least, within=share_within(SBM.modular(model.sizes, contrast=least, **family))
            )
        stretch = design.smallest_stretch(model, **goal)
        n_nodes = design.smallest_size(model, hold=hold, **goal)
        return Needs(
            contrast=None if modular is None or stretch is None else stretch * modular.contrast,
            stretch=stretch,
            within=stretch and share_within(design.stretched(model, stretch)),
            n_nodes=n_nodes,
            mean_degree=n_nodes and design.resized(model, n_nodes, hold=hold).mean_degree,
        )

    centred = thresholds.snr(model, centred=True)
    limits = modular and contrast_range(model.density, modular.inner_share)
    return Assessment(
        verdict="flat" if flat else _verdict(model, centred),
        n_nodes=model.n_nodes,
        sizes=model.sizes.tolist(),
        density=model.density,
        mean_degree=model.mean_degree,
        within=share_within(model),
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
        snr=thresholds.snr(model),
        snr_centred=centred,
        snr_sparse=thresholds.snr(model, corrected=False),
        target_eta=eta,
        to_reach_eta=needs(eta=eta),
        target_snr=snr,
        to_reach_threshold=needs(snr=snr),
        smallest_degree=design.smallest_degree(model, snr=snr),
        add=add,
        edits_to_threshold=edits_to_threshold(model, add=add),
    )


def _assess_stack(model: StackModel, snr: float, eta: float) -> StackAssessment:
    flat, centred = is_flat(model), thresholds.snr(model, centred=True)
    alone = {part: thresholds.snr(LayeredSBM([part])) for part in set(model.models)}
    own: dict[str, Any] = {}
    if isinstance(model, DynamicSBM):
        kept = model.persistence**2
        gain = (1 + kept) / (1 - kept) if kept < 1 else math.inf
        own = {
            "persistence": model.persistence,
            "snr_endless": 0.0 if flat else gain * alone[model.model],
        }
    elif isinstance(model, LayeredSBM):
        own = {
            "layers": list(map(str, model.layers)),
            "snr_flattened": None if model.directed else thresholds.snr(_flattened(model)),
            "mean_llr": mean_llr(model),
            "llr_std": llr_std(model),
            "eta": distribution.eta(model),
            "target_eta": eta,
            "graphs_to_reach_eta": None if flat else design.fewest_graphs(model, eta=eta),
        }
    return StackAssessment(
        verdict="flat" if flat else _verdict(model, centred),
        n_nodes=model.n_nodes,
        sizes=model.sizes.tolist(),
        n_graphs=model.n_graphs,
        mean_degree=model.mean_degree,
        equal_degrees=equal_degrees(model),
        snr=thresholds.snr(model),
        snr_centred=centred,
        snr_alone=[alone[part] for part in model.models],
        target_snr=snr,
        graphs_to_reach_threshold=None if flat else design.fewest_graphs(model, snr=snr),
        smallest_degree=design.smallest_degree(model, snr=snr),
        **own,
    )


def _flattened(model: LayeredSBM) -> SBM:
    """The model of the pairs that any layer joins."""
    joined = np.zeros((model.n_blocks,) * 2)
    for layer in model.models:
        joined += (1 - joined) * layer.probabilities
    return SBM(model.sizes, joined)


def share_within(model: SBM) -> float | None:
    inside = pair_counts(model.sizes).diagonal() @ model.probabilities.diagonal()
    return float(inside / model.expected_edges) if model.expected_edges else None


def _verdict(model: Model, ratio: float) -> str:
    if ratio >= 1:
        return "detectable"
    if not equal_degrees(model):
        return "degrees"
    sizes = model.sizes[model.sizes > 0]
    return "undetectable" if len(sizes) == 2 and np.ptp(sizes) <= 1 else "hard"
