"""Which members each learner decides for, and where their tables lie."""

from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from attrs import Factory, define, evolve, frozen
from numpy.typing import NDArray

from ..contracts.learner import Learner, Table, Task
from ..contracts.settings import Between, Kind, Unsuitable, settings_of_kind
from ..errors import ScenarioError
from ..expressions.layout import MAX_BYTES, Field, Layout
from ..expressions.syntax import parse
from ..scenario.resolved import Agent, LearnerAssignment, ResolvedScenario, Variable
from .world import World

LEGAL_ACTIONS = "legal_actions"
"""Where a learner finds its mask, beside its tables; see `runtime/masks.py`."""
ENGINE_TABLES = ("visits", "observation_visits")
"""The tables that the engine adds to a learner's, and only if a schedule reads `visits`."""
MOST_ACTIONS_IN_LANES = 16
"""With up to this many actions, members that share an observation lie side by side; see `runtime/entries.py`."""
FEWEST_LANES = 4
"""Fewer members than this cannot fill a vector, and are quicker in rows of their own."""


@frozen
class PendingChoice:
    """The fields in which a member that takes turns keeps its last choice, until it can learn from it."""

    waiting: Field
    observation: Field
    reward: Field
    """The discounted sum of its rewards since."""
    discount: Field


@define(eq=False)
class LearnerGroup:
    """One learner's tables, and the members that it decides for. It holds none of the learner's settings."""

    name: str
    agents: list[str]
    """One, unless the learner is a team."""
    slot: int
    """Which of the agent's learners it is."""
    team: bool
    task: Task
    sees: list[tuple[Variable, int | None]]
    """The digits of its observation. In a team, each says which member's it is."""
    lanes: int
    tables: Layout
    schedules: dict[str, tuple[Kind, Between]]
    observation: Field
    next_observation: Field
    """Each has one number for every member, or just one if they all observe the same."""
    worth: Field
    pending: PendingChoice | None
    chosen_among: Field | None = None
    """The actions that were legal when each member last chose, if some may not be."""
    rates: dict[str, Field] = Factory(dict)
    """The schedules that are plain numbers."""
    visits: dict[Kind, Field] = Factory(dict)
    """The engine's own tables, which count updates for the schedules that read `visits`."""
    first_rows: dict[str, Field] = Factory(dict)
    """What a row of each table starts as, if members can be reset."""
    inherited: Field | None = None
    """Whether each member was given its tables from outside, if `initial` is an expression."""

    def assignment(self, scenario: ResolvedScenario) -> LearnerAssignment:
        """Returns the learner, with the settings that it has in this scenario."""
        return scenario.agents[self.agents[0]].learners[self.slot]

    def members(self, scenario: ResolvedScenario) -> list[tuple[Agent, int]]:
        """Returns every member of its agents, as the agent and the member's index."""
        agents = [scenario.agents[name] for name in self.agents]
        return [(agent, member) for agent in agents for member in range(agent.members)]

    def deciding_with(self, member: str, scenario: ResolvedScenario) -> list[tuple[str, int | str]]:
        """Returns the agent and index of each member that one choice is made for: this one, or the whole team."""
        if self.team:
            return [(agent.name, index) for agent, index in self.members(scenario)]
        return [(self.agents[0], member)]

    def place(self, member: int, observation: int) -> tuple[int, int]:
        """Returns the row and lane of every table at which a member keeps an observation."""
        return (observation, member) if self.lanes > 1 else (member * self.task.observations + observation, 0)

    def by_member(self, table: NDArray[Any]) -> NDArray[Any]:
        """Returns a view of one of its tables as `[member, observation, column]`, however it is laid out."""
        if self.lanes > 1:
            return table.transpose(2, 0, 1)
        return table.reshape(self.task.members, self.task.observations, -1)

    def values(self, scenario: ResolvedScenario) -> Iterator[tuple[Field, Any]]:
        """Yields the first contents of its fields, which the learner's settings decide."""
        assignment = self.assignment(scenario)
        for name, field in self.rates.items():
            yield field, getattr(assignment.learner, name)
        for name, table in _tables_of(assignment, self.name, self.task).items():
            if np.any(table.start):
                yield self.tables.fields[name], np.reshape(table.start, (-1, 1))
                if self.first_rows:
                    yield self.first_rows[name], table.start

    def fits(self, scenario: ResolvedScenario) -> bool:
        """Whether the learner, with the settings that it has in this scenario, asks for tables like these."""
        asked = _tables_of(self.assignment(scenario), self.name, self.task)
        own = [field for field in self.tables.fields.values() if field not in self.visits.values()]
        return [(name, table.dtype, table.columns) for name, table in asked.items()] == [
            (field.name, field.dtype, field.shape[1]) for field in own
        ]


def learner_groups(scenario: ResolvedScenario, world: World) -> list[LearnerGroup]:
    """Lays out every learner's tables, and adds what else the learner needs to the world."""
    groups = [_group(scenario, world, agents, slot) for agents, slot in _groupings(scenario)]
    if (needed := sum(group.tables.bytes for group in groups)) > MAX_BYTES:
        largest = max(groups, key=lambda group: group.tables.bytes)
        counts = (needed // 10**9, largest.task.observations, largest.task.actions)
        gigabytes, observations, actions = (f"{count:,}" if count < 10**15 else "10^15 or more" for count in counts)
        raise ScenarioError(
            ("observations", largest.agents[0]),
            f"the tables of one run would take {gigabytes} GB, and the limit is {MAX_BYTES / 1e9:g} GB. "
            f"{largest.name} has {observations} observations and {actions} actions.",
        )
    return groups


def _groupings(scenario: ResolvedScenario) -> Iterator[tuple[list[Agent], int]]:
    """Yields the agents of each group, and which of the first one's learners is theirs. Teams come last."""
    teams: list[list[Agent]] = []
    for agent in scenario.agents.values():
        for slot, assignment in enumerate(agent.learners if agent.parts else ()):
            if not assignment.learner.team:
                yield [agent], slot
            elif agent.acts or assignment.where or agent.leaves_some_out:
                raise _unsuitable(
                    assignment,
                    agent.name,
                    "a team chooses together, so it cannot have acts or groups, or members without a partner.",
                )
            elif team := next((team for team in teams if team[0].learners[0].learner == assignment.learner), None):
                team.append(agent)
            else:
                teams.append([agent])
    yield from ((team, 0) for team in teams)


def _group(scenario: ResolvedScenario, world: World, agents: list[Agent], slot: int) -> LearnerGroup:
    agent, assignment = agents[0], agents[0].learners[slot]
    name = "_".join([*(each.name for each in agents), *filter(None, [assignment.group])])
    sees, task = _task(scenario, agents, assignment, name)
    observe_alike = assignment.learner.team or not any(variable.owner for variable, _ in sees)
    in_lanes = (
        observe_alike
        and not (agent.acts or agent.leaves_some_out or agent.legal)
        and task.members >= FEWEST_LANES
        and task.actions <= MOST_ACTIONS_IN_LANES
    )
    lanes = task.members if in_lanes else 1

    def add(field: str, dtype: str, shared: bool = False) -> Field:
        return world.layout.add(f"{name}_{field}", dtype, () if shared else (task.members,))

    group = LearnerGroup(
        name=name,
        agents=[each.name for each in agents],
        slot=slot,
        team=assignment.learner.team,
        task=task,
        sees=sees,
        lanes=lanes,
        tables=Layout("tables", rows=task.observations * task.members // lanes),
        schedules=settings_of_kind(assignment.learner, Kind.SCHEDULE, Kind.EXPLORATION, Kind.ACTION),
        observation=add("observation", "int64", shared=observe_alike),
        next_observation=add("next_observation", "int64", shared=observe_alike),
        worth=add("worth", "float64"),
        pending=None,
    )
    if agent.acts:
        group.pending = PendingChoice(
            add("waiting", "bool"), add("chose_at", "int64"), add("owed", "float64"), add("discount", "float64")
        )
    for key, (kind, _) in group.schedules.items():
        if kind is not Kind.ACTION and not isinstance(getattr(assignment.learner, key), str):
            group.rates[key] = add(key, "float64", shared=True)
    if task.masked:
        _check_knows_masks(assignment, name)
        group.chosen_among = world.layout.add(f"{name}_chosen_among", "int8", (task.members, task.actions))
    group.tables.add_footer(LEGAL_ACTIONS, task.actions, int(task.masked))
    _add_tables(group, assignment)
    for key, table in group.tables.fields.items() if assignment.reset else ():
        group.first_rows[key] = world.layout.add(f"{name}_first_{key}", table.dtype, (table.shape[1],))
    if assignment.initial:
        group.inherited = add("inherited", "bool")
    return group


def _task(
    scenario: ResolvedScenario, agents: list[Agent], assignment: LearnerAssignment, name: str
) -> tuple[list[tuple[Variable, int | None]], Task]:
    """Returns the digits of the learner's observation, and the sizes of what it is up against."""
    learner, everyone = assignment.learner, _joint_actions(list(scenario.agents.values()))
    in_pairs = agents[0].match is not None and not learner.team
    if (learner.team and _joint_actions(agents) > 2**31) or (learner.sees_others and not in_pairs and everyone > 2**31):
        raise _unsuitable(assignment, name, "there are far too many joint actions for a table.")
    sees: list[tuple[Variable, int | None]] = [(variable, None) for variable in agents[0].sees]
    members, actions = agents[0].members, agents[0].actions
    if learner.team:
        seen = ((v, m if v.owner else None) for each in agents for v in each.sees for m in range(min(each.members, 64)))
        sees, members, actions = list(dict.fromkeys(seen)), 1, _joint_actions(agents)
    observations = prod(int(variable.domain.size**variable.entries) for variable, _ in sees if variable.domain)
    others = agents[0].actions if in_pairs else everyone // actions
    task = Task(observations, actions, members, others if learner.sees_others else 1, any(a.legal for a in agents))
    if observations * members > MAX_BYTES and not _tables_of(assignment, name, task):
        return [], evolve(task, observations=1)  # with no table to look them up in, they need no numbers
    return sees, task


def _check_knows_masks(assignment: LearnerAssignment, who: str) -> None:
    """An illegal choice stops the run, but a `worth` that counts illegal actions would go unnoticed."""
    classes = type(assignment.learner).__mro__
    has_worth, declares = (next(cls for cls in classes if name in vars(cls)) for name in ("worth", "knows_masks"))
    if has_worth is not Learner and not (assignment.learner.knows_masks and issubclass(declares, has_worth)):
        advice = f"Have it ask is_legal(tables, action), and give {has_worth.__name__} knows_masks = True."
        raise _unsuitable(assignment, who, f"some actions may be illegal, and its worth() may count them. {advice}")


def _joint_actions(agents: list[Agent]) -> int:
    """Past 64 members the number is past every limit, so it is not worked out in full."""
    return int(prod(agent.actions ** min(agent.members, 64) for agent in agents))


def _add_tables(group: LearnerGroup, assignment: LearnerAssignment) -> None:
    for key, table in _tables_of(assignment, group.name, group.task).items():
        if (
            group.tables.add(key, table.dtype, (table.columns, group.lanes), numpy=True).name != key
            or key == LEGAL_ACTIONS
        ):
            raise _unsuitable(assignment, group.name, f'"{key}" cannot be the name of a table.')
    for key, kind, columns in zip(
        ENGINE_TABLES, (Kind.SCHEDULE, Kind.EXPLORATION), (group.task.actions, 1), strict=True
    ):
        rules = [getattr(assignment.learner, name) for name, (its, _) in group.schedules.items() if its is kind]
        if any(isinstance(rule, str) and "visits" in parse(rule, assignment.path).names for rule in rules):
            group.visits[kind] = group.tables.add(key, "float64", (columns, group.lanes))


def _tables_of(assignment: LearnerAssignment, who: str, task: Task) -> dict[str, Table]:
    """Asks the learner which tables it needs."""
    try:
        tables = assignment.learner.tables(task)
    except Unsuitable as error:
        raise _unsuitable(assignment, who, str(error)) from None
    if not (isinstance(tables, dict) and all(isinstance(table, Table) for table in tables.values())):
        raise _unsuitable(assignment, who, "its tables() must give a dict with a Table for each name.")
    return tables


def _unsuitable(assignment: LearnerAssignment, who: str, reason: str) -> ScenarioError:
    return ScenarioError(assignment.path, f'"{assignment.use}" does not suit {who}: {reason}')
