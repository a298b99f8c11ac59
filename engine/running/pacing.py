"""Cuts the runs that are still to do into batches."""

from collections.abc import Iterable, Iterator
from time import perf_counter

from ..program.program import program_of
from ..scenario.study import Cell
from .workers import Batch

MOST_RUNS = 512
MOST_BYTES = 2_000_000


def gaps(done: Iterable[range], runs: int) -> Iterator[range]:
    """The runs below `runs` that are not among those `done`, which are in order."""
    reached = 0
    for each in (*done, range(runs, runs)):
        if each.start > reached:
            yield range(reached, each.start)
        reached = each.stop


class Pace:
    """A batch is large enough that setting it up costs little, and brief enough that stopping loses little."""

    def __init__(self, workers: int, seconds: float) -> None:
        self.workers, self._seconds = workers, seconds
        self._began, self._effort = perf_counter(), 0

    def finished(self, cell: Cell, runs: int) -> None:
        self._effort += runs * _effort(cell)

    def batches(self, wanted: Iterable[tuple[Cell, range]]) -> Iterator[Batch]:
        """Each is sized when it is asked for, by how quickly the earlier ones went."""
        wanted = list(wanted)
        left = sum(len(runs) for _, runs in wanted)
        for cell, runs in wanted:
            program = program_of(cell)
            curve_bytes = 8 * cell.scenario.experiment.points * (len(program.measures.names) + program.measures.width)
            while runs:
                speed = self._effort / max(perf_counter() - self._began, 1e-6) / self.workers
                timely, fair = int(speed * self._seconds / _effort(cell)), left // (4 * self.workers)
                size = max(1, min(timely, fair, MOST_BYTES // curve_bytes, MOST_RUNS, len(runs)))
                yield Batch(program, runs[:size])
                runs, left = runs[size:], left - size


def _effort(cell: Cell) -> int:
    """Roughly how a run's time compares with that of another cell."""
    return cell.scenario.experiment.trials * cell.scenario.members
