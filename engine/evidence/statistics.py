"""Intervals over runs, and differences between cells. Trials are not independent, nor are runs of one unit."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from attrs import evolve, frozen

from ..contracts.metric import Floats
from ..results.cell_result import CellResult
from ..results.estimates import iqm_of
from ..results.estimates import median_of as median_of
from ..results.places import place
from ..results.results import Results
from ..results.summary import LEVEL, Means, mean_of, sign_test
from ..results.units import Units, linked

MOST_PAIRED = 8
"""Beyond this many cells, each is compared with the first alone."""


@frozen
class Difference:
    """`first` minus `second`, run by run."""

    first: str
    second: str
    runs: int
    """How many independent pairs it rests on. Runs that share an ancestor count once."""
    mean: float
    low: float
    high: float
    """`low` to `high` holds for all the differences at once with 95% confidence (Bonferroni)."""
    effect: float
    """Cohen's d_z: the mean difference over its standard deviation."""
    p: float
    """Of the paired t test, corrected by Holm's method."""


STATISTICS = {"mean": mean_of, "median": median_of, "iqm": iqm_of}


def paired(first: CellResult, minuends: Floats, second: CellResult, subtrahends: Floats) -> tuple[Floats, Units]:
    """Returns run k's number in one cell minus run k's in the other, for the runs in both, and their units.

    If just one of the cells is cross-play, each of its runs is paired with the run that it goes on from.
    """
    here, there = _matching(first, second) if "others" in first.partners else _matching(second, first)[::-1]
    with np.errstate(invalid="ignore"):
        return minuends[here] - subtrahends[there], linked(first.units[here], second.units[there])


def _matching(cell: CellResult, other: CellResult) -> tuple[Units, Units]:
    """Returns the positions of those runs of a cell that have a counterpart in another, and of their counterparts."""
    wanted = cell.numbers if "others" in other.partners else cell.pairs[:, 0]
    found = np.flatnonzero(np.isin(wanted, other.numbers))
    order = np.argsort(other.numbers)
    return found, order[np.searchsorted(other.numbers, wanted[found], sorter=order)]


def paired_differences(results: Results, metric: str) -> list[Difference]:
    """Returns the differences between conditions at the same settings, or else a sweep's cells, or else phases."""
    pairs = _pairs([cell for cell in results.cells if metric in cell.metrics])
    level = 1 - (1 - LEVEL) / max(len(pairs), 1)
    found = []
    for first, second in pairs:
        differences, units = paired(first, first.usable_final(metric), second, second.usable_final(metric))
        mean, (effect, p) = mean_of(differences, level, units), _test(differences, units)
        found.append(Difference(first.label, second.label, mean.runs, mean.value, mean.low, mean.high, effect, p))
    return [evolve(each, p=p) for each, p in zip(found, holm([each.p for each in found]), strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Returns p values corrected by Holm's method, which bounds the chance of any false rejection."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(corrected, 1)]


def compared_groups(cells: list[CellResult]) -> list[list[CellResult]]:
    """Returns the cells that are compared with each other: the conditions at each setting, a sweep, or the phases."""
    groups: dict[str | None, list[CellResult]] = {}
    has_conditions = len({cell.condition for cell in cells}) > 1
    has_sweep = any(cell.swept != cells[0].swept for cell in cells)
    for cell in cells:
        same_phase = cell.phase if has_sweep else None
        groups.setdefault(place(None, cell.settings) if has_conditions else same_phase, []).append(cell)
    return list(groups.values())


def _pairs(cells: list[CellResult]) -> list[tuple[CellResult, CellResult]]:
    return [
        (later, earlier)
        for group in compared_groups(cells)
        for earlier, later in (
            combinations(group, 2) if len(group) <= MOST_PAIRED else ((group[0], other) for other in group[1:])
        )
    ]


def _test(differences: Floats, units: Units) -> tuple[float, float]:
    """Returns the effect size, and the two-sided p value before correction."""
    from scipy.special import stdtr

    means = Means.of(differences, units)
    count, mean, deviation = int(means.count[0]), float(means.mean[0]), float(means.deviation[0])
    if count < 2 or mean == deviation == 0:
        return math.nan, 1.0
    if deviation == 0:  # t is undefined, and the sign test is not
        return math.copysign(math.inf, mean), min(sign_test(int(means.unrelated[0])), 1.0)
    return mean / deviation, float(2 * stdtr(count - 1, -abs(mean) / float(means.error[0])))
