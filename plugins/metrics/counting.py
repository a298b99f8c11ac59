"""Estimates information, in bits, from the steps of some trials.

Counting overstates dependence, the more so because the steps of a trial resemble each other. Two corrections, which
both treat the trial as the unit, remove that:

1. A jackknife over blocks of trials removes the bias that falls as 1 / trials, whatever the streams are.
2. The little bias that is left is measured on copies in which each stream comes from a different trial, and taken off.
   Copies that are too sparse to support a figure themselves say nothing about it, and are not used.

No correction can make up for values that were never seen. `coverage.py` says when there are too many of those.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from coordtui.engine import Floats, Unsuitable, Window

from .coverage import Coverage

Codes = NDArray[np.int64]
"""A small whole number for each step, which is equal where the stream's values are."""

BLOCKS = 16
COPIES = 2
_ROUNDING = 1e-12
_DENSE = 512
"""Up to this many codes, it is cheaper to count those that never occur than to renumber."""


def trial_numbers(trial: Codes) -> Codes:
    """Each step's trial, renumbered 0, 1, 2 and so on."""
    return np.cumsum(np.diff(trial, prepend=trial[0]) != 0)


def columns_of(window: Window, setting: str) -> Floats:
    if not window.streams[setting].shape[1]:
        raise Unsuitable(f"{setting} needs at least one expression.")
    return window.streams[setting]


def coded(columns: Floats) -> Codes:
    """One code for each row of `[step, column]`."""
    codes = np.zeros(len(columns), np.int64)
    for column in columns.T:
        codes = joined(codes, _coded(column))
    return codes


def _coded(values: Floats) -> Codes:
    """NaN, which a sensor holds before its first reading, is one more value."""
    low, whole = values.min(), not (values > np.floor(values)).any()
    if whole and abs(low) < 2**52 and values.max() < low + _DENSE:
        return np.asarray(values - low, np.int64)
    distinct, codes = np.unique(values, return_inverse=True)
    if not whole and len(distinct) > max(64, 0.9 * len(values)):
        raise Unsuitable("a stream hardly ever repeats a value. Put real numbers in bins, as in floor(x * 10).")
    return codes


def joined(first: Codes, *others: Codes) -> Codes:
    for other in others:
        first = first * (other.max() + 1) + other
        if (top := first.max()) > 8 * len(first) + _DENSE:
            first = np.unique(first, return_inverse=True)[1]
        elif top >= _DENSE:
            first = (np.cumsum(np.bincount(first) > 0) - 1)[first]
    return first


class Sample:
    """Steps in order. Every measure is conditional on `given`."""

    def __init__(self, trial: Codes, given: Codes, *, corrected: bool, seed: int = 0) -> None:
        self._trial, self._given, self._seed = trial, given, seed
        self._corrected = corrected and len(trial) > 1

    def entropy(self, codes: Codes) -> float:
        """The entropy of a stream. It is exactly 0 if `given` determines the stream, as it does a constant."""
        both = joined(self._given, codes)
        if np.count_nonzero(np.bincount(both)) == self._values_given:
            return 0.0
        return max(self._entropy(both) - self._entropy_given, 0.0)

    def dependence(self, parts: Sequence[Codes]) -> float:
        """The sum of the parts' entropies less their joint entropy. For two parts this is their mutual information.

        A corrected figure scatters on both sides of the truth, even if that is 0. Cutting it off there would make the
        mean over runs positive, with an interval that excludes 0, for streams that are independent.
        """
        apart = [self.entropy(part) for part in parts]
        if np.count_nonzero(apart) < 2:
            return 0.0
        found = sum(apart) - self.entropy(joined(*parts))
        if not self._corrected:
            return max(found, 0.0)
        random, left_over = np.random.default_rng(self._seed), 0.0
        for _ in range(COPIES):
            copies = [part[self._pieces.swapped(random)] for part in parts[1:]]
            together = joined(parts[0], *copies)
            if not Coverage.of(self._unit, joined(self._given, together)).enough:
                return _without_rounding(found)
            left_over += (apart[0] + sum(map(self.entropy, copies)) - self.entropy(together)) / COPIES
        # Dependent streams fill fewer cells, so less of that bias is theirs: none, where one determines the others.
        most = sum(apart) - max(apart)
        share = min(max((most - found) / (most - left_over), 0.0), 2.0) if most > left_over + 1e-9 else 1.0
        return _without_rounding(found - share * left_over)

    def coverage(self, parts: Sequence[Codes]) -> Coverage:
        """How well the sample covers the combinations of these parts and `given`. No table of a measure is finer."""
        return Coverage.of(self._unit, joined(self._given, *parts))

    @cached_property
    def _values_given(self) -> int:
        return int(np.count_nonzero(np.bincount(self._given)))

    @cached_property
    def _entropy_given(self) -> float:
        return self._entropy(self._given) if self._given.any() else 0.0

    def _entropy(self, codes: Codes) -> float:
        if not self._corrected:
            return float(_bits(np.bincount(codes)))
        size, blocks = int(codes.max()) + 1, int(self._block[-1]) + 1
        by_block = np.bincount(self._block * size + codes, minlength=blocks * size).reshape(blocks, size)
        counts = by_block.sum(axis=0)
        without = counts[counts > 0] - by_block[:, counts > 0]
        # The jackknife for blocks of unequal size (Busing, Meijer and van der Leeden, 1999).
        return float(blocks * _bits(counts) - (without.sum(axis=1) * _bits(without)).sum() / len(codes))

    @cached_property
    def _unit(self) -> Codes:
        """Each step's trial, counted from 0. One trial on its own is cut into stretches, which stand in for trials."""
        steps = len(self._trial)
        if self._trial[0] == self._trial[-1]:
            return np.arange(steps) * min(BLOCKS, steps) // steps
        return trial_numbers(self._trial)

    @cached_property
    def _block(self) -> Codes:
        units = int(self._unit[-1]) + 1
        return self._unit * min(BLOCKS, units) // units

    @cached_property
    def _pieces(self) -> "_Pieces":
        return _Pieces(self._unit, self._given)


def _without_rounding(bits: float) -> float:
    return bits if abs(bits) > _ROUNDING else 0.0


def _bits(counts: Codes) -> Floats:
    """The entropy of each row of counts."""
    total = counts.sum(axis=-1)
    bits: Floats = np.log2(total) - (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1) / total
    return bits


class _Pieces:
    """A piece is the steps of one trial at which `given` has one value."""

    def __init__(self, trial: Codes, given: Codes) -> None:
        self._order = np.argsort(given, kind="stable")
        trial, given = trial[self._order], given[self._order]
        begins = (np.diff(trial, prepend=-1) != 0) | (np.diff(given, prepend=-1) != 0)
        self._start = np.flatnonzero(begins)
        self._length = np.diff(self._start, append=len(trial))
        self._given = given[self._start]
        self._next = np.arange(len(self._start)) + 1
        firsts = np.flatnonzero(np.diff(self._given, prepend=-1))
        self._next[np.append(firsts[1:], len(self._start)) - 1] = firsts

    def swapped(self, random: np.random.Generator) -> Codes:
        """For each step, one from another piece with the same `given`.

        Neighbouring steps stay neighbours. Each piece is read round from a random place, since streams that both
        follow the clock do inform about each other, and the copy must not.
        """
        ring = np.argsort(self._given + random.random(len(self._start)))
        donor = np.empty_like(ring)
        donor[ring] = ring[self._next]
        start, length = self._start[donor], self._length[donor]
        start, length, turn = (np.repeat(x, self._length) for x in (start, length, random.integers(length)))
        steps = np.empty_like(self._order)
        steps[self._order] = self._order[start + (np.arange(len(steps)) + turn) % length]
        return steps
