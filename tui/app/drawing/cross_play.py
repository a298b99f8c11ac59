"""Cross-play matrices, side by side on one scale of colour."""

import math
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len

from coordtui.engine import Floats

from ..live.findings import Matrix
from .canvas import Canvas, number
from .evidence import draw_scale

NARROWEST = 30
"""The columns that a matrix needs for its caption."""
NUMBERED = 6
"""The columns that a square needs to show its value."""


def draw_matrices(canvas: Canvas, matrices: Sequence[Matrix], first: int) -> None:
    """Draws as many as fit, from the one at `first`."""
    values = np.concatenate([matrix.play.values.ravel() for matrix in matrices])
    if not (values := values[np.isfinite(values)]).size:
        canvas.say("no figure")
        return
    low, high, runs = float(values.min()), float(values.max()), max(len(each.play.values) for each in matrices)
    count = max(1, min(len(matrices), canvas.width // max(NARROWEST, min(runs, 2 * canvas.height) + 5)))
    draw_scale(canvas, low, high)
    if count < len(matrices):
        canvas.put(0, canvas.height - 1, "← → for more", canvas.palette.dim)
    width = canvas.width // count
    for i, matrix in enumerate(matrices[min(first, len(matrices) - count) :][:count]):
        _draw_matrix(canvas.part(i * width, 0, width - 1, canvas.height - 1), matrix, low, high)


def _draw_matrix(canvas: Canvas, matrix: Matrix, low: float, high: float) -> None:
    """Draws a matrix under its caption. If half a character for each run is too much, it has only the first runs."""
    values = matrix.play.values
    own = f"own {number(matrix.own)}, " if math.isfinite(matrix.own) else ""
    means = f"{own}others {number(matrix.others)}"
    caption = [f"{matrix.name}: {means}" if matrix.name else means]
    if cell_len(caption[0]) > canvas.width:
        caption = [matrix.name, means]
    room = min(canvas.width - _margin(len(values)), 2 * (canvas.height - len(caption) - 1))
    if room < len(values):
        values = values[: max(room - 2, 1), : max(room - 2, 1)]
        caption.append(f"the first {len(values)} of {len(matrix.play.values):,} runs")
    for y, line in enumerate(caption):
        canvas.centre(y, line, bold=not y)
    _draw_squares(canvas.part(0, len(caption)), values, low, high)


def _margin(runs: int) -> int:
    """Returns the columns that the numbers of the runs take."""
    return len(str(runs - 1)) + 1


def _draw_squares(canvas: Canvas, values: Floats, low: float, high: float) -> None:
    """Draws squares as large as fit, with the runs' numbers above and beside them."""
    palette, runs, margin = canvas.palette, len(values), _margin(len(values))
    wide, tall = (
        (canvas.width - margin) // runs,
        min(2 * (canvas.height - 1) // runs, NUMBERED),
    )  # `tall` is in half rows
    if numbered := wide >= NUMBERED and tall >= 2:
        wide, tall = NUMBERED, tall - tall % 2
    else:
        wide = tall = max(min(wide, tall), 1)
    left = (canvas.width + margin - runs * wide) // 2
    every = next((n for n in (1, 2, 5, 10) if n * wide > margin and n * tall >= 2), 20)
    for run in range(0, runs, every):
        canvas.put(left + run * wide + (wide - 1) // 2, 0, str(run), palette.dim)
        canvas.put(left - margin, 1 + (run * tall + (tall - 1) // 2) // 2, str(run).rjust(margin - 1), palette.dim)
    for (row, column), value in np.ndenumerate(values):
        if math.isfinite(value):
            ink, paper = palette.heat((value - low) / (high - low) if low < high else 1.0)
            canvas.shade(left + column * wide, 2 + row * tall, wide, tall, paper)
            if numbered:
                square = canvas.part(left + column * wide, 1 + row * tall // 2, wide, tall // 2)
                square.centre((square.height - 1) // 2, number(float(value), 3 if 1 <= abs(value) < 1000 else 2), ink)
