"""Backward induction over states, for teams whose choice at a step depends on nothing but the state."""

from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from coordtui.engine import Floats, Watch
from coordtui.engine.exact import Tables

Choice = Callable[[Floats], Floats]


def best(action_values: Floats) -> Floats:
    return np.asarray(action_values.max(axis=0))


def average(action_values: Floats) -> Floats:
    return np.asarray(action_values.mean(axis=0))


def action_values(tables: Tables, discount: float, choose: Choice) -> Iterator[Floats]:
    """Yields Q[ja, s] with 1, 2, 3... steps left, when `choose` turns Q into V at each later step."""
    values = tables.reward
    while True:
        yield values
        values = tables.reward + discount * (tables.transition @ choose(values))


def value_bounds(tables: Tables, horizon: int, discount: float, choose: Choice, watch: Watch) -> tuple[float, float]:
    """Returns bounds on the value: equal, or if time runs out, wide enough for the steps that were not reached."""
    least, most = float(tables.reward.min()), float(tables.reward.max())
    for steps, values in enumerate(islice(action_values(tables, discount, choose), horizon), start=1):
        reached = float(tables.start @ choose(values))
        rest = discount**steps * total_weight(horizon - steps, discount)
        bounds = reached + rest * least, reached + rest * most
        watch.report(*bounds)
        if watch.expired:
            break
    return bounds


def total_weight(steps: int, discount: float) -> float:
    return steps if discount == 1 else (1 - discount**steps) / (1 - discount)
