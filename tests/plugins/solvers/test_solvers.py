from functools import cache
from itertools import count, product
from math import prod

import numpy as np
import pytest
from attrs import evolve

from coordtui.engine.contracts import solver as contract
from coordtui.engine.errors import InputError
from coordtui.engine.exact.tables import Tables
from coordtui.plugins.solvers.fully_observable import FullyObservable
from coordtui.plugins.solvers.optimum import Optimum
from coordtui.plugins.solvers.random_policy import RandomPolicy
from coordtui.plugins.solvers.search import games, guesses, tree

SOLVERS = [RandomPolicy(), FullyObservable(), Optimum()]

# A hidden coin is tossed at each step, and calling it pays 1.
CALLING = Tables(
    agents=("caller",),
    states=("heads", "tails"),
    actions=(("heads", "tails"),),
    observations=(("heads", "tails"),),
    start=[0.75, 0.25],
    transition=np.full((2, 2, 2), 0.5),
    observation=[[[0.8, 0.2], [0.2, 0.8]]] * 2,
    reward=np.eye(2),
    discount=0.5,
)


def random_model(seed, actions, observations, first):
    """Odd seeds give coarse numbers, and with them ties, impossible histories and equivalent ones."""
    rng = np.random.default_rng(seed)

    def rows(*shape):
        weights = rng.integers(2, size=shape) if seed % 2 else rng.random(shape) ** 4
        weights[..., 0] += weights.sum(axis=-1) == 0
        return weights / weights.sum(axis=-1, keepdims=True)

    def names(size):
        return tuple(map(str, range(size)))

    s, ja, jo = 3, prod(actions), prod(observations)
    return Tables(
        agents=names(len(actions)),
        states=names(s),
        actions=tuple(map(names, actions)),
        observations=tuple(map(names, observations)),
        start=rows(s),
        transition=rows(ja, s, s),
        observation=rows(ja, s, jo),
        reward=rng.integers(-2, 3, size=(ja, s)) if seed % 2 else rng.normal(size=(ja, s)),
        discount=(1, 0.9, 0.5)[seed % 3],
        first_observation=rows(s, jo) if first else None,
    )


def split(likelihood, mass, tables):
    """Each joint observation, with the probability of it and each state."""
    if likelihood is None:
        return [((0,) * len(tables.agents), mass)]
    return zip(product(*map(range, tables.observation_counts)), likelihood.T * mass, strict=True)


def brute_force(tables, horizon):
    """The greatest entry in the table of every joint policy's value, a policy being an action for each history."""
    agents = range(len(tables.agents))
    histories = []
    for seen in tables.observation_counts:
        first = range(1 if tables.first_observation is None else seen)
        histories.append([history for t in range(horizon) for history in product(first, *[range(seen)] * t)])
    choices = [np.array([*product(range(tables.action_counts[i]), repeat=len(histories[i]))]) for i in agents]
    states = np.arange(len(tables.states))

    def value(history, mass, step):
        taken = np.ix_(*(choices[i][:, histories[i].index(history[i])] for i in agents))
        action = np.ravel_multi_index(taken, tables.action_counts)
        total = (tables.reward[action] * mass).sum(axis=-1)
        if step + 1 < horizon:
            moved = sum(mass[..., [s]] * tables.transition[action, s] for s in states)
            for jo, seen in enumerate(product(*map(range, tables.observation_counts))):
                longer = [(*history[i], seen[i]) for i in agents]
                total += tables.discount * value(longer, moved * tables.observation[..., jo][action], step + 1)
        return total

    openings = split(tables.first_observation, tables.start, tables)
    return sum(value([(own,) for own in seen], mass, 0) for seen, mass in openings).max()


def evaluate(tables, policies, horizon):
    @cache
    def by_state(step, nodes):
        own = [policy.actions[step][node] for policy, node in zip(policies, nodes, strict=True)]
        action = np.ravel_multi_index(own, tables.action_counts)
        later = np.zeros(len(tables.states))
        for seen, chance in split(tables.observation[action], 1, tables) if step + 1 < horizon else ():
            moved = tuple(p.successors[step][node][o] for p, node, o in zip(policies, nodes, seen, strict=True))
            later += chance * by_state(step + 1, moved)
        return tables.reward[action] + tables.discount * tables.transition[action] @ later

    return sum(
        mass @ by_state(0, tuple(policy.first[o] for policy, o in zip(policies, seen, strict=True)))
        for seen, mass in split(tables.first_observation, tables.start, tables)
    )


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a millisecond whenever it is read, so that limits fall at the same place on any machine."""
    ticks = count()
    monkeypatch.setattr(contract, "monotonic", lambda: next(ticks) / 1000)


def test_values_that_can_be_checked_by_hand():
    assert RandomPolicy().solve(CALLING, 2).value == 0.5 + 0.5 * 0.5
    assert FullyObservable().solve(CALLING, 2).value == 1 + 0.5 * 1
    assert Optimum().solve(CALLING, 2).value == pytest.approx(0.75 + 0.5 * 0.8)
    assert Optimum().solve(CALLING, 2, discount=1).value == pytest.approx(0.75 + 0.8)
    assert Optimum().solve(CALLING, 3, discount=0).value == 0.75
    assert Optimum().solve(evolve(CALLING, first_observation=np.eye(2)), 1).value == 1
    assert Optimum().solve(evolve(CALLING, reward=np.zeros((2, 2))), 3).value == 0


@pytest.mark.parametrize(
    ("actions", "observations", "first", "horizon"),
    [
        ((3,), (2,), False, 3),
        ((2,), (2,), True, 3),
        ((3, 2), (3, 2), True, 1),
        ((2, 3), (3, 2), False, 2),
        ((2, 2), (2, 2), False, 3),
        ((2, 2), (2, 2), True, 2),
        ((2, 1), (2, 2), False, 3),
        ((2, 3, 2), (2, 2, 2), False, 2),
        ((3, 2, 2), (2, 3, 2), True, 1),
        ((2, 2, 2), (2, 1, 2), True, 2),
        ((2, 2, 2), (2, 1, 1), False, 3),
        ((2, 2, 2, 2), (2, 2, 1, 2), False, 2),
    ],
)
def test_the_optimum_agrees_with_brute_force_and_its_policy_earns_it(actions, observations, first, horizon):
    for seed in range(6):
        tables = random_model(seed, actions, observations, first)
        solution = Optimum(told=1 + seed // 2).solve(tables, horizon)
        assert solution.exact and solution.stopped_by is None
        assert solution.value == pytest.approx(brute_force(tables, horizon), abs=1e-9)
        assert evaluate(tables, solution.policy, horizon) == pytest.approx(solution.value, abs=1e-9)
        assert RandomPolicy().solve(tables, horizon).value <= solution.value + 1e-9
        assert FullyObservable().solve(tables, horizon).value >= solution.value - 1e-9


@pytest.mark.parametrize("seed", range(6))
def test_past_the_reach_of_brute_force_the_route_of_the_search_does_not_change_the_value(seed, monkeypatch):
    tables = random_model(seed, (2, 2), (2, 2), first=False)
    expected = Optimum().solve(tables, 4).value
    monkeypatch.setattr(games, "BATCH", 2)
    monkeypatch.setattr(tree, "SMALL_GAME", 0)
    monkeypatch.setattr(guesses, "MOST_CASES", 0)
    solution = Optimum(told=1).solve(tables, 4)
    assert solution.value == pytest.approx(expected, abs=1e-9)
    assert evaluate(tables, solution.policy, 4) == pytest.approx(expected, abs=1e-9)


def test_equivalent_histories_share_a_node_so_a_long_horizon_is_no_trouble():
    solution = Optimum().solve(CALLING, 600, discount=1)
    assert solution.value == pytest.approx(0.75 + 599 * 0.8)
    assert max(map(len, solution.policy[0].actions)) == 2


@pytest.mark.usefixtures("ticking")
def test_whenever_time_runs_out_the_bounds_hold_and_the_policy_earns_the_lower():
    tables = random_model(0, (2, 2), (2, 2), first=False)
    optimum, random = Optimum().solve(tables, 4).value, RandomPolicy().solve(tables, 4).value
    solutions = [Optimum().solve(tables, 4, time_limit=limit) for limit in (0, 0.02, 0.05, 0.1, 0.2, 0.4)]
    for solution in solutions:
        assert solution.lower - 1e-9 <= optimum <= solution.upper + 1e-9
        assert solution.stopped_by == (None if solution.exact else "time")
    assert solutions[0].policy is None and not solutions[1].exact
    for solution in solutions[1:]:
        assert random <= solution.value == pytest.approx(evaluate(tables, solution.policy, 4))


@pytest.mark.usefixtures("ticking")
def test_a_problem_too_hard_to_finish_shows_its_bounds_closing():
    tables, reports = random_model(4, (3, 3), (2, 2), first=True), []
    solution = Optimum().solve(tables, 8, 1, progress=reports.append, time_limit=15)
    assert solution.stopped_by == "time"
    assert evaluate(evolve(tables, discount=1), solution.policy, 8) == pytest.approx(solution.value)
    lowers, uppers = [report.lower for report in reports], [report.upper for report in reports]
    assert lowers == sorted(lowers) and uppers == sorted(uppers, reverse=True)
    assert lowers[0] < solution.lower < solution.upper < FullyObservable().solve(tables, 8, 1).value


def test_the_search_stops_at_its_memory_limit():
    solution = Optimum(memory_mb=2).solve(random_model(4, (3, 3), (2, 2), first=True), 8, 1)
    assert solution.stopped_by == "memory"
    assert solution.lower < solution.upper and solution.policy


@pytest.mark.parametrize("solver", SOLVERS[:2])
def test_a_baseline_that_runs_out_of_time_brackets_its_value(solver):
    whole, cut = solver.solve(CALLING, 9), solver.solve(CALLING, 9, time_limit=0)
    assert whole.exact and not cut.exact and cut.stopped_by == "time"
    assert cut.lower <= whole.value <= cut.upper


@pytest.mark.parametrize("solver", SOLVERS)
def test_an_interrupt_passes_through(solver):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solver.solve(CALLING, 3, progress=interrupt)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"horizon": 0}, "horizon"), ({"discount": 1.5}, "discount"), ({"time_limit": -1}, "time limit")],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Optimum().solve(CALLING, **{"horizon": 2} | arguments)
