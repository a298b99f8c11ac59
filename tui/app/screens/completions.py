"""The lines under the editor, which list the words that could be typed and say what the chosen one means."""

from rich.text import Text
from textual.widget import Widget

from coordtui.tui.authoring.completion.completer import Offer

from .page import Page

_KEYS = "  tab takes · ^n next"


class Completions(Widget):
    """It has a place of its own and never the focus, so it hides no text and takes no key."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page, self._offer = page, Offer()
        self._chosen: int | None = None

    def show(self, offer: Offer, choose: bool) -> None:
        """Lists an offer's words, and if told to, chooses the first."""
        self._offer, self._chosen = offer, 0 if choose and offer.words else None
        self.refresh()

    def choose_next(self) -> None:
        if self._offer.words:
            self._chosen = 0 if self._chosen is None else (self._chosen + 1) % len(self._offer.words)
            self.refresh()

    @property
    def rest_of_word(self) -> str:
        """What remains to be typed of the chosen word."""
        return "" if self._chosen is None else list(self._offer.words)[self._chosen][len(self._offer.typed) :]

    def render(self) -> Text:
        words, palette = list(self._offer.words), self._page.palette
        if not words:
            return Text(self._offer.about, palette.dim)
        hint = _KEYS if self.rest_of_word else "  ^n chooses"
        room, first = self.size.width - len(hint), 0
        while first < (self._chosen or 0) and len("  ".join(words[first : (self._chosen or 0) + 1])) + 3 > room:
            first += 1
        line = Text()
        for at, word in enumerate(words[first : first + room], first):
            line.append(word, f"bold {palette.accent} underline" if at == self._chosen else palette.text).append("  ")
        line.rstrip()
        line.truncate(room, overflow="ellipsis", pad=True)
        meaning = self._offer.about if self._chosen is None else self._offer.words[words[self._chosen]]
        return Text.assemble(line, (hint, palette.dim), "\n", (meaning, palette.dim))
