"""The trial loop, against values that can be worked out by hand."""

import numpy as np
import pytest

import coordtui
from coordtui.engine.running.run import Run

ONE = """
[agents.one]
actions.go = [0]
[reward]
all = 1
[learner]
use = "q"
alpha = 1
gamma = 0.5
[experiment]
runs = 1
trials = 3
max_steps = 1
"""


def learned(study):
    run = Run(study.cells[0])
    run.run_until()
    return [learner.tables["values"].ravel().tolist() for learner in run.learners]


def cell(study):
    return coordtui.run(study, plain=True).cells[0]


@pytest.mark.parametrize(
    ("changes", "value", "truncated"),
    [
        ({}, 1.75, 1),
        ({"transition.done": True}, 1, 0),
        ({"transition.truncated": True, "experiment.max_steps": 9}, 1.75, 1),
    ],
)
def test_done_does_not_bootstrap_and_a_cut_does(scenario, changes, value, truncated):
    study = scenario(ONE, set=changes)
    assert learned(study) == [[value]]
    assert cell(study).final("truncated") == [truncated]


@pytest.mark.parametrize("members", [1, 5])
def test_one_over_visits_gives_the_mean(scenario, members):
    changes = {
        "learner.alpha": "1 / visits",
        "reward.all": "trial ** 2",
        "transition.done": True,
        "agents.one.count": members,
    }
    assert learned(scenario(ONE, set=changes, trials=4)) == [pytest.approx([(0 + 1 + 4 + 9) / 4] * members)]


def test_the_cap_and_the_initial_value(scenario):
    assert learned(scenario(ONE, set={"learner.initial": 8}, trials=1)) == [[5]]
    assert learned(scenario(ONE, set={"learner.initial": 8, "learner.cap": 4}, trials=1)) == [[4]]


def test_the_last_of_every_n_trials_is_reported_and_learns_nothing(scenario):
    study = scenario(ONE, set={"experiment.evaluate_every": 3, "metrics.t.last": "100 * trial + total_steps"}, trials=7)
    assert cell(study).curves("t").tolist() == [[202, 504]]
    assert learned(study) == [[2 - 2**-4]]


def test_record_averages_blocks_and_final_counts_trials(scenario):
    found = cell(
        scenario(ONE, set={"experiment.record": 4, "experiment.final": 3, "metrics.t.last": "trial"}, trials=10)
    )
    assert found.curves("t").tolist() == [[1.5, 5.5, 8.5]]
    assert found.final("t") == [8]


def test_mean_sum_and_last_fold_a_trials_steps(scenario):
    metrics = {f"metrics.{name}.{name}": "step ** 2" for name in ("mean", "sum", "last")}
    found = cell(scenario(ONE, set=metrics | {"experiment.max_steps": 4}))
    assert [found.final(name)[0] for name in ("mean", "sum", "last", "steps", "return")] == [3.5, 14, 9, 4, 4]


def test_return_averages_over_every_member(scenario):
    changes = {"agents.crew.count": 3, "reward.crew": "2 * me.index + 3"}
    assert cell(scenario(ONE, set=changes)).final("return") == [(1 + 3 + 5 + 7) / 4]


def test_between_turns_rewards_go_discounted_to_the_last_choice(scenario):
    changes = {"agents.one.acts": "step % 3 == 1", "reward.all": "10 ** step", "transition.done": "step == 4"}
    changes |= {"experiment.max_steps": 9, "states.t": {"from": 0, "to": 5, "start": 0}, "transition.t": "t + 1"}
    study = scenario(ONE, set=changes | {"observations.one.states": ["t"]}, trials=2)
    assert learned(study) == [[0, 10 + 100 / 2 + 1000 / 4 + 10_000 / 8, 0, 0, 10_000, 0]]


def test_between_turns_the_last_action_stands(scenario):
    changes = {"agents.one.acts": "step % 3 == 1", "agents.one.actions.go": list(range(9)), "experiment.max_steps": 6}
    changes |= {"learner": {"use": "fixed", "action": "step"}, "metrics.digits.sum": "one.go * 10 ** (5 - step)"}
    assert cell(scenario(ONE, set=changes)).final("digits") == [11144]


def test_a_kept_state_is_started_once_a_run(scenario):
    changes = {"states.n": {"real": True, "start": 10, "keep": True}, "transition.n": "n + 1", "metrics.n.last": "n"}
    assert cell(scenario(ONE, set=changes)).curves("n").tolist() == [[10, 11, 12]]


def test_members_move_at_once_and_rules_run_in_dependency_order(scenario):
    changes = {"agents.one.count": 5, "states.v": {"from": 0, "to": 4, "per": "one", "start": "me.index"}}
    changes |= {"transition.v": "one[(me.index + 1) % 5].v", "states.a": {"real": True, "start": 0}}
    changes |= {"transition.a": "sum(next.c.v * 10 ** c.index for c in one)", "metrics.a.last": "next.a"}
    assert cell(scenario(ONE, set=changes | {"experiment.max_steps": 2})).final("a") == [10432]


def test_groups_have_their_own_learners(scenario):
    changes = {"agents.one.count": 6, "agents.one.actions.go": [0, 1, 2], "learner": {"use": "fixed", "action": "0"}}
    changes |= {"agents.one.groups.a": {"where": "me.index < 2", "learner": {"action": "1"}}}
    changes |= {"agents.one.groups.b": {"where": "me.index % 2", "learner": {"action": "2"}}}
    study = scenario(ONE, set=changes | {"metrics.digits.last": "sum(c.go * 10 ** (5 - c.index) for c in one)"})
    assert cell(study).final("digits") == [110202]


@pytest.mark.parametrize(
    ("exploration", "shares"),
    [
        ({}, [0, 0.5, 0.5]),
        ({"learner.epsilon": 0.3}, [0.1, 0.45, 0.45]),
        ({"learner.temperature": "1 / log(2)"}, [0.2, 0.4, 0.4]),
        ({"learner.temperature": 0, "learner.floor": "1 / log(2)"}, [0.2, 0.4, 0.4]),
        ({"learner.temperature": 5, "learner.greedy_below": 6}, [0, 0.5, 0.5]),
    ],
)
def test_exploration_has_its_closed_form_and_ties_break_at_random(scenario, exploration, shares):
    changes = {
        "agents.one.actions.go": [0, 1, 2],
        "reward.all": "one.go > 0",
        "transition.done": True,
        "learner.initial": 1,
    }
    metrics = {f"metrics.m{k}.last": f"one.go == {k}" for k in range(3)}
    found = cell(scenario(ONE, set=changes | metrics | exploration | {"experiment.final": 3500}, trials=3600))
    assert np.allclose([found.final(f"m{k}")[0] for k in range(3)], shares, atol=0.035)


def test_a_reward_can_read_done(scenario):
    changes = {"transition.done": "step == 2", "reward.all": "10 if done else -1", "experiment.max_steps": 9}
    assert cell(scenario(ONE, set=changes)).final("return") == [8]


def test_a_metric_that_is_not_a_number_stops_the_run(scenario):
    changes = {"observations.one.sensors.s": {"values": [0, 1], "value": 1}, "metrics.m.mean": "one.s"}
    with pytest.raises(coordtui.InputError, match=r"\[metrics\] m: this is .nothing yet."):
        cell(scenario(ONE, set=changes))


def test_what_is_remembered_is_not_looked_up_by_an_index_that_a_branch_guards(scenario):
    changes = {"agents.one": {"count": 4, "actions": {"go": [0, 1]}}, "states.holder": {"from": 0, "to": 4, "start": 4}}
    assert cell(scenario(ONE, set=changes | {"reward.all": "exp(one[holder].go if holder < 4 else 0)"})).final(
        "return"
    ) == [1]


def test_agents_of_different_kinds_can_be_enumerated(scenario):
    changes = {"agents.crew.count": 4, "metrics.m.last": "sum(10 ** k * a.index for k, a in enumerate(agents))"}
    assert cell(scenario(ONE, set=changes)).final("m") == [3210]


def test_the_next_action_is_foreseen_with_the_next_steps_exploration(scenario):
    changes = {"agents.one.actions.go": [0, 1], "states.s": {"values": [0, 1], "start": 0}, "transition.s": 1}
    changes |= {"observations.one.states": ["s"], "transition.done": "s == 1 or one.go == 0", "experiment.max_steps": 2}
    changes |= {"reward.all": "0.5 * (one.go == 0) if s == 0 else 1 if one.go else -10", "experiment.evaluate_every": 2}
    changes |= {"learner": {"use": "sarsa", "gamma": 1, "alpha": 0.1, "epsilon": "1 if step == 0 else 0"}}
    assert cell(scenario(ONE, set=changes, trials=600)).final("return") == [1]


def test_what_a_kept_start_reads_is_evaluated_only_once(scenario):
    changes = {"definitions.d": "1 // (trial == 0)", "states.n": {"values": [0, 1], "start": "d", "keep": True}}
    assert cell(scenario(ONE, set=changes | {"metrics.n.last": "n"})).final("n") == [1]


def test_rounding_does_not_put_a_value_outside_its_domain(scenario):
    changes = {"parameters.tenth": 0.1, "states.n": {"from": 0, "to": 3}, "transition.n": "(tenth + 0.2) * 10"}
    assert cell(scenario(ONE, set=changes | {"metrics.n.last": "next.n"})).final("n") == [3]


def test_a_total_in_each_members_reward_is_worked_out_once(scenario):
    changes = {"agents.one.count": 20_000, "reward.one": "mean(c.index for c in one) - me.index"}
    assert cell(scenario(ONE, set=changes, trials=1)).final("return") == pytest.approx([0], abs=1e-6)
    with pytest.raises(coordtui.InputError, match="more than 100,000,000 items"):
        scenario(ONE, set=changes | {"reward.one": "mean(c.index for c in one if c != me)"})


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        ("sum(v * c.index for c in one)", 2 * 10),
        ("sum(mine() for c in one)", 2 * 5),
        ("sum(c.v for c in one) + sum(max(c.v for c in one) for c in one)", 10 + 20),
        ("mean(c.v for c in one if c.v > 9) if me.v > 9 else 1", 1),
    ],
)
def test_what_differs_by_member_or_could_fail_stays_where_it_is(scenario, reward, expected):
    changes = {"agents.one.count": 5, "states.v": {"from": 0, "to": 99, "per": "one", "start": "me.index"}}
    study = scenario(ONE, set=changes | {'definitions."mine()"': "me.index", "reward.one": reward})
    assert cell(study).final("return") == pytest.approx([expected])


def test_a_learner_is_told_how_far_its_target_was_discounted(scenario):
    changes = {"agents.one.acts": "step % 3 == 0", "transition.done": "step == 4", "experiment.max_steps": 9}
    run, told = Run(scenario(ONE, set=changes, trials=1).cells[0]), []
    run.functions["one_learn_"] = lambda tables, experience, rates: told.append(experience.discount)
    run.run_until()
    assert told == [0.5**3, 0]


def test_a_trial_draws_the_same_wherever_the_run_began(scenario):
    (noisy,) = scenario(ONE, set={"reward.all": "normal(0, 1)", "experiment.trials": 40}).cells
    whole, late = Run(noisy), Run(noisy, first_trial=21)
    whole.run_until()
    late.run_until()
    assert len(set(whole.curves()["return"])) == 40
    assert late.curves()["return"][:19].tolist() == whole.curves()["return"][21:].tolist()
