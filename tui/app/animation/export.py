"""Gives the shots of a film their captions and their pace, and writes them as a GIF."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from rich.cells import cell_len

from coordtui.engine import Cell, InputError, Run
from coordtui.engine.running import counted
from coordtui.plugins.storage.outputs import check_output, open_output
from coordtui.tui.explaining.glossary import cell_title

from ..drawing.canvas import Canvas, clipped
from ..drawing.palette import Palette
from .filming import COLUMNS, Film, Shot, film
from .gif import Panel, Still, encode

COLUMN = 14
"""The width of a character in pixels. It is less in the picture of a large grid."""
NARROWEST_COLUMN = 4
USUAL_SECONDS, BRIEFEST_FRAME, LONGEST_FRAME = 12.0, 0.1, 0.8
"""An animation lasts about 12 seconds, as far as these limits on a frame allow."""
LAST_FRAME_SECONDS = 2.5


def check_path(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Raises `InputError` if a GIF is not to be written there, so that nobody waits for one in vain."""
    check_output(path, ".gif", inputs)
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'trial.gif'}.")
    if path.suffix.lower() not in (".gif", ""):
        raise InputError(f"a GIF is written, which {path} would not be taken for. Let its name end in .gif.")
    if not os.path.isdir(path.parent):
        raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")


def make_gif(run: Run, name: str, palette: Palette, time_lapse: bool | None = None) -> tuple[bytes, str]:
    """Returns a GIF of the run's next trial, and words that say what is in it.

    The scenario's `name` stands in for a title. `time_lapse` is as for `film`.
    """
    made = film(run, palette, time_lapse)
    data = encode(stills_of(made, _heading(name, run.cell, palette), run.number))
    return data, f"{made.about} ({counted(len(made.shots), 'frame')}, {len(data) / 1000:,.0f} kB)"


def write_gif(path: Path, data: bytes) -> None:
    """Writes a GIF whole, or not at all."""
    with open_output(path, ".gif") as file:
        file.write(data)


def stills_of(made: Film, heading: Canvas, run_number: int) -> list[Still]:
    """Returns each shot between the heading and its caption. The key of a large grid keeps the size of those."""
    worlds, count = [shot.world for shot in made.shots], len(made.shots)
    lines, width = _lines_in_use(worlds), worlds[0].width
    column = max(COLUMN * COLUMNS // max(width, 2 * len(lines)) // 2 * 2, NARROWEST_COLUMN)
    cut = len(lines) - 1
    while cut > 1 and all(_is_key(world, lines[cut - 1]) for world in worlds):
        cut -= 1
    seconds = [min(max(USUAL_SECONDS / count, BRIEFEST_FRAME), LONGEST_FRAME)] * (count - 1) + [LAST_FRAME_SECONDS]
    stills = []
    for i, shot in enumerate(made.shots):
        picture = Panel(_excerpt(shot.world, lines[:cut], width), column)
        key = Panel(_excerpt(shot.world, lines[cut:], COLUMNS), COLUMN)
        caption = Panel(_caption(shot, run_number, (i + 1) / count), COLUMN)
        stills.append(Still([Panel(heading, COLUMN), picture, key, caption], seconds[i]))
    return stills


def _heading(name: str, cell: Cell, palette: Palette) -> Canvas:
    """Returns a line with the title, and another with the phase and the condition if there are any."""
    which = " · ".join(filter(None, [cell.metadata.phase(cell.phase).label, cell_title(cell)]))
    canvas = Canvas(COLUMNS, 3 if which else 2, palette)
    canvas.centre(1, clipped(cell.scenario.title or name, COLUMNS - 2), bold=True)
    canvas.centre(2, clipped(which, COLUMNS - 2), palette.accent)
    return canvas


def _caption(shot: Shot, run_number: int, share: float) -> Canvas:
    """Returns the words for a moment, over a bar that shows how far the animation has got."""
    palette = shot.world.palette
    canvas = Canvas(COLUMNS, 2, palette)
    end = canvas.put(1, 0, " · ".join(filter(None, [f"run {run_number}", f"trial {shot.trial:,}", shot.step])))
    if not shot.learning:
        end = canvas.put(end, 0, " · greedy", palette.dim)
    canvas.put(max(COLUMNS - 1 - cell_len(shot.reward), end + 1), 0, shot.reward, bold=True)
    canvas.bar(1, 1, COLUMNS - 2, share, palette.accent)
    return canvas


def _lines_in_use(worlds: list[Canvas]) -> list[int | None]:
    """Returns the lines on which any picture has something. None stands for each gap, and for a margin at each end."""
    lines: list[int | None] = [None]
    for y in range(worlds[0].height):
        if not all(_is_blank(world, y) for world in worlds):
            lines.append(y)
        elif lines[-1] is not None:
            lines.append(None)
    return lines if len(lines) > 1 and lines[-1] is None else [*lines, None]


def _is_blank(canvas: Canvas, y: int) -> bool:
    return all(not text.strip() and paper == canvas.palette.background for text, (_, paper, _) in canvas.runs(y))


def _is_key(world: Canvas, y: int | None) -> bool:
    """Returns whether a line is blank, or else a line of words that fits in the width of a caption."""
    if y is None or _is_blank(world, y):
        return True
    text, margin = "".join(text for text, _ in world.runs(y)), (world.width - COLUMNS) // 2
    fits = not (text[:margin] + text[margin + COLUMNS :]).strip()
    return fits and re.search(r"[^\W\d]{3}", text) is not None


def _excerpt(world: Canvas, lines: list[int | None], width: int) -> Canvas:
    """Returns the middle `width` columns of some lines, where None is a blank one."""
    excerpt = Canvas(width, len(lines), world.palette)
    for y, line in enumerate(lines):
        x = -((world.width - width) // 2)
        for text, (colour, paper, bold) in [] if line is None else world.runs(line):
            x = excerpt.put(x, y, text, colour, paper, bold)
    return excerpt
