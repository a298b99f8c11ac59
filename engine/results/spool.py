"""Keeps the runs of an experiment that has no folder. Past a few megabytes, curves go to a file with no name."""

import tempfile
import threading
import weakref
from typing import IO, Any

import numpy as np

from ..contracts.metric import Floats
from ..errors import InputError
from ..running.runs import Runs
from ..scenario.study import Cell

MEMORY_BYTES = 16_000_000


class Spool:
    """The `Store` of an experiment with no folder. With `curves=False` it drops curves, which no summary needs."""

    def __init__(self, curves: bool = True) -> None:
        self.kept: dict[Cell, list[Runs]] = {}
        self.versions: dict[str, str] = {}
        self._wanted, self._bytes = curves, 0
        self._file: _File | None = None

    def keep(self, cell: Cell, runs: Runs) -> None:
        self._bytes += runs.nbytes
        if not self._wanted:
            runs = runs.with_curves_from(_no_curves)
        elif self._bytes > MEMORY_BYTES:
            self._file = self._file or _File()
            runs = runs.with_curves_from(_InFile(self._file, runs))
        else:
            runs = runs.with_curves_from({name: runs.read_curves(name) for name in runs.final}.__getitem__)
        self.kept.setdefault(cell, []).append(runs)


def _no_curves(metric: str) -> Floats:
    raise InputError("these results have no curves, because they were run with curves=False.")


class _File:
    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile(buffering=0, prefix="coordtui-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def write(self, array: Floats) -> tuple[int, tuple[int, ...]]:
        """Appends an array, and returns the arguments with which `read` gives it back."""
        with self._lock:
            offset, left = self._file.seek(0, 2), array.data.cast("B")
            try:
                while left:
                    left = left[self._file.write(left) :]
            except OSError as error:
                advice = "Give out=DIR, or a larger experiment.record."
                raise OSError(f"curves cannot be kept in {tempfile.gettempdir()}: {error.strerror}. {advice}") from None
            return offset, array.shape

    def read(self, offset: int, shape: tuple[int, ...]) -> Floats:
        with self._lock:
            self._file.seek(offset)
            return np.fromfile(self._file, float, shape[0] * shape[1]).reshape(shape)


class _InFile:
    """Writes some runs' curves to the file. Calling it reads those of one metric."""

    def __init__(self, file: _File, runs: Runs) -> None:
        self._file, self._places = file, {name: file.write(runs.read_curves(name)) for name in runs.final}

    def __call__(self, metric: str) -> Floats:
        return self._file.read(*self._places[metric])

    def __reduce__(self) -> tuple[Any, ...]:
        """Results can be pickled, though the file cannot."""
        return getattr, ({name: self(name) for name in self._places}, "__getitem__")
