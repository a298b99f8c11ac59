"""Computes, away from the screen, the earlier phases that a watched run goes on from."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Event, Lock

from coordtui.engine import Cell, Run, Threads
from coordtui.engine.jit import Kernel
from coordtui.engine.running import Checkpoint, Stopped

from . import background


class Inheritance:
    """The checkpoints that one run starts from, while they are on their way."""

    def __init__(self, cell: Cell) -> None:
        self.checkpoints: Future[tuple[Checkpoint, ...]] = Future()
        self.doing = f"{cell.line[0].phase} comes first"
        """How far it has got, in words for the screen."""
        self.called_off = False


class EarlierPhases(Threads):
    """Works out one `Inheritance` at a time. It compiles nothing itself, which would hold up the screen.

    `compiled` says whether the experiment's compiler is done with a cell. Setting `stop` calls all the work off.
    """

    def __init__(self, compiled: Callable[[Cell], bool], stop: Event, plain: bool) -> None:
        super().__init__(1, plain=plain, watch=self._note_progress)
        self.stop, self._compiled, self._turn = stop, compiled, Lock()
        self._current: Inheritance | None = None

    def of(self, cell: Cell, number: int) -> Inheritance:
        """Starts computing what a run of a later phase inherits."""
        inheritance = Inheritance(cell)

        def compute() -> tuple[Checkpoint, ...]:
            with self._turn:
                self._current = inheritance
                self._report(inheritance.doing)
                return self.start(cell, number).inherits

        inheritance.checkpoints = background.start(compute)
        return inheritance

    def kernel(self, cell: Cell) -> Kernel | None:
        """Waits for the experiment's compiler, and returns its kernel."""
        while not (self.plain or self._compiled(cell)):
            self._report(f"compiling {cell.phase}, which comes first")
            self.stop.wait(0.02)
        return super().kernel(cell)

    def _note_progress(self, run: Run) -> None:
        trials = f"{run.trials_over:,} of {run.experiment.trials:,}"
        self._report(f"{run.cell.phase} comes first: run {run.number}, trial {trials}")

    def _report(self, doing: str) -> None:
        """Raises `Stopped` if nobody waits for the work any more."""
        if self.stop.is_set() or not self._current or self._current.called_off:
            raise Stopped
        self._current.doing = doing
