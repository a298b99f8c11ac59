"""The one widget of our own: a panel that shows a canvas, and sends the terminal only the lines that changed.

It draws its own frame. With Textual's, each new title would restyle every line, which doubles the cost of a picture.
"""

from collections.abc import Callable
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.color import TRANSPARENT
from textual.filter import ANSIToTruecolor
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

    def __init__(self, draw: Callable[[Canvas], object], id: str, classes: str = "framed") -> None:
        super().__init__(id=id, classes=classes)
        self._draw, self._titles = draw, ("", "")
        self._lines: list[list[tuple[str, Ink]]] = []
        self._strips: list[Strip] = []

    @property
    def _margin(self) -> tuple[int, int]:
        return (1 if self.has_class("world") else 2, 1) if self.has_class("framed") else (0, 0)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.redraw())

    def on_resize(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        self.post_message(self.Clicked(self, *self.inside(event)))

    def inside(self, event: events.MouseEvent) -> tuple[int, int]:
        """Returns where the mouse is on the canvas within the frame."""
        return event.x - self._margin[0], event.y - self._margin[1]

    def entitle(self, title: str, subtitle: str = "") -> None:
        self._titles = (title, subtitle)

    def redraw(self) -> None:
        (width, height), (x, y) = self.size, self._margin
        if not (width and height and self.display):
            return
        canvas = Canvas(width, height, DARK if self.app.current_theme.dark else LIGHT)
        try:
            self._draw(canvas.part(x, y, width - 2 * x, height - 2 * y))
        except Exception as error:  # a view is the user's code, and its fault must not take the app down
            self.post_message(self.Failed(explain(error)))
        if y:
            canvas.frame(*self._titles)
        old, self._lines = self._lines, [canvas.runs(row) for row in range(height)]
        changed = {row for row, line in enumerate(self._lines) if old[row : row + 1] != [line]}
        self._strips = [self._strip(row, width) if row in changed else self._strips[row] for row in range(height)]
        if changed:
            self.refresh(*(Region(0, row, width, 1) for row in changed))

    def _strip(self, row: int, width: int) -> Strip:
        strip = Strip([Segment(text, _style(ink)) for text, ink in self._lines[row]], width)
        for each in self.get_line_filters():
            if not isinstance(each, ANSIToTruecolor):  # a canvas has no ANSI colours
                strip = strip.apply_filter(each, TRANSPARENT)
        return strip

    def render_lines(self, crop: Region) -> list[Strip]:
        strips = self._strips[crop.y : crop.bottom]
        strips += [Strip([], 0)] * (crop.height - len(strips))
        return [
            strip if strip.cell_length == crop.width else strip.crop_extend(crop.x, crop.right, self.rich_style)
            for strip in strips
        ]
