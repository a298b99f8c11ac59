"""The line of keys at the foot of each screen."""

from textual.widgets import Footer


class SteadyFooter(Footer):
    """A footer that is rebuilt only when its keys change. Textual's is rebuilt whenever the focus or a cursor moves."""

    def __init__(self) -> None:
        super().__init__(compact=True)
        self._shown: object = None

    async def recompose(self) -> None:
        if not self.is_attached:  # its screen has closed meanwhile
            return
        shown = [
            (active.binding, active.enabled)
            for key, active in self.screen.active_bindings.items()
            if active.binding.show or key == self.app.COMMAND_PALETTE_BINDING
        ]
        if shown != self._shown:
            self._shown = shown
            await super().recompose()
