"""Results as the Compare screen needs them, whether they are a session's or were stored."""

import math
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import Factory, evolve, frozen

from coordtui.engine import Cell, CellResult, InputError, Results, shell_quote, user_path
from coordtui.engine.running import number
from coordtui.plugins.storage.folder import open_results
from coordtui.plugins.storage.layout import folder_argument
from coordtui.plugins.storage.outputs import check_report_folder
from coordtui.tui.explaining.lead import main_metric, who_leads
from coordtui.tui.plots.cross_play import CrossPlay, cross_play, is_cross_play
from coordtui.tui.plots.heat_maps import SweptAxis
from coordtui.tui.plots.traces import trace_names

from .charts import chart_of, measures, name_of, phase_with
from .curves import Chart, in_order
from .editing import free_path
from .request import typed
from .session import Session

if TYPE_CHECKING:
    from coordtui.tui.optima import Optima


@frozen
class Sheet:
    """A sweep laid out in two directions."""

    across: str
    down: str
    columns: list[str]
    rows: list[str]
    means: dict[tuple[str, str], float]
    """By row and column."""
    phase: str | None = None
    """The one phase that it is of, if the phases are not an axis."""


@frozen
class Matrix:
    """One cell's cross-play, with the means of a run with its own partners and with others'."""

    name: str
    phase: str | None
    play: CrossPlay
    own: float
    others: float


@frozen(eq=False)
class Findings:
    """Results, with the name under which they are exported and the commands that repeat them."""

    name: str
    results: Results
    commands: dict[str, str]
    cells: tuple[Cell, ...] = ()
    stated: list[str] = Factory(list)
    """The metrics that come first: the scenario's own, and in stored results the main one before those."""
    notices: list[str] = Factory(list)
    key: list[str] = Factory(list)
    """If it joins two experiments, a line that says which each is."""
    changes: str = ""
    """How the experiment departs from its scenario's file, if that is known."""

    @classmethod
    def of(cls, session: Session) -> "Findings":
        commands = {"The experiment": session.request.command}
        if folder := session.experiment.store.folder:
            commands["The report on its stored results"] = f"coordtui report {folder_argument(folder)}"
        study, results = session.study, session.experiment.results()
        return cls(study.name, results, commands, study.cells, session.metrics, changes=session.request.summary)

    @classmethod
    def stored(cls, folder: str) -> "Findings":
        notices: list[str] = []
        path = user_path(folder)
        results = open_results(path, notify=notices.append)
        commands = {f"The {verb}": f"coordtui {verb} {shell_quote(path)}" for verb in ("report", "export")}
        stated = [name for cell in results.cells for name in cell.document.get("metrics") or ()]
        stated = list(dict.fromkeys(filter(None, [main_metric(results), *stated])))
        return cls(path.resolve().name, results, commands, (), stated, notices)

    @property
    def metrics(self) -> list[str]:
        """What the cells measured. A trace counts as one metric."""
        cells = self.results.cells
        traces = {name for cell in cells for name in trace_names(cell)}
        metrics = in_order((metric for cell in cells for metric in cell.metrics), self.stated, traces)
        if self.key:  # those that both experiments have come first
            metrics.sort(key=lambda metric: -len({cell.condition for cell in cells if measures(cell, metric)}))
        return metrics

    @property
    def phases(self) -> list[str]:
        return list(dict.fromkeys(cell.phase for cell in self.cells or self.results.cells if cell.phase))

    @property
    def has_cross_play(self) -> bool:
        planned = any(phase.partners == "others" for cell in self.cells for phase in cell.line)
        return planned or any(map(is_cross_play, self.results.cells))

    def having(self, metric: str) -> list[CellResult]:
        """Returns the cells that have a metric, with those of one phase together."""
        order = [None, *self.phases]
        return sorted(
            (cell for cell in self.results.cells if measures(cell, metric)), key=lambda cell: order.index(cell.phase)
        )

    def chart(self, metric: str, front: str, phase: str | None, steps: bool) -> Chart:
        chart = chart_of(self.results.cells, metric, front, phase, steps)
        named = [each if each.title else evolve(each, title=self.name, short_title=self.name) for each in chart.series]
        return evolve(chart, series=named)

    @property
    def axes(self) -> list[str]:
        """What differs from cell to cell, whether or not they have runs yet."""
        places = [place(cell) for cell in self.cells or self.results.cells]
        keys = dict.fromkeys(key for each in places for key in each)
        return [key for key in keys if len({repr(each.get(key)) for each in places}) > 1]

    @property
    def is_swept(self) -> bool:
        """Whether the cells differ in more than their condition and phase."""
        return any(axis not in ("condition", "phase") for axis in self.axes)

    def sheet(self, metric: str, turn: int, phase: str | None = None) -> Sheet:
        """Returns the cells' means with one axis across, which `turn` chooses, and all the others down.

        If there are two axes beside the phases, it is of one phase.
        """
        axes, cells = self.axes or [""], [cell for cell in self.having(metric) if metric in cell.metrics]
        phase = phase_with(cells, metric, phase) if "phase" in axes and len(axes) > 2 else None
        if phase:
            axes, cells = [axis for axis in axes if axis != "phase"], [cell for cell in cells if cell.phase == phase]
        across = axes[(-1 - turn) % len(axes)]
        down, means = [axis for axis in axes if axis != across], {}
        swept = {
            axis: SweptAxis.of(axis, [place(cell)[axis] for cell in cells if axis in place(cell)]) for axis in axes
        }
        words, ranks = {axis: _words_for(swept[axis].values) for axis in axes}, {}
        for cell in cells:
            own = {axis: value for axis, value in place(cell).items() if axis in axes}
            row = " ".join(words[axis][typed(own[axis])] if axis in own else "–" for axis in down)
            ranks[row] = [swept[axis].position(own[axis]) if axis in own else -1 for axis in down]
            means[row, words[across][typed(own[across])] if across in own else ""] = cell.summary(metric).mean
        columns = list(dict.fromkeys([*words[across].values(), *(column for _, column in means)]))
        return Sheet(across, ", ".join(down), columns, sorted(ranks, key=ranks.__getitem__), means, phase)

    def matrices(self, metric: str, phase: str | None) -> list[Matrix]:
        """Returns the cross-play of each condition and point of the sweep, in one phase."""
        crossed = [cell for cell in self.results.cells if is_cross_play(cell) and metric in cell.metrics]
        phase, found = phase_with(crossed, metric, phase), []
        for cell in (cell for cell in crossed if cell.phase == phase):
            play = cross_play(cell, metric, self.results.cells)
            own = play.self_play.summary(metric).mean if play.self_play else math.nan
            found.append(Matrix(name_of(cell), cell.phase, play, own, cell.summary(metric).mean))
        return found

    def conclusions(self, metric: str | None, phase: str | None) -> list[str]:
        """Returns who leads on a metric, or on the main one, and the advice to explore, where there is either."""
        lead = who_leads(self.results, metric, phase, "the comparison" if self.key else "the sweep")
        return list(filter(None, [lead, self._advice]))

    @cached_property
    def _advice(self) -> str:
        from coordtui.tui.explaining.exploration import exploration_advice  # here, so that the app starts sooner

        finished = (cell for cell in self.results.cells if cell.runs >= cell.experiment.runs)
        return exploration_advice(finished, self._optima, option="")

    def gap(self) -> str:
        """Returns how far the best mean return is from the optimum, if all cells have one and the same."""
        cells = [cell for cell in self.having("return") if cell.phase == self.results.cells[-1].phase]
        optima = {self._optima(cell) for cell in cells}
        means = [mean for cell in cells if math.isfinite(mean := cell.summary("return").mean)]
        if len(optima) != 1 or not (best := optima.pop()) or not means:
            return ""
        whose = "the best cell's" if len(means) > 1 else "the"
        gap = round(best.value - max(means), 9) + 0.0
        return f"The {best.label} of return is {number(best.value, 3)}, so {whose} gap is {number(gap, 3)}."

    @cached_property
    def _optima(self) -> "Optima":
        from coordtui.tui.optima import Optima  # here, so that the app starts sooner

        return Optima(self.cells, seconds=1.0)

    def first_cell(self) -> Cell | None:
        """Returns the first cell, rebuilt if the results were stored, or None if it cannot be."""
        return self.cells[0] if self.cells else self._optima.cell_of(self.results.cells[0])

    def free_name(self, suffix: str) -> str:
        return str(free_path(Path(), self.name, suffix))

    def write_report(self, folder: Path) -> Path:
        from coordtui.tui.report.page import write_report

        check_report_folder(folder)
        return write_report(self.results, folder, cells=self.cells)


def _words_for(values: list[Any]) -> dict[str, str]:
    """Returns a heading for each value of an axis, by its full text. Numbers get as few figures as tell them apart."""
    full = {typed(value): value for value in values}
    for figures in range(3, 17):
        short = {text: min(text, number(x, figures), key=len) if type(x) is float else text for text, x in full.items()}
        if len(set(short.values())) == len(full):
            return short
    return {text: text for text in full}


def unused(name: str) -> Path:
    """Returns the path for an export. Raises `InputError` if something is there, since an export replaces nothing."""
    path = user_path(name)
    if os.path.lexists(path):
        raise InputError(f"{path} exists, so it is left as it is. Choose another name.")
    return path


def place(cell: Cell | CellResult) -> dict[str, Any]:
    """Returns a cell's value on each axis of the study."""
    return ({"condition": cell.condition} if cell.condition else {}) | cell.settings


def best_return(cell: Cell) -> tuple[str, float] | None:
    """Returns the label and value of the optimum, or of a bound on it, where that is cheap to find."""
    from coordtui.tui.optima import Optima

    found = Optima([cell])(CellResult.of(cell))
    return (found.label, found.value) if found else None
