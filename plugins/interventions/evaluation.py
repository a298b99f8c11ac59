"""Greedy trials on a copy of a run, which itself goes on undisturbed."""

from collections.abc import Callable, Mapping

from attrs import evolve

from coordtui.engine.contracts.metric import Floats
from coordtui.engine.replaying import reached
from coordtui.engine.running.learned_tables import by_member
from coordtui.engine.running.run import Run
from coordtui.engine.scenario.resolved import Channel

_ONE_POINT = 10**15
"""As `record`, it keeps the curve, which nobody reads, to one point."""


class Rehearsal:
    """It plays the trials that the run has yet to see, so every intervention meets the same fresh draws.

    `check` is called now and then, and may raise to call the work off.
    """

    def __init__(self, original: Run, trials: int, check: Callable[[], None]) -> None:
        self.original, self.trials, self._check = original, trials, check
        last = original.experiment.trials + 2 * trials
        greedy = evolve(original.experiment, trials=last, evaluate_every=1, record=_ONE_POINT, start_from=None)
        self.run = Run(original.program, original.number, greedy)
        self.run.kernel = original.kernel

    def take_tables(self) -> None:
        for mine, theirs in zip(self.run.tables, self.original.tables, strict=True):
            mine.bytes[:] = theirs.bytes

    def rewind(self, parameters: Mapping[str, float] | None = None, *, others: bool = False) -> None:
        """Goes back to where the original is, with its kept states and its groups. `others` picks other trials."""
        run, w = self.run, self.run.w
        run.world.bytes[:] = self.original.world.bytes
        w.evaluate_every, w.record, w.reported, w.final_from, w.all_steps = 1, _ONE_POINT, 0, 0, 0
        w.trial += self.trials * others
        run.field("w.final")[:] = 0
        for name, value in (parameters or {}).items():
            run.field(run.program.world.parameters[name])[...] = value

    def play(self) -> Floats:
        """The mean of each metric."""
        last = self.run.w.trial + 1 + self.trials
        while not reached(self.run, last):
            self._check()
            self.run.advance(1 << 14 if self.run.kernel else 64, last)
        means: Floats = self.run.field("w.final")[: len(self.run.program.measures.names)] / self.trials
        return means

    def seat(self, stranger: Run, channel: Channel) -> bool:
        """Puts another run's listener in place of this one's. False if that cannot be parted from the speaker."""
        program = self.run.program
        listener = program.cell.scenario.agents[channel.listener]
        minds = [(i, mind) for i, mind in enumerate(program.minds) if listener in mind.agents]
        together = channel.speaker == channel.listener
        if any(mind.team and len(mind.seats) > 1 for _, mind in minds) or (together and listener.members == 1):
            return False
        members = slice(1, None, 2) if together else slice(None)
        for i, mind in minds:
            for name, table in self.run.tables[i].arrays.items():
                by_member(mind, table)[members] = by_member(mind, stranger.tables[i].arrays[name])[members]
        for variable in listener.variables.values():
            for fields in (program.world.before, program.world.after) if variable.keep else ():  # as its group is
                self.run.field(fields[variable])[members] = stranger.field(fields[variable])[members]
        return True
