"""Networks without chance. They are made with NumPy, since a graph library needs gigabytes for a million members."""

from math import comb, prod
from typing import Annotated, Literal

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Between, Network, Unsuitable


def ring_edges(members: int, k: int) -> int:
    """Returns how many edges a ring has when each member has k neighbours. Raises `Unsuitable` if there is none."""
    if k % 2 or k >= members:
        raise Unsuitable(f"k must be even, and less than the {members:,} members, not {k:,}.")
    return members * k // 2


@frozen
class Ring(Network):
    """The members stand in a circle, in order of index."""

    k: Annotated[int, Between(2)] = 2
    """How many neighbours each has: half of them on each side."""

    def most_edges(self, shape: tuple[int, ...]) -> int:
        return ring_edges(prod(shape), self.k)

    def edges(self, shape: tuple[int, ...], seed: int) -> NDArray[np.int32]:
        members = np.arange(prod(shape), dtype=np.int32)
        return np.concatenate([np.column_stack([members, np.roll(members, -by)]) for by in range(1, self.k // 2 + 1)])


@frozen
class Lattice(Network):
    """The members of a grid are neighbours of those around them. A population with a square count is a square grid."""

    neighbourhood: Literal["von-neumann", "moore"] = "von-neumann"
    """The four members that share a side, or the eight that share a side or a corner."""
    wrap: bool = True
    """Whether opposite edges meet, which makes a torus."""

    @property
    def _steps(self) -> list[tuple[int, int]]:
        """Half of the ways to a neighbour. The other half are the same edges, from their other ends."""
        return [(0, 1), (1, 0)] if self.neighbourhood == "von-neumann" else [(0, 1), (1, 0), (1, 1), (1, -1)]

    def most_edges(self, shape: tuple[int, ...]) -> int:
        return prod(shape) * len(self._steps)

    def edges(self, shape: tuple[int, ...], seed: int) -> NDArray[np.int32]:
        rows, cols = shape if len(shape) == 2 else (round(shape[0] ** 0.5),) * 2
        if rows * cols != prod(shape):
            raise Unsuitable(f"{prod(shape):,} members make no square. Give grid = [rows, cols] in place of count.")
        members = np.arange(rows * cols, dtype=np.int32)
        found = []
        for down, right in self._steps:
            row, col = members // cols + down, members % cols + right
            inside = self.wrap | ((row < rows) & (col >= 0) & (col < cols))
            found.append(np.column_stack([members, row % rows * cols + col % cols])[inside])
        return np.concatenate(found)


@frozen
class Complete(Network):
    """Every member is a neighbour of every other. To match anyone with anyone, no network is needed."""

    def most_edges(self, shape: tuple[int, ...]) -> int:
        return comb(prod(shape), 2)

    def edges(self, shape: tuple[int, ...], seed: int) -> NDArray[np.int32]:
        return np.stack(np.triu_indices(prod(shape), 1), axis=1, dtype=np.int32)


@frozen
class Star(Network):
    """Member 0 is the only neighbour of all the others."""

    def most_edges(self, shape: tuple[int, ...]) -> int:
        return prod(shape) - 1

    def edges(self, shape: tuple[int, ...], seed: int) -> NDArray[np.int32]:
        others = np.arange(1, prod(shape), dtype=np.int32)
        return np.column_stack([np.zeros_like(others), others])
