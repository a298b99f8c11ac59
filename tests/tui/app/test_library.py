"""The library: its course, the user's folders, and Recent."""

from pathlib import Path

import pytest
from textual.events import Key

import coordtui
from coordtui.engine.scenario import built_in
from coordtui.tui.app.live import library, searching
from coordtui.tui.app.live.comparison import work_out
from coordtui.tui.app.live.library import folds_around, rows, sections
from coordtui.tui.app.live.pairing import paired
from coordtui.tui.app.live.preferences import Preferences
from coordtui.tui.app.live.recent import recent


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def names(entries):
    return [entry.name or entry.label for entry in entries]


def test_scenarios_fall_into_families_and_topics_by_what_they_state():
    write("long.toml", 'extends = "walk.toml"')
    write("longer.toml", 'extends = "long.toml"')
    write("week1/first.toml", 'extends = "climbing"\nlibrary = { topic = "Week 1", start_here = 1 }')
    write("week1/second.toml", 'extends = "first.toml"')
    write("copy.toml", built_in()["lewis"].read_text("utf-8").encode("ascii", "ignore").decode())
    write("tool.toml", "[project]")
    write(".hidden/game.toml", 'extends = "climbing"')
    coordtui.run("game.toml", out="game-quick/results/main", plain=True)
    every = sections(Path())
    found = {heading.key: heading.inside for heading in every}
    assert names(found["Start here"])[:4] == ["week1/first.toml", "climbing", "lewis", "block-pushing"]
    *_, walk, replication, week = own = found["In this folder"]
    assert names(own) == ["copy.toml", "crowd.toml", "game.toml", "walk.toml", "game-quick/", "week1/"]
    assert names(walk.inside) == ["long.toml", "longer.toml"]
    assert names(replication.inside) == ["game-quick/results/main"]
    assert names(week.inside[0].inside) == ["week1/second.toml"] and names(found["Week 1"]) == ["week1/first.toml"]
    assert {"penalty", "climbing-fully-stochastic"} <= set(names(found["Games of coordination"][0].inside))
    assert set(built_in()) <= {entry.name for heading in every for entry in heading.and_inside()}
    assert folds_around(week.inside[0].inside[0].key, every) == [week.key, week.inside[0].key]
    assert "penalty" not in names(row.entry for row in rows(every, ()))
    assert names(row.entry for row in rows(every, (), "PUNISHED penalty")) == ["Games of coordination", "penalty"]


def test_the_search_of_subfolders_is_bounded_and_says_so(monkeypatch):
    monkeypatch.setattr(searching, "SECONDS", 1000)
    for name in ("a/x.toml", "a/b/x.toml", "c/x.toml"):
        write(name, 'extends = "climbing"')
    Path("a/loop").symlink_to(Path.cwd())
    assert len((whole := searching.search(Path())).scenarios) == 6 and whole.is_complete
    monkeypatch.setattr(searching, "MOST_FOLDERS", 3)
    near = searching.search(Path())
    assert set(whole.scenarios) - set(near.scenarios) == {Path("a/b/x.toml")} and not near.is_complete


def test_two_experiments_are_compared_cell_by_cell_and_run_by_run(session):
    for pay in (1, 3):
        session(settings={"reward.all": pay, "experiment.max_steps": 1})
    new, old = sections(Path())[1].inside
    differences = work_out(paired(old, new), "return").differences
    assert [(each.first, each.second, each.mean) for each in differences] == [
        ("B (reward.all=3) of=alone", "A (reward.all=1) of=alone", 2),
        ("B (reward.all=3) of=told", "A (reward.all=1) of=told", 2),
    ]


@pytest.mark.parametrize("text", ["", "[]", '{"theme": 3}'])
def test_damaged_preferences_are_ignored(text, data):
    (data / "preferences.json").write_text(text)
    assert Preferences.read() == Preferences()


def test_an_experiment_is_found_resumed_compared_and_deleted_after_a_restart(drive, session, monkeypatch):
    monkeypatch.setattr(library, "shipped", list)
    session("game.toml", settings={"learner.alpha": 0.5})

    @drive("")
    async def _(user):
        await user.until("RECENT")
        await user.press("t", "slash", "w", "a")
        await user.until("Walk [b]home[/b]")
        await user.press("enter")
        await user.until("✓ done")
        await user.press("escape", "escape")
        await user.until(lambda: user.screen.count("today") == 2)
        await user.press("w")
        await user.until("✓ done")

    @drive("")
    async def _(user):
        await user.until("learner.alpha=0.5")
        assert not user.app.current_theme.dark and user.app.library.entry.name == "walk.toml"
        await user.press("up", "up", "up", "c", "up", "c")
        await user.until("A (learner.alpha=0.5)")
        await user.press("escape", "enter")
        await user.until("8 from before")
        await user.press("escape", "d")
        await user.until("cannot be undone")
        await user.press("y")
        await user.until(lambda: [note.title for note in recent()] == ["Meeting"])


def test_keys_typed_in_one_burst_take_effect_in_order(drive, monkeypatch):
    monkeypatch.setattr(library, "shipped", list)

    def type_at_once(app, *keys):
        for key in keys:
            app.post_message(Key(key, key if len(key) == 1 else None))

    @drive("")
    async def _(user):
        await user.until("walk.toml")
        type_at_once(user.app, "slash", *"nerd", "ctrl+u", *"meex", "backspace", "t", "enter")
        await user.until("✓ done")
        assert (user.app.library.query_box.value, user.app.session.study.title) == ("meet", "Meeting")
        await user.press("g")
        await user.until("╭─ Go to")
        dialog = user.app.screen
        type_at_once(user.app, "ctrl+u", "2", "tab", "3", "7")
        await user.until(lambda: (dialog.run_number.value, dialog.trial.value) == ("2", "37"))
