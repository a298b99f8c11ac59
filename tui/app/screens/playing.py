"""What the screens that show a moving run share: the clock, and the keys that drive it."""

from time import perf_counter
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Static

from ..live.actions import MemberId
from ..live.findings import Findings
from ..live.request import explain
from ..live.session import Session
from ..picture import Picture
from .about import About
from .dialogs import GoTo
from .page import Page
from .play import Play

FRAMES_A_SECOND = 18
SLOW_SECONDS = 0.7
"""Between two drawings of curves and counters."""
BRISK_EVERY = 4
"""When steps go by too fast to follow, small print is redrawn once in this many frames."""


class Playing(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(
            "space", "pause", "pause", key_display="spc", tooltip="Pause or go on. The experiment carries on meanwhile"
        ),
        Binding("a", "about", "about", show=False, tooltip="Say what the task is, and what each name means"),
        Binding("n", "step", "step", show=False, tooltip="Take one step. After a run's last, start the next run"),
        Binding("plus,equals_sign", "shift(1)", "speed", key_display="+/-", tooltip="Faster, up to flat out"),
        Binding("minus", "shift(-1)", "slower", show=False, tooltip="Slower, down to one step a second"),
        Binding("full_stop", "trial(1)", "next trial", show=False, tooltip="Skip to the next trial"),
        Binding("comma", "trial(-1)", "previous trial", show=False, tooltip="Go back one trial"),
        Binding("g", "go_to", "go to", show=False, tooltip="Replay any trial of any run, or the worst or the best"),
        Binding("right_square_bracket", "phase(1)", "phase", tooltip="Watch the next phase of the same run"),
        Binding("left_square_bracket", "phase(-1)", "previous phase", show=False, tooltip="Watch the one before"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.frames, self.fault = session, 0, ""
        self._clock, self._slow_clock, self._complaint = perf_counter(), 0.0, ""

    def on_mount(self) -> None:
        self.set_interval(1 / FRAMES_A_SECOND, self.frame)

    def frame(self) -> None:
        seconds, self._clock = min(perf_counter() - self._clock, 0.1), perf_counter()
        if self.is_active:
            moving = not self.session.paused or any(player.target is not None for player in self.session.players)
            player = self.session.player
            self.session.tick(seconds)
            self.frames += 1
            if slow := self._clock - self._slow_clock > SLOW_SECONDS or player is not self.session.player:
                self._slow_clock = self._clock
            if slow or moving:
                self.redraw(everything=slow)
            if slow and self.session.files.changed():
                self.workbench.rerun(self.session.request, self._not_reloaded)

    def _not_reloaded(self, error: Exception) -> None:
        self.fault = f"The file has changed, but: {explain(error)}"

    def redraw(self, everything: bool = True) -> None:
        blurred = self.session.speed.ticks > FRAMES_A_SECOND and self.frames % BRISK_EVERY
        for picture in self.pictures:
            if everything or not (picture.has_class("slow") or (blurred and picture.has_class("brisk"))):
                picture.redraw()
        if (complaint := self.session.error or self.fault) != self._complaint:
            self._complaint, banner = complaint, self.query_one("#error", Static)
            banner.update(f"✖ {complaint}")
            banner.display = bool(complaint)
        while self.session.experiment.notices:
            self.notify(self.session.experiment.notices.pop(), severity="warning", markup=False, timeout=15)

    def on_picture_failed(self, message: Picture.Failed) -> None:
        self.fault = message.reason

    def action_about(self) -> None:
        self.app.push_screen(About(Findings.of(self.session), self.session.player.cell, self.palette))

    def play_as(self, member: MemberId) -> None:
        player = self.session.player
        if not player.cell.scenario.agents[member.agent].parts:
            self.notify("This agent has no actions to play.")
        elif player.waiting:
            self.notify(f"This cannot be played yet ({player.waiting}).", markup=False)
        else:
            self.app.push_screen(Play(player, member))

    def action_go_to(self) -> None:
        self.app.push_screen(GoTo(self.session))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "phase" or self.session.player.cell.phase is not None

    def action_phase(self, by: int) -> None:
        self.session.choose(self.session.other_phase(self.session.player.cell, by))
        self.fault = ""
        self.redraw()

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
        self.session.seek(player.run.number, max((player.target or player.run.trial) + by, 0))
