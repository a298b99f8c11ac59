"""Where one mark of a view stands: when the last actions were chosen, and after the step."""

import ast
import math
from copy import deepcopy
from typing import Any, NamedTuple

from coordtui.engine import Cell, Run, ScenarioError
from coordtui.engine.expressions import parse
from coordtui.engine.scenario import Mark, dependencies_of

from .moments import at_one_moment, shows_choice


class Spot(NamedTuple):
    """A place on the grid, with the value that a mark shows there."""

    row: float
    col: float
    value: Any = None

    @property
    def square(self) -> tuple[int, int]:
        """The row and the column of the nearest square."""
        return round(self.row), round(self.col)


class Placement:
    """What a mark's expressions read, and from that what they give at each moment."""

    def __init__(self, cell: Cell, name: str, mark: Mark) -> None:
        self._cell, self._name, self._mark = cell, name, mark
        scenario = cell.scenario
        place, value = (dependencies_of(tree, scenario) for tree in _place_and_value(mark.at or mark.grid))
        self.reads = place.names | value.names
        """Every name that it depends on, through definitions too."""
        self.moves = bool(place.after | value.after)
        """Whether it reads some `next.x`."""
        parts = {part for agent in scenario.agents.values() for part in agent.parts}
        self.shows_actions_of = [
            agent.name for agent in scenario.agents.values() if agent.name in self.reads and self.reads & {*agent.parts}
        ]
        self._variables = [variable for variable in scenario.variables if variable.name in self.reads]
        compared = (place.before & place.after) | (value.before & value.after)
        self._rewound = [variable for variable in self._variables if variable.name not in compared]
        self._value_is_action = bool(value.names & parts)
        placed_by_state = any(variable.name in place.names for variable in self._variables)
        self.is_action = not self.moves and bool(place.names & parts or (self._value_is_action and not placed_by_state))
        """Whether there is nothing to it but an action, so that it has no place between steps."""

    def spots(self, run: Run, after: bool = False) -> list[Spot]:
        """Returns where the mark stands in the picture of the last step, or else `after` that step."""
        if shows_choice(run, after):
            with at_one_moment(run, self._rewound, before=True):
                return self._evaluated(run, strictly=not self.moves)
        if self.is_action:
            return []
        with at_one_moment(run, self._rewound if run.step_number >= 0 else self._variables, before=False):
            spots = self._evaluated(run, strictly=run.step_number >= 0 and self.moves)
        return [Spot(spot.row, spot.col) for spot in spots] if self._value_is_action else spots

    def outcome(self, run: Run) -> list[Spot]:
        """Returns where the last step took the mark, if it reads `next.x`."""
        return self._evaluated(run, strictly=True) if self.moves else []

    def arrows(self, run: Run) -> list[Spot]:
        """Returns how many rows and columns each of the mark's arrows spans, in the last step."""
        return self._evaluated(run, strictly=True, key="arrow") if self._mark.arrow else []

    def _evaluated(self, run: Run, strictly: bool, key: str = "at") -> list[Spot]:
        """Returns what an expression gives. Unless `strictly`, an error means that something has no value yet."""
        path = ("view", "marks", self._name, key)
        try:
            found = run.evaluate(getattr(self._mark, key), path)
        except ScenarioError:
            if strictly:
                raise
            return []
        try:
            spots = [Spot(*each) for each in (found if not found or isinstance(found[0], list) else [found])]
            return [spot for spot in spots if math.isfinite(spot.row + spot.col)]
        except TypeError:
            wanted = "(row, col) or (row, col, value), or many" if key == "at" else "(rows, cols), or many"
            raise self._cell.layers.locate(ScenarioError(path, f"give {wanted}.")) from None


def _place_and_value(expression: str) -> tuple[ast.expr, ast.expr]:
    """Splits `(row, col, value) for …` into `(row, col) for …` and the value. Any other form is all place."""
    tree = deepcopy(parse(expression, ()).tree)
    item = tree.elt if isinstance(tree, ast.GeneratorExp | ast.ListComp) else tree
    if isinstance(item, ast.Tuple) and len(item.elts) == 3:
        return tree, item.elts.pop()
    return tree, ast.Constant(0)
