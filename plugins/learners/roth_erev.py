"""Reinforcement in proportion to accumulated reward (Roth and Erev, 1995)."""

from typing import Annotated

from attrs import frozen

from coordtui.engine import Between, Experience, Learner, Rates, Schedule, Table, Tables, Task, Turn, Unsuitable

from .weights import heaviest, in_proportion


@frozen
class RothErev(Learner):
    """Draws each action from an urn, and puts back as many more of it as the reward."""

    gamma: Annotated[Schedule, Between(0, 1)] = 1.0
    """Discounts only the rewards that come while it waits for its turn."""
    initial: Annotated[float, Between(-1e100, 1e100)] = 1.0
    """The first weight of every action."""

    def tables(self, task: Task) -> dict[str, Table]:
        if self.initial <= 0:
            raise Unsuitable(
                f"it chooses in proportion to its weights, so initial must be above 0, not {self.initial:g}."
            )
        return {"weights": Table(task.actions, self.initial)}

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        if turn.learning:
            return in_proportion(tables, tables.weights, turn.row, turn.lane, turn.key)
        return heaviest(tables, tables.weights, turn.row, turn.lane, turn.key)

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        if experience.reward < 0:
            raise Unsuitable(
                '"roth-erev" adds each reward to a weight, so rewards cannot be negative. '
                "Add a constant to them, or use another learner."
            )
        tables.weights[experience.row, experience.action, experience.lane] += experience.reward
