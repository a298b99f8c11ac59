"""Goal, sound, belief, memory, groups and turns, with arrays, masks, pairs and networks."""

import numpy as np
import pytest

import coordtui
from coordtui.engine import Run

CROWD = """
[agents.p]
count = 6
actions.go = [0, 1]
[states]
goal = [0, 1]
kind = { per = "p", values = [0, 1], start = "me.index % 2", keep = true }
[reward]
p = "me.go == goal"
[learner]
epsilon = 0.3
[experiment]
runs = 1
trials = 12
max_steps = 3
"""
RING = {"agents.p.network": {"use": "ring"}}
ONE_PAIR = {"agents.p.match": {"pairs": 1, "roles": ["speaker", "hearer"]}}
VIEW = {"observations.p.sensors.view": {"shape": [2], "values": [0, 1], "value": "[step % 2, me.kind]", "start": 0}}
MASK = {"agents.p.legal": "me.go == 0 or (step + me.index) % 2"}


def started(scenario, changes, steps=0):
    run = Run(scenario(CROWD, set=changes).cells[0])
    run.start_trial()
    for _ in range(steps):
        run.step()
    return run


def test_a_goal_that_is_an_array_is_seen_whole(scenario):
    array = {"states.goal": {"shape": [2], "values": [0, 1, 2], "start": [2, 1]}, "reward.p": 0}
    run = started(scenario, array | {"observations.p.goal": True})
    assert run.observations(run.learners[0]).tolist() == [7] * 6


def test_of_a_goal_for_each_member_each_sees_its_own(scenario):
    own = {"states.goal": {"per": "p", "shape": [2], "values": [0, 1, 2], "start": "[me.index // 3, me.index % 3]"}}
    run = started(scenario, own | {"observations.p.goal": True, "reward.p": 0})
    assert run.observations(run.learners[0]).tolist() == [0, 1, 2, 3, 4, 5]


def test_memory_keeps_every_entry_of_an_array(scenario):
    run = started(scenario, VIEW | {"observations.p.memory": 2}, steps=3)
    assert run.evaluate("[next.m.observation_1_ago for m in p]") == [2, 3] * 3  # the view was [1, kind]


def test_memory_keeps_a_whole_message(scenario):
    says = {"use": "fixed", "action": {"go": 0, "sound_0": 1, "sound_1": "me.kind"}}
    hears = {"sound": {"speaker": "p[1 - me.kind]", "length": 2, "start": 0}, "memory": 2}
    run = started(scenario, {"learner": says, "observations.p": hears}, steps=2)
    assert run.evaluate("[next.m.observation_1_ago for m in p]") == [3, 2] * 3


def test_a_mask_can_limit_what_is_said(scenario):
    hears = {"observations.p.sound": {"speaker": "p[1]", "length": 2}}
    run = started(scenario, hears | {"agents.p.legal": "me.sound == [me.kind, 0]"}, steps=1)
    assert run.evaluate("[next.m.heard for m in p]") == [[1, 0]] * 6


def test_a_mask_can_read_a_belief(scenario):
    sure = {"observations.p.belief.likelihood": "goal == next.goal", "agents.p.legal": "me.belief[me.go] > 0"}
    assert started(scenario, sure, steps=2).evaluate("[m.reward for m in p]") == [1] * 6


def test_a_belief_about_a_neighbour_weighs_that_neighbours_actions(scenario):
    belief = {
        "about": "me.neighbours[0].kind",
        "likelihood": "0.8 if me.neighbours[0].go == me.neighbours[0].kind else 0.2",
    }
    honest = {"learner": {"use": "fixed", "action": "me.kind"}, "observations.p.belief": belief}
    run = started(scenario, RING | honest, steps=2)
    assert run.evaluate("[m.belief[1] for m in p]") == pytest.approx([0.8, 0.2] * 3)


def test_a_sound_and_a_sensor_can_start_from_the_partner_though_some_have_none(scenario):
    sees = {
        "sound": {"speaker": "me.partner", "start": "me.partner.kind"},
        "sensors": {"theirs": {"values": [0, 1], "value": "next.me.partner.kind", "at_start": True}},
    }
    run = started(scenario, ONE_PAIR | {"observations.p": sees})
    assert run.evaluate("all(next.m.heard == next.m.theirs == next.m.partner.kind for m in p.matched)")


EVERYTHING = {
    "observations.p.goal": True,
    "observations.p.sound": {"speaker": "me.partner", "length": 2, "role": "speaker", "noise": 0.2},
    "observations.p.belief": {"about": "me.partner.kind", "evidence": ["heard", "me.partner.go"], "bins": 2},
    "observations.p.memory": 1,
    "agents.p.acts": "step % 2 == (me.role == 'hearer')",
    "agents.p.groups.odd": {"where": "me.kind", "learner": {"use": "joint-action"}},
    **VIEW,
    **MASK,
    **RING,
    **ONE_PAIR,
}


def test_a_member_that_sits_out_is_left_as_it_was(scenario):
    run = started(scenario, EVERYTHING, steps=3)
    agent = run.scenario.agents["p"]

    def belongings():
        variables = [run.position(each) for each in agent.variables.values() if each.name != "partner"]
        return [each.copy() for each in (*variables, *(t for its in run.learners for t in its.tables.values()))]

    for _ in range(10):
        before = belongings()
        run.run_until(run.trials_over + 1)
        changed = [(old != new).reshape(6, -1).any(axis=1) for old, new in zip(before, belongings(), strict=True)]
        assert np.any(changed, axis=0).tolist() == run.taking_part(agent).tolist()


def test_compiled_it_all_gives_the_same(scenario):
    study = scenario(CROWD, set=EVERYTHING | {"experiment.evaluate_every": 3}, trials=60)
    assert coordtui.run(study, notify=pytest.fail).digest == coordtui.run(study, plain=True).digest


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"states.goal": {"shape": [2], "values": [0, 1]}, "observations.p.belief.likelihood": 1}, "has a shape"),
        ({"observations.p.belief": {"about": "me.partner.kind", "likelihood": 1}}, "Give p a match"),
        (RING | {"observations.p.belief": {"about": "me.neighbours.kind", "likelihood": 1}}, "belief.*neighbours"),
        (RING | {"observations.p.belief.evidence": ["me.neighbours.go"]}, "belief.*neighbours"),
        ({"observations.p.belief.evidence": ["p.go"]}, r"p is a population: write p\[0\].go"),
        (
            VIEW | {"observations.p": {"sensors": {"view": {"shape": [40], "value": 0}}, "memory": 2}},
            "too many observations",
        ),
    ],
)
def test_what_cannot_be_combined_says_why(scenario, changes, message):
    with pytest.raises(coordtui.InputError, match=message):
        scenario(CROWD, set=changes)
