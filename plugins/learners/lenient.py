"""Lenient multiagent reinforcement learning, LMRL2 (Wei and Luke, 2016)."""

from typing import Annotated, Any, ClassVar

from attrs import frozen

from coordtui.engine import (
    Array,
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
    has_mask,
    read,
    write,
)

from .q import Rate
from .values import (
    best_value,
    boltzmann,
    boltzmann_probability,
    decay,
    get_value,
    greedy,
    greedy_probability,
    set_value,
    value_tables,
)
from .weights import legal_count, legal_total


def mean_temperature(tables: Tables, row: int, lane: int) -> float:
    """The mean temperature of the legal actions. An action that is never legal would never cool."""
    return float(legal_total(tables, tables.temperatures, row, lane) / legal_count(tables))


def notes_ahead(tables: Tables) -> bool:
    """Whether `worth` leaves the next observation's mean temperature in `ahead`, for `learn` to use.

    `learn` is not told that observation's mask. And members in lanes learn side by side only if they touch one row.
    """
    return has_mask(tables) or bool(tables.temperatures.shape[2] > 1)


def temperature_in_use(tables: Tables, turn: Turn, rates: Rates) -> float:
    """Returns the temperature at which the member chooses, or 0 if it is greedy."""
    temperature = mean_temperature(tables, turn.row, turn.lane)
    return float(rates.omega * temperature) if turn.learning and temperature >= rates.min_temperature else 0.0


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

    knows_masks: ClassVar[bool] = True

    def tables(self, task: Task) -> dict[str, Any]:
        own = {"temperatures": Table(task.actions, self.max_temperature), "ahead": Array(per="member", kept=False)}
        return value_tables(task, self.initial) | own

    def set_initial(self, tables: Tables, row: int, lane: int, action: int, value: float) -> None:
        set_value(tables, row, action, lane, value)

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        temperature = temperature_in_use(tables, turn, rates)
        if temperature > 0:
            return boltzmann(tables, turn.row, turn.lane, temperature, turn.key)
        return greedy(tables, turn.row, turn.lane, turn.key)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        temperature = temperature_in_use(tables, turn, rates)
        if temperature > 0:
            return boltzmann_probability(tables, turn.row, turn.lane, temperature, action)
        return greedy_probability(tables, turn.row, turn.lane, action)

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        if notes_ahead(tables):
            tables.ahead[turn.member] = mean_temperature(tables, turn.row, turn.lane)
        return best_value(tables, turn.row, turn.lane)

    @staticmethod
    def update(value: float, target: float, temperature: float, key: int, rates: Rates) -> float:
        leniency = rates.theta * temperature
        if target < value and leniency > 0 and chance(key, decay(-1 / leniency)):
            return value
        return float(value + rates.alpha * (target - value))

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, action, lane = experience.row, experience.action, experience.lane
        temperature = float(read(tables.temperatures, row, action, lane))
        value = self.update(get_value(tables, row, action, lane), experience.target, temperature, experience.key, rates)
        set_value(tables, row, action, lane, value)
        if not experience.done:
            if notes_ahead(tables):
                ahead = tables.ahead[experience.member]
            else:
                ahead = mean_temperature(tables, experience.next_row, lane)
            temperature += rates.tau * (ahead - temperature)
        write(tables.temperatures, row, action, lane, rates.delta * temperature)
