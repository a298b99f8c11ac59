"""A greedy action that a tie never moves, which is how partners come to agree on one of several optima."""

from attrs import frozen

from coordtui.engine import Experience, Table, Tables, Task, Turn, has_mask, is_legal

from .q import ValueLearner
from .values import best_value, get_value, greedy

UNSET = -1


@frozen
class Steadfast(ValueLearner):
    """Keeps one action for each observation, until another is strictly better."""

    def tables(self, task: Task) -> dict[str, Table]:
        return super().tables(task) | {"kept": Table(1, UNSET, "int32")}

    def favourite(self, tables: Tables, turn: Turn) -> int:
        kept = int(tables.kept[turn.row, 0, turn.lane])
        usable = kept != UNSET
        if usable and has_mask(tables):  # it may have been kept while other actions were legal
            value = get_value(tables, turn.row, kept, turn.lane)
            usable = is_legal(tables, kept) and value >= best_value(tables, turn.row, turn.lane)
        return kept if usable else super().favourite(tables, turn)

    def reconsider(self, tables: Tables, experience: Experience) -> None:
        """The first action that it keeps is the one just played, unless that is already beaten."""
        row, lane = experience.row, experience.lane
        kept = int(tables.kept[row, 0, lane])
        if kept == UNSET:
            kept = experience.action
        if get_value(tables, row, kept, lane) < best_value(tables, row, lane):
            kept = greedy(tables, row, lane, experience.key)
        tables.kept[row, 0, lane] = kept
