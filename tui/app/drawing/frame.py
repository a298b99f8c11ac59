"""Where the squares of a grid lie on a canvas. It grows to fill its panel, and shrinks when it is too large."""

import math

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine.scenario import View

from ..live.scene import Spot
from .canvas import Canvas
from .colours import Pixels

TALLEST = 7
SHADES = 8
"""A mixed colour is rounded to a multiple of this, since each new colour costs the terminal time."""


@frozen
class Frame:
    """Where the squares of a view lie on a canvas. A square may be smaller than a character."""

    view: View
    left: int
    top: int
    wide: float
    tall: float

    @classmethod
    def fitting(cls, view: View, width: int, height: int, around: Spot | None = None, dots: bool = False) -> "Frame":
        """With `dots`, a grid that is too large for text keeps its proportions, in half characters."""
        tall: float = min(height // view.rows, (width // view.cols + 1) // 2, TALLEST)
        wide: float = min(width // view.cols, 2 * tall + (tall % 2 == 1 and tall > 1))
        if not tall:
            wide, tall = min(width // view.cols or width / view.cols, 2), min(height / view.rows, 1)
        if around and (tall < 1 or wide < 2):
            x, y = cls(view, 0, 0, 2, 1).corner(around.row, around.col)
            return cls(view, _offset(x, 2 * view.cols, width), _offset(y, view.rows, height), 2, 1)
        if dots and (tall < 1 or wide < 2):
            wide = min(max(width, 1) / view.cols, 2 * max(height, 1) / view.rows, 1)
            left, top = int(width - wide * view.cols) // 2, int(height - wide * view.rows / 2) // 2
            return cls(view, left, top, wide, wide / 2)
        spare = int(height - tall * view.rows) - (tall % 2 == 0)
        return cls(view, int(width - wide * view.cols) // 2, max(spare, 0) // 2, wide, tall)

    @property
    def size(self) -> tuple[int, int]:
        return max(int(self.wide), 1), max(int(self.tall), 1)

    def corner(self, row: float, col: float) -> tuple[int, int]:
        row = self.view.rows - 1 - row if self.view.origin == "bottom" else row
        x = col * self.wide + 0.5 * (self.wide >= 1)
        return self.left + math.floor(x), self.top + math.floor(row * self.tall + 0.5 * (self.tall >= 1))

    def middle(self, spot: Spot, width: int = 1) -> tuple[int, int]:
        """Where to write something in a square."""
        (x, y), (wide, tall) = self.corner(spot.row, spot.col), self.size
        return x + max(wide - width, 0) // 2, y + tall // 2

    def paint(self, canvas: Canvas, spot: Spot, colour: str) -> None:
        """A square of even height starts half a row down, so that it has a middle row."""
        (x, y), (wide, tall) = self.corner(spot.row, spot.col), self.size
        canvas.shade(x, 2 * y + (tall % 2 == 0), wide, 2 * tall, colour)

    def paint_all(self, canvas: Canvas, squares: Pixels) -> None:
        """Gives every square its colour, from `[row, col, channel]`."""
        top = 2 * self.top + (self.size[1] % 2 == 0)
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
        row, col = math.floor((y - self.top) / self.tall), math.floor((x - self.left) / self.wide)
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
