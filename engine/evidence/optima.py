"""The optimum of each cell of some results, for the line on a figure."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic

from ..errors import InputError
from ..exact.reference import Reference, reference
from ..running.results import CellResult, place
from ..scenario.layers import Document, Source
from ..scenario.study import Cell
from ..storage import manifest
from ..storage.fingerprints import Fingerprints
from ..storage.identity import identity
from ..storage.recalling import rebuilt

SECONDS = 4.0
"""For all the cells together."""


class Optima:
    """A result's scenario is rebuilt from its document, unless its cell is among those given."""

    def __init__(self, cells: Iterable[Cell] = ()) -> None:
        self._cells = {place(cell.condition, cell.settings): cell for cell in cells}
        self._spent = 0.0
        self.found: dict[CellResult, Reference | None] = {}

    def __call__(self, result: CellResult) -> Reference | None:
        if result not in self.found and self._spent < SECONDS:
            began, cell = monotonic(), self._cells.get(place(result.condition, result.settings))
            if not (cell or result.document.get("environment")):  # an environment may read a file that has changed
                cell = _rebuilt(result.document, Path())
            self.found[result] = reference(cell, min(1.0, SECONDS - self._spent)) if cell else None
            self._spent += monotonic() - began
        return self.found.get(result)


def stored_cells(folder: Path, most: int = 24) -> Iterator[Cell]:
    """Those with an environment, if what it reads is here or beside the folder, and is just as it was."""
    hashes = Fingerprints()
    for entry in [entry for entry in manifest.read(folder).cells if entry.scenario.get("environment")][:most]:
        for beside in dict.fromkeys([Path.cwd(), folder.resolve().parent]):
            cell = _rebuilt(entry.scenario, beside)
            if cell and identity(cell, hashes)["scenario"] == entry.identity.get("scenario"):
                yield Cell(entry.condition, entry.settings, cell.scenario, cell.layers)
                break


def _rebuilt(document: Document, folder: Path) -> Cell | None:
    with suppress(InputError):  # such as a plugin that is not installed here
        return rebuilt(document, Source("the results", folder=folder))
    return None
