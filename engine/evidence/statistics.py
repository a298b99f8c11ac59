"""Intervals over runs, and differences between cells. Trials are not independent, nor are runs of one unit."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from attrs import evolve, frozen

from ..contracts.metric import Floats
from ..results.cell_result import CellResult
from ..results.places import place
from ..results.results import Results
from ..results.summary import LEVEL, Estimate, Moments, mean_of, middle, sign_test
from ..results.units import Units, linked, unit_means, unit_medians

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


def median_of(values: Floats, level: float = LEVEL, units: Units | None = None) -> Estimate:
    """Returns the median of the units' medians, with an interval between two order statistics."""
    from scipy.special import bdtr

    ordered = np.sort(unit_medians(values, units))
    count = len(ordered)
    outside = int(np.sum(bdtr(np.arange(count), count, 0.5) <= (1 - level) / 2))
    low, high = (float(ordered[outside - 1]), float(ordered[-outside])) if outside else (-math.inf, math.inf)
    return Estimate(middle(ordered), low, high, count)


STATISTICS = {"mean": mean_of, "median": median_of}


def paired(first: CellResult, minuends: Floats, second: CellResult, subtrahends: Floats) -> tuple[Floats, Units]:
    """Returns run k's number in one cell minus run k's in the other, for the runs in both, and their units."""
    _, here, there = np.intersect1d(first.numbers, second.numbers, return_indices=True)
    with np.errstate(invalid="ignore"):
        return minuends[here] - subtrahends[there], linked(first.units[here], second.units[there])


def paired_differences(results: Results, metric: str) -> list[Difference]:
    """Returns the differences between conditions at the same settings, or else between a sweep's cells."""
    pairs = _pairs([cell for cell in results.cells if metric in cell.metrics])
    level = 1 - (1 - LEVEL) / max(len(pairs), 1)
    found = []
    for first, second in pairs:
        differences = unit_means(*paired(first, first.usable_final(metric), second, second.usable_final(metric)))
        mean, (effect, p) = mean_of(differences, level), _test(differences)
        found.append(Difference(first.label, second.label, mean.runs, mean.value, mean.low, mean.high, effect, p))
    return [evolve(each, p=p) for each, p in zip(found, holm([each.p for each in found]), strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Returns p values corrected by Holm's method, which bounds the chance of any false rejection."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(corrected, 1)]


def _pairs(cells: list[CellResult]) -> list[tuple[CellResult, CellResult]]:
    groups: dict[str, list[CellResult]] = {}
    conditions = len({cell.condition for cell in cells})
    for cell in cells:
        groups.setdefault(place(None, cell.settings) if conditions > 1 else "", []).append(cell)
    return [
        (later, earlier)
        for group in groups.values()
        for earlier, later in (
            combinations(group, 2) if len(group) <= MOST_PAIRED else ((group[0], other) for other in group[1:])
        )
    ]


def _test(differences: Floats) -> tuple[float, float]:
    """Returns the effect size, and the two-sided p value before correction."""
    from scipy.special import stdtr

    runs = len(differences)
    if runs < 2 or not differences.any():
        return math.nan, 1.0
    moments = Moments(1)
    moments.add(differences[:, None])
    mean, deviation = float(moments.mean[0]), float(moments.deviation[0])
    if deviation == 0:  # t is undefined, and the sign test is not
        return math.copysign(math.inf, mean), sign_test(runs)
    effect = mean / deviation
    return effect, float(2 * stdtr(runs - 1, -abs(effect) * math.sqrt(runs)))
