"""Everything on the Compare screen that takes time to work out, for one metric."""

import math
from typing import Any

import numpy as np
from attrs import frozen

from coordtui.engine import About, CellResult, ScenarioError, Summary, paired_differences, verdicts
from coordtui.engine.evidence import Difference, Verdict, stated_with
from coordtui.engine.running import number
from coordtui.tui.explaining.glossary import Term, cell_title
from coordtui.tui.explaining.lead import ENOUGH_RUNS
from coordtui.tui.plots.traces import is_trace, trace_of

from .charts import name_of
from .curves import Chart
from .findings import Findings, Matrix, Sheet, place


@frozen
class View:
    """What the user has chosen to look at."""

    front: str = ""
    """The label, without its phase, of the cell whose curve stands out."""
    phase: str | None = None
    along_steps: bool = False
    turn: int = 0
    """How often the heat map has been turned."""


@frozen
class Comparison:
    """The contents of each tab."""

    metric: str
    headings: list[str]
    rows: list[tuple[CellResult, list[Any]]]
    """Each ends with the mean, the median and the ends of the interval."""
    chart: Chart
    sheet: Sheet
    matrices: list[Matrix]
    differences: list[Difference]
    verdicts: list[Verdict]
    notes: list[str]
    """Who leads, and why figures or intervals are missing."""
    meaning: list[str]
    """What the metric means, if that is said, and for the return its gap to the optimum."""
    claims_note: str
    """What the scenario says must be known in reading its verdicts."""


def _figures(summary: Summary) -> list[float]:
    """Returns the mean, the median and the ends of the interval, which are NaN if there is none."""
    ends = [summary.low, summary.high] if math.isfinite(summary.low) else [math.nan, math.nan]
    return [summary.mean, summary.median, *ends]


def subtraction(first: CellResult, second: CellResult) -> str:
    """Returns what a difference between two cells is called. What they share is said once."""
    if not first.phase:
        return f"{first.label} − {second.label}"
    if first.phase == second.phase:
        return f"{first.phase}: {name_of(first)} − {name_of(second)}"
    return f"{first.phase} − {second.phase}"


def reading(difference: Difference, first: CellResult, second: CellResult, about: About) -> str:
    """Returns a sentence that says what the difference between two cells amounts to."""
    names = [cell_title(cell) or cell.label for cell in (first, second)]
    if names[0] == names[1]:  # they are two phases
        names = [first.label, second.label]
    if not math.isfinite(difference.mean):
        return f'"{names[0]}" and "{names[1]}" cannot be compared on {about.label}.'
    if difference.mean == 0:
        return f'"{names[0]}" and "{names[1]}" are level on {about.label}.'
    way = "higher" if difference.mean > 0 else "lower"
    if about.better:
        way = "better" if way == about.better else "worse"
    if difference.runs < ENOUGH_RUNS:
        clearness = "but the runs are too few to be sure"
    elif difference.low > 0 or difference.high < 0:
        clearness = "and the difference is clear"
    else:
        clearness = "but the difference is not clear"
    return (
        f'"{names[0]}" is {way} than "{names[1]}" on {about.label} by {number(abs(difference.mean), 3)}, {clearness}.'
    )


def _rows(findings: Findings, metric: str) -> tuple[list[str], list[tuple[CellResult, list[Any]]]]:
    """Returns the table's headings, and a row for each cell. A trace has one for each stream and step."""
    axes, cells, rows = findings.axes, findings.having(metric), []
    traced = any(is_trace(cell, metric) for cell in cells)
    metadata = findings.results.metadata
    for cell in cells:
        condition = Term(cell.condition or "", metadata.condition(cell.condition)).title
        where = [condition if axis == "condition" else place(cell).get(axis, "") for axis in axes]
        if is_trace(cell, metric):
            trace = trace_of(cell, metric)
            for stream, step in np.ndindex(trace.middle.shape):
                figures = _figures(cell.summary(f"{metric}.{stream}.{step}"))
                rows.append((cell, [*where, trace.streams[stream], step, cell.runs, *figures]))
        elif not traced:
            rows.append((cell, [*where, cell.runs, *_figures(cell.summary(metric))]))
    return [*axes, *(["of", "step"] if traced else []), "runs", "mean", "median", "95% from", "to"], rows


def work_out(findings: Findings, metric: str, view: View | None = None) -> Comparison:
    """Compares the cells on a metric."""
    results, view = findings.results, view or View()
    try:
        judged = verdicts(None, results) if results.cells else []
        claims_note = stated_with(results).replication.note if judged else ""
    except ScenarioError as error:
        judged, claims_note = [Verdict("", "The claims cannot be judged.", (), reason=str(error))], ""
    term = Term(metric, results.metadata.metric(metric))
    meaning = [f"{term.title}: {term.meaning}"] if term.meaning else []
    if metric == "return" and (gap := findings.gap()):
        meaning.append(gap)
    return Comparison(
        metric,
        *_rows(findings, metric),
        findings.chart(metric, view.front, view.phase, view.along_steps),
        findings.sheet(metric, view.turn, view.phase),
        findings.matrices(metric, view.phase),
        paired_differences(results, metric),
        judged,
        [*findings.conclusions(metric, view.phase), *results.notes([metric])],
        meaning,
        claims_note,
    )
