"""Each screen, driven by keys and the mouse."""

import csv
from pathlib import Path

import pytest

import coordtui
from coordtui.engine import registry
from coordtui.engine.evidence.claims import verdicts
from coordtui.tui.app.live import library
from coordtui.tui.app.live.experiment import LiveExperiment
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.workbench import Workbench


def edited(name, old, new):
    Path(name).write_text(Path(name).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def test_watching_changes_no_number(drive):
    @drive(size=(160, 48))
    async def _(user):
        await user.until("runs")
        await user.press("plus", "plus", "plus", "c", "h", "m", "y", "s")
        await user.at(1, 12, steps=2)
        for text in ("told 2/2 · visits of walker", "alone 1/2", "run 1 · trial 12 · step 1", "walker hears", "belief"):
            await user.until(text)
        assert user.app.session.experiment.results().digest == coordtui.run("walk.toml", plain=True).digest
        await user.press("g", "9", "enter")
        await user.until("no such run")
        await user.press("backspace", "3", "tab", "7", "enter")
        await user.until("run 3 · trial 7")
        await user.press("dollar_sign")
        await user.until("coordtui replay walk.toml --condition told --run 3")


def test_a_click_inspects_a_member_and_the_arrows_play_it(drive):
    @drive("crowd.toml")
    async def _(user):
        await user.at()
        await user.until("vote: move")
        await user.pilot.click("#world0", (36, 3))
        await user.until("cell[0, 2] observes")
        await user.press("down", "left", "n")
        await user.until("cell[1, 1] observes")
        await user.until("target  reward")
        await user.press("p")
        await user.until("You are cell[1, 1]")
        await user.press("up")
        await user.until("0 → up")


def test_a_digit_plays_the_action_of_that_name(drive):
    edited("game.toml", '["tea", "rum"]', "[0, 1, 2]")

    @drive("game.toml")
    async def _(user):
        await user.at()
        await user.press("i", "p", "1")
        await user.until("0: nothing → 1")
        await user.press("0")
        await user.until("0: nothing → 0")


def test_the_chart_says_which_scale_is_log_and_whose_the_optimum_is(drive):
    @drive(
        "game.toml", settings={"reward.all": "1 + 2 * (first.pick == second.pick)"}, sweep={"learner.alpha": [0.1, 1]}
    )
    async def _(user):
        await user.at()
        await user.until("optimum 3 for ●")
        await user.press("c", "y")
        await user.until("optimum 3 for ▲")
        await user.until("return ↑ better · log")


def test_a_rule_that_fails_stops_every_screen(drive):
    @drive("game.toml", settings={"reward.all": "1 / trial"})
    async def _(user):
        await user.until(lambda: "✖ stopped" in user.screen and "▶" not in user.screen)
        await user.press("r")
        await user.until("✖ stopped at 0 of 3 runs")


def test_the_form_runs_again_and_keeps_the_old_curve(drive):
    @drive(conditions=("alone",))
    async def _(user):
        await user.at()
        await user.press("f")
        await user.until("prize")
        await user.press("o", "o", "enter")
        await user.until("✖")
        await user.press("ctrl+u", "7")
        user.app.screen.learner.focus()
        await user.until(lambda: "? help" in user.screen and "f1 help" not in user.screen)
        await user.press("enter", "h", "y", "enter", "tab")
        await user.until("beta")
        await user.press("enter")
        await user.until("○ size=5 use=q")
        await user.until("✓ done")
        changes = {"size": 7, "learner.use": "hysteretic"}
        expected = coordtui.run("walk.toml", conditions=["alone"], set=changes, plain=True)
        assert user.app.session.experiment.results().digest == expected.digest


def test_a_choice_made_in_the_form_is_put_in_the_file(drive):
    declared = 'parameters.pay = { value = "flat", choices = ["flat", "steep"] }'
    Path("paying.toml").write_text(f'extends = "game.toml"\n{declared}\nmetrics.steep.last = "pay == \'steep\'"\n')

    @drive("paying.toml")
    async def _(user):
        await user.at()
        await user.press("f")
        await user.until("flat")
        user.app.screen.query("FieldRow Select").first().focus()
        await user.press("enter", "down", "enter")
        await user.until("--set pay=steep")
        await user.press("ctrl+s")
        await user.until("✓ No errors")
        await user.press("ctrl+s")
        await user.until(lambda: declared.replace('= "flat"', '= "steep"') in Path("paying.toml").read_text())


def test_a_wrong_file_opens_in_the_editor_and_quitting_asks_only_about_edits(drive):
    edited("game.toml", "3 if first.pick", "3 if fxirst.pick")

    @drive("game.toml")
    async def _(user):
        await user.until('line 9:13: [reward] all: unknown name "fxirst"')
        await user.until("9✖")
        await user.press("ctrl+g", "right", "delete")
        await user.until("✓ No errors")
        await user.press("ctrl+q")
        await user.until("lose the edits")
        await user.press("n", "ctrl+r")
        await user.until("✓ done")
        assert "3 if first.pick" in Path("game.toml").read_text()
        await user.press("q")
        assert user.app.return_code == 0


def test_an_outside_change_is_offered_a_new_name_and_is_run_again(drive):
    @drive("game.toml")
    async def _(user):
        await user.at()
        edited("game.toml", "3 if", "3 iff")
        await user.until("The file has changed, but")
        edited("game.toml", "3 iff", "40 if")
        await user.until("○ before")
        await user.press("e")
        await user.until("No errors")
        await user.press("enter")
        edited("game.toml", "40 if", "5 if")
        await user.press("ctrl+s")
        await user.until("changed outside")
        await user.press("enter")
        await user.until(Path("my-game.toml").exists)
        assert "5 if" in Path("game.toml").read_text()
        assert "40 if" in Path("my-game.toml").read_text()


@pytest.mark.parametrize("change", ["learner", "view"])
def test_a_fault_is_shown_and_the_app_stays_up(drive, monkeypatch, change):
    monkeypatch.setattr(registry, "_added", {})
    Path("bad.py").write_text(
        "from coordtui.plugins.learners.q import QLearning\n"
        "class Bad(QLearning):\n    def learn(self, tables, experience, rates):\n        raise KeyError('[oops]')\n"
    )
    registry.register_file("bad.py")
    settings, message = {
        "learner": ({"learner.use": "bad"}, "raise KeyError('[oops]')"),
        "view": ({"view.marks.home.at": "goal + 1"}, "give (row, col)"),
    }[change]

    @drive(settings=settings)
    async def _(user):
        await user.until(lambda: message in " ".join(user.screen.split()))
        await user.press("i", "n", "escape", "question_mark")
        await user.until("Take one step")


def test_a_run_that_cannot_start_is_refused_and_results_can_be_asked_for_before_there_are_any(drive):
    edited("walk.toml", "[conditions.told]", '[conditions.told]\nexperiment.start_from = "game.toml"')

    @drive(settings={"experiment.trials": 10**6, "experiment.record": 1000})
    async def _(user):
        await user.until("alone 1/2")
        await user.press("c")
        await user.until(lambda: any("start_from" in each.message for each in user.app._notifications))
        await user.press("r", "m", "s", "3")
        await user.until("no runs yet")


def test_stored_results_are_sorted_judged_and_exported(drive):
    results = coordtui.run("walk.toml", sweep={"prize": [1, 10]}, out="out", plain=True)
    best = max(results.cells, key=lambda cell: cell.summary("return").mean)

    verdict = f"{verdicts(None, results)[0].outcome}  No trial earns"

    @drive("out")
    async def _(user):
        await user.until(results.digest[:8])
        await user.press("m")
        await user.until(lambda: not user.app.screen.jobs)
        await user.press("s", "S")
        first = user.app.screen.query_one("#table").get_row_at(0)
        assert [str(first[0]), str(first[1])] == [best.condition, str(best.settings["prize"])]
        for key, text in {"2": "trial 0", "3": "prize →", "4": "told prize=1 − alone prize=1", "5": verdict}.items():
            await user.press(key)
            await user.until(text)
        await user.press("D", *"out", "enter")
        await user.until("exists")
        await user.press(*".csv", "enter")
        await user.until(Path("out.csv").exists)
        with open("out.csv", newline="") as file:
            assert len(list(csv.DictReader(file))) == 4 * 4 * 4


def test_the_report_is_exported_and_the_palette_runs_commands(drive):
    @drive("game.toml")
    async def _(user):
        await user.at()
        await user.until("optimum 3")
        await user.press("ctrl+p", *"light")
        await user.until("Switch between the dark")
        await user.press("enter")
        await user.until(lambda: not user.app.current_theme.dark)
        await user.press("r", "R", "enter")
        await user.until(Path("game-report/report.html").exists)


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ("", "says"),
        ("i tab n", "target"),
        ("i tab p", "You are"),
        ("f", "$ coordtui"),
        ("t e", "No errors"),
        ("r", "median"),
    ],
    ids=["watch", "inspect", "play", "change", "edit_in_the_light", "compare"],
)
def test_snapshot(snap_compare, monkeypatch, user, keys, wanted):
    monkeypatch.setattr(LiveExperiment, "seconds", 1.0)

    async def go(pilot):
        await user(pilot).until("✓ done")
        await pilot.press("c")
        await user(pilot).at(0, 20, steps=3)
        await pilot.press(*keys.split())
        await user(pilot).until(wanted)
        for widget in pilot.app.screen.query("Input, TextArea"):
            widget.cursor_blink = False
        await user(pilot).until("help")
        await user(pilot).until(lambda: "caption" not in pilot.app.screen.jobs)

    assert snap_compare(Workbench(Request("walk.toml", plain=True)), run_before=go)


def test_snapshot_of_the_library(snap_compare, monkeypatch, user):
    monkeypatch.setattr(library, "shipped", list)
    Path("long.toml").write_text('extends = "walk.toml"')
    Path("walk.toml").write_text("library.start_here = 1\n" + Path("walk.toml").read_text("utf-8"), "utf-8")
    assert snap_compare(Workbench(Request()), run_before=lambda pilot: user(pilot).until("observes"))


def test_a_member_that_sees_real_numbers_can_be_inspected_and_played(drive):
    sensor = {"real": True, "value": "1.25", "at_start": True}

    @drive("game.toml", settings={"observations.first.sensors.warmth": sensor, "learner.use": "random"})
    async def _(user):
        await user.at()
        await user.press("i")
        await user.until("warmth")
        await user.press("p", "enter")
        await user.until("0: 1.25 → tea")
