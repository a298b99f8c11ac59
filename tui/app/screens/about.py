"""What the scenario on screen means: the About pane, and the caption under the Watch screen."""

from functools import partial
from typing import ClassVar

from attrs import evolve
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from coordtui.engine import Cell
from coordtui.tui.explaining.glossary import Glossary, Term
from coordtui.tui.explaining.lead import who_leads

from ..drawing.about import about
from ..drawing.palette import Palette
from ..live.findings import Findings
from ..live.overrides import against_conditions
from ..live.session import Session
from .dialogs import Dialog
from .page import Page


class About(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("a", "dismiss(False)")]

    def __init__(self, findings: Findings, cell: Cell | None, palette: Palette) -> None:
        """The task is that of `cell`, or else of the first cell."""
        super().__init__()
        self._findings, self._cell, self._palette = findings, cell, palette

    def compose(self) -> ComposeResult:
        results, cells = self._findings.results, self._findings.cells
        cell = self._cell or self._findings.first_cell()
        glossary = Glossary.of(cells or results.cells)
        paragraphs = [cell.scenario.description if cell else results.description, who_leads(results)]
        body = Static(about(paragraphs, glossary, cell, self._palette))
        yield self.box(f"About {results.title or self._findings.name}", "↑ ↓ scroll · esc closes", body)


class Caption(Static):
    """Says what the cell and the metric on screen mean and, once every run is done, who leads.

    A short screen has room for just one of the two. There the conclusions stay until another condition is chosen.
    """

    def __init__(self, page: Page, session: Session) -> None:
        super().__init__(id="caption", markup=False)
        self._page, self._session = page, session
        self._subject: object = None
        self._findings: Findings | None = None
        self._concluded: tuple[str, str | None] = ("", None)
        """The metric of the latest conclusions, and the condition that was on screen when they came."""

    def follow(self, session: Session) -> None:
        """Brings it up to date. What takes time is worked out in the background."""
        if session is not self._session:  # a change has put it in place of the last
            self._session, self._findings, self._concluded = session, None, ("", None)
            self._page.jobs.pop("caption", None)
        experiment = session.experiment
        cell, metric, is_done = session.player.cell, session.chosen, experiment.finished and not experiment.error
        subject = cell, metric, is_done, self._is_tall
        if subject == self._subject:
            return
        self._subject = subject
        if not is_done:
            self._show(cell, metric, [])
            return
        findings = self._findings = self._findings or Findings.of(session)
        job = partial(findings.conclusions, metric if cell.metadata.metric(metric).better else None, cell.phase)
        self._page.in_background("caption", job, partial(self._show, cell, metric), self._page.complain)

    @property
    def _is_tall(self) -> bool:
        return self._page.has_class("-tall")

    def _show(self, cell: Cell, metric: str, conclusions: list[str]) -> None:
        if conclusions and self._concluded[0] != metric:
            self._concluded = metric, cell.condition
        changes = against_conditions(self._session.request, self._session.study)
        meanings = _meanings(cell, metric, changes, in_full=self._is_tall)
        if self._is_tall:
            lines = [meanings, *map(Text, conclusions)]
        elif conclusions and self._concluded[1] == cell.condition:
            lines = [Text(conclusions[-1])]
        else:
            lines = [meanings]
        key = Text.assemble(
            ("a", f"bold {self._page.palette.accent}"), "\N{BRAILLE PATTERN BLANK}about"
        )  # it cannot wrap
        self.update(Text("  ").join(filter(None, [Text("\n").join(filter(None, lines)), key])))


def _meanings(cell: Cell, metric: str, changes: str, in_full: bool) -> Text:
    """Returns what a metric and a cell's condition, or else its phase, mean. In brief, the metric has less.

    Any `changes` to the condition take the place of its description.
    """
    where = cell.metadata.condition(cell.condition) if cell.condition else cell.metadata.phase(cell.phase)
    if changes:
        where = evolve(where, description=f"Changed, with {changes}")
    measure = cell.metadata.metric(metric)
    if where.description and not in_full:
        measure = evolve(measure, description="")
    terms = (Term(cell.condition or cell.phase or "", where), Term(metric, measure))
    return Text("  ").join(
        Text.assemble((f"{t.title if in_full else t.about.label}: ", "bold"), t.meaning) for t in terms if t.meaning
    )
