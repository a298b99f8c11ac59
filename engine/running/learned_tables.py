"""One learner's tables, with what their rows and columns mean. They can be read without the scenario or its plugins."""

from collections.abc import Iterator
from itertools import product
from math import isfinite, prod
from typing import Any

import numpy as np
from attrs import Factory, field, frozen
from attrs.validators import deep_iterable, deep_mapping, instance_of
from numpy.typing import NDArray

from ..codegen.learner_layout import ENGINE_TABLES, LearnerGroup
from ..expressions.domain import MAX_VALUES, Domain, Value
from ..scenario.resolved import ResolvedScenario
from .naming import digits, member_name, phrase

_VALUES = deep_mapping(instance_of(str), instance_of(list), instance_of(dict))


@frozen
class Meaning:
    learner: str
    members: list[str] = field(validator=deep_iterable(instance_of(str), instance_of(list)))
    sees: dict[str, list[Value]] = field(validator=_VALUES)
    """The values of each part of an observation. The last varies fastest in the observation's number."""
    does: dict[str, list[Value]] = field(validator=_VALUES)
    """The same for an action."""
    columns: dict[str, int] = field(validator=deep_mapping(instance_of(str), instance_of(int), instance_of(dict)))
    """Of each table, in the learner's own order."""
    arrays: dict[str, list[int]] = field(factory=dict, validator=_VALUES)
    """The shape of each array. The first axis is the owners' or the members', or else of length 1."""
    shared: bool = False
    """Whether a whole population has one set of tables. `members` then has just the population's name."""
    objects: list[str] = field(factory=list, validator=deep_iterable(instance_of(str), instance_of(list)))
    """The arrays that hold Python objects."""


def meaning_of(group: LearnerGroup, scenario: ResolvedScenario) -> Meaning:
    """Returns what the rows and columns of a learner's tables stand for."""

    def values(domain: Domain) -> list[Value]:
        if len(domain.values) > MAX_VALUES and not group.tables:  # a memory's may have 2 ** 31, and here name no rows
            return [str(domain)]
        return [domain[position] for position in range(domain.size)]

    agent, sees = scenario.agents[group.agents[0]], {}
    for variable, member in group.sees:
        whose = "" if member is None else f"{member_name(scenario.agents[variable.owner or ''], member)}."
        its_values = values(variable.domain) if variable.domain else []
        for entry in variable.entry_names:
            name = f"{variable.owner}.{entry}" if whose + entry in sees and variable.owner else whose + entry
            sees[name] = its_values
    if group.team:
        members, everyone = [group.name], group.members(scenario)
        does = {f"{member_name(a, m)}.{part}": values(d) for a, m in everyone for part, d in a.parts.items()}
    else:
        members = [group.name] if group.task.shared else [member_name(agent, m) for m in range(agent.members)]
        does = {part: values(domain) for part, domain in agent.parts.items()}
    columns = {name: table.shape[1] for name, table in group.tables.items()}
    arrays = {
        name: [1, *each.shape] if array.per == "population" else list(each.shape)
        for name, (each, array) in group.arrays.items()
        if array.kept
    }
    objects = [name for name in arrays if group.arrays[name][1].dtype == "object"]
    return Meaning(group.assignment(scenario).use, members, sees, does, columns, arrays, group.task.shared, objects)


def misfit(there: Meaning, here: Meaning) -> str | None:
    """Returns why tables with the first meaning cannot be used as tables with the second, or None if they can."""
    if here.shared and len(there.members) > 1:
        return "its members share one set of tables here, and each had its own there."
    if len(there.members) != len(here.members) and not there.shared:
        return f"it was saved for {len(there.members)} members, and there are {len(here.members)} here."
    for what, theirs, ours in (("observes", there.sees, here.sees), ("chooses", there.does, here.does)):
        if list(theirs) != list(ours):
            return f"there it {what} {', '.join(theirs) or 'nothing'}, and here {', '.join(ours) or 'nothing'}."
        for name in ours:
            if theirs[name] != ours[name]:
                return f'"{name}" has other values there.'
    optional = set(ENGINE_TABLES) - (there.columns.keys() & here.columns.keys())
    columns = [{name: n for name, n in each.columns.items() if name not in optional} for each in (there, here)]
    if columns[0] != columns[1] or there.arrays.keys() != here.arrays.keys() or there.objects != here.objects:
        return f'the tables of "{there.learner}" there are not those of "{here.learner}" here.'
    for name, shape in here.arrays.items():
        if there.arrays[name] not in (shape, [1, *shape[1:]]):
            return f'its array "{name}" has the shape {there.arrays[name]} there, and {shape} here.'
    return None


@frozen
class LearnedRow:
    member: str
    observation: dict[str, Value]
    entries: NDArray[Any]


@frozen(eq=False)
class Learned:
    name: str
    """The agent's, followed by the group's if it has one."""
    meaning: Meaning
    tables: dict[str, NDArray[Any]]
    """Each is `[member, observation, column]`."""
    arrays: dict[str, NDArray[Any]] = Factory(dict)
    """The first axis is the owners' or the members'. In place of a Python object is the dict that its `arrays` gave."""

    def __attrs_post_init__(self) -> None:
        meaning = self.meaning
        rows = (len(meaning.members), prod(map(len, meaning.sees.values())))
        for name, table in self.tables.items():
            if table.shape != (*rows, meaning.columns[name]) or not table.size or table.dtype.kind not in "biuf":
                raise ValueError(f'the table "{name}" of {self.name} has the wrong shape or type')
        for name, array in self.arrays.items():
            kinds = "O" if name in meaning.objects else "biuf"
            if list(array.shape) != meaning.arrays[name] or array.dtype.kind not in kinds:
                raise ValueError(f'the array "{name}" of {self.name} has the wrong shape or type')

    @property
    def numbers(self) -> dict[str, NDArray[Any]]:
        """Each array of numbers that is not a table. An object's are named like `brain/0/weights`."""
        numbers: dict[str, NDArray[Any]] = {}
        for name, array in self.arrays.items():
            if name in self.meaning.objects:
                numbers |= {f"{name}/{k}/{key}": each for k, its in enumerate(array.flat) for key, each in its.items()}
            else:
                numbers[name] = array
        return numbers

    def has_actions(self, table: str) -> bool:
        """Whether a table has a column for each action."""
        return self.meaning.columns[table] == prod(map(len, self.meaning.does.values()))

    @property
    def main(self) -> str:
        """The first table with a column for each action, which most learners act on. It is empty if there is none."""
        return max(self.tables, key=self.has_actions, default="")

    def trained_members(self) -> list[int]:
        """The members whose main table shows any sign of learning."""
        table = self.tables[self.main]
        return [member for member, entries in enumerate(table) if entries.min() != entries.max()]

    def headings(self, table: str) -> list[str]:
        if not self.has_actions(table):
            return [str(column) for column in range(self.meaning.columns[table])]
        does = self.meaning.does
        return [phrase(dict(zip(does, parts, strict=True))) for parts in product(*does.values())]

    def rows(self, table: str, *, flat: bool = True) -> Iterator[LearnedRow]:
        """Without `flat`, rows that prefer no column are left out. Those that were never visited are such."""
        entries, sees = self.tables[table], self.meaning.sees
        kept = (entries != entries[..., :1]).any(axis=2) | flat | (entries.shape[2] == 1)
        for member, number in np.argwhere(kept).tolist():
            positions = digits(number, [len(values) for values in sees.values()])
            observation = {name: values[at] for (name, values), at in zip(sees.items(), positions, strict=True)}
            yield LearnedRow(self.meaning.members[member], observation, entries[member, number])

    def as_json(self, table: str) -> dict[str, Any]:
        rows = [
            {
                "member": row.member,
                "observation": row.observation,
                "entries": [x if isfinite(x) else None for x in row.entries.tolist()],
            }
            for row in self.rows(table)
        ]
        what: dict[str, Any] = {"agent": self.name, "learner": self.meaning.learner, "table": table}
        return what | {"columns": self.headings(table), "rows": rows}

    def array_as_json(self, name: str) -> dict[str, Any]:
        """`name` is one of `numbers`."""
        array = self.numbers[name]
        what: dict[str, Any] = {"agent": self.name, "learner": self.meaning.learner, "array": name}
        return what | {"shape": list(array.shape), "entries": np.where(np.isfinite(array), array, None).tolist()}  # type: ignore[call-overload]
