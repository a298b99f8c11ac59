"""The grid. It grows to fill its panel; when it is too large it shrinks, or shows the part around one place."""

import math
from collections.abc import Iterable

from attrs import frozen
from rich.cells import cell_len

from coordtui.engine.expressions.layout import Memory
from coordtui.engine.scenario.model import Mark, View

from ..live.history import History
from ..live.scene import Scene, Spot
from .canvas import Canvas, clipped, number
from .palette import Palette, blend


@frozen
class Frame:
    """Where the squares of a view lie on a canvas. A square may be smaller than a character."""

    view: View
    left: int
    top: int
    wide: float
    tall: float

    @classmethod
    def fitting(cls, view: View, width: int, height: int, around: Spot | None = None) -> "Frame":
        tall: float = min(height // view.rows, (width // view.cols + 1) // 2, 5)
        wide: float = min(width // view.cols, 2 * tall + (tall % 2 == 1 and tall > 1))
        if not tall:
            wide, tall = min(width // view.cols or width / view.cols, 2), min(height / view.rows, 1)
        if around and (tall < 1 or wide < 2):
            x, y = cls(view, 0, 0, 2, 1).corner(around.row, around.col)
            return cls(view, _offset(x, 2 * view.cols, width), _offset(y, view.rows, height), 2, 1)
        return cls(view, int(width - wide * view.cols) // 2, int(height - tall * view.rows) // 2, wide, tall)

    @property
    def size(self) -> tuple[int, int]:
        return max(int(self.wide), 1), max(int(self.tall), 1)

    def corner(self, row: float, col: float) -> tuple[int, int]:
        row = self.view.rows - 1 - row if self.view.origin == "bottom" else row
        x = col * self.wide + 0.5 * (self.wide >= 1)
        return self.left + math.floor(x), self.top + math.floor(row * self.tall + 0.5 * (self.tall >= 1))

    def holds(self, spot: Spot) -> bool:
        return -0.5 <= spot.row < self.view.rows - 0.5 and -0.5 <= spot.col < self.view.cols - 0.5

    def square(self, x: int, y: int) -> Spot:
        row, col = math.floor((y - self.top) / self.tall), math.floor((x - self.left) / self.wide)
        return Spot(self.view.rows - 1 - row if self.view.origin == "bottom" else row, col)


def _offset(at: int, whole: int, room: int) -> int:
    return (room - whole) // 2 if whole <= room else -max(0, min(at - room // 2, whole - room))


def draw_grid(
    canvas: Canvas,
    history: History,
    world: Memory,
    *,
    only: Iterable[str] | None = None,
    selected: Spot | None = None,
    around: Spot | None = None,
) -> Frame:
    scene = history.scene
    assert scene
    frame = Frame.fitting(scene.view, canvas.width, canvas.height, around)
    _board(canvas, frame)
    hot = bool(history.heat and history.counts)
    if hot:
        _heat(canvas, frame, history)
    for name in scene.marks if only is None else only:
        mark = scene.marks[name]
        if hot and mark.symbols:
            continue
        _trail(canvas, frame, mark, list(history.trails.get(name, ()))[:-1] if not hot else [])
        _mark(canvas, frame, mark, scene.spots(name, world), stale=world.plain.step < 0 and name not in scene.moving)
    if selected:
        (x, y), (wide, tall) = frame.corner(selected.row, selected.col), frame.size
        for dx, bracket in ((0, "["), (wide - 1, "]")) if wide > 2 else ((1 if wide > 1 else 0, "◂"),):
            canvas.put(x + dx, y + (tall - 1) // 2, bracket, canvas.palette.ground, canvas.palette.accent, bold=True)
    return frame


def _board(canvas: Canvas, frame: Frame) -> None:
    palette, view, (wide, tall) = canvas.palette, frame.view, frame.size
    shade = blend(palette.ground, palette.raised, 0.55)
    canvas.fill(frame.left, frame.top, math.ceil(frame.wide * view.cols), math.ceil(frame.tall * view.rows), shade)
    if frame.wide >= 2 and frame.tall >= 1:
        for row in range(max(0, -frame.top // tall), min(view.rows, (canvas.height - frame.top) // tall + 1)):
            for col in range(row % 2, view.cols, 2):
                canvas.fill(frame.left + col * wide, frame.top + row * tall, wide, tall, palette.raised)


def _heat(canvas: Canvas, frame: Frame, history: History) -> None:
    most, (wide, tall) = max(history.counts.values()), frame.size
    for (row, col), count in sorted(history.counts.items(), key=lambda item: item[1]):
        if frame.holds(Spot(row, col)):
            (x, y), (ink, paper) = frame.corner(row, col), canvas.palette.heat(count / most)
            canvas.fill(x, y, wide, tall, paper)
            label = f"{count / history.counted:.0%}" if wide >= 4 else str(min(10 * count // most, 9))
            canvas.put(x + (wide - len(label)) // 2, y + (tall - 1) // 2, label, ink)


def _trail(canvas: Canvas, frame: Frame, mark: Mark, steps: list[list[Spot]]) -> None:
    colour, (wide, tall) = _colour(canvas.palette, mark), frame.size
    for age, spots in enumerate(steps):
        for spot in filter(frame.holds, spots):
            x, y = frame.corner(spot.row, spot.col)
            canvas.fill(x, y, wide, tall, canvas.palette.tint(colour, 0.12 + 0.2 * (age + 1) / len(steps)))
            canvas.put(x + (wide - 1) // 2, y + (tall - 1) // 2, "•", colour)


def _mark(canvas: Canvas, frame: Frame, mark: Mark, spots: list[Spot], stale: bool) -> None:
    palette, (wide, tall) = canvas.palette, frame.size
    colour, scenery = _colour(palette, mark), mark.colour == "grey"
    for spot in filter(frame.holds, spots):
        x, y = frame.corner(spot.row, spot.col)
        glyph = _glyph(mark, spot, wide)
        if mark.fill:
            canvas.fill(x, y, wide, tall, palette.tint(colour, 0.55 if mark.layer else 0.28))
            for dy in range(tall) if wide > 1 and not glyph else ():  # so that it is not told by colour alone
                canvas.put(x + wide - 1, y + dy, "▐" if mark.layer else "░", palette.tint(colour, 0.8))
        elif mark.colour and not scenery and wide > 1 and len(spots) < 50:
            canvas.fill(x, y, wide, tall, palette.tint(colour, 0.35))
        if glyph and not (stale and mark.symbols):
            x += max(wide - cell_len(glyph), 0) // 2
            for dy in range(tall) if glyph in "│┊┆╎┃" else [(tall - 1) // 2]:
                canvas.put(x, y + dy, glyph, palette.text if mark.fill else colour, bold=not scenery)


def _colour(palette: Palette, mark: Mark) -> str:
    return palette.hues[mark.colour] if mark.colour else palette.accent if mark.fill else palette.text


def _glyph(mark: Mark, spot: Spot, width: int) -> str:
    if spot.value is None:
        return mark.symbol or ("" if mark.fill else "●")
    word = number(spot.value).lower() if isinstance(spot.value, bool) else number(spot.value)
    return mark.symbols.get(word) or mark.symbol or word[: max(width - 1, 1)]


def draw_key(canvas: Canvas, scene: Scene, y: int) -> None:
    """What each mark is."""
    entries = [
        ("".join(list(mark.symbols.values())[:5]) or mark.symbol or ("▐█" if mark.layer else "░░") * mark.fill, name)
        for name, mark in reversed(scene.marks.items())
    ]
    x = max(0, (canvas.width + 3 - sum(cell_len(glyph + name) + 4 for glyph, name in entries)) // 2)
    for glyph, name in entries:
        x = canvas.put(x, y, glyph or "●", _colour(canvas.palette, scene.marks[name]))
        x = canvas.put(x + 1, y, clipped(name, 16), canvas.palette.dim) + 3
