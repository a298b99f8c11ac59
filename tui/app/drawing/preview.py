"""A scenario at a glance: who sees what, how large the tables are, and what the experiment asks for."""

from rich import box
from rich.console import Group, RenderableType
from rich.filesize import decimal
from rich.table import Column, Table
from rich.text import Text

from coordtui.engine.program.program import program_of
from coordtui.engine.scenario.plain import Agent
from coordtui.engine.scenario.study import Study

from .palette import Palette

MOST_CELLS = 12


def preview(study: Study, palette: Palette) -> RenderableType:
    first = study.cells[0]
    scenario, experiment = first.scenario, first.scenario.experiment
    stated = [variable for variable in scenario.variables if variable.path[0] == "states"]
    states = ", ".join(f"{v.label} ({v.domain.size:,})" if v.domain else f"{v.label} (real)" for v in stated)
    cells = f"{len(study.cells):,} cells × " * (len(study.cells) > 1)
    facts = Table.grid(Column(style=palette.dim, no_wrap=True), Column(), padding=(0, 2))
    for name, fact in {
        "agents": "\n".join(map(_agent, scenario.agents.values())),
        "states": states or "none",
        "learner": ", ".join(dict.fromkeys(each.use for a in scenario.agents.values() for each in a.learners)),
        "metrics": ", ".join([*scenario.metrics, "return", "steps"]),
        "runs": f"{cells}{experiment.runs:,} runs × {experiment.trials:,} trials, {decimal(program_of(first).bytes)} a run",
    }.items():
        facts.add_row(name, Text(fact))
    heading = Text(study.title, f"bold {palette.accent}")
    return Group(heading, Text(study.description + "\n" * bool(study.description)), facts, _who_sees(study, palette))


def _agent(agent: Agent) -> str:
    parts = " × ".join(f"{name} ({domain.size:,})" for name, domain in agent.parts.items()) or "no actions"
    return f"{'×'.join(map(str, agent.shape))} {agent.name}: {parts}".strip()


def _who_sees(study: Study, palette: Palette) -> Table:
    """After the first cell, only what differs from it."""
    many = len(study.cells) > 1
    columns = [*["cell"] * many, "agent", "observes", Column("table", justify="right", no_wrap=True)]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, header_style=palette.dim, border_style=palette.line)
    table.show_edge, table.title = False, " "
    first: list[tuple[str, str, str]] = []
    for cell in study.cells[:MOST_CELLS]:
        rows = [
            (a.name, ", ".join(v.name for v in a.sees) or "nothing", f"{a.observations:,} × {a.actions:,}")
            for a in cell.scenario.agents.values()
        ]
        for i, row in enumerate([row for row in rows if row not in first] or [("", "the same", "")]):
            table.add_row(*[Text(cell.label * (i == 0), "bold")] * many, *map(Text, row))
        first = first or rows
    if len(study.cells) > MOST_CELLS:
        table.add_row(f"{len(study.cells) - MOST_CELLS:,} more")
    return table
