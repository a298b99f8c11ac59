"""The app: its themes, the way from screen to screen, and the one session that is running."""

from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.theme import Theme

from coordtui.engine.scenario.study import Study

from .drawing.palette import DARK, LIGHT, Palette, blend
from .live.request import Request
from .live.session import Session
from .screens.library import Library
from .screens.page import Page
from .screens.watch import Watch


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
        background=palette.ground,
        surface=palette.raised,
        panel=blend(palette.raised, palette.line, 0.4),
        dark=palette is DARK,
        variables={
            "border-blurred": palette.line,
            "text-muted": palette.dim,
            "footer-background": palette.raised,
            "footer-key-foreground": palette.accent,
            "block-cursor-foreground": palette.ground,
            "scrollbar": palette.line,
            "scrollbar-background": palette.ground,
        },
    )


class Workbench(App[None]):
    TITLE = "coordtui"
    CSS_PATH = "workbench.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "quit", tooltip="Quit"),
        Binding("t", "switch_theme", "theme", show=False, tooltip="Switch between the dark and the light theme"),
    ]

    def __init__(self, request: Request) -> None:
        super().__init__()
        self.request = request
        self.session: Session | None = None
        for palette in (DARK, LIGHT):
            self.register_theme(_theme(palette))
        self.theme = "coordtui-dark"

    def get_default_screen(self) -> Library:
        return Library()

    def on_mount(self) -> None:
        if self.request.scenario:
            self.open(self.request)

    def on_unmount(self) -> None:
        self.stop()

    def stop(self) -> None:
        if self.session:
            self.session.experiment.stop()

    def open(self, request: Request) -> None:
        page = next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))
        page.in_background("load", request.load, lambda study: self.begin(request, study), page.complain)

    def begin(self, request: Request, study: Study, keep_curves: bool = False) -> None:
        before = self.session if keep_curves else None
        self.action_library()
        self.request, self.session = request, Session(request, study, before)
        self.push_screen(Watch(self.session))
        self.call_after_refresh(self.session.experiment.start)

    def action_library(self) -> None:
        self.stop()
        self.session = None
        while len(self.screen_stack) > 1:
            self.pop_screen()

    def action_switch_theme(self) -> None:
        self.theme = "coordtui-light" if self.current_theme.dark else "coordtui-dark"
