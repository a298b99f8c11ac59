"""The mean, median and 95% interval of one metric over runs."""

import math
from functools import cache

import numpy as np
from attrs import frozen

from ..contracts.metric import Floats

_NORMAL_975 = 1.959963984540054
_MANY = 500


@frozen
class Summary:
    """Over runs. `low` to `high` is Student's 95% interval for the mean. A NaN in any run makes all four NaN."""

    mean: float
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Floats) -> "Summary":
        ordered, count = np.sort(values), len(values)
        if not count or math.isnan(ordered[-1]):
            return cls(*[math.nan] * 4)
        if ordered[0] == ordered[-1]:
            return cls(*[float(ordered[0])] * 4)
        with np.errstate(all="ignore"):  # a metric may be infinite
            mean, spread = float(values.mean()), float(values.std(ddof=1))
        margin = student_975(count - 1) * spread / math.sqrt(count)
        median = float(ordered[(count - 1) // 2]) / 2 + float(ordered[count // 2]) / 2
        return cls(mean, median, mean - margin, mean + margin)


@cache
def student_975(freedom: int) -> float:
    """The 97.5% point of Student's t. Importing SciPy for it would take longer than many an experiment."""
    if freedom >= _MANY:
        z = _NORMAL_975  # Abramowitz and Stegun, 26.7.5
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
        low, high = (angle, high) if _within(angle, freedom) < 0.95 else (low, angle)
    return math.sqrt(freedom) * math.tan(angle)


def _within(angle: float, freedom: int) -> float:
    """The chance that |t| < sqrt(freedom) * tan(angle) (Abramowitz and Stegun, 26.7.3 and 26.7.4)."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, series = math.sin(angle) * cosine**odd, 0.0
    for power in range(odd, freedom - 1, 2):
        series += term
        term *= cosine**2 * (power + 1) / (power + 2)
    return (angle + series) * 2 / math.pi if odd else series
