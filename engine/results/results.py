"""What an experiment found. Fresh results and stored results are the same classes, and behave alike."""

import math
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import attrs
from attrs import define, field

from ..scenario.metadata import Metadata
from ..scenario.resolved import STANDARD_METRICS
from ..scenario.study import of_phases
from .cell_result import CellResult
from .notes import notes_on
from .places import chosen, place, some_of

if TYPE_CHECKING:
    import pyarrow


@define(eq=False)
class Results:
    cells: list[CellResult]
    seconds: float = 0.0
    """Without compiling, and without the runs that were stored already."""
    title: str = ""
    versions: dict[str, str] = field(factory=dict, repr=False)
    """Of the product and the plugins that made stored results."""
    reused: int = 0
    """How many of the runs were stored already."""

    def __attrs_post_init__(self) -> None:
        names = {name for cell in self.cells for name in cell.document.get("metrics") or ()}
        names |= {metric.partition(".")[0] for cell in self.cells for metric in cell.metrics}
        stated = frozenset({*STANDARD_METRICS, *names}).union(*{cell.stated for cell in self.cells})
        for cell in self.cells:
            cell.stated = stated

    @property
    def description(self) -> str:
        return str(self.cells[0].document.get("description") or "") if self.cells else ""

    @property
    def metadata(self) -> Metadata:
        """The labels and descriptions of all its cells together."""
        distinct = {id(cell.document.get("metadata")): cell for cell in self.cells}  # most cells share one table
        return Metadata.joined(cell.metadata for cell in distinct.values())

    @property
    def agent_steps(self) -> int:
        return sum(int(cell.finished.agent_steps.sum()) for cell in self.cells)

    @property
    def digest(self) -> str:
        """A hash of the recorded numbers alone, whatever the order of the conditions."""
        ordered = sorted(self.cells, key=lambda cell: place(cell.condition, cell.settings))
        return sha256(b"".join(cell.digest for cell in ordered)).hexdigest()[:32]

    def __getitem__(self, name: str | None) -> CellResult:
        """Returns the cell with this label, or the one cell of this condition."""
        found = [cell for cell in self.cells if cell.label == name] or [c for c in self.cells if c.condition == name]
        if len(found) != 1:
            labels = some_of(repr(cell.label) for cell in found or self.cells)
            raise KeyError(f"{len(found)} cells have the condition {name!r}: choose from .cells, or by label: {labels}")
        return found[0]

    def __iter__(self) -> Iterator[CellResult]:
        return iter(self.cells)

    def where(self, conditions: Iterable[str] = (), set: Mapping[str, Any] | None = None) -> "Results":
        """Returns results with only the cells of these conditions, at these values of swept keys."""
        return attrs.evolve(self, cells=chosen(self.cells, conditions, set or {}))

    def only_phases(self, phases: Iterable[str]) -> "Results":
        """Returns results with the cells of these phases, or with all if none is named."""
        return attrs.evolve(self, cells=list(of_phases(self.cells, phases)))

    def notes(self, metrics: Iterable[str] | None = None, *, curves: bool = False) -> list[str]:
        """Returns why figures or intervals are missing, or rest on fewer runs. `curves` covers every point."""
        if metrics is None:
            metrics = sorted({metric for cell in self.cells for metric in cell.metrics})
        return notes_on(self.cells, metrics, curves=curves)

    def as_json(self) -> dict[str, Any]:
        def summary(cell: CellResult, metric: str) -> dict[str, float | None]:
            return {key: x if math.isfinite(x) else None for key, x in attrs.asdict(cell.summary(metric)).items()}

        cells = [
            {
                "condition": cell.condition,
                "settings": cell.swept,
                "phase": cell.phase,
                "runs": cell.runs,
                "metrics": {metric: summary(cell, metric) for metric in cell.metrics},
                **({} if cell.end_times is None else {"time_to_end": cell.time_to_end().as_json()}),
            }
            for cell in self.cells
        ]
        found = {"digest": self.digest, "agent_steps": self.agent_steps, "seconds": self.seconds, "cells": cells}
        notes = self.notes()
        return found | {"notes": notes} if notes else found

    def to_arrow(self, table: str = "final") -> "pyarrow.Table":
        """Returns a tidy table. For each metric, `final` has a row per run, `curves` per point, `summary` per cell."""
        from .tables import full_table  # PyArrow is slow to import

        return full_table(self.cells, table)
