"""One member of one agent, looked at closely: what it observes, what it has learned, and its last update."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Agent, Experience, ResolvedScenario, Run, Variable, VariableKind
from coordtui.engine.codegen import LearnerGroup
from coordtui.engine.expressions import NOTHING
from coordtui.engine.running import RunningLearner, digits, meaning_of, member_name, shown
from coordtui.engine.scenario import own_states

from .actions import MemberId, action_name

Words = dict[str, list[str]]
"""The values of each part of an observation or an action."""


MOST_ENTRIES = 400
"""Only so many of an array's entries are written out."""


def word_of(variable: Variable, agent: Agent, position: int | float) -> str:
    """Returns the text for one position of a variable. A memory is stored as one number, and is spelled out here."""
    if not variable.domain:
        return shown(position)
    if variable.kind is not VariableKind.MEMORY:
        return shown(variable.domain[int(position)])
    if position == variable.domain.size - 1:
        return NOTHING
    if variable.name.startswith("action"):
        return action_name(agent, int(position))
    remembered = [each for each in agent.sees if each.kind not in (VariableKind.MEMORY, VariableKind.MATCH)]
    domains = [each.domain for each in remembered if each.domain for _ in range(each.entries)]
    positions = digits(int(position), [domain.size for domain in domains])
    return " ".join(shown(domain[at]) for domain, at in zip(domains, positions, strict=True))


@lru_cache(maxsize=256)
def words_of(variable: Variable, agent: Agent) -> list[str]:
    """Returns the text for each value of a variable, or of each of its entries."""
    return [word_of(variable, agent, position) for position in range(variable.domain.size if variable.domain else 0)]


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


@lru_cache(maxsize=16)
def _vocabulary(group: LearnerGroup, scenario: ResolvedScenario) -> tuple[Words, Words]:
    """Returns the words for what a learner observes, and for what it does."""
    meaning = meaning_of(group, scenario)
    sees = [
        words_of(variable, scenario.agents[variable.owner or group.agents[0]])
        for variable, _ in group.sees
        for _ in range(variable.entries)
    ]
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
        return _vocabulary(self.learner.group, self.scenario)[0] if self.learner.group.numbered else {}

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
    def _index(self) -> int:
        """Where the member is in its learner's tables. A team has one set for all."""
        return 0 if self.learner.group.team else self.member.number

    def spell(self, words: Words, number: int) -> dict[str, str]:
        """Returns the value of each part of the observation or action with that number."""
        positions = digits(int(number), [len(values) for values in words.values()])
        return {name: values[at] for (name, values), at in zip(words.items(), positions, strict=True)}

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
            run, learner = self.run, self.learner
            observation = experience.row % learner.group.rows_each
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
