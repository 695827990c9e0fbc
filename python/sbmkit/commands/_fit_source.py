"""What `sbmkit fit` starts from: a network to be read, or a fit that was saved."""

from collections.abc import Collection, Mapping
from typing import Any

import typer

import sbmkit as sk
from sbmkit.files.source import describe
from sbmkit.graph import Graph
from sbmkit.inference.fitting.stack.result import StackFit
from sbmkit.inference.result import Result
from sbmkit.stacks import Stack


def read_network(file: str, arguments: Mapping[str, Any]) -> Graph | Stack:
    """Each option of `read_graph` is one of the command, under the same name."""
    options = {name: arguments[name] for name in sk.read_graph.__kwdefaults__ or ()}
    if arguments["no_weight"]:
        if options["weight"] is not None:
            raise ValueError("give either --weight or --no-weight")
        options["weight"] = False
    return sk.read_graph(file, **options)


def load_fit(
    file: str, context: typer.Context, threads: int | None, still_used: Collection[str]
) -> Result:
    """Refuses any option but those that are still used, which are given by argument name."""
    for option in context.command.params:
        source = context.get_parameter_source(name := option.name or "")
        if name not in ("file", "threads", *still_used) and source and source.name != "DEFAULT":
            flag = "/".join([option.opts[0], *option.secondary_opts])
            raise ValueError(
                f"{flag} has no meaning for {describe(file)}, which is a saved fit; "
                "to start a new fit from it, give the network's file and --init"
            )
    return sk.load(file, threads=threads)


def network_of(result: Result) -> Graph | Stack:
    return result.stack if isinstance(result, StackFit) else result.graph
