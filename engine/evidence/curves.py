"""What can be read off learning curves, which are `[run, point]`."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..contracts.metric import Floats
from ..results.cell_result import CellResult
from ..results.units import Units, count_units, overlap

STRETCHES = 50
"""A single trial is too noisy to mark a threshold or a dip, so these are read off stretches of a curve."""
_FOLDS = 4


def mean_along(values: Floats, axis: int) -> Floats:
    """Returns the mean of what is not NaN, and NaN, without a warning, where there is nothing."""
    with np.errstate(all="ignore"):
        return np.asarray(np.nansum(values, axis) / np.sum(~np.isnan(values), axis))


def thinned(curves: Floats, trials: Floats, most: int, log: bool = False) -> tuple[Floats, Floats]:
    """Returns at most `most` points and their trials: the mean and end of each stretch. With `log`, they grow."""
    ends = np.geomspace(1, len(trials), most) if log else np.linspace(0, len(trials), most + 1)
    edges = np.unique([0, *np.round(ends).astype(int), len(trials)])
    means = [mean_along(curves[:, first:last], 1) for first, last in pairwise(edges)]
    return np.stack(means, axis=1), trials[edges[1:] - 1]


def at_extreme(curves: Floats, trials: Floats, lowest: bool, units: Units | None = None) -> Floats:
    """Returns each run's value at the place where the mean curve is lowest, or highest.

    The place is chosen on other runs that share no ancestor with it, or noise alone would make a dip.
    """
    curves, _ = thinned(curves, trials, STRETCHES)
    found = np.empty(len(curves))
    if units is None or count_units(units) < 2:
        units = np.arange(len(curves))
    ranks = np.unique(units, return_inverse=True)[1].reshape(len(curves), -1)
    folds = ranks * _FOLDS // count_units(units) if overlap(units) else ranks % 2
    in_folds = np.bitwise_or.reduce(1 << folds, axis=1)  # a bit for each fold that holds an ancestor of the run
    for these in np.unique(in_folds):
        chosen, unrelated = in_folds == these, (in_folds & these) == 0
        guide = mean_along(curves[unrelated] if unrelated.any() else curves, 0) * (1 if lowest else -1)
        found[chosen] = curves[chosen, np.argmin(np.nan_to_num(guide, nan=np.inf))]
    return found


def times_to_reach(curves: Floats, trials: Floats, threshold: float, falling: bool) -> Floats:
    """Returns for each run the end of the first stretch whose mean is at the threshold or past it.

    It is infinite if no stretch is, and NaN for a run that has no values at all.
    """
    curves, trials = thinned(curves, trials, STRETCHES)
    there = (curves <= threshold if falling else curves >= threshold) | np.isclose(curves, threshold, 1e-12, 0)
    times = np.where(there.any(axis=1), trials[there.argmax(axis=1)], np.inf)
    return np.where(np.isnan(curves).all(axis=1), np.nan, times)


def whole_curves(cell: CellResult, metric: str, points: NDArray[np.bool_] | slice = slice(None)) -> Floats:
    """Returns those points of each run's curve, for a reading that needs them all: NaN if any is withheld."""
    curves = cell.curves(metric)
    if np.broadcast_to(cell.withheld(metric, curves=True), curves.shape[1])[points].any():
        curves = np.full_like(curves, np.nan)
    return curves[:, points]
