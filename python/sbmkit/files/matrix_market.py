"""Reading Matrix Market files, which SciPy parses."""

import io
import re

import numpy as np

from sbmkit._network import Network, from_cells, from_sparse
from sbmkit._text import printable
from sbmkit.files.names import find_declaration


def read_matrix_market(text: bytes, bipartite: bool | None) -> Network:
    import scipy.io
    import scipy.sparse

    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Network Repository writes the banner with one percent sign.
    text = re.sub(rb"(?i)\A\s*%+matrixmarket", b"%%MatrixMarket", text + b"\n", count=1)
    try:
        n_rows, n_columns, n_entries, storage, _, symmetry = scipy.io.mminfo(io.BytesIO(text))
        if n_entries > len(text):
            raise ValueError("it has fewer entries than its size line says")
        if symmetry != "general" and n_rows != n_columns:
            raise ValueError(f"a {symmetry} matrix must be square")
        # One triangle lists the edges, so SciPy need not mirror it.
        if triangle := (storage, symmetry) == ("coordinate", "symmetric") and not bipartite:
            text = re.sub(rb"(?i)symmetric", b"general", text, count=1)
        matrix = scipy.io.mmread(io.BytesIO(text), spmatrix=False)
    except (ValueError, OverflowError, RuntimeError) as error:
        raise ValueError(f"this is not valid Matrix Market: {printable(error)}") from None
    declared = find_declaration(text)
    if triangle:
        ends = np.column_stack([matrix.row, matrix.col])
        network = from_cells(range(1, n_rows + 1), None, ends, matrix.data)
        network.directed, network.is_matrix = False, False
    else:
        two_sides = bipartite and not (declared and declared.sides is not None)
        network = from_sparse(scipy.sparse.coo_array(matrix), two_sides, first=1)
    if declared and len(declared.names) == len(network.names):
        network.names, network.sides = declared.names, declared.sides
        network.directed = declared.directed or network.directed
        network.unobserved = declared.unobserved(len(network.names))
    return network
