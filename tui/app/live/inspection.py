"""One member of one agent, looked at closely: what it observes, what it has learned, and its last update."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine.codegen.learner_layout import LearnerGroup
from coordtui.engine.contracts.learner import Experience
from coordtui.engine.expressions.domain import NOTHING
from coordtui.engine.running.learned_tables import by_member, meaning_of
from coordtui.engine.running.naming import digits, member_name, shown
from coordtui.engine.running.run import Run
from coordtui.engine.scenario.resolved import Agent, ResolvedScenario, Variable

from .actions import action_name
from .scene import Seat

Words = dict[str, list[str]]
"""The values of each part of an observation or an action."""


@lru_cache(maxsize=256)
def words_of(variable: Variable, agent: Agent) -> list[str]:
    """A remembered action or observation is stored as one number, and is spelled out here."""
    assert variable.domain
    if variable.path[-1] != "memory":
        return [shown(variable.domain[position]) for position in range(variable.domain.size)]
    positions = range(variable.domain.size - 1)
    if variable.name.startswith("action"):
        return [*(action_name(agent, position) for position in positions), NOTHING]
    seen = [words_of(each, agent) for each in agent.sees if each.path[-1] != "memory"]
    spelled = (zip(seen, digits(position, list(map(len, seen))), strict=True) for position in positions)
    return [*(" ".join(words[at] for words, at in each) for each in spelled), NOTHING]


def observed(run: Run, seat: Seat) -> dict[str, str]:
    """What a member will see when it next chooses."""
    agent, after = run.program.cell.scenario.agents[seat[0]], run.program.world.after
    return {v.name: words_of(v, agent)[run.field(after[v]).item(seat[1] if v.owner else 0)] for v in agent.sees}


@lru_cache(maxsize=16)
def _vocabulary(mind: LearnerGroup, scenario: ResolvedScenario) -> tuple[Words, Words]:
    meaning = meaning_of(mind, scenario)
    sees = [words_of(variable, scenario.agents[variable.owner or mind.agents[0].name]) for variable, _ in mind.sees]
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
        return float(self.before[table][self.experience.action]), float(self.after[table][self.experience.action])

    def rate_behind(self, table: str) -> str | None:
        """The setting by which the action's entry moved toward the target, if the numbers bear that out."""
        old, new = self.change(table)
        moved = {name: old + rate * (self.experience.target - old) for name, rate in self.rates.items() if rate}
        return next((name for name, x in moved.items() if name != "gamma" and math.isclose(x, new)), None)


class Subject:
    def __init__(self, run: Run, seat: Seat) -> None:
        self.run, self.seat, self.scenario = run, seat, run.program.cell.scenario
        self.agent = self.scenario.agents[seat[0]]
        self.update: Update | None = None
        self.name = member_name(self.agent, seat[1])
        self._originals: dict[str, Callable[..., None]] = {}

    @property
    def mind(self) -> LearnerGroup:
        """A member's group is drawn anew in each run."""
        after, variables = self.run.program.world.after, self.agent.variables
        return next(
            mind
            for mind in self.run.program.minds
            if self.agent in mind.agents
            and (not (group := mind.assignment.group) or self.run.field(after[variables[group]])[self.seat[1]])
        )

    @property
    def sees(self) -> Words:
        return _vocabulary(self.mind, self.scenario)[0]

    @property
    def does(self) -> Words:
        return _vocabulary(self.mind, self.scenario)[1]

    @property
    def observation(self) -> int:
        mind = self.mind
        return int(self.run.field(mind.fields["next_observation"]).item(0 if mind.shared else self.seat[1]))

    @property
    def tables(self) -> dict[str, NDArray[Any]]:
        """Those with a column for each action, as `[observation, action]`."""
        mind = self.mind
        arrays = self.run.tables[self.run.program.minds.index(mind)].arrays
        own = {name: by_member(mind, array)[0 if mind.team else self.seat[1]] for name, array in arrays.items()}
        return {name: table for name, table in own.items() if table.shape[1] == mind.task.actions}

    def spell(self, words: Words, number: int) -> dict[str, str]:
        positions = digits(int(number), [len(values) for values in words.values()])
        return {name: values[at] for (name, values), at in zip(words.items(), positions, strict=True)}

    def listen(self) -> None:
        """Records this member's updates in plain steps, by standing between the loop and the learner."""
        for name, function in self.run.program.module.imports.items():
            if getattr(function, "__name__", "") == "learn":
                self._originals[name] = self.run.functions[name]
                self.run.functions[name] = self._recording(self._originals[name])

    def leave(self) -> None:
        self.run.functions.update(self._originals)

    def _recording(self, learn: Callable[..., None]) -> Callable[..., None]:
        def recorded(tables: Any, experience: Experience, rates: Any) -> None:
            mind, w = self.mind, self.run.w
            member, observation = 0 if mind.team else self.seat[1], experience.row % mind.task.observations
            ours = tables is self.run.tables[self.run.program.minds.index(mind)].plain
            if not (ours and mind.place(member, observation) == (experience.row, experience.lane)):
                learn(tables, experience, rates)
                return
            before = {name: np.array(table[observation]) for name, table in self.tables.items()}
            learn(tables, experience, rates)
            after = {name: np.array(table[observation]) for name, table in self.tables.items()}
            worth = float(self.run.field(mind.fields["worth"])[member])
            self.update = Update(w.trial, w.step, observation, experience, worth, rates._asdict(), before, after)

        return recorded
