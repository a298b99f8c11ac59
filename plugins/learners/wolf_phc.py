"""Policy hill-climbing that wins or learns fast (Bowling and Veloso, 2002)."""

from typing import Annotated, Any, ClassVar

from attrs import frozen

from coordtui.engine import (
    Between,
    Experience,
    Exploration,
    Learner,
    Rates,
    Table,
    Tables,
    Task,
    Turn,
    chance,
    has_mask,
    is_legal,
    pick,
    random_action,
    read,
    write,
)

from .q import Rate
from .values import best_value, get_value, greedy, greedy_probability, set_value, value_tables
from .weights import by_weight, by_weight_probability, legal_count, legal_total, with_epsilon


def legal_share(tables: Tables, policy: Any, row: int, lane: int) -> float:
    """The probability that a policy gives to the legal actions together."""
    return legal_total(tables, policy, row, lane) if has_mask(tables) else 1.0


def is_winning(tables: Tables, row: int, lane: int) -> bool:
    """Whether the policy is worth more than its own average, when both choose among the legal actions."""
    share, average_share = legal_share(tables, tables.policy, row, lane), legal_share(tables, tables.average, row, lane)
    if share == 0 or average_share == 0:
        return False
    lead = 0.0
    for action in range(tables.policy.shape[1]):
        at = row, action, lane
        if is_legal(tables, action):
            lead += (tables.policy[at] / share - tables.average[at] / average_share) * tables.values[at]
    return bool(lead > 0)


@frozen
class WolfPhc(Learner):
    """Shifts a mixed policy toward its best action: slowly while that policy beats its own average, else fast."""

    alpha: Rate = 0.1
    initial: Annotated[float, Between(-1e100, 1e100)] = 0.0
    epsilon: Annotated[Exploration, Between(0, 1)] = 0.0
    delta_win: Rate = 0.03
    """The most probability that one step moves while it is winning."""
    delta_lose: Rate = 0.06
    """The same while it is losing."""

    knows_masks: ClassVar[bool] = True

    def tables(self, task: Task) -> dict[str, Table]:
        even = Table(task.actions, 1 / task.actions)
        return {"policy": even, "average": even, "updates": Table()} | value_tables(task, self.initial)

    def set_initial(self, tables: Tables, row: int, lane: int, action: int, value: float) -> None:
        set_value(tables, row, action, lane, value)

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        if turn.learning and chance(turn.key + 1, rates.epsilon):
            return random_action(tables, turn.key)
        if legal_share(tables, tables.policy, turn.row, turn.lane) == 0:  # the policy has only illegal actions left
            return greedy(tables, turn.row, turn.lane, turn.key)
        return by_weight(tables, tables.policy, turn)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        if legal_share(tables, tables.policy, turn.row, turn.lane) == 0:
            otherwise = greedy_probability(tables, turn.row, turn.lane, action)
        else:
            otherwise = by_weight_probability(tables, tables.policy, turn, action)
        return with_epsilon(tables, turn, rates, action, otherwise)

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        return best_value(tables, turn.row, turn.lane)

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, lane, policy, average = experience.row, experience.lane, tables.policy, tables.average
        value = get_value(tables, row, experience.action, lane)
        set_value(tables, row, experience.action, lane, value + rates.alpha * (experience.target - value))

        tables.updates[row, 0, lane] = updates = tables.updates[row, 0, lane] + 1
        for action in range(policy.shape[1]):
            at = row, action, lane
            average[at] += (policy[at] - average[at]) / updates

        step = rates.delta_win if is_winning(tables, row, lane) else rates.delta_lose
        step *= legal_share(tables, policy, row, lane)
        best, rivals = greedy(tables, row, lane, experience.key), max(legal_count(tables) - 1, 1)
        of_best = read(policy, row, best, lane)
        for action in range(policy.shape[1]):
            is_rival = action != best and is_legal(tables, action)
            moved = pick(is_rival, min(policy[row, action, lane], step / rivals), 0.0)
            policy[row, action, lane] -= moved
            of_best += moved
        write(policy, row, best, lane, of_best)
