"""Stepping, pausing and forking one run."""

import pytest

import coordtui
from coordtui.engine.running.run import Run
from coordtui.engine.running.runs import Runs
from coordtui.engine.running.threads import Threads

WALK = """
agents.walker = { count = 2, actions.by = [1, 2, 4] }
states.x = { from = 0, to = 30, start = 0 }
transition = { x = "x + sum(c.by for c in walker)", done = "next.x >= 12" }
reward.walker = "10 * me.by"
learner = { use = "fixed", action = "1" }
experiment = { runs = 1, trials = 5, max_steps = 3 }
"""
LEARNING = {"learner": {"use": "q", "alpha": 1, "gamma": 0, "epsilon": 1}, "experiment.trials": 40}


@pytest.fixture(params=["plain", "compiled"])
def start(request, scenario):
    def start(settings=None):
        (cell,) = scenario(WALK, set=settings).cells
        with Threads(plain=request.param == "plain", notify=pytest.fail) as threads:
            return Run(cell, kernel=threads.kernel(cell))

    return start


def test_given_actions_replace_the_learners_for_one_step(start):
    run = start()
    assert run.start_trial().state == {"x": 0}
    first, second, third = run.step({"walker": [2, 1]}), run.step({"walker": [-1, 1]}), run.step()
    assert first.actions == {"walker[0]": {"by": 4}, "walker[1]": {"by": 2}}
    assert (first.rewards, first.reward) == ({"walker[0]": 40, "walker[1]": 20}, 30)
    assert [step.state["x"] for step in (first, second, third)] == [6, 9, 11]
    assert (second.truncated, third.truncated, third.done) == (False, True, False)
    assert run.over and run.trial_return == 30 + 15 + 10


def test_a_learner_learns_from_the_action_that_was_given(start):
    run = start(LEARNING)
    run.start_trial()
    run.step({"walker": [2, 0]})
    assert run.learners[0].tables["values"][:, 0].tolist() == [[0, 0, 40], [10, 0, 0]]


def test_a_step_needs_a_trial_and_actions_that_exist(start):
    run = start()
    with pytest.raises(ValueError, match="start_trial"):
        run.step()
    run.start_trial()
    with pytest.raises(ValueError, match="walker has no action 3"):
        run.step({"walker": [0, 3]})
    assert run.step().state == {"x": 2}


def test_run_until_stops_at_a_trial_or_after_some_ticks(start):
    run = start()
    assert run.run_until(2) and not run.finished
    assert (run.trials_over, run.steps_taken, run.curves()["return"].tolist()) == (2, 6, [30, 30])
    assert run.run_until(1) and run.trials_over == 2
    assert not run.run_until(ticks=3)  # the start of a trial, and two steps
    assert (run.trial, run.step_number, run.evaluate("next.x")) == (2, 1, 4)
    assert run.run_until(99) and run.finished
    assert (run.trials_over, run.steps_taken) == (5, 15)


def test_a_run_that_is_out_of_time_or_called_off_can_go_on(start):
    def call_off(run):
        raise KeyboardInterrupt

    run = start()
    assert not run.run_until(seconds=0)
    with pytest.raises(KeyboardInterrupt):
        run.run_until(watch=call_off)
    assert not run.finished and run.run_until()
    assert run.curves()["return"].tolist() == [30] * 5


def test_a_fork_plays_greedily_and_leaves_its_original_untouched(start):
    run, undisturbed = start(LEARNING), start(LEARNING)
    run.run_until(20)
    run.run_until(ticks=2)
    before = run.world.bytes.tobytes(), run.learners[0].memory.bytes.tobytes()
    fork = run.fork(4)
    assert fork.run_until()
    assert (fork.finals()["return"], fork.steps_taken) == (80, 4 * 2)  # both go by 4, twice in each trial
    fork.learners[0].tables["values"][:] = -1
    assert (run.world.bytes.tobytes(), run.learners[0].memory.bytes.tobytes()) == before
    assert run.run_until() and undisturbed.run_until()
    assert Runs.of(run).digests == Runs.of(undisturbed).digests


def test_a_restarted_run_is_the_run_of_that_number():
    (cell,) = coordtui.load("dec-tiger", trials=20).cells
    reused, fresh = Run(cell, 0), Run(cell, 3)
    reused.run_until()
    first = Runs.of(reused).digests
    reused.restart(3)
    assert reused.run_until() and fresh.run_until()
    assert first != Runs.of(reused).digests == Runs.of(fresh).digests
