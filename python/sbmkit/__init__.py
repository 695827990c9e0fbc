"""Stochastic block models: draw graphs, find blocks, and know when they can be found."""

import lazy_loader

# _threads notes the environment, before a Dask cluster can change it.
from sbmkit import _core, _threads  # noqa: F401

__version__ = _core.version

# The names in __init__.pyi load on first use, so a program pays only for the libraries it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
