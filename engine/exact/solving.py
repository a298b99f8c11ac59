"""What the solvers together say of one cell."""

from collections.abc import Callable
from math import inf
from time import monotonic

from attrs import evolve, frozen

from .. import registry
from ..contracts.solver import Progress, Solution, Solver
from ..errors import InputError
from ..scenario.study import Cell
from .tables import Tables

LEAST_SECONDS = 0.5  # for the two quick solvers, however short the limit


@frozen
class Problem:
    """What a solver is given."""

    tables: Tables
    horizon: int
    discount: float

    @property
    def steps(self) -> int:
        """The horizon, or fewer if nothing can be earned or lost after them."""
        return int(registry.service("enumeration").paying_steps(self.tables, self.horizon))


@frozen
class Values:
    """What the three solvers found."""

    random: Solution
    upper_bound: Solution
    optimum: Solution


def problem_of(cell: Cell, horizon: int | None = None, discount: float | None = None, seconds: float = inf) -> Problem:
    """Returns a cell's exact tables, or raises `InputError` to say why it has none.

    The horizon defaults to one whole trial, and the discount to that of the tables: 1, unless they come from a file.
    """
    if horizon is not None and not 1 <= horizon <= 10**9:
        raise InputError(f"the horizon must be from 1 to 1,000,000,000, not {horizon}")
    enumeration = registry.service("enumeration")
    steps = horizon or enumeration.trial_length(cell)
    tables = enumeration.tables_of(cell, steps, seconds)
    horizon = horizon or enumeration.paying_steps(tables, steps)
    return Problem(tables, horizon, tables.discount if discount is None else discount)


def solve(
    problem: Problem,
    *,
    solver: str = "optimum",
    time_limit: float | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Values:
    """Returns the random policy's value, an upper bound, and the optimum or the best bounds on it that were found.

    The three solvers share `time_limit`.
    """
    solvers: list[Solver] = [registry.find("solver", name).load()() for name in ("random", "upper-bound", solver)]
    if time_limit is not None and not time_limit >= 0:
        raise InputError(f"the time limit must be at least 0 seconds, not {time_limit}")
    limit, began = inf if time_limit is None else time_limit, monotonic()
    task = problem.tables, problem.steps, problem.discount
    random, bound = (quick.solve(*task, time_limit=max(limit / 4, LEAST_SECONDS)) for quick in solvers[:2])
    found = solvers[2].solve(*task, time_limit=max(limit - (monotonic() - began), 0), progress=progress)
    if not found.exact:
        lower = found.lower if found.policy else max(found.lower, random.lower)
        found = evolve(found, lower=lower, upper=max(lower, min(found.upper, bound.upper)))
    return Values(random, bound, found)
