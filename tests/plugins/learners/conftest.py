from itertools import count
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

from coordtui.engine import Array, Experience, Rates, Task, Turn


class Pupil:
    """One member with one learner, taught by hand and without a scenario. Every call has a fresh key."""

    def __init__(self, learner, *, observations=1, actions=3, others=1, legal=None):
        task = Task(observations, actions, 1, others, legal is not None, features=(observations,))
        self.learner, self.actions, self._keys = learner.with_task(task), actions, count(0, 1000)
        self.rates = Rates(**attrs.asdict(learner))
        self.tables = SimpleNamespace()
        for name, table in self.learner.tables(task).items():
            if isinstance(table, Array):
                array = np.full(
                    table.shape if table.per == "population" else (1, *table.shape), table.start, table.dtype
                )
            else:
                array = np.zeros((observations, table.columns, 1), table.dtype)
                array[...] = np.reshape(table.start, (-1, 1))
            setattr(self.tables, name, array)
        self.allow(legal)

    def allow(self, legal):
        """From now on only these actions are legal. None means that there is no mask."""
        mask = [[] if legal is None else [action in legal] for action in range(self.actions)]
        self.tables.legal_actions = np.array(mask, "int8")

    def row(self, table="values", observation=0):
        return getattr(self.tables, table)[observation, :, 0].tolist()

    def turn(self, observation=0, *, learning=True):
        return Turn(observation, 0, learning, next(self._keys))

    def learn(self, action, reward, *, observation=0, then=None, target=None, others=0):
        """The task is done, unless `then` is the next observation."""
        target = reward if target is None else target
        experience = Experience(
            observation, 0, action, reward, target, then is None, then or 0, others, next(self._keys)
        )
        self.learner.learn(self.tables, experience, self.rates)

    def shares(self, *, learning=True):
        """How often it picks each action. The standard error is at most 0.008."""
        picks = [self.learner.act(self.tables, self.turn(learning=learning), self.rates) for _ in range(4000)]
        return pytest.approx((np.bincount(picks, minlength=self.actions) / len(picks)).tolist(), abs=0.03)


@pytest.fixture(scope="session")
def pupil():
    return Pupil
