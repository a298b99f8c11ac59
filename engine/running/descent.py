"""Which runs of earlier phases a run's learners come from."""

from attrs import frozen

from ..scenario.phases import sources
from ..scenario.study import Cell


@frozen
class Partner:
    """An agent or a group whose tables are not its run's own."""

    name: str
    """`AGENT`, or `AGENT.GROUP`."""
    phase: str
    """The phase in which it joined."""
    run: int | None
    """The run of the phase before that it came from, or None if it came with new tables."""


def partners_in(cell: Cell, number: int) -> list[Partner]:
    """Returns who has joined a run, in this phase or an earlier one. For each, only the latest change counts."""
    if not (cell.parent and cell.phase):
        return []
    runs, stated = sources(cell.partners, number), {}
    for agent in cell.scenario.agents.values():
        stated[agent.name] = agent.from_run
        groups = (each for each in agent.learners if each.group and each.from_run != agent.from_run)
        stated |= {f"{agent.name}.{each.group}": each.from_run for each in groups}
    joined = [Partner(name, cell.phase, None if how == "fresh" else runs[-1]) for name, how in stated.items() if how]
    earlier = partners_in(cell.parent, runs[0])
    return [each for each in earlier if not (stated.get(each.name) or stated.get(each.name.split(".")[0]))] + joined


def first_run_of(cell: Cell, number: int, agent: str) -> int:
    """Returns the run of the first phase in which one agent of a run began."""
    if not cell.parent:
        return number
    is_partner = agent in cell.scenario.agents and cell.scenario.agents[agent].from_run
    return first_run_of(cell.parent, sources(cell.partners, number)[-1 if is_partner else 0], agent)


def first_runs(cell: Cell, number: int) -> set[int]:
    """Returns every run of the first phase that has had a part in a run."""
    numbers = {number}
    for phase in reversed(cell.line):
        numbers = {source for each in numbers for source in sources(phase.partners, each)}
    return numbers
