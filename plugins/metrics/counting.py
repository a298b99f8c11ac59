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

from coordtui.engine import Floats

from .codes import Codes, changes, joined, narrowed, trial_numbers
from .coverage import Coverage

BLOCKS = 16
COPIES = 2
_ROUNDING = 1e-12


class Sample:
    """Steps in order. Every measure is conditional on `given`."""

    def __init__(self, trial: Codes, given: Codes, *, corrected: bool, seed: int = 0) -> None:
        self._trial, self._given, self._seed = trial, given, seed
        self._corrected = corrected and len(trial) > 1

    def entropy(self, codes: Codes) -> float:
        """The entropy of a stream. It is exactly 0 if `given` determines the stream, as it does a constant."""
        values, bits = self._counted(joined(self._given, codes))
        values_given, bits_given = self._given_counted
        return 0.0 if values == values_given else max(bits - bits_given, 0.0)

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
    def _given_counted(self) -> tuple[int, float]:
        return self._counted(self._given) if self._given.any() else (1, 0.0)

    def _counted(self, codes: Codes) -> tuple[int, float]:
        """Returns how many values a stream takes, and its entropy."""
        if not self._corrected:
            counts = np.bincount(codes)
            return int(np.count_nonzero(counts)), float(_bits(counts))
        size, blocks = int(codes.max()) + 1, int(self._block[-1]) + 1
        by_block = np.bincount(self._block * size + codes, minlength=blocks * size).reshape(blocks, size)
        counts = by_block.sum(axis=0)
        without = counts[counts > 0] - by_block[:, counts > 0]
        # The jackknife for blocks of unequal size (Busing, Meijer and van der Leeden, 1999).
        bits = blocks * _bits(counts) - (without.sum(axis=1) * _bits(without)).sum() / len(codes)
        return int(np.count_nonzero(counts)), float(bits)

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
        self._order = np.argsort(narrowed(given), kind="stable")
        trial, given = trial[self._order], given[self._order]
        self._start = np.flatnonzero(changes(trial) | changes(given))
        self._length = np.diff(self._start, append=len(trial))
        self._given = given[self._start]
        self._next = np.arange(len(self._start)) + 1
        firsts = np.flatnonzero(changes(self._given))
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
