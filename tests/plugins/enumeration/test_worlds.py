"""Exact values with arrays, masks, pairs and networks, against closed forms."""

import tracemalloc
from typing import ClassVar

import pytest
from attrs import evolve, frozen

from coordtui.engine import InputError, Network, problem_of, solve
from coordtui.engine.scenario import read_study
from coordtui.plugins.enumeration.enumeration import tables_of
from coordtui.plugins.enumeration.reference import reference


def cell(text, **settings):
    return read_study("test.toml", text=text, settings=settings).cells[0]


def values(text, horizon=None, **settings):
    """Returns the random policy's value and the optimum."""
    found = solve(problem_of(cell(text, **settings), horizon))
    assert found.random.exact and found.optimum.exact
    return pytest.approx((found.random.value, found.optimum.value))


BOXES = """
agents.a.actions.box = [0, 1, 2]
states.full = { shape = [3], values = [0, 1], start = "chance(0.5)" }
transition.full = { set = "(a.box, 0)" }
reward.all = "full[a.box]"
"""


def test_an_array_that_is_seen_tells_where_to_look():
    assert values(BOXES, 1) == (1 / 2, 1 / 2)
    assert values(BOXES + 'observations.a.states = ["full"]', 1) == (1 / 2, 7 / 8)


@pytest.mark.parametrize("length", [3, 100])  # a long array keeps a list of its changes
def test_a_sparse_write_empties_one_box_and_leaves_the_others(length):
    text = BOXES.replace("[3]", f"[{length}]").replace('"chance(0.5)"', "1")
    assert values(text, 3) == (3 * (1 - (2 / 3) ** 3), 3)


def test_an_array_that_only_adds_is_carried_though_no_rule_reads_its_past():
    text = """
    agents.a.actions.box = [0, 1]
    states.hits = { shape = [2], from = 0, to = 2, start = 0 }
    transition.hits = { add = "(a.box, 1) if chance(0.5) else []" }
    transition.done = "step == 1"
    reward.all = "next.hits[0] == 2"
    """
    assert values(text) == (1 / 16, 1 / 4)


def test_an_array_sensor_is_read_at_the_start_and_named_as_lists():
    text = f"""{BOXES}
    [observations.a.sensors]
    near = {{ shape = [2], values = [0, 1], at_start = true, value = "[next.full[k] for k in range(2)]" }}
    """
    assert values(text, 1) == (1 / 2, 7 / 8)
    assert tables_of(cell(text), 1).observations == (("[0,0]", "[0,1]", "[1,0]", "[1,1]"),)


def test_sampling_never_draws_one_thing_twice():
    text = """
    agents.a.actions.x = [0, 1]
    states.spots = { shape = [2], from = 0, to = 3, start = "sample(range(4), 2)" }
    reward.all = "spots[0] == spots[1] if a.x else 0 in spots"
    """
    assert values(text, 1) == (1 / 4, 1 / 2)


MASKED = """
agents.a = { actions.x = [0, 1, 2], legal = "me.x != shut" }
states.shut = [0, 1, 2]
reward.all = "[1, 2, 6][a.x]"
"""


def test_an_illegal_action_earns_nothing_of_its_own():
    assert values(MASKED.replace("me.x != shut", "me.x != 2"), 1) == (1.5, 2)


def test_a_member_is_told_its_mask():
    assert values(MASKED, 1) == (3, (6 + 6 + 2) / 3)
    assert values(MASKED.replace("[1, 2, 6][a.x]", "a.x == (shut + 1) % 3"), 1) == (1 / 2, 1)
    assert tables_of(cell(MASKED), 1).observations == (("legal=0|1", "legal=0|2", "legal=1|2"),)


def test_a_mask_and_a_reward_see_the_same_draw():
    text = """
    definitions.lucky = "chance(0.25)"
    agents.a = { actions.x = [0, 1], legal = "me.x == 0 or lucky" }
    reward.all = "a.x * (4 if lucky else -100)"
    """
    assert values(text, 2) == (1, 2)


def test_having_no_legal_action_is_a_fault_only_within_the_horizon():
    text = BOXES.replace('"chance(0.5)"', "1") + 'agents.a.legal = "full[me.box]"'
    assert values(text, 3) == (3, 3)
    with pytest.raises(InputError, match="a has no legal action"):
        values(text, 4)


ROAD = """
agents.d = { count = 2, actions.side = [0, 1], match = { pairs = 1 } }
transition.done = true
reward.d = "me.side != me.partner.side"
experiment.until = "trial > 5"
"""


@pytest.mark.parametrize(("count", "optimum"), [(2, 1), (3, 2 / 3), (4, 4 / 6)])
def test_one_pair_of_strangers_can_differ_as_often_as_the_largest_cut(count, optimum):
    assert values(ROAD, **{"agents.d.count": count}) == (1 / 2, optimum)


@pytest.mark.parametrize(("count", "optimum"), [(4, 1), (5, 4 / 5)])
def test_neighbours_on_a_ring_can_always_differ_only_if_it_is_even(count, optimum):
    assert values(ROAD, **{"agents.d.count": count, "agents.d.network.use": "ring"}) == (1 / 2, optimum)


def test_roles_break_the_tie():
    settings = {"agents.d.count": 3, "agents.d.match.roles": ["first", "second"]}
    assert values(ROAD, **settings) == (1 / 2, 1)
    assert values(ROAD, **settings, **{"reward.d": "d.first[0].side > d.second[0].side"}) == (1 / 4, 1)


def test_a_pair_takes_turns_to_signal():
    text = """
    [agents.p]
    count = 3
    match = { pairs = 1, roles = ["speaker", "hearer"] }
    acts = "step == (me.role == 'hearer')"
    actions.x = [0, 1]
    [states]
    card = { per = "p", values = [0, 1] }
    [observations.p]
    states = ["card"]
    sensors.heard = { values = [0, 1], value = "me.partner.x" }
    [transition]
    done = "step == 1"
    [reward]
    all = "step == 1 and p.hearer[0].x == p.speaker[0].card"
    """
    assert values(text) == (1 / 2, 1)


def test_a_fixed_network_needs_no_matching():
    text = """
    agents.d = { count = 3, actions.side = [0, 1], network.use = "ring" }
    reward.all = "mean(a.side != b.side for a in d for b in a.neighbours)"
    """
    assert values(text, 1) == (1 / 2, 2 / 3)


def test_pairs_that_earn_apart_are_no_team():
    with pytest.raises(InputError, match="rewards differ by agent"):
        values(ROAD, **{"agents.d.count": 4, "agents.d.match.pairs": 2})


def test_what_those_who_sit_out_keep_from_other_trials_is_refused():
    with pytest.raises(InputError, match=r"sits out has kept .* Read only me.partner or d.matched"):
        values(ROAD, **{"agents.d.count": 3, "reward.d": "sum(other.side for other in d)"})
    assert values(ROAD, **{"agents.d.count": 3, "reward.d": "sum(other.side for other in d.matched)"}) == (1, 2)


def test_those_who_sit_out_may_be_counted_but_not_read_through_a_definition():
    settings = {"agents.d.count": 3, "definitions.everyone": "[each for each in d]"}
    with pytest.raises(InputError, match="sits out has kept"):
        values(ROAD, **settings, **{"reward.d": "sum(other.side for other in everyone)"})
    assert values(ROAD, **settings, **{"reward.d": "len(d) * (me.side + me.partner.side)"}) == (3, 6)


def test_a_random_network_is_refused():
    @frozen
    class Drawn(Network):
        random: ClassVar[bool] = True

    ring = cell(ROAD, **{"agents.d.count": 4, "agents.d.network.use": "ring"})
    agent = ring.scenario.agents["d"]
    agents = {"d": evolve(agent, network=evolve(agent.network, plugin=Drawn()))}
    with pytest.raises(InputError, match="each run draws its own network"):
        tables_of(evolve(ring, scenario=evolve(ring.scenario, agents=agents)))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (ROAD.replace("count = 2", "count = 1000000"), "1,000,000 agents"),
        (BOXES.replace("[3]", "[1000000]"), "a state has 1,000,000 entries"),
    ],
)
def test_what_is_far_too_large_is_refused_before_anything_is_built(text, why):
    large = cell(text)
    with pytest.raises(InputError, match=why):
        tables_of(large)
    tracemalloc.start()
    found = reference(large)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found is None and peak < 500_000
