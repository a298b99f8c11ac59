"""How many runs of a cell reach a threshold, and how soon."""

import math

import numpy as np
from attrs import frozen

from coordtui.engine import CellResult
from coordtui.engine.evidence import median_of, times_to_reach, whole_curves
from coordtui.engine.results import LEVEL, Estimate, unit_means


@frozen
class Threshold:
    metric: str
    value: float
    falling: bool

    def __str__(self) -> str:
        return f"{self.metric} {'falls' if self.falling else 'rises'} to {self.value:g}"


@frozen
class Reached:
    share: Estimate
    """Of the runs."""
    median: Estimate
    """The trial by which half of all runs had reached it: infinite if half never did."""


def reached(cell: CellResult, threshold: Threshold) -> Reached:
    """Returns how many runs reach a threshold, and how soon. Those that never do count as later than the rest."""
    trials = cell.trials(threshold.metric).astype(float)
    times = times_to_reach(whole_curves(cell, threshold.metric), trials, threshold.value, threshold.falling)
    never = 3 * trials[-1]  # even averaged with a real time, it lies past the end
    ranked = median_of(np.minimum(times, never), units=cell.units)
    value, low, high = (np.inf if time > trials[-1] else time for time in (ranked.value, ranked.low, ranked.high))
    shares = unit_means(np.where(np.isnan(times), np.nan, np.isfinite(times)), cell.units)
    return Reached(share_of(float(shares.sum()), len(shares)), Estimate(value, low, high, ranked.runs))


def share_of(happened: float, runs: int, level: float = LEVEL) -> Estimate:
    """Returns a share of runs, with Clopper and Pearson's interval. A unit may count as a fraction."""
    from scipy.special import betaincinv

    if runs < 2:
        return Estimate(happened if runs else math.nan, -math.inf, math.inf, runs)
    tail, missed = (1 - level) / 2, runs - happened
    low = float(betaincinv(happened, missed + 1, tail)) if happened else 0.0
    high = float(betaincinv(happened + 1, missed, 1 - tail)) if missed else 1.0
    return Estimate(happened / runs, low, high, runs)
