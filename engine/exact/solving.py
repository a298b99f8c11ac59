"""What the solvers together say of one cell."""

from collections.abc import Callable, Iterable
from math import inf
from time import monotonic

import numpy as np
from attrs import astuple, evolve, frozen

from coordtui.plugins.enumeration.enumeration import lasting, tables_of
from coordtui.plugins.enumeration.supplied import trial_length

from .. import registry
from ..contracts.solver import Progress, Solution, Solver
from ..errors import InputError
from ..scenario.study import Cell
from .tables import Tables

GRACE = 0.5  # seconds for the two quick solvers, however short the limit


@frozen
class Problem:
    tables: Tables
    horizon: int
    discount: float

    @property
    def steps(self) -> int:
        """The horizon, or fewer if nothing can be earned or lost after them."""
        return lasting(self.tables, self.horizon)

    def same_as(self, other: "Problem") -> bool:
        pairs = zip(*(astuple(problem.tables, recurse=False) for problem in (self, other)), strict=True)
        alike = all(np.array_equal(a, b) if isinstance(a, np.ndarray) else np.all(a == b) for a, b in pairs)
        return alike and (self.horizon, self.discount) == (other.horizon, other.discount)


@frozen
class Values:
    random: Solution
    upper_bound: Solution
    optimum: Solution


def problem_of(cell: Cell, horizon: int | None = None, discount: float | None = None, seconds: float = inf) -> Problem:
    """By default, one whole trial at the discount of the tables, which is 1 unless they come from a file."""
    if horizon is not None and not 1 <= horizon <= 10**9:
        raise InputError(f"the horizon must be from 1 to 1,000,000,000, not {horizon}")
    tables = tables_of(cell, horizon or trial_length(cell), seconds)
    horizon = horizon or lasting(tables, trial_length(cell))
    return Problem(tables, horizon, tables.discount if discount is None else discount)


def distinct_problems(
    cells: Iterable[Cell], horizon: int | None = None, discount: float | None = None
) -> list[tuple[Problem, list[Cell]]]:
    """Each with the cells that pose it. Cells that differ only in their learners pose the same one."""
    found: list[tuple[Problem, list[Cell]]] = []
    for cell in cells:
        try:
            problem = problem_of(cell, horizon, discount)
        except InputError as error:
            raise InputError(f"{error} (in {cell.label})" if cell.label else str(error)) from None
        if same := next((its for known, its in found if known.same_as(problem)), None):
            same.append(cell)
        else:
            found.append((problem, [cell]))
    return found


def solve(
    problem: Problem,
    *,
    solver: str = "optimum",
    time_limit: float | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Values:
    """The three share `time_limit`. The bounds on the optimum are the best that any of them found."""
    solvers: list[Solver] = [registry.find("solver", name).load()() for name in ("random", "upper-bound", solver)]
    if time_limit is not None and not time_limit >= 0:
        raise InputError(f"the time limit must be at least 0 seconds, not {time_limit}")
    limit, began = inf if time_limit is None else time_limit, monotonic()
    task = problem.tables, problem.steps, problem.discount
    random, bound = (quick.solve(*task, time_limit=max(limit / 4, GRACE)) for quick in solvers[:2])
    found = solvers[2].solve(*task, time_limit=max(limit - (monotonic() - began), 0), progress=progress)
    if not found.exact:
        lower = found.lower if found.policy else max(found.lower, random.lower)
        found = evolve(found, lower=lower, upper=max(lower, min(found.upper, bound.upper)))
    return Values(random, bound, found)
