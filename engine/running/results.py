"""What an experiment found. Fresh results and stored results are the same classes, and behave alike."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import attrs
import numpy as np
from attrs import define, field
from numpy.typing import NDArray

from ..contracts.metric import Floats
from ..errors import InputError, suggest
from ..scenario.layers import Document
from ..scenario.model import Experiment
from ..scenario.resolve import STANDARD_METRICS
from ..scenario.study import Cell, label
from ..storage.blocks import Records
from ..storage.documents import document_of, plain, windows_of
from .run import Record
from .summary import Summary
from .windows import window_ends

if TYPE_CHECKING:
    import pyarrow

__all__ = ["CellResult", "Results", "Summary"]


def _records(records: Iterable[Record]) -> Records:
    """Type checkers understand a converter only if it is a plain function."""
    return Records.of(records)


@define(eq=False)
class CellResult:
    condition: str | None
    settings: dict[str, Any]
    records: Records = field(factory=Records, converter=_records, repr=False)
    document: Document = field(factory=dict, repr=False)
    """Its scenario as plain data, with every overlay applied and `[experiment]` worked out."""
    windows: dict[str, int] = field(factory=dict, repr=False)
    """How many reported trials make a window, for each metric that has them."""
    stated: frozenset[str] = field(default=frozenset(), repr=False, init=False)
    """The metrics of all the cells of its results, to tell one that this cell lacks from one that is misspelt."""

    @classmethod
    def of(cls, cell: Cell, records: Iterable[Record] = ()) -> "CellResult":
        return cls(cell.condition, plain(cell.settings), records, document_of(cell), windows_of(cell))

    @property
    def label(self) -> str:
        return label(self.condition, self.settings)

    @property
    def experiment(self) -> Experiment:
        return Experiment(**self.document["experiment"])

    @property
    def runs(self) -> int:
        return len(self.records)

    @property
    def numbers(self) -> NDArray[np.int64]:
        """The number of each run: 0, 1, 2 and so on, unless a shard was lost. Equal numbers are paired across cells."""
        return np.fromiter((run for block in self.records.blocks for run in block.runs), np.int64, self.runs)

    @property
    def metrics(self) -> list[str]:
        return self.records.metrics

    def final(self, metric: str) -> Floats:
        """One number for each run. It is NaN for a run, or a whole cell, that did not measure it."""
        if self.stated and self.stated.isdisjoint((metric, metric.partition(".")[0])):
            raise KeyError(f'unknown metric "{metric}".{suggest(metric, self.stated)}')
        return self.records.final(metric)

    def curves(self, metric: str) -> Floats:
        """`[run, point]`."""
        if metric not in self.metrics:
            raise KeyError(f'unknown metric "{metric}".{suggest(metric, self.metrics)}')
        return self.records.curves(metric)

    def trials(self, metric: str) -> NDArray[np.int64]:
        """How many trials, of both kinds, were over at each point of a curve."""
        experiment = self.experiment
        window = next((size for name, size in self.windows.items() if f"{metric}.".startswith(f"{name}.")), None)
        if window:
            reported = np.array(window_ends(experiment.reported, window), np.int64)
        else:
            reported = np.minimum(np.arange(1, experiment.points + 1) * experiment.record, experiment.reported)
        return reported * (experiment.evaluate_every or 1)

    def summary(self, metric: str) -> Summary:
        return Summary.of(self.final(metric))

    @property
    def digest(self) -> bytes:
        return sha256(b"".join(block.digests for block in self.records.blocks)).digest()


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
    def agent_steps(self) -> int:
        return sum(int(block.agent_steps.sum()) for cell in self.cells for block in cell.records.blocks)

    @property
    def digest(self) -> str:
        """A hash of the recorded numbers alone, whatever the order of the conditions."""
        ordered = sorted(self.cells, key=lambda cell: place(cell.condition, cell.settings))
        return sha256(b"".join(cell.digest for cell in ordered)).hexdigest()[:32]

    def __getitem__(self, name: str | None) -> CellResult:
        """The cell with this label, or the one cell of this condition."""
        found = [cell for cell in self.cells if cell.label == name] or [c for c in self.cells if c.condition == name]
        if len(found) != 1:
            labels = _some(repr(cell.label) for cell in found or self.cells)
            raise KeyError(f"{len(found)} cells have the condition {name!r}: choose from .cells, or by label: {labels}")
        return found[0]

    def __iter__(self) -> Iterator[CellResult]:
        return iter(self.cells)

    def where(self, conditions: Iterable[str] = (), set: Mapping[str, Any] | None = None) -> "Results":
        """Only the cells of these conditions, at these values of swept keys."""
        return attrs.evolve(self, cells=chosen(self.cells, conditions, set or {}))

    def as_json(self) -> dict[str, Any]:
        def summary(cell: CellResult, metric: str) -> dict[str, float | None]:
            return {key: x if math.isfinite(x) else None for key, x in attrs.asdict(cell.summary(metric)).items()}

        cells = [
            {
                "condition": cell.condition,
                "settings": cell.settings,
                "runs": cell.runs,
                "metrics": {metric: summary(cell, metric) for metric in cell.metrics},
            }
            for cell in self.cells
        ]
        return {"digest": self.digest, "agent_steps": self.agent_steps, "seconds": self.seconds, "cells": cells}

    def to_arrow(self, table: str = "final") -> "pyarrow.Table":
        """A tidy table: `final` has a row for each run and metric, `curves` for each point, `summary` for each cell."""
        from ..storage.tables import whole

        return whole(self, table)


def place(condition: str | None, settings: dict[str, Any]) -> str:
    """Which cell of an experiment this is, whatever the order of its keys."""
    return json.dumps([condition, plain(settings)], sort_keys=True)


class _Placed(Protocol):
    @property
    def condition(self) -> str | None: ...
    @property
    def settings(self) -> dict[str, Any]: ...


_C = TypeVar("_C", bound=_Placed)


def chosen(cells: Sequence[_C], conditions: Iterable[str], settings: Mapping[str, Any]) -> list[_C]:
    """Those of any of these conditions that have all of these settings. There is at least one."""
    wanted = [conditions] if isinstance(conditions, str) else list(conditions)
    known = {cell.condition for cell in cells if cell.condition}
    for name in wanted:
        if name not in known:
            raise InputError(f'the results have no condition "{name}".{suggest(name, known)}')
    found = [cell for cell in cells if not wanted or cell.condition in wanted]
    for key, value in settings.items():
        values = [cell.settings[key] for cell in found if key in cell.settings]
        if not values:
            swept = _some(name for cell in found for name in cell.settings) or "nothing"
            raise InputError(f"{key} cannot be set: in results, a setting only chooses cells, and these sweep {swept}.")
        found = [cell for cell in found if key in cell.settings and cell.settings[key] == plain(value)]
        if not found:
            raise InputError(f"the results have no cell with {key}={value}. They have {_some(map(str, values))}.")
    return found


def _some(texts: Iterable[str]) -> str:
    different = list(dict.fromkeys(texts))
    return ", ".join(different[:8] + ["…"] * (len(different) > 8))
