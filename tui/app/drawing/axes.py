"""The labels of a grid's rows and columns."""

import math
from itertools import takewhile

from attrs import evolve
from rich.cells import cell_len

from coordtui.engine import Run
from coordtui.engine.scenario import View

from ..live.scene import Scene, Spot
from .canvas import Canvas, clipped
from .frame import Frame

LONGEST_LABEL = 14
MOST_NUMBERED = 40
"""A grid with more rows or columns than this is a picture, in which nobody counts squares."""


def label_lines(view: View) -> int:
    """Returns how many lines above the grid its stated labels and titles take."""
    return bool(view.col_labels or view.row_title) + bool(view.col_title)


def fitting_with_labels(canvas: Canvas, scene: Scene, run: Run, around: Spot | None, dots: bool) -> Frame:
    """Draws the labels of the rows and columns, and returns the frame of the grid beside them.

    Without stated labels they are numbered, if that leaves the squares as large as they were.
    """
    view = scene.view
    rows, cols = scene.labels("row_labels", run), scene.labels("col_labels", run)
    plain = Frame.fitting(view, canvas.width, canvas.height, around, dots, scene.is_dense)
    numbered = rows is None and cols is None and not (view.row_title or view.col_title)
    if around or (numbered and max(view.rows, view.cols) > MOST_NUMBERED):
        return plain
    if rows is None:
        rows = _numbers(view.rows) if numbered or view.row_title else []
    if cols is None:
        cols = _numbers(view.cols) if numbered or view.col_title else []
    longest = min(max(map(cell_len, [*rows, view.row_title])), LONGEST_LABEL, canvas.width // 3)
    left, top = longest + bool(longest), bool(cols or view.row_title) + bool(view.col_title)
    frame = Frame.fitting(view, max(canvas.width - left, 1), max(canvas.height - top, 1), None, dots, scene.is_dense)
    if frame.wide < 2 or frame.tall < 1 or (numbered and (frame.wide, frame.tall) != (plain.wide, plain.tall)):
        return plain
    frame = evolve(frame, left=frame.left + left, top=frame.top + top)
    _draw_row_labels(canvas, frame, rows, longest)
    _draw_col_labels(canvas, frame, cols)
    return frame


def _numbers(count: int) -> list[str]:
    return [str(i) for i in range(count)] if count > 1 else []


def _draw_row_labels(canvas: Canvas, frame: Frame, labels: list[str], width: int) -> None:
    title = clipped(frame.view.row_title, width)
    canvas.put(frame.left - 1 - cell_len(title), frame.top - 1, title, bold=True)
    for row, label in enumerate(labels[: frame.view.rows]):
        text = clipped(label, width)
        canvas.put(frame.left - 1 - cell_len(text), frame.middle(Spot(row, 0))[1], text, canvas.palette.dim)


def _draw_col_labels(canvas: Canvas, frame: Frame, labels: list[str]) -> None:
    """Draws every label. Of numbers that are too long, only some are drawn.

    A word that is too long runs on over the empty labels after it, and is cut if that is not enough.
    """
    view, wide = frame.view, frame.size[0]
    if view.col_title:
        canvas.part(frame.left, frame.top - 2, wide * view.cols, 1).centre(0, view.col_title, bold=True)
    every = 1
    if labels and all(label.lstrip("-")[:1].isdigit() for label in labels):
        every = math.ceil((max(map(cell_len, labels)) + 1) / wide)
    labels = (labels + [""] * view.cols)[: view.cols]
    for col in (col for col in range(0, view.cols, every) if labels[col]):
        empty = len(list(takewhile(lambda label: not label, labels[col + 1 :])))
        text = clipped(labels[col], (every + empty) * wide - 1)
        canvas.put(frame.middle(Spot(0, col), cell_len(text))[0], frame.top - 1, text, canvas.palette.dim)
