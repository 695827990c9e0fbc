"""Applying one formula to whichever description of a model the caller has."""

from collections.abc import Callable

from sbmkit._arguments import Floats
from sbmkit.model import SBM
from sbmkit.theory._checks import Values, plain
from sbmkit.theory._terms import Terms
from sbmkit.theory.modular import Modular
from sbmkit.theory.pairs import BlockPairs

type Ensemble = SBM | Modular | BlockPairs


def _described(model: Ensemble) -> Modular | BlockPairs:
    if isinstance(model, SBM):
        return BlockPairs.of(model)
    if isinstance(model, Modular | BlockPairs):
        return model
    raise TypeError(f"model must be an SBM, Modular or BlockPairs, not a {type(model).__name__}")


def evaluate(model: Ensemble, formula: Callable[[Terms], Floats], *, sized: bool = True) -> Values:
    """`sized` says that the formula reads the number of pairs."""
    if sized and isinstance(model, Modular):
        model._n_pairs()
    return plain(_described(model)._evaluate(formula))


def as_pairs(model: Ensemble) -> BlockPairs:
    return _described(model)._pairs()
