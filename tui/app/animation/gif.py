"""Turns canvases into the bytes of a GIF. All its frames share one palette, so that nothing flickers."""

from collections import Counter
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from attrs import frozen
from numpy.typing import NDArray
from PIL import Image
from rich.cells import cell_len

from ..drawing.canvas import Canvas
from ..drawing.colours import rgb
from .glyphs import FULL, glyph

MOST_COLOURS = 255
"""A GIF has one more, which marks the pixels that stay as they were."""

Pair = tuple[str, str]
"""A foreground and a background."""


@frozen
class Panel:
    """A canvas, and the width in pixels of each of its columns. That is even, and a line is twice as tall."""

    canvas: Canvas
    column: int


@frozen
class Still:
    """One frame of a GIF: panels that are centred one below the other, and how long they are shown."""

    panels: Sequence[Panel]
    seconds: float


def encode(stills: Sequence[Still]) -> bytes:
    """Returns a GIF that repeats for ever. The stills must all have one size."""
    colours, ramps = _palette([panel.canvas for still in stills for panel in still.panels])
    images = []
    for still in stills:
        paper = still.panels[0].canvas.palette.background
        parts = [_pixels(panel, ramps) for panel in still.panels]
        width = max(part.shape[1] for part in parts)
        image = Image.new("P", (width, sum(map(len, parts))), int(ramps[paper, paper][0]))
        top = 0
        for part in parts:
            image.paste(Image.frombytes("P", part.shape[::-1], part.tobytes()), ((width - part.shape[1]) // 2, top))
            top += len(part)
        image.putpalette(colours)
        images.append(image)
    file, durations = BytesIO(), [10 * round(100 * still.seconds) for still in stills]
    images[0].save(
        file, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0, palette=colours, optimize=True
    )
    return file.getvalue()


def _pixels(panel: Panel, ramps: dict[Pair, NDArray[np.uint8]]) -> NDArray[np.uint8]:
    """Returns `[y, x]`: each pixel's place in the palette."""
    lines = []
    for y in range(panel.canvas.height):
        stretches = [
            ramps[colour, paper][np.hstack([glyph(char, bold, panel.column) for char in text if cell_len(char)])]
            for text, (colour, paper, bold) in panel.canvas.runs(y)
            if cell_len(text)
        ]
        lines.append(np.hstack(stretches))
    return np.vstack(lines)


def _palette(canvases: Sequence[Canvas]) -> tuple[bytes, dict[Pair, NDArray[np.uint8]]]:
    """Returns the colours of a GIF, and for each pair which of them lead from its background to its foreground."""
    uses = Counter({(canvas.palette.background, canvas.palette.background): 1 for canvas in canvases})
    for canvas in canvases:
        for y in range(canvas.height):
            for text, (colour, paper, _) in canvas.runs(y):
                uses[colour, paper] += len(text)
    ends = np.array([[rgb(paper), rgb(colour)] for colour, paper in uses], float)
    coverage = np.linspace(0, 1, FULL + 1)[:, None]
    blends = np.round(ends[:, :1] * (1 - coverage) + ends[:, 1:] * coverage).astype(int)
    importance = np.outer(list(uses.values()), [1000, *[1] * (FULL - 1), 1000])  # an edge matters less than an area
    wanted, places = np.unique(blends.reshape(-1, 3), axis=0, return_inverse=True)
    chosen, nearest = _representatives(wanted, np.bincount(places.ravel(), importance.ravel()).astype(float))
    ramps = nearest[places].reshape(len(uses), FULL + 1)
    return wanted[chosen].astype(np.uint8).tobytes(), dict(zip(uses, ramps, strict=True))


def _representatives(colours: NDArray[np.int64], weights: NDArray[np.float64]) -> tuple[list[int], NDArray[np.uint8]]:
    """Returns the colours to keep, and for each colour the nearest of those. Each turn keeps the one most missed."""
    chosen: list[int] = []
    nearest, errors = np.zeros(len(colours), np.uint8), np.full(len(colours), np.inf)
    while len(chosen) < min(len(colours), MOST_COLOURS):
        worst = int(np.argmax(errors * np.sqrt(weights)))
        distances = ((colours - colours[worst]) ** 2).sum(axis=1)
        nearest[distances < errors] = len(chosen)
        errors = np.minimum(errors, distances)
        chosen.append(worst)
    return chosen, nearest
