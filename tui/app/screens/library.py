"""The library: everything that can be opened, with a preview."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from attrs import evolve
from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.events import Click
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from coordtui.engine import Study
from coordtui.engine.codegen import program_of

from ..drawing.canvas import Canvas
from ..drawing.library import draw_row, preview_fold, with_particulars
from ..drawing.preview import preview, preview_results
from ..drawing.world import draw_heading, draw_world
from ..footer import SteadyFooter
from ..live import background
from ..live.experiment import Progress
from ..live.findings import Findings
from ..live.library import LibraryEntry, LibraryRow, folds_around, question_before_deleting, rows, sections
from ..live.pairing import paired
from ..live.player import Player
from ..live.recent import Note, delete
from ..live.request import Request, explain, first_sentence
from ..live.session import Session
from ..picture import Picture
from .dialogs import Confirm
from .page import Page
from .watch import Watch

SAMPLE_STEPS_A_SECOND = 6
LARGEST_SAMPLE = 20_000_000
"""In bytes. A larger run is not started just to be glanced at."""
WIDTH_FOR_SAMPLE, HEIGHT_FOR_SAMPLE = 140, 15
STORED = ("recent", "results")


class Library(Page):
    HELP = "Start at the top. Whatever you run is stored as it goes, and is listed under Recent until you delete it."
    AUTO_FOCUS = "#entries"
    ROOMY_KEYS = ("d",)
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", priority=True, tooltip="Run the scenario, go on with it, or open the results"),
        Binding("slash", "search", "search", tooltip="Search names, titles, descriptions, conditions and changes"),
        Binding("right", "unfold", "unfold", show=False, tooltip="Show a scenario's variants, or what a folder holds"),
        Binding("left", "fold", "fold", show=False, tooltip="Fold them away"),
        Binding("e", "edit", "edit", tooltip="Edit the scenario's TOML"),
        Binding("n", "new", "new", tooltip="Start a scenario of your own from a template"),
        Binding("r", "results", "results", tooltip="Show stored results at once, without running anything"),
        Binding("c", "compare", "compare", tooltip="Mark stored results. On others, compare the two"),
        Binding(
            "d,delete", "delete", "delete", show=False, key_display="d", tooltip="Delete an experiment from Recent"
        ),
        Binding("w", "watch", "last run", tooltip="Go back to the experiment that was last run"),
        Binding("x", "stop", "stop", tooltip="Stop the experiment that is still running. Its finished runs are kept"),
        Binding("ctrl+r", "list", "refresh", show=False, tooltip="Look in this folder again"),
        Binding("escape", "clear", "clear", tooltip="End the search, and drop the mark"),
        Binding("down", "move(True)", show=False),
        Binding("up", "move(False)", show=False),
        Binding("tab", "app.focus_next", show=False, tooltip="Go to the preview, to scroll it, and back"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.headings: list[LibraryEntry] = []
        self.rows: list[LibraryRow] = []
        self.marked: LibraryEntry | None = None
        """The first of two stored results to compare."""
        self.sample: Player | None = None
        self.options = OptionList(id="entries", classes="panel")
        self.query_box = Input(placeholder="search", id="search", compact=True)
        self._storing: object = None

    def compose(self) -> ComposeResult:
        yield Picture(self._draw_heading, "top", "")
        with Horizontal():
            with Vertical(id="shelf"):
                yield self.query_box
                yield self.options
            with Vertical(id="glance"):
                with VerticalScroll(id="about", classes="panel"):
                    yield Static(id="preview")
                yield Picture(self._draw_sample, "sample", "framed world")
        yield SteadyFooter()

    def on_mount(self) -> None:
        self.options.border_title, self.options.border_subtitle = "Open", "→ unfolds ▸"
        self.query_one("#about").border_title = "Preview"
        self.set_interval(1 / SAMPLE_STEPS_A_SECOND, self._step_sample)
        self.set_interval(0.5, self._follow_storing)
        self.watch(self.options, "highlighted", self._note_place, init=False)
        self.app.theme_changed_signal.subscribe(self, lambda _: self._fill())

    @property
    def _unfinished(self) -> Session | None:
        session = self.workbench.session
        return session if session and session.experiment.running else None

    def _draw_heading(self, canvas: Canvas) -> None:
        note = "agents that learn to coordinate"
        if session := self._unfinished:
            note = (
                f"still running: {session.study.title}, {session.experiment.done:,}/{session.experiment.total:,} runs"
            )
        draw_heading(canvas, "Library", note)

    def action_stop(self) -> None:
        self.workbench.end_session()

    def on_screen_resume(self) -> None:
        self.action_list()

    def _follow_storing(self) -> None:
        """Lists again when the experiment that goes on behind the library gets its folder, or ends."""
        if self.is_active and (session := self.workbench.session):
            self.query_one("#top", Picture).redraw()
            before, self._storing = self._storing, (session.experiment.store.folder, session.experiment.wait(0))
            if before != self._storing:
                self.action_list()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        kind = self.entry.kind if self.entry else None
        return {
            "edit": kind == "scenario",
            "results": kind in STORED,
            "compare": kind in STORED,
            "delete": bool(self.entry and self.entry.experiments),
            "watch": bool(self.workbench.session or self._latest),
            "stop": bool(self._unfinished),
            "clear": bool(self.marked) or self.has_class("searching"),
            "move": self.query_box.has_focus,
        }.get(action, True)

    @property
    def entry(self) -> LibraryEntry | None:
        at = self.options.highlighted
        return self.rows[at].entry if at is not None and at < len(self.rows) else None

    @property
    def _latest(self) -> Note | None:
        return next((entry.note for heading in self.headings for entry in heading.inside if entry.note), None)

    def action_list(self) -> None:
        def listed(headings: list[LibraryEntry]) -> None:
            self.headings = headings
            self.query_one("#top", Picture).redraw()
            self._fill()

        self.in_background("list", partial(sections, Path()), listed, self.complain)

    def _fill(self) -> None:
        """Shows the rows. The cursor goes to the last place, or else as near as it can to where it is."""
        preferences, near, palette = self.workbench.preferences, self.options.highlighted or 0, self.palette
        if not self.query_box.value:
            preferences.unfolded = sorted({*preferences.unfolded, *folds_around(preferences.place, self.headings)})
        self.options.highlighted = None
        self.rows = rows(self.headings, preferences.unfolded, self.query_box.value)
        marked = self.marked.name if self.marked else None
        self.options.set_options(
            Option(draw_row(row, palette, at == 0, row.entry.name == marked), disabled=row.entry.kind == "heading")
            for at, row in enumerate(self.rows)
        )
        choices = {at: row.entry.key for at, row in enumerate(self.rows) if row.entry.kind != "heading"}
        if choices:
            self.options.highlighted = min(choices, key=lambda at: (choices[at] != preferences.place, abs(at - near)))
        else:
            self._show((Text("Nothing has all of these words. esc ends the search."), None))
        self.refresh_bindings()

    def _note_place(self) -> None:
        """Is called as the cursor moves. The list's own message comes later, perhaps after the next key."""
        if self.is_active and (entry := self.entry):
            self.workbench.preferences.place = entry.key

    def on_option_list_option_highlighted(self) -> None:
        if not (self.is_active and (entry := self.entry)):
            return
        self.refresh_bindings()
        if self.options.highlighted == 1:
            self.options.scroll_home(animate=False)  # or its heading would stay out of sight
        request, palette = self.workbench.request.of(entry.name), self.palette

        def describe() -> tuple[RenderableType, Player | None]:
            if entry.kind == "fold":
                return preview_fold(entry, palette), None
            if entry.kind in STORED:
                findings = Findings.stored(entry.name)
                if entry.note and not entry.note.finished:  # its notice says to repeat a command
                    findings = evolve(findings, notices=["It is unfinished. enter goes on with it."])
                return with_particulars(preview_results(findings, palette), entry, palette), None
            study = request.load()
            return with_particulars(preview(study, palette), entry, palette), _sample_of(study)

        def show(found: tuple[RenderableType, Player | None]) -> None:
            if self.entry and self.entry.key == entry.key:
                self._show(found)

        def failed(error: Exception) -> None:
            show((with_particulars(Text(f"✖ {explain(error)}", palette.hues["red"]), entry, palette), None))

        if entry.kind in STORED:  # large results take a while, and no scenario's preview should wait for them
            self._show((with_particulars(Text("reading…", palette.dim), entry, palette), None))
        self.in_background("read" if entry.kind in STORED else "preview", describe, show, failed)

    def _show(self, found: tuple[RenderableType, Player | None]) -> None:
        self.query_one("#preview", Static).update(found[0])
        self.sample = found[1]
        self.call_after_refresh(self.on_resize)
        self.redraw()

    def on_resize(self) -> None:
        """Puts the sample beside the preview, or beneath it if there is room for the whole of both."""
        beside = self.size.width >= WIDTH_FOR_SAMPLE
        spare = self.size.height - self.query_one("#preview").size.height
        self.set_class(beside, "beside")
        self.set_class(bool(self.sample) and (beside or spare >= HEIGHT_FOR_SAMPLE), "sampled")

    def _step_sample(self) -> None:
        if self.sample and not self.sample.heavy and self.is_active and self.query_one("#sample").display:
            self.sample.step()
            self.redraw()

    def _draw_sample(self, canvas: Canvas) -> None:
        if self.sample:
            self.entitle("sample", "The start" if self.sample.heavy else "The first trials", "enter runs it")
            draw_world(canvas, self.sample)

    def on_click(self, event: Click) -> None:
        """One click only selects, so that the preview can be read. On the sign before a label, it unfolds."""
        if (at := self.options.highlighted) is not None and event.style.meta.get("option") == at:
            if self.rows[at].entry.inside and event.x <= 3 + 2 * self.rows[at].depth:
                self._toggle(self.rows[at].entry)
            elif event.chain == 2:
                self.action_open()

    def _toggle(self, entry: LibraryEntry) -> None:
        preferences = self.workbench.preferences
        preferences.place, preferences.unfolded = entry.key, sorted({*preferences.unfolded} ^ {entry.key})
        self._fill()

    def action_unfold(self) -> None:
        if (entry := self.entry) and entry.inside and entry.key not in self.workbench.preferences.unfolded:
            self._toggle(entry)

    def action_fold(self) -> None:
        """Folds the entry, or else the one that holds it."""
        if (at := self.options.highlighted) is not None:
            row = self.rows[at]
            around = (each for each in reversed(self.rows[:at]) if each.depth < row.depth)
            if holder := row if row.is_unfolded and row.entry.inside else next(around, None):
                self._toggle(holder.entry)

    def action_search(self) -> None:
        self.add_class("searching")
        self.set_focus(self.query_box)

    def on_input_changed(self) -> None:
        if self.query_box.value:
            self.workbench.preferences.place, self.options.highlighted = "", None
        self._fill()

    def action_move(self, down: bool) -> None:
        """Goes from the search to its matches."""
        self.options.focus()
        if down:
            self.options.action_cursor_down()

    def action_clear(self) -> None:
        """Ends the search, or else drops the mark, so that the two to compare can each be searched for."""
        if not self.has_class("searching"):
            self.marked = None
        self.remove_class("searching")
        self.query_box.value = ""
        self.options.focus()
        self._fill()

    def action_edit(self) -> None:
        if entry := self.entry:
            self.workbench.edit(self.workbench.request.of(entry.name))

    def action_new(self) -> None:
        from .new import New  # here, so that the app starts sooner

        self.app.push_screen(New(lambda path: self.workbench.edit(self.workbench.request.of(str(path)))))

    def action_open(self) -> None:
        if not (entry := self.entry):
            return
        background.start(self.workbench.preferences.write)
        self.options.focus()  # or on the way back the keys would be typed into the search
        if entry.kind == "fold":
            self._toggle(entry)
        elif entry.note:
            self._resume(entry.note)
        else:
            self.workbench.open(self.workbench.request.of(entry.name))

    def action_watch(self) -> None:
        if self.workbench.session:
            self.app.push_screen(Watch(self.workbench.session))
        elif note := self._latest:
            self._resume(note)

    def _resume(self, note: Note) -> None:
        """Goes on with a stored experiment. If its scenario has changed, only its results can be shown."""

        def loaded(found: tuple[Request, Study] | None) -> None:
            if found:
                self.workbench.switch_to(*found)
            else:
                self.notify("Its scenario or plugins have changed or gone, so these are just its results.")
                self.workbench.open(self.workbench.request.of(note.folder))

        self.in_background("load", partial(note.resumed, self.workbench.request), loaded, self.complain)

    def action_results(self) -> None:
        from .compare import Compare  # here, so that the app starts sooner

        if not (entry := self.entry):
            return
        changes = entry.note.request(Request()).summary if entry.note else ""

        def read() -> Findings:
            return evolve(Findings.stored(entry.name), changes=changes)

        self.in_background("load", read, lambda found: self.app.push_screen(Compare(found)), self.complain)

    def action_compare(self) -> None:
        from .compare import Compare  # here, so that the app starts sooner

        if not (entry := self.entry):
            return
        first, self.marked = self.marked, None if self.marked else entry
        if not first:
            self.notify("Marked A. Press c on another to compare them.")
        elif first.name == entry.name:
            self.action_results()
        else:
            job = partial(paired, first, entry)
            self.in_background("load", job, lambda found: self.app.push_screen(Compare(found)), self.complain)
        self._fill()

    def action_delete(self) -> None:
        """Deletes one experiment, or all those in a fold."""
        doomed = self.entry.experiments if self.entry else []
        running = self._unfinished.experiment.store.folder if self._unfinished else None
        if running and running.absolute() in [Path(entry.name) for entry in doomed]:
            self.notify("It is still running. Press x to stop it first.", severity="warning")
            return

        def delete_all() -> None:
            for note in (entry.note for entry in doomed if entry.note):
                delete(note)

        def failed(error: Exception) -> None:
            self.notify(f"Not deleted: {first_sentence(error)}.", severity="error", markup=False)
            self.action_list()

        def agreed() -> None:
            self.marked = None
            self.in_background(f"delete {doomed[0].key}", delete_all, lambda _: self.action_list(), failed)

        self.app.push_screen(Confirm(question_before_deleting(doomed), agreed, "Delete"))


def _sample_of(study: Study) -> Player | None:
    """Returns a run of the first cell to glance at, unless that would be too large."""
    cell = study.cells[0]
    if program_of(cell).bytes(cell.scenario) >= LARGEST_SAMPLE:
        return None
    sample = Player(Progress(cell))
    if sample.heavy:
        sample.step()  # only the start is shown, and it is computed here, away from the screen
    return sample
