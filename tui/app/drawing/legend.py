"""What names the curves of a chart: the legend beneath it, and the labels at the ends of its lines."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from coordtui.tui.plots.styles import curve_style

from ..live.curves import Chart, Series
from .canvas import Canvas, clipped, number

LONGEST_SHORT_TITLE = 20
"""A longer one may be clipped to make room for more curves."""


class Target(NamedTuple):
    """Where a click picks a curve."""

    columns: range
    row: int
    series: Series


def marker(series: Series) -> str:
    """Returns a curve's shape. That of one from before a change is hollow."""
    return curve_style(series.earlier - 1).hollow if series.earlier else curve_style(series.style).solid


def draw_legend(canvas: Canvas, chart: Chart) -> list[Target]:
    """Draws each curve's name and final value on the last rows, with its interval where there is room.

    If not all fit, it has those that matter most, and counts the rest.
    """
    if not (series := chart.legend):
        return []
    palette, most_rows, chosen = canvas.palette, max(1, canvas.height // 3), chart.chosen(series)
    values = {each: number(each.final) if each.runs else "" for each in series}
    beside_name = max(map(len, values.values())) + 4
    narrowest = min(max(cell_len(each.short_title) for each in series), LONGEST_SHORT_TITLE) + beside_name
    fewest_columns = min(math.ceil(len(series) / most_rows), max((canvas.width + 1) // narrowest, 1))
    places = min(fewest_columns * most_rows, len(series))
    listed = _foremost(chart, series, places if places == len(series) else max(places - 1, 1))
    room = (canvas.width + 1) // fewest_columns - beside_name
    names = {each: each.title if cell_len(each.title) <= room else each.short_title for each in listed}
    name_width = max(min(max(map(cell_len, names.values())), room), 1)
    margins = {each: f" ±{number(each.final_margin, 2)}" for each in listed if not math.isnan(each.final_margin)}
    if name_width + max(map(len, margins.values()), default=0) > room:
        margins = {}
    margin_width = max(map(len, margins.values()), default=0)
    if name_width + margin_width < room:  # a wider gap, since a name may end in a number
        name_width += 1
    entry_width = name_width + beside_name + margin_width
    rows = math.ceil(places / max((canvas.width + 2) // (entry_width + 1), fewest_columns))
    width = min((canvas.width + 1) // math.ceil(places / rows), entry_width + 3)
    targets = []
    for i, each in enumerate(listed):
        left, y = i // rows * width, canvas.height - rows + i % rows
        entry, marked = canvas.part(left, y, max(width - 1, 1), 1), each is chosen and len(series) > 1
        if marked:
            entry.fill(0, 0, entry.width, 1, palette.tint(palette.curve(each.style), 0.22))
        ink = palette.dim if chart.is_dim(each) else palette.text
        entry.put(0, 0, marker(each), palette.curve(each.style))
        entry.put(1, 0, "▸" if marked else " ")
        entry.put(2, 0, clipped(names[each], name_width), ink, bold=marked)
        entry.put(entry.put(name_width + 3, 0, values[each], ink, bold=marked), 0, margins.get(each, ""), palette.dim)
        targets.append(Target(range(left, left + width), y, each))
    if (i := len(listed)) < places:
        canvas.put(i // rows * width, canvas.height - rows + i % rows, f"l: {len(series) - i} more", palette.dim)
    return targets


def _foremost(chart: Chart, series: Sequence[Series], most: int) -> list[Series]:
    """Returns at most so many curves, in their order: the chosen one, then those of its cell, then the others."""
    staying = sorted(series, key=lambda each: (chart.is_dim(each), each.label != chart.front))[:most]
    return [each for each in series if each in staying]


def end_label_width(series: Sequence[Series], chart_width: int) -> int:
    """Returns how many columns the labels at the lines' ends take. A curve that is alone needs none.

    If a name would have to be cut, there is room for the markers only, which the legend explains.
    """
    if len(series) < 2 or chart_width < 24:
        return 0
    if (full := max(cell_len(each.title) for each in series) + 3) <= chart_width // 4 + 1:
        return full
    short = max(cell_len(each.short_title) for each in series) + 3
    return short if short <= chart_width // 3 + 1 else 2


def draw_end_labels(canvas: Canvas, chart: Chart, ends: dict[Series, float]) -> dict[Series, int]:
    """Draws each curve's name as near as can be to where it ends, which is so many rows down. Returns their rows."""
    palette = canvas.palette
    named = sorted(_foremost(chart, list(ends), canvas.height), key=ends.__getitem__)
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
