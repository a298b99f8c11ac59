"""The Watch screen's sliders and switches, moved by mouse or keys. When one rests, the experiment runs again."""

import math
import textwrap
from functools import partial
from typing import Any, ClassVar, cast

from textual import events
from textual.binding import Binding, BindingType
from textual.timer import Timer

from coordtui.engine import Cell, InputError

from ..drawing.canvas import Canvas
from ..drawing.sliders import Place, columns_in, draw_sliders, words_for
from ..live.session import Session
from ..live.sliders import Slider, Sliders
from ..picture import Picture
from .dialogs import Ask
from .playing import Playing

REST_SECONDS = 0.3
"""How long after the last key a slider counts as at rest."""
SHORT_SCREEN = 30
NOTE_ROWS = 2
"""While the panel has the keys, so many rows say what the chosen slider means."""


class SliderPanel(Picture, can_focus=True):
    FOCUS_ON_CLICK = False  # with the focus it grows, which would move a slider from under the mouse
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "choose(-1)", show=False),
        Binding("down", "choose(1)", show=False),
        Binding("left", "move(-1)", show=False),
        Binding("right", "move(1)", show=False),
        Binding("enter", "enter", show=False),
        Binding("escape", "screen.sliders", show=False),
    ]

    def __init__(self) -> None:
        super().__init__(self._draw_sliders, "sliders", "framed slow")
        self.sliders: Sliders | None = None
        self._cell: Cell | None = None
        self._moved: dict[str, Any] = {}
        """By key, the values that are on screen but not yet running."""
        self._chosen = self._first = 0
        self._places: list[Place] = []
        self._dragged: Place | None = None
        self._resting: Timer | None = None

    @property
    def page(self) -> Playing:
        return cast(Playing, self.screen)

    @property
    def _all(self) -> list[Slider]:
        return self.sliders.all if self.sliders else []

    def follow(self, session: Session) -> None:
        """Has the sliders of the cell on screen worked out, unless it has them."""
        if self._cell is not session.player.cell:
            self._cell = session.player.cell
            job = partial(Sliders, session.request, session.study, self._cell)
            self.page.in_background("sliders", job, self._show, self.page.complain)

    def _show(self, sliders: Sliders) -> None:
        chosen = [each.key for each in self._all[self._chosen : self._chosen + 1]]
        self.sliders = sliders
        self._chosen = next((i for i, each in enumerate(sliders.all) if each.key in chosen), 0)
        if not (self._dragged or self._resting or "load" in self.page.jobs):
            self._moved.clear()
        self.display = bool(sliders.all)
        if not sliders.all:
            self.blur()
        self.redraw()

    @property
    def _is_strip(self) -> bool:
        """Whether it is one bare row, as it is on a short screen until it has the keys."""
        return self.screen.size.height < SHORT_SCREEN and not self.has_focus

    def redraw(self) -> None:
        self.set_class(not self._is_strip, "framed")
        super().redraw()

    def _draw_sliders(self, canvas: Canvas) -> None:
        """Draws as many as a screen of this height can spare room for, and makes the panel that high."""
        if self._is_strip:
            is_roomy = len(self._all) > 1 and not self._all[self._chosen].is_switch  # a switch has a long name
            self.styles.height, hint = 1, "tab: more" if is_roomy else "tab"
            canvas.put(canvas.width - len(hint) - 1, 0, hint, canvas.palette.dim)
            self._draw_some(canvas.part(1, 0, canvas.width - len(hint) - 3), 1)
            return
        most, columns = self.screen.size.height // (7 if self.has_focus else 11), columns_in(canvas.width)
        rows = max(min(math.ceil(len(self._all) / columns), most), 1)
        self.styles.height = rows + 2 + (NOTE_ROWS if self.has_focus else 0)
        self._draw_some(canvas, rows * columns)
        if self.has_focus and self._all:
            chosen = self._all[self._chosen]
            note = chosen.field.meaning or f"{chosen.label}: {words_for(self._value(chosen))}"
            lines = textwrap.wrap(note, max(canvas.width, 2), max_lines=NOTE_ROWS, placeholder="…")
            for y, line in enumerate(lines, rows):
                canvas.put(0, y, line, canvas.palette.dim)
            hint = f"↑↓ ←→ · enter {'flips' if chosen.is_switch else 'types'} · esc"
            self.entitle(f"sliders {self._chosen + 1}/{len(self._all)}", hint)
        else:
            hidden = len(self._all) - len(self._places)
            self.entitle("sliders", f"tab for {hidden} more" if hidden else "drag, or tab for keys")

    def _draw_some(self, canvas: Canvas, count: int) -> None:
        """Draws so many sliders, with the chosen one among them."""
        self._first = max(min(self._first, self._chosen, len(self._all) - count), self._chosen - count + 1, 0)
        shown = self._all[self._first : self._first + count]
        chosen = self._all[self._chosen] if self.has_focus and shown else None
        self._places = draw_sliders(canvas, shown, self._moved, chosen)

    def watch_has_focus(self, focused: bool) -> None:
        super().watch_has_focus(focused)
        self.screen.set_class(focused, "sliding")
        self._first = 0
        self.redraw()

    def action_choose(self, by: int) -> None:
        self._chosen = (self._chosen + by) % len(self._all)
        self.redraw()

    def action_move(self, by: int) -> None:
        slider = self._all[self._chosen]
        self._put(slider, slider.moved(self._value(slider), by))
        self._resting = self.set_timer(REST_SECONDS, self._run)

    def action_enter(self) -> None:
        """Flips a switch, or asks for a value that need not be one of the stops."""
        slider = self._all[self._chosen]
        if slider.is_switch:
            self._set(slider, not self._value(slider))
        else:
            self.app.push_screen(Ask(slider.label, slider.field.text, partial(self._set, slider), slider.field.meaning))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        x, y = self.inside(event)
        place = next((each for each in self._places if y == each.row and x in each.columns), None)
        if place and place.slider in self._all:
            self._chosen = self._all.index(place.slider)
        if place and place.slider.is_switch:
            self._set(place.slider, not self._value(place.slider))
        elif place and place.track.start - 1 <= x <= place.track.stop:
            self._dragged = place
            self.capture_mouse()
            self._put(place.slider, place.stop_at(x))
        else:
            self.focus()
            self.redraw()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._dragged:
            self._put(self._dragged.slider, self._dragged.stop_at(self.inside(event)[0]))

    def on_mouse_up(self) -> None:
        if self._dragged:
            self._dragged = None
            self.release_mouse()
            self._run()

    def on_mouse_scroll_down(self) -> None:
        self._scroll(1)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-1)

    def _scroll(self, by: int) -> None:
        self._first += by
        self._chosen = max(0, min(self._chosen + by, len(self._all) - 1))
        self.redraw()

    def _value(self, slider: Slider) -> Any:
        return self._moved.get(slider.key, slider.value)

    def _put(self, slider: Slider, value: Any) -> None:
        """Shows a slider at a value, and runs nothing yet."""
        if self._resting:
            self._resting.stop()
        self._moved[slider.key], self._resting = value, None
        self.redraw()

    def _set(self, slider: Slider, value: Any) -> None:
        self._put(slider, value)
        self._run()

    def _run(self) -> None:
        self._resting = None
        try:
            request = self.sliders.changed(self._moved) if self.sliders else self.page.session.request
        except InputError as error:
            self._refuse(error)
            return
        if request != self.page.session.request or "load" in self.page.jobs:
            self.page.workbench.rerun(request, self._refuse)
        elif self.sliders and self.sliders.request is self.page.session.request:
            self._moved.clear()

    def _refuse(self, error: Exception) -> None:
        """Says why a value cannot run. The slider goes back, and the experiment goes on as it was."""
        self._moved.clear()
        self.page.complain(error)
        self.redraw()
