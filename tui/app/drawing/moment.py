"""The picture of one moment of a run. It reads the run and its history, changes neither, and needs no app.

A picture shows the world in which the last actions were chosen, those actions, and marked apart what came of them.
"""

from coordtui.engine import Run

from ..live.actions import MemberId
from ..live.history import History
from ..live.moments import anyone_chooses, shows_choice
from ..live.scene import Scene, Spot
from .axes import label_lines
from .canvas import Canvas, number
from .choices import choices_height, draw_choices
from .frame import Frame
from .game import draw_game, timeline_height
from .grid import draw_grid, draw_key
from .palette import Palette
from .policies import draw_policies, policies_height
from .population import Locator, draw_population

AMPLE = 3
"""A grid gives up lines to the timeline as long as its squares stay this tall."""
LEAST_FOR_THE_REST = 8
"""A timeline or a population keeps at least this many lines from a code or a tree."""


def picture_of(history: History, run: Run, size: tuple[int, int], palette: Palette, after: bool = False) -> Canvas:
    """Returns a moment on a canvas of its own, in a frame that has the scenario's title, the trial and the step."""
    canvas = Canvas(*size, palette)
    draw_moment(canvas.part(1, 1, size[0] - 2, size[1] - 2), history, run, after=after)
    canvas.frame(run.scenario.title, f"trial {max(run.trial, 0):,} · {step_name(history, run, after)}")
    return canvas


def draw_moment(
    canvas: Canvas,
    history: History,
    run: Run,
    *,
    after: bool = False,
    selected: MemberId | None = None,
    around: Spot | None = None,
) -> Locator:
    """Draws the step that a run has just taken, and returns what finds the member under a click.

    With `after` it draws where that step left things, if the view has anything that moves.
    """
    scene, after = history.scene, after and _changes(history)
    if scene and not history.population:
        return _draw_scene(canvas, history, scene, run, after, selected, around)
    canvas = _above_policies(canvas, history, room_for_policies(history, run, canvas.height))
    if history.population:
        return draw_population(canvas, history, run, selected, around, after)
    draw_game(canvas, run.scenario, history.steps)
    return lambda x, y: None


def step_name(history: History, run: Run, after: bool = False) -> str:
    """Returns which moment of its trial a picture shows."""
    if run.ended:
        return "ended"
    if run.step_number < 0:
        return "start"
    return f"{'' if shows_choice(run, after and _changes(history)) else 'after '}step {run.step_number}"


def _changes(history: History) -> bool:
    """Returns whether the view follows the states through a step, so that there is something to see after it."""
    scene, population = history.scene, history.population
    if population and population.members.by not in population.agent.parts:
        return True
    return bool(scene and (scene.moving or any(mark.grid for mark in scene.marks.values())))


def room_for_policies(history: History, run: Run, height: int) -> int:
    """Returns how many lines a picture of some height can spare for codes or trees."""
    if history.scene and not history.population:
        return height - sum(_scene_lines(history.scene, run, height))
    return height - LEAST_FOR_THE_REST


def _scene_lines(scene: Scene, run: Run, height: int) -> tuple[int, int, int]:
    """Returns the fewest lines for the grid, and the lines for its key and for the choices."""
    least = scene.view.rows + label_lines(scene.view)
    if least > height:  # it has to shrink anyway
        least = height - height // 5
    key, choices = int(height > least), choices_height(run.scenario)
    return least, key, choices if height - key - choices >= least else 0


def _above_policies(canvas: Canvas, history: History, room: int) -> Canvas:
    """Draws the codes or trees at the foot of a canvas if they fit in `room` lines, and returns the rest of it."""
    top = canvas.height - policies_height(history.policies, room)
    if top < canvas.height:
        draw_policies(canvas.part(0, top), history.policies)
    return canvas.part(0, 0, height=top)


def _draw_scene(
    canvas: Canvas,
    history: History,
    scene: Scene,
    run: Run,
    after: bool,
    selected: MemberId | None,
    around: Spot | None,
) -> Locator:
    """Draws the grid, and below it as many as fit of its key, the choices, the policies and the timeline."""
    view, scenario = scene.view, run.scenario
    _, key, choices = _scene_lines(scene, run, canvas.height)
    canvas = _above_policies(canvas, history, room_for_policies(history, run, canvas.height))
    room = canvas.height - key - choices
    filled = Frame.fitting(view, canvas.width, max(room, 1), dense=scene.is_dense).height + label_lines(view) + 1
    timeline = timeline_height(scenario) + 1
    if anyone_chooses(scenario) and room - timeline >= min(filled, AMPLE * view.rows + label_lines(view)):
        room -= timeline
        if history.steps:
            draw_game(canvas.part(0, canvas.height - timeline + 1), scenario, history.steps, matrix=False)
    place = scene.place_of(selected, run, after) if selected else None
    frame = draw_grid(canvas.part(0, 0, height=room), history, run, selected=place, around=around, after=after)
    below = min(frame.top + frame.height + 1, room) if frame.top >= 0 else room
    if key:
        draw_key(canvas.part(0, below, height=1), history, run)
    lines = canvas.part(0, below + key, height=choices)
    if choices and history.steps and shows_choice(run, after):
        draw_choices(lines, history, run)
    elif choices and after:
        lines.centre(0, f"return {number(run.trial_return)} in {run.step_number + 1:,} steps", bold=True)
    return lambda x, y: scene.member_at(frame.square(x, y), run)
