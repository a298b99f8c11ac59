"""What happened in one step, both as arrays and by name. Replays, the app and the bridges all read this."""

from functools import cached_property
from typing import Any

import numpy as np
from attrs import field, frozen
from numpy.typing import NDArray

from ..expressions.domain import Value
from ..scenario.resolved import Agent, ResolvedScenario, Variable, VariableKind
from .naming import action_parts, member_name
from .state import RunState


@frozen(eq=False, slots=False)
class Step:
    """One step of a trial, or the trial's start, whose `number` is -1.

    Where members are named, it is as in expressions: `leader`, `cell[0, 2]`.
    """

    scenario: ResolvedScenario = field(repr=False)
    trial: int
    number: int
    done: bool
    truncated: bool
    before: dict[str, NDArray[Any]] = field(repr=False)
    after: dict[str, NDArray[Any]] = field(repr=False)
    """Each variable's position in its domain, by the variable's label."""
    acted: dict[str, NDArray[np.bool_]] = field(repr=False)
    """By agent: whether each member had a turn. The last action of the others stands."""
    action_numbers: dict[str, NDArray[Any]] = field(repr=False)
    member_rewards: dict[str, NDArray[np.float64]] = field(repr=False)

    @classmethod
    def of(cls, run: RunState, acted: dict[str, NDArray[np.bool_]]) -> "Step":
        """Copies the step that a run has just taken. `acted` must be noted before it, since the step overwrites it."""
        variables, agents = run.scenario.variables, run.scenario.agents
        return cls(
            run.scenario,
            run.trial,
            run.step_number,
            done=bool(run.w.done),
            truncated=run.over and not run.w.done,
            before={variable.label: run.position(variable, before=True).copy() for variable in variables},
            after={variable.label: run.position(variable).copy() for variable in variables},
            acted=acted,
            action_numbers={name: run.actions(agent).copy() for name, agent in agents.items()},
            member_rewards={name: run.rewards(agent).copy() for name, agent in agents.items()},
        )

    @property
    def reward(self) -> float:
        """The mean over the members, which is what the step adds to `return`."""
        rewards = [self.member_rewards[agent.name][self._taking_part(agent)] for agent in self.scenario.participants]
        return float(sum(each.sum() for each in rewards) / max(sum(map(len, rewards)), 1))

    @cached_property
    def observations(self) -> dict[str, dict[str, Value]]:
        """What each member whose turn it was observed when it chose."""
        return {
            member_name(agent, member): {v.name: _value(v, self.before, member) for v in agent.sees}
            for agent in self.scenario.agents.values()
            for member in self._choosers(agent.name)
        }

    @cached_property
    def actions(self) -> dict[str, dict[str, Value]]:
        """What each member whose turn it was chose."""
        return {
            member_name(agent, member): action_parts(agent, int(self.action_numbers[agent.name][member]))
            for agent in self.scenario.agents.values()
            for member in self._choosers(agent.name)
        }

    @cached_property
    def rewards(self) -> dict[str, float]:
        """The shared reward, as `all`, and that of each member that has its own."""
        found = {}
        sharing = [agent for agent in self.scenario.agents.values() if not agent.reward]
        if self.scenario.reward and sharing:
            found["all"] = float(self.member_rewards[sharing[0].name][0])
        for agent in self.scenario.agents.values():
            if agent.reward:
                rewards = self.member_rewards[agent.name]
                found |= {member_name(agent, member): float(rewards[member]) for member in self._taking_part(agent)}
        return found

    @cached_property
    def state(self) -> dict[str, Value]:
        """The states after the step, with the partners and roles. Members that sit the trial out are left out."""
        found = {name: _value(variable, self.after, 0) for name, variable in sorted(self.scenario.states.items())}
        for agent in self.scenario.agents.values():
            members = self._taking_part(agent).tolist()
            for variable in (
                each for each in agent.variables.values() if each.is_state or each.kind is VariableKind.MATCH
            ):
                found |= {f"{member_name(agent, m)}.{variable.name}": _value(variable, self.after, m) for m in members}
        return found

    def _taking_part(self, agent: Agent) -> NDArray[np.int64]:
        if not agent.leaves_some_out:
            return np.arange(agent.members)
        return np.flatnonzero(self.after[agent.variables["partner"].label] < agent.members)

    def __eq__(self, other: object) -> bool:
        names = ("trial", "number", "observations", "actions", "rewards", "state")
        return isinstance(other, Step) and all(getattr(self, name) == getattr(other, name) for name in names)

    def _choosers(self, agent: str) -> list[int]:
        return np.flatnonzero(self.acted[agent]).tolist() if self.scenario.agents[agent].parts else []


def _value(variable: Variable, positions: dict[str, NDArray[Any]], member: int) -> Any:
    """Returns a variable's value, which for an array is nested lists."""

    def decoded(stored: Any) -> Any:
        if isinstance(stored, list):
            return [decoded(item) for item in stored]
        return variable.domain[stored] if variable.domain else stored

    return decoded(positions[variable.label][member if variable.owner else ()].tolist())
