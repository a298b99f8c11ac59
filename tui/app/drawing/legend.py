"""What names the curves of a chart: the legend beneath it, and the labels at the ends of its lines."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from coordtui.tui.plots.styles import curve_style

from ..live.curves import Chart, Series
from .canvas import Canvas, clipped, number


class Target(NamedTuple):
    """Where a click picks a curve."""

    columns: range
    row: int
    series: Series


def marker(series: Series) -> str:
    """Returns a curve's shape. That of one from before a change is hollow."""
    return curve_style(series.earlier - 1).hollow if series.earlier else curve_style(series.style).solid


def draw_legend(canvas: Canvas, chart: Chart) -> list[Target]:
    """Draws each curve's name and final value on the last rows, with its interval where there is room."""
    if not (series := chart.legend):
        return []
    palette, most_rows = canvas.palette, max(1, canvas.height // 3)
    values = [number(each.final) if each.runs else "" for each in series]
    margins = ["" if math.isnan(each.final_margin) else f" ±{number(each.final_margin, 2)}" for each in series]
    fewest_columns = math.ceil(len(series) / most_rows)
    beside_name = max(map(len, values)) + 4
    room = (canvas.width + 1) // fewest_columns - beside_name
    names = [each.title for each in series]
    if max(map(cell_len, names)) > room:
        names = [each.short_title for each in series]
    name_width = max(min(max(map(cell_len, names)), room), 1)
    margin_width = max(map(len, margins))
    if name_width + margin_width > room:
        margins, margin_width = [""] * len(series), 0
    columns = max((canvas.width + 2) // (name_width + beside_name + margin_width + 1), fewest_columns)
    rows = math.ceil(len(series) / columns)
    width = min((canvas.width + 1) // math.ceil(len(series) / rows), name_width + beside_name + margin_width + 3)
    targets = []
    for i, each in enumerate(series):
        left, y = i // rows * width, canvas.height - rows + i % rows
        entry, chosen = canvas.part(left, y, max(width - 1, 1), 1), each is chart.chosen(series) and len(series) > 1
        if chosen:
            entry.fill(0, 0, entry.width, 1, palette.tint(palette.curve(each.style), 0.22))
        ink = palette.dim if chart.is_dim(each) else palette.text
        entry.put(0, 0, marker(each), palette.curve(each.style))
        entry.put(1, 0, "▸" if chosen else " ")
        entry.put(2, 0, clipped(names[i], name_width), ink, bold=chosen)
        entry.put(entry.put(name_width + 3, 0, values[i], ink, bold=chosen), 0, margins[i], palette.dim)
        targets.append(Target(range(left, left + width), y, each))
    return targets


def end_label_width(series: Sequence[Series], chart_width: int) -> int:
    """Returns how many columns the labels at the lines' ends take. A curve that is alone needs none."""
    if len(series) < 2 or chart_width < 24:
        return 0
    most = chart_width // 4 + 1
    if (full := max(cell_len(each.title) for each in series) + 3) <= most:
        return full
    return min(max(cell_len(each.short_title) for each in series) + 3, most)


def draw_end_labels(canvas: Canvas, chart: Chart, ends: dict[Series, float]) -> dict[Series, int]:
    """Draws each curve's name as near as can be to where it ends, which is so many rows down. Returns their rows."""
    palette = canvas.palette
    named = sorted(sorted(ends, key=chart.is_dim)[: canvas.height], key=ends.__getitem__)
    rows = dict(zip(named, spread([ends[each] for each in named], canvas.height), strict=True))
    full = all(cell_len(each.title) + 2 <= canvas.width for each in named)
    for each, y in rows.items():
        name, dim = each.title if full else each.short_title, chart.is_dim(each)
        canvas.put(0, y, marker(each), palette.curve(each.style))
        canvas.put(2, y, clipped(name, canvas.width - 2), palette.dim if dim else palette.text, bold=not dim)
    return rows


def spread(depths: list[float], height: int) -> list[int]:
    """Returns a row of its own for each of some rising depths, in order. A crowd is centred on its mean."""
    crowds: list[list[float]] = []

    def top(crowd: list[float]) -> int:
        centred = math.floor(sum(crowd) / len(crowd) - (len(crowd) - 1) / 2)
        return max(0, min(centred, height - len(crowd)))

    for depth in depths:
        crowds.append([depth])
        while len(crowds) > 1 and top(crowds[-2]) + len(crowds[-2]) > top(crowds[-1]):
            crowds[-2:] = [crowds[-2] + crowds[-1]]
    return [top(crowd) + i for crowd in crowds for i in range(len(crowd))]
