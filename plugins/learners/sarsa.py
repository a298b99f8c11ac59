"""SARSA (Rummery and Niranjan, 1994)."""

from typing import Any, ClassVar

from attrs import frozen

from coordtui.engine import Array, Rates, Tables, Task, Turn

from .q import QLearning
from .values import get_value


@frozen
class Sarsa(QLearning):
    """Moves each value toward the reward plus the value of the action that it really takes next."""

    knows_masks: ClassVar[bool] = True

    def tables(self, task: Task) -> dict[str, Any]:
        note = Array(start=-1, dtype="int64", per="member", kept=False)
        return super().tables(task) | {"promise": note, "promised_for": note}

    def worth(self, tables: Tables, turn: Turn, rates: Rates) -> float:
        # The update in between may change what is best, so the choice is made now and kept.
        action = super().act(tables, turn, rates)
        tables.promise[turn.member] = action
        tables.promised_for[turn.member] = turn.key
        return get_value(tables, turn.row, action, turn.lane)

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        # The key names the turn, so a promise made as a trial ended does not bind the next trial.
        if turn.learning and tables.promised_for[turn.member] == turn.key:
            return int(tables.promise[turn.member])
        return super().act(tables, turn, rates)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        """A promised action was drawn by this same rule, though one update earlier."""
        return super().probability(tables, turn, rates, action)
