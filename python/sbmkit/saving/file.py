"""Writing a result to a NetCDF file, and reading it again."""

import io
import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import resolve_threads
from sbmkit._notes import note
from sbmkit._text import printable
from sbmkit.files import netcdf
from sbmkit.files.output import PathLike, atomic_path
from sbmkit.files.source import describe, errors_naming
from sbmkit.inference.fitting.stack.result import SliceResult, StackFit
from sbmkit.inference.result import Result
from sbmkit.saving import schema
from sbmkit.saving.arrays import GROUP, ArrayReader, ArrayWriter, Json
from sbmkit.saving.checks import check_result
from sbmkit.saving.columns import ColumnWriter, Unknown
from sbmkit.saving.networks import read_network, write_network
from sbmkit.saving.overview import EDGE_VARIABLES, Variable, overview
from sbmkit.saving.records import Decoder, encode

_RECORD = f"{GROUP}/json"
# Packing costs a few kilobytes for each variable.
_LEAST_PACKED_BYTES = 1 << 12
_CHUNK_BYTES = 1 << 20
# What NumPy, h5py and the constructors raise when the parts of a file are not what they should be.
_FAULTS = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    OSError,
)


def save(result: Result, path: PathLike) -> None:
    check_result(result)  # What `load` would refuse must fail now, while the result is at hand.
    whole = result._fit if isinstance(result, SliceResult) else result
    columns = ColumnWriter(ArrayWriter())
    record = {
        "network": write_network(
            whole.stack if isinstance(whole, StackFit) else whole.graph, columns
        ),
        "result": encode(result, columns),
    }
    note(describe(path), columns.remarks)
    facts = {"format_version": schema.FORMAT_VERSION, "sbmkit_version": _core.version}
    write(path, facts, record, columns.arrays.variables(), overview(whole))


def load(path: PathLike, *, threads: int | None = None) -> Any:
    """The result that `result.save("fit.nc")` wrote, of the same class and with the same numbers.

    Nothing in the file is run. One that is damaged, foreign or too new raises a ValueError.

    Args:
        threads: For the result's methods, such as `predict`. None uses every processor.
    """
    threads = resolve_threads(threads)
    with errors_naming(describe(path)):
        content = _intact_content(path)
        netcdf.require_h5py()
        try:
            record, variables = read(content)
            arrays = ArrayReader(variables)
            network = read_network(record["network"], arrays)
            result = Decoder(arrays, network, threads).decode(record["result"])
            check_result(result)
        except Unknown as unknown:
            raise ValueError(
                f"this fit was saved by a newer sbmkit: it has {unknown}, which sbmkit "
                f"{_core.version} cannot read; upgrade sbmkit to open it"
            ) from None
        except _FAULTS as fault:
            raise ValueError(f"this saved fit is not valid ({printable(fault)})") from fault
    return result


def write(
    path: PathLike,
    facts: dict[str, Any],
    record: Json,
    arrays: dict[str, NDArray[Any]],
    shown: dict[str, Variable],
) -> None:
    text = json.dumps(record, allow_nan=False, separators=(",", ":"))
    variables = dict(shown)
    for name, values in (arrays | {_RECORD: np.frombuffer(text.encode(), "S1")}).items():
        dimension = "edge" if name in EDGE_VARIABLES else f"{name.rpartition('/')[2]}_index"
        variables[name] = Variable(dimension, values, EDGE_VARIABLES.get(name, ""))

    def fill(file: Any) -> None:
        file.attrs.update({"format": netcdf.FIT_FORMAT} | facts)
        groups = {"": file, GROUP: file.create_group(GROUP)}
        for name, variable in variables.items():
            group, _, name = name.rpartition("/")
            _write_variable(groups[group], name, variable)

    with atomic_path(path) as temporary:
        try:
            netcdf.write_netcdf(temporary, fill)
            netcdf.seal(temporary)
        except OSError as error:
            raise type(error)(f"cannot write {path}: {error.strerror or error}") from None


def _write_variable(group: Any, name: str, variable: Variable) -> None:
    values, dimensions = variable.values, [variable.dimension]
    attributes = {"long_name": variable.meaning} if variable.meaning else {}
    if values.dtype.kind == "S" and variable.meaning:
        # NetCDF's strings cannot be packed, but its tables of characters can.
        values = values.view("S1").reshape(len(values), values.itemsize)
        dimensions.append(f"{name}_letter")
        attributes["_Encoding"] = "utf-8"
    for dimension, size in zip(dimensions, values.shape, strict=True):
        if dimension not in group.dimensions:
            group.dimensions[dimension] = size
    packing = {}
    if values.nbytes >= _LEAST_PACKED_BYTES:
        rows = min(len(values), max(1, _CHUNK_BYTES // values[:1].nbytes))
        packing = {"chunks": (rows, *values.shape[1:]), "shuffle": True}
        packing |= {"compression": "gzip", "compression_opts": 1}
    group.create_variable(name, dimensions, data=values, **packing).attrs.update(attributes)


def _intact_content(path: PathLike) -> bytes:
    """HDF5 may crash or hang on damage, so it is given nothing else."""
    with open(path, "rb") as file:
        found = netcdf.format_of(path)
        if found != netcdf.FIT_FORMAT:
            raise ValueError(
                f"this is no saved fit, but {netcdf.DESCRIPTIONS[found]}"
                if found
                else "this is no file of a saved fit, as result.save('fit.nc') writes, or it is "
                "damaged beyond recognition"
            )
        _core.graphs.require_memory(float(file.seek(0, io.SEEK_END)), "this file")
        file.seek(0)
        content = file.read()
    if not netcdf.is_intact(content):
        raise ValueError(
            "this saved fit is damaged, cut short or changed by another program: its checksum "
            "does not match"
        )
    return content


def read(content: bytes) -> tuple[Json, dict[str, NDArray[Any]]]:
    """The record of an intact file, brought up to this version, and the variables that it uses."""
    import h5netcdf

    with h5netcdf.File(io.BytesIO(content), "r") as file:
        version = int(file.attrs["format_version"])
        if version > schema.FORMAT_VERSION:
            raise Unknown(f"format version {version}")
        stored = {name: file[name] for name in EDGE_VARIABLES if name in file.variables}
        stored |= {f"{GROUP}/{name}": each for name, each in file[GROUP].variables.items()}
        size = sum(math.prod(each.shape) * each.dtype.itemsize for each in stored.values())
        _core.graphs.require_memory(float(size), "this fit")
        variables = {name: each[...] for name, each in stored.items()}
    record = json.loads(variables.pop(_RECORD).tobytes())
    for migrate in schema.MIGRATIONS[version - 1 :]:
        record = migrate(record, ArrayReader(variables))
    return record, variables
