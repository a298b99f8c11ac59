"""The untrained run beside the trained one."""

from functools import partial
from textwrap import wrap
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal

from coordtui.engine import Cell
from coordtui.engine.running import counted

from ..drawing.canvas import Canvas, number
from ..drawing.moment import draw_moment, step_name
from ..drawing.world import draw_heading
from ..footer import SteadyFooter
from ..live.contrast import Contrast
from ..live.experiment import Progress
from ..live.phases import same_run
from ..live.session import Session
from ..picture import Picture
from .page import Page
from .playing import FRAMES_A_SECOND

SPEEDS = (1, 4, 15)
"""In steps a second."""
TRAINING_SECONDS = 0.03
"""How much of each frame goes into training."""


class BeforeAndAfter(Page):
    HELP = "The same run before its first trial and after its last. Both play the same trials, greedily."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "pause", "pause", key_display="spc", tooltip="Pause or go on"),
        Binding("n", "step", "step", tooltip="Take one step"),
        Binding("plus,equals_sign", "shift(1)", "speed", key_display="+/-", tooltip="Faster"),
        Binding("minus", "shift(-1)", "slower", show=False, tooltip="Slower"),
        Binding("c", "cell(1)", "cell", tooltip="Show the next condition, or cell of the sweep"),
        Binding("C", "cell(-1)", "previous cell", show=False, tooltip="Show the one before"),
        Binding("escape,u", "app.pop_screen", "back", key_display="esc", tooltip="Back to the curves"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.paused, self.speed_index = session, False, 1
        self.contrast = self._contrast_of(session.player.cell)

    def _contrast_of(self, cell: Cell) -> Contrast:
        cells, player = self.session.experiment.cells, self.session.player
        first = cells.get(cell.line[0]) or Progress(cell.line[0])
        number = min(same_run(player.run.number, player.cell, cell), cells[cell].runs - 1)
        return Contrast(cells[cell], first, number)

    def compose(self) -> ComposeResult:
        yield Picture(self._draw_heading, "top", "")
        with Horizontal():
            for side in range(2):
                yield Picture(partial(self._draw_side, side), f"world{side}", "framed world")
        yield SteadyFooter()

    def on_mount(self) -> None:
        self.set_interval(1 / FRAMES_A_SECOND, self.frame)

    def on_unmount(self) -> None:
        self.contrast.trainer.leave()

    def on_picture_failed(self, message: Picture.Failed) -> None:
        self.contrast.error = message.reason

    def frame(self) -> None:
        if not self.is_active:
            return
        if not (self.contrast.sides or self.contrast.error):
            self.contrast.train(TRAINING_SECONDS)
        elif not (self.paused or self.contrast.error):
            self.contrast.play(SPEEDS[self.speed_index] / FRAMES_A_SECOND)
        self.redraw()

    def _draw_heading(self, canvas: Canvas) -> None:
        pace = "paused" if self.paused else f"{SPEEDS[self.speed_index]} steps/s"
        cell = self.session.title_of(self.contrast.trainer.cell)
        draw_heading(canvas, self.session.study.title, f"{cell} · run {self.contrast.number} · greedy · {pace}")

    def _draw_side(self, index: int, canvas: Canvas) -> None:
        contrast, trainer = self.contrast, self.contrast.trainer
        title, caption = "trained" if index else "untrained", ""
        if contrast.error:
            for y, line in enumerate(wrap(contrast.error, max(canvas.width, 1)) if index else ()):
                canvas.put(0, y, line, canvas.palette.hues["red"])
        elif not contrast.sides:
            share = trainer.run.trials_over / trainer.progress.trials
            canvas.say((trainer.waiting or f"training: {min(share, 1):.0%}") if index else "")
        else:
            side = contrast.sides[index]
            after = contrast.shows_end(side)
            draw_moment(canvas, side.history, side.run, after=after)
            if index:
                title = f"after {counted(side.trained_for, 'trial')}"
            if side.mean_return is not None and any(side.returns):
                title += f" · return {number(side.mean_return)}"
            caption = f"test {contrast.trial} · {step_name(side.history, side.run, after)}"
        self.entitle(f"world{index}", title, caption)

    def action_pause(self) -> None:
        self.paused = not self.paused

    def action_step(self) -> None:
        self.paused = True
        if self.contrast.sides:
            self.contrast.step()
        self.redraw()

    def action_shift(self, by: int) -> None:
        self.speed_index, self.paused = max(0, min(self.speed_index + by, len(SPEEDS) - 1)), False

    def action_cell(self, by: int) -> None:
        self.contrast.trainer.leave()
        self.contrast = self._contrast_of(self.session.following(self.contrast.trainer.cell, by))
        self.redraw()
