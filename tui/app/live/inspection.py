"""One member of one agent, looked at closely: what it observes, what it has learned, and its last update."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Agent, Experience, ResolvedScenario, Run, Variable, VariableKind
from coordtui.engine.codegen import LearnerGroup
from coordtui.engine.expressions import NOTHING
from coordtui.engine.running import RunningLearner, digits, meaning_of, member_name, shown

from .actions import MemberId, action_name

Words = dict[str, list[str]]
"""The values of each part of an observation or an action."""


@lru_cache(maxsize=256)
def words_of(variable: Variable, agent: Agent) -> list[str]:
    """Returns the text for each value of a variable. A memory is stored as one number, and is spelled out here."""
    assert variable.domain
    if variable.kind is not VariableKind.MEMORY:
        return [shown(variable.domain[position]) for position in range(variable.domain.size)]
    positions = range(variable.domain.size - 1)
    if variable.name.startswith("action"):
        return [*(action_name(agent, position) for position in positions), NOTHING]
    seen = [words_of(each, agent) for each in agent.sees if each.kind is not VariableKind.MEMORY]
    spelled = (zip(seen, digits(position, list(map(len, seen))), strict=True) for position in positions)
    return [*(" ".join(words[at] for words, at in each) for each in spelled), NOTHING]


def observed(run: Run, member: MemberId) -> dict[str, str]:
    """Returns what a member will see when it next chooses."""
    agent = run.scenario.agents[member.agent]
    return {v.name: words_of(v, agent)[run.position(v).item(member.number if v.owner else 0)] for v in agent.sees}


@lru_cache(maxsize=16)
def _vocabulary(group: LearnerGroup, scenario: ResolvedScenario) -> tuple[Words, Words]:
    """Returns the words for what a learner observes, and for what it does."""
    meaning = meaning_of(group, scenario)
    sees = [words_of(variable, scenario.agents[variable.owner or group.agents[0]]) for variable, _ in group.sees]
    does = {part: list(map(shown, values)) for part, values in meaning.does.items()}
    return dict(zip(meaning.sees, sees, strict=True)), does


@frozen
class Update:
    """One call of a learner's `learn`, as it happened."""

    trial: int
    step: int
    observation: int
    experience: Experience
    worth: float
    rates: dict[str, float]
    before: dict[str, NDArray[Any]]
    after: dict[str, NDArray[Any]]
    """The observation's row in each table."""

    def change(self, table: str) -> tuple[float, float]:
        """Returns the action's entry in a table, before and after."""
        return float(self.before[table][self.experience.action]), float(self.after[table][self.experience.action])

    def rate_behind(self, table: str) -> str | None:
        """Returns the setting by which the action's entry moved toward the target, if the numbers bear that out."""
        old, new = self.change(table)
        moved = {name: old + rate * (self.experience.target - old) for name, rate in self.rates.items() if rate}
        return next((name for name, x in moved.items() if name != "gamma" and math.isclose(x, new)), None)


class Inspection:
    """One member of a run, and the learner that decides for it."""

    def __init__(self, run: Run, member: MemberId) -> None:
        self.run, self.member, self.scenario = run, member, run.scenario
        self.agent = self.scenario.agents[member.agent]
        self.update: Update | None = None
        self.name = member_name(self.agent, member.number)
        self._originals: dict[str, Callable[..., None]] = {}

    @property
    def learner(self) -> RunningLearner:
        """The member's learner. It may differ from run to run, since groups are drawn as a run starts."""
        return self.run.learner_of(*self.member)

    @property
    def sees(self) -> Words:
        return _vocabulary(self.learner.group, self.scenario)[0]

    @property
    def does(self) -> Words:
        return _vocabulary(self.learner.group, self.scenario)[1]

    @property
    def observation(self) -> int:
        """The number of the observation on which the member will next choose."""
        return int(self.run.observations(self.learner)[self._index])

    @property
    def tables(self) -> dict[str, NDArray[Any]]:
        """The member's tables that have a column for each action, as `[observation, action]`."""
        learner, index = self.learner, self._index
        actions = learner.group.task.actions
        return {name: table[index] for name, table in learner.tables.items() if table.shape[2] == actions}

    @property
    def _index(self) -> int:
        """Where the member is in its learner's tables. A team has one set for all."""
        return 0 if self.learner.group.team else self.member.number

    def spell(self, words: Words, number: int) -> dict[str, str]:
        """Returns the value of each part of the observation or action with that number."""
        positions = digits(int(number), [len(values) for values in words.values()])
        return {name: values[at] for (name, values), at in zip(words.items(), positions, strict=True)}

    def listen(self) -> None:
        """Records this member's updates in plain steps, by standing between the loop and the learner."""
        for name, called in self.run.program.module.plugins.items():
            if (called.kind, called.method) == ("learner", "learn"):
                self._originals[name] = self.run.functions[name]
                self.run.functions[name] = self._recording(self._originals[name])

    def leave(self) -> None:
        """Stops recording."""
        self.run.functions.update(self._originals)

    def _recording(self, learn: Callable[..., None]) -> Callable[..., None]:
        def recorded(tables: Any, experience: Experience, rates: Any) -> None:
            run, learner = self.run, self.learner
            observation = experience.row % learner.group.task.observations
            place = learner.group.place(self._index, observation)
            if tables is not learner.memory.plain or place != (experience.row, experience.lane):
                learn(tables, experience, rates)
                return
            before = {name: np.array(table[observation]) for name, table in self.tables.items()}
            learn(tables, experience, rates)
            after = {name: np.array(table[observation]) for name, table in self.tables.items()}
            worth, settings = float(run.world[learner.group.worth][self._index]), rates._asdict()
            self.update = Update(run.trial, run.step_number, observation, experience, worth, settings, before, after)

        return recorded
