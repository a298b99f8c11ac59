"""Finds a scenario's errors, or shows the sizes of its tuple and the memory that a run needs."""

from argparse import ArgumentParser, Namespace

from rich.filesize import decimal

from coordtui.engine import Cell, Run
from coordtui.engine.codegen import program_of
from coordtui.plugins.replication.protocol import check_protocol

from . import options, printing

MOST_SHOWN = 24


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    parser.add_argument("--source", action="store_true", help="print the generated Python")


def main(given: Namespace) -> None:
    study = options.study(given)
    cells = study.cells[:MOST_SHOWN]
    if given.source:
        for cell in cells:
            print(f"# {study.name!r} {cell.label!r}\n{program_of(cell).source}")
        return
    check_protocol(study)
    for cell in cells:
        if not program_of(cell).heavy:  # a start or a first step that must fail is better found now
            Run(cell).run_until(1, ticks=2)
    printing.show(f"{study.title}: no errors.", *map(_sizes, cells))
    if len(study.cells) > MOST_SHOWN:
        printing.show(f"… and {len(study.cells) - MOST_SHOWN:,} more cells.")


def _state_count(cell: Cell) -> str:
    """Returns how many combinations the scenario's `[states]` have, as text."""
    count = 1
    for variable in cell.scenario.variables:
        if variable.path[0] == "states":
            if variable.domain is None:
                return "real-valued"
            copies = cell.scenario.agents[variable.owner].members if variable.owner else 1
            count *= variable.domain.size ** min(copies, 64)
    return f"{count:,}" if count < 10**15 else "over 10^15"


def _sizes(cell: Cell) -> object:
    scenario = cell.scenario
    title = f"{_state_count(cell)} states, {decimal(program_of(cell).bytes(scenario))} a run"
    if cell.label:
        title = f"{cell.label}: {title}"
    table = printing.table("agent", "members", "actions", "observations", "observes", "learner", title=title)
    for agent in scenario.agents.values():
        sees = ", ".join(variable.name for variable in agent.sees) or "nothing"
        learners = ", ".join(assignment.use for assignment in agent.learners) if agent.parts else "none"
        table.add_row(agent.name, f"{agent.members:,}", f"{agent.actions:,}", f"{agent.observations:,}", sees, learners)
    return table
