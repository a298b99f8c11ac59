"""What the runs of one cell found."""

from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from attrs import define, field
from numpy.typing import NDArray

from ..contracts.metric import Floats, WindowMetric
from ..errors import InputError, suggest
from ..running.runs import Runs
from ..running.saved_tables import ancestors_in
from ..running.windows import WINDOW_NEEDED, window_ends
from ..scenario.layers import Document
from ..scenario.metadata import Metadata
from ..scenario.model import Experiment
from ..scenario.phases import PHASE
from ..scenario.resolved import ENDING_METRICS
from ..scenario.study import Cell, label
from .documents import SharedTables, document_of, plain
from .estimates import iqm_of, share_of, within_cuts
from .summary import Estimate, Summary
from .units import Units
from .waiting import Waiting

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
    `phase` has its `name` and `title`, the document of the phase that it comes `after`, and its `partners`. The table
    `metadata` has the labels and descriptions.
    """
    windows: dict[str, int] = field(factory=dict, repr=False)
    """How many reported trials make a window, for each metric that has them."""
    stated: frozenset[str] = field(default=frozenset(), repr=False, init=False)
    """The metrics of all the cells of its results, to tell one that this cell lacks from one that is misspelt."""

    @classmethod
    def of(cls, cell: Cell, parts: Sequence[Runs] = (), shared: SharedTables | None = None) -> "CellResult":
        document = document_of(cell, shared)
        if cell.metadata.stated:
            document["metadata"] = cell.metadata.document
        if path := cell.line[0].scenario.experiment.start_from:
            stated = document.get("replication")
            document["replication"] = (stated if isinstance(stated, dict) else {}) | {"ancestors": ancestors_in(path)}
        metrics = cell.scenario.metrics
        windows = {name: metric.window for name, metric in metrics.items() if isinstance(metric, WindowMetric)}
        return cls(cell.condition, plain(cell.settings), Runs.joined(parts), document, windows)

    @property
    def label(self) -> str:
        return label(self.condition, self.settings)

    @cached_property
    def metadata(self) -> Metadata:
        """The labels and descriptions of its scenario."""
        return Metadata.from_document(self.document.get("metadata"))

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
    def ancestors(self) -> list[int] | list[list[int]] | None:
        """The runs that its own descend from, in turn. None if they start afresh; empty if it was not recorded.

        Each is a list, if the saved runs had partners from other runs.
        """
        if not self.line[0].get("experiment", {}).get("start_from"):
            return None
        match self.document.get("replication"):
            case {"ancestors": list(recorded)} if _are_runs(recorded):
                return recorded
            case {"ancestors": [list(first), *_] as rows} if first and all(
                _are_runs(row) and len(row) == len(first) for row in rows
            ):
                return list(rows)
        return []

    @property
    def partners(self) -> list[str]:
        """Each change of partners in its line of phases, in order: "next" or "others"."""
        return [partners for document in self.line if (partners := document.get("phase", {}).get("partners"))]

    @property
    def pairs(self) -> NDArray[np.int64]:
        """`[run, 2]`: the run that each goes on from, and the run that gave it its partner.

        Both are runs of the phase before the latest change of partners. Without such a change, both are the run itself.
        """
        return _pairs(self.partners[-1] if self.partners else None, self.numbers)

    @property
    def independent(self) -> bool:
        """Whether its runs can share nothing: they start from no saved tables, and have no partners from other runs."""
        return self.ancestors is None and not self.partners

    @property
    def units(self) -> Units:
        """The unit of analysis of each run, or with partners from other runs, its ancestors. See `units.py`."""
        return self.units_of(self.numbers)

    def units_of(self, numbers: NDArray[np.int64]) -> Units:
        """Returns the units of the runs with these numbers. If their ancestors were not recorded, all may share one."""
        if "others" in self.partners:
            numbers = _pairs("others", numbers)
        elif self.partners:
            numbers = numbers[:, None] + np.arange(len(self.partners) + 1)
        if self.ancestors is None:
            return numbers
        ancestors = np.array(self.ancestors or [0], np.int64)
        units = ancestors[numbers % len(ancestors)]
        return np.concatenate(units.swapaxes(0, 1), axis=1) if units.ndim > 2 else units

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
            reported = np.arange(experiment.record, (experiment.points + 1) * experiment.record, experiment.record)
            reported[-1:] = experiment.reported
        reported *= experiment.evaluate_every or 1
        return reported

    def window_needed(self, metric: str, *, curves: bool = False) -> Floats:
        """Returns the window that would do where a figure was withheld, and else 0: by run, or by run and point."""
        name = metric + WINDOW_NEEDED
        if name not in self.finished.final:
            return np.zeros((self.runs, 1) if curves else self.runs)
        return np.nan_to_num(self.finished.read_curves(name) if curves else self.finished.final[name])

    def withheld(self, metric: str, *, curves: bool = False) -> NDArray[np.bool_]:
        """Returns whether too many runs withheld the final figure, or each point, for the cell to give one."""
        return np.asarray((self.window_needed(metric, curves=curves) > 0).sum(axis=0) > MOST_WITHHELD * self.runs)

    def usable_final(self, metric: str) -> Floats:
        """Returns `final` as statistics may use it: all NaN if the cell's figure is withheld."""
        if metric + WINDOW_NEEDED not in self.finished.final:
            return self.final(metric)
        return np.where(self.withheld(metric), np.nan, self.final(metric))

    def usable_curves(self, metric: str) -> Floats:
        """Returns `curves` as statistics may use them: all NaN at each point where the figure is withheld."""
        curves, withheld = self.curves(metric), self.withheld(metric, curves=True)
        return np.where(withheld, np.nan, curves) if withheld.any() else curves

    def summary(self, metric: str) -> Summary:
        return Summary.of(self.usable_final(metric), None if self.independent else self.units)

    def share(self, metric: str, *, above: float | None = None, below: float | None = None) -> Estimate:
        """Returns the share of runs whose final value is strictly above a cut, below one, or between two."""
        if above is None and below is None:
            raise InputError("a share needs a cut: give above, below or both.")
        return share_of(within_cuts(self.usable_final(metric), above, below), units=self.units)

    def iqm(self, metric: str) -> Estimate:
        """Returns the interquartile mean of the final values, with a bootstrap interval."""
        return iqm_of(self.usable_final(metric), units=self.units)

    @property
    def end_times(self) -> Floats | None:
        """The trials after which `until` ended each run, or infinity if it never did. None without `until`."""
        stated = self.document.get("metrics") or {}
        if any(name not in self.finished.final or stated.get(name) for name in ENDING_METRICS):
            return None
        return np.where(self.final("ended") == 0, np.inf, self.final("trials_played"))

    def time_to_end(self) -> Waiting:
        """Returns how many runs `until` ended, and how soon. Those that it did not end count as later than the rest."""
        if (times := self.end_times) is None:
            raise InputError("these runs have no time to end, since their experiment has no `until`.")
        return Waiting.of(times, self.experiment.trials, self.units)

    @property
    def digest(self) -> bytes:
        return sha256(self.finished.digests).digest()


def _are_runs(numbers: Any) -> bool:
    return isinstance(numbers, list) and all(type(run) is int and 0 <= run < 2**63 for run in numbers)


def _pairs(partners: str | None, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Returns `phases.sources` for many runs at once, as `[run, 2]`."""
    if partners != "others":
        return np.column_stack([numbers, numbers + 1 if partners else numbers])
    later = (1 + np.sqrt(1 + 4 * numbers).astype(np.int64)) // 2
    earlier, is_reversed = np.divmod(numbers - later * (later - 1), 2)
    return np.where(is_reversed[:, None], np.column_stack([later, earlier]), np.column_stack([earlier, later]))
