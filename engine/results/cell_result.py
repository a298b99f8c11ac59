"""What the runs of one cell found."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import numpy as np
from attrs import define, field
from numpy.typing import NDArray

from ..contracts.metric import Floats, WindowMetric
from ..errors import suggest
from ..running.runs import Runs
from ..running.saved_tables import ancestors_in
from ..running.windows import WINDOW_NEEDED, window_ends
from ..scenario.layers import Document
from ..scenario.model import Experiment
from ..scenario.phases import PHASE
from ..scenario.study import Cell, label
from .documents import document_of, plain
from .summary import Summary
from .units import Units

MOST_WITHHELD = 0.05
"""If more than this share of a cell's runs withhold a figure, the cell gives none. The rest would be no fair sample,
since it is the most varied runs whose windows are too sparse."""


@define(eq=False)
class CellResult:
    condition: str | None
    settings: dict[str, Any]
    finished: Runs = field(factory=Runs.joined, repr=False)
    document: Document = field(factory=dict, repr=False)
    """Its scenario as plain data, with every overlay applied and `[experiment]` worked out.

    `replication.ancestors` is added if its runs start from saved tables: see `ancestors`. If it has a phase, the table
    `phase` has that phase's `name`, the document of the phase that it comes `after`, and its `partners`.
    """
    windows: dict[str, int] = field(factory=dict, repr=False)
    """How many reported trials make a window, for each metric that has them."""
    stated: frozenset[str] = field(default=frozenset(), repr=False, init=False)
    """The metrics of all the cells of its results, to tell one that this cell lacks from one that is misspelt."""

    @classmethod
    def of(cls, cell: Cell, parts: Sequence[Runs] = ()) -> "CellResult":
        document = document_of(cell)
        if path := cell.scenario.experiment.start_from:
            stated = document.get("replication")
            document["replication"] = (stated if isinstance(stated, dict) else {}) | {"ancestors": ancestors_in(path)}
        metrics = cell.scenario.metrics
        windows = {name: metric.window for name, metric in metrics.items() if isinstance(metric, WindowMetric)}
        return cls(cell.condition, plain(cell.settings), Runs.joined(parts), document, windows)

    @property
    def label(self) -> str:
        return label(self.condition, self.settings)

    @property
    def phase(self) -> str | None:
        """The name of its phase, which is in `settings` too, or None if its scenario has no phases."""
        return str(self.settings[PHASE]) if "phase" in self.document else None

    @property
    def swept(self) -> dict[str, Any]:
        """Its settings without its phase."""
        return {key: value for key, value in self.settings.items() if key != PHASE or self.phase is None}

    @property
    def line(self) -> list[Document]:
        """The documents of the phases that lead up to it, from the first, and then its own."""
        documents = [self.document]
        while earlier := documents[0].get("phase", {}).get("after"):
            documents.insert(0, earlier)
        return documents

    @property
    def experiment(self) -> Experiment:
        return Experiment(**self.document["experiment"])

    @property
    def runs(self) -> int:
        return len(self.finished)

    @property
    def numbers(self) -> NDArray[np.int64]:
        """The number of each run: 0, 1, 2 and so on, unless a shard was lost. Equal numbers are paired across cells."""
        return self.finished.numbers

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
        """Returns the units of the runs with these numbers. If their ancestors were not recorded, all may share one."""
        if self.ancestors is None:
            return numbers
        return np.take(np.array(self.ancestors or [0], np.int64), numbers % len(self.ancestors or [0]))

    @property
    def metrics(self) -> list[str]:
        return [metric for metric in self.finished.final if not metric.endswith(WINDOW_NEEDED)]

    def final(self, metric: str) -> Floats:
        """Returns a metric's final value in each run. It is NaN for a run, or a whole cell, that did not measure it."""
        if self.stated and self.stated.isdisjoint((metric, metric.partition(".")[0])):
            raise KeyError(f'unknown metric "{metric}".{suggest(metric, self.stated)}')
        return self.finished.final_of(metric).copy()

    def curves(self, metric: str) -> Floats:
        """Returns a metric's curves, as `[run, point]`."""
        if metric not in self.metrics:
            raise KeyError(f'unknown metric "{metric}".{suggest(metric, self.metrics)}')
        return self.finished.read_curves(metric)

    def trials(self, metric: str) -> NDArray[np.int64]:
        """Returns how many trials, of both kinds, were over at each point of a curve."""
        experiment = self.experiment
        window = next((size for name, size in self.windows.items() if f"{metric}.".startswith(f"{name}.")), None)
        if window:
            reported = np.array(window_ends(experiment.reported, window), np.int64)
        else:
            reported = np.minimum(np.arange(1, experiment.points + 1) * experiment.record, experiment.reported)
        return reported * (experiment.evaluate_every or 1)

    def window_needed(self, metric: str, *, curves: bool = False) -> Floats:
        """Returns the window that would do where a figure was withheld, and else 0: by run, or by run and point."""
        name = metric + WINDOW_NEEDED
        if not curves:
            return np.nan_to_num(self.finished.final_of(name))
        if name in self.finished.final:
            return np.nan_to_num(self.finished.read_curves(name))
        return np.zeros((self.runs, 1))

    def withheld(self, metric: str, *, curves: bool = False) -> NDArray[np.bool_]:
        """Returns whether too many runs withheld the final figure, or each point, for the cell to give one."""
        return np.asarray((self.window_needed(metric, curves=curves) > 0).sum(axis=0) > MOST_WITHHELD * self.runs)

    def usable_final(self, metric: str) -> Floats:
        """Returns `final` as statistics may use it: all NaN if the cell's figure is withheld."""
        return np.where(self.withheld(metric), np.nan, self.final(metric))

    def usable_curves(self, metric: str) -> Floats:
        """Returns `curves` as statistics may use them: all NaN at each point where the figure is withheld."""
        curves, withheld = self.curves(metric), self.withheld(metric, curves=True)
        return np.where(withheld, np.nan, curves) if withheld.any() else curves

    def summary(self, metric: str) -> Summary:
        return Summary.of(self.usable_final(metric), None if self.ancestors is None else self.units)

    @property
    def digest(self) -> bytes:
        return sha256(self.finished.digests).digest()
