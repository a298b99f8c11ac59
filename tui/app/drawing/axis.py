"""Axes for charts made of text. A label can stand only in the middle of a row, so the axis is fitted to its ticks."""

import math

import numpy as np
from attrs import frozen

from coordtui.engine import Floats
from coordtui.tui.plots.limits import Limits

MOST_TICKS = 8
STEPS = {1: 1, 2: 1, 5: 1, 2.5: 1.2, 4: 1.2}
"""The leading digits of the step between ticks. One with a cost above 1 must save that much room to be chosen."""
LOG_STEPS = {2: 1.2} | {10.0**power: 1 for power in (1, 2, 3, 5, 10, 20, 50, 100)}
"""The same for the ratio between the ticks of a log scale."""
FEW_TICKS_COST = 1.3


@frozen
class Axis:
    """A vertical axis. `low` is at the bottom edge of its last row, and `high` at the top edge of its first."""

    low: float
    high: float
    rows: int
    ticks: tuple[float, ...]
    """Each is exactly in the middle of a row."""
    log: bool = False

    def depth(self, values: Floats) -> Floats:
        """Returns how many rows below the top edge each value is, as a real number. NaN stays NaN."""
        if self.log:
            share = (np.log(np.maximum(values, self.low)) - math.log(self.low)) / (
                math.log(self.high) - math.log(self.low)
            )
        else:
            share = (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low)
        depth: Floats = (1 - np.minimum(share, 1)) * self.rows
        return depth

    def dots(self, values: Floats) -> Floats:
        """Returns the row of braille dots that holds each value, or one just off the chart if none does.

        A value that is below a tick is below its gridline.
        """
        inside = np.clip(np.floor(4 * self.depth(values) - 1e-6), 0, 4 * self.rows - 1)
        return np.where(values < self.low, 4 * self.rows, np.where(values > self.high, -1, inside))

    def row(self, value: float) -> int:
        return int(self.dots(np.array(value))) // 4


def fitted(low: float, high: float, rows: int, limits: Limits, log: bool = False) -> Axis:
    """Returns an axis that holds `low` to `high` with little to spare, and has round ticks within `limits`."""
    origin = 10.0 ** math.floor(math.log10(low)) if log else 0.0
    least, most = (math.log(end) - math.log(origin) for end in (low, high)) if log else (low, high)

    def value(place: float) -> float:
        return math.exp(min(place + math.log(origin), 700)) if log else place

    half = (most - least) / (rows - 1) / 2  # if no round numbers fit, the ends are the ticks
    best, least_cost = Axis(value(least - half), value(most + half), rows, (low, high), log), math.inf
    for per_row, apart, cost in _spacings(most - least, rows, log):
        if cost >= least_cost:
            break
        first, last = math.floor(least / per_row + 0.5), math.floor(most / per_row + 0.5)
        if not 0 <= (spare := rows - (last - first + 1)) <= rows / 2:
            continue
        first -= 0 if low <= limits.low else spare if high >= limits.high else spare // 2
        every = (float(f"{value(row * per_row):.12g}") for row in range(first, first + rows) if row % apart == 0)
        ticks = tuple(tick for tick in every if limits.low <= tick <= limits.high)
        cost *= FEW_TICKS_COST if len(ticks) < 3 else 1
        if len(ticks) >= 2 and cost < least_cost:
            edges = value((first - 0.5) * per_row), value((first + rows - 0.5) * per_row)
            best, least_cost = Axis(*edges, rows, ticks, log), cost
    return best


def _spacings(extent: float, rows: int, log: bool) -> list[tuple[float, int, float]]:
    """Returns how much a row may stand for, how many rows apart the ticks then are, and the cost, least first."""
    if log:
        steps = {math.log(ratio): cost for ratio, cost in LOG_STEPS.items()}
    else:
        power = 10.0 ** math.floor(math.log10(extent / MOST_TICKS))
        steps = {power * tens * lead: cost for tens in (1, 10, 100) for lead, cost in STEPS.items()}
    aparts = range(max(math.ceil(rows / MOST_TICKS), 2 if rows > 6 else 1), rows)
    spacings = [(step / apart, apart, cost * step / apart) for step, cost in steps.items() for apart in aparts]
    return sorted(spacings, key=lambda spacing: spacing[2])


def round_numbers(length: float, most: int) -> list[int]:
    """Returns at most so many round whole numbers, evenly spaced from above 0 up to `length`."""
    power = 10 ** max(math.floor(math.log10(length / most)), 0)
    step = next(power * lead for lead in (1, 2, 5, 10, 20) if length / (power * lead) <= most)
    return list(range(step, int(length) + 1, step))
