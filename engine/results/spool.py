"""Keeps the runs of an experiment that has no folder. Past a few megabytes, curves go to a file with no name."""

import tempfile
import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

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
        if self._wanted:
            runs = runs.with_curves_from(_Curves({name: self._put(runs.curves_in_place(name)) for name in runs.final}))
        else:
            runs = runs.with_curves_from(_no_curves)
        self.kept.setdefault(cell, []).append(runs)

    def _put(self, curves: Floats) -> Callable[[], Floats]:
        """Keeps one metric's curves, and returns a function that gives them back."""
        bits = curves.view(np.int64)
        if bits[0, 0] == bits[-1, -1] == bits.min() == bits.max():  # such as the steps of a one-step game
            return partial(np.full, curves.shape, curves[0, 0])
        curves = _narrowed(curves)
        self._bytes += curves.nbytes
        if self._bytes <= MEMORY_BYTES:
            return partial(np.asarray, curves if curves.base is None else curves.copy(), float)
        self._file = self._file or _File()
        return partial(self._file.read, *self._file.write(curves))


def _narrowed(curves: Floats) -> NDArray[Any]:
    """Returns curves with a byte for each number if that loses nothing, as with the payoffs of most games."""
    if curves.nbytes > MEMORY_BYTES:  # trying would take as much memory again
        return curves
    with np.errstate(invalid="ignore"):
        narrow = curves.astype(np.int8)
    return narrow if np.array_equal(narrow.astype(float).view(np.int64), curves.view(np.int64)) else curves


def _no_curves(metric: str) -> Floats:
    raise InputError("these results have no curves, because they were run with curves=False.")


class _File:
    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile(buffering=0, prefix="coordtui-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def write(self, array: NDArray[Any]) -> tuple[int, tuple[int, ...], np.dtype[Any]]:
        """Appends an array, and returns the arguments with which `read` gives it back."""
        with self._lock:
            offset, left = self._file.seek(0, 2), np.ascontiguousarray(array).data.cast("B")
            try:
                while left:
                    left = left[self._file.write(left) :]
            except OSError as error:
                advice = "Give out=DIR, or a larger experiment.record."
                raise OSError(f"curves cannot be kept in {tempfile.gettempdir()}: {error.strerror}. {advice}") from None
            return offset, array.shape, array.dtype

    def read(self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Floats:
        with self._lock:
            self._file.seek(offset)
            return np.fromfile(self._file, dtype, shape[0] * shape[1]).reshape(shape).astype(float, copy=False)


class _Curves:
    """Some runs' curves, wherever they are kept. Calling it reads those of one metric."""

    def __init__(self, readers: dict[str, Callable[[], Floats]]) -> None:
        self._readers = readers

    def __call__(self, metric: str) -> Floats:
        return self._readers[metric]()

    def __reduce__(self) -> tuple[Any, ...]:
        """Results can be pickled, though the file cannot."""
        return getattr, ({name: self(name) for name in self._readers}, "__getitem__")
