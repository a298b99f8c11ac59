"""Independent Q-learning (Watkins, 1989), and the exploration that other learners share with it."""

import math
from typing import Annotated, ClassVar

from attrs import frozen

from coordtui.engine import (
    Between,
    Experience,
    Exploration,
    Learner,
    Rates,
    Schedule,
    Table,
    Tables,
    Task,
    Turn,
    chance,
    pick,
    random_action,
)

from .values import best_value, boltzmann, get_value, greedy, set_value, value_tables

Rate = Annotated[Schedule, Between(0, 1)]


@frozen
class ValueLearner(Learner):
    """Acts on a table of values: at random with probability `epsilon`, else by `temperature`, else greedily."""

    initial: Annotated[float, Between(-1e100, 1e100)] = 0.0
    epsilon: Annotated[Exploration, Between(0, 1)] = 0.0
    temperature: Annotated[Exploration, Between(0)] | None = None
    floor: Annotated[Exploration, Between(0)] = 0.0
    """The temperature never drops below this."""
    greedy_below: Annotated[Exploration, Between(0)] = 0.0
    """It is greedy once the temperature is below this."""

    knows_masks: ClassVar[bool] = True

    def tables(self, task: Task) -> dict[str, Table]:
        return value_tables(task, self.initial)

    def set_initial(self, tables: Tables, row: int, lane: int, action: int, value: float) -> None:
        set_value(tables, row, action, lane, value)

    @property
    def warm(self) -> bool:
        return self.temperature is not None

    def favourite(self, tables: Tables, turn: Turn) -> int:
        """What it does when it does not explore."""
        return greedy(tables, turn.row, turn.lane, turn.key)

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        action = -1
        if self.warm:
            temperature = max(rates.temperature, rates.floor)
            if turn.learning and temperature > 0 and temperature >= rates.greedy_below:
                action = boltzmann(tables, turn.row, turn.lane, temperature, turn.key + 2)
        if action < 0:
            action = self.favourite(tables, turn)
        if turn.learning and rates.epsilon > 0:
            action = pick(chance(turn.key + 1, rates.epsilon), random_action(tables, turn.key), action)
        return action

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        return best_value(tables, turn.row, turn.lane)


@frozen
class QLearning(ValueLearner):
    """Moves each value toward the reward plus the best that the next observation offers."""

    alpha: Rate = 0.1
    cap: Schedule = math.inf
    """No update takes a value above this."""

    @staticmethod
    def update(value: float, target: float, rates: Rates) -> float:
        return float(value + rates.alpha * (target - value))

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, action, lane = experience.row, experience.action, experience.lane
        value = self.update(get_value(tables, row, action, lane), experience.target, rates)
        set_value(tables, row, action, lane, min(value, rates.cap))
