"""What the screens that show a moving run share: the clock, and the keys that drive it."""

from time import perf_counter
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Static

from ..live.session import Session
from ..picture import Picture
from .page import Page

FRAMES_A_SECOND = 17
SLOW_EVERY = 8
"""Curves and counters are redrawn once in this many frames."""


class Playing(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "pause", "pause", tooltip="Pause or go on. The experiment carries on meanwhile"),
        Binding("n", "step", "step", tooltip="Take one step"),
        Binding("plus,equals_sign", "shift(1)", "speed", key_display="+/-", tooltip="Faster, up to flat out"),
        Binding("minus", "shift(-1)", "slower", show=False, tooltip="Slower, down to one step a second"),
        Binding("full_stop", "trial(1)", "next trial", show=False, tooltip="Skip to the next trial"),
        Binding("comma", "trial(-1)", "previous trial", show=False, tooltip="Go back one trial"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.frames, self.fault = session, 0, ""
        self._clock, self._complaint = perf_counter(), ""

    def on_mount(self) -> None:
        self.set_interval(1 / FRAMES_A_SECOND, self.frame)

    def frame(self) -> None:
        seconds, self._clock = min(perf_counter() - self._clock, 0.1), perf_counter()
        if self.is_active:
            moving = not self.session.paused or any(player.target is not None for player in self.session.players)
            self.session.tick(seconds)
            self.frames += 1
            if (slow := self.frames % SLOW_EVERY == 1) or moving:
                self.redraw(everything=slow)

    def redraw(self, everything: bool = True) -> None:
        for picture in self.query(Picture):
            if everything or not picture.has_class("slow"):
                picture.redraw()
        if (complaint := self.session.error or self.fault) != self._complaint:
            self._complaint, banner = complaint, self.query_one("#error", Static)
            banner.update(f"✖ {complaint}")
            banner.display = bool(complaint)
        while self.session.experiment.notices:
            self.notify(self.session.experiment.notices.pop(), severity="warning", markup=False, timeout=15)

    def on_picture_failed(self, message: Picture.Failed) -> None:
        self.fault = message.reason

    def action_pause(self) -> None:
        self.session.paused = not self.session.paused
        self.redraw()

    def action_step(self) -> None:
        self.session.step()
        self.redraw()

    def action_shift(self, by: int) -> None:
        self.session.shift(by)
        self.redraw()

    def action_trial(self, by: int) -> None:
        player = self.session.player
        self.session.seek(player.run.number, max((player.target or player.run.w.trial) + by, 0))
