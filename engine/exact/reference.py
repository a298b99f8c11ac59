"""The most that a team's `return` can be, for the line on a learning curve and the gap in a summary."""

from time import monotonic

from attrs import frozen

from .. import registry
from ..errors import InputError
from ..scenario.study import Cell
from .enumeration import lasting, tables_of
from .supplied import trial_length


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
    """The optimum if it is found within about `seconds`, else the best bound, and None if there are no tables."""
    deadline = monotonic() + seconds
    try:
        length = trial_length(cell)
        tables = tables_of(cell, length, seconds)
        bound, search = (registry.find("solver", name).load()() for name in ("upper-bound", "optimum"))
    except InputError:
        return None
    horizon = lasting(tables, length)
    loose = bound.solve(tables, horizon, 1.0, time_limit=max(deadline - monotonic(), 0))
    found = search.solve(tables, horizon, 1.0, time_limit=max(deadline - monotonic(), 0))
    if found.exact:
        return Reference(found.value, exact=True)
    return Reference(min(loose.upper, found.upper), exact=False) if loose.exact else None
