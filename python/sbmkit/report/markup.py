"""HTML in which every string is text, unless it is `Markup`."""

import html
from collections.abc import Iterable, Sequence

from sbmkit._text import printable


class Markup(str):
    """A string that is HTML already."""


def joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(x if isinstance(x, Markup) else html.escape(printable(x)) for x in parts))


def tag(name: str, /, *children: str, **attributes: object) -> Markup:
    return Markup(f"{void_tag(name, **attributes)}{joined(children)}</{name}>")


def void_tag(name: str, /, **attributes: object) -> Markup:
    """Underscores stand for hyphens in an attribute's name, and a last one is dropped."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>")


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    style = {"style": "text-align:left;vertical-align:top"}
    head = tag("tr", *(tag("th", title, **style) for title in titles))
    body = (tag("tr", *(tag("td", cell, **style) for cell in row)) for row in rows)
    return tag("table", *[tag("thead", head)] * bool(titles), tag("tbody", *body))


def swatch(colour: str) -> Markup:
    shape = "display:inline-block;width:.8em;height:.8em;border-radius:50%;margin-right:.4em"
    return tag("span", style=f"{shape};background:{colour}")
