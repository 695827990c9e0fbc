"""What people call the columns of edge tables and label files."""

import re
from collections.abc import Sequence

from sbmkit._text import listing, quoted

# Two columns of different kinds hold different nodes, even where their ids are the same.
_KINDS = (
    "user|person|people|actor|member|author|student|player|customer|patient|reader|voter",
    "item|product|movie|film|book|song|track",
    "doc|document|paper|article",
    "word|term|tag|keyword",
    "event|course|club|board",
    *("plant", "pollinator", "parasite", "drug", "disease", "gene|protein", "species", "site"),
)
_NODE = (
    "node|vertex|vertice|id|name|label|character|friend|individual|entity|ego|alter|follower|"
    "followee|parent|child|head|tail|start|end|citing|cited|predator|prey|bait|col|column|var|city|page|"
) + "|".join(_KINDS)
_QUALIFIER = "(node|vertex)?(id|name|label|index)?"
_SOURCE_WORDS = ("source", "from", "src", "origin", "sender", "ego", "caller")
_SOURCE = re.compile(f"(node|id)?({'|'.join(_SOURCE_WORDS)}){_QUALIFIER}")
_TARGET = re.compile(
    f"(node|id)?(target|to|dst|dest|destination|receiver|recipient|alter|callee){_QUALIFIER}"
)
_NODE_TITLE = re.compile(rf"(?P<stem>(?P<noun>{_NODE})s?{_QUALIFIER})(\d+|[ab])?")
_NAMES = re.compile("label|(node|vertex|respondent|ego)?(id|name)|node|vertex|respondent|ego")
_PUNCTUATION = re.compile(r"[\W_]+")
_WEIGHTS = (
    re.compile("(edge)?(weights?|gewicht|poids|peso)"),
    re.compile("w|value|count|freq|frequency|strength|sign|rating"),
)
_LAYER = re.compile("(edge|tie|link)?(layer|relation|relationship)(id|name|type)?")
_TIME = re.compile(
    "(date|time|stamp)+|t|ts|day|week|month|year|wave|period|snapshot|when|since|onset|terminus"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TOTALS = ("total", "totals", "grandtotal", "sum", "all", "gesamt", "summe")
_ROW_NUMBERS = re.compile(r"|id|index|edge|edgeid|row|unnamed\d+")
_NOMINEE = re.compile("friend|nomin|choice|alter")
# Best first: a table from Gephi has both Label, which is a name, and modularity_class.
_GROUPS = (
    *("block", "community", "cluster", "modularityclass", "module", "partition", "membership"),
    *("group", "class", "club", "faction", "team", "department", "category", "truth", "type"),
    *("label", "value"),
)


def key(title: object) -> str:
    """A title without its letter case, spaces and punctuation."""
    text = str(title)
    return (text if text.isalnum() else _PUNCTUATION.sub("", text)).casefold()


def may_name_ends(text: str) -> bool:
    """A quick test, which most rows of data fail."""
    return any(map(text.casefold().__contains__, _SOURCE_WORDS))


def named_ends(titles: Sequence[object]) -> tuple[int, int] | None:
    """The columns whose titles say that they are the source and the target."""
    if not may_name_ends(" ".join(map(str, titles))):
        return None
    keys = [key(title) for title in titles]
    sources = [column for column, text in enumerate(keys) if _SOURCE.fullmatch(text)]
    targets = [column for column, text in enumerate(keys) if _TARGET.fullmatch(text)]
    if not sources or not targets:
        return None
    return min(sources, key=lambda c: len(keys[c])), min(targets, key=lambda c: len(keys[c]))


def end_columns(titles: Sequence[object]) -> tuple[int, int] | None:
    """The named ends, or else the first two columns that hold neither weights nor row numbers."""
    if ends := named_ends(titles):
        return ends
    weights = weight_columns(titles)
    columns = [column for column in range(len(titles)) if column not in weights]
    if len(titles) > 2:
        others = [c for c in columns if key(titles[c]) != "type" and not names_layers(titles[c])]
        columns = [column for column in others if not names_times(titles[column])]
    while len(columns) > 2 and names_rows(titles[columns[0]]):
        del columns[0]
    nodes = [column for column in columns if node_stem(titles[column])]
    if len(nodes) == 2 and (
        node_stem(titles[nodes[0]]) == node_stem(titles[nodes[1]])
        or are_two_kinds(*(titles[column] for column in nodes))
    ):
        columns = nodes
    return (columns[0], columns[1]) if len(columns) >= 2 else None


def known_ends(titles: Sequence[object]) -> tuple[int, int] | None:
    """`end_columns`, if their titles say that they hold nodes."""
    ends = end_columns(titles)
    return ends if ends and all(node_stem(titles[c]) for c in ends) else named_ends(titles)


def are_two_kinds(*titles: object) -> bool:
    """True for titles such as user_id and item_id."""
    nouns = [match["noun"] for title in titles if (match := _NODE_TITLE.fullmatch(key(title)))]
    return sum(any(re.fullmatch(kind, noun) for noun in nouns) for kind in _KINDS) == 2


def names_nodes(title: object) -> bool:
    """Whether a table of nodes would call its column of names so."""
    return bool(_NAMES.fullmatch(key(title)))


def is_total(title: object) -> bool:
    return key(title) in _TOTALS


def names_rows(title: object) -> bool:
    return bool(_ROW_NUMBERS.fullmatch(key(title)))


def names_ids(title: object) -> bool:
    """True for paper_id or SUID, whose numbers measure nothing."""
    last = ["", *_WORD.findall(str(title))][-1].lower()
    return last in ("id", "uid", "suid", "key", "index", "unnamed")


def names_remarks(title: object) -> bool:
    return key(title).removesuffix("s") in ("note", "comment", "remark", "description", "selected")


def names_nominees(title: object) -> bool:
    return bool(_NOMINEE.search(key(title)))


def numbered_columns(titles: Sequence[object]) -> list[list[int]]:
    """Sets of titles that differ in a number alone, as friend1 and friend2; the largest first."""
    stems: dict[str, list[int]] = {}
    for column, title in enumerate(titles):
        stems.setdefault(key(re.sub(r"\d+", "0", str(title))), []).append(column)
    sets = [columns for stem, columns in stems.items() if stem.strip("0") and len(columns) > 1]
    return sorted(sets, key=len, reverse=True)


def counts_from_one(titles: Sequence[object]) -> bool:
    """True for V1, V2, but not for two genes such as RPL7, RPL23."""
    firsts = ([key(titles[c]) for c in columns[:2]] for columns in numbered_columns(titles))
    return any(first.replace("1", "2") == second != first for first, second in firsts)


def names_layers(title: object) -> bool:
    return bool(_LAYER.fullmatch(key(title)))


def names_times(title: object) -> bool:
    """True for start_time, but not for calls_per_day."""
    words = [word.lower() for word in _WORD.findall(str(title))]
    return any(map(_TIME.fullmatch, words)) and "per" not in words and not weight_columns(words)


def weight_columns(titles: Sequence[object]) -> list[int]:
    """Those called weight, or else those called count, value or the like."""
    keys = list(map(key, titles))
    sure, likely = ([c for c, text in enumerate(keys) if rank.fullmatch(text)] for rank in _WEIGHTS)
    return sure or likely


def group_column(titles: Sequence[object]) -> int | None:
    keys = [key(title).removesuffix("id") for title in titles]
    return next((keys.index(choice) for choice in _GROUPS if choice in keys), None)


def node_stem(title: object) -> str | None:
    """The "node" of node1 or Node_A, and so on; None if nobody calls a column of nodes so."""
    match = _NODE_TITLE.fullmatch(key(title))
    return match["stem"] if match else None


def find_column(column: str | int, titles: Sequence[str]) -> int:
    """The index of a column given by its title, or by its number counting from 1."""
    if isinstance(column, str) and column.isdecimal() and column not in titles:
        column = int(column)
    if isinstance(column, int):
        if not 1 <= column <= (len(titles) or 10**4):
            raise ValueError(f"there is no column {column}; they are numbered from 1")
        return column - 1
    if column in titles:
        return titles.index(column)
    if key(column) in (keys := list(map(key, titles))):
        return keys.index(key(column))
    known = f"; the header has {listing(titles, 'column', most=12)}" if titles else ""
    raise ValueError(f"no header names a column {quoted(column)}{known}")
