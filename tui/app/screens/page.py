"""What every screen shares."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import ClassVar, Protocol, TypeVar, cast

from textual.binding import ActiveBinding, Binding
from textual.events import Callback
from textual.screen import Screen

from coordtui.engine import Study

from ..drawing.palette import DARK, LIGHT, Palette
from ..live import background
from ..live.exports import Exports
from ..live.failed_runs import FailedRuns
from ..live.preferences import Preferences
from ..live.request import Request, explain
from ..live.session import Session
from ..picture import Picture

T = TypeVar("T")


class Navigation(Protocol):
    """What a screen may ask of the app. `Workbench` provides it."""

    request: Request
    session: Session | None
    parting_words: list[str]
    preferences: Preferences
    exports: Exports

    @property
    def library(self) -> "Page": ...

    def open(self, request: Request) -> None: ...

    def switch_to(self, request: Request, study: Study) -> None: ...

    def rerun(self, request: Request, failed: Callable[[Exception], object]) -> None: ...

    def end_session(self) -> None: ...

    def edit(self, request: Request) -> None: ...

    def failed_runs(self) -> FailedRuns: ...


class Page(Screen[None]):
    """A whole screen, as opposed to a dialog."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012

    ROOMY_KEYS: ClassVar[tuple[str, ...]] = ()
    """Those that the footer adds, in this order, for as long as it has room."""

    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[str, object] = {}
        """The latest job of each kind that is still going."""
        self._turns: dict[str, Lock] = {}

    @property
    def workbench(self) -> Navigation:
        return cast(Navigation, self.app)

    @property
    def palette(self) -> Palette:
        return DARK if self.app.current_theme.dark else LIGHT

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        found = super().active_bindings
        if "question_mark" in found:  # f1 is for when ? would be typed
            found.pop("f1", None)
        shown = {each.binding.action: each.binding for each in reversed(found.values()) if each.binding.show}
        spare = self.size.width - sum(map(self._footer_width, shown.values()))
        spare -= len(" ▏^p palette ") if self.has_class("-wide") else 0
        for key in (key for key in self.ROOMY_KEYS if key in found):
            if (spare := spare - self._footer_width(found[key].binding)) >= 0:
                found[key] = found[key]._replace(binding=replace(found[key].binding, show=True))
        return found

    def on_resize(self) -> None:
        self.call_after_refresh(self.refresh_bindings)  # the footer has room for more keys, or fewer

    def _footer_width(self, binding: Binding) -> int:
        gap = 2 if self.has_class("-wide") else 1
        return len(f"{self.app.get_key_display(binding)} {binding.description}") + gap

    @property
    def unsaved(self) -> bool:
        return False

    def discard_edits(self) -> None:
        """Is called when the user has agreed to lose whatever is unsaved."""

    @property
    def pictures(self) -> list[Picture]:
        return self.walk_children(Picture)

    def entitle(self, panel: str, title: str, subtitle: str = "") -> None:
        self.query_one(f"#{panel}", Picture).entitle(title, subtitle)

    def redraw(self) -> None:
        for picture in self.pictures:
            picture.redraw()

    def in_background(
        self, kind: str, job: Callable[[], T], then: Callable[[T], object], failed: Callable[[Exception], object]
    ) -> None:
        """Runs a job, and hands its result to `then`. Jobs of one kind take turns, and only the latest is answered."""
        self.jobs[kind] = ticket = object()
        turn = self._turns.setdefault(kind, Lock())

        def work() -> T:
            with turn:
                if self.jobs.get(kind) is not ticket:
                    raise CancelledError
                return job()

        def answer(future: Future[T]) -> None:
            if self.jobs.get(kind) is ticket:
                del self.jobs[kind]
                try:
                    then(future.result())
                except Exception as error:  # a plugin may raise anything
                    failed(error)

        background.start(work).add_done_callback(lambda future: self.post_message(Callback(partial(answer, future))))

    def complain(self, error: Exception) -> None:
        self.notify(explain(error), severity="error", markup=False, timeout=12)
