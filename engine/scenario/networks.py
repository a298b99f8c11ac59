"""Turns a network's edges into each member's list of neighbours, which is what a run looks things up in."""

from collections.abc import Iterable
from functools import lru_cache
from math import prod
from numbers import Real

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from ..contracts.network import MAX_EDGES, Network
from ..contracts.settings import Unsuitable
from ..errors import KeyPath, ScenarioError


@frozen(eq=False)
class Adjacency:
    """Member m's neighbours are `neighbours[first[m] : first[m + 1]]`, in order of index."""

    first: NDArray[np.int32]
    neighbours: NDArray[np.int32]


@frozen
class NetworkSize:
    """All that generated code relies on about a network."""

    edges: int
    """At most."""
    least_neighbours: int
    most_neighbours: int


def size_of(network: Network, shape: tuple[int, ...], path: KeyPath) -> NetworkSize:
    """Returns a network's size. One that is too large is refused, if possible before it is made."""
    try:
        most = network.most_edges(shape)
    except Unsuitable as error:
        raise ScenarioError(path, str(error)) from None
    if most is not None:
        if not isinstance(most, Real) or most % 1 != 0 or most < 0:
            raise ScenarioError(path, f"a network's most_edges() must give a whole number, not {most!r}.")
        most = int(most)
        _check_edges(most, path)
    if not network.random:
        degrees = np.diff(fixed_adjacency(network, shape, path).first)
        return NetworkSize(int(degrees.sum()) // 2, int(degrees.min()), int(degrees.max()))
    if most is None:
        raise ScenarioError(path, "a random network's most_edges() must give a number.")
    return NetworkSize(most, 0, min(prod(shape) - 1, most))


def fixed_adjacency(network: Network, shape: tuple[int, ...], path: KeyPath) -> Adjacency:
    """Returns the adjacency of a network that is the same in every run."""
    return _remembered(_Same(network), shape, path)


def adjacency(network: Network, shape: tuple[int, ...], seed: int, path: KeyPath) -> Adjacency:
    """Asks a network for its edges, checks them, and sorts them by member."""
    members = prod(shape)
    try:
        edges = _as_pairs(network.edges(shape, seed))
    except Unsuitable as error:
        raise ScenarioError(path, str(error)) from None
    if edges is None:
        raise ScenarioError(path, "a network's edges() must give pairs of whole numbers.")
    if ((edges < 0) | (edges >= members)).any():
        raise ScenarioError(path, f"an edge ends outside the population, whose indexes run from 0 to {members - 1}.")
    _check_edges(len(edges), path)
    one, other = edges[edges[:, 0] != edges[:, 1]].T.astype(np.int64)
    links = np.concatenate([one * members + other, other * members + one])
    links.sort()
    links = links[np.diff(links, prepend=-1) != 0]
    first = np.searchsorted(links, np.arange(members + 1) * members)
    return Adjacency(first.astype(np.int32), (links % members).astype(np.int32))


def _as_pairs(given: object) -> NDArray[np.integer] | None:
    """Returns any collection of pairs of whole numbers as an array, and None for anything else."""
    if isinstance(given, Iterable) and not isinstance(given, np.ndarray):
        given = list(given)
    try:
        edges = np.asarray(given)
    except ValueError:  # the items differ in length
        return None
    if not edges.size:
        return np.empty((0, 2), np.int64)
    return edges if edges.shape[1:] == (2,) and edges.dtype.kind in "iu" else None


def _check_edges(count: int, path: KeyPath) -> None:
    if count > MAX_EDGES:
        raise ScenarioError(path, f"a network has at most {MAX_EDGES:,} edges, and this would have {count:,}.")


@frozen
class _Same:
    """Makes a cache tell networks apart by identity, since equal settings may name a file that has changed."""

    network: Network = field(eq=id)


@lru_cache(maxsize=4)
def _remembered(same: _Same, shape: tuple[int, ...], path: KeyPath) -> Adjacency:
    return adjacency(same.network, shape, 0, path)
