"""How `sbmkit fit` finds the blocks: its options as a call of `fit` or of `infer`."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import sbmkit as sk
from sbmkit._text import counted
from sbmkit.commands._shared import given, parse_model
from sbmkit.files.netcdf import holds_a_fit
from sbmkit.graph import Graph
from sbmkit.inference.result import Result
from sbmkit.node_data import resolve_truth
from sbmkit.stacks import Stack

# Options that are passed on as they are.
_OF_BOTH = "method", "operator", "sweeps", "seed", "threads"
_OF_FIT = (
    "degree_corrected",
    "nested",
    "weight_model",
    "runs",
    "objective",
    "effort",
    "alpha",
    "beta1",
    "beta2",
)
_OF_MODEL = "p_in", "p_out", "density", "contrast", "degree", "within"


class Method:
    """What can be checked before the network is read is checked here."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._arguments, self.model = arguments, None
        if given(arguments, "sizes", "probabilities", "prior", *_OF_MODEL):
            numbers = given(arguments, *_OF_MODEL)
            self.model = parse_model(arguments["sizes"], arguments["probabilities"], **numbers)
            if unused := given(arguments, "blocks", *_OF_FIT, "fixed", "attributes", "scheduler"):
                name = next(iter(unused)).replace("_", "-")
                raise ValueError(f"--{name} has no meaning when --sizes gives the model")
        self._n_blocks = _parse_blocks(arguments["blocks"])

    @property
    def files(self) -> list[str]:
        """All that may name a file to be read."""
        texts = self._arguments["attributes"] or ()
        runs = [run.strip() for text in texts for run in _runs(text.split(","))]
        return [*given(self._arguments, "init", "fixed").values(), *filter(os.path.exists, runs)]

    @property
    def compares_counts(self) -> bool:
        return isinstance(self._n_blocks, range | list) and len(set(self._n_blocks)) > 1

    def run(self, network: Graph | Stack) -> Result:
        self._check(network)
        arguments = self._arguments
        options = given(arguments, *_OF_BOTH, *_OF_FIT, "prior")
        reading = {name: arguments[name] for name in ("comments", "encoding")}
        for name, source in given(arguments, "init", "fixed").items():
            if name == "init" and source not in network.attributes and holds_a_fit(source):
                saved = sk.load(source, threads=arguments["threads"])
                options[name] = saved if self.model is None else saved.to_dict()
            else:
                options[name] = resolve_truth(network, source, **reading)
        if self.model is not None:
            return sk.infer(network, self.model, **options)
        if texts := arguments["attributes"]:
            options["attributes"] = [
                source for text in texts for source in split_attributes(text, network.attributes)
            ]
        if arguments["scheduler"] is None:
            return sk.fit(network, n_blocks=self._n_blocks, **options)
        from sbmkit._executors import connected

        with connected(arguments["scheduler"]) as client:
            return sk.fit(network, n_blocks=self._n_blocks, client=client, **options)

    def _check(self, network: Graph | Stack) -> None:
        if self.model is not None and not isinstance(network, Graph):
            size = counted(len(network), network.noun)
            raise ValueError(f"--sizes gives the model of one graph, and this has {size}")
        graphs = [network] if isinstance(network, Graph) else network.values()
        if isinstance(self._n_blocks, tuple) and any(each.sides is None for each in graphs):
            raise ValueError(
                f"--blocks {self._arguments['blocks']} needs a bipartite network; "
                "--bipartite reads one"
            )


def split_attributes(text: str, titles: Collection[str]) -> list[str]:
    """At commas, but for those within a title or the path of a file. The longest of these wins."""
    words, found = text.split(","), []
    while words:
        runs = [",".join(words[:end]) for end in range(len(words), 0, -1)]
        spellings = (each for run in runs for each in (run, run.strip()))
        known = (each for each in spellings if each in titles or _is_file(each))
        found.append(next(known, words[0].strip()))
        del words[: found[-1].count(",") + 1]
    if not (found := list(filter(None, found))):
        raise ValueError("--attributes takes titles of node attributes, or a file")
    return found


def _is_file(path: str) -> bool:
    """Or a pipe."""
    return os.path.exists(path) and not os.path.isdir(path)


def _runs(words: list[str]) -> Iterator[str]:
    for end in range(1, len(words) + 1):
        yield from (",".join(words[start:end]) for start in range(end))


def _parse_blocks(text: str | None) -> range | list[int] | tuple[int, int] | None:
    if text is None:
        return None
    if sides := re.fullmatch(r"\s*(\d+)\s*\+\s*(\d+)\s*", text):
        return int(sides[1]), int(sides[2])
    if ends := re.fullmatch(r"\s*(\d+)\s*(?:\.\.|-|:)\s*(\d+)\s*", text):
        if int(ends[1]) <= int(ends[2]):
            return range(int(ends[1]), int(ends[2]) + 1)
    elif re.fullmatch(r"\s*\d+(\s*,\s*\d+)*\s*", text):
        return [int(word) for word in text.split(",")]
    raise ValueError(
        f"--blocks takes a number, a list, a range such as 3..5, or 4+3 for two sides, not {text!r}"
    )
