"""The `sbmkit` command. Each public module here adds one subcommand through `register(app)`.

Those modules import the rest of the package inside their functions, to keep `--help` quick.
"""

import pkgutil
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from sbmkit import __version__
from sbmkit._platform import prepare_standard_streams


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sbmkit {__version__}")
        raise typer.Exit


_VersionOption = Annotated[
    bool,
    typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True),
]


def build_app() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

    @app.callback()
    def describe(version: _VersionOption = False) -> None:
        """Draw stochastic block models, find blocks, and learn when they can be found."""

    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            import_module(f"{__name__}.{module.name}").register(app)
    return app


def main() -> None:
    prepare_standard_streams()
    warnings.showwarning = lambda message, *_, **__: print(f"note: {message}", file=sys.stderr)
    try:
        build_app()(prog_name="sbmkit")
    except (ValueError, TypeError, OSError, MemoryError, ImportError) as error:
        sys.exit(f"error: {error}")
