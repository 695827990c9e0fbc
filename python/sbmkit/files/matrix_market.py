"""Reading the sparse matrices that SciPy parses: Matrix Market files, and its own .npz."""

import io
import re

import numpy as np

from sbmkit._builders import from_cells, from_sparse
from sbmkit._network import Network
from sbmkit._options import Options
from sbmkit._text import printable, quoted
from sbmkit.files.names import find_declaration
from sbmkit.files.ties import open_lines

# Network Repository writes the banner with one percent sign.
_HEAD = re.compile(rb"\s*+(?:%++\w++)?(.*)(?:\s|%.*+)*+.*\s*+(?=(.*))")
_NUMBER = rb"[-+]?+(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+|(?i:nan|inf))"
_INDEX = rb"[0-9]++[ \t]++"


def read_npz(data: bytes, options: Options) -> Network:
    import scipy.sparse

    try:
        matrix = scipy.sparse.load_npz(io.BytesIO(data))
        # SciPy's compiled code trusts the indices, and its check skips a matrix without cells.
        if hasattr(matrix, "indptr"):
            matrix.check_format(full_check=True)
            if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
                raise ValueError("its rows overlap")
        matrix = scipy.sparse.coo_array(matrix)
    except Exception as error:  # A damaged archive can raise nearly anything.
        raise ValueError(f"this is not a valid sparse matrix: {printable(error)}") from None
    return from_sparse(matrix, options.bipartite)


def _for_scipy(text: bytes) -> bytes:
    """Checks the rows, which SciPy cuts short in silence at 1,5 or at 0.5 under "integer"."""
    with open_lines(re.sub(rb"NA\b", b"nan", text) + b"\n") as lines:
        head = next(_HEAD.finditer(text := lines.getvalue()))
        kinds = b"integer|pattern" if len(head[2].split()) == 3 else b"integer"
        banner = re.sub(kinds, b"real", head[1].lower())
        row = _INDEX * 2 + _NUMBER if b"coordinate" in banner else _NUMBER
        row = _INDEX + b"[0-9]++" if b"pattern" in banner else row
        rows = re.compile(rb"(?:%b[ \t]*+\n\s*+)*+" % row)
        # It is quicker to see that there are only integers, and no more blanks than part them.
        marks = text[head.end() :].translate(None, b"0123456789")
        is_plain = not marks.replace(b" " * row.count(_INDEX) + b"\n", b"").strip(b"\n")
        if not is_plain and lines.seek(next(rows.finditer(text, head.end())).end()) < len(text):
            raise ValueError(f"{quoted(lines.readline().decode().strip())} is not a valid entry")
    return b"%%MatrixMarket " + banner + text[head.end(1) :]


def read_matrix_market(text: bytes, bipartite: bool | None) -> Network:
    import scipy.io
    import scipy.sparse

    declared, text = find_declaration(text), _for_scipy(text)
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
