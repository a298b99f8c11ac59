"""Results as the Compare screen needs them, whether they are a session's or were stored."""

import os
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from coordtui.engine import Cell, CellResult, InputError, Results, shell_quote, user_path
from coordtui.plugins.storage.folder import open_results
from coordtui.plugins.storage.outputs import check_report_folder

from .curves import MOST_CURVES, Band, Series, in_order, longest_run, trials_to_show
from .editing import free_path
from .request import typed
from .session import Session


@frozen
class Sheet:
    """A sweep laid out in two directions."""

    across: str
    down: str
    columns: list[str]
    rows: list[str]
    means: dict[tuple[str, str], float]
    """By row and column."""


@frozen(eq=False)
class Findings:
    """Results, with the name under which they are exported and the commands that repeat them."""

    name: str
    results: Results
    commands: dict[str, str]
    cells: tuple[Cell, ...] = ()
    stated: list[str] = Factory(list)
    """The scenario's own metrics, in its order."""
    notices: list[str] = Factory(list)

    @classmethod
    def of(cls, session: Session) -> "Findings":
        commands = {"The experiment": session.request.command}
        return cls(session.study.name, session.experiment.results(), commands, session.study.cells, session.metrics)

    @classmethod
    def stored(cls, folder: str) -> "Findings":
        notices: list[str] = []
        path = user_path(folder)
        results = open_results(path, notify=notices.append)
        commands = {f"The {verb}": f"coordtui {verb} {shell_quote(path)}" for verb in ("report", "export")}
        stated = list(results.cells[0].document.get("metrics") or ())
        return cls(path.resolve().name, results, commands, (), stated, notices)

    @property
    def metrics(self) -> list[str]:
        return in_order((metric for cell in self.results.cells for metric in cell.metrics), self.stated)

    @property
    def trials(self) -> int:
        """The length of the longest curve that is worth showing."""
        cells = self.results.cells
        lengths = (
            trials_to_show(cell.experiment.trials, longest_run(cell.experiment, cell.finished)) for cell in cells
        )
        return max(lengths, default=1)

    def having(self, metric: str) -> list[CellResult]:
        return [cell for cell in self.results.cells if metric in cell.metrics]

    def series(self, metric: str, around: str) -> list[Series]:
        """Returns a curve for each cell: of many, for the page that holds the one with that label."""
        cells = self.having(metric)
        first = next((i for i, cell in enumerate(cells) if cell.label == around), 0) // MOST_CURVES * MOST_CURVES
        trials = self.trials
        return [
            Band(cell, metric, trials)
            .catch_up(cell.finished.parts or [cell.finished])
            .series(cell.label or self.name, style)
            for style, cell in enumerate(cells[first : first + MOST_CURVES])
        ]

    @property
    def axes(self) -> list[str]:
        """What differs from cell to cell."""
        places = [place(cell) for cell in self.results.cells]
        keys = dict.fromkeys(key for each in places for key in each)
        return [key for key in keys if len({repr(each.get(key)) for each in places}) > 1]

    def sheet(self, metric: str, turn: int) -> Sheet:
        """Returns the cells' means with one axis across, which `turn` chooses, and all the others down."""
        axes = self.axes or [""]
        across = axes[(-1 - turn) % len(axes)]
        down, means = [axis for axis in axes if axis != across], {}
        for cell in self.having(metric):
            words = {key: typed(value) for key, value in place(cell).items()}
            means[" ".join(words.get(axis, "–") for axis in down), words.get(across, "")] = cell.summary(metric).mean
        rows, columns = (list(dict.fromkeys(key[side] for key in means)) for side in (0, 1))
        return Sheet(across, ", ".join(down), columns, rows, means)

    def free_name(self, suffix: str) -> str:
        return str(free_path(Path(), self.name, suffix))

    def write_report(self, folder: Path) -> Path:
        from coordtui.tui.report.page import write_report

        check_report_folder(folder)
        return write_report(self.results, folder, cells=self.cells)

    def write_data(self, path: Path, table: str) -> Path:
        from coordtui.plugins.storage.export import write_csv

        write_csv(self.results, path, table)
        return path


def unused(name: str) -> Path:
    """Returns the path for an export. Raises `InputError` if something is there, since an export replaces nothing."""
    path = user_path(name)
    if os.path.lexists(path):
        raise InputError(f"{path} exists, so it is left as it is. Choose another name.")
    return path


def place(cell: CellResult) -> dict[str, Any]:
    """Returns a cell's value on each axis of the study."""
    return ({"condition": cell.condition} if cell.condition else {}) | cell.settings


def best_return(cell: Cell) -> tuple[str, float] | None:
    """Returns the label and value of the optimum, or of a bound on it, where that is cheap to find."""
    from coordtui.tui.optima import Optima

    found = Optima([cell])(CellResult.of(cell))
    return (found.label, found.value) if found else None
