"""Applying one formula to whichever description of a model the caller has."""

from collections import Counter
from collections.abc import Callable

from sbmkit._arguments import Floats
from sbmkit.model import SBM, refuse_stack_model
from sbmkit.stack_models import LayeredSBM
from sbmkit.theory._checks import Values, plain
from sbmkit.theory._terms import Terms
from sbmkit.theory.modular import Modular
from sbmkit.theory.pairs import BlockPairs, merged

type Ensemble = SBM | LayeredSBM | Modular | BlockPairs


def _described(model: Ensemble) -> Modular | BlockPairs:
    if isinstance(model, SBM):
        return BlockPairs.of(model)
    if isinstance(model, Modular | BlockPairs):
        return model
    refuse_stack_model(model)
    raise TypeError(f"model must be an SBM, Modular or BlockPairs, not a {type(model).__name__}")


def evaluate(model: Ensemble, formula: Callable[[Terms], Floats], *, sized: bool = True) -> Values:
    """`sized` says that the formula reads the number of pairs."""
    if isinstance(model, LayeredSBM):
        layers = [Terms.of(*pairs) for pairs in layer_pairs(model)]
        return plain(formula(Terms.of_layers(layers, shared_pairs(model))))
    if sized and isinstance(model, Modular):
        model._n_pairs()
    return plain(_described(model)._evaluate(formula))


def as_pairs(model: Ensemble) -> BlockPairs:
    return _described(model)._pairs()


def layer_pairs(model: LayeredSBM) -> list[tuple[Floats, Floats]]:
    """The counts and probabilities of each layer. Equal layers act as one with more pairs."""
    layers = [(BlockPairs.of(layer), copies) for layer, copies in Counter(model.models).items()]
    return [merged(copies * pairs.counts, pairs.probabilities) for pairs, copies in layers]


def shared_pairs(model: LayeredSBM) -> float:
    """The M of L for layers: the pairs of nodes, ordered if any layer is directed."""
    return float(max(1, *(layer.n_pairs for layer in model.models)))
