"""The policy that every learner should beat."""

from attrs import frozen

from coordtui.engine import Learner, Rates, Table, Tables, Task, Turn, below


@frozen
class Random(Learner):
    """Picks uniformly among its actions, even while it is evaluated, and learns nothing."""

    def tables(self, task: Task) -> dict[str, Table]:
        return {"choices": Table(1, task.actions, "int32")}

    def act(self, tables: Tables, turn: Turn, rates: Rates) -> int:
        return below(turn.key, tables.choices[turn.row, 0, turn.lane])
