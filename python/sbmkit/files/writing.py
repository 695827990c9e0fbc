"""Saving a graph or its labels, in the format that the file's suffix names."""

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np

from sbmkit._columns import is_total
from sbmkit._network import Network, Split, note_lost_pairs
from sbmkit._text import same_spelling
from sbmkit._values import is_missing, objects
from sbmkit.files import markup
from sbmkit.files.names import as_fields, declaration, escaped, name_texts
from sbmkit.files.netcdf import require_h5py
from sbmkit.files.output import PathLike
from sbmkit.files.rows import COMPRESSORS, Part, Pieces, Rows, edge_ends, write_pieces

_WITH_ATTRIBUTES = {".graphml": markup.graphml, ".gexf": markup.gexf, ".gml": markup.gml}
ATTRIBUTE_SUFFIXES = tuple(_WITH_ATTRIBUTES)
FIT_SUFFIX = ".nc"
_GRAPH_SUFFIXES = (*ATTRIBUTE_SUFFIXES, ".net", ".paj", ".mtx")
# Formats that are not written. A suffix that names no format, such as .edges, gets plain text.
_FOREIGN_SUFFIXES = re.compile(
    r"\.(xls[xmb]?|ods|jsonl?|ya?ml|xml|html?|parquet|pq|feather|arrow|h5(ad)?|hdf5?|nc|zarr|"
    r"np[yz]|mat|rd[as]|rdata|dta|sav|pkl|pickle|gpickle|db|sqlite|gt|dot|gv|sif|dl|gdf|clu|"
    r"mpx|lgl|graphmlz|png|jpe?g|svg|pdf|eps|docx?|tex|md|zip|tar|tgz|7z|zst|lz4)"
)


def format_suffix(path: PathLike) -> str:
    """The suffix that names the format, such as ".csv" for Edges.CSV.gz."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    return os.path.splitext(stem)[1] if suffix in COMPRESSORS else suffix


def check_suffix(path: PathLike, graph_suffixes: Sequence[str] = _GRAPH_SUFFIXES) -> str:
    """The suffix, unless it names a format that is neither a text table nor one of these."""
    suffix = format_suffix(path)
    if suffix not in graph_suffixes and (
        suffix in _GRAPH_SUFFIXES or _FOREIGN_SUFFIXES.fullmatch(suffix)
    ):
        known = ", ".join([".csv", ".tsv", ".txt", *graph_suffixes])
        raise ValueError(f"cannot write {path} as {suffix}; use one of {known}")
    return suffix


def check_result_suffix(path: PathLike) -> str:
    """`check_suffix` for the formats that a result is saved in."""
    suffix = check_suffix(path, (*ATTRIBUTE_SUFFIXES, FIT_SUFFIX))
    if suffix == FIT_SUFFIX:
        if not os.fspath(path).lower().endswith(suffix):
            raise ValueError(f"cannot write {path}: a saved fit is packed already; end it in .nc")
        require_h5py()
    return suffix


def save_graph(network: Network, path: PathLike) -> None:
    """Of a settled network. An unobserved pair is a row whose weight is NaN."""
    suffix = check_suffix(path)
    if suffix in _GRAPH_SUFFIXES and suffix != ".mtx":
        note_lost_pairs(f"a {suffix} file", network.unobserved)
        network = replace(network, unobserved=None)
    elif network.unobserved and len(pairs := network.unobserved.pairs):
        weights = np.ones(len(network.ends)) if network.weights is None else network.weights
        weights = np.pad(weights, (0, len(pairs)), constant_values=np.nan)
        network = replace(network, ends=np.vstack([network.ends, pairs]), weights=weights)
    if suffix in _WITH_ATTRIBUTES:
        pieces = _WITH_ATTRIBUTES[suffix](network)
    elif suffix in (".net", ".paj"):
        pieces = _pajek(network)
    elif suffix == ".mtx":
        pieces = _matrix_market(network)
    else:
        pieces = _edge_list(network, {".csv": ",", ".tsv": "\t"}.get(suffix, " "))
    write_pieces(path, pieces)


def save_stack(network: Network, split: Split, path: PathLike) -> None:
    """Of settled layers or snapshots, as one list of edges."""
    separator = {".csv": ",", ".tsv": "\t"}.get(check_suffix(path, ()), " ")
    texts = [key.isoformat() if isinstance(key, date) else str(key) for key in split.keys]
    if "" in texts or len(set(texts)) < len(texts):
        raise ValueError("each layer or time must have a text of its own to be saved")
    keys, kinds = objects(as_fields(texts, separator)), objects(["Undirected", "Directed"])
    is_arc = np.asarray(network.directed, dtype=np.int8)
    columns: dict[str, Part] = dict(
        zip(
            ("source", "target"),
            edge_ends(network, _name_fields(network.names, separator)),
            strict=True,
        )
    )
    columns["time" if split.is_time else "layer"] = lambda rows: keys[split.rows[rows]].tolist()
    if network.weights is not None:
        columns["weight"] = network.weights
    columns["type"] = lambda rows: kinds[is_arc[rows]].tolist()
    parts = [part for column in columns.values() for part in (separator, column)]
    head = f"#{declaration(network)}{separator.join(columns)}\n"
    write_pieces(path, [head, Rows(len(network.ends), [*parts[1:], "\n"])])


def save_labels(
    path: PathLike, names: Sequence[Hashable], columns: Mapping[str, Any], *, rows: Any = None
) -> None:
    """Write a row for each node, atomically: its name under "node", then the given columns.

    The file is CSV, or tab-separated if it ends in .tsv or .txt, and may be compressed. Where a
    node has several rows, `rows` has the place among `names` for each.
    """
    separator = "\t" if check_suffix(path, ()) in (".tsv", ".txt") else ","
    fields = _name_fields(names, separator)
    if rows is not None:
        fields = np.array(list(map(str, fields)), dtype=object)[rows].tolist()
    write_pieces(path, label_table(fields, columns, separator))


def label_table(
    fields: range | list[str], columns: Mapping[str, Any], separator: str
) -> tuple[str, Rows]:
    """The header, and a row that starts with each of these fields."""
    parts: list[Part] = [fields]
    for values in map(np.asarray, columns.values()):
        if values.shape != (len(fields),):
            raise ValueError(f"each column must have a value for each of the {len(fields):,} nodes")
        if values.dtype.kind in "if":
            parts += [separator, values]
        else:
            texts = ["" if is_missing(value) else str(value) for value in values.tolist()]
            parts += [separator, as_fields(texts, separator)]
    header = separator.join(as_fields(["node", *columns], separator)) + "\n"
    return header, Rows(len(fields), [*parts, "\n"], digits=6)


def _name_fields(names: Sequence[Hashable], separator: str) -> range | list[str]:
    if isinstance(names, range) and names.step == 1:
        return names
    return as_fields(name_texts(names), separator)


def _edge_rows(
    network: Network, source: Part, target: Part, separator: str = " ", end: str = "\n"
) -> Rows:
    weights: list[Part] = [] if network.weights is None else [separator, network.weights]
    return Rows(len(network.ends), [source, separator, target, *weights, end])


def _edge_list(network: Network, separator: str) -> Pieces:
    titles, end = ["source", "target"] + ["weight"] * (network.weights is not None), "\n"
    if not _edges_say_all(network, separator):
        yield "#" + declaration(network)
    elif network.directed or isinstance(network.names[0], str):
        # Gephi takes rows for arcs without this column. sbm-mcmc takes only numbers.
        titles.append("type")
        end = separator + ("Directed\n" if network.directed else "Undirected\n")
    if separator != " ":
        yield separator.join(titles) + "\n"
    source, target = edge_ends(network, _name_fields(network.names, separator))
    yield _edge_rows(network, source, target, separator, end)


def _edges_say_all(network: Network, separator: str) -> bool:
    """Whether the edges alone read back as this graph, so that no comment need trouble others."""
    names: Sequence[Any] = network.names
    if network.unobserved or network.sides is not None or not 0 < len(names) <= network.ends.size:
        return False
    # Without a header, nothing gives the direction, and weights could be cells or times.
    if separator == " " and (network.directed or network.weights is not None):
        return False
    if not np.bincount(network.ends.ravel(), minlength=len(names)).all():
        return False
    if isinstance(names, range):
        return True
    # Texts are safe only under a header, and only if reading finds nothing to tidy in them.
    words = separator != " " and all(map(_is_plain_word, names))
    return (words or all(type(name) is int for name in names)) and list(names) == sorted(names)


def _is_plain_word(name: Hashable) -> bool:
    if not isinstance(name, str) or name == "source" or is_total(name):
        return False
    return same_spelling(name) == name and name[:1].isalpha() and not name[-1].isspace()


def _matrix_market(network: Network) -> Pieces:
    field = "pattern" if network.weights is None else "real"
    symmetry = "general" if network.directed else "symmetric"
    size = len(network.names)
    yield f"%%MatrixMarket matrix coordinate {field} {symmetry}\n%{declaration(network)}"
    yield f"{size} {size} {len(network.ends)}\n"
    ends = edge_ends(network, range(1, size + 1))
    # A symmetric matrix lists its lower triangle.
    row, column = ends if network.directed else ends[::-1]
    yield _edge_rows(network, row, column)


def _pajek(network: Network) -> Pieces:
    names, sides = network.names, network.sides
    numbers = range(1, len(names) + 1)
    # networkx and igraph decode no entity, so only what would be misread is spelled as one.
    special = r'["\n\r]|&(?=#?\w+;)|\\(?![^\\\0])'
    labels = escaped(["\0".join(name_texts(names))], special)[0].split("\0")[: len(names)]
    first_mode = ""
    if sides is not None and sides.any() and not sides[0] and (np.diff(sides) >= 0).all():
        first_mode = f" {sides.argmax()}"
    elif sides is not None:  # A two-mode network lists one side first, which would reorder these.
        yield "%" + declaration(replace(network, names=numbers))
    yield f"*Vertices {len(names)}{first_mode}\n"
    yield Rows(len(names), [numbers, ' "', labels, '"\n'])
    yield "*Arcs\n" if network.directed else "*Edges\n"
    yield _edge_rows(network, *edge_ends(network, numbers))
