"""The whole experiment, run in the background. The cells take turns, so that all their curves fill in together."""

import threading
from collections.abc import Callable
from time import perf_counter

from attrs import Factory, define

from coordtui.engine.contracts.metric import Floats
from coordtui.engine.program.compiler import Kernel
from coordtui.engine.program.program import program_of
from coordtui.engine.running.results import CellResult, Results
from coordtui.engine.running.run import Record, Run
from coordtui.engine.running.workers import Batch, Stopped, Workers
from coordtui.engine.scenario.study import Cell, Study

from .compiling import Compiler
from .request import Request, explain

BATCH_SECONDS = 0.25
MOST_IN_A_BATCH = 64
GLIMPSE_SECONDS = 0.3


@define(eq=False)
class Progress:
    """How far one cell has got."""

    cell: Cell
    result: CellResult
    ready: bool = False
    kernel: Kernel | None = None
    handed_out: int = 0
    batch_size: int = 1
    early: dict[int, Record] = Factory(dict)
    """Runs that finished before an earlier one did."""
    glimpse: dict[str, Floats] = Factory(dict)
    """The first run's curves, while it is still going."""
    glimpsed: float = 0.0
    names: dict[str, None] = Factory(dict)
    """Of the metrics that its runs have measured."""

    @property
    def runs(self) -> int:
        return self.cell.scenario.experiment.runs

    @property
    def done(self) -> int:
        return len(self.result.records)


class Experiment:
    def __init__(self, study: Study, request: Request) -> None:
        self.cells = {cell: Progress(cell, CellResult(cell.condition, cell.settings)) for cell in study.cells}
        self.notices: list[str] = []
        self.error = ""
        self.total, self.done, self.agent_steps = sum(each.runs for each in self.cells.values()), 0, 0
        self.wanted: list[Cell] = []
        """The cells on screen, which are compiled first."""
        self.compiler = Compiler(request.plugins)
        self._crew = Workers(request.workers, plain=request.plain, watch=self._glimpse, notify=self.notices.append)
        self._change = threading.Condition()
        self._began = self._ended = 0.0
        jobs = [self._compile, *[self._work] * self._crew.count]
        self._threads = [threading.Thread(target=self._guarded, args=[job], daemon=True) for job in jobs]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._crew.stop.set()
        self.compiler.close()
        with self._change:
            self._change.notify_all()

    def wait(self, seconds: float) -> None:
        deadline = perf_counter() + seconds
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(max(deadline - perf_counter(), 0))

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
        return self._ended - self._began

    def results(self) -> Results:
        """The runs that are finished so far."""
        with self._change:
            begun = [each.result for each in self.cells.values() if each.done]
            return Results([CellResult(c.condition, c.settings, list(c.records)) for c in begun], self.seconds)

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Stopped:
            pass
        except (Exception, SystemExit) as error:  # a plugin may raise anything
            self.error = self.error or explain(error)
            self.stop()

    def _compile(self) -> None:
        import scipy.special  # noqa: F401  (the first band needs it, and the screen should not wait)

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

    def _take(self) -> tuple[Progress, range] | None:
        with self._change:
            while not self._crew.stop.is_set():
                left = [each for each in self.cells.values() if each.handed_out < each.runs]
                if not left:
                    break
                if ready := [each for each in left if each.ready]:
                    behind = min(ready, key=lambda each: each.handed_out / each.runs)
                    runs = range(behind.handed_out, min(behind.handed_out + behind.batch_size, behind.runs))
                    behind.handed_out, self._began = runs.stop, self._began or perf_counter()
                    self._ended = self._ended or self._began
                    return behind, runs
                self._change.wait()
        return None

    def _work(self) -> None:
        while taken := self._take():
            (progress, runs), began = taken, perf_counter()
            records = self._crew.work(Batch(program_of(progress.cell), runs), progress.kernel)
            fitting = int(BATCH_SECONDS * len(runs) / max(perf_counter() - began, 1e-6))
            with self._change:
                progress.batch_size = max(1, min(fitting, MOST_IN_A_BATCH))
                progress.early |= {record.run: record for record in records}
                while progress.done in progress.early:
                    progress.result.records.append(progress.early.pop(progress.done))
                progress.names = progress.names | dict.fromkeys(name for record in records for name in record.final)
                self._ended = perf_counter()
                self.agent_steps += sum(record.agent_steps for record in records)
                self.done += len(records)

    def _glimpse(self, run: Run) -> None:
        if run.number == 0 and perf_counter() - (progress := self.cells[run.program.cell]).glimpsed > GLIMPSE_SECONDS:
            progress.glimpse, progress.glimpsed = run.curves(), perf_counter()
