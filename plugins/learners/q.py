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

from .values import (
    best_value,
    boltzmann,
    boltzmann_probability,
    get_value,
    greedy,
    greedy_probability,
    set_value,
    value_tables,
)
from .weights import with_epsilon

Rate = Annotated[Schedule, Between(0, 1)]


@frozen
class ValueLearner(Learner):
    """Acts on a table of values: at random with probability `epsilon`, else by `temperature`, else greedily."""

    initial: Annotated[float, Between(-1e100, 1e100)] = 0.0
    """The first value of every action. A high one makes it try them all."""
    epsilon: Annotated[Exploration, Between(0, 1)] = 0.0
    """The chance of exploring, by taking an action at random."""
    temperature: Annotated[Exploration, Between(0)] | None = None
    """Chooses in proportion to exp(value / temperature), so a higher one explores more."""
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

    def _temperature_in_use(self, turn: Turn, rates: Rates) -> float:
        """Returns the temperature at which it chooses, or 0 if it takes its favourite."""
        if self.warm:
            temperature: float = max(rates.temperature, rates.floor)
            if turn.learning and temperature >= rates.greedy_below:
                return temperature
        return 0.0

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        temperature = self._temperature_in_use(turn, rates)
        if self.warm and temperature > 0:  # `warm` is a constant, so the compiler can leave `boltzmann` out
            action = boltzmann(tables, turn.row, turn.lane, temperature, turn.key + 2)
        else:
            action = self.favourite(tables, turn)
        if turn.learning and rates.epsilon > 0:
            action = pick(chance(turn.key + 1, rates.epsilon), random_action(tables, turn.key), action)
        return action

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        return self._with_exploration(
            tables, turn, rates, action, greedy_probability(tables, turn.row, turn.lane, action)
        )

    def _with_exploration(self, tables: Tables, turn: Turn, rates: Rates, action: int, as_favourite: float) -> float:
        """Returns the chance that `act` gives an action, from the chance that `favourite` does."""
        temperature, otherwise = self._temperature_in_use(turn, rates), as_favourite
        if temperature > 0:
            otherwise = boltzmann_probability(tables, turn.row, turn.lane, temperature, action)
        return with_epsilon(tables, turn, rates, action, otherwise)

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        return best_value(tables, turn.row, turn.lane)


@frozen
class QLearning(ValueLearner):
    """Moves each value toward the reward plus the best that the next observation offers."""

    alpha: Rate = 0.1
    """The learning rate: how far a value moves toward its target."""
    cap: Schedule = math.inf
    """No update takes a value above this."""

    @staticmethod
    def update(value: float, target: float, rates: Rates) -> float:
        return float(value + rates.alpha * (target - value))

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, action, lane = experience.row, experience.action, experience.lane
        value = self.update(get_value(tables, row, action, lane), experience.target, rates)
        set_value(tables, row, action, lane, min(value, rates.cap))
