"""Legal actions bind exploring, greedy choice and the bootstrap alike."""

from collections import Counter

import pytest
from attrs import frozen

import coordtui
from coordtui.engine import Run

# Action 2 pays most, but is legal only where x is 0. The trial goes from x = 0 to x = 1, and ends there.
LADDER = """
[agents.a]
actions.go = [0, 1, 2]
legal = "me.go < 2 or x == 0"
[states]
x = { values = [0, 1], start = 0 }
[observations.a]
states = ["x"]
[transition]
x = 1
done = "x == 1"
[reward]
all = "a.go"
[learner]
use = "q"
alpha = 1
gamma = 0.5
initial = 100
[experiment]
runs = 1
trials = 200
"""


def second_actions(study):
    run, counts = Run(study.cells[0]), Counter()
    while not run.finished:
        run.start_trial()
        run.step()
        counts[run.step().actions["a"]["go"]] += 1
    return counts


@pytest.mark.parametrize("exploring", [{}, {"epsilon": 1}, {"temperature": 50}])
def test_the_bootstrap_counts_only_legal_actions(scenario, exploring):
    run = Run(scenario(LADDER, set={"learner": exploring}).cells[0])
    run.run_until()
    # Were the untried 100 counted, the first row would be 50, 51, 52.
    assert run.learners[0].tables["values"][0].tolist() == [[0.5, 1.5, 2.5], [0, 1, 100]]


@pytest.mark.parametrize("learner", [{"use": "random"}, {"epsilon": 1}])
def test_exploring_is_uniform_among_the_legal(scenario, learner):
    counts = second_actions(scenario(LADDER, set={"learner": learner}, trials=2000))
    assert counts == pytest.approx({0: 1000, 1: 1000}, abs=90)


def test_a_definition_reads_the_candidate(scenario):
    changes = {"agents.a.definitions.target": "x + me.go", "agents.a.legal": "me.target == 2"}
    assert second_actions(scenario(LADDER, set=changes)) == {1: 200}


def test_a_teams_joint_action_is_legal_if_each_share_is(finals):
    team = {"agents.b": {"actions": {"go": [0, 1]}, "legal": "me.go == 0"}, "learner.use": "centralised"}
    assert finals(LADDER, **team, **{"reward.all": "a.go + 10 * b.go"})["return"] == 3


def test_no_legal_action_stops_the_run_unless_the_trial_is_over(finals):
    with pytest.raises(coordtui.InputError, match=r"\[agents.a\] legal: a has no legal action.*step 0 of trial 0"):
        finals(LADDER, **{"agents.a.legal": "x == 0"})
    assert finals(LADDER, **{"agents.a.legal": "x == 0", "experiment.max_steps": 1})["steps"] == 1


def test_an_illegal_choice_stops_the_run(finals, scenario):
    with pytest.raises(coordtui.InputError, match='"fixed" chose an action that is not legal'):
        finals(LADDER, learner={"use": "fixed", "action": "2"})
    run = Run(scenario(LADDER).cells[0])
    run.start_trial()
    run.step({"a": [2]})
    assert run.legal(run.scenario.agents["a"]).tolist() == [[True, True, False]]
    with pytest.raises(coordtui.InputError, match="action 2 is not legal for a"):
        run.step({"a": [2]})


@frozen
class OwnWorth(coordtui.QLearning):
    def worth(self, tables, turn, rates):
        return tables.best[turn.row, 0, turn.lane]


def test_a_worth_that_may_count_illegal_actions_is_refused(scenario):
    coordtui.register(OwnWorth)
    with pytest.raises(coordtui.InputError, match="give OwnWorth knows_masks = True"):
        scenario(LADDER, set={"learner.use": "own-worth"})


def test_compiled_it_all_gives_the_same(same_compiled):
    same_compiled(LADDER, learner={"epsilon": 0.3, "temperature": 2})


def test_a_draw_reads_the_candidate(scenario):
    run = Run(scenario(LADDER, set={"agents.a.legal": "chance(me.go != 1)"}).cells[0])
    run.start_trial()
    assert run.legal(run.scenario.agents["a"]).tolist() == [[True, False, True]]
