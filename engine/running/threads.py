"""Spreads runs over threads. Compiled runs release the GIL, so threads are enough."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from time import perf_counter

from attrs import frozen

from ..jit.compiler import Compilation, Kernel
from ..jit.specialise import Uncompilable
from ..codegen.program import Program
from .run import Record, Run

SLICE_SECONDS = 0.02
"""How long a run goes between looks at whether it should stop."""
PATIENCE = {True: 0.25, False: 1.0}
"""The seconds of plain work that beat loading a program from the cache, and compiling it."""


class Stopped(Exception):
    """The work was called off."""


@frozen
class Batch:
    """Some runs of one cell."""

    program: Program
    runs: range


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """`watch` is called on a worker's thread between slices of each run, and must not change it."""

    def __init__(
        self,
        count: int | None = None,
        *,
        plain: bool = False,
        watch: Callable[[Run], None] | None = None,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        self.count, self.plain = 1 if plain else count or cores(), plain
        self.stop = threading.Event()
        self.compiling_seconds = 0.0
        self._watch, self._notify = watch or (lambda run: None), notify or (lambda text: None)
        self._spare: dict[int, tuple[Run, int]] = {}
        self._told: set[str] = set()
        self._spent: dict[str, float] = {}

    def kernel(self, program: Program) -> Kernel | None:
        return None if self.plain else self._kernel(Compilation(program))

    def _kernel(self, compilation: Compilation) -> Kernel | None:
        began = perf_counter()
        try:
            return compilation.kernel()
        except Uncompilable as error:
            if str(error) not in self._told:
                self._told.add(str(error))
                self._notify(f"This runs as plain Python, which is far slower, because it cannot be compiled: {error}")
            return None
        finally:
            self.compiling_seconds += perf_counter() - began

    def _attempt(self, batch: Batch, compilation: Compilation) -> list[Record] | None:
        """Runs a batch plainly, but gives up once it is clear that waiting for the compiler would be quicker."""
        experiment, began = batch.program.cell.scenario.experiment, perf_counter()
        if batch.program.heavy or os.environ.get("COORDTUI_COMPILE") == "always":
            return None
        patience, spent = PATIENCE[compilation.cached], self._spent.get(compilation.key, 0.0)
        run, records = Run(batch.program, batch.runs[0]), list[Record]()
        while (seconds := perf_counter() - began) + spent < patience:
            share = (len(records) + max(run.w.trial + 1, 1) / experiment.trials) / experiment.runs
            if seconds > SLICE_SECONDS and seconds / share > patience:
                break
            run.advance(8)
            if run.finished:
                records.append(run.result())
                if len(records) == len(batch.runs):
                    self._spent[compilation.key] = spent + perf_counter() - began
                    return records
                run.restart(batch.runs[len(records)])
        self.compiling_seconds += perf_counter() - began
        return None

    def finish(self, run: Run, ticks: int = 16) -> int:
        """Returns how many ticks suit a slice."""
        while not run.finished:
            if self.stop.is_set():
                raise Stopped
            began, before = perf_counter(), run.w.all_steps + run.w.trial
            run.advance(ticks)
            speed = (run.w.all_steps + run.w.trial - before) / (perf_counter() - began)
            ticks = max(1, min(16 * ticks, int(speed * SLICE_SECONDS)))
            self._watch(run)
        return ticks

    def work(self, batch: Batch, kernel: Kernel | None) -> list[Record]:
        """A thread keeps its last run's memory for its next batch, with all that the program has remembered."""
        run, ticks = self._spare.pop(threading.get_ident(), (None, 0))
        if run is None or run.program is not batch.program:
            del run  # before its successor takes as much memory again
            run, ticks = Run(batch.program, batch.runs[0]), 16
        run.kernel, records = kernel, []
        for number in batch.runs:
            if run.finished:
                run.restart(number)
            ticks = self.finish(run, ticks)
            records.append(run.result())
        self._spare[threading.get_ident()] = run, ticks
        return records

    def map(self, batches: Iterable[Batch]) -> Iterator[tuple[Batch, list[Record]]]:
        """In order, and only a few ahead of the caller, so that memory does not grow with the number of runs."""
        waiting: deque[tuple[Batch, Future[list[Record]]]] = deque()
        program, kernel, compilation_of = None, None, lru_cache(maxsize=1)(Compilation)
        with ThreadPoolExecutor(self.count) as pool:
            try:
                for batch in batches:
                    if batch.program is not program and not self.plain:
                        compilation = compilation_of(batch.program)
                        if not compilation.loaded:
                            yield from _collect(waiting, 0)  # so that compiling can be left out of the time
                            if records := self._attempt(batch, compilation):
                                yield batch, records
                                continue
                        program, kernel = batch.program, self._kernel(compilation)
                    waiting.append((batch, pool.submit(self.work, batch, kernel)))
                    yield from _collect(waiting, 4 * self.count if kernel else 0)
                yield from _collect(waiting, 0)
            finally:
                if waiting:
                    self.stop.set()


def _collect(waiting: deque[tuple[Batch, Future[list[Record]]]], leave: int) -> Iterator[tuple[Batch, list[Record]]]:
    while len(waiting) > leave:
        records = waiting[0][1].result()
        yield waiting.popleft()[0], records
