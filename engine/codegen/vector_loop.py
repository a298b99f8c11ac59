"""The loop over the copies of a vector environment. Its source is copied after a program, as `loop.py`'s is."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    advance: Any = None
    first_refused: Any = None
    give: Any = None
    write_outcome: Any = None
    write_view: Any = None


def step_copies(
    worlds: Any,
    data: Any,
    tables: Any,
    curve: Any,
    log: Any,
    actions: Any,
    view: Any,
    final_view: Any,
    outcome: Any,
    at_copy: Any,
    ticks: int,
) -> int:
    """Takes one tick in each world, and writes what its agents see then into `view`.

    With two `ticks`, a world whose trial has just ended goes into `final_view`, and then starts its next trial. With
    none, the worlds are only looked at. `at_copy[0]` is the copy at hand, for the message of an error.

    Returns -1, or the first member whose action is refused. No world has changed then.
    """
    for copy in range(len(worlds) if ticks else 0):
        at_copy[0] = copy
        member: int = first_refused(worlds[copy], copy, actions)
        if member >= 0:
            return member
    for copy in range(len(worlds)):
        at_copy[0] = copy
        w = worlds[copy]
        for tick in range(ticks):
            if tick == 1:
                if not w.over:
                    break
                write_view(w, copy, final_view)
            give(w, copy, actions)
            advance(w, data, tables, curve, log, 1, w.trial + 2)
            if w.step >= 0:
                write_outcome(w, copy, outcome)
        write_view(w, copy, view)
    return -1
