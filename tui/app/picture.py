"""The one widget of our own: a panel that shows a canvas, and sends the terminal only the lines that changed."""

from collections.abc import Callable
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from .drawing.canvas import Canvas, Ink
from .drawing.palette import DARK, LIGHT
from .live.request import explain


@lru_cache(maxsize=4096)
def _style(ink: Ink) -> Style:
    return Style(color=ink[0], bgcolor=ink[1], bold=ink[2] or None)


class Picture(Widget):
    ALLOW_SELECT = False

    class Clicked(Message):
        def __init__(self, picture: "Picture", x: int, y: int) -> None:
            super().__init__()
            self.picture, self.x, self.y = picture, x, y

    class Failed(Message):
        def __init__(self, reason: str) -> None:
            super().__init__()
            self.reason = reason

    def __init__(self, draw: Callable[[Canvas], object], id: str, classes: str = "panel") -> None:
        super().__init__(id=id, classes=classes)
        self._draw, self._titles = draw, ("", "")
        self._lines: list[list[tuple[str, Ink]]] = []
        self.canvas = Canvas(0, 0, DARK)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.redraw())

    def on_resize(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if at := event.get_content_offset(self):
            self.post_message(self.Clicked(self, *at))

    def entitle(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) != self._titles:
            self._titles = (title, subtitle)
            self.border_title, self.border_subtitle = Content(title), Content(subtitle)

    def redraw(self) -> None:
        width, height = self.size
        if not (width and height and self.display):
            return
        self.canvas = Canvas(width, height, DARK if self.app.current_theme.dark else LIGHT)
        try:
            self._draw(self.canvas)
        except Exception as error:  # a view is the user's code, and its fault must not take the app down
            self.post_message(self.Failed(explain(error)))
        old, self._lines = self._lines, [list(self.canvas.runs(y)) for y in range(height)]
        if changed := [Region(0, y, width, 1) for y, line in enumerate(self._lines) if old[y : y + 1] != [line]]:
            self.refresh(*changed)

    def render_line(self, y: int) -> Strip:
        if y >= len(self._lines):
            return Strip.blank(self.size.width, self.rich_style)
        strip = Strip([Segment(text, _style(ink)) for text, ink in self._lines[y]])
        return strip.adjust_cell_length(self.size.width, self.rich_style)
