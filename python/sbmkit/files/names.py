"""Node names as text: writing them so that they stay text, and reading them back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from html import unescape
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._notes import change
from sbmkit._text import listing, quoted, same_spelling
from sbmkit.unobserved import Unobserved

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_DIGITS = re.compile(r"(?:(?:[1-9][0-9]{0,99}+|0)(?: |\Z))++")
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]*)?([eE][+-][0-9]{1,2})?")
# A spreadsheet runs a cell that starts so. Apostrophes are included to keep the guard reversible.
_FORMULA = re.compile(r"'*\s*(?!-[0-9.]+\Z)[=+\-@]|'*[\t\r]")
_BARE = re.compile(r"[\w.+\-/:@=$'()\[\]<>&!?*]++")
_BARE_IN_CSV = re.compile(rf"{_BARE.pattern}(?: {_BARE.pattern})*+")
_DECLARATION = re.compile(
    rb'^"?[#%] sbmkit: (?:nodes (-?\d{1,18}) to (-?\d{1,18})|node names ([\w.~% -]*))'
    rb"( ?\(directed\))?(?: ?\(sides ([01]*)\))?(?: ?\(nonrespondents ([\d ]*)\))?"
    rb"(?: ?\((layer|time)s\))?",
    re.MULTILINE,
)


def typed(texts: Sequence[str]) -> Sequence[Hashable]:
    """Integers if all are written as integers are, and otherwise the texts."""
    return list(map(int, texts)) if all(map(_INTEGER.fullmatch, texts)) else texts


def whole_values(texts: Sequence[str]) -> list[int] | None:
    """The integers that texts such as 7, 7.0 and 7.000e+00 stand for, if all are such."""
    if texts and not _WHOLE.fullmatch(texts[0]):
        return None
    if _DIGITS.fullmatch(" ".join(texts)) and " " not in "".join(texts):
        return list(map(int, texts))
    if not all(map(_WHOLE.fullmatch, texts)):
        return None
    values = list(map(Decimal, texts))
    integers = list(map(int, values))
    return integers if integers == values else None


def merge_spellings(texts: list[str], noun: str, remarks: list[str]) -> list[str]:
    """One spelling for each of these distinct texts, unpadded and shared by look-alikes.

    Texts that differ in little more than letter case stay apart, with a remark.
    """
    joined = "\0".join(texts)
    if joined.split(maxsplit=1) != [joined]:
        joined = "\0".join(texts := [text.strip() or text for text in texts])
    if (tidied := same_spelling(joined)) != joined:
        # A text keeps its spelling unless it has two, of which the usual one is preferred.
        given = set(texts)
        first: dict[str, str] = {}
        texts = [
            form if form in given else first.setdefault(form, text)
            for form, text in zip(tidied.split("\0"), texts, strict=True)
        ]
        if merged := len(texts) - len(set(texts)):
            remarks.append(change("merged", merged, noun, " with one that looks the same"))
    folded = unicodedata.normalize("NFKC", joined + "\0").casefold().replace(".\0", "\0")[:-1]
    if folded != joined and len(set(forms := folded.split("\0"))) < len(set(texts)):
        seen: dict[str, str] = {}
        for form, text in zip(forms, texts, strict=True):
            if len(form) > 2 and seen.setdefault(form, text) != text:
                remarks.append(f"kept similar {listing([seen[form], text], noun)} apart")
                break
    return texts


def name_texts(names: Iterable[Hashable]) -> list[str]:
    """The names as a file will hold them; refuses those that would not read back."""
    texts = list(map(str, names))
    if "" in texts or "\0" in "".join(texts):
        raise ValueError("a node name that is empty or holds a NUL character cannot be saved")
    if len(set(texts)) < len(texts):
        clash = Counter(texts).most_common(1)[0][0]
        raise ValueError(f"two nodes would both be saved as {quoted(clash)}")
    return texts


def as_fields(texts: list[str], separator: str) -> list[str]:
    """In quotes if need be. In CSV and TSV, an apostrophe keeps a formula from being run."""
    is_bare = (_BARE if separator == " " else _BARE_IN_CSV).fullmatch

    def as_field(text: str) -> str:
        if separator != " " and _FORMULA.match(text):
            text = "'" + text
        return text if not text or is_bare(text) else '"' + text.replace('"', '""') + '"'

    return [text if text[:1].isalnum() and is_bare(text) else as_field(text) for text in texts]


def escaped(texts: list[str], special: str) -> list[str]:
    """With a numbered entity, such as &#38;, for each character that the pattern matches."""
    pattern = re.compile(special)
    if not pattern.search("".join(texts)):
        return texts
    return [pattern.sub(lambda mark: f"&#{ord(mark[0])};", text) for text in texts]


def unescaped(text: str) -> str:
    """With a character for each entity, numbered or named. A bare ampersand stays."""
    if "&" not in text:
        return text

    def character(entity: re.Match[str]) -> str:
        # HTML, unlike GML, reads some small numbers as other characters.
        return chr(int(entity[1])) if entity[1] else unescape(entity[0])

    return re.sub(r"&(?:#([0-9]{1,4})|#?\w{1,30});", character, text)


def unguarded(fields: list[str]) -> list[str]:
    """Fields without the apostrophes that `as_fields` added."""
    if "'" not in "".join(fields):
        return fields
    return [field[1:] if field[:1] == "'" and _FORMULA.match(field) else field for field in fields]


@dataclass(frozen=True)
class Declaration:
    """What a comment at the top of a file says of a graph, where its edges cannot."""

    names: Sequence[Hashable]
    directed: bool
    sides: NDArray[np.integer] | None
    nonrespondents: list[int]
    """Places among the names, from 0."""
    split: str = ""
    """Of several graphs: "layer" or "time", the title of the column that tells them apart."""

    def unobserved(self, n_nodes: int) -> Unobserved:
        return Unobserved(n_nodes, self.directed, nonrespondents=self.nonrespondents)


def declaration(network: Network) -> str:
    """The comment, less its mark.

    Percent-encoding leaves nothing in it for a spreadsheet to split or run.
    """
    if isinstance(names := network.names, range):
        text = f"nodes {names.start} to {names.stop - 1}"
    else:
        text = f"node names {' '.join(quote(text, safe='') for text in name_texts(names))}"
    if network.directed is True:
        text += " (directed)"
    if network.sides is not None:
        text += f" (sides {''.join(map(str, network.sides.tolist()))})"
    if network.unobserved and (nodes := network.unobserved.nonrespondents.tolist()):
        text += f" (nonrespondents {' '.join(map(str, nodes))})"
    if network.split:
        text += " (times)" if network.split.is_time else " (layers)"
    return f" sbmkit: {text}\n"


def find_declaration(text: bytes) -> Declaration | None:
    place = text.find(b" sbmkit: node", 0, 1 << 14)
    if place < 0 or not (match := _DECLARATION.search(text, max(place - 2, 0))):
        return None
    names: Sequence[Hashable]
    if match[3] is None:
        names = range(int(match[1]), int(match[2]) + 1)
        if len(names) > _core.graphs.max_nodes:
            raise ValueError(f"a graph has at most {_core.graphs.max_nodes:,} nodes")
    else:
        names = typed(list(dict.fromkeys(map(unquote, match[3].decode().split()))))
    sides = None if match[5] is None else np.frombuffer(match[5], dtype=np.uint8) & 1
    nonrespondents = [int(place[:19]) for place in (match[6] or b"").split()]
    if max(nonrespondents, default=-1) >= len(names):
        raise ValueError("its first comment has a nonrespondent that is not among its nodes")
    return Declaration(names, bool(match[4]), sides, nonrespondents, (match[7] or b"").decode())
