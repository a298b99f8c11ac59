"""The run on screen. It is computed apart from the experiment, so it can be slowed, paused and wound back.

Its draws depend only on its number, so it is the very run that the experiment records under that number.
"""

from collections.abc import Sequence
from math import inf
from time import perf_counter, thread_time

from attrs import frozen

from coordtui.engine import Cell, ResolvedScenario, Run
from coordtui.engine.running import Checkpoint, Stopped

from .experiment import Progress
from .history import History
from .inheritance import Inheritance
from .request import explain
from .steps import advance

TAIL = 40
"""At speed, up to this many steps before each frame are taken one by one, for the trail and the shares."""
LONGEST_SHOWN = 48
"""A time-lapse shows at most this many steps before it skips."""
HOLD = 6
"""A time-lapse rests for this many frames on the end of a trial."""
LAPSES = 24
"""How often a time-lapse skips in one run."""
GLIDES = 300
"""In how many frames a time-lapse shows a population's run, if each trial is one step."""
ENDING_SECONDS = 1.5
"""How long the end of a run stays on screen, if `until` ended it or it is a phase's."""
SAMPLE_SECONDS = 0.7
"""The least time between two samples of the members' policies."""
SAMPLE_SHARE = 0.03
"""Samples take at most this share of a processor."""
MOST_PLAIN = 3000
"""With more members and entries than this, a step in plain Python would hold up the screen."""


@frozen
class Speed:
    """How quickly the run on screen goes."""

    label: str
    ticks: float
    """Steps and starts of trials in a second."""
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
    """Moves the run on screen, and notes in its `history` the steps that are shown.

    A run of a later phase needs a `seek` before it can play. At the end of a phase, the player waits to be moved on.
    """

    def __init__(self, progress: Progress, leading: bool = True) -> None:
        self.leading = leading
        """Whether it decides when a time-lapse skips. The second of a pair follows the first."""
        self.progress, self.cell = progress, progress.cell
        self.run, self.history = Run(self.cell, inherits=_nothing_learned(self.cell)), History(self.cell)
        self.awaited: Inheritance | None = None
        """What the run will start from, while the phases before it are computed."""
        self._inherited: dict[int, Sequence[Checkpoint]] = {}
        """What the latest run started from, by its number."""
        self.error = ""
        self.target: int | None = None
        """The trial that it is winding on to."""
        self.skipped_to: int | None = None
        """The trial of its latest skip, until the other of a pair has been told."""
        self.plainly = False
        """Whether the last step before a frame runs as plain Python, where it can be looked into."""
        self.heavy = _size_of(self.cell.scenario) > MOST_PLAIN
        """Whether it is too large to run as plain Python while the compiler works, or for a look inside a step."""
        self._owed, self._shown, self._held, self._since_ending = 0.0, 0, 0, 0.0
        self._since_sample = 0.0

    @property
    def waiting(self) -> str:
        """Why it stands still, if it waits for the compiler or for the phases before its own."""
        if self.awaited:
            return self.awaited.doing
        return "compiling: this is too large for plain Python" if self.heavy and self.progress.compiling else ""

    @property
    def resting(self) -> bool:
        """Whether it lingers on the end of a trial, so that the picture can show where things came to stand."""
        return self.run.over and (self._held > 1 or self._since_ending > ENDING_SECONDS / 10)

    @property
    def stays(self) -> bool:
        """Whether the last trial stays on screen, as it does once all the cell's runs are done."""
        done = sum(len(batch.numbers) for batch in self.progress.batches[:]) if self.run.finished else -1
        return self.target is None and done >= self.progress.runs

    @property
    def phase_over(self) -> bool:
        """Whether the run has reached the end of its phase, and that has been on screen for long enough."""
        return self.cell.phase is not None and self.target is None and self._since_ending >= ENDING_SECONDS

    def go_on_from(self, run: Run) -> None:
        """Takes over a run that has just finished the phase before, where that saves computing it again."""
        if run.cell is self.cell.parent and run.finished and not self.cell.partners:
            self._inherited = {run.number: [Checkpoint.of(run)]}
            self._restart(run.number)

    def leave(self) -> None:
        """Calls off whatever is being computed for it."""
        if self.awaited:
            self.awaited.called_off, self.awaited = True, None

    def seek(self, number: int, trial: int, forget: bool = True) -> None:
        """Makes `play` wind on to the start of a trial of the run with that number."""
        trial = min(trial, self.run.experiment.trials - 1)
        never_started = self.cell.parent and not (self._inherited or self.awaited)
        if number != self.run.number or trial <= self.run.trial or self.error or never_started:
            self._restart(number)
        if forget:
            self.history.forget()
        self.target, self.error, self._since_ending = trial, "", 0.0

    def _restart(self, number: int) -> None:
        self.leave()
        if self.cell.parent and self.progress.earlier and number not in self._inherited:
            self.awaited = self.progress.earlier.of(self.cell, number)
        self.run.restart(number, self._inherited.get(number) or _nothing_learned(self.cell))

    def _take_inheritance(self) -> None:
        """Starts the run in earnest, if the phases before it have been computed by now."""
        if not (self.awaited and self.awaited.checkpoints.done()):
            return
        if isinstance(error := self.awaited.checkpoints.exception(), Stopped):
            self.awaited.doing = "stopped before this phase began"
        elif error:
            self.error, self.awaited.doing = explain(error), "an earlier phase failed"
        else:
            self._inherited = {self.run.number: self.awaited.checkpoints.result()}
            self._restart(self.run.number)

    def step(self) -> None:
        """Takes one step. After the last trial, the next run begins."""
        if self.stays and self.cell.phase is None:
            self.seek((self.run.number + 1) % self.progress.runs, 0)
        self._since_sample = inf
        self.play(Speed("one step", 1 / ENDING_SECONDS), ENDING_SECONDS, budget=0.02)

    def play(self, speed: Speed, seconds: float, budget: float) -> None:
        """Goes on by `seconds` at a speed, but computes for no more than about `budget` seconds."""
        self._take_inheritance()
        if self.error or self.waiting:
            return
        at_end = self.run.ended or self.stays or (self.cell.phase is not None and self.run.finished)
        self._since_ending = self._since_ending + seconds if at_end else 0.0
        self._since_sample += seconds
        lingers = at_end and (self.stays or self.cell.phase is not None or 0 < self._since_ending < ENDING_SECONDS)
        try:
            deadline = perf_counter() + budget
            if self.target is None and not lingers:
                ticks, self._owed = divmod(self._owed + speed.ticks * seconds, 1)
                if ticks:
                    self._go(int(ticks), speed, deadline)
            if self.target is not None:
                self._wind(self.target, deadline)
            if self.target is None:
                self._sample_policies()
        except (Exception, SystemExit) as error:  # a plugin may raise anything
            self.error = explain(error)

    def _sample_policies(self) -> None:
        """Asks the run again what its members do, if it has gone on and that was not done just now."""
        policies = self.history.policies
        due = policies.trial is None or self._since_sample >= SAMPLE_SECONDS
        if due and not self.heavy and policies.out_of_date(self.run):
            began = thread_time()
            policies.sample(self.run)
            self._since_sample = min(SAMPLE_SECONDS - (thread_time() - began) / SAMPLE_SHARE, 0.0)

    def _go(self, ticks: int, speed: Speed, deadline: float) -> None:
        run = self.run
        if run.finished and (self.leading or not speed.lapse):
            self.seek((run.number + 1) % self.progress.runs, 0, forget=False)
            self.skipped_to = 0
            return
        if speed.lapse and self.progress.kernel and self.history.population and run.over and run.step_number == 0:
            if self.leading:
                self.target = self.skipped_to = self._next_lapse(GLIDES)
            return
        if speed.lapse and self.progress.kernel and self._seen_enough():
            self._held += 1
            if self._held > HOLD and self.leading:
                self.target = self.skipped_to = self._next_lapse(LAPSES)
            return
        scene = self.history.scene
        singly = min(ticks, 4 if self.history.population or (scene and not scene.trailing) else TAIL)
        self._rush(ticks - singly, run.experiment.trials - 1, deadline)
        for left in reversed(range(singly)):
            late = perf_counter() > deadline + 0.002
            self._tick(plainly=self.plainly and (late or not left))
            if late or run.finished:
                break

    def _seen_enough(self) -> bool:
        more = self.run.trial + 1 < self.run.experiment.trials
        return more and (self._shown >= LONGEST_SHOWN or (self.run.over and self._shown >= LONGEST_SHOWN // 6))

    def _next_lapse(self, lapses: int) -> int:
        """Returns the trial to skip to: a reported one, as in the curves, but one that learns while it is inspected."""
        experiment = self.run.experiment
        trial, every = self.run.trial + max(1, self.progress.trials // lapses), experiment.evaluate_every or 1
        return int(min(trial + -(trial + (not self.plainly)) % every, experiment.trials - 1))

    def _wind(self, target: int, deadline: float) -> None:
        if self._rush(inf, target, deadline):
            self.target, self._shown, self._held = None, 0, 0
            self._tick(plainly=self.plainly and self.history.population is not None)

    def _rush(self, ticks: float, trials: int, deadline: float) -> bool:
        """Goes on without showing the steps. Returns whether that many trials are over."""
        self.run.kernel = self.progress.kernel
        return self.run.run_until(trials, ticks=ticks, seconds=deadline - perf_counter())

    def _tick(self, plainly: bool) -> None:
        run = self.run
        run.kernel = None if plainly and not self.heavy else self.progress.kernel
        if run.finished:  # the second of a pair waits here for the first
            return
        if run.over and run.step_number == 0 and not self._start_is_news():
            run.run_until(ticks=1)
        self.history.add(advance(run), run)
        self._shown, self._held = self._shown + 1, 0

    def _start_is_news(self) -> bool:
        """Whether the start of a trial has anything to show. In a repeated game it has not."""
        states = self.cell.scenario.states.values()
        return any(not (state.keep and self.history.population) for state in states)


def _nothing_learned(cell: Cell) -> list[Checkpoint]:
    """Returns what a run of a later phase holds until its real checkpoints come. It is not played meanwhile."""
    count = 2 if cell.partners else 1
    return [Checkpoint(key=0, network_key=0, total_steps=0, learned=[], kept={})] * count if cell.parent else []


def _size_of(scenario: ResolvedScenario) -> int:
    """Returns about how many members and entries a step has to visit."""
    members = {name: 2 * agent.match.pairs if agent.match else agent.members for name, agent in scenario.agents.items()}
    arrays = [each for each in scenario.variables if each.shape and not (each.keep and (each.writes or not each.next))]
    return sum(members.values()) + sum(each.entries * members.get(each.owner or "", 1) for each in arrays)
