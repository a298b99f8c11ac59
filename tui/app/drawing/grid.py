"""The grid of a view: its maps and arrays, then its members' colours, and its other marks on top."""

import math
import re
from collections.abc import Iterable

import numpy as np
from rich.cells import cell_len

from coordtui.engine import Run
from coordtui.engine.scenario import Mark, View

from ..live.actions import MemberId, sound_of
from ..live.history import History
from ..live.moments import anyone_chooses, shows_choice
from ..live.scene import Spot
from ..live.values import Values
from .axes import fitting_with_labels
from .canvas import Canvas, clipped, number
from .colours import Coloured, Pixels, rgb
from .frame import Frame
from .network import draw_dots
from .palette import Palette, blend

SOLID = ("■", "█")
"""These symbols fill their square."""
NEXT = "◌"
"""Where the step on screen takes a mark."""
ARROWHEADS = "→↗↑↖←↙↓↘"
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
    after: bool = False,
) -> Frame:
    """Draws the marks, or `only` some of them, as they were when the last actions were chosen or else `after` that.

    `members` has the colours of a population that fills the grid.
    """
    scene = history.scene
    assert scene
    drawn = {name: scene.marks[name] for name in (scene.marks if only is None else only)}
    grids = [(mark, scene.entries(name, run, after)) for name, mark in drawn.items() if mark.grid]
    frame = fitting_with_labels(canvas, scene, run, around, dots=bool(grids) or members is not None)
    if grids or members is not None:
        _draw_entries(canvas, frame, grids, members)
    else:
        _board(canvas, frame)
    _draw_marks(canvas, frame, history, run, [name for name, mark in drawn.items() if mark.at], after)
    if selected:
        draw_selection(canvas, frame, selected)
    return frame


def _draw_marks(canvas: Canvas, frame: Frame, history: History, run: Run, names: list[str], after: bool) -> None:
    """Draws the marks that have `at`: first colours, then arrows, then symbols, and last what the step brought."""
    scene, choice = history.scene, shows_choice(run, after)
    assert scene
    spots = {name: scene.placements[name].spots(run, after) for name in names if not _is_stale(history, name)}
    if is_hot(history):
        _heat(canvas, frame, history)
        for name in (name for name in spots if len(spots[name]) <= CROWD and not scene.marks[name].fill):
            _write(canvas, frame, scene.marks[name], spots[name], set())
        return
    for name, its in spots.items():
        trail = list(history.trails.get(name, ()))
        _paint(canvas, frame, scene.marks[name], list(filter(frame.holds, its)), trail if after else trail[:-1])
    for name, its in spots.items() if choice else ():
        for spot, reach in zip(its, scene.placements[name].arrows(run), strict=False):
            _draw_arrow(canvas, frame, spot, reach, _colour(canvas.palette, scene.marks[name]))
    taken: set[tuple[int, int]] = set()
    for name, its in spots.items():
        faint = _left_out(history, run, name, len(its)) if choice else set()
        taken |= _write(canvas, frame, scene.marks[name], its, faint)
    for name in filter(history.trails.get, spots) if after and run.step_number >= 0 else ():
        _draw_exits(canvas, frame, scene.marks[name], history.trails[name][-1], scene.placements[name].outcome(run))
    for name, its in spots.items() if choice else ():
        _draw_outcome(canvas, frame, scene.marks[name], its, scene.placements[name].outcome(run), taken)
        _draw_sounds(canvas, frame, history, name, its, run, taken)


def is_hot(history: History) -> bool:
    """Returns whether the grid shows a heat map."""
    return bool(history.heat and history.counts)


def _is_stale(history: History, name: str) -> bool:
    """Returns whether a mark would show an action that is left over from an earlier trial."""
    assert history.scene
    placement = history.scene.placements[name]
    return placement.is_action and bool(history.yet_to_act.intersection(placement.shows_actions_of))


def _left_out(history: History, run: Run, name: str, count: int) -> set[int]:
    """Returns the members whose action does not count in this step, if a mark shows each member's action.

    They had no turn, or no weight in a vote.
    """
    assert history.scene
    agent = history.scene.agent_of(name)
    if not (agent and history.steps and agent in history.scene.placements[name].shows_actions_of):
        return set()
    if count == 1 or count != run.scenario.agents[agent].members:
        return set()
    counting = set(np.flatnonzero(history.steps[-1].acted[agent]).tolist())
    if ballots := [ballot for ballot in history.ballots if ballot.voters and ballot.voters.name == agent]:
        votes = [vote for ballot in ballots for vote in ballot.cast(run)]
        counting = {vote.member for vote in votes if vote.weight > 0 and vote.member is not None}
    return set(range(count)) - counting


def _draw_arrow(canvas: Canvas, frame: Frame, start: Spot, reach: Spot, colour: str) -> None:
    """Draws a dotted line from the middle of a square, with a head that points its way."""
    up = reach.row * frame.tall * (1 if frame.view.origin == "bottom" else -1)
    across, (x, y) = reach.col * frame.wide, frame.middle(start)
    if not (frame.holds(start) and (up or across)):
        return
    room_across, room_up = canvas.width - 1 - x if across > 0 else x, y if up > 0 else canvas.height - 1 - y
    fitting = min(1, room_across / abs(across) if across else 1, room_up / abs(up) if up else 1)
    if fitting <= 0:
        return
    across, up = fitting * across, fitting * up  # so that its head is on the canvas
    length = max(abs(across), abs(up))
    along = np.linspace(0, 1, int(4 * length) + 2)
    draw_dots(canvas, (2 * (x + 0.5 + along * across)).astype(int), (4 * (y + 0.5 - along * up)).astype(int), colour)
    head = _arrowhead(2 * up, across)
    right, above = round(across), round(up)
    if not above and abs(across) <= 2 * frame.wide:  # the head of a short arrow must not hide under a mark
        right, above = right or round(across / length), int(np.sign(round(up, 6)))
    canvas.put(x + right, y - above, head, colour, bold=True)


def _draw_outcome(
    canvas: Canvas, frame: Frame, mark: Mark, spots: list[Spot], outcome: list[Spot], taken: set[tuple[int, int]]
) -> None:
    """Marks each square that the step took a mark to. In a square that has a symbol, that goes at the side."""
    left = {spot.square for spot in spots}
    for spot in (spot for spot in outcome if frame.holds(spot) and spot.square not in left):
        (middle, y), first = frame.middle(spot), frame.middle(spot, frame.size[0])[0]
        if free := [x for x in range(middle, first + frame.size[0]) if (x, y) not in taken]:
            x = middle if free[0] == middle else free[:2][-1]
            canvas.put(x, y, NEXT, _colour(canvas.palette, mark), bold=True)


def _draw_exits(canvas: Canvas, frame: Frame, mark: Mark, spots: list[Spot], outcome: list[Spot]) -> None:
    """Marks where the step took a mark off the grid: an arrow that points outwards, in the nearest square."""
    view = frame.view
    for before, now in zip(spots, outcome, strict=True) if len(spots) == len(outcome) else ():
        if frame.holds(before) and not frame.holds(now):
            row, col = now.square
            edge = Spot(min(max(row, 0), view.rows - 1), min(max(col, 0), view.cols - 1))
            up = (row - edge.row) * (1 if view.origin == "bottom" else -1)
            head = _arrowhead(up, col - edge.col)
            frame.paint(canvas, edge, _colour(canvas.palette, mark))
            canvas.put(*frame.middle(edge), head, canvas.palette.background, bold=True)


def _arrowhead(up: float, across: float) -> str:
    return ARROWHEADS[round(4 * math.atan2(up, across) / math.pi) % 8]


def _draw_sounds(
    canvas: Canvas, frame: Frame, history: History, name: str, spots: list[Spot], run: Run, taken: set[tuple[int, int]]
) -> None:
    """Writes what each speaker says beside it, if the mark has the speaker's name."""
    agent = run.scenario.agents.get(name)
    if not (agent and history.steps and len(spots) == agent.members <= CROWD):
        return
    for member, spot in enumerate(spots):
        if frame.holds(spot) and (sound := sound_of(run.scenario, history.steps[-1], MemberId(name, member))):
            (x, y), text = frame.middle(spot), f"♪{sound}"
            left = x - len(text) - 1
            crowded = any((column, y) in taken for column in range(left - 1, x))
            free = not any((column, y) in taken for column in range(x + 2, x + 2 + len(text)))
            x = x + 2 if left < 0 or (crowded and free) else left
            canvas.put(x, y, text, canvas.palette.background, canvas.palette.hues["purple"], bold=True)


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
    top, shade = 2 * frame.top + (frame.tall % 2 == 0), blend(palette.background, palette.raised, 0.55)
    halves = frame.halves * view.rows if frame.tall >= 1 else 2 * frame.height
    canvas.shade(frame.left, top, math.ceil(frame.wide * view.cols), halves, shade)
    if frame.wide >= 2 and frame.tall >= 1:
        for row in range(max(0, -frame.top // tall), min(view.rows, (canvas.height - frame.top) // tall + 1)):
            for col in range(row % 2, view.cols, 2):
                canvas.shade(frame.left + col * wide, top + row * frame.halves, wide, frame.halves, palette.raised)


def _heat(canvas: Canvas, frame: Frame, history: History) -> None:
    """Shades each square by the share of the steps in which it counted, and writes that share if there is room."""
    most = max(history.counts.values())
    for place, count in sorted(history.counts.items(), key=lambda item: item[1]):
        if frame.holds(spot := Spot(*place)):
            ink, paper = canvas.palette.heat(count / most)
            share = f"{count / history.counted:.0%}"
            label = share if frame.wide >= 4 else share[:-1] if len(share) <= frame.wide + 1 else ""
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
                for line in frame.lines(spot):
                    x = frame.middle(spot, frame.size[0])[0]
                    canvas.put(x, line, "░" * frame.size[0], palette.tint(colour, 0.45))


def _write(canvas: Canvas, frame: Frame, mark: Mark, spots: list[Spot], faint: set[int]) -> set[tuple[int, int]]:
    """Writes a mark's symbols, of which those numbered in `faint` are dim. Returns the columns and lines taken."""
    palette, taken = canvas.palette, set()
    colour, wide = palette.text if mark.fill else _colour(palette, mark), frame.size[0]
    dim = palette.tint(palette.dim, 0.5)
    glyphs = {value: _glyph(mark, value, wide) for value in {spot.value for spot in spots}}
    for i, spot in enumerate(spots):
        if (glyph := glyphs[spot.value]) and frame.holds(spot):
            x, y = frame.middle(spot, cell_len(glyph))
            bright = i not in faint
            end = canvas.put(x, y, glyph, colour if bright else dim, bold=bright and mark.colour != "grey")
            taken |= {(column, y) for column in range(x, end)}
    return taken


def _colour(palette: Palette, mark: Mark) -> str:
    return palette.hues[mark.colour] if mark.colour else palette.accent if mark.fill else palette.text


def _glyph(mark: Mark, value: object, width: int) -> str:
    if value is None:
        return mark.symbol or ("" if mark.fill else "●")
    word = number(value).lower() if isinstance(value, bool) else number(value)
    return mark.symbols.get(word) or mark.symbol or shortened(word, width)


def shortened(word: str, width: int) -> str:
    """Fits a word into a square. A number may lose decimals, but never a digit that would change its size."""
    short = word[: max(width - 1, 1)]
    if not re.fullmatch(r"-?[\d.,]+(e[-+]?\d+)?", word):
        return short
    whole = word if "e" in word else word.partition(".")[0]
    return short.rstrip(".") if len(whole) <= len(short) else whole if len(whole) <= width else "…"


def _swatch(mark: Mark) -> str:
    """Returns what stands for a mark in the key. Symbols that are words speak for themselves."""
    if symbols := list(mark.symbols.values())[:5] or [*filter(None, [mark.symbol])]:
        return "".join(symbols) if all(cell_len(symbol) <= 2 for symbol in symbols) else ""
    if mark.grid:
        return "██" if mark.colour else "▦"
    if not mark.fill:
        return "██" if mark.colour else ""
    return "██" if mark.layer else "░░"


def draw_key(canvas: Canvas, history: History, run: Run) -> None:
    """Draws a line that says what each mark is, or else what the shades of the heat map mean."""
    scene, palette = history.scene, canvas.palette
    assert scene
    if is_hot(history):
        _draw_scale(canvas, history)
        return
    names = scene.topmost_first
    entries = [(_swatch(scene.marks[name]), name, _colour(palette, scene.marks[name])) for name in names]
    if scene.moving and anyone_chooses(run.scenario):
        mover = scene.moving[-1]
        entries.insert(names.index(mover) + 1, (NEXT, "next", _colour(palette, scene.marks[mover])))
    words = [(glyph, clipped(name.replace("_", " "), 16), colour) for glyph, name, colour in entries]
    widths = [cell_len(f"{glyph} {name}".strip()) for glyph, name, _ in words]
    gap = 3 if sum(widths) + 3 * (len(widths) - 1) <= canvas.width else 2
    while len(widths) > 1 and sum(widths) + gap * (len(widths) - 1) > canvas.width:
        widths.pop()  # the lowest layers are the least missed
    x = max(0, (canvas.width - sum(widths) - gap * (len(widths) - 1)) // 2)
    for glyph, name, colour in words[: len(widths)]:
        if glyph:
            x = canvas.put(x, 0, glyph, colour) + 1
        x = canvas.put(x, 0, name, palette.dim if glyph else colour) + gap


def _draw_scale(canvas: Canvas, history: History) -> None:
    """Draws the shades of a heat map, from none of the steps to the share of the hottest square."""
    palette, shades = canvas.palette, 8
    top = f"{max(history.counts.values()) / history.counted:.0%} of {history.counted:,} steps"
    x = canvas.put(max(canvas.width - len(top) - shades - 4, 0) // 2, 0, "0% ", palette.dim)
    for shade in range(shades):
        x = canvas.put(x, 0, " ", paper=palette.heat(shade / (shades - 1))[1])
    canvas.put(x + 1, 0, top, palette.dim)
