"""How long runs took until something happened, when some were stopped before it did."""

import math
from typing import Any

import numpy as np
from attrs import frozen

from ..contracts.metric import Floats
from .estimates import median_of, share_of
from .summary import Estimate, mean_of
from .units import Units


@frozen
class Waiting:
    """The time until an event, in trials. Runs that were stopped first are censored, and count as later than the rest.

    All are stopped at the same `limit`, so Kaplan and Meier's curve is simply the share of runs still waiting.
    """

    limit: int
    share: Estimate
    """Of the runs, those in which it happened."""
    median: Estimate
    """Kaplan and Meier's median. It, or an end of its interval, is infinite if it lies past the limit."""
    restricted_mean: Estimate
    """The mean with each time cut off at the limit. Unless `share` is 1, the true mean is greater."""

    @classmethod
    def of(cls, times: Floats, limit: int, units: Units | None = None) -> "Waiting":
        """Returns the statistics of one time for each run, which is infinite if the run was stopped first."""
        never = 3 * limit  # even averaged with a real time, it lies past the limit
        ranked = median_of(np.minimum(times, never), units=units)
        value, low, high = (math.inf if time > limit else time for time in (ranked.value, ranked.low, ranked.high))
        share = share_of(np.where(np.isnan(times), np.nan, np.isfinite(times)), units=units)
        restricted_mean = mean_of(np.minimum(times, limit), units=units)
        return cls(limit, share, Estimate(value, low, high, ranked.runs), restricted_mean)

    def as_json(self) -> dict[str, Any]:
        estimates = {"share": self.share, "median": self.median, "restricted_mean": self.restricted_mean}
        return {"limit": self.limit} | {name: estimate.as_json() for name, estimate in estimates.items()}
