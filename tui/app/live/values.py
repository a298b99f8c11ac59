"""The values of many members or squares at once, as numbers from which colours and a legend are made."""

import zlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from coordtui.engine import Variable
from coordtui.engine.running import number, shown

BANDS = 6
"""Real numbers are put in this many equal bands."""
LARGEST_CODE = 2**31 - 1


@frozen(eq=False, slots=False)
class Values:
    """An array in which each value has a code. It is the same code in every step, so a value keeps its colour."""

    codes: NDArray[Any]
    """-1 where there is no value."""
    word: Callable[[int], str]
    """Gives the value that a code stands for."""
    banded: bool = False
    """Whether the codes are bands of real numbers, from the present lowest to the highest."""

    @cached_property
    def shares(self) -> tuple[NDArray[Any], NDArray[np.float64]]:
        """The codes that occur, in order, and the share of each."""
        if self.codes.max() < 2**16:
            counts = np.bincount(np.add(self.codes.ravel(), 1, dtype=np.intp))
            return np.flatnonzero(counts) - 1, counts[counts > 0] / self.codes.size
        codes, counts = np.unique(self.codes, return_counts=True)
        return codes, counts / self.codes.size

    def only(self, kept: NDArray[np.bool_]) -> "Values":
        """Returns these values where `kept` is true, and none elsewhere."""
        return evolve(self, codes=np.where(kept, self.codes, np.int32(-1)))


def of_variable(variable: Variable, positions: NDArray[Any]) -> Values:
    """Returns a value for each position that a run holds."""
    if not (domain := variable.domain):
        return of_reals(positions)
    return Values(positions, lambda code: shown(domain[code]))


def of_arrays(variable: Variable, positions: NDArray[Any]) -> Values:
    """Returns one value for each member's whole array. Different arrays almost surely get different codes."""
    rows, domain = positions.reshape(len(positions), -1), variable.domain
    if not domain:
        return of_reals(rows.mean(axis=1))
    codes = rows @ np.random.default_rng(0).integers(LARGEST_CODE, size=rows.shape[1]) % LARGEST_CODE
    return Values(codes, lambda code: " ".join(shown(domain[at]) for at in rows[np.argmax(codes == code)].tolist()))


def of_reals(reals: NDArray[Any]) -> Values:
    """Returns the band of each number. One that is not finite has none."""
    finite = np.isfinite(reals)
    low, high = (float(reals[finite].min()), float(reals[finite].max())) if finite.any() else (0.0, 0.0)
    width = high / BANDS - low / BANDS
    if not width:
        return Values(np.where(finite, 0, -1), lambda _: number(low, 3), banded=True)
    edges = [low + band * width for band in range(BANDS)] + [high]
    codes = np.where(finite, np.searchsorted(edges[1:-1], reals, side="right"), -1)
    return Values(codes, lambda code: f"{number(edges[code], 3)} to {number(edges[code + 1], 3)}", banded=True)


def of_items(items: Sequence[Any], known: Sequence[str]) -> Values:
    """Returns the values that an expression gave, with None for no value. Words are numbered as in `known`."""
    if any(isinstance(item, float) for item in items):
        return of_reals(np.array(items, float))
    hashable = [" ".join(map(shown, item)) if isinstance(item, list) else item for item in items]
    codes = {item: _code(item, known) for item in set(hashable)}
    words = {code: shown(item).lower() if isinstance(item, bool) else shown(item) for item, code in codes.items()}
    return Values(np.array([codes[item] for item in hashable]), words.__getitem__)


def _code(item: int | str | None, known: Sequence[str]) -> int:
    if item is None:
        return -1
    if isinstance(item, int):
        return item % LARGEST_CODE
    return known.index(item) if item in known else zlib.crc32(item.encode()) % LARGEST_CODE


def of_map(rows: list[str]) -> Values:
    """Returns a value for each character."""
    characters, codes = np.unique(np.array(rows).view("U1"), return_inverse=True)
    return Values(codes.reshape(len(rows), -1), lambda code: str(characters[code]))
