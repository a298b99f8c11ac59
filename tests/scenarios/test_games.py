"""Foraging, the switch riddle and Tiny Hanabi, against figures that can be checked by hand."""

from itertools import combinations

import numpy as np
import pytest
from pytest import approx

import coordtui
from coordtui.engine import Run

NOTHING, NORTH, SOUTH, WEST, EAST, LOAD = range(6)
EMPTY = [-1, -1, 0]


def cell_of(name, condition=None, **settings):
    (cell,) = coordtui.load(name, conditions=[condition] if condition else [], set=settings).cells
    return cell


@pytest.mark.parametrize(("public", "optimum"), [(True, 10), (False, 8)])
def test_a_signal_is_worth_two_in_tiny_hanabi(public, optimum):
    values = coordtui.solve(coordtui.problem_of(cell_of("tiny-hanabi", public=public)))
    assert values.optimum.exact
    assert (values.optimum.value, values.random.value) == approx((optimum, (4 * 16 + 7 * 10) / 36))


def test_the_protocol_tells_exactly_when_the_oracle_does():
    settings = {"experiment.record": 1, "experiment.evaluate_every": False, "experiment.final": 3000}
    results = coordtui.run(
        "switch-riddle", conditions=["protocol", "oracle"], set=settings, runs=1, trials=3000, plain=True
    )
    protocol, oracle = results.cells
    assert protocol.curves("steps").tolist() == oracle.curves("steps").tolist()
    assert set(protocol.curves("return").flat) == {0, 1}
    assert protocol.final("return")[0] == approx(540 / 729, abs=0.025)


def test_telling_too_soon_costs_one_and_only_the_next_visitor_sees_the_light():
    run = Run(cell_of("switch-riddle", "learned"))
    run.start_trial()
    step = run.step({"prisoner": 1})  # wait, and switch on
    lights = run.evaluate("[next.p.light for p in prisoner]")
    assert lights == [int(i == step.state["visitor"]) for i in range(3)]
    step = run.step({"prisoner": 2})  # tell
    assert (step.done, step.reward) == (True, -1)


def foraging(at, spots=((2, 2), (5, 1)), weight=(3, 1), **settings):
    """Returns a trial that has started with players of levels 1 and 2 at these places."""
    starts = {"at": f"{list(map(list, at))}[me.index]", "level": "1 + me.index % 2"}
    starts |= {"spots": str(list(map(list, spots))), "weight": str(list(weight))}
    settings |= {f"states.{name}.start": rule for name, rule in starts.items()}
    run = Run(cell_of("foraging", "random", players=len(at), **settings))
    run.start_trial()
    return run


def places(run, *moves):
    run.step({"player": moves})
    return [tuple(at) for at in run.evaluate("[next.p.at for p in player]")]


@pytest.mark.parametrize(
    ("at", "moves", "ends"),
    [
        ([(0, 0), (2, 1)], (NORTH, EAST), [(0, 0), (2, 1)]),  # off the grid, and onto food
        ([(0, 0), (0, 2)], (EAST, WEST), [(0, 0), (0, 2)]),  # both claim one cell
        ([(0, 0), (0, 1)], (EAST, LOAD), [(0, 0), (0, 1)]),  # the other stays
        ([(0, 0), (0, 1)], (EAST, WEST), [(0, 1), (0, 0)]),
        ([(0, 0), (0, 1), (0, 3)], (EAST, EAST, WEST), [(0, 1), (0, 1), (0, 3)]),  # it follows one that is held up
    ],
)
def test_a_player_moves_if_it_alone_claims_the_cell(at, moves, ends):
    assert places(foraging(at), *moves) == ends


def test_food_goes_when_the_loaders_levels_reach_it_and_pays_by_level():
    run = foraging([(1, 2), (2, 1)])
    assert run.step({"player": (NOTHING, LOAD)}).state["left"] == [1, 1]
    step = run.step({"player": (LOAD, LOAD)})
    assert (step.member_rewards["player"].tolist(), step.state["left"]) == ([1 / 4, 2 / 4], [0, 1])
    assert places(run, SOUTH, SOUTH) == [(2, 2), (3, 1)]
    assert places(run, LOAD, SOUTH) == [(2, 2), (4, 1)]
    step = run.step({"player": (LOAD, LOAD)})
    assert (step.member_rewards["player"].tolist(), step.done, run.measured["eaten"]) == ([0, 1 / 4], True, 1)


@pytest.mark.parametrize(
    ("sight", "first", "second"),
    [
        (8, [[2, 2, 1], [5, 1, 3], [0, 0, 1], [4, 3, 2]], [[2, 2, 1], [5, 1, 3], [4, 3, 2], [0, 0, 1]]),
        (2, [[2, 2, 1], EMPTY, [0, 0, 1], [4, 3, 2]], [[0, 1, 1], [3, 0, 3], [2, 2, 2], EMPTY]),
        (1, [EMPTY, EMPTY, [0, 0, 1], EMPTY], [EMPTY, EMPTY, [1, 1, 2], EMPTY]),
    ],
)
def test_a_player_sees_food_row_by_row_then_itself_then_the_others(sight, first, second):
    run = foraging([(0, 0), (4, 3)], spots=[(5, 1), (2, 2)], sight=sight)
    seen = run.step({"player": NOTHING}).observations
    assert [own["foods"] + own["players"] for own in seen.values()] == [first, second]


@pytest.mark.parametrize("cooperative", [True, False])
def test_foraging_starts_with_everything_apart(cooperative):
    run, shortfalls = Run(cell_of("foraging", "random", players=4, foods=3, cooperative=cooperative)), set()
    for _ in range(40):
        start = run.start_trial().state
        at, levels = ([start[f"player[{i}].{name}"] for i in range(4)] for name in ("at", "level"))
        assert len({*map(tuple, at + start["spots"])}) == 7
        assert all(abs(np.subtract(*pair)).sum() > 2 for pair in combinations(start["spots"], 2))
        shortfalls |= {sum(sorted(levels)[:3]) - weight for weight in start["weight"]}
    assert shortfalls == {0} if cooperative else {0, 1, 2, 3} <= shortfalls <= set(range(6))


def test_random_play_eats_what_it_does_in_lbforaging():
    settings = {"cooperative": False, "experiment.final": 40_000, "observations": False}
    (cell,) = coordtui.run("foraging", conditions=["random"], set=settings, runs=1, trials=40_000).cells
    assert cell.final("eaten")[0] == approx(0.198, abs=0.006)
