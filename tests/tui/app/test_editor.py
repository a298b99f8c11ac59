from pathlib import Path

from textual.events import Key, Paste

from coordtui.tui.app.live.failed_runs import FailedRuns
from coordtui.tui.app.live.request import Request


def break_game():
    """Makes line 9 divide by zero in trial 5, which no check can see."""
    Path("game.toml").write_text(Path("game.toml").read_text().replace('"3 if', '"3 / (5 - trial) if'))
    return Path("game.toml").read_text()


def test_the_error_of_a_run_stays_at_its_line_until_the_text_changes(drive):
    break_game()

    @drive("game.toml")
    async def _(user):
        await user.until(lambda: user.app.session and user.app.session.error)
        user.app.stop()
        user.app.session = None  # the error outlasts it
        user.app.edit(Request("game.toml", plain=True))
        await user.until("The run failed: line 9:")
        assert "9✖" in user.screen and "No errors" not in user.screen
        await user.press("ctrl+g", "end", "space")
        assert user.app.screen.source.cursor_location[0] == 8
        await user.until("No errors")
        assert "9✖" not in user.screen
        await user.press("backspace")
        await user.until("9✖")


def test_a_failed_run_marks_the_file_that_has_the_rule_for_as_long_as_none_changes(session):
    parent, child = break_game(), 'extends = "game.toml"\n'
    Path("child.toml").write_text(child)
    failed, runs = session("child.toml", settings={"experiment.runs": 2}), FailedRuns()
    runs.note(failed.request, failed.study, failed.error)
    assert runs.mistake_in(Path("game.toml").absolute(), parent.replace("\n", "\r\n")).line == 9
    in_child = runs.mistake_in(Path("child.toml"), child)
    assert in_child.line == 0 and in_child.message.startswith("The run with runs=2 failed: game.toml:9:")
    assert runs.mistake_in(Path("walk.toml"), Path("walk.toml").read_text()) is None
    Path("game.toml").write_text(parent.replace("5 - trial", "1"))
    assert runs.mistake_in(Path("child.toml"), child) is None


def test_n_writes_the_chosen_template_under_a_free_name_and_opens_it(drive):
    before = Path("game.toml").read_text()

    @drive("")
    async def _(user):
        await user.press("n")
        await user.until("my-matrix.toml")
        await user.press(*"game", "down", "enter")
        await user.until("game.toml already exists")
        await user.press("2", "enter")
        await user.until("No errors. 2 cells")
        assert 'title = "Signals"' in Path("game2.toml").read_text()
        assert Path("game.toml").read_text() == before


def test_only_tab_takes_a_completion_and_the_reference_opens_at_the_cursor(drive):
    @drive("")
    async def _(user):
        user.app.edit(Request("game.toml"))
        await user.until("No errors")
        source = user.app.screen.source
        source.move_cursor(source.document.end)
        await user.press("s")
        await user.until("Decides every random draw")
        await user.press("ctrl+n", "tab", "enter")
        for keys in (["enter"], ["right", "enter"], ["x", "enter"]):
            await user.press("m")
            await user.until(lambda: source.suggestion == "ax_steps")
            await user.press(*keys)
        user.app.post_message(Paste("re\tse"))
        await user.until(lambda: source.text.endswith("se"))
        await user.press("tab")
        assert source.text.rstrip(" ").endswith("trials = 40\nstart_from\nm\nm\nmx\nre\tse")
        for key, character in (("a", "a"), ("backspace", None), ("b", "b")):  # all at once, as over a slow line
            user.app.post_message(Key(key, character))
        await user.until(lambda: source.text.endswith(" b"))
        await user.press("ctrl+l")
        await user.until("independent repeats")
        await user.press("escape")
        user.app.screen.discard_edits()
