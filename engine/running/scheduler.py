"""Cuts the runs that are still to do into batches, hands those to an executor, and gives back what it finishes."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from time import perf_counter
from typing import Protocol

from attrs import frozen

from ..codegen.program import program_of
from ..scenario.study import Cell
from .runs import Runs

MOST_RUNS = 512
MOST_BYTES = 2_000_000
"""The limits on one batch."""
AHEAD = 4
"""Batches under way for each of the executor's slots. So memory does not grow with the number of runs."""


class Stopped(Exception):
    """The work was called off."""


@frozen
class Batch:
    """Some consecutive runs of one cell."""

    cell: Cell
    runs: range


class Executor(Protocol):
    """Whatever computes batches: this machine's threads, or a cluster that a plugin reaches."""

    stop: threading.Event
    """Set to call the work off."""
    batch_seconds: float
    """How long a batch should take: enough that setting it up costs little, yet so that stopping loses little."""
    compiling_seconds: float

    @property
    def slots(self) -> int:
        """How many batches it can compute at once."""

    def submit(self, batch: Batch) -> Callable[[], Runs]:
        """Starts a batch, and returns a function that waits for its runs."""


def schedule(
    executor: Executor, wanted: Iterable[tuple[Cell, range]], ready: Callable[[Cell], bool] | None = None
) -> Generator[tuple[Cell, Runs], None, None]:
    """Computes the wanted runs of each cell, and yields them a batch at a time. A cell's runs come in order.

    The cells are taken one after another. With `ready`, they take turns, so that all their curves fill in together,
    and a cell waits until it is ready.
    """
    plan, waiting = _Plan(executor, wanted), deque[tuple[Cell, Callable[[], Runs]]]()
    try:
        while plan.left or waiting:
            if len(waiting) < AHEAD * executor.slots and (batch := plan.next_batch(ready)):
                waiting.append((batch.cell, executor.submit(batch)))
            elif waiting:
                cell, runs = waiting[0][0], waiting[0][1]()
                waiting.popleft()
                plan.note_finished(cell, len(runs))
                yield cell, runs
            elif executor.stop.wait(0.01):
                raise Stopped
    finally:
        if waiting:
            executor.stop.set()


def gaps(done: Iterable[range], runs: int) -> Iterator[range]:
    """Yields the runs below `runs` that are not among those `done`, which are in order."""
    reached = 0
    for each in (*done, range(runs, runs)):
        if each.start > reached:
            yield range(reached, each.start)
        reached = each.stop


class _Plan:
    """The runs that are left. Each batch is sized when it is asked for, by how quickly the earlier ones went."""

    def __init__(self, executor: Executor, wanted: Iterable[tuple[Cell, range]]) -> None:
        self._executor, self._queue = executor, deque(Batch(cell, runs) for cell, runs in wanted if runs)
        self.left = sum(len(each.runs) for each in self._queue)
        self._began, self._effort = perf_counter(), 0

    def note_finished(self, cell: Cell, runs: int) -> None:
        self._effort += runs * _effort(cell)

    def next_batch(self, ready: Callable[[Cell], bool] | None) -> Batch | None:
        if ready:
            shares = {at: 1 - len(b.runs) / b.runs.stop for at, b in enumerate(self._queue) if ready(b.cell)}
            at = min(shares, key=shares.__getitem__, default=None)  # the one that is furthest behind
        else:
            at = 0 if self._queue else None
        if at is None:
            return None
        cell, runs = self._queue[at].cell, self._queue[at].runs
        size = min(self._size(cell), len(runs))
        self.left -= size
        if size < len(runs):
            self._queue[at] = Batch(cell, runs[size:])
        else:
            del self._queue[at]
        return Batch(cell, runs[:size])

    def _size(self, cell: Cell) -> int:
        program, slots = program_of(cell), self._executor.slots
        curve_bytes = 8 * cell.scenario.experiment.points * (len(program.world.columns) + program.log.width)
        speed = self._effort / max(perf_counter() - self._began, 1e-6) / slots
        timely, fair = int(speed * self._executor.batch_seconds / _effort(cell)), self.left // (AHEAD * slots)
        return max(1, min(timely, fair, MOST_BYTES // curve_bytes, MOST_RUNS))


def _effort(cell: Cell) -> int:
    """Returns roughly how a run's time compares with that of another cell."""
    return cell.scenario.experiment.trials * cell.scenario.members
