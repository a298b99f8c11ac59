"""Charts of finished runs: curves along trials or steps, with phases end to end, and traces along a trial."""

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from coordtui.engine import Cell, CellResult, InputError
from coordtui.engine.scenario import label
from coordtui.tui.explaining.glossary import cell_title
from coordtui.tui.plots.curves import along_steps, longest_run
from coordtui.tui.plots.estimates import estimate, final_estimate
from coordtui.tui.plots.limits import Limits, limits_of
from coordtui.tui.plots.timelines import Span, branches, end_to_end
from coordtui.tui.plots.traces import is_trace, trace_of

from .curves import BINS, MOST_CURVES, Band, Chart, Series, around, trials_to_show


def measures(cell: CellResult, metric: str) -> bool:
    """Returns whether a cell has a metric. A trace goes by its name alone."""
    return metric in cell.metrics or is_trace(cell, metric)


def phase_with(cells: Sequence[CellResult], metric: str, phase: str | None) -> str | None:
    """Returns that phase if it has the metric, and otherwise the first that has."""
    phases = [cell.phase for cell in cells if measures(cell, metric)]
    return phase if phase in phases else next(iter(phases), None)


def chart_of(cells: Sequence[CellResult], metric: str, front: str, phase: str | None, steps: bool = False) -> Chart:
    """Returns the chart of a metric through one phase, along trials or else `steps`.

    Of many conditions and points of a sweep, it has the page that holds the one called `front`.
    """
    names = list(dict.fromkeys(map(name_of, cells)))
    first = names.index(front) // MOST_CURVES * MOST_CURVES if front in names else 0
    styles = {name: style for style, name in enumerate(names[first : first + MOST_CURVES])}
    charted = [cell for cell in cells if name_of(cell) in styles and measures(cell, metric)]
    phase = phase_with(charted, metric, phase)
    if traced := [cell for cell in charted if cell.phase == phase and is_trace(cell, metric)]:
        return described(_traces(traced, metric, front), traced, metric)
    order = [cell.phase for cell in charted]
    lines = ([cell.phase for cell in line] for line in branches(charted))
    through = [line for line in lines if phase in line]
    line = around(min(through, key=lambda line: [*map(order.index, line)], default=[]), phase)  # as a watched run goes
    drawn = [cell for name in line for cell in charted if cell.phase == name and metric in cell.metrics]
    if steps:
        series = [_along_steps(cell, metric) for cell in drawn]
        spans = end_to_end((each.phase, each.x.max(initial=1)) for each in series)
    else:
        spans = end_to_end((cell.phase, trials_to_show(cell.experiment.trials, longest_run(cell))) for cell in drawn)
        lengths = {span.phase: int(span.length) for span in spans}
        series = [_along_trials(cell, metric, lengths[cell.phase]) for cell in drawn]
    series = [
        named_after(cell, evolve(each, style=styles[name_of(cell)])) for cell, each in zip(drawn, series, strict=True)
    ]
    return described(Chart(series, spans, front, phase, "step" if steps else "trial"), drawn, metric)


def described(chart: Chart, cells: Sequence[CellResult], metric: str) -> Chart:
    """Returns a chart with the labels of its cells, and the limits that its metric keeps to in all of them."""
    if not cells:
        return chart
    lows, highs = zip(*(limits_of(cell, metric) for cell in cells), strict=True)
    return evolve(chart, limits=Limits(min(lows), max(highs)), metadata=cells[0].metadata)


def named_after(cell: Cell | CellResult, series: Series, unnamed: str = "") -> Series:
    """Returns a curve with its cell's names. A cell with no condition and no sweep is called `unnamed`."""
    values = map(str, cell.swept.values())
    short = ", ".join(filter(None, [cell.condition, *values]))
    return evolve(series, label=name_of(cell), title=cell_title(cell) or unnamed, short_title=short or unnamed)


def name_of(cell: Cell | CellResult) -> str:
    """Returns a cell's label without its phase."""
    return label(cell.condition, cell.swept)


def _along_trials(cell: CellResult, metric: str, trials: int) -> Series:
    return Band(cell, metric, trials).catch_up(cell.finished.parts or [cell.finished]).series("", 0)


def _along_steps(cell: CellResult, metric: str) -> Series:
    try:
        curves, steps = along_steps(cell, metric, BINS)
    except InputError as error:
        return Series("", np.empty(0), np.empty(0), np.empty(0), cell.runs, note=str(error), phase=cell.phase)
    mean, _, high = np.transpose([estimate(cell, point) for point in curves.T])
    final, _, final_high = final_estimate(cell, metric)
    return Series("", steps, mean, high - mean, cell.runs, final, final_high - final, phase=cell.phase)


def _traces(cells: Sequence[CellResult], metric: str, front: str) -> Chart:
    """Returns a curve for each stream of each cell. If those are too many, it has only the cell in front."""
    traces = {name_of(cell): (cell, trace_of(cell, metric)) for cell in cells}
    if sum(len(trace.streams) for _, trace in traces.values()) > MOST_CURVES:
        name = front if front in traces else next(iter(traces))
        traces = {name: traces[name]}
    series: list[Series] = []
    for name, (cell, trace) in traces.items():
        for stream, mean, high in list(zip(trace.streams, trace.middle, trace.high, strict=True))[:MOST_CURVES]:
            words = name if name and len(trace.streams) == 1 else f"{name} {stream}".strip()
            steps = np.arange(len(mean), dtype=float)
            series.append(
                Series(
                    words,
                    steps,
                    mean,
                    high - mean,
                    cell.runs,
                    mean[-1],
                    high[-1] - mean[-1],
                    len(series),
                    phase=cell.phase,
                )
            )
    last, phase = max(each.x[-1] for each in series), cells[0].phase
    return Chart(series, [Span(phase, 0, max(last, 1))], front, phase, "step", is_trace=True)
