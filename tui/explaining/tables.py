"""What each agent's learners keep, in a few words."""

from math import prod

from coordtui.engine import Agent
from coordtui.engine.codegen import LearnerGroup


def _size(group: LearnerGroup) -> str:
    """Returns the rows and actions of one member's table, or else how much its arrays hold."""
    if any(field not in group.visits.values() for field in group.tables.values()):
        return f"{group.task.observations:,} × {group.task.actions:,}"
    kept = [array for _, array in group.arrays.values() if array.kept]
    if any(array.dtype == "object" for array in kept):
        return "objects"
    return f"{sum(prod(array.shape) for array in kept):,} numbers" if kept else "none"


def table_size(agent: Agent, groups: list[LearnerGroup]) -> str:
    """Returns what a member of an agent keeps: its table's rows and columns, or such as `900 numbers, shared`."""
    sizes = []
    for group in (group for group in groups if agent.name in group.agents):
        size = _size(group)
        if group.keeps_something and (group.team or (group.task.shared and group.task.members > 1)):
            size += ", shared"
        sizes.append(size)
    return "; ".join(dict.fromkeys(sizes)) or "none"
