"""A greedy action that a tie never moves, which is how partners come to agree on one of several optima."""

from attrs import frozen

from coordtui.engine import Experience, Table, Tables, Task, Turn

from .q import ValueLearner
from .values import get_value, greedy

UNSET = -1


@frozen
class Steadfast(ValueLearner):
    """Keeps one action for each observation, until another is strictly better."""

    def tables(self, task: Task) -> dict[str, Table]:
        return super().tables(task) | {"kept": Table(1, UNSET, "int32")}

    def favourite(self, tables: Tables, turn: Turn) -> int:
        kept = int(tables.kept[turn.row, 0, turn.lane])
        return super().favourite(tables, turn) if kept == UNSET else kept

    def reconsider(self, tables: Tables, experience: Experience) -> None:
        """The first action that it keeps is the one just played, unless that is already beaten."""
        row, lane = experience.row, experience.lane
        kept = int(tables.kept[row, 0, lane])
        if kept == UNSET:
            kept = experience.action
        if get_value(tables, row, kept, lane) < tables.best[row, 0, lane]:
            kept = greedy(tables, row, lane, experience.key)
        tables.kept[row, 0, lane] = kept
