"""Finds a scenario's errors, or shows the sizes of its tuple and the memory that a run needs."""

from argparse import ArgumentParser, Namespace
from math import prod

from rich.filesize import decimal

from coordtui.engine.codegen.program import Program, program_of
from coordtui.engine.running.run import Run
from coordtui.plugins.replication.protocol import check_protocol

from . import options, printing

MOST_SHOWN = 24


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    parser.add_argument("--source", action="store_true", help="print the generated Python")


def main(given: Namespace) -> None:
    study = options.study(given)
    programs = [program_of(cell) for cell in study.cells[:MOST_SHOWN]]
    if given.source:
        for program in programs:
            print(f"# {study.name!r} {program.cell.label!r}\n{program.source}")
        return
    check_protocol(study)
    for program in programs:
        if not program.heavy:  # a start or a first step that must fail is better found now
            Run(program).advance(2, trials=1)
    printing.show(f"{study.title}: no errors.", *map(_sizes, programs))
    if len(study.cells) > MOST_SHOWN:
        printing.show(f"… and {len(study.cells) - MOST_SHOWN:,} more cells.")


def _sizes(program: Program) -> object:
    scenario = program.cell.scenario
    stated = [variable for variable in scenario.variables if variable.path[0] == "states"]
    copies = [scenario.agents[variable.owner].members if variable.owner else 1 for variable in stated]
    count = prod(v.domain.size ** min(n, 64) for v, n in zip(stated, copies, strict=True) if v.domain)
    states = (
        "real-valued" if any(v.domain is None for v in stated) else f"{count:,}" if count < 10**15 else "over 10^15"
    )
    title = f"{states} states, {decimal(program.bytes)} a run"
    if program.cell.label:
        title = f"{program.cell.label}: {title}"
    table = printing.table("agent", "members", "actions", "observations", "observes", "learner", title=title)
    for agent in scenario.agents.values():
        sees = ", ".join(variable.name for variable in agent.sees) or "nothing"
        learners = ", ".join(assignment.use for assignment in agent.learners) if agent.parts else "none"
        table.add_row(agent.name, f"{agent.members:,}", f"{agent.actions:,}", f"{agent.observations:,}", sees, learners)
    return table
