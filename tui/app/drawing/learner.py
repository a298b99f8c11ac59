"""The inside of one agent: its values, its greedy policy as a map, and its last update with the numbers filled in."""

import textwrap
from itertools import combinations

import numpy as np
from rich.cells import cell_len

from coordtui.engine.running import digits

from ..live.actions import numbered
from ..live.inspection import Inspection, Words
from .canvas import Canvas, clipped, number

NO_TABLE = "it keeps no table of actions"


def draw_facts(canvas: Canvas, facts: dict[str, str], nothing: str) -> None:
    """Draws names and values, flowing from line to line."""
    if not facts:
        canvas.put(0, 0, nothing, canvas.palette.dim)
    x = y = 0
    one_a_line = (
        sum(cell_len(name + value) // max(canvas.width, 1) + 1 for name, value in facts.items()) <= canvas.height
    )
    for name, value in facts.items():
        if x and (one_a_line or x + cell_len(name + value) + 1 > canvas.width):
            x, y = 0, y + 1
        x = canvas.put(x, y, name, canvas.palette.dim) + 1
        lines = textwrap.wrap(value, max(canvas.width - x, 1)) or [""]
        ends = [canvas.put(x, y + i, line, bold=True) for i, line in enumerate(lines)]
        x, y = ends[-1] + 2, y + len(lines) - 1


def draw_values(canvas: Canvas, inspection: Inspection, table: str | None) -> None:
    """Draws each action's value at the present observation. Of many actions, it draws the best."""
    if table is None:
        canvas.say(NO_TABLE)
        return
    palette, row, does = canvas.palette, inspection.tables[table][inspection.observation].astype(float), inspection.does
    legal = inspection.legal
    allowed = np.where(legal, row, -np.inf)
    actions = np.arange(len(row)) if len(row) <= canvas.height else np.argsort(-allowed, kind="stable")[: canvas.height]
    names = [" ".join(inspection.spell(does, action).values()) for action in actions]
    finite = np.append(row[np.isfinite(row)], [] if np.isfinite(row).any() else [0.0])
    margin, low, high = min(max(map(cell_len, names)), canvas.width // 2) + 3, finite.min(), finite.max()
    for y, (action, name) in enumerate(zip(actions, names, strict=True)):
        if not legal[action]:
            canvas.put(0, y, f"✕ {clipped(name, margin - 3)}", palette.dim)
            canvas.put(margin, y, "not legal", palette.dim)
            continue
        best, share = (
            allowed[action] == allowed.max(),
            0.05 + 0.95 * (row[action] - low) / (high - low) if high > low else 0.5,
        )
        canvas.put(0, y, f"{'▸' if best else ' '} {clipped(name, margin - 3)}", bold=bool(best))
        canvas.bar(margin, y, max(canvas.width - margin - 9, 0), share, palette.hues["green" if best else "blue"])
        canvas.put(canvas.width - 9, y, number(float(row[action]), 4).rjust(9), "" if best else palette.dim)


def policy_axes(sees: Words) -> list[tuple[str, str]]:
    """Returns the ways to lay a map out, as (across, down), with the one that shows most first."""
    names = sorted(sees, key=lambda name: -len(sees[name]))[:6]
    if len(names) < 2:
        return [(names[0] if names else "", "")]
    pairs = [sorted(pair) for pair in combinations(names, 2)]
    return [(b, a) if len(sees[b]) > 2 * len(sees[a]) else (a, b) for a, b in pairs]


def draw_policy(
    canvas: Canvas, inspection: Inspection, table: str | None, axes: tuple[str, str], part: str, glyphs: dict[str, str]
) -> None:
    """Draws one part of the best action, over two parts of the observation. The rest stay as they are now."""
    if table is None:
        canvas.say(NO_TABLE)
        return
    palette, sees, does = canvas.palette, inspection.sees, inspection.does
    sizes = [len(values) for values in sees.values()]
    observation = inspection.observation
    now = dict(zip(sees, digits(observation, sizes), strict=True))
    across, down = (sees.get(name, [""]) for name in axes)
    labels = [glyphs.get(word, word) for word in does[part]]
    margin = min(max(map(cell_len, down)), 11) + 1
    least = min(max(map(cell_len, labels)), 6) + 1
    wide = max(least, min((canvas.width - margin) // len(across), max(8, *(cell_len(word) + 1 for word in across))))
    tall = 3 if 3 * len(down) < canvas.height - 1 and wide > 3 else 1
    cols = _window(len(across), (canvas.width - margin) // wide, now.get(axes[0], 0))
    rows = _window(len(down), (canvas.height - 1) // tall, now.get(axes[1], 0))
    if not (rows and cols):
        return
    positions = np.indices([len(words) for words in does.values()])[list(does).index(part)].ravel()
    places = [(row, col) for row in rows for col in cols]
    numbers = [numbered([(now | {axes[0]: c, axes[1]: r})[name] for name in sees], sizes) for r, c in places]
    values = inspection.tables[table][numbers].astype(float)
    best, tried = np.nan_to_num(values.max(axis=1), posinf=0, neginf=0), values.max(axis=1) > values.min(axis=1)
    low, high = (best[tried].min(), best[tried].max()) if tried.any() else (0, 0)
    canvas = canvas.part((canvas.width - margin - wide * len(cols)) // 2, (canvas.height - 1 - tall * len(rows)) // 2)
    end = 0
    for i, col in enumerate(cols):
        if (x := margin + i * wide + max(wide - cell_len(across[col]), 0) // 2) > end:
            end = canvas.put(x, 0, across[col], palette.dim)
    for i, row in enumerate(rows):
        canvas.put(0, 1 + i * tall + tall // 2, clipped(down[row], margin - 1).rjust(margin - 1), palette.dim)
    for i, (row, col) in enumerate(places):
        square = canvas.part(margin + (col - cols[0]) * wide, 1 + (row - rows[0]) * tall, wide, tall)
        ink, paper = palette.heat(0.1 + 0.5 * (best[i] - low) / (high - low) if high > low else 0.3)
        ink, paper = (ink, paper) if tried[i] else (palette.dim, palette.raised)
        row_of_values = np.where(inspection.legal, values[i], -np.inf) if numbers[i] == observation else values[i]
        favourites = set(positions[row_of_values == row_of_values.max()].tolist())
        label = labels[favourites.pop()][: wide - 1] if len(favourites) == 1 else "?"
        if here := numbers[i] == observation:
            ink, paper, label = (
                palette.background,
                palette.hues["orange"],
                f"[{label}]" if len(label) + 2 <= wide else label,
            )
        square.fill(0, 0, wide, tall, paper)
        square.centre(tall // 2, label, ink, bold=here)


def _window(size: int, room: int, at: int) -> range:
    first = max(0, min(at - room // 2, size - room))
    return range(first, min(first + max(room, 0), size))


def draw_update(canvas: Canvas, inspection: Inspection, table: str | None) -> None:
    update, palette = inspection.update, canvas.palette
    if update is None and not inspection.learner.tables:
        canvas.say("none: this learner keeps no tables")
        return
    if update is None:
        canvas.say("none seen yet: n takes a step" if inspection.run.learning else "none: this trial is greedy")
        return
    experience = update.experience
    reward, target = number(float(experience.reward), 4), number(float(experience.target), 4)
    seen = ", ".join(f"{name} {word}" for name, word in inspection.spell(inspection.sees, update.observation).items())
    done = ", ".join(f"{name} {word}" for name, word in inspection.spell(inspection.does, experience.action).items())
    lines = [("chose", f"{done}  at  {seen}" if seen else done, "")]
    if experience.done or not update.worth:
        lines.append(("target", f"reward {reward}" + (", and the task is done" if experience.done else " + 0"), target))
    else:
        discount = (experience.target - experience.reward) / update.worth
        lines.append(("target", f"reward {reward} + {discount:.4g} × next {number(update.worth, 4)}", target))
    for name in sorted(update.before, key=lambda name: name != table):
        old, new = (number(x, 5) for x in update.change(name))
        if rate := update.rate_behind(name):
            lines.append((name, f"{old} + {rate} {number(update.rates[rate])} × ({target} − {_term(old)})", new))
        elif old != new or name == table:
            lines.append((name, f"{old} → {new}" if old != new else f"stays at {old}", ""))
    margin = max(cell_len(name) for name, _, _ in lines) + 2
    for y, (name, working, result) in enumerate(lines):
        canvas.put(0, y, name, palette.dim)
        x = canvas.put(margin, y, working)
        if result:
            canvas.put(canvas.put(x, y, " = "), y, result, palette.hues["green"], bold=True)


def _term(text: str) -> str:
    return f"({text})" if text.startswith("-") else text
