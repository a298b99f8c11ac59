"""Results side by side: a table, curves, a heat map, paired differences and the verdicts on claims."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from attrs import evolve
from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import ActiveBinding, Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import DataTable, Static, TabbedContent, TabPane

from coordtui.engine.evidence import Difference
from coordtui.engine.running import counted, interval

from ..drawing.canvas import Canvas, number
from ..drawing.chart import Plot, draw_chart
from ..drawing.cross_play import draw_matrices
from ..drawing.evidence import claims, draw_sheet, interval_bar
from ..drawing.world import draw_heading
from ..footer import SteadyFooter
from ..live.charts import name_of
from ..live.comparison import Comparison, View, reading, subtraction, work_out
from ..live.curves import Chart, CurveKey, Series
from ..live.exports import TABLES, count_rows
from ..live.findings import Findings, unused
from ..live.request import explain
from ..live.session import Session
from ..picture import Picture
from .about import About
from .dialogs import Ask, Choose, Command
from .page import Page

TABS = ("table", "curves", "heat map", "differences", "claims", "cross-play")
BESIDE_BARS = 7
"""The columns of the screen for the table's margins, its scroll bar and the arrow of a sorted heading."""
NARROWEST_INTERVAL = 7
"""With fewer columns to spare, the picture of a difference is left out."""
NO_SWEEP = "Nothing is swept. To map a value, fill in the form's sweep (f on the Watch screen), or start with --sweep."


def _rank(value: Any) -> tuple[int, float, str]:
    return (0, value, "") if isinstance(value, int | float) and not math.isnan(value) else (1, 0, str(value))


def _figures(difference: Difference) -> list[str]:
    """Returns the mean, the interval, the effect size and p, as text."""
    ends = interval(difference.low, difference.high, 2, missing="–")
    p = "–" if difference.runs < 2 else "<0.001" if difference.p < 0.001 else f"{difference.p:.3f}"
    effect = "–" if math.isnan(difference.effect) else f"{difference.effect:.2f}"
    return [number(difference.mean), ends, effect, p]


class Compare(Page):
    HELP = "Each run counts once, averaged over its final trials. Click on a heading to sort by it."
    ROOMY_KEYS = ("a",)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("1", "tab(0)", "tab", key_display=f"1-{len(TABS)}", tooltip="Show the tab with that number"),
        *(Binding(str(i + 1), f"tab({i})", show=False) for i in range(1, len(TABS))),
        Binding("m", "metric(1)", "metric", tooltip="Show the next metric"),
        Binding("M", "metric(-1)", show=False, tooltip="Show the one before"),
        Binding("s", "sort", "sort", tooltip="Sort the table by its next column"),
        Binding("S", "reverse", show=False, tooltip="Sort the other way"),
        Binding("l", "legend(1)", show=False, tooltip="Bring the legend's next curve to the front"),
        Binding("L", "legend(-1)", show=False, tooltip="Bring the one before to the front"),
        Binding("x", "turn", show=False, tooltip="Put another axis across: of the heat map, or steps for trials"),
        Binding("right_square_bracket", "phase(1)", "phase", tooltip="Draw the next phase"),
        Binding("left_square_bracket", "phase(-1)", show=False, tooltip="Draw the one before"),
        Binding("R", "report", "report", tooltip="Export the report, as HTML with SVG, PDF and PNG figures"),
        Binding("d", "choose_data", "data", tooltip="Export the final numbers, their summary or the curves as CSV"),
        Binding("D", "data('final')", show=False, tooltip="Export every run's final numbers as CSV"),
        Binding("a", "about", "about", show=False, tooltip="Say what the task is, and what each name means"),
        Binding("dollar_sign", "command", "command", tooltip="Show the command that repeats this"),
        Binding("escape", "app.pop_screen", "back", tooltip="Go back"),
        *(Binding(key, f"pan({by})", show=False) for key, by in {"up": "-1, 0", "down": "1, 0"}.items()),
        *(Binding(key, f"pan({by})", show=False) for key, by in {"left": "0, -1", "right": "0, 1"}.items()),
    ]

    def __init__(self, findings: Findings, session: Session | None = None) -> None:
        super().__init__()
        self.findings, self.session = findings, session
        self.metric = session.chosen if session else findings.metrics[0]
        self.comparison: Comparison | None = None
        self._plot = Plot()
        self._picked: CurveKey | None = None
        self.sorted_by: int | None = None
        self.descending, self.corner = False, (0, 0)
        self.view = View(phase=next(iter(findings.phases), None))
        if session:
            self.view = View(name_of(session.player.cell), session.player.cell.phase, session.along_steps)
        self.tabs = TABS if findings.has_cross_play else TABS[:-1]

    def compose(self) -> ComposeResult:
        yield Picture(self._draw_heading, "top", "")
        note = "Run by run, with 95% intervals that hold all at once. d is the effect size, and p is Holm's."
        contents: tuple[list[Widget], ...] = (
            [DataTable(id="table", cursor_type="row", zebra_stripes=True)],
            [Picture(self._draw_curves, "curves")],
            [Picture(self._draw_sheet, "sheet")],
            [
                DataTable(id="differences", cursor_type="row"),
                Static(id="reading", markup=False),
                Static(note, classes="dim"),
            ],
            [VerticalScroll(Static(id="claims"))],
            [Picture(self._draw_cross_play, "matrices")],
        )
        if self.findings.changes:
            yield Static(f"overrides: {self.findings.changes}", id="overrides", markup=False)
        if self.findings.key:
            yield Static("\n".join(self.findings.key), classes="dim", markup=False)
        with TabbedContent():
            for i, (name, inside) in enumerate(zip(self.tabs, contents, strict=False)):
                pane = TabPane(f"{i + 1} {name}", *inside, id=f"tab{i}")
                pane.disable_messages(TabPane.Focused)  # one that came late would undo the next change of tab
                yield pane
        yield Static("Working out the figures…", id="notes", classes="dim", markup=False)
        yield SteadyFooter()

    def on_mount(self) -> None:
        for notice in self.findings.notices:
            self.notify(notice, severity="warning", markup=False, timeout=15)
        self.app.theme_changed_signal.subscribe(self, lambda _: self.show(self.comparison) if self.comparison else None)
        self.set_interval(1.5, self._follow)
        self.action_tab(0)
        self.rework()

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """The footer gives the digits of the tabs that these results have."""
        found = super().active_bindings
        if first := found.get("1"):
            found["1"] = first._replace(binding=replace(first.binding, key_display=f"1-{len(self.tabs)}"))
        return found

    @property
    def runs(self) -> int:
        return sum(cell.runs for cell in self.findings.results.cells)

    def _follow(self) -> None:
        if self.session and self.session.experiment.done != self.runs and "work" not in self.jobs:
            self.findings = Findings.of(self.session)
            self.rework()

    def rework(self) -> None:
        job = partial(work_out, self.findings, self.metric, self.view)
        self.in_background("work", job, self.show, self.complain)

    def show(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self._fill_table(comparison)
        self._show_notes()
        table = self.query_one("#differences", DataTable)
        cursor = table.cursor_row
        table.clear(columns=True)
        cells, headings = (
            {cell.label: cell for cell, _ in comparison.rows},
            ["difference", "mean", "interval", "d", "p"],
        )
        rows = [[subtraction(cells[d.first], cells[d.second]), *_figures(d)] for d in comparison.differences]
        room = min(self._room_beside([headings, *rows]), self.size.width // 2 - 22)
        table.add_columns(*headings, "")
        for d, row in zip(comparison.differences, rows, strict=True):
            picture = interval_bar(d, comparison.differences, room, self.palette) if room >= NARROWEST_INTERVAL else ""
            table.add_row(*map(Text, row), picture)
        table.move_cursor(row=cursor)
        self._show_reading()
        self.query_one("#claims", Static).update(claims(comparison.verdicts, comparison.claims_note, self.palette))
        self.redraw()

    def _room_beside(self, rows: list[list[str]]) -> int:
        """Returns how many columns of the screen a table of these texts leaves for its bars."""
        widths = (max(map(cell_len, column)) + 2 for column in zip(*rows, strict=True))
        return max(self.size.width - sum(widths) - BESIDE_BARS, 0)

    def _show_reading(self) -> None:
        """Puts the difference under the cursor into words."""
        words, at = "No two cells here have runs to compare.", self.query_one("#differences", DataTable).cursor_row
        if self.comparison and 0 <= at < len(self.comparison.differences):
            difference, cells = self.comparison.differences[at], {cell.label: cell for cell, _ in self.comparison.rows}
            about = self.findings.results.metadata.metric(self.comparison.metric)
            words = reading(difference, cells[difference.first], cells[difference.second], about)
        self.query_one("#reading", Static).update(words)

    def on_data_table_row_highlighted(self) -> None:
        self._show_reading()

    def _show_notes(self) -> None:
        """They are about the metric's means and intervals. Some tabs need their room."""
        if not self.comparison:
            return
        crowded = ("claims", "cross-play", *(["differences"] if self.has_class("-short") else []))
        notes = self.comparison.notes if self.tab not in crowded else []
        if not self.runs:
            notes = ["No run has finished yet. The figures come in as runs do."]
        elif self.tab == "heat map" and not self.findings.is_swept:
            notes = [NO_SWEEP]
        elif self.tab == "table":
            notes = [*self.comparison.meaning, *notes]
            if len(self.comparison.differences) > 1:
                notes.append("To compare any two, press 4.")
        self.query_one("#notes", Static).update("\n".join(notes))
        self.query_one("#notes").display = bool(notes)

    def on_tabbed_content_tab_activated(self) -> None:
        self._show_notes()

    def _fill_table(self, comparison: Comparison) -> None:
        table, rows = (
            self.query_one("#table", DataTable),
            [(str(i), values) for i, (_, values) in enumerate(comparison.rows)],
        )
        if (by := self.sorted_by) is not None and by < len(comparison.headings):
            rows.sort(key=lambda row: _rank(row[1][by]), reverse=self.descending)
        means = [values[-4] for _, values in rows if math.isfinite(values[-4])]
        low, high = min([*means, 0]), max([*means, 0])
        room = self._room_beside([comparison.headings, *([number(x, 4) for x in values] for _, values in rows)])
        cursor, arrow = table.cursor_row, " ▼" if self.descending else " ▲"
        table.clear(columns=True)
        for i, name in enumerate(comparison.headings):
            words = bool(rows) and isinstance(rows[0][1][i], str)
            table.add_column(Text(name + arrow if i == by else name, justify="left" if words else "right"))
        table.add_column("")
        for key, values in rows:
            cells = [Text(number(x, 4), justify="left" if isinstance(x, str) else "right") for x in values]
            share = abs(values[-4]) / max(high, -low) if math.isfinite(values[-4]) and low < high else 0
            table.add_row(*cells, Text("━" * round(share * min(room, 60)), self.palette.accent), key=key)
        table.move_cursor(row=cursor)

    def _draw_heading(self, canvas: Canvas) -> None:
        results, total = self.findings.results, self.session.experiment.total if self.session else self.runs
        digest = results.digest if canvas.width > 110 else results.digest[:8]
        stopped = self.session and self.session.experiment.error
        partly = f"{'✖ stopped at' if stopped else 'so far:'} {self.runs:,} of {total:,} runs"
        state = f"{total:,} runs · digest {digest}" if self.runs == total else partly
        x = draw_heading(canvas, results.title, reserved=cell_len(f"{self.metric}  {state} "))
        x = canvas.put(x, 0, self.metric, canvas.palette.hues["orange"], bold=True)
        canvas.put(max(canvas.width - len(state) - 1, x + 2), 0, state, canvas.palette.dim)

    def _draw_curves(self, canvas: Canvas) -> None:
        chart = self.comparison.chart if self.comparison else Chart([], [])
        self._plot = draw_chart(canvas, evolve(chart, picked=self._picked))
        title = self._plot.title(chart.metadata.metric(self.metric), canvas.width - 2)
        self.entitle("curves", title, "mean and 95% interval over runs · l or a click picks a curve")

    def action_legend(self, by: int) -> None:
        self._pick(self._plot.chart.following(by))

    def on_picture_clicked(self, click: Picture.Clicked) -> None:
        if click.picture.id == "curves":
            self._pick(self._plot.curve_at(click.x, click.y))

    def _pick(self, curve: Series | None) -> None:
        """Brings a curve to the front, and draws its phase."""
        if curve:
            self._picked = curve.key
            if curve.phase != self._plot.chart.phase:
                self.view = evolve(self.view, phase=curve.phase)
                self.rework()
            self.redraw()

    def _draw_sheet(self, canvas: Canvas) -> None:
        if sheet := self.comparison and self.comparison.sheet:
            axes = [f"{sheet.across} →" if sheet.across else "", f"{sheet.down} ↓  x turns" if sheet.down else ""]
            phase = f" in {sheet.phase}" if sheet.phase else ""
            title = Plot().title(self.findings.results.metadata.metric(self.metric), canvas.width - 2 - len(phase))
            self.entitle("sheet", title + phase, " · ".join(filter(None, ["mean over runs", *axes])))
            if self.comparison and self.comparison.chart.is_trace:
                canvas.say("a trace is drawn with the curves")
            else:
                draw_sheet(canvas, sheet, *self.corner)

    def _draw_cross_play(self, canvas: Canvas) -> None:
        if not (matrices := self.comparison and self.comparison.matrices):
            self.entitle("matrices", self.metric)
            canvas.say("no run of cross-play has this metric yet")
            return
        partners = ", ".join(matrices[0].play.partners)
        self.entitle("matrices", f"{self.metric} in {matrices[0].phase}", f"run of {partners} →  run of the rest ↓")
        draw_matrices(canvas, matrices, self.corner[1])

    def on_data_table_header_selected(self, event: DataTable.HeaderSelected) -> None:
        if event.data_table.id == "table":
            self._sort(event.column_index, self.sorted_by == event.column_index and not self.descending)

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        """Watches that cell, or shows its curve."""
        if not self.comparison or event.data_table.id != "table":
            return
        chosen, _ = self.comparison.rows[int(event.row_key.value or 0)]
        if self.session:
            self.session.choose(
                next(cell for cell in self.session.study.cells if cell.label == chosen.label), alone=True
            )
            self.app.pop_screen()
        else:
            self.view, self._picked = evolve(self.view, front=name_of(chosen), phase=chosen.phase), None
            self.rework()
            self.action_tab(1)

    def _sort(self, by: int | None, descending: bool) -> None:
        self.sorted_by, self.descending = by, descending
        if self.comparison:
            self._fill_table(self.comparison)

    def action_sort(self) -> None:
        """The mean comes first."""
        if self.comparison:
            count = len(self.comparison.headings)
            self._sort(count - 4 if self.sorted_by is None else (self.sorted_by + 1) % count, self.descending)

    def action_reverse(self) -> None:
        self._sort(self.sorted_by, not self.descending)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "tab":
            return parameters[0] in range(len(self.tabs))
        return action != "phase" or len(self.findings.phases) > 1

    @property
    def tab(self) -> str:
        return self.tabs[int(self.query_one(TabbedContent).active.removeprefix("tab") or 0)]

    def action_phase(self, by: int) -> None:
        phases = self.findings.phases
        measured = [phase for phase in phases if any(cell.phase == phase for cell in self.findings.having(self.metric))]
        phases = measured or phases
        at = phases.index(self.view.phase) if self.view.phase in phases else 0
        self.view = evolve(self.view, phase=phases[(at + by) % len(phases)])
        self.rework()

    def action_tab(self, index: int) -> None:
        self.set_focus(None)
        self.corner = (0, 0)
        self.query_one(TabbedContent).active = f"tab{index}"
        self.call_after_refresh(self.query(f"#tab{index} DataTable, #tab{index} VerticalScroll").focus)

    def action_metric(self, by: int) -> None:
        if self.metric in (metrics := self.findings.metrics):
            self.metric = metrics[(metrics.index(self.metric) + by) % len(metrics)]
            self.rework()

    def action_turn(self) -> None:
        if self.tab == "curves":
            self.view = evolve(self.view, along_steps=not self.view.along_steps)
        else:
            self.view, self.corner = evolve(self.view, turn=self.view.turn + 1), (0, 0)
        self.rework()

    def action_pan(self, down: int, right: int) -> None:
        if self.comparison:
            sheet, row, column = self.comparison.sheet, self.corner[0] + down, self.corner[1] + right
            columns = len(self.comparison.matrices if self.tab == "cross-play" else sheet.columns)
            self.corner = max(0, min(row, len(sheet.rows) - 1)), max(0, min(column, columns - 1))
            self.redraw()

    def action_report(self) -> None:
        note = "It gets report.html, and each figure as SVG, PDF and PNG."
        self._export("Folder for the report", "-report", self.findings.write_report, note)

    def action_choose_data(self) -> None:
        rows = {table: counted(count_rows(self.findings.results, table), "row") for table in TABLES}
        options = {table: f"{table:8} {holds:42}{rows[table]:>18}" for table, holds in TABLES.items()}
        self.app.push_screen(Choose("Data as CSV, for R or pandas", options, self.action_data))

    def action_data(self, table: str) -> None:
        write = partial(self.workbench.exports.write_data, self.findings.results, table)
        self._export("File for the data", f"-{table}.csv", write, f"It gets {TABLES[table]}.")

    def _export(self, question: str, suffix: str, write: Callable[[Path], Path], note: str = "") -> None:
        app, exports = self.app, self.workbench.exports  # they outlive this screen

        def report(done: Future[Path]) -> None:
            if error := done.exception():
                app.notify(explain(error), severity="error", markup=False, timeout=12)
            else:
                app.notify(f"Wrote {done.result()}", markup=False)

        def start(name: str) -> None:
            job = partial(write, unused(name))
            self.notify(f"Writing {name}. A notice will say when it is done.", markup=False)
            exports.start(name, job).add_done_callback(report)

        if self.session and self.runs < self.session.experiment.total:
            note = f"Only {self.runs:,} runs are finished so far. {note}"
        self.app.push_screen(Ask(question, self.findings.free_name(suffix), start, note))

    def action_about(self) -> None:
        self.app.push_screen(About(self.findings, None, self.palette))

    def action_command(self) -> None:
        self.app.push_screen(Command(self.findings.commands))
