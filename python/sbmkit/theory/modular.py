"""General modular graphs: two probabilities, described by density, contrast and inner share."""

from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sbmkit._arguments import Floats, one_number, within
from sbmkit.model import (
    ROUNDING,
    SBM,
    inner_pairs,
    modular_probabilities,
    pair_counts,
    require_sbm,
)
from sbmkit.model import contrast_range as contrast_range
from sbmkit.model import inner_share as inner_share
from sbmkit.theory._checks import Values, node_counts, plain
from sbmkit.theory._terms import Terms
from sbmkit.theory.pairs import BlockPairs

# Maps are computed in pieces whose temporary arrays stay in cache.
_PIECE = 4096


def valid_region(inner_share: float) -> Floats:
    """The corners, as rows (ρ, Δ), of the quadrilateral in which a modular graph exists."""
    share = one_number(inner_share, "inner_share")
    return np.array([(0, 0), (share, 1), (1, 0), (1 - share, -1)])


def find_inner(model: SBM) -> NDArray[np.bool_] | None:
    """An indicator matrix that fits the model, the identity if it does; None past two values."""
    first = np.argmax(model.sizes > 1)
    candidates = (
        inner_pairs(model.n_blocks, None),
        model.probabilities == model.probabilities[first, first],
    )
    return next((marks for marks in candidates if _two_values(model, marks)), None)


def _two_values(model: SBM, marks: NDArray[np.bool_]) -> list[float] | None:
    present = pair_counts(model.sizes) > 0
    sides = [model.probabilities[present & side] for side in (marks, ~marks)]
    if any(side.size and np.ptp(side) for side in sides):
        return None
    return [side[0] if side.size else model.density for side in sides]


def _possible(density: Floats, contrast: Floats, share: Floats) -> NDArray[np.bool_]:
    lowest, highest = contrast_range(density, share)
    return (lowest * (1 + ROUNDING) <= contrast) & (contrast <= highest * (1 + ROUNDING))


class Modular:
    """Density ρ, contrast Δ = p_in − p_out and inner share β, each a number or an array.

    The arguments broadcast. One impossible model is an error; in an array it gives NaN.
    ⟨L⟩ does not depend on `n_nodes`, but its spread and η need it.
    """

    def __init__(
        self,
        *,
        density: ArrayLike,
        contrast: ArrayLike,
        inner_share: ArrayLike,
        n_nodes: ArrayLike | None = None,
    ) -> None:
        self.density: Values = plain(within(density, "density"))
        self.contrast: Values = plain(within(contrast, "contrast", -np.inf, np.inf))
        self.inner_share: Values = plain(within(inner_share, "inner_share"))
        self.n_nodes: Values = None if n_nodes is None else plain(node_counts(n_nodes))
        if not np.broadcast_shapes(*map(np.shape, vars(self).values())):
            modular_probabilities(self.density, self.contrast, self.inner_share)

    @classmethod
    def from_probabilities(
        cls,
        *,
        p_in: ArrayLike,
        p_out: ArrayLike,
        inner_share: ArrayLike,
        n_nodes: ArrayLike | None = None,
    ) -> Self:
        p_in, p_out = within(p_in, "p_in"), within(p_out, "p_out")
        share = within(inner_share, "inner_share")
        density = np.minimum(share * p_in + (1 - share) * p_out, 1)
        # Next to density 1, rounding alone can push the contrast out of its range.
        contrast = np.clip(p_in - p_out, *contrast_range(density, share))
        return cls(density=density, contrast=contrast, inner_share=share, n_nodes=n_nodes)

    @classmethod
    def of(cls, model: SBM, *, inner: ArrayLike | None = None) -> Self:
        """The parameters of a model whose matrix has two values.

        Without `inner`, the inner pairs are those that share the probability inside a block.
        """
        require_sbm(model)
        marks = find_inner(model) if inner is None else inner_pairs(model.n_blocks, inner)
        values = None if marks is None else _two_values(model, marks)
        if values is None:
            raise ValueError("the model is not modular: inner or outer pairs differ in probability")
        p_in, p_out = values
        share = inner_share(model.sizes, inner=marks)
        return cls.from_probabilities(
            p_in=p_in, p_out=p_out, inner_share=share, n_nodes=model.n_nodes
        )

    @property
    def valid(self) -> Values:
        """Whether both probabilities lie between 0 and 1."""
        return plain(_possible(self.density, self.contrast, self.inner_share))

    @property
    def p_in(self) -> Values:
        return self._probability(1 - self.inner_share)

    @property
    def p_out(self) -> Values:
        return self._probability(-self.inner_share)

    def symmetries(self) -> tuple[Self, ...]:
        """The four images under Eq. 35, the identity first. All have the same ⟨L⟩ and η."""
        density, contrast, share = self.density, self.contrast, self.inner_share
        images = (
            (density, contrast, share),
            (density, -contrast, 1 - share),
            (1 - density, contrast, 1 - share),
            (1 - density, -contrast, share),
        )
        return tuple(
            type(self)(
                density=rho,
                # Rounding in 1 − ρ must not take a model off the edge of the valid region.
                contrast=np.where(self.valid, np.clip(delta, *contrast_range(rho, beta)), delta),
                inner_share=beta,
                n_nodes=self.n_nodes,
            )
            for rho, delta, beta in images
        )

    def __repr__(self) -> str:
        return f"Modular({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    def _probability(self, slope: Values) -> Values:
        value = np.minimum(self.density + slope * np.clip(self.contrast, -1, 1), 1)
        value = np.where(value < 1e-15 * self.density, 0, value)  # Rounding, on the border.
        return plain(np.where(self.valid, value, np.nan))

    def _n_pairs(self) -> Values:
        if self.n_nodes is None:
            raise ValueError("this depends on the size of the graph: give Modular its n_nodes")
        return self.n_nodes * (self.n_nodes - 1) / 2

    def _evaluate(self, formula: Callable[[Terms], Floats]) -> Floats:
        n_pairs = 1.0 if self.n_nodes is None else self._n_pairs()
        pieces = np.nditer(
            [self.density, self.contrast, self.inner_share, n_pairs, None],
            flags=["external_loop", "buffered", "zerosize_ok"],
            buffersize=_PIECE,
        )
        with pieces:
            for density, contrast, share, pairs, results in pieces:
                possible = _possible(density, contrast, share)
                rho, delta, beta = density[possible], contrast[possible], share[possible]
                gap, sparsity = np.array([(1 - beta) * delta, -beta * delta]), 1 - rho
                joined, apart = np.maximum(rho + gap, 0), np.maximum(sparsity - gap, 0)
                shares = np.array([beta, 1 - beta])
                results[...] = np.nan
                results[possible] = formula(
                    Terms(shares, joined, apart, gap, rho, sparsity, pairs[possible])
                )
            return pieces.operands[-1]

    def _pairs(self) -> BlockPairs:
        """With whole numbers of pairs; an impossible model stands as an empty graph."""
        n_pairs = np.round(self._n_pairs())
        inside = np.round(self.inner_share * n_pairs)
        counts = np.stack(np.broadcast_arrays(inside, n_pairs - inside), axis=-1)
        return BlockPairs(counts, np.nan_to_num(np.stack([self.p_in, self.p_out], axis=-1)))
