"""The exact tables of a small scenario, found by following every action and every draw from every state reached."""

from collections import defaultdict
from itertools import product
from math import inf, isclose, prod
from time import monotonic

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from coordtui.engine import Cell, Floats
from coordtui.engine.exact import Tables, check_agents, check_size
from coordtui.engine.running import member_identifier
from coordtui.engine.scenario import located

from .branching import MAX_OUTCOMES, Inexact
from .names import Seen, action_names, observation_name
from .outcomes import Outcomes, WorldState
from .pruning import prune, refusal
from .supplied import supplied

ObservationChances = dict[tuple[Seen, ...], float]
"""The probability of each joint observation."""
SAMPLE = 10_000  # outcomes that are followed before the whole work is judged
WANDER = 4_000  # steps of random trials, which look for states that the search has yet to reach


def tables_of(cell: Cell, horizon: int | None = None, seconds: float = inf) -> Tables:
    """Returns tables that hold for `horizon` steps, by default `max_steps`, or raises `InputError` to say why not."""
    own, scenario = supplied(cell), cell.scenario
    if own and own.whole:
        return own.tables
    if not all(getattr(getattr(f, "__self__", None), "compiled", True) for f in scenario.functions.values()):
        raise Inexact("the environment keeps its state in Python objects, so its states cannot be listed.")
    agents = scenario.agents.values()
    check_agents(sum(agent.members for agent in agents))
    actions = [agent.actions for agent in agents for _ in range(agent.members)]
    check_size(1, actions, [1] * len(actions), so_far=True)
    with located(cell.layers):
        outcomes = Outcomes(cell, prune(evolve(scenario, done=None) if own and own.ends else scenario))
        search = _StateSearch(outcomes, actions, horizon or scenario.experiment.max_steps, monotonic() + seconds)
        search.explore()
    return search.tables(own.tables.discount if own else 1.0)


def paying_steps(tables: Tables, horizon: int) -> int:
    """Returns for how many of `horizon` steps anything can be earned or lost."""
    live, reached = ~ended(tables), tables.start > 0
    leads = np.asarray(tables.transition.any(axis=0))
    for step in range(1, min(horizon, len(tables.states) + 1)):  # a longer path has a cycle
        reached = leads[reached].any(axis=0) & live
        if not reached.any():
            return step
    return horizon


def ended(tables: Tables) -> NDArray[np.bool_]:
    """Returns which states are never left, and pay nothing."""
    stays = np.einsum("ass->as", tables.transition) == 1
    return np.asarray((stays & (tables.reward == 0)).all(axis=0))


class _StateSearch:
    """Breadth first, so that a state is left unexplored only if no trial can act in it."""

    def __init__(self, outcomes: Outcomes, actions: list[int], horizon: int, deadline: float) -> None:
        self.outcomes, self.actions, self.horizon, self.deadline = outcomes, actions, horizon, deadline
        self.states: list[WorldState | None] = []
        self.numbers: dict[WorldState | None, int] = {}
        self.depths: list[int] = []
        self.observations: list[set[Seen]] = [set() for _ in actions]
        self.starts: dict[int, ObservationChances] = defaultdict(lambda: defaultdict(float))
        self.moves: dict[tuple[int, int], dict[int, ObservationChances]] = {}
        self.rewards: dict[tuple[int, int], float] = {}
        self.followed = self.wandered = 0

    def explore(self) -> None:
        for probability, (state, seen, _) in self.outcomes.starts():
            self._check_time()
            self.starts[self._number(state, 0)][seen] += probability
        for number, state in enumerate(self.states):  # grows as it is read
            if state:
                for joint, actions in enumerate(product(*map(range, self.actions))):
                    self._follow(number, state, joint, actions)

    def _number(self, state: WorldState | None, depth: int) -> int:
        if state not in self.numbers and depth >= self.horizon:
            state = None
        if state not in self.numbers:
            self.numbers[state] = len(self.states)
            self.states.append(state)
            self.depths.append(depth)
            self._check_size(len(self.states))
        return self.numbers[state]

    def _check_size(self, states: int) -> None:
        check_size(states, self.actions, [max(len(seen), 1) for seen in self.observations], so_far=True)

    def _check_time(self) -> None:
        if monotonic() > self.deadline:
            raise Inexact("the time ran out while they were being worked out.")

    def _follow(self, number: int, state: WorldState, joint: int, actions: tuple[int, ...]) -> None:
        moves: dict[int, ObservationChances] = defaultdict(lambda: defaultdict(float))
        expected, scale = [0.0] * len(actions), 0.0
        depth = self.depths[number] + 1
        for probability, (after, seen, rewards) in self.outcomes.after(state, actions, last=depth >= self.horizon):
            self._check_time()
            self.followed += 1
            arrival = self._number(after, depth)
            moves[arrival][seen if self.states[arrival] else ()] += probability
            expected = [total + probability * reward for total, reward in zip(expected, rewards, strict=True)]
            scale = max(scale, *map(abs, rewards))
        self.moves[joint, number], self.rewards[joint, number] = moves, self._team_reward(state, expected, scale)
        for chances in moves.values():
            self._notice(chances)
        self._check_size(len(self.states))
        if self.followed > SAMPLE:
            self._check_work()

    def _check_work(self) -> None:
        """Judges the whole from the part done, so that what is too large is refused early."""
        self.wandered = self.wandered or len(self.outcomes.wander(WANDER, self.horizon))
        states = max(len(self.states), self.wandered)
        self._check_size(states)
        if (projected := self.followed * states * prod(self.actions) // len(self.moves)) > MAX_OUTCOMES:
            raise Inexact(
                f"too large: the {states:,} states found so far have about {projected:,} outcomes "
                f"to follow, and the limit is {MAX_OUTCOMES:,}."
            )

    def _notice(self, chances: ObservationChances) -> None:
        for seen in chances:
            for known, own in zip(self.observations, seen, strict=False):
                known.add(own)

    def _team_reward(self, state: WorldState, expected: list[float], scale: float) -> float:
        """Returns the reward that all who take part expect, or raises `ScenarioError` if they differ."""
        earners = [(self.outcomes.members[at], expected[at]) for at in self.outcomes.earners if at not in state.absent]
        if not earners:
            return 0.0
        first, shared = earners[0]
        for member, reward in earners:
            if not isclose(reward, shared, rel_tol=0, abs_tol=1e-12 * scale):
                raise refusal(
                    ("reward", (member if member[0].reward else first)[0].name),
                    "rewards differ by agent, and a Dec-POMDP has one for the team. In one step "
                    f"{member_identifier(*first)} expects {shared:.10g} and "
                    f"{member_identifier(*member)} {reward:.10g}.",
                )
        return shared

    def _copies(self) -> tuple[list[int], dict[tuple[int, int, int], int]]:
        """In tables, an observation depends on the action and the state reached, but a sensor may read the state left.

        So a state has a copy for each way of being observed on arrival. Returns the state that each copy stands for,
        and the copy reached by each joint action, state left and state reached.
        """
        ways: dict[tuple[int, int], dict[object, int]] = defaultdict(dict)
        copies = {(number, 0): number for number in range(len(self.states))}
        firsts: dict[tuple[int, int], ObservationChances] = {}
        arrivals = {}
        for (joint, number), moves in self.moves.items():
            for arrival, chances in moves.items():
                known, total = ways[joint, arrival], sum(chances.values())
                shares = {seen: p / total for seen, p in chances.items()}
                first = firsts.setdefault((joint, arrival), shares)
                if first.keys() == shares.keys() and all(isclose(first[k], shares[k], rel_tol=1e-13) for k in first):
                    shares = first  # or two numbers that differ in their last bit could be rounded apart
                way_seen = frozenset((seen, f"{p:.12e}") for seen, p in shares.items())
                way = known.setdefault(way_seen, len(known))
                arrivals[joint, number, arrival] = copies.setdefault((arrival, way), len(copies))
        return [number for number, _ in copies], arrivals

    def tables(self, discount: float) -> Tables:
        informative = len({seen for chances in self.starts.values() for seen in chances}) > 1
        for chances in self.starts.values():
            if informative or not all(self.observations):
                self._notice(chances)
        originals, arrivals = self._copies()
        self._check_size(len(originals))
        observations = [sorted(seen) for seen in self.observations]
        columns = {seen: column for column, seen in enumerate(product(*observations))}

        def row(chances: ObservationChances) -> Floats:
            found = np.zeros(len(columns))
            found[[columns.get(seen, 0) for seen in chances]] = list(chances.values())
            return np.asarray(found / found.sum())

        size, joints = len(originals), prod(self.actions)
        start, transition, reward = np.zeros(size), np.zeros((joints, size, size)), np.zeros((joints, size))
        first, observation = np.zeros((size, len(columns))), np.zeros((joints, size, len(columns)))
        first[:, 0] = observation[..., 0] = 1  # for rows that are never used, which must also sum to 1
        for number, chances in self.starts.items():
            start[number], first[number] = sum(chances.values()), row(chances)
        for (joint, number, arrival), copy in arrivals.items():
            chances = self.moves[joint, number][arrival]
            transition[joint, number, copy], observation[joint, copy] = sum(chances.values()), row(chances)
            reward[joint, number] = self.rewards[joint, number]
        if None in self.numbers:
            transition[:, self.numbers[None], self.numbers[None]] = 1
        transition = transition[:, originals]
        names = [self.outcomes.state_name(state) if state else "ended" for state in self.states]
        members = self.outcomes.members
        return Tables(
            agents=tuple(member_identifier(*member) for member in members),
            states=tuple(names[number] for number in originals),
            actions=tuple(action_names(agent) for agent, _ in members),
            observations=tuple(
                tuple(observation_name(agent, seen) for seen in its)
                for (agent, _), its in zip(members, observations, strict=True)
            ),
            start=start,
            transition=transition / transition.sum(axis=-1, keepdims=True),  # so that a certainty is exactly 1
            observation=observation,
            reward=reward[:, originals],
            discount=discount,
            first_observation=first if informative else None,
        )
