"""Ranges in a sweep: evenly spaced values, or a seeded random sample, on a linear or a logarithmic scale."""

import math
from fractions import Fraction
from random import Random
from typing import Any

from attrs import frozen

from ..errors import InputError, suggest

MAX_CELLS = 100_000
SPACINGS = ("count", "step", "random")
"""A range has exactly one of these."""
_KEYS = ("from", "to", *SPACINGS, "log", "seed")
_DIGITS = 6
_LARGEST = 1e300
_DECIMALS = "For decimals, write an end with a decimal point, such as 1.0."


@frozen
class _Scale:
    """The two ends of one key's range."""

    start: float
    stop: float
    log: bool
    whole: bool

    def at(self, share: float) -> float:
        """Returns the value that lies this share of the way along, rounded so that it prints short."""
        if share in (0, 1) or self.start == self.stop:
            end = self.stop if share else self.start
            return end if self.whole else float(end)
        span = abs(self.stop - self.start)
        if self.log:
            value = math.pow(self.start, 1 - share) * math.pow(self.stop, share)
        else:
            value = self.start + share * (self.stop - self.start)
        if self.whole:
            return round(value)
        size = min(value, span) if self.log else span
        return round(value, _DIGITS - 1 - math.floor(math.log10(size))) + 0.0  # adding 0.0 turns -0.0 into 0.0

    def drawn(self, uniform: float) -> float:
        """Returns the value for a uniform draw. A whole number at an end has its full chance, as the others do."""
        if not self.whole:
            return self.at(uniform)
        least, most = sorted((self.start, self.stop))
        if self.log:
            return min(math.floor(least * ((most + 1) / least) ** uniform), most)
        return least + math.floor(uniform * (most + 1 - least))


def is_range(table: Any) -> bool:
    """Returns whether a table in a sweep is a range. The table that dotted keys make holds lists, and no numbers."""
    if not isinstance(table, dict) or {"from", "to", "random"}.isdisjoint(table):
        return False
    return any(map(_is_number, table.values()))


def range_values(table: dict[str, Any], keys: int) -> list[Any]:
    """Returns the values of a range. If several keys move together, each value is a list with a number for each."""
    table = {key: value for key, value in table.items() if value is not False}
    for key in table:
        if key not in _KEYS:
            raise InputError(f'a range has no "{key}".{suggest(key, _KEYS)}')
    if not {"from", "to"} <= set(table) or sum(key in table for key in SPACINGS) != 1:
        raise InputError("a range needs from, to, and just one of count, step and random.")
    if "seed" in table and "random" not in table:
        raise InputError("seed goes with random. To sweep the seed of the runs, write experiment.seed.")
    ends = zip(*(_for_each_key(table, name, keys) for name in ("from", "to", "log")), strict=True)
    scales = [_scale(start, stop, log) for start, stop, log in ends]
    if "random" in table:
        rows = _sample(scales, _size(table, "random", 1), table.get("seed", 0))
    elif "count" in table:
        rows = list(zip(*(_spaced(scale, _size(table, "count", 2)) for scale in scales), strict=True))
    elif keys > 1:
        raise InputError("keys that move together take count or random, and not step.")
    else:
        return _stepped(scales[0], table["step"])
    return [list(row) if keys > 1 else row[0] for row in rows]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _for_each_key(table: dict[str, Any], name: str, keys: int) -> list[Any]:
    value = table.get(name, False)
    if not isinstance(value, list):
        return [value] * keys
    if len(value) != keys:
        raise InputError(f"{name} has {len(value)} values. Give one, or one for each key that is swept here.")
    return value


def _scale(start: Any, stop: Any, log: Any) -> _Scale:
    if not all(_is_number(end) and abs(end) < _LARGEST for end in (start, stop)):
        raise InputError("from and to must be finite numbers.")
    if not isinstance(log, bool):
        raise InputError("log is true or false.")
    if log and min(start, stop) <= 0:
        raise InputError("with log = true, from and to must be above 0.")
    return _Scale(start, stop, log, isinstance(start, int) and isinstance(stop, int))


def _size(table: dict[str, Any], name: str, least: int) -> int:
    size = table[name]
    if not _is_number(size) or not isinstance(size, int) or size < least:
        raise InputError(f"{name} is how many values there are: a whole number, at least {least}.")
    _check_size(size)
    return size


def _check_size(size: float | Fraction) -> None:
    if size > MAX_CELLS:
        raise InputError(f"a sweep has at most {MAX_CELLS:,} cells.")


def _spaced(scale: _Scale, count: int) -> list[float]:
    if scale.whole and 0 < abs(scale.stop - scale.start) < count - 1:  # such as 11 values from 0 to 1
        scale = _Scale(scale.start, scale.stop, scale.log, whole=False)
    values = [scale.at(i / (count - 1)) for i in range(count)]
    if scale.start != scale.stop and len(set(values)) < count:
        advice = _DECIMALS if scale.whole else ""
        raise InputError(f"only {len(set(values)):,} of these values differ. Ask for fewer. {advice}".strip())
    return values


def _stepped(scale: _Scale, step: Any) -> list[float]:
    """Returns the values from the start towards the stop, each a step further, or on a log scale that many times."""
    if not _is_number(step) or not 0 < abs(step) < _LARGEST or (scale.log and step <= 1):
        raise InputError("step must be a number other than 0. With log = true it is a factor, above 1.")
    whole = isinstance(scale.start, int) and isinstance(step, int)
    rising = scale.stop >= scale.start
    if scale.log:
        steps = abs(math.log(scale.stop) - math.log(scale.start)) / math.log(step) + 1e-9
        _check_size(steps)
        if whole and rising:
            return [scale.start * step**i for i in range(int(steps) + 1)]
        growth = math.log(step) if rising else -math.log(step)
        values = [float(f"{math.exp(math.log(scale.start) + growth * i):.12g}") for i in range(int(steps) + 1)]
        return [int(value) if whole and value.is_integer() else value for value in values]
    if step < 0 and scale.stop > scale.start:
        raise InputError("a step below 0 leads away from to.")
    start, stop, stride = (Fraction(str(number)) for number in (scale.start, scale.stop, abs(step)))  # as written
    count = abs(stop - start) // stride + 1
    _check_size(count)
    exact = (start + i * (stride if rising else -stride) for i in range(count))
    return [int(value) if whole else float(value) for value in exact]


def _sample(scales: list[_Scale], size: int, seed: Any) -> list[tuple[float, ...]]:
    """Returns so many different random points. A larger sample starts with the points of a smaller one."""
    if not _is_number(seed) or not isinstance(seed, int) or seed < 0:
        raise InputError("seed is a whole number, at least 0.")
    generator = Random(seed)  # Python promises that `random()` gives the same numbers in every version
    points: dict[tuple[float, ...], None] = {}
    repeats = 0
    while len(points) < size:
        point = tuple(scale.drawn(generator.random()) for scale in scales)
        repeats = repeats + 1 if point in points else 0
        points[point] = None
        if repeats > 1000 + 20 * len(points):
            raise InputError(f"this range has only {len(points):,} different values. Ask for fewer. {_DECIMALS}")
    return list(points)
