"""Bush and Mosteller's (1955) reinforcement, with the aspiration of Macy and Flache (2002)."""

import math
from typing import Annotated

from attrs import frozen

from coordtui.engine import (
    Between,
    Experience,
    Learner,
    Rates,
    Schedule,
    Table,
    Tables,
    Task,
    Turn,
    is_legal,
    pick,
    read,
    write,
)

from .q import Rate
from .weights import LEAST_WEIGHT, by_weight, by_weight_probability, legal_count


@frozen
class BushMosteller(Learner):
    """Makes an action likelier if it paid more than the member aspires to, and less likely if it paid less."""

    gamma: Annotated[Schedule, Between(0, 1)] = 1.0
    """Discounts only the rewards that come while it waits for its turn."""
    alpha: Rate = 0.1
    aspiration: Annotated[float, Between(-1e100, 1e100)] | None = None
    """The reward that neither pleases nor disappoints. By default it is the lowest reward so far (Cross, 1973)."""
    habituation: Rate = 0.0
    """How far each reward draws the aspiration toward itself."""
    scale: Annotated[float, Between(1e-100, 1e100)] | None = None
    """The distance from the aspiration that is a full stimulus. By default, that of the farthest reward so far."""

    def tables(self, task: Task) -> dict[str, Table]:
        return {
            "policy": Table(task.actions, 1 / task.actions),
            "aspiration": Table(1, self.aspiration or 0.0),
            "lowest": Table(1, math.inf),
            "highest": Table(1, -math.inf),
        }

    @property
    def aspires_to_lowest(self) -> bool:
        return self.aspiration is None

    @property
    def fixed_scale(self) -> float:
        return self.scale or 0.0

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        return by_weight(tables, tables.policy, turn)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        return by_weight_probability(tables, tables.policy, turn, action)

    def stimulus(self, tables: Tables, experience: Experience, rates: Rates) -> float:
        """Returns how pleasing a reward is, from -1 to 1, and then gets used to it."""
        at, reward = (experience.row, 0, experience.lane), experience.reward
        if self.aspires_to_lowest and reward < tables.lowest[at]:
            tables.aspiration[at] = reward
        tables.lowest[at], tables.highest[at] = min(tables.lowest[at], reward), max(tables.highest[at], reward)
        aspiration = tables.aspiration[at]
        tables.aspiration[at] += rates.habituation * (reward - aspiration)
        scale = self.fixed_scale or max(tables.highest[at] - aspiration, aspiration - tables.lowest[at])
        return 0.0 if scale == 0 else float(max(-1.0, min((reward - aspiration) / scale, 1.0)))

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, chosen, lane, policy = experience.row, experience.action, experience.lane, tables.policy
        step, of_chosen = rates.alpha * self.stimulus(tables, experience, rates), read(policy, row, chosen, lane)
        share_each = of_chosen / max(legal_count(tables) - 1, 1)
        for other in range(policy.shape[1]):
            # In all, p += step * (1 - p) if it is pleased, and p += step * p if it is not.
            of_other, is_rival = policy[row, other, lane], other != chosen and is_legal(tables, other)
            moved = step * pick(step >= 0, of_other, share_each)
            policy[row, other, lane] = pick(is_rival, max(of_other - moved, LEAST_WEIGHT), of_other)
            of_chosen += pick(is_rival, moved, 0.0)
        write(policy, row, chosen, lane, max(of_chosen, LEAST_WEIGHT))
