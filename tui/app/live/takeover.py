"""A person plays one member. The others play greedily what they had learned, in a copy that changes no result."""

from collections import deque
from time import perf_counter

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from coordtui.engine import Run

from .actions import MemberId, action_name
from .history import History
from .inspection import legal_actions, observed
from .steps import advance

TRIALS = 100_000
LONGEST_WAIT = 1000
"""The steps that the others may take in a row before the screen is drawn again."""
LONGEST_SITTING_OUT = 1.0
"""The seconds for which trials without the member are played, before the screen is drawn again."""


@frozen
class Move:
    """One of the person's turns, with the reward that came before their next."""

    trial: int
    step: int
    seen: dict[str, str]
    action: str
    reward: float


class Takeover:
    """A fork of the run on screen, in which a person chooses one member's actions."""

    def __init__(self, source: Run, member: MemberId) -> None:
        self.member, self.agent = member, source.scenario.agents[member.agent]
        self.trials_trained = max(source.trial, 0)
        self.run, self.history = source.fork(TRIALS), History(source.cell)
        self._first_trial = self.run.trials_over
        self.moves: deque[Move] = deque(maxlen=200)
        self.returns: list[float] = []
        self.earned = 0.0
        """The member's rewards in this trial so far."""

    @property
    def over(self) -> bool:
        return self.run.over

    @property
    def legal(self) -> NDArray[np.bool_]:
        """Whether each action can be played now."""
        return legal_actions(self.run, self.member)

    @property
    def sitting_out(self) -> bool:
        return not self.run.taking_part(self.agent)[self.member.number]

    def begin(self) -> None:
        """Starts a trial, and goes on to the member's first turn. Trials that it sits out are played without it."""
        self.earned, deadline = 0.0, perf_counter() + LONGEST_SITTING_OUT
        self.history.add(advance(self.run), self.run)
        while self.sitting_out:
            self.run.run_until(self.run.trial + 1 - self._first_trial)
            if perf_counter() > deadline or self.run.finished:
                return
            self.history.add(advance(self.run), self.run)
        self._wait_for_turn()

    def play(self, action: int) -> None:
        """Plays an action, and goes on to the member's next turn."""
        seen, before, step = observed(self.run, self.member), self.earned, self.run.step_number + 1
        self._step(action)
        self._wait_for_turn()
        self.moves.append(Move(self.run.trial, step, seen, action_name(self.agent, action), self.earned - before))

    def _wait_for_turn(self) -> None:
        for _ in range(LONGEST_WAIT):
            if self.over or self.run.acting(self.agent)[self.member.number]:
                break
            self._step()
        if self.over:
            self.returns.append(self.earned)

    def _step(self, action: int = -1) -> None:
        actions = np.full(self.agent.members, -1)  # -1 leaves a member to its learner
        actions[self.member.number] = action
        self.history.add(advance(self.run, {self.agent.name: actions} if action >= 0 else None), self.run)
        self.earned += float(self.run.rewards(self.agent)[self.member.number])
