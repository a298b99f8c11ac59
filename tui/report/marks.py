"""Draws one panel: curves, final values along a swept key, final values run by run, or a grid."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from matplotlib.transforms import offset_copy

from coordtui.engine import Floats, ScenarioError
from coordtui.engine.evidence import STATISTICS, Figure, thinned
from coordtui.engine.results import Units

from .panels import GRID_LABEL, Line, Panel

MOST_POINTS = 100
MOST_DOTS = 200
NUMBER = FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "−"))

Styles = dict[str, dict[str, Any]]
Legend = dict[str, Any]


def curves(ax: Axes, panel: Panel, styles: Styles, figure: Figure, ticks: int) -> Legend:
    """Each run is smoothed first, so that the band is the interval of the line drawn."""
    legend = {}
    for name, (line, *_) in panel.series.items():
        trials, units = line.cell.trials(line.metric).astype(float), line.cell.units
        points, trials = thinned(line.cell.usable_curves(line.metric), trials, MOST_POINTS, figure.log_trials)
        middle, low, high = np.transpose([_estimate(runs, units, figure) for runs in points.T])
        ax.fill_between(trials, low, high, color=styles[name]["color"], alpha=0.16, linewidth=0)
        style: dict[str, Any] = styles[name] | ({} if len(trials) <= 12 else {"marker": ""})
        (legend[name],) = ax.plot(trials, middle, markersize=3, **style)
    if figure.log_trials:
        ax.set_xscale("log")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        ax.set_xlim(left=0)
        ax.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, steps=(1, 2, 3, 5, 10)))
    ax.xaxis.set_major_formatter(NUMBER)
    return legend


def along(ax: Axes, panel: Panel, styles: Styles, figure: Figure) -> Legend:
    legend, key = {}, figure.along or ""
    values: list[Any] = list({repr(line.factors.get(key)): line.factors.get(key) for line in panel.lines}.values())
    numeric = all(type(value) in (int, float) for value in values)
    values = sorted(values) if numeric else values
    to_scale = numeric and (len(values) > 8 or all(np.diff(values) > (values[-1] - values[0]) / 10))
    places = values if to_scale else range(len(values))
    for i, (name, lines) in enumerate(panel.series.items()):
        lines = sorted(lines, key=lambda line: values.index(line.factors.get(key)))
        x = [places[values.index(line.factors.get(key))] for line in lines]
        middle, low, high = np.transpose([_final(line, figure) for line in lines])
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
        middle, low, high = _final(line, figure)
        ax.plot([low, high], [place, place], color="black", linewidth=1.4, solid_capstyle="butt")
        ax.plot(middle, place, "o", color="white", markeredgecolor="black", markersize=4)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def grid_of(panel: Panel, figure: Figure) -> Floats:
    """From a metric whose labels are `row.col`."""
    labelled = ((GRID_LABEL.fullmatch(line.factors["label"] or ""), line) for line in panel.lines)
    found = {(int(at[1]), int(at[2])): _final(line, figure) for at, line in labelled if at}
    if not found:
        raise ScenarioError((), 'a grid needs a metric whose labels are of the form "row.col".')
    grid = np.full([max(place[i] for place in found) + 1 for i in (0, 1)], np.nan)
    for place, (middle, _, _) in found.items():
        grid[place] = middle
    return grid


def _final(line: Line, figure: Figure) -> tuple[float, float, float]:
    return _estimate(line.cell.usable_final(line.metric), line.cell.units, figure)


def _estimate(runs: Floats, units: Units, figure: Figure) -> tuple[float, float, float]:
    """The figure's statistic and the ends of its interval. They are NaN, and so not drawn, if there is none."""
    found = STATISTICS[figure.statistic](runs, units=units)
    return (found.value, found.low, found.high) if np.isfinite(found.low) else (found.value, np.nan, np.nan)
