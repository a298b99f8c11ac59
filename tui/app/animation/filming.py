"""Plays a trial, or a time-lapse of a run, and draws the moments that an animation shows."""

from collections.abc import Iterator
from math import ceil

import numpy as np
from attrs import frozen

from coordtui.engine import Run
from coordtui.engine.running import counted

from ..drawing.canvas import Canvas, number
from ..drawing.moment import draw_moment, step_name
from ..drawing.palette import Palette
from ..live.history import History
from ..live.steps import advance

MOST_FRAMES = 150
SHORT_TRIAL = 2
"""A trial of so few steps is no film by itself, so it ends a time-lapse."""
FEWEST_TRIALS = 20
"""A time-lapse goes through at least this many trials, if the run has them."""
STOPS_BY_STEPS, FEWEST_STOPS = {1: 50, 2: 15, 3: 10}, 5
"""How many trials a time-lapse shows, by the steps of its last, and how many if that is longer."""
LEAD_IN = 40
"""Before each trial of a time-lapse, about this many steps are noted for the timeline and the shares."""
COLUMNS, LINES = 72, 26
MOST_COLUMNS, MOST_LINES = 204, 108
"""A canvas grows up to this size for a large grid."""
LARGEST_IN_TEXT = 40
"""A grid with more rows or columns than this gets half a character for each square."""
LINES_BESIDE_GRID = 7


@frozen
class Shot:
    """The picture of one moment, with the words for its caption."""

    world: Canvas
    trial: int
    learning: bool
    step: str
    """Empty if it is the only step of its trial."""
    reward: str


@frozen
class Film:
    """The shots of an animation."""

    shots: list[Shot]
    about: str
    """Which trials they show, and what was left out."""


def film(run: Run, palette: Palette, time_lapse: bool | None = None) -> Film:
    """Plays and draws the next trial of a run that is between trials.

    A time-lapse leads up to that trial from the start of the run. Unless `time_lapse` says, a short trial gets one.
    """
    history = History(run.cell)
    shots, stride = _film_trial(run, history, palette, MOST_FRAMES)
    steps = run.step_number + 1
    if time_lapse or (time_lapse is None and steps <= SHORT_TRIAL):
        again = Run(run.cell, run.number, kernel=run.kernel, inherits=run.inherits)
        return _film_learning(again, palette, run.trial, steps)
    thinned = f", of which 1 in {stride:,} is shown" if stride > 1 else ""
    return Film(shots, f"trial {run.trial:,} in {counted(steps, 'step')}{thinned}")


def _film_learning(run: Run, palette: Palette, last: int, steps: int) -> Film:
    """Films some trials of a new run, up to the `last`, which has that many steps. Early ones are closer together."""
    last = max(last, min(FEWEST_TRIALS, run.experiment.trials) - 1)
    count = min(STOPS_BY_STEPS.get(steps, FEWEST_STOPS), last + 1)
    stops = np.arange(count) + np.round(np.linspace(0, 1, count) ** 2 * (last + 1 - count)).astype(int)
    history, shots = History(run.cell), list[Shot]()
    lead_in = 0 if history.population or steps > SHORT_TRIAL else LEAD_IN // steps
    for done, stop in enumerate(stops.tolist()):
        if stop - lead_in > run.trials_over:
            run.run_until(stop - lead_in)
            history.forget()
        while not run.has_played(stop):
            history.add(advance(run), run)
        share = (MOST_FRAMES - len(shots)) // (count - done)
        if not run.finished:
            shots += _film_trial(run, history, palette, share)[0]
    shown = len({shot.trial for shot in shots})
    return Film(shots, f"a time-lapse of trials 0 to {shots[-1].trial:,}, with {shown} of them shown")


def _film_trial(run: Run, history: History, palette: Palette, most: int) -> tuple[list[Shot], int]:
    """Returns at most `most` shots of the next trial, and how many steps apart they are. `most` is 3 or more."""
    if history.policies.out_of_date(run):
        history.policies.sample(run)
    shots, stride = list[Shot](), 1
    for step in _steps(run, history):
        if step % stride == 0 or run.over:
            shots.append(_shot(run, history, palette))
        if not run.over and len(shots) > most - 2:  # there must be room for the last step, and for what it left
            shots, stride = shots[::2], 2 * stride
    if run.step_number > 0 and (end := _shot(run, history, palette, after=True)).step != shots[-1].step:
        shots.append(end)
    return shots, stride


def _steps(run: Run, history: History) -> Iterator[int]:
    """Plays the next trial, and yields the number of each step once it has been taken."""
    history.add(advance(run), run)
    while not run.over:
        history.add(advance(run), run)
        yield run.step_number


def _shot(run: Run, history: History, palette: Palette, after: bool = False) -> Shot:
    world = Canvas(*_size(history), palette)
    draw_moment(world.part(1, 0, world.width - 2), history, run, after=after)
    scenario, reward = run.scenario, ""
    if scenario.reward or any(agent.reward for agent in scenario.agents.values()):
        reward = f"reward {number(history.steps[-1].reward)}"
        if run.over and run.step_number > 0:
            reward += f" · return {number(run.trial_return)}"
    step = "" if run.over and run.step_number == 0 else step_name(history, run, after)
    return Shot(world, run.trial, run.learning, step, reward)


def _size(history: History) -> tuple[int, int]:
    """Returns the columns and lines of a picture, which are more if its grid would otherwise have to shrink."""
    if not history.scene:
        return COLUMNS, LINES
    rows, cols = history.scene.view.rows, history.scene.view.cols
    columns, lines = (2 * cols, rows) if max(rows, cols) <= LARGEST_IN_TEXT else (cols, ceil(rows / 2))
    return min(max(columns + 4, COLUMNS), MOST_COLUMNS), min(max(lines + LINES_BESIDE_GRID, LINES), MOST_LINES)
