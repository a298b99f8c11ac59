"""The library: everything that can be opened, with a preview."""

from itertools import groupby
from pathlib import Path
from typing import ClassVar

from rich.console import RenderableType
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.events import Click
from textual.widgets import Footer, OptionList, Static
from textual.widgets.option_list import Option

from coordtui.engine.codegen import program_of

from ..drawing.canvas import Canvas
from ..drawing.preview import preview, preview_results
from ..drawing.world import draw_heading, draw_world
from ..live.experiment import Progress
from ..live.findings import Findings
from ..live.library import LibraryEntry, entries
from ..live.player import Player
from ..live.request import explain
from ..picture import Picture
from .page import Page
from .watch import Watch

SAMPLE_STEPS_A_SECOND = 6
LARGEST_SAMPLE = 20_000_000
"""In bytes. A larger run is not started just to be glanced at."""


class Library(Page):
    HELP = "Built-in scenarios, and the scenario files and stored results in the current folder."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "run", priority=True, tooltip="Run the scenario, or open the results"),
        Binding("e", "edit", "edit", tooltip="Edit the scenario's TOML"),
        Binding("w", "watch", "back to the run", tooltip="Go back to the scenario that was last run"),
        Binding("r", "list", "refresh", tooltip="Look in this folder again"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[LibraryEntry] = []
        self.sample: Player | None = None

    def compose(self) -> ComposeResult:
        yield Picture(lambda canvas: draw_heading(canvas, "Library", "agents that learn to coordinate"), "top", "")
        with Horizontal():
            yield OptionList(id="entries", classes="panel")
            with VerticalScroll(id="about", classes="panel"):
                yield Static(id="preview")
            yield Picture(self._draw_sample, "sample", "framed world")
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.query_one("#entries").border_title = "Open"
        self.query_one("#about").border_title = "Preview"
        self.set_interval(1 / SAMPLE_STEPS_A_SECOND, self._step_sample)
        self.app.theme_changed_signal.subscribe(self, lambda _: self.on_option_list_option_highlighted())

    def on_screen_resume(self) -> None:
        self.action_list()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "watch" or self.workbench.session is not None

    def action_watch(self) -> None:
        if self.workbench.session:
            self.app.push_screen(Watch(self.workbench.session))

    @property
    def entry(self) -> LibraryEntry | None:
        option = self.query_one(OptionList).highlighted_option
        return self.entries[int(option.id)] if option and option.id else None

    def action_list(self) -> None:
        was, options = self.entry, self.query_one(OptionList)
        self.entries = entries(Path())
        options.clear_options()
        for kind, group in groupby(enumerate(self.entries), lambda item: item[1].kind):
            gap = "\n" if options.option_count else ""
            options.add_option(Option(Text(f"{gap} {kind.upper()}"), disabled=True))
            options.add_options(Option(Text(f" {e.name}"), str(i)) for i, e in group)
        options.highlighted = options.get_option_index(str(self.entries.index(was) if was in self.entries else 0))

    def on_option_list_option_highlighted(self) -> None:
        if self.is_active and (entry := self.entry):
            request, palette = self.workbench.request.of(entry.name), self.palette

            def describe() -> tuple[RenderableType, Player | None]:
                if request.stored:
                    return preview_results(Findings.stored(request.scenario), palette), None
                study = request.load()
                cell = study.cells[0]
                small = program_of(cell).bytes(cell.scenario) < LARGEST_SAMPLE
                sample = Player(Progress(cell)) if small else None
                if sample and sample.heavy:
                    sample.step()  # only the start is shown, and it is computed here, away from the screen
                return preview(study, palette), sample

            def failed(error: Exception) -> None:
                self._show((Text(f"✖ {explain(error)}", palette.hues["red"]), None))

            self.in_background("preview", describe, self._show, failed)

    def _show(self, found: tuple[RenderableType, Player | None]) -> None:
        self.query_one("#preview", Static).update(found[0])
        self.sample = found[1]
        self.set_class(bool(self.sample), "sampled")
        self.redraw()

    def _step_sample(self) -> None:
        if self.sample and not self.sample.heavy and self.is_active and self.query_one("#sample").display:
            self.sample.step()
            self.redraw()

    def _draw_sample(self, canvas: Canvas) -> None:
        if self.sample:
            self.entitle("sample", "The start" if self.sample.heavy else "The first trials", "enter runs it")
            draw_world(canvas, self.sample)

    def on_click(self, event: Click) -> None:
        """One click only selects, so that the preview can be read."""
        if event.chain == 2 and isinstance(event.widget, OptionList):
            self.action_open()

    def action_edit(self) -> None:
        if (entry := self.entry) and entry.kind != "stored results":
            self.workbench.edit(self.workbench.request.of(entry.name))

    def action_open(self) -> None:
        if entry := self.entry:
            self.workbench.open(self.workbench.request.of(entry.name))
