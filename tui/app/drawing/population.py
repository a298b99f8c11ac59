"""A population in the colours of what its members hold, with a legend and with who is matched just now."""

import math
from collections.abc import Callable

import numpy as np
from rich.cells import cell_len

from coordtui.engine import Agent, Run
from coordtui.engine.running import counted, member_name
from coordtui.engine.scenario import View

from ..live.actions import MemberId
from ..live.history import History
from ..live.moments import shows_choice
from ..live.population import Population, edges_of, pairs_of
from ..live.scene import Spot
from . import network
from .canvas import Canvas
from .colours import Coloured, draw_legend, rgb
from .frame import Frame
from .grid import draw_grid, draw_key, draw_selection, is_hot

MOST_PAIRS_MARKED = 12
SQUARE_SIZES = ((12, 6), (10, 5), (8, 4), (6, 3), (4, 2), (3, 2), (3, 1), (2, 1))
"""The columns and lines that a member may get, when members are drawn in rows."""

Locator = Callable[[int, int], MemberId | None]
"""Gives the member that was drawn at a column and line."""


def draw_population(
    canvas: Canvas,
    history: History,
    run: Run,
    selected: MemberId | None = None,
    around: Spot | None = None,
    after: bool = False,
) -> Locator:
    """Draws a small network with its edges, a lattice as it stands, and any other population in rows, by index."""
    population, scene = history.population, history.scene
    assert population
    agent, marked = population.agent, bool(scene and scene.marks)
    coloured = Coloured.of(population.values(run, after), canvas.palette, population.members.colours)
    height = canvas.height - 3 - marked  # the picture keeps its size, however long the legend is
    picture = canvas.part(0, 0, height=height)
    own = selected.number if selected and selected.agent == agent.name else None
    places = None if marked else network.places_of(agent, population.lattice, picture.width, picture.height)
    if places is not None:
        locator, notes = _draw_network(picture, run, population, coloured, places, own), []
    else:
        frame, locator = _draw_squares(picture, history, run, coloured, selected, around, after)
        notes = [f"up to {math.ceil(1 / frame.wide - 1e-9) ** 2:,} per dot"] if frame.wide < 1 else []
    if population.stride > 1:
        notes = [f"a sample: 1 in {population.stride ** (2 if population.lattice else 1):,}"]
    if marked or is_hot(history):
        draw_key(canvas.part(0, height, height=1), history, run)
    by = population.members.by
    title = f"{by}:" if by.isidentifier() else ""
    if by in agent.parts and (agent.leaves_some_out or agent.acts or not shows_choice(run, after)):
        title = f"latest {by}:"
    if population.members.title:
        title = f"{population.members.title}:"
    if not is_hot(history):
        nothing = population.members.others if run.steps_taken else "none yet"
        draw_legend(canvas.part(0, canvas.height - 3, height=2), coloured, title, nothing)
    canvas.centre(canvas.height - 1, " · ".join([*notes, *_who_meets(run, agent)]), canvas.palette.dim)
    return locator


def _draw_squares(
    canvas: Canvas,
    history: History,
    run: Run,
    coloured: Coloured,
    selected: MemberId | None,
    around: Spot | None,
    after: bool,
) -> tuple[Frame, Locator]:
    population, scene = history.population, history.scene
    assert population
    agent = population.agent
    if scene:
        pixels = coloured.pixels().reshape(scene.view.rows, scene.view.cols, 3)
        place = scene.place_of(selected, run, after) if selected else None
        frame = draw_grid(canvas, history, run, selected=place, around=around, members=pixels, after=after)
    else:
        frame = _in_rows(agent.members, canvas.width, canvas.height)
        pixels = np.tile(rgb(canvas.palette.background), (frame.view.rows * frame.view.cols, 1))
        pixels[: agent.members] = coloured.pixels()
        frame.paint_all(canvas, pixels.reshape(frame.view.rows, frame.view.cols, 3))
        _draw_gaps(canvas, frame)
    cols = frame.view.cols
    if frame.wide >= 3 and not (scene and scene.marks):
        for member, code in enumerate(coloured.values.codes.tolist()):  # so that it is not told by colour alone
            word = _label(coloured, code, frame.size[0] - 2)
            x, y = frame.middle(Spot(*divmod(member, cols)), cell_len(word))
            canvas.put(x, y, word, canvas.palette.background)
    for member, badge in _badges(run, agent).items():
        x, y = frame.middle(Spot(*divmod(member, cols)), frame.size[0])
        _draw_badge(canvas, x, y, badge)
    if selected and selected.agent == agent.name and not scene:
        draw_selection(canvas, frame, Spot(*divmod(selected.number, cols)))

    def locate(x: int, y: int) -> MemberId | None:
        square = frame.square(x, y)
        member = int(square.row * cols + square.col)
        return MemberId(agent.name, member) if frame.holds(square) and member < agent.members else None

    return frame, locate


def _in_rows(members: int, width: int, height: int) -> Frame:
    """Returns the frame in which so many squares, row after row, are largest."""
    width, height = max(width, 1), max(height, 1)
    for wide, tall in SQUARE_SIZES:
        most_cols, most_rows = width // wide, height // tall
        if most_cols * most_rows >= members:
            cols = min(most_cols, max(math.ceil(math.sqrt(members)), math.ceil(members / most_rows)))
            rows = math.ceil(members / cols)
            return Frame(View(rows, cols), (width - wide * cols) // 2, (height - tall * rows) // 2, wide, tall)
    cols = math.ceil(math.sqrt(members * width / (2 * height)))
    cols = min(max(cols, math.ceil(members / (2 * height))), width) if members <= 2 * width * height else cols
    return Frame.fitting(View(math.ceil(members / cols), cols), width, height, dots=True)


def _draw_gaps(canvas: Canvas, frame: Frame) -> None:
    """Parts large squares from each other, since being side by side means nothing here."""
    if frame.tall < 2:
        return
    (wide, tall), view, paper = frame.size, frame.view, canvas.palette.background
    for col in range(view.cols):
        canvas.fill(frame.left + (col + 1) * wide - 1, 0, 1, canvas.height, paper)
    for row in range(view.rows):
        below = 2 * (frame.top + (row + 1) * tall) + (tall % 2 == 0) - 1
        for col in range(view.cols):
            canvas.shade(frame.left + col * wide, below, wide - 1, 1, paper)


def _draw_network(
    canvas: Canvas, run: Run, population: Population, coloured: Coloured, places: network.Places, selected: int | None
) -> Locator:
    agent, palette = population.agent, canvas.palette
    on_lattice = bool(agent.network and agent.network.use == "lattice")
    network.draw_edges(canvas, places, edges_of(run, agent), palette.tint(palette.dim, 0.6), on_lattice)
    network.draw_edges(canvas, places, np.sort(pairs_of(run, agent)), palette.text, on_lattice)
    touching = (np.abs(np.diff(places, axis=0)) <= (2, 0)).all(axis=1).any()  # then labels would run together
    for (x, y), code in zip(places.tolist(), coloured.values.codes.tolist(), strict=True):
        canvas.fill(x, y, 2, 1, coloured.colour(code))
        canvas.put(x, y, "" if touching else _label(coloured, code, 2), palette.background)
    for member, badge in _badges(run, agent).items():
        _draw_badge(canvas, int(places[member, 0]) + 2, int(places[member, 1]), badge)
    if selected is not None:
        x, y = places[selected].tolist()
        canvas.put(x - 1, y, "[", palette.background, palette.accent, bold=True)
        canvas.put(x + 2, y, "]", palette.background, palette.accent, bold=True)

    def locate(x: int, y: int) -> MemberId | None:
        distances = np.abs((places - (x - 0.5, y)) * (0.5, 1)).max(axis=1)
        return MemberId(agent.name, int(distances.argmin())) if distances.min() <= 1 else None

    return locate


def _label(coloured: Coloured, code: int, width: int) -> str:
    """Returns a value if it fits, or else a word's first letter. A number is never cut, since it would be another."""
    word = coloured.values.word(code) if code >= 0 and not coloured.values.banded else ""
    if cell_len(word) <= width:
        return word
    return word[0] if word[0].isalpha() else ""


def _badges(run: Run, agent: Agent) -> dict[int, str]:
    """Returns a character for each matched member, if those are a few among many."""
    if not (agent.match and agent.leaves_some_out and agent.match.pairs <= min(MOST_PAIRS_MARKED, agent.members // 4)):
        return {}
    badges = [role[0].upper() for role in agent.match.roles] or ["◆", "◆"]
    return {member: badge for pair in pairs_of(run, agent).tolist() for member, badge in zip(pair, badges, strict=True)}


def _draw_badge(canvas: Canvas, x: int, y: int, badge: str) -> None:
    canvas.put(x, y, badge, canvas.palette.background, canvas.palette.text, bold=True)


def _who_meets(run: Run, agent: Agent) -> list[str]:
    """Returns a phrase for the pairs of this trial, if the population is matched."""
    if not agent.match or run.trial < 0:
        return []
    pairs = pairs_of(run, agent)
    if len(pairs) != 1:
        out = agent.members - 2 * len(pairs)
        return [counted(len(pairs), "pair") + (f", {out:,} sitting out" if out else "")]
    if not agent.match.roles:
        return [" meets ".join(member_name(agent, member) for member in pairs[0].tolist())]
    return [" → ".join(f"{role} {member}" for role, member in zip(agent.match.roles, pairs[0].tolist(), strict=True))]
