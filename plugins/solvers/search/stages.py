"""What a team faces at one step, once its earlier choices are made."""

from collections import defaultdict
from collections.abc import Iterable
from math import prod
from typing import NamedTuple

from .beliefs import GRAIN, Beliefs, BeliefUpdate
from .budget import Budget

Rule = tuple[int, ...]  # an action for each slot, or for the first few
History = tuple[int, int]  # an agent's slot at the step before, and what it then observed
Links = list[dict[History, int]]  # for each agent, the slot that each history leads to
View = list[tuple[tuple[History, ...], int, float]]  # what may go with a history: the others', a belief, its chance
Share = dict[int, float]  # some of the probability of some cases


class Case(NamedTuple):
    """One joint history, or several that are equivalent: each agent's slot, and the belief they would share."""

    slots: tuple[int, ...]
    probability: float
    belief: int


class Stage:
    """A Dec-POMDP of `left` steps, which opens with one of `cases`. An agent knows its own slot and no more.

    A slot is a class of one agent's histories. Slots are numbered through the agents in turn, likeliest first.
    `shares` divide its probability by what happened in an earlier step, and `age` counts the steps that led here.
    """

    __slots__ = ("age", "cases", "edges", "left", "owners", "shares")

    def __init__(self, cases: list[Case], left: int) -> None:
        self.cases = cases
        self.left = left
        self.edges = (0, *(max(slots) + 1 for slots in zip(*(case.slots for case in cases), strict=True)))
        self.owners = [agent for agent, end in enumerate(self.edges[1:]) for _ in range(self.edges[agent], end)]
        self.age = 0
        self.shares: list[Share] | None = None

    def key(self) -> tuple[object, ...]:
        return self.left, *((slots, round(chance * GRAIN), belief) for slots, chance, belief in self.cases)


class Move(NamedTuple):
    """`flows` gives, for each case before the move, the chance of each case after it."""

    reward: float
    cases: list[Case]
    links: Links
    flows: list[list[tuple[int, float]]]


def opening(beliefs: Beliefs) -> Move:
    before = Case((0,) * len(beliefs.tables.agents), 1.0, -1)
    return _merge(0.0, [before], [beliefs.first()], beliefs.budget)


def advance(stage: Stage, rule: Rule, beliefs: Beliefs) -> Move:
    actions = joint_actions(stage, rule, beliefs.tables.action_counts)
    reward = 0.0
    outcomes = []
    for case, action in zip(stage.cases, actions, strict=True):
        reward += case.probability * float(beliefs.bounds(case.belief, 1)[action])
        outcomes.append(beliefs.outcomes(case.belief, action))
    return _merge(reward, stage.cases, outcomes, beliefs.budget)


def joint_actions(stage: Stage, rule: Rule, counts: tuple[int, ...]) -> list[int]:
    offsets = [action * prod(counts[agent + 1 :]) for action, agent in zip(rule, stage.owners, strict=True)]
    return [sum([offsets[slot] for slot in case.slots]) for case in stage.cases]


def _merge(reward: float, cases: list[Case], outcomes: list[list[BeliefUpdate]], budget: Budget) -> Move:
    """Extends each history by each observation, and gives equivalent histories one slot."""
    budget.check_room(sum(map(len, outcomes)) * (500 + 400 * len(cases[0].slots)))
    extended = [
        (tuple(zip(case.slots, seen, strict=True)), case.probability * chance, belief, origin, chance)
        for origin, (case, possible) in enumerate(zip(cases, outcomes, strict=True))
        for seen, chance, belief in possible
        if case.probability * chance > 0  # the product can underflow
    ]
    links: Links = []
    for agent in range(len(cases[0].slots)):
        budget.spend()
        views: dict[History, View] = defaultdict(list)
        for histories, probability, belief, _, _ in extended:
            views[histories[agent]].append((histories[:agent] + histories[agent + 1 :], belief, probability))
        links.append(_classes(views, first=max(links[-1].values()) + 1 if links else 0))

    joint = [tuple([link[history] for link, history in zip(links, row[0], strict=True)]) for row in extended]
    positions = {slots: position for position, slots in enumerate(sorted(set(joint)))}
    totals, shared = [0.0] * len(positions), [0] * len(positions)
    flows: list[list[tuple[int, float]]] = [[] for _ in cases]
    for slots, (_, probability, belief, origin, chance) in zip(joint, extended, strict=True):
        position = positions[slots]
        totals[position] += probability
        shared[position] = belief
        flows[origin].append((position, chance))
    return Move(reward, list(map(Case, positions, totals, shared)), links, flows)


def _classes(views: dict[History, View], first: int) -> dict[History, int]:
    """Histories are equivalent when they give the same distribution over the state and the others' histories.

    Some optimal policy treats such histories alike, so merging them loses nothing.
    """
    members: dict[frozenset[object], list[History]] = defaultdict(list)
    weights: dict[frozenset[object], float] = defaultdict(float)
    for history, view in views.items():
        total = sum([probability for _, _, probability in view])
        distribution = frozenset([(others, belief, round(p / total * GRAIN)) for others, belief, p in view])
        members[distribution].append(history)
        weights[distribution] += total
    likeliest_first = sorted(members, key=lambda distribution: -round(weights[distribution] * GRAIN))
    return {history: slot for slot, key in enumerate(likeliest_first, start=first) for history in members[key]}


def restrict(stage: Stage, share: Share) -> tuple[float, list[int], Stage]:
    """Returns a share's probability, its slots, and the stage of agents who are told that it has occurred."""
    weight = sum(share.values())
    slots = sorted({slot for position in share for slot in stage.cases[position].slots})
    renumbered = {slot: number for number, slot in enumerate(slots)}
    cases = []
    for position in sorted(share):
        case = stage.cases[position]
        cases.append(Case(tuple([renumbered[slot] for slot in case.slots]), share[position] / weight, case.belief))
    return weight, slots, Stage(cases, stage.left)


def by_case(stage: Stage) -> list[Share]:
    return [{position: case.probability} for position, case in enumerate(stage.cases)]


def carry(shares: Iterable[Share], move: Move) -> list[Share]:
    """Returns where the probability of each share has gone after a move."""
    carried = []
    for share in shares:
        after: Share = defaultdict(float)
        for origin, probability in share.items():
            for position, chance in move.flows[origin]:
                if probability * chance > 0:
                    after[position] += probability * chance
        carried.append(after)
    return carried
