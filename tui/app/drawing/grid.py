"""The grid of a view: its maps and arrays, then its members' colours, and its other marks on top."""

import math
from collections.abc import Iterable

import numpy as np
from rich.cells import cell_len

from coordtui.engine import Run
from coordtui.engine.scenario import Mark, View

from ..live.history import History
from ..live.scene import Scene, Spot
from ..live.values import Values
from .canvas import Canvas, clipped, number
from .colours import Coloured, Pixels, rgb
from .frame import Frame
from .palette import Palette, blend

SOLID = ("■", "█")
"""These symbols fill their square."""
CROWD = 12
"""A mark with more spots than this is a pattern, and no longer a few things to pick out."""


def draw_grid(
    canvas: Canvas,
    history: History,
    run: Run,
    *,
    only: Iterable[str] | None = None,
    selected: Spot | None = None,
    around: Spot | None = None,
    members: Pixels | None = None,
) -> Frame:
    """Draws the marks, or `only` some of them. `members` has the colours of a population that fills the grid."""
    scene = history.scene
    assert scene
    drawn = [(name, scene.marks[name]) for name in (scene.marks if only is None else only)]
    grids = [(mark, scene.entries(name, run)) for name, mark in drawn if mark.grid]
    frame = Frame.fitting(scene.view, canvas.width, canvas.height, around, dots=bool(grids) or members is not None)
    if grids or members is not None:
        _draw_entries(canvas, frame, grids, members)
    else:
        _board(canvas, frame)
    hot = bool(history.heat and history.counts)
    if hot:
        _heat(canvas, frame, history)
    marks = [(name, mark) for name, mark in drawn if mark.at]
    spots = {name: list(filter(frame.holds, scene.spots(name, run))) for name, _ in marks}
    for name, mark in marks:
        if not hot:
            _paint(canvas, frame, mark, spots[name], list(history.trails.get(name, ()))[:-1])
        unplayed = run.step_number < 0 and name not in scene.moving and scene.about_agents(name)
        if not (unplayed or (hot and len(spots[name]) > CROWD)):
            _write(canvas, frame, mark, spots[name])
    if selected:
        draw_selection(canvas, frame, selected)
    return frame


def draw_selection(canvas: Canvas, frame: Frame, selected: Spot) -> None:
    (x, y), wide = frame.middle(selected, frame.size[0]), frame.size[0]
    for dx, bracket in ((0, "["), (wide - 1, "]")) if wide > 2 else ((wide - 1, "◂"),):
        canvas.put(x + dx, y, bracket, canvas.palette.background, canvas.palette.accent, bold=True)


def _draw_entries(canvas: Canvas, frame: Frame, grids: list[tuple[Mark, Values]], members: Pixels | None) -> None:
    """Draws maps and arrays. An entry that has a symbol is written if there is room, and otherwise is a colour."""
    palette, view, legible = canvas.palette, frame.view, frame.wide >= 2
    squares = _chequered(palette, view, legible) if members is None else members
    coloured = [(mark, Coloured.of(values, palette)) for mark, values in grids]
    for mark, entries in coloured:
        codes = entries.values.codes[: view.rows, : view.cols]
        painted = [code for code in entries.values.shares[0].tolist() if code >= 0]
        if legible:
            painted = [
                code for code in painted if mark.fill or _symbol(mark, entries.values.word(code)) in ("", *SOLID)
            ]
        where, (rows, cols) = np.isin(codes, painted), codes.shape
        colours = rgb(palette.hues[mark.colour]) if mark.colour else entries.pixels()[:rows, :cols]
        np.copyto(squares[:rows, :cols], colours, where=where[..., None])
    frame.paint_all(canvas, squares)
    for mark, entries in coloured if legible else ():
        _write_entries(canvas, frame, mark, entries)


def _write_entries(canvas: Canvas, frame: Frame, mark: Mark, entries: Coloured) -> None:
    palette, (rows, cols) = canvas.palette, frame.visible(canvas)
    codes = entries.values.codes[: frame.view.rows, : frame.view.cols][rows, cols]
    for row, col in np.argwhere(codes >= 0).tolist():
        word = entries.values.word(code := int(codes[row, col]))
        symbol = _symbol(mark, word)
        text = symbol or (word if cell_len(word) <= frame.size[0] else "")
        colour = palette.hues[mark.colour] if mark.colour else entries.colour(code)
        if symbol not in SOLID:
            x, y = frame.middle(Spot(row + rows.start, col + cols.start), cell_len(text))
            canvas.put(x, y, text, colour if symbol and not mark.fill else palette.background, bold=bool(symbol))


def _symbol(mark: Mark, word: str) -> str:
    return mark.symbols.get(word) or mark.symbol or ""


def _chequered(palette: Palette, view: View, legible: bool) -> Pixels:
    squares = np.full((view.rows, view.cols, 3), rgb(blend(palette.background, palette.raised, 0.55)))
    if legible:
        squares[::2, ::2] = squares[1::2, 1::2] = rgb(palette.raised)
    return squares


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
    solid = mark.symbol in SOLID and frame.wide > 1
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
    if mark.grid:
        return "██" if mark.colour else "▦"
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
