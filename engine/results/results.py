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
from ..running.runs import Records
from .documents import document_of, plain, windows_of
from .notes import notes_on
from ..running.run import Record
from .summary import Summary
from .units import Units
from ..running.windows import WINDOW_NEEDED, window_ends

if TYPE_CHECKING:
    import pyarrow

__all__ = ["CellResult", "Results", "Summary"]

MOST_WITHHELD = 0.05
"""If more than this share of a cell's runs withhold a figure, the cell gives none. The rest would be no fair sample,
since it is the most varied runs whose windows are too sparse."""


def _records(records: Iterable[Record]) -> Records:
    """Type checkers understand a converter only if it is a plain function."""
    return Records.of(records)


@define(eq=False)
class CellResult:
    condition: str | None
    settings: dict[str, Any]
    records: Records = field(factory=Records, converter=_records, repr=False)
    document: Document = field(factory=dict, repr=False)
    """Its scenario as plain data, with every overlay applied and `[experiment]` worked out.

    `replication.ancestors` is added if its runs start from saved tables: see `ancestors`.
    """
    windows: dict[str, int] = field(factory=dict, repr=False)
    """How many reported trials make a window, for each metric that has them."""
    stated: frozenset[str] = field(default=frozenset(), repr=False, init=False)
    """The metrics of all the cells of its results, to tell one that this cell lacks from one that is misspelt."""

    @classmethod
    def of(cls, cell: Cell, records: Iterable[Record] = ()) -> "CellResult":
        document = document_of(cell)
        if path := cell.scenario.experiment.start_from:
            from ..running.checkpoints import ancestors_in  # few experiments need it, and it is slow to import

            stated = document.get("replication")
            document["replication"] = (stated if isinstance(stated, dict) else {}) | {"ancestors": ancestors_in(path)}
        return cls(cell.condition, plain(cell.settings), records, document, windows_of(cell))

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
    def ancestors(self) -> list[int] | None:
        """The runs that its own descend from, in turn. None if they start afresh; empty if it was not recorded."""
        if not self.document.get("experiment", {}).get("start_from"):
            return None
        match self.document.get("replication"):
            case {"ancestors": list(recorded)} if all(type(run) is int and 0 <= run < 2**63 for run in recorded):
                return recorded
        return []

    @property
    def units(self) -> Units:
        """The unit of analysis of each run. Runs are independent only if their units differ."""
        return self.units_of(self.numbers)

    def units_of(self, numbers: NDArray[np.int64]) -> Units:
        """The units of the runs with these numbers. If their ancestors were not recorded, all may share one."""
        if self.ancestors is None:
            return numbers
        return np.take(np.array(self.ancestors or [0], np.int64), numbers % len(self.ancestors or [0]))

    @property
    def metrics(self) -> list[str]:
        return [metric for metric in self.records.metrics if not metric.endswith(WINDOW_NEEDED)]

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

    def window_needed(self, metric: str, *, curves: bool = False) -> Floats:
        """For each run, or each run and point: the window that would do where the figure was withheld, and else 0."""
        name = metric + WINDOW_NEEDED
        if not curves:
            return np.nan_to_num(self.records.final(name))
        if any(name in block.final for block in self.records.blocks):
            return np.nan_to_num(self.records.curves(name))
        return np.zeros((self.runs, 1))

    def withheld(self, metric: str, *, curves: bool = False) -> NDArray[np.bool_]:
        """Whether too many runs withheld the final figure, or each point of the curve, for the cell to give one."""
        return np.asarray((self.window_needed(metric, curves=curves) > 0).sum(axis=0) > MOST_WITHHELD * self.runs)

    def usable_final(self, metric: str) -> Floats:
        """`final`, as statistics may use it: all NaN if the cell's figure is withheld."""
        return np.where(self.withheld(metric), np.nan, self.final(metric))

    def usable_curves(self, metric: str) -> Floats:
        """`curves`, as statistics may use them: all NaN at each point where the cell's figure is withheld."""
        curves, withheld = self.curves(metric), self.withheld(metric, curves=True)
        return np.where(withheld, np.nan, curves) if withheld.any() else curves

    def summary(self, metric: str) -> Summary:
        return Summary.of(self.usable_final(metric), None if self.ancestors is None else self.units)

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

    def notes(self, metrics: Iterable[str] | None = None, *, curves: bool = False) -> list[str]:
        """Why figures or intervals are missing, or rest on fewer runs than there are. `curves` covers every point."""
        if metrics is None:
            metrics = sorted({metric for cell in self.cells for metric in cell.metrics})
        return notes_on(self.cells, metrics, curves=curves)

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
        found = {"digest": self.digest, "agent_steps": self.agent_steps, "seconds": self.seconds, "cells": cells}
        notes = self.notes()
        return found | {"notes": notes} if notes else found

    def to_arrow(self, table: str = "final") -> "pyarrow.Table":
        """A tidy table: `final` has a row for each run and metric, `curves` for each point, `summary` for each cell."""
        from .tables import whole

        return whole(self, table)


class Place(str):
    """Which cell of an experiment something is, as JSON. Two are equal if their values are, so 0 equals 0.0.

    The text keeps each number as it was written, because digests and the names of shards are made from it.
    """

    meaning: str

    def __eq__(self, other: object) -> bool:
        return self.meaning == other.meaning if isinstance(other, Place) else NotImplemented

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.meaning)


def place(condition: str | None, settings: dict[str, Any]) -> Place:
    """Which cell of an experiment this is, whatever the order of its keys and the spelling of its numbers."""
    found = Place(json.dumps([condition, plain(settings)], sort_keys=True))
    found.meaning = _meaning([condition, settings])
    return found


def _meaning(value: Any) -> str:
    """A text that is the same for equal values, however their numbers are spelt. `true` is not the number 1."""

    def whole_if_it_can_be(text: str) -> float:
        return int(float(text)) if float(text).is_integer() else float(text)

    text = json.dumps(plain(value.tolist() if isinstance(value, np.ndarray) else value))
    return json.dumps(json.loads(text, parse_float=whole_if_it_can_be), sort_keys=True)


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
        found = [cell for cell in found if key in cell.settings and _meaning(cell.settings[key]) == _meaning(value)]
        if not found:
            raise InputError(f"the results have no cell with {key}={value}. They have {_some(map(str, values))}.")
    return found


def _some(texts: Iterable[str]) -> str:
    different = list(dict.fromkeys(texts))
    return ", ".join([*different[:8], "…"] if len(different) > 8 else different)
