"""Everything on the Compare screen that takes time to work out, for one metric."""

import math
from typing import Any

from attrs import frozen

from coordtui.engine import ScenarioError, Summary, paired_differences, verdicts
from coordtui.engine.evidence import Difference, Verdict

from .curves import Series
from .findings import Findings, Sheet, place


@frozen
class Comparison:
    """The contents of each tab."""

    headings: list[str]
    rows: dict[str, list[Any]]
    """By the cell's label. Each ends with the mean, the median and the ends of the interval."""
    series: list[Series]
    sheet: Sheet
    differences: list[Difference]
    verdicts: list[Verdict]
    notes: list[str]
    """Why figures or intervals are missing."""


def _figures(summary: Summary) -> list[float]:
    """Returns the mean, the median and the ends of the interval, which are NaN if there is none."""
    ends = [summary.low, summary.high] if math.isfinite(summary.low) else [math.nan, math.nan]
    return [summary.mean, summary.median, *ends]


def work_out(findings: Findings, metric: str, around: str = "", turn: int = 0) -> Comparison:
    """Compares the cells on a metric. The curves are those `around` a cell's label, and `turn` turns the heat map."""
    axes, results = findings.axes, findings.results
    rows = {
        cell.label: [*(place(cell).get(axis, "") for axis in axes), cell.runs, *_figures(cell.summary(metric))]
        for cell in findings.having(metric)
    }
    try:
        judged = verdicts(None, results) if results.cells else []
    except ScenarioError as error:
        judged = [Verdict("", "The claims cannot be judged.", (), reason=str(error))]
    headings, series = [*axes, "runs", "mean", "median", "95% from", "to"], findings.series(metric, around)
    sheet, differences = findings.sheet(metric, turn), paired_differences(results, metric)
    return Comparison(headings, rows, series, sheet, differences, judged, results.notes([metric]))
