"""Reinforcement in proportion to accumulated reward (Roth and Erev, 1995)."""

from typing import Annotated

from attrs import frozen

from coordtui.engine import Between, Experience, Learner, Rates, Schedule, Table, Tables, Task, Turn, Unsuitable

from .q import Rate
from .weights import LEAST_WEIGHT, by_weight, by_weight_probability

FADED = 1e-100
"""Weights that total less than this fade no further, which keeps their proportions. Any reward outweighs them."""


def forget(tables: Tables, row: int, lane: int, forgetting: float) -> None:
    """Multiplies every weight of one observation by 1 - forgetting."""
    weights, total = tables.weights, 0.0
    for action in range(weights.shape[1]):
        total += weights[row, action, lane]
    if total >= FADED:
        for action in range(weights.shape[1]):
            weights[row, action, lane] = max((1 - forgetting) * weights[row, action, lane], LEAST_WEIGHT)


@frozen
class RothErev(Learner):
    """Draws each action from an urn, and puts back as many more of it as the reward."""

    gamma: Annotated[Schedule, Between(0, 1)] = 1.0
    """Discounts only the rewards that come while it waits for its turn."""
    initial: Annotated[float, Between(-1e100, 1e100)] = 1.0
    """The first weight of every action."""
    forgetting: Rate = 0.0
    """The share of an observation's weights that is lost each time that it learns there."""

    def tables(self, task: Task) -> dict[str, Table]:
        if self.initial <= 0:
            raise Unsuitable(
                f"it chooses in proportion to its weights, so initial must be above 0, not {self.initial:g}."
            )
        return {"weights": Table(task.actions, self.initial)}

    def set_initial(self, tables: Tables, row: int, lane: int, action: int, value: float) -> None:
        if value <= 0:
            raise Unsuitable('"roth-erev" chooses in proportion to its weights, so initial must be above 0 everywhere.')
        tables.weights[row, action, lane] = value

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        return by_weight(tables, tables.weights, turn)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        return by_weight_probability(tables, tables.weights, turn, action)

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        if experience.reward < 0:
            raise Unsuitable(
                '"roth-erev" adds each reward to a weight, so rewards cannot be negative. '
                "Add a constant to them, or use another learner."
            )
        if rates.forgetting > 0:
            forget(tables, experience.row, experience.lane, rates.forgetting)
        tables.weights[experience.row, experience.action, experience.lane] += experience.reward
