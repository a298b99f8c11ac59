"""Sliders and switches, one to a row, in as many columns as fit."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from rich.cells import cell_len

from ..live.sliders import Slider
from .canvas import Canvas, clipped

NARROWEST_COLUMN = 32
VALUE_WIDTH = 10


class Place(NamedTuple):
    """Where a slider was drawn."""

    slider: Slider
    row: int
    columns: range
    track: range

    def stop_at(self, x: int) -> Any:
        """Returns the stop that is nearest to a column."""
        share = min(max((x - self.track.start) / max(len(self.track) - 1, 1), 0), 1)
        return self.slider.stops[round(share * (len(self.slider.stops) - 1))]


def columns_in(width: int) -> int:
    return max((width + 2) // (NARROWEST_COLUMN + 2), 1)


def draw_sliders(
    canvas: Canvas, sliders: Sequence[Slider], values: Mapping[str, Any], chosen: Slider | None
) -> list[Place]:
    """Draws sliders down each column in turn. `values` has, by key, those that were moved and have yet to run."""
    columns = columns_in(canvas.width)
    rows, width = math.ceil(len(sliders) / columns), (canvas.width + 2) // columns - 2
    longest = max((cell_len(each.label) for each in sliders if not each.is_switch), default=0)
    places = []
    for i, slider in enumerate(sliders):
        left, y = i // rows * (width + 2), i % rows
        row, value = canvas.part(left, y, width, 1), values.get(slider.key, slider.value)
        if slider is chosen:
            row.fill(0, 0, width, 1, canvas.palette.tint(canvas.palette.accent, 0.18))
        if slider.is_switch:
            track = _draw_switch(row, slider, value, slider is chosen)
        else:
            track = _draw_slider(row, slider, value, slider is chosen, min(longest, width * 5 // 9))
        places.append(Place(slider, y, range(left, left + width), range(left + track.start, left + track.stop)))
    return places


def _draw_switch(row: Canvas, slider: Slider, on: bool, chosen: bool) -> range:
    """Returns the columns in which a click flips it, which are all."""
    row.put(0, 0, "[x]" if on else "[ ]", row.palette.accent if on else row.palette.dim, bold=on)
    row.put(3, 0, ("▸" if chosen else " ") + clipped(slider.label, row.width - 4), bold=chosen)
    return range(row.width)


def _draw_slider(row: Canvas, slider: Slider, value: Any, chosen: bool, label_width: int) -> range:
    """Returns the columns of its track."""
    palette = row.palette
    longest = min(max(cell_len(words_for(stop)) for stop in slider.stops), VALUE_WIDTH)
    track = range(label_width + 1, row.width - max(longest, 5) - 1)
    at = slider.stops.index(value if value in slider.stops else slider.value)
    knob = round(at / (len(slider.stops) - 1) * (len(track) - 1))
    row.put(0, 0, clipped(slider.label, label_width), bold=chosen)
    row.put(label_width, 0, "▸" if chosen else " ")
    row.put(track.start, 0, "─" * len(track), palette.line)
    row.put(track.start, 0, "━" * knob + "●", palette.accent)
    row.put(track.stop + 1, 0, clipped(words_for(value), row.width - track.stop - 1), bold=True)
    return track


def words_for(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)
