"""Where each learner's tables lie, and what else it needs in the world."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from attrs import Factory, define, frozen
from numpy.typing import NDArray

from ..contracts.learner import Array, Table, Task
from ..contracts.optional_methods import has_own
from ..contracts.settings import Between, Kind, Unsuitable, settings_of_kind
from ..errors import ScenarioError
from ..expressions.layout import MAX_BYTES, Field, Layout
from ..expressions.syntax import parse
from ..expressions.writer import PluginMethod
from ..scenario.resolved import Agent, LearnerAssignment, ResolvedScenario
from .learner_tasks import Seen, groupings, task_of, unsuitable
from .world import World

LEGAL_ACTIONS = "legal_actions"
"""Where a learner finds its mask, beside its tables; see `runtime/masks.py`."""
ENGINE_TABLES = ("visits", "observation_visits")
"""The tables that the engine adds to a learner's, and only if a schedule reads `visits`."""
MOST_ACTIONS_IN_LANES = 16
"""With up to this many actions, members that share an observation lie side by side; see `runtime/entries.py`."""
FEWEST_LANES = 4
"""Fewer members than this cannot fill a vector, and are quicker in rows of their own."""
_WITHOUT_A_TABLE = 'To learn from their parts, use "linear-q", or "actor-critic" with hidden = [64, 64].'


@frozen
class PendingChoice:
    """The fields in which a member that takes turns keeps its last choice, until it can learn from it."""

    waiting: Field
    observation: Field
    reward: Field
    """The discounted sum of its rewards since."""
    discount: Field


@frozen
class Inputs:
    """An observation or the state, part by part. Each field is `[member, part]`."""

    seen: list[Seen]
    coming: Field
    """What the member will choose on next."""
    chosen_on: Field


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
    sees: list[Seen]
    numbered: bool
    """Whether its observations are few enough to have numbers, whose digits are `sees`. Otherwise each is 0."""
    lanes: int
    layout: Layout
    schedules: dict[str, tuple[Kind, Between]]
    observation: Field
    next_observation: Field
    """Each has one number for every member, or just one if they all observe the same."""
    worth: Field
    pending: PendingChoice | None = None
    features: Inputs | None = None
    state: Inputs | None = None
    chosen_among: Field | None = None
    """The actions that were legal when each member last chose, if some may not be."""
    tables: dict[str, Field] = Factory(dict)
    """Those that have a row for each observation, and are kept."""
    notes: dict[str, Field] = Factory(dict)
    """Those that have such rows, and are neither saved, inherited nor shown."""
    arrays: dict[str, tuple[Field, Array]] = Factory(dict)
    """The others. Their `start` is not to be read here, since it may depend on a setting."""
    rates: dict[str, Field] = Factory(dict)
    """The schedules that are plain numbers."""
    worked_out: dict[str, Field] = Factory(dict)
    """Where `act` leaves the value of each other schedule that is the same for all members."""
    visits: dict[Kind, Field] = Factory(dict)
    """The engine's own tables, which count updates for the schedules that read `visits`."""
    first_values: dict[str, Field] = Factory(dict)
    """What each array, and a row of each table, starts as, if members can be reset."""
    filled: Field | None = None
    """Whether each owner's tables have their first values, if `initial` or `initialise` gives those."""

    @property
    def keeps_something(self) -> bool:
        """Whether it has anything to save, or to hand on to a later phase."""
        return bool(self.tables) or any(array.kept for _, array in self.arrays.values())

    @property
    def rows_each(self) -> int:
        """How many rows of a table each owner has."""
        return self.task.observations if self.numbered else 1

    def assignment(self, scenario: ResolvedScenario) -> LearnerAssignment:
        """Returns the learner, with the settings that it has in this scenario."""
        return scenario.agents[self.agents[0]].learners[self.slot]

    def method(self, name: str) -> PluginMethod:
        return PluginMethod("learner", self.agents[0], name, self.slot, self.task)

    def members(self, scenario: ResolvedScenario) -> list[tuple[Agent, int]]:
        """Returns every member of its agents, as the agent and the member's index."""
        agents = [scenario.agents[name] for name in self.agents]
        return [(agent, member) for agent in agents for member in range(agent.members)]

    def deciding_with(self, member: str, scenario: ResolvedScenario) -> list[tuple[str, int | str]]:
        """Returns the agent and index of each member that one choice is made for: this one, or the whole team."""
        if self.team:
            return [(agent.name, index) for agent, index in self.members(scenario)]
        return [(self.agents[0], member)]

    def owner_of(self, member: int) -> int:
        """Returns which set of tables a member uses."""
        return member if self.task.owners > 1 else 0

    def place(self, member: int, observation: int) -> tuple[int, int]:
        """Returns the row and lane of every table at which a member keeps an observation."""
        return (observation, member) if self.lanes > 1 else (self.owner_of(member) * self.rows_each + observation, 0)

    def by_owner(self, table: NDArray[Any]) -> NDArray[Any]:
        """Returns a view of one of its tables as `[owner, observation, column]`, however it is laid out."""
        if self.lanes > 1:
            return table.transpose(2, 0, 1)
        return table.reshape(self.task.owners, self.rows_each, -1)

    def values(self, scenario: ResolvedScenario) -> Iterator[tuple[Field, Any]]:
        """Yields the first contents of its fields, which the learner's settings decide."""
        assignment = self.assignment(scenario)
        for name, field in self.rates.items():
            yield field, getattr(assignment.learner, name)
        for name, table in _tables_of(assignment, self.name, self.task).items():
            if np.any(table.start):
                start = np.reshape(table.start, (-1, 1)) if isinstance(table, Table) else table.start
                yield self.layout.fields[name], start
                if name in self.first_values:
                    yield self.first_values[name], table.start

    def fits(self, scenario: ResolvedScenario) -> bool:
        """Whether the learner, with the settings that it has in this scenario, asks for tables like these."""
        asked = _tables_of(self.assignment(scenario), self.name, self.task)
        tables = [
            (name, each.dtype, each.columns, each.kept) for name, each in asked.items() if isinstance(each, Table)
        ]
        arrays = [(name, _form(each)) for name, each in asked.items() if isinstance(each, Array)]
        fields = [f for f in self.layout.fields.values() if f.in_rows and f not in self.visits.values()]
        own = [(f.name, f.dtype, f.shape[1], f.name in self.tables) for f in fields]
        return tables == own and arrays == [(name, _form(array)) for name, (_, array) in self.arrays.items()]


def _form(array: Array) -> tuple[Any, ...]:
    return array.shape, array.dtype, array.per, array.kept


def learner_groups(scenario: ResolvedScenario, world: World) -> list[LearnerGroup]:
    """Lays out every learner's tables, and adds what else the learner needs to the world."""
    groups = [_group(scenario, world, agents, slot) for agents, slot in groupings(scenario)]
    if (needed := sum(group.layout.bytes for group in groups)) > MAX_BYTES:
        largest = max(groups, key=lambda group: group.layout.bytes)
        counts = (needed // 10**9, largest.task.observations, largest.task.actions)
        gigabytes, observations, actions = (f"{count:,}" if count < 10**15 else "10^15 or more" for count in counts)
        reason = f"the tables of one run would take {gigabytes} GB, and the limit is {MAX_BYTES / 1e9:g} GB."
        if largest.layout.bytes_of_rows < largest.layout.bytes / 2:
            advice = "Make its arrays smaller, or give it shared = true."
            raise unsuitable(largest.assignment(scenario), largest.name, f"{reason} {advice}")
        reason += f" {largest.name} has {observations} observations and {actions} actions."
        advice = f" {_WITHOUT_A_TABLE}" if len(largest.task.features) > 1 else ""
        raise ScenarioError(("observations", largest.agents[0]), reason + advice)
    return groups


def _group(scenario: ResolvedScenario, world: World, agents: list[Agent], slot: int) -> LearnerGroup:
    agent, assignment = agents[0], agents[0].learners[slot]
    learner = assignment.learner
    name = "_".join([*(each.name for each in agents), *filter(None, [assignment.group])])
    task, sees, state = task_of(scenario, agents, assignment, name)
    tables = _tables_of(assignment, name, task)
    has_rows = any(isinstance(table, Table) for table in tables.values())
    numbered = task.observations > 0 and (has_rows or task.observations * task.owners <= MAX_BYTES)
    observe_alike = learner.team or not numbered or not any(variable.owner for variable, _ in sees)
    in_lanes = (
        observe_alike
        and not (agent.acts or agent.leaves_some_out or agent.legal)
        and task.owners >= FEWEST_LANES
        and task.actions <= MOST_ACTIONS_IN_LANES
    )
    lanes = task.members if in_lanes else 1

    def add(field: str, dtype: str, *shape: int) -> Field:
        return world.layout.add(f"{name}_{field}", dtype, shape)

    def inputs(field: str, seen: list[Seen], parts: int) -> Inputs:
        fields = (f"{name}_next_{field}", f"{name}_{field}")
        return Inputs(seen, *(world.layout.add(each, "float64", (task.members, parts), numpy=True) for each in fields))

    observers = () if observe_alike else (task.members,)
    group = LearnerGroup(
        name=name,
        agents=[each.name for each in agents],
        slot=slot,
        team=learner.team,
        task=task,
        sees=sees,
        numbered=numbered,
        lanes=lanes,
        layout=Layout("tables", rows=(task.observations if numbered else 1) * task.owners // lanes),
        schedules=settings_of_kind(learner, Kind.SCHEDULE, Kind.EXPLORATION, Kind.ACTION),
        observation=add("observation", "int64", *observers),
        next_observation=add("next_observation", "int64", *observers),
        worth=add("worth", "float64", task.members),
        features=inputs("features", sees, len(task.features)) if learner.with_task(task).sees_features else None,
        state=inputs("state", state, len(task.state)) if learner.sees_state else None,
    )
    if agent.acts:
        kinds = {"waiting": "bool", "chose_at": "int64", "owed": "float64", "discount": "float64"}
        group.pending = PendingChoice(*(add(field, dtype, task.members) for field, dtype in kinds.items()))
    for key, (kind, _) in group.schedules.items():
        if kind is not Kind.ACTION and not isinstance(getattr(learner, key), str):
            group.rates[key] = add(key, "float64")
    if task.masked:
        group.chosen_among = add("chosen_among", "int8", task.members, task.actions)
    group.layout.add(LEGAL_ACTIONS, "int8", (task.actions, int(task.masked)), start=1, numpy=True)
    _add_tables(group, assignment, tables)
    if assignment.reset:
        in_rows = group.tables | group.notes
        group.first_values = {key: add(f"first_{key}", f.dtype, f.shape[1]) for key, f in in_rows.items()}
        numbers = {key: f for key, (f, _) in group.arrays.items() if f.dtype != "object"}
        group.first_values |= {key: add(f"first_{key}", f.dtype) for key, f in numbers.items()}
    if assignment.initial or has_own(learner, "initialise"):
        group.filled = add("filled", "bool", task.owners)
    return group


def _add_tables(group: LearnerGroup, assignment: LearnerAssignment, tables: dict[str, Table | Array]) -> None:
    task, layout = group.task, group.layout
    for key, table in tables.items():
        if isinstance(table, Table):
            field = layout.add_to_rows(key, table.dtype, (table.columns, group.lanes), numpy=True)
            (group.tables if table.kept else group.notes)[key] = field
        else:
            first = {"owner": (task.owners,), "member": (task.members,), "population": ()}[table.per]
            field = layout.add(key, table.dtype, (*first, *table.shape) or (1,), numpy=True)
            group.arrays[key] = field, table
        if field.name != key:
            raise unsuitable(assignment, group.name, f'"{key}" cannot be the name of a table.')
    for key, kind, columns in zip(ENGINE_TABLES, (Kind.SCHEDULE, Kind.EXPLORATION), (task.actions, 1), strict=True):
        rules = [getattr(assignment.learner, name) for name, (its, _) in group.schedules.items() if its is kind]
        if any(isinstance(rule, str) and "visits" in parse(rule, assignment.path).names for rule in rules):
            if not group.numbered and (group.features or group.arrays):
                raise unsuitable(assignment, group.name, "there are too many observations to count their visits.")
            field = layout.add_to_rows(key, "float64", (columns, group.lanes))
            group.visits[kind] = group.tables[field.name] = field


def _tables_of(assignment: LearnerAssignment, who: str, task: Task) -> dict[str, Table | Array]:
    """Asks the learner which tables it needs."""
    try:
        tables = assignment.learner.with_task(task).tables(task)
    except Unsuitable as error:
        raise unsuitable(assignment, who, str(error)) from None
    if not (isinstance(tables, dict) and all(isinstance(table, Table | Array) for table in tables.values())):
        raise unsuitable(assignment, who, "its tables() must give a dict with a Table or an Array for each name.")
    for name, table in tables.items():
        if isinstance(table, Table) and not task.observations:
            reason = f"its observations hold real numbers, so no table can have a row for each. {_WITHOUT_A_TABLE}"
            raise unsuitable(assignment, who, reason)
        if isinstance(table, Array) and min(table.shape, default=0) < 0:
            raise unsuitable(assignment, who, f'its array "{name}" cannot have the shape {table.shape}.')
        if table.dtype == "object" and (isinstance(table, Table) or assignment.learner.compiled):
            raise unsuitable(assignment, who, f'"{name}" holds objects, which needs an Array and compiled = False.')
    return tables
