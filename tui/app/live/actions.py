"""Actions by name, and what has been played lately."""

from collections.abc import Sequence
from itertools import groupby
from math import prod

import numpy as np

from coordtui.engine.contracts.metric import Floats
from coordtui.engine.running.naming import action_parts, shown
from coordtui.engine.scenario.resolved import Agent, ResolvedScenario

from .history import Step
from .scene import Seat


def numbered(positions: Sequence[int], sizes: Sequence[int]) -> int:
    """The last varies fastest, as in the engine's numbering of actions and observations."""
    return sum(position * prod(sizes[i + 1 :]) for i, position in enumerate(positions))


def action_name(agent: Agent, action: int) -> str:
    return " ".join(map(shown, action_parts(agent, int(action)).values()))


def first_seats(scenario: ResolvedScenario, most: int) -> list[Seat]:
    """Of those who have a choice to make."""
    agents = [agent for agent in scenario.agents.values() if agent.actions > 1]
    return [(agent.name, member) for agent in agents for member in range(min(agent.members, most))][:most]


def shares(agent: Agent, steps: Sequence[Step]) -> dict[str, Floats]:
    """For each part of the action, the share of each of its values among the choices that were made."""
    actions = np.concatenate([step.actions[agent.name][step.turns.get(agent.name, slice(None))] for step in steps])
    sizes = [domain.size for domain in agent.parts.values()]
    return {
        name: np.bincount(actions // prod(sizes[i + 1 :]) % sizes[i], minlength=sizes[i]) / max(len(actions), 1)
        for i, name in enumerate(agent.parts)
    }


def joint_play(steps: Sequence[Step], first: Seat, second: Seat) -> dict[tuple[int, int], list[float]]:
    """The rewards that each pair of actions brought, once both members had had a turn in the trial."""
    found: dict[tuple[int, int], list[float]] = {}
    for _, trial in groupby(steps, lambda step: step.trial):
        waiting = {first, second}
        for step in trial:
            if not (waiting := {seat for seat in waiting if not step.chose(seat)}):
                found.setdefault(joint_action(step, first, second), []).append(step.reward)
    return found


def joint_action(step: Step, first: Seat, second: Seat) -> tuple[int, int]:
    return int(step.actions[first[0]][first[1]]), int(step.actions[second[0]][second[1]])
