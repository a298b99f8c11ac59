"""The joint-action learner (Claus and Boutilier, 1998)."""

from typing import ClassVar

from attrs import frozen

from coordtui.engine import Experience, Rates, Table, Tables, Task, Unsuitable

from .q import QLearning
from .values import rescan


@frozen
class JointAction(QLearning):
    """Learns the value of each joint action, and expects the others to go on playing as they have."""

    sees_others: ClassVar[bool] = True

    def tables(self, task: Task) -> dict[str, Table]:
        if task.others == 1:
            raise Unsuitable('it learns what the other agents do, and no other agent has a choice to make. Use "q".')
        return super().tables(task) | {
            "joint": Table(task.actions * task.others, self.initial),
            "seen": Table(task.others),
        }

    def set_initial(self, tables: Tables, row: int, lane: int, action: int, value: float) -> None:
        super().set_initial(tables, row, lane, action, value)
        others = tables.seen.shape[1]
        for theirs in range(others):
            tables.joint[row, action * others + theirs, lane] = value

    def learn(self, tables: Tables, experience: Experience, rates: Rates) -> None:
        row, lane, others = experience.row, experience.lane, tables.seen.shape[1]
        at = row, experience.action * others + experience.others, lane
        tables.joint[at] = min(self.update(tables.joint[at], experience.target, rates), rates.cap)
        tables.seen[row, experience.others, lane] += 1
        plays = 0.0
        for theirs in range(others):
            plays += tables.seen[row, theirs, lane]
        for action in range(tables.values.shape[1]):
            total = 0.0
            for theirs in range(others):
                total += tables.joint[row, action * others + theirs, lane] * tables.seen[row, theirs, lane]
            tables.values[row, action, lane] = total / plays
        rescan(tables, row, lane)
