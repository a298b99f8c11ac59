"""The belief that learns its likelihood by counting, and beliefs about other members."""

import numpy as np
import pytest

import coordtui
from coordtui.engine import Run

# The goal alternates, and `clue` always shows it. Each trial is cut short after two steps.
CLUES = """
[agents.a]
actions.go = [0, 1]
[states]
goal = { values = [0, 1], start = "trial % 2" }
clue = { values = [0, 1, 2], start = 2 }
[observations.a]
belief = { evidence = ["clue"] }
[transition]
clue = "goal"
[experiment]
runs = 1
trials = 100
max_steps = 2
"""


def beliefs_in_goal_1(study, trials):
    """After each step of each trial."""
    run, found = Run(study.cells[0]), []
    for _ in range(trials):
        run.start_trial()
        while not run.over:
            found.append(run.step().after["a._belief_1"].item())
    return found


def test_it_learns_from_a_trial_only_once_that_has_ended(scenario):
    # Counts by goal and clue: all 1 in trial 0; [3, 1, 1] and [1, 1, 1] in trial 1; [3, 1, 1] and [1, 3, 1] in trial 2.
    by_hand = [1 / 2, 1 / 2, 5 / 8, 25 / 34, 1 / 4, 1 / 10]
    assert beliefs_in_goal_1(scenario(CLUES), 3) == pytest.approx(by_hand)


def test_counts_start_from_the_pseudocount(scenario):
    study = scenario(CLUES, set={"observations.a.belief.pseudocount": 0.5})
    assert beliefs_in_goal_1(study, 3)[4] == pytest.approx(0.5 / 3)


def test_a_trial_that_evaluates_is_not_counted(scenario):
    run = Run(scenario(CLUES, set={"experiment.evaluate_every": 2}, trials=10).cells[0])
    run.run_until()
    assert np.allclose(run.evaluate("a.likelihood_0"), [[11 / 13, 1 / 13, 1 / 13], [1 / 3, 1 / 3, 1 / 3]])


STREAMS = {
    "states.goal.start": False,
    "observations.a.sensors.pair": {"shape": [2], "values": [0, 1], "value": "[goal != chance(0.2), chance(0.5)]"},
    "observations.a.belief.evidence": ["pair", "a.go"],
    "learner.use": "random",
    "experiment": {"trials": 3000, "final": 2000, "max_steps": 1},
    "metrics.right.last": "next.a.belief_bin_1 >= 5 if goal else next.a.belief_bin_1 < 5",
}


def test_it_finds_the_one_stream_that_tells_and_is_then_right_as_often_as_that_stream(scenario):
    run = Run(scenario(CLUES, set=STREAMS).cells[0])
    run.run_until()
    tells, noise, action = (run.evaluate(f"a.likelihood_{k}") for k in range(3))
    assert np.allclose(tells, [[0.8, 0.2], [0.2, 0.8]], atol=0.04)
    assert np.allclose([noise, action], 0.5, atol=0.04)
    assert run.finals()["right"] == pytest.approx(0.8, abs=0.03)


# Each member shows its own kind, truly nine times in ten.
KINDS = """
[agents.p]
count = 5
actions.show = [0, 1]
match = { pairs = 1 }
learner = { use = "fixed", action = "me.kind" }
[states]
kind = { per = "p", values = [0, 1] }
[observations.p]
belief = { about = "me.partner.kind", likelihood = "0.9 if me.partner.show == me.partner.kind else 0.1" }
[reward]
p = "expected(10 * me.partner.kind + me.kind)"
[experiment]
runs = 1
trials = 30
max_steps = 1
[metrics]
off = { last = "max(abs(m.reward - (9 if m.partner.kind else 1) - m.kind) for m in p.matched)" }
"""


def test_a_belief_about_a_partners_state_leaves_the_members_own_alone(scenario):
    assert coordtui.run(scenario(KINDS), plain=True).cells[0].curves("off").max() < 1e-12


def test_each_member_counts_only_the_trials_that_it_plays(scenario):
    learns = {"observations.p.belief": {"likelihood": False, "evidence": ["me.partner.show"]}}
    run, counts = Run(scenario(KINDS, set=learns).cells[0]), np.ones((5, 2, 2))
    for _ in range(30):
        run.start_trial()
        run.step()
        for member, kind in run.evaluate("[[m.index, m.partner.kind] for m in p.matched]"):
            expected = counts[member] / counts[member].sum(axis=1, keepdims=True)
            assert np.allclose(run.evaluate(f"p[{member}].likelihood_0"), expected)
            counts[member, kind, kind] += 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"likelihood": "1"}, "give either likelihood"),
        ({"evidence": False}, "give either likelihood"),
        ({"evidence": []}, "from 1 to 64 streams"),
        ({"evidence": ["clue", "next.clue"]}, "each once"),
        ({"evidence": ["clu"]}, 'Did you mean "clue"'),
        ({"evidence": ["clue + 1"]}, "is not the name of a state"),
        ({"evidence": ["b.go"]}, 'unknown agent "b"'),
        ({"evidence": ["goal"]}, "cannot be evidence about itself"),
        ({"pseudocount": 0}, "pseudocount: must be"),
        ({"about": "a.goal"}, "belongs to no member"),
    ],
)
def test_a_belief_that_cannot_be_says_why(scenario, changes, message):
    with pytest.raises(coordtui.InputError, match=message):
        scenario(CLUES, set={"observations.a.belief": changes})
