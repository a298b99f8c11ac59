"""Lenient multiagent reinforcement learning, LMRL2 (Wei and Luke, 2016)."""

import math
from typing import Annotated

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
)

from .q import Rate
from .values import boltzmann, get_value, greedy, set_value, value_tables
from .weights import total


def mean_temperature(tables: Tables, row: int, lane: int) -> float:
    return float(total(tables.temperatures, row, lane) / tables.temperatures.shape[1])


@frozen
class Lenient(Learner):
    """Forgives bad news about an action until that action has cooled, which it does each time that it is played."""

    alpha: Rate = 0.1
    initial: Annotated[float, Between(-1e100, 1e100)] = 0.0
    """The paper starts from the smallest reward."""
    max_temperature: Annotated[float, Between(0, 1e100)] = 50.0
    min_temperature: Annotated[Exploration, Between(0)] = 2.0
    """It is greedy where the mean temperature is below this."""
    delta: Rate = 0.995
    """What is left of a temperature after one play."""
    tau: Rate = 0.1
    """How much heat comes back from the next observation."""
    omega: Annotated[Exploration, Between(0)] = 1.0
    """Scales the temperature for choosing: larger explores more."""
    theta: Annotated[Schedule, Between(0)] = 1.0
    """Scales the temperature for forgiving: larger stays lenient for longer."""

    def tables(self, task: Task) -> dict[str, Table]:
        return value_tables(task, self.initial) | {"temperatures": Table(task.actions, self.max_temperature)}

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        temperature = mean_temperature(tables, turn.row, turn.lane)
        if turn.learning and temperature >= rates.min_temperature and rates.omega * temperature > 0:
            return boltzmann(tables, turn.row, turn.lane, rates.omega * temperature, turn.key)
        return greedy(tables, turn.row, turn.lane, turn.key)

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        return float(tables.best[turn.row, 0, turn.lane])

    @staticmethod
    def update(value: float, target: float, temperature: float, key: int, rates: Rates) -> float:
        leniency = rates.theta * temperature
        if target < value and leniency > 0 and chance(key, math.exp(-1 / leniency)):
            return value
        return float(value + rates.alpha * (target - value))

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, action, lane = experience.row, experience.action, experience.lane
        temperature = float(tables.temperatures[row, action, lane])
        value = self.update(get_value(tables, row, action, lane), experience.target, temperature, experience.key, rates)
        set_value(tables, row, action, lane, value)
        if not experience.done:
            temperature += rates.tau * (mean_temperature(tables, experience.next_row, lane) - temperature)
        tables.temperatures[row, action, lane] = rates.delta * temperature
