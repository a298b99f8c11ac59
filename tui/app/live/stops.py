"""The values at which a slider stops."""

import math

Number = int | float
MOST_STEPS = 24
RATES = (0.0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
"""From 0 to 1, closer together near both ends, where rates and probabilities mostly are."""


def between(low: float, high: float, whole: bool) -> list[Number]:
    """Returns round numbers from `low` to `high`. If those are a thousand times apart, they go 1, 2, 5, 10."""
    if low > 0 and high >= 1000 * low:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        inner = [float(f"{lead}e{power}") for power in powers for lead in (1, 2, 5)]
    else:
        least = max(high / MOST_STEPS - low / MOST_STEPS, 1 if whole else 1e-300)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * lead for lead in (1, 2, 5, 10) if power * lead >= least)
        inner = [float(f"{k * step:.12g}") for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
    stops = sorted({float(low), float(high), *(x for x in inner if low < x < high)})
    return [int(x) for x in stops if x.is_integer()] if whole else list(stops)


def around(value: Number) -> list[Number]:
    """Returns stops for a number with no stated range. A whole number stays whole, and none changes its sign."""
    if isinstance(value, int):
        reach = max(2 * abs(value), abs(value) + 4)
        return between(-reach, 0, whole=True) if value < 0 else between(int(value > 1), reach, whole=True)
    if 0 < value < RATES[1]:
        return between(float(f"{value / 100:.3g}"), float(f"{value * 100:.3g}"), whole=False)
    if 0 <= value < 1:
        return list(RATES)
    return between(min(2 * value, 0), max(2 * value, 0), whole=False)
