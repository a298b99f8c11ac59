"""The unit of analysis: runs that share something, such as the ancestor that trained their tables, count as one.

Each run has the number of its unit. Runs with different numbers are independent. A run that shares nothing has its own
number, so a run and its descendants have the same one, even in different cells.

With partners from other runs, a run descends from several ancestors, and no grouping makes the runs independent. Then
the units *overlap*: they are `[run, ancestor]`, and two runs are independent if they have no number in common.
"""

import numpy as np
from numpy.typing import NDArray

from ..contracts.metric import Floats

Units = NDArray[np.int64]


def count_units(units: Units) -> int:
    """Returns how many different units there are."""
    return len(set(units.ravel().tolist()))


def overlap(units: Units) -> bool:
    """Returns whether each run has several ancestors."""
    return units.ndim > 1


def linked(first: Units, second: Units) -> Units:
    """Returns the unit of each pair of runs, as in a difference. Pairs that share a unit, even by a chain, are one."""
    if np.array_equal(first, second):
        return first
    if overlap(first) or overlap(second):
        return np.column_stack([first, second])
    parents: dict[int, int] = {}

    def root(unit: int) -> int:
        while unit in parents:
            unit = parents[unit]
        return unit

    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        if root(one) != root(other):
            lower, higher = sorted((root(one), root(other)))
            parents[higher] = lower
    return np.array([root(unit) for unit in first.tolist()], np.int64)


def unit_means(values: Floats, units: Units | None) -> Floats:
    """Returns the mean of the finite values of each unit that has any."""
    values, groups = _grouped(values, units)
    return np.array([group.mean() for group in groups]) if groups else values


def unit_medians(values: Floats, units: Units | None) -> Floats:
    """Returns the median of the finite values of each unit that has any."""
    values, groups = _grouped(values, units)
    return np.array([np.median(group) for group in groups]) if groups else values


def _grouped(values: Floats, units: Units | None) -> tuple[Floats, list[Floats]]:
    """Returns the finite values, and those of each unit. There are no groups if units overlap or none is shared."""
    known = np.isfinite(values)
    values = values[known]
    if units is None or overlap(units) or count_units(units[known]) == len(values):
        return values, []
    order = np.argsort(units[known], kind="stable")
    return values, np.split(values[order], np.flatnonzero(np.diff(units[known][order])) + 1)
