"""The picture of the run on screen, and the line at the top that says how the experiment is going."""

from rich.cells import cell_len

from coordtui.engine import Cell
from coordtui.engine.scenario import sources

from ..live.actions import MemberId
from ..live.player import Player
from ..live.scene import Spot
from ..live.session import Session
from .canvas import Canvas, clipped, number
from .moment import draw_moment, step_name
from .population import Locator

SHORT_TITLE, WIDE_HEADING = 23, 110
"""In columns. A title this short is never cut, and a top line this wide always has the badge."""


def draw_world(canvas: Canvas, player: Player, selected: MemberId | None = None, around: Spot | None = None) -> Locator:
    """Draws the run on screen, and returns what finds the member under a click."""
    history, run = player.history, player.run
    if player.waiting:
        canvas.say(player.waiting)
        return _nobody
    if player.target is not None and not history.steps:
        canvas.say(f"to trial {player.target:,}: {max(run.trial, 0) / max(player.target, 1):.0%}")
        return _nobody
    return draw_moment(canvas, history, run, after=player.resting, selected=selected, around=around)


def _nobody(x: int, y: int) -> None:
    """The locator of a picture that shows no members."""


def moment(player: Player, width: int) -> str:
    """Returns which run, trial and step is on screen, in as many words as the width allows."""
    run = player.run
    kind = "" if run.learning or width < 48 else " · greedy"
    if width < 34:
        return f"trial {max(run.trial, 0):,}"
    step = step_name(player.history, run, player.resting)
    pairing = ""
    if player.cell.partners and width >= 56:
        pairing = " ({} with {})".format(*sources(player.cell.partners, run.number))
    last = " · the last" if run.finished and not run.ended and width >= 60 else ""
    return f"run {run.number}{pairing} · trial {max(run.trial, 0):,} · {step}{kind}{last}"


def world_title(session: Session, cell: Cell, width: int) -> str:
    """Returns the title for a cell's picture of some width. A name that is cut short keeps the cell's place."""
    name, place, room = session.title_of(cell), session.place_of(cell), width - 4
    if cell_len(whole := f"{name} {place}".rstrip()) <= room:
        return whole
    if cell_len(name) <= room or not place:
        return name
    return f"{clipped(name, room - len(place) - 1)} {place}"


def draw_heading(canvas: Canvas, title: str, note: str = "", reserved: int = 0) -> int:
    """Draws the top line of a screen, and returns the first column that is still free.

    The title gets all but the `reserved` columns and the note's. If the line is narrow, a long one takes the badge's.
    """
    palette, x = canvas.palette, 0
    canvas.fill(0, 0, canvas.width, 1, palette.raised)
    if cell_len(title) <= SHORT_TITLE or canvas.width >= WIDE_HEADING:
        x = canvas.put(0, 0, " coordtui ", palette.background, palette.accent, bold=True)
    room = canvas.width - x - 3 - cell_len(note) - reserved
    x = canvas.put(x + 1, 0, clipped(title, max(room, SHORT_TITLE)), bold=True)
    return canvas.put(x + 2, 0, note, palette.dim)


def draw_status(canvas: Canvas, session: Session) -> None:
    palette, experiment = canvas.palette, session.experiment
    pace = "‖ paused" if session.paused else f"▶ {session.speed.label}"
    rate = experiment.agent_steps / experiment.seconds if experiment.seconds else 0.0
    counted = f"{experiment.done:,}/{experiment.total:,} runs"
    if experiment.error:
        state, hue = "✖ stopped", "red"
    elif experiment.finished:
        state, hue, counted = "✓ done", "green", f"{experiment.total:,} runs in {number(experiment.seconds)} s"
        if experiment.reused:
            counted = f"{experiment.total:,} runs, {experiment.reused:,} from before"
    elif experiment.store.is_resuming:
        state, hue = "resuming…", "yellow"
    else:
        state, hue = experiment.compiling_note, "yellow"
    speed = f"{number(rate / 1e6)}M agent-steps/s  " if rate and canvas.width >= 120 else ""
    x = draw_heading(canvas, session.study.title, reserved=cell_len(f"{pace} {state}  {speed}{counted} "))
    x = canvas.put(x, 0, "" if session.player.error else pace, palette.hues["yellow" if session.paused else "green"])
    right = canvas.width - cell_len(speed + counted) - 1
    canvas.put(right, 0, speed + counted, palette.dim)
    right -= cell_len(state) + 2 * bool(state)
    canvas.put(right, 0, state, palette.hues[hue])
    if experiment.running and (room := min(right - x - 4, 24)) >= 4:
        canvas.bar(right - room - 2, 0, room, experiment.done / experiment.total, palette.accent)
