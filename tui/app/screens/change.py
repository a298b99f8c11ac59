"""The form: parameters, the learner, and goal, sound and belief."""

from collections.abc import Sequence
from typing import ClassVar

from attrs import evolve
from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.events import DescendantFocus
from textual.widget import Widget
from textual.widgets import Checkbox, Input, Label, OptionList, Select, Static

from coordtui.engine import InputError

from ..drawing.world import draw_heading
from ..footer import SteadyFooter
from ..live.editing import Draft
from ..live.form import ONLY, SWEEP, Form, FormField
from ..live.request import Request, explain
from ..live.session import Session
from ..picture import Picture
from .edit import Edit
from .page import Page

OF_PHASE = "◆"
"""Marks a field whose change is for the phase on screen alone."""


class Switch(Checkbox):
    """It says whether it is on by its shape as well as its colour."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "screen.run", show=False)]

    def render(self) -> Content:
        return Content(f"{'[x]' if self.value else '[ ]'} {self.label.plain}")


class Value(Input):
    """Shows the start of a long value whenever it is not being typed in."""

    def on_blur(self) -> None:
        self.cursor_position = 0


class FieldRow(Horizontal):
    def __init__(self, field: FormField, of_phase: bool) -> None:
        self.field, label = field, Content(f"{OF_PHASE} {field.label}" if of_phase else field.label)
        self.input: Input | Select[str]
        if field.choices:
            self.input = _select(field.choices, field.text)
        else:
            self.input = Value(field.text, field.hint, compact=True, select_on_focus=True, disabled=field.on is False)
        self.input.display = not field.is_switch
        self.switch = None if field.on is None else Switch(label, field.on, compact=True)
        super().__init__(self.switch or Label(label), self.input, classes="row")

    @property
    def text(self) -> str:
        return str(self.input.value)


class Choice(Select[str]):
    """A list that opens with enter or space. While it is closed, the arrows go on to the next field."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]


def _select(choices: Sequence[str], chosen: str) -> Select[str]:
    options = [(Text(choice), choice) for choice in choices]  # typing finds a Text, but not a Content
    return Choice(options, value=chosen, allow_blank=False, compact=True)


def _panel(title: str, *rows: Widget, id: str | None = None) -> Vertical:
    panel = Vertical(*rows, classes="panel", id=id)
    panel.border_title = Content(title)
    return panel


class Fields(VerticalScroll, can_focus=False, inherit_bindings=False):
    """Scrolls with the focus. It leaves the arrows to the screen, where they go from field to field."""


class Change(Page):
    HELP = "Tab, ↑ and ↓ go from field to field. Space flips a switch or opens a list. A value may be an expression."
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+r", "run", "run again", key_display="enter", tooltip="Run with the old curves kept"),
        Binding("ctrl+s", "write", "put in file", tooltip="Open the editor with these settings written in"),
        Binding("ctrl+z", "reset", "as in file", tooltip="Drop every change, and run what the file says"),
        Binding("escape", "app.pop_screen", "back", tooltip="Leave everything as it is"),
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
        Binding("f1", "app.help", "help"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.form = form = Form(session.request, session.study, session.player.cell)
        self.learner = _select(form.learners, form.learner)
        self.only = Switch(Content(f"only {form.cell.condition}"), len(form.request.conditions) == 1, compact=True)
        self.only_phase = Switch(Content(f"change only {form.cell.phase}, as {OF_PHASE} does"), compact=True)
        self.sweep = Input(form.sweep, "KEY=A,B,C", compact=True)
        self._shown = form.learner

    def compose(self) -> ComposeResult:
        form = self.form
        note = " · ".join(filter(None, [form.study.title, form.cell.phase]))
        yield Picture(lambda canvas: draw_heading(canvas, "Change", note), "top", "")
        with Fields():
            with Container(id="columns"):
                with Vertical():
                    if parameters := form.parameters():
                        yield _panel("parameters", *self._rows(parameters), id="parameters")
                    sweep = Horizontal(Label("sweep"), self.sweep, classes="row")
                    only = [self.only] if len(form.conditions) > 1 else []
                    only += [self.only_phase] if form.cell.phase else []
                    yield _panel("experiment", *self._rows(form.experiment()), sweep, *only)
                use = Horizontal(Label("use"), self.learner, classes="row")
                if form.has_learner:
                    yield _panel("learner", use, *self._rows(form.settings(form.learner)), id="learner")
            for agent in (name for name, agent in form.cell.scenario.agents.items() if agent.parts):
                yield _panel(f"{agent} also observes", *self._rows(form.additions(agent)))
        yield Static(id="meaning", markup=False)
        yield Static(id="verdict", markup=False)
        yield SteadyFooter()

    def on_mount(self) -> None:
        for options in self.learner.query(OptionList):
            self.watch(options, "highlighted", self._follow_list, init=False)

    def _follow_list(self) -> None:
        if self.learner.expanded:
            self._explain_learner()

    def _rows(self, fields: list[FormField]) -> list[FieldRow]:
        return [FieldRow(field, self.form.is_of_phase(field.key)) for field in fields]

    @property
    def asked(self) -> Request:
        fields = {row.field: (row.text, row.switch.value if row.switch else None) for row in self.query(FieldRow)}
        learner = str(self.learner.value) if self.form.has_learner else self.form.learner
        return self.form.filled(fields, learner, self.only.value, self.sweep.value, self.only_phase.value)

    def tell(self, news: str | Exception) -> None:
        verdict = self.query_one("#verdict", Static).set_class(isinstance(news, Exception), "wrong")
        verdict.update(f"✖ {explain(news)}" if isinstance(news, Exception) else f"$ {news}")

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        """Says what the field with the focus means, after the key that `--set` knows it by."""
        field = next((each.field for each in event.widget.ancestors if isinstance(each, FieldRow)), None)
        if field:
            self._explain(field.key, field.meaning)
        elif self.learner in event.widget.ancestors_with_self:
            self._explain_learner()
        else:
            self._explain(*{self.sweep: ("sweep", SWEEP), self.only: ("only", ONLY)}.get(event.widget, ("", "")))

    def _explain(self, key: str, meaning: str) -> None:
        self.query_one("#meaning", Static).update(Text.assemble((f"{key}  ", "bold"), meaning) if meaning else "")

    def _explain_learner(self) -> None:
        """Says what the learner does that is chosen, or under the cursor while the list is open."""
        at = self.learner.query_one(OptionList).highlighted
        name = self.form.learners[at] if self.learner.expanded and at is not None else str(self.learner.value)
        self._explain(name, self.form.about_learner(name))

    @on(Input.Changed)
    def show_command(self) -> None:
        try:
            self.tell(self.asked.command)
        except InputError as error:
            self.tell(error)

    def on_checkbox_changed(self, event: Checkbox.Changed) -> None:
        if isinstance(row := event.checkbox.parent, FieldRow) and not row.field.is_switch:
            row.input.disabled = not event.value
            self.only.value = True  # conditions mostly differ in just these, and would all become the same
        self.show_command()

    async def on_select_changed(self) -> None:
        if self.form.has_learner and (learner := str(self.learner.value)) != self._shown:
            try:
                rows = self._rows(self.form.settings(learner))
            except InputError as error:
                self.tell(error)
                return
            if self.form.conditions_choose_learners:
                self.only.value = True  # or they would all become the same
            self._shown, panel = learner, self.query_one("#learner")
            entered = {row.field.key: row.text for row in panel.query(FieldRow)}
            switched = {row.field.key: row.switch.value for row in panel.query(FieldRow) if row.switch}
            await panel.query(FieldRow).remove()
            await panel.mount_all(rows)
            for row in rows:
                row.input.value = entered.get(row.field.key, row.field.text)
                if row.switch:
                    row.switch.value = switched.get(row.field.key, row.switch.value)
        self.show_command()

    @on(Input.Submitted)
    def action_run(self) -> None:
        try:
            self.workbench.rerun(self.asked, self.tell)
        except InputError as error:
            self.tell(error)

    def action_reset(self) -> None:
        self.workbench.rerun(self.form.request.of(self.form.request.scenario), self.tell)

    def action_write(self) -> None:
        from ..live.rewriting import with_settings  # it brings in tomlkit, which the app starts faster without

        try:
            request = self.asked
            draft = Draft(request.path)
            text = with_settings(draft, request)
        except (InputError, OSError, ValueError) as error:
            self.tell(error)
        else:
            self.app.switch_screen(Edit(evolve(request, settings={}), draft, text))
