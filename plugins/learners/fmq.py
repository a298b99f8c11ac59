"""Frequency maximum Q-value (Kapetanakis and Kudenko, 2002)."""

import math
from typing import Annotated, ClassVar

from attrs import frozen

from coordtui.engine import (
    Between,
    Experience,
    Exploration,
    Rates,
    Schedule,
    Table,
    Tables,
    Task,
    Turn,
    Unsuitable,
)

from .q import QLearning
from .values import set_value
from .weights import legal_maximum


def require_one_observation(task: Task) -> None:
    if task.observations > 1:
        raise Unsuitable(
            "it judges an action by its immediate rewards, so it is for games with one state, "
            f'and this agent has {task.observations:,} observations. Try "hysteretic" or "lenient".'
        )


@frozen
class Fmq(QLearning):
    """Adds to each value a bonus for the action's best reward, in proportion to how often that came."""

    temperature: Annotated[Exploration, Between(0)] | None = "500 * exp(-0.006 * total_steps) + 1"
    c: Annotated[Schedule, Between(0)] = 10.0
    """The weight of the bonus."""

    knows_masks: ClassVar[bool] = True

    def tables(self, task: Task) -> dict[str, Table]:
        require_one_observation(task)
        return super().tables(task) | {
            "q": Table(task.actions, self.initial),
            "plays": Table(task.actions),
            "record": Table(task.actions, -math.inf),
            "record_plays": Table(task.actions),
        }

    def set_initial(self, tables: Tables, row: int, lane: int, action: int, value: float) -> None:
        super().set_initial(tables, row, lane, action, value)
        tables.q[row, action, lane] = value

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        return legal_maximum(tables, tables.q, turn.row, turn.lane)

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        at = experience.row, experience.action, experience.lane
        tables.q[at] = min(self.update(tables.q[at], experience.target, rates), rates.cap)
        tables.plays[at] += 1
        if experience.reward > tables.record[at]:
            tables.record[at], tables.record_plays[at] = experience.reward, 0
        if experience.reward == tables.record[at]:
            tables.record_plays[at] += 1
        bonus = rates.c * tables.record_plays[at] / tables.plays[at] * tables.record[at]
        set_value(tables, experience.row, experience.action, experience.lane, tables.q[at] + bonus)
