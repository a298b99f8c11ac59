"""What every screen shares."""

from collections.abc import Callable
from dataclasses import replace
from threading import Thread
from typing import TYPE_CHECKING, ClassVar, TypeVar, cast

from textual.binding import ActiveBinding
from textual.screen import Screen

from ..drawing.palette import DARK, LIGHT, Palette
from ..live.request import explain
from ..picture import Picture

if TYPE_CHECKING:
    from ..workbench import Workbench

T = TypeVar("T")


class Page(Screen[None]):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    ROOMY_KEYS: ClassVar[tuple[str, ...]] = ()
    """Those that the footer shows only on a wide screen."""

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

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        found = super().active_bindings
        for key in found.keys() & self.ROOMY_KEYS if self.size.width >= 150 else ():
            found[key] = found[key]._replace(binding=replace(found[key].binding, show=True))
        return found

    @property
    def unsaved(self) -> bool:
        return False

    def entitle(self, panel: str, title: str, subtitle: str = "") -> None:
        self.query_one(f"#{panel}", Picture).entitle(title, subtitle)

    def redraw(self) -> None:
        for picture in self.query(Picture):
            picture.redraw()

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
