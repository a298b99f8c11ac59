"""A picture shows one moment, with the coordination in it: votes, pushes, codes and policies."""

import re
from itertools import pairwise

import pytest

import coordtui
from coordtui.engine.scenario import View
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.frame import Frame
from coordtui.tui.app.drawing.moment import draw_moment, picture_of
from coordtui.tui.app.drawing.palette import DARK
from coordtui.tui.app.drawing.world import draw_world, moment
from coordtui.tui.app.live.contrast import Contrast
from coordtui.tui.app.live.experiment import Progress
from coordtui.tui.app.live.player import Player

CORRIDOR = """
agents.walker = { actions.go = ["left", "right"], learner = { use = "fixed", action = "right" } }
states.x = { from = 0, to = 4, start = 0 }
states.coin = { values = [0, 1], start = 0 }
transition = { x = "x + 1", coin = "1 - coin", done = "next.x == 3" }
reward.all = "10 * coin"
[view]
rows = 2
cols = 5
marks.walker = { at = "(0, next.x, walker.go)", symbols = { left = "<", right = ">" } }
marks.coin = { at = "(1, coin)", symbol = "$" }
"""


def playing(scenario, changes=None, steps=2, text=None):
    player = Player(Progress(coordtui.load(scenario, text=text, set=changes).cells[0]))
    for _ in range(steps):
        player.step()
    assert not player.error
    return player


def drawn(player, width=60, height=30):
    draw_world(canvas := Canvas(width, height, DARK), player)
    return canvas


def squares(player):
    """The corridor's two rows, with one character for each square."""
    return [line[::2] for line in str(drawn(player, 10, 2)).split("\n")]


def fixed(agent, **action):
    return {f"agents.{agent}.learner": {"use": "fixed", "action": action}}


def test_an_action_is_drawn_where_it_was_chosen_and_its_result_is_marked():
    player = playing("it.toml", text=CORRIDOR, steps=1)
    frames = [squares(player)]
    for _ in range(4):
        world = player.run.world.bytes.copy()
        drawn(player)
        assert (player.run.world.bytes == world).all()
        player.step()
        frames.append(squares(player))
    assert frames == [["●", "$"], [">◌", "$"], [" >◌", " $"], ["  >◌", "$"], ["●", "$"]]


def test_a_trials_start_shows_nothing_of_the_trial_before():
    player = playing("it.toml", {"transition.done": "next.x == 2"}, text=CORRIDOR, steps=4)
    assert (player.run.trial, squares(player)) == (1, ["●", "$"])  # the last step was chosen with the coin at 1


def test_the_end_of_a_trial_can_be_drawn_too():
    player = playing("it.toml", text=CORRIDOR, steps=4)
    text = str(picture_of(player.history, player.run, (40, 12), DARK, after=True))
    assert "after step 2" in text
    assert "return 10 in 3 steps" in text
    assert ">" not in text.replace("<> walker", "")


def test_an_array_is_drawn_as_the_members_saw_it():
    changes = {
        "states.food": {"shape": [2, 5], "values": [0, 1], "start": "[[0] * 5, [0, 0, 0, 0, 1]]"},
        "transition.food.set": "(1, 4, 0)",
        "view.marks.food": {"grid": "food", "symbol": "o"},
    }
    assert [squares(playing("it.toml", changes, steps, CORRIDOR))[1] for steps in (2, 3)] == ["$   o", " $"]


def test_in_the_timeline_each_reward_follows_from_its_own_column():
    changes = {"learner": {"use": "fixed", "action": "left"}, "view": False}
    lines = [
        line.split() for line in str(drawn(playing("dec-tiger", changes, 16), 110, 44)).replace("│", " ").split("\n")
    ]
    tigers = next(line[1:] for line in lines if line[:1] == ["tiger"])
    rewards = next(line[2:] for line in lines if line[:2] == ["→", "reward"])
    assert set(zip(tigers, rewards, strict=True)) == {("left", "-50"), ("right", "20")}


def test_the_bright_arrows_are_the_voters_around_the_object():
    player = playing("smart-surface", {"size": 7, "learner": {"use": "fixed", "action": "down"}})
    canvas = drawn(player, 14, 7)
    rows = [[ink[2] for text, ink in canvas.runs(y) for char in text if char == "↓"] for y in range(7)]
    bright = ["".join(".#"[bold] for bold in row) for row in rows]
    assert bright == [".#####.", ".#####.", "..###..", *["......."] * 4]
    assert [line.count("◌") for line in str(canvas).split("\n")][:4] == [0, 0, 3, 0]
    assert "13 of 49 vote → down" in str(drawn(player))


def test_a_move_that_is_still_to_come_is_not_taken_from_the_last_trial():
    grids = [str(drawn(playing("lewis", steps=steps))).partition("★ state")[0] for steps in (5, 6)]
    assert ["●" in grid for grid in grids] == [False, True]


def test_a_heat_map_has_a_scale_in_place_of_the_key():
    player = playing("it.toml", text=CORRIDOR, steps=1)
    assert "$ coin" in str(drawn(player))
    player.history.count("visits of walker")
    player.step()
    player.step()
    assert "50% of 2 steps" in str(drawn(player))
    assert "$ coin" not in str(drawn(player))


def test_pushers_are_drawn_with_their_forces_and_the_sound():
    changes = fixed("leader", force=2.0, angle=135, sound=1) | fixed("follower", force=1.0, angle=90)
    changes["observations.follower.sound"] = {"speaker": "leader", "symbols": 2}
    lines = str(drawn(playing("block-pushing", changes), 42, 21)).split("\n")
    places = {char: (x // 2, 20 - y) for y, line in enumerate(lines) for x, char in enumerate(line)}
    assert [places[char] for char in "L↖F↑"] == [(9, 0), (5, 4), (11, 0), (11, 3)]
    assert re.search("♪1.L", lines[-1])


def test_a_code_is_read_from_what_the_members_do():
    changes = fixed("sender", sound="[2, 0, 0][goal]") | fixed("receiver", guess="[1, 1, 0][me.heard]")
    text = str(drawn(playing("lewis", changes), 42, 20))
    found = re.findall(r"(\d) ━+▶ +♪(\d) +━+▶ (\d) +(\d)", text)
    assert found == [("0", "2", "0", "1"), ("1", "0", "1", "1"), ("2", "0", "1", "0")]
    assert re.search("state +signal +act", text)


def test_a_small_policy_is_a_tree():
    opens = "'listen' if step < 1 or me.growl == 'left' else 'left'"
    text = str(drawn(playing("dec-tiger", fixed("agent", move=opens) | {"horizon": 2}), 60, 20))
    tree = [line[:30].strip() for line in text.split("\n")[-3:]]
    assert tree == ["listen", "├ left → listen", "└ right → left"]


@pytest.mark.parametrize(("view", "size"), [(View(11, 11), (42, 20)), (View(14, 14), (86, 44)), (View(3, 3), (86, 44))])
def test_a_grid_fills_most_of_its_panel(view, size):
    assert 0.8 * size[1] < Frame.fitting(view, *size).height <= size[1]


@pytest.mark.parametrize("height", [18, 28])
@pytest.mark.parametrize(("scenario", "symbols"), [("smart-surface", "[←→↑↓·] +[←→↑↓·]"), ("norms", r"\b[lr] +[lr]\b")])
def test_a_symbol_in_every_square_is_evenly_spaced(scenario, symbols, height):
    lines = str(drawn(playing(scenario), 60, height)).split("\n")
    rows = [y for y, line in enumerate(lines) if re.search(symbols, line)]
    assert len({below - above for above, below in pairwise(rows)}) == 1


def test_a_mark_with_a_trail_is_seen_to_leave_the_grid():
    player = playing("it.toml", {"view.cols": 3, "view.marks.walker.trail": True}, steps=4, text=CORRIDOR)
    draw_moment(canvas := Canvas(6, 2, DARK), player.history, player.run, after=True)
    assert str(canvas).split("\n")[0] == "• • →"


def test_a_reward_is_whole_or_left_out():
    player = playing("it.toml", {"reward.all": 46.7}, text=CORRIDOR)
    shown = {reward for width in range(10, 30) for reward in re.findall("→.*", str(drawn(player, width, 5)))}
    assert {reward.split()[-1] for reward in shown} == {"46.7"}


def test_labels_run_on_over_empty_ones_and_numbers_line_up():
    labels = {"view.col_labels": ["the start", "", "", "end"], "view.row_labels": "[1.5, 1.25]"}
    text = str(drawn(playing("it.toml", labels, text=CORRIDOR), 25, 3))
    assert re.fullmatch(r" +the start +end\n1\.50.*\n1\.25.*", text)


def test_the_last_trial_stays_once_the_experiment_is_done(session):
    made = session(settings={"experiment.trials": 2})
    made.paused = False
    for _ in range(100):
        made.tick(0.1)
    assert re.fullmatch(r"run 0 · trial 1 · after step \d · the last", moment(made.player, 60))
    made.step()
    assert made.player.run.number == 1


def test_untrained_and_trained_play_the_same_trials():
    learner = {"use": "q", "epsilon": 0.2, "reset": "trial == 400"}  # which must not undo the training
    progress = Progress(coordtui.load("lewis", trials=400, set={"n": 2, "learner": learner}).cells[0])
    contrast = Contrast(progress, progress, 0)
    while not (contrast.sides or contrast.error):
        contrast.train(1)
    untrained, trained = contrast.sides
    for _ in range(49):
        contrast.step()
        assert untrained.run.evaluate("goal") == trained.run.evaluate("goal")
    assert (trained.trained_for, trained.returns) == (400, [1] * 25)
    assert 0.2 < untrained.mean_return < 0.8


def test_one_key_shows_untrained_beside_trained(drive):
    @drive()
    async def _(user):
        await user.at()
        await user.press("u")
        await user.until("after 30 trials")
        assert "untrained" in user.screen
        await user.press("c")
        await user.until("greedy code after 30 trials")
        await user.press("u")
        await user.until("✓ done")


def test_a_code_of_arrays_and_long_messages_has_each_listeners_act():
    text = """
    agents.sender.acts = "step == 0"
    agents.sender.learner = { use = "fixed", action = { sound_0 = "thing[1]", sound_1 = "thing[0]" } }
    agents.namer.count = 2
    agents.namer.acts = "step == 1"
    agents.namer.actions.name = [0, 1]
    agents.namer.learner = { use = "fixed", action = "thing[me.index]" }
    states.thing = { shape = [2], values = [0, 1] }
    observations = { sender.states = ["thing"], namer.sound = { speaker = "sender", length = 2 } }
    transition.done = "step == 1"
    """
    found = re.findall(r"(\d \d) ━+▶ +♪(\S+) +━+▶ (\d \d)", str(drawn(playing("it.toml", text=text))))
    assert found == [("0 0", "0-0", "0 0"), ("0 1", "1-0", "0 1"), ("1 0", "0-1", "1 0"), ("1 1", "1-1", "1 1")]
