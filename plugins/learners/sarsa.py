"""SARSA (Rummery and Niranjan, 1994)."""

from typing import ClassVar

from attrs import frozen

from coordtui.engine import Rates, Table, Tables, Task, Turn

from .q import QLearning
from .values import get_value

ACTION, KEY = 0, 1


@frozen
class Sarsa(QLearning):
    """Moves each value toward the reward plus the value of the action that it really takes next."""

    knows_masks: ClassVar[bool] = True

    def tables(self, task: Task) -> dict[str, Table]:
        return super().tables(task) | {"promise": Table(2, -1, "int64")}

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        # The update in between may change what is best, so the choice is made now and kept.
        action = super().act(tables, turn, rates)
        tables.promise[turn.row, ACTION, turn.lane] = action
        tables.promise[turn.row, KEY, turn.lane] = turn.key
        return get_value(tables, turn.row, action, turn.lane)

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        # The key names the turn, so a promise made as a trial ended does not bind the next trial.
        if turn.learning and tables.promise[turn.row, KEY, turn.lane] == turn.key:
            return int(tables.promise[turn.row, ACTION, turn.lane])
        return super().act(tables, turn, rates)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        """A promised action was drawn by this same rule, though one update earlier."""
        return super().probability(tables, turn, rates, action)
