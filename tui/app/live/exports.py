"""Exports that are being written in the background, and the tables of data that there are to export."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from io import RawIOBase
from pathlib import Path
from threading import Event
from typing import Any, BinaryIO, TypeVar, cast

from coordtui.engine import Results
from coordtui.plugins.storage.outputs import open_output

from . import background

T = TypeVar("T")

TABLES = {
    "final": "each run's final value of each metric",
    "summary": "each cell's mean, median and 95% interval",
    "curves": "every point of every run's curves",
}
"""What each table of data holds."""


def count_rows(results: Results, table: str) -> int:
    """Returns how many rows a table has. That of the curves has fewer if runs ended early."""
    measured = [(cell, metric) for cell in results.cells for metric in cell.metrics]
    if table == "summary":
        return len(measured)
    return sum(cell.runs * (len(cell.trials(metric)) if table == "curves" else 1) for cell, metric in measured)


class Exports:
    """Knows which exports are unfinished, so that none is dropped without asking."""

    def __init__(self) -> None:
        self._jobs: list[tuple[str, Future[Any]]] = []
        self._called_off = Event()

    def start(self, name: str, job: Callable[[], T]) -> Future[T]:
        self._jobs.append((name, future := background.start(job)))
        return future

    @property
    def unfinished(self) -> list[str]:
        """The names of the files and folders that are still being written."""
        return [name for name, future in self._jobs if not future.done()]

    def call_off(self, seconds: float) -> None:
        """Stops those that write data, and waits at most that long for them to remove what they had written."""
        self._called_off.set()
        wait([future for _, future in self._jobs], seconds)

    def write_data(self, results: Results, table: str, path: Path) -> Path:
        """Writes a table as CSV, whole or not at all, and returns the path."""
        from coordtui.plugins.storage.export import stream_csv  # here, so that the app starts sooner

        with open_output(path, ".csv") as file:
            stream_csv(results, cast(BinaryIO, _Interruptible(file, self._called_off)), table)
        return path


class _Interruptible(RawIOBase):
    """A file that refuses any more bytes once an event is set."""

    def __init__(self, file: BinaryIO, called_off: Event) -> None:
        self._file, self._called_off = file, called_off

    def write(self, data: Any) -> int:
        if self._called_off.is_set():
            raise CancelledError
        return self._file.write(data)
