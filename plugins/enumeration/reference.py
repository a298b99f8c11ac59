"""The most that a team's `return` can be, for the line on a learning curve and the gap in a summary."""

from time import monotonic

from attrs import frozen

from coordtui.engine import Cell, InputError, problem_of, solve


@frozen
class Reference:
    """No team whose members act on their own observations has a higher expected `return` than `value`."""

    value: float
    exact: bool
    """Whether some team earns it."""

    @property
    def label(self) -> str:
        return "optimum" if self.exact else "upper bound"


def reference(cell: Cell, seconds: float = 1.0) -> Reference | None:
    """Returns the optimum if it is found in about `seconds`, else the best bound, or None without exact tables.

    It is None too if an action is forced: the team may then be kept from the optimum, or be led past it.
    """
    if any(agent.forced for agent in cell.scenario.agents.values()):
        return None
    deadline = monotonic() + seconds
    try:
        problem = problem_of(cell, discount=1.0, seconds=seconds)
        values = solve(problem, time_limit=max(deadline - monotonic(), 0))
    except InputError:
        return None
    if not (values.optimum.exact or values.upper_bound.exact):
        return None
    return Reference(values.optimum.upper, values.optimum.exact)
