"""What can be read off learning curves, which are `[run, point]`."""

from itertools import pairwise

import numpy as np
from attrs import frozen

from ..contracts.metric import Floats
from ..running.results import CellResult
from .statistics import Estimate, median_of, share_of

STRETCHES = 50
"""A single trial is too noisy to mark a threshold or a dip, so these are read off stretches of a curve."""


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


def mean_along(values: Floats, axis: int) -> Floats:
    """The mean of what is not NaN, and NaN, without a warning, where there is nothing."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.sum(~np.isnan(values), axis))


def thinned(curves: Floats, trials: Floats, most: int, log: bool = False) -> tuple[Floats, Floats]:
    """At most `most` points, each the mean of a stretch and placed at its last trial. With `log`, stretches grow."""
    ends = np.geomspace(1, len(trials), most) if log else np.linspace(0, len(trials), most + 1)
    edges = np.unique([0, *np.round(ends).astype(int), len(trials)])
    means = [mean_along(curves[:, first:last], 1) for first, last in pairwise(edges)]
    return np.stack(means, axis=1), trials[edges[1:] - 1]


def at_extreme(curves: Floats, trials: Floats, lowest: bool) -> Floats:
    """Each run where the mean curve is most extreme.

    The place is chosen on the other half of the runs, or noise alone would make a dip.
    """
    curves, _ = thinned(curves, trials, STRETCHES)
    found = np.empty(len(curves))
    for half in (0, 1):
        guide = mean_along(curves[1 - half :: 2], 0) * (1 if lowest else -1)
        found[half::2] = curves[half::2, np.argmin(np.nan_to_num(guide, nan=np.inf))]
    return found


def times_to_reach(curves: Floats, trials: Floats, threshold: float, falling: bool) -> Floats:
    """For each run, the end of the first stretch whose mean is at the threshold or past it; infinity if none is."""
    curves, trials = thinned(curves, trials, STRETCHES)
    there = (curves <= threshold if falling else curves >= threshold) | np.isclose(curves, threshold, 1e-12, 0)
    return np.where(there.any(axis=1), trials[there.argmax(axis=1)], np.inf)


def reached(cell: CellResult, threshold: Threshold) -> Reached:
    """Runs that never reach it count as later than all that do, so they are not dropped from the median."""
    trials = cell.trials(threshold.metric).astype(float)
    times = times_to_reach(cell.curves(threshold.metric), trials, threshold.value, threshold.falling)
    ranked = median_of(np.minimum(times, 3 * trials[-1]))  # even averaged with a real time, it lies past the end
    value, low, high = (time if time <= trials[-1] else np.inf for time in (ranked.value, ranked.low, ranked.high))
    return Reached(share_of(int(np.isfinite(times).sum()), len(times)), Estimate(value, max(low, 0), high, len(times)))
