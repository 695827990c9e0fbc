"""Real networks in layers or in time, with their known groups, and models of any size."""

from dataclasses import dataclass
from io import StringIO

import numpy as np
import pandas

import sbmkit as sk

ENDS = ["source", "target"]
HOUR, DAY = 3600, 86_400


@dataclass(frozen=True)
class Case:
    """A network, once with single edges and once with repeats as weights, as some peers prefer.

    `groups` is by node for layers and by (node, time) for snapshots, and lacks those without one.
    """

    stack: sk.Layers | sk.Snapshots
    counted: sk.Layers | sk.Snapshots
    groups: dict

    def ami(self, found):
        """Of a dict that is keyed like `groups`."""
        return sk.metrics.ami([found[key] for key in self.groups], list(self.groups.values()))


def _graph(rows, directed, weights=None):
    names, ends = np.unique(rows[ENDS].to_numpy(), return_inverse=True)
    return sk.Graph(ends, names=names.tolist(), directed=directed, weights=weights)


def _layered(edges, groups, directed=False):
    stack = sk.layers({key: _graph(rows, directed) for key, rows in edges.groupby("layer")})
    return Case(stack, stack, {node: groups[node] for node in stack.names if node in groups})


def _timed(edges, group_of):
    """`group_of((node, time))` is None where it is not known."""
    windows = {int(time): rows for time, rows in edges.groupby("time")}
    stack = sk.snapshots({time: _graph(rows, False) for time, rows in windows.items()})
    counted = {time: _graph(rows, False, np.ones(len(rows))) for time, rows in windows.items()}
    groups = {(node, t): group_of((node, t)) for t, graph in stack.items() for node in graph.names}
    return Case(stack, sk.snapshots(counted), {k: g for k, g in groups.items() if g is not None})


def aucs(folder):
    """The groups are those of the 53 people who have exactly one."""
    people, ties = (folder / "layers/aucs.mpx").read_text().split("#ACTORS\n")[1].split("#EDGES\n")
    groups = pandas.read_csv(StringIO(people), names=["node", "group", "role"], index_col=0)
    groups = groups["group"].dropna()
    edges = pandas.read_csv(StringIO(ties), names=[*ENDS, "layer"])
    return _layered(edges, groups[~groups.str.contains("/")].to_dict())


def lazega(folder):
    lawyers = pandas.read_csv(folder / "surveys/lazega_nodes.csv", index_col="id")
    groups = lawyers["status"] + lawyers["office"] + lawyers["practice"]
    return _layered(pandas.read_csv(folder / "surveys/lazega_edges.csv"), groups.to_dict(), True)


def airlines(folder):
    path = folder / "layers/EUAirTransportation_multiplex.edges"
    return _layered(pandas.read_csv(path, sep=" ", names=["layer", *ENDS, "weight"]), {})


def school(folder, window=HOUR, traded=0.0, seed=0):
    """On the second day, the share `traded` of the pupils take each other's places."""
    names = ["seconds", *ENDS, "first", "second"]
    edges = pandas.read_csv(folder / "time/primaryschool.csv", sep="\t", header=0, names=names)
    classes = dict(zip(edges["source"], edges["first"], strict=True))
    classes |= dict(zip(edges["target"], edges["second"], strict=True))
    classes = {node: group for node, group in sorted(classes.items()) if group != "Teachers"}
    random = np.random.default_rng(seed)
    movers = random.choice(list(classes), round(traded * len(classes)), replace=False)
    stand_in = dict(zip(movers.tolist(), random.permutation(movers).tolist(), strict=True))
    later_classes = {stand_in.get(node, node): group for node, group in classes.items()}
    later = edges["seconds"] >= DAY
    edges.loc[later, ENDS] = edges.loc[later, ENDS].map(lambda node: stand_in.get(node, node))
    edges["time"] = edges["seconds"] // window
    return _timed(
        edges, lambda key: (later_classes if key[1] * window >= DAY else classes).get(key[0])
    )


def school_swapped(folder, seed=0):
    return school(folder, traded=0.25, seed=seed)


def workplace(folder):
    edges = pandas.read_csv(folder / "time/InVS13.dat", sep=" ", names=["seconds", *ENDS])
    staff = pandas.read_csv(folder / "time/metadata_InVS13.dat", sep="\t", names=["node", "group"])
    departments = staff.set_index("node")["group"]
    return _timed(edges.assign(time=edges["seconds"] // DAY), lambda key: departments.get(key[0]))


def _with_groups_in_time(folder, name):
    edges, groups = (pandas.read_csv(folder / f"time/{name}_{x}.csv") for x in ("edges", "groups"))
    return _timed(edges, groups.set_index(["node", "time"])["group"].to_dict().get)


def work_swapped(folder):
    return _with_groups_in_time(folder, "work_swapped")


def ants(folder):
    return _with_groups_in_time(folder, "ants")


LAYERED = {"aucs": aucs, "Lazega": lazega, "airlines": airlines}
TIMED = {
    "school": school,
    "school, swapped": school_swapped,
    "InVS13": workplace,
    "work_swapped": work_swapped,
    "ants": ants,
}


def cases(folder, loaders=LAYERED | TIMED):
    for name, load in loaders.items() if folder else ():
        yield name, load(folder)


def drifting(n, steps, n_edges, *, n_blocks=10, persistence=0.9, inside=0.7, seed=101):
    """Graphs with about `n_edges` in all, and their blocks by step."""
    random, graphs, planted = np.random.default_rng(seed), [], []
    blocks = random.integers(n_blocks, size=n)
    for _ in range(steps):
        blocks = np.where(random.random(n) < persistence, blocks, random.integers(n_blocks, size=n))
        order, sizes = np.argsort(blocks), np.bincount(blocks, minlength=n_blocks)
        model = sk.SBM.by_degree(sizes, mean_degree=2 * n_edges / steps / n, within=inside)
        graphs.append(sk.Graph(order[model.sample(seed=int(random.integers(2**31))).edges], n))
        planted.append(blocks)
    return graphs, np.array(planted)
