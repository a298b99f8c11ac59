"""Computes runs on this machine's cores. Compiled runs release the GIL, so threads are enough."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from time import perf_counter
from typing import Any, Self, TypeVar

import numpy as np
from attrs import evolve

from ..codegen.program import program_of
from ..jit.compiler import Compilation, Compilations, Kernel
from ..jit.processes import CompilerProcesses
from ..jit.specialise import Uncompilable
from ..scenario.phases import sources
from ..scenario.study import Cell
from .checkpoints import Checkpoint, checkpoint_bytes
from .plan import HELD_BYTES, Batch
from .run import SLICE_SECONDS, Run
from .runs import Runs
from .scheduler import Stopped

T = TypeVar("T")
PATIENCE_IF_CACHED, PATIENCE = 0.25, 1.0
"""The seconds of plain work that beat loading a program from the cache, and compiling it."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _keep_freed_memory() -> None:
    """Frees one large block, which makes glibc keep twice as much for reuse (mallopt(3), M_MMAP_THRESHOLD).

    Otherwise each run's curves, and a metric's temporary arrays, go back to the system and are slow to fetch again.
    """
    np.empty(30 << 20, np.uint8)


class Threads:
    """The executor for one machine. With `plain` it compiles nothing.

    `watch` is called on a worker's thread between slices of each run, and must not change it. `notify` is told why a
    program cannot be compiled.

    Once one program has to be compiled, those of the `upcoming` cells are compiled too, in other processes, and
    `compiling` is told how many are ready, and of how many. With `responsive`, the other processes compile all that
    they can, since Numba would hold up this one's threads.
    """

    def __init__(
        self,
        count: int | None = None,
        *,
        plain: bool = False,
        watch: Callable[[Run], None] | None = None,
        notify: Callable[[str], None] | None = None,
        upcoming: Sequence[Cell] = (),
        compiling: Callable[[int, int], None] | None = None,
        responsive: bool = False,
    ) -> None:
        _keep_freed_memory()
        self.slots, self.plain = 1 if plain else count or cores(), plain
        self.stop, self.batch_seconds, self.compiling_seconds = threading.Event(), 0.1, 0.0
        self._watch, self._notify = watch, notify
        self._pool = ThreadPoolExecutor(self.slots)
        self._in_order = ThreadPoolExecutor(1)
        """For plain runs, whose plugins may wrap objects with state."""
        self._under_way: set[Future[Any]] = set()
        self._compilation = Compilations().of
        self.compilers = CompilerProcesses(max(min(self.slots, cores()) - 1, int(responsive)))
        self._upcoming, self._compiling, self._responsive = upcoming, compiling, responsive
        self._to_compile: dict[str, Compilation] = {}
        self._spare = threading.local()
        self._recent: dict[tuple[Cell, int], Checkpoint] = {}
        self._changing_recent = threading.Lock()
        self._told: set[str] = set()
        self._spent_plainly: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type:
            self.stop.set()
        if not self._responsive:  # an app still needs kernels when the runs are done, and closes them itself
            self.compilers.close()
        for pool in (self._pool, self._in_order):
            pool.shutdown(cancel_futures=True)

    def kernel(self, cell: Cell) -> Kernel | None:
        """Compiles a cell, or loads it from the cache. Returns None if it must run plainly."""
        if self.plain:
            return None
        began = perf_counter()
        compilation = self._compilation(cell)
        try:
            if not compilation.cached:
                self._compile_side_by_side(cell)
            return compilation.kernel()
        except Uncompilable as error:
            if self._notify and error.notice and error.notice not in self._told:
                self._told.add(error.notice)
                self._notify(error.notice)
            return None
        finally:
            self._report_compiling()
            self.compiling_seconds += perf_counter() - began

    def _compile_side_by_side(self, cell: Cell) -> None:
        """Queues the upcoming programs, and returns once this cell's is in the cache or is left to this process."""
        compilation, upcoming, self._upcoming = self._compilation(cell), self._upcoming, ()
        programs = [(self._compilation(each), each) for last in upcoming for each in last.line]
        if self._responsive:
            programs.insert(0, (compilation, cell))
        else:
            programs = [(other, each) for other, each in programs if other.key != compilation.key]
            self.compilers.claim(compilation.key)
        self._to_compile |= {each.key: each for each in (compilation, *dict(programs)) if not each.cached}
        self.compilers.add(programs)
        self._report_compiling()
        while not (self.compilers.wait_for(compilation.key, SLICE_SECONDS) or self.stop.is_set()):
            if not self._responsive and (other := self.compilers.claim()):  # this process would be idle
                with suppress(Uncompilable):
                    other.kernel()
            self._report_compiling()
        if self.stop.is_set():
            raise Stopped

    def _report_compiling(self) -> None:
        if self._compiling and self._to_compile:
            ready, total = sum(each.cached for each in self._to_compile.values()), len(self._to_compile)
            self._compiling(ready, total)
            if ready == total:
                self._to_compile = {}

    def call(self, job: Callable[[], T], kernel: Kernel | None) -> Callable[[], T]:
        """Starts a job whose runs use this kernel, and returns a function that waits for its result."""
        future = (self._pool if kernel else self._in_order).submit(job)
        self._under_way = {each for each in self._under_way if not each.done()} | {future}
        return future.result

    def submit(self, batch: Batch) -> Callable[[], Runs]:
        if not (self.plain or self._compilation(batch.cell).loaded):
            wait(self._under_way)  # so that compiling can be left out of the time
            if runs := self._try_plainly(batch):
                return lambda: runs
        kernel = self.kernel(batch.cell)
        return self.call(lambda: self.compute(batch, kernel), kernel)

    def compute(self, batch: Batch, kernel: Kernel | None) -> Runs:
        """Computes a batch on the calling thread, which keeps the run's memory and remembered values for the next."""
        run: Run | None = vars(self._spare).pop("run", None)
        if run is None or run.program is not program_of(batch.cell):
            del run  # before its successor takes as much memory again
            run = _Progress.first_run(batch)
        run.kernel, progress = kernel, _Progress(batch)
        if run.cell is not batch.cell:
            run.change_cell(batch.cell)
            progress.restart(run)
        while not progress.done:
            if run.finished:
                progress.restart(run)
            run.run_until(watch=self.check)
            progress.add(run)
        self._spare.run = run
        return progress.runs()

    def start(self, cell: Cell, number: int) -> Run:
        """Returns a run at its start. For a phase, the runs that it follows are computed first, on this thread."""
        inherits = [self._checkpoint(cell.parent, k) for k in sources(cell.partners, number)] if cell.parent else []
        return Run(cell, number, inherits=inherits)

    def _checkpoint(self, cell: Cell, number: int) -> Checkpoint:
        """Computes a run to its end, unless it is among the last few that `start` needed."""
        if not (checkpoint := self._recent.get((cell, number))):
            run = self.start(cell, number)
            is_slow = program_of(cell).slow_when_plain or (not self.plain and self._compilation(cell).loaded)
            if is_slow or not run.run_until(seconds=PATIENCE_IF_CACHED, watch=self.check):
                run.kernel = self.kernel(cell)
                run.run_until(watch=self.check)
            checkpoint = Checkpoint.of(run)
        with self._changing_recent:
            self._recent.pop((cell, number), None)  # so that it becomes the latest
            self._recent[cell, number] = checkpoint
            while len(self._recent) > max(HELD_BYTES // (checkpoint_bytes(cell) + 1000), 2):
                del self._recent[next(iter(self._recent))]
        return checkpoint

    def check(self, run: Run) -> None:
        """The `watch` for any run on these threads. Raises `Stopped` once the work is called off."""
        if self.stop.is_set():
            raise Stopped
        if self._watch:
            self._watch(run)

    def _try_plainly(self, batch: Batch) -> Runs | None:
        """Computes a batch plainly, but gives up once it is clear that waiting for the compiler would be quicker."""
        if program_of(batch.cell).slow_when_plain or os.environ.get("COORDTUI_COMPILE") == "always":
            return None
        experiment, compilation, began = batch.cell.scenario.experiment, self._compilation(batch.cell), perf_counter()
        patience = PATIENCE_IF_CACHED if compilation.cached else PATIENCE
        spent = self._spent_plainly.get(compilation.key, 0.0)
        run, progress = _Progress.first_run(batch), _Progress(batch)
        while (seconds := perf_counter() - began) + spent < patience:
            share = (len(progress.finished) + max(run.trial + 1, 1) / experiment.trials) / experiment.runs
            if seconds > SLICE_SECONDS and seconds / share > patience:
                break
            if run.run_until(seconds=SLICE_SECONDS):
                progress.add(run)
                if progress.done:
                    self._spent_plainly[compilation.key] = spent + perf_counter() - began
                    return progress.runs()
                progress.restart(run)
        self.compiling_seconds += perf_counter() - began
        return None


class _Progress:
    """The runs of a batch that are finished so far."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self.finished, self._checkpoints = batch, list[Runs](), list[Checkpoint]()

    @staticmethod
    def first_run(batch: Batch) -> Run:
        return Run(batch.cell, batch.runs[0], inherits=batch.checkpoints_for(batch.runs[0]))

    @property
    def done(self) -> bool:
        return len(self.finished) == len(self._batch.runs)

    def restart(self, run: Run) -> None:
        """Makes a finished run the batch's next."""
        number = self._batch.runs[len(self.finished)]
        run.restart(number, self._batch.checkpoints_for(number))

    def add(self, run: Run) -> None:
        self.finished.append(Runs.of(run))
        if self._batch.hands_on:
            self._checkpoints.append(Checkpoint.of(run))

    def runs(self) -> Runs:
        return evolve(Runs.joined(self.finished), checkpoints=tuple(self._checkpoints))
