"""The inside of one agent: what it observes, its values, what it keeps, and its last update in numbers."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len

from ..live.answers import Answers
from ..live.inspection import MOST_COMPARED, Inspection, Update
from .canvas import Canvas, clipped, number
from .labels import shortened


def _flowed(facts: dict[str, str], width: int, one_a_line: bool) -> Iterator[tuple[int, int, str, bool]]:
    """Yields where each name and each line of a value goes, with its text and whether it is a name."""
    x = y = 0
    for name, value in facts.items():
        if x and (one_a_line or x + cell_len(name + value) + 1 > width):
            x, y = 0, y + 1
        yield x, y, name, True
        x += cell_len(name) + 1
        lines = textwrap.wrap(value, max(width - x, 1)) or [""]
        yield from ((x, y + i, line, False) for i, line in enumerate(lines))
        x, y = x + cell_len(lines[-1]) + 2, y + len(lines) - 1


def lines_needed(facts: dict[str, str], width: int, one_a_line: bool = False) -> int:
    return 1 + max((y for _, y, _, _ in _flowed(facts, width, one_a_line)), default=0)


def draw_facts(canvas: Canvas, facts: dict[str, str], nothing: str) -> None:
    """Draws names and values: one on each line if there is room, or else flowing from line to line."""
    if not facts:
        canvas.put(0, 0, nothing, canvas.palette.dim)
    one_a_line = lines_needed(facts, canvas.width, one_a_line=True) <= canvas.height
    for x, y, text, is_name in _flowed(facts, canvas.width, one_a_line):
        canvas.put(x, y, text, canvas.palette.dim if is_name else "", bold=not is_name)
        if y == canvas.height:
            canvas.put(canvas.width - 1, y - 1, "…", canvas.palette.dim)


def draw_values(canvas: Canvas, answers: Answers, table: str | None) -> None:
    """Draws each action's chance at the present observation, and its entry in a table. Of many, it draws the best."""
    inspection, here, palette = answers.inspection, answers.here, canvas.palette
    if here is None:
        canvas.say(answers.trouble)
        return
    legal, greedy = here.legal, np.isin(np.arange(len(here.legal)), list(here.greedy))
    row = inspection.tables[table][inspection.observation].astype(float) if table else None
    if row is not None:
        finite = row[np.isfinite(row)] if np.isfinite(row).any() else np.zeros(1)
        spread = finite.max() - finite.min()
        shares = 0.05 + 0.95 * (row - finite.min()) / spread if spread else np.full(len(row), 0.5)
    else:
        shares = greedy / greedy.sum() if here.chances is None else here.chances
    actions = np.arange(len(legal))
    if len(actions) > canvas.height:
        actions = np.lexsort([-shares, ~greedy, ~legal])[: canvas.height]
    figures = (9 if row is not None else 0) + (5 if here.chances is not None else 0)
    names = [" ".join(inspection.spell(action).values()) for action in actions.tolist()]
    names = shortened(names, canvas.width - figures - 4)
    margin = max(map(cell_len, names), default=0) + 3
    for y, (action, name) in enumerate(zip(actions, names, strict=True)):
        if not legal[action]:
            canvas.put(0, y, f"✕ {name}", palette.dim)
            canvas.put(margin, y, "not legal", palette.dim)
            continue
        best = bool(greedy[action])
        canvas.put(0, y, f"{'▸' if best else ' '} {name}", bold=best)
        colour = palette.hues["green" if best else "blue"]
        canvas.bar(margin, y, max(canvas.width - margin - figures, 0), shares[action], colour)
        text = number(float(row[action]), 4).rjust(9) if row is not None else ""
        if here.chances is not None:
            text += f"{here.chances[action]:5.0%}"
        canvas.put(canvas.width - len(text), y, text, "" if best else palette.dim)


def _summary(array: NDArray[Any]) -> str:
    """Returns the shape and range of some numbers, or the class of some objects."""
    shape = "×".join(f"{length:,}" for length in array.shape if length != 1)
    if not array.size:
        return "empty"
    if array.dtype == object:
        return f"{shape} {type(array.flat[0]).__name__}".strip()
    if not shape:
        return number(array.item(), 4)
    if array.size > 10 * MOST_COMPARED:
        return shape
    return f"{shape}  {number(array.min().item())} to {number(array.max().item())}"


def draw_kept(canvas: Canvas, kept: dict[str, NDArray[Any]]) -> None:
    """Draws a line about each table and array."""
    margin = max(map(cell_len, kept)) + 1
    for y, (name, array) in enumerate(list(kept.items())[: canvas.height]):
        canvas.put(0, y, name, canvas.palette.dim)
        canvas.put(margin, y, clipped(_summary(array), canvas.width - margin))


def draw_update(canvas: Canvas, inspection: Inspection, table: str | None) -> None:
    update, palette = inspection.update, canvas.palette
    if update is None:
        canvas.say(_why_no_update(inspection))
        return
    experience = update.experience
    reward, target = number(float(experience.reward), 4), number(float(experience.target), 4)
    parts = zip(inspection.sees, update.observation, strict=False)
    seen = ", ".join(f"{part.name} {part.word(position)}" for part, position in parts)
    done = ", ".join(f"{name} {word}" for name, word in inspection.spell(experience.action).items())
    lines = [("chose", f"{done}  at  {seen}" if seen else done, "")]
    if experience.done or not update.worth:
        lines.append(("target", f"reward {reward}" + (", and the task is done" if experience.done else " + 0"), target))
    else:
        lines.append(
            ("target", f"reward {reward} + {experience.discount:.4g} × next {number(update.worth, 4)}", target)
        )
    for name in sorted(update.before, key=lambda name: name != table):
        old, new = (number(x, 5) for x in update.change(name))
        if rate := update.rate_behind(name):
            lines.append((name, f"{old} + {rate} {number(update.rates[rate])} × ({target} − {_term(old)})", new))
        elif old != new or name == table:
            why = ", which is the learner's cap" if update.change(name)[1] == update.rates.get("cap") else ""
            lines.append((name, (f"{old} → {new}" if old != new else f"stays at {old}") + why, ""))
    if experience.team_size > 1:
        total, mean = number(float(experience.team_total), 4), number(float(experience.team_reward), 4)
        lines.append(("team", f"{experience.team_size:,} members contribute {total}, with mean reward {mean}", ""))
    if not update.before:
        lines += _moved(update, inspection.arrays)
    margin = max(cell_len(name) for name, _, _ in lines[: max(canvas.height, 1)]) + 2
    for y, (name, working, result) in enumerate(lines):
        canvas.put(0, y, name, palette.dim)
        x = canvas.put(margin, y, clipped(working, canvas.width - margin))
        if result:
            canvas.put(canvas.put(x, y, " = "), y, result, palette.hues["green"], bold=True)


def _why_no_update(inspection: Inspection) -> str:
    if not inspection.learner.group.keeps_something:
        return "none: this learner keeps nothing"
    if not inspection.learner.assignment.learns:
        return "none: this learner is frozen"
    return "none seen yet: n takes a step" if inspection.run.learning else "none: this trial is greedy"


def _moved(update: Update, arrays: dict[str, NDArray[Any]]) -> list[tuple[str, str, str]]:
    """Returns a line about each array that an update changed, or else one about those that it did not."""
    lines = [
        (name, f"{by.size:,} of {arrays[name].size:,} entries moved, by up to {number(float(abs(by).max()))}", "")
        for name, by in update.moved.items()
        if by.size
    ]
    if not lines and update.moved:
        lines.append(("kept", f"nothing moved this time in {', '.join(update.moved)}", ""))
    if unseen := [name for name in arrays if name not in update.moved]:
        lines.append(("kept", f"changes to {', '.join(unseen)} cannot be shown", ""))
    return lines


def _term(text: str) -> str:
    return f"({text})" if text.startswith("-") else text
