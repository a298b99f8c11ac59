"""The run on screen. It is computed apart from the experiment, so it can be slowed, paused and wound back.

Its draws depend only on its number, so it is the very run that the experiment records under that number.
"""

from time import perf_counter

from attrs import frozen

from coordtui.engine.codegen.program import program_of
from coordtui.engine.replaying import reached
from coordtui.engine.running.run import Run

from .experiment import Progress
from .history import History
from .request import explain

TAIL = 40
"""At speed, up to this many steps before each frame are taken one by one, for the trail and the shares."""
LONGEST_SHOWN = 48
HOLD = 6
"""A time-lapse rests for this many frames on the end of a trial."""
LAPSES = 24


@frozen
class Speed:
    label: str
    ticks: float
    """In a second."""
    lapse: bool = False
    """Whether trials are skipped between those that are shown."""


SPEEDS = (
    Speed("1 step/s", 1),
    Speed("4 steps/s", 4),
    Speed("15 steps/s", 15),
    Speed("time-lapse", 15, lapse=True),
    Speed("200 steps/s", 200),
    Speed("5,000 steps/s", 5000),
    Speed("flat out", 1e12),
)


class Player:
    def __init__(self, progress: Progress, leading: bool = True) -> None:
        self.leading = leading
        """Whether it decides when a time-lapse skips. The second of a pair follows the first."""
        self.progress, self.cell = progress, progress.cell
        self.program = program_of(self.cell)
        self.run, self.history = Run(self.program), History(self.program)
        self.error = ""
        self.target: int | None = None
        """The trial that it is winding on to."""
        self.skipped_to: int | None = None
        """The trial of its latest skip, until the other of a pair has been told."""
        self.plainly = False
        """Whether the last step before a frame runs as plain Python, where it can be looked into."""
        self._owed, self._shown, self._held = 0.0, 0, 0

    def seek(self, number: int, trial: int, forget: bool = True) -> None:
        trial = min(trial, self.run.experiment.trials - 1)
        if number != self.run.number or trial <= self.run.w.trial or self.error:
            self.run.restart(number)
        if forget:
            self.history.forget()
        self.target, self.error = trial, ""

    def step(self) -> None:
        self.play(Speed("one step", 1), 1.0, budget=0.02)

    def play(self, speed: Speed, seconds: float, budget: float) -> None:
        """Goes on by `seconds` at a speed, but computes for no more than about `budget` seconds."""
        if self.error:
            return
        try:
            deadline = perf_counter() + budget
            if self.target is None:
                ticks, self._owed = divmod(self._owed + speed.ticks * seconds, 1)
                if ticks:
                    self._go(int(ticks), speed, deadline)
            if self.target is not None:
                self._wind(self.target, deadline)
        except (Exception, SystemExit) as error:  # a plugin may raise anything
            self.error = explain(error)

    def _go(self, ticks: int, speed: Speed, deadline: float) -> None:
        run = self.run
        if run.finished and (self.leading or not speed.lapse):
            self.seek((run.number + 1) % self.progress.runs, 0, forget=False)
            self.skipped_to = 0
            return
        if speed.lapse and self.progress.kernel and self._seen_enough():
            self._held += 1
            if self._held > HOLD and self.leading:
                self.target = self.skipped_to = self._next_lapse()
            return
        singly = min(ticks, TAIL if self.history.scene is None or self.history.scene.trailing else 4)
        self._rush(ticks - singly, run.experiment.trials - 1, deadline)
        for left in reversed(range(singly)):
            late = perf_counter() > deadline + 0.002
            self._tick(plainly=self.plainly and (late or not left))
            if late or run.finished:
                break

    def _seen_enough(self) -> bool:
        w = self.run.w
        more = w.trial + 1 < self.run.experiment.trials
        return more and (self._shown >= LONGEST_SHOWN or (w.over and self._shown >= LONGEST_SHOWN // 6))

    def _next_lapse(self) -> int:
        """A reported trial, since those are what the curves show; but one that learns, if updates are looked into."""
        experiment = self.run.experiment
        trial, every = self.run.w.trial + max(1, experiment.trials // LAPSES), experiment.evaluate_every or 1
        return int(min(trial + -(trial + (not self.plainly)) % every, experiment.trials - 1))

    def _wind(self, target: int, deadline: float) -> None:
        self._rush(10**15, target, deadline)
        if reached(self.run, target):
            self.target, self._shown, self._held = None, 0, 0
            self._tick(plainly=False)

    def _rush(self, ticks: int, trials: int, deadline: float) -> None:
        """Unwatched, in slices that are sized to end at the deadline."""
        self.run.kernel, size = self.progress.kernel, 1
        while ticks > 0 and not reached(self.run, trials):
            began, size = perf_counter(), min(size, ticks)
            self.run.advance(size, trials)
            now, ticks = perf_counter(), ticks - size
            if now >= deadline:
                return
            size = max(1, int(size * min(16, (deadline - now) / max(now - began, 1e-7))))

    def _tick(self, plainly: bool) -> None:
        run = self.run
        run.kernel = None if plainly else self.progress.kernel
        if run.w.over and run.w.step == 0 and not self.cell.scenario.states:
            run.advance(1)  # in a repeated game, the start of a trial has nothing to show
        self.history.watch(run, lambda: run.advance(1))
        self._shown += 1
