"""A rectangle of coloured characters. Whatever is written on it is text, never markup."""

import math
from copy import copy
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, set_cell_size

from coordtui.engine.running import naming

from .palette import Palette, blend

Ink = tuple[str, str, bool]
"""Foreground, background, and whether it is bold."""


class Canvas:
    def __init__(self, width: int, height: int, palette: Palette) -> None:
        self.width, self.height, self.palette = width, height, palette
        self._left = self._top = 0
        self._wide_rows: set[int] = set()
        self._chars = [[" "] * width for _ in range(height)]
        self._inks: list[list[Ink]] = [[(palette.text, palette.background, False)] * width for _ in range(height)]

    def part(self, x: int, y: int, width: int | None = None, height: int | None = None) -> "Canvas":
        """A window onto the same characters."""
        part, x, y = copy(self), max(x, 0), max(y, 0)
        part._left, part._top = self._left + x, self._top + y
        part.width = max(0, min(self.width - x, self.width if width is None else width))
        part.height = max(0, min(self.height - y, self.height if height is None else height))
        return part

    def put(self, x: int, y: int, text: str, colour: str = "", paper: str = "", bold: bool = False) -> int:
        """Without `paper` it keeps the background under its first character. Returns the column after the text."""
        cells = _cells(text)
        end, first = x + len(cells), max(x, 0)
        if len(cells) > 1 and "" in cells:
            self._wide_rows.add(y + self._top)
        cells = cells[first - x : max(self.width - x, 0)]
        if cells and 0 <= y < self.height:
            y, first = y + self._top, first + self._left
            ink = (colour or self.palette.text, paper or self._inks[y][first][1], bold)
            self._chars[y][first : first + len(cells)] = cells
            self._inks[y][first : first + len(cells)] = [ink] * len(cells)
        return end

    def fill(self, x: int, y: int, width: int, height: int, paper: str) -> None:
        first, last = max(x, 0) + self._left, min(x + width, self.width) + self._left
        if last > first:
            blanks, inks = [" "] * (last - first), [(self.palette.text, paper, False)] * (last - first)
            for row in range(max(y, 0) + self._top, min(y + height, self.height) + self._top):
                self._chars[row][first:last], self._inks[row][first:last] = blanks, inks

    def shade(self, x: int, top: int, width: int, height: int, colour: str, amount: float = 1.0) -> None:
        """Like `fill`, but `top` and `height` count half rows, and what is beneath may show through."""
        if not (-width < x < self.width):
            return
        first, last = max(x, 0) + self._left, min(x + width, self.width) + self._left
        for y in range(max(top // 2, 0), min((top + height + 1) // 2, self.height)):
            chars, inks = self._chars[y + self._top], self._inks[y + self._top]
            lower = inks[first][1]
            upper = inks[first][0] if chars[first] == "▀" else lower
            upper = blend(upper, colour, amount) if 2 * y >= top else upper
            lower = blend(lower, colour, amount) if 2 * y + 1 < top + height else lower
            char, ink = (" ", self.palette.text) if upper == lower else ("▀", upper)
            chars[first:last], inks[first:last] = [char] * (last - first), [(ink, lower, False)] * (last - first)

    def dots(self, x: int, top: int, pixels: NDArray[np.uint8]) -> None:
        """Draws `[row, column, channel]` in half characters. `top` counts half rows. It and `x` are 0 or more."""
        packed = pixels[: max(2 * self.height - top, 0), : max(self.width - x, 0)] @ np.array([1 << 16, 1 << 8, 1])
        if not packed.size:
            return
        edges = ((top % 2, (top + len(packed)) % 2), (0, 0))
        halves = np.pad(packed, edges, constant_values=int(self.palette.background[1:], 16)).tolist()
        columns = slice(x + self._left, x + self._left + packed.shape[1])
        for y, (upper, lower) in enumerate(zip(halves[::2], halves[1::2], strict=True), top // 2 + self._top):
            self._chars[y][columns] = [" " if a == b else "▀" for a, b in zip(upper, lower, strict=True)]
            self._inks[y][columns] = map(_ink, upper, lower)

    def centre(self, y: int, text: str, colour: str = "", bold: bool = False) -> None:
        text = clipped(text, self.width)
        self.put((self.width - cell_len(text)) // 2, y, text, colour, bold=bold)

    def say(self, text: str) -> None:
        """A remark, in place of a picture."""
        self.centre((self.height - 1) // 2, text, self.palette.dim)

    def bar(self, x: int, y: int, width: int, share: float, colour: str) -> None:
        halves = round(2 * width * min(max(share, 0.0), 1.0)) if math.isfinite(share) else 0
        end = self.put(x, y, "━" * (halves // 2) + ("╸" if halves % 2 else ""), colour)
        self.put(end, y, "─" * (x + width - end), self.palette.line)

    def frame(self, title: str, subtitle: str) -> None:
        palette, inside = self.palette, self.width - 2
        for y in range(1, self.height - 1):
            self._chars[y][0] = self._chars[y][-1] = "│"
            self._inks[y][0] = self._inks[y][-1] = (palette.line, palette.background, False)
        self.put(0, 0, f"╭{'─' * inside}╮", palette.line)
        self.put(0, self.height - 1, f"╰{'─' * inside}╯", palette.line)
        title, subtitle = (f" {clipped(text, inside - 4)} " if text else "" for text in (title, subtitle))
        self.put(2, 0, title, bold=True)
        self.put(inside - cell_len(subtitle), self.height - 1, subtitle, palette.dim)

    def runs(self, y: int) -> list[tuple[str, Ink]]:
        """A row, as stretches that have one ink."""
        chars, found, at = _mended(self._chars[y]) if y in self._wide_rows else self._chars[y], [], 0
        for ink, same in groupby(self._inks[y]):
            end = at + len(list(same))
            found.append(("".join(chars[at:end]), ink))
            at = end
        return found

    def __str__(self) -> str:
        return "\n".join("".join(row).rstrip() for row in self._chars)


@lru_cache(maxsize=16384)
def _ink(upper: int, lower: int) -> Ink:
    return f"#{upper:06x}", f"#{lower:06x}", False


@lru_cache(maxsize=1024)
def _cells(text: str) -> list[str]:
    """One item for each column: a wide character is followed by an empty one, and a control code is left out."""
    if text.isprintable() and cell_len(text) == len(text):
        return list(text)
    return [cell for char in text if char.isprintable() for cell in [char, ""][: cell_len(char)]]


def _mended(row: list[str]) -> list[str]:
    """A wide character that has lost one of its two columns becomes a blank."""
    wide = [cell_len(char) == 2 and after == "" for char, after in zip(row, [*row[1:], " "], strict=True)]
    return [c if cell_len(c) == 1 or wide[i] or (i and wide[i - 1]) else " " for i, c in enumerate(row)]


def clipped(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1) + "…" if width > 0 else ""


def number(x: object, digits: int = 3) -> str:
    """A value of a scenario, or a measurement, in few characters."""
    return naming.number(x, digits, missing="–") if isinstance(x, float) else str(x)
