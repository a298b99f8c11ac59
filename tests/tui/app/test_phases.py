"""The app on a scenario with phases."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

import coordtui
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.chart import draw_chart
from coordtui.tui.app.drawing.cross_play import draw_matrices
from coordtui.tui.app.drawing.evidence import draw_sheet
from coordtui.tui.app.drawing.palette import DARK
from coordtui.tui.app.live.comparison import View, work_out
from coordtui.tui.app.live.curves import Chart, Series
from coordtui.tui.app.live.editing import Draft
from coordtui.tui.app.live.exports import Exports
from coordtui.tui.app.live.findings import Findings, Matrix, Sheet
from coordtui.tui.app.live.form import Form
from coordtui.tui.app.live.phases import same_run
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.live.rewriting import with_settings
from coordtui.tui.app.live.session import Session
from coordtui.tui.cli import main
from coordtui.tui.plots.cross_play import CrossPlay
from coordtui.tui.plots.timelines import end_to_end

DOORS = """\
title = "Doors"
[parameters]
bonus = 0.0
[agents.first]
actions.door = ["left", "right"]
[agents.second]
actions.door = ["left", "right"]
[transition]
done = true
[reward]
all = "(1 + bonus) * (first.door == second.door)"
[learner]
epsilon = 0.3
[experiment]
runs = 5
[metrics]
left = { mean = "first.door == 'left'" }

[conditions.poor]
[conditions.rich]
parameters.bonus = 1.0

[phases.train]
trials = 60  # enough to agree

[phases.test]
after = "train"
trials = 4
learner.learns = false

[phases.strangers]
after = "train"
like = "test"
agents.second.from_run = "others"

[phases.pushed]
after = "test"
trials = 2
transition.done = "step == 3"
learner.alpha = 0.2
agents.first.forced = { door = "'left' if step == 1 else 'right'" }
metrics.lefts = { use = "trace", of = ["first.door == 'left'", "step * (1 + bonus)"], steps = 4 }
"""


@pytest.fixture(autouse=True)
def doors(folder):
    Path("doors.toml").write_text(DOORS, encoding="utf-8")


def cell_of(study, phase, condition="poor"):
    return next(cell for cell in study.cells if (cell.condition, cell.phase) == (condition, phase))


def settle(made):
    """Waits until the runs on screen are where they were sent."""
    for player in made.players:
        if player.awaited:
            player.awaited.checkpoints.exception(60)
    while any(player.target is not None and not player.error for player in made.players):
        made.tick(0)


@pytest.mark.parametrize(
    ("phase", "number", "plain"), [("test", 3, True), ("strangers", 13, False), ("pushed", 4, True)]
)
def test_a_watched_run_of_a_later_phase_is_the_recorded_one(session, phase, number, plain):
    made = session("doors.toml", plain=plain, conditions=("poor",), phases=(phase,))
    made.seek(number, 0)
    settle(made)
    made.player.run.run_until()
    recorded = cell_of(coordtui.run("doors.toml", plain=True), phase)
    assert made.player.run.finals() == {name: recorded.final(name)[number] for name in recorded.metrics}
    assert made.player.run.evaluate("total_steps") >= 60
    assert made.experiment.finished
    assert [cell.digest for cell in made.experiment.results().cells] == [recorded.digest]


def test_the_run_on_screen_goes_through_its_phases_and_then_the_next_run_begins(session):
    made, visited = session("doors.toml"), []
    made.show([cell_of(made.study, "train"), cell_of(made.study, "train", "rich")])
    recorded = cell_of(made.experiment.results(), "pushed")
    while len(visited) < 4:
        made.step()
        run = made.player.run
        assert [player.cell.label for player in made.players] == [
            f"{c} phase={run.cell.phase}" for c in ("poor", "rich")
        ]
        assert not made.player.awaited  # nothing is computed twice
        if visited[-1:] != [(run.cell.phase, run.number)]:
            visited.append((run.cell.phase, run.number))
        if run.finished and run.cell.phase == "pushed":
            assert run.finals()["return"] == recorded.final("return")[0]
    assert visited == [("train", 0), ("test", 0), ("pushed", 0), ("train", 1)]


def test_changing_phase_keeps_to_the_same_learners():
    study = coordtui.load("doors.toml")
    train, strangers = cell_of(study, "train"), cell_of(study, "strangers")
    # The pairs are (0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1), (0, 3), (3, 0), and so on.
    assert [same_run(number, train, strangers) for number in range(4)] == [0, 1, 3, 7]
    assert [same_run(number, strangers, train) for number in range(8)] == [0, 1, 0, 2, 1, 2, 0, 3]
    assert same_run(5, strangers, cell_of(study, "strangers", "rich")) == 5


def test_long_training_shows_its_progress_and_is_called_off_when_nobody_waits_for_it():
    request = Request("doors.toml", settings={"phases.train.trials": 10**9, "experiment.record": 10**7}, plain=True)
    made = Session(request, request.load())
    made.choose(cell_of(made.study, "test"))
    awaited = made.player.awaited
    while "trial" not in made.player.waiting:
        made.tick(0.1)
    assert made.player.waiting.startswith("train comes first: run 0, trial ")
    assert made.player.run.trial == -1
    made.choose(cell_of(made.study, "train"))
    assert type(awaited.checkpoints.exception(60)).__name__ == "Stopped"


def test_a_fault_in_an_earlier_phase_is_shown():
    request = Request("doors.toml", settings={"phases.train.reward.all": "[1, 2][trial]"}, plain=True)
    made = Session(request, request.load())
    made.choose(cell_of(made.study, "test"))
    settle(made)
    assert "reward" in made.error


def test_the_chart_has_each_condition_along_the_line_of_the_phase_on_screen(session):
    made = session("doors.toml")
    chart = made.chart("return")
    assert [(span.phase, span.length) for span in chart.spans] == [("train", 60), ("test", 4), ("pushed", 2)]
    assert [(each.label, each.style) for each in chart.series] == [("poor", 0), ("rich", 1)] * 3
    made.choose(cell_of(made.study, "test"))
    assert [(each.label, each.final) for each in made.chart("return").legend] == [("poor", 1), ("rich", 2)]
    made.choose(cell_of(made.study, "strangers"))
    assert [span.phase for span in made.chart("return").spans] == ["train", "strangers"]
    assert made.following(made.player.cell).label == "rich phase=strangers"


def test_the_band_of_cross_play_allows_for_shared_ancestors(session):
    made = session("doors.toml", settings={"experiment.runs": 12}, conditions=("poor",), phases=("strangers",))
    (curve,), (cell,) = made.chart("left").series, made.experiment.results().cells
    summary, values = cell.summary("left"), cell.final("left")
    assert curve.final_margin == pytest.approx(summary.high - summary.mean)
    # The door that `first` takes is settled by its own run, so the 132 runs tell no more than 12 would.
    assert curve.final_margin > 2 * values.std() / np.sqrt(12) > 0


def test_a_trace_is_one_metric_with_a_curve_for_each_stream(session):
    made = session("doors.toml")
    assert made.metrics == Findings.of(made).metrics == ["left", "lefts", "return", "steps", "truncated"]
    chart = made.chart_job("lefts")()
    assert (chart.unit, chart.phase) == ("step", "pushed")
    assert [each.mean.tolist() for each in chart.legend] == [[0, 1, 0, 0], [0, 1, 2, 3], [0, 1, 0, 0], [0, 2, 4, 6]]


def test_steps_can_take_the_place_of_trials(session):
    made = session("doors.toml")
    made.along_steps = True
    assert [span.length for span in made.chart_job("return")().spans] == [60, 4, 8]


def test_a_two_way_sweep_is_a_heat_map_of_one_phase():
    sweep = {"bonus": [2.0, 0.123456], "learner.epsilon": [0.5, 0.25]}
    results = coordtui.run("doors.toml", conditions=["poor"], sweep=sweep, runs=2, plain=True)
    sheet = work_out(Findings("", results, {}), "return", View(phase="test")).sheet
    assert (sheet.phase, sheet.rows, sheet.columns) == ("test", ["0.123", "2"], ["0.25", "0.5"])
    assert [sheet.means[row, "0.5"] for row in sheet.rows] == pytest.approx([1.123456, 3])


def test_the_long_headings_of_a_heat_map_are_whole():
    columns = [f"0.000{n}23" for n in range(10)]
    canvas = Canvas(76, 13, DARK)
    draw_sheet(canvas, Sheet("", "", columns, ["a"], {("a", column): 1.0 for column in columns}), 0, 0)
    assert set(columns) <= set(str(canvas).split())


def test_strangers_are_paid_if_their_runs_chose_the_same_door(session):
    made = session("doors.toml")
    left = cell_of(made.experiment.results(), "test").final("left")
    poor, rich = work_out(Findings.of(made), "return").matrices
    assert 0 < left.sum() < 5
    assert poor.play.values.tolist() == np.equal.outer(left, left).tolist()
    assert (poor.own, rich.own, poor.others) == pytest.approx((1, 2, (poor.play.values.sum() - 5) / 20))


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.integers(1, 10**9), min_size=1, max_size=6), st.integers(2, 70), st.integers(0, 90), st.integers(0, 24)
)
def test_phases_and_matrices_can_be_drawn_at_any_size(lengths, runs, width, height):
    spans = end_to_end((f"p{i}", length) for i, length in enumerate(lengths))
    series = [
        Series("a", np.array([span.length], float), np.ones(1), np.ones(1), 2, phase=span.phase) for span in spans
    ]
    plot = draw_chart(Canvas(width, height, DARK), Chart(series, spans, "a", "p0"), now=0, level=("best", 1))
    assert not plot.columns or (plot.columns[-1].stop == width and (width < 30 or all(plot.columns)))
    draw_matrices(Canvas(width, height, DARK), [Matrix("a", "x", CrossPlay(np.eye(runs), [], None), 1, 0)] * 3, 2)


def test_a_session_exports_its_report_and_its_data(session):
    findings = Findings.of(session("doors.toml", conditions=("poor",), phases=("strangers",)))
    assert "strangers" in findings.write_report(Path("report")).read_text(encoding="utf-8")
    heading, *rows = (
        Exports().write_data(findings.results, "final", Path("final.csv")).read_text(encoding="utf-8").splitlines()
    )
    assert '"phase"' in heading
    assert all("strangers" in row for row in rows)


def changed(phase, typed, *, learner="q", only_phase=False, request=None):
    """Returns the request that comes of typing into the form while a phase is on screen."""
    request = request or Request("doors.toml")
    study = request.load()
    form = Form(request, study, cell_of(study, phase))
    fields = [*form.parameters(), *form.experiment(), *form.settings(learner)]
    texts = {field: (typed.get(field.label, field.text), None) for field in fields}
    return form.filled(texts, learner, False, "", only_phase)


@pytest.mark.parametrize(
    ("phase", "typed", "only_phase", "expected"),
    [
        ("train", {"trials": "7", "epsilon": "0.5"}, False, {"phases.train.trials": 7, "learner.epsilon": 0.5}),
        ("strangers", {"trials": "7", "runs": "6"}, True, {"phases.strangers.trials": 7, "experiment.runs": 6}),
        ("strangers", {"learns": "true"}, False, {"phases.strangers.learner.learns": True}),
        ("pushed", {"alpha": "0.4"}, False, {"phases.pushed.learner.alpha": 0.4}),
        ("test", {"bonus": "3"}, True, {"phases.test.parameters.bonus": 3}),
    ],
)
def test_a_change_in_the_form_reaches_the_phase_on_screen_and_can_be_saved(phase, typed, only_phase, expected):
    request = changed(phase, typed, only_phase=only_phase)
    assert request.settings == expected
    text = with_settings(Draft(request.path), request)
    assert "# enough to agree" in text
    saved = coordtui.load("doors.toml", text=text)
    assert coordtui.run(saved, plain=True).digest == coordtui.run(request.load(), plain=True).digest


@pytest.mark.parametrize(("phase", "only_phase"), [("train", False), ("pushed", True)])
def test_another_learner_can_be_saved_for_every_phase_or_for_one(phase, only_phase):
    request = changed(phase, {"beta": "0.05"}, learner="hysteretic", only_phase=only_phase)
    saved = coordtui.load("doors.toml", text=with_settings(Draft(request.path), request))
    uses = {each: cell_of(saved, each).scenario.agents["first"].learners[0].use for each in ("train", "pushed")}
    assert uses == {"train": "q" if only_phase else "hysteretic", "pushed": "hysteretic"}
    assert cell_of(saved, "test").scenario.experiment.evaluate_every == 1  # it is still frozen


@pytest.mark.parametrize("conditions", [(), ("rich",)])
@pytest.mark.parametrize("key", ["experiment.trials", "phases.train.trials", "phases.train.experiment.max_steps"])
@pytest.mark.parametrize("rich", ["", "experiment = { trials = 30, max_steps = 5 }", "phases.train.trials = 30"])
def test_a_saved_setting_is_not_overridden_by_the_first_phase_or_a_condition(key, rich, conditions):
    Path("doors.toml").write_text(DOORS.replace("[conditions.rich]", f"[conditions.rich]\n{rich}"), encoding="utf-8")
    request = Request("doors.toml", conditions, {key: 9}, phases=("test",))
    saved = coordtui.load("doors.toml", text=with_settings(Draft(request.path), request))
    assert getattr(cell_of(saved, "train", "rich").scenario.experiment, key.rpartition(".")[2]) == 9
    assert cell_of(saved, "test", "rich").scenario.experiment.trials == 4


def test_the_command_replays_the_phase_on_screen(capsys):
    request = Request("doors.toml")
    command = request.replay(cell_of(request.load(), "pushed"), 1, 0)
    assert command == "coordtui replay doors.toml --condition poor --phase pushed --run 1 --trial 0"
    assert main(shlex.split(command)[1:]) == 0
    assert evolve(request, phases=("test",)).command == "coordtui run doors.toml --phase test"


def test_a_user_goes_through_the_phases_inspects_plays_changes_and_compares(drive):
    @drive("doors.toml")
    async def _(user):
        await user.at(2, 5)
        await user.until("┃test")
        await user.press("]")
        await user.until("test · poor 1/2")
        await user.until("run 2 · trial 0")
        await user.press("i", "]")
        await user.until("strangers · poor")
        await user.until(lambda: not user.app.session.player.awaited)
        assert user.app.screen.inspection.run is user.app.session.player.run
        await user.press("p")
        await user.until("of strangers")
        await user.press("1", "escape", "escape", "]")
        await user.until("step 0")
        await user.until("first.door")
        await user.press("M", "x")
        await user.until(lambda: "step 0" in user.screen and "┃pushed" in user.screen)
        await user.press("x", "m", "m", "r")
        await user.until("median")
        await user.press("4")
        await user.until("strangers: rich − poor")
        await user.until("1-6 tab")
        await user.press("6")
        await user.until("rich: own 2, others")
        await user.press("escape", "f")
        await user.until("◆ alpha")
        await user.press("3", "enter")
        await user.until(lambda: user.app.session.earlier)
        await user.until("○ poor, bonus=0")
        assert user.app.session.player.cell.phase == "pushed"
        assert not user.app.session.error


def test_a_click_on_the_curves_goes_to_that_phase(drive):
    @drive("doors.toml", size=(160, 48))
    async def _(user):
        await user.at()
        await user.until("┃test")
        columns = user.app.screen._plot.columns[1]
        await user.pilot.click("#curves", offset=(columns[-1] + 2, 5))
        await user.until("test · poor")
        await user.until("run 0 · trial 3")


def test_the_library_previews_phases_and_opens_their_stored_results(drive):
    assert main(["run", "doors.toml", "--plain", "--out", "out"]) == 0

    @drive("", size=(160, 48))
    async def _(user):
        await user.until("doors.toml")
        await user.press("slash", *"doors.t")
        await user.until("strangers: 4 trials after train")
        user.app.open(Request("out"))
        await user.until("median")
        await user.press("2", "]", "]")
        await user.until("┃strangers")
        await user.press("m")
        await user.until("rich step * (1 + bonus)")
