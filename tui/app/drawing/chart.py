"""Learning curves in braille dots, over their shaded intervals. It is drawn often, so it has to be cheap."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len

from coordtui.engine import About, Floats
from coordtui.tui.plots.limits import Limits
from coordtui.tui.plots.timelines import Span

from ..live.curves import Chart, Series, thinned
from .axis import Axis, fitted, round_numbers
from .canvas import Canvas, clipped, number
from .legend import Target, draw_end_labels, draw_legend, end_label_width, marker

_BRAILLE = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
"""What each of a character's four rows and two columns of dots adds to its code."""
LOG_RATIO = 25
NARROWEST_SPAN = 9
MARKERS_APART = 16
GAPS_APART = 5


class Plot(NamedTuple):
    """How a chart came out."""

    chart: Chart = Chart([], [])
    columns: Sequence[range] = ()
    """Those of each span."""
    rows: range = range(0)
    log: bool = False
    targets: Sequence[Target] = ()

    def title(self, about: About, width: int) -> str:
        """Returns a metric's label, which way is better and the scale, in as many words as the width allows."""
        scale = " · log scale" if self.log else ""
        if not about.better:
            return about.label + scale
        if cell_len(words := f"{about.label} · {about.better} is better{scale}") <= width:
            return words
        arrow, scale = "↑" if about.better == "higher" else "↓", " · log" if self.log else ""
        ending = f" {arrow} better{scale}"
        if cell_len(about.label + ending) > width:
            ending = f" {arrow}{scale}"
        return clipped(about.label, max(width - len(ending), 8)) + ending

    def curve_at(self, x: int, y: int) -> Series | None:
        """Returns the curve that is named at a place, in the legend or at the end of its line."""
        return next((each.series for each in self.targets if y == each.row and x in each.columns), None)


def draw_chart(
    canvas: Canvas,
    chart: Chart,
    *,
    legend: bool = True,
    now: float | None = None,
    level: tuple[str, float] | None = None,
    log: bool | None = None,
    waiting: str = "no runs yet",
) -> Plot:
    """Draws curves. Unless told which scale, it is log if they fall far, and may leave out a steep start.

    `now` marks a place in the phase that stands out, and `level` a value for the curve that does.
    """
    palette, series, named = canvas.palette, chart.series, int(any(span.phase for span in chart.spans))
    targets = draw_legend(canvas, chart) if legend else []
    canvas = canvas.part(0, 0, height=min((each.row for each in targets), default=canvas.height))
    canvas = canvas.part(0, 0, height=canvas.height - _note(canvas, series, chart.front))
    drawn = [each for each in series if np.isfinite(each.mean).any()]
    if not drawn or canvas.height < 3 + named or canvas.width < 14:
        canvas.say("" if drawn else "no figure" if any(each.runs for each in series) else waiting)
        return Plot(chart, targets=targets)
    height = canvas.height - 1 - named
    limits = chart.limits.kept_by(np.concatenate([each.mean for each in drawn]))
    axis = _axis(drawn, level, log, height, limits)
    labels = _tick_labels(axis.ticks)
    ending = [each for each in drawn if each.phase == chart.spans[-1].phase]
    left, right = max(3, *map(len, labels)) + 1, canvas.width - end_label_width(ending, canvas.width)
    plot, columns = canvas.part(left, named, right - left, height), _columns(chart.spans, left, right)
    for tick, label in zip(axis.ticks, labels, strict=True):
        canvas.put(0, named + axis.row(tick), label.rjust(left - 1) + "╶", palette.dim)
    for index, (span, its) in enumerate(zip(chart.spans, columns, strict=True)):
        part, stands_out = canvas.part(its.start, named, len(its), height), span.phase == chart.phase
        _across_axis(canvas.part(its.start, named + height, len(its)), span.length, "" if index else chart.unit)
        if span.phase:
            colour = "" if stands_out else palette.dim
            title = chart.phase_title(span.phase)
            title = span.phase if cell_len(title) > len(its) else title
            canvas.put(its.start, 0, clipped(title, len(its)), colour, bold=stands_out)
        for y in range(canvas.height) if index else ():
            canvas.put(its.start - 1, y, "┃", palette.line)
        own = [each for each in drawn if each.phase == span.phase and part.width]
        _bands(part, chart, own, axis, span.length, limits)
        _gridlines(part, axis)
        if stands_out and now is not None:
            for y in range(height):
                part.put(_column(now, span.length, part.width), y, "│", palette.line)
        if stands_out and level:
            _level(part, axis, level[1])
        _lines(part, chart, own, axis, span.length)
        if stands_out and level:
            _name_level(plot, its.start - left, axis.row(level[1]), chart, level)
    _name_what_is_off(plot, axis, drawn)
    if right < canvas.width:
        ends = {each: float(axis.depth(_last(each, len(columns[-1])))) for each in ending}
        for each, y in draw_end_labels(canvas.part(right + 1, named, height=height), chart, ends).items():
            targets.append(Target(range(right, canvas.width), named + y, each))
    return Plot(chart, columns, range(named + height + 1), axis.log, targets)


def _columns(spans: Sequence[Span], left: int, right: int) -> list[range]:
    """Returns the columns of each span, with one between two. A short phase gets more than its share, to be seen."""
    room = right - left - (len(spans) - 1)
    least = min(room // len(spans), max(room // (2 * len(spans)), NARROWEST_SPAN))
    shares = np.cumsum([0, *(span.length for span in spans)]) / sum(span.length for span in spans)
    edges = [left + i * (least + 1) + round(share * (room - least * len(spans))) for i, share in enumerate(shares)]
    return [range(start, end - 1) for start, end in pairwise(edges)]


def _axis(series: list[Series], level: tuple[str, float] | None, log: bool | None, rows: int, limits: Limits) -> Axis:
    """Returns an axis that holds the means and the level, with some room for the bands."""
    means = np.concatenate([*(each.mean for each in series), [level[1]] if level else []])
    means = np.clip(means[np.isfinite(means)], -1e150, 1e150)
    low, high, limits = float(means.min()), float(means.max()), limits.kept_by(means)
    flat = high - low <= 1e-9 * max(abs(high), abs(low), 1e-100)
    if low > 1e-150 and not flat and (log or (log is None and high > LOG_RATIO * low and low >= 1)):
        return fitted(low, high, rows, limits, log=True)
    if log is None and not flat:
        low, high = _without_steep_start(series, level, low, high)
    margins = np.nan_to_num(np.concatenate([each.margin for each in series]), posinf=0)
    room = min(float(np.median(margins)), (high - low) / 10)
    if flat:
        room = abs(high) / 10 if abs(high) > 1e-100 else 1.0
    if low >= 0:
        limits = Limits(max(limits.low, 0), limits.high)
    low, high = max(low - room, min(limits.low, low)), min(high + room, max(limits.high, high))
    return fitted(low, high if high > low else low + room, rows, limits)


def _without_steep_start(
    series: list[Series], level: tuple[str, float] | None, low: float, high: float
) -> tuple[float, float]:
    """Returns a narrower range than `low` to `high`, if the first few points would squash the rest."""
    phases = {each.phase for each in series}
    if len(phases) > 1 or min(len(each.mean) for each in series) < 40:
        return low, high
    later = np.concatenate([*(each.mean[len(each.mean) // 20 :] for each in series), [level[1]] if level else []])
    later, quarter = later[np.isfinite(later)], (high - low) / 4
    if not later.size or later.max() - later.min() > 1.3 * quarter:
        return low, high
    room = max(quarter - float(later.max() - later.min()), 0)
    return max(float(later.min()) - room, low), min(float(later.max()) + room, high)


def _name_what_is_off(plot: Canvas, axis: Axis, series: list[Series]) -> None:
    """Says how far the curves go beyond the top and the bottom of the chart, if they do."""
    means = np.concatenate([each.mean for each in series])
    means = means[np.isfinite(means)]
    x, dim = plot.width // 10 + 1, plot.palette.dim
    if means.min() < axis.low:
        plot.put(x, plot.height - 1, f" ↓ {number(float(means.min()))} ", dim)
    if means.max() > axis.high:
        plot.put(x, 0, f" ↑ {number(float(means.max()))} ", dim)


def _tick_labels(ticks: Sequence[float]) -> list[str]:
    """Returns each tick with as many digits as it takes to say it to within a thousandth of the gap between two."""
    slack = min(b - a for a, b in pairwise(ticks)) / 1000
    digits = next((n for n in range(3, 15) if all(abs(float(f"{x:.{n}g}") - x) <= slack for x in ticks)), 15)
    return [number(float(tick), digits) for tick in ticks]


def _column(place: float, length: float, width: int) -> int:
    """Returns the column that holds a trial or a step of a span."""
    return min(int(place / length * width), width - 1)


def _across_axis(canvas: Canvas, length: float, unit: str) -> None:
    """Numbers a span from 0, each number beside its tick. If no round number has room, its length is at its end."""

    def words(x: float) -> str:
        return f"{x / 1e6:.4g}M" if length >= 2e6 else f"{x / 1e3:.4g}k" if length >= 1e4 else f"{x:,.0f}"

    dim = canvas.palette.dim
    has_room = canvas.width >= len(f"╵{unit} 0  {words(length)}╵")
    end = start = canvas.put(0, 0, f"╵{unit} 0" if unit and has_room else "╵0", dim)
    for tick in round_numbers(length, max(2, canvas.width // 9)):
        label, x = words(tick), _column(tick, length, canvas.width)
        if x - len(label) > end + (2 if end == start else 0):  # no tick stands between 0 and the next number
            end = canvas.put(x - len(label), 0, f"{label}╵", dim)
    if end == start and (x := canvas.width - 1 - len(words(length))) >= start + 2:
        canvas.put(x, 0, f"{words(length)}╵", dim)


def _level(plot: Canvas, axis: Axis, value: float) -> None:
    """Draws a dashed line on the very dots that a curve of this value would have."""
    dot = int(axis.dots(np.array(value)))
    dash = chr(0x2800 + _BRAILLE[dot % 4].sum())
    for x in range(0, plot.width, 2):
        plot.put(x, dot // 4, dash, plot.palette.text)


def _name_level(plot: Canvas, x: int, y: int, chart: Chart, level: tuple[str, float]) -> None:
    """Writes a level's name and value on its row, and whose it is if there are several curves."""
    own = [each for each in chart.series if each.phase == chart.phase]
    whose = [f"for {marker(each)} " for each in own if each.key == (chart.front, 0) and len(own) > 1]
    words = f" {level[0]} {number(level[1])} {''.join(whose)}"
    plot.put(max(min(x + 1, plot.width - len(words)), 0), y, words, plot.palette.dim)


def _gridlines(plot: Canvas, axis: Axis) -> None:
    for tick in axis.ticks:
        for x in range(plot.width):  # one by one, so that each keeps the band behind it
            plot.put(x, axis.row(tick), "┈", plot.palette.line)


def _bands(plot: Canvas, chart: Chart, series: list[Series], axis: Axis, length: float, limits: Limits) -> None:
    """Shades the intervals of the curves in front, and faintly those of the others if they are few."""
    in_front = [each for each in series if not chart.is_dim(each)]
    for each in series:
        if each in in_front:
            _band(plot, each, axis, length, limits, 0.2 if len(in_front) <= 2 else 0.08)
        elif len(series) <= 3 and not each.earlier:
            _band(plot, each, axis, length, limits, 0.08)


def _lines(plot: Canvas, chart: Chart, series: list[Series], axis: Axis, length: float) -> None:
    """Draws the curves of one span, with their markers. The chosen one comes last, so that nothing covers it."""
    ruled = {axis.row(tick) for tick in axis.ticks}
    for dim in (True, False):
        layer = [each for each in series if chart.is_dim(each) == dim]
        heights = {each: axis.dots(_sampled(each, each.mean, 2 * plot.width, length)) for each in layer}
        for each, ys in heights.items():
            dots = _joined(ys, plot.height, dotted=dim and bool(each.earlier))
            _open_gaps(dots, ruled)
            _put_dots(plot, dots, plot.palette.line_of(each.style, dim), bold=not dim)
        for each, ys in heights.items():
            colour = plot.palette.line_of(each.style, dim) if dim else plot.palette.curve(each.style)
            offset = (5 * (each.style + each.earlier) + 2) % min(MARKERS_APART, plot.width)
            for x in range(plot.width - 1 - offset, -1, -MARKERS_APART):
                # A marker fills its row. On a gridline's, it would seem to have that line's value.
                if not np.isnan(ys[2 * x]) and (y := int(ys[2 * x]) // 4) not in ruled:
                    plot.put(x, y, marker(each), colour)


def _sampled(series: Series, values: Floats, columns: int, trials: float) -> Floats:
    """At each of some columns, and NaN where the curve has not reached."""
    at, slack = (np.arange(columns) + 0.5) / columns * trials, trials / min(columns, 100)
    reached = (at <= series.x[-1] + slack) & (at >= series.x[0] - slack)
    if len(series.x) == 1 and series.x[0] >= trials:  # one figure for the whole span
        reached[:] = True
    return np.where(reached, np.interp(at, thinned(series.x, columns), thinned(values, columns)), np.nan)


def _last(series: Series, columns: int) -> Floats:
    """Returns the value at which a curve ends, when it is drawn in so many columns."""
    values = thinned(series.mean, max(2 * columns, 1))
    return np.array(values[~np.isnan(values)][-1:].sum())


def _band(plot: Canvas, series: Series, axis: Axis, trials: float, limits: Limits, depth: float) -> None:
    """Shades an interval in half rows. A line fills the row that it is on, so it keeps out of that of a limit."""
    edges = (_sampled(series, series.mean + sign * series.margin, plot.width, trials) for sign in (1, -1))
    ceiling, floor = axis.depth(np.array([limits.high, limits.low]))
    top, bottom = (np.clip(np.round(2 * axis.depth(edge)), 2 * np.ceil(ceiling), 2 * (floor // 1)) for edge in edges)
    for x in np.flatnonzero(bottom > top).tolist():
        plot.shade(x, int(top[x]), 1, int(bottom[x] - top[x]), plot.palette.curve(series.style), depth)


def _joined(ys: Floats, height: int, dotted: bool) -> NDArray[np.bool_]:
    """Returns the dots, as `[row, column]`, of a line that has these rows of dots in its columns."""
    before = np.concatenate([ys[:1], ys[:-1]])
    joined = np.where(np.isnan(before), ys, before + np.sign(ys - before))
    rows = np.arange(4 * height)[:, None]
    dots: NDArray[np.bool_] = (np.minimum(ys, joined) <= rows) & (rows <= np.maximum(ys, joined))
    if dotted:
        dots[:, ::2] = False
    return dots


def _open_gaps(dots: NDArray[np.bool_], rows: Iterable[int]) -> None:
    """Breaks a line where it runs along a gridline's row, so that the reader sees on which side of that it is."""
    for y in rows:
        inside = dots[4 * y : 4 * y + 4]
        along = (inside.sum(axis=0) == dots.sum(axis=0)).reshape(-1, 2).all(axis=1)
        for x in range(2, len(along) - 2, GAPS_APART):
            if along[x - 2 : x + 3].all():
                inside[:, 2 * x : 2 * x + 2] = False


def _put_dots(plot: Canvas, dots: NDArray[np.bool_], colour: str, bold: bool) -> None:
    codes = (dots.reshape(plot.height, 4, plot.width, 2) * _BRAILLE[None, :, None, :]).sum(axis=(1, 3))
    for y, x in np.argwhere(codes).tolist():
        plot.put(x, y, chr(0x2800 + codes[y, x]), colour, bold=bold)


def _note(canvas: Canvas, series: Sequence[Series], front: str) -> int:
    """Says why a curve lacks points or an interval, preferring the one in front. Returns how many rows it took."""
    noted = sorted((each for each in series if each.note and not each.earlier), key=lambda each: each.label != front)
    if not noted:
        return 0
    lines = textwrap.wrap(f"{marker(noted[0])} {noted[0].note}", max(canvas.width, 1))[: canvas.height // 2]
    for y, line in enumerate(lines, canvas.height - len(lines)):
        canvas.put(0, y, line, canvas.palette.dim)
    return len(lines)
