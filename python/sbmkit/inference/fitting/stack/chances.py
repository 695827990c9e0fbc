"""The probability of an edge in a slice, by the blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats
from sbmkit.inference.fitting.paths import Ends
from sbmkit.inference.fitting.stack.sites import Sites


@dataclass(frozen=True, eq=False)
class Chances:
    sites: Sites
    network: _core.network.Network
    core: _core.fit.Problem
    relations: Sequence[int]
    """For each slice, the network's relation that has its directions; -1 for the joined pairs."""

    def of(
        self, samples: Sequence[NDArray[np.integer]], ends: Ends, slices: NDArray[np.integer]
    ) -> Floats:
        """For pairs of nodes, each in its slice, averaged over the partitions."""
        sites = self.sites.nearest(ends, slices[:, None])
        without_blocks = -np.expm1(-self._propensities(ends, slices).prod(axis=1))
        total = np.zeros(len(ends))
        for labels in samples:
            total += np.minimum(
                self.core.rates(labels, sites, slices, self.relations) * without_blocks, 1
            )
        return np.where(ends[:, 0] == ends[:, 1], 0, total / len(samples))

    def _propensities(self, ends: Ends, slices: NDArray[np.integer]) -> Floats:
        """Each end's propensity in its slice, shrunk towards the node's share of all slices."""
        shares, weight = self._shares_and_weight
        found, order = np.empty(ends.shape), np.argsort(slices, kind="stable")
        present, starts = np.unique(slices[order], return_index=True)
        for index, rows in zip(present.tolist(), np.split(order, starts[1:]), strict=False):
            nodes = ends[rows].ravel()
            own = self.network.propensities(index, self.sites.nearest(nodes, np.array(index)))
            total = self.network.propensities(index, self.sites.of_slices[index]).sum()
            found[rows] = ((own + weight * total * shares[nodes]) / (1 + weight)).reshape(-1, 2)
        return found

    @cached_property
    def _shares_and_weight(self) -> tuple[Floats, float]:
        """Each node's share of all edge ends, and the weight of that share against a slice's own.

        The weight is the Poisson variance of the slices' degrees over their variance beyond it.
        """
        stack = self.sites.stack
        degrees = [(stack._places[key], graph.degrees) for key, graph in stack.items()]
        shares = np.full(stack.n_nodes, 0.5)
        for nodes, own in degrees:
            shares[nodes] += own
        shares /= shares.sum()
        ends = squares = 0.0
        for nodes, own in degrees:
            total = float(own.sum())
            squares += own @ own - 2 * total * (own @ shares[nodes]) + total**2 * (shares @ shares)
            ends += total
        return shares, ends / max(squares - ends * (1 - 1 / len(stack)), 0.01 * ends, 1e-9)
