"""One run before it has learned anything and after its last trial, playing the same greedy trials side by side."""

from statistics import fmean

from coordtui.engine import Run

from .experiment import Progress
from .history import History
from .phases import same_run
from .player import Player, Speed
from .request import explain
from .steps import advance

TRIALS = 20
"""Each side plays this many trials, and then the same again."""
LONGEST = 150
"""Once one side has ended its trial, the other is shown up to this step, and plays the rest unseen."""
PAUSE = 4
"""How many ticks both sides rest on the end of a trial of several steps."""
TRAINING = Speed("training", 0)


class Side:
    """A copy of a run that plays greedily, and learns nothing."""

    def __init__(self, source: Run, sampled: bool, trained_for: int) -> None:
        self._source, self.trained_for = source, trained_for
        self.run, self.history = source.fork(TRIALS), History(source.cell)
        self.returns: list[float] = []
        """Those of the trials that it has played to their end."""
        if sampled and self.history.policies.out_of_date(source):
            self.history.policies.sample(source)
            self.history.policies.trial = trained_for

    @property
    def mean_return(self) -> float | None:
        return fmean(self.returns) if self.returns else None

    def hurry(self) -> None:
        """Plays on unseen for a moment, as far as the end of its trial."""
        if not self.run.over and self.run.run_until(len(self.returns) % TRIALS + 1, seconds=0.02):
            self.returns.append(self.run.trial_return)

    def start_trial(self) -> None:
        """Starts the next trial, or after the last the first again."""
        if self.run.finished:
            self.run = self._source.fork(TRIALS)
        self.history.add(advance(self.run), self.run)

    def step(self) -> None:
        if not self.run.over:
            self.history.add(advance(self.run), self.run)
            if self.run.over:
                self.returns.append(self.run.trial_return)


class Contrast:
    """Trains a run to its end, and then moves an untrained and a trained `Side` in step."""

    def __init__(self, progress: Progress, first: Progress, number: int) -> None:
        """`first` is the progress of the cell's first phase, or of the cell itself if it has none before it."""
        self.trainer, self._first, self.number = Player(progress), first, number
        self.trainer.seek(number, progress.cell.scenario.experiment.trials)
        self.sides: list[Side] = []
        self.trial = -1
        """Counts the trials that both have started, from 0."""
        self.error = ""
        self._owed, self._rested = 0.0, 0

    def train(self, budget: float) -> None:
        """Goes on training for about `budget` seconds. When that is done, the sides take their first step."""
        trainer = self.trainer
        try:
            if trainer.target is not None:
                trainer.play(TRAINING, 0, budget)
                self.error = trainer.error
            if trainer.target is None and trainer.run.run_until(seconds=budget):
                self.sides = [Side(self._untrained(), not trainer.heavy, 0), self._trained()]
                self.step()
        except (Exception, SystemExit) as error:  # a plugin may raise anything
            self.error = explain(error)

    def _trained(self) -> Side:
        run = self.trainer.run
        return Side(run, not self.trainer.heavy, run.trials_over)

    def _untrained(self) -> Run:
        """Returns the run at its very start, about to meet the same trials as the trained one."""
        run, cell = self.trainer.run, self._first.cell
        number = same_run(self.number, run.cell, cell)
        return Run(cell, number, kernel=self._first.kernel, first_trial=run.trials_over)

    def play(self, ticks: float) -> None:
        """Goes on by some ticks, of which a fraction is kept for later."""
        whole, self._owed = divmod(self._owed + ticks, 1)
        for _ in range(int(whole)):
            if self.resting and self._rested < PAUSE:
                self._rested += 1
            else:
                self.step()

    @property
    def resting(self) -> bool:
        """Whether both sides have ended a trial that had several steps."""
        return all(side.run.over for side in self.sides) and any(side.run.step_number > 0 for side in self.sides)

    def shows_end(self, side: Side) -> bool:
        """Returns whether a side has been waiting at the end of its trial."""
        ahead = any(other.run.step_number > side.run.step_number for other in self.sides)
        return side.run.over and (ahead or self._rested > 0)

    def step(self) -> None:
        """Takes a step on each side that is still in its trial. After that trial, both start the next."""
        try:
            if any(side.run.over for side in self.sides) and any(
                side.run.step_number >= LONGEST for side in self.sides
            ):
                for side in self.sides:
                    side.hurry()
            if all(side.run.over for side in self.sides):
                self.trial, self._rested = self.trial + 1, 0
                for side in self.sides:
                    side.start_trial()
            for side in self.sides:
                side.step()
        except (Exception, SystemExit) as error:  # a plugin may raise anything
            self.error = explain(error)
