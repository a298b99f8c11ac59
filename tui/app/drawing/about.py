"""What a scenario is about: its task, and what its conditions, phases, metrics and parameters mean."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from coordtui.engine import Cell
from coordtui.engine.scenario import Document
from coordtui.tui.explaining.glossary import Glossary, Term, stated_by
from coordtui.tui.explaining.task import Task

from ..live.request import typed
from .canvas import clipped
from .palette import Palette

MOST_ROWS = 60
WIDEST_NAME = 18


def about(paragraphs: Iterable[str], glossary: Glossary, cell: Cell | None, palette: Palette) -> RenderableType:
    """Returns some opening paragraphs, every term, and the task in one cell. Without a cell it has no task."""
    kinds = {"Conditions": glossary.conditions, "Phases": glossary.phases, "Metrics": glossary.metrics}
    sections = {heading: [_term_row(term, "", palette) for term in terms] for heading, terms in kinds.items()}
    values: Document = {}
    if cell:
        where = filter(None, [cell.metadata.condition(cell.condition).label, cell.metadata.phase(cell.phase).label])
        sections[" · ".join(["The task", *where])] = list(_task_rows(Task.of(cell), palette))
        values = stated_by(cell).get("parameters") or {}
    sections["Parameters"] = [_term_row(term, values.get(term.name, ""), palette) for term in glossary.parameters]
    width = min(max(cell_len(name) for rows in sections.values() for name, _ in rows), WIDEST_NAME)
    parts: list[RenderableType] = [Text("\n\n".join(filter(None, paragraphs)))]
    for heading in filter(sections.get, sections):
        parts += [Text(f"\n{heading}", f"bold {palette.accent}"), _table(sections[heading], width, palette)]
    return Group(*parts)


def _table(rows: list[tuple[str, Text]], width: int, palette: Palette) -> Table:
    table = Table.grid(Column(style=palette.dim, width=width, overflow="fold"), Column(overflow="fold"), padding=(0, 2))
    for name, text in rows[:MOST_ROWS]:
        table.add_row(Text(name), text)
    if len(rows) > MOST_ROWS:
        table.add_row("", f"and {len(rows) - MOST_ROWS:,} more")
    return table


def _task_rows(task: Task, palette: Palette) -> Iterator[tuple[str, Text]]:
    for agent, aspects in task.agents.items():
        lines = (Text.assemble((f"{aspect} ", "bold"), phrase) for aspect, phrase in aspects.items())
        yield agent, Text("\n").join(lines)
    yield "the end", Text(task.ending)
    if task.definitions:
        yield "where", Text("\n".join(task.definitions), palette.dim)


def _term_row(term: Term, value: object, palette: Palette) -> tuple[str, Text]:
    text = Text.assemble((term.heading, "bold"), term.meaning)
    if value != "":
        text.append(f"{' ' if term.meaning else ''}Here {clipped(typed(value), 60)}.", palette.dim)
    return term.name, text
