"""Populations, networks, maps and arrays on the screen."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import coordtui
from coordtui.engine import ScenarioError, Step
from coordtui.engine.scenario import View
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.colours import Coloured, draw_legend
from coordtui.tui.app.drawing.frame import Frame
from coordtui.tui.app.drawing.palette import DARK
from coordtui.tui.app.drawing.signals import draw_rows, signal_rows
from coordtui.tui.app.drawing.world import draw_world, moment
from coordtui.tui.app.live import population, values
from coordtui.tui.app.live.actions import MemberId
from coordtui.tui.app.live.experiment import Progress
from coordtui.tui.app.live.player import Player
from coordtui.tui.app.live.scene import Spot
from coordtui.tui.app.live.takeover import Takeover

PEOPLE = """
[parameters]
n = 20
[agents.person]
count = "n"
[states]
word = { per = "person", values = ["tea", "rum"], start = "'tea' if me.index < n / 4 else 'rum'", keep = true }
[transition]
done = true
[experiment]
runs = 2
trials = 64
"""

MAZE = """
[parameters]
map = ["..#", "a.#"]
[agents.mouse]
actions.go = ["left", "right", "stay"]
legal = "mouse.go != 'left' or x > 0"
[states]
x = { from = 0, to = 1, start = 0 }
cheese = { shape = [2, 3], values = [0, 1], start = "[[0, 0, 0], [0, 1, 0]]" }
[observations.mouse]
states = ["x"]
sensors.near = { shape = [2, 2], values = [0, 1], at_start = true, value = "[[0, 1], [next.x, 0]]" }
[transition]
x = "clip(x + (mouse.go == 'right') - (mouse.go == 'left'), 0, 1)"
[reward]
all = -1
[experiment]
runs = 2
trials = 3
max_steps = 4
[view]
marks.walls = { grid = "map", symbols = { "#" = "█" }, colour = "grey" }
marks.cheese = { grid = "cheese", symbol = "c" }
marks.mouse = { at = "(0, next.x)", symbol = "@" }
"""

LATTICE = {"agents.person.network": {"use": "lattice"}}
BLUE, ORANGE = DARK.hues["blue"], DARK.hues["orange"]


def playing(text, changes=None, steps=1):
    player = Player(Progress(coordtui.load("it.toml", text=text, set=changes).cells[0]))
    for _ in range(steps):
        player.step()
    assert not player.error
    return player


def drawn(player, width=60, height=24, **options):
    locate = draw_world(canvas := Canvas(width, height, DARK), player, **options)
    return canvas, locate


def halves(canvas):
    """The colour of each half character, as [half row, column]."""
    lines = [[(char, ink) for text, ink in canvas.runs(y) for char in text] for y in range(canvas.height)]
    return np.array([[ink[int(low or char != "▀")] for char, ink in line] for line in lines for low in (0, 1)])


def test_without_a_view_a_population_is_coloured_by_its_state():
    canvas, locate = drawn(playing(PEOPLE))
    assert "word:  █ tea 25%  █ rum 75%" in str(canvas)
    colours = halves(canvas)
    assert 3 * (colours == BLUE).sum() == (colours == ORANGE).sum() > 0
    assert {locate(x, y // 2).number for y, x in np.argwhere(colours == BLUE)} == {0, 1, 2, 3, 4}


def test_a_value_keeps_its_colour_when_the_others_die_out():
    for by in ("word", "next.me.word"):
        player = playing(PEOPLE, {"states.word.start": "'rum'", "view.members.by": by})
        assert set(halves(drawn(player)[0]).ravel()) == {ORANGE, DARK.background}


def test_a_view_can_choose_colours_and_leave_members_out():
    members = {"by": "word", "where": "me.index < 10", "colours": {"tea": "green"}}
    canvas, _ = drawn(playing(PEOPLE, {"view.members": members}))
    assert "others 50%  █ tea 25%  █ rum 25%" in str(canvas)
    assert DARK.hues["green"] in halves(canvas)


def test_members_with_equal_arrays_share_a_value():
    state = {"per": "person", "shape": [2], "from": 0, "to": 9, "start": "[7, me.index < 2]", "keep": True}
    text = str(drawn(playing(PEOPLE, {"states.culture": state, "view.members.by": "culture"}))[0])
    assert "█ 7 1 10%" in text
    assert "█ 7 0 90%" in text


def test_real_numbers_are_put_in_bands():
    found = values.of_reals(np.array([0.0, 0.5, 2.5, 6.0, np.nan]))
    assert (found.codes.tolist(), found.word(2)) == ([0, 0, 2, 5, -1], "2 to 3")


def test_a_legend_without_room_names_the_commonest_and_counts_the_rest():
    codes = np.array([*range(300), *[299] * 300])
    draw_legend(canvas := Canvas(34, 1, DARK), Coloured.of(values.Values(codes, str), DARK), "", "")
    assert str(canvas).split() == ["█", "299", "50%", "█", "0", "<1%", "+298", "more"]


def test_a_dot_has_the_mean_of_its_squares_and_not_one_of_them():
    squares = np.zeros((1000, 1000, 3), np.uint8)
    squares[:, 1::4] = 240  # a stripe that taking every twentieth would miss
    Frame.fitting(View(1000, 1000), 50, 25, dots=True).paint_all(canvas := Canvas(50, 25, DARK), squares)
    assert set(halves(canvas).ravel()) == {"#3c3c3c"}  # 240 / 4


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80, deadline=None)
@given(st.integers(1, 90), st.integers(1, 90), st.integers(1, 90), st.integers(1, 45), st.booleans(), st.data())
def test_a_square_is_painted_where_a_mark_on_it_would_go(rows, cols, width, height, bottom, data):
    frame = Frame.fitting(View(rows, cols, "bottom" if bottom else "top"), width, height, dots=True)
    spot = Spot(data.draw(st.integers(0, rows - 1)), data.draw(st.integers(0, cols - 1)))
    squares = np.zeros((rows, cols, 3), np.uint8)
    squares[spot[:2]] = (255, 0, 0)
    frame.paint_all(canvas := Canvas(width, height, DARK), squares)
    x, y = frame.middle(spot)
    if frame.wide > 0.3:
        assert max(int(colour[1:3], 16) - int(colour[3:5], 16) for colour in halves(canvas)[2 * y : 2 * y + 2, x]) > 0


def test_a_large_lattice_is_read_without_evaluating_anything(monkeypatch):
    player = playing(PEOPLE, {"n": 10_000, **LATTICE})
    monkeypatch.setattr(player.run, "evaluate", None)
    canvas, _ = drawn(player, 50, 28)
    assert "up to 4 per dot" in str(canvas)
    assert "tea 25%" in str(canvas)
    column = halves(canvas)[:50, 25]
    assert (len(set(column[:12])), len(set(column[13:])), len(set(column))) == (1, 1, 3)  # row 24 mixes with row 25


def test_an_expression_over_many_members_is_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(population, "MOST_EVALUATED", 100)
    text = str(drawn(playing(PEOPLE, {"n": 400, "view.members.by": "next.me.word == 'tea'"}))[0])
    assert "true 25%" in text
    assert "a sample: 1 in 4" in text


def test_a_small_network_has_edges_and_a_large_one_does_not():
    for n, edges in ((12, True), (400, False)):
        text = str(drawn(playing(PEOPLE, {"n": n, "agents.person.network": {"use": "ring"}}))[0])
        assert any("⠁" <= char <= "⣿" for char in text) == edges
        assert "tea 25%" in text


def test_a_lattice_has_stubs_only_if_it_wraps():
    for wrap in (True, False):
        canvas, locate = drawn(playing(PEOPLE, {"n": 9, "agents.person.network": {"use": "lattice", "wrap": wrap}}))
        y, x = np.argwhere(halves(canvas) == BLUE)[0]
        line = str(canvas).split("\n")[y // 2]
        assert locate(x, y // 2) == MemberId("person", 0)
        assert (bool(line[:x].strip()), "⠁" <= line[x + 3] <= "⣿") == (wrap, True)


def test_the_speaker_and_the_hearer_are_marked():
    player = playing(PEOPLE, {"agents.person.match": {"pairs": 1, "roles": ["speaker", "hearer"]}})
    speaker, hearer = player.run.evaluate("[person.speaker[0].index, person.hearer[0].index]")
    canvas, locate = drawn(player)
    assert f"speaker {speaker} → hearer {hearer}" in str(canvas)
    lines = enumerate(str(canvas).split("\n"))
    badges = {char: locate(x, y).number for y, line in lines for x, char in enumerate(line) if char in "SH"}
    assert badges == {"S": speaker, "H": hearer}


def test_walls_and_items_lie_under_the_marks():
    canvas, _ = drawn(playing(MAZE), 6, 2)
    assert str(canvas).split("\n") == ["@", "  c"]  # the map's "a" is not listed
    assert (halves(canvas) == DARK.hues["grey"]).tolist() == [[False] * 4 + [True] * 2] * 4


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (MAZE, {"view.marks.walls.grid": "mpa"}, 'Did you mean "map"'),
        (MAZE, {"view.marks.walls.at": "(0, 0)"}, 'either "at"'),
        (MAZE, {"view.marks.walls.trail": True}, "can leave a trail"),
        (MAZE, {"view.marks.walls.arrow": "(0, 1)"}, "can have an arrow"),
        (MAZE, {"view.marks.mouse.arrow": "(0, mouse.og)"}, "arrow: .*og"),
        (MAZE, {"view.row_labels": "mpa"}, "row_labels: .*mpa"),
        (MAZE, {"view.members.by": "go"}, "must name a population"),
        (PEOPLE, {"view.members.by": "wrod"}, 'Did you mean "word"'),
        (PEOPLE, {"view.members": {"by": "word", "of": "people"}}, "is no population"),
        (PEOPLE, {"view.members": {"by": "word", "where": "me.indx"}}, "where: .*indx"),
        (PEOPLE, {"view.members.by": "me.index +"}, "by: this is not an expression"),
        (PEOPLE, {"view": {"rows": 3, "cols": 3, "members": {"by": "word"}}}, "does not fill"),
        (PEOPLE, {"view.marks.it.at": "(0, 0)"}, '"rows" is missing'),
    ],
)
def test_a_wrong_view_is_refused_on_loading(text, changes, message):
    with pytest.raises(ScenarioError, match=message):
        coordtui.load("it.toml", text=text, set=changes)


def test_watching_copies_no_large_array(monkeypatch):
    monkeypatch.setattr(Step, "of", None)
    player = playing(MAZE, {"states.large": {"shape": [900, 900], "values": [0, 1], "keep": True, "start": 0}}, 3)
    assert 0 < player.history.steps[-1].bytes < 200
    assert player.history.steps[-1].reward == -1


def test_a_large_run_waits_for_the_compiler():
    player = Player(Progress(coordtui.load("it.toml", text=PEOPLE, set={"n": 10**6}).cells[0], compiling=True))
    player.step()
    assert player.run.trial == -1
    assert "compiling" in str(drawn(player)[0])


def test_an_illegal_action_cannot_be_played(drive):
    Path("maze.toml").write_text(MAZE, encoding="utf-8")

    @drive("maze.toml")
    async def _(user):
        await user.at(steps=0)
        await user.press("i", "p")
        await user.until("✕left✕")
        await user.press("1")
        assert not user.app.screen.game.moves
        await user.press("2", "1")
        assert [move.action for move in user.app.screen.game.moves] == ["right", "left"]


def test_a_person_plays_only_the_trials_in_which_the_member_is_matched():
    changes = {"agents.person": {"actions": {"go": [0, 1]}, "match": {"pairs": 1}}, "reward.person": "5"}
    game = Takeover(playing(PEOPLE, changes).run, MemberId("person", 7))
    for _ in range(3):
        game.begin()
        assert 7 in game.run.evaluate("p.index for p in person.matched")
        game.play(1)
    assert game.returns == [5, 5, 5]


def test_a_member_without_actions_can_be_inspected(drive):
    Path("people.toml").write_text(PEOPLE, encoding="utf-8")

    @drive("people.toml")
    async def _(user):
        await user.at()
        await user.press("i")
        await user.until("person[10] holds")
        assert "word rum" in user.screen
        await user.press("p", "tab", "v", "x")
        await user.until("word tea")
        assert not user.app.screen.fault


def test_curves_and_replays_stop_where_until_ended_the_runs(session):
    Path("people.toml").write_text(PEOPLE, encoding="utf-8")
    made = session("people.toml", settings={"experiment.until": "trial == 9"})
    chart = made.chart("steps")
    assert (chart.spans[0].length, chart.series[0].x[-1], made.extreme(highest=True)) == (16, 16, (0, 9))
    made.seek(0, 50)
    while made.player.target is not None:
        made.tick(0)
    assert moment(made.player, 40) == "run 0 · trial 9 · ended"
    made.step()
    assert made.player.run.number == 1


def test_a_message_of_several_symbols_is_shown_whole():
    changes = {
        "agents.cat.learner": {"use": "fixed", "action": {"sound_0": 2, "sound_1": 0}},
        "observations.mouse.sound": {"speaker": "cat", "symbols": 3, "length": 2},
    }
    draw_rows(canvas := Canvas(30, 2, DARK), signal_rows(playing(MAZE, changes, steps=3), roomy=False))
    assert str(canvas).split() == ["cat", "says", "2-0", "2-0", "mouse", "hears", "·-·", "2-0"]


def test_a_belief_about_a_partners_state_is_shown():
    text = """
    agents.p = { count = 2, match = { pairs = 1 }, actions.show = [0, 1] }
    states.kind = { per = "p", values = ["meek", "bold"] }
    observations.p.belief = { about = "me.partner.kind", prior = [1, 3], likelihood = "1" }
    """
    player = Player(Progress(coordtui.load("it.toml", text=text).cells[0]))
    player.step()
    belief = player.history.beliefs["p"]
    assert dict(zip(belief.values, belief.of(player.run, 0), strict=True)) == {"meek": 0.25, "bold": 0.75}
