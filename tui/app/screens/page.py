"""What every screen shares."""

from collections.abc import Callable
from threading import Thread
from typing import TYPE_CHECKING, TypeVar, cast

from textual.screen import Screen

from ..drawing.palette import DARK, LIGHT, Palette
from ..live.request import explain

if TYPE_CHECKING:
    from ..workbench import Workbench

T = TypeVar("T")


class Page(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[str, object] = {}
        """The latest job of each kind that is still going."""

    @property
    def workbench(self) -> "Workbench":
        return cast("Workbench", self.app)

    @property
    def palette(self) -> Palette:
        return DARK if self.app.current_theme.dark else LIGHT

    def in_background(
        self, kind: str, job: Callable[[], T], then: Callable[[T], object], failed: Callable[[Exception], object]
    ) -> None:
        """Only the latest job of a kind is answered. Its thread is a daemon, so that quitting does not wait for it."""
        self.jobs[kind] = ticket = object()

        def answer(how: Callable[[T], object] | Callable[[Exception], object], outcome: object) -> None:
            if self.jobs.get(kind) is ticket:
                del self.jobs[kind]
                how(outcome)  # type: ignore[arg-type]

        def work() -> None:
            try:
                self.call_later(answer, then, job())
            except Exception as error:  # a plugin may raise anything
                self.call_later(answer, failed, error)

        Thread(target=work, daemon=True).start()

    def complain(self, error: Exception) -> None:
        self.notify(explain(error), severity="error", markup=False, timeout=12)
