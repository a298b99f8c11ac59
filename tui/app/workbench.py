"""The app: its themes, the way from screen to screen, and the one session that is running."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from attrs import evolve
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen
from textual.theme import Theme

from coordtui.engine import InputError, ScenarioError, Study
from coordtui.engine.scenario import built_in
from coordtui.plugins.storage.outputs import open_output

from .drawing.palette import DARK, LIGHT, Palette, blend
from .key_order import KeysInOrder
from .live import background
from .live.editing import Draft, free_path
from .live.exports import Exports
from .live.failed_runs import FailedRuns
from .live.findings import Findings, unused
from .live.overrides import latest
from .live.preferences import Preferences
from .live.request import Request
from .live.session import Session
from .muting import Muting
from .screens.dialogs import Ask, Confirm, Help
from .screens.library import Library
from .screens.page import Page
from .screens.watch import Watch
from .terminal import Terminal

EXPORT_PATIENCE = 3.0
"""How many seconds an export that was called off gets to remove its draft."""


def _theme(palette: Palette) -> Theme:
    hues = palette.hues
    return Theme(
        f"coordtui-{palette.name}",
        primary=palette.accent,
        secondary=hues["purple"],
        accent=hues["orange"],
        warning=hues["yellow"],
        error=hues["red"],
        success=hues["green"],
        foreground=palette.text,
        background=palette.background,
        surface=palette.raised,
        panel=blend(palette.raised, palette.line, 0.4),
        dark=palette is DARK,
        variables={
            "border-blurred": palette.line,
            "text-muted": palette.dim,
            "footer-background": palette.raised,
            "footer-key-foreground": palette.accent,
            "block-cursor-foreground": palette.background,
            "scrollbar": palette.line,
            "scrollbar-background": palette.background,
        },
    )


class Workbench(KeysInOrder):
    TITLE = "coordtui"
    CSS_PATH = "workbench.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "help", tooltip="Show every key"),
        Binding("t", "switch_theme", "theme", show=False, tooltip="Switch between the dark and the light theme"),
        Binding("q", "quit", "quit", tooltip="Quit. While you are typing, ctrl+q"),
        Binding("ctrl+q", "quit", show=False, priority=True),
        Binding("ctrl+c", "quit", show=False),
        Binding("ctrl+p", "command_palette", "palette", show=False, priority=True, tooltip="Find a command by name"),
    ]

    def __init__(self, request: Request) -> None:
        super().__init__()
        self.preferences = Preferences.read()
        self.request, self.library = request, Library()
        self.session: Session | None = None
        self.parting_words: list[str] = []
        """What is printed once the app has given the terminal back."""
        self.exports = Exports()
        self._failed_runs = FailedRuns()
        self._muting = Muting()
        self._terminal = Terminal()
        self._fault: Exception | None = None
        for palette in (DARK, LIGHT):
            self.register_theme(_theme(palette))
        self.theme = "coordtui-light" if self.preferences.theme == LIGHT.name else "coordtui-dark"

    def run(self, **options: Any) -> Any:
        """Runs until the user quits, a signal asks it to end, or the terminal goes. A fault is raised afterwards."""
        with self._terminal.borrowed():
            result = super().run(**options)
            for words in self.parting_words:
                print(words, file=sys.stderr)
        if self._fault:
            raise self._fault
        return result

    def _handle_exception(self, error: Exception) -> None:
        """Textual would print a traceback. The command line reports the fault as it reports any other."""
        if self.is_headless:
            super()._handle_exception(error)
        else:
            self._fault = self._fault or error
            self.panic()

    def _end_if_asked(self) -> None:
        if status := self._terminal.exit_status():
            self.exit(return_code=status)

    def get_line_filters(self) -> Sequence[LineFilter]:
        few_colours = self.console.color_system == "256" and not self.is_headless
        return [*super().get_line_filters(), *([self._muting] if few_colours else [])]

    def get_default_screen(self) -> Library:
        return self.library

    def on_mount(self) -> None:
        if not self.is_headless:
            self.set_interval(0.2, self._end_if_asked)
        if self.request.scenario:
            self.open(self.request)

    def on_unmount(self) -> None:
        self.stop()
        self.preferences.write()
        self.exports.call_off(EXPORT_PATIENCE)

    @property
    def page(self) -> Page:
        """The screen, or the one beneath a dialog."""
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    def failed_runs(self) -> FailedRuns:
        """Returns the runs that have failed, after noting how the present session stands."""
        if self.session:
            self._failed_runs.note(self.session.request, self.session.study, self.session.error)
        return self._failed_runs

    def stop(self, replaced: bool = False) -> None:
        if self.session:
            self.failed_runs()
            self.session.experiment.stop(replaced)

    def end_session(self) -> None:
        """Stops the experiment and leaves it. It can be resumed from Recent."""

        def end() -> None:
            self.stop()
            self.session = None
            self.library.action_list()

        self._unless_results_are_lost("Stop", end)

    def open(self, request: Request) -> None:
        """Runs a scenario, or shows stored results. A scenario with an error is opened in the editor."""

        def mend(error: Exception) -> None:
            if isinstance(error, ScenarioError) and error.line:
                self.edit(request)
            else:
                self.page.complain(error)

        if request.stored:
            from .screens.compare import Compare  # here, so that the app starts sooner

            read = partial(Findings.stored, request.scenario)
            self.page.in_background("load", read, lambda found: self.push_screen(Compare(found)), self.page.complain)
        else:
            self.page.in_background("load", request.load, partial(self.switch_to, request), mend)

    def switch_to(self, request: Request, study: Study) -> None:
        """Runs a study in place of the session, and keeps no curves from that."""
        self._unless_results_are_lost("Go on", lambda: self.begin(request, study))

    def rerun(self, request: Request, failed: Callable[[Exception], object]) -> None:
        """Runs a changed request. The old session goes on until that has loaded, and then leaves its curves to it."""
        before = self.session if any(isinstance(screen, Watch) for screen in self.screen_stack) else None
        if before and before.experiment.store.folder not in (None, request.out):
            request = evolve(request, out=None)  # it has been refused once, and the user has been told

        def load() -> tuple[Request, Study]:
            current = latest(request, before.request, before.study) if before else request
            return current, current.load()

        def loaded(found: tuple[Request, Study]) -> None:
            self.begin(*found, before)
            if dropped := [words for words in request.overrides if words not in found[0].overrides]:
                self.notify(f"Your later change replaces {', '.join(dropped)}.", markup=False)

        self.page.in_background("load", load, loaded, failed)

    def begin(self, request: Request, study: Study, before: Session | None = None) -> None:
        session = Session(request, study, before)
        self.stop(replaced=before is not None)
        self.request, self.session = request, session
        if before and isinstance(self.screen, Watch):  # it stays, so that a slider keeps the keys
            self.screen.follow(session)
        else:
            self.action_library()
            self.push_screen(Watch(session))
        self.session.experiment.start()

    def edit(self, request: Request) -> None:
        from .screens.edit import Edit  # here, so that the app starts sooner

        try:
            self.push_screen(Edit(request, Draft(request.path)))
        except (InputError, OSError) as error:
            self.page.complain(error)

    async def run_action(self, *action: Any, **where: Any) -> bool:
        """Whatever a key was for, a fault in the scenario is shown and the app stays up."""
        try:
            return await super().run_action(*action, **where)
        except (InputError, MemoryError) as error:
            self.page.complain(error)
            return True

    def action_library(self) -> None:
        while len(self.screen_stack) > 1:
            self.pop_screen()

    def action_switch_theme(self) -> None:
        self.theme = "coordtui-light" if self.current_theme.dark else "coordtui-dark"
        self.preferences.theme = self.page.palette.name
        background.start(self.preferences.write)

    async def action_quit(self) -> None:
        if isinstance(self.screen, Confirm):
            return
        if unfinished := self.exports.unfinished:
            question = f"Still writing {', '.join(unfinished)}. Quit before that is done?"
            self.push_screen(Confirm(question, self._quit_unless_work_is_lost, "Export unfinished"))
        else:
            self._quit_unless_work_is_lost()

    def _quit_unless_work_is_lost(self) -> None:
        if any(isinstance(screen, Page) and screen.unsaved for screen in self.screen_stack):
            self.push_screen(Confirm("Quit, and lose the edits?", self._quit_without_saving))
        else:
            self._unless_results_are_lost("Quit", self.exit)

    def _unless_results_are_lost(self, verb: str, act: Callable[[], object]) -> None:
        """Does what ends the session. If its results could not be stored, the user is asked first."""
        if self.session and self.session.experiment.store.failed and self.session.experiment.done:
            question = f"No disk would take the results of {self.session.study.title}. {verb}, and lose them?"
            self.push_screen(Confirm(question, act, "Results not stored"))
        else:
            act()

    def _quit_without_saving(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.discard_edits()
        self.exit()

    def _offered(self) -> list[Binding]:
        """The keys that are explained. Help and the command palette both list these."""
        owners = [*reversed(type(self.page).__mro__), type(self)]
        stated = (binding for owner in owners for binding in vars(owner).get("BINDINGS", ()))
        return [binding for binding in stated if isinstance(binding, Binding) and binding.tooltip]

    def action_help(self) -> None:
        keys = [(self.get_key_display(binding), binding.tooltip) for binding in self._offered()]
        self.push_screen(Help(type(self.page).__name__, self.page.HELP or "", keys))

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for binding in self._offered():
            act = partial(self.run_action, binding.action, self if binding in self.BINDINGS else self.page)
            if binding.action != "command_palette":
                yield SystemCommand(binding.tooltip, f"key: {self.get_key_display(binding)}", act)
        for name in built_in() if not self.page.unsaved else ():
            yield SystemCommand(f"Open {name}", "built in", partial(self.open, self.request.of(name)), discover=False)
        save = partial(self.set_timer, 0.1, self._ask_where_to_save_picture)  # once the palette has gone
        yield SystemCommand("Save a picture of the screen", "as SVG", save)

    def _ask_where_to_save_picture(self) -> None:
        picture = self.export_screenshot()

        def save(name: str) -> None:
            with open_output(path := unused(name), ".svg") as file:
                file.write(picture.encode())
            self.notify(f"Wrote {path.absolute()}", markup=False)

        self.push_screen(Ask("File for the picture", str(free_path(Path(), "coordtui", ".svg")), save))
