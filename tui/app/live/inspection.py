"""One member of one agent, looked at closely: what it observes, what it has learned, and its last update."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Agent, Experience, ResolvedScenario, Run, Variable, VariableKind
from coordtui.engine.codegen import LearnerGroup
from coordtui.engine.expressions import NOTHING
from coordtui.engine.running import RunningLearner, digits, member_name, shown
from coordtui.engine.scenario import own_states

from .actions import MemberId, action_name

Words = dict[str, list[str]]
"""The values of each part of an action."""

MOST_ENTRIES = 400
"""Only so many of an array's entries are written out."""
MOST_COMPARED = 300_000
"""A larger array is not compared before and after an update."""
NO_STEP = "no step"
"""What a memory holds of a step before the trial began."""


def word_of(variable: Variable, agent: Agent, position: int | float) -> str:
    """Returns the text for one position of a variable. A memory is stored as one number, and is spelled out here."""
    if not variable.domain:
        return shown(position)
    if variable.kind is not VariableKind.MEMORY:
        return shown(variable.domain[int(position)])
    if position == variable.domain.size - 1:
        return NO_STEP
    if variable.name.startswith("action"):
        return action_name(agent, int(position))
    remembered = [each for each in agent.sees if each.kind not in (VariableKind.MEMORY, VariableKind.MATCH)]
    domains = [each.domain for each in remembered if each.domain for _ in range(each.entries)]
    positions = digits(int(position), [domain.size for domain in domains])
    return " ".join(shown(domain[at]) for domain, at in zip(domains, positions, strict=True))


def rows_of(run: Run, variable: Variable, member: MemberId) -> list[list[str]]:
    """Returns the text of a member's value of a variable, in rows of entries. A single value is one row of one."""
    agent, positions = run.scenario.agents[member.agent], run.position(variable)
    rows = np.reshape(
        positions[member.number] if variable.owner else positions, (-1, variable.shape[-1] if variable.shape else 1)
    )
    shown_rows = rows[: max(MOST_ENTRIES // rows.shape[1], 1), :MOST_ENTRIES]
    words = [[word_of(variable, agent, position) for position in row] for row in shown_rows.tolist()]
    return words if shown_rows.size == rows.size else [*words, ["…"]]


def _facts(run: Run, variables: Iterable[Variable], member: MemberId) -> dict[str, str]:
    return {v.name: " / ".join(map(" ".join, rows_of(run, v, member))) for v in variables}


def observed(run: Run, member: MemberId) -> dict[str, str]:
    """Returns what a member will see when it next chooses."""
    return _facts(run, run.scenario.agents[member.agent].sees, member)


def held(run: Run, member: MemberId) -> dict[str, str]:
    """Returns a member's own states."""
    return _facts(run, own_states(run.scenario.agents[member.agent]).values(), member)


def standing(run: Run, member: MemberId) -> str:
    """Returns whom a member is matched with in this trial, or nothing if its agent is not matched."""
    agent = run.scenario.agents[member.agent]
    if not agent.match or run.trial < 0:
        return ""
    if not run.taking_part(agent)[member.number]:
        return "sits out"
    return f"with {member_name(agent, int(run.position(agent.variables['partner'])[member.number]))}"


def legal_actions(run: Run, member: MemberId) -> NDArray[np.bool_]:
    """Returns whether each action is legal in the coming step. All count as legal if the member has no turn in it."""
    agent = run.scenario.agents[member.agent]
    if run.over or not run.acting(agent)[member.number]:
        return np.ones(agent.actions, bool)
    return np.asarray(run.legal(agent)[member.number])


@frozen(eq=False)
class Part:
    """One part of what a learner observes: a variable, or one entry of it."""

    name: str
    variable: Variable
    agent: Agent

    @property
    def size(self) -> int:
        """How many values it has, or 0 if it is a real number."""
        return self.variable.domain.size if self.variable.domain else 0

    def word(self, position: float) -> str:
        return word_of(self.variable, self.agent, position)

    def is_blank(self, position: int) -> bool:
        """Returns whether a position stands for something that has not been observed, in whole or in part."""
        word = self.word(position)
        return word == NO_STEP or NOTHING in word


@lru_cache(maxsize=16)
def _parts_seen(group: LearnerGroup, scenario: ResolvedScenario) -> list[Part]:
    parts = []
    for variable, member in group.sees:
        agent = scenario.agents[variable.owner or group.agents[0]]
        whose = "" if member is None else f"{member_name(agent, member)}."
        parts += [Part(whose + entry, variable, agent) for entry in variable.entry_names]
    return parts


@lru_cache(maxsize=16)
def _parts_done(group: LearnerGroup, scenario: ResolvedScenario) -> Words:
    members = group.members(scenario) if group.team else [(scenario.agents[group.agents[0]], 0)]
    return {
        f"{member_name(agent, member)}.{part}" if group.team else part: list(map(shown, domain.values))
        for agent, member in members
        for part, domain in agent.parts.items()
    }


@frozen
class Update:
    """One call of a learner's `learn`, as it happened."""

    trial: int
    step: int
    observation: Sequence[float]
    """By its parts. It is empty if the learner is told neither those nor a row."""
    experience: Experience
    worth: float
    rates: dict[str, float]
    before: dict[str, NDArray[Any]]
    after: dict[str, NDArray[Any]]
    """The observation's row in each table."""
    moved: dict[str, NDArray[Any]]
    """For each array that was compared, by how much its entries moved. Those that stayed are left out."""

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
    def sees(self) -> list[Part]:
        return _parts_seen(self.learner.group, self.scenario)

    @property
    def does(self) -> Words:
        return _parts_done(self.learner.group, self.scenario)

    @property
    def observation(self) -> int:
        """The row of its tables for the observation on which the member will next choose."""
        return int(self.run.observations(self.learner)[self.index])

    @property
    def sharing(self) -> str:
        """Who else uses the member's tables, or nothing if they are its own."""
        learner = self.learner
        if learner.group.team:
            return f"one for a team of {len(learner.group.members(self.scenario)):,}"
        sharers = int(self.run.decides_for(learner).sum()) if learner.group.task.shared else 1
        return f"shared by {sharers:,}" if sharers > 1 else ""

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The member's share of each array that its learner keeps."""
        kept = self.learner.arrays
        return {name: array[self.index if len(array) > 1 else 0, ...] for name, array in kept.items()}

    @property
    def kept(self) -> dict[str, NDArray[Any]]:
        """All that the member has learned: its arrays, and its tables as `[observation, column]`."""
        learner = self.learner
        return self.arrays | {name: table[learner.group.owner_of(self.index)] for name, table in learner.tables.items()}

    @property
    def tables(self) -> dict[str, NDArray[Any]]:
        """The member's tables that have a column for each action, as `[observation, action]`."""
        learner, index = self.learner, self.index
        actions = learner.group.task.actions
        return {
            name: table[learner.group.owner_of(index)]
            for name, table in learner.tables.items()
            if table.shape[2] == actions
        }

    @property
    def legal(self) -> NDArray[np.bool_]:
        """Whether each of its learner's actions is legal in the coming step. A team's needs all its parts to be."""
        group = self.learner.group
        team = [MemberId(agent.name, number) for agent, number in group.members(self.scenario)] if group.team else []
        masks = [legal_actions(self.run, member) for member in team or [self.member]]
        return np.ravel(reduce(np.logical_and.outer, masks))

    @property
    def index(self) -> int:
        """Where the member is in its learner's tables. A team has one set for all."""
        return 0 if self.learner.group.team else self.member.number

    def spell(self, action: int) -> dict[str, str]:
        """Returns the value of each part of the action with that number."""
        positions = digits(int(action), [len(values) for values in self.does.values()])
        return {name: values[at] for (name, values), at in zip(self.does.items(), positions, strict=True)}

    def listen(self) -> None:
        """Records this member's updates in plain steps, by standing between the loop and the learner."""
        if not self.agent.parts:
            return
        for name, called in self.run.program.module.plugins.items():
            if (called.kind, called.method) == ("learner", "learn"):
                self._originals[name] = self.run.functions[name]
                self.run.functions[name] = self._recording(self._originals[name])

    def leave(self) -> None:
        """Stops recording."""
        self.run.functions.update(self._originals)

    def _recording(self, learn: Callable[..., None]) -> Callable[..., None]:
        def recorded(tables: Any, experience: Experience, rates: Any) -> None:
            if experience.member != self.index or tables is not self.learner.memory.plain:
                learn(tables, experience, rates)
                return
            run, group = self.run, self.learner.group
            row = experience.row % group.rows_each
            observation = digits(row, list(group.task.features)) if group.numbered else []
            if group.features:
                observation = experience.features.tolist()
            before = {name: np.array(table[row]) for name, table in self.tables.items()}
            arrays = {name: array for name, array in self.arrays.items() if array.dtype != object}
            old = {name: array.astype(float) for name, array in arrays.items() if array.size <= MOST_COMPARED}
            learn(tables, experience, rates)
            after = {name: np.array(table[row]) for name, table in self.tables.items()}
            moved = {name: np.ravel(arrays[name] - was)[np.ravel(arrays[name] != was)] for name, was in old.items()}
            worth, settings = float(run.world[group.worth][self.index]), rates._asdict()
            self.update = Update(
                run.trial, run.step_number, observation, experience, worth, settings, before, after, moved
            )

        return recorded
