"""The grid. It grows to fill its panel; when it is too large it shrinks, or shows the part around one place."""

import math
from collections.abc import Iterable

from attrs import frozen
from rich.cells import cell_len

from coordtui.engine import Run
from coordtui.engine.scenario import Mark, View

from ..live.history import History
from ..live.scene import Scene, Spot
from .canvas import Canvas, clipped, number
from .palette import Palette, blend

TALLEST = 7
CROWD = 12
"""A mark with more spots than this is a pattern, and no longer a few things to pick out."""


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
        tall: float = min(height // view.rows, (width // view.cols + 1) // 2, TALLEST)
        wide: float = min(width // view.cols, 2 * tall + (tall % 2 == 1 and tall > 1))
        if not tall:
            wide, tall = min(width // view.cols or width / view.cols, 2), min(height / view.rows, 1)
        if around and (tall < 1 or wide < 2):
            x, y = cls(view, 0, 0, 2, 1).corner(around.row, around.col)
            return cls(view, _offset(x, 2 * view.cols, width), _offset(y, view.rows, height), 2, 1)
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
    run: Run,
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
    marks = [(name, scene.marks[name]) for name in (scene.marks if only is None else only)]
    spots = {name: list(filter(frame.holds, scene.spots(name, run))) for name, _ in marks}
    for name, mark in marks:
        if not hot:
            _paint(canvas, frame, mark, spots[name], list(history.trails.get(name, ()))[:-1])
        unplayed = run.step_number < 0 and name not in scene.moving and scene.about_agents(name)
        if not (unplayed or (hot and len(spots[name]) > CROWD)):
            _write(canvas, frame, mark, spots[name])
    if selected:
        (x, y), wide = frame.middle(selected, frame.size[0]), frame.size[0]
        for dx, bracket in ((0, "["), (wide - 1, "]")) if wide > 2 else ((wide - 1, "◂"),):
            canvas.put(x + dx, y, bracket, canvas.palette.background, canvas.palette.accent, bold=True)
    return frame


def _board(canvas: Canvas, frame: Frame) -> None:
    palette, view, (wide, tall) = canvas.palette, frame.view, frame.size
    top, shade = 2 * frame.top + (tall % 2 == 0), blend(palette.background, palette.raised, 0.55)
    canvas.shade(frame.left, top, math.ceil(frame.wide * view.cols), 2 * math.ceil(frame.tall * view.rows), shade)
    if frame.wide >= 2 and frame.tall >= 1:
        for row in range(max(0, -frame.top // tall), min(view.rows, (canvas.height - frame.top) // tall + 1)):
            for col in range(row % 2, view.cols, 2):
                canvas.shade(frame.left + col * wide, top + 2 * row * tall, wide, 2 * tall, palette.raised)


def _heat(canvas: Canvas, frame: Frame, history: History) -> None:
    """In small squares, a digit gives tenths of the hottest."""
    most = max(history.counts.values())
    for place, count in sorted(history.counts.items(), key=lambda item: item[1]):
        if frame.holds(spot := Spot(*place)):
            ink, paper = canvas.palette.heat(count / most)
            label = f"{count / history.counted:.0%}" if frame.wide >= 4 else str(min(10 * count // most, 9))
            frame.paint(canvas, spot, paper)
            canvas.put(*frame.middle(spot, len(label)), label, ink)


def _paint(canvas: Canvas, frame: Frame, mark: Mark, spots: list[Spot], trail: list[list[Spot]]) -> None:
    palette, colour = canvas.palette, _colour(canvas.palette, mark)
    for age, earlier in enumerate(trail):
        for spot in filter(frame.holds, earlier):
            frame.paint(canvas, spot, palette.tint(colour, 0.12 + 0.2 * (age + 1) / len(trail)))
            canvas.put(*frame.middle(spot), "•", colour)
    solid = mark.symbol in ("■", "█") and frame.wide > 1
    if mark.fill or (mark.colour not in (None, "grey") and frame.wide > 1 and len(spots) <= CROWD):
        amount = 1 if solid else 0.6 if mark.fill and mark.layer else 0.25
        for spot in spots:
            frame.paint(canvas, spot, palette.tint(colour, amount))
            if mark.fill and not mark.layer and frame.wide > 1:  # so that it is not told by colour alone
                (x, y), reach = frame.middle(spot, frame.size[0]), (frame.size[1] - 1) // 2
                for row in range(y - reach, y + reach + 1):
                    canvas.put(x, row, "░" * frame.size[0], palette.tint(colour, 0.45))


def _write(canvas: Canvas, frame: Frame, mark: Mark, spots: list[Spot]) -> None:
    colour, wide = canvas.palette.text if mark.fill else _colour(canvas.palette, mark), frame.size[0]
    glyphs = {value: _glyph(mark, value, wide) for value in {spot.value for spot in spots}}
    for spot in spots:
        if glyph := glyphs[spot.value]:
            canvas.put(*frame.middle(spot, cell_len(glyph)), glyph, colour, bold=mark.colour != "grey")


def _colour(palette: Palette, mark: Mark) -> str:
    return palette.hues[mark.colour] if mark.colour else palette.accent if mark.fill else palette.text


def _glyph(mark: Mark, value: object, width: int) -> str:
    if value is None:
        return mark.symbol or ("" if mark.fill else "●")
    word = number(value).lower() if isinstance(value, bool) else number(value)
    return mark.symbols.get(word) or mark.symbol or word[: max(width - 1, 1)]


def _swatch(mark: Mark) -> str:
    if not mark.fill:
        return ""
    return "██" if mark.layer else "░░"


def draw_key(canvas: Canvas, scene: Scene, y: int) -> None:
    """Draws a line that says what each mark is."""
    entries = [
        ("".join(list(mark.symbols.values())[:5]) or mark.symbol or _swatch(mark), name)
        for name, mark in reversed(scene.marks.items())
    ]
    x = max(0, (canvas.width + 3 - sum(cell_len(glyph + name) + 4 for glyph, name in entries)) // 2)
    for glyph, name in entries:
        x = canvas.put(x, y, glyph or "•", _colour(canvas.palette, scene.marks[name]))
        x = canvas.put(x + 1, y, clipped(name, 16), canvas.palette.dim) + 3
