"""Stochastic block models: draw graphs, find blocks, and know when they can be found."""

from importlib import import_module
from typing import Any

from sbmkit import _core

__version__ = _core.version

# Names load on first use, so that a program pays only for the libraries that it needs.
# Type checkers and editors read them from __init__.pyi.
_SUBMODULES = ("metrics", "plot", "theory")
_HOMES = {
    "BlockModel": "estimator",
    "DataWarning": "files",
    "Fit": "inference.fit_result",
    "Graph": "graph",
    "Inference": "inference.infer_result",
    "SBM": "model",
    "as_graph": "convert",
    "bayesian_modularity": "modularity",
    "fit": "inference.fit",
    "infer": "inference.infer",
    "likelihood_modularity": "modularity",
    "log_joint": "modularity",
    "read_graph": "files",
    "read_labels": "files",
    "sweep": "experiments",
}
__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"sbmkit.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'sbmkit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"sbmkit.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return ["__version__", *__all__]
