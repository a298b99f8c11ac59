"""Keeps the runs of an experiment that has no folder. Past a few megabytes, curves go to a file with no name."""

import tempfile
import threading
import weakref
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
from attrs import evolve

from ..contracts.metric import Floats
from ..errors import InputError
from ..scenario.study import Cell
from ..running.runs import Block, LazyCurves

MEMORY_BYTES = 16_000_000


class Spool:
    """With `curves=False` they are only hashed, which is all that a summary needs."""

    def __init__(self, curves: bool = True) -> None:
        self.blocks: dict[Cell, list[Block]] = {}
        self.versions: dict[str, str] = {}
        self._wanted, self._bytes = curves, 0
        self._file: _File | None = None

    def keep(self, cell: Cell, block: Block) -> None:
        self._bytes += block.size
        if not self._wanted:
            block = evolve(block, curves=_Dropped(()))
        elif self._bytes > MEMORY_BYTES:
            self._file = self._file or _File()
            block = evolve(block, curves=_Spooled(self._file, block.curves))
        else:
            block = evolve(block, curves=dict(block.curves))
        self.blocks.setdefault(cell, []).append(block)


class _File:
    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile(buffering=0, prefix="coordtui-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def write(self, array: Floats) -> int:
        with self._lock:
            offset, left = self._file.seek(0, 2), array.data.cast("B")
            try:
                while left:
                    left = left[self._file.write(left) :]
            except OSError as error:
                advice = "Give out=DIR, or a larger experiment.record."
                raise OSError(f"curves cannot be kept in {tempfile.gettempdir()}: {error.strerror}. {advice}") from None
            return offset

    def read(self, offset: int, shape: tuple[int, ...]) -> Floats:
        with self._lock:
            self._file.seek(offset)
            return np.fromfile(self._file, float, shape[0] * shape[1]).reshape(shape)


class _Spooled(LazyCurves):
    def __init__(self, file: _File, curves: Mapping[str, Floats]) -> None:
        super().__init__(curves)
        self._file, self._extents = file, [(file.write(array), array.shape) for array in curves.values()]

    def __getitem__(self, metric: str) -> Floats:
        return self._file.read(*self._extents[self.places[metric]])

    def __reduce__(self) -> tuple[Any, ...]:
        """Results can be pickled, though the file cannot."""
        return dict, (dict(self),)


class _Dropped(LazyCurves):
    def __getitem__(self, metric: str) -> Floats:
        raise InputError("these results have no curves, because they were run with curves=False.")

    def __iter__(self) -> Any:
        return iter(self[""])
