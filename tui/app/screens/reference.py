"""The language reference, over the editor."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Markdown, OptionList

from ..live.reference import LANGUAGE, Section, sections_of
from .dialogs import Dialog


class Reference(Dialog):
    """Shows one section at a time, since Textual would take seconds to lay out a whole page."""

    AUTO_FOCUS = "#section"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+l,f3", "dismiss(False)"),
        Binding("right", "turn(1)", priority=True),
        Binding("left", "turn(-1)", priority=True),
        Binding("backspace", "back"),
    ]

    def __init__(self, link: str) -> None:
        super().__init__()
        self._first_link, self._page = link, ""
        self._sections: list[Section] = []
        self._trail = [f"{LANGUAGE}#tables"]
        """The links that going back follows, from the last to the first."""
        self._contents = OptionList(id="contents", compact=True, markup=False)
        self._contents.can_focus = False

    def compose(self) -> ComposeResult:
        with Horizontal(id="manual") as frame:
            frame.border_subtitle = "↑ ↓ scroll · ← → section · backspace back · esc closes"
            yield self._contents
            yield VerticalScroll(Markdown(open_links=False), id="section")

    def on_mount(self) -> None:
        self._follow(self._first_link)

    def _follow(self, link: str) -> bool:
        """Shows the section that a link leads to, and returns whether the manual has its page."""
        page, _, anchor = link.partition("#")
        if not (sections := sections_of(page or self._page)):
            return False
        self._page, self._sections = page or self._page, sections
        self.query_one("#manual").border_title = sections[0].title
        self._contents.set_options(" " * max(section.level - 2, 0) + section.title for section in sections)
        self._contents.highlighted = next((at for at, section in enumerate(sections) if section.anchor == anchor), 0)
        return True

    @property
    def section(self) -> Section:
        return self._sections[self._contents.highlighted or 0]

    async def on_option_list_option_highlighted(self) -> None:
        await self.query_one(Markdown).update(self.section.markdown)
        self.query_one("#section").scroll_home(animate=False)

    def on_markdown_link_clicked(self, event: Markdown.LinkClicked) -> None:
        here = f"{self._page}#{self.section.anchor}"
        if self._follow(event.href):
            self._trail.append(here)
        else:
            self.notify(f"{event.href} is outside the manual.", markup=False)

    def action_turn(self, by: int) -> None:
        self._contents.highlighted = max(0, min((self._contents.highlighted or 0) + by, len(self._sections) - 1))

    def action_back(self) -> None:
        self._follow(self._trail.pop() if len(self._trail) > 1 else self._trail[0])
