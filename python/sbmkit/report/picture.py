"""The network as an image inside a page."""

import base64
import io
import warnings
from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.outline import Level
from sbmkit.partition import LabelsLike
from sbmkit.plot._legend import Colouring
from sbmkit.plot.alluvial import draw_flows
from sbmkit.plot.panels import colourings, draw_network
from sbmkit.plot.small_matrices import draw_layers, inches_for_layers
from sbmkit.report.markup import Markup, void_tag

_INCHES, _INCHES_IN_TIME = (6.4, 6.4), (10.5, 6)
_DOTS_PER_INCH = 150
_PIXELS_PER_INCH = 100  # On the page.


def picture(levels: list[Level], colour_by: str | LabelsLike | None = None) -> Markup:
    """The network, or over time its flows."""
    noun, colouring = levels[0].noun, Colouring.of_levels(levels, colour_by)
    colours = f"coloured by {noun if colour_by is None else 'known group'}"
    if isinstance(levels[0].result, DynamicFit):
        text = f"The flows between {noun}s over time, {colours}"
        return _image(draw_flows, colouring, _INCHES_IN_TIME, text)
    return _image(
        draw_network, colouring, _INCHES, f"The network, laid out by {noun} and {colours}"
    )


def picture_of_layers(result: LayeredFit) -> Markup:
    colouring, text = colourings(result, None)[1], "A matrix of blocks for each layer"
    return _image(draw_layers, colouring, inches_for_layers(len(result.stack)), text)


def _image(
    draw: Callable[..., Axes], colouring: Colouring, inches: tuple[float, float], text: str
) -> Markup:
    """Pixels, so that its size is bounded whatever the network's, and no name can be markup."""
    figure, content = Figure(figsize=inches, layout="constrained"), io.BytesIO()
    with warnings.catch_warnings():
        # The tables have every name, in the browser's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(colouring, ax=figure.subplots())
        figure.savefig(content, format="webp", dpi=_DOTS_PER_INCH, pil_kwargs={"quality": 90})
    return void_tag(
        "img",
        class_="picture",
        width=round(_PIXELS_PER_INCH * inches[0]),
        alt=text,
        src=f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}",
    )
