"""Small questions and notices that stand over a screen."""

from collections.abc import Callable
from typing import ClassVar

from rich.table import Column, Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Button, Input, Label, OptionList, Static

from coordtui.engine import InputError

from ..live.request import explain
from ..live.session import Session


class Dialog(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss(False)"), Binding("q", "app.quit")]

    def box(self, title: str, hint: str, *inside: Widget) -> VerticalScroll:
        box = VerticalScroll(*inside, id="box", can_focus=not any(isinstance(w, Input | Horizontal) for w in inside))
        box.border_title, box.border_subtitle = Content(title), Content(hint)
        return box

    def attempt(self, act: Callable[[], object]) -> None:
        """It stays open for as long as the answer is refused."""
        try:
            act()
        except (InputError, OSError, ValueError) as error:
            self.query_one("#note", Static).add_class("wrong").update(f"✖ {explain(error)}")
        else:
            self.dismiss(True)


class Ask(Dialog):
    def __init__(self, question: str, suggestion: str, act: Callable[[str], object], note: str = "") -> None:
        super().__init__()
        self._question, self._suggestion, self._act, self._note = question, suggestion, act, note

    def compose(self) -> ComposeResult:
        answer, note = Input(self._suggestion, compact=True), Static(self._note, id="note", markup=False)
        yield self.box(self._question, "enter agrees · esc cancels", answer, note)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            self.attempt(lambda: self._act(event.value.strip()))


class Choose(Dialog):
    """Offers some options, each by its key and its line of text. The key that is chosen goes to `act`."""

    AUTO_FOCUS = "OptionList"

    def __init__(self, question: str, options: dict[str, str], act: Callable[[str], object]) -> None:
        super().__init__()
        self._question, self._options, self._act = question, options, act

    def compose(self) -> ComposeResult:
        options = OptionList(*self._options.values(), compact=True, markup=False)
        yield self.box(self._question, "↑ ↓ choose · enter agrees · esc cancels", options)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(True)
        self._act(list(self._options)[event.option_index])


class Confirm(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "agree"), Binding("n,q", "dismiss(False)")]

    def __init__(self, question: str, act: Callable[[], object], heading: str = "Unsaved edits") -> None:
        super().__init__()
        self._question, self._act, self._heading = question, act, heading

    def compose(self) -> ComposeResult:
        no = Button("No", compact=True, action="screen.dismiss(False)")
        buttons = Horizontal(no, Button("Yes", compact=True, action="screen.agree"), classes="buttons")
        yield self.box(self._heading, "y or n", Label(self._question, markup=False), buttons)

    def action_agree(self) -> None:
        self.dismiss(True)
        self._act()


class Command(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("c,enter", "copy")]

    def __init__(self, commands: dict[str, str]) -> None:
        super().__init__()
        self.commands = commands

    def compose(self) -> ComposeResult:
        lines = [(Label(what, classes="dim"), Static(command, markup=False)) for what, command in self.commands.items()]
        yield self.box("To repeat this", "c copies · esc closes", *(widget for pair in lines for widget in pair))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(next(iter(self.commands.values())))
        self.notify("Sent to the terminal's clipboard.")
        self.dismiss(True)


class Help(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark,f1", "dismiss(False)")]

    def __init__(self, title: str, about: str, keys: list[tuple[str, str]]) -> None:
        super().__init__()
        self._heading, self._about, self._keys = title, about, keys

    def compose(self) -> ComposeResult:
        key = Column(style=f"bold {self.app.current_theme.primary}", justify="right", no_wrap=True)
        table = Table.grid(key, Column(), padding=(0, 2))
        for row in self._keys:
            table.add_row(*map(Text, row))
        yield self.box(self._heading, "↑ ↓ scroll · esc closes", Label(self._about, classes="dim"), Static(table))


class GoTo(Dialog):
    """Any trial of any run."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, run = session, session.player.run
        self.run_number = Input(str(run.number), type="integer", compact=True)
        self.trial = Input(str(max(run.trial, 0)), type="integer", compact=True)

    def compose(self) -> ComposeResult:
        experiment, metric = self.session.player.cell.scenario.experiment, self.session.chosen
        buttons = (
            Button(label, compact=True, action=f"screen.extreme({label == 'highest'})")
            for label in ("lowest", "highest")
        )
        yield self.box(
            "Go to",
            "enter replays · esc cancels",
            Horizontal(Label(f"run, 0 to {experiment.runs - 1:,}"), self.run_number, classes="row"),
            Horizontal(Label(f"trial, 0 to {experiment.trials - 1:,}"), self.trial, classes="row"),
            Label(Content(f"\nOr, among the final trials of all runs, {metric} at its:"), classes="dim"),
            Horizontal(*buttons, classes="buttons"),
            Static(id="note", markup=False),
        )

    def on_input_submitted(self) -> None:
        numbers = (box.value if box.value.lstrip("+").isdigit() else "-1" for box in (self.run_number, self.trial))
        self.attempt(lambda: self.session.replay(*map(int, numbers)))

    def action_extreme(self, highest: bool) -> None:
        self.attempt(lambda: self.session.replay(*self.session.extreme(highest)))
