"""The latest change to a key wins, wherever it was made."""

from pathlib import Path

import pytest
from attrs import evolve

from coordtui.tui.app.live.overrides import latest
from coordtui.tui.app.live.request import Request


def edit(old, new):
    Path("walk.toml").write_text(Path("walk.toml").read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.parametrize(
    ("options", "old", "new", "left"),
    [
        ({"settings": {"size": 7, "prize": 3}}, "size = 5", "size = 9", ["prize=3"]),
        ({"settings": {"parameters.size": 7}}, "size = 5", "size = { value = 9 }", []),
        ({"settings": {"size": 7}}, "size = 5  # squares", "size = { value = 5 }", ["size=7"]),
        ({"settings": {"experiment.runs": 2, "experiment.seed": 1}}, "runs = 4", "runs = 5", ["seed=1"]),
        ({"settings": {"learner.use": "hysteretic", "learner.beta": 0.1}}, '"q"', '"sarsa"', []),
        ({"settings": {"prize": 3}}, "[conditions.alone]", "[conditions.alone]\nparameters.prize = 4", []),
        (
            {"settings": {"prize": 3}, "conditions": ("told",)},
            "[conditions.alone]",
            "[conditions.alone]\nparameters.prize = 4",
            ["prize=3", "only told"],
        ),
        ({"settings": {"prize": 3}}, "[metrics]", "[sweep]\nprize = [1, 2]\n[metrics]", []),
        ({"sweep": {"prize": [1, 2], "size": [3, 5]}}, "prize = 10", "prize = 4", ["sweep size=3,5"]),
        ({"conditions": ("alone",)}, "[conditions.alone]", "[conditions.solo]", []),
        ({"settings": {"size": 7}}, "size = 5", "size = = 9", ["size=7"]),
    ],
)
def test_an_edit_replaces_the_overrides_of_its_key_and_no_others(options, old, new, left):
    request = Request("walk.toml", **options)
    study = request.load()
    edit(old, new)
    assert latest(request, request, study).overrides == left


def test_the_later_of_a_setting_a_sweep_and_an_edit_wins():
    setting, sweep = Request("walk.toml", settings={"prize": 3}), Request("walk.toml", sweep={"prize": [1, 2]})
    both = evolve(setting, sweep=sweep.sweep)
    assert latest(both, setting, setting.load()) == sweep
    assert latest(both, sweep, study := sweep.load()) == setting
    edit("prize = 10", "prize = 4")
    assert latest(both, sweep, study) == setting


def test_the_header_shows_overrides_until_the_file_replaces_them_and_a_picture_can_be_saved(drive):
    @drive(settings={"size": 7, "prize": 3}, conditions=("alone",))
    async def _(user):
        await user.until("overrides: size=7 · prize=3 · only alone")
        edit("size = 5", "size = 9")
        await user.until("overrides: prize=3 · only alone")
        assert user.app.session.study.cells[0].scenario.parameters["size"] == 9
        await user.press("ctrl+p")
        user.app.screen.query_one("Input").value = "Save a picture"
        await user.until("as SVG")
        await user.press("enter")
        await user.until("File for the picture")
        await user.press("enter")
        assert "prize=3" in Path("coordtui.svg").read_text("utf-8")
