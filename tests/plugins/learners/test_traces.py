"""Q(λ), on a corridor whose values can be followed by hand."""

import pytest

import coordtui
from coordtui.engine import InputError, Run
from coordtui.plugins.learners import q_lambda

CORRIDOR = """
agents.walker = { count = 1, actions.go = [0, 1], forced.go = 1 }
states.x = { from = 0, to = 3, start = 0 }
observations.walker.states = ["x"]
transition = { x = "min(x + 1, 3)", done = "step == 3" }
reward.all = "8 * (step == 3)"
learner = { use = "q-lambda", alpha = 0.5, gamma = 0.5, lambda = 0.5 }
experiment = { runs = 1, trials = 1 }
"""


@pytest.fixture
def values(scenario):
    def of_going(changes=None):
        run = Run(scenario(CORRIDOR, set=changes or {}).cells[0])
        run.run_until()
        return run.learners[0].tables["values"][0, :, 1].tolist()

    return of_going


def test_an_error_fades_by_gamma_times_lambda_at_each_step_back(values):
    assert values() == [1 / 16, 1 / 4, 1, 4]


def test_exploring_cuts_the_trace(values):
    assert values({"learner.initial": "4 * (x == 2 and me.go == 0)"}) == [1 / 4, 1, 1, 4]


def test_a_second_visit_replaces_the_first(values):
    assert values({"transition.x": "1 - x"}) == [1, 4, 0, 0]


def test_a_trial_that_was_cut_short_leaves_no_trace_for_the_next(values):
    changes = {"states.x.start": "2 * trial", "reward.all": "8 * (x == 3)", "experiment": {"trials": 2, "max_steps": 2}}
    assert values(changes) == [0, 0, 1, 4]


def test_the_steps_that_a_member_sits_out_are_discounted(values):
    assert values({"agents.walker.acts": "step % 2 == 0"}) == [2 * 0.25 * 0.5, 0, 2, 0]


def test_members_that_share_values_have_traces_of_their_own(values):
    changes = {"agents.walker.count": 2, "learner.shared": True, "experiment.max_steps": 2}
    changes |= {"states.own": {"per": "walker", "from": 0, "to": 3, "start": "2 * me.index"}}
    changes |= {
        "observations.walker.states": ["own"],
        "transition.own": "me.own // 2 * 2 + 1",
        "reward.walker": "8 * (me.own == 3)",
    }
    assert values(changes) == [0, 0, 1, 4]


def test_a_full_trace_drops_its_oldest_choice(values, monkeypatch):
    monkeypatch.setattr(q_lambda, "LONGEST", 2)
    assert values() == [0, 1 / 4, 1, 4]


def test_with_lambda_0_it_is_q():
    def digest(**learner):
        return coordtui.run(
            "boutilier",
            conditions="independent",
            set={"learner": learner, "experiment.evaluate_every": False},
            runs=1,
            trials=400,
            plain=True,
        ).digest

    assert digest(use="q-lambda", **{"lambda": 0}) == digest(use="q") != digest(use="q-lambda")


def test_a_lambda_out_of_range_is_blamed(values):
    with pytest.raises(InputError, match=r"lambda.*must be from 0 to 1"):
        values({"learner.lambda": "1 + step"})
