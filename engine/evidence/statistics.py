"""Intervals over runs, and differences between cells. The run is the unit: trials within one are not independent."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from attrs import evolve, frozen

from ..contracts.metric import Floats
from ..running.results import CellResult, Results

LEVEL = 0.95
MOST_PAIRED = 8
"""Beyond this many cells, each is compared with the first alone."""


@frozen
class Estimate:
    """A value and its interval, which is unbounded if there are too few runs to give one."""

    value: float
    low: float
    high: float
    runs: int


@frozen
class Difference:
    """`first` minus `second`, run by run."""

    first: str
    second: str
    runs: int
    mean: float
    low: float
    high: float
    """`low` to `high` holds for all the differences at once with 95% confidence (Bonferroni)."""
    effect: float
    """Cohen's d_z: the mean difference over its standard deviation."""
    p: float
    """Of the paired t test, corrected by Holm's method."""


def mean_of(values: Floats, level: float = LEVEL) -> Estimate:
    """Student's interval. Runs without a finite value are left out."""
    from scipy.special import stdtrit

    values = _finite(values)
    if len(values) < 2 or _agree(values):  # no spread to go by, so only their number counts
        return median_of(values, level)
    mean, runs = float(values.mean()), len(values)
    margin = float(stdtrit(runs - 1, (1 + level) / 2) * values.std(ddof=1) / math.sqrt(runs))
    return Estimate(mean, mean - margin, mean + margin, runs)


def median_of(values: Floats, level: float = LEVEL) -> Estimate:
    """The interval between two order statistics, which assumes nothing about the distribution."""
    from scipy.special import bdtr

    ordered = np.sort(_finite(values))
    runs = len(ordered)
    outside = int(np.sum(bdtr(np.arange(runs), runs, 0.5) <= (1 - level) / 2))
    low, high = (float(ordered[outside - 1]), float(ordered[-outside])) if outside else (-math.inf, math.inf)
    return Estimate(float(np.median(ordered)) if runs else math.nan, low, high, runs)


STATISTICS = {"mean": mean_of, "median": median_of}


def share_of(happened: int, runs: int, level: float = LEVEL) -> Estimate:
    """Clopper and Pearson's exact interval for a share of runs."""
    from scipy.special import betaincinv

    tail, missed = (1 - level) / 2, runs - happened
    low = float(betaincinv(happened, missed + 1, tail)) if happened else 0.0
    high = float(betaincinv(happened + 1, missed, 1 - tail)) if missed else 1.0
    return Estimate(happened / runs, low, high, runs)


def paired(first: CellResult, minuends: Floats, second: CellResult, subtrahends: Floats) -> Floats:
    """Run k's number in one cell minus run k's in the other, for the runs that both have."""
    _, here, there = np.intersect1d(first.numbers, second.numbers, return_indices=True)
    with np.errstate(invalid="ignore"):
        return _finite(minuends[here] - subtrahends[there])


def paired_differences(results: Results, metric: str) -> list[Difference]:
    """Between conditions at the same settings of the sweep; without conditions, between the sweep's cells."""
    pairs = _pairs([cell for cell in results.cells if metric in cell.metrics])
    level = 1 - (1 - LEVEL) / max(len(pairs), 1)
    found = []
    for first, second in pairs:
        differences = paired(first, first.final(metric), second, second.final(metric))
        mean, (effect, p) = mean_of(differences, level), _test(differences)
        found.append(Difference(first.label, second.label, mean.runs, mean.value, mean.low, mean.high, effect, p))
    return [evolve(each, p=p) for each, p in zip(found, holm([each.p for each in found]), strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected so that the chance of any false rejection is at most the level at which they are read."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(p) for p in np.minimum(corrected, 1)]


def _pairs(cells: list[CellResult]) -> list[tuple[CellResult, CellResult]]:
    groups: dict[str, list[CellResult]] = {}
    conditions = len({cell.condition for cell in cells})
    for cell in cells:
        groups.setdefault(repr(cell.settings) if conditions > 1 else "", []).append(cell)
    return [
        (later, earlier)
        for group in groups.values()
        for earlier, later in (
            combinations(group, 2) if len(group) <= MOST_PAIRED else ((group[0], other) for other in group[1:])
        )
    ]


def _test(differences: Floats) -> tuple[float, float]:
    """The effect size, and the two-sided p value before correction."""
    from scipy.special import stdtr

    runs = len(differences)
    if runs < 2 or not differences.any():
        return math.nan, 1.0
    if _agree(differences):  # t is undefined, and the sign test is not
        return math.copysign(math.inf, differences[0]), 2.0 ** (1 - runs)
    effect = float(differences.mean() / differences.std(ddof=1))
    return effect, float(2 * stdtr(runs - 1, -abs(effect) * math.sqrt(runs)))


def _agree(values: Floats) -> bool:
    """Up to rounding, which is no measure of how runs vary."""
    return math.isclose(values.min(), values.max(), rel_tol=1e-12)


def _finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]
