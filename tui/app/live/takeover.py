"""A person plays one member. The others play greedily what they had learned, in a copy that changes no result."""

from collections import deque

from attrs import evolve, frozen

from coordtui.engine.running.checkpoints import inherit, kept_states
from coordtui.engine.running.run import Run
from coordtui.engine.runtime.draws import stream

from .actions import action_name
from .history import History
from .inspection import observed
from .scene import Seat

TRIALS = 100_000
LONGEST_WAIT = 1000


@frozen
class Move:
    trial: int
    step: int
    seen: dict[str, str]
    action: str
    reward: float


class Takeover:
    def __init__(self, source: Run, seat: Seat) -> None:
        self.seat, self.trained = seat, max(source.w.trial, 0)
        self.agent = source.program.cell.scenario.agents[seat[0]]
        greedy = evolve(source.experiment, trials=TRIALS, record=TRIALS, evaluate_every=1, start_from=None)
        self.run, self.history = Run(source.program, source.number, greedy), History(source.program)
        for theirs, ours in zip(source.tables, self.run.tables, strict=True):
            ours.bytes[...] = theirs.bytes
        self.run.w.run_key = stream("takeover", int(source.w.run_key))  # not the trials that trained the tables
        if source.w.trial >= 0 or source.w.inherited:
            inherit(self.run, kept_states(source))
        self.moves: deque[Move] = deque(maxlen=200)
        self.returns: list[float] = []
        self.earned = 0.0

    @property
    def over(self) -> bool:
        return bool(self.run.w.over)

    def begin(self) -> None:
        self.earned = 0.0
        self._tick(None)
        self._wait()

    def play(self, action: int) -> None:
        seen, before, step = observed(self.run, self.seat), self.earned, self.run.w.step + 1
        self._tick(action)
        self._wait()
        self.moves.append(Move(self.run.w.trial, step, seen, action_name(self.agent, action), self.earned - before))

    def _wait(self) -> None:
        """Until its turn comes."""
        acting = self.run.program.world.acting.get(self.agent.name)
        for _ in range(LONGEST_WAIT):
            if self.over or not acting or self.run.field(acting)[self.seat[1]]:
                break
            self._tick(None)
        if self.over:
            self.returns.append(self.earned)

    def _tick(self, action: int | None) -> None:
        run, own = self.run, self.run.program.world.reward.get(self.agent.name)
        self.history.watch(run, lambda: run.play({} if action is None else {self.seat: action}))
        if run.w.step >= 0:
            self.earned += float(run.field(own)[self.seat[1]] if own else run.w.reward)
