"""The dialog that starts a new scenario from a template."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Label, OptionList, Static

from coordtui.tui.authoring.scaffolds import TEMPLATES, about_template, new_scenario

from ..live.editing import free_path
from .dialogs import Dialog


class New(Dialog):
    """The arrows choose the template while the name is typed. The path of the file goes to `written`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("down", "move(1)"), Binding("up", "move(-1)")]

    def __init__(self, written: Callable[[Path], object]) -> None:
        super().__init__()
        self._written, self._suggested = written, ""
        self._templates = OptionList(*(f" {kind}" for kind in TEMPLATES.values()), compact=True, markup=False)
        self._templates.can_focus = False
        self._file = Input(compact=True)

    def compose(self) -> ComposeResult:
        name = Horizontal(Label("File"), self._file, classes="row")
        about, note = Static(id="template", markup=False), Static(id="note", markup=False)
        hint = "↑ ↓ choose · enter writes and edits it · esc cancels"
        yield self.box("New scenario", hint, self._templates, about, name, note)

    @property
    def _template(self) -> str:
        return list(TEMPLATES)[self._templates.highlighted or 0]

    def action_move(self, by: int) -> None:
        self._templates.highlighted = ((self._templates.highlighted or 0) + by) % len(TEMPLATES)

    def on_option_list_option_highlighted(self) -> None:
        """Describes the template, and suggests a name unless the user has typed one."""
        self.query_one("#template", Static).update(about_template(self._template))
        if self._file.value == self._suggested:
            self._file.value = self._suggested = str(free_path(Path(), f"my-{self._template}", ".toml"))
            self._file.select_all()

    def on_input_submitted(self) -> None:
        paths: list[Path] = []
        self.attempt(lambda: paths.append(new_scenario(self._file.value.strip(), template=self._template)))
        if paths:  # only now that the dialog has gone can another screen take its place
            self._written(paths[0])
