"""A scenario at a glance: who sees what, how large the tables are, and what the experiment asks for."""

from attrs import frozen
from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.filesize import decimal
from rich.table import Column, Table
from rich.text import Text

from coordtui.engine import Agent, Cell, Study, Variable
from coordtui.engine.codegen import World, learner_groups, program_of
from coordtui.engine.running import counted
from coordtui.tui.explaining.glossary import Glossary, Term
from coordtui.tui.explaining.lead import who_leads
from coordtui.tui.explaining.tables import table_size

from ..live.findings import Findings
from .canvas import number
from .palette import Palette

MOST_CELLS = 12


def preview(study: Study, palette: Palette) -> RenderableType:
    first = study.cells[0]
    scenario, experiment = first.scenario, first.scenario.experiment
    stated = [variable for variable in scenario.variables if variable.is_state]
    states = ", ".join(map(_state, stated))
    swept = [f"{key} ({len({repr(cell.settings.get(key)) for cell in study.cells})})" for key in first.swept]
    phases = [cell for cell in study.cells if cell.phase and cell.line[0] is first.line[0]]
    count = len({cell.line[0] for cell in study.cells})
    runs = f"{count:,} cells × {experiment.runs:,} runs" if count > 1 else f"{experiment.runs:,} runs"
    facts = Table.grid(Column(style=palette.dim, no_wrap=True), Column(), padding=(0, 2))
    for name, fact in {
        "agents": "\n".join(map(_agent, scenario.agents.values())),
        "states": states or "none",
        "learner": ", ".join(
            dict.fromkeys(each.use for a in scenario.agents.values() for each in a.learners if a.parts)
        )
        or "none",
        "metrics": " · ".join(
            _metric(term) for term in Glossary.of(phases or [first]).metrics if term.name != "truncated"
        ),
        **({"sweep": " × ".join(swept)} if swept else {}),
        "runs": runs if phases else f"{runs} × {_trials(first)}",
        **({"phases": "\n".join(map(_phase, phases))} if phases else {}),
        "memory": f"{decimal(program_of(first).bytes(scenario))} a run",
    }.items():
        facts.add_row(name, Text(fact))
    heading = Text(study.title, f"bold {palette.accent}")
    description = Text(f"{study.description}\n" if study.description else "")
    return Group(heading, description, facts, _who_sees(study, palette))


def preview_results(findings: Findings, palette: Palette) -> RenderableType:
    results = findings.results
    metric = next(name for name in findings.metrics if any(name in cell.metrics for cell in results.cells))  # no trace
    table = _table(palette, "cell", Column("runs", justify="right"), Column(Text(metric), justify="right"))
    for cell in results.cells[:MOST_CELLS]:
        table.add_row(Text(cell.label or "all"), f"{cell.runs:,}", number(cell.summary(metric).mean))
    notes = [
        results.description,
        who_leads(results),
        f"{len(results.cells):,} cells. Digest {results.digest}.",
        *findings.notices,
    ]
    return Group(Text(results.title, f"bold {palette.accent}"), *map(Text, filter(None, notes)), table)


def _table(palette: Palette, *columns: Column | str) -> Table:
    table = Table(*columns, title=" ", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for column in table.columns:
        column.overflow = "fold"
    table.header_style, table.border_style = palette.dim, palette.line
    return table


def _agent(agent: Agent) -> str:
    parts = " × ".join(f"{name} ({domain.size:,})" for name, domain in agent.parts.items()) or "no actions"
    notes = [f"{'×'.join(map(str, agent.shape))} {agent.name}: {parts}".strip()]
    if agent.match:
        notes.append(f"{'up to ' if agent.network else ''}{counted(agent.match.pairs, 'pair')} a trial")
    if agent.network:
        notes.append(f"network: {agent.network.use}")
    return "; ".join(notes)


def _metric(term: Term) -> str:
    return f"{term.about.label} ({term.about.better} is better)" if term.about.better else term.about.label


def _trials(cell: Cell) -> str:
    experiment = cell.scenario.experiment
    return f"{'up to ' if experiment.until else ''}{counted(experiment.trials, 'trial')}"


def _phase(cell: Cell) -> str:
    after = f" after {cell.parent.phase}" if cell.parent else ""
    partners = {"next": ", with the next run's partner", "others": ", with every other run's partner", None: ""}
    return f"{cell.phase}: {_trials(cell)}{after}{partners[cell.partners]}"


def _state(state: Variable) -> str:
    shape = f"[{'×'.join(map(str, state.shape))}]" if state.shape else ""
    return f"{state.label}{shape} ({state.domain.size:,})" if state.domain else f"{state.label}{shape} (real)"


@frozen
class _TableOrLines:
    """A table if it fits without wrapping, or else the same as lines. A squeezed table breaks its words."""

    table: Table
    lines: list[Text]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        unwrapped = console.measure(self.table, options=options.update_width(2 * options.max_width)).maximum
        yield self.table if unwrapped <= options.max_width else Group(*self.lines)


def _who_sees(study: Study, palette: Palette) -> RenderableType:
    """Returns what each agent observes. After the first condition, it has only what differs from that."""
    cells = list({cell.condition: cell for cell in reversed(study.cells)}.values())
    cells.sort(key=study.cells.index)
    many = len(cells) > 1
    sizes = Column("table", justify="right", no_wrap=True)
    table = _table(palette, *(["condition"] if many else []), "agent", "observes", sizes)
    first: list[tuple[str, str, str]] = []
    lines = [Text("\nwho observes what, and its table's size", palette.dim)]
    for cell in cells[:MOST_CELLS]:
        groups = learner_groups(cell.scenario, World(cell.scenario))
        rows = [
            (a.name, ", ".join(v.name for v in a.sees) or "nothing", table_size(a, groups))
            for a in cell.scenario.agents.values()
        ]
        label = [Text(cell.metadata.condition(cell.condition).label, "bold")] if many else []
        lines += label
        for agent, seen, size in [row for row in rows if row not in first] or [("", "the same", "")]:
            table.add_row(*label, Text(agent), Text(seen), Text(size))
            lines.append(Text.assemble(f"  {agent}: " if agent else "  ", seen, (f"  {size}", palette.dim)))
            label = [Text() for _ in label]
        first = first or rows
    if len(cells) > MOST_CELLS:
        lines.append(Text(f"{len(cells) - MOST_CELLS:,} more"))
        table.add_row(lines[-1])
    return _TableOrLines(table, lines)
