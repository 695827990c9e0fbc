"""A saved fit comes back whole, and a bad file is refused."""

import collections
import dataclasses
import enum
import errno
import inspect
import io
import json
import os
import typing
from datetime import datetime
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from dateutil import tz
from matplotlib.figure import Figure

import fits_to_save as made
import sbmkit as sk
from fits_to_save import QUICK, planted
from sbmkit.experiments import open_store
from sbmkit.files import netcdf
from sbmkit.inference.result import Result
from sbmkit.saving import file, schema
from sbmkit.stacks import Stack

pytest.importorskip("h5py")
SWEEP_STORE = Path(__file__).with_name("sweep_format_1.nc")


def bipartite():
    edges = planted(sizes=(16, 16))
    sides = np.arange(32) % 2
    graph = sk.Graph(edges[np.not_equal(*sides[edges].T)], sides=sides)
    return sk.fit(graph, n_blocks=(2, 2), **QUICK)


def correlations():
    random = np.random.default_rng(1)
    series = random.normal(size=(2, 60)).repeat(8, axis=0) + random.normal(size=(16, 60))
    graph = sk.Graph(pairs := np.argwhere(np.tri(16, k=-1)), weights=np.corrcoef(series)[*pairs.T])
    return sk.fit(graph, weight_model="correlation", **QUICK)


def by_method(method):
    return lambda: sk.fit(sk.Graph(planted()), method=method, n_blocks=3, seed=1, threads=1)


MAKERS = made.KEPT | {
    "bipartite": bipartite,
    "correlations": correlations,
    "cut": lambda: fitted("plain").coarsen(2),
    "consensus": lambda: sk.fit(sk.Graph(planted(), 38), **QUICK).consensus(),
    "bp": by_method("bp"),
    "spectral": by_method("spectral"),
    "no edges": lambda: sk.fit(sk.Graph([], 3), **QUICK),
    "one time": lambda: fitted("time").at("2024-03-31"),
    "sampled": lambda: sk.infer(
        fitted("plain").graph, fitted("plain").model, sweeps=5, history=True, seed=1, threads=1
    ),
}


@cache
def fitted(kind):
    return MAKERS[kind]()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.nc"


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    fitted("plain").save(saved := tmp_path_factory.mktemp("saved") / "fit.nc")
    return saved.read_bytes()


def reloaded(result, path):
    result.save(path)
    return sk.load(path, threads=1)


def state(value):
    """All that a value holds, with its types, in a form that == compares."""
    if isinstance(value, sk.SBM):
        return state((value.sizes, value.probabilities, value.directed))
    if isinstance(value, sk.Graph):
        parts = value.names, value.edges, value.weights, value.sides, value.directed, value.notes
        held = value.unobserved, dict(value.attributes), dict(value.edge_attributes)
        return state((list(parts[0]), *parts[1:], *held))
    if isinstance(value, Stack):
        return type(value), state((value.names, dict(value), dict(value.attributes), value.notes))
    if dataclasses.is_dataclass(value):
        return type(value), [state(getattr(value, x.name)) for x in dataclasses.fields(value)]
    if isinstance(value, pd.DataFrame):
        return state(value.to_dict("split"))
    if isinstance(value, np.ndarray):
        items = state(value.tolist()) if value.dtype == object else value.tobytes()
        return value.dtype, value.shape, items
    if isinstance(value, dict | list | tuple):
        return type(value), list(map(state, value.items() if isinstance(value, dict) else value))
    return type(value), repr(value), getattr(value, "unit", None)


def uses(result):
    found = [result.summary(), result.to_frame(), result.block_table(), result.model.sizes]
    if isinstance(result, sk.Fit):
        found += [result.samples(2, seed=3), result.simulate(seed=4), result.consensus().labels]
        found.append(result.coarsen(max(result.n_blocks - 1, min(result.n_blocks, 2))).certainty)
    return found


@pytest.mark.parametrize("kind", MAKERS)
def test_a_result_comes_back_whole_and_gives_the_same_numbers(kind, path):
    loaded = reloaded(result := fitted(kind), path)
    assert state(loaded) == state(result)
    assert state(uses(loaded)) == state(uses(result))


def test_a_loaded_fit_predicts_the_same(path):
    result, layered = fitted("plain"), fitted("layers")
    assert state(reloaded(result, path).missing_links(5)) == state(result.missing_links(5))
    asked = {"pairs": [(0, 1), (0, 20)], "layer": ("calls", 2), "shared_neighbours": False}
    assert state(reloaded(layered, path).predict(**asked)) == state(layered.predict(**asked))


def test_a_loaded_fit_draws_the_same(path):
    def picture(result):
        sk.plot.adjacency(result, ax=(figure := Figure((3, 3), dpi=40)).add_subplot())
        figure.savefig(pixels := io.BytesIO(), format="raw")
        return pixels.getvalue()

    assert picture(reloaded(fitted("plain"), path)) == picture(fitted("plain"))


def test_threads_are_those_of_the_loading_machine(path, content):
    path.write_bytes(content)
    assert sk.load(path, threads=7)._posterior.problem.threads == 7
    assert b"threads" not in json.dumps(file.read(content)[0]).encode()


def test_every_field_of_every_record_is_saved():
    for record in schema.RECORDS.values():
        listed = {*record.fields, *(each.attribute for each in record.rebuilt)}
        assert listed == set(inspect.signature(record.python_type).parameters), record.python_type


def test_every_class_that_a_record_may_hold_is_a_record():
    def classes(annotation):
        annotation = getattr(annotation, "__value__", annotation)
        yield from [annotation] * dataclasses.is_dataclass(annotation)
        for argument in typing.get_args(annotation):
            yield from classes(argument)

    def leaves(kind):
        return set().union(*map(leaves, kind.__subclasses__())) or {kind}

    records = schema.RECORDS.values()
    needed = {kind for kind in leaves(Result) if kind.__module__.startswith("sbmkit.")}
    for record in filter(lambda each: dataclasses.is_dataclass(each.python_type), records):
        hints = typing.get_type_hints(record.python_type)
        for attribute in record.fields:
            needed.update(*map(leaves, classes(hints[attribute])))
    assert needed - {record.python_type for record in records} == set()


def with_values(**options):
    size = len(options.get("names") or next(iter(options["attributes"].values())))
    model = sk.SBM([size], [[0.5]])
    return sk.infer(sk.Graph([(0, 1)], size, **options), model, method="spectral", seed=1)


def test_a_column_of_each_type_keeps_it(path):
    attributes = {str(place): [value, value, None] for place, value in enumerate(made.VALUES)}
    loaded = reloaded(with_values(attributes=attributes), path)
    assert state([list(x) for x in loaded.graph.attributes.values()]) == state(
        list(attributes.values())
    )


def test_edge_attributes_and_notes_are_kept(path):
    network = nx.MultiGraph([(0, 1, {"kind": "a", "since": 1.5}), (1, 2, {"kind": [1]}), (2, 2)])
    with pytest.warns(sk.DataWarning):
        graph = sk.as_graph(network)
    loaded = reloaded(sk.fit(graph, **QUICK), path).graph
    assert loaded.edge_attributes["kind"].tolist() == ["a", [1]]
    assert loaded.notes == ("1 self-loop was dropped",)
    assert state(loaded) == state(graph)


def test_a_zone_of_another_library_becomes_its_offset(path):
    names = [datetime(2024, month, 1, tzinfo=tz.gettz("Europe/Paris")) for month in (1, 7)]
    loaded = reloaded(with_values(names=names), path).graph.names
    assert list(loaded) == names
    assert list(map(str, loaded)) == list(map(str, names))


@pytest.mark.parametrize(
    "name", [object(), ("a", object()), collections.namedtuple("Pair", "a b")(1, 2)], ids=type
)
def test_a_name_that_cannot_be_kept_is_refused_before_anything_is_written(name, path):
    with pytest.raises(TypeError, match=r"cannot save the node name .* of type (object|Pair)"):
        with_values(names=["a", name]).save(path)
    assert os.listdir(path.parent) == []


def test_an_attribute_that_cannot_be_kept_becomes_the_nearest_that_can(path):
    (loop := []).append(loop)
    values = [enum.Enum("Colour", "red").red, collections.Counter("aa"), 3, loop]
    with pytest.warns(sk.DataWarning, match="type Colour in attribute 'x' are saved as text"):
        loaded = reloaded(with_values(attributes={"x": values}), path)
    assert state(loaded.graph.attributes["x"][:3]) == state(("Colour.red", {"a": 2}, 3))


def test_other_programs_find_the_names_blocks_and_edges(path):
    import xarray

    (result := fitted("time")).save(path)
    data = xarray.load_dataset(path, engine="h5netcdf")
    names, times = data.node.values, data.time.values
    sites = zip(names[data.site_node], times[data.site_time], strict=True)
    assert list(sites) == [(name, str(time)) for name, time in result.graph.names]
    assert np.array_equal(data.block, result.labels)
    assert np.array_equal(data.certainty, result.certainty)
    edges = zip(names[data.source], names[data.target], times[data.edge_time], strict=True)
    table = result.stack.to_pandas()
    assert list(edges) == [(a, b, str(time)) for a, b, time in table.itertuples(index=False)]


@pytest.mark.parametrize("kind", made.KEPT)
def test_files_of_version_1_open(kind):
    loaded = sk.load(kept := made.FOLDER / f"version_1_{kind}.nc", threads=1)
    assert made.facts(loaded) == json.loads(kept.with_suffix(".json").read_text())
    assert f"{loaded.n_blocks} blocks" in uses(loaded)[0]
    if kind == "plain":
        assert loaded.graph.names == tuple(f"node {index}" for index in range(36))
        within, across = loaded.predict([("node 0", "node 1"), ("node 0", "node 35")])
        assert 0 < across < within < 1
    elif kind == "kinds":
        assert state(list(loaded.graph.names[: len(made.NAMES)])) == state(made.NAMES)
        assert state(list(loaded.graph.attributes["any"])) == state(made.VALUES)
        assert loaded.graph.nonrespondents.tolist() == [0]
    elif kind == "layers":
        assert list(loaded.stack) == ["talk", ("calls", 2)]
    elif kind == "time":
        assert loaded.times == list(pd.date_range("2024-03-30", periods=3, tz=made.PARIS))


def test_damage_anywhere_is_caught(path, content):
    places = [*range(16), *range(16, len(content), 211), *range(len(content) - 90, len(content))]
    flipped = (content[:x] + bytes([content[x] ^ 1]) + content[x + 1 :] for x in places)
    for damaged in [*flipped, content + b"\n", *(content[:end] for end in places[::9])]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"fit\.nc: .*damaged"):
            sk.load(path)


def test_each_reader_says_what_a_file_is(path, content):
    path.write_bytes(content)
    for read in (sk.read_graph, sk.read_labels, sk.fit, open_store):
        with pytest.raises(ValueError, match=r"a saved fit, which sbmkit\.load opens"):
            read(path)
    for read in (sk.load, sk.read_graph):
        with pytest.raises(ValueError, match="a store of sbmkit sweep"):
            read(SWEEP_STORE)
    with pytest.raises(ValueError, match="no file of a saved fit"):
        sk.load(__file__)
    with pytest.raises(FileNotFoundError, match="cannot read"):
        sk.load(path.with_name("absent.nc"))
    with pytest.raises(ValueError, match=r"cannot write .* as \.nc"):
        fitted("plain").graph.save(path)
    with pytest.raises(ValueError, match=r"end it in \.nc"):
        fitted("plain").save(path.with_name("fit.nc.gz"))


def rewritten(content, path, change, version=1):
    """A well-formed file, whose fit's fields and variables were changed."""
    record, variables = file.read(content)
    change(record["result"]["record"]["fields"], variables)
    file.write(path, {"format_version": version}, record, variables, {})
    return path


def test_a_newer_file_is_refused(path, content):
    for change, version, cause in [
        (lambda *_: None, schema.FORMAT_VERSION + 1, "format version"),
        (lambda fit, _: fit.update(colour=1), 1, "the field 'colour' of a fit"),
        (lambda fit, _: fit["tree"]["record"].update(type="os.system"), 1, "a record of the type"),
    ]:
        with pytest.raises(ValueError, match=f"newer sbmkit: it has {cause}.*upgrade"):
            sk.load(rewritten(content, path, change, version))


def test_an_older_file_is_migrated_and_takes_defaults(path, content, monkeypatch):
    def rename(record, arrays):
        fields = record["result"]["record"]["fields"]
        fields["method"] = fields.pop("way")
        return record

    def age(fit, _):
        fit["way"] = fit.pop("method")
        del fit["choices"], fit["source"]

    rewritten(content, path, age)
    monkeypatch.setattr(schema, "MIGRATIONS", [rename])
    monkeypatch.setattr(schema, "FORMAT_VERSION", 2)
    declared = schema.Field("source", "_source", default="method")
    monkeypatch.setitem(schema.RECORDS["fit"].fields, "_source", declared)
    loaded = sk.load(path)
    assert (loaded.method, loaded._choices, loaded._source) == ("auto", (), "method")


@pytest.mark.parametrize(
    "change",
    [
        lambda fit, _: fit.pop("mode"),
        lambda fit, _: fit["mode"]["array"].update(count=3, shape=[3]),
        lambda fit, _: fit["mode"]["array"].update(dtype="O"),
        lambda fit, _: fit["beliefs"]["record"]["fields"].update(n_blocks=2**31),
        lambda fit, _: fit["posterior"]["record"]["fields"].update(starts={"list": []}),
        lambda _, variables: variables["target"].fill(36),
        lambda _, variables: variables.pop("source"),
    ],
)
def test_parts_that_do_not_fit_together_are_refused(change, path, content):
    with pytest.raises(ValueError, match="this saved fit is not valid"):
        sk.load(rewritten(content, path, change))


def test_a_full_disk_leaves_the_old_file_whole(path, content, monkeypatch):
    class Full(io.FileIO):
        def write(self, content):
            if self.tell() > 5000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(content)

    monkeypatch.setattr(netcdf, "_PatientFile", type("File", (netcdf._PatientFile, Full), {}))
    path.write_bytes(content)
    with pytest.raises(OSError, match=r"cannot write .*fit\.nc: No space left"):
        fitted("layers").save(path)
    assert (os.listdir(path.parent), path.read_bytes()) == (["fit.nc"], content)
