"""Random graphs, drawn by NetworkX. Each run has one of its own."""

from math import ceil, comb, prod, sqrt
from typing import Annotated, Any, ClassVar

import networkx as nx
import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Between, Network, Unsuitable

from .regular import ring_edges

MAX_DRAWN_EDGES = 2_000_000
"""NetworkX needs some hundreds of bytes for an edge, in every worker."""

Probability = Annotated[float, Between(0, 1)]


@frozen
class _RandomGraph(Network):
    random: ClassVar[bool] = True

    def _bound(self, members: int) -> int:
        """Returns the most edges that the graph may have. Raises `Unsuitable` if there is no such graph."""
        raise NotImplementedError

    def _draw(self, members: int, seed: int) -> Any:
        """Returns a NetworkX graph whose nodes are the members' indexes."""
        raise NotImplementedError

    def most_edges(self, shape: tuple[int, ...]) -> int:
        most = self._bound(prod(shape))
        if most > MAX_DRAWN_EDGES:
            raise Unsuitable(
                f"a random graph has at most {MAX_DRAWN_EDGES:,} edges, and this could have {most:,}. "
                "A ring, a lattice or a network from a file can be larger."
            )
        return most

    def edges(self, shape: tuple[int, ...], seed: int) -> NDArray[np.int32]:
        """Draws again if a graph passes its bound, which for a bound from `_most_successes` is all but never."""
        most = self.most_edges(shape)
        while (graph := self._draw(prod(shape), seed)).number_of_edges() > most:
            seed += 1
        return np.fromiter(graph.edges, np.dtype((np.int32, 2)))


def _most_successes(tries: int, mean: float) -> int:
    """Returns a count that independent tries exceed less than once in 10^12, by Bernstein's inequality."""
    return min(tries, ceil(mean + sqrt(56 * mean) + 19))


def _check_fewer(name: str, value: float, members: int) -> None:
    if value > members - 1:
        raise Unsuitable(f"{name} can be at most {members - 1:,} with {members:,} members, not {value:,.15g}.")


@frozen
class WattsStrogatz(_RandomGraph):
    """A small world: a ring in which some edges are moved to a random member (Watts and Strogatz, 1998)."""

    k: Annotated[int, Between(2)] = 4
    """How many neighbours each has in the ring: half of them on each side."""
    p: Probability = 0.1
    """The chance that an edge is moved."""

    def _bound(self, members: int) -> int:
        return ring_edges(members, self.k)

    def _draw(self, members: int, seed: int) -> Any:
        return nx.watts_strogatz_graph(members, self.k, self.p, seed)


@frozen
class NewmanWattsStrogatz(_RandomGraph):
    """A small world that is always connected: a ring with random shortcuts added (Newman and Watts, 1999)."""

    k: Annotated[int, Between(2)] = 4
    """How many neighbours each has in the ring: half of them on each side."""
    p: Probability = 0.1
    """The chance of a shortcut, for each edge of the ring."""

    def _bound(self, members: int) -> int:
        ring = ring_edges(members, self.k)
        return ring + _most_successes(ring, ring * self.p)

    def _draw(self, members: int, seed: int) -> Any:
        return nx.newman_watts_strogatz_graph(members, self.k, self.p, seed)


@frozen
class BarabasiAlbert(_RandomGraph):
    """A scale-free graph: members join in order of index, and prefer the well connected (Barabási and Albert, 1999)."""

    m: Annotated[int, Between(1)] = 2
    """How many edges each newcomer makes."""

    def _bound(self, members: int) -> int:
        _check_fewer("m", self.m, members)
        return (members - self.m) * self.m

    def _draw(self, members: int, seed: int) -> Any:
        return nx.barabasi_albert_graph(members, self.m, seed)


@frozen
class PowerlawCluster(BarabasiAlbert):
    """A scale-free graph with triangles in it (Holme and Kim, 2002)."""

    p: Probability = 0.5
    """The chance that a newcomer's next edge closes a triangle."""

    def _draw(self, members: int, seed: int) -> Any:
        return nx.powerlaw_cluster_graph(members, self.m, self.p, seed)


@frozen
class ErdosRenyi(_RandomGraph):
    """Every two members are neighbours with the same chance. Give either p or k."""

    p: Probability | None = None
    """The chance of each edge."""
    k: Annotated[float, Between(0)] | None = None
    """How many neighbours a member has on average."""

    def _chance(self, members: int) -> float:
        if self.p is not None and self.k is None:
            return self.p
        if self.k is not None and self.p is None:
            _check_fewer("k", self.k, members)
            return self.k / (members - 1)
        raise Unsuitable("give either p, the chance of each edge, or k, the mean number of neighbours.")

    def _bound(self, members: int) -> int:
        pairs = comb(members, 2)
        return _most_successes(pairs, pairs * self._chance(members))

    def _draw(self, members: int, seed: int) -> Any:
        chance = self._chance(members)
        if 1 - chance == 1:  # NetworkX would divide by log(1 - chance)
            return nx.empty_graph(members)
        return nx.fast_gnp_random_graph(members, chance, seed)


@frozen
class RandomRegular(_RandomGraph):
    """Every member has the same number of neighbours, chosen at random."""

    k: Annotated[int, Between(1)] = 4
    """How many neighbours each has."""

    def _bound(self, members: int) -> int:
        _check_fewer("k", self.k, members)
        if members * self.k % 2:
            raise Unsuitable(f"an edge has two ends, so k must be even with {members:,} members, not {self.k:,}.")
        return members * self.k // 2

    def _draw(self, members: int, seed: int) -> Any:
        if 2 * self.k >= members:  # NetworkX tries again and again for a dense graph, so draw the edges that it lacks
            return nx.complement(nx.random_regular_graph(members - 1 - self.k, members, seed))
        return nx.random_regular_graph(self.k, members, seed)
