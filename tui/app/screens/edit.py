"""The scenario's TOML, checked and completed as it is typed."""

import re
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from attrs import evolve
from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult, SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.events import Key
from textual.strip import Strip
from textual.timer import Timer
from textual.widgets import Static, TextArea
from textual.widgets.text_area import Selection, TextAreaTheme

from coordtui.engine import InputError, Study, user_path
from coordtui.engine.running import counted
from coordtui.tui.authoring.completion.completer import Completer, Offer
from coordtui.tui.authoring.completion.outline import place_after

from ..drawing.palette import DARK, LIGHT, Palette
from ..drawing.world import draw_heading
from ..footer import SteadyFooter
from ..live import external_editor
from ..live.editing import Draft
from ..live.failed_runs import Mistake
from ..live.recovery import recover
from ..live.reference import link_for
from ..live.request import Request, explain
from ..picture import Picture
from .completions import Completions
from .dialogs import Ask, Confirm
from .page import Page

PAUSE_BEFORE_CHECK = 0.25
PAUSE_BEFORE_OFFER = 0.04
"""Keys that come faster than this are being pasted, or held down."""


def _theme(palette: Palette) -> TextAreaTheme:
    hues = {"string": "green", "number": "orange", "float": "orange", "boolean": "purple", "toml.type": "blue"}
    styles = {name: Style(color=palette.hues[hue]) for name, hue in hues.items()}
    return TextAreaTheme(
        palette.name,
        base_style=Style(color=palette.text, bgcolor=palette.background),
        gutter_style=Style(color=palette.tint(palette.dim, 0.7), bgcolor=palette.background),
        cursor_line_style=Style(bgcolor=palette.raised),
        cursor_line_gutter_style=Style(color=palette.text, bgcolor=palette.raised),
        syntax_styles=styles | {"comment": Style(color=palette.dim, italic=True)},
    )


class Source(TextArea):
    """Marks the line of an error in its margin. Its suggestion is taken by tab, and by no other key."""

    wrong_line = 0
    is_typing = False
    """Whether the latest key typed or deleted a character, as opposed to moving the cursor or pasting."""

    def on_key(self, event: Key) -> None:
        suggestion, self.suggestion = self.suggestion, ""
        if event.key == "tab" and suggestion:
            event.stop()
            event.prevent_default()
            self.insert(suggestion)
        if event.key != "ctrl+n":
            self.is_typing = event.is_printable or event.key == "backspace"

    def on_paste(self) -> None:
        self.is_typing = False

    def on_mouse_down(self) -> None:
        self.is_typing = False

    def on_resize(self) -> None:
        self.call_after_refresh(self.scroll_cursor_visible)  # a long error beneath takes some of its lines

    def watch_selection(self, _: Selection) -> None:
        self.suggestion = ""

    @property
    def halves(self) -> tuple[str, str]:
        """The text before the cursor and after it, with the same line endings on every system."""
        lines, (row, column) = self.document.lines, self.cursor_location
        return "\n".join([*lines[:row], lines[row][:column]]), "\n".join([lines[row][column:], *lines[row + 1 :]])

    @property
    def _wrong_start(self) -> tuple[int, int]:
        return min(self.wrong_line, self.document.line_count) - 1, 0

    def render_line(self, y: int) -> Strip:
        strip, row = super().render_line(y), y + self.scroll_offset.y
        if not self.wrong_line or self.wrapped_document.location_to_offset(self._wrong_start).y != row:
            return strip
        palette = DARK if self.app.current_theme.dark else LIGHT
        style = Style(color=palette.background, bgcolor=palette.hues["red"], bold=True)
        margin = Strip([Segment(f"{self.wrong_line}✖ ".rjust(self.gutter_width), style)])
        return Strip.join([margin, strip.crop(self.gutter_width, strip.cell_length)])


class Edit(Page):
    HELP = "A built-in scenario is saved as a copy. While a scenario runs, saving it in any editor runs it again."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "run", "run", tooltip="Save, and run with the old curves kept"),
        Binding("ctrl+s", "save", "save", tooltip="Save"),
        Binding("f2", "save_as", "save as", show=False, tooltip="Save under a new name"),
        Binding("ctrl+g", "to_error", "error", tooltip="Go to the error"),
        Binding("ctrl+o", "own_editor", "$EDITOR", tooltip="Save, and open the file in $VISUAL or $EDITOR"),
        Binding("ctrl+l,f3", "reference", "language", key_display="^l", tooltip="Look up this place in the reference"),
        Binding("ctrl+n", "next_word", show=False, tooltip="Choose the next of the words below. tab takes it"),
        Binding("escape", "back", "back", priority=True, tooltip="Leave the editor"),
        Binding("f1", "app.help", "help"),
    ]

    def __init__(self, request: Request, draft: Draft, text: str | None = None) -> None:
        super().__init__()
        self.request, self.draft = request, draft
        self.source = Source(
            draft.text if text is None else text,
            language="toml",
            show_line_numbers=True,
            tab_behavior="indent",
            compact=True,
        )
        self._saved, self._error_at = TextArea(draft.text).text, (0, 0)
        self._timer: Timer | None = None
        self.completions, self._completer = Completions(self), Completer(draft.path)
        self._offer_timer: Timer | None = None
        self._offered_at: tuple[str, str] | None = None
        """The text on each side of the cursor when the words on show were offered."""
        self._outcome: Study | Exception | None = None
        """What the latest check found."""

    def compose(self) -> ComposeResult:
        yield Picture(lambda canvas: draw_heading(canvas, self.draft.path.name, self._state), "top", "")
        yield self.source
        yield self.completions
        yield Static("checking…", id="verdict", markup=False)
        yield SteadyFooter()

    def on_mount(self) -> None:
        for palette in (DARK, LIGHT):
            self.source.register_theme(_theme(palette))
        self.source.theme = self.palette.name
        self.app.theme_changed_signal.subscribe(self, lambda _: setattr(self.source, "theme", self.palette.name))
        self.set_interval(0.5, self._follow_disk)
        self.set_interval(0.5, self._show_verdict)  # an experiment may fail behind the editor
        self.check()
        self._offer()

    @property
    def unsaved(self) -> bool:
        return self.source.text != self._saved

    def discard_edits(self) -> None:
        self._saved = self.source.text

    def on_unmount(self) -> None:
        """Whatever closed the editor, edits that the user has not given up are kept."""
        if self.unsaved:
            self.workbench.parting_words.append(recover(self.draft, self.source.text))

    @property
    def _state(self) -> str:
        notes = {"● unsaved": self.unsaved, "saves as a copy": self.draft.needs_name}
        return " · ".join(note for note, holds in notes.items() if holds)

    def on_text_area_changed(self) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self.set_timer(PAUSE_BEFORE_CHECK, self.check)
        self.redraw()
        self.on_text_area_selection_changed()

    def on_text_area_selection_changed(self) -> None:
        if self._offer_timer:
            self._offer_timer.stop()
        self._offer_timer = self.set_timer(PAUSE_BEFORE_OFFER, self._offer)

    def _offer(self) -> None:
        """Has the words at the cursor found in the background, so that no key waits for them."""
        halves, self._completer.path = self.source.halves, self.draft.path
        job = partial(self._completer.offer, *halves)
        show = partial(self._offered, halves)
        self.in_background("offer", job, show, lambda error: show(Offer(about=explain(error))))

    def _offered(self, halves: tuple[str, str], offer: Offer) -> None:
        if halves == self.source.halves:
            is_begun = bool(offer.typed) or halves[0].endswith(".")
            self.completions.show(offer, choose=is_begun and self.source.is_typing)
            self._offered_at = halves
            self._suggest()

    def _suggest(self) -> None:
        if self._offered_at == self.source.halves and self.source.selection.is_empty:
            self.source.suggestion = self.completions.rest_of_word

    def action_next_word(self) -> None:
        self.completions.choose_next()
        self._suggest()

    def action_reference(self) -> None:
        from .reference import Reference  # here, since Markdown takes a while to import

        before, after = self.source.halves
        first_word = re.split(r"[^\w\[-]", after, maxsplit=1)[0]  # so that the start of a key counts as that key
        self.app.push_screen(Reference(link_for(place_after(before + first_word))))

    def check(self) -> None:
        request, text = self.request.of(str(self.draft.path)), self.source.text
        self.in_background("check", lambda: request.load(text), self._checked, self._checked)

    def _checked(self, outcome: Study | Exception) -> None:
        self._outcome = outcome
        if isinstance(outcome, Study):
            self._completer.study = outcome
        self._show_verdict()

    def _show_verdict(self) -> None:
        """Shows the error that the check found, or else that of a run which failed on this very text."""
        if self._outcome is None:
            return
        mistake: Mistake | None
        if isinstance(self._outcome, Exception):
            mistake = Mistake.of(explain(self._outcome), str(self.draft.path))
            words = f"✖ {mistake.message}"
        elif mistake := self.workbench.failed_runs().mistake_in(self.draft.path, self.source.text):
            words = f"✖ {mistake.message}"
        else:
            words = f"✓ No errors. {counted(len(self._outcome.cells), 'cell')}."
        verdict = self.query_one("#verdict", Static)
        if words != verdict.content:
            verdict.set_class(mistake is not None, "wrong").update(words)
            self._error_at = (mistake.line, mistake.column) if mistake else (0, 0)
            self.source.wrong_line = self._error_at[0]
            self.source.refresh()

    def _follow_disk(self) -> None:
        try:
            if not self.unsaved and self.draft.changed_outside:
                self.draft.read()
                self.source.load_text(self.draft.text)
                self._saved = self.source.text
        except (InputError, OSError) as error:
            self._checked(error)

    def action_to_error(self) -> None:
        if self._error_at[0]:
            self.source.move_cursor((self._error_at[0] - 1, max(self._error_at[1] - 1, 0)), center=True)

    def action_save(self, then: Callable[[], object] = lambda: None) -> None:
        if self.draft.needs_name:
            self.action_save_as(then)
            return
        try:
            if self.unsaved:
                self.draft.save(self.source.text)
        except (InputError, OSError) as error:
            self.action_save_as(then, explain(error))
        else:
            self._after_saving(then)

    def action_save_as(self, then: Callable[[], object] = lambda: None, why: str = "") -> None:
        def save(name: str) -> None:
            self.draft.save_as(user_path(name), self.source.text)
            self.request = evolve(self.request, scenario=str(self.draft.path))

        question = Ask("Save as", str(self.draft.free_name()), save, why)
        self.app.push_screen(question, lambda saved: self._after_saving(then) if saved else None)

    def _after_saving(self, then: Callable[[], object]) -> None:
        self._saved = self.source.text
        self.redraw()
        self.check()
        then()

    def action_run(self) -> None:
        if self.unsaved:
            self.action_save(self.action_run)
        else:
            self.workbench.rerun(self.request, self._not_run)

    def _not_run(self, error: Exception) -> None:
        """Goes to an error in this text. A notice would only cover the line that says the same."""
        if isinstance(self._outcome, Exception) and self._error_at[0]:
            self.action_to_error()
        else:
            self.complain(error)

    def action_own_editor(self) -> None:
        if self.unsaved or self.draft.needs_name:
            self.action_save(self.action_own_editor)
            return
        failure: Exception | None = None
        try:
            with self.app.suspend():
                try:  # the terminal is taken back only if nothing is raised here
                    external_editor.edit(self.draft.path)
                except InputError as error:
                    failure = error
        except SuspendNotSupported:
            failure = InputError("This terminal cannot be lent to an editor. Open the file in another one.")
        if failure:
            self.complain(failure)
        self._follow_disk()

    def action_back(self) -> None:
        if self.unsaved:
            self.app.push_screen(Confirm("Leave, and lose the edits?", self._leave))
        else:
            self._leave()

    def _leave(self) -> None:
        self.discard_edits()
        self.app.pop_screen()
