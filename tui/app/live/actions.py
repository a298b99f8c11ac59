"""Members and their actions by name, and what has been played lately."""

from collections.abc import Sequence
from itertools import groupby
from math import prod
from typing import NamedTuple

import numpy as np

from coordtui.engine import Agent, Floats, ResolvedScenario
from coordtui.engine.running import action_parts, shown

from .steps import ShownStep


class MemberId(NamedTuple):
    """One member of one agent. An agent that is no population has just the member 0."""

    agent: str
    number: int

    def acted_in(self, step: ShownStep) -> bool:
        """Whether it had a turn in a step."""
        return bool(step.acted[self.agent][self.number])

    def action_in(self, step: ShownStep) -> int:
        """Returns the number of its action in a step, or of its last one if it had no turn."""
        return int(step.action_numbers[self.agent][self.number])

    def reward_in(self, step: ShownStep) -> float:
        """Returns its own reward in a step. It must be one of its agent's first two members."""
        return float(step.rewards[self.agent][self.number])


def numbered(positions: Sequence[int], sizes: Sequence[int]) -> int:
    """Returns the number of an action or observation, given the position of each part. The last varies fastest."""
    return sum(position * prod(sizes[i + 1 :]) for i, position in enumerate(positions))


def action_name(agent: Agent, action: int) -> str:
    return " ".join(map(shown, action_parts(agent, int(action)).values()))


def sound_of(scenario: ResolvedScenario, step: ShownStep, member: MemberId) -> str:
    """Returns the message that a member said in a step, such as `2` or `2-0`, or nothing if it said none."""
    channel = next((each for each in scenario.channels if each.speaker == member.agent), None)
    if not (channel and member.acted_in(step)):
        return ""
    action = action_parts(scenario.agents[member.agent], member.action_in(step))
    return "-".join(str(action[part]) for part in channel.parts)


def first_members(scenario: ResolvedScenario, most: int) -> list[MemberId]:
    """Returns the first few members that have a choice to make."""
    agents = [agent for agent in scenario.agents.values() if agent.actions > 1]
    return [MemberId(agent.name, number) for agent in agents for number in range(min(agent.members, most))][:most]


def shares(agent: Agent, steps: Sequence[ShownStep]) -> dict[str, Floats]:
    """Returns, for each part of the action, the share of each of its values among the choices that were made."""
    chosen = [step.action_numbers[agent.name][step.acted[agent.name]] for step in steps]
    actions, sizes = np.concatenate(chosen, dtype=np.int64), [domain.size for domain in agent.parts.values()]
    return {
        name: np.bincount(actions // prod(sizes[i + 1 :]) % sizes[i], minlength=sizes[i]) / max(len(actions), 1)
        for i, name in enumerate(agent.parts)
    }


def joint_play(steps: Sequence[ShownStep], first: MemberId, second: MemberId) -> dict[tuple[int, int], list[ShownStep]]:
    """Returns the steps that had each pair of actions, once both members had had a turn in the trial."""
    found: dict[tuple[int, int], list[ShownStep]] = {}
    for _, trial in groupby(steps, lambda step: step.trial):
        waiting = {first, second}
        for step in trial:
            waiting = {member for member in waiting if not member.acted_in(step)}
            if not waiting:
                found.setdefault((first.action_in(step), second.action_in(step)), []).append(step)
    return found


def speakers_first(scenario: ResolvedScenario, members: list[MemberId]) -> list[MemberId]:
    """Returns the members with those that make a sound before the others."""
    speakers = {channel.speaker for channel in scenario.channels}
    return sorted(members, key=lambda member: member.agent not in speakers)
