"""The one container of results: finished runs of a cell, side by side, wherever they came from and are kept."""

from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from math import isnan

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from ..contracts.metric import Floats
from .checkpoints import Checkpoint
from .long_curves import release
from .run import Run

DIGEST_BYTES = 16
_HASHED_AT_ONCE = 1 << 15
"""So many numbers stay in the processor's cache, and a long curve is never copied whole."""


@frozen(eq=False)
class Runs:
    """Some finished runs of one cell. Their final values are in memory, and their curves are read when asked for.

    A run that lacks one of a metric's labels has NaN for it.
    """

    numbers: NDArray[np.int64]
    """Which runs these are, in order."""
    final: dict[str, Floats]
    """By metric, in name order: `[run]`."""
    agent_steps: NDArray[np.int64]
    digests: bytes
    """Each run has a hash of its own, so an experiment's does not depend on how its runs were grouped."""
    read_curves: Callable[[str], Floats] = field(repr=False)
    """Returns a metric's `[run, point]`."""
    nbytes: int = 0
    """The bytes of its numbers, as they came from its runs."""
    parts: tuple["Runs", ...] = field(default=(), repr=False)
    """The pieces that it was joined from. Reading those one by one needs less memory."""
    checkpoints: tuple[Checkpoint, ...] = field(default=(), repr=False, kw_only=True)
    """One for each run, on their way from an executor to the scheduler, if a later phase needs them."""

    @classmethod
    def of(cls, run: Run) -> "Runs":
        """Returns what is kept of one finished run."""
        return cls.from_values(run.number, run.curves(), run.finals(), run.agent_steps)

    @classmethod
    def from_values(cls, number: int, curves: dict[str, Floats], final: dict[str, float], agent_steps: int) -> "Runs":
        """Returns one run, given its curve and its final value of each metric."""
        names = sorted(curves)
        finals = np.array([final[name] for name in names], float)
        arrays = [*(np.asarray(curves[name], float) for name in names), finals]
        return cls(
            np.array([number]),
            {name: finals[i : i + 1] for i, name in enumerate(names)},
            np.array([agent_steps]),
            _digest(arrays),
            partial(_own_curve, dict(zip(names, arrays, strict=False))),
            sum(array.nbytes for array in arrays),
        )

    @classmethod
    def joined(cls, parts: Sequence["Runs"] = ()) -> "Runs":
        """Returns the runs of all the parts, which are in order. No curve is copied."""
        parts, nothing = tuple(parts), np.empty(0, np.int64)
        if len(parts) == 1:
            return evolve(parts[0], read_curves=partial(_stacked_curves, parts), parts=parts, checkpoints=())
        metrics = sorted({name for part in parts for name in part.final})
        return cls(
            np.concatenate([nothing, *(part.numbers for part in parts)]),
            {name: np.concatenate([part.final_of(name) for part in parts]) for name in metrics},
            np.concatenate([nothing, *(part.agent_steps for part in parts)]),
            b"".join(part.digests for part in parts),
            partial(_stacked_curves, parts),
            sum(part.nbytes for part in parts),
            parts,
        )

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def span(self) -> range:
        """From the first run to the last."""
        return range(self.numbers[0], self.numbers[-1] + 1)

    def final_of(self, metric: str) -> Floats:
        """Returns one number for each run, which is NaN if it did not measure this."""
        return self.final[metric] if metric in self.final else np.full(len(self), np.nan)

    def curves_in_place(self, metric: str) -> Floats:
        """Returns a metric's `[run, point]`, with no copy if they are in one piece already. Do not change them."""
        return self.parts[0].curves_in_place(metric) if len(self.parts) == 1 else self.read_curves(metric)

    def digest_of(self, number: int) -> bytes:
        at = int(np.searchsorted(self.numbers, number))
        return self.digests[at * DIGEST_BYTES : (at + 1) * DIGEST_BYTES]

    def with_curves_from(self, read_curves: Callable[[str], Floats]) -> "Runs":
        """Returns the same runs, with their curves kept somewhere else."""
        return evolve(self, read_curves=read_curves, parts=())


def _digest(arrays: list[Floats]) -> bytes:
    """Returns the hash of some arrays' numbers, one after another."""
    if sum(map(len, arrays)) <= _HASHED_AT_ONCE:
        arrays = [np.concatenate(arrays)]  # each call below gives up the GIL, and in the app is slow to get it back
    digest = sha256()
    for array in arrays:
        for first in range(0, len(array), _HASHED_AT_ONCE):
            numbers = array[first : first + _HASHED_AT_ONCE] + 0.0  # so that there is one zero
            if isnan(numbers.max()):
                numbers[np.isnan(numbers)] = np.nan  # and one NaN
            digest.update(numbers.astype("<f8", copy=False).data)
            release(array)
    return digest.digest()[:DIGEST_BYTES]


def _own_curve(curves: dict[str, Floats], metric: str) -> Floats:
    release(curves[metric])  # so that long curves are in memory one at a time
    return curves[metric][None]


def _stacked_curves(parts: tuple[Runs, ...], metric: str) -> Floats:
    stacked, first = None, 0
    for part in parts:
        if metric in part.final:
            curves = part.curves_in_place(metric)
            if stacked is None:
                stacked = np.empty((sum(map(len, parts)), curves.shape[1]))
                if not all(metric in each.final for each in parts):
                    stacked.fill(np.nan)
            stacked[first : first + len(part)] = curves
        first += len(part)
    if stacked is None:
        raise KeyError(metric)
    return stacked
