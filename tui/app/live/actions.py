"""Actions by name, and what has been played lately."""

from collections.abc import Sequence
from math import prod

import numpy as np

from coordtui.engine.contracts.metric import Floats
from coordtui.engine.scenario.domain import Value
from coordtui.engine.scenario.plain import Agent, PlainScenario

from .history import Step
from .scene import Seat


def digits(number: int, sizes: Sequence[int]) -> list[int]:
    """The last varies fastest, as in the engine's numbering of actions and observations."""
    return [number // prod(sizes[i + 1 :]) % size for i, size in enumerate(sizes)]


def numbered(positions: Sequence[int], sizes: Sequence[int]) -> int:
    return sum(position * prod(sizes[i + 1 :]) for i, position in enumerate(positions))


def parts_of(agent: Agent, action: int) -> dict[str, Value]:
    positions = digits(action, [domain.size for domain in agent.parts.values()])
    return {name: domain[at] for (name, domain), at in zip(agent.parts.items(), positions, strict=True)}


def action_name(agent: Agent, action: int) -> str:
    return " ".join(str(value) for value in parts_of(agent, int(action)).values())


def seat_name(agent: Agent, member: int) -> str:
    if len(agent.shape) == 2:
        return f"{agent.name}[{member // agent.shape[1]}, {member % agent.shape[1]}]"
    return f"{agent.name}[{member}]" if agent.shape else agent.name


def first_seats(scenario: PlainScenario, most: int) -> list[Seat]:
    """Of those who have a choice to make."""
    agents = [agent for agent in scenario.agents.values() if agent.actions > 1]
    return [(agent.name, member) for agent in agents for member in range(min(agent.members, most))][:most]


def shares(agent: Agent, steps: Sequence[Step]) -> dict[str, Floats]:
    """For each part of the action, the share of each of its values."""
    actions, sizes = (
        np.concatenate([step.actions[agent.name] for step in steps]),
        [d.size for d in agent.parts.values()],
    )
    return {
        name: np.bincount(actions // prod(sizes[i + 1 :]) % sizes[i], minlength=sizes[i]) / len(actions)
        for i, name in enumerate(agent.parts)
    }


def joint_play(steps: Sequence[Step], first: Seat, second: Seat) -> dict[tuple[int, int], list[float]]:
    """The rewards that each pair of actions brought."""
    found: dict[tuple[int, int], list[float]] = {}
    for step in steps:
        found.setdefault(joint_action(step, first, second), []).append(step.reward)
    return found


def joint_action(step: Step, first: Seat, second: Seat) -> tuple[int, int]:
    return int(step.actions[first[0]][first[1]]), int(step.actions[second[0]][second[1]])
