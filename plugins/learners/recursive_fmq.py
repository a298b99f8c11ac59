"""Recursive FMQ (Matignon, Laurent and Le Fort-Piat, 2012)."""

from attrs import frozen

from coordtui.engine import Experience, Rates, Table, Tables, Task

from .fmq import require_one_observation
from .q import Rate
from .steadfast import Steadfast
from .values import set_value


@frozen
class RecursiveFmq(Steadfast):
    """Values an action between its mean and its best reward, by how often the best has come lately."""

    alpha: Rate = 0.1
    alpha_f: Rate = 0.01
    """The learning rate of that frequency."""

    def tables(self, task: Task) -> dict[str, Table]:
        require_one_observation(task)
        return super().tables(task) | {
            "q": Table(task.actions, self.initial),
            "record": Table(task.actions, self.initial),
            "frequency": Table(task.actions, 1.0),
        }

    def set_initial(self, tables: Tables, row: int, lane: int, action: int, value: float) -> None:
        super().set_initial(tables, row, lane, action, value)
        tables.q[row, action, lane] = value
        tables.record[row, action, lane] = value

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        at, reward = (experience.row, experience.action, experience.lane), experience.reward
        tables.q[at] += rates.alpha * (reward - tables.q[at])
        if reward > tables.record[at]:
            tables.record[at], tables.frequency[at] = reward, 1.0
        else:
            tables.frequency[at] += rates.alpha_f * (int(reward == tables.record[at]) - tables.frequency[at])
        value = (1 - tables.frequency[at]) * tables.q[at] + tables.frequency[at] * tables.record[at]
        set_value(tables, experience.row, experience.action, experience.lane, value)
        self.reconsider(tables, experience)
