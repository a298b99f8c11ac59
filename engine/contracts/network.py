"""A network says which members of a population are neighbours."""

from collections.abc import Iterable
from typing import ClassVar

from attrs import frozen
from numpy.typing import ArrayLike

MAX_EDGES = 20_000_000


@frozen
class Network:
    """Its methods are ordinary Python. `shape` is the population's: `(count,)` or `(rows, cols)`.

    Either may raise `Unsuitable` to say why the network does not suit the population.
    """

    random: ClassVar[bool] = False
    """Whether each run draws a network of its own."""

    def edges(self, shape: tuple[int, ...], seed: int) -> ArrayLike | Iterable[tuple[int, int]]:
        """Returns pairs of members' indexes. Edges have no direction, and repeats and loops are left out."""
        raise NotImplementedError

    def most_edges(self, shape: tuple[int, ...]) -> int | None:
        """Returns a number that no seed's edges exceed, without making them. Only a random network must."""
        return None
