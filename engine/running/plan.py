"""Decides which runs to compute next, and holds each phase's checkpoints until the phases after it have had them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from time import perf_counter

from attrs import Factory, define, evolve, field, frozen

from ..codegen.program import program_of
from ..scenario.phases import sources, sources_of_all
from ..scenario.study import Cell
from .checkpoints import Checkpoint, checkpoint_bytes
from .runs import Runs

MOST_RUNS = 512
MOST_BYTES = 2_000_000
"""The limits on one batch."""
AHEAD = 4
"""Batches under way for each of the executor's slots. So memory does not grow with the number of runs."""
HELD_BYTES = 64_000_000
"""Past this many bytes of a phase's checkpoints, the phases after it go first."""


@frozen
class Batch:
    """Some consecutive runs of one cell."""

    cell: Cell
    runs: range
    inherits: dict[int, Checkpoint] = field(factory=dict, repr=False)
    """By run of the phase before: the checkpoints that these runs start from."""
    hands_on: bool = False
    """Whether its own checkpoints are needed."""
    wanted: bool = True
    """False if it is computed only for its checkpoints, as when its results are stored already."""

    def checkpoints_for(self, number: int) -> list[Checkpoint]:
        """Returns what one of its runs starts from."""
        return [self.inherits[run] for run in sources(self.cell.partners, number)] if self.cell.parent else []


@define
class _Work:
    """What is left to do for one cell."""

    cell: Cell
    left: list[Batch]
    followers: list["_Work"] = Factory(list)
    held: dict[int, Checkpoint] = Factory(dict)
    """The checkpoints that a follower has yet to be given, in the order of their runs."""

    def drop_unneeded(self) -> None:
        waiting = (each.left[0] for each in self.followers if each.left)
        first = min((sources_of_all(batch.cell.partners, batch.runs).start for batch in waiting), default=None)
        while self.held and (first is None or next(iter(self.held)) < first):
            del self.held[next(iter(self.held))]


class Plan:
    """The runs that are left. Each batch is sized when it is asked for, by how quickly the earlier ones went."""

    def __init__(
        self,
        wanted: Iterable[tuple[Cell, range]],
        slots: Callable[[], int],
        batch_seconds: Callable[[], float],
        clock: Callable[[], float] = perf_counter,
    ) -> None:
        self._slots, self._batch_seconds = slots, batch_seconds
        self._work = _work_for(wanted)
        self._unfinished = dict(self._work)
        self.left = sum(len(batch.runs) for work in self._work.values() for batch in work.left)
        self._clock = clock
        self._began, self._effort = clock(), 0

    def note_finished(self, batch: Batch, runs: Runs) -> None:
        self._effort += len(runs) * _effort(batch.cell)
        if batch.hands_on:
            self._work[batch.cell].held.update(zip(batch.runs, runs.checkpoints, strict=True))
            self._work[batch.cell].drop_unneeded()

    def next_batch(self, ready: Callable[[Cell], bool] | None) -> Batch | None:
        """Returns None if nothing can start until some batch finishes, or until a cell is `ready`."""

        def can_start(work: _Work) -> bool:
            return bool(work.left) and self._startable(work, 1) > 0 and (not ready or ready(work.cell))

        candidates = filter(can_start, self._unfinished.values())
        work = min(candidates, key=_share_done, default=None) if ready else next(candidates, None)
        while work and len(work.held) * checkpoint_bytes(work.cell) > HELD_BYTES:
            if not (follower := next(filter(can_start, work.followers), None)):
                break
            work = follower
        return self._take(work) if work else None

    def _take(self, work: _Work) -> Batch:
        cell, first, size = work.cell, work.left[0], self._startable(work, self._size(work))
        work.left[:1] = [evolve(first, runs=first.runs[size:])] if size < len(first.runs) else []
        if not work.left:
            del self._unfinished[cell]
        self.left -= size
        batch = evolve(first, runs=first.runs[:size], hands_on=bool(work.followers))
        if cell.parent:
            held = self._work[cell.parent].held
            batch = evolve(batch, inherits={run: held[run] for k in batch.runs for run in sources(cell.partners, k)})
            self._work[cell.parent].drop_unneeded()
        return batch

    def _startable(self, work: _Work, most: int) -> int:
        """Returns how many of a cell's next runs have the checkpoints that they start from, up to `most`."""
        cell, runs = work.cell, work.left[0].runs[:most]
        if not cell.parent:
            return len(runs)
        held = self._work[cell.parent].held
        lacking = (at for at, k in enumerate(runs) if not all(run in held for run in sources(cell.partners, k)))
        return next(lacking, len(runs))

    def _size(self, work: _Work) -> int:
        cell, program, slots = work.cell, program_of(work.cell), self._slots()
        run_bytes = 8 * cell.scenario.experiment.points * (len(program.world.columns) + program.log.width)
        if work.followers or cell.parent:
            run_bytes += checkpoint_bytes(cell)
        speed = self._effort / max(self._clock() - self._began, 1e-6) / slots
        timely, fair = int(speed * self._batch_seconds() / _effort(cell)), self.left // (AHEAD * slots)
        return max(1, min(timely, fair, MOST_BYTES // run_bytes, MOST_RUNS))


def _work_for(wanted: Iterable[tuple[Cell, range]]) -> dict[Cell, _Work]:
    """Adds the runs of earlier phases that the wanted ones start from. Each phase comes before its followers."""
    asked: dict[Cell, list[range]] = {}
    for cell, runs in wanted:
        if runs:
            for phase in cell.line:
                asked.setdefault(phase, [])
            asked[cell].append(runs)
    work = {cell: _Work(cell, []) for cell in asked}
    needed = defaultdict[Cell, list[range]](list)
    for cell in reversed(asked):
        own = sorted(asked[cell], key=lambda runs: runs.start)
        extra = [Batch(cell, runs, wanted=False) for runs in _without(needed[cell], own)]
        work[cell].left = sorted([*(Batch(cell, runs) for runs in own), *extra], key=lambda batch: batch.runs.start)
        if cell.parent:
            needed[cell.parent] += [sources_of_all(cell.partners, batch.runs) for batch in work[cell].left]
            work[cell.parent].followers.insert(0, work[cell])
    return work


def _without(needed: list[range], covered: list[range]) -> Iterator[range]:
    """Yields the needed runs that are not covered, each once."""
    reached = 0
    for runs in sorted(needed, key=lambda runs: runs.start):
        for gap in gaps(covered, runs.stop):
            if overlap := range(max(gap.start, runs.start, reached), min(gap.stop, runs.stop)):
                yield overlap
        reached = max(reached, runs.stop)


def gaps(done: Iterable[range], runs: int) -> Iterator[range]:
    """Yields the runs below `runs` that are not among those `done`, which are in order."""
    reached = 0
    for each in (*done, range(runs, runs)):
        if each.start > reached:
            yield range(reached, each.start)
        reached = each.stop


def _share_done(work: _Work) -> float:
    return work.left[0].runs.start / work.left[-1].runs.stop


def _effort(cell: Cell) -> int:
    """Returns roughly how a run's time compares with that of another cell."""
    return cell.scenario.experiment.trials * cell.scenario.members
