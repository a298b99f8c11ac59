"""A person plays one member. The others play greedily what they had learned, in a copy that changes no result."""

from collections import deque

import numpy as np
from attrs import frozen

from coordtui.engine import Run

from .actions import MemberId, action_name
from .history import History
from .inspection import observed

TRIALS = 100_000
LONGEST_WAIT = 1000
"""The steps that the others may take in a row before the screen is drawn again."""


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
        self.moves: deque[Move] = deque(maxlen=200)
        self.returns: list[float] = []
        self.earned = 0.0
        """The member's rewards in this trial so far."""

    @property
    def over(self) -> bool:
        return self.run.over

    def begin(self) -> None:
        """Starts a trial, and goes on to the member's first turn."""
        self.earned = 0.0
        self.history.add(self.run.start_trial(), self.run)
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
        step = self.run.step({self.agent.name: actions})
        self.history.add(step, self.run)
        self.earned += float(step.member_rewards[self.agent.name][self.member.number])
