"""The one container of results: finished runs of a cell, side by side, wherever they came from and are kept."""

from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256

import numpy as np
from attrs import evolve, field, frozen
from numpy.typing import NDArray

from ..contracts.metric import Floats
from .checkpoints import Checkpoint
from .run import Run

DIGEST_BYTES = 16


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
        everything = np.concatenate([*(curves[name] for name in names), [final[name] for name in names]])
        finals = everything[len(everything) - len(names) :].copy()
        everything += 0.0  # so that there is one zero
        everything[np.isnan(everything)] = np.nan  # and one NaN
        return cls(
            np.array([number]),
            {name: finals[i : i + 1] for i, name in enumerate(names)},
            np.array([agent_steps]),
            sha256(everything.astype("<f8", copy=False).data).digest()[:DIGEST_BYTES],
            {name: np.asarray(curves[name], float)[None] for name in names}.__getitem__,
            everything.nbytes,
        )

    @classmethod
    def joined(cls, parts: Sequence["Runs"] = ()) -> "Runs":
        """Returns the runs of all the parts, which are in order. No curve is copied."""
        parts, nothing = tuple(parts), np.empty(0, np.int64)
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

    def digest_of(self, number: int) -> bytes:
        at = int(np.searchsorted(self.numbers, number))
        return self.digests[at * DIGEST_BYTES : (at + 1) * DIGEST_BYTES]

    def with_curves_from(self, read_curves: Callable[[str], Floats]) -> "Runs":
        """Returns the same runs, with their curves kept somewhere else."""
        return evolve(self, read_curves=read_curves, parts=())


def _stacked_curves(parts: tuple[Runs, ...], metric: str) -> Floats:
    stacked, first = None, 0
    for part in parts:
        if metric in part.final:
            curves = part.read_curves(metric)
            if stacked is None:
                stacked = np.full((sum(map(len, parts)), curves.shape[1]), np.nan)
            stacked[first : first + len(part)] = curves
        first += len(part)
    if stacked is None:
        raise KeyError(metric)
    return stacked
