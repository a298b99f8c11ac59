"""The pixels of one character. Blocks, lines and Braille are drawn as shapes, so that neighbours join exactly."""

import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from ..drawing.network import BRAILLE

FULL = 5
"""The coverage of a pixel that is all foreground. With so few steps from 0, the edges of letters need few colours."""
FONTS = {
    False: ("DejaVuSansMono.ttf", "DejaVuSans.ttf", "STIXGeneral.ttf"),
    True: ("DejaVuSansMono-Bold.ttf", "DejaVuSansMono.ttf", "DejaVuSans.ttf", "STIXGeneral.ttf"),
}
"""By whether the text is bold: the fonts to try in turn. They all come with Matplotlib."""
ADVANCE, BASELINE = 0.602, 0.77
"""The width of DejaVu Sans Mono as a share of its size, and how far down a line its letters stand."""
SIDES = {"LEFT", "RIGHT", "UP", "DOWN", "HORIZONTAL", "VERTICAL"}

Coverage = NDArray[np.uint8]
"""`[y, x]`: how much of each pixel the foreground covers, from 0 to `FULL`."""


@cache
def glyph(char: str, bold: bool, width: int) -> Coverage:
    """Returns a character for columns that are `width` pixels wide and twice as tall. A wide one takes two."""
    for draw in (_block, _braille, _line):
        if (covered := draw(char, width)) is not None:
            return covered.astype(np.uint8) * FULL
    return _letter(char, bold, width)


def _block(char: str, width: int) -> NDArray[np.bool_] | None:
    y, x = np.indices((2 * width, width))
    stipple = ((x % (width // 2) < 2) & (y % (width // 2) < 2)) if width > 4 else (x + y) % 4 == 0
    shapes = {"█": y >= 0, "▀": y < width, "▄": y >= width, "▌": x < width / 2, "▐": x >= width / 2, "░": stipple}
    return shapes.get(char)


def _braille(char: str, width: int) -> NDArray[np.bool_] | None:
    if not 0 <= (bits := ord(char) - 0x2800) < 256:
        return None
    pitch = width // 2
    dot = np.zeros((pitch, pitch), bool)
    size = max(round(0.6 * pitch), 1)
    margin = (pitch - size) // 2
    dot[margin : margin + size, margin : margin + size] = True
    return np.kron(BRAILLE & bits > 0, dot).astype(bool)


def _line(char: str, width: int) -> NDArray[np.bool_] | None:
    """Draws a solid line, corner or junction from its name, such as BOX DRAWINGS LIGHT DOWN AND RIGHT."""
    words = set(unicodedata.name(char, "").split())
    if words - SIDES - {"AND", "ARC"} not in ({"BOX", "DRAWINGS", "LIGHT"}, {"BOX", "DRAWINGS", "HEAVY"}):
        return None
    thick = max(width // 7, 1) * (2 if "HEAVY" in words else 1)
    left, top = (width - thick) // 2, (2 * width - thick) // 2
    right, bottom = left + thick, top + thick
    covered = np.zeros((2 * width, width), bool)
    covered[top:bottom, :right] |= bool(words & {"LEFT", "HORIZONTAL"})
    covered[top:bottom, left:] |= bool(words & {"RIGHT", "HORIZONTAL"})
    covered[:bottom, left:right] |= bool(words & {"UP", "VERTICAL"})
    covered[top:, left:right] |= bool(words & {"DOWN", "VERTICAL"})
    return covered


def _letter(char: str, bold: bool, width: int) -> Coverage:
    """Draws a character from the first font that has it, and smaller if it would not fit. If none has, it is a box."""
    folder = Path(get_data_path(), "fonts", "ttf")
    paths = [str(folder / name) for name in FONTS[bold]]
    path = next((path for path in paths if ord(char) in _characters_of(path)), paths[0])
    room = width * max(cell_len(char), 1)
    font = ImageFont.truetype(path, width / ADVANCE)
    if (length := font.getlength(char)) > room + 1:
        font = ImageFont.truetype(path, font.size * room / length)
    image = Image.new("L", (room, 2 * width))
    ImageDraw.Draw(image).text((room / 2, round(2 * width * BASELINE)), char, 255, font, anchor="ms")
    return np.asarray(np.round(np.asarray(image) * (FULL / 255)), np.uint8)


@cache
def _characters_of(font: str) -> frozenset[int]:
    return frozenset(FT2Font(font).get_charmap())
