"""Draws one panel: curves, traces, final values along a swept key, or final values run by run."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from matplotlib.transforms import offset_copy

from coordtui.engine import Floats, ScenarioError
from coordtui.engine.evidence import Figure
from coordtui.tui.plots.curves import along_steps, along_trials, longest_run, smoothed
from coordtui.tui.plots.estimates import estimate, final_estimate
from coordtui.tui.plots.heat_maps import SweptAxis
from coordtui.tui.plots.limits import limits_of
from coordtui.tui.plots.timelines import phase_title

from .panels import GRID_LABEL, Line, Panel
from .phase_axis import PhaseAxis, name_phases

MOST_POINTS = 100
MOST_DOTS = 200
NUMBER = FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−"))

Styles = dict[str, dict[str, Any]]
Legend = dict[str, Any]
Extents = dict[str | None, tuple[float, float]]
"""Where each phase begins and ends, as shares of its axis."""


def curves(ax: Axes, panel: Panel, styles: Styles, figure: Figure, ticks: int) -> tuple[Legend, Extents]:
    """Each run is smoothed first, so that the band is the interval of the line drawn. No line crosses a boundary."""
    found = {line: _points(line, panel, figure) for line in panel.lines}
    stages = [[line for line in found if line.stage == stage] for stage in range(len(panel.branch))]
    stages = [lines for lines in stages if lines]  # a phase may lack this panel's metric
    titles = [
        " / ".join(dict.fromkeys(phase_title(line.cell) for line in lines if line.cell.phase)) for lines in stages
    ]
    axis = None
    if len(stages) > 1:
        lengths = {lines[0].stage: max(found[line][1][-1] for line in lines) for lines in stages}
        axis = PhaseAxis(lengths, figure.log_trials)
    legend = {}
    for name, lines in panel.series.items():
        for line in lines:
            points, counts = found[line]
            if figure.smooth > 1:
                points = smoothed(points, counts, figure.smooth)
            estimates = np.transpose([estimate(line.cell, runs, figure.statistic) for runs in points.T])
            estimates = _within_limits(line, estimates)
            marked, style = len(counts) <= (3 if axis else 12), styles[name]
            if axis and counts[0] > 1 and (line.cell.experiment.evaluate_every or 1) == 1:
                # The first point is the mean since the phase began, so it is drawn from there.
                counts, estimates = np.append(1, counts), np.column_stack([estimates[:, 0], estimates])
                style = style | {"markevery": slice(1, None)}
            legend[name] = _band(ax, axis.places(line.stage, counts) if axis else counts, estimates, style, marked)
    if axis:
        axis.mark(ax, titles, _inches(ax))
        return legend, {line.cell.phase: axis.extents[line.stage] for line in found}
    if titles:
        name_phases(ax, titles, [(0, 1)], _inches(ax))
    if figure.log_trials:
        ax.set_xscale("log")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.set_xlim(left=0)
        ax.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, steps=(1, 2, 3, 5, 10)))
    ax.xaxis.set_major_formatter(NUMBER)
    return legend, {}


def traces(ax: Axes, panel: Panel, styles: Styles, ticks: int) -> Legend:
    legend = {}
    for name, (line, *_) in panel.series.items():
        if line.trace is not None:
            steps = np.arange(line.trace.shape[1], dtype=float)
            legend[name] = _band(
                ax, steps, _within_limits(line, line.trace), styles[name], marked=len(steps) <= 5 * ticks
            )
    ax.xaxis.set_major_locator(MaxNLocator(ticks + 2, integer=True, steps=(1, 2, 5, 10), min_n_ticks=1))
    return legend


def _points(line: Line, panel: Panel, figure: Figure) -> tuple[Floats, Floats]:
    """Returns the curve of each of a line's runs, and the trials or steps of its points."""
    if figure.along == "steps":
        return along_steps(line.cell, line.metric, MOST_POINTS, figure.log_trials)
    longest = max(longest_run(other.cell) for other in panel.lines if other.cell.phase == line.cell.phase)
    return along_trials(line.cell, line.metric, MOST_POINTS, figure.log_trials, beside=longest)


def _within_limits(line: Line, estimates: Floats) -> Floats:
    """Returns a line and the two ends of its interval, cut off where its metric can go no further."""
    return limits_of(line.cell, line.metric).kept_by(estimates[0]).clip(estimates)


def _band(ax: Axes, places: Floats, estimates: Floats, style: dict[str, Any], marked: bool) -> Line2D:
    """Draws a line in its interval, and returns the line. `estimates` has three rows: the line, and the two ends."""
    middle, low, high = estimates
    ax.fill_between(places, low, high, color=style["color"], alpha=0.16, linewidth=0)
    if len(places) == 1:  # a band would have no width
        ax.vlines(places, low, high, style["color"], linewidth=0.9)
    look: dict[str, Any] = style if marked else style | {"marker": ""}
    return ax.plot(places, middle, markersize=3, **look)[0]


def _inches(ax: Axes) -> float:
    """Returns about how wide some axes will be, once their sheet is laid out."""
    grid = ax.get_gridspec()
    return (float(ax.figure.bbox.width / ax.figure.dpi) - 0.8) / (grid.ncols if grid else 1)


def along(ax: Axes, panel: Panel, styles: Styles, figure: Figure) -> Legend:
    legend, key = {}, str(figure.along)
    swept = SweptAxis.of(key, [line.factors.get(key) for line in panel.lines])
    values, numeric = swept.values, swept.numeric
    to_scale = numeric and (len(values) > 8 or all(np.diff(values) > (values[-1] - values[0]) / 10))
    places = values if to_scale else range(len(values))
    if swept.logarithmic and len(values) > 8:
        ax.set_xscale("log")
    for i, (name, lines) in enumerate(panel.series.items()):
        lines = sorted(lines, key=lambda line: values.index(line.factors.get(key)))
        x = [places[values.index(line.factors.get(key))] for line in lines]
        middle, low, high = np.transpose([_within_limits(line, np.array(_final(line, figure))) for line in lines])
        ax.update_datalim(np.column_stack([x * 3, [*middle, *low, *high]]))
        shift = (i - (len(panel.series) - 1) / 2) * min(2.5, 12 / len(panel.series))  # so that no bar hides another
        aside = offset_copy(ax.transData, ax.figure.figure, shift, units="points")
        ax.vlines(x, low, high, styles[name]["color"], linewidth=0.9, transform=aside)
        style: dict[str, Any] = styles[name] | ({} if numeric else {"linewidth": 0, "dashes": ()})
        (legend[name],) = ax.plot(x, middle, markersize=3.5, transform=aside, **style)
    ax.margins(x=0.12)
    if len(values) <= 8 or not numeric:
        ax.set_xticks(places, [f"{value:,.10g}" if numeric else str(value) for value in values])
    return legend


def dots(ax: Axes, panel: Panel, styles: Styles, figure: Figure) -> None:
    names = list(styles)
    for name, (line, *_) in panel.series.items():
        values, place, colour = line.cell.usable_final(line.metric), names.index(name), styles[name]["color"]
        spread = (np.arange(len(values[:MOST_DOTS])) * 0.618 % 1 - 0.5) * 0.6
        ax.plot(values[:MOST_DOTS], place + spread, ".", color=colour, alpha=0.5, markersize=5, markeredgewidth=0)
        middle, low, high = _within_limits(line, np.array(_final(line, figure)))
        ax.plot([low, high], [place, place], color="black", linewidth=1.4, solid_capstyle="butt")
        ax.plot(middle, place, "o", color="white", markeredgecolor="black", markersize=4)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def grid_of(panel: Panel, figure: Figure) -> Floats:
    """Returns the final values of a metric whose labels are `row.col`."""
    labelled = ((GRID_LABEL.fullmatch(line.factors["label"] or ""), line) for line in panel.lines)
    lines = {(int(at[1]), int(at[2])): line for at, line in labelled if at}
    if not lines:
        raise ScenarioError((), 'a grid needs a metric whose labels are of the form "row.col".')
    grid = np.full([max(place[i] for place in lines) + 1 for i in (0, 1)], np.nan)
    for place, line in lines.items():
        grid[place] = _final(line, figure)[0]
    return grid


def _final(line: Line, figure: Figure) -> tuple[float, float, float]:
    return final_estimate(line.cell, line.metric, figure.statistic)
