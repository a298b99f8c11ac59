"""The value that cannot be beaten."""

from attrs import define

from coordtui.engine import Solution, Solver, Watch
from coordtui.engine.exact import Tables

from .induction import best, value_bounds


@define(frozen=True)
class FullyObservable(Solver):
    """An upper bound: the optimum if every agent saw the state before every step, the first included."""

    def run(self, tables: Tables, horizon: int, discount: float, watch: Watch) -> Solution:
        lower, upper = value_bounds(tables, horizon, discount, best, watch)
        return Solution(upper, lower, upper, stopped_by=None if lower == upper else "time")
