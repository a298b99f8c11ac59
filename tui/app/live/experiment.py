"""The whole experiment, run in the background. The cells take turns, so that all their curves fill in together."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import cached_property, partial
from itertools import islice
from time import perf_counter

from attrs import Factory, define, evolve
from coordtui.engine.running.pacing import Pace

from coordtui.engine.codegen.program import program_of
from coordtui.engine.contracts.metric import Floats
from coordtui.engine.jit.compiler import Kernel
from coordtui.engine.results.cell_result import CellResult
from coordtui.engine.results.results import Results
from coordtui.engine.results.spool import Spool
from coordtui.engine.running.run import Run
from coordtui.engine.running.runs import Block, Records
from coordtui.engine.running.threads import Batch, Stopped, Workers
from coordtui.engine.scenario.study import Cell, Study

from . import background
from .compiling import Compiler
from .request import Request, explain

BATCH_SECONDS = 0.3
SETTLING_SECONDS = 20
MOST_JOINED = 5
GLIMPSE_SECONDS = 0.3


@define(eq=False, slots=False)
class Progress:
    """How far one cell has got."""

    cell: Cell
    ready: bool = False
    kernel: Kernel | None = None
    handed_out: int = 0
    blocks: list[Block] = Factory(list)
    """Its first runs, with none missing."""
    early: dict[int, Block] = Factory(dict)
    """Runs that finished before an earlier one did."""
    glimpse: dict[str, Floats] = Factory(dict)
    """The first run's curves, while it is still going."""
    glimpsed: float = 0.0

    @property
    def runs(self) -> int:
        return self.cell.scenario.experiment.runs

    @property
    def done(self) -> int:
        return self.blocks[-1].runs.stop if self.blocks else 0

    @cached_property
    def blank(self) -> CellResult:
        """Its result, without the runs."""
        return CellResult.of(self.cell)


class Experiment:
    def __init__(self, study: Study, request: Request) -> None:
        self.cells = {cell: Progress(cell) for cell in study.cells}
        self.notices: list[str] = []
        self.error = ""
        self.total, self.done, self.agent_steps = sum(each.runs for each in self.cells.values()), 0, 0
        self.wanted: list[Cell] = []
        """The cells on screen, which are compiled first."""
        self.compiler = Compiler(request.plugins)
        self._crew = Workers(request.workers, plain=request.plain, watch=self._glimpse, notify=self.notices.append)
        self._title, self._spool, self._pace = study.title, Spool(), Pace(self._crew.count, BATCH_SECONDS)
        self._batches: dict[Cell, Iterator[Batch]] = {
            cell: self._pace.batches([(cell, range(each.runs))]) for cell, each in self.cells.items()
        }
        self._change = threading.Condition()
        self._busy, self._seconds, self._clock = 0, 0.0, 0.0
        self._jobs: list[Future[None]] = []

    def start(self) -> None:
        jobs = [self._compile, *[self._work] * self._crew.count]
        self._jobs = [background.start(partial(self._guarded, job)) for job in jobs]

    def stop(self) -> None:
        self._crew.stop.set()
        self.compiler.close()
        with self._change:
            self._change.notify_all()

    def wait(self, seconds: float) -> None:
        wait(self._jobs, seconds)

    @property
    def finished(self) -> bool:
        return self.done == self.total

    @property
    def running(self) -> bool:
        return not (self.finished or self._crew.stop.is_set())

    @property
    def compiling(self) -> int:
        """How many cells still wait for the compiler."""
        return sum(not each.ready for each in self.cells.values()) if self.running else 0

    @property
    def seconds(self) -> float:
        """Without the time in which every worker waited for the compiler."""
        return self._seconds

    def _count_busy(self, more: int) -> None:
        now = perf_counter()
        self._seconds += now - self._clock if self._busy else 0.0
        self._busy, self._clock = self._busy + more, now

    def results(self) -> Results:
        """The runs that are finished so far."""
        begun = [evolve(each.blank, records=Records(each.blocks[:])) for each in self.cells.values() if each.done]
        return Results(begun, self.seconds, self._title)

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Stopped:
            pass
        except (Exception, SystemExit) as error:  # a plugin may raise anything
            self.error = self.error or explain(error)
            self.stop()

    def _compile(self) -> None:
        for following in self.cells:
            while not self.cells[following].ready:
                cell = next(each for each in (*self.wanted, following) if not self.cells[each].ready)
                if not self._crew.plain:
                    self.compiler.prepare(cell)
                if self._crew.stop.is_set():
                    return
                self.cells[cell].kernel = self._crew.kernel(program_of(cell))
                with self._change:
                    self.cells[cell].ready = True
                    self._change.notify_all()
        self.compiler.close()

    def _take(self) -> Batch | None:
        with self._change:
            while not self._crew.stop.is_set():
                left = [each for each in self.cells.values() if each.handed_out < each.runs]
                if not left:
                    break
                if ready := [each for each in left if each.ready]:
                    behind = min(ready, key=lambda each: each.handed_out / each.runs)
                    batch = self._next_batch(behind)
                    behind.handed_out = batch.runs.stop
                    self._count_busy(1)
                    return batch
                self._change.wait()
        return None

    def _next_batch(self, progress: Progress) -> Batch:
        """Each leaves a block to remember, so they grow longer once the curves have taken shape."""
        batch = next(self._batches[progress.cell])
        fair = (progress.runs - batch.runs.stop) // (8 * self._crew.count * len(batch.runs))
        more = list(islice(self._batches[progress.cell], min(int(self._seconds / SETTLING_SECONDS), MOST_JOINED, fair)))
        return Batch(batch.program, range(batch.runs.start, [batch, *more][-1].runs.stop))

    def _work(self) -> None:
        while batch := self._take():
            cell, progress = batch.program.cell, self.cells[batch.program.cell]
            block = Block.of(self._crew.work(batch, progress.kernel))
            with self._change:
                self._pace.finished(cell, len(block.runs))
                self._spool.keep(cell, block)
                progress.early[block.runs.start] = self._spool.blocks[cell][-1]
                while progress.done in progress.early:
                    progress.blocks.append(progress.early.pop(progress.done))
                self._count_busy(-1)
                self.agent_steps += int(block.agent_steps.sum())
                self.done += len(block.runs)

    def _glimpse(self, run: Run) -> None:
        if run.number == 0 and perf_counter() - (progress := self.cells[run.program.cell]).glimpsed > GLIMPSE_SECONDS:
            progress.glimpse, progress.glimpsed = run.curves(), perf_counter()
