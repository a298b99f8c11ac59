"""Which moment a picture shows. A paused run holds two: the world before its last step, and the world after it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from coordtui.engine import ResolvedScenario, Run, Variable


def anyone_chooses(scenario: ResolvedScenario) -> bool:
    """Returns whether some agent has actions."""
    return any(agent.parts for agent in scenario.agents.values())


def shows_choice(run: Run, after: bool = False) -> bool:
    """Returns whether a picture shows the world in which the last actions were chosen, with those actions.

    Otherwise it shows the world as it is now, with no actions: at a trial's start, where nobody has any, or if
    `after` asks for that.
    """
    return run.step_number >= 0 and not after and anyone_chooses(run.scenario)


@contextmanager
def at_one_moment(run: Run, variables: Iterable[Variable], before: bool) -> Iterator[None]:
    """Makes `x` and `next.x` equal for a while: both are the value `before` the last step, or else the one after."""
    changing = [variable for variable in variables if variable.next]
    saved = [run.position(variable, before=not before).copy() for variable in changing]
    try:
        for variable in changing:
            run.position(variable, before=not before)[...] = run.position(variable, before=before)
        yield
    finally:
        for variable, positions in zip(changing, saved, strict=True):
            run.position(variable, before=not before)[...] = positions
