"""Finds a scenario's errors, or shows the sizes of its tuple and the memory that a run needs."""

import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from math import log10, prod

from rich.filesize import decimal

from coordtui.engine import Agent, Cell, Run, Variable
from coordtui.engine.codegen import program_of
from coordtui.plugins.replication.protocol import check_protocol

from ..explaining.glossary import Glossary
from ..explaining.tables import table_size
from . import layout, options, printing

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
    first_of_each_phase = {cell.phase: cell for cell in reversed(study.cells)}
    for cell in dict.fromkeys([*cells, *first_of_each_phase.values()]):
        if not program_of(cell).slow_when_plain:  # a start or a first step that must fail is better found now
            Run(cell.alone()).run_until(1, ticks=2)
    printing.show(f"{study.title}: no errors.")
    if study.cells[0].phase:
        printing.show(_phases(study.cells))
    for cell in cells:
        meetings = [line for agent in cell.scenario.agents.values() for line in _meetings(agent)]
        printing.show(_sizes(cell), *_tables(cell), *meetings)
    if len(study.cells) > MOST_SHOWN:
        printing.show(f"… and {len(study.cells) - MOST_SHOWN:,} more cells.")
    for heading, terms in Glossary.of(cells).described.items():
        print(heading, *layout.key(terms, max(shutil.get_terminal_size().columns, 40)), "", sep="\n")


def _phases(cells: Sequence[Cell]) -> object:
    """Returns a table of the phases. One has several rows if conditions or the sweep make it differ."""
    rows: dict[tuple[str, ...], None] = {}
    for cell in cells:
        experiment, after = cell.scenario.experiment, cell.parent.phase if cell.parent else ""
        trials = f"up to {experiment.trials:,}" if cell.scenario.until else f"{experiment.trials:,}"
        frozen = "yes" if experiment.evaluate_every == 1 else ""
        rows[cell.phase or "", after or "", f"{experiment.runs:,}", trials, frozen, cell.partners or ""] = None
    table = printing.table("phase", "after", "runs", "trials", "all frozen", "partners")
    for row in rows:
        table.add_row(*row)
    return table


def _state_count(cell: Cell) -> str:
    """Returns how many combinations the scenario's `[states]` have, as text."""
    powers = []
    for variable in cell.scenario.variables:
        if variable.path[0] == "states":
            if variable.domain is None:
                return "real-valued"
            copies = cell.scenario.agents[variable.owner].members if variable.owner else 1
            powers.append((variable.domain.size, copies * variable.entries))
    return _product(powers)


def _product(powers: list[tuple[int, int]]) -> str:
    """Returns the product of some bases to their exponents, as text. A huge one is never worked out."""
    digits = sum(exponent * log10(base) for base, exponent in powers)
    if digits >= 15:
        return f"about 10^{round(digits):,}"
    return f"{prod(base**exponent for base, exponent in powers):,}"


def _sizes(cell: Cell) -> object:
    scenario = cell.scenario
    title = f"{_state_count(cell)} states, {decimal(program_of(cell).bytes(scenario))} a run"
    if cell.label:
        title = f"{cell.label}: {title}"
    table = printing.table("agent", "members", "actions", "observations", "observes", "learner", title=title)
    for agent in scenario.agents.values():
        sees = ", ".join(map(_with_shape, agent.sees)) or "nothing"
        observations = _product([(seen.domain.size, seen.entries) for seen in agent.sees if seen.domain])
        if agent.real_observations:
            observations = "real-valued"
        learners = ", ".join(assignment.use for assignment in agent.learners) if agent.parts else "none"
        table.add_row(agent.name, f"{agent.members:,}", f"{agent.actions:,}", observations, sees, learners)
    return table


def _tables(cell: Cell) -> Iterator[str]:
    """Yields a line about what each learner keeps, and the memory that it takes for all its members."""
    for group in program_of(cell).groups:
        if group.keeps_something:
            size = table_size(cell.scenario.agents[group.agents[0]], [group])
            each = " for each member" if group.task.owners > 1 else ""
            yield f"Tables of {group.name}: {size}{each}, {decimal(group.layout.bytes)} in all."


def _with_shape(variable: Variable) -> str:
    return f"{variable.name}[{'×'.join(map(str, variable.shape))}]" if variable.shape else variable.name


def _meetings(agent: Agent) -> Iterator[str]:
    """Yields a line about a population's network, and one about its pairs, if it has them."""
    if network := agent.network:
        size = network.size
        if network.plugin.random:
            yield f"{agent.name}: each run draws its {network.use} network, of at most {size.edges:,} edges."
        else:
            degrees = " to ".join(f"{degree:,}" for degree in sorted({size.least_neighbours, size.most_neighbours}))
            yield f"{agent.name}: the {network.use} network has {size.edges:,} edges, and {degrees} for each member."
    if agent.match:
        pairs, left_out = agent.match.pairs, agent.members - 2 * agent.match.pairs
        if network:
            yield f"{agent.name}: pairs in each trial: at most {pairs:,}."
        else:
            yield f"{agent.name}: pairs in each trial: {pairs:,}. Members who sit it out: {left_out:,}."
