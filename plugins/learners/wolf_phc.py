"""Policy hill-climbing that wins or learns fast (Bowling and Veloso, 2002)."""

from typing import Annotated

from attrs import frozen

from coordtui.engine import Between, Experience, Exploration, Learner, Rates, Table, Tables, Task, Turn, below, chance

from .q import Rate
from .values import get_value, greedy, set_value, value_tables
from .weights import heaviest, in_proportion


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

    def tables(self, task: Task) -> dict[str, Table]:
        even = Table(task.actions, 1 / task.actions)
        return {"policy": even, "average": even, "updates": Table()} | value_tables(task, self.initial)

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        if not turn.learning:
            return heaviest(tables.policy, turn.row, turn.lane, turn.key)
        if chance(turn.key + 1, rates.epsilon):
            return below(turn.key, tables.policy.shape[1])
        return in_proportion(tables.policy, turn.row, turn.lane, turn.key)

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        return float(tables.best[turn.row, 0, turn.lane])

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, lane, policy, average = experience.row, experience.lane, tables.policy, tables.average
        value = get_value(tables, row, experience.action, lane)
        set_value(tables, row, experience.action, lane, value + rates.alpha * (experience.target - value))

        tables.updates[row, 0, lane] += 1
        actions, lead = policy.shape[1], 0.0
        for action in range(actions):
            at = row, action, lane
            average[at] += (policy[at] - average[at]) / tables.updates[row, 0, lane]
            lead += (policy[at] - average[at]) * tables.values[at]

        step, best = rates.delta_win if lead > 0 else rates.delta_lose, greedy(tables, row, lane, experience.key)
        for action in range(actions):
            if action != best:
                moved = min(policy[row, action, lane], step / (actions - 1))
                policy[row, action, lane] -= moved
                policy[row, best, lane] += moved
