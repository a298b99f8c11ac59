"""The whole experiment, run in the background. The cells take turns, so that all their curves fill in together."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from functools import cached_property, partial
from time import perf_counter

from attrs import Factory, define, evolve

from coordtui.engine import Cell, CellResult, Floats, Results, Run, Runs, Study, Threads
from coordtui.engine.jit import Kernel
from coordtui.engine.results import Spool
from coordtui.engine.running import Stopped, gaps, schedule
from coordtui.tui.plots.curves import longest_run

from . import background
from .curves import trials_to_show
from .inheritance import EarlierPhases
from .request import Request, explain
from .storing import LiveStore

FIRST_BATCH_SECONDS, LONGEST_BATCH_SECONDS = 0.3, 1.8
BATCH_GROWTH = 0.015
"""Each batch leaves a little in memory, so batches grow by this share of the time so far."""
GLIMPSE_SECONDS = 0.3


@define(eq=False, slots=False)
class Progress:
    """How far one cell has got."""

    cell: Cell
    ready: bool = False
    """Whether the compiler is done with it. If it has no `kernel` then, it runs plainly."""
    kernel: Kernel | None = None
    batches: list[Runs] = Factory(list)
    """Its finished runs, in the order in which they came."""
    glimpse: dict[str, Floats] = Factory(dict)
    """The first run's curves, while that run is still going."""
    glimpsed_at: float = 0.0
    compiling: bool = False
    """Whether a kernel is on its way."""
    longest: int = 0
    """The most trials that a finished run has played."""
    earlier: EarlierPhases | None = None
    """What computes the phases before it, for a run that is watched."""

    @property
    def trials(self) -> int:
        """How many trials are worth showing: all of them, unless `until` has ended every run much sooner."""
        return trials_to_show(self.cell.scenario.experiment.trials, self.longest)

    @property
    def runs(self) -> int:
        """How many runs it will have in the end."""
        return self.cell.scenario.experiment.runs

    @cached_property
    def blank(self) -> CellResult:
        """Its result, without the runs."""
        return CellResult.of(self.cell)

    @property
    def so_far(self) -> CellResult:
        """Its result, with the runs that are finished."""
        return evolve(self.blank, finished=Runs.joined(sorted(self.batches[:], key=lambda runs: runs.span.start)))


class LiveExperiment:
    """An experiment that can be read while it runs. Three threads have its cells compiled, scheduled and stored."""

    def __init__(self, study: Study, request: Request) -> None:
        self._wanted = {cell: cell.scenario.experiment.runs for cell in study.cells}
        self.notices: list[str] = []
        self.error = ""
        self.total, self.done, self.agent_steps = sum(self._wanted.values()), 0, 0
        self.reused = 0
        """How many of the runs that are done were stored already."""
        self.on_screen: list[Cell] = []
        """These cells are compiled first."""
        self._programs = 0, 0
        """How many programs are compiled, and of how many."""
        self._threads = Threads(
            request.workers,
            plain=request.plain,
            watch=self._glimpse,
            notify=self.notices.append,
            upcoming=study.cells,
            compiling=self._note_programs,
            responsive=True,
        )
        self._threads.batch_seconds = FIRST_BATCH_SECONDS
        earlier = EarlierPhases(self._is_ready, self._threads.stop, request.plain)
        computed = (phase for cell in study.cells for phase in cell.line)
        self.cells = {cell: Progress(cell, compiling=not request.plain, earlier=earlier) for cell in computed}
        """The study's cells, and any phases before them that it leaves out."""
        self.store = LiveStore(study, request, self._threads, self._is_ready, self.notices.append)
        self._title, self._spool = study.title, Spool()
        self._runs_ready, self._seconds, self._clock = 0, 0.0, 0.0
        self._jobs: list[Future[None]] = []

    def start(self) -> None:
        self._jobs = [self.store.start()]
        self._jobs += [background.start(partial(self._keeping_errors, job)) for job in (self._compile, self._run)]

    def stop(self, replaced: bool = False) -> None:
        """Calls the work off, and has the finished runs stored. `replaced` says that a change takes its place."""
        self.store.end(replaced and not self.finished)
        self._threads.stop.set()
        self._threads.compilers.close()

    def wait(self, seconds: float) -> bool:
        """Waits at most that long for its threads to end, and returns whether they have."""
        return not wait(self._jobs, seconds).not_done

    @property
    def finished(self) -> bool:
        return self.done == self.total

    @property
    def running(self) -> bool:
        return not (self.finished or self._threads.stop.is_set())

    @property
    def compiling(self) -> int:
        """How many cells still wait for the compiler."""
        return sum(not each.ready for each in self.cells.values()) if self.running else 0

    @property
    def compiling_note(self) -> str:
        """What the screen says of the compiler, such as "compiling 2 of 6…". It is empty if no cell waits."""
        if not self.compiling:
            return ""
        ready, total = self._programs
        return f"compiling {ready + 1} of {total}…" if total > max(ready, 1) else "compiling…"

    def _note_programs(self, ready: int, total: int) -> None:
        self._programs = ready, total

    @property
    def seconds(self) -> float:
        """The time that the finished runs took, without that in which every worker waited for the compiler."""
        return self._seconds

    def results(self) -> Results:
        """Returns the runs that are finished so far."""
        return Results([each.so_far for each in self.cells.values() if each.batches], self.seconds, self._title)

    def _is_ready(self, cell: Cell) -> bool:
        return self.cells[cell].ready

    def _keeping_errors(self, job: Callable[[], None]) -> None:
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
                urgent = [phase for cell in self.on_screen for phase in cell.line]
                cell = next(each for each in (*urgent, following) if not self.cells[each].ready)
                if self._threads.stop.is_set():
                    return
                progress = self.cells[cell]
                progress.kernel = self._threads.kernel(cell)
                if self.done == self._runs_ready:  # the workers had nothing to do
                    self._clock = perf_counter()
                self._runs_ready += self._wanted.get(cell, 0)
                progress.ready, progress.compiling = True, False

    def _run(self) -> None:
        self._take_up_earlier_runs()
        wanted = [
            (cell, runs)
            for cell, count in self._wanted.items()
            for runs in gaps((batch.span for batch in self.cells[cell].batches), count)
        ]
        with self._threads, closing(schedule(self._threads, wanted, self._is_ready)) as finished:
            for cell, runs in finished:
                before, self._clock = self._clock, perf_counter()
                self._seconds += self._clock - before
                self.agent_steps += int(runs.agent_steps.sum())
                self._keep(cell, runs)
                longer = FIRST_BATCH_SECONDS + BATCH_GROWTH * self._seconds
                self._threads.batch_seconds = min(longer, LONGEST_BATCH_SECONDS)
        self.store.end()

    def _take_up_earlier_runs(self) -> None:
        """Copies the stored runs, so that the screen never waits for their folder, nor misses it if it is deleted."""
        for cell, parts in self.store.earlier_runs().items():
            for runs in parts:
                if self._threads.stop.is_set():
                    raise Stopped
                curves = {metric: runs.read_curves(metric) for metric in runs.final}
                size = sum(each.nbytes for each in curves.values())
                self.reused += len(runs)
                self._keep(cell, evolve(runs.with_curves_from(curves.__getitem__), nbytes=size))
        self._clock = perf_counter()

    def _keep(self, cell: Cell, runs: Runs) -> None:
        progress = self.cells[cell]
        progress.longest = max(progress.longest, longest_run(evolve(progress.blank, finished=runs)))
        with suppress(OSError):  # if the disk is full, the curves stay in memory
            self._spool.keep(cell, runs)
            runs = self._spool.kept[cell][-1]
        progress.batches.append(runs)
        self.store.keep(cell, runs)
        self.done += len(runs)

    def _glimpse(self, run: Run) -> None:
        progress = self.cells.get(run.cell)  # a folder that is being verified may hold other cells
        if progress and run.number == 0 and perf_counter() - progress.glimpsed_at > GLIMPSE_SECONDS:
            progress.glimpse, progress.glimpsed_at = run.curves(), perf_counter()
