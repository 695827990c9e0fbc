"""Calls go one way, from the commands down to the core. Imports inside functions count too."""

import ast
from graphlib import TopologicalSorter

from pages import ROOT

PACKAGE = ROOT / "python" / "sbmkit"
# From the top. Whatever is not named is a helper below them all.
LAYERS = [
    {"__main__", "commands"},
    {"figures", "report"},
    {"plot"},
    {"experiments", "estimator", "modularity", "saving"},
    {"inference"},
    {"theory", "metrics"},
    {"stack_models"},
    {"model"},
    {"_attribute_sources"},
    {"convert", "node_data", "_objects", "_nonrespondents", "_splitting", "_settling"},
    {"stacks", "attributes"},
    {"graph", "partition"},
    {"files"},
]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in (name.removeprefix("sbmkit.") for name in names if name.startswith("sbmkit.")):
            module = name if name in MODULES else name.rpartition(".")[0]
            if module in MODULES and MODULES[module] != path:
                yield module


IMPORTS = {module: set(imported_by(path)) for module, path in MODULES.items()}
# The one way up: a result loads these when it is saved, or shown in a notebook.
IMPORTS["inference.result"] -= {"report.page", "report.compact", "saving.file"}


def depth(module):
    part = module.partition(".")[0]
    return next((place for place, layer in enumerate(LAYERS) if part in layer), len(LAYERS))


def test_no_modules_import_each_other_in_a_cycle():
    assert "graph" in IMPORTS["model"]
    TopologicalSorter(IMPORTS).prepare()


def test_no_module_imports_from_a_layer_above_it():
    pairs = [(module, other) for module, others in IMPORTS.items() for other in others]
    assert [(module, other) for module, other in pairs if depth(other) < depth(module)] == []
