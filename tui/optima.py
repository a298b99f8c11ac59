"""The optimum of each cell of some results, for the gap in a summary and the line on a figure."""

import json
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic

from coordtui.engine import Cell, CellResult, InputError
from coordtui.engine.results import cell_from_document, place
from coordtui.engine.scenario import Document, Source
from coordtui.plugins.enumeration.reference import Reference, reference

_NOT_THE_PROBLEM = ("learner", "metrics", "experiment", "claims", "replication", "phase", "metadata")


class Optima:
    """Looks up the optimum of results, for as many as can be solved in `seconds` altogether, and a second each.

    A result's scenario is rebuilt from its document, unless its cell is among those given.
    """

    def __init__(self, cells: Iterable[Cell] = (), seconds: float = 4.0) -> None:
        self._cells = {place(cell.condition, cell.settings): cell for cell in cells}
        self._seconds_left = seconds
        self.found: dict[str, Reference | None] = {}
        """By problem. Cells that differ only in how they learn or what they measure have the same one."""

    def __call__(self, result: CellResult) -> Reference | None:
        stated = {key: table for key, table in result.document.items() if key not in _NOT_THE_PROBLEM}
        problem = json.dumps([stated, result.experiment.max_steps], sort_keys=True)
        if problem not in self.found and self._seconds_left > 0:
            began, cell = monotonic(), self.cell_of(result)
            best = reference(cell, min(1.0, self._seconds_left)) if cell else None
            self.found[problem] = Reference(round(best.value, 12) + 0.0, best.exact) if best else None  # 0, not -1e-17
            self._seconds_left -= monotonic() - began
        return self.found.get(problem)

    def cell_of(self, result: CellResult) -> Cell | None:
        """Returns the cell behind a result, or None if it was not given and cannot be rebuilt."""
        cell = self._cells.get(place(result.condition, result.settings))
        if cell or result.document.get("environment"):  # an environment may read a file that has changed
            return cell
        return _rebuilt(result.document)


def _rebuilt(document: Document) -> Cell | None:
    with suppress(InputError):  # such as a plugin that is not installed here
        return cell_from_document(document, Source("the results"))
    return None
