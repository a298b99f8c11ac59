"""Pictures, read back as text."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from coordtui.engine.scenario import files
from coordtui.engine.scenario.views import View
from coordtui.tui.app.drawing import learner
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.frame import Frame
from coordtui.tui.app.drawing.grid import shortened
from coordtui.tui.app.drawing.palette import DARK
from coordtui.tui.app.drawing.policy_map import draw_policy, policy_axes
from coordtui.tui.app.drawing.signals import draw_rows, signal_rows
from coordtui.tui.app.drawing.world import draw_status, draw_world, world_title
from coordtui.tui.app.live.actions import MemberId
from coordtui.tui.app.live.answers import Answers
from coordtui.tui.app.live.experiment import Progress
from coordtui.tui.app.live.inspection import Inspection
from coordtui.tui.app.live.player import Player
from coordtui.tui.app.live.scene import Spot
from coordtui.tui.app.muting import Muting

quick = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)


def test_text_keeps_its_columns_and_loses_its_control_codes():
    canvas = Canvas(8, 1, DARK)
    assert canvas.put(0, 0, "猫\x1b[b]\n") == 5
    assert str(canvas) == "猫[b]"


@quick
@given(st.lists(st.tuples(st.integers(-3, 9), st.text("a猫🐯★", max_size=5)), max_size=4))
def test_a_line_is_always_as_wide_as_the_canvas(writings):
    canvas = Canvas(8, 1, DARK)
    for x, text in writings:
        canvas.put(x, 0, text)
    assert sum(cell_len(text) for text, _ in canvas.runs(0)) == 8


@quick
@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 200), st.integers(1, 60), st.booleans())
def test_every_square_is_on_the_canvas_and_a_click_finds_it(rows, cols, width, height, bottom):
    frame = Frame.fitting(View(rows, cols, "bottom" if bottom else "top"), width, height)
    for spot in (Spot(0, 0), Spot(rows - 1, cols - 1)):
        x, y = frame.middle(spot)
        assert 0 <= x < width
        assert 0 <= y < height
        assert frame.square(x, y) == spot or min(frame.wide, frame.tall) < 1


def test_with_few_colours_a_tint_turns_grey_and_a_hue_stays():
    (segment,) = Muting().apply([Segment("x", Style(color="#ffa347", bgcolor="#1c2230"))], None)
    assert segment.style.color.triplet.hex == "#ffa347"
    assert len(set(segment.style.bgcolor.triplet)) == 1


def test_a_game_shows_the_share_of_each_joint_action(session):
    fixed = {"agents.first.learner": {"use": "fixed", "action": "rum"}}
    made = session("game.toml", settings=fixed | {"agents.second.learner": {"use": "fixed", "action": "tea"}})
    made.step()
    draw_world(canvas := Canvas(40, 20, DARK), made.player)
    line = next(line for line in str(canvas).split("\n") if "100%" in line)
    assert line.index("100%") < line.index("·")


def test_a_member_that_waits_for_its_turn_has_played_nothing(session):
    settings = {"transition.done": "step == 1"}
    for step, name in enumerate(("first", "second")):
        settings[f"agents.{name}.acts"] = f"step == {step}"
        settings[f"agents.{name}.learner"] = {"use": "fixed", "action": "rum"}
    player = session("game.toml", settings=settings).player
    player.seek(0, 0)
    while len(player.history.steps) < 4:
        player.step()
        draw_world(canvas := Canvas(40, 20, DARK), player)
    lines = [line.replace("│", " ").split() for line in str(canvas).split("\n")]
    assert ["first", "rum", "·", "rum", "·"] in lines
    assert ["second", "·", "rum", "·", "rum"] in lines
    assert "▸100%◂" in str(canvas)
    draw_rows(canvas := Canvas(40, 2, DARK), signal_rows(player, roomy=False))
    assert str(canvas).count("tea:0% rum:100%") == 2


@pytest.mark.parametrize("name", list(files.built_in()))
def test_every_built_in_can_be_drawn_at_any_size(name, built_in_study):
    player = Player(Progress(built_in_study(name).cells[-1].line[0]))
    agent = next((agent for agent in player.cell.scenario.agents.values() if agent.parts), None)
    player.step()
    if agent:
        inspection = Inspection(player.run, MemberId(agent.name, 0))
        inspection.listen()
        answers = Answers(inspection)
    for heat in ["", *player.history.heat_maps]:
        player.history.count(heat)
        if not player.heavy:
            player.step()
        for size in ((86, 44), (3, 2), (40, 20)):
            draw_rows(Canvas(*size, DARK), signal_rows(player, roomy=size[0] > 50))
            if agent:
                table = next(iter(inspection.tables), None)
                answers.catch_up(may_sample=False)
                assert "cannot" not in answers.trouble
                learner.draw_values(Canvas(*size, DARK), answers, table)
                learner.draw_update(Canvas(*size, DARK), inspection, table)
                axes, part = policy_axes(inspection.sees)[0], next(iter(inspection.does))
                draw_policy(Canvas(*size, DARK), answers, axes, part, {})
            draw_world(canvas := Canvas(*size, DARK), player)
        assert str(canvas).strip()
    assert not player.error


@pytest.mark.parametrize(
    ("word", "width", "shown"),
    [("11", 2, "11"), ("-30", 2, "…"), ("-30", 5, "-30"), ("12.75", 4, "12"), ("1e-09", 3, "…"), ("tiger", 3, "ti")],
)
def test_a_narrow_square_never_shows_another_number(word, width, shown):
    assert shortened(word, width) == shown


def test_long_titles_use_the_room_that_80_columns_have(session):
    title, names = "Partly stochastic climbing game", ["Infers and hears", "Sees the column and is paid for it"]
    conditions = f'conditions.a.label = "{names[0]}"\nconditions.b.label = "{names[1]}"'
    Path("long.toml").write_text(f'extends = "game.toml"\ntitle = "{title}"\n{conditions}')
    made = session("long.toml")
    draw_status(canvas := Canvas(80, 1, DARK), made)
    assert str(canvas).startswith(f" {title}  ‖ paused") and " ✓ done  6 runs in" in str(canvas)
    assert [world_title(made, cell, 22) for cell in made.study.cells] == [names[0], "Sees the colu… 2/2"]
