"""`sbmkit reproduce`: redraw a figure of the papers."""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from sbmkit import figures

_NAMES = [module.name for module in pkgutil.iter_modules(figures.__path__) if module.name[0] != "_"]
_OutputOption = Annotated[Path, typer.Option("--output", "-o", help="A .png, .pdf or .svg file.")]


def register(app: typer.Typer) -> None:
    # Whatever follows NAME, --help included, belongs to that figure.
    settings = {"allow_extra_args": True, "allow_interspersed_args": False}
    app.command(context_settings=settings, options_metavar="")(reproduce)


def reproduce(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(_NAMES)}.", metavar="NAME")],
) -> None:
    """Redraw a figure of the papers.

    Options go after the name. To list them: sbmkit reproduce NAME --help
    """
    if name not in _NAMES:
        raise ValueError(f"there is no figure {name!r}; choose from {', '.join(_NAMES)}")
    from sbmkit.plot._style import check_figure_path, save_figure

    draw = import_module(f"{figures.__name__}.{name}").draw

    def draw_and_save(*, output: Path, **options: Any) -> None:
        check_figure_path(output)
        save_figure(draw(**options), output)
        typer.echo(f"Wrote {output}", err=True)

    output = inspect.Parameter(
        "output",
        inspect.Parameter.KEYWORD_ONLY,
        default=Path(f"{name}.png"),
        annotation=_OutputOption,
    )
    options = [output, *inspect.signature(draw).parameters.values()]
    draw_and_save.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    draw_and_save.__annotations__ = {option.name: option.annotation for option in options}
    figure_app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    figure_app.command(help=draw.__doc__)(draw_and_save)
    figure_app(context.args, prog_name=f"sbmkit reproduce {name}")
