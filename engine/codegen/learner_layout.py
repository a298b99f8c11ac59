"""A mind is one learner with its tables, and the members that it decides for. This lays minds out."""

from collections.abc import Iterator
from math import prod

import numpy as np
from attrs import Factory, define

from ..contracts.learner import Table, Task
from ..contracts.settings import Between, Kind, Unsuitable, settings_of_kind
from ..errors import ScenarioError
from ..expressions.layout import MAX_BYTES, Layout
from ..expressions.syntax import parse
from ..scenario.resolved import Agent, Assignment, ResolvedScenario, Variable
from .world import World

SIDE_BY_SIDE = 16
"""The most actions for which members that share an observation lie in lanes; see `runtime/entries.py`."""


@define(eq=False)
class LearnerGroup:
    name: str
    agents: list[Agent]
    """One, unless the learner is a team."""
    assignment: Assignment
    task: Task
    sees: list[tuple[Variable, int | None]]
    """The digits of its observation. In a team, each says whose it is."""
    lanes: int
    layout: Layout
    schedules: dict[str, tuple[Kind, Between]]
    fields: dict[str, str] = Factory(dict)
    """Where the engine keeps what it needs for this mind."""
    hooks: dict[str, str] = Factory(dict)
    """What the generated source calls each of the learner's methods."""

    @property
    def team(self) -> bool:
        return self.assignment.learner.team

    @property
    def shared(self) -> bool:
        """Whether all its members always have the same observation."""
        return self.team or not any(variable.owner for variable, _ in self.sees)

    @property
    def seats(self) -> list[tuple[Agent, int]]:
        return [(agent, member) for agent in self.agents for member in range(agent.members)]

    def place(self, member: int, observation: int) -> tuple[int, int]:
        """The row and lane of every table at which a member keeps an observation."""
        return (observation, member) if self.lanes > 1 else (member * self.task.observations + observation, 0)

    def counts(self, kind: Kind) -> bool:
        """Whether a setting of that kind reads `visits`."""
        rules = [getattr(self.assignment.learner, name) for name, (its, _) in self.schedules.items() if its is kind]
        return any(
            isinstance(rule, str) and "visits" in rule and "visits" in parse(rule, self.assignment.path).names
            for rule in rules
        )


def minds(world: World) -> list[LearnerGroup]:
    found = [_mind(world, agents, assignment) for agents, assignment in _groupings(world.scenario)]
    if (needed := sum(mind.layout.bytes for mind in found)) > MAX_BYTES:
        largest = max(found, key=lambda mind: mind.layout.bytes)
        counts = (needed // 10**9, largest.task.observations, largest.task.actions)
        gigabytes, observations, actions = (f"{count:,}" if count < 10**15 else "10^15 or more" for count in counts)
        raise ScenarioError(
            ("observations", largest.agents[0].name),
            f"the tables of one run would take {gigabytes} GB, and the limit is {MAX_BYTES / 1e9:g} GB. "
            f"{largest.name} has {observations} observations and {actions} actions.",
        )
    return found


def _groupings(scenario: ResolvedScenario) -> Iterator[tuple[list[Agent], Assignment]]:
    teams: list[tuple[list[Agent], Assignment]] = []
    for agent in scenario.agents.values():
        for assignment in agent.learners if agent.parts else ():
            if not assignment.learner.team:
                yield [agent], assignment
            elif agent.acts or assignment.where:
                raise _unsuitable(assignment, agent.name, "a team chooses together, so it cannot have acts or groups.")
            elif team := next((team for team, its in teams if its.learner == assignment.learner), None):
                team.append(agent)
            else:
                teams.append(([agent], assignment))
    yield from teams


def _unsuitable(assignment: Assignment, who: str, reason: str) -> ScenarioError:
    return ScenarioError(assignment.path, f'"{assignment.use}" does not suit {who}: {reason}')


def joint_actions(agents: list[Agent]) -> int:
    """Past 64 members it is past every limit, so it is not worked out in full."""
    return int(prod(agent.actions ** min(agent.members, 64) for agent in agents))


def _mind(world: World, agents: list[Agent], assignment: Assignment) -> LearnerGroup:
    agent, learner = agents[0], assignment.learner
    name = "_".join([*(each.name for each in agents), *filter(None, [assignment.group])])
    everyone = joint_actions(list(world.scenario.agents.values()))
    if (learner.team and joint_actions(agents) > 2**31) or (learner.sees_others and everyone > 2**31):
        raise _unsuitable(assignment, name, "there are far too many joint actions for a table.")
    sees: list[tuple[Variable, int | None]] = [(variable, None) for variable in agent.sees]
    members, actions = agent.members, agent.actions
    if learner.team:
        seen = ((v, m if v.owner else None) for each in agents for v in each.sees for m in range(min(each.members, 64)))
        sees, members, actions = list(dict.fromkeys(seen)), 1, joint_actions(agents)
    observations = prod(variable.domain.size for variable, _ in sees if variable.domain)
    task = Task(observations, actions, members, everyone // actions if learner.sees_others else 1)
    schedules = settings_of_kind(learner, Kind.SCHEDULE, Kind.EXPLORATION, Kind.ACTION)
    side_by_side = not (any(variable.owner for variable, _ in sees) or agent.acts or actions > SIDE_BY_SIDE)
    lanes = members if side_by_side else 1
    layout = Layout("tables", observations * members // lanes)
    mind = LearnerGroup(name, agents, assignment, task, sees, lanes, layout, schedules)
    try:
        tables = learner.tables(task)
    except Unsuitable as error:
        raise _unsuitable(assignment, name, str(error)) from None
    if not (isinstance(tables, dict) and all(isinstance(table, Table) for table in tables.values())):
        raise _unsuitable(assignment, name, "its tables() must give a dict with a Table for each name.")
    for key, table in tables.items():
        start = np.reshape(table.start, (-1, 1)) if np.any(table.start) else None
        if mind.layout.add(key, table.dtype, (table.columns, mind.lanes), start, numpy=True) != f"tables.{key}":
            raise _unsuitable(assignment, name, f'"{key}" cannot be the name of a table.')
    for key, kind, columns in (("visits", Kind.SCHEDULE, actions), ("observation_visits", Kind.EXPLORATION, 1)):
        if mind.counts(kind):
            mind.fields[key] = mind.layout.add(key, "float64", (columns, mind.lanes)).removeprefix("tables.")
    _add_fields(world.layout, mind)
    return mind


def _add_fields(layout: Layout, mind: LearnerGroup) -> None:
    each, learner = (mind.task.members,), mind.assignment.learner
    wanted = [(key, "int64", () if mind.shared else each) for key in ("observation", "next_observation")]
    wanted += [("worth", "float64", each)]
    if mind.agents[0].acts:
        wanted += [
            ("waiting", "bool", each),
            ("chose_at", "int64", each),
            ("owed", "float64", each),
            ("discount", "float64", each),
        ]
    for key, dtype, shape in wanted:
        mind.fields[key] = layout.add(f"{mind.name}_{key}", dtype, shape)
    for key, (kind, _) in mind.schedules.items():
        if kind is not Kind.ACTION and not isinstance(value := getattr(learner, key), str):
            mind.fields[f"setting {key}"] = layout.add(f"{mind.name}_{key}", "float64", start=value)
