"""The value to beat."""

from attrs import define

from coordtui.engine import Solution, Solver, Watch
from coordtui.engine.exact import Tables

from .induction import average, value_bounds


@define(frozen=True)
class RandomPolicy(Solver):
    """The value when every agent draws each action uniformly."""

    def run(self, tables: Tables, horizon: int, discount: float, watch: Watch) -> Solution:
        lower, upper = value_bounds(tables, horizon, discount, average, watch)
        return Solution(lower, lower, upper, stopped_by=None if lower == upper else "time")
