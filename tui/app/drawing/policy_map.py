"""A member's greedy policy as a map over two parts of its observation, with a key to its marks."""

import textwrap
from itertools import combinations
from math import isfinite
from typing import NamedTuple

from rich.cells import cell_len

from coordtui.engine.running import digits

from ..live.answers import Answer, Answers, Observation
from ..live.inspection import Part
from .canvas import Canvas
from .labels import marks_for, shortened

Axes = tuple[Part | None, Part | None]
"""The parts that vary across and down."""
TIE, UNMET = "=", "·"
WIDEST_MARK = 8


class Line(NamedTuple):
    """A row or a column of the map."""

    position: int
    word: str


def policy_axes(sees: list[Part]) -> list[Axes]:
    """Returns the ways to lay a map out, with the one that shows most first. A real number is no axis."""
    parts = sorted((part for part in sees if part.size), key=lambda part: -part.size)[:6]
    if len(parts) < 2:
        return [(parts[0] if parts else None, None)]
    pairs = [sorted(pair, key=lambda part: part.name) for pair in combinations(parts, 2)]
    return [(b, a) if b.size > 2 * a.size else (a, b) for a, b in pairs]


def draw_policy(canvas: Canvas, answers: Answers, axes: Axes, part: str, glyphs: dict[str, str]) -> None:
    """Draws one part of the greedy action, over two parts of the observation. The rest stay as they are now."""
    if answers.here is None or answers.follows_a_rule:
        canvas.say(answers.trouble or "no map: its action is a given rule")
        return
    if any(axes):
        names = [f"{axis.name} {arrow}" for axis, arrow in zip(axes, "→↓", strict=True) if axis]
        canvas.centre(0, "  ".join(names), canvas.palette.dim)
        canvas = canvas.part(0, 1)
    palette, words = canvas.palette, answers.inspection.does[part]
    cols, rows = _lines(answers, axes, canvas.width // 2, canvas.height - 1)
    headings = shortened([row.word for row in rows], max(canvas.width // 3, 12))
    margin = max(map(cell_len, headings)) + 1
    longest = min(max(cell_len(glyphs.get(word, word)) for word in words), WIDEST_MARK)
    named = max((cell_len(col.word) for col in cols if not col.word.lstrip("-")[:1].isdigit()), default=0)
    share = (canvas.width - margin) // len(cols)
    roomy = max(8, longest + 2, *(cell_len(col.word) + 1 for col in cols))
    wide = max(min(longest, 6) + 1, min(named + 1, 8), min(share, roomy))
    marks = marks_for(words, glyphs, wide - 1, (TIE, UNMET))
    wide = max(wide, *(cell_len(mark) + 1 for mark in marks))
    key_lines = 2 if canvas.height > 5 and marks != words else 1
    size = len(cols), len(rows)
    cols = _window(cols, (canvas.width - margin) // wide, answers.position_on(axes[0]))
    labelled = dict(zip(rows, headings, strict=True))
    rows = _window(rows, canvas.height - 1 - key_lines, answers.position_on(axes[1]))
    if not (rows and cols):
        return
    tall = 3 if 3 * len(rows) <= canvas.height - 1 - key_lines and wide > 3 else 1
    places = {(x, y): _at(answers, axes, col, row) for y, row in enumerate(rows) for x, col in enumerate(cols)}
    found = answers.at(list(places.values()))
    met = {observation for observation in found if answers.was_met(observation, axes)}
    worths = [worth for each in met if (worth := found[each].worth) is not None and isfinite(worth)]
    low, high = min(worths, default=0), max(worths, default=0)
    top = (canvas.height - 1 - key_lines - tall * len(rows)) // 2
    grid = canvas.part((canvas.width - margin - wide * len(cols)) // 2, top)
    _draw_headings(grid.part(margin, 0), [col.word for col in cols], wide, cut=bool(named))
    for y, row in enumerate(rows):
        grid.put(margin - 1 - cell_len(labelled[row]), 1 + y * tall + tall // 2, labelled[row], palette.dim)
    key: dict[str, str] = {}
    for (x, y), observation in places.items():
        square, answer = grid.part(margin + x * wide, 1 + y * tall, wide, tall), found.get(observation)
        if answer is None:  # it is asked in a later frame
            continue
        choice = _choice(answers, answer, part)
        mark = TIE if choice is None else marks[choice]
        ink, paper = palette.dim, palette.raised
        if observation not in met:
            mark, paper = UNMET if choice is None else mark, palette.background
            key[UNMET if choice is None else "dim"] = "not met"
        elif choice is None:
            key[TIE] = "tie"
        else:
            known = high > low and answer.worth in worths
            ink, paper = palette.heat(0.1 + 0.5 * ((answer.worth or 0) - low) / (high - low) if known else 0.3)
        if choice is not None and mark != words[choice]:
            key[mark] = words[choice]
        if here := observation == answers.present:
            ink, paper = palette.background, palette.hues["orange"]
            mark = f"[{mark}]" if cell_len(mark) + 2 <= wide else mark
        square.fill(0, 0, wide, tall, paper)
        square.centre(tall // 2, mark, ink, bold=here)
    _draw_key(canvas.part(0, canvas.height - key_lines), key, cut_off=size != (len(cols), len(rows)))


def _at(answers: Answers, axes: Axes, col: Line, row: Line) -> Observation:
    """Returns the present observation, with the parts on the axes changed."""
    changed = {axes[0]: col.position, axes[1]: row.position}
    return tuple(changed.get(part, now) for part, now in zip(answers.inspection.sees, answers.present, strict=True))


def _lines(answers: Answers, axes: Axes, most_cols: int, most_rows: int) -> tuple[list[Line], list[Line]]:
    """Returns the columns and rows around the present ones. One such as "nothing yet" is left out unless it was met."""

    def around(axis: Part | None, room: int) -> list[Line]:
        if axis is None:
            return [Line(0, "")]
        first = max(0, min(answers.position_on(axis) - room, axis.size - 2 * room - 1))
        return [Line(at, axis.word(at)) for at in range(first, min(first + 2 * room + 1, axis.size))]

    def occurs(axis: Part | None, line: Line, places: list[tuple[Line, Line]]) -> bool:
        if axis is None or not axis.is_blank(line.position):
            return True
        return any(answers.was_met(_at(answers, axes, *place), axes) for place in places)

    cols, rows = around(axes[0], max(most_cols, 1)), around(axes[1], max(most_rows, 1))
    return (
        [col for col in cols if occurs(axes[0], col, [(col, row) for row in rows])],
        [row for row in rows if occurs(axes[1], row, [(col, row) for col in cols])],
    )


def _window(lines: list[Line], room: int, position: int) -> list[Line]:
    """Returns as many lines as there is room for, around the one at a position."""
    at = [line.position for line in lines].index(position)
    first = max(0, min(at - room // 2, len(lines) - room))
    return lines[first : first + max(room, 0)]


def _choice(answers: Answers, answer: Answer, part: str) -> int | None:
    """Returns the position of one part of the greedy action, or None if that is a tie."""
    does = answers.inspection.does
    sizes, at = [len(words) for words in does.values()], list(does).index(part)
    positions = {digits(action, sizes)[at] for action in answer.greedy}
    return positions.pop() if len(positions) == 1 else None


def _draw_headings(canvas: Canvas, words: list[str], wide: int, cut: bool) -> None:
    """Words are `cut` to their columns. Of numbers that would touch, some are left out."""
    end = -1
    for i, word in enumerate(shortened(words, wide - 1) if cut else words):
        if (x := i * wide + max(wide - cell_len(word), 0) // 2) > end:
            end = canvas.put(x, 0, word, canvas.palette.dim)


def _draw_key(canvas: Canvas, key: dict[str, str], cut_off: bool) -> None:
    """Says what each mark means that is not the action's own name, and whether only part of the map fits."""
    unmet = [mark for mark in (UNMET, "dim") if key.get(mark) == "not met"]
    entries = [f"{mark} {word}" for mark, word in sorted(key.items()) if mark not in unmet]
    if unmet:
        entries.append(f"{' or '.join(unmet)}: not met")
    if cut_off:
        entries.append("(excerpt)")
    text = "  ".join(entry.replace(" ", "\N{NO-BREAK SPACE}") for entry in entries)
    lines = textwrap.wrap(text, max(canvas.width, 2), max_lines=canvas.height, placeholder=" …")
    for y, line in enumerate(lines, canvas.height - len(lines)):
        canvas.centre(y, line.replace("\N{NO-BREAK SPACE}", " "), canvas.palette.dim)
