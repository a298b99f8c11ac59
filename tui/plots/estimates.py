"""A statistic over the runs of a cell, as a figure shows it."""

import numpy as np

from coordtui.engine import CellResult, Floats
from coordtui.engine.evidence import STATISTICS


def estimate(cell: CellResult, values: Floats, statistic: str = "mean") -> tuple[float, float, float]:
    """Returns the statistic of one value for each run, and the ends of its interval, which are NaN if it has none."""
    found = STATISTICS[statistic](values, units=cell.units)
    return (found.value, found.low, found.high) if np.isfinite(found.low) else (found.value, np.nan, np.nan)


def final_estimate(cell: CellResult, metric: str, statistic: str = "mean") -> tuple[float, float, float]:
    """Returns the `estimate` of a metric's final values."""
    return estimate(cell, cell.usable_final(metric), statistic)
