"""The picture of the run on screen, and the line at the top that says how the experiment is going."""

from rich.cells import cell_len

from coordtui.engine.scenario import sources

from ..live.actions import MemberId
from ..live.player import Player
from ..live.scene import Spot
from ..live.session import Session
from .canvas import Canvas, clipped, number
from .moment import draw_moment, step_name
from .population import Locator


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


def draw_heading(canvas: Canvas, title: str, note: str = "") -> int:
    """Draws the top line of a screen, and returns the first column that is still free."""
    palette = canvas.palette
    canvas.fill(0, 0, canvas.width, 1, palette.raised)
    x = canvas.put(0, 0, " coordtui ", palette.background, palette.accent, bold=True)
    x = canvas.put(x + 1, 0, clipped(title, max(canvas.width // 3 - 3, 20)), bold=True)
    return canvas.put(x + 2, 0, note, palette.dim)


def draw_status(canvas: Canvas, session: Session) -> None:
    palette, experiment = canvas.palette, session.experiment
    x = draw_heading(canvas, session.study.title)
    pace = "‖ paused" if session.paused else f"▶ {session.speed.label}"
    x = canvas.put(x, 0, "" if session.player.error else pace, palette.hues["yellow" if session.paused else "green"])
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
    right = canvas.width - cell_len(speed + counted) - 1
    canvas.put(right, 0, speed + counted, palette.dim)
    right -= cell_len(state) + 2 * bool(state)
    canvas.put(right, 0, state, palette.hues[hue])
    if experiment.running and (room := min(right - x - 4, 24)) >= 4:
        canvas.bar(right - room - 2, 0, room, experiment.done / experiment.total, palette.accent)
