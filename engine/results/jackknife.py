"""The variance of a mean over runs that each descend from several ancestors, as with partners from other runs.

Each ancestor is left out in turn, with every run that descends from it. The jackknife errs on the wide side (Efron and
Stein, 1981): if only the pair matters, and neither ancestor alone, it gives about twice the true variance.
"""

from itertools import combinations

import numpy as np

from ..contracts.metric import Floats
from .units import Units


class Jackknife:
    """Leaves out one ancestor at a time from the mean of each column. The rows are runs, and may arrive in batches."""

    def __init__(self, columns: int) -> None:
        self._all = np.zeros((2, columns))
        """The sum of the finite values, and their number."""
        self._by_ancestor: dict[int, Floats] = {}
        """The same, for the runs that descend from each ancestor."""
        self.most_in_a_run = 1
        """The most ancestors that one run has."""

    def add(self, rows: Floats, units: Units) -> None:
        """Takes in `[run, column]`, leaving out what is not finite. `units` is `[run, ancestor]`."""
        known = np.isfinite(rows)
        terms = np.concatenate([np.where(known, rows, 0).T, known.T])
        runs, ancestors = _descents(units)
        different = np.unique(ancestors)
        which = np.searchsorted(different, ancestors)
        sums = np.column_stack([np.bincount(which, term[runs], len(different)) for term in terms])
        with np.errstate(all="ignore"):  # a metric may be huge
            self._all += terms.sum(axis=1).reshape(2, -1)
            for ancestor, its in zip(different.tolist(), sums, strict=True):
                self._by_ancestor[ancestor] = self._by_ancestor.get(ancestor, 0) + its.reshape(2, -1)
        self.most_in_a_run = max(self.most_in_a_run, int(np.bincount(runs).max(initial=0)))

    @property
    def ancestors(self) -> Units:
        """For each column, how many ancestors have a run with a value."""
        return np.asarray((self._stacked()[:, 1] > 0).sum(axis=0))

    @property
    def variance(self) -> Floats:
        """The variance of each column's mean. It is infinite if all the runs share an ancestor."""
        (total, count), left = self._all, self._all - self._stacked()
        with np.errstate(all="ignore"):
            shifts = left[:, 0] / left[:, 1] - total / count
            variance = (self.ancestors - 1) / self.ancestors * (shifts**2).sum(axis=0)
        return np.where(np.isfinite(variance), variance, np.inf)

    def _stacked(self) -> Floats:
        return np.array(list(self._by_ancestor.values())).reshape(-1, *self._all.shape)


def _descents(units: Units) -> tuple[Units, Units]:
    """Returns each run's position beside each of its ancestors. An ancestor that it has twice is listed once."""
    is_new = np.ones(units.T.shape, bool)
    for earlier, later in combinations(range(units.shape[1]), 2):
        is_new[later] &= units[:, earlier] != units[:, later]
    return np.nonzero(is_new)[1], units.T[is_new]
