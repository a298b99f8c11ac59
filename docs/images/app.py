"""Makes app.gif, beside this file, from the real app: python docs/images/app.py"""

import asyncio
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from textual.pilot import Pilot

from coordtui.tui.app.animation.gif import Panel, Still, encode
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.palette import DARK
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.workbench import Workbench

SIZE, COLUMN = (120, 35), 10
"""The terminal's columns and lines, and the pixels across a column."""
TRIALS, MOST_STEPS = (0, 300, 4900), 22
MOST_BYTES = 1_000_000


def still(pilot: Pilot, seconds: float) -> Still:
    """Returns the screen as it is now."""
    canvas = Canvas(*SIZE, DARK)
    for y, strip in enumerate(pilot.app.screen._compositor.render_strips()):
        x = 0
        for text, style, _ in strip:
            colours = (style.color, style.bgcolor) if style else (None, None)
            colour, paper = (each.get_truecolor().hex if each else "" for each in colours)
            x = canvas.put(x, y, text.replace("\N{NO-BREAK SPACE}", " "), colour, paper, bool(style and style.bold))
    return Still([Panel(canvas, COLUMN)], seconds)


async def wait(pilot: Pilot, done: Callable[[], object]) -> None:
    while not done():
        assert not (pilot.app.session and pilot.app.session.error), pilot.app.session.error
        await pilot.pause(0.1)


async def learning(pilot: Pilot) -> list[Still]:
    """Returns an early, a later and a late trial of the condition with both sound and belief."""
    session, stills = pilot.app.session, []
    session.paused = True
    session.show([cell for cell in session.study.cells if cell.condition == "both"])
    await pilot.pause(3)  # for the charts that are made in the background
    for trial in TRIALS:
        session.seek(0, trial)
        await wait(pilot, lambda: session.player.target is None)
        for step in range(MOST_STEPS):
            session.step()
            session.paused = False  # only while it is drawn, so that the top line says that it plays
            pilot.app.screen.redraw()
            session.paused = True
            last = session.player.run.over or step == MOST_STEPS - 1
            stills.append(still(pilot, 1.2 if last else 0.25))
            if last:
                break
            await pilot.pause()  # for the layout
    return stills


async def before_and_after(pilot: Pilot) -> list[Still]:
    """Returns a trial of the untrained run beside the trained one."""
    await pilot.press("u")
    screen, stills = pilot.app.screen, []
    while not screen.contrast.sides:
        assert not screen.contrast.error, screen.contrast.error
        screen.contrast.train(1.0)
    while not all(map(screen.contrast.shows_end, screen.contrast.sides)) and len(stills) < MOST_STEPS:
        screen.redraw()
        stills.append(still(pilot, 0.3))
        screen.contrast.play(1)
    screen.redraw()
    return [*stills, still(pilot, 2.5)]


async def film() -> list[Still]:
    app = Workbench(Request("block-pushing"))
    async with app.run_test(size=SIZE) as pilot:
        await wait(pilot, lambda: app.session and app.session.experiment.finished)
        return await learning(pilot) + await before_and_after(pilot)


def main() -> None:
    with tempfile.TemporaryDirectory() as os.environ["COORDTUI_DATA"]:  # empty, so that nothing resumes
        data = encode(asyncio.run(film()))
    assert len(data) < MOST_BYTES, f"{len(data):,} bytes are too many for a README"
    Path(__file__).with_suffix(".gif").write_bytes(data)


if __name__ == "__main__":
    main()
