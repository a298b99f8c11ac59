"""The ways from one cell of a study to another: to other conditions in the same phase, and to other phases."""

from bisect import bisect_left
from collections.abc import Sequence

from coordtui.engine import Cell
from coordtui.engine.scenario import sources


class Phases:
    """A study's cells, grouped by condition and point of the sweep. Without phases, each group has one cell."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self._groups: dict[Cell, list[Cell]] = {}
        for cell in cells:
            self._groups.setdefault(cell.line[0], []).append(cell)
        self._firsts = list(self._groups)
        self._positions = {first: position for position, first in enumerate(self._firsts)}

    def __len__(self) -> int:
        return len(self._firsts)

    def position(self, cell: Cell) -> int:
        """Returns which group a cell is in, from 0."""
        return self._positions[cell.line[0]]

    def cell(self, position: int, phase: str | None) -> Cell:
        """Returns a group's cell in a phase, or its first if it lacks that phase. Positions wrap round."""
        group = self._groups[self._firsts[position % len(self)]]
        return next((cell for cell in group if cell.phase == phase), group[0])

    def beside(self, cell: Cell) -> list[Cell]:
        """Returns all the phases of a cell's group, in order."""
        return self._groups[cell.line[0]]

    def after(self, cell: Cell) -> Cell | None:
        """Returns the first phase that follows a cell's, if any does."""
        return next((other for other in self.beside(cell) if cell in other.line[:-1]), None)

    def line_through(self, cell: Cell) -> list[Cell]:
        """Returns the phases before a cell's, its own, and those that a run goes on into."""
        while following := self.after(cell):
            cell = following
        return [phase for phase in cell.line if phase in self.beside(cell)]


def same_run(number: int, cell: Cell, other: Cell) -> int:
    """Returns the run of another cell that matches a run of this one: it has the same first phase's number."""
    if [phase.partners for phase in cell.line if phase.partners] == [p.partners for p in other.line if p.partners]:
        return number
    first = cell.first_run(number)
    if not any(phase.partners == "others" for phase in other.line):
        return first
    runs = range(other.scenario.experiment.runs)
    start = bisect_left(runs, first, key=lambda run: max(sources("others", run)))
    return next((run for run in runs[start : start + 2] if other.first_run(run) == first), 0)
