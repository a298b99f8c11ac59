"""Cuts the runs that are still to do into batches, hands those to an executor, and gives back what it finishes."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from time import perf_counter
from typing import Protocol

from attrs import evolve

from ..scenario.study import Cell
from .plan import AHEAD, Batch, Plan
from .runs import Runs


class Stopped(Exception):
    """The work was called off."""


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

    The cells are taken one after another, though a phase may begin before the one that it follows is finished. With
    `ready`, they take turns, so that all their curves fill in together, and a cell waits until it is ready.
    """

    def clock() -> float:
        """Stands still while the scheduler waits for the compiler. With `ready`, it never does."""
        return perf_counter() - (0 if ready else executor.compiling_seconds)

    plan = Plan(wanted, lambda: executor.slots, lambda: executor.batch_seconds, clock)
    waiting = deque[tuple[Batch, Callable[[], Runs]]]()
    try:
        while plan.left or waiting:
            if len(waiting) < AHEAD * executor.slots and (batch := plan.next_batch(ready)):
                waiting.append((batch, executor.submit(batch)))
            elif waiting:
                batch, runs = waiting[0][0], waiting[0][1]()
                waiting.popleft()
                plan.note_finished(batch, runs)
                if batch.wanted:
                    yield batch.cell, evolve(runs, checkpoints=())
            elif executor.stop.wait(0.01):
                raise Stopped
    finally:
        if waiting:
            executor.stop.set()
