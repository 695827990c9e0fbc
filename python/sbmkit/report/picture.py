"""The network as an image inside a page."""

import base64
import io
import warnings

from matplotlib.figure import Figure

from sbmkit.inference.outline import Level
from sbmkit.partition import LabelsLike
from sbmkit.plot._legend import Colouring
from sbmkit.plot.panels import draw_network
from sbmkit.report.markup import Markup, void_tag

_INCHES = (6.4, 6.4)
_DOTS_PER_INCH = 150


def picture(levels: list[Level], colour_by: str | LabelsLike | None = None) -> Markup:
    """Pixels, so that its size is bounded whatever the network's, and no name can be markup."""
    figure, content = Figure(figsize=_INCHES, layout="constrained"), io.BytesIO()
    with warnings.catch_warnings():
        # The tables have every name, in the browser's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw_network(Colouring.of_levels(levels, colour_by), ax=figure.subplots())
        figure.savefig(content, format="webp", dpi=_DOTS_PER_INCH, pil_kwargs={"quality": 90})
    noun = levels[0].noun
    colours = noun if colour_by is None else "known group"
    return void_tag(
        "img",
        class_="picture",
        alt=f"The network, laid out by {noun} and coloured by {colours}",
        src=f"data:image/webp;base64,{base64.b64encode(content.getvalue()).decode()}",
    )
