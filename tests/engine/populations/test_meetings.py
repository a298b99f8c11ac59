"""Pairs, roles and networks."""

from collections import Counter

import pytest

import coordtui
from coordtui.engine import Run

PAIRS = """
[parameters]
n = 6
[agents.person]
count = "n"
match = { pairs = "all" }
actions.side = [0, 1]
[states]
met = { per = "person", from = 0, to = 9999, start = 0, keep = true }
[transition]
met = "me.met + 1"
done = true
[reward]
person = "4 if me.side == me.partner.side else -1"
[learner]
use = "fixed"
action = "1"
[experiment]
runs = 1
trials = 50
"""
RING = {"agents.person.network": {"use": "ring"}}


def pairings(scenario, trials, **changes):
    study = scenario(PAIRS, set=changes, trials=trials)
    run, person = Run(study.cells[0]), study.cells[0].scenario.agents["person"]
    for _ in range(trials):
        run.start_trial()
        partners = run.position(person.variables["partner"]).tolist()
        assert all(partners[other] == me != other for me, other in enumerate(partners) if other < len(partners))
        yield frozenset((me, other) for me, other in enumerate(partners) if me < other < len(partners))


@pytest.mark.parametrize(("changes", "ways"), [({"n": 4}, 3), ({"n": 5}, 15), ({"agents.person.match.pairs": 1}, 15)])
def test_every_pairing_is_as_likely_as_any_other(scenario, changes, ways):
    counts = Counter(pairings(scenario, 3000, **changes))
    assert [count / 3000 for count in counts.values()] == pytest.approx(
        [1 / ways] * ways, abs=4 * (1 / ways / 3000) ** 0.5
    )


def test_on_a_network_only_neighbours_meet_until_none_are_free(scenario):
    counts = Counter(pairings(scenario, 2000, **RING))
    assert {(b - a) % 6 for pairs in counts for a, b in pairs} == {1, 5}
    # After the first pair, a path of four is left. Its middle edge comes next with chance 1/2 * 1/2, and strands two.
    assert sum(count for pairs, count in counts.items() if len(pairs) == 2) / 2000 == pytest.approx(1 / 4, abs=0.04)


@pytest.mark.parametrize(("changes", "playing"), [({}, 6), ({"n": 7}, 6), ({"agents.person.match.pairs": 1}, 2)])
def test_a_member_without_a_partner_sits_the_trial_out(scenario, changes, playing):
    totals = {
        "metrics.before.last": "sum(p.met for p in person)",
        "metrics.after.last": "sum(next.p.met for p in person)",
    }
    paid = {"metrics.paid.last": "sum(p.reward for p in person)"}
    results = coordtui.run(scenario(PAIRS, set=changes | totals | paid), plain=True)
    cell = results.cells[0]
    assert cell.curves("before")[0].tolist() == [playing * trial for trial in range(50)]
    assert cell.curves("after")[0].tolist() == [playing * (trial + 1) for trial in range(50)]
    assert (cell.final("return"), cell.final("paid"), results.agent_steps) == (
        pytest.approx(4),
        4 * playing,
        50 * playing,
    )


def test_a_state_that_is_not_kept_starts_again_when_its_member_is_matched(finals):
    changes = {"agents.person.match.pairs": 1, "states.met.keep": False, "states.met.start": 3}
    metrics = {
        "metrics.now.last": "sum(p.met for p in person.matched)",
        "metrics.least.last": "min(p.met for p in person)",
    }
    found = finals(PAIRS, **changes, **metrics)
    assert (found["now"], found["least"]) == (6, 3)


def test_the_partner_of_one_who_has_none_stops_the_run(finals):
    with pytest.raises(coordtui.InputError, match="has no partner in this trial"):
        finals(PAIRS, n=5, **{"metrics.m.last": "sum(p.partner.side for p in person)"})
    assert finals(PAIRS, n=5, **{"metrics.m.last": "sum(p.partner.side for p in person if p.matched)"})["m"] == 4


ROLES = {
    "agents.person.match.roles": ["speaker", "hearer"],
    "agents.person.actions": {
        "side": False,
        "word": {"values": [0, 1], "role": "speaker"},
        "guess": {"values": [0, 1], "role": "hearer"},
    },
    "agents.person.acts": "step == (me.role == 'hearer')",
    "states.topic": {"per": "person", "values": [0, 1]},
    "observations.person.sensors.cue": {
        "values": [0, 1],
        "at_start": True,
        "value": "me.topic if me.role == 'speaker' else 0",
    },
    "observations.person.sensors.ear": {"values": [0, 1], "value": "me.partner.word"},
    "transition.done": "step == 1",
    "reward.person": "done and (me.guess == me.partner.topic if me.role == 'hearer' else me.partner.guess == me.topic)",
    "learner": {"use": "q", "epsilon": 0.2},
}


def test_roles_have_actions_of_their_own_and_can_learn_a_code(scenario, finals):
    learning = {"experiment.trials": 3000, "experiment.evaluate_every": 10, "n": 3}
    assert finals(PAIRS, **ROLES, **learning)["return"] == 1
    for trial in range(20):
        played = coordtui.replay(scenario(PAIRS, set=ROLES), trial=trial, plain=True)
        speaking, guessing = (step.actions for step in played.steps)
        assert {played.start[f"{who}.role"] for who in speaking} == {"speaker"}
        assert [len(speaking), len(guessing)] == [3, 3]
        assert (
            {action["guess"] for action in speaking.values()} == {action["word"] for action in guessing.values()} == {0}
        )


def test_a_learner_that_sees_others_sees_its_partner(scenario):
    study = scenario(PAIRS, set={"n": 100, "learner": {"use": "joint-action"}}, trials=7)
    run = Run(study.cells[0])
    run.run_until()
    assert run.learners[0].tables["seen"].shape == (100, 1, 2)
    assert run.learners[0].tables["seen"].sum(axis=(1, 2)).tolist() == [7] * 100


@pytest.mark.parametrize(
    ("network", "around_corner", "degrees"),
    [
        ({"use": "lattice"}, [1, 3, 4, 8], 48),
        ({"use": "lattice", "wrap": False}, [1, 4], 34),
        ({"use": "lattice", "neighbourhood": "moore"}, [1, 3, 4, 5, 7, 8, 9, 11], 96),
        ({"use": "ring", "k": 4}, [1, 2, 10, 11], 48),
    ],
)
def test_neighbours_are_listed_in_order(scenario, network, around_corner, degrees):
    run = Run(scenario(PAIRS, set={"agents.person": {"grid": [3, 4], "network": network}}).cells[0])
    assert run.evaluate("person[0].neighbours") == around_corner
    assert run.evaluate("sum(len(p.neighbours) for p in person)") == degrees


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"agents.person.match.pairs": 4}, "6 members make at most 3 pairs"),
        ({"n": 1}, "a population of at least 2"),
        ({"agents.person.match.roles": ["a"]}, "two different names"),
        ({"agents.person.actions.side.role": "a"}, "Give person a match with roles"),
        ({"metrics.m.last": "len(person[0].neighbours)"}, "Give person a network"),
        ({"agents.person.network": {"use": "lattice"}}, "6 members make no square"),
        ({"agents.person.network": {"use": "ring", "k": 1000}, "n": 10**6}, "at most 20,000,000 edges"),
    ],
)
def test_what_cannot_meet_is_refused(scenario, changes, message):
    with pytest.raises(coordtui.InputError, match=message):
        scenario(PAIRS, set=changes)


def test_compiled_it_all_gives_the_same(same_compiled):
    around = {"metrics.m.last": "sum(q.met for p in person.hearer for q in p.neighbours)"}
    same_compiled(PAIRS, **ROLES, **RING, **around, n=9)


def test_a_fixed_learner_says_only_the_parts_of_its_own_role(finals):
    text = """
    [agents.p]
    count = 4
    match = { pairs = "all", roles = ["speaker", "hearer"] }
    actions.word = { values = [5, 6, 7], role = "speaker" }
    learner = { use = "fixed", action = "7" }
    [metrics]
    said = { mean = "sum(c.word for c in p.speaker)" }
    stood = { mean = "sum(c.word for c in p.hearer)" }
    [experiment]
    runs = 1
    trials = 3
    max_steps = 1
    """
    found = finals(text)
    assert (found["said"], found["stood"]) == (7 + 7, 5 + 5)


def test_a_start_that_reads_earlier_members_leaves_alone_those_who_sit_out(finals):
    text = """
    [agents.p]
    count = 5
    match = { pairs = 1 }
    [states]
    x = { per = "p", from = 0, to = 99, start = "trial if me.index == 0 or p[me.index - 1].x >= 0 else 0" }
    [metrics]
    restarted = { last = "sum(next.c.x == trial for c in p)" }
    [experiment]
    runs = 2
    trials = 10
    final = 9
    max_steps = 1
    """
    assert finals(text)["restarted"] == 2


def test_a_member_who_sits_out_earns_none_of_the_shared_reward(finals):
    text = """
    [agents.p]
    count = 5
    match = { pairs = 1 }
    [reward]
    all = 3
    [metrics]
    earned = { sum = "sum(c.reward for c in p)" }
    [experiment]
    runs = 1
    trials = 2
    max_steps = 1
    """
    assert finals(text)["earned"] == 2 * 3
