"""A greedy action that a tie never moves, which is how partners come to agree on one of several optima."""

from attrs import frozen

from coordtui.engine import Experience, Rates, Table, Tables, Task, Turn, has_mask, is_legal

from .q import ValueLearner
from .values import best_value, get_value, greedy

UNSET = -1


def usable_kept(tables: Tables, turn: Turn) -> int:
    """Returns the kept action, or UNSET if there is none or it does not fit the legal actions of this turn."""
    kept = int(tables.kept[turn.row, 0, turn.lane])
    if kept != UNSET and has_mask(tables):  # it may have been kept while other actions were legal
        value = get_value(tables, turn.row, kept, turn.lane)
        if not is_legal(tables, kept) or value < best_value(tables, turn.row, turn.lane):
            return UNSET
    return kept


@frozen
class Steadfast(ValueLearner):
    """Keeps one action for each observation, until another is strictly better."""

    def tables(self, task: Task) -> dict[str, Table]:
        return super().tables(task) | {"kept": Table(1, UNSET, "int32")}

    def favourite(self, tables: Tables, turn: Turn) -> int:
        kept = usable_kept(tables, turn)
        return kept if kept != UNSET else super().favourite(tables, turn)

    def probability(self, tables: Tables, turn: Turn, rates: Rates, action: int) -> float:
        kept = usable_kept(tables, turn)
        if kept == UNSET:
            return super().probability(tables, turn, rates, action)
        return self._with_exploration(tables, turn, rates, action, 1.0 if action == kept else 0.0)

    def reconsider(self, tables: Tables, experience: Experience) -> None:
        """The first action that it keeps is the one just played, unless that is already beaten."""
        row, lane = experience.row, experience.lane
        kept = int(tables.kept[row, 0, lane])
        if kept == UNSET:
            kept = experience.action
        if get_value(tables, row, kept, lane) < best_value(tables, row, lane):
            kept = greedy(tables, row, lane, experience.key)
        tables.kept[row, 0, lane] = kept
