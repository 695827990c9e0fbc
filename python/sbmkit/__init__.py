"""Stochastic block models: draw graphs, find blocks, and know when they can be found."""

import lazy_loader

from sbmkit import _core

__version__ = _core.version

# The names in __init__.pyi load on first use, so a program pays only for the libraries it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
