"""What a newcomer must be able to read off the screen."""

from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event

import pytest
from attrs import evolve
from rich.console import Console

import coordtui
from coordtui.engine import ScenarioError
from coordtui.plugins.storage.writing import Writer
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.game import draw_game
from coordtui.tui.app.drawing.palette import DARK
from coordtui.tui.app.drawing.preview import preview
from coordtui.tui.app.live import policies
from coordtui.tui.app.live.comparison import reading, work_out
from coordtui.tui.app.live.exports import TABLES, Exports, count_rows
from coordtui.tui.app.live.findings import Findings
from coordtui.tui.app.live.form import Form
from coordtui.tui.app.live.library import rows, sections
from coordtui.tui.app.live.overrides import against_conditions
from coordtui.tui.app.live.recent import Note, recent
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.live.storing import wait_until_stored


def test_members_that_are_paid_apart_each_show_their_own_reward(session):
    made = session("game.toml", settings={"reward": {"all": False, "first": "7", "second": "2"}})
    for _ in range(4):
        made.step()
    canvas = Canvas(42, 18, DARK)
    draw_game(canvas, made.player.cell.scenario, made.player.history.steps)
    lines = [" ".join("".join(text for text, _ in canvas.runs(y)).split()) for y in range(18)]
    assert any("7, 2" in line for line in lines)
    assert any(line.startswith("→ first earns 7") for line in lines)
    assert any(line.startswith("→ second earns 2") for line in lines)
    assert not any("4.5" in line for line in lines)


def test_looking_at_a_finished_experiment_keeps_its_date_and_adding_runs_does_not(session, data):
    def date_after_running(runs):
        session("game.toml", settings={"experiment.runs": runs}).experiment.stop()
        wait_until_stored()
        return recent()[0].when

    date_after_running(2)
    evolve(recent()[0], time=1_000_000_000).write(data)
    assert date_after_running(2).endswith("Sep 2001")
    assert date_after_running(3).startswith("today")


def test_overrides_are_brief_on_the_screen():
    settings = {
        "observations.walker.sound": {"speaker": "guide", "symbols": 2, "start": 0},
        "observations.guide.goal": False,
        "reward.all": "prize if next.x == goal else -2",
        "experiment.runs": 5,
    }
    summary = Request("walk.toml", ("alone",), settings).summary
    assert summary == "walker sound on · guide goal off · reward.all changed · runs=5 · only alone"


def test_a_narrow_preview_breaks_no_name():
    console = Console(width=44)
    with console.capture() as printed:
        console.print(preview(coordtui.load("block-pushing"), DARK))
    assert {"belief_bin_1,", "communication"} <= set(printed.get().split())


@pytest.mark.parametrize(("runs", "ending"), [(6, "and the difference is clear."), (3, "too few to be sure.")])
def test_a_difference_is_put_into_words(runs, ending):
    options = {"set": {"experiment.runs": runs, "experiment.trials": 2}, "sweep": {"reward.all": [1, 4]}}
    results = coordtui.run("game.toml", plain=True, **options)
    (difference,) = work_out(Findings("game", results, {}), "return").differences
    cells = {cell.label: cell for cell in results.cells}
    words = reading(difference, cells[difference.first], cells[difference.second], results.metadata.metric("return"))
    assert words.startswith('"reward.all=4" is better than "reward.all=1" on return by 3, ')
    assert words.endswith(ending)


def test_a_misspelt_heading_is_marked_on_its_own_line():
    text = Path("game.toml").read_text("utf-8").replace("[reward]", "[rewrad]")
    with pytest.raises(ScenarioError) as caught:
        coordtui.load("game.toml", text=text)
    assert (caught.value.line, caught.value.column) == (8, 2)


def test_a_code_that_the_grid_has_no_room_for_is_shown_beside_it_and_a_change_is_compared(drive, monkeypatch):
    monkeypatch.setattr(policies, "MOST_SECONDS", 0)  # as if the garbage collector had paused it
    writable, keep = Event(), Writer.keep
    monkeypatch.setattr(Writer, "keep", lambda *given: writable.wait(60) and keep(*given))  # a slow disk

    @drive(settings={"view.rows": 30, "experiment.runs": 2, "experiment.trials": 4}, conditions=("told",))
    async def _(user):
        await user.at(trial=3)
        await user.until("╭─ code after")
        before = user.app.session
        user.app.rerun(evolve(before.request, settings=before.request.settings | {"prize": 3}), user.app.page.complain)
        await user.until(lambda: user.app.session is not before and user.app.session.experiment.finished)
        await user.press("b")
        writable.set()
        await user.until("B (prize=3)")


def test_a_field_is_swept_by_its_label():
    parameters = '[parameters]\nprize = { value = 1, label = "Big prize" }\ngamma = 1'
    Path("own.toml").write_text(f'extends = "walk.toml"\n{parameters}\n[reward]\nall = "prize * gamma"')
    request = Request("own.toml")
    study = request.load()
    form = Form(request, study, study.cells[0])
    fields = {field: (field.text, None) for field in [*form.parameters(), *form.settings("q")]}
    asked = form.filled(fields, "q", False, "big prize=1,2; alpha=0,1; gamma=3,4; use=q,sarsa")
    assert asked.sweep == {"prize": [1, 2], "learner.alpha": [0, 1], "gamma": [3, 4], "learner.use": ["q", "sarsa"]}


def test_a_change_to_what_sets_conditions_apart_is_named_and_recent_is_brief():
    request = Request("walk.toml", ("alone",), {"observations.walker.sound": {"speaker": "guide"}, "prize": 3})
    assert against_conditions(request, request.load()) == "walker sound on"
    note = Note("folder", "Walk", 0, settings=['observations.walker.sound={speaker = "guide"}'])
    assert note.changes == "walker sound on"


def test_a_scenario_is_found_by_what_its_conditions_say():
    Path("own.toml").write_text('extends = "game.toml"\n[conditions.a]\ndescription = "They drink absinthe."')
    assert [row.entry.name for row in rows(sections(Path()), (), "absinthe")] == ["", "own.toml"]


def test_the_table_gives_the_gap_to_the_optimum():
    fixed = {"learner.use": "fixed", "reward.all": "3 if first.pick == 'rum' else 1"}
    results = coordtui.run("game.toml", plain=True, set=fixed | {"learner.action": "'tea'"})
    assert work_out(Findings("game", results, {}), "return").meaning[-1].endswith("is 3, so the gap is 2.")


def test_stored_results_open_on_the_metric_that_says_who_leads():
    metrics = {"metrics.always.last": "1", "metrics.met": {"last": "first.pick == second.pick", "better": "higher"}}
    coordtui.run("game.toml", plain=True, out="out", set=metrics | {"learner.epsilon": 1})
    assert Findings.stored("out").metrics[0] == "met"


def test_the_rows_of_an_export_are_known_beforehand_and_one_that_is_called_off_leaves_nothing(folder):
    results, exports = coordtui.run("game.toml", plain=True), Exports()
    for table in TABLES:
        written = exports.write_data(results, table, Path(f"{table}.csv"))
        assert count_rows(results, table) == len(written.read_text().splitlines()) - 1
    before = set(folder.iterdir())
    exports.call_off(0)
    with pytest.raises(CancelledError):
        exports.write_data(results, "curves", Path("late.csv"))
    assert set(folder.iterdir()) == before


def test_the_library_stops_what_still_runs_and_quitting_asks_about_an_export(drive):
    @drive("game.toml", settings={"experiment.runs": 100_000})
    async def _(user):
        await user.until("Meeting  ▶")
        experiment = user.app.session.experiment
        await user.press("escape")
        await user.until("still running: Meeting")
        await user.press("x")
        await user.until("agents that learn to coordinate")
        assert not experiment.running
        user.app.exports.start("slow.gif", (written := Event()).wait)
        await user.press("q")
        await user.until("Still writing slow.gif")
        written.set()


def test_the_form_has_no_learner_if_nobody_acts(drive):
    @drive("naming-game", settings={"n": 4, "experiment.runs": 1, "experiment.trials": 2}, conditions=("mixed",))
    async def _(user):
        await user.until("✓ done")
        await user.press("f")
        await user.until("$ coordtui run")
        assert "learner" not in user.screen
        assert user.app.screen.asked == user.app.session.request
