from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from coordtui.engine import before_trial, load, replay
from coordtui.tui.app.animation import filming
from coordtui.tui.app.animation.gif import Panel, Still, encode
from coordtui.tui.app.animation.glyphs import FULL, glyph
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.palette import DARK
from coordtui.tui.cli import main

COUNT = """\
[agents.clock]
actions.go = ["tick"]
[states]
x = { from = 0, to = 1, start = 0 }
[transition]
x = "1 - x"
done = "step == 20"
[reward]
all = "step"
[experiment]
trials = 6
max_steps = 30
[view]
rows = 1
cols = 2
marks.hand = { at = "(0, next.x)" }
"""
WALK = ["replay", "walk.toml", "--condition", "alone", "--plain"]


def film(scenario, trial, run=0, time_lapse=None, **options):
    [cell] = load(scenario, **options).cells
    return filming.film(before_trial(cell, run, trial, plain=True), DARK, time_lapse)


def frames(file):
    with Image.open(file) as gif:
        return [(np.asarray(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(gif)]


def test_a_film_has_the_steps_that_replay_prints():
    steps = replay("walk.toml", 2, 1, conditions=["alone"], plain=True).steps
    shots = film("walk.toml", 1, run=2, time_lapse=False, conditions=["alone"]).shots
    assert [shot.step for shot in shots] == [*(f"step {s.number}" for s in steps), f"after step {len(steps) - 1}"]
    assert [float(shot.reward.split()[1]) for shot in shots[:-1]] == [s.rewards["all"] for s in steps]


def test_a_long_trial_is_thinned_evenly_and_keeps_its_end(monkeypatch):
    monkeypatch.setattr(filming, "MOST_FRAMES", 6)
    Path("count.toml").write_text(COUNT)
    made = film("count.toml", 0)
    assert [shot.step for shot in made.shots] == ["step 0", "step 8", "step 16", "step 20", "after step 20"]
    assert made.shots[-1].reward == "reward 20 · return 210"
    assert made.about == "trial 0 in 21 steps, of which 1 in 8 is shown"


def test_a_time_lapse_of_long_trials_keeps_to_the_limit(monkeypatch):
    monkeypatch.setattr(filming, "MOST_FRAMES", 15)
    Path("count.toml").write_text(COUNT)
    shots = film("count.toml", -1, time_lapse=True).shots
    assert len(shots) <= 15
    assert (shots[0].trial, shots[-1].trial, shots[-1].step) == (0, 5, "after step 20")


@pytest.mark.parametrize(("trial", "last"), [(0, 19), (30, 30)])
def test_a_game_of_one_step_becomes_a_time_lapse(trial, last):
    shots = film("game.toml", trial, run=1).shots
    assert [shot.trial for shot in shots] == list(range(last + 1))
    assert shots[-1].reward == f"reward {replay('game.toml', 1, last, plain=True).earned:g}"


def test_squares_are_crisp_and_keep_their_colour_among_more_than_a_gif_can_hold():
    stills = []
    for red in (0, 128, 255):
        canvas = Canvas(200, 2, DARK)
        canvas.put(0, 0, "▀", "#ff0000", "#0000ff")
        for x in range(200):
            canvas.put(x, 1, " ", paper=f"#{red:02x}{x:02x}40")
        stills.append(Still([Panel(canvas, 4)], 0.1))
    shown = [pixels for pixels, _ in frames(BytesIO(encode(stills)))]
    for red, pixels in zip((0, 128, 255), shown, strict=True):
        assert (pixels[:8] == shown[0][:8]).all()
        assert (pixels[:4, :4] == (255, 0, 0)).all() and (pixels[4:8, :4] == (0, 0, 255)).all()
        assert np.abs(pixels[12, ::4] - np.array([(red, x, 64) for x in range(200)])).max() <= 8


def test_lines_reach_their_neighbours_and_braille_has_its_dots():
    corner = glyph("╭", False, 14) == FULL
    assert [edge.any() for edge in (corner[0], corner[:, 0], corner[-1], corner[:, -1])] == [False, False, True, True]
    assert (corner[:, -1] == (glyph("─", False, 14)[:, 0] == FULL)).all()
    dots = glyph("⢁", False, 14).reshape(4, 7, 2, 7).any(axis=(1, 3))
    assert np.argwhere(dots).tolist() == [[0, 0], [3, 1]]


def test_the_symbols_of_the_app_are_not_boxes():
    symbols = "→↗↑↖←↙↓↘◌♪★●■▦◆▸◂▶▷≈╌╸…漢"
    assert len({glyph(char, True, 14).tobytes() for char in symbols}) == len(symbols)
    assert glyph("漢", False, 14).shape == (28, 28)


def test_a_folder_gives_the_same_gif_as_its_scenario():
    assert main(["run", "walk.toml", "--plain", "--out", "kept"]) == 0
    options = ["--run", "1", "--trial", "0", "--no-time-lapse", "--theme", "dark", "--gif"]
    assert main([*WALK, *options, "a.gif"]) == main(["replay", "kept", *WALK[2:], *options, "b.gif"]) == 0
    assert Path("a.gif").read_bytes() == Path("b.gif").read_bytes()
    (first, brief), *_, (_, pause) = frames("a.gif")
    assert first[0, 0].tolist() == [0x12, 0x16, 0x1F]
    assert pause == 2500 > brief


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--gif", "nowhere/a.gif"], "there is no folder nowhere"),
        (["--gif", "."], "is a folder"),
        (["--gif", "game.toml"], "is not a .gif file"),
        (["--gif", "a.mp4"], "end in .gif"),
        (["--gif", "a.gif", "--trial", "30"], "there is no trial 30"),
        (["--theme", "dark"], "Add --gif"),
    ],
)
def test_bad_options_write_nothing(options, words, folder, capsys):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main([*WALK, *options]) == 2
    assert words in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_app_exports_the_trial_on_screen_and_replaces_nothing(drive):
    Path("a.gif").write_text("mine")

    @drive("crowd.toml")
    async def _(user):
        await user.at(run=1, trial=3)
        await user.press("G")
        await user.until("crowd-trial-3.gif")
        await user.press("a", "enter")
        await user.until("a.gif exists")
        await user.press("b", "enter")
        await user.until(Path("ab.gif").exists)

    assert main(["replay", "crowd.toml", "--run=1", "--trial=3", "--plain", "--theme=dark", "--gif=c.gif"]) == 0
    assert Path("ab.gif").read_bytes() == Path("c.gif").read_bytes()
    assert Path("a.gif").read_text() == "mine"
