"""The one rule for a mean over runs and its interval.

1. Runs without a finite value are left out.
2. Runs of one unit (see `units.py`) count once, by their mean. Where units overlap, every run counts, and the
   variance is the jackknife's (see `jackknife.py`).
3. The interval is Student's. With fewer than two units there is none, and it is unbounded.
4. If all units agree there is no spread to go by, and the sign test stands in: the interval is that one value if
   there are enough of them (six, at 95%), and unbounded otherwise.
"""

import math
from functools import cache
from statistics import NormalDist

import numpy as np
from attrs import asdict, frozen
from numpy.typing import NDArray

from ..contracts.metric import Floats
from .jackknife import Jackknife
from .units import Units, overlap, unit_means, unit_medians

LEVEL = 0.95
_MANY = 500
_ROUNDING = 1e-12


@frozen
class Estimate:
    """A value and its interval, which is unbounded if there are too few units to give one."""

    value: float
    low: float
    high: float
    runs: int
    """How many independent values it rests on: runs, or the units that they share."""

    def as_json(self) -> dict[str, float | None]:
        return {key: x if math.isfinite(x) else None for key, x in asdict(self).items()}


@frozen
class Summary:
    """One metric over runs. `low` to `high` is the 95% interval for the mean, and is unbounded if there is none."""

    mean: float
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats, units: Units | None = None) -> "Summary":
        mean = mean_of(values, units=units)
        return cls(mean.value, middle(np.sort(unit_medians(values, units))), mean.low, mean.high)


def mean_of(values: Floats, level: float = LEVEL, units: Units | None = None) -> Estimate:
    """Returns the mean of one value for each run, with its interval. Without `units`, every run is independent."""
    means = Means.of(values, units)
    mean, margin, count = float(means.mean[0]), float(means.margin(level)[0]), int(means.count[0])
    if math.isinf(margin):
        return Estimate(mean, -math.inf, math.inf, count)
    return Estimate(mean, mean - margin, mean + margin, count)


def middle(ordered: Floats) -> float:
    """Returns the median of sorted values, or NaN if there are none."""
    count = len(ordered)
    return float(ordered[(count - 1) // 2]) / 2 + float(ordered[count // 2]) / 2 if count else math.nan


class Moments:
    """The mean and spread of each column of independent rows, which may arrive in batches (Chan et al., 1979)."""

    def __init__(self, columns: int) -> None:
        self.count = np.zeros(columns, np.int64)
        self._mean, self._squares = np.zeros(columns), np.zeros(columns)
        self._least, self._most = np.full(columns, np.inf), np.full(columns, -np.inf)

    def add(self, rows: Floats) -> None:
        """Takes in `[row, column]`, leaving out what is not finite."""
        known = np.isfinite(rows)
        count = known.sum(axis=0)
        with np.errstate(all="ignore"):  # a metric may be huge
            mean = rows.sum(axis=0, where=known) / np.maximum(count, 1)
            gap, share = mean - self._mean, count / np.maximum(self.count + count, 1)
            self._squares += ((rows - mean) ** 2).sum(axis=0, where=known) + gap * self.count * share * gap
            self._mean += gap * share
        self.count += count
        self._least = np.minimum(self._least, rows.min(axis=0, where=known, initial=np.inf))
        self._most = np.maximum(self._most, rows.max(axis=0, where=known, initial=-np.inf))

    @property
    def mean(self) -> Floats:
        """NaN where there are no values. Rounding cannot take it outside their range."""
        return np.where(self.count > 0, np.minimum(np.maximum(self._mean, self._least), self._most), np.nan)

    @property
    def deviation(self) -> Floats:
        """The standard deviation. It is 0 where values differ only by rounding, which says nothing of the runs."""
        with np.errstate(all="ignore"):
            agree: NDArray[np.bool_] = self._most - self._least <= _ROUNDING * np.abs(self._most)
            return np.where(agree, 0.0, np.sqrt(self._squares / np.maximum(self.count - 1, 1)))

    def margin(self, level: float = LEVEL) -> Floats:
        """Returns half the width of each mean's interval. It is infinite where there is no interval."""
        columns = zip(self.count.tolist(), self.deviation.tolist(), strict=True)
        return np.array([_margin(count, deviation, level) for count, deviation in columns])


class Means:
    """The mean of each column over runs, with its interval. The runs may be related, and may arrive in batches."""

    def __init__(self, columns: int) -> None:
        self._columns, self._runs = columns, Moments(columns)
        self._by_unit: dict[int, Moments] = {}
        self._jackknife: Jackknife | None = None

    @classmethod
    def of(cls, values: Floats, units: Units | None = None) -> "Means":
        """Returns the mean of one value for each run, as one column."""
        means = cls(1)
        if units is not None and overlap(units):
            means.add(values[:, None], units)
        else:
            means.add(unit_means(values, units)[:, None])
        return means

    def add(self, rows: Floats, units: Units | None = None) -> None:
        """Takes in `[run, column]`, leaving out what is not finite. Without `units`, every run is independent."""
        self._runs.add(rows)
        if units is not None and overlap(units):
            self._jackknife = self._jackknife or Jackknife(self._columns)
            self._jackknife.add(rows, units)
        elif units is not None:
            for unit in set(units.tolist()):
                self._by_unit.setdefault(unit, Moments(self._columns)).add(rows[units == unit])

    @property
    def mean(self) -> Floats:
        return self._moments().mean

    @property
    def count(self) -> NDArray[np.int64]:
        """How many units or ancestors each mean rests on."""
        return self._jackknife.ancestors if self._jackknife else self._moments().count

    @property
    def unrelated(self) -> NDArray[np.int64]:
        """About how many runs could be chosen so that no two share an ancestor."""
        return self.count // self._jackknife.most_in_a_run if self._jackknife else self.count

    @property
    def deviation(self) -> Floats:
        """The standard deviation of the units, or of the runs if their units overlap."""
        return self._moments().deviation

    @property
    def error(self) -> Floats:
        """The standard error of each mean.

        By chance all ancestors can do equally well, as when half have one convention and half another. The jackknife
        then finds no variance, so it is never taken as less than it would be, on average, for independent runs.
        """
        moments = self._moments()
        if_independent = moments.deviation / np.sqrt(np.maximum(moments.count, 1))
        if not self._jackknife:
            return np.asarray(if_independent)
        least = if_independent * math.sqrt(self._jackknife.most_in_a_run)
        return np.asarray(np.maximum(np.sqrt(self._jackknife.variance), least))

    def margin(self, level: float = LEVEL) -> Floats:
        """Returns half the width of each mean's interval. It is infinite where there is no interval."""
        if not self._jackknife:
            return self._moments().margin(level)
        margins = []
        columns = zip(self.count.tolist(), self.unrelated.tolist(), self.error.tolist(), self.deviation, strict=True)
        for count, unrelated, error, deviation in columns:
            if not math.isfinite(error):
                margins.append(math.inf)
            elif deviation == 0:
                margins.append(_margin(unrelated, 0, level))
            else:
                margins.append(student(count - 1, level) * error)
        return np.array(margins)

    def _moments(self) -> Moments:
        if not self._by_unit:
            return self._runs
        moments = Moments(self._columns)
        moments.add(np.array([runs.mean for runs in self._by_unit.values()]))
        return moments


def _margin(count: int, deviation: float, level: float) -> float:
    if count < 2 or not math.isfinite(deviation):
        return math.inf
    if deviation == 0:
        return 0.0 if sign_test(count) <= 1 - level else math.inf
    return student(count - 1, level) * deviation / math.sqrt(count)


def sign_test(count: int) -> float:
    """Returns the two-sided p value of so many values that all lie on one side."""
    return 2.0 ** (1 - count)


@cache
def student(freedom: int, level: float = LEVEL) -> float:
    """Returns the t that Student's |t| stays below with chance `level`. SciPy would take too long to import."""
    if freedom >= _MANY:
        z = NormalDist().inv_cdf((1 + level) / 2)  # Abramowitz and Stegun, 26.7.5
        terms = (
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return z + sum(term / freedom**power for power, term in enumerate(terms, 1))
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < level else (low, angle)
    return math.sqrt(freedom) * math.tan(angle)


def _within(angle: float, freedom: int) -> float:
    """Returns the chance that |t| < sqrt(freedom) * tan(angle) (Abramowitz and Stegun, 26.7.3 and 26.7.4)."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, series = math.sin(angle) * cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + series) * 2 / math.pi if odd else series
