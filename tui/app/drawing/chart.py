"""Learning curves in braille dots, over their shaded intervals. It is drawn often, so it has to be cheap."""

import math
import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from attrs import frozen
from rich.cells import cell_len

from coordtui.engine import Floats
from coordtui.tui.plots.timelines import Span

from ..live.curves import Chart, Series, thinned
from .canvas import Canvas, clipped, number
from .palette import MARKERS, OLD_MARKERS

_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
LOG_RATIO = 25
NARROWEST_SPAN = 9


class Plot(NamedTuple):
    """How a chart came out."""

    spans: Sequence[Span] = ()
    columns: Sequence[range] = ()
    """Those of each span."""
    log: bool = False

    def title(self, metric: str) -> str:
        return f"{metric} · log scale" if self.log else metric


@frozen
class Axis:
    low: float
    high: float
    log: bool = False

    def share(self, values: Floats) -> Floats:
        if self.log:
            values = np.log(np.maximum(values, self.low) / self.low) / math.log(self.high / self.low)
            return np.minimum(values, 1)
        return np.clip((values - self.low) / (self.high - self.low), 0, 1)

    def ticks(self, most: int) -> list[float]:
        """Round numbers."""
        if self.log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            for leads in ((1, 2, 5), (1, 3), (1,)):
                found = [x for p in powers for lead in leads if self.low <= (x := lead * 10.0**p) <= self.high]
                if len(found) <= most:
                    break
            return found[:: -(-len(found) // most) or 1]
        power = 10.0 ** math.floor(math.log10((self.high - self.low) / most))
        step = next(power * lead for lead in (1, 2, 5, 10, 20) if (self.high - self.low) / (power * lead) <= most)
        return [k * step for k in range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)]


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
    """Draws curves. Unless told, the scale is log if they fall far.

    `now` marks a place in the phase that stands out, and `level` a value for the curve that does.
    """
    series, front, named = chart.series, chart.front, int(any(span.phase for span in chart.spans))
    if legend:
        canvas = canvas.part(0, 0, height=canvas.height - _legend(canvas, chart.legend, front or chart.phase or ""))
    canvas = canvas.part(0, 0, height=canvas.height - _note(canvas, series, front))
    drawn = [each for each in series if np.isfinite(each.mean).any()]
    if not drawn or canvas.height < 3 + named or canvas.width < 14:
        canvas.say("" if drawn else "no figure" if any(each.runs for each in series) else waiting)
        return Plot()
    palette, height = canvas.palette, canvas.height - 1 - named
    axis = _axis(drawn, level, log)
    ticks = axis.ticks(max(2, min(height // 2, 7)))
    digits = next((n for n in range(3, 9) if len({number(tick, n) for tick in ticks}) == len(ticks)), 9)
    left = max([len(number(tick, digits)) for tick in ticks] + [3]) + 1
    plot, columns = canvas.part(left, named, height=height), _columns(chart.spans, left, canvas.width)

    def row(value: float) -> int:
        return int((1 - axis.share(np.array(value))) * (4 * height - 1) + 0.5) // 4

    for tick in ticks:
        canvas.put(0, named + row(tick), number(tick, digits).rjust(left - 1), palette.dim)
        plot.put(0, row(tick), "┈" * plot.width, palette.tint(palette.line, 0.6))
    for index, (span, its) in enumerate(zip(chart.spans, columns, strict=True)):
        part, stands_out = canvas.part(its.start, named, len(its), height), span.phase == chart.phase
        _across_axis(canvas.part(its.start, named + height, len(its)), span.length, "" if index else chart.unit)
        if span.phase:
            colour = "" if stands_out else palette.dim
            canvas.put(its.start, 0, clipped(span.phase, len(its)), colour, bold=stands_out)
        for y in range(canvas.height) if index else ():
            canvas.put(its.start - 1, y, "┃", palette.line)
        if stands_out and now is not None:
            for y in range(height):
                part.put(min(int(now / span.length * part.width), part.width - 1), y, "│", palette.line)
        if stands_out and level:
            part.put(0, row(level[1]), "╌" * part.width, palette.dim)
        _curves(part, [each for each in series if each.phase == span.phase], axis, span.length, front)
    if level:
        own = [each for each in series if each.phase == chart.phase]
        whose = [f"for {_marker(each)} " for each in own if each.label == front and not each.old and len(own) > 1]
        words = f" {level[0]} {number(level[1])} {''.join(whose)}"
        starts = (its.start - left for span, its in zip(chart.spans, columns, strict=True) if span.phase == chart.phase)
        plot.put(max(min(next(starts, 0) + 1, plot.width - len(words)), 1), row(level[1]), words, palette.dim)
    return Plot(chart.spans, columns, axis.log)


def _columns(spans: Sequence[Span], left: int, right: int) -> list[range]:
    """Returns the columns of each span, with one between two. A short phase gets more than its share, to be seen."""
    room = right - left - (len(spans) - 1)
    least = min(room // len(spans), max(room // (2 * len(spans)), NARROWEST_SPAN))
    shares = np.cumsum([0, *(span.length for span in spans)]) / sum(span.length for span in spans)
    edges = [left + i * (least + 1) + round(share * (room - least * len(spans))) for i, share in enumerate(shares)]
    return [range(start, end - 1) for start, end in pairwise(edges)]


def _curves(plot: Canvas, series: list[Series], axis: Axis, length: float, front: str) -> None:
    """Draws the curves of one span over their bands, with the one in front last."""
    drawn = [each for each in series if plot.width and np.isfinite(each.mean).any()]
    drawn.sort(key=lambda each: (not each.old, each.label == front))
    for each in drawn:
        _band(plot, each, axis, length, 0.2 if each.label == front or len(drawn) < 3 else 0.07)
    for each in drawn:
        _line(plot, each, axis, length)


def _axis(series: list[Series], level: tuple[str, float] | None, log: bool | None) -> Axis:
    means = np.concatenate([*(each.mean for each in series), [level[1]] if level else []])
    means = np.clip(means[np.isfinite(means)], -1e150, 1e150)
    low, high = float(means.min()), float(means.max())
    if low > 1e-150 and high > low and (log or (log is None and high > LOG_RATIO * low and low >= 1)):
        return Axis(low / 1.15, high * 1.15, log=True)
    room = (high - low) * 0.06 if high - low > 1e-9 * max(abs(high), 1e-100) else abs(high) * 0.1 or 1.0
    typical = np.concatenate([each.margin for each in series])
    room += min(float(np.median(np.nan_to_num(typical, posinf=0))), 4 * room)
    return Axis(max(low - room, 0) if low >= 0 else low - room, high + room)


def _across_axis(canvas: Canvas, length: float, unit: str) -> None:
    """Numbers a span from 0. If no round number has room, its length stands at its end."""

    def words(x: float) -> str:
        return f"{x / 1e6:.4g}M" if length >= 2e6 else f"{x / 1e3:.4g}k" if length >= 1e4 else f"{x:,.0f}"

    end = start = canvas.put(0, 0, f"{unit} 0".strip(), canvas.palette.dim)
    for tick in Axis(0, length).ticks(max(2, canvas.width // 9)):
        label = words(tick)
        x = min(round(tick / length * (canvas.width - 1)) - len(label) // 2, canvas.width - len(label))
        if x > end and tick == int(tick):
            end = canvas.put(x, 0, label, canvas.palette.dim)
    if end == start and (x := canvas.width - len(words(length))) > start:
        canvas.put(x, 0, words(length), canvas.palette.dim)


def _sampled(series: Series, values: Floats, columns: int, trials: float) -> Floats:
    """At each of some columns, and NaN where the curve has not reached."""
    at, slack = (np.arange(columns) + 0.5) / columns * trials, trials / min(columns, 100)
    reached = (at <= series.x[-1] + slack) & (at >= series.x[0] - slack)
    if len(series.x) == 1 and series.x[0] >= trials:  # one figure for the whole span
        reached[:] = True
    return np.where(reached, np.interp(at, thinned(series.x, columns), thinned(values, columns)), np.nan)


def _band(plot: Canvas, series: Series, axis: Axis, trials: float, depth: float) -> None:
    if series.old:
        return
    edges = (_sampled(series, series.mean + sign * series.margin, plot.width, trials) for sign in (1, -1))
    top, bottom = (np.round((1 - axis.share(edge)) * 2 * plot.height) for edge in edges)
    for x in np.flatnonzero(bottom > top).tolist():
        plot.shade(x, int(top[x]), 1, int(bottom[x] - top[x]), plot.palette.series(series.style), depth)


def _line(plot: Canvas, series: Series, axis: Axis, trials: float) -> None:
    palette = plot.palette
    ys = np.round((1 - axis.share(_sampled(series, series.mean, 2 * plot.width, trials))) * (4 * plot.height - 1))
    before = np.concatenate([ys[:1], ys[:-1]])
    joined = np.where(np.isnan(before), ys, before + np.sign(ys - before))
    rows = np.arange(4 * plot.height)[:, None]
    dots = (np.minimum(ys, joined) <= rows) & (rows <= np.maximum(ys, joined))
    dots[:, ::2] &= not series.old
    codes = (dots.reshape(plot.height, 4, plot.width, 2) * _DOTS[None, :, None, :]).sum(axis=(1, 3))
    colour = palette.tint(palette.series(series.style), 0.6 if series.old else 1)
    for y, x in np.argwhere(codes).tolist():
        plot.put(x, y, chr(0x2800 + codes[y, x]), colour, bold=not series.old)
    for x in range(plot.width - 1 - (3 * series.style + series.old) % min(24, plot.width), -1, -24):
        if not np.isnan(ys[2 * x]):
            plot.put(x, int(ys[2 * x]) // 4, _marker(series), colour)


def _marker(series: Series) -> str:
    return (OLD_MARKERS if series.old else MARKERS)[series.style % len(MARKERS)]


def _note(canvas: Canvas, series: Sequence[Series], front: str) -> int:
    """Says why a curve lacks points or an interval, preferring the one in front. Returns how many rows it took."""
    noted = sorted((each for each in series if each.note and not each.old), key=lambda each: each.label != front)
    if not noted:
        return 0
    lines = textwrap.wrap(f"{_marker(noted[0])} {noted[0].note}", max(canvas.width, 1))[: canvas.height // 2]
    for y, line in enumerate(lines, canvas.height - len(lines)):
        canvas.put(0, y, line, canvas.palette.dim)
    return len(lines)


def _legend(canvas: Canvas, series: Sequence[Series], front: str) -> int:
    """Each curve's final value, and its interval where there is room. Returns how many rows it took."""
    if not series:
        return 0
    palette, most_rows = canvas.palette, max(1, canvas.height // 3)
    values = [number(each.final) if each.runs else "" for each in series]
    labels = [each.label for each in series]
    if len(series) > most_rows or max(map(cell_len, labels)) > canvas.width - 18:
        labels = [
            re.sub(r"(^| )\S+=", ",", label).lstrip(",") for label in labels
        ]  # a sweep's values, without their keys
    names = max(map(cell_len, labels))
    margins = ["" if math.isnan(each.final_margin) else f" ±{number(each.final_margin, 2)}" for each in series]
    plain, extra = names + max(map(len, values)) + 5, max(map(len, margins))
    roomy = (
        -(-len(series) // max(canvas.width // (plain + extra), 1)) <= most_rows and plain + extra <= canvas.width + 2
    )
    columns = max(canvas.width // (plain + extra * roomy), -(-len(series) // most_rows), 1)
    rows, width = -(-len(series) // columns), canvas.width // columns
    names = max(min(names, width - (plain - names) + 1), 1)
    for i, each in enumerate(series):
        entry = canvas.part(i // rows * width, canvas.height - rows + i % rows, width, 1)
        entry.put(0, 0, _marker(each), palette.series(each.style))
        entry.put(
            2, 0, clipped(labels[i], names), palette.dim if each.old else "", bold=each.label == front and not each.old
        )
        x = entry.put(names + 3, 0, values[i], palette.series(each.style), bold=not each.old)
        entry.put(x, 0, margins[i] if roomy else "", palette.dim)
    return rows
