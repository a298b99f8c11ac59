"""A colour for each value, and the legend that says which is which."""

from collections.abc import Mapping
from colorsys import hls_to_rgb
from functools import cache

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from rich.cells import cell_len

from ..live.values import BANDS, Values
from .canvas import Canvas, clipped
from .palette import SERIES, Palette

WHEEL = 251
"""How many colours there are before they repeat."""
GOLDEN, SILVER = 0.618034, 0.414214
"""Multiples of these ratios spread hue and lightness evenly, and independently."""
MOST_NAMED = 64
"""Among so many different values, one that is a colour's name is drawn in that colour."""

Pixels = NDArray[np.uint8]
"""Its last axis is red, green and blue."""


def rgb(colour: str) -> Pixels:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


@cache
def _wheel(palette: Palette) -> list[str]:
    """Returns the palette's hues but grey, and then more, each far round the circle from the one before."""
    colours = [palette.hues[name] for name in SERIES if name != "grey"]
    darkest = 0.48 if palette.name == "dark" else 0.3
    for i in range(len(colours), WHEEL):
        channels = hls_to_rgb(i * GOLDEN % 1, darkest + 0.3 * (i * SILVER % 1), 0.45 + 0.2 * (i % 3))
        colours.append("#" + bytes(round(255 * channel) for channel in channels).hex())
    return colours


@frozen
class Coloured:
    """Values with their colours."""

    values: Values
    table: list[str]
    """A colour for each code, modulo `WHEEL`, and last the colour for no value."""

    @classmethod
    def of(cls, values: Values, palette: Palette, stated: Mapping[str, str] | None = None) -> "Coloured":
        """`stated` gives some values a colour by name."""
        if values.banded:
            table = [palette.tint(palette.accent, 0.25 + 0.75 * band / (BANDS - 1)) for band in range(BANDS)]
            return cls(values, [*table, palette.line])
        table, codes = [*_wheel(palette), palette.line], values.shares[0]
        for code in codes[codes >= 0].tolist() if stated or len(codes) <= MOST_NAMED else ():
            word = values.word(code)
            if (name := (stated or {}).get(word, word)) in palette.hues:
                table[code % WHEEL] = palette.hues[name]
        return cls(values, table)

    def colour(self, code: int) -> str:
        return self.table[code % WHEEL if code >= 0 else -1]

    def pixels(self) -> Pixels:
        """Returns the colour of every value, in the values' shape."""
        codes, table = self.values.codes, np.array([rgb(colour) for colour in self.table])
        if self.values.shares[0][-1] >= WHEEL:
            codes = np.where(codes < 0, -1, codes % WHEEL)
        return table.take(codes, axis=0)


def draw_legend(canvas: Canvas, coloured: Coloured, title: str, nothing: str) -> None:
    """Draws each value's colour and share, on the canvas's lines. If not all fit, it draws the commonest."""
    palette, values = canvas.palette, coloured.values
    codes, shares = values.shares
    commonest = np.argsort(-shares, kind="stable")[: canvas.width * canvas.height // 8]
    words = {i: clipped(values.word(int(codes[i])), 14) if codes[i] >= 0 else nothing for i in commonest.tolist()}

    def laid_out(order: list[int]) -> list[tuple[int, int]]:
        more = [f"+{len(codes) - len(order):,} more"] if len(order) < len(codes) else []
        return _flowed([title, *(f"█ {words[i]} {_percent(shares[i])}" for i in order), *more], canvas.width)

    order = sorted(words)
    if len(order) < len(codes) or laid_out(order)[-1][1] >= canvas.height:
        order = list(words)
        while order and laid_out(order)[-1][1] >= canvas.height:
            order.pop()
    places = laid_out(order)
    if len(order) < len(codes):
        canvas.put(*places[-1], f"+{len(codes) - len(order):,} more", palette.dim)
    canvas.put(*places[0], title, palette.dim)
    for i, (x, y) in zip(order, places[1:], strict=False):
        x = canvas.put(x, y, "█", coloured.colour(int(codes[i])))
        canvas.put(canvas.put(x + 1, y, words[i], bold=True) + 1, y, _percent(shares[i]), palette.dim)


def _percent(share: float) -> str:
    """0% and 100% mean none and all."""
    if share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def _flowed(texts: list[str], width: int) -> list[tuple[int, int]]:
    """Returns where each text starts, when they fill centred lines one after another."""
    lines: list[list[int]] = [[]]
    for length in (cell_len(text) + 2 for text in texts):
        if lines[-1] and sum(lines[-1]) + length - 2 > width:
            lines.append([])
        lines[-1].append(length)
    return [
        (max(width + 2 - sum(line), 0) // 2 + sum(line[:i]), y)
        for y, line in enumerate(lines)
        for i in range(len(line))
    ]
