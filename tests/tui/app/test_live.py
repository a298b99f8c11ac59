"""What the app computes, checked against the command line and by hand."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import stats

import coordtui
from coordtui.engine import InputError
from coordtui.engine.replaying import replay
from coordtui.engine.results.spool import Spool
from coordtui.engine.running.run import Run
from coordtui.engine.running.runs import Runs
from coordtui.engine.running.threads import Threads
from coordtui.engine.scenario import files
from coordtui.engine.scenario.study import read_study
from coordtui.engine.scenario.values import parse_value
from coordtui.tui import cli
from coordtui.tui.app.live import experiment, history, policies
from coordtui.tui.app.live.actions import MemberId
from coordtui.tui.app.live.curves import thinned
from coordtui.tui.app.live.findings import Findings
from coordtui.tui.app.live.inspection import Inspection, observed
from coordtui.tui.app.live.player import SPEEDS, Player
from coordtui.tui.app.live.request import Request, typed
from coordtui.tui.app.live.takeover import Takeover


def wind(session, run, trial):
    session.seek(run, trial)
    while session.player.target is not None:
        session.tick(0)


@pytest.mark.usefixtures("compiler_processes")
def test_compiled_in_another_process_and_on_two_workers_the_digest_is_that_of_run(session, monkeypatch, tmp_path):
    monkeypatch.setenv("COORDTUI_CACHE", str(tmp_path / "cold"))
    Path("game.toml").write_text(Path("game.toml").read_text().replace("3 if", "3.25 if"))
    made = session("game.toml", plain=False, workers=2, settings={"experiment.runs": 40})
    assert made.player.progress.kernel
    assert not made.experiment._threads.compilers.processes
    assert made.experiment.results().digest == coordtui.run("game.toml", runs=40, plain=True).digest
    made.paused = False
    for _ in range(40):
        made.tick(0.1)
    assert made.player.run.trial > 12 or made.player.run.number  # the time-lapse skips


def test_side_by_side_a_time_lapse_keeps_both_at_the_same_trial(session):
    made = session(settings={"experiment.trials": 960, "experiment.runs": 1})
    made.show(list(made.study.cells))
    for player in made.players:  # any kernel lets it skip, and this one needs no compiler
        player.progress.kernel = lambda *given, run=player.run: run.functions["advance"](
            run.w, run.data.plain, [learner.memory.plain for learner in run.learners], *given[3:]
        )
        player.history.policies.out_of_date = lambda run: False  # that kernel cannot move a copy of the run
    made.paused = False
    while made.player.run.trial < 150 or any(player.target is not None for player in made.players):
        made.tick(0.07)
        assert not made.error
    assert made.players[1].run.trial == made.player.run.trial


def test_longer_batches_late_in_an_experiment_change_no_number(session, monkeypatch):
    monkeypatch.setattr(experiment, "FIRST_BATCH_SECONDS", 0)
    monkeypatch.setattr(experiment, "BATCH_GROWTH", 1e9)
    made = session("game.toml", settings={"experiment.runs": 60})
    sizes = [len(batch) for batch in made.player.progress.batches]
    assert sizes[0] == 1
    assert max(sizes) >= 6
    assert made.experiment.results().digest == coordtui.run("game.toml", runs=60, plain=True).digest


def test_the_command_repeats_the_experiment(session, capsys):
    changes = {"prize": 2.5, "learner.alpha": "1 / visits", "experiment.runs": 2, "observations.walker.goal": True}
    changes["observations.walker.sound"] = {"speaker": "guide", "symbols": 3}
    made = session(conditions=("alone",), settings=changes, sweep={"size": [3, 5], "learner.use": ["q", "sarsa"]})
    assert cli.main([*shlex.split(made.request.command)[1:], "--plain", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["digest"] == made.experiment.results().digest
    assert cli.main([*shlex.split(made.request.replay(made.study.cells[-1], 1, 4))[1:], "--plain"]) == 0


scalars = st.one_of(st.booleans(), st.integers(-99, 99), st.floats(-1e9, 1e9), st.text(max_size=6))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner)))
def test_a_value_is_typed_so_that_it_reads_back(value):
    assert parse_value(typed(value)) == value


def test_the_band_is_students_interval(session):
    made = session(settings={"experiment.runs": 7})
    curves = coordtui.run("walk.toml", runs=7, plain=True)["alone"].curves("return")
    series = made.chart("return").series[0]
    assert series.mean == pytest.approx(curves.mean(axis=0))
    assert series.margin == pytest.approx(stats.t.ppf(0.975, 6) * stats.sem(curves))
    assert series.final == pytest.approx(curves[:, -3:].mean())


def test_thinning_keeps_the_mean_of_each_stretch():
    assert thinned(np.arange(360.0)).tolist() == list(range(1, 360, 3))


@pytest.mark.parametrize("speed", [SPEEDS[2], SPEEDS[-1]])
def test_the_run_on_screen_is_the_run_that_was_recorded(session, speed):
    made = session()
    wind(made, 3, 20)
    wind(made, 2, 5)
    while not made.player.run.finished:
        made.player.play(speed, 0.1, 0.01)
    assert (
        made.player.run.curves()["return"].tolist() == made.experiment.results()["alone"].curves("return")[2].tolist()
    )


@pytest.mark.parametrize("name", list(files.built_in()))
def test_a_run_that_is_shown_step_by_step_has_the_recorded_curves(name, monkeypatch):
    monkeypatch.setattr(policies, "STEPS", 6)  # the policies are sampled after each trial, which must change nothing
    short = {"experiment.trials": 10, "experiment.max_steps": 3, "experiment.evaluate_every": 2, "experiment.final": 2}
    short |= {"size": 12} if name == "spatial-dilemma" else {}
    cell = read_study(name, settings=short).cells[-1].line[0]
    player, whole = Player(experiment.Progress(cell)), Run(cell)
    while not (player.run.finished or player.error):
        player.step()
    whole.run_until()
    assert Runs.of(player.run).digests == Runs.of(whole).digests


def test_the_cells_take_turns(session, monkeypatch):
    order, keep = [], Spool.keep
    monkeypatch.setattr(Spool, "keep", lambda self, cell, runs: (order.append(cell.label), keep(self, cell, runs)))
    monkeypatch.setattr(experiment, "FIRST_BATCH_SECONDS", 0)
    session(settings={"experiment.runs": 20})
    assert order[-6:] in (["alone", "told"] * 3, ["told", "alone"] * 3)


def test_the_cells_on_screen_are_compiled_first(monkeypatch):
    request, order = Request("walk.toml", plain=True), []
    monkeypatch.setattr(Threads, "kernel", lambda self, cell: order.append(cell.label))
    live = experiment.LiveExperiment(study := request.load(), request)
    live.on_screen = [study.cells[1]]
    live.start()
    assert live.wait(60)
    assert order[0] == "told"


def test_the_history_keeps_only_the_steps_that_fit_in_its_memory(monkeypatch):
    monkeypatch.setattr(history, "MOST_BYTES", 10_000)
    kept = {}
    for n in (2, 45, 80):  # each member has 1 byte of action and 1 for its turn
        player = Player(experiment.Progress(Request("crowd.toml", settings={"n": n}).load().cells[0]))
        for _ in range(6):
            player.step()
        kept[n] = len(player.history.steps)
    assert (kept[2] > 2, kept[45], kept[80]) == (True, 2, 1)


def test_a_report_is_not_written_among_stored_runs():
    coordtui.run("game.toml", out="out", plain=True)
    inside = next(path for path in Path("out").iterdir() if path.is_dir()) / "report"
    with pytest.raises(InputError, match="part of the results"):
        Findings.stored("out").write_report(inside)
    assert not inside.exists()


def test_the_worst_trial_replays_as_the_worst(session):
    made = session(settings={"experiment.final": 30})
    made.metric = "return"
    curves = made.experiment.results()["alone"].curves("return")
    for highest, wanted in ((False, curves.min()), (True, curves.max())):
        wind(made, *made.extreme(highest))
        while not made.player.run.over:
            made.step()
        assert made.player.run.trial_return == wanted


def test_the_last_update_is_the_q_learning_rule(session):
    made = session()
    wind(made, 1, 10)
    inspection = Inspection(made.player.run, MemberId("walker", 0))
    inspection.listen()
    old = inspection.tables["values"].copy()
    made.step()
    update, x = inspection.update, int(observed(inspection.run, inspection.member)["x"])
    before = old[2, update.experience.action]
    assert update.change("values") == (before, pytest.approx(before + 0.5 * (-1 + 0.9 * old[x].max() - before)))
    assert update.rate_behind("values") == "alpha"


@pytest.mark.parametrize("learner", ["q", "hysteretic", "centralised", "wolf-phc", "roth-erev", "joint-action"])
def test_any_learner_can_be_inspected(session, learner):
    made = session("game.toml", settings={"learner.use": learner})
    inspection = Inspection(made.player.run, MemberId("second", 0))
    inspection.listen()
    made.step()
    name, table = next(iter(inspection.tables.items()))
    assert inspection.update.after[name].tolist() == table[0].tolist()
    assert table.shape == (1, 4 if learner == "centralised" else 2)


def test_only_the_selected_member_of_a_population_is_recorded(session):
    made = session("crowd.toml")
    for member in range(9):
        wind(made, 0, 0)
        inspection = Inspection(made.player.run, MemberId("cell", member))
        inspection.listen()
        made.step()
        inspection.leave()
        assert inspection.update.experience.action == made.player.history.steps[-1].action_numbers["cell"][member]


def test_memory_is_spelled_out(session):
    made = session("dec-tiger", settings={"experiment.runs": 1, "experiment.trials": 2})
    game = Takeover(made.player.run, MemberId("agent", 0))
    game.begin()
    assert set(observed(game.run, game.member).values()) == {"nothing yet", "no step"}
    game.play(0)
    assert observed(game.run, game.member)["action_1_ago"] == "listen"


def test_playing_earns_the_rewards_and_leaves_the_run_alone(session):
    made = session()
    wind(made, 0, 20)
    before = [learner.memory.bytes.tobytes() for learner in made.player.run.learners]
    game = Takeover(made.player.run, MemberId("walker", 0))
    game.begin()
    toward = int(game.run.position(game.run.scenario.states["goal"]))
    game.play(toward)
    game.play(toward)
    assert game.returns == [-1 + 10]
    assert [each.memory.bytes.tobytes() for each in (*made.player.run.learners, *game.run.learners)] == before * 2


def test_a_player_is_not_shown_what_the_agent_cannot_see(session):
    scene = session().player.history.scene
    assert (scene.visible_to("walker"), scene.visible_to("guide")) == (["walker"], ["home"])


def test_the_belief_is_the_filters(session):
    made = session(conditions=("told",))
    made.step()
    wave = replay(made.player.cell, 0, 0, plain=True).steps[0].actions["guide"]["wave"]
    expected = [0.75, 0.25] if wave == "left" else [0.25, 0.75]
    assert made.player.history.beliefs["walker"].of(made.player.run, 0) == pytest.approx(expected)


def test_only_those_with_weight_take_part(session):
    made = session("crowd.toml")
    history = made.player.history
    history.count("taking part")
    made.step()
    made.step()
    assert history.counts == {(0, 0): 2, (0, 1): 2, (0, 2): 2}


def test_a_fault_in_a_run_stops_the_experiment_and_is_kept(session):
    made = session(settings={"reward.all": "1 / (trial - 3)"})
    assert "[reward] all" in made.error
    assert not made.experiment.running


def test_the_app_refuses_what_it_cannot_open(capsys):
    for arguments, reason in {
        "wolk.toml": 'Did you mean "walk.toml"',
        "--runs 3": "name one",
        "walk.toml --workers 0": "workers must be",
        "walk.toml": "needs a terminal",
    }.items():
        assert cli.main(arguments.split()) == 2
        assert reason in capsys.readouterr().err


def test_a_file_named_like_an_option_is_quoted():
    assert Request("-x y.toml").command == "coordtui run './-x y.toml'"
