"""Where the squares of a grid lie on a canvas. It grows to fill its panel, and shrinks when it is too large."""

import math

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine.scenario import View

from ..live.scene import Spot
from .canvas import Canvas
from .colours import Pixels

WIDEST_ENTRY = 20
"""The columns of a table are at most this wide, unless its squares are larger."""
SHADES = 8
"""A mixed colour is rounded to a multiple of this, since each new colour costs the terminal time."""


@frozen
class Frame:
    """Where the squares of a view lie on a canvas. A square's height counts in half rows, or is less than one row."""

    view: View
    left: int
    top: int
    wide: float
    tall: float

    @classmethod
    def fitting(
        cls, view: View, width: int, height: int, around: Spot | None = None, dots: bool = False, dense: bool = False
    ) -> "Frame":
        """Returns the frame with the largest squares.

        With `dots`, a grid that is too large for text keeps its proportions, in half characters. Squares are whole
        lines tall, so that symbols are evenly spaced. Only a grid that is not `dense` may have a line and a half.
        """
        tall: float = min(2 * height // view.rows, width // view.cols + (width // view.cols > 3)) / 2
        if tall < 1.5:
            tall = min(height // view.rows, (width // view.cols + 1) // 2, 1)
        widest = 2 * tall + (tall % 2 == 1 and tall > 1)
        if tall > 2 or dense:
            tall = math.floor(tall)
        if view.row_labels or view.col_labels:  # it is a table, and no map
            widest = max(widest, WIDEST_ENTRY)
        wide: float = min(width // view.cols, widest)
        if not tall:
            wide, tall = min(width // view.cols or width / view.cols, 2), min(height / view.rows, 1)
        if around and (tall < 1 or wide < 2):
            x, y = cls(view, 0, 0, 2, 1).corner(around.row, around.col)
            return cls(view, _offset(x, 2 * view.cols, width), _offset(y // 2, view.rows, height), 2, 1)
        if dots and (tall < 1 or wide < 2):
            wide = min(max(width, 1) / view.cols, 2 * max(height, 1) / view.rows, 1)
            left, top = int(width - wide * view.cols) // 2, int(height - wide * view.rows / 2) // 2
            return cls(view, left, top, wide, wide / 2)
        spare = int(height - tall * view.rows) - (tall % 2 == 0)
        return cls(view, int(width - wide * view.cols) // 2, max(spare, 0) // 2, wide, tall)

    @property
    def size(self) -> tuple[int, int]:
        return max(int(self.wide), 1), max(int(self.tall), 1)

    @property
    def height(self) -> int:
        """How many lines the whole grid touches."""
        return math.ceil(self.tall * self.view.rows) + (self.tall % 2 == 0)

    def corner(self, row: float, col: float) -> tuple[int, int]:
        """Returns the column and the half row at which a square begins.

        One of even height begins half a row down, so that it has a middle row.
        """
        row = self.view.rows - 1 - row if self.view.origin == "bottom" else row
        x = self.left + math.floor(col * self.wide + 0.5 * (self.wide >= 1))
        if self.tall > 1 and self.tall % 1:
            return x, 2 * self.top + math.floor(2 * row * self.tall + 0.5)
        return x, 2 * (self.top + math.floor(row * self.tall + 0.5 * (self.tall >= 1))) + (self.tall % 2 == 0)

    @property
    def halves(self) -> int:
        """A square's height in half rows. One that is smaller than a character takes all of it."""
        return max(int(2 * self.tall), 2)

    def middle(self, spot: Spot, width: int = 1) -> tuple[int, int]:
        """Returns the column and the line at which to write something in a square."""
        x, top = self.corner(spot.row, spot.col)
        return x + max(self.size[0] - width, 0) // 2, (2 * top + self.halves) // 4

    def lines(self, spot: Spot) -> range:
        """Returns the lines that lie wholly in a square."""
        top = self.corner(spot.row, spot.col)[1]
        return range((top + 1) // 2, (top + self.halves) // 2)

    def paint(self, canvas: Canvas, spot: Spot, colour: str) -> None:
        canvas.shade(*self.corner(spot.row, spot.col), self.size[0], self.halves, colour)

    def paint_all(self, canvas: Canvas, squares: Pixels) -> None:
        """Gives every square its colour, from `[row, col, channel]`."""
        top = 2 * self.top + (self.tall % 2 == 0)
        pixels = _along(
            squares[::-1] if self.view.origin == "bottom" else squares, 0, 2 * self.tall, top, 2 * canvas.height
        )
        pixels = _along(pixels, 1, self.wide, self.left, canvas.width)
        canvas.dots(
            max(self.left, 0), max(top, 0), pixels // SHADES * SHADES + SHADES // 2 if self.wide < 1 else pixels
        )

    def visible(self, canvas: Canvas) -> tuple[slice, slice]:
        """Returns the rows and the columns of the squares that lie on the canvas."""
        first, last = self.square(0, 0), self.square(canvas.width - 1, canvas.height - 1)
        low, high = sorted((int(first.row), int(last.row)))
        return slice(max(low, 0), max(high + 1, 0)), slice(max(int(first.col), 0), max(int(last.col) + 1, 0))

    def holds(self, spot: Spot) -> bool:
        return -0.5 <= spot.row < self.view.rows - 0.5 and -0.5 <= spot.col < self.view.cols - 0.5

    def square(self, x: int, y: int) -> Spot:
        """Returns the square at a column and a line."""
        down = y - self.top + (0.5 if self.tall > 1 and self.tall % 1 else 0)
        row, col = math.floor(down / self.tall), math.floor((x - self.left) / self.wide)
        return Spot(self.view.rows - 1 - row if self.view.origin == "bottom" else row, col)


def _offset(at: int, whole: int, room: int) -> int:
    return (room - whole) // 2 if whole <= room else -max(0, min(at - room // 2, whole - room))


def _along(pixels: NDArray[np.uint8], axis: int, size: float, start: int, room: int) -> Pixels:
    """Returns the pixels that show squares of `size` pixels along one axis, as far as they lie from 0 to `room`.

    Where several squares share a pixel, it has the mean of their colours. Each square counts in exactly one pixel.
    """
    count = pixels.shape[axis]
    if size >= 1:
        shown = np.arange(max(-start, 0), min(count * int(size), room - start))
        return pixels.take(shown // int(size), axis)
    _, firsts, sharing = np.unique((np.arange(count) * size).astype(int), return_index=True, return_counts=True)
    totals = np.add.reduceat(pixels, firsts, axis, dtype=np.uint32)
    return np.asarray(totals // np.expand_dims(sharing, (1 - axis, 2)), np.uint8)
