"""Statistics over runs other than the mean: a share, the median and the interquartile mean, each with its interval.

They follow the rule in `summary.py`. SciPy is slow to import, so each imports it when it is called.
"""

import math
from bisect import bisect_left
from statistics import NormalDist

import numpy as np

from ..contracts.metric import Floats
from .summary import LEVEL, Estimate, Means, mean_of, middle, student
from .units import Units, overlap, unit_means, unit_medians

RESAMPLES = 9999
_TRIMMED = 0.25
_MOST_AT_ONCE = 2_000_000
"""How many resampled values the bootstrap holds in memory."""


def within_cuts(values: Floats, above: float | None, below: float | None) -> Floats:
    """Returns 1 for each value that is strictly above one cut and below the other, 0 for the rest, and NaN for NaN."""
    inside = np.ones(len(values), bool)
    if above is not None:
        inside &= values > above
    if below is not None:
        inside &= values < below
    return np.where(np.isnan(values), np.nan, inside)


def share_of(happened: Floats, level: float = LEVEL, units: Units | None = None) -> Estimate:
    """Returns the share of runs whose value is 1 and not 0, with Clopper and Pearson's interval."""
    shares = unit_means(happened, units)
    if not len(shares):
        return Estimate(math.nan, -math.inf, math.inf, 0)
    share = float(shares.mean())
    if units is None or not overlap(units):
        return Estimate(share, *_clopper_pearson(share, len(shares) if len(shares) > 1 else 0, level), len(shares))
    means = Means.of(happened, units)
    ancestors, variance = int(means.count[0]), float(means.error[0]) ** 2
    if math.isinf(variance):
        worth = 0.0
    elif share in (0, 1):
        worth = float(means.unrelated[0])
    else:  # how many independent runs would give this variance (Korn and Graubard, 1998)
        worth = share * (1 - share) / variance
        worth *= (NormalDist().inv_cdf((1 + level) / 2) / student(ancestors - 1, level)) ** 2
    return Estimate(share, *_clopper_pearson(share, worth, level), ancestors)


def _clopper_pearson(share: float, runs: float, level: float) -> tuple[float, float]:
    from scipy.special import betaincinv

    if not runs:
        return -math.inf, math.inf
    tail, happened, missed = (1 - level) / 2, share * runs, (1 - share) * runs
    low = float(betaincinv(happened, missed + 1, tail)) if happened else 0.0
    high = float(betaincinv(happened + 1, missed, 1 - tail)) if missed else 1.0
    return low, high


def share_difference(differences: Floats, level: float = LEVEL, units: Units | None = None) -> Estimate:
    """Returns the difference between two shares, given 1, 0 or -1 for each pair of runs.

    Its interval combines those of the shares of 1 and of -1 (Zou and Donner, 2008), so it never has zero width.
    """
    up = share_of(within_cuts(differences, 0, None), level, units)
    down = share_of(within_cuts(differences, None, 0), level, units)
    if math.isinf(up.low) or math.isinf(down.low):
        return Estimate(up.value - down.value, -math.inf, math.inf, up.runs)
    both = up.value * down.value
    opposed = math.sqrt(both / ((1 - up.value) * (1 - down.value))) if both else 0.0

    def margin(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 + 2 * opposed * one * other)

    value = up.value - down.value
    low = value - margin(up.value - up.low, down.high - down.value)
    high = value + margin(up.high - up.value, down.value - down.low)
    return Estimate(value, max(low, -1.0), min(high, 1.0), up.runs)


def median_of(values: Floats, level: float = LEVEL, units: Units | None = None) -> Estimate:
    """Returns the median of the units' medians, with an interval between two order statistics."""
    from scipy.special import bdtr

    ordered = np.sort(unit_medians(values, units))
    count = len(ordered)
    if units is not None and overlap(units) and count:
        values = np.where(np.isfinite(values), values, np.nan)
        low, high = _lowest_median(values, level, units), -_lowest_median(-values, level, units)
        return Estimate(middle(ordered), low, high, mean_of(values, level, units).runs)
    outside = int(np.sum(bdtr(np.arange(count), count, 0.5) <= (1 - level) / 2))
    low, high = (float(ordered[outside - 1]), float(ordered[-outside])) if outside else (-math.inf, math.inf)
    return Estimate(middle(ordered), low, high, count)


def _lowest_median(values: Floats, level: float, units: Units) -> float:
    """Returns the least value for which the share of runs at or below it could be a half."""

    def could_be(cut: float) -> bool:
        return 1 - share_of(within_cuts(values, cut, None), level, units).low >= 0.5

    known = values[~np.isnan(values)]
    cuts = np.unique(known[known <= np.median(known)])
    if could_be(-math.inf):
        return -math.inf
    return float(cuts[min(bisect_left(cuts, True, key=could_be), len(cuts) - 1)])


def iqm_of(values: Floats, level: float = LEVEL, units: Units | None = None) -> Estimate:
    """Returns the interquartile mean, which is that of the middle half of the units, with a seeded bootstrap interval.

    The percentiles are widened for small samples (Hesterberg, 2015). Runs whose ancestors overlap cannot be resampled
    apart, so their interval is the jackknife's, of the winsorised values (Tukey and McLaughlin, 1963).
    """
    from scipy.stats import bootstrap, trim_mean

    means, plain = np.sort(unit_means(values, units)), mean_of(values, level, units)
    if not len(means):
        return plain
    count, value = len(means), float(trim_mean(means, _TRIMMED))
    if math.isinf(plain.low):
        return Estimate(value, -math.inf, math.inf, plain.runs)
    if units is not None and overlap(units):
        cut = int(_TRIMMED * count)
        winsorised = np.where(np.isfinite(values), np.clip(values, means[cut], means[-1 - cut]), np.nan)
        inner = Means.of(winsorised, units)
        error = float(inner.error[0]) * count / (count - 2 * cut)
        freedom = plain.runs - 2 * int(_TRIMMED * plain.runs) - 1
        margin = student(freedom, level) * error if inner.deviation[0] else float(inner.margin(level)[0])
        return Estimate(value, value - margin, value + margin, plain.runs)
    if plain.low == plain.high:
        return plain
    reach = student(count - 1, level) * math.sqrt(count / (count - 1))
    tail = NormalDist().cdf(-reach)
    if tail < float(count) ** -count:  # too few units: even the most extreme resample is more likely than that
        return Estimate(value, -math.inf, math.inf, count)

    def statistic(resamples: Floats, axis: int) -> Floats:
        return np.asarray(trim_mean(resamples, _TRIMMED, axis=axis))

    low, high = bootstrap(
        (means,),
        statistic,
        n_resamples=RESAMPLES,
        batch=max(1, _MOST_AT_ONCE // count),
        confidence_level=1 - 2 * tail,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Estimate(value, float(low), float(high), count)
