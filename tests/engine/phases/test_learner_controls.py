"""Freezing, resetting and overruling a learner, reading it, and its first values. Every number can be had by hand."""

import pytest

import coordtui
from coordtui.engine import InputError, Run

ARMS = """
[agents.a]
count = 2
actions.arm = ["left", "right"]
[transition]
done = true
[reward]
a = "me.arm == 'right'"
[learner]
alpha = 0.5
[experiment]
runs = 1
trials = 6
"""


def played(scenario, text=ARMS, **changes):
    run = Run(scenario(text, set=changes).cells[0])
    run.run_until()
    return run


def curve(scenario, expression, plain=True, **changes):
    study = scenario(ARMS, set={"metrics.m.last": expression, **changes})
    return coordtui.run(study, plain=plain).cells[0].curves("m")[0].tolist()


def test_a_forced_action_is_taken_and_learned_from(scenario):
    run = played(scenario, **{"agents.a.forced": {"when": "me.index == 1", "arm": "right"}, "learner.initial": -1})
    assert run.learners[0].tables["values"][1, 0].tolist() == [-1, 1 - 2 / 2**6]


def test_forcing_reads_what_the_learners_chose(scenario):
    changes = {"learner": {"use": "fixed", "action": "'left' if me.index else 'right'"}}
    changes["agents.a.forced.arm"] = "a[1 - me.index].arm"
    assert curve(scenario, "a[0].arm == 'left' and a[1].arm == 'right'", **changes) == [1] * 6


def test_the_parts_that_are_not_forced_stay_as_chosen(scenario):
    changes = {"agents.a.actions.z": [0, 1, 2], "learner": {"use": "fixed", "action": {"arm": "right", "z": 1}}}
    changes["agents.a.forced"] = {"when": "trial % 2", "z": 2}
    assert curve(scenario, "a[0].z + 10 * (a[0].arm == 'right')", **changes) == [11, 12] * 3


def test_a_forced_action_must_be_legal(scenario):
    with pytest.raises(InputError, match=r"agents.a.forced.*not legal for a\[0\]"):
        played(scenario, **{"agents.a.legal": "me.arm == 'left'", "agents.a.forced.arm": "right"})


def test_a_frozen_group_is_greedy_and_changes_nothing(scenario):
    group = {"where": "me.index == 0", "learner": {"learns": False, "initial": "me.arm == 'left'"}}
    run = played(scenario, **{"agents.a.groups.old": group, "learner.epsilon": 1, "experiment.trials": 100})
    assert run.learners[0].tables["values"][0, 0].tolist() == [1, 0]
    assert run.learners[1].tables["values"][1, 0].tolist() == pytest.approx([0, 1])
    assert run.actions(run.scenario.agents["a"])[0] == 0


@pytest.mark.parametrize("initial", [-1, "-1 - (me.arm == 'left')"])
def test_a_reset_gives_one_member_its_first_tables(scenario, initial):
    changes = {"agents.a.forced.arm": "right", "learner.initial": initial}
    run = played(scenario, **changes, **{"learner.reset": "trial == 4 and me.index == 1"})
    assert run.learners[0].tables["values"][:, 0, 1].tolist() == [1 - 2 / 2**6, 1 - 2 / 2**2]


def test_a_frozen_learner_is_not_reset(scenario):
    text = ARMS + '[phases.train]\ntrials = 60\n[phases.test]\nafter = "train"\nlearner.learns = false'
    study = scenario(text, set={"learner.reset": "trial == 0", "learner.epsilon": 0.5})
    assert coordtui.run(study, plain=True).cells[1].final("return").tolist() == [1]


def test_initial_is_an_expression_of_the_observation_and_the_action(scenario):
    text = """
        [agents.a]
        count = 2
        actions = { u = [0, 1], v = [0, 1, 2] }
        [states]
        pair = { shape = [2], from = 1, to = 2 }
        z = { per = "a", values = [5, 6, 7] }
        [definitions]
        both = "10 * pair[0] + sum(pair[i] * i for i in range(2))"
        [observations.a]
        states = ["pair", "z"]
        [learner]
        initial = "100000 * me.index + 10000 * me.z + 100 * both + 10 * me.u + me.v"
    """
    run = Run(scenario(text).cells[0])
    run.start_trial()
    expected = [
        [
            [100000 * member + 10000 * z + 100 * both + 10 * u + v for u in (0, 1) for v in (0, 1, 2)]
            for z in (5, 6, 7)
            for both in (11, 12, 21, 22)
        ]
        for member in (0, 1)
    ]
    assert run.learners[0].tables["values"].tolist() == expected


def test_a_random_initial_value_is_drawn_for_every_entry(scenario):
    changes = {"states.s": [0, 1, 2], "observations.a.states": ["s"], "learner.initial": "normal(100 * s, 1)"}
    run = Run(scenario(ARMS, set=changes).cells[0])
    run.start_trial()
    values = run.learners[0].tables["values"]
    assert len(set(values.ravel())) == 12
    assert (values / 100).round().tolist() == [[[0, 0], [1, 1], [2, 2]]] * 2


def test_initial_does_not_overwrite_what_a_phase_inherits(scenario):
    text = ARMS + '[phases.train]\n[phases.test]\nafter = "train"\nlearner.learns = false'
    study = scenario(text, set={"learner.initial": "0.9 if me.arm == 'left' else 0.5"})
    assert coordtui.run(study, plain=True).cells[1].final("return").tolist() == [1]


@pytest.mark.parametrize("plain", [True, False])
def test_greedy_and_unchanged_follow_the_values(scenario, monkeypatch, plain):
    """Left starts at 0.8 and earns nothing, so it falls to 0.4 and 0.2. Right stays at 0.3 until it is tried."""
    monkeypatch.setenv("COORDTUI_COMPILE", "always")
    changes = {"learner.initial": "0.8 if me.arm == 'left' else 0.3"}
    found = curve(scenario, "100 * (a[1].greedy == 'right') + a[1].unchanged", plain, **changes)
    assert found == [0, 1, 100, 101, 102, 103]


def test_greedy_is_what_it_would_do_without_exploring(scenario):
    changes = {"learner.initial": "me.arm == 'right'", "learner.epsilon": 1, "experiment.trials": 30}
    assert curve(scenario, "a[0].greedy.arm == 'right'", **changes) == [1] * 30
    assert 0 < sum(curve(scenario, "a[0].arm == 'right'", **changes)) < 30


def test_an_agents_own_name_hides_a_readout(scenario):
    assert curve(scenario, "a[1].greedy", **{"agents.a.definitions.greedy": "7 * me.index"}) == [7] * 6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"agents.a.legal": "me.arm == me.greedy"}, '"greedy" is not known before the agents choose'),
        ({"agents.a.forced.arms": "left"}, 'no part "arms". Did you mean "arm"'),
        ({"agents.a.forced.when": "trial == 0"}, "say what is forced"),
        ({"learner.learn": False}, 'Did you mean "learns"'),
        ({"learner.learns": 3}, "expected true or false"),
        ({"learner.initial": "a[0].nonsense"}, "unknown name"),
        ({"learner": {"use": "centralised", "initial": "trial"}}, "a team's initial value is one number"),
    ],
)
def test_what_cannot_be_is_refused(scenario, changes, message):
    with pytest.raises(InputError, match=message):
        scenario(ARMS, set=changes)
