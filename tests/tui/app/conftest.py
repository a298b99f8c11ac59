import asyncio
from functools import cache, partial
from pathlib import Path

import pytest
import textual.app
from textual.pilot import Pilot

from coordtui.tui.app.live import library
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.live.session import Session
from coordtui.tui.app.workbench import Workbench

SHIPPED = cache(library.shipped)
WALK = """\
# A comment that must survive.
title = "Walk [b]home[/b]"
description = "The guide knows the way, and the walker has the legs."

[parameters]
size = 5  # squares
prize = 10

[agents.guide]
actions.wave = ["left", "right"]

[agents.walker]
actions.go = ["left", "right"]

[states]
x = { from = 0, to = "size - 1", start = "size // 2" }
goal = { values = [0, "size - 1"] }

[observations]
guide.goal = true
walker.states = ["x"]

[transition]
x = "clip(x + (1 if walker.go == 'right' else -1), 0, size - 1)"
done = "next.x == goal"

[reward]
all = "prize if next.x == goal else -1"

[learner]
use = "q"
alpha = 0.5
epsilon = 0.2

[experiment]
runs = 4
trials = 30
max_steps = 8

[conditions.alone]

[conditions.told]
observations.walker.sound = { speaker = "guide", start = 0 }
observations.walker.belief = { likelihood = "0.75 if (guide.wave == 'left') == (goal == 0) else 0.25", bins = 2 }

[metrics]
gap = { last = "abs(next.x - goal)" }

[view]
rows = 1
cols = "size"
marks.home = { at = "(0, goal)", symbol = "★", colour = "green" }
marks.walker = { at = "(0, next.x)", symbol = "@", colour = "orange", trail = true, layer = 1 }

[claims.bounded]
says = "No trial earns more than the prize."
metric = "return"
below = 11
"""

GAME = """\
title = "Meeting"
[agents.first]
actions.pick = ["tea", "rum"]
[agents.second]
actions.pick = ["tea", "rum"]
[transition]
done = true
[reward]
all = "3 if first.pick == second.pick else 0"
[learner]
epsilon = 0.3
[experiment]
runs = 3
trials = 40
"""

CROWD = """\
title = "Crowd"
[parameters]
n = 3
[definitions]
move = "vote((c.push, 1 if c.row == 0 else 0) for c in cell)"
[agents.cell]
grid = ["n", "n"]
actions.push = ["left", "right", "up", "down"]
[states]
at = { from = 0, to = 2, start = 0 }
[observations.cell]
states = ["at"]
[transition]
at = "min(at + (move == 'right'), 2)"
done = "next.at == 2"
[reward]
all = "next.at"
[experiment]
runs = 2
trials = 10
max_steps = 5
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current folder, with three small scenarios in it."""
    monkeypatch.chdir(tmp_path)
    for name, text in {"walk": WALK, "game": GAME, "crowd": CROWD}.items():
        Path(f"{name}.toml").write_text(text, encoding="utf-8")
    return tmp_path


@pytest.fixture(autouse=True)
def data(tmp_path_factory, monkeypatch):
    """The data folder, which is empty."""
    monkeypatch.setenv("COORDTUI_DATA", str(made := tmp_path_factory.mktemp("data")))
    return made


@pytest.fixture(autouse=True)
def shipped_read_once(monkeypatch):
    """The library would read every built-in file each time that it comes on screen."""
    monkeypatch.setattr(library, "shipped", SHIPPED)


@pytest.fixture(autouse=True)
def brisk_keys(monkeypatch):
    """Presses each key once the app has dealt with the last.

    Textual would instead wait for the process to use no CPU. That takes two seconds while runs go on, and on a busy
    machine it comes too soon.
    """
    press = Pilot.press

    async def one_by_one(pilot, *keys):
        for key in keys:
            await press(pilot, key)
            await pilot.pause(0)

    monkeypatch.setattr(textual.app, "wait_for_idle", partial(textual.app.wait_for_idle, max_sleep=0))
    monkeypatch.setattr(Pilot, "press", one_by_one)


@pytest.fixture
def session():
    """Starts a paused session, and waits for its experiment."""
    started = []

    def start(scenario="walk.toml", *, plain=True, **options):
        request = Request(scenario, plain=plain, **options)
        started.append(made := Session(request, request.load()))
        made.paused = True
        made.experiment.start()
        made.experiment.wait(300)
        made.tick(0)
        return made

    yield start
    for each in started:
        each.experiment.stop()


class User:
    """Drives the app, and reads its screen."""

    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, wanted):
        """Some text is on the screen, or a function says so."""
        for _ in range(500):
            if wanted() if callable(wanted) else wanted in self.screen:
                return
            await self.pilot.pause(0.04)
        raise AssertionError(f"{wanted!r} did not come:\n{self.screen}")

    async def at(self, run=0, trial=0, steps=1):
        """The experiment is done, and the run on screen is paused at a known step."""
        await self.until("✓ done")
        session = self.app.session
        session.paused = True
        session.seek(run, trial)
        await self.until(lambda: all(player.target is None for player in session.players))
        await self.press(*"n" * steps)


@pytest.fixture
def user():
    return User


@pytest.fixture
def drive():
    """A decorator: runs a script against the app at once."""

    def decorator(scenario="walk.toml", size=(80, 24), **options):
        async def run(script):
            async with Workbench(Request(scenario, plain=True, **options)).run_test(size=size) as pilot:
                await script(User(pilot))

        return lambda script: asyncio.run(run(script))

    return decorator
