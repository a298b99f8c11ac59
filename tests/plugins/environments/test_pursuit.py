"""On a torus of side 5, offset 1 is east of the prey, 4 west, 5 south and 20 north."""

from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import coordtui
from coordtui.engine.replaying import after, play_trial, replay
from coordtui.plugins.enumeration.enumeration import tables_of
from coordtui.plugins.environments.pursuit import (
    ALONE,
    COLLISION,
    FIRST_CAPTURES,
    MOVES,
    NOTHING,
    SECOND_CAPTURES,
    Pursuit,
)

KEYS = range(0, 40_000, 10)


def hunt(first, second, first_move, second_move, *, key=0, rests=0.2, size=5):
    return Pursuit(size).hunt(key, first, second, MOVES.index(first_move), MOVES.index(second_move), rests)


@pytest.mark.parametrize(
    ("situation", "event"),
    [
        ((1, 4, "west", "stay"), FIRST_CAPTURES),
        ((20, 5, "stay", "north"), SECOND_CAPTURES),
        ((1, 6, "west", "stay"), ALONE),  # a corner is not beside the prey
        ((1, 10, "west", "north"), ALONE),  # arriving beside it is not standing there
        ((1, 4, "west", "east"), COLLISION),  # even on the prey
        ((2, 3, "east", "stay"), COLLISION),
        ((2, 3, "east", "west"), NOTHING),  # they may swap
        ((1, 4, "stay", "stay"), NOTHING),
    ],
)
def test_what_happens(situation, event):
    assert hunt(*situation).event == event


def test_the_prey_rests_or_takes_a_free_neighbour():
    moves = Counter(MOVES[hunt(1, 7, "stay", "stay", key=key).prey_move] for key in KEYS)
    shares = {move: count / len(KEYS) for move, count in moves.items()}
    assert shares == approx({"stay": 0.2, "north": 0.8 / 3, "south": 0.8 / 3, "west": 0.8 / 3}, abs=0.025)


def test_a_blunder_scatters_the_predators_evenly():
    blunders = Counter(hunt(1, 4, "west", "stay", key=key, size=3)[:2] for key in KEYS)
    assert set(blunders) == set(permutations(range(1, 9), 2))
    assert max(blunders.values()) < 1.5 * len(KEYS) / 56


@given(st.data(), st.integers(3, 10), st.integers(0, 2**32), st.sampled_from(MOVES), st.sampled_from(MOVES))
def test_the_three_stay_apart_and_predators_go_where_they_chose(data, size, key, first_move, second_move):
    def place(prey, offset, move="stay"):
        down, across = {"north": (-1, 0), "south": (1, 0), "east": (0, 1), "west": (0, -1), "stay": (0, 0)}[move]
        return (prey // size + offset // size + down) % size, (prey % size + offset % size + across) % size

    prey = data.draw(st.integers(0, size**2 - 1))
    first, second = data.draw(st.lists(st.integers(1, size**2 - 1), min_size=2, max_size=2, unique=True))
    outcome = hunt(first, second, first_move, second_move, key=key, size=size)
    assert len({0, outcome.first_offset, outcome.second_offset}) == 3
    if outcome.event == NOTHING:
        fled = Pursuit(size).neighbour(prey, outcome.prey_move)
        assert place(fled, outcome.first_offset) == place(prey, first, first_move)
        assert place(fled, outcome.second_offset) == place(prey, second, second_move)


@pytest.mark.parametrize(
    ("second_offset", "second_move", "reward", "prey_cells"),
    [(4, "stay", 37.5, 25), (4, "east", -10, 1), (6, "stay", -25, 1)],
)
def test_the_scenario_pays_as_the_paper_does_and_only_a_capture_moves_the_prey(
    second_offset, second_move, reward, prey_cells
):
    settings = {"size": 5, "experiment.max_steps": 1, "learner.use": "fixed", "states.prey.start": 0}
    settings |= {"states.first_offset.start": 1, "agents.first.learner.action": "west"}
    settings |= {"states.second_offset.start": second_offset, "agents.second.learner.action": second_move}
    run = after(coordtui.load("pursuit", conditions="independent", set=settings).cells[0], 0, 0, plain=True)
    trials = [play_trial(run) for _ in range(250)]
    assert {trial.earned for trial in trials} == {reward}
    assert len({trial.steps[0].state["prey"] for trial in trials}) == prey_cells


@pytest.mark.parametrize(
    ("condition", "extra"), [("base", []), ("full", ["goal"]), ("sound", ["heard"]), ("belief", ["belief_bin_1"])]
)
def test_it_takes_goal_sound_and_belief_from_toml(condition, extra):
    step = replay("pursuit-roles", trial=0, conditions=condition, plain=True).steps[0]
    assert set(step.observations["first"]) == {"first_offset", "second_offset", "goal"}
    assert set(step.observations["second"]) == {"first_offset", "second_offset", *extra}


def test_a_belief_follows_bayes_rule_over_the_python_dynamics():
    """Standing still doubles the odds that the first predator supports: 1/2, 2/3, 4/5, 8/9."""
    settings = {"agents.first.learner": {"use": "fixed", "action": "stay"}, "observations.second.belief.bins": 100}
    steps = replay("pursuit-roles", trial=0, conditions="belief", set=settings, plain=True).steps
    assert [step.observations["second"]["belief_bin_1"] for step in steps[:4]] == [50, 66, 80, 88]


def test_it_compiles_with_every_addition_and_gives_the_plain_numbers(scenario):
    text = 'extends = "pursuit-roles"\nconditions.all.like = ["sound", "belief"]'
    study = scenario(text, conditions="all", runs=1, trials=20)
    assert coordtui.run(study, notify=pytest.fail).digest == coordtui.run(study, plain=True).digest


def test_its_draws_can_be_enumerated():
    """The prey's own cell changes nothing, so a torus of side 3 has 8 * 7 states."""
    tables = tables_of(coordtui.load("pursuit", conditions="independent", set={"size": 3}).cells[0])
    assert tables.start.tolist() == approx([1 / 56] * 56)
    # Either predator may capture, from any of four sides, with its partner on one of the other three.
    assert (abs(tables.reward - 37.5) < 1e-9).sum() == 2 * 4 * 3


def test_a_torus_too_small_for_four_neighbours_is_refused():
    with pytest.raises(coordtui.InputError, match="from 3 to 100"):
        coordtui.load("pursuit", set={"size": 2})
