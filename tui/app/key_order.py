"""Deals with keys in the order in which they were typed, however quickly they come.

Textual types a letter as soon as it reaches a field, but runs a key's binding only once the key has passed up to the
app, or at once if the binding has priority. In a burst, `ctrl+u` would erase the letters after it, `tab` would leave
them in the field before, and `enter` would overtake a search.
"""

from collections import deque

from textual import events
from textual.app import App
from textual.dom import DOMNode


class KeysInOrder(App[None]):
    """An app that holds each key back until the one before has had its effect."""

    def __init__(self) -> None:
        super().__init__()
        self._typed: deque[events.Key | events.Paste] = deque()
        """The first is being dealt with, and the others wait."""

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        self._typed.append(event)
        if len(self._typed) == 1:
            await self._deal_with_first()

    async def _deal_with_first(self) -> None:
        route = (self.focused or self.screen).ancestors_with_self
        await super().on_event(self._typed[0])
        self._follow(route)

    def _follow(self, route: list[DOMNode]) -> None:
        """Goes through the queue of each node behind the key, and behind any message that the key has caused."""
        if not route:
            self.call_later(self._go_to_next)
        elif not route[0].call_later(self._follow, route[1:]):  # the key has closed this node
            self._follow(route[1:])

    async def _go_to_next(self) -> None:
        self._typed.popleft()
        if self._typed:
            await self._deal_with_first()
