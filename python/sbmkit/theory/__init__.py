"""Finite-size detectability of the stochastic block model.

Equation numbers are those of Young, Desrosiers, Hébert-Dufresne, Laurence and Dubé, Phys. Rev. E
95, 062304 (2017). The formulas take an SBM, or a Modular or BlockPairs that holds arrays of models.
L and η also hold for a LayeredSBM, and the Kesten-Stigum ratio for that and for a DynamicSBM.
"""

import lazy_loader

# A fit needs only a few of these modules, so each loads when a name in __init__.pyi is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
