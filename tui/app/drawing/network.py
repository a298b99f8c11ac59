"""A small network with its edges: a lattice in its rows and columns, and any other round a circle."""

import math

import numpy as np
from numpy.typing import NDArray

from coordtui.engine import Agent

from .canvas import Canvas

MOST_NODES, MOST_EDGES = 150, 400
BRAILLE = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
"""The bit of each dot in a character, by row and column."""

Places = NDArray[np.int64]
"""`[member, 2]`: the column and the line of each node, which is two characters wide."""


def places_of(agent: Agent, lattice: tuple[int, int] | None, width: int, height: int) -> Places | None:
    """Returns where each node goes, or None if the network is too large to read on a canvas of that size."""
    if not agent.network or agent.members > MOST_NODES:
        return None
    if lattice and agent.network.use == "lattice":
        rows, cols = lattice
        apart = min(height // rows, width // (2 * cols), 5)
        row, col = np.divmod(np.arange(agent.members), cols)
        left, top = (width - 2 - 2 * apart * (cols - 1)) // 2, (height - 1 - apart * (rows - 1)) // 2
        return np.column_stack([left + 2 * apart * col, top + apart * row]) if apart >= 2 else None
    radius = min((height - 1) / 2, (width - 2) / 4)
    if agent.network.size.edges > MOST_EDGES or 2 * math.pi * radius < 1.2 * agent.members:
        return None
    angles = 2 * math.pi * np.arange(agent.members) / agent.members
    across, down = (width - 2) / 2 + 2 * radius * np.sin(angles), (height - 1) / 2 - radius * np.cos(angles)
    return np.column_stack([across, down]).round().astype(np.int64)


def draw_edges(canvas: Canvas, places: Places, edges: NDArray[np.int64], colour: str, on_lattice: bool) -> None:
    """Draws edges in Braille dots. A circle's bend inwards, and those that wrap round a lattice are short stubs."""
    if not len(edges):
        return
    centres = places * (2, 4) + 1.5
    starts, ends = centres[edges[:, 0]], centres[edges[:, 1]]
    if on_lattice:
        starts, ends = _unwrapped(starts, ends, np.abs(centres[1] - centres[0]).max())
        bends = (starts + ends) / 2
    else:
        middles, hub = (starts + ends) / 2, centres.mean(axis=0)
        apart = (edges[:, 1] - edges[:, 0])[:, None]
        apart = np.minimum(apart, len(places) - apart)
        bends = middles + (hub - middles) * np.minimum(0.12 * (apart - 1) + 0.1 * (apart > 1), 0.5)
    t = np.linspace(0, 1, int(1.5 * np.abs(ends - starts).max()) + 8)[:, None, None]
    x, y = ((1 - t) ** 2 * starts + 2 * t * (1 - t) * bends + t**2 * ends).astype(int).reshape(-1, 2).T
    draw_dots(canvas, x, y, colour)


def draw_dots(canvas: Canvas, x: NDArray[np.int64], y: NDArray[np.int64], colour: str) -> None:
    """Draws Braille dots, of which a character has two across and four down."""
    inside = (x >= 0) & (x < 2 * canvas.width) & (y >= 0) & (y < 4 * canvas.height)
    dots = np.zeros((4 * canvas.height, 2 * canvas.width), bool)
    dots[y[inside], x[inside]] = True
    cells = (dots.reshape(canvas.height, 4, canvas.width, 2) * BRAILLE[:, None]).sum(axis=(1, 3))
    for line, column in np.argwhere(cells).tolist():
        canvas.put(column, line, chr(0x2800 + cells[line, column]), colour)


def _unwrapped(
    starts: NDArray[np.float64], ends: NDArray[np.float64], spacing: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns each edge as two halves. Those of an edge that wraps round point outwards."""
    steps = ends - starts
    halves = np.where(np.abs(steps) > spacing, -np.sign(steps) * spacing, steps) / 2
    return np.concatenate([starts, ends]), np.concatenate([starts + halves, ends - halves])
